// `cdk8s-tictactoe/testing` against controllers with planted bugs. The explorer is never told where to look.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Duration } from 'cdk8s';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { bundleOperator } from '../../toolkit/bundle/bundle.js';
import { kinds } from '../../toolkit/index.js';
import { type Scenario, type TestCluster, startCluster } from '../../toolkit/testing/index.js';
import { KINDS, operator } from '../planted/operator.js';
import { scratchFolder } from '../support/run.js';

const outside = scratchFolder();
const bundle = join(scratchFolder(), 'operator.mjs');
let cluster: TestCluster;

beforeAll(async () => {
  await bundleOperator('test/planted/main.ts', bundle);
  cluster = await startCluster({ operator, bundle, settings: { outside }, timeout: Duration.seconds(15) });
});

afterAll(() => cluster?.stop());

const create = (kind) => (run) => run.create(kind, { metadata: { name: 'a' } });
const source = (text: string) => (run) =>
  run.create(kinds.ConfigMap, { metadata: { name: 'source' }, data: { text } });
const withSource = (kind) => (run) => source('old')(run).then(() => create(kind)(run));
const messageOf = (promise: Promise<unknown>) =>
  promise.then(
    () => 'It did not fail.',
    ({ message }) => message,
  );
const finding = (scenario: Scenario) =>
  messageOf(cluster.explore({ progress: () => undefined, ordered: true, ...scenario }));

