// What a real API server makes of a declared kind.
import { Chart, Testing } from 'cdk8s';
import { k8s } from 'cdk8s-plus-27';
import * as v from 'valibot';
import { beforeAll, expect, test } from 'vitest';
import { CustomObject } from '../../constructs/index.js';
import { celRule, defineKind, kindOf, kinds } from '../../toolkit/index.js';
import { crdSpecOf } from '../../toolkit/install/crd/definition.js';
import { rootSchemaOf } from '../../toolkit/install/crd/root-schema.js';
import { useEmptyCluster } from '../support/game-cluster.js';
import { BackupPolicy, crdsOf, integer, keyedBy } from '../support/every-feature.js';

const cluster = useEmptyCluster();

const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const POLICIES = '/apis/example.com/v1/backuppolicies';

const create = (spec: object, name = 'refused') =>
  cluster.admin.send('POST', POLICIES, {
    apiVersion: 'example.com/v1',
    kind: 'BackupPolicy',
    metadata: { name },
    spec,
  });

beforeAll(async () => {
  await cluster.admin.send('POST', CRDS, crdsOf(BackupPolicy).manifests[0]);
  await cluster.plane.untilCrdsAreServed();
});

test('the CRD reads back as it was written', async () => {
  const { spec } = await cluster.admin.send('GET', `${CRDS}/backuppolicies.example.com`);
  expect(spec).toMatchObject(crdsOf(BackupPolicy).manifests[0].spec);
});

test.each([
  { bucket: 'a' },
  { bucket: 'b', keep: 3, level: 9, window: { day: 1 }, extra: { a: [{ b: 1 }] } },
  { bucket: 'c', keep: '10%', ratio: 0.25, tags: { a: 'b' }, key: 'a2V5', targets: [{ name: 'x' }] },
])('the server stores %j as valibot parses it, so the types are true', async (spec) => {
  const chart = new Chart(Testing.app(), 'chart', { namespace: 'not-for-this-kind' });
  new CustomObject(chart, spec.bucket, BackupPolicy, { spec });
  const [manifest] = chart.toJson();
  expect(manifest.metadata).toEqual({ name: spec.bucket });
  const stored = await cluster.admin.send('POST', POLICIES, manifest);
  expect(stored.spec).toEqual(v.parse(BackupPolicy.options.spec, spec));
  expect(stored.status).toEqual({ observedGeneration: -1 });
});

test.each([
  [{ bucket: undefined }, 'bucket'],
  [{ bucket: 'A' }, 'bucket'],
  [{ paused: 'no' }, 'paused'],
  [{ ratio: 0 }, 'ratio'],
  [{ ratio: 1 }, 'ratio'],
  [{ level: 2 }, 'level'],
  [{ mode: 'other' }, 'mode'],
  [{ keep: 0 }, 'keep'],
  [{ keep: 'all' }, 'keep'],
  [{ tags: { a: 1 } }, 'tags.a'],
])('the construct and the server both refuse %j', async (change, field) => {
  const spec = { bucket: 'a', ...change };
  expect(() => new CustomObject(Testing.chart(), 'p', BackupPolicy, { spec })).toThrow(
    `spec.${field} is not valid`,
  );
  await expect(create(spec)).rejects.toThrow(`spec.${field}`);
});

test('null stays where the schema allows it, and otherwise gives the default', async () => {
  const { spec } = await create({ bucket: 'a', note: null, zone: null }, 'nulls');
  expect(spec).toMatchObject({ note: null, zone: 'a' });
});

test('rules, columns, short names and scale work', async () => {
  await expect(create({ bucket: 'a', paused: true, level: 9 })).rejects.toThrow(
    'a paused policy has level 1',
  );
  await create({ bucket: 'a' }, 'nightly');
  await expect(cluster.admin.send('PATCH', `${POLICIES}/nightly`, { spec: { bucket: 'b' } })).rejects.toThrow(
    'cannot be changed',
  );
  expect(await cluster.kubectl('get bp nightly')).toMatch(/^NAME +PAUSED +READY +AGE\nnightly +false/);
  await cluster.kubectl('scale bp nightly --replicas=4');
  expect((await cluster.admin.send('GET', `${POLICIES}/nightly`)).spec.workers).toBe(4);
});

const range = v.pipe(
  v.object({ min: v.optional(integer, 1), max: v.optional(integer, 3) }),
  celRule('self.min <= self.max', 'is backwards'),
);
const half = v.pipe(
  v.object({ min: v.optional(integer), max: v.optional(integer, 3) }),
  celRule('self.min <= self.max', 'is backwards'),
);
const guarded = v.pipe(
  v.object({ tls: v.optional(v.boolean(), true), secret: v.optional(v.string()) }),
  celRule('!has(self.tls) || !self.tls || has(self.secret)', 'needs a secret'),
);
const either = v.pipe(
  v.object({ a: v.optional(integer), b: v.optional(integer) }),
  celRule('has(self.a) || has(self.b)', 'needs a or b'),
);

