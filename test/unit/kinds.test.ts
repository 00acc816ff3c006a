import * as v from 'valibot';
import { expect, test } from 'vitest';
import { Grafana } from '../../constructs/index.js';
import { celRule, defineKind, kindOf } from '../../toolkit/index.js';
import { BackupPolicy, crdsOf, integer } from '../support/every-feature.js';

const thing = (change) =>
  defineKind({ group: 'example.com', version: 'v1', kind: 'Thing', spec: v.object({}), ...change });

test.each([
  ['BackupPolicy', 'backuppolicies'],
  ['Gateway', 'gateways'],
  ['IPAddress', 'ipaddresses'],
  ['Mailbox', 'mailboxes'],
  ['SalesPerson', 'salespeople'],
  ['DatabaseSchema', 'databaseschemas'],
  ['VPC', 'vpcs'],
  ['EC2', 'ec2s'],
  ['ExternalDNS', 'externaldnses'],
])('the plural of %s is %s', (kind, plural) => {
  expect(thing({ kind }).plural).toBe(plural);
});

const Recursive = v.object({ next: v.optional(v.lazy(() => Recursive)) });

test.each([
  [v.date(), /nothing like v.date/],
  [v.tuple([integer, v.string()]), /nothing like v.tuple/],
  [v.variant('t', [v.object({ t: v.literal('a') })]), /nothing like v.variant/],
  [v.objectWithRest({ a: integer }, v.string()), /nothing like v.objectWithRest/],
  [Recursive, /nothing like v.lazy/],
  [v.union([v.string(), v.boolean()]), /has one type/],
  [v.picklist(['a', 1]), /all of one type/],
  [v.record(v.picklist(['a']), integer), /cannot restrict the keys/],
  [v.pipe(v.string(), v.check(Boolean), v.maxLength(1)), /"check".*celRule/],
  [v.pipe(v.string(), v.trim()), /"trim"/],
  [v.pipe(v.string(), v.regex(/^a/m)), /only the flags i, s and u/],
  [v.pipe(v.string(), v.regex(/a/g)), /only the flags i, s and u/],
  [v.pipe(v.string(), v.regex(/^[[:alpha:]]$/)), /reads \[:alpha:\] in its pattern as plain text/],
  [v.pipe(v.string(), v.regex(new RegExp('\\p{L}'))), /needs the flag u/],
  [v.pipe(v.string(), v.regex(/\ud83d/)), /half a character/],
  [v.pipe(v.string(), v.domain()), /no lookaround/],
  [v.pipe(v.string(), v.transform(String), v.picklist(['a'])), /"transform"/],
  [v.union([v.pipe(v.literal('a'), v.check(Boolean)), v.literal('b')]), /"check"/],
  [v.pipe(v.object({ a: integer }), v.looseObject({})), /has one schema/],
  [v.pipe(v.string(), v.value('a'), v.value('b')), /No value passes/],
  [v.pipe(v.number(), v.multipleOf(0)), /multiple of 0/],
  [v.pipe(v.number(), v.minValue(1e20)), /64 bits/],
  [v.pipe(v.array(v.nullable(integer)), v.metadata({ 'x-kubernetes-list-type': 'set' })), /cannot be null/],
  [v.fallback(v.string(), 'a'), /v.fallback.*Use v.optional/],
  [v.pipe(v.fallback(integer, 1), v.minValue(0)), /v.fallback/],
  [v.optional(v.string(), () => new Date().toISOString()), /changes from call to call/],
  [v.optional(v.nullable(v.string(), 'a'), 'b'), /one default for null and another/],
  [v.pipe(v.optional(integer, 0), v.minValue(1)), /default 0 is not valid/],
  [v.pipe(v.string(), v.isoDateTime(), celRule('self.getHours() < 9', 'is late')), /Use v.isoTimestamp/],
  [v.optional(v.pipe(integer, v.minValue(1)), 0), /default 0 is not valid/],
])('what a CRD cannot say fails with its field (%#)', (schema, message) => {
  const synthesize = () => crdsOf(thing({ spec: v.object({ list: v.array(v.object({ f: schema })) }) }));
  expect(synthesize).toThrow('chart/crds: The kind Thing cannot be a CRD. spec.list[].f');
  expect(synthesize).toThrow(message);
});

test.each([
  [{ spec: v.string() }, /spec: It must be an object/],
  [{ status: v.object({ conditions: v.string() }) }, /status.conditions: The toolkit keeps/],
  [{ scale: { specReplicasPath: '.spec.n', statusReplicasPath: '.status.n' } }, /no integer at .spec.n/],
])('a declaration that could not work fails too (%#)', (change, message) => {
  expect(() => crdsOf(thing(change))).toThrow(message);
});

test('a pattern that both dialects read alike stays as it was written', () => {
  const regex = /^[a-z0-9]([-.\w]*[^-\]])?\/(?:\d{1,3}|\.)+?$/u;
  const [crd] = crdsOf(thing({ spec: v.object({ f: v.pipe(v.string(), v.regex(regex)) }) })).manifests;
  const { spec } = crd.spec.versions[0].schema.openAPIV3Schema.properties;
  expect(spec.properties.f).toEqual({ type: 'string', pattern: regex.source });
});

test('the reference lists the choices of a nullable enum', () => {
  const { reference } = crdsOf(thing({ spec: v.object({ f: v.nullish(v.picklist(['a', 'b'])) }) }));
  expect(reference).toContain('| `spec.f` | `a`, `b` |');
});

test('any kind gets a reference and a health check', () => {
  const { reference, argoCdHealthChecks } = crdsOf(BackupPolicy);
  expect(Object.keys(argoCdHealthChecks)).toEqual([
    'resource.customizations.health.example.com_BackupPolicy',
  ]);
  expect(reference.split('\n')).toEqual(
    expect.arrayContaining([
      '## BackupPolicy',
      'Checked at apply: `spec.bucket` cannot be changed.',
      '| `spec.bucket` | string | required |  |',
      '| `spec.workers` | integer | `1` | How many \\| at once. |',
      '| `spec.keep` | integer or string |  |  |',
      '| `spec.tags` | map of strings | `{}` |  |',
      '| `spec.targets[].name` | string | required |  |',
    ]),
  );
});

test("an imported class is a kind whose CRD is someone else's", () => {
  const kind = kindOf(Grafana, { plural: 'grafana', conditions: true });
  expect(kind).toEqual({ ...Grafana.GVK, plural: 'grafana', scope: 'Namespaced', hasConditions: true });
  expect(crdsOf(kind).manifests).toEqual([]);
});
