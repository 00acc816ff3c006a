// What an install passes as a setting is what the controller gets.
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { settingArguments } from '../../toolkit/define/settings.js';
import { defineController, defineOperator, kinds } from '../../toolkit/index.js';
import { parseFlags } from '../../toolkit/process/flags.js';

test.each([
  [v.string(), '{"not": "parsed"}'],
  [v.string(), '7'],
  [v.number(), -0.5],
  [v.optional(v.boolean(), true), false],
  [v.picklist(['1', 'two']), '1'],
  [v.picklist([1, 2]), 2],
  [v.union([v.literal(1), v.literal(2)]), 2],
  [v.union([v.number(), v.literal('auto')]), 5],
  [v.union([v.number(), v.literal('auto')]), 'auto'],
  [v.union([v.number(), v.string()]), '5'],
  [v.union([v.string(), v.array(v.string())]), ['a', 'b']],
  [v.unknown(), { a: [1] }],
  [v.array(v.string()), ['a,b', '1']],
  [v.optional(v.array(v.string()), ['a']), []],
  [v.array(v.number()), [80, 443]],
  [v.array(v.array(v.string())), [['a', 'b'], []]],
  [v.tuple([v.string(), v.number()]), ['a', 1]],
  [v.record(v.string(), v.string()), { team: 'a=b' }],
  [v.optional(v.pipe(v.object({ tries: v.number() }), v.description('retry'))), { tries: 3 }],
])('setting %# comes through its flag', (schema, value) => {
  const settings = { some: schema };
  const controller = defineController(kinds.ConfigMap, { settings, reconcile: () => undefined });
  const operator = defineOperator({ name: 'test', controllers: [controller] });
  const argv = ['node', 'operator.mjs', ...settingArguments(settings, { some: value })];
  expect(parseFlags(operator, argv).settings).toEqual({ some: value });
});

test('null is refused, since it would arrive as a word', () => {
  expect(() => settingArguments({ some: v.nullable(v.string()) }, { some: null })).toThrow('leave it out');
});
