// The explorer's judgements, apart from any cluster.
import { expect, test } from 'vitest';
import { boundariesOf } from '../../toolkit/testing/explorer/boundaries.js';
import { differences, isAmong, lineOf } from '../../toolkit/testing/explorer/compare.js';
import { planFaults, shuffled } from '../../toolkit/testing/explorer/faults.js';
import { brokenRelations } from '../../toolkit/testing/explorer/relations.js';
import { checkScenario } from '../../toolkit/testing/explorer/scenario-check.js';
import { stateOf } from '../../toolkit/testing/explorer/state.js';
import { targetOf } from '../../toolkit/testing/permissions.js';

test.each([
  ['an equal value', { a: 1 }, { a: 1 }, { a: 1 }, []],
  ['another value', { a: { b: 1 } }, { a: { b: 1 } }, { a: { b: 2 } }, ['a.b: expected 1, found 2']],
  ['an extra item', [1], [1], [1, 2], ['1: expected nothing, found 2']],
  ['a generated value', { a: 1 }, { a: 2 }, { a: 3 }, []],
  ['a generated value that is missing', { a: 1 }, { a: 2 }, {}, ['a: expected 1, found nothing']],
  ['a generated name', { x: 1 }, { y: 1 }, { z: 1 }, []],
  [
    'one generated name too many',
    { x: 1 },
    { y: 1 },
    { z: 1, w: 1 },
    ['objects: expected 1 with a generated name, found ["z","w"]'],
  ],
  ['a field that only one reference has', { a: 1 }, {}, { a: 5 }, []],
])('%s', (_, first, second, actual, expected) => {
  expect(differences(first, second, actual).map(lineOf)).toEqual(expected);
});

test('runs differ in nothing for their names and uids, but a reference to a predecessor shows', () => {
  const state = (namespace: string, ownerUid = `owner-${namespace}-uid`) => {
    const metadata = (name: string) => ({
      name,
      namespace,
      uid: `${name}-${namespace}-uid`,
      resourceVersion: namespace,
    });
    const owner = { apiVersion: 'example.com/v1', kind: 'Site', metadata: metadata('owner') };
    const child = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { ...metadata('child'), ownerReferences: [{ uid: ownerUid }] },
      data: { url: btoa(`http://site.${namespace}`) },
    };
    return stateOf([owner, child], undefined, namespace);
  };
  expect(state('test-1')).toEqual(state('test-2'));
  expect(differences(state('test-1'), state('test-2'), state('test-3', 'old')).map(lineOf)).toEqual([
    'Secret child.metadata.ownerReferences.0.uid: expected "<uid of Site owner>", found "old"',
  ]);
});

test('a status loses its times, and keeps its other numbers', () => {
  const now = Date.now();
  const times = {
    iso: `at ${new Date().toISOString()}`,
    ms: now,
    text: `${now}`,
    seconds: Math.floor(now / 1000),
  };
  const site = {
    apiVersion: 'example.com/v1',
    kind: 'Site',
    metadata: { name: 'a', uid: 'u-1' },
    status: { ...times, port: 8080 },
  };
  expect(stateOf([site], undefined, 'test-1')['Site a'].status).toEqual({
    iso: 'at <time>',
    ms: '<time>',
    text: '<time>',
    seconds: '<time>',
    port: 8080,
    conditions: {},
  });
});

test('an outside can hold maps and sets', () => {
  const outside = new Map([['users', new Set(['bob', 'ann'])]]);
  expect(stateOf([], outside, 'test-1')).toEqual({ outside: { users: ['ann', 'bob'] } });
});

test.each([
  [{ timeLimit: 30 }, 'timeLimit is not valid. Give a Duration'],
  [{ ignore: 'status' }, 'ignore is not valid. Give a list'],
  [{ outside: {} }, 'outside is not valid. Give a function'],
  [{ strict: 'yes' }, 'strict is not valid. Give true or false'],
])('the option %j is refused', (option, message) =>
  expect(() => checkScenario({ steps: { create: () => undefined }, ...option })).toThrow(message),
);

test.each([
  ['status.checks', true],
  ['Site a', true],
  ['Site a.status.checks.last', true],
  ['status.check', false],
  ['Site b.status', false],
])('the pattern %j covers Site a.status.checks.last: %s', (pattern, expected) =>
  expect(isAmong([pattern], 'Site a.status.checks.last')).toBe(expected),
);

test.each([
  ['kept', [5, 5, 6], []],
  ['no longer equal', [5, 7, 6], ['b: expected it to equal a']],
  ['no longer distinct', [5, 5, 5], ['c: expected it to differ from a']],
])('generated values whose relations are %s', (_, actual, expected) => {
  const course = ([a, b, c]: number[]) => [{ step: 'create', state: { a, b, c } }];
  expect(brokenRelations(course([1, 1, 2]), course([3, 3, 4]), course(actual)).map(lineOf)).toEqual(expected);
});

test('a generated value has to stay part of another', () => {
  const course = (password: string, inUrl = password) => [
    { step: 'create', state: { password, url: `db://app:${inUrl}@db` } },
  ];
  const broken = (actual) => brokenRelations(course('first-one'), course('second-one'), actual).map(lineOf);
  expect(broken(course('third-one'))).toEqual([]);
  expect(broken(course('third-one', 'another'))).toEqual(['url: expected it to contain password']);
});

test("a spec's boundaries follow its schema", () => {
  const properties = {
    replicas: { type: 'integer', minimum: 1, default: 2 },
    title: { type: 'string', maxLength: 3 },
    limits: { type: 'object', additionalProperties: { type: 'string' } },
    tls: { type: 'object', required: ['mode'], properties: { mode: { type: 'string', enum: ['strict'] } } },
  };
  const spec = { replicas: 2, title: 'x', limits: { cpu: '1' } };
  const boundaries = boundariesOf({ properties, required: ['title'] }, spec, ['spec']);
  expect(boundaries.map(({ name, patches }) => [name, ...patches.map(({ spec }) => spec)])).toEqual([
    ['spec.replicas set to 1', { replicas: 1 }],
    ['spec.title at its longest', { title: 'aaa' }],
    ['spec.limits emptied', { limits: { cpu: null } }],
    ['spec.limits removed', { limits: null }],
    ['spec.tls added and removed', { tls: { mode: 'strict' } }, { tls: null }],
  ]);
});

test('a seed always gives the same order of all the faults, and another seed another', () => {
  const faults = planFaults({
    checkpoints: [{ step: 'create', state: {}, writes: 3, calls: 1, watched: ['sites'] }],
    actions: [],
  });
  expect(faults).toHaveLength(3 * 6 + 2 + 2);
  expect(shuffled(faults, 1)).toEqual(shuffled(faults.toReversed(), 1));
  expect(shuffled(faults, 1)).not.toEqual(shuffled(faults, 2));
  expect(new Set(shuffled(faults, 2))).toEqual(new Set(faults));
});

test.each([
  ['/api/v1/namespaces?watch=true', 'namespaces', undefined, ''],
  ['/api/v1/namespaces/a?fieldManager=x', 'namespaces', 'a', ''],
  ['/api/v1/namespaces/a/status', 'namespaces', 'a', '/status'],
  ['/api/v1/namespaces/a/secrets', 'secrets', undefined, ''],
  ['/apis/example.com/v1/namespaces/a/status-pages/b', 'status-pages', 'b', ''],
  ['/apis/example.com/v1/namespaces/status/sites/b/status?x=/y', 'sites', 'b', '/status'],
])('%s is understood', (path, plural, name, subresource) => {
  expect(targetOf({ path })).toMatchObject({ plural, name, subresource });
});
