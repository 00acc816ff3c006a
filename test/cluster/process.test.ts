// The operator as a process: how it starts, what it serves and what it says.
import { afterEach, expect, test } from 'vitest';
import { OPERATOR_BUNDLE, installCrds } from '../../cli/local-cluster/install.js';
import { useEmptyCluster } from '../support/game-cluster.js';
import { LINE, SEEDED } from '../support/games.js';
import { run } from '../support/run.js';

const cluster = useEmptyCluster();

afterEach(() => cluster.stopOperators());

const NO_PORTS = ['--metrics-bind-address=0', '--health-probe-bind-address=0'];
const operator = (args: string[], env = {}) => run(process.execPath, [OPERATOR_BUNDLE, ...args], { env });

test('it waits for CRDs that are not there yet, and says so once', async () => {
  await cluster.kubectl('apply -k dist/staging/operator');
  const running = await cluster.launch({ environment: 'staging' });
  await expect
    .poll(
      () =>
        running.proxy.exchanges.filter(({ status, path }) => status === 404 && path.includes('/moves'))
          .length,
    )
    .toBeGreaterThan(2);
  expect(await running.probe('/readyz')).toMatchObject({
    status: 503,
    body: expect.stringContaining('CRD is not installed'),
  });
  expect((await running.probe('/healthz')).status).toBe(200);
  expect(running.logLines().filter(({ msg }) => /moves.*CRD is not installed/.test(msg))).toHaveLength(1);

  await installCrds(cluster.plane);
  await running.ready();
});

test('it reuses connections, logs JSON, and counts games and Moves without naming any', async () => {
  const running = await cluster.operator({ environment: 'staging' });
  const table = cluster.tableIn('tictactoe-staging');
  await table.game('unmistakable', SEEDED);
  for (const [index, cell] of LINE.entries()) await table.play('unmistakable', `unmistakable-${index}`, cell);
  await table.play('unmistakable', 'unmistakable-late', [0, 1], {}, 'GameOver');

  const counts = () =>
    running.metrics(
      'tictactoe_games{state="humanWins"}',
      'tictactoe_moves{state="Processed",reason="Played"}',
      'tictactoe_moves{state="NotAllowed",reason="GameOver"}',
      'leader_election_master_status{name="tictactoe-operator"}',
      'controller_runtime_reconcile_errors_total{controller="tictactoe"}',
    );
  await expect.poll(counts).toEqual([1, 7, 1, 1, 0]);
  const activity = await running.metrics(
    'controller_runtime_reconcile_total{controller="tictactoe",result="success"}',
    'controller_runtime_reconcile_time_seconds_count',
    'workqueue_adds_total{name="tictactoe"',
    'workqueue_queue_duration_seconds_count',
    'rest_client_requests_total',
  );
  for (const value of activity) expect(value).toBeGreaterThan(4);
  expect(await running.scrape()).not.toContain('unmistakable');
  expect(running.proxy.connectionsMade).toBeLessThanOrEqual(6);
  for (const line of running.logLines())
    expect(line).toMatchObject({ level: 'info', time: expect.any(String), msg: expect.any(String) });
});

test('a namespace that it may not watch does not stop the others', async () => {
  const running = await cluster.launch({
    environment: 'staging',
    args: ['--namespace=tictactoe-staging', '--namespace=default'],
  });
  const table = cluster.tableIn('tictactoe-staging');
  await table.game('allowed');
  await table.play('allowed', 'allowed-1', [1, 1]);
  expect(await running.probe('/readyz')).toEqual({
    status: 200,
    body: expect.stringMatching(/cannot list resource "moves".*"default"/),
  });
});

test.each([
  [[], 'tictactoe-staging', /cannot list resource \W+(moves|tictactoes)/],
  [
    ['--namespace=tictactoe-staging', '--enable=myproxy'],
    'tictactoe-staging',
    /cannot list resource \W+(myproxies|pods|deployments)/,
  ],
  [['--leader-elect'], 'default', /cannot get resource \W+leases/],
])('a missing permission ends it with one line: %j', async (args, namespace, cause) => {
  const token = await cluster.plane.tokenFor('tictactoe-staging', 'tictactoe-operator');
  const KUBECONFIG = cluster.plane.writeKubeconfig('limited', { user: { token }, namespace });
  const { code, stderr } = await operator([...args, ...NO_PORTS, '--log-level=warn'], { KUBECONFIG });
  expect(code).toBe(1);
  expect(stderr.trim().split('\n')).toEqual([expect.stringMatching(cause)]);
});

test('a port that is in use ends it with one line', async () => {
  const taken = `--metrics-bind-address=127.0.0.1:${cluster.plane.port}`;
  const { code, stderr } = await operator([...NO_PORTS, taken, '--log-level=warn'], {
    KUBECONFIG: cluster.plane.kubeconfig,
  });
  expect(code).toBe(1);
  expect(JSON.parse(stderr).msg).toMatch(/Cannot serve metrics.*EADDRINUSE/);
});

test.each([
  [['--leader-elec'], {}, /unknown option '--leader-elec'/],
  [['--enable=grafana,tetris'], {}, /--enable.*Choose from grafana, myproxy/],
  [['--namespace=a,b'], {}, /--namespace.*Repeat the flag/],
  [['--metrics-bind-address=8080'], {}, /--metrics-bind-address.*:port/],
  [['--label=a b=c'], {}, /--label.*at most 63/],
  [['--child-pods={"hostPID":true}'], {}, /--child-pods.*hostPID/],
  [['--enable=myproxy', '--myproxy-image=a b'], {}, /--myproxy-image.*registry\/name:tag/],
  [['--log-level=loud'], {}, /--log-level.*debug, info/],
  [[], {}, /Set KUBECONFIG/],
  [[], { KUBECONFIG: '/no/such/file' }, /No kubeconfig at \/no\/such\/file/],
])('a bad start gives one line: %j %j', async (args, env, cause) => {
  const { code, stdout, stderr } = await operator(args, env);
  expect([code, stdout]).toEqual([1, '']);
  expect(stderr.trim().split('\n')).toEqual([expect.stringMatching(cause)]);
});

test('--help needs no cluster', async () => {
  expect(await operator(['--help'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('--leader-elect'),
  });
});
