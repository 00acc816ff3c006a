// The logic of six bugs that Sieve (github.com/sieve-project/sieve) and Acto (github.com/xlab-uiuc/acto) found in
// real operators. ConfigMaps stand in for the workloads, volumes and Ingresses.
import { kinds } from '../../../toolkit/index.js';
import { type Case, configMap, create, edit } from '../case.js';

const resized = { steps: { create: create(), resize: edit({ size: 2 }) } };
const dataOf = (ctx, name) => ctx.list(kinds.ConfigMap).find(({ metadata }) => metadata.name === name)?.data;
const inOrder = (ctx, first, second) => ctx.apply([first, ctx.child(second, { after: [first] })]);

export const REAL: Record<string, Case> = {
  'Sieve, percona-server-mongodb-operator 578: one certificate is taken as proof of both': {
    async reconcile({ ctx }) {
      if (!dataOf(ctx, 'ssl'))
        await inOrder(ctx, configMap('ssl', { key: 'a' }), configMap('ssl-internal', { key: 'b' }));
    },
    scenario: { steps: { create: create() } },
    fault: 'kill after write 2 in create',
    finding: /ConfigMap ssl-internal: expected .*, found nothing/,
  },
  'Sieve, nifikop 49: only the pass that changes the configuration restarts the pod': {
    async reconcile({ app, ctx }) {
      const size = `${app.spec.size}`;
      const isChanged = dataOf(ctx, 'config')?.size !== size;
      const loaded = isChanged ? size : (dataOf(ctx, 'pod')?.loaded ?? size);
      await inOrder(ctx, configMap('config', { size }), configMap('pod', { loaded }));
    },
    scenario: resized,
    fault: 'kill after write 1 in resize',
    finding: /ConfigMap pod.data.loaded: expected "2", found "1"/,
  },
  'Sieve, rabbitmq cluster-operator 782: the volume grows only while the workload has the old size': {
    async reconcile({ app, ctx }) {
      const size = `${app.spec.size}`;
      const volume = dataOf(ctx, 'workload')?.size === size ? (dataOf(ctx, 'volume') ?? { size }) : { size };
      await inOrder(ctx, configMap('workload', { size }), configMap('volume', volume));
    },
    scenario: resized,
    fault: 'kill after write 1 in resize',
    finding: /ConfigMap volume.data.size: expected "2", found "1"/,
  },
  'Sieve, zookeeper-operator 453: a member comes back to its old volume if the scale-down was not seen': {
    async reconcile({ app, ctx }) {
      const volume = (name) =>
        configMap(name, dataOf(ctx, name) ?? { joinedIn: `${app.metadata.generation}` });
      await ctx.apply(Array.from({ length: app.spec.size }, (_, index) => volume(`data-${index}`)));
    },
    scenario: {
      steps: { create: create({ size: 2 }), down: edit({ size: 1 }), up: edit({ size: 2 }) },
      keepsHistory: true,
    },
    fault: 'hold the watch of apps across down and up',
    finding: /ConfigMap data-1.data.joinedIn: expected "3", found "1"/,
  },
  "Acto, cockroach-operator 920: an Ingress's TLS hosts are never updated": {
    async reconcile({ app, ctx }) {
      const host = app.spec.users.join();
      await ctx.apply([configMap('ingress', { host, tlsHost: dataOf(ctx, 'ingress')?.tlsHost ?? host })]);
    },
    scenario: { steps: { create: create({ users: ['old'] }), rename: edit({ users: ['new'] }) } },
    finding: /ConfigMap ingress.data.tlsHost: expected "new", found "old"/,
  },
  'Acto, redis-operator 287: a field has no effect': {
    reconcile: async ({ ctx }) => void (await ctx.apply([configMap('leader')])),
    scenario: { steps: { create: create(), followers: edit({ users: ['follower'] }) } },
  },
};
