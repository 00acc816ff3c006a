// Built-in kinds, several controllers on one kind, a kind with no spec, and events from outside.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { bundleOperator } from '../../toolkit/bundle/bundle.js';
import { kinds } from '../../toolkit/index.js';
import { make } from '../fixtures/children.js';
import { Route } from '../fixtures/other-objects.js';
import { Thing } from '../fixtures/scripted.js';
import { condition } from '../support/conditions.js';
import { example } from '../support/docs.js';
import { applyInput, eventually } from '../support/scripted-cluster.js';
import { deletesIn, useOthersCluster } from './cluster.js';

const { ConfigMap, Deployment, ServiceAccount } = kinds;

// Inside the repository, so that its packages are found.
mkdirSync('build', { recursive: true });
const folder = mkdtempSync(resolve('build/other-kinds-'));
const queue = join(folder, 'queue');
writeFileSync(queue, '');
afterAll(() => rmSync(folder, { recursive: true, force: true }));
const scripted = useOthersCluster({ env: [{ name: 'QUEUE_FILE', value: queue }] });

describe('a built-in kind', () => {
  const marked = (labels: object, annotations = {}) => ({ metadata: { name: 'a', labels, annotations } });

  test('is reconciled only while it has the mark, by two controllers that leave each other alone', async () => {
    const here = await scripted.space();
    await here.create(ServiceAccount, marked({ serve: 'no' }));
    await scripted.rest();
    expect(here.writes()).toEqual([]);
    await here.patch(ServiceAccount, 'a', marked({ serve: 'yes' }, { serve: 'one' }));
    await eventually(() => here.names(ConfigMap)).toEqual(['a-labelled', 'a-one']);
    await here.patch(ServiceAccount, 'a', marked({}, { serve: 'two' }));
    await eventually(() => here.names(ConfigMap)).toEqual(['a-labelled', 'a-two']);
    await here.delete(ServiceAccount, 'a');
    await eventually(() => here.events('Left')).toContain('deleted');
  });

  test('that loses its mark and its finalizer to kubectl replace is finalized too', async () => {
    const here = await scripted.space();
    await here.create(ServiceAccount, marked({ serve: 'yes' }));
    await here.waitFor(ConfigMap, 'a-labelled');
    await scripted.rest();
    await here.kubectl(
      'replace -f-',
      JSON.stringify({ apiVersion: 'v1', kind: 'ServiceAccount', ...marked({}) }),
    );
    await here.waitForDeletion(ConfigMap, 'a-labelled');
    await here.waitFor(ServiceAccount, 'a', ({ metadata }) => !metadata.finalizers);
  });

  test('that loses its mark while the operator is down is finalized, and left as it was', async () => {
    const here = await scripted.space();
    await here.create(ServiceAccount, marked({ serve: 'yes' }));
    await here.waitFor(ServiceAccount, 'a', (account) => account.automountServiceAccountToken === false);
    await scripted.cluster.stopOperator();
    await here.patch(ServiceAccount, 'a', marked({ serve: null }));
    await scripted.cluster.restartOperator();
    const account = await here.waitFor(ServiceAccount, 'a', ({ metadata }) => !metadata.finalizers);
    expect([account.automountServiceAccountToken, account.metadata.annotations]).toEqual([
      undefined,
      undefined,
    ]);
    expect(await here.names(ConfigMap)).toEqual([]);
    await eventually(() => here.events('Left')).toContain('unmarked');
  });
});

describe('a kind with no spec and two controllers', () => {
  test('has the conditions, the status and the children of both, and comes to rest', async () => {
    const here = await scripted.space();
    await here.create(Route, { metadata: { name: 'r' }, host: 'a' });
    await here.patch(Route, 'r', { host: 'b' });
    const route = await here.waitFor(
      Route,
      'r',
      ({ status }) => status.url === 'b:80' && status.audited === 'b',
    );
    const types = route.status.conditions.map(({ type, status }) => `${type} ${status}`);
    expect(types.sort()).toEqual(['NightlyAuditReady True', 'Ready True']);
    await scripted.rest();
    expect([await here.names(ConfigMap), deletesIn(here)]).toEqual([['r-audit', 'r-main'], []]);
    await here.delete(Route, 'r');
    await expect(here.create(Route, { metadata: { name: 'bare' } })).rejects.toThrow(/host: Required/);
  });

  test("does not let the secondary one take the main one's child, or its Ready", async () => {
    const here = await scripted.space();
    await here.create(Route, { metadata: { name: 'r' }, host: 'a' });
    await here.waitForReady(Route, 'r');
    await here.patch(Route, 'r', { host: 'greedy' });
    await here.waitFor(
      Route,
      'r',
      (route) => condition(route, 'NightlyAuditReady')?.reason === 'NameConflict',
    );
    await here.waitForReady(Route, 'r');
  });
});

