// Two replicas of the staging install, which has Roles only. The benchmark times the takeovers.
import { afterEach, expect, test } from 'vitest';
import { useClusterFromDist } from '../support/game-cluster.js';
import { LINE, SEEDED, after } from '../support/games.js';
import { MOVES } from '../support/table.js';

const cluster = useClusterFromDist('staging');
const NAMESPACE = 'tictactoe-staging';

afterEach(() => cluster.stopOperators());

const holder = () =>
  cluster.kubectl(`get lease tictactoe-operator -n ${NAMESPACE} -o jsonpath={.spec.holderIdentity}`);

/** A Lease of 8 s, whose holder can still stall for 4 s on a busy machine and keep it. */
const SHORT_LEASE = 0.5;

async function pair(game: string, timeScale = 1) {
  const leader = await cluster.operator({ environment: 'staging', timeScale });
  await expect.poll(() => leader.isLeading()).toBe(true);
  const standby = await cluster.operator({ environment: 'staging', timeScale });
  const table = cluster.tableIn(NAMESPACE);
  await table.game(game, SEEDED);
  await table.play(game, `${game}-1`, LINE[0]);
  expect([await leader.isLeading(), await standby.isLeading()]).toEqual([true, false]);
  expect(standby.proxy.exchanges.filter(({ method }) => method !== 'GET')).toEqual([]);
  return { leader, standby, table };
}

test('SIGTERM finishes the move in hand, frees the Lease and exits 0', async () => {
  const { leader, standby, table } = await pair('term');
  leader.proxy.fault = ({ isWrite, method }) =>
    isWrite && method === 'POST' && { afterwards: () => leader.daemon.process.kill('SIGTERM') };
  await table.move('term', 'term-2', LINE[1]);
  expect(await leader.daemon.exited).toBe(0);
  expect(leader.proxy.writesIn(NAMESPACE).at(-1)).toBe('PATCH moves/term-2/status');
  expect(JSON.parse(leader.proxy.exchanges.at(-1).body).spec.holderIdentity).toBe('');

  await table.play('term', 'term-3', LINE[2]);
  await table.expectSettled('term', after(3));
  expect(await standby.daemon.stop('SIGTERM')).toBe(0);
  expect(await holder()).toBe('');
});

test('after kill -9 the standby takes over, though its watch had stalled', async () => {
  const { leader, standby, table } = await pair('kill', SHORT_LEASE);
  standby.proxy.freezeWatches('moves');
  await table.play('kill', 'kill-2', LINE[1]);
  await leader.daemon.stop('SIGKILL');
  await table.play('kill', 'kill-3', LINE[2]);
  await table.expectSettled('kill', after(3));
  // Acting on the stalled view would have rewound the board first.
  expect(standby.proxy.writesIn(NAMESPACE)).toHaveLength(5);
});

test('a leader frozen in mid-move past its Lease writes nothing when it resumes', async () => {
  const { leader, table } = await pair('frozen', SHORT_LEASE);
  const freeze = () => {
    leader.proxy.fault = () => undefined;
    leader.daemon.process.kill('SIGSTOP');
  };
  leader.proxy.fault = ({ isWrite }) => isWrite && { afterwards: freeze };
  await table.move('frozen', 'frozen-2', LINE[1]);
  await table.expectSettled('frozen', after(2));

  const writes = leader.proxy.writesIn(NAMESPACE);
  leader.daemon.process.kill('SIGCONT');
  await table.play('frozen', 'frozen-3', LINE[2]);
  await expect.poll(() => leader.isLeading()).toBe(false);
  expect(leader.proxy.writesIn(NAMESPACE)).toEqual(writes);
  await table.expectSettled('frozen', after(3));
});

// This one has the real Lease, since it measures the safety margin.
test('a leader that cannot renew stops writing before its Lease runs out, and can lead again', async () => {
  const { leader, standby, table } = await pair('cut');
  // Its writes fail too, so that it keeps trying for as long as it thinks that it may.
  leader.proxy.fault = ({ path, isWrite }) => (isWrite || path.includes('/leases')) && { fail: 500 };
  await table.move('cut', 'cut-2', LINE[1]);
  await table.expectSettled('cut', after(2));

  const lastWrite = leader.proxy.exchanges.findLast(({ isWrite }) => isWrite);
  const takeover = standby.proxy.exchanges.find(({ method }) => method === 'PUT');
  expect(takeover.at - lastWrite.at).toBeGreaterThan(3000);
  expect(await leader.isLeading()).toBe(false);

  leader.proxy.fault = () => undefined;
  await standby.daemon.stop('SIGTERM');
  await table.play('cut', 'cut-3', LINE[2]);
  await table.expectSettled('cut', after(3));
});

test('after a handover, a standby that has seen everything does not list again', async () => {
  const { leader, standby, table } = await pair('handover');
  const lists = () => standby.proxy.exchanges.filter(({ path }) => path.includes('limit='));
  await expect
    .poll(() => standby.metrics('tictactoe_moves{state="Processed"'))
    .toEqual(await leader.metrics('tictactoe_moves{state="Processed"'));
  await leader.daemon.stop('SIGTERM');
  await table.play('handover', 'handover-2', LINE[1]);
  expect(lists()).toHaveLength(2);
});

test('a standby whose watches end cleanly but bring nothing does not act on what it last saw', async () => {
  const { leader, standby, table } = await pair('deaf');
  standby.proxy.fault = ({ isWatch }) => isWatch && { fail: 200 };
  standby.proxy.closeWatches();
  await table.play('deaf', 'deaf-2', LINE[1]);
  await table.delete(MOVES, 'deaf-1');
  await table.expectSettled('deaf', after(0));
  await leader.daemon.stop('SIGTERM');
  await expect.poll(() => standby.isLeading()).toBe(true);
  standby.proxy.fault = () => undefined;
  await table.play('deaf', 'deaf-again', LINE[0]);
  await table.expectSettled('deaf', after(2));
  const writes = standby.proxy.exchanges.filter(({ isWrite }) => isWrite);
  expect([writes[0].path, writes.filter(({ status }) => status >= 300)]).toEqual([
    expect.stringContaining('deaf-again'),
    [],
  ]);
});

test('a replica that is still listing leaves a free Lease to one that is ready', async () => {
  const listing = await cluster.launch({
    environment: 'staging',
    fault: ({ path }) => path.includes('/moves?') && { hang: true },
  });
  await expect
    .poll(() => listing.proxy.exchanges.filter(({ path }) => path.includes('/leases/')).length)
    .toBeGreaterThan(3);
  const ready = await cluster.operator({ environment: 'staging' });
  await expect.poll(() => ready.isLeading()).toBe(true);
  expect(listing.proxy.exchanges.filter(({ method }) => method !== 'GET')).toEqual([]);
});

test('a replica that has lost the right to its Lease is not ready until it has it again', async () => {
  const operator = await cluster.operator({ environment: 'staging' });
  await cluster.kubectl(`delete rolebinding ${NAMESPACE}-leader-election -n ${NAMESPACE}`);
  await expect
    .poll(() => operator.probe('/readyz'))
    .toMatchObject({ status: 503, body: expect.stringContaining('Cannot claim the Lease') });
  await cluster.kubectl('apply -k dist/staging/operator');
  await operator.ready();
});
