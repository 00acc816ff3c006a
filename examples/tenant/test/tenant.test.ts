import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { after, test } from 'node:test';
import { promisify } from 'node:util';
import { Duration } from 'cdk8s';
import { kinds } from 'cdk8s-tictactoe/operator';
import { startCluster } from 'cdk8s-tictactoe/testing';
import { operator } from '../src/operator.js';
import { Tenant } from '../src/tenant.js';
import { startRegistry } from './registry.js';

const registry = await startRegistry();
const cluster = await startCluster({
  operator,
  settings: { registryUrl: registry.url },
  timeout: Duration.seconds(45),
});
after(() => cluster.stop());

test('a plan against unchanged code has no change', async () => {
  await cluster.create(Tenant, {
    metadata: { name: 'grey' },
    spec: { quota: { cpu: '0.5' }, admins: ['a'] },
  });
  await cluster.waitForReady(Tenant, 'grey');
  const args = ['plan', `--kubeconfig=${cluster.kubeconfig}`, '--', `--registry-url=${registry.url}`];
  assert.match((await promisify(execFile)('cdk8s-tictactoe', args)).stdout, /^No changes/m);
});

test('a Tenant gets its Namespace, its quota and its place in the registry', async () => {
  await cluster.create(Tenant, { metadata: { name: 'blue' }, spec: { quota: { cpu: '0.5', pods: 10 } } });
  await cluster.waitForReady(Tenant, 'blue');
  const { metadata } = await cluster.waitFor(kinds.Namespace, 'blue');
  assert.equal(metadata.labels?.['platform.example.com/tenant'], 'blue');
  const { spec } = await cluster.waitFor(kinds.ResourceQuota, { namespace: 'blue', name: 'tenant' });
  assert.deepEqual(spec?.hard, { cpu: '500m', pods: '10' });
  assert.ok(registry.tenants.has('blue'));
});

test('its admins are bound for as long as the field is there', async () => {
  const binding = { namespace: 'green', name: 'tenant-admins' };
  await cluster.create(Tenant, { metadata: { name: 'green' }, spec: { admins: ['green-team'] } });
  const { roleRef, subjects } = await cluster.waitFor(kinds.RoleBinding, binding);
  assert.deepEqual([roleRef.name, subjects?.map(({ name }) => name)], ['admin', ['green-team']]);
  await cluster.patch(Tenant, 'green', { spec: { admins: null } });
  await cluster.waitForDeletion(kinds.RoleBinding, binding);
});

test('the operator may bind admin and no other role', async () => {
  const account = '--as=system:serviceaccount:tenant-operator:tenant-operator';
  const bind = (role: string) =>
    cluster.kubectl([
      'create',
      'rolebinding',
      role,
      `--clusterrole=${role}`,
      '--group=a',
      '--dry-run=server',
      account,
    ]);
  await bind('admin');
  for (const role of ['cluster-admin', 'edit']) await assert.rejects(bind(role), /not currently held/);
});

test('the pull secret follows its source, and Ready names one that is missing', async () => {
  const [source, copy] = [
    { namespace: 'default', name: 'pull' },
    { namespace: 'red', name: 'pull' },
  ];
  await cluster.create(Tenant, { metadata: { name: 'red' }, spec: { pullSecret: source } });
  const { status } = await cluster.waitForReason(Tenant, 'red', 'SecretMissing');
  assert.match(status.conditions?.[0]?.message ?? '', /default\/pull/);

  await cluster.create(kinds.Secret, { metadata: source, stringData: { token: 'one' } });
  await cluster.waitForReady(Tenant, 'red');
  await cluster.patch(kinds.Secret, source, { stringData: { token: 'two' } });
  await cluster.waitFor(kinds.Secret, copy, ({ data }) => data?.token === btoa('two'));

  await cluster.stopOperator();
  await cluster.delete(kinds.Secret, source);
  const type = 'kubernetes.io/dockerconfigjson';
  await cluster.create(kinds.Secret, { metadata: source, type, stringData: { '.dockerconfigjson': '{}' } });
  await cluster.restartOperator();
  await cluster.waitFor(kinds.Secret, copy, (secret) => secret.type === type);

  await cluster.delete(kinds.Secret, source);
  await cluster.waitForReason(Tenant, 'red', 'SecretMissing');
  assert.equal(await cluster.get(kinds.Secret, copy), undefined);
});

test('a Namespace that is there already is not taken over', async () => {
  await cluster.create(Tenant, { metadata: { name: 'kube-public' } });
  await cluster.waitFor(Tenant, 'kube-public', ({ status }) => status.conditions?.[0]?.status === 'False');
  assert.equal(
    await cluster.get(kinds.ResourceQuota, { namespace: 'kube-public', name: 'tenant' }),
    undefined,
  );
  await cluster.delete(Tenant, 'kube-public');
  assert.equal((await cluster.waitFor(kinds.Namespace, 'kube-public')).metadata.ownerReferences, undefined);
});

test('a deleted Tenant stays until the registry has let it go', async () => {
  await cluster.create(Tenant, { metadata: { name: 'gray' } });
  await cluster.waitForReady(Tenant, 'gray');
  registry.isDown = true;
  await cluster.delete(Tenant, 'gray', { wait: false });
  await cluster.waitFor(Tenant, 'gray', () => registry.refused > 3);
  registry.isDown = false;
  await cluster.waitForDeletion(Tenant, 'gray');
  assert.ok(!registry.tenants.has('gray'));
  await cluster.waitFor(kinds.Namespace, 'gray', ({ metadata }) => metadata.deletionTimestamp);
});

test('a registry that forgets a Tenant hears of it again, with no change in the cluster', async () => {
  registry.tenants.delete('blue');
  await cluster.waitFor(Tenant, 'blue', () => registry.tenants.has('blue'));
});

const { EXPLORE_SECONDS = '10', EXPLORE_SEEDS = '1' } = process.env;

for (const seed of EXPLORE_SEEDS.split(',').map(Number)) {
  test(`it comes through faults, with the seed ${seed}`, async () => {
    await cluster.explore({
      steps: {
        async create(run) {
          const pullSecret = { namespace: run.namespace, name: 'pull' };
          await run.create(kinds.Secret, { metadata: pullSecret, stringData: { token: 'one' } });
          const spec = { quota: { cpu: '0.5' }, admins: ['team'], pullSecret };
          await run.create(Tenant, { metadata: { name: `${run.namespace}-team` }, spec });
        },
        edit: (run) =>
          run.patch(Tenant, `${run.namespace}-team`, { spec: { quota: { cpu: 2 }, admins: null } }),
        rotate: (run) => run.patch(kinds.Secret, 'pull', { stringData: { token: 'two' } }),
      },
      outside: (run) => ({ isListed: registry.tenants.has(`${run.namespace}-team`) }),
      strict: true,
      concurrency: 3,
      timeLimit: Duration.seconds(Number(EXPLORE_SECONDS)),
      seed,
    });
  });
}