test('what a former operator left becomes a child once it is listed, and is not pruned before', async () => {
  const here = await scripted.space();
  const { apiVersion, kind, metadata } = await here.thing(applyInput, []);
  const ownerReferences = [{ apiVersion, kind, name: 't', uid: metadata.uid, controller: true }];
  const left = await here.create(ConfigMap, {
    metadata: { name: 'left', ownerReferences },
    data: { a: 'old' },
  });
  await here.edit([make.configMap('new', {})]);
  await here.ready();
  await here.edit([make.configMap('left', { a: 'new' })]);
  await here.ready();
  expect(await here.get(ConfigMap, 'left')).toMatchObject({
    metadata: { uid: left.metadata.uid },
    data: { a: 'new' },
  });
  await here.edit([]);
  await here.waitForDeletion(ConfigMap, 'left');
});

test('a condition can be Unknown', async () => {
  const here = await scripted.space();
  await here.thing(() => {
    const unsure = { holds: false, unknown: true, reason: 'NoAnswer', message: '' };
    return { ready: unsure, conditions: [{ ...unsure, type: 'Replicating' }] };
  });
  await here.reason('NoAnswer');
  expect((await here.get(Thing, 't')).status.conditions.map(({ status }) => status)).toEqual([
    'Unknown',
    'Unknown',
  ]);
});

describe('a source', () => {
  const count = (log: string, text: string) => log.split(text).length - 1;

  test('starts passes, and is started again when it fails', async () => {
    const here = await scripted.space();
    for (const name of ['a', 'b']) await here.thing(({ outside, name }) => outside(name), null, name);
    const passesAfter = async (message: string) => {
      await scripted.rest();
      const before = here.outside().length;
      writeFileSync(queue, message);
      await eventually(() => here.outside().length).toBeGreaterThan(before);
      await scripted.rest();
      return [...new Set(here.outside().slice(before))].sort();
    };
    expect(await passesAfter(`${here.namespace}/b`)).toEqual(['b']);
    const starts = () => count(scripted.cluster.operatorLog(), 'The source has started');
    const before = starts();
    writeFileSync(queue, 'fail');
    await eventually(starts).toBe(before + 1);
    expect(scripted.cluster.operatorLog()).toContain('will be started again: the broker hung up');
    expect(await passesAfter('all')).toEqual(['a', 'b']);
  });

  test('runs only on the leader', async () => {
    const standby = await scripted.rig.startReplica();
    expect(standby.log).not.toContain('The source has started');
    const stops = count(scripted.cluster.operatorLog(), 'The source has stopped');
    await scripted.cluster.stopOperator();
    expect(count(scripted.cluster.operatorLog(), 'The source has stopped')).toBe(stops + 1);
    await eventually(() => standby.log).toContain('The source has started');
    await scripted.rig.stopReplicas();
    await scripted.cluster.restartOperator();
  });
});

test("the manual's own client works with the operator's credentials, from a second operator on a built-in kind", async () => {
  const here = await scripted.space();
  const main = `${example('other-objects', 'client')}
    import { defineController, defineOperator, kinds } from '${resolve('toolkit/index.js')}';
    const reconcile = ({ metadata }) => scale(metadata.namespace, metadata.name, 3);
    const controller = defineController(kinds.ServiceAccount, { only: { label: 'serve' }, reconcile });
    await defineOperator({ name: 'scaler', controllers: [controller] }).run();`;
  writeFileSync(join(folder, 'client.ts'), example('other-objects', 'client'));
  writeFileSync(join(folder, 'main.ts'), main);
  await bundleOperator(join(folder, 'main.ts'), join(folder, 'scaler.mjs'));
  const { rules } = await import(join(folder, 'client.ts'));
  await here.create(kinds.Role, { metadata: { name: 'scale' }, rules });
  await here.kubectl('create rolebinding scale --role=scale --serviceaccount=scripted:scripted');
  await here.create(Deployment, make.deployment('web'));
  await here.create(ServiceAccount, { metadata: { name: 'web', labels: { serve: 'yes' } } });
  await scripted.rig.launchReplica({ bundle: join(folder, 'scaler.mjs'), args: [] });
  await here.waitFor(Deployment, 'web', ({ spec }) => spec.replicas === 3);
  await here.waitFor(ConfigMap, 'web-labelled');
  await scripted.rig.stopReplicas();
});
