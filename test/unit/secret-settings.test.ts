// A secret setting, from its declaration through the install to the controller.
import { Testing } from 'cdk8s';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { textOf } from '../../toolkit/define/settings.js';
import { defineController, defineOperator, kinds, secret } from '../../toolkit/index.js';
import { OperatorInstall } from '../../toolkit/install/operator-install.js';
import { readSettings } from '../../toolkit/process/settings.js';
import { runPass, startCluster } from '../../toolkit/testing/index.js';
import { compileErrors } from '../support/compile.js';
import { example } from '../support/docs.js';

const TOKEN = 'tok-12345678';
const VARIABLE = 'OPERATOR_SETTING_API_TOKEN';
const ref = { name: 'registry', key: 'token' };

const operatorWith = (apiToken, more = {}) =>
  defineOperator({
    name: 'test',
    controllers: [
      defineController(kinds.ConfigMap, { settings: { apiToken }, reconcile: () => undefined, ...more }),
    ],
  });

function containerOf(operator, props = {}) {
  const chart = Testing.chart();
  new OperatorInstall(chart, 'install', { operator, image: 'test:1', ...props });
  return chart.toJson().find(({ kind }) => kind === 'Deployment').spec.template.spec.containers[0];
}

const read = (apiToken, text?: string, flags = {}) => readSettings({ apiToken }, flags, { [VARIABLE]: text });

describe('the install', () => {
  describe.each([
    ['secret(...)', secret(v.string())],
    ['v.optional(secret(...))', v.optional(secret(v.string()), 'fallback')],
    ['secret(v.optional(...))', secret(v.optional(v.string(), 'fallback'))],
    ['v.pipe(secret(...), ...)', v.pipe(secret(v.string()), v.minLength(3))],
  ])('of %s', (_, schema) => {
    test('names the Secret in a variable, and has no argument for it', () => {
      const { args, env } = containerOf(operatorWith(schema), { secretSettings: { apiToken: ref } });
      expect(env).toContainEqual({ name: VARIABLE, valueFrom: { secretKeyRef: ref } });
      expect(args.join()).not.toMatch(/token|fallback/);
    });

    test('refuses a value in the open, without quoting it', () => {
      const synthesize = () => containerOf(operatorWith(schema), { settings: { apiToken: TOKEN } });
      expect(synthesize).toThrow('secretSettings.apiToken');
      expect(synthesize).not.toThrow(TOKEN);
    });
  });

  test('needs a Secret only for a required setting of a controller that runs', () => {
    expect(() => containerOf(operatorWith(secret(v.string())))).toThrow('secretSettings.apiToken');
    const idle = defineController(kinds.Secret, { reconcile: () => undefined });
    const [optional] = operatorWith(secret(v.string()), { optional: true }).controllers;
    for (const operator of [
      operatorWith(v.optional(secret(v.string()))),
      defineOperator({ name: 'test', controllers: [idle, optional] }),
    ])
      expect(JSON.stringify(containerOf(operator))).not.toContain(VARIABLE);
  });

  test('takes any setting from a Secret, but not an unknown one or one that it also has a value for', () => {
    const operator = operatorWith(v.string());
    const secretSettings = { apiToken: ref };
    expect(containerOf(operator, { secretSettings }).env.at(-1).name).toBe(VARIABLE);
    expect(() => containerOf(operator, { secretSettings, settings: { apiToken: 'a' } })).toThrow('in both');
    expect(() => containerOf(operator, { secretSettings: { other: ref } })).toThrow('which is no setting');
  });
});

test.each([
  v.object({ password: secret(v.string()) }),
  v.optional(v.array(secret(v.string()))),
  v.record(v.string(), v.union([v.number(), secret(v.string())])),
])('setting %# is refused, since only a part of it is secret', (schema) => {
  expect(() => operatorWith(schema)).toThrow('Put secret() around its whole schema');
});

