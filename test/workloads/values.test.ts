// Values that an outside system depends on: generated ones that rotate, and remembered ones.
import { describe, expect, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { make } from '../fixtures/children.js';
import { Booking, Thing } from '../fixtures/scripted.js';
import { condition } from '../support/conditions.js';
import { eventually } from '../support/scripted-cluster.js';
import { useWorkloadsCluster } from './cluster.js';

const { Secret } = kinds;
const scripted = useWorkloadsCluster({ timeScale: 0.5 });

describe.concurrent('a generated value', () => {
  const login = async ({ ctx, input, make, outside, randomUUID }) => {
    const { revision, adopt, retain, type, isDown } = input;
    const generate = () => ({ password: randomUUID() });
    const { current, previous } = await ctx.generated('login', {
      keys: ['password'],
      revision,
      adopt,
      generate,
    });
    await ctx.apply([ctx.child(make.secret('login', { user: 'app' }, { type }), { retain })]);
    outside([`${current.password}`, previous?.password.toString() ?? null]);
    if (isDown) return ctx.notReady('Down', 'The server is down.');
  };
  const stored = async (here) => atob((await here.get(Secret, 'login')).data.password);
  const readyWith = async (here, input: object) => {
    await ((await here.get(Thing, 't')) ? here.edit(input) : here.thing(login, input));
    await here.ready();
    return stored(here);
  };

  test('is replaced by a new revision, and the previous one is there until a pass ends ready', async () => {
    const here = await scripted.space();
    const first = await readyWith(here, { revision: 1 });
    await here.edit({ revision: 2, isDown: true });
    await here.reason('Down');
    const second = await stored(here);
    expect(second).not.toBe(first);
    // Neither a further revision nor a new Secret loses the one that may still be in use.
    await here.edit({ revision: 3, isDown: true, type: 'example.com/login' });
    await here.reason('Down');
    await eventually(() => here.outside().at(-1)).toEqual([second, first]);
    const third = await readyWith(here, { revision: 3, type: 'example.com/login' });
    await eventually(() => here.outside().slice(-3)).toEqual([
      [second, first],
      [third, second],
      [third, null],
    ]);
    expect(Object.keys((await here.get(Secret, 'login')).data)).toEqual(['password', 'user']);
    expect(await here.events('ValueRegenerated')).toEqual([]);
  });

  test('is kept by its first revision, which can be any text', async () => {
    const here = await scripted.space();
    const first = await readyWith(here, {});
    expect(await readyWith(here, { revision: 'a=b, c' })).toBe(first);
    expect(await readyWith(here, {})).toBe(first);
    expect(await readyWith(here, { revision: 'a=b, c' })).toBe(first);
    expect(await readyWith(here, { revision: '' })).not.toBe(first);
  });

  test("is kept for the next owner of a retained Secret, whatever that one's revision", async () => {
    const here = await scripted.space();
    const first = await readyWith(here, { revision: 3, retain: true });
    await here.delete(Thing, 't');
    expect(await readyWith(here, { revision: 1, retain: true })).toBe(first);
    expect(await readyWith(here, { revision: 2, retain: true })).not.toBe(first);
  });

  test('can be retained before any apply has listed its Secret', async () => {
    const here = await scripted.space();
    await here.thing(async ({ ctx, randomUUID }) => {
      await ctx.generated('login', {
        keys: ['password'],
        retain: true,
        generate: () => ({ password: randomUUID() }),
      });
      throw new Error('down');
    });
    await here.reason('ReconcileError');
    await here.kubectl('delete thing t --cascade=foreground');
    expect(await here.names(Secret)).toEqual(['login']);
  });

  test('can be adopted from an existing Secret', async () => {
    const here = await scripted.space();
    await here.create(Secret, make.secret('login', { password: 'from-before' }));
    expect(await readyWith(here, { revision: 1, adopt: true })).toBe('from-before');
    expect((await here.get(Secret, 'login')).metadata.ownerReferences).toHaveLength(1);
  });

  test('can be bytes that are made together, of which none is replaced alone', async () => {
    const here = await scripted.space();
    await here.thing(async ({ ctx, outside }) => {
      const generate = async () => {
        const key = Buffer.concat([Buffer.of(0xff), crypto.getRandomValues(new Uint8Array(15))]);
        return { key, public: key.toString('hex') };
      };
      const { current } = await ctx.generated('pair', { keys: ['key', 'public'], generate });
      outside([current.key.toString('hex'), `${current.public}`]);
    });
    await here.ready();
    const { data } = await here.get(Secret, 'pair');
    const hex = Buffer.from(data.key, 'base64').toString('hex');
    await eventually(() => here.outside()[0]).toEqual([hex, hex]);
    await here.patch(Secret, 'pair', { data: { public: null } });
    expect(await here.reason('ValueMissing')).toContain('lacks public');
    expect((await here.get(Secret, 'pair')).data).toEqual({ key: data.key });
    await here.patch(Secret, 'pair', { data: { key: null } });
    await here.ready();
  });

  test('is not overwritten with the previous one', async () => {
    const here = await scripted.space();
    const script = async ({ ctx, input, make, randomUUID }) => {
      const generation = {
        keys: ['password'],
        revision: input,
        generate: () => ({ password: randomUUID() }),
      };
      const { current, previous = current } = await ctx.generated('login', generation);
      await ctx.apply([make.secret('login', { password: `${previous.password}` })]);
    };
    await here.thing(script, 1).then(() => here.ready());
    await here.edit(2);
    expect(await here.reason('InvalidChild')).toContain('previous');
  });
});

const reconcile = async ({ ctx, outside, randomUUID, sleep }) => {
  if (ctx.recall('id')) return;
  const key = ctx.recall('key') ?? (await ctx.remember('key', randomUUID()));
  outside(`POST ${key}`);
  await sleep(500);
  await ctx.remember('id', `id-${key}`);
};
const finalize = async ({ ctx, outside }) => {
  outside(`DELETE ${ctx.recall('id')}`);
  await ctx.remember('id', undefined);
};
const book = (here, metadata = {}, script = reconcile) =>
  here.create(Booking, {
    metadata: { name: 'b', ...metadata },
    spec: { reconcile: `${script}`, finalize: `${finalize}` },
  });

async function expectOneRequestAndItsCleanup(here) {
  await here.waitForReady(Booking, 'b');
  await here.delete(Booking, 'b');
  const key = here.outside()[0].slice('POST '.length);
  await eventually(() => here.outside()).toEqual([`POST ${key}`, `DELETE id-${key}`]);
}

describe.concurrent('a remembered value', () => {
  test('is stored though the object is edited meanwhile, and finalize reads it', async () => {
    const here = await scripted.space();
    await book(here);
    await eventually(() => here.outside()).toHaveLength(1);
    await here.patch(Booking, 'b', { spec: { input: '1' } });
    await expectOneRequestAndItsCleanup(here);
  });

  test('comes back with a backup, but does not go to a copy under another name', async () => {
    const here = await scripted.space();
    await book(here);
    const { annotations } = (await here.waitForReady(Booking, 'b')).metadata;
    await here.delete(Booking, 'b');
    for (const name of ['b', 'copy'])
      await book(here, { name, annotations }).then(() => here.waitForReady(Booking, name));
    await eventually(() => new Set(here.outside().filter((call) => call.startsWith('POST'))).size).toBe(2);
    expect((await here.get(Booking, 'b')).metadata.annotations).toEqual(annotations);
  });

  test('that someone has spoilt is not taken for none', async () => {
    const here = await scripted.space();
    await book(here, { annotations: { 'scripted/remembered': '{' } });
    await here.waitForReason(Booking, 'b', 'InvalidAnnotation');
    expect(here.outside()).toEqual([]);
  });

  test.each([
    ['"remembers"', ({ ctx }) => ctx.remember('other', 'a')],
    ['at most 1024', ({ ctx }) => ctx.remember('id', 'a'.repeat(1025))],
    [
      'Keep it in a Secret',
      async ({ ctx, randomUUID }) => ctx.remember('id', await ctx.generated('s', 'k', randomUUID)),
    ],
  ])('is refused with: %s', async (message, script) => {
    const here = await scripted.space();
    await book(here, {}, script);
    const booking = await here.waitFor(Booking, 'b', (each) => condition(each));
    expect([condition(booking).message, booking.metadata.annotations]).toEqual([
      expect.stringContaining(message),
      undefined,
    ]);
  });
});

test.each([{ loseReply: true }, { fail: 500 }])('an id is remembered through %j', async (fault) => {
  const here = await scripted.space();
  let spoilt = 0;
  scripted.rig.proxy.fault = ({ body }) => body.includes('id-') && spoilt++ === 0 && fault;
  await book(here);
  await expectOneRequestAndItsCleanup(here);
});

test('a request that is repeated after a crash has the same key', async () => {
  const here = await scripted.space();
  scripted.rig.proxy.fault = ({ body }) => body.includes('id-') && { hang: true };
  await book(here);
  await eventually(() => here.outside()).toHaveLength(1);
  const [request] = here.outside();
  await scripted.rig.operator.stop('SIGKILL');
  scripted.rig.proxy.fault = () => undefined;
  await scripted.rig.operator.restart();
  await here.waitForReady(Booking, 'b');
  expect(here.outside()).toEqual([request, request]);
});
