// A schema means the same on a real API server as in valibot. Each row is one field of a single CRD.
import * as v from 'valibot';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { celRule, defineKind } from '../../toolkit/index.js';
import { Admin } from '../../toolkit/testing/admin.js';
import { controlPlaneBinaries } from '../../toolkit/testing/binaries.js';
import { ControlPlane } from '../../toolkit/testing/control-plane.js';
import { crdsOf, integer } from '../support/every-feature.js';

const text = (...actions) => v.pipe(v.string(), ...actions);
const number = (...actions) => v.pipe(v.number(), ...actions);
const matching = (regex: RegExp) => text(v.regex(regex));
const letters = v.picklist(['a', 'bb']);

const MISSING = undefined;
const REFUSED = Symbol('refused');
const NOON = '2024-01-31T12:00:00Z';
const UUID = '3f2b8c1e-9d4a-4e6b-8a7c-1b2c3d4e5f60';
const NUMBERS = [
  -3,
  -2,
  -1.5,
  -1,
  -0.75,
  -0.5,
  -0.25,
  0,
  0.25,
  0.5,
  0.75,
  1,
  1.5,
  2,
  2.5,
  3,
  4,
  5,
  6,
  7.5,
  12,
  '1',
];
const CHARACTERS = [...'abkKsSz09_-.^é É\t\n\r\v\b\0\u00a0\u2028\ufeff\u212a\u017fλ', ''];
const CHOICES = ['a', 'bb', 'c', '', 1, null, MISSING];
const EMAILS = [
  'a@example.com',
  'a+b@x.example.com',
  'a@localhost',
  'A <a@example.com>',
  "o'b@example.com",
  'a..b@example.com',
  'é@example.com',
  'a',
];
const ADDRESSES = [
  '10.0.0.1',
  '010.0.0.1',
  '256.0.0.1',
  '::1',
  '::ffff:10.0.0.1',
  'fe80::1%eth0',
  '1:2:3:4:5:6:1.2.3.4',
  ':::',
];
const MIXED = [0, 1, 2, 65, 1.5, 'A', 'a', 'ab', '1', '10%', '', true];

