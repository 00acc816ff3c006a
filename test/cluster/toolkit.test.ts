// What a controller can count on, through the package's own testing kit and under its derived permissions.
import { join } from 'node:path';
import { Testing } from 'cdk8s';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { bundleOperator } from '../../toolkit/bundle/bundle.js';
import { kinds } from '../../toolkit/index.js';
import { OperatorInstall } from '../../toolkit/install/operator-install.js';
import { type TestCluster, type TestNamespace, startCluster } from '../../toolkit/testing/index.js';
import { applyInstall } from '../../toolkit/testing/install.js';
import { rigOf } from '../../toolkit/testing/rig.js';
import { ImportedGrafana, ImportedProxy, Widget, widgetOperator } from '../fixtures/widget.js';
import { checkConditions, condition } from '../support/conditions.js';
import { run, scratchFolder } from '../support/run.js';

const TOKEN = 'tok-12345678';
let cluster: TestCluster;
let bundle: string;

beforeAll(async () => {
  bundle = join(scratchFolder(), 'widget.mjs');
  await bundleOperator('test/fixtures/widget-main.ts', bundle);
  cluster = await startCluster({
    operator: widgetOperator,
    bundle,
    settings: { volume: 11, tags: ['a,b', '$(c)'], apiToken: TOKEN },
    manifests: ['dist/crds/opcito.org.yaml', 'dist/crds/gateway.example.com.yaml'],
  });
});

afterAll(() => cluster?.stop());

async function widget(spec: object, metadata = {}) {
  const here = await cluster.newNamespace();
  await here.create(Widget, { metadata: { name: 'w', ...metadata }, spec });
  return here;
}

const logOf = ({ namespace }: TestNamespace, msg?: string) =>
  cluster
    .operatorLog()
    .split('\n')
    .filter((line) => line.includes(`"${namespace}/w"`))
    .map((line) => JSON.parse(line))
    .filter((line) => (msg ?? line.msg) === line.msg);

const namesOf = async (here: TestNamespace, kind) =>
  (await here.list(kind)).map(({ metadata }) => metadata.name);
const configMaps = (...names: string[]) =>
  JSON.stringify(names.map((name) => ({ kind: 'ConfigMap', metadata: { name } })));

/** Makes the controller look at the Widget again, and resolves once it has. */
async function nudge(here: TestNamespace) {
  const before = logOf(here, 'pass').length;
  await here.patch(Widget, 'w', { metadata: { labels: { nudged: `${before}` } } });
  await expect.poll(() => logOf(here, 'pass').length).toBeGreaterThan(before);
}

/** The requests that the API server has had for these resources, apart from lists and watches. */
async function requestsFor(resources: string) {
  const lines = (await cluster.kubectl(['get', '--raw=/metrics'])).split('\n');
  const pattern = new RegExp(
    `^apiserver_request_total.*resource="(${resources})".*subresource="",verb="(APPLY|PATCH|GET)"`,
  );
  return lines.filter((line) => pattern.test(line));
}

