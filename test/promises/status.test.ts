// Promise 3: every object gets a true status soon, whatever its controller or that of another does.
import { describe, expect, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { make } from '../fixtures/children.js';
import { Booking, Thing } from '../fixtures/scripted.js';
import { condition } from '../support/conditions.js';
import { applyInput, eventually, useScriptedCluster } from '../support/scripted-cluster.js';

const scripted = useScriptedCluster();

async function expectOthersServed() {
  const here = await scripted.space();
  await here.thing(applyInput, [make.configMap('c')]);
  await here.ready();
}

describe.concurrent('a controller that', () => {
  test.each([
    ['a frozen Error', () => Promise.reject(Object.freeze(new Error('frozen'))), 'frozen'],
    ['an object with no prototype', () => Promise.reject(Object.create(null)), 'not an Error'],
    ['undefined', () => Promise.reject(undefined), 'undefined'],
    ['a symbol', () => Promise.reject(Symbol('odd')), 'odd'],
    ['an Error with no message', () => Promise.reject(new Error()), 'no message'],
    [
      'a revoked proxy',
      () => {
        const { proxy, revoke } = Proxy.revocable({}, {});
        revoke();
        throw proxy;
      },
      'not an Error',
    ],
    [
      'an Error that is its own cause',
      () => {
        const error = new Error('round');
        throw Object.assign(error, { cause: error });
      },
      'round',
    ],
  ])('throws %s gives ReconcileError', async (_, script, message) => {
    const here = await scripted.space();
    await here.thing(script);
    expect(await here.reason('ReconcileError')).toContain(message);
  });

  test('throws for more objects than there are workers still serves their namespace', async () => {
    const here = await scripted.space();
    for (let index = 0; index < 20; index++)
      await here.thing(() => Promise.reject(Object.create(null)), null, `bad-${index}`);
    await here.reason('ReconcileError', 'bad-19');
    await here.thing(() => undefined);
    await here.ready();
    await here.kubectl('delete things --all');
  });

  test.each([
    ['a number for requeueAfter', () => ({ requeueAfter: 30 }), /requeueAfter.*Duration/],
    ['a promise for ready', () => ({ ready: Promise.resolve(true) }), /ready.*Await/],
    ['a readiness with no reason', () => ({ ready: { holds: false } }), /ready.reason/],
    ['a condition in place of a list', () => ({ conditions: { type: 'A' } }), /conditions.*list/],
    ['a status that is not JSON', () => ({ status: { note: 1n } }), /BigInt/],
    ['a status of the wrong type', () => ({ status: { note: 1 } }), /status.note|note in body/],
  ])('returns %s is told so', async (_, script, message) => {
    const here = await scripted.space();
    await here.thing(script);
    const thing = await here.waitFor(Thing, 't', (each) => condition(each));
    expect(condition(thing)).toMatchObject({ status: 'False', message: expect.stringMatching(message) });
  });

  test('returns Ready and Stalled among its conditions is taken at its word', async () => {
    const here = await scripted.space();
    await here.thing(() => ({
      conditions: ['Ready', 'Stalled'].map((type) => ({
        type,
        holds: type !== 'Ready',
        reason: 'Down',
        message: 'No.',
      })),
    }));
    await here.reason('Down');
    expect(condition(await here.get(Thing, 't'), 'Stalled').status).toBe('True');
  });

  test('mutates what it is handed changes nothing for later passes or other objects', async () => {
    const here = await scripted.space();
    await here.create(kinds.ConfigMap, make.configMap('shared', { value: 'clean' }));
    const script = async ({ ctx, thing, kinds, make }) => {
      const shared = await ctx.get(kinds.ConfigMap, 'shared');
      const note = shared.data.value;
      await ctx.apply([make.configMap(thing.metadata.name)]);
      shared.data.value = 'spoilt';
      ctx.list(kinds.ConfigMap)[0].metadata.name = 'spoilt';
      thing.metadata.uid = thing.metadata.name = 'spoilt';
      return { status: { note } };
    };
    for (const name of ['a', 'b']) await here.thing(script, null, name).then(() => here.ready(name));
    await here.edit(1, 'a');
    for (const name of ['a', 'b']) expect((await here.ready(name)).status.note).toBe('clean');
    expect(await here.names(kinds.ConfigMap)).toEqual(['a', 'b', 'shared']);
  });

  test('does not await apply has all its children by the time that it is Ready', async () => {
    const here = await scripted.space();
    await here.thing(
      ({ ctx, input }) => void ctx.apply(input),
      [...'abcde'].map((name) => make.configMap(name)),
    );
    await here.ready();
    expect(here.writes()).toEqual([
      ...[...'abcde'].map((name) => `PATCH configmaps/${name}`),
      'PATCH things/t/status',
    ]);
  });

  test('calls apply after it has returned is told so', async () => {
    const here = await scripted.space();
    await here.thing(
      ({ ctx, make, sleep }) => void sleep(300).then(() => ctx.apply([make.configMap('late')])),
    );
    expect(await here.reason('NotAwaited')).toContain('ctx.apply');
  });

  test('swallows what apply throws is not Ready', async () => {
    const here = await scripted.space();
    await here.thing(({ ctx }) =>
      ctx.apply([{ kind: 'Role', metadata: { name: 'r' } }]).catch(() => ({ ready: true })),
    );
    await here.reason('UndeclaredKind');
  });

  test('returns a status leaves the fields of another writer', async () => {
    const here = await scripted.space();
    await here.thing(({ input }) => ({ status: { note: input ?? undefined } }), 'first');
    await here.ready();
    await here.patchStatus(Thing, 't', { theirs: 'kept' });
    await here.edit(null);
    const { status } = await here.ready();
    expect([status.note, status.theirs]).toEqual([undefined, 'kept']);
  });

  test('throws in a timer is logged, and the process goes on', async () => {
    const here = await scripted.space();
    await here.thing(
      () =>
        void setTimeout(() => {
          throw new Error('from a timer');
        }, 10),
    );
    await eventually(() => scripted.cluster.operatorLog()).toMatch(
      /"stack".*Nothing caught this exception: from a timer/,
    );
    await expectOthersServed();
  });

  test('throws in a gauge is logged once, and the other metrics are served', async () => {
    const here = await scripted.space();
    await here.thing(() => undefined, null, 'breaks-the-gauge');
    await here.ready('breaks-the-gauge');
    for (const text of [await scripted.rig.operator.scrape(), await scripted.rig.operator.scrape()]) {
      expect(text).toContain('workqueue_depth{');
      expect(text).not.toMatch(/^things /m);
    }
    expect(scripted.cluster.operatorLog().match(/The gauge things is left out: cannot count/g)).toHaveLength(
      1,
    );
  });
});

async function deletedBooking(here, finalize, input = 'null') {
  await here.create(Booking, {
    metadata: { name: 'b' },
    spec: { reconcile: '() => {}', finalize: `${finalize}`, input },
  });
  await here.waitForReady(Booking, 'b');
  await here.delete(Booking, 'b', { wait: false });
}

describe.concurrent('finalize', () => {
  test.each([
    ['Progressing', ({ input }) => input ?? { ready: false }],
    ['Draining', ({ ctx, input }) => input ?? ctx.notReady('Draining', 'Two clients are left.')],
    [
      'Protected',
      ({ input, TerminalError }) => input ?? Promise.reject(new TerminalError('Protected', 'It has data.')),
    ],
  ])('keeps the object, with the reason %s, until it ends', async (reason, script) => {
    const here = await scripted.space();
    await deletedBooking(here, script);
    await here.waitForReason(Booking, 'b', reason);
    await here.patch(Booking, 'b', { spec: { input: '{}' } });
    await here.waitForDeletion(Booking, 'b');
  });

  test('is called again with no change to the object, and any other value ends it', async () => {
    const here = await scripted.space();
    await deletedBooking(here, ({ outside }) => {
      globalThis.calls = (globalThis.calls ?? 0) + 1;
      outside(globalThis.calls);
      return globalThis.calls < 4 && { ready: false };
    });
    await here.waitForDeletion(Booking, 'b');
    expect(here.outside()).toEqual([1, 2, 3, 4]);
  });

  test("says how to remove a finalizer that has the operator's name, but that it never stored", async () => {
    const here = await scripted.space();
    const finalizers = ['example.com/theirs', 'scripted/restored'];
    await here.create(Thing, { metadata: { name: 't', finalizers }, spec: { reconcile: '() => {}' } });
    await here.delete(Thing, 't', { wait: false });
    await run(await here.reason('FinalizerLeft'));
    expect((await here.get(Thing, 't')).metadata.finalizers).toEqual(['example.com/theirs']);
  });
});

/** Runs the command at the end of a message. */
async function run(message: string) {
  const [, args, patch] = /run: kubectl (.*) '(.*)'$/.exec(message);
  await scripted.cluster.kubectl([...args.split(' '), patch]);
}

test('a finalizer from before the controller was renamed is cleaned up after, and goes', async () => {
  const here = await scripted.space();
  const finalize = `${({ outside }) => outside('cleaned')}`;
  await here.create(Booking, { metadata: { name: 'b' }, spec: { reconcile: '() => {}', finalize } });
  await here.waitForReady(Booking, 'b');
  await scripted.cluster.stopOperator();
  await here.delete(Booking, 'b', { wait: false });
  const renamed = await scripted.rig.startReplica({ env: { BOOKINGS_NAME: 'renamed' } });
  await here.waitForDeletion(Booking, 'b');
  expect(renamed.log).toContain('"outside":"cleaned"');
  await scripted.rig.stopReplicas();
  await scripted.cluster.restartOperator();
});

test('when the right to remove a finalizer has gone, the log gives the command that frees the object', async () => {
  const here = await scripted.space();
  await here.create(Booking, { metadata: { name: 'b' }, spec: { reconcile: '() => {}' } });
  await here.waitForReady(Booking, 'b');
  // As when the namespace's deletion has taken the operator's Role first.
  scripted.rig.proxy.fault = ({ path }) => path.includes(`/namespaces/${here.namespace}/`) && { fail: 403 };
  await here.delete(kinds.Namespace, here.namespace, { wait: false });
  const advice = () =>
    here.logLines().find(({ level, msg }) => level === 'error' && msg.includes('kubectl patch'));
  await eventually(advice).toBeDefined();
  await run(advice().msg);
  await here.waitForDeletion(Booking, 'b');
});

test('a controller that blocks until the Lease is lost is named and backed off, and the others are served', async () => {
  const here = await scripted.space();
  await scripted.cluster.stopOperator();
  const replica = await scripted.rig.startReplica({ timeScale: 0.4 });
  await here.thing(
    ({ input }) => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, input),
    8000,
  );
  expect(await here.reason('Blocking')).toMatch(/blocked the operator for \d+ s/);
  await expectOthersServed();
  expect(replica.logLines()).toContainEqual(
    expect.objectContaining({
      key: `${here.namespace}/t`,
      msg: expect.stringContaining('has blocked the process'),
    }),
  );
  await here.edit(0);
  await here.ready();
});