/** A schema and values to try. valibot says what must become of each. */
const ALIKE = {
  email: [text(v.email()), EMAILS],
  rfcEmail: [text(v.rfcEmail()), EMAILS],
  url: [
    text(v.url()),
    [
      'https://example.com',
      'https://example.com#top',
      'HTTP://u:p@example.com:8080/a b?c=%zz',
      'postgres://db/x',
    ]
      .concat(
        'mailto:a@example.com',
        'file:///etc',
        'http://[::1]:80',
        'http://bücher.example',
        'db:5432',
        'x:',
      )
      .concat('/path', '*', '', 'example.com', 'http://', 'https:', 'http://?a', 'http://:80', 'http://a b')
      .concat('http://a:65535', 'http://a:65536', 'http://a:b', 'http://u@', '1x://a'),
  ],
  uuid: [
    text(v.uuid()),
    [UUID, UUID.toUpperCase(), UUID.replaceAll('-', ''), UUID.replace('-4e', '-0e'), 'x'],
  ],
  ipv4: [text(v.ipv4()), ADDRESSES],
  ipv6: [text(v.ipv6()), ADDRESSES],
  ip: [text(v.ip()), ADDRESSES],
  base64: [text(v.base64()), ['', 'YQ==', 'YQ', 'YQ==\n', '-_-_']],
  isoDate: [text(v.isoDate()), ['2024-01-31', '2023-02-31', '2024-13-01', NOON]],
  isoDateTime: [text(v.isoDateTime()), ['2024-01-31T12:00', '2024-01-31 12:00', '2024-01-31T24:00', 'noon']],
  isoDateTimeSecond: [text(v.isoDateTimeSecond()), ['2024-01-31T12:00:00', NOON]],
  isoTime: [text(v.isoTime()), ['12:00', '24:00', '12:00:00', 'noon']],
  isoTimeSecond: [text(v.isoTimeSecond()), ['12:00', '12:00:00']],
  isoTimestamp: [
    text(v.isoTimestamp()),
    [
      NOON,
      '2024-01-31T12:00:00.123+01:00',
      NOON.toLowerCase(),
      '2024-01-31T12:00:00+99:00',
      '2024-01-31T12:00',
    ],
  ],
  isoWeek: [text(v.isoWeek()), ['2024-W05', '2024-W54']],
  cuid2: [text(v.cuid2()), ['a1', '1a']],
  decimal: [text(v.decimal()), ['-1.5', '1.', '١']],
  digits: [text(v.digits()), ['12', '12\n', '١']],
  hash: [text(v.hash(['md5', 'crc32'])), ['0aF00aF0', 'a'.repeat(32), 'a'.repeat(9)]],
  hexadecimal: [text(v.hexadecimal()), ['0xFf', 'g']],
  hexColor: [text(v.hexColor()), ['#fFf', '#fffff']],
  isrc: [text(v.isrc()), ['USRC17607839', 'US']],
  jwsCompact: [text(v.jwsCompact()), ['ab.cd.ef', 'a.b.c']],
  ksuid: [text(v.ksuid()), ['a'.repeat(27), 'a']],
  mac: [text(v.mac(), v.mac48()), ['00:1a:2b:3c:4d:5e', '00:1a:2b:3c:4d:5e:6f:70']],
  mac64: [text(v.mac64()), ['00:1a:2b:3c:4d:5e', '00:1a:2b:3c:4d:5e:6f:70']],
  nanoid: [text(v.nanoid()), ['a-_', 'a b']],
  octal: [text(v.octal()), ['0o17', '8']],
  slug: [text(v.slug()), ['a-b', 'a--b']],
  ulid: [text(v.ulid()), ['01ARZ3NDEKTSV4RRFFQ69G5FAV', '81ARZ3NDEKTSV4RRFFQ69G5FAV']],
  twoFormats: [text(v.ipv4(), v.ip(), v.startsWith('10.')), [...ADDRESSES, '11.0.0.1']],
  formatAndPattern: [
    text(v.url(), v.startsWith('https://'), v.notValue('https://a')),
    ['https://b', 'https://a', 'http://b', 'https://'],
  ],
  patterns: [
    text(v.regex(/a/), v.regex(/b/), v.endsWith('.'), v.includes('$')),
    ['ab$.', 'a$.', 'b$.', 'ab.', 'ab$x'],
  ],
  patternInMetadata: [text(v.regex(/a/), v.metadata({ pattern: '.' })), ['a', 'b']],

  dot: [matching(/^.$/u), [...CHARACTERS, '😀']],
  dotAll: [matching(/^.$/s), CHARACTERS],
  space: [matching(/^\s$/), CHARACTERS],
  notSpace: [matching(/^\S+$/), [...CHARACTERS, '😀']],
  spaceInClass: [matching(/^[^\s-.]$/), CHARACTERS],
  notSpaceInClass: [matching(/^[\S\n]$/), CHARACTERS],
  word: [matching(/^[\w-.]\b/), CHARACTERS],
  anything: [matching(/^[^]$/), CHARACTERS],
  escapes: [matching(new RegExp(String.raw`^(?<name>\u00e9|[\b]|\cJ|\0|\x41|\_)$`)), CHARACTERS],
  wideRange: [matching(/^[\u0080-\uffff]+$/), [...CHARACTERS, '😀']],
  astral: [matching(/^(😀|a)$/), ['😀', '😁']],
  anyCase: [matching(/^([a-k]|s|é)$/i), CHARACTERS],
  anyCaseNegated: [matching(/^[^a-k]$/i), CHARACTERS],
  anyCaseUnicode: [matching(/^([a-k]|s|é)$/iu), CHARACTERS],
  properties: [matching(/^[\p{Lu}\p{Script=Greek}\p{White_Space}]$/u), CHARACTERS],

  lengths: [text(v.minLength(2), v.nonEmpty(), v.maxLength(3), v.maxLength(5)), ['a', 'éé', 'abc', 'abcd']],
  length: [text(v.length(2)), ['a', 'ab', 'abc']],
  empty: [text(v.empty()), ['', 'a']],
  codePoints: [text(v.minCodePoints(2), v.maxCodePoints(2)), ['😀', '😀😀', 'abc']],
  items: [v.pipe(v.array(integer), v.nonEmpty(), v.maxLength(2)), [[], [1], [1, 2, 3], [null], ['a']]],
  includesText: [v.pipe(v.array(v.string()), v.includes('a')), [[], ['a'], ['b', 'a'], ['ab']]],
  includesNumber: [v.pipe(v.array(v.number()), v.includes(1)), [[], [2, 1], [1.5]]],
  entries: [
    v.pipe(v.record(v.string(), integer), v.minEntries(1), v.maxEntries(1)),
    [{}, { a: 1 }, { a: 1, b: 2 }],
  ],

  integer: [integer, [...NUMBERS, 2 ** 53 + 2]],
  safeInteger: [number(v.safeInteger()), [1.5, 2 ** 53 - 1, 2 ** 53]],
  looserSecond: [number(v.minValue(2), v.gtValue(0), v.maxValue(4), v.ltValue(6)), NUMBERS],
  tighterSecond: [number(v.gtValue(0), v.minValue(2), v.ltValue(6), v.maxValue(4)), NUMBERS],
  sameLimit: [number(v.gtValue(0), v.minValue(0), v.maxValue(2), v.ltValue(2), v.finite()), NUMBERS],
  fractions: [number(v.minValue(0.5), v.maxValue(2.5)), NUMBERS],
  negativeFractions: [number(v.minValue(-1.5), v.maxValue(-0.5)), NUMBERS],
  openFractions: [number(v.gtValue(-0.5), v.ltValue(0.5)), NUMBERS],
  openAbove: [number(v.gtValue(0.5), v.ltValue(2.5)), NUMBERS],
  integerFractions: [number(v.gtValue(0.5), v.maxValue(2.5), v.integer()), NUMBERS],
  hugeLimits: [number(v.minValue(-Infinity), v.maxValue(Number.MAX_VALUE)), NUMBERS],
  multiples: [number(v.multipleOf(2), v.multipleOf(-3)), NUMBERS],
  halves: [number(v.multipleOf(0.5)), NUMBERS],
  oddStep: [number(v.multipleOf(2.5)), NUMBERS],
  integerStep: [v.pipe(integer, v.multipleOf(1.5)), NUMBERS],
  values: [number(v.values([1, 2, 2.5]), v.values([1, 2.5, 3])), NUMBERS],
  value: [number(v.value(1)), NUMBERS],
  notValues: [number(v.notValue(0), v.notValues([1.5, 2])), NUMBERS],
  notIntegers: [v.pipe(integer, v.notValues([0, 2])), NUMBERS],
  notText: [text(v.notValue('a'), v.notValues(['c'])), ['a', 'b', 'c']],
  onlyTrue: [v.pipe(v.boolean(), v.value(true)), [true, false]],

  numberChoices: [v.picklist([1, 2.5]), NUMBERS],
  integerChoices: [v.enum({ One: 1, Two: 2 }), NUMBERS],
  limitedChoices: [v.union([v.pipe(letters, v.minLength(2)), v.literal('c')]), CHOICES],
  nullableOption: [v.union([v.nullable(v.literal('a')), v.literal('c')]), CHOICES],
  integerOrText: [v.union([v.pipe(integer, v.minValue(1)), text(v.regex(/^\d+%$/))]), MIXED],
  exclusions: [
    v.union([
      v.pipe(integer, v.notValue(65), v.multipleOf(1), v.multipleOf(5)),
      text(v.notValue('a'), v.regex(/\w/), v.regex(/^\D/)),
    ]),
    MIXED,
  ],
  nullableUnion: [v.nullable(v.union([integer, text(v.isoDate())])), [1, '2024-01-31', 'a', null]],
  secondSchema: [v.pipe(v.string(), v.minLength(2), letters), CHOICES],
  afterUnknown: [v.pipe(v.unknown(), v.string()), CHOICES],

  nullable: [v.nullable(v.string()), CHOICES],
  nullableEnum: [v.nullable(letters), CHOICES],
  nullishEnum: [v.pipe(v.nullish(letters), v.description('Which.')), CHOICES],
  nullableLiteral: [v.nullable(v.literal(1)), CHOICES],
  nullableValues: [v.nullable(text(v.values(['a']), v.notValue('c'))), CHOICES],
  nullableFormat: [v.nullable(text(v.isoTimestamp())), [NOON, null, 'a']],
  nullGivesDefault: [v.nullish(letters, 'a'), CHOICES],
  nullBesideDefault: [v.optional(v.nullable(letters), 'a'), CHOICES],
  madeDefault: [v.optional(v.array(v.string()), () => ['a']), [MISSING, []]],
  exactOptional: [v.exactOptional(v.string(), 'a'), [MISSING, 'b']],
  nullsInList: [v.array(v.nullable(letters)), [['a', null], ['c']]],
  defaultsInList: [v.array(v.nullable(letters, 'a')), [['bb', null]]],
  nullsInMap: [v.record(v.string(), v.nullable(letters)), [{ a: null, b: 'a' }, { a: 'c' }]],
  defaultsInMap: [v.record(v.string(), v.nullish(letters, 'a')), [{ a: null }]],
  unknown: [v.unknown(), [null, 1, 'a', [null], { a: null }, MISSING]],
  unknownsInMap: [v.record(v.string(), v.any()), [{ a: null, b: [1] }]],
  object: [v.object({ a: v.optional(integer, 1), b: v.string() }), [{}, { b: '' }, { b: '', c: 1 }, null]],
  looseObject: [v.looseObject({ a: v.object({}) }), [{ a: { b: 1 }, c: null }, {}]],
};