test.each([
  ['Range', range, undefined, { min: 1, max: 3 }, { min: 4 }, 'is backwards'],
  [
    'Nest',
    v.object({ r: v.optional(range, {}) }),
    {},
    { r: { min: 1, max: 3 } },
    { r: { max: 0 } },
    'is backwards',
  ],
  ['Half', half, { min: 2 }, { min: 2, max: 3 }, undefined, 'spec: Required'],
  ['Guard', guarded, { tls: false }, { tls: false }, undefined, 'needs a secret'],
  ['Either', either, { b: 1 }, { b: 1 }, undefined, 'spec: Required'],
])(
  '%s has a rule on an object whose fields are all optional',
  async (kind, spec, good, stored, bad, message) => {
    const declared = defineKind({ group: 'example.com', version: 'v1', kind, scope: 'Cluster', spec });
    await cluster.admin.send('POST', CRDS, crdsOf(declared).manifests[0]);
    await cluster.plane.untilCrdsAreServed();
    const manifest = { apiVersion: 'example.com/v1', kind, metadata: { name: 'a' } };
    const attempt = (spec) =>
      cluster.admin.send('POST', `/apis/example.com/v1/${declared.plural}?dryRun=All`, { ...manifest, spec });
    expect((await attempt(good)).spec).toEqual(stored);
    await expect(attempt(bad)).rejects.toThrow(message);
  },
);

const field = (schema) => ({ spec: v.object({ outer: v.object({ f: schema }) }) });
const text = (action) => field(v.pipe(v.string(), v.maxLength(9), action));
const list = (item, action) => field(v.pipe(v.array(item), action));

test.each([
  ['lookahead', text(v.regex(/^(?!x)/)), /spec.outer.f: .*RE2/],
  ['a backreference', text(v.regex(/(a)\1/)), /spec.outer.f: .*RE2/],
  ['bad CEL', text(celRule('self >', 'm')), /spec.outer.f: .*is not CEL/],
  ['a message of two lines', text(celRule('true', 'a\nb')), /spec.outer.f: .*one line/],
  ['a misspelt field', { rules: [{ rule: 'has(self.spec.nme)', message: 'm' }] }, /rules: .*self.spec.nme/],
  [
    'labels in a rule',
    { rules: [{ rule: 'has(self.metadata.labels)', message: 'm' }] },
    /self.metadata.labels/,
  ],
  [
    'oldSelf in a list',
    field(v.array(v.pipe(integer, celRule('self == oldSelf', 'm')))),
    /outer.f\[\]: .*oldSelf/,
  ],
  ['uniqueItems', list(v.string(), v.metadata({ uniqueItems: true })), /spec.outer.f: .*uniqueItems/],
  ['an optional key', list(v.object({ k: v.optional(v.string()) }), keyedBy('k')), /spec.outer.f: Its key k/],
  ['a map without keys', list(v.object({ k: v.string() }), keyedBy()), /spec.outer.f: .*go together/],
  [
    'a set of objects',
    list(v.object({}), v.metadata({ 'x-kubernetes-list-type': 'set' })),
    /spec.outer.f: A set/,
  ],
  [
    'a rule on a status field that is not set yet',
    { status: v.pipe(v.object({ n: integer }), celRule('self.n > 0', 'm')) },
    /status: .*fails on the default.*has\(\)/,
  ],
  [
    'a default that lacks what its rule asks for',
    field(v.optional(v.pipe(v.object({ a: v.optional(integer) }), celRule('has(self.a)', 'm')), {})),
    /spec.outer.f: .*fails on the default/,
  ],
  [
    'a default that its rule refuses',
    field(v.optional(v.pipe(integer, celRule('self % 2 == 1', 'm')), 2)),
    /spec.outer.f: .*fails on the default, 2/,
  ],
  ['a stray default', field(v.optional(v.object({}), { x: 1 })), /spec.outer.f: .*the field x/],
  ['a group without a dot', { group: 'example' }, /group: "example"/],
  ["Kubernetes' own group", { group: 'mine.k8s.io' }, /group: "mine.k8s.io"/],
  ['a bad version', { version: '1.0' }, /version: /],
  ['a bad plural', { plural: 'Things' }, /plural: /],
  ['a bad column', { columns: [{ name: 'A', type: 'string', jsonPath: 'spec.a' }] }, /columns: "A"/],
])('%s fails at synthesis, as it would at the server', async (_, change, message) => {
  const options = { group: 'example.com', version: 'v1', kind: 'Thing', spec: v.object({}), ...change };
  const kind = defineKind(options);
  expect(() => crdsOf(kind)).toThrow(message);

  const spec = crdSpecOf({ ...options, ...kind, schema: rootSchemaOf(options), older: [] });
  const unchecked = { metadata: { name: `${kind.plural}.${options.group}` }, spec };
  await expect(cluster.admin.send('POST', `${CRDS}?dryRun=All`, unchecked)).rejects.toMatchObject({
    status: { code: 422 },
  });
});

test("`kinds` and `kindOf` agree with the server's discovery", async () => {
  const served = new Map();
  for (const line of (await cluster.kubectl('api-resources --no-headers')).trim().split('\n')) {
    const [plural, ...rest] = line.split(/ +/);
    const [apiVersion, namespaced, kind] = rest.slice(-3);
    served.set(`${apiVersion}/${kind}`, { plural, scope: namespaced === 'true' ? 'Namespaced' : 'Cluster' });
  }
  const factsOf = ({ apiVersion, kind }) => served.get(`${apiVersion}/${kind}`);
  for (const kind of Object.values(kinds)) expect(kind).toMatchObject(factsOf(kind));

  const classes = Object.values(k8s).filter((each) => each.GVK && factsOf(each.GVK));
  expect(classes.length).toBeGreaterThan(40);
  expect(classes.map((each) => kindOf(each).plural)).toEqual(classes.map(({ GVK }) => factsOf(GVK).plural));
  expect(kindOf(k8s.KubeNamespace)).toMatchObject({ scope: 'Cluster', hasConditions: false });
});
