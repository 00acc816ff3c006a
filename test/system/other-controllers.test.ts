// Controllers of a group, of a built-in kind and of someone else's kind.
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { bundleOperator } from '../../toolkit/bundle/bundle.js';
import { kinds } from '../../toolkit/index.js';
import { type TestCluster, startCluster } from '../../toolkit/testing/index.js';
import { Foreign, Queue, Ticket, operator } from '../fixtures/others.js';
import { condition } from '../support/conditions.js';
import { scratchFolder } from '../support/run.js';

let cluster: TestCluster;

beforeAll(async () => {
  const bundle = join(scratchFolder(), 'operator.mjs');
  await bundleOperator('test/fixtures/others-main.ts', bundle);
  cluster = await startCluster({ operator, bundle, manifests: ['test/fixtures/foreign-crd.yaml'] });
});

afterAll(() => cluster?.stop());

/** Expects that a new process, which has dealt with one more object of the kind, has written only to that. */
async function expectRestAfterRestart(kind) {
  const statusWrites = async () => {
    const pattern = new RegExp(
      `^apiserver_request_total.*resource="${kind.plural}".*"status",verb="PATCH".* (\\d+)$`,
      'm',
    );
    return Number(pattern.exec(await cluster.kubectl(['get', '--raw=/metrics']))[1]);
  };
  const before = await statusWrites();
  await cluster.restartOperator();
  await cluster.create(kind, { metadata: { name: 'marker' } });
  await cluster.waitForReady(kind, 'marker');
  await cluster.stopOperator();
  expect(await statusWrites()).toBe(before + 1);
  await cluster.restartOperator();
}

test('a group is reconciled as one, and a status with defaults comes to rest', async () => {
  for (const name of ['a', 'b'])
    await cluster.create(Ticket, { metadata: { name }, spec: { queueName: 'q' } });
  await cluster.create(Queue, { metadata: { name: 'q' } });
  await cluster.waitFor(Queue, 'q', ({ status }) => status.length === 2);
  await cluster.delete(Ticket, 'a');
  const { status } = await cluster.waitFor(Queue, 'q', ({ status }) => status.length === 1);
  expect(status).toMatchObject({ order: 'oldest first', limits: { soft: 5 }, notes: { any: 1 } });
  await expectRestAfterRestart(Queue);
});

test('a CRD that keeps the generation only in its conditions is not outdated', async () => {
  await cluster.create(Foreign, { metadata: { name: 'f' } });
  await cluster.waitForReady(Foreign, 'f');
  await expectRestAfterRestart(Foreign);
  expect(cluster.operatorLog()).not.toContain('outdated');
});

test('a read under the wrong scope says so', async () => {
  await cluster.create(Foreign, { metadata: { name: 'reader' } });
  const { message } = condition(await cluster.waitForReason(Foreign, 'reader', 'UndeclaredKind'));
  expect(message).toContain("{ scope: 'Cluster' }");
});

test('a built-in kind can be reconciled, and a claim that it no longer lists goes', async () => {
  await cluster.create(kinds.ConfigMap, { metadata: { name: 'disk' }, data: { storage: '1Gi' } });
  await cluster.waitFor(kinds.PersistentVolumeClaim, 'disk');
  const { status } = await cluster.patchStatus(kinds.PersistentVolumeClaim, 'disk', { phase: 'Bound' });
  expect(status.phase).toBe('Bound');
  await cluster.patch(kinds.ConfigMap, 'disk', { data: null });
  await cluster.waitForDeletion(kinds.PersistentVolumeClaim, 'disk');
});