describe('children', () => {
  test('they carry their own labels and annotations, and go when no longer listed', async () => {
    const metadata = { name: 'a', labels: { team: 'x' }, annotations: { note: 'y' } };
    const here = await widget({
      children: JSON.stringify([
        { kind: 'ConfigMap', metadata },
        false,
        { kind: 'ConfigMap', metadata: { name: 'b' } },
      ]),
    });
    checkConditions(await here.waitForReady(Widget, 'w'));
    await here.patch(kinds.ConfigMap, 'a', {
      metadata: { labels: { team: null }, annotations: { note: 'z' } },
    });
    await expect.poll(() => here.get(kinds.ConfigMap, 'a')).toMatchObject({ metadata });

    await here.patch(Widget, 'w', { spec: { children: configMaps('a') } });
    await here.waitForReady(Widget, 'w');
    expect(await here.list(kinds.ConfigMap)).toMatchObject([
      { metadata: { name: 'a', labels: expect.not.objectContaining({ team: 'x' }) } },
    ]);
  });

  test.each([
    ['wait', 'Waiting'],
    ['throw', 'ReconcileError'],
    ['give up', 'Hopeless'],
  ])('a pass that does %j before it applies prunes nothing', async (does, reason) => {
    const here = await widget({ children: configMaps('a') });
    await here.waitForReady(Widget, 'w');
    await here.patch(Widget, 'w', { spec: { does, children: '[]' } });
    checkConditions(await here.waitForReason(Widget, 'w', reason));
    expect(await namesOf(here, kinds.ConfigMap)).toEqual(['a']);
    await here.patch(Widget, 'w', { spec: { does: 'nothing' } });
    expect((await here.waitForReady(Widget, 'w')).status.conditions).toHaveLength(1);
    expect(await namesOf(here, kinds.ConfigMap)).toEqual([]);
  });

  test('an apply after one that pruned is refused', async () => {
    const here = await widget({ does: 'apply twice' });
    expect(condition(await here.waitForReason(Widget, 'w', 'InvalidChild')).message).toContain(
      'prune: false',
    );
  });

  test("a former owner's child that is still being deleted is made again once it has gone", async () => {
    const here = await widget({ children: configMaps('a') });
    await here.waitForReady(Widget, 'w');
    await here.patch(kinds.ConfigMap, 'a', { metadata: { finalizers: ['example.com/hold'] } });
    await here.delete(Widget, 'w');
    await here.waitFor(kinds.ConfigMap, 'a', ({ metadata }) => metadata.deletionTimestamp);
    await here.create(Widget, { metadata: { name: 'w' }, spec: { children: configMaps('a') } });
    await here.waitForReason(Widget, 'w', 'Progressing');
    await here.patch(kinds.ConfigMap, 'a', { metadata: { finalizers: null } });
    await here.waitForReady(Widget, 'w');
  });

  test('constructs get selectors of their own, and their readiness rolls up', async () => {
    const here = await widget({ does: 'construct' });
    await here.create(Widget, { metadata: { name: 'other' }, spec: { does: 'construct' } });
    for (const name of ['w', 'other']) await here.waitForReason(Widget, name, 'Progressing');
    const selectors = (await here.list(kinds.Service)).map(({ spec }) => JSON.stringify(spec.selector));
    expect(new Set(selectors).size).toBe(2);

    await here.markPodsReady();
    await here.waitFor(Widget, 'w', (object) =>
      condition(object).message.includes('Waiting for the Grafana'),
    );
    for (const name of await namesOf(here, ImportedGrafana))
      await here.patchStatus(ImportedGrafana, name, { observedGeneration: 1 });
    await here.waitForReady(Widget, 'w');
  });

  test('values that the server stores in another form cost no request, also after a restart', async () => {
    const quota = {
      kind: 'ResourceQuota',
      metadata: { name: 'q' },
      spec: { hard: { cpu: '0.5', memory: '2048Mi' }, scopes: [] },
    };
    const map = {
      kind: 'ConfigMap',
      metadata: { name: 'c', annotations: {} },
      data: { empty: '' },
      binaryData: {},
    };
    const all = [
      await widget({ children: JSON.stringify([quota, map]) }),
      await widget({ does: 'construct' }),
    ];
    await all[0].waitForReady(Widget, 'w');
    await all[1].waitForReason(Widget, 'w', 'Progressing');
    const before = await requestsFor('resourcequotas|configmaps|services|grafana|deployments');
    await cluster.restartOperator();
    for (const here of [...all, ...all]) await nudge(here);
    const applies = (lines: string[]) => lines.filter((line) => line.includes('APPLY'));
    expect(applies(await requestsFor('resourcequotas|configmaps|services|grafana|deployments'))).toEqual(
      applies(before),
    );
  });

  test('a generated value is made once, and the rest of its Secret is still repaired', async () => {
    const here = await widget({ does: 'generate' });
    await here.waitForReady(Widget, 'w');
    const { data } = await here.get(kinds.Secret, 'login');
    await here.patch(kinds.Secret, 'login', { metadata: { labels: null }, stringData: { user: 'you' } });
    await expect.poll(async () => (await here.get(kinds.Secret, 'login')).data).toEqual(data);
    await here.patch(kinds.Secret, 'login', { data: { user: null } });
    await expect.poll(async () => (await here.get(kinds.Secret, 'login')).data).toEqual(data);
  });

  test.each([
    [[{ kind: 'Job', metadata: { name: 'j' } }], 'UndeclaredKind', /Job.*"owns"/],
    [
      [{ kind: 'ConfigMap', metadata: { name: 'c', namespace: 'default' } }],
      'InvalidChild',
      /cannot be in default/,
    ],
    [JSON.parse(configMaps('c', 'c')), 'InvalidChild', /listed twice/],
    [[{ kind: 'ConfigMap', metadata: { name: 'Bad Name' } }], 'WriteRejected', /RFC 1123/],
  ])('%j is refused with its cause', async (children, reason, message) => {
    const here = await widget({ children: JSON.stringify(children) });
    expect(condition(await here.waitForReason(Widget, 'w', reason)).message).toMatch(message);
    expect(await namesOf(here, kinds.ConfigMap)).toEqual([]);
  });
});

