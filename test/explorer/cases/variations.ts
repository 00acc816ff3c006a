// Bugs that need a spec or a neighbour which the scenario does not have.
import { type Case, configMap, create } from '../case.js';

const nameOf = (app) => app.metadata.name;
const withBoundaries = (spec) => ({ steps: { create: create(spec) }, boundaries: true });
const withSecond = { steps: { create: create() }, secondOwner: true };

export const VARIATIONS: Record<string, Case> = {
  'an empty list that skips the apply': {
    async reconcile({ app, ctx, isBuggy }) {
      const { users = [] } = app.spec;
      if (users.length > 0 || !isBuggy)
        await ctx.apply(users.map((user) => configMap(`${user}-${app.metadata.uid}`)));
    },
    scenario: withBoundaries({ users: ['ann'] }),
    finding: /fails with App spec.users emptied[^]*if it had been created so/,
  },
  'a suffix on the longest name': {
    reconcile: async ({ app, ctx, isBuggy }) =>
      void (await ctx.apply([configMap(`${nameOf(app)}${isBuggy ? '-config' : ''}`)])),
    scenario: withBoundaries({}),
    finding: /fails with the longest App name[^]*no more than 253/,
  },
  'a size of 0': {
    async reconcile({ app, ctx, isBuggy }) {
      const members = Array.from({ length: app.spec.size }, (_, index) => ({ name: `member-${index}` }));
      await ctx.apply([
        configMap(nameOf(app), { leader: isBuggy ? members[0].name : (members[0]?.name ?? '') }),
      ]);
    },
    scenario: withBoundaries({}),
    finding: /fails with App spec.size set to 0[^]*ReconcileError/,
  },
  'an optional field that is never taken back': {
    async reconcile({ app, store, isBuggy }) {
      if (app.spec.users) await store.put(nameOf(app), app.spec.users.join());
      else if (!isBuggy) await store.remove(nameOf(app));
    },
    finalize: async ({ app, store }) => void (await store.remove(nameOf(app))),
    scenario: withBoundaries({}),
    finding: /fails with App spec.users added and removed[^]*outside.a: expected nothing, found "a"/,
  },
  'a child with a fixed name': {
    reconcile: async ({ app, ctx, isBuggy }) =>
      void (await ctx.apply([configMap(isBuggy ? 'settings' : nameOf(app))])),
    scenario: withSecond,
    finding: /fails with a second App[^]*App a-2: NameConflict/,
  },
  'an outside name that two owners share': {
    reconcile: async ({ app, store, isBuggy }) => void (await store.put(isBuggy ? 'app' : nameOf(app), 'x')),
    finalize: async ({ app, store, isBuggy }) => void (await store.remove(isBuggy ? 'app' : nameOf(app))),
    scenario: withSecond,
    finding: /not as it was before:\n {2}outside.app: expected "x", found nothing/,
  },
};
