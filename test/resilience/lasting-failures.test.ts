// Failures that go on are reported with their cause, and heal by themselves.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { OPERATOR_BUNDLE } from '../../cli/local-cluster/install.js';
import { kinds } from '../../toolkit/index.js';
import { useCluster } from '../support/game-cluster.js';
import { condition } from '../support/conditions.js';
import { LINE, SEEDED, after } from '../support/games.js';
import { manifestsIn } from '../support/manifests.js';
import { scratchFolder } from '../support/run.js';
import { GAMES, PROXIES } from '../support/table.js';

const cluster = useCluster();

afterEach(() => cluster.stopOperators());

const removeFromCrd = (crd: string, ...paths: string[]) =>
  cluster.kubectl([
    'patch',
    'crd',
    crd,
    '--type=json',
    '-p',
    JSON.stringify(paths.map((path) => ({ op: 'remove', path: `/spec/versions/0/${path}` }))),
  ]);

const errorsOf = (operator) =>
  operator
    .logLines()
    .filter(({ level }) => level === 'error')
    .map(({ msg }) => msg);

test('a CRD with no status subresource is reported as outdated, and everything catches up after the upgrade', async () => {
  const table = await cluster.table();
  await removeFromCrd('tictactoes.earayu.github.io.earayu.github.io', 'subresources');
  await table.game('g', SEEDED);
  await table.move('g', 'm1', LINE[0]);
  const operator = await cluster.operator();
  await expect.poll(() => operator.metrics('operator_failing_objects')).toEqual([1]);
  const message = expect.stringMatching(/CRD tictactoes\.\S+ is outdated: it has no status subresource/);
  expect(errorsOf(operator)).toEqual([message]);
  expect(await table.list(kinds.Event)).toMatchObject([{ reason: 'OutdatedCrd', message }]);
  expect((await operator.metrics('controller_runtime_reconcile_errors_total'))[0]).toBeGreaterThan(0);

  await cluster.kubectl('apply -k dist/crds');
  await table.expectSettled('g', after(1));
  await expect.poll(() => operator.metrics('operator_failing_objects')).toEqual([0]);
});

test("under the first release's MyProxy CRD it works, says what is dropped, and catches up", async () => {
  const table = await cluster.table();
  const status = 'schema/openAPIV3Schema/properties/status/properties';
  await removeFromCrd(
    'myproxies.gateway.example.com',
    'subresources/scale',
    `${status}/replicas`,
    `${status}/selector`,
  );
  const operator = await cluster.operator();
  await table.create(PROXIES, { metadata: { name: 'p' }, spec: { replicas: 0 } });
  await table.waitForReason(PROXIES, 'p', 'Available');
  await expect
    .poll(() => errorsOf(operator))
    .toEqual([expect.stringContaining('outdated: it does not keep status.replicas')]);
  await expect.poll(() => operator.metrics('operator_failing_objects')).toEqual([1]);
  expect(
    (await table.list(kinds.Event)).filter(({ type }) => type === 'Warning').map(({ reason }) => reason),
  ).toEqual(['OutdatedCrd']);
  await cluster.kubectl('apply -k dist/crds');
  await expect.poll(async () => (await table.get(PROXIES, 'p')).status.replicas).toBe(0);
});

test.each([409, 404, 503])('a %i that lasts is logged and shown on the object', async (code) => {
  const table = await cluster.table();
  const operator = await cluster.operator({
    // With no election, there is no short Lease to lose on a busy machine.
    args: [],
    timeScale: 0.2,
    fault: ({ method, path }) => method === 'POST' && path.includes('/moves') && { fail: code },
  });
  await table.game('g', { firstPlayer: 2 });
  await table.waitForReason(GAMES, 'g', 'RequestFailed');
  expect(condition(await table.get(GAMES, 'g')).message).toContain(`injected ${code}`);
  expect(errorsOf(operator)).toEqual([`injected ${code}`]);
  operator.proxy.fault = () => undefined;
  await table.waitForReason(GAMES, 'g', 'Reconciled');
});

test('when one of its namespaces is deleted, a replica serves the rest, is ready and names it', async () => {
  const [doomed, kept] = [await cluster.table(), await cluster.table()];
  const roles = manifestsIn('dist/staging/operator').filter(
    ({ metadata }) => metadata.name === 'tictactoe-staging-operator',
  );
  await cluster.kubectl('apply -k dist/staging/operator');
  for (const { namespace } of [doomed, kept]) {
    for (const role of roles)
      await cluster.kubectl('apply -f -', { ...role, metadata: { ...role.metadata, namespace } });
  }
  const options = {
    environment: 'staging',
    args: ['--leader-elect', ...[doomed, kept].map(({ namespace }) => `--namespace=${namespace}`)],
  };
  const running = await cluster.operator(options);
  await cluster.kubectl(`delete namespace ${doomed.namespace}`);
  running.proxy.closeWatches();
  const reported = {
    status: 200,
    body: expect.stringMatching(`namespace ${doomed.namespace}.*if it has been deleted`),
  };
  await expect.poll(() => running.probe('/readyz')).toEqual(reported);

  const successor = await cluster.operator(options);
  expect(await successor.probe('/readyz')).toEqual(reported);
  expect(await successor.metrics('operator_failing_watches')).toEqual([2]);
  await running.daemon.stop('SIGTERM');
  await kept.game('g', SEEDED);
  await kept.play('g', 'm1', LINE[0]);
});

test('a SIGTERM that comes while the bundle is still loading ends it before it asks for the Lease', async () => {
  // The signal is sent by a line placed right after the first, which is as early as any can be caught.
  const [first, ...rest] = readFileSync(OPERATOR_BUNDLE, 'utf8').split('\n');
  const bundle = join(scratchFolder(), 'operator.mjs');
  writeFileSync(bundle, [first, "process.kill(process.pid, 'SIGTERM');", ...rest].join('\n'));
  const operator = await cluster.launch({ bundle });
  expect(await operator.daemon.exited).toBe(0);
  expect(operator.proxy.exchanges.filter(({ method }) => method !== 'GET')).toEqual([]);
});
