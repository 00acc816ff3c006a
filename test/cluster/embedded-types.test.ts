// Kubernetes' types in a spec, from the CRD through the controller to the child.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { TABLE_FILE, tableSourceFrom } from '../../scripts/kubernetes-types/table.js';
import { bundleOperator } from '../../toolkit/bundle/bundle.js';
import { celRule, defineKind, kinds, schemas } from '../../toolkit/index.js';
import { declarationOf } from '../../toolkit/kinds/define-kind.js';
import { KUBERNETES_VERSION } from '../../toolkit/kinds/embedded/generated.js';
import { type TestCluster, startCluster } from '../../toolkit/testing/index.js';
import { type Rig, rigOf } from '../../toolkit/testing/rig.js';
import { Server, operator } from '../fixtures/embedding.js';
import { crdsOf } from '../support/every-feature.js';
import { scratchFolder } from '../support/run.js';

let cluster: TestCluster;
let rig: Rig;

beforeAll(async () => {
  const bundle = join(scratchFolder(), 'embedding.mjs');
  await bundleOperator('test/fixtures/embedding-main.ts', bundle);
  cluster = await startCluster({ operator, bundle });
  rig = rigOf(cluster);
});
afterAll(() => cluster?.stop());

const SPEC = {
  scratch: 1024,
  resources: { requests: { cpu: '0.5', memory: '1024Mi' }, limits: { cpu: 2 } },
  tolerations: [{ key: 'gpu', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 30 }],
  affinity: {
    podAntiAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 1, podAffinityTerm: { topologyKey: 'zone', labelSelector: { matchLabels: { a: 'b' } } } },
      ],
    },
  },
  env: [
    { name: 'MODE', value: 'slow' },
    { name: 'DEBUG', value: '1' },
  ],
  clients: { matchExpressions: [{ key: 'team', operator: 'In', values: ['a'] }] },
  claim: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  podTemplate: {
    metadata: { labels: { team: 'a' }, annotations: { 'example.com/note': 'kept' } },
    spec: {
      containers: [
        {
          name: 'main',
          env: [{ name: 'MODE', value: 'fast' }],
          readinessProbe: { httpGet: { port: 8080 } },
        },
        { name: 'sidecar', image: 'example.com/sidecar:1' },
      ],
    },
  },
};

test('each value reaches a child, and a later pass finds nothing to repair', async () => {
  const home = await cluster.newNamespace();
  expect((await home.create(Server, { metadata: { name: 'a' }, spec: SPEC })).spec).toEqual(SPEC);
  const deployment = await home.waitFor(kinds.Deployment, 'a');
  expect(deployment.spec.template).toMatchObject({
    metadata: { labels: { server: 'a', team: 'a' }, annotations: { 'example.com/note': 'kept' } },
    spec: {
      containers: [
        {
          image: 'example.com/server:1',
          resources: { requests: { cpu: '500m', memory: '1Gi' }, limits: { cpu: '2' } },
          env: [
            { name: 'MODE', value: 'fast' },
            { name: 'DEBUG', value: '1' },
          ],
          readinessProbe: { httpGet: { port: 8080 } },
        },
        { name: 'sidecar' },
      ],
      volumes: [{ emptyDir: { sizeLimit: '1024' } }],
      tolerations: SPEC.tolerations,
      affinity: SPEC.affinity,
    },
  });
  expect((await home.get(kinds.PersistentVolumeClaim, 'a')).spec).toMatchObject(SPEC.claim);
  expect((await home.get(kinds.NetworkPolicy, 'a')).spec.ingress).toEqual([
    { from: [{ podSelector: SPEC.clients }] },
  ]);

  // The server has respelled the quantities, which must not look like drift.
  const writes = () => rig.proxy.writesIn(home.namespace).filter((write) => /deployments|claims/.test(write));
  const before = writes();
  expect(before).not.toEqual([]);
  await home.patch(Server, 'a', { spec: { clients: { matchLabels: { b: 'c' } } } });
  await home.waitFor(Server, 'a', ({ status }) => status?.observedGeneration === 2);
  expect(writes()).toEqual(before);
});

test('a rule that only the child can check shows in Ready', async () => {
  const home = await cluster.newNamespace();
  const podTemplate = { spec: { containers: [{ name: 'no-image' }] } };
  await home.create(Server, { metadata: { name: 'a' }, spec: { podTemplate } });
  await expect
    .poll(async () => (await home.get(Server, 'a')).status?.conditions.find(({ type }) => type === 'Ready'))
    .toMatchObject({ status: 'False', message: expect.stringContaining('containers[0].image') });
});

const inPod = (spec) => ({ podTemplate: { spec } });
const inContainer = (fields) => inPod({ containers: [{ name: 'a', ...fields }] });

const dryRun = (kind, spec) =>
  rig.admin.send('POST', `/apis/example.com/v1/namespaces/default/${kind.plural}?dryRun=All`, {
    apiVersion: kind.apiVersion,
    kind: kind.kind,
    metadata: { name: 'a' },
    spec,
  });

