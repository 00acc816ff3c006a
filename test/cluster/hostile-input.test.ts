// Input that is legal to store but awkward to judge.
import { beforeAll, expect, test } from 'vitest';
import { BOT_ANNOTATION, RECORD_ANNOTATION, SEED_ANNOTATION, readRecord } from '../../apis/annotations.js';
import { MAX_SINCE } from '../../game/referee.js';
import { useCluster } from '../support/game-cluster.js';
import { condition } from '../support/conditions.js';
import { LINE, SEEDED, after } from '../support/games.js';
import { GAMES, MOVES } from '../support/table.js';

const cluster = useCluster();
let operator;

beforeAll(async () => void (operator = await cluster.operator()));

test('games with 253-character names that differ only at the end both play', async () => {
  const table = await cluster.table();
  for (const ending of ['a', 'b']) {
    const game = `${'n.'.repeat(126)}${ending}`;
    await table.game(game, SEEDED);
    for (const [index, cell] of LINE.entries()) await table.play(game, `${ending}${index}`, cell);
    await table.expectSettled(game, after(4));
  }
});

test.each([
  '',
  '{',
  'null',
  '[]',
  '{"v":1,"move":"m","game":"g","order":["x",1]}',
  '{"v":1,"move":"m","game":"g","order":["2020-01-01T00:00:00Z",1],"hold":{"turn":9}}',
])('the malformed annotation %j is void', async (value) => {
  const table = await cluster.table();
  await table.game('g', {}, { annotations: { [SEED_ANNOTATION]: value } });
  await table.move('g', 'm', [1, 1], {}, { annotations: { [RECORD_ANNOTATION]: value } });
  await table.waitForReason(MOVES, 'm', 'Played');
  const { metadata, status } = await table.get(GAMES, 'g');
  expect(metadata.annotations[SEED_ANNOTATION]).toBe(`${status.seed}`);
});

test('an annotation copied from a played Move gives no claim on its turn', async () => {
  const table = await cluster.table();
  await table.game('g', SEEDED);
  await table.play('g', 'original', LINE[0]);
  await table.move(
    'g',
    'copy',
    LINE[1],
    {},
    { annotations: (await table.get(MOVES, 'original')).metadata.annotations },
  );
  await table.expectSettled('g', after(2));
});

test('a hold dated as late as can be does not spoil the next one', async () => {
  const table = await cluster.table();
  await table.game('g', SEEDED);
  const hold = { player: 1, turn: 1, numbered: false, since: MAX_SINCE };
  const record = JSON.stringify({ v: 1, move: 'm1', game: 'g', order: ['2020-01-01T00:00:00Z', 1], hold });
  await table.move('g', 'm1', LINE[0], {}, { annotations: { [RECORD_ANNOTATION]: record } });
  await table.play('g', 'm2', LINE[1]);
  expect(readRecord(await table.get(MOVES, 'm2'))?.hold?.turn).toBe(2);
});

test('a Move with no spec, stored under a laxer CRD, is ignored', async () => {
  const table = await cluster.table();
  const lax = '[{"op":"remove","path":"/spec/versions/0/schema/openAPIV3Schema/required"}]';
  await cluster.kubectl(`patch crd moves.earayu.github.io.earayu.github.io --type=json -p ${lax}`);
  await expect
    .poll(() =>
      table.create(MOVES, { metadata: { name: 'bare', annotations: { [BOT_ANNOTATION]: 'bare' } } }),
    )
    .toBeDefined();
  await cluster.kubectl('apply -k dist/crds');
  await cluster.stopOperators();
  operator = await cluster.operator();
  await table.game('g', SEEDED);
  await table.play('g', 'm', LINE[0]);
  expect(operator.logLines().filter(({ level }) => level !== 'info')).toEqual([]);
});

test('a coordinate too large for a double is out of bounds', async () => {
  const table = await cluster.table();
  await table.game('g');
  const yaml = `{apiVersion: ${MOVES.apiVersion}, kind: Move, metadata: {name: m}, spec: {ticTacToeName: g, row: 9223372036854775807}}`;
  await cluster.kubectl(`apply -n ${table.namespace} -f -`, `# flow style\n${yaml}`);
  await table.waitForReason(MOVES, 'm', 'OutOfBounds');
});

test('a Move with no room for our annotation holds up only its own game, which says so', async () => {
  const table = await cluster.table();
  await table.game('g', SEEDED);
  await table.game('other', SEEDED);
  await table.move('g', 'full', LINE[0], {}, { annotations: { a: 'x'.repeat(256 * 1024 - 10) } });
  await table.waitForReason(GAMES, 'g', 'WriteRejected');
  expect(condition(await table.get(GAMES, 'g')).message).toMatch(/update the Move full.*annotations/);
  await table.play('other', 'fine', LINE[0]);
  await table.patch(MOVES, 'full', { metadata: { annotations: { a: null } } });
  await table.expectSettled('g', after(1));
  await table.waitForReason(GAMES, 'g', 'Reconciled');
});

test('1,000 Moves on one game all get a verdict, its status stays small, and another game plays on', async () => {
  const table = await cluster.table();
  await table.game('flooded', SEEDED);
  await table.game('quiet', SEEDED);
  const refused = async () => (await operator.metrics('tictactoe_moves{state="NotAllowed"'))[0];
  const before = await refused();
  await cluster.stopOperators();
  for (const [index, cell] of LINE.entries()) await table.move('flooded', `line-${index}`, cell);
  for (let batch = 0; batch < 100; batch++) {
    await Promise.all(
      [...Array(10).keys()].map((index) =>
        table.move('flooded', `m-${batch}-${index}`, [index % 4, batch % 3]),
      ),
    );
  }
  await table.move('quiet', 'quiet', LINE[0]);
  operator = await cluster.operator();

  await expect.poll(refused, { timeout: 300_000, interval: 500 }).toBe(before + 1000);
  const writes = operator.proxy.writesIn(table.namespace);
  expect(writes.indexOf('PATCH moves/quiet/status')).toBeLessThan(writes.length / 2);
  expect(await table.board('quiet')).toEqual(after(1));
  expect(await table.board('flooded')).toEqual(after(4));
  expect(JSON.stringify((await table.get(GAMES, 'flooded')).status).length).toBeLessThan(3000);
  expect(
    operator.proxy.exchanges.filter(({ path }) => /\/moves\?.*continue=/.test(path)).length,
  ).toBeGreaterThanOrEqual(2);
});