/** Where the two differ, as the manual says: a schema, a value, and what the server makes of it. */
const UNLIKE = {
  astralLength: [text(v.maxLength(1)), '😀', '😀'],
  astralDot: [matching(/^.$/), '😀', '😀'],
  nullAsMissing: [v.optional(v.string(), 'a'), null, 'a'],
  missingAsNull: [v.nullable(v.string(), 'a'), MISSING, 'a'],
  nullDefault: [v.nullish(v.string(), null), MISSING, MISSING],
  strictObject: [v.strictObject({}), { a: 1 }, {}],
  listAsObject: [v.object({}), [], REFUSED],
  roundedStep: [number(v.multipleOf(0.1)), 0.3, 0.3],
  nearlyInteger: [integer, 1.0000000001, 1.0000000001],
  hugeInteger: [integer, 1e19, REFUSED],
  wholeTimestamp: [text(v.isoDateTime()), NOON, NOON],
  looseTimestamp: [text(v.isoTimestamp()), '2024-01-31 12:00:00+01', REFUSED],
  impossibleHost: [text(v.url()), 'http://300.0.0.1', 'http://300.0.0.1'],
  dayUnderRule: [text(v.isoDate(), celRule('self.getFullYear() > 2000', 'm')), '2023-02-31', REFUSED],
};

