// Runs the one case that its settings name.
import * as v from 'valibot';
import { defineController, defineOperator, kinds } from '../../toolkit/index.js';
import { App, type Case, storeClient } from './case.js';
import { COMPARISONS } from './cases/comparisons.js';
import { LOOKALIKES } from './cases/lookalikes.js';
import { NEWS } from './cases/news.js';
import { OUTSIDE } from './cases/outside.js';
import { REAL } from './cases/real.js';
import { UNDISTURBED } from './cases/undisturbed.js';
import { VARIATIONS } from './cases/variations.js';

const CASES: Record<string, Case> = {
  ...UNDISTURBED,
  ...OUTSIDE,
  ...NEWS,
  ...VARIATIONS,
  ...COMPARISONS,
  ...LOOKALIKES,
  ...REAL,
};

const Port = v.pipe(v.number(), v.integer());

const perform = (method: 'reconcile' | 'finalize') => async (app, ctx) => {
  const { planted, variant } = ctx.settings;
  const store = storeClient(ctx.settings, app.metadata.namespace);
  return (await CASES[planted]?.[method]?.({ app, ctx, store, isBuggy: variant === 'buggy' })) ?? {};
};

export const operator = defineOperator({
  name: 'planted',
  controllers: [
    defineController(App, {
      owns: [kinds.ConfigMap, kinds.Secret, kinds.Job],
      reads: [kinds.ConfigMap],
      remembers: ['note'],
      settings: {
        planted: v.optional(v.string(), ''),
        variant: v.optional(v.string(), ''),
        httpPort: Port,
        tcpPort: Port,
      },
      reconcile: perform('reconcile'),
      finalize: perform('finalize'),
    }),
  ],
});
