// Writes that fail in ways that the fault explorer does not try. test/system/explored.test.ts has the others.
import { afterEach, expect, test } from 'vitest';
import { useCluster } from '../support/game-cluster.js';
import { condition } from '../support/conditions.js';
import { LINE, SEEDED, after } from '../support/games.js';
import { GAMES, MOVES } from '../support/table.js';

const cluster = useCluster();

/** Without an election, a successor need not wait for a killed process's Lease. */
const ALONE = { args: [] };

afterEach(() => cluster.stopOperators());

async function midGame() {
  const [operator, table] = await Promise.all([cluster.operator(ALONE), cluster.table()]);
  await table.game('g', SEEDED);
  await table.play('g', 'm1', LINE[0]);
  await cluster.rest(operator);
  return { operator, table, proxy: operator.proxy };
}

test.each([1, 2, 3, 4, 5])(
  'after kill -9 at write %i of a move, the successor repeats none',
  async (fatal) => {
    const { operator, table, proxy } = await midGame();
    let count = 0;
    proxy.fault = ({ isWrite }) =>
      isWrite && ++count === fatal && { afterwards: () => operator.daemon.stop('SIGKILL') };
    await table.move('g', 'm2', LINE[1]);
    await operator.daemon.exited;

    const successor = await cluster.operator(ALONE);
    await table.expectSettled('g', after(2));
    await cluster.rest(successor);
    expect(successor.proxy.writesIn(table.namespace)).toHaveLength(5 - fatal);
  },
);

test.each([409, 429, 500])('every other write of a whole game gets a %i', async (code) => {
  const { table, proxy } = await midGame();
  let count = 0;
  proxy.fault = ({ isWrite }) => isWrite && count++ % 2 === 0 && { fail: code };
  for (const [index, cell] of LINE.slice(1).entries()) await table.move('g', `later-${index}`, cell);
  await table.expectSettled('g', after(4));
  expect(proxy.exchanges.filter(({ status }) => status === code).length).toBeGreaterThanOrEqual(5);
});

test('Retry-After is honoured', async () => {
  const { table, proxy } = await midGame();
  const before = proxy.exchanges.length;
  let count = 0;
  proxy.fault = ({ isWrite }) => isWrite && count++ === 0 && { fail: 429, headers: { 'Retry-After': '2' } };
  await table.play('g', 'm2', LINE[1]);
  const [refused, repeated] = proxy.exchanges.slice(before).filter(({ isWrite }) => isWrite);
  expect(repeated.at - refused.at).toBeGreaterThan(1950);
  await table.expectSettled('g', after(2));
});

test('a write that is never answered times out, while other games play on', async () => {
  const { table, proxy, operator } = await midGame();
  let count = 0;
  proxy.fault = ({ isWrite }) => isWrite && count++ === 0 && { hang: true };
  await table.move('g', 'm2', LINE[1]);
  await expect.poll(() => count).toBe(1);
  await table.game('other', SEEDED);
  await table.play('other', 'o1', LINE[0]);
  await table.expectSettled('g', after(2));
  expect(operator.daemon.log).toContain('did not answer within 15 s');
});

test("a quota that refuses the bot's Move shows in Ready, is logged once, and heals", async () => {
  const { table, proxy, operator } = await midGame();
  const counted = 'count/moves.earayu.github.io.earayu.github.io';
  await cluster.kubectl(`create quota few -n ${table.namespace} --hard=${counted}=3`);
  await expect
    .poll(() => cluster.kubectl(`get quota few -n ${table.namespace} -o jsonpath={.status.used}`))
    .toContain('"2"');

  await table.move('g', 'm2', LINE[1]);
  await table.waitForReason(GAMES, 'g', 'WriteRejected');
  expect(condition(await table.get(GAMES, 'g')).message).toMatch(/create the bot's Move.*exceeded quota/);
  await expect.poll(() => proxy.exchanges.filter(({ status }) => status === 403).length).toBeGreaterThan(4);
  expect(operator.logLines().filter(({ level }) => level === 'error')).toHaveLength(1);

  await cluster.kubectl(`delete quota few -n ${table.namespace}`);
  await table.expectSettled('g', after(2));
  await table.waitForReason(GAMES, 'g', 'Reconciled');
});

test.each(['running', 'down'])(
  'a namespace deleted mid-game goes away, with the operator %s',
  async (state) => {
    const { table } = await midGame();
    const survivor = await cluster.table();
    await survivor.game('g', SEEDED);
    if (state === 'down') await cluster.stopOperators();
    await table.move('g', 'm2', LINE[1]);
    await cluster.kubectl(`delete namespace ${table.namespace}`);
    expect(await table.list(MOVES)).toEqual([]);

    if (state === 'down') await cluster.operator(ALONE);
    await survivor.play('g', 'm1', LINE[0]);
    await survivor.expectSettled('g', after(1));
  },
);
