// Declaring older versions, converting between them, and checking that.
import fc from 'fast-check';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { defineKind, kinds, withOlderVersion } from '../../toolkit/index.js';
import { checkConversions } from '../../toolkit/testing/index.js';
import { annotationOf, joined, pieceIn, piecesOf } from '../../toolkit/versions/annotations.js';
import { lostOnTheWay, restored } from '../../toolkit/versions/kept.js';
import { DepotV1, DepotV1Alpha1, conversion } from '../fixtures/releases.js';
import { compileErrors } from '../support/compile.js';
import { example } from '../support/docs.js';

const kept = ['spec.revision', 'spec.legacy', 'spec.note', 'spec.place', 'spec.users[].role', 'status.seen'];
const check = (changes = {}, options = { kept }) =>
  checkConversions(withOlderVersion(DepotV1, { ...conversion, ...changes }), options);

describe('checkConversions', () => {
  test('passes a sound conversion', () => expect(check()).toBeUndefined());

  test.each([
    [
      'a field that is dropped unawares',
      {},
      'spec.legacy changes on the way',
      kept.filter((each) => each !== 'spec.legacy'),
    ],
    [
      'a flipped value',
      {
        down: ({ spec }) => ({ spec: { ...conversion.down({ spec }).spec, keep: spec.policy === 'Delete' } }),
      },
      'spec.keep changes',
    ],
    [
      'a throw for a missing field',
      { up: ({ spec }) => ({ spec: { users: spec.users.slice() } }) },
      'The conversion to v1 throws',
    ],
    [
      'a wrong type',
      { up: ({ spec }) => ({ spec: { policy: spec.keep } }) },
      'gives what that version refuses',
    ],
    ['an unknown field', { up: ({ spec }) => ({ spec }) }, 'It has no field spec.zones'],
    ['a random value', { up: () => ({ spec: { revision: Math.random() } }) }, 'another result each time'],
    ['an async function', { up: async () => ({ spec: {} }) }, 'cannot be async'],
  ])('finds %s', (_, changes, message, fields = kept) =>
    expect(() => check(changes, { kept: fields })).toThrow(message),
  );

  test('shows the smallest object', () =>
    expect(() => check({ up: ({ spec }) => ({ spec: { users: spec.users.slice() } }) })).toThrow(
      'with the seed 1: {"spec":{"zones":[],"keep":true}',
    ));
});

describe('what a version cannot hold', () => {
  const json = fc.jsonValue({ maxDepth: 3 }).map((value) => JSON.parse(JSON.stringify({ spec: value })));

  test('comes back whole if nothing was edited', () =>
    fc.assert(
      fc.property(json, json, (value, seen) => {
        const lost = lostOnTheWay(value, seen);
        const pieces = piecesOf(lost ?? {}, true).map((piece) => pieceIn(annotationOf('', piece)[1]));
        expect(restored(seen, joined(pieces))).toEqual(value);
      }),
      { seed: 1, numRuns: 500 },
    ));

  const [a, b] = [{ name: 'a' }, { name: 'b' }];
  test.each([
    ['an edit counts', { size: '1Gi' }, { size: '1G' }, { size: '2G' }, { size: '2G' }],
    [
      'an edited item is known by its host',
      {
        l: [
          { host: 'a', x: 1 },
          { host: 'b', x: 2 },
        ],
      },
      { l: [{ host: 'a' }, { host: 'b' }] },
      { l: [{ host: 'b', port: 1 }] },
      { l: [{ host: 'b', port: 1, x: 2 }] },
    ],
    ['a removed parent stays away', { tls: { on: 1, key: 2 } }, { tls: { on: 1 } }, {}, {}],
    [
      'items follow their names',
      {
        l: [
          { ...a, x: 1 },
          { ...b, x: 2 },
        ],
      },
      { l: [a, b] },
      { l: [b, a] },
      {
        l: [
          { ...b, x: 2 },
          { ...a, x: 1 },
        ],
      },
    ],
    [
      'an edited item keeps its place',
      { l: [{ p: 1, x: 1 }] },
      { l: [{ p: 1 }] },
      { l: [{ p: 2 }] },
      { l: [{ p: 2, x: 1 }] },
    ],
    [
      'the rest of a list follows an edited first',
      { l: ['a', 'b'] },
      { l: ['a'] },
      { l: ['c'] },
      { l: ['c', 'b'] },
    ],
  ])('%s', (_, value, seen, now, expected) =>
    expect(restored(now, lostOnTheWay(value, seen))).toEqual(expected),
  );
});

const other = defineKind({ group: 'example.com', version: 'v2', kind: 'Other', spec: v.object({}) });

test.each([
  [{ ...conversion, kind: other }, 'is another kind'],
  [{ version: 'v1' }, 'is declared twice'],
  [{ kind: DepotV1Alpha1, up: conversion.up }, 'both up and down'],
  [{ ...conversion, deprecated: 'a\nb' }, 'one line'],
])('declaration %# is refused', (older, message) =>
  expect(() => withOlderVersion(DepotV1, older)).toThrow(message),
);

test('a built-in kind has no versions to declare', () =>
  expect(() => withOlderVersion(kinds.Pod, { version: 'v0' })).toThrow('not from defineKind'));

test("the manual's examples compile, and a conversion is typed both ways", () => {
  const good =
    example('versions', 'versions') + example('versions', 'conversions') + example('admission', 'admission');
  const wrong = [
    good.replace("'Retain' : 'Delete'", "'Keep' : 'Delete'"),
    good.replace('{ keep: spec.deletionPolicy', '{ keep: spec.keep'),
    good.replace('{ region: team?.data?.region }', '{ region: 1 }'),
    good.replace('reads: [kinds.ConfigMap],', ''),
  ];
  const withChoice = good.replace(
    '{ region: team?.data?.region }',
    "{ deletionPolicy: team ? 'Retain' : 'Delete' }",
  );
  const [none, noneEither, ...errors] = compileErrors([good, withChoice, ...wrong]);
  expect(noneEither).toEqual([]);
  expect([none, errors.map((each) => each.length > 0)]).toEqual([[], [true, true, true, true]]);
});
