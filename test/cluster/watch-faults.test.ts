// Watches that stall, lag, expire and drop.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, expect, test } from 'vitest';
import { useCluster } from '../support/game-cluster.js';
import { HUMANS, LINE, SEEDED, after } from '../support/games.js';
import { GAMES, MOVES, rows } from '../support/table.js';

const cluster = useCluster();

afterEach(() => cluster.stopOperators());

async function midGame(options = {}) {
  const [operator, table] = await Promise.all([cluster.operator(options), cluster.table()]);
  await table.game('g', SEEDED);
  await table.play('g', 'm1', LINE[0]);
  return { operator, table, proxy: operator.proxy };
}

test('a watch that freezes without closing is replaced', async () => {
  const { table, proxy } = await midGame();
  proxy.freezeWatches('moves');
  await table.move('g', 'm2', LINE[1]);
  await expect.poll(() => table.board('g'), { timeout: 60_000 }).toEqual(after(2));
  await table.expectSettled('g', after(2));
  for (const { path } of proxy.exchanges.filter(({ isWatch }) => isWatch))
    expect(path).toContain('allowWatchBookmarks=true');
});

test('Moves deleted and re-created during a gap that ends in 410 are noticed', async () => {
  const { table, proxy } = await midGame();
  await table.play('g', 'm2', LINE[1]);
  proxy.freezeWatches('moves');
  await table.delete(MOVES, 'm2');
  await table.delete(MOVES, 'm1');
  await table.move('g', 'm1', LINE[0]);

  // The real server answers a version this old with 410.
  let expired = 0;
  proxy.fault = ({ isWatch, path }) =>
    isWatch &&
    path.includes('/moves?') &&
    expired++ === 0 && { path: path.replace(/resourceVersion=\d+/, 'resourceVersion=1') };
  proxy.closeWatches();
  await table.expectSettled('g', after(1));
  expect(
    proxy.exchanges.filter(({ isWatch, path }) => !isWatch && path.includes('/moves?limit')),
  ).toHaveLength(2);
});

test('with events delayed by 2 s, no write is repeated and no board shrinks', async () => {
  const { table, proxy, operator } = await midGame({ fault: ({ isWatch }) => isWatch && { delayMs: 2000 } });
  for (const [index, cell] of LINE.slice(1).entries()) {
    await table.move('g', `later-${index}`, cell);
    await sleep(700);
  }
  await table.expectSettled('g', after(4));
  await cluster.rest(operator);

  const writes = proxy.exchanges.filter(({ isWrite, path }) => isWrite && path.includes(table.namespace));
  expect(writes.filter(({ status, method }) => status >= 300 || method === 'DELETE')).toEqual([]);
  const lengths = writes
    .filter(({ path }) => path.includes('tictactoes/g/status'))
    .map(({ body }) => JSON.parse(body)[1].value.move.items.length);
  expect(lengths).toEqual([...new Set(lengths)].sort());
});

test('a Move is not lost to a deleted game that a lagging watch still shows', async () => {
  const { table, proxy } = await midGame();
  proxy.freezeWatches('tictactoes');
  await table.delete(GAMES, 'g');
  const { metadata } = await table.game('g', HUMANS);
  await table.play('g', 'fresh', [2, 2]);
  expect((await table.get(MOVES, 'fresh')).metadata.ownerReferences).toMatchObject([{ uid: metadata.uid }]);
  await table.expectSettled('g', rows('--- --- --O'));
});

test("the bot's Move is not made again for a deleted game that a lagging watch still shows", async () => {
  const [operator, table] = await Promise.all([cluster.operator(), cluster.table()]);
  await table.game('g', { firstPlayer: 2 });
  await expect.poll(async () => Object.values(await table.verdicts())).toEqual(['Played']);
  const before = operator.proxy.writesIn(table.namespace);
  operator.proxy.freezeWatches('tictactoes');
  await table.delete(GAMES, 'g');
  await expect
    .poll(() => operator.proxy.exchanges.some(({ status, path }) => status === 404 && path.endsWith('/g')))
    .toBe(true);
  await expect.poll(() => operator.isIdle()).toBe(true);
  expect(operator.proxy.writesIn(table.namespace)).toEqual(before);
});

test('over 200 reconnects the request rate stays bounded and descriptors stay flat', async () => {
  const tables = await Promise.all([...Array(10)].map(() => cluster.table()));
  const operator = await cluster.operator({
    args: tables.map(({ namespace }) => `--namespace=${namespace}`),
  });
  const { proxy } = operator;
  const watches = () => proxy.exchanges.filter(({ isWatch }) => isWatch).length;
  const [descriptors] = await operator.metrics('process_open_fds');

  while (watches() < 220) {
    await sleep(1100);
    proxy.closeWatches();
  }
  await expect.poll(() => proxy.openWatches).toBe(20);
  // Each watch resumed where it left off, so it listed only once.
  expect(proxy.exchanges.filter(({ path }) => path.includes('limit='))).toHaveLength(20);

  // A server that hangs up at once would get thousands of requests from a client with no backoff.
  const [before, since] = [watches(), performance.now()];
  proxy.fault = ({ isWatch }) => isWatch && { fail: 200 };
  proxy.closeWatches();
  await sleep(3000);
  const perWatchAndSecond = (watches() - before) / 20 / ((performance.now() - since) / 1000);
  expect(perWatchAndSecond).toBeLessThanOrEqual(2);

  proxy.fault = () => undefined;
  await tables[9].game('g', SEEDED);
  await tables[9].play('g', 'm1', LINE[0]);
  await expect.poll(() => proxy.openWatches).toBe(20);
  expect((await operator.metrics('process_open_fds'))[0]).toBeLessThanOrEqual(descriptors + 5);
});

test('a rotated token is picked up once the old one is revoked', async () => {
  const issue = async (secret: string) => {
    await cluster.kubectl(`create secret generic ${secret} -n tictactoe-dev`);
    return cluster.kubectl(
      `create token tictactoe-operator -n tictactoe-dev --bound-object-kind=Secret --bound-object-name=${secret}`,
    );
  };
  const tokenFile = join(cluster.plane.folder, 'rotating-token');
  const old = await issue('old');
  writeFileSync(tokenFile, old);
  const { table, proxy } = await midGame({ user: { tokenFile } });

  const fresh = await issue('new');
  await cluster.kubectl('delete secret old -n tictactoe-dev');
  await expect.poll(() => proxy.exchanges.some(({ status }) => status === 401)).toBe(true);
  writeFileSync(tokenFile, `${fresh}\n`);
  await table.play('g', 'm2', LINE[1]);
  await table.expectSettled('g', after(2));
});

test('an API server restart is survived, and shows in /readyz', async () => {
  const { operator, table } = await midGame({ server: cluster.plane.server });
  await cluster.plane.stopApiServer();
  await expect.poll(async () => (await operator.probe('/readyz')).body).toContain('Cannot watch moves');
  expect((await operator.probe('/healthz')).status).toBe(200);

  await cluster.plane.startApiServer();
  await expect.poll(() => table.names(GAMES)).toEqual(['g']);
  await table.move('g', 'm2', LINE[1]);
  await table.expectSettled('g', after(2));
  await operator.ready();
});
