// One pass in memory. There is no API server here, which is the point of it.
import { Duration } from 'cdk8s';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { GAMES, MOVES } from '../../apis/game-objects.js';
import { operator as games } from '../../operator/operator.js';
import { defineController, defineKind, defineOperator, kinds } from '../../toolkit/index.js';
import { runPass } from '../../toolkit/testing/index.js';
import { make } from '../fixtures/children.js';
import { compileErrors } from '../support/compile.js';
import { example } from '../support/docs.js';

const Site = defineKind({
  group: 'example.com',
  version: 'v1',
  kind: 'Site',
  spec: v.object({ replicas: v.optional(v.number(), 2), page: v.optional(v.string()) }),
  status: v.object({ url: v.string(), seen: v.object({ replicas: v.number() }) }),
});

const cleaned: string[] = [];

const operator = defineOperator({
  name: 'sites',
  controllers: [
    defineController(Site, {
      owns: [kinds.ConfigMap, kinds.Deployment, kinds.Secret],
      reads: [kinds.Secret],
      selects: [kinds.Pod],
      patches: [kinds.Deployment],
      settings: { domain: v.optional(v.string(), 'example.com') },
      async reconcile({ metadata: { name }, spec }, ctx) {
        if (spec.page === 'throw') throw new Error('boom');
        if (spec.page === 'typo') return { status: { seen: { replcias: 1 } } };
        const source = await ctx.get(kinds.Secret, 'source');
        const pods = await ctx.select(kinds.Pod, {
          labels: { matchExpressions: [{ key: 'a', operator: 'In', values: ['b', 'c'] }] },
        });
        await ctx.generated('key', 'key', () => `${Math.random()}`);
        await ctx.apply([
          spec.page &&
            make.configMap('page', { page: spec.page, token: source?.data.token, pods: `${pods.length}` }),
          make.deployment(name, {}, { replicas: spec.replicas }),
        ]);
        if (spec.page === 'unpatch') await ctx.patch([]);
        if (spec.page === 'patch')
          await ctx.patch([
            {
              kind: 'Deployment',
              metadata: { name: 'theirs' },
              spec: { template: { spec: { containers: [{ name: 'side' }] } } },
            },
          ]);
        ctx.event({ type: 'Normal', reason: 'Seen', message: name });
        return { status: { url: `${name}.${ctx.settings.domain}` }, requeueAfter: Duration.minutes(1) };
      },
      finalize: ({ metadata }) => void cleaned.push(metadata.name),
    }),
  ],
});

const site = (spec = {}, metadata = {}) => ({ metadata: { name: 'shop', ...metadata }, spec });

test('it gives the children, the status, the Events and the requeue, with the defaults filled in', async () => {
  const pod = (name: string, a: string) => ({ kind: 'Pod', metadata: { name, labels: { a } } });
  const objects = [make.secret('source', { token: 't' }), pod('one', 'b'), pod('two', 'x')];
  const pass = await runPass(operator, Site, site({ page: 'hi' }), {
    objects,
    settings: { domain: 'a.org' },
  });
  expect(pass.children.map(({ kind }) => kind)).toEqual(['Secret', 'ConfigMap', 'Deployment']);
  expect(pass.get(kinds.ConfigMap, 'page').data).toEqual({ page: 'hi', token: btoa('t'), pods: '1' });
  expect(pass.get(kinds.Deployment, 'shop').spec.replicas).toBe(2);
  expect(pass.status).toMatchObject({ url: 'shop.a.org', observedGeneration: 1 });
  expect(pass.ready).toMatchObject({ holds: false, reason: 'Progressing' });
  expect(pass.events).toEqual([{ type: 'Normal', reason: 'Seen', message: 'shop' }]);
  expect(pass.requeueAfter.toSeconds()).toBe(60);
});

test('a second pass on the result of the first writes nothing, and an edit prunes', async () => {
  const first = await runPass(operator, Site, site({ page: 'hi' }), { childrenBecomeReady: true });
  expect(first.ready.holds).toBe(true);
  const { children } = first;
  expect(await runPass(operator, Site, first.object, { children })).toMatchObject({
    writes: [],
    ready: { holds: true },
  });
  const edited = await runPass(operator, Site, { ...first.object, spec: {} }, { children });
  expect(edited.writes).toEqual(['delete ConfigMap page']);
  expect(edited.get(kinds.Secret, 'key').data).toEqual(first.get(kinds.Secret, 'key').data);
});

