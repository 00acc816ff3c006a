// etcd is put back to an earlier copy of its data while a leader and a standby run.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { useCluster } from '../support/game-cluster.js';
import { LINE, SEEDED, after } from '../support/games.js';
import { scratchFolder } from '../support/run.js';
import { GAMES } from '../support/table.js';

const cluster = useCluster();
let dataFolder: string;

afterEach(() => cluster.stopOperators());

async function whileStopped(action: () => unknown) {
  await cluster.plane.stopApiServer();
  await cluster.plane.stopEtcd();
  action();
  cluster.plane.startEtcd(dataFolder);
  await cluster.plane.startApiServer();
}

const playedIn = async (replica) => (await replica.metrics('tictactoe_moves{state="Processed"'))[0];

test.each([
  { when: 'has already overtaken the old versions', writesBefore: 0, writesAfter: 150, isHidden: false },
  { when: 'is behind them, though no request has failed', writesBefore: 150, writesAfter: 0, isHidden: true },
])('both replicas follow a restored cluster that $when', async ({ writesBefore, writesAfter, isHidden }) => {
  const table = await cluster.table();
  const touch = async (count: number) => {
    for (let n = 0; n < count; n++) await table.patch(GAMES, 'g', { metadata: { labels: { n: `${n}` } } });
  };
  const options = { args: ['--leader-elect', `--namespace=${table.namespace}`] };
  await table.game('g', SEEDED);
  await cluster.operator(options);
  await table.play('g', 'm1', LINE[0]);
  await cluster.stopOperators();
  const snapshot = join(scratchFolder(), 'etcd');
  dataFolder ??= cluster.plane.etcdFolder;
  await whileStopped(() => cpSync(dataFolder, snapshot, { recursive: true }));

  const replicas = [await cluster.operator(options), await cluster.operator(options)];
  await table.play('g', 'lost', LINE[1]);
  await touch(writesBefore);
  for (const replica of replicas) await expect.poll(() => playedIn(replica)).toBe(4);

  // Hidden, the outage is as behind a load balancer: the watches end cleanly, and the next is accepted.
  for (const { proxy, daemon } of replicas) {
    if (!isHidden) proxy.fault = () => ({ fail: 503 });
    else daemon.process.kill('SIGSTOP');
    proxy.closeWatches();
  }
  await whileStopped(() => (dataFolder = snapshot));
  await touch(writesAfter);
  for (const { proxy, daemon } of replicas) {
    proxy.fault = () => undefined;
    daemon.process.kill('SIGCONT');
  }

  for (const replica of replicas) await expect.poll(() => playedIn(replica), { timeout: 60_000 }).toBe(2);
  expect(await table.board('g')).toEqual(after(1));
  await table.play('g', 'm2', LINE[1]);
  await table.expectSettled('g', after(2));
});
