// What the compiler says about a controller's mistakes, and about the types for its helper functions.
import { expect, test } from 'vitest';
import { compileErrors } from '../support/compile.js';
import { example } from '../support/docs.js';

const controller = (body: string, helpers = '') => `
  import { Duration } from 'cdk8s';
  import { defineController, defineKind, kinds } from 'cdk8s-tictactoe/operator';
  import type { Context, ContextWith, ObjectOf, Outcome, StatusOf } from 'cdk8s-tictactoe/operator';
  import * as v from 'valibot';
  const status = v.object({ url: v.string(), phase: v.picklist(['Up', 'Down']) });
  const Site = defineKind({ group: 'a.b', version: 'v1', kind: 'Site', spec: v.object({ on: v.boolean() }), status: v.partial(status) });
  ${helpers}
  defineController(Site, {
    owns: [kinds.ConfigMap, kinds.Service],
    reads: [kinds.Secret, kinds.Node],
    settings: { url: v.string() },
    async reconcile(site, ctx) { ${body} },
  });`;

const MISTAKES = {
  'return { ready: true, requeAfter: Duration.seconds(1) };': 'requeAfter',
  "if (site.spec.on) return; return { ready: true, stauts: { url: '' } };": 'stauts',
  "return { status: { url: '', pahse: 'Up' } };": 'status.pahse',
  "return { ...ctx.notReady('A', 'b'), requeue: Duration.seconds(1) };": 'requeue',
  'return { status: { url: 3 } };': 'url',
  "await ctx.get(kinds.Pod, 'a');": 'reads',
  'await ctx.select(kinds.Pod);': 'selects',
  'ctx.list(kinds.Pod);': 'owns',
  "await ctx.apply([{ kind: 'Pod', metadata: { name: 'a' } }]);": 'listed under owns',
  "await ctx.patch([{ kind: 'Pod', metadata: { name: 'a' } }]);": 'listed under patches',
};

const SOUND = [
  'return ctx.apply([]);',
  "return { status: { phase: 'Up' }, requeueAfter: Duration.seconds(1) };",
  "return { status: { ...site.status, url: '' } };",
  "return site.spec.on ? ctx.notReady('A', 'b') : { status: { phase: site.spec.on ? 'Up' : 'Down' } };",
  "return JSON.parse('{}');",
  'const outcome: Outcome<StatusOf<typeof Site>> = {}; return outcome;',
  "throw new Error('no');",
  "return { status: { phase: 'Down' }, conditions: [{ type: 'A', holds: true, reason: 'B', message: '' }] };",
];

const HELPERS = `
  const read = (ctx: ContextWith<{ reads: typeof kinds.Secret }>) => ctx.get(kinds.Secret, 'a');
  const write = (site: ObjectOf<typeof Site>, ctx: ContextWith<{ owns: typeof kinds.ConfigMap; settings: { url: string } }>) =>
    ctx.apply([ctx.child({ kind: 'ConfigMap', metadata: { name: site.metadata.name }, data: { url: ctx.settings.url } })]);
  const say = (ctx: ContextWith) => ctx.log.info('a');
  const released = (ctx: Pick<Context<never, typeof kinds.Secret, never, unknown>, 'get'>) => ctx.get(kinds.Secret, 'a');
  const generic = <K extends typeof kinds.Secret>(kind: K, ctx: Context<never, typeof kinds.Secret, never, unknown>) => ctx.get(kind, 'a');
  const pods = (ctx: ContextWith<{ reads: typeof kinds.Pod }>) => ctx.get(kinds.Pod, 'a');`;

const errors = compileErrors([
  ...Object.keys(MISTAKES).map((body) => controller(body)),
  ...SOUND.map((body) => controller(body)),
  controller("return { status: { phase: 'Up' } };").replace('async reconcile', 'reconcile'),
  controller('await read(ctx); await write(site, ctx); say(ctx); await released(ctx);', HELPERS),
  controller('await pods(ctx);', HELPERS),
  example('toolkit', 'helper'),
]);

test.each(Object.entries(MISTAKES).map((entry, index) => [...entry, index] as const))(
  'the error for `%s` names %s',
  (_, word, index) => expect(errors[index].join()).toContain(word),
);

test.each(SOUND.map((body, index) => [body, index] as const))('`%s` compiles', (_, index) =>
  expect(errors[Object.keys(MISTAKES).length + index]).toEqual([]),
);

test('a function that is not async keeps its literal types too', () => expect(errors.at(-4)).toEqual([]));

test('a helper takes the context of a controller that declares enough, and of no other', () => {
  expect(errors.at(-3)).toEqual([]);
  expect(errors.at(-2)).not.toEqual([]);
  expect(errors.at(-1)).toEqual([]);
});
