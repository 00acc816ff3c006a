// Bugs that show when the operator hears of things in another order than the tidy one of the steps.
import { type Case, configMap, create, createSource, edit, editSource, sourceText } from '../case.js';

const released = {
  steps: {
    source: createSource('old'),
    create: create(),
    change: editSource('new'),
    release: edit({ size: 2 }),
  },
};
const HELD = 'delay the watch of configmaps from change into release';

const needsSource = { steps: { source: createSource('text'), create: create() } };
const LATE = 'create ConfigMap source after App a';

export const NEWS: Record<string, Case> = {
  'a source that is read once for each spec': {
    async reconcile({ app, ctx, isBuggy }) {
      const text = await sourceText(ctx);
      if (isBuggy && app.status.value?.startsWith(`${app.spec.size}:`)) return {};
      return { status: { value: `${app.spec.size}:${text}` } };
    },
    scenario: released,
    fault: HELD,
    finding: /App a.status.value: expected "2:new", found "2:old"/,
  },
  'a release that is published once from whatever was seen': {
    async reconcile({ app, ctx, store, isBuggy }) {
      const text = (await sourceText(ctx)) ?? '';
      if (app.spec.size > 1 && !(isBuggy && (await store.get('release')))) await store.put('release', text);
    },
    finalize: async ({ store }) => void (await store.remove('release')),
    scenario: released,
    fault: HELD,
    finding: /outside.release: expected "new", found "old"/,
  },
  'a default that stands in for a missing source for good': {
    async reconcile({ ctx, isBuggy }) {
      const text = await sourceText(ctx);
      if (!text && !isBuggy) return ctx.notReady('SourceMissing', 'Create the source.');
      await ctx.generated('seed', 'value', () => text ?? 'default');
    },
    scenario: needsSource,
    fault: LATE,
    finding: /Secret seed.data.value: expected "text", found "default"/,
  },
  'a missing source that ends the setup': {
    async reconcile({ ctx, isBuggy }) {
      if (isBuggy && ctx.recall('note')) return;
      const text = await sourceText(ctx);
      if (text) await ctx.apply([configMap('copy', { text })]);
      await ctx.remember('note', 'set up');
    },
    scenario: { steps: { create: (run) => createSource('text')(run).then(() => create()(run)) } },
    fault: LATE,
    finding: /ConfigMap copy: expected .*, found nothing/,
  },
};