describe('reads', () => {
  test.each([
    [kinds.Secret, 'login', btoa],
    [kinds.ConfigMap, 'shared', String],
  ])('the creation, change and deletion of %o each reconcile its reader', async (kind, name, encode) => {
    const here = await widget({ does: 'read', reads: `${kind.kind}/${name}` });
    const sees = (value: string) => here.waitFor(Widget, 'w', ({ status }) => status.saw === value);
    await sees('nothing');
    await here.create(kind, { metadata: { name }, data: { value: encode('one') } });
    await sees(encode('one'));
    await here.patch(kind, name, { data: { value: encode('two') } });
    await sees(encode('two'));
    await here.delete(kind, name);
    await sees('nothing');
  });

  test('a controller that reads its own new child hears of it', async () => {
    const here = await widget({ does: 'read its child' });
    expect(condition(await here.waitForReady(Widget, 'w')).reason).toBe('Available');
  });

  test('a Secret is fetched once, and one that nobody reads is never fetched and wakes nobody', async () => {
    const here = await widget({ does: 'read', reads: 'Secret/mine' });
    await here.create(kinds.Secret, { metadata: { name: 'mine' }, data: { value: 'YQ==' } });
    await here.waitFor(Widget, 'w', ({ status }) => status.saw === 'YQ==');
    const [requests, passes] = [await requestsFor('secrets'), logOf(here, 'pass').length];
    await here.create(kinds.Secret, { metadata: { name: 'theirs' } });
    await nudge(here);
    expect([await requestsFor('secrets'), logOf(here, 'pass').length]).toEqual([requests, passes + 1]);
  });

  test.each([
    ['Pod/p', 'UndeclaredKind', /Pod of v1 without declaring it.*"reads"/],
    ['ConfigMap/other', 'ReconcileError', /may not read the ConfigMap "other"/],
  ])('%s is out of bounds', async (reads, reason, message) => {
    const here = await widget({ does: 'read', reads });
    expect(condition(await here.waitForReason(Widget, 'w', reason)).message).toMatch(message);
  });
});

describe('how a pass ends', () => {
  test('an exception is shown, logged once with its stack, and tried again within the limit', async () => {
    const here = await widget({ does: 'throw' });
    expect(condition(await here.waitForReason(Widget, 'w', 'ReconcileError')).message).toBe(
      'out of %s cheese',
    );
    // Without `maxBackoff`, this many would take longer than the poll allows.
    await expect.poll(() => logOf(here, 'pass').length).toBeGreaterThan(18);
    expect(logOf(here, 'out of %s cheese')).toMatchObject([
      { level: 'error', err: { stack: expect.stringMatching(/RangeError.*\n +at .*reconcile/) } },
    ]);
    expect(await here.list(kinds.Event)).toMatchObject([{ type: 'Warning', reason: 'ReconcileError' }]);

    await here.delete(Widget, 'w', { wait: false });
    await here.waitFor(Widget, 'w', (object) => condition(object).message === 'cannot clean up');
    await here.patch(Widget, 'w', { spec: { does: 'nothing' } });
    await here.waitForDeletion(Widget, 'w');
    expect(logOf(here, 'finalized')).toHaveLength(1);
  });

  test.each([
    ['give up', 'Hopeless', ['Ready', 'Stalled']],
    ['stamp', 'Reconciled', ['Ready']],
  ])('a controller that does %j runs once for each change', async (does, reason, types) => {
    const here = await widget({ does });
    const { status } = await here.waitForReason(Widget, 'w', reason);
    expect(status.conditions.map(({ type }) => type)).toEqual(types);
    await (await widget({})).waitForReady(Widget, 'w');
    expect(logOf(here, 'pass')).toHaveLength(1);
  });

  test('a cleanup that returns because of a shutdown keeps the finalizer', async () => {
    const here = await widget({ does: 'linger' });
    await here.waitForReady(Widget, 'w');
    await here.delete(Widget, 'w', { wait: false });
    await expect.poll(() => logOf(here, 'lingering')).toHaveLength(1);
    await cluster.stopOperator();
    expect((await here.patch(Widget, 'w', { spec: { does: 'nothing' } })).metadata.finalizers).toEqual([
      'widget-operator/widget',
    ]);
    await cluster.restartOperator();
    await here.waitForDeletion(Widget, 'w');
  });

  test('an operator that starts late still finalizes what is in a deleted namespace', async () => {
    const here = await widget({ children: configMaps('a') });
    await here.waitForReady(Widget, 'w');
    await cluster.stopOperator();
    await cluster.kubectl(['delete', 'namespace', here.namespace, '--wait=false']);
    await here.waitFor(Widget, 'w', ({ metadata }) => metadata.deletionTimestamp);
    await cluster.restartOperator();
    await here.waitForDeletion(Widget, 'w');
    expect(logOf(here, 'finalized')).toHaveLength(1);
  });

  test('passes that it asks for are not taken for a loop', async () => {
    const here = await widget({ does: 'poll' });
    await expect.poll(() => logOf(here, 'pass').length).toBeGreaterThan(15);
    expect(condition(await here.get(Widget, 'w')).reason).toBe('Reconciled');
    await here.delete(Widget, 'w');
  });

  test('the signal aborts at the timeout, when the Lease is lost, and at shutdown', async () => {
    const here = await widget({ does: 'hang' });
    await here.waitForReason(Widget, 'w', 'TimedOut');
    await expect.poll(() => logOf(here, 'pass').length).toBe(2);
    const taken = JSON.stringify({ spec: { holderIdentity: 'other', leaseDurationSeconds: 1 } });
    await cluster.kubectl([
      'patch',
      'lease',
      'widget-operator',
      '-n',
      'widget-operator',
      '--type=merge',
      '-p',
      taken,
    ]);
    await expect.poll(() => logOf(here, 'pass').length).toBe(3);
    await cluster.restartOperator();
    expect(logOf(here, 'aborted').map(({ why }) => why)).toEqual([
      expect.stringContaining('within 5 s'),
      expect.stringContaining('no longer the leader'),
      expect.stringContaining('shutting down'),
    ]);
    await here.patch(Widget, 'w', { spec: { does: 'nothing' } });
  });
});

