// `check`, which also keeps this project's own CRDs from breaking those of its releases.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Testing } from 'cdk8s';
import * as v from 'valibot';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { check } from '../../cli/project/check/check.js';
import { findingsOn } from '../../cli/project/check/crds.js';
import {
  celRule,
  defineController,
  defineKind,
  defineOperator,
  withOlderVersion,
} from '../../toolkit/index.js';
import { OperatorCrds } from '../../toolkit/install/operator-crds.js';
import { RELEASES, checkOutRelease } from '../support/last-release.js';
import { scratchFolder } from '../support/run.js';

const kindWith = (fields = {}, options = {}) =>
  defineKind({ group: 'example.com', version: 'v1', kind: 'Box', spec: v.object(fields), ...options });

function crdOf(kind) {
  const chart = Testing.chart();
  const controllers = [defineController(kind, { reconcile: () => ({}) })];
  new OperatorCrds(chart, 'crds', { operator: defineOperator({ name: 'boxes', controllers }) });
  return chart.toJson()[0];
}

const found = (before, after) =>
  findingsOn(crdOf(before), crdOf(after)).map(({ where, problem }) => `${where} ${problem}`);
const [text, count] = [v.string(), v.pipe(v.number(), v.integer())];

describe('a field', () => {
  const between = (before, after) =>
    found(
      kindWith({ z: text, ...(before && { a: before }) }),
      kindWith({ z: text, ...(after && { a: after }) }),
    );

  test.each([
    [undefined, text, 'spec.a is required'],
    [v.optional(text), text, 'spec.a is required'],
    [text, undefined, 'spec.a is gone'],
    [text, count, 'was of the type string'],
    [v.number(), count, 'was of the type number'],
    [text, v.pipe(text, v.maxLength(3)), 'has the maxLength 3, where it had none'],
    [v.pipe(count, v.minValue(0)), v.pipe(count, v.minValue(1)), 'has the minimum 1, where it had 0'],
    [v.picklist(['x', 'y']), v.picklist(['x']), 'no longer takes y'],
    [text, v.pipe(text, v.regex(/^a/)), 'has a new pattern'],
    [text, v.pipe(text, celRule('self == oldSelf', 'is fixed')), 'has a new rule'],
    [v.optional(count, 1), v.optional(count, 2), 'has the default 2, where it had 1'],
    [v.array(v.object({ b: text })), v.array(v.object({ c: v.optional(text) })), 'spec.a[].b is gone'],
    [v.record(text, text), v.record(text, count), 'spec.a.* was of the type string'],
  ])('breaks in case %#', (before, after, message) =>
    expect(between(before, after)).toEqual([expect.stringContaining(message)]),
  );

  test.each([
    [undefined, v.optional(text)],
    [undefined, v.optional(count, 1)],
    [text, v.optional(text)],
    [count, v.number()],
    [v.pipe(text, v.maxLength(3), v.regex(/^a/)), v.pipe(text, v.maxLength(4), v.description('New.'))],
    [v.picklist(['x']), v.picklist(['x', 'y'])],
  ])('may widen in case %#', (before, after) => expect(between(before, after)).toEqual([]));
});

test('a version goes in three releases, and a scope never changes', () => {
  const [v1, v2] = [kindWith({ a: text }), kindWith({ b: text }, { version: 'v2' })];
  const both = (serving) =>
    withOlderVersion(v2, {
      kind: v1,
      up: ({ spec }) => ({ spec: { b: spec.a } }),
      down: ({ spec }) => ({ spec: { a: spec.b } }),
      ...serving,
    });
  const steps = [v1, both({ deprecated: true }), both({ served: false }), v2];
  expect(steps.slice(1).flatMap((step, index) => found(steps[index], step))).toEqual([]);
  expect(found(v1, v2)).toEqual([expect.stringContaining('Box/v1 is gone')]);
  expect(found(v1, steps[2])).toEqual([expect.stringContaining('have had no warning')]);
  expect(found(v1, withOlderVersion(v2, { version: 'v1' }))).toContainEqual(
    expect.stringContaining('spec.a is gone'),
  );
  expect(found(v1, kindWith({ a: text }, { scope: 'Cluster' }))).toEqual([
    expect.stringContaining('had the scope Namespaced'),
  ]);
});

describe('the command', () => {
  async function printed(options) {
    const log = vi.spyOn(console, 'log').mockImplementation(() => undefined);
    onTestFinished(() => log.mockRestore());
    return { passes: await check(options), output: log.mock.calls.join('\n') };
  }

  function folderWith(manifest: object) {
    const folder = scratchFolder();
    writeFileSync(join(folder, 'crd.yaml'), JSON.stringify(manifest));
    return folder;
  }

  test.each(RELEASES)("finds that today's CRDs break nothing of the release %s", async (commit) => {
    const against = join(await checkOutRelease(commit), 'dist/crds');
    expect(await printed({ against, crds: 'dist/crds' })).toEqual({
      passes: true,
      output: 'Nothing breaks in 4 released CRDs.',
    });
  });

  test('names the field and the way out, and --allow accepts it', async () => {
    const options = {
      against: folderWith(crdOf(kindWith({ z: text }))),
      crds: folderWith(crdOf(kindWith({ z: text, a: text }))),
    };
    const { passes, output } = await printed(options);
    expect(passes).toBe(false);
    expect(output).toMatch(
      /^Box\/v1\/spec.a is required.*\n {2}Make it optional[^]*--allow Box\/v1\/spec.a$/,
    );
    expect((await printed({ ...options, allow: ['Box/v1/spec.a'] })).passes).toBe(true);
  });

  test('does not pass a folder that has no CRD', () =>
    expect(check({ against: scratchFolder(), crds: 'dist/crds' })).rejects.toThrow(
      /no (CustomResourceDefinition|YAML)/i,
    ));
});
