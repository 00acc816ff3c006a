// What the compiler and `define…` refuse before anything runs.
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { permissionsOf } from '../../toolkit/define/permissions.js';
import { defineController, defineGroupController, defineOperator, kinds } from '../../toolkit/index.js';
import { widgetOperator } from '../fixtures/widget.js';
import { compileErrors } from '../support/compile.js';
import { example } from '../support/docs.js';

const reconcile = async () => undefined;
const controller = (options = {}, kind = kinds.ConfigMap) =>
  defineController(kind, { reconcile, ...options });
const operator = (...controllers) => defineOperator({ name: 'test', controllers });

test("the reference's example compiles, and each mistake in it does not", () => {
  const good = example('toolkit', 'controller');
  const edits = [
    ['', ''],
    ['ctx.get(kinds.ConfigMap', 'ctx.get(kinds.Secret'],
    ["kind: 'ConfigMap', metadata", "kind: 'Secret', metadata"],
    ['ctx.settings.suffix', 'ctx.settings.prefix'],
    ['metadata.name +', "metadata.annotations?.['undeclared'] +"],
    ['keys: Object.keys(source.data ?? {})', 'keys: 3'],
  ];
  const errors = compileErrors(edits.map(([from, to]) => good.replace(from, to)));
  expect(errors[0]).toEqual([]);
  expect(errors.slice(1).map((each) => each.length > 0)).toEqual(Array(edits.length - 1).fill(true));
});

test("the examples about other people's objects compile, and each mistake in them does not", () => {
  const good = example('other-objects', 'directory');
  const mistakes = [
    good.replace('ctx.select(kinds.Service', 'ctx.select(kinds.Secret'),
    good.replace('labels: spec.services', "fields: { spec: { tpye: 'NodePort' } }"),
    good.replace("kind: 'ConfigMap'", "kind: 'Secret'"),
    good.replace('const names', 'await ctx.delete(services[0]); const names'),
  ];
  const errors = compileErrors([
    good,
    example('other-objects', 'budgets'),
    example('other-objects', 'client'),
    ...mistakes,
  ]);
  expect(errors.slice(0, 3)).toEqual([[], [], []]);
  expect(errors.slice(3).map((each) => each.length > 0)).toEqual(mistakes.map(() => true));
});

test('entries with options can be of several kinds, and a loose kind with no spec keeps its types', () => {
  const source = `
    import { defineController, defineKind, kinds } from 'cdk8s-tictactoe/operator';
    import * as v from 'valibot';
    const fields = v.looseObject({ host: v.string() });
    defineController(defineKind({ group: 'a.b', version: 'v1', kind: 'Route', fields }), {
      reads: [{ kind: kinds.Secret, names: ['a'] }, { kind: kinds.ConfigMap, allNamespaces: false }],
      patches: [{ kind: kinds.Pod, status: true }, { kind: kinds.Service, retain: true }, kinds.Job],
      async reconcile({ host, metadata: { name } }, ctx) {
        await ctx.get(kinds.ConfigMap, host);
        await ctx.patch([{ kind: 'Pod', metadata: { name } }, { kind: 'Service', metadata: { name } }]);
      },
    });`;
  expect(compileErrors([source])).toEqual([[]]);
});

test.each([
  [
    () => controller({ owns: [kinds.Namespace] }),
    /namespaced ConfigMap cannot own a cluster-scoped Namespace/,
  ],
  [() => controller({ reads: [{ kind: kinds.Secret, names: [] }] }), /empty list of names/],
  [
    () => defineGroupController(kinds.Node, { members: kinds.Pod, groupOf: () => '', reconcile }),
    /same scope/,
  ],
  [() => controller({ deletes: [kinds.Pod] }), /Add Pod to "reads" or "selects"/],
  [() => controller({ patches: [kinds.Pod, { kind: kinds.Pod, retain: true }] }), /Pod twice/],
  [() => controller({ selects: [{ kind: kinds.Pod, labels: { app: 'web' } }] }), /under matchLabels/],
  [() => controller({ only: { label: 'a=b' } }), /key of one label/],
  [() => controller({ patches: [{ kind: kinds.Pod, retian: true }] }), /has retian in an entry of "patches"/],
  [() => controller({ only: {} }), /key of one label/],
  [() => controller({ secondary: true }), /needs a name/],
  [() => operator(controller({ secondary: true, name: 'a'.repeat(60) })), /too long for a label/],
  [() => defineOperator({ name: 'My Operator', controllers: [] }), /cannot name an operator/],
  [
    () => operator(controller(), controller({ name: 'other' })),
    /Two controllers reconcile the kind ConfigMap/,
  ],
  [
    () => operator(controller(), controller({ name: 'configmap' }, kinds.Secret)),
    /Two controllers are named configmap/,
  ],
  [() => operator(controller({ settings: { 'log-file': v.string() } })), /camelCase/],
  [() => operator(controller({ settings: { logLevel: v.string() } })), /--log-level means something else/],
  [() => operator(controller({ settings: { noCache: v.boolean() } })), /--no-cache means something else/],
  [
    () =>
      operator(
        controller({ settings: { a: v.string() } }),
        controller({ settings: { a: v.number() } }, kinds.Secret),
      ),
    /Two controllers declare the setting a/,
  ],
])('declaration %# is refused', (declare, message) => expect(declare).toThrow(message));

test('permissions follow from the declaration, down to the names that it reads', () => {
  const rights = permissionsOf(widgetOperator.controllers).map(
    ({ resources, verbs, resourceNames = [] }) =>
      `${[...resources, ...resourceNames].join(' ')}: ${verbs.join(' ')}`,
  );
  expect(rights.filter((right) => /^(widgets|myproxies|configmaps)/.test(right))).toEqual([
    'widgets: get list watch patch',
    'widgets/status: patch',
    'widgets/finalizers: update',
    'configmaps: get list watch create patch delete',
    'configmaps shared: get list watch',
    'myproxies: get list watch',
    'myproxies/status: patch',
  ]);
});