describe('the explorer finds', () => {
  test('a step that is not crash-safe, and its plan replays that', async () => {
    const steps = { create: create(KINDS.HalfDone) };
    const message = await finding({ steps });
    expect(message).toMatch(/fault: kill after write 1 in create \(\w+ configmaps/);
    expect(message).toMatch(/ConfigMap second: expected .*, found nothing/);

    const replay = JSON.parse(/replay: (.*)/.exec(message)[1]);
    expect((await finding({ steps, replay })).split('{')[0]).toBe(message.split('{')[0]);
  });

  test('a decision on a stale read', async () => {
    const release = async (run) => {
      await run.patch(kinds.ConfigMap, 'source', { data: { text: 'new' } });
      // Time for the first change to arrive, unless it is held back.
      await new Promise((resolve) => setTimeout(resolve, 300));
      await run.patch(KINDS.StaleRead, 'a', { spec: { revision: 2 } });
    };
    const message = await finding({
      steps: { source: source('old'), create: create(KINDS.StaleRead), release },
    });
    expect(message).toContain('fault: delay the watch of configmaps in release');
    expect(message).toContain('StaleRead a.status.value: expected "2:new", found "2:old"');
  });

  test('a missed delete', async () => {
    const remove = (run) => run.delete(kinds.ConfigMap, 'source');
    const message = await finding({
      steps: { create: withSource(KINDS.MissedDelete), remove, replace: source('new') },
    });
    expect(message).toContain('fault: hold the watch of configmaps across remove and replace');
    expect(message).toContain('MissedDelete a.status.value: expected "new", found "old"');
  });

  test('a leaked outside resource', async () => {
    const files = ({ namespace }) => readdirSync(join(outside, namespace));
    const message = await finding({ steps: { create: create(KINDS.Leak) }, outside: files });
    expect(message).toContain('fault: conflict on write 2 in create (PATCH leaks/a/status)');
    expect(message).toMatch(/outside\.1: expected nothing, found "/);
  });

  test('a regenerated password', async () => {
    const message = await finding({ steps: { create: create(KINDS.Password) } });
    expect(message).toContain('fault: kill after write 1 in create');
    expect(message).toContain(
      'new values for the generated Secret login.data.password: expected at most 0, found 1',
    );
  });

  test('a status that every pass changes', async () => {
    const message = await finding({ steps: { create: create(KINDS.HotStatus) } });
    expect(message).toContain('fault: restart after create');
    expect(message).toContain('changed HotStatus a.status.value');
  });

  test('a loop of writes', async () => {
    const message = await finding({ steps: { create: create(KINDS.HotLoop) } });
    expect(message).toMatch(
      /no fault at all[^]*did not come to rest[^]*PATCH hotloops\/a\/status, \d+ times/,
    );
  });

  test('a child that is deleted and made again', async () => {
    const message = await finding({ steps: { create: create(KINDS.Churn) } });
    expect(message).toContain('creates of configmaps: expected at most 2, found 3');
    expect(message).toContain('deletes of configmaps: expected at most 0, found 1 (configmaps/late)');
  });

  test('a missing permission', async () => {
    const message = await finding({ steps: { create: create(KINDS.Unpermitted) } });
    expect(message).toMatch(/lacked a permission[^]*Missing permissions:\n.*"viewers" is forbidden/);
  });

  test('nothing in a sound controller, and reports what was generated and never used', async () => {
    const lines = [];
    const progress = (line) => lines.push(line);
    const report = await cluster.explore({ steps: { create: create(KINDS.Sound) }, progress });
    expect(report.untried).toEqual([]);
    expect(report.survived).toEqual(
      expect.arrayContaining([
        ...['kill after', 'lose the reply to', 'conflict on', '500 on'].map(
          (fault) => `${fault} write 2 in create`,
        ),
        'hold the watch of sounds across final delete and re-create',
        'restart after create',
      ]),
    );
    expect(lines.filter((line) => line.endsWith(': ok'))).toHaveLength(report.survived.length);
    expect(report.generated).toContain('Secret login.data.password');
    // The other controllers' ConfigMaps and RoleBindings are unused too, but nothing that comes with a kind in use.
    expect(report.unusedPermissions).toContain('create jobs.batch');
    expect(report.unusedPermissions).toContain('create configmaps');
    expect(
      report.unusedPermissions.filter((each) => /secrets|events|planted|^(get|list|watch)/.test(each)),
    ).toEqual([]);
  });
});

test('a time limit leaves faults untried', async () => {
  const scenario = {
    steps: { create: create(KINDS.Sound) },
    timeLimit: Duration.millis(1),
    progress: () => undefined,
  };
  const { survived, untried } = await cluster.explore(scenario);
  expect(survived).toHaveLength(1);
  expect(untried.length).toBeGreaterThan(10);
});

test.each([
  [{ steps: {} }, 'has no steps'],
  [{ steps: { 're-create': create(KINDS.Sound) } }, 'Give yours another name'],
  [{ steps: { create: create(KINDS.Sound) }, concurrency: 0 }, 'Give a whole number from 1'],
  [{ steps: { unrelated: source('text') } }, 'The operator did nothing'],
  [{ steps: { create: create(kinds.Namespace) } }, 'Put run.namespace in its name'],
  [{ steps: { create: create(KINDS.Sound) }, replay: 'flood' }, 'It has:\n  kill after write 1 in create'],
])('the scenario %# is refused with the reason', async (scenario, reason) => {
  expect(await finding(scenario)).toContain(reason);
});

test("a failed wait shows the conditions, the Events and the operator's log", async () => {
  const run = await cluster.newNamespace();
  await run.create(KINDS.Sound, { metadata: { name: 'a' }, spec: { revision: -1 } });
  const message = await messageOf(run.waitForReady(KINDS.Sound, 'a'));
  expect(message).toContain(`Gave up waiting for Sound ${run.namespace}/a to be ready.`);
  expect(message).toContain('Ready=False Negative: Raise spec.revision.');
  expect(message).toContain('Warning Refused: The revision was not used.');
  expect(message).toContain('Met a negative revision');
});

test('a misspelt field, a missing object and a kind without a CRD are errors', async () => {
  await expect(
    cluster.create(KINDS.Sound, { metadata: { name: 'a' }, spec: { revison: 1 } }),
  ).rejects.toThrow('unknown field');
  await expect(cluster.delete(KINDS.Sound, 'none')).rejects.toThrow('not found');
  const unknown = { ...KINDS.Sound, apiVersion: 'none.example.com/v1' };
  await expect(cluster.get(unknown, 'a')).rejects.toThrow("Is the kind's CRD installed?");
});

test('an operator that was not built is refused before anything starts', async () => {
  await expect(startCluster({ operator, bundle: join(outside, 'none.mjs') })).rejects.toThrow(
    'npm run build',
  );
});

test('the namespaces that an install serves are made for it', async () => {
  const small = await startCluster({ operator, bundle, settings: { outside }, watchNamespaces: ['team'] });
  onTestFinished(() => small.stop());
  await small.create(KINDS.Sound, { metadata: { name: 'a', namespace: 'team' } });
  const { metadata } = await small.waitForReady(KINDS.Sound, { name: 'a', namespace: 'team' });
  expect(metadata.namespace).toBe('team');
});

test('stopping leaves nothing behind', async () => {
  await cluster.stop();
  expect(existsSync(cluster.kubeconfig)).toBe(false);
});