/** Rules, which valibot does not run: a schema, values that the server takes, and values that it refuses. */
const RULED = {
  timestamps: [
    v.pipe(
      v.array(v.object({ 'not-before': text(v.isoDate()) })),
      v.maxLength(9),
      celRule("self.all(x, x.not__dash__before > timestamp('2024-01-01T00:00:00Z'))", 'm'),
    ),
    [[{ 'not-before': '2024-01-31' }]],
    [[{ 'not-before': '2023-01-31' }]],
  ],
  bytes: [text(v.base64(), v.maxLength(8), celRule("self == b'a'", 'm')), ['YQ=='], ['Yg==']],
  immutableTime: [text(v.isoDateTime(), celRule('self == oldSelf', 'm')), ['2024-01-31T12:00'], ['a']],
  countedTimes: [
    v.pipe(v.array(text(v.isoDateTime())), celRule('size(self) < 2', 'm')),
    [['2024-01-31T12:00']],
    [[NOON, NOON]],
  ],
  oldDay: [text(v.isoDate(), celRule('oldSelf.getFullYear() > 2000', 'm')), ['2024-01-31'], ['a']],
  ruleOnEachOption: [
    v.union([
      v.pipe(integer, celRule('self < 2', 'm')),
      text(v.maxLength(9), celRule("self.endsWith('%')", 'm')),
    ]),
    [1, '10%'],
    [2, '10'],
  ],
  ruleOnChoices: [
    v.union([v.pipe(letters, celRule('size(self) == 2', 'm')), v.literal('c')]),
    ['bb', 'c'],
    ['a'],
  ],
  ruleOnNullableEnum: [
    v.pipe(v.array(v.nullable(v.pipe(letters, celRule("self.contains('b')", 'm')))), v.maxLength(999)),
    [['bb', null]],
    [['a']],
  ],
  ruleInMetadata: [
    v.pipe(
      integer,
      celRule('self > 0', 'm'),
      v.metadata({ 'x-kubernetes-validations': [{ rule: 'self < 2', message: 'm' }] }),
    ),
    [1],
    [0, 2],
  ],
};

const rows = Object.entries({ ...ALIKE, ...UNLIKE, ...RULED });
const names = { group: 'example.com', version: 'v1', scope: 'Cluster' } as const;

const Sample = defineKind({
  ...names,
  kind: 'Sample',
  spec: v.object(Object.fromEntries(rows.map(([name, [f]]) => [name, v.optional(v.object({ f }))]))),
  status: v.object({
    at: text(v.isoDateTime()),
    time: text(v.isoTime()),
    url: text(v.url()),
    mail: text(v.email()),
  }),
});

