// `ctx.select`, how far it reaches, and deleting what it gave.
import { describe, expect, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { make } from '../fixtures/children.js';
import { Queue, Rover, Ticket } from '../fixtures/other-objects.js';
import { Booking, Thing } from '../fixtures/scripted.js';
import { eventually } from '../support/scripted-cluster.js';
import { deletesIn, uidOf, useOthersCluster } from './cluster.js';

const { ConfigMap, Pod, Secret, Service } = kinds;
const scripted = useOthersCluster();

const listNames = async ({ ctx, input: [kind, selector], kinds, Booking, outside, name }) => {
  const found = await ctx.select({ ...kinds, Booking }[kind], selector);
  outside(name);
  return { status: { note: found.map(({ metadata, data }) => metadata.name + (data?.a ?? '')).join() } };
};
const notes = (here, note: string, name = 't', kind = Thing) =>
  here.waitFor(kind, name, ({ status }) => status.note === note);
const secret = (name: string, labels = {}) => ({ metadata: { name, labels } });
const booking = (name: string, input: string) => ({ metadata: { name }, spec: { reconcile: '', input } });
const labelled = (matchLabels: object) => ({ labels: { matchLabels } });
const pod = (name: string, spec = {}) => ({
  metadata: { name },
  spec: { containers: [{ name: 'app', image: 'app' }], ...spec },
});

describe.concurrent('a selection', () => {
  test('follows objects that join it, change in it and leave it, and only in its own namespace', async () => {
    const [here, there] = [await scripted.space(), await scripted.space()];
    await there.create(Secret, secret('far', { app: 'a' }));
    await here.thing(listNames, ['Secret', labelled({ app: 'a' })]);
    await notes(here, '');
    for (const name of ['y', 'x']) await here.create(Secret, secret(name, { app: 'a' }));
    await notes(here, 'x,y');
    await here.patch(Secret, 'x', { data: { a: 'MQ==' } });
    await notes(here, 'xMQ==,y');
    await here.patch(Secret, 'x', { metadata: { labels: { app: 'b' } } });
    await here.delete(Secret, 'y');
    await notes(here, '');
  });

  test.each([
    [{ key: 'tier', operator: 'In', values: ['a', 'b'] }, 'a,b'],
    [{ key: 'tier', operator: 'NotIn', values: ['a'] }, 'b,none'],
    [{ key: 'tier', operator: 'Exists' }, 'a,b'],
    [{ key: 'constructor', operator: 'DoesNotExist' }, 'a,b,none'],
  ])('by %j is what the server gives too', async (requirement, names) => {
    const here = await scripted.space();
    for (const tier of ['a', 'b', undefined]) await here.create(Secret, secret(tier ?? 'none', { tier }));
    await here.thing(listNames, ['Secret', { labels: { matchExpressions: [requirement] } }]);
    await notes(here, names);
    // The finalizer goes only if the server confirms the selection.
    await here.patch(Thing, 't', { spec: { finalize: `${listNames}` } });
    await here.delete(Thing, 't');
  });

  test('can be by what objects refer to, also in a list', async () => {
    const here = await scripted.space();
    await here.thing(listNames, ['Booking', { fields: { spec: { input: '1' } } }]);
    const volumes = (...names: string[]) => names.map((name) => ({ name, secret: { secretName: name } }));
    await here.thing(
      listNames,
      ['Pod', { fields: { spec: { volumes: [{ secret: { secretName: 'tls' } }] } } }],
      'u',
    );
    for (const input of ['1', '2']) await here.create(Booking, booking(`b${input}`, input));
    await here.create(Pod, pod('uses', { volumes: volumes('other', 'tls') }));
    await here.create(Pod, pod('not', { volumes: volumes('other') }));
    await Promise.all([notes(here, 'b1'), notes(here, 'uses', 'u')]);
    await here.patch(Booking, 'b2', { spec: { input: '1' } });
    await notes(here, 'b1,b2');
  });

  test('crosses scopes, and crosses namespaces where that is declared', async () => {
    const [here, there] = [await scripted.space(), await scripted.space()];
    await here.thing(listNames, ['Namespace', labelled({ 'kubernetes.io/metadata.name': there.namespace })]);
    await notes(here, there.namespace);
    const input = JSON.stringify(['Secret', labelled({ for: here.namespace })]);
    await here.create(Rover, { metadata: { name: 'r' }, spec: { reconcile: `${listNames}`, input } });
    await there.create(Secret, secret('far', { for: here.namespace }));
    await notes(here, 'far', 'r', Rover);
  });

  test('has only what its declaration caches', async () => {
    const here = await scripted.space();
    for (const cached of ['yes', 'no'])
      await here.create(Service, {
        ...make.service(cached, {}),
        metadata: { name: cached, labels: { cached } },
      });
    await here.thing(listNames, ['Service', {}]);
    await notes(here, 'yes');
  });

  test.each([
    ['Secret', { namespace: 'kube-system' }, 'OutOfReach', /kube-system.*allNamespaces/],
    ['Secret', { labels: null }, 'InvalidSelector', /are missing/],
    ['Secret', { namespace: '' }, 'InvalidSelector', /is empty/],
    ['Secret', { labels: { app: 'a' } }, 'InvalidSelector', /under matchLabels/],
    ['Secret', { matchLabels: { app: 'a' } }, 'InvalidSelector', /has no "matchLabels"/],
    ['Secret', labelled({ app: 'a,b=c' }), 'InvalidSelector', /cannot be a value/],
    [
      'Secret',
      { labels: { matchExpressions: [{ key: 'a', operator: 'In' }] } },
      'InvalidSelector',
      /with values/,
    ],
    ['Secret', { fields: { type: 'Opaque' } }, 'InvalidSelector', /only by its metadata/],
    ['Pod', { fields: { metadata: { annotations: { a: 'b' } } } }, 'InvalidSelector', /"annotations"/],
    ['Job', {}, 'UndeclaredKind', /"selects"/],
  ])('of a %s by %j is refused', async (kind, selector, reason, message) => {
    const here = await scripted.space();
    await here.thing(listNames, [kind, selector]);
    expect(await here.reason(reason)).toMatch(message);
  });

  test.each([
    ({ ctx, Monitor }) => ctx.select(Monitor),
    ({ ctx }) => ctx.patch([{ kind: 'Monitor', metadata: { name: 'a' } }]),
  ])('%# of a kind with no CRD says so', async (script) => {
    const here = await scripted.space();
    await here.create(Rover, { metadata: { name: 'r' }, spec: { reconcile: `${script}` } });
    await here.waitForReason(Rover, 'r', 'KindMissing');
  });

  test('`get` reaches another namespace unless its declaration says otherwise', async () => {
    const here = await scripted.space();
    const read = ({ ctx, kinds, input }) => ctx.get(kinds[input], { namespace: 'kube-system', name: 'a' });
    await here.thing(read, 'ConfigMap');
    await here.ready();
    await here.edit('Secret');
    await here.reason('OutOfReach');
  });
});

test('a change wakes only its readers, and a Secret that nobody selects is never fetched', async () => {
  const here = await scripted.space();
  for (const name of ['a', 'b']) {
    await here.create(Secret, secret(name, { app: 'same', reader: name }));
    await here.thing(listNames, ['Secret', labelled({ app: 'same', reader: name })], name);
    await notes(here, name, name);
  }
  await scripted.rest();
  const [passes, requests] = [here.outside().length, scripted.rig.proxy.exchanges.length];
  await here.create(Secret, secret('other', { app: 'same' }));
  await here.patch(Secret, 'b', { data: { a: 'MQ==' } });
  await notes(here, 'bMQ==', 'b');
  await scripted.rest();
  expect(here.outside().slice(passes)).toEqual(['b']);
  const fetched = scripted.rig.proxy.exchanges
    .slice(requests)
    .filter(({ path }) => path.includes('/secrets/'));
  expect(fetched.map(({ path }) => path.split('/').pop())).toEqual(['b']);
});

describe('a late selection', () => {
  const childForEach = async ({ ctx, kinds, Booking, make, input: [kind, selector] }) => {
    const found = await ctx.select({ ...kinds, Booking }[kind], selector);
    return ctx.apply(found.map(({ metadata }) => make.configMap(metadata.name, {})));
  };

  test.each([
    [Secret, secret('x', { app: 'a' }), secret('x', { app: 'b' })],
    [Booking, { ...booking('x', '1'), ...secret('x', { app: 'a' }) }, secret('x', { app: 'b' })],
  ])('%# prunes no child', async (kind, manifest, change) => {
    const here = await scripted.space();
    await here.create(kind, manifest);
    await here.thing(childForEach, [kind.kind, labelled({ app: 'a' })]);
    const { uid } = (await here.waitFor(ConfigMap, 'x')).metadata;
    await scripted.rest();
    scripted.rig.proxy.freezeWatches(kind.plural);
    await here.patch(kind, 'x', change);
    await here.edit([kind.kind, labelled({ app: 'b' })]);
    await here.ready();
    expect([deletesIn(here), await uidOf(here, ConfigMap, 'x')]).toEqual([[], uid]);
  });

  test('still sees an object that left it and came back', async () => {
    const here = await scripted.space();
    for (const name of ['x', 'y']) await here.create(Secret, secret(name, { app: 'a', [name]: '' }));
    await here.thing(childForEach, ['Secret', labelled({ app: 'a' })]);
    await here.waitFor(ConfigMap, 'y');
    await scripted.rest();
    scripted.rig.proxy.freezeWatches('secrets');
    await here.patch(Secret, 'x', secret('x', { app: 'b' }));
    await here.edit(['Secret', labelled({ app: 'a', x: '' })]);
    await eventually(() => here.names(ConfigMap)).toEqual([]);
    scripted.rig.proxy.thawWatches();
    await here.patch(Secret, 'x', secret('x', { app: 'a' }));
    await here.waitFor(ConfigMap, 'x');
  });

  test('lets no finalizer go', async () => {
    const here = await scripted.space();
    await here.thing(() => undefined);
    await here.ready();
    const finalize = async ({ ctx, Booking }) => ({ ready: (await ctx.select(Booking)).length === 0 });
    await here.patch(Thing, 't', { spec: { finalize: `${finalize}` } });
    scripted.rig.proxy.freezeWatches('bookings');
    await here.create(Booking, booking('user', '1'));
    await here.delete(Thing, 't', { wait: false });
    await here.reason('Progressing');
    scripted.rig.proxy.thawWatches();
    await here.delete(Booking, 'user');
    await here.waitForDeletion(Thing, 't');
  });

  test('deletes no member of a group, whose controller reads and selects as any other', async () => {
    const here = await scripted.space();
    const reconcile = async ({ ctx, kinds, Booking, Queue, thing, members }) => {
      const booked = (await ctx.select(Booking)).map(({ metadata }) => metadata.name);
      for (const member of members) if (!booked.includes(member.metadata.name)) await ctx.delete(member);
      const note = `${booked} ${(await ctx.get(kinds.ConfigMap, 'plan'))?.data.a}`;
      await ctx.report(Queue, thing, { status: { note }, conditions: [] });
    };
    await here.create(Queue, { metadata: { name: 'q' }, spec: { reconcile: `${reconcile}` } });
    await here.create(ConfigMap, make.configMap('plan', { a: '1' }));
    await notes(here, ' 1', 'q', Queue);
    scripted.rig.proxy.freezeWatches('bookings');
    await here.create(Booking, booking('kept', '1'));
    for (const name of ['kept', 'gone'])
      await here.create(Ticket, { metadata: { name }, spec: { queue: 'q' } });
    await here.waitForDeletion(Ticket, 'gone');
    await notes(here, 'kept 1', 'q', Queue);
    expect(await here.names(Ticket)).toEqual(['kept']);
  });
});

describe('ctx.delete', () => {
  const deleteStuck = async ({ ctx, kinds, input }) => {
    for (const each of await ctx.select(kinds[input], { labels: { matchLabels: { stuck: 'yes' } } }))
      await ctx.delete(each);
  };
  const stuck = (name: string) => ({ ...pod(name), ...secret(name, { stuck: 'yes' }) });

  test('deletes what the pass has selected, with an Event, and never its successor', async () => {
    const here = await scripted.space();
    for (const name of ['a', 'b', 'replaced']) await here.create(Pod, stuck(name));
    await scripted.rest();
    scripted.rig.proxy.freezeWatches('pods');
    await here.delete(Pod, 'replaced');
    await here.create(Pod, pod('replaced'));
    await here.thing(deleteStuck, 'Pod');
    await here.ready();
    expect(await here.names(Pod)).toEqual(['replaced']);
    await eventually(() => here.events('Deleted')).toHaveLength(2);
  });

  test('confirms a selection once for many deletes, and is followed by a pass without them', async () => {
    const here = await scripted.space();
    for (const name of ['a', 'b', 'c']) await here.create(Pod, pod(name));
    await scripted.rest();
    await here.thing(async ({ ctx, kinds }) => {
      const pods = await ctx.select(kinds.Pod);
      for (const each of pods) await ctx.delete(each);
      return { status: { note: `${pods.length}` } };
    });
    await notes(here, '0');
    expect(
      scripted.rig.proxy.exchanges.filter(({ path }) => path.includes(`${here.namespace}/pods?`)),
    ).toHaveLength(1);
  });

  test('refuses a kind that is not declared, another namespace, and an object that was not read', async () => {
    const [here, there] = [await scripted.space(), await scripted.space()];
    await here.create(Secret, secret('s', { stuck: 'yes' }));
    await there.create(ConfigMap, make.configMap('c', {}));
    await here.thing(deleteStuck, 'Secret');
    const far = { namespace: there.namespace, name: 'c' };
    await here.thing(
      async ({ ctx, kinds, input }) => ctx.delete(await ctx.get(kinds.ConfigMap, input)),
      far,
      'u',
    );
    await here.thing(({ ctx, input }) => ctx.delete({ metadata: input }), far, 'v');
    expect(await here.reason('UndeclaredKind')).toContain('"deletes"');
    await here.reason('OutOfReach', 'u');
    await here.reason('ReconcileError', 'v');
    expect([...deletesIn(here), ...deletesIn(there)]).toEqual([]);
  });
});
