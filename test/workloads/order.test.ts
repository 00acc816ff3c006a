// Children that wait for others, and what holds up only some of an owner's children.
import { describe, expect, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { make } from '../fixtures/children.js';
import { Thing } from '../fixtures/scripted.js';
import { Monitor, Spread } from '../fixtures/workloads.js';
import { condition } from '../support/conditions.js';
import { eventually } from '../support/scripted-cluster.js';
import { applyWithOptions, deletesIn, useWorkloadsCluster, withOptions } from './cluster.js';

const { ConfigMap, Deployment, Job, Namespace, Service } = kinds;
const scripted = useWorkloadsCluster();

const BAD = { 'bad key': '' };
const imageOf = ({ spec }) => spec.template.spec.containers[0].image;

describe.concurrent('a child that comes after another', () => {
  const release = (version: number) => [
    withOptions(make.deployment('web', { image: `app:${version}` }), { after: [1] }),
    make.job(`migrate-${version}`, {}, { backoffLimit: 0 }),
    make.service('web', { app: 'web' }),
  ];

  test('waits for it unchanged, while nothing is pruned and the others are repaired', async () => {
    const here = await scripted.space();
    await here.thing(applyWithOptions, release(1));
    expect(await here.reason('Progressing')).toContain('Job migrate-1');
    expect([await here.names(Deployment), await here.names(Service)]).toEqual([[], ['web']]);
    await here.finishJob('migrate-1');
    await here.ready();

    await here.edit(release(2));
    await here.reason('Progressing');
    await here.delete(Service, 'web');
    await here.waitFor(Service, 'web');
    expect(imageOf(await here.get(Deployment, 'web'))).toBe('app:1');
    expect(deletesIn(here)).toEqual([]);
    await here.finishJob('migrate-2');
    await here.ready();
    expect(imageOf(await here.get(Deployment, 'web'))).toBe('app:2');
    expect(await here.names(Job)).toEqual(['migrate-2']);
  });

  test('is not written if that fails, and nor is one that comes after it', async () => {
    const here = await scripted.space();
    await here.thing(applyWithOptions, [...release(1), withOptions(make.configMap('last'), { after: [0] })]);
    await here.finishJob('migrate-1', { failed: true });
    await here.waitFor(Thing, 't', (thing) => condition(thing, 'Stalled'));
    expect([await here.names(Deployment), await here.names(ConfigMap)]).toEqual([[], []]);
  });

  test('is held up by its refusal, as are pods that use it, and unrelated children are not', async () => {
    const here = await scripted.space();
    await here.thing(applyWithOptions, [
      make.configMap('bad', BAD),
      withOptions(make.configMap('dependant'), { after: [0] }),
      make.deployment('user', { envFrom: [{ configMapRef: { name: 'bad' } }] }),
      make.configMap('unrelated'),
    ]);
    expect(await here.reason('WriteRejected')).toContain('bad key');
    expect([await here.names(ConfigMap), await here.names(Deployment)]).toEqual([['unrelated'], []]);
  });

  test('is all that changes the order: in a plain list a refusal stops the rest', async () => {
    const here = await scripted.space();
    await here.thing(applyWithOptions, [
      make.configMap('a'),
      make.configMap('bad', BAD),
      make.configMap('c'),
    ]);
    await here.reason('WriteRejected');
    expect(await here.names(ConfigMap)).toEqual(['a']);
  });

  test('can be a construct', async () => {
    const here = await scripted.space();
    await here.thing(({ ctx, kplus }) =>
      ctx.apply((chart) => {
        const job = new kplus.Job(chart, 'job', { metadata: { name: 'job' }, containers: [{ image: 'a' }] });
        ctx.child(new kplus.ConfigMap(chart, 'done'), { after: [job] });
      }),
    );
    await here.reason('Progressing');
    expect(await here.names(ConfigMap)).toEqual([]);
    await here.finishJob('job');
    await here.ready();
    expect(await here.names(ConfigMap)).toHaveLength(1);
  });

  test.each([
    ['is not listed', ({ ctx, make }) => ctx.apply([ctx.child(make.job('a'), { after: [make.job('b')] })])],
    [
      'wait for each other',
      ({ ctx, make }) => ctx.apply([ctx.child(make.job('a'), { after: [make.job('a')] })]),
    ],
    ['no option dependsOn', ({ ctx, make }) => ctx.apply([ctx.child(make.job('a'), { dependsOn: [] })])],
  ])('is refused with "%s"', async (message, script) => {
    const here = await scripted.space();
    await here.thing(script);
    expect(await here.reason('InvalidChild')).toContain(message);
    expect(await here.names(Job)).toEqual([]);
  });
});

test('unrelated children are written at the same time', async () => {
  const here = await scripted.space();
  // No write is answered until all six have arrived.
  let arrived = 0;
  let open: (value: unknown) => void;
  const all = new Promise((resolve) => (open = resolve));
  scripted.rig.proxy.fault = ({ isWrite, path }) =>
    isWrite && path.includes('/configmaps/') && { afterwards: () => (++arrived === 6 && open(0), all) };
  await here.thing(({ ctx, make }) =>
    ctx.apply(
      [...'abcdef'].map((name) => make.configMap(name)),
      { parallel: true },
    ),
  );
  await here.ready();
  expect(here.writes()).toHaveLength(7);
});

describe.concurrent('a cluster-scoped owner', () => {
  const spread = (name: string, script, input) =>
    scripted.cluster.create(Spread, {
      metadata: { name },
      spec: { reconcile: `${script}`, input: JSON.stringify(input) },
    });

  test('goes on with its other namespaces while one is being deleted, and after that', async () => {
    const [first, ...others] = [await scripted.space(), await scripted.space(), await scripted.space()];
    const copies = (value: string) =>
      [first, ...others].map(({ namespace }) => ({
        kind: 'ConfigMap',
        metadata: { name: 'copy', namespace },
        data: { value },
      }));
    const follow = async (value: string, reason: string) => {
      await first.patch(Spread, 'copies', { spec: { input: JSON.stringify(copies(value)) } });
      expect(condition(await first.waitForReason(Spread, 'copies', reason)).message).toContain(
        first.namespace,
      );
      for (const here of others) expect((await here.get(ConfigMap, 'copy')).data).toEqual({ value });
    };
    await spread('copies', applyWithOptions, copies('1'));
    await first.waitForReady(Spread, 'copies');
    await first.create(ConfigMap, { metadata: { name: 'slow', finalizers: ['example.com/slow'] } });
    await first.delete(Namespace, first.namespace, { wait: false });
    await first.waitForDeletion(ConfigMap, 'copy');
    await follow('2', 'NamespaceTerminating');
    await first.patch(ConfigMap, 'slow', { metadata: { finalizers: null } });
    await first.waitForDeletion(Namespace, first.namespace);
    await follow('3', 'NamespaceMissing');
  });

  test('writes a Namespace before what is in it, even in parallel', async () => {
    await spread('nested', ({ ctx, input }) => ctx.apply(input, { parallel: true }), [
      { kind: 'ConfigMap', metadata: { name: 'inner', namespace: 'outer' } },
      { kind: 'Namespace', metadata: { name: 'outer' } },
    ]);
    await scripted.cluster.waitForReady(Spread, 'nested');
    expect(scripted.rig.proxy.writesIn('outer')).toEqual(['PATCH configmaps/inner']);
  });
});

test('a missing CRD holds up only the objects that use it, and its coming and going starts a pass', async () => {
  const here = await scripted.space();
  const monitor = { kind: 'Monitor', metadata: { name: 'needed' } };
  await here.thing(applyWithOptions, [monitor], 'owns');
  await here.thing(({ ctx, Monitor }) => ctx.get(Monitor, 'needed').then(() => undefined), null, 'reads');
  await here.thing(async ({ ctx, Monitor, make, input }) => {
    const has = ctx.isInstalled(Monitor);
    await ctx.apply([make.configMap(input), has && { kind: 'Monitor', metadata: { name: 'optional' } }]);
    return { status: { note: `${has}` } };
  }, 'old');
  expect((await here.ready()).status.note).toBe('false');
  await here.edit('new');
  await here.ready();
  expect(await here.names(ConfigMap)).toEqual(['new']);
  for (const name of ['owns', 'reads'])
    expect(await here.reason('KindMissing', name)).toContain('Monitor of monitoring.example.com/v1');
  expect((await scripted.rig.operator.probe('/readyz')).status).toBe(200);

  const schema = { openAPIV3Schema: { type: 'object' } };
  const crd = JSON.stringify({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'monitors.monitoring.example.com' },
    spec: {
      group: 'monitoring.example.com',
      scope: 'Namespaced',
      names: { kind: 'Monitor', plural: 'monitors' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  await here.kubectl('apply -f -', crd);
  for (const name of ['owns', 'reads']) await here.ready(name);
  await eventually(() => here.names(Monitor)).toEqual(['needed', 'optional']);

  await here.kubectl('delete -f -', crd);
  await here.reason('KindMissing', 'owns');
  await here.waitFor(
    Thing,
    't',
    (thing) => thing.status.note === 'false' && condition(thing).status === 'True',
  );
});
