// What webhooks add to an install and a bundle, and that other operators get none of it.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Duration, Testing } from 'cdk8s';
import { expect, onTestFinished, test, vi } from 'vitest';
import { bundleOperator } from '../../toolkit/bundle/bundle.js';
import {
  defineAdmissionController,
  defineController,
  defineOperator,
  kinds,
  withOlderVersion,
} from '../../toolkit/index.js';
import { OperatorInstall } from '../../toolkit/install/operator-install.js';
import { nextStep } from '../../toolkit/webhooks/renewal.js';
import { selfSigned } from '../../toolkit/webhooks/self-signed.js';
import { Ticket, admissionOperator } from '../fixtures/admission.js';
import { DepotV1, releases } from '../fixtures/releases.js';
import { scratchFolder } from '../support/run.js';

function install(operator, props = {}) {
  const chart = Testing.chart();
  new OperatorInstall(chart, 'install', { operator, networkPolicy: true, ...props });
  return chart.toJson();
}

const TRACES = /webhook|9443/i;

/** The rights that only webhooks and migration need. */
const rightsIn = (manifests) =>
  manifests
    .flatMap(({ rules = [] }) => rules)
    .filter(({ resources, resourceNames }) => /webhook|customresource/.test(`${resources} ${resourceNames}`))
    .map(({ resources, resourceNames, verbs }) => `${resources} ${resourceNames} ${verbs}`)
    .sort();

test('an operator that declares none has no object, port, right or code for them', async () => {
  expect(JSON.stringify(install(releases.last))).not.toMatch(/webhook|9443|customresourcedefinitions/i);
  const codeOf = async (fixture: string) => {
    const file = join(scratchFolder(), 'operator.mjs');
    await bundleOperator(`test/fixtures/${fixture}-main.ts`, file);
    const code = readFileSync(file, 'utf8');
    return ['X509CertificateGenerator', 'no such webhook', 'storedVersions'].map((word) =>
      code.includes(word),
    );
  };
  expect(await codeOf('widget')).toEqual([false, false, false]);
  expect(await codeOf('admission')).toEqual([true, true, false]);
  expect(await codeOf('releases')).toEqual([true, true, true]);
});

test('a version that differs only in name has no webhook', () => {
  const controllers = [
    defineController(withOlderVersion(DepotV1, { version: 'v1beta1' }), { reconcile: () => ({}) }),
  ];
  const manifests = install(defineOperator({ name: 'depots', controllers }));
  expect(JSON.stringify(manifests)).not.toMatch(TRACES);
  expect(rightsIn(manifests)).toEqual([
    'customresourcedefinitions depots.example.com get',
    'customresourcedefinitions/status depots.example.com patch',
  ]);
});

test('each right is narrowed by name, the policy has the port, and no manifest has what the operator fills in', () => {
  const manifests = install(admissionOperator);
  expect(rightsIn(manifests).map((right) => right.replace(/ \S+$/, ''))).toEqual([
    'mutatingwebhookconfigurations gate.gate',
    'secrets gate-webhooks',
    'validatingwebhookconfigurations gate.gate',
  ]);
  expect(JSON.stringify(manifests.find(({ kind }) => kind === 'NetworkPolicy').spec.ingress)).toContain(
    '9443',
  );
  expect(JSON.stringify(manifests)).not.toMatch(/caBundle|"data"/);
});

test('with a Certificate, cert-manager fills in the bundles and the operator may not', () => {
  const props = { webhookCertificate: { name: 'hooks', secretName: 'hooks-tls' } };
  const manifests = [...install(admissionOperator, props), ...install(releases.both, props)];
  expect(rightsIn(manifests)).toEqual([
    'customresourcedefinitions depots.example.com get',
    'customresourcedefinitions/status depots.example.com patch',
  ]);
  expect(
    manifests.flatMap(({ metadata }) => metadata.annotations?.['cert-manager.io/inject-ca-from'] ?? []),
  ).toEqual(['gate/hooks', 'gate/hooks', 'depots/hooks']);
  const { volumes, containers } = manifests.find(({ kind }) => kind === 'Deployment').spec.template.spec;
  expect(volumes).toMatchObject([{ secret: { secretName: 'hooks-tls' } }]);
  expect(containers[0].args).toContain(`--webhook-cert-dir=${containers[0].volumeMounts[0].mountPath}`);
  expect(manifests.filter(({ kind }) => kind === 'Secret')).toEqual([]);
});

test('a certificate is renewed by itself after two thirds of its life', async () => {
  const serving = await selfSigned('a.b.svc');
  onTestFinished(() => void vi.useRealTimers());
  const start = Date.now();
  const stepAfter = (days: number) => {
    vi.setSystemTime(start + days * 86_400_000);
    return nextStep({ serving }, { isAskedFor: false, hasSettled: true });
  };
  expect([stepAfter(240), stepAfter(246)]).toEqual([undefined, 'prepare']);
});

const validateCreate = () => undefined;

test.each([
  [Ticket, {}, 'does nothing'],
  [kinds.Pod, { validateCreate }, 'Give it a selector'],
  [kinds.Pod, { validateCreate, selector: { labels: {} } }, 'Give it a selector'],
  [Ticket, { validateCreate, timeout: Duration.seconds(30) }, '0.1 to 25 seconds'],
  [Ticket, { validateCreate, name: 'A b' }, 'name'],
])('admission controller %# is refused', (kind, options, message) =>
  expect(() => defineAdmissionController(kind, options)).toThrow(message),
);
