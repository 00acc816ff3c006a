// What a project's `cdk8s synth` writes. Neither Flux nor Argo CD runs here: their objects meet their CRDs' schemas.
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Application } from '@kubernetes-models/argo-cd/argoproj.io/v1alpha1';
import { Kustomization } from '@kubernetes-models/flux-cd/kustomize.toolkit.fluxcd.io/v1';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { CustomObject, writeDist } from '../../constructs/index.js';
import { configurable } from '../fixtures/configurable.js';
import { DepotV1, releases } from '../fixtures/releases.js';
import { fileWith } from '../support/helm.js';
import { manifestsIn } from '../support/manifests.js';
import { scratchFolder } from '../support/run.js';

function write(options) {
  const outdir = scratchFolder();
  vi.stubEnv('CDK8S_OUTDIR', outdir);
  onTestFinished(() => void vi.unstubAllEnvs());
  writeDist({ chart: false, ...options });
  return { outdir, read: (folder: string) => manifestsIn(join(outdir, folder)) };
}

const containerIn = (manifests) =>
  manifests.find(({ kind }) => kind === 'Deployment').spec.template.spec.containers[0];

test('an install alone gives its YAML and its chart', () => {
  const { outdir } = write({ install: { operator: releases.last }, chart: undefined });
  expect(readdirSync(outdir)).toEqual(['chart', 'install']);
  expect(readdirSync(join(outdir, 'install'))).toEqual(['operator.k8s.yaml']);
});

test("an environment changes only what it names, and its image sets the install's bundle aside", () => {
  const { read } = write({
    install: { operator: configurable, bundle: fileWith(''), settings: { greeting: 'hi', count: 1 } },
    environments: { dev: {}, prod: { image: 'lights:2', settings: { count: 2 } } },
  });
  expect(containerIn(read('dev/operator')).args).toEqual(
    expect.arrayContaining(['--greeting=hi', '--count=1']),
  );
  expect(containerIn(read('prod/operator'))).toMatchObject({
    image: 'lights:2',
    args: expect.arrayContaining(['--greeting=hi', '--count=2']),
  });
  expect(read('prod/operator').map(({ kind }) => kind)).not.toContain('ConfigMap');
});

test("Flux and Argo CD apply an environment's folders in order", () => {
  const objects = (chart) => new CustomObject(chart, 'first', DepotV1, { spec: {} });
  const { outdir, read } = write({
    install: { operator: releases.both },
    environments: {
      prod: { namespace: 'home', watchNamespaces: ['team'], objects },
      guest: { namespace: 'guest', watchNamespaces: ['guest'], crds: false },
    },
    repository: { url: 'https://git.example.com/a.git', path: './depots/dist/', revision: 'stable' },
  });
  const folders = ['crds', 'operator', 'objects'].map((stage) => `depots/dist/prod/${stage}`);
  const stages = read('prod/flux');
  for (const stage of stages) new Kustomization(stage).validate();
  expect(stages.map(({ spec }) => [spec.path, spec.wait, spec.prune, spec.dependsOn?.[0].name])).toEqual(
    folders.map((folder, index) => [`./${folder}`, true, index > 0, stages[index - 1]?.metadata.name]),
  );
  const [application] = read('prod/argocd');
  new Application(application).validate();
  expect(application.spec.sources).toMatchObject(folders.map((path) => ({ path, targetRevision: 'stable' })));
  expect(Object.keys(parse(readFileSync(join(outdir, 'argocd-cm.patch.yaml'), 'utf8')).data)).toEqual([
    'resource.customizations.health.example.com_Depot',
  ]);

  expect(read('prod/crds')[0].spec.conversion.webhook.clientConfig.service.namespace).toBe('home');
  expect(read('prod/objects')).toMatchObject([{ metadata: { name: 'first', namespace: 'team' } }]);
  expect(existsSync(join(outdir, 'guest/crds'))).toBe(false);
  expect(read('guest/flux')).toMatchObject([{ spec: { dependsOn: [{ name: stages[0].metadata.name }] } }]);
});

test.each(['chart', 'Prod', '../up'])('%s cannot name an environment', (name) => {
  expect(() => write({ install: { operator: releases.last }, environments: { [name]: {} } })).toThrow(
    'cannot name an environment',
  );
});

test("an environment's mistake is reported with its name", () => {
  expect(() =>
    write({ install: { operator: releases.last }, environments: { prod: { replicas: -1 } } }),
  ).toThrow(/^prod\/operator: replicas/);
});

test.each([
  [
    { environments: { prod: { watchNamespace: ['a'] } } },
    'The environment prod has no prop "watchNamespace"',
  ],
  [{ install: { operator: releases.last, replica: 2 } }, 'The install has no prop "replica"'],
  [
    { install: { operator: configurable, env: [{ name: 'OPERATOR_SETTING_API_KEY', value: 'a' }] } },
    'is secret',
  ],
  [
    { install: { operator: configurable, enable: ['bulbs'] }, environments: { dev: {} } },
    'has to work by itself',
  ],
])('mistake %# is refused', (options, reason) => {
  expect(() => write({ install: { operator: releases.last }, ...options })).toThrow(reason);
});

test('an environment can move a setting into a Secret, or out of one', () => {
  const source = { name: 'a', key: 'b' };
  const { read } = write({
    install: { operator: configurable, settings: { greeting: 'hi' }, secretSettings: { count: source } },
    environments: { prod: { settings: { count: 1 }, secretSettings: { greeting: source } } },
  });
  expect(containerIn(read('prod/operator'))).toMatchObject({
    args: ['--leader-elect', '--log-level=info', '--count=1'],
    env: [{ name: 'OPERATOR_SETTING_GREETING' }],
  });
});
