// Sound controllers that do what a bug would also do.
import { Duration } from 'cdk8s';
import { kinds } from '../../../toolkit/index.js';
import { App, type Case, configMap, create, createSource, edit, editSource, sourceText } from '../case.js';

let passes = 0;

const finishJob = (run) => run.finishJob('a');

export const LOOKALIKES: Record<string, Case> = {
  'the time of the last pass in the status': {
    reconcile: () => ({ status: { value: new Date().toISOString() } }),
    scenario: { steps: { create: create() } },
    fault: 'restart after create',
  },
  'a count of passes that the scenario ignores': {
    reconcile: () => ({ status: { value: `${process.pid} ${++passes}` } }),
    scenario: { steps: { create: create() }, ignore: ['status.value'] },
    fault: 'restart after create',
  },
  'a child that is named after its inputs': {
    reconcile: async ({ app, ctx }) =>
      void (await ctx.apply([configMap(`a-${app.spec.size}-${await sourceText(ctx)}`)])),
    scenario: {
      steps: {
        source: createSource('old'),
        create: create(),
        change: editSource('new'),
        resize: edit({ size: 2 }),
      },
    },
    fault: 'delay the watch of configmaps from change into resize',
  },
  'a caught error with a long wait, in a step that waits': {
    reconcile: ({ ctx, store }) =>
      store.put('a', 'x').then(
        () => ({}),
        () => ({ ...ctx.notReady('StoreDown', 'The store is down.'), requeueAfter: Duration.minutes(5) }),
      ),
    finalize: async ({ store }) => void (await store.remove('a')),
    scenario: { steps: { create: (run) => create()(run).then(() => run.waitForReady(App, 'a')) } },
    fault: 'lose the reply to call 1 in create',
  },
  'a pass that has nothing to apply': {
    reconcile: async ({ ctx }) =>
      void (ctx.list(kinds.ConfigMap).length || (await ctx.apply([configMap('a')]))),
    scenario: { steps: { create: create() } },
    fault: 'restart after create',
  },
  'a workload that waits for a Job, which the steps finish': {
    async reconcile({ app, ctx }) {
      const spec = {
        restartPolicy: 'Never',
        containers: [{ name: 'main', image: `migration:${app.spec.size}` }],
      };
      const job = ctx.child(
        { kind: 'Job', metadata: { name: 'a' }, spec: { template: { spec } } },
        { replace: true },
      );
      await ctx.apply([job, ctx.child(configMap('a', { size: `${app.spec.size}` }), { after: [job] })]);
    },
    scenario: {
      steps: { create: create(), finish: finishJob, resize: edit({ size: 2 }), finishAgain: finishJob },
    },
    fault: 'kill after write 2 in create',
  },
  'a step that begins by checking the last one': {
    reconcile: ({ app }) => ({ status: { value: `${app.spec.size}` } }),
    scenario: {
      steps: {
        create: create(),
        resize: async (run) => edit({ size: Number((await run.get(App, 'a')).status.value) + 1 })(run),
      },
    },
    fault: 'delay the watch of apps from create into resize',
  },
  'a choice that is made from the uid': {
    async reconcile({ app, ctx }) {
      const zone = parseInt(app.metadata.uid[0], 16) % 2 ? 'east' : 'west';
      await ctx.apply([configMap('a', { zone, size: `${app.spec.size}` })]);
    },
    scenario: { steps: { create: create(), resize: edit({ size: 2 }) } },
    fault: 'kill after write 2 in create',
  },
};
