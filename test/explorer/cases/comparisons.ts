// Bugs that leave each value plausible, and show only in how values or writes relate.
import { randomUUID } from 'node:crypto';
import { Duration } from 'cdk8s';
import { kinds } from '../../../toolkit/index.js';
import { App, type Case, configMap, create, createSource, editSource, sourceText } from '../case.js';

const handedOut = new Map<string, number>();
const migrating = new Set<string>();

/** In one step, so that no state is compared between the two actions. */
const migrated = {
  steps: {
    source: createSource('running'),
    async install(run) {
      await create()(run);
      await run.waitFor(App, 'a', ({ status }) => status?.value);
      await editSource('done')(run);
    },
  },
  ordered: true,
};
const TOO_EARLY = /create of configmaps\/app: came before patch ConfigMap source in "install"/;

const withLogin = async (run) =>
  !(await run.get(kinds.ConfigMap, 'app')) || !!(await run.get(kinds.Secret, 'login'));
const login = { kind: 'Secret', metadata: { name: 'login' } };

export const COMPARISONS: Record<string, Case> = {
  'a password that the database never got': {
    async reconcile({ app, ctx, store, isBuggy }) {
      const fresh = randomUUID();
      const stored = await ctx.generated('login', 'password', () => fresh);
      if (!app.status.value) await store.put('password', isBuggy ? fresh : stored);
      return { status: { value: 'set' } };
    },
    finalize: async ({ store }) => void (await store.remove('password')),
    scenario: { steps: { create: create() } },
    fault: 'kill after write 2 in create',
    finding: /outside.password: expected it to equal Secret login.data.password/,
  },
  'one port for two objects': {
    reconcile({ app: { metadata, status }, isBuggy }) {
      if (status.value) return {};
      const { namespace, name } = metadata;
      const offset = isBuggy ? (handedOut.get(namespace) ?? 0) : name.charCodeAt(0);
      handedOut.set(namespace, offset + 1);
      return { status: { value: `${parseInt(namespace.slice(-6), 16) + offset}` } };
    },
    scenario: { steps: { first: create({}, 'a'), second: create({}, 'b') } },
    fault: 'restart after first',
    finding: /App b.status.value: expected it to differ from App a.status.value/,
  },
  'a migration that counts as done after a restart': {
    async reconcile({ app, ctx, isBuggy }) {
      const { uid } = app.metadata;
      if (ctx.list(kinds.ConfigMap).length === 0) migrating.add(uid);
      const isDone = (await sourceText(ctx)) === 'done' || (isBuggy && !migrating.has(uid));
      await ctx.apply([configMap('migration'), isDone && configMap('app')]);
      return { status: { value: 'started' } };
    },
    scenario: migrated,
    fault: 'kill after write 2 in install',
    finding: TOO_EARLY,
  },
  'a gate that opens when its check fails': {
    async reconcile({ ctx, store, isBuggy }) {
      const text = await sourceText(ctx);
      const isDone = await store.get('gate').then(
        () => text === 'done',
        (error) => (isBuggy ? true : Promise.reject(error)),
      );
      if (isDone) await ctx.apply([configMap('app')]);
      return { status: { value: 'started' } };
    },
    scenario: migrated,
    fault: 'fail call 1 in install',
    finding: TOO_EARLY,
  },
  'a child that comes before what it needs': {
    async reconcile({ ctx, isBuggy }) {
      const app = configMap('app');
      await ctx.apply(
        isBuggy ? [app, ctx.child(login, { after: [app] })] : [login, ctx.child(app, { after: [login] })],
      );
    },
    scenario: { steps: { create: create() }, invariant: withLogin },
    finding: /no fault at all[^]*The invariant fails after \w+ configmaps.*It returned false/,
  },
  'a refused write that is passed over': {
    async reconcile({ ctx, isBuggy }) {
      const password = await ctx
        .generated('login', 'password', randomUUID)
        .catch((error) => (isBuggy ? undefined : Promise.reject(error)));
      await ctx.apply([configMap('app')]);
      return password ? {} : { requeueAfter: Duration.millis(100) };
    },
    scenario: { steps: { create: create() }, invariant: withLogin },
    fault: '500 on write 2 in create',
    finding: /The invariant fails after \w+ configmaps/,
  },
};