const SAMPLES = '/apis/example.com/v1/samples';

let plane: ControlPlane;
let admin: Admin;

async function applyCrd(crd: object) {
  await plane.kubectl(['apply', '--server-side', '--filename=-'], JSON.stringify(crd));
  await plane.untilCrdsAreServed();
}

beforeAll(async () => {
  plane = await ControlPlane.start(controlPlaneBinaries());
  admin = new Admin(plane.kubeconfig);
  await applyCrd(crdsOf(Sample).manifests[0]);
});
afterAll(() => plane?.stop());

const manifest = (kind: string, spec: object) => ({
  apiVersion: 'example.com/v1',
  kind,
  metadata: { name: 'a' },
  spec,
});

/** Only 422 is a verdict on the value. */
function asRefusal(error) {
  if (error.status?.code !== 422) throw error;
  return REFUSED;
}

const onServer = (name: string, f: unknown) =>
  admin
    .send('POST', `${SAMPLES}?dryRun=All`, manifest('Sample', { [name]: { f } }))
    .then(({ spec }) => spec[name].f, asRefusal);

function inValibot(schema, f: unknown) {
  const { success, output } = v.safeParse(v.object({ f: schema }), f === MISSING ? {} : { f });
  return success ? output.f : REFUSED;
}

test.each(Object.entries(ALIKE))(
  '%s: the server stores or refuses each value as valibot does',
  async (name, [schema, values]) => {
    const stored = await Promise.all(values.map(async (value) => [value, await onServer(name, value)]));
    expect(stored).toEqual(values.map((value) => [value, inValibot(schema, value)]));
  },
);

test.each(Object.entries(UNLIKE))(
  '%s: they differ as the manual says',
  async (name, [schema, value, stored]) => {
    expect(await onServer(name, value)).toEqual(stored);
    expect(inValibot(schema, value)).not.toEqual(stored);
  },
);

test.each(Object.entries(RULED))('%s: a rule judges its own field or option', async (name, [, good, bad]) => {
  for (const value of good) expect(await onServer(name, value)).toEqual(value);
  for (const value of bad) expect(await onServer(name, value)).toBe(REFUSED);
});

describe('after an upgrade from a CRD with formats', () => {
  test('a controller can write the status that it always wrote', async () => {
    await admin.send('POST', SAMPLES, manifest('Sample', {}));
    const write = (status) => admin.send('PATCH', `${SAMPLES}/a/status`, { status });
    await write({ at: new Date().toISOString(), time: '12:00:00', url: '/path', mail: 'a@localhost' });
    await write({ at: '2024-01-31T12:00', time: '12:00', url: 'https://example.com#top' });
    expect(await write({ time: 'noon' }).catch(asRefusal)).toBe(REFUSED);
  });

  test('a stored object stays writable', async ({ skip }) => {
    const { minor } = await admin.send('GET', '/version');
    skip(parseInt(minor) < 30, 'Before 1.30, the server also checks the fields that a write leaves alone.');
    const declare = (spec) =>
      crdsOf(defineKind({ ...names, kind: 'Stored', spec: v.object(spec) })).manifests[0];
    const formatted = (format) => text(v.metadata({ format }));
    const path = '/apis/example.com/v1/storeds';
    const stored = { at: NOON, mail: 'a@localhost', times: ['noon'], n: 1 };
    await applyCrd(
      declare({
        at: formatted('date-time'),
        mail: formatted('email'),
        times: v.array(v.string()),
        n: integer,
      }),
    );
    await admin.send('POST', path, manifest('Stored', stored));

    await applyCrd(
      declare({
        at: text(v.isoDateTime()),
        mail: text(v.email()),
        times: v.array(text(v.isoTime())),
        n: integer,
      }),
    );
    const edit = (spec) => admin.send('PATCH', `${path}/a?dryRun=All`, { spec }).catch(asRefusal);
    await expect.poll(() => edit({ mail: 'b@localhost' })).toBe(REFUSED);
    expect(await edit({ n: 2, at: '2025-01-31T12:00:00Z' })).toMatchObject({
      spec: { mail: stored.mail, n: 2 },
    });
    await admin.send('PATCH', `${path}/a`, { metadata: { finalizers: ['example.com/kept'] } });
    await admin.send('PATCH', `${path}/a/status`, { status: { observedGeneration: 1 } });
  });
});
