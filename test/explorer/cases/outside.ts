// Bugs between a call to the outside and the write that records it.
import { Duration } from 'cdk8s';
import { type Case, create } from '../case.js';

const scenario = { steps: { create: create() } };
const DUPLICATE = /outside: expected 1 with a generated name, found \["[^"]+","/;

const removeRecorded = async ({ app, store, isBuggy }) => {
  const key = isBuggy ? app.status.value : app.metadata.uid;
  if (key) await store.remove(key);
};

/** The mended form of most of these: a key that every pass can work out. */
const putByUid = async ({ app, store }) => ({ status: { value: await store.put(app.metadata.uid, 'x') } });

const ids = new Map<string, string>();

export const OUTSIDE: Record<string, Case> = {
  'an id that waits in memory for its write': {
    async reconcile({ app, store, isBuggy }) {
      if (!isBuggy) return putByUid({ app, store });
      const { uid } = app.metadata;
      if (!ids.has(uid)) ids.set(uid, app.status.value ?? (await store.add('x')));
      return { status: { value: ids.get(uid) } };
    },
    finalize: removeRecorded,
    scenario,
    fault: 'kill before write 2 in create',
    finding: DUPLICATE,
  },
  'a call that is undone only if its write fails': {
    async reconcile({ app, ctx, store, isBuggy }) {
      if (ctx.recall('note')) return;
      const key = await (isBuggy ? store.add('x') : store.put(app.metadata.uid, 'x'));
      await ctx.remember('note', key).catch(async (error) => {
        if (isBuggy) await store.remove(key);
        throw error;
      });
    },
    finalize: async ({ app, ctx, store }) =>
      void (await store.remove(ctx.recall('note') ?? app.metadata.uid)),
    scenario,
    fault: 'kill before write 2 in create',
    finding: DUPLICATE,
  },
  'a POST that is sent again': {
    async reconcile({ app, store, isBuggy }) {
      if (!isBuggy) return putByUid({ app, store });
      return { status: { value: app.status.value ?? (await store.add('x')) } };
    },
    finalize: removeRecorded,
    scenario,
    fault: 'lose the reply to call 1 in create',
    finding: /\(POST \/test-\w+\/\)[^]*outside: expected 1 with a generated name/,
  },
  'an HTTP status that is not checked': {
    async reconcile({ app, ctx, store, isBuggy }) {
      if (app.status.value) return {};
      const response = await store.send('PUT', 'a', 'x');
      if (isBuggy || response.ok) return { status: { value: 'done' } };
      return { ...ctx.notReady('StoreDown', 'The store is down.'), requeueAfter: Duration.seconds(10) };
    },
    finalize: async ({ store }) => void (await store.remove('a')),
    scenario,
    fault: 'fail call 1 in create',
    finding: /outside.a: expected "x", found nothing/,
  },
  'an insert over TCP that is sent again': {
    async reconcile({ app, store, isBuggy }) {
      const insert = () => store.overTcp(isBuggy ? 'POST' : 'PUT', app.metadata.uid, 'x');
      return { status: { value: app.status.value ?? (await insert()) } };
    },
    finalize: removeRecorded,
    scenario,
    fault: 'lose the reply to call 1 in create',
    finding: /\(a message to port \d+\)[^]*outside: expected 1 with a generated name/,
  },
  'a cleanup over TCP whose error is swallowed': {
    reconcile: async ({ store }) => void (await store.overTcp('PUT', 'a', 'x')),
    async finalize({ store, isBuggy }) {
      await store.overTcp('DELETE', 'a').catch((error) => (isBuggy ? undefined : Promise.reject(error)));
    },
    scenario,
    fault: 'fail call 1 in final delete',
    finding: /outside.a: expected nothing, found "x"/,
  },
  'a cleanup that trusts the status': {
    reconcile: putByUid,
    finalize: removeRecorded,
    scenario,
    fault: 'delete the owner before write 2 in create',
    finding: /left more behind[^]*outside\.[-\w]+: expected nothing, found "x"/,
  },
  'a cleanup that is skipped unless the object was ready': {
    reconcile: async ({ store }) => void (await store.put('a', 'x')),
    async finalize({ app, store, isBuggy }) {
      const wasReady = app.status.conditions?.some(
        ({ type, status }) => type === 'Ready' && status === 'True',
      );
      if (wasReady || !isBuggy) await store.remove('a');
    },
    scenario,
    fault: 'delete the owner before write 2 in create',
    finding: /left more behind[^]*outside\.a: expected nothing, found "x"/,
  },
};
