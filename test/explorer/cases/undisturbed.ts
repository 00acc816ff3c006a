// Bugs that every run has, so that no comparison of runs shows them.
import { randomUUID } from 'node:crypto';
import { kinds } from '../../../toolkit/index.js';
import { type Case, configMap, create, edit } from '../case.js';

const resized = { steps: { create: create(), resize: edit({ size: 2 }) } };

export const UNDISTURBED: Record<string, Case> = {
  'an exception in every pass': {
    async reconcile({ app, ctx, isBuggy }) {
      const users = isBuggy ? app.spec.users : (app.spec.users ?? []);
      await ctx.apply([configMap('a', { users: users.join() })]);
    },
    scenario: { steps: { create: create() } },
    finding: /The step "create" ends in an error:\n {2}App a: ReconcileError: Cannot read/,
  },
  'a child that the server refuses': {
    reconcile: ({ app, ctx, isBuggy }) =>
      ctx.apply([configMap(app.spec.size > 1 && isBuggy ? 'a_large' : 'a')]).then(() => undefined),
    scenario: resized,
    finding: /The step "resize" ends in an error:\n {2}App a: (WriteRejected|InvalidChild)/,
  },
  'a child that is never updated': {
    async reconcile({ app, ctx, isBuggy }) {
      const size = (isBuggy && ctx.list(kinds.ConfigMap)[0]?.data.size) || `${app.spec.size}`;
      await ctx.apply([configMap('a', { size })]);
    },
    scenario: resized,
    finding: /if it had been created so:\n {2}ConfigMap a.data.size: expected "2", found "1"/,
  },
  'an outside value that is set only once': {
    async reconcile({ app, store, isBuggy }) {
      if (!isBuggy || !(await store.get('a'))) await store.put('a', `${app.spec.size}`);
    },
    finalize: ({ store }) => store.remove('a').then(() => undefined),
    scenario: resized,
    finding: /if it had been created so:\n {2}outside.a: expected "2", found "1"/,
  },
  'a rotation that the outside never hears of': {
    async reconcile({ app, ctx, store, isBuggy }) {
      const generate = () => ({ password: randomUUID() });
      const { current } = await ctx.generated('a', { keys: ['password'], revision: app.spec.size, generate });
      if (!isBuggy || !(await store.get('a'))) await store.put('a', `${current.password}`);
    },
    finalize: async ({ store }) => void (await store.remove('a')),
    scenario: resized,
    finding: /if it had been created so:\n {2}outside.a: expected it to equal Secret a.data.password/,
  },
  'a cleanup that forgets one of two things': {
    async reconcile({ store }) {
      for (const key of ['database', 'role']) await store.put(key, 'a');
    },
    async finalize({ store, isBuggy }) {
      for (const key of isBuggy ? ['database'] : ['database', 'role']) await store.remove(key);
    },
    scenario: { steps: { create: create() } },
    finding: /not as it was at the start:\n {2}outside.role: expected nothing, found "a"/,
  },
  'an outside name that follows the spec': {
    reconcile: ({ app, store, isBuggy }) =>
      store.put(isBuggy ? `a-${app.spec.size}` : 'a', 'x').then(() => undefined),
    finalize: ({ app, store, isBuggy }) =>
      store.remove(isBuggy ? `a-${app.spec.size}` : 'a').then(() => undefined),
    scenario: resized,
    finding: /not as it was at the start:\n {2}outside.a-1: expected nothing/,
  },
};