test('a controller sees its settings, and only the annotations that it declares', async () => {
  const here = await widget(
    { does: 'introspect' },
    { annotations: { 'example.com/note': 'kept', other: 'dropped' } },
  );
  expect(JSON.parse((await here.waitForReady(Widget, 'w')).status.saw)).toEqual([
    { greeting: 'hello', volume: 11, tags: ['a,b', '$(c)'], apiToken: TOKEN },
    { 'example.com/note': 'kept' },
  ]);
});

test('settings are flags, with help and a clear error', async () => {
  expect((await run(process.execPath, [bundle, '--help'])).stdout).toMatch(
    /--greeting <value> +\(default: "hello"\)\n +--volume <number> +\(required\)/,
  );
  for (const args of [[], ['--volume=loud']]) {
    expect(await run(process.execPath, [bundle, ...args])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("'--volume' is invalid"),
    });
  }
});

describe('a secret setting', () => {
  const VARIABLE = 'OPERATOR_SETTING_API_TOKEN';

  test('shows in no argument, condition, Event or log line', async () => {
    const here = await widget({ does: 'leak' });
    expect(condition(await here.waitForReason(Widget, 'w', 'Leaked')).message).toBe('It is [redacted].');
    await expect.poll(() => here.list(kinds.Event)).toMatchObject([{ message: 'It is [redacted].' }]);
    expect(logOf(here, 'leaking')[0].said).toBe('It is [redacted].');
    await expect
      .poll(() => cluster.operatorLog())
      .toContain('Nothing awaited this failure: It is [redacted].');
    expect(cluster.operatorLog() + rigOf(cluster).operator.args.join()).not.toContain(TOKEN);
  });

  test('has a variable and no flag, and neither help nor an error shows a value', async () => {
    const start = (arg: string, env = {}) => run(process.execPath, [bundle, '--volume=1', arg], { env });
    const [help, flag, short] = await Promise.all([
      start('--help'),
      start(`--api-token=${TOKEN}`),
      start('--greeting=hi', { [VARIABLE]: 'tok-123' }),
    ]);
    expect(help.stdout).toContain(`${VARIABLE}  for the API\n`);
    expect(flag).toMatchObject({ code: 1, stderr: expect.stringContaining(`or export ${VARIABLE}`) });
    expect(short).toMatchObject({ code: 1, stderr: expect.stringContaining(`${VARIABLE} is invalid`) });
    expect(help.stdout + flag.stderr + short.stderr).not.toMatch(/tok-123|trial-token|--api-token/);
  });

  test('comes from the Secret that an install names, unless something stands in for that', async () => {
    const chart = Testing.chart();
    const { namespace } = new OperatorInstall(chart, 'install', {
      operator: widgetOperator,
      image: 'widget:1',
      crds: false,
      settings: { volume: 1 },
      secretSettings: { apiToken: { name: 'api', key: 'token' } },
    });
    const deployment = chart.toJson().filter(({ kind }) => kind === 'Deployment');
    const valueWith = async (more = [], standIns = {}) =>
      (await applyInstall(rigOf(cluster).plane, [...deployment, ...more], standIns)).env[VARIABLE];
    await expect(valueWith()).rejects.toThrow(`export ${VARIABLE}`);
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { namespace, name: 'api' } };
    expect(await valueWith([{ ...secret, stringData: { token: 'stored' } }])).toBe('stored');
    expect(await valueWith([], { [VARIABLE]: 'exported' })).toBe('exported');
  });
});

test('a class from cdk8s import can be reconciled', async () => {
  await cluster.create(ImportedProxy, { metadata: { name: 'p' }, spec: { replicas: 7 } });
  expect(condition(await cluster.waitForReason(ImportedProxy, 'p', 'Counted')).message).toBe('It wants 7.');
});
