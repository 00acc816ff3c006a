// The annotation `<operator>/paused`.
import { describe, expect, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { make } from '../fixtures/children.js';
import { Queue, Route, Rover } from '../fixtures/other-objects.js';
import { Booking, Thing } from '../fixtures/scripted.js';
import { condition } from '../support/conditions.js';
import { applyInput, eventually } from '../support/scripted-cluster.js';
import { useOthersCluster } from './cluster.js';

const { ConfigMap, ServiceAccount } = kinds;
const scripted = useOthersCluster();

const paused = (value: string | null = 'true') => ({ annotations: { 'scripted/paused': value } });
const types = ({ status }) => status.conditions.map(({ type }) => type).sort();
const tellOutside = `${({ outside }) => outside('called')}`;

async function space() {
  const here = await scripted.space();
  return {
    ...here,
    async pause(kind = Thing, name = 't') {
      await here.patch(kind, name, { metadata: paused() });
      return here.waitFor(kind, name, (object) => condition(object, 'Paused')?.status === 'True');
    },
    resume: (kind = Thing, name = 't') => here.patch(kind, name, { metadata: paused(null) }),
    data: async (name = 'c') => (await here.get(ConfigMap, name))?.data,
  };
}

/** A namespace with a ready Thing, whose child is the ConfigMap `c`. */
async function withChild() {
  const here = await space();
  await here.thing(applyInput, [make.configMap('c', { a: '1' })]);
  await here.ready();
  return here;
}

test('a paused object has nothing written but its conditions, through edits and a restart, and is counted', async () => {
  const count = () => scripted.rig.operator.metrics('operator_paused_objects{controller="thing"}');
  const here = await withChild();
  await scripted.rest();
  const before = here.writes().length;
  expect(condition(await here.pause())).toMatchObject({ status: 'True', observedGeneration: 1 });
  await here.patch(ConfigMap, 'c', { data: { a: 'by hand' } });
  await here.edit([make.configMap('d', { a: '2' })]);
  expect(await here.reason('Paused')).toContain('scripted/paused');
  await scripted.cluster.restartOperator();
  await scripted.rest();
  expect(here.writes().slice(before)).toEqual(['PATCH things/t/status', 'PATCH things/t/status']);
  expect((await here.get(Thing, 't')).status.observedGeneration).toBe(1);
  expect([await here.data(), await count()]).toEqual([{ a: 'by hand' }, [1]]);

  await here.resume();
  expect(types(await here.ready())).toEqual(['Ready']);
  expect([await here.names(ConfigMap), await count()]).toEqual([['d'], [0]]);

  await here.pause();
  await here.delete(Thing, 't', { wait: false });
  await here.patch(Thing, 't', { metadata: { finalizers: null } });
  await eventually(count).toEqual([0]);
});

test('a pause that cannot be shown still holds, and claims no spec', async () => {
  const here = await withChild();
  let refusals = 0;
  scripted.rig.proxy.fault = ({ body }) =>
    body.includes('PausedByAnnotation') && ++refusals > 0 && { fail: 403 };
  await here.patch(Thing, 't', { metadata: paused(), spec: { input: '[]' } });
  await eventually(() => refusals).toBeGreaterThan(2);
  expect([(await here.get(Thing, 't')).status.observedGeneration, await here.data()]).toEqual([
    1,
    { a: '1' },
  ]);
  scripted.rig.proxy.fault = () => undefined;
  await here.reason('Paused');
});

describe.concurrent('pausing', () => {
  test('adds no finalizer to a new object, which can be deleted', async () => {
    const here = await space();
    await here.create(Thing, { metadata: { name: 't', ...paused() }, spec: { reconcile: tellOutside } });
    const { metadata, status } = await here.waitForReason(Thing, 't', 'Paused');
    expect([metadata.finalizers, status.observedGeneration]).toEqual([undefined, -1]);
    await here.delete(Thing, 't');
    expect(here.outside()).toEqual([]);
  });

  test('makes finalize wait', async () => {
    const here = await space();
    await here.create(Thing, {
      metadata: { name: 't' },
      spec: { reconcile: '() => {}', finalize: tellOutside },
    });
    await here.ready();
    await here.pause();
    await here.delete(Thing, 't', { wait: false });
    expect(await here.reason('Paused')).toContain('Its cleanup waits');
    expect(here.outside()).toEqual([]);
    await here.resume();
    await here.waitForDeletion(Thing, 't');
    await eventually(here.outside).toContain('called');
  });

  test('shows only after the running pass has ended', async () => {
    const here = await space();
    await here.thing(async ({ ctx, outside, sleep, make }) => {
      outside('started');
      await sleep(1000);
      await ctx.apply([make.configMap('c', { a: '1' })]);
    });
    await eventually(here.outside).toContain('started');
    await here.pause();
    expect(await here.data()).toEqual({ a: '1' });
  });

  test('is no longer shown once it is "false", even if the pass then fails', async () => {
    const here = await space();
    const reconcile = `${({ thing }) => Promise.reject(new Error(JSON.stringify(thing.metadata.annotations)))}`;
    await here.create(Thing, { metadata: { name: 't', ...paused() }, spec: { reconcile } });
    await here.reason('Paused');
    await here.patch(Thing, 't', { metadata: paused('false') });
    // The controller is not handed the annotation, which it might pass on to its pods.
    expect(await here.reason('ReconcileError')).toBe('{}');
    expect(types(await here.get(Thing, 't'))).toEqual(['Ready']);
  });

  test('keeps Stalled only for the spec that caused it', async () => {
    const here = await space();
    await here.thing(({ TerminalError }) => Promise.reject(new TerminalError('Bad', 'Correct it.')));
    await here.reason('Bad');
    expect(types(await here.pause())).toEqual(['Paused', 'Ready', 'Stalled']);
    await here.edit('corrected');
    expect(types(await here.waitForReason(Thing, 't', 'Paused'))).toEqual(['Paused', 'Ready']);
  });

  test('with another value is refused in an Event', async () => {
    const here = await space();
    await here.create(Booking, { metadata: { name: 'b', ...paused('True') }, spec: { reconcile: '' } });
    await here.waitForReady(Booking, 'b');
    await eventually(() => here.events('InvalidAnnotation')).toEqual([
      expect.stringContaining('is not paused'),
    ]);
  });

  test('holds for a secondary controller, and keeps the fields of the status', async () => {
    const here = await space();
    await here.create(Route, { metadata: { name: 'r' }, host: 'a' });
    await here.waitFor(Route, 'r', ({ status }) => status.url && status.audited);
    await here.patch(Route, 'r', { metadata: paused(), host: 'b' });
    const route = await here.waitFor(Route, 'r', (each) => types(each).length === 4);
    expect(types(route)).toEqual(['NightlyAuditPaused', 'NightlyAuditReady', 'Paused', 'Ready']);
    expect(route.status).toMatchObject({ url: 'a:80', audited: 'a', observedGeneration: 1 });
    await here.resume(Route, 'r');
    const resumed = await here.waitFor(
      Route,
      'r',
      ({ status }) => status.url === 'b:80' && status.audited === 'b',
    );
    expect(types(resumed)).toEqual(['NightlyAuditReady', 'Ready']);
  });

  test('a kind with no conditions gives an Event, and puts off the cleanup of a lost mark', async () => {
    const here = await space();
    await here.create(ServiceAccount, { metadata: { name: 's', labels: { serve: 'yes' } } });
    await here.waitFor(ServiceAccount, 's', (account) => account.automountServiceAccountToken === false);
    await here.patch(ServiceAccount, 's', { metadata: { ...paused(), labels: null } });
    await eventually(() => here.events('Paused')).toHaveLength(1);
    expect(await here.names(ConfigMap)).toEqual(['s-labelled']);
    await here.resume(ServiceAccount, 's');
    await here.waitForDeletion(ConfigMap, 's-labelled');
  });

  test("leaves a controller's own condition of that name alone", async () => {
    const here = await space();
    await here.thing(
      ({ input }) => ({
        conditions: input ? [{ type: 'Paused', holds: true, reason: 'BySpec', message: 'Asleep.' }] : [],
      }),
      true,
    );
    await here.ready();
    await here.edit(false);
    expect(condition(await here.ready(), 'Paused').reason).toBe('BySpec');
  });

  test.each([
    ['a controller that reads the annotation itself', Rover],
    ['a group', Queue],
  ])('does not hold for %s', async (_, kind) => {
    const here = await space();
    await here.create(kind, { metadata: { name: 'x', ...paused() }, spec: { reconcile: tellOutside } });
    await eventually(here.outside).toContain('called');
  });
});