test("a child's own status decides whether it is ready, and a stranger's object keeps its name", async () => {
  const status = { observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas: 2 };
  const deployment = { ...make.deployment('shop', {}, { replicas: 2 }), status };
  const { children, object } = await runPass(operator, Site, site());
  const running = children.map((child) => (child.kind === 'Deployment' ? { ...child, status } : child));
  expect((await runPass(operator, Site, object, { children: running })).ready.holds).toBe(true);
  expect((await runPass(operator, Site, site(), { objects: [deployment] })).ready.reason).toBe(
    'NameConflict',
  );
});

test('a patch is merged into its target', async () => {
  const pass = await runPass(operator, Site, site({ page: 'patch' }), {
    objects: [make.deployment('theirs')],
  });
  expect(pass.get(kinds.Deployment, 'theirs').spec.template.spec.containers.map(({ name }) => name)).toEqual([
    'main',
    'side',
  ]);
});

test('a deleted object is finalized, a paused one is left alone, and an exception comes with its stack', async () => {
  const deleted = await runPass(operator, Site, site({}, { deletionTimestamp: '2026-01-01T00:00:00Z' }));
  expect([deleted.object, cleaned]).toEqual([undefined, ['shop']]);
  const paused = await runPass(operator, Site, site({}, { annotations: { 'sites/paused': 'true' } }));
  expect([paused.ready.reason, paused.children]).toEqual(['Paused', []]);
  const thrown = await runPass(operator, Site, site({ page: 'throw' }));
  expect([thrown.ready.reason, thrown.error]).toEqual([
    'ReconcileError',
    expect.stringContaining('run-pass.test.ts'),
  ]);
});

test('a misspelt field deep in the status is named', async () => {
  const { events } = await runPass(operator, Site, site({ page: 'typo' }));
  expect(events).toMatchObject([
    { reason: 'UndeclaredField', message: expect.stringContaining('status.seen.replcias') },
  ]);
});

test('it runs a group: the bot answers a Move', async () => {
  const move = { kind: 'Move', metadata: { name: 'm' }, spec: { ticTacToeName: 'g', row: 1, column: 1 } };
  const pass = await runPass(
    games,
    GAMES,
    { metadata: { name: 'g' }, spec: { bot: { seed: 1 } } },
    { objects: [move] },
  );
  expect(pass.writes.filter((write) => write.startsWith('create Move'))).toHaveLength(1);
  expect(pass.get(MOVES, 'm').status.conditions[0].reason).toBe('Played');
});

test.each([
  [site({ replicas: 'two' }), {}, 'spec.replicas of the Site is not valid'],
  [site({ pgae: '' }), {}, 'A Site has no field spec.pgae'],
  [site(), { objects: [make.claim('a')] }, 'would never see a PersistentVolumeClaim'],
  [site(), { settings: { domain: 1 } }, 'Bad setting domain'],
  [site(), { controller: 'other' }, 'no controller other for Site'],
])('mistake %# in a test is refused', (object, options, message) =>
  expect(runPass(operator, Site, object, options)).rejects.toThrow(message),
);

test('a patch that is no longer wanted is taken back in the next pass', async () => {
  const containersIn = (pass) =>
    pass.get(kinds.Deployment, 'theirs').spec.template.spec.containers.map(({ name }) => name);
  const first = await runPass(operator, Site, site({ page: 'patch' }), {
    objects: [make.deployment('theirs')],
  });
  expect(containersIn(first)).toEqual(['main', 'side']);
  const objects = [first.get(kinds.Deployment, 'theirs')];
  const second = await runPass(
    operator,
    Site,
    { ...first.object, spec: { page: 'unpatch' } },
    { objects, children: first.children },
  );
  expect(containersIn(second)).toEqual(['main']);
});

test('a Job with a new template is refused, as by the API server', async () => {
  const reconcile = ({ spec }, ctx) => ctx.apply([make.job('once', { image: spec.page })]);
  const jobs = defineOperator({
    name: 'jobs',
    controllers: [defineController(Site, { owns: [kinds.Job], reconcile })],
  });
  const { object, children } = await runPass(jobs, Site, site({ page: 'app:1' }));
  const { ready } = await runPass(jobs, Site, { ...object, spec: { page: 'app:2' } }, { children });
  expect(ready).toMatchObject({ reason: 'WriteRejected', message: expect.stringContaining('immutable') });
});

test("the manual's example compiles, and its result is typed", () => {
  const source = `${example('toolkit', 'controller')}
    import assert from 'node:assert/strict';
    import { defineOperator } from 'cdk8s-tictactoe/operator';
    const operator = defineOperator({ name: 'a', controllers: [mirrors] });
    ${example('testing', 'pass')}`;
  const [good, bad] = compileErrors([source, source.replace('status?.keys', 'status?.kyes')]);
  expect([good, bad.length]).toEqual([[], 1]);
});