describe('the process', () => {
  test.each([
    [v.string(), '{"not": "parsed"}'],
    [v.string(), ' spaces stay '],
    [v.number(), 7],
    [v.optional(v.boolean(), true), false],
    [v.picklist(['one', 'two']), 'two'],
    [v.union([v.number(), v.string()]), '5'],
    [v.array(v.string()), ['a,b', '1']],
    [v.object({ user: v.string() }), { user: 'me' }],
  ])('reads setting %# from its variable, with or without a final line break', (schema, value) => {
    for (const end of ['', '\n', '\r\n'])
      expect(read(schema, textOf(schema, value) + end).settings).toEqual({ apiToken: value });
  });

  test('leaves a value of several lines as it is', () => {
    expect(read(secret(v.string()), 'a\nb\n').settings).toEqual({ apiToken: 'a\nb\n' });
  });

  test('prefers a flag, whose value it does not mask', () => {
    expect(read(v.string(), TOKEN, { apiToken: 'open' })).toEqual({
      settings: { apiToken: 'open' },
      concealed: [],
    });
  });

  test('masks each string of a value, what the schema makes of it, and a secret default', () => {
    const login = v.object({ keys: v.array(v.pipe(v.string(), v.toUpperCase())) });
    expect(read(login, '{"keys":["first-key"]}').concealed).toEqual(
      expect.arrayContaining(['first-key', 'FIRST-KEY']),
    );
    expect(read(secret(v.optional(v.string(), TOKEN))).concealed).toEqual([TOKEN]);
  });

  test.each([
    [secret(v.string()), undefined, `or export ${VARIABLE}`],
    [v.number(), TOKEN, 'it fails the check "number"'],
    [
      v.pipe(
        v.string(),
        v.url(({ input }) => `${input} is bad`),
      ),
      TOKEN,
      'the check "url"',
    ],
    [v.array(v.string()), TOKEN, 'expects Array as JSON'],
    [v.object({ port: v.number() }), `{"port":"${TOKEN}"}`, 'its field port fails'],
    [v.object({ port: v.number() }), `{"a":"${TOKEN}"}`, 'expects "port"'],
    [v.strictObject({}), `{"${TOKEN}":1}`, 'strict_object'],
    [v.record(v.string(), v.number()), `{"${TOKEN}":"a"}`, 'a part of it fails'],
    [
      v.pipe(
        v.string(),
        v.transform((text) => BigInt(text)),
      ),
      TOKEN,
      'throws an exception',
    ],
  ])('error %# names the variable and the flaw, and not the value', (schema, text, flaw) => {
    expect(() => read(schema, text)).toThrow(VARIABLE);
    expect(() => read(schema, text)).toThrow(flaw);
    expect(() => read(schema, text)).not.toThrow(TOKEN);
  });
});

describe('the testing kit', () => {
  test('runPass takes it by value, and masks it', async () => {
    const seen = [];
    const operator = operatorWith(secret(v.string()), {
      reconcile(_, ctx) {
        seen.push(ctx.settings.apiToken);
        return ctx.notReady('Refused', `It refused ${ctx.settings.apiToken}.`);
      },
    });
    const settings = { apiToken: `${TOKEN}\n` };
    const { ready } = await runPass(operator, kinds.ConfigMap, { metadata: { name: 'a' } }, { settings });
    expect([seen, ready.message]).toEqual([[TOKEN], 'It refused [redacted].']);
  });

  test('startCluster asks for a missing one before it starts anything', async () => {
    await expect(
      startCluster({ operator: operatorWith(secret(v.string())), bundle: 'package.json' }),
    ).rejects.toThrow('Bad setting apiToken: It is required.');
  });
});

test('the types keep it out of the settings of an install, and ask a test for it', () => {
  const program = (statement: string) => `
    import { defineController, defineOperator, kinds, secret } from 'cdk8s-tictactoe/operator';
    import { runPass, startCluster } from 'cdk8s-tictactoe/testing';
    import * as v from 'valibot';
    import { OperatorInstall } from '../../toolkit/install/operator-install.js';
    const settings = {
      url: v.string(),
      plain: secret(v.string()),
      piped: v.pipe(secret(v.string()), v.minLength(1)),
      inner: v.optional(secret(v.number())),
      outer: secret(v.optional(v.string())),
    };
    const maps = defineController(kinds.ConfigMap, { settings, reconcile: (_, ctx) => void ctx.settings.plain.length });
    const operator = defineOperator({ name: 'a', controllers: [maps] });
    ${statement}`;
  const install = (more: string) =>
    program(`new OperatorInstall(null!, 'a', { operator, settings: { url: '', ${more} } });`);
  const all = "{ url: '', plain: '', piped: '', inner: 1 }";
  const cases = [
    [example('toolkit', 'secret'), /^$/],
    [install(''), /^$/],
    ...['plain', 'piped', 'inner', 'outer'].map((name) => [install(`${name}: null!`), `'${name}'`]),
    [program(`void startCluster({ operator, settings: ${all} });`), /^$/],
    [program(`void runPass(operator, kinds.ConfigMap, null!, { settings: ${all} });`), /^$/],
    [program("void startCluster({ operator, settings: { url: '', piped: '' } });"), "'plain'"],
    [program(`void startCluster({ operator, settings: { ...${all}, inner: '' } });`), "'number'"],
  ] as [string, string | RegExp][];
  const errors = compileErrors(cases.map(([source]) => source));
  for (const [index, [source, expected]] of cases.entries())
    expect(errors[index].join(), source).toMatch(expected);
});