test.each([
  ...[0, -1, 2 ** 40, '1', '0.5', '.5', '5.', '+1', '500m', '1Gi', '1e3', '1E-3', '2E'].map((scratch) => ({
    scratch,
  })),
  { tolerations: [{}, { effect: '' }] },
  { clients: {} },
  { podTemplate: {} },
  inContainer({ livenessProbe: { httpGet: { path: '/' } }, readinessProbe: { tcpSocket: { port: 'web' } } }),
  inContainer({ volumeMounts: [{ mountPath: '/a', readOnly: true }] }),
  inPod({
    volumes: [{ name: 'a', ephemeral: { volumeClaimTemplate: { metadata: { labels: { a: 'b' } } } } }],
  }),
])('the server and valibot both take %j as it is', async (spec) => {
  expect((await dryRun(Server, spec)).spec).toEqual(spec);
  expect(v.parse(declarationOf(Server).spec, spec)).toEqual(spec);
});

test.each([
  ...[0.5, true, '', '1GB', '1 Gi', '1ki', 'Gi', '1e', '1\n', '1'.repeat(65)].map((scratch) => [
    { scratch },
    'scratch',
  ]),
  [{ resources: { limits: { memory: 'lots' } } }, 'resources.limits.memory'],
  [{ tolerations: [{ effect: 'Never' }] }, 'tolerations[0].effect'],
  [{ tolerations: [{ tolerationSeconds: 1.5 }] }, 'tolerations[0].tolerationSeconds'],
  [
    { affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{}] } } },
    'affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].topologyKey',
  ],
  [{ env: [{ value: 'a' }] }, 'env[0].name'],
  [{ env: [{ name: 'A', value: 1 }] }, 'env[0].value'],
  [{ clients: { matchExpressions: [{ key: 'a', operator: 'Is' }] } }, 'clients.matchExpressions[0].operator'],
  [{ claim: { accessModes: ['Shared'] } }, 'claim.accessModes[0]'],
  [{ podTemplate: { metadata: { labels: { a: 1 } } } }, 'podTemplate.metadata.labels.a'],
  [inPod({ containers: [{ image: 'a' }] }), 'podTemplate.spec.containers[0].name'],
  [inPod({ readinessGates: [{}] }), 'podTemplate.spec.readinessGates[0].conditionType'],
  [
    inContainer({ ports: [{ containerPort: 2 ** 31 }] }),
    'podTemplate.spec.containers[0].ports[0].containerPort',
  ],
])('the server and valibot both refuse %j, at %s', async (spec, field) => {
  await expect(dryRun(Server, spec)).rejects.toThrow(`spec.${field}: `);
  const { issues } = v.safeParse(declarationOf(Server).spec, spec);
  expect(v.getDotPath(issues[0])).toBe(field.replace(/\[(\d)]/g, '.$1'));
});

test('kubectl refuses a misspelt field by its name', async () => {
  const spec = inContainer({ imag: 'a' });
  const manifest = { apiVersion: Server.apiVersion, kind: 'Server', metadata: { name: 'a' }, spec };
  await expect(cluster.kubectl(['apply', '--filename=-'], JSON.stringify(manifest))).rejects.toThrow(
    'unknown field "spec.podTemplate.spec.containers[0].imag"',
  );
});

test('a CRD with five pod templates and CEL rules on the types fits a client-side apply', async () => {
  const roles = ['a', 'b', 'c', 'd'].map((role) => [role, v.optional(schemas.PodTemplateSpec)]);
  const ownAccount = celRule('!has(self.spec) || !has(self.spec.serviceAccountName)', 'names an account');
  const isSmall = celRule("quantity(string(self)).isLessThan(quantity('1Ti'))", 'is too large');
  const Fleet = defineKind({
    group: 'example.com',
    version: 'v1',
    kind: 'Fleet',
    spec: v.object({
      ...Object.fromEntries(roles),
      podTemplate: v.optional(v.pipe(schemas.PodTemplateSpec, ownAccount)),
      disk: v.optional(v.pipe(schemas.Quantity, isSmall)),
    }),
  });
  await cluster.kubectl(['apply', '--filename=-'], JSON.stringify(crdsOf(Fleet).manifests[0]));
  await expect.poll(() => dryRun(Fleet, { disk: 5 })).toMatchObject({ spec: { disk: 5 } });
  await expect(dryRun(Fleet, { disk: '2Ti' })).rejects.toThrow('is too large');
  await expect(dryRun(Fleet, inPod({ serviceAccountName: 'a' }))).rejects.toThrow('names an account');
});

test('the committed table is what `npm run generate:types` writes', async ({ skip }) => {
  const { major, minor } = await rig.admin.send('GET', '/version');
  skip(`${major}.${minor}` !== KUBERNETES_VERSION, 'The table is of another version of Kubernetes.');
  expect(await tableSourceFrom(rig.plane)).toBe(readFileSync(TABLE_FILE, 'utf8'));
});
