// The promises of docs/rules.md, by number.
import { beforeAll, describe, expect, test } from 'vitest';
import { BOT_ANNOTATION, RECORD_ANNOTATION, SEED_ANNOTATION } from '../../apis/annotations.js';
import { kinds } from '../../toolkit/index.js';
import { useCluster } from '../support/game-cluster.js';
import { HUMANS, LINE, SEEDED, after, predict } from '../support/games.js';
import { GAMES, MOVES, type Table, rows } from '../support/table.js';

const cluster = useCluster();
let operator;

const start = async () => void (operator = await cluster.operator());
const rest = () => cluster.rest(operator);

async function whileDown(action: () => Promise<unknown>) {
  await cluster.stopOperators();
  await action();
  await start();
}

/** A game against the bot, with the first moves of LINE played as m1, m2 and so on. */
async function played(count: number) {
  const table = await cluster.table();
  await table.game('g', SEEDED);
  for (const [index, cell] of LINE.slice(0, count).entries()) await table.play('g', `m${index + 1}`, cell);
  return table;
}

const ownersOf = async (table: Table, name: string) =>
  (await table.get(MOVES, name)).metadata.ownerReferences;

beforeAll(start);

describe('1. the board is a function of the objects', () => {
  test.each(['g 1 2 3 4', '4 3 2 1 g', '2 g 4 1 3', '3 1 g 4 2'])('arriving as %s', async (order) => {
    const table = await cluster.table();
    for (const step of order.split(' ')) {
      const turn = Number(step);
      await (turn ? table.move('g', `m${turn}`, LINE[turn - 1], { turn }) : table.game('g', SEEDED));
      await rest();
    }
    await table.expectSettled('g', after(4));
  });

  test('through detours and a restart', async () => {
    const table = await cluster.table();
    await table.game('g', { bot: { strategy: 'perfect', seed: 9 } });
    for (const turn of [1, 2, 3, 4]) await table.move('g', `m${turn}`, [0, 1], { turn: 5 - turn });
    await rest();
    await whileDown(() => table.patch(GAMES, 'g', { spec: SEEDED }));
    for (const [index, [row, column]] of LINE.entries()) {
      await table.patch(MOVES, `m${index + 1}`, { spec: { row, column, turn: index + 1 } });
    }
    await table.expectSettled('g', after(4));
  });
});

describe('2. unnumbered Moves play in the order of their creation', () => {
  const burst = async (table: Table) => {
    for (const [index, cell] of LINE.entries()) await table.move('g', 'zyxw'[index], cell);
  };
  const turns = async (table: Table) =>
    Promise.all([...'zyxw'].map(async (name) => (await table.get(MOVES, name)).status.turn));

  test('within a second, while the operator is down', async () => {
    const table = await played(0);
    await whileDown(() => burst(table));
    await table.expectSettled('g', after(4));
    expect(await turns(table)).toEqual([1, 2, 3, 4]);
  });

  test('ahead of their game, though the oldest is modified and the operator restarts', async () => {
    const table = await cluster.table();
    await burst(table);
    await table.waitForReason(MOVES, 'w', 'GameNotFound');
    await table.patch(MOVES, 'z', { metadata: { labels: { touched: 'yes' } } });
    await whileDown(() => table.game('g', SEEDED));
    await table.expectSettled('g', after(4));
    expect(await turns(table)).toEqual([1, 2, 3, 4]);
  });

  test('though one is modified after the operator saw it and before it could write', async () => {
    const table = await played(0);
    operator.proxy.fault = ({ isWrite, path }) =>
      isWrite && path.includes(`/${table.namespace}/`) && { fail: 500 };
    await burst(table);
    await table.patch(MOVES, 'z', { metadata: { labels: { touched: 'yes' } } });
    await rest();
    operator.proxy.fault = () => undefined;
    await table.expectSettled('g', after(4));
    expect(await turns(table)).toEqual([1, 2, 3, 4]);
  });

  test("a move made early waits for the other player's", async () => {
    const table = await cluster.table();
    await table.game('g', HUMANS);
    await table.play('g', 'x', [0, 0], { player: 2 }, 'WaitingForTurn');
    await table.play('g', 'o', [1, 1]);
    await table.expectSettled('g', rows('X-- -O- ---'));
  });
});

test('3. a board only grows', async () => {
  const table = await played(2);
  await table.play('g', 'usurper', [0, 1], { turn: 1 }, 'TurnTaken');
  await table.play('g', 'again', LINE[0], {}, 'CellTaken');
  await table.patch(GAMES, 'g', { metadata: { labels: { touched: 'yes' } } });
  await whileDown(() => table.move('g', 'a-usurper', [1, 0], { turn: 2 }));
  await table.waitForReason(MOVES, 'a-usurper', 'TurnTaken');
  await table.expectSettled('g', after(2));
});

describe('4. an edit or a deletion rewinds', () => {
  test('deleting a Move drops later replies, and later Moves wait and replay', async () => {
    const table = await played(3);
    await table.delete(MOVES, 'm2');
    await table.expectSettled('g', after(1));
    await table.waitForReason(MOVES, 'm3', 'WaitingForTurn');
    await table.play('g', 'm2-again', LINE[1]);
    await table.expectSettled('g', after(3));
  });

  test('editing a Move replays from it', async () => {
    const table = await played(1);
    await table.patch(MOVES, 'm1', { spec: { row: 1, column: 1 } });
    await table.expectSettled('g', predict([[1, 1]]));
  });

  test('editing the game replays from the start', async () => {
    const table = await played(1);
    await table.patch(GAMES, 'g', { spec: HUMANS });
    await table.expectSettled('g', rows('O-- --- ---'));
    await table.patch(GAMES, 'g', { spec: { opponent: 'bot' } });
    await table.expectSettled('g', after(1));
  });

  test('a refusal outlasts a rewind, until the Move is edited', async () => {
    const table = await played(1);
    await table.play('g', 'mistake', LINE[0], {}, 'CellTaken');
    await table.delete(MOVES, 'm1');
    await table.expectSettled('g', after(0));
    await table.waitForReason(MOVES, 'mistake', 'CellTaken');
    await table.patch(MOVES, 'mistake', { spec: { column: 1 } });
    await table.expectSettled('g', predict([[0, 1]]));
  });

  test('a Move that is being deleted counts as gone', async () => {
    const table = await played(2);
    await table.patch(MOVES, 'm2', { metadata: { finalizers: ['example.com/hold'] } });
    await table.delete(MOVES, 'm2', { wait: false });
    await table.expectBoard('g', after(1));
  });
});

describe('5. there is one bot Move per bot turn', () => {
  const BOT_MOVE = 'g-bot-move-0-2';

  test.each([
    ['deleted', (table: Table) => table.delete(MOVES, BOT_MOVE)],
    [
      'deleted in the foreground',
      (table: Table) =>
        cluster.kubectl(`delete move ${BOT_MOVE} -n ${table.namespace} --cascade=foreground --wait=false`),
    ],
    ['moved', (table: Table) => table.patch(MOVES, BOT_MOVE, { spec: { row: 2 } })],
    ['numbered', (table: Table) => table.patch(MOVES, BOT_MOVE, { spec: { turn: 1 } })],
  ])('one that is %s comes back the same', async (_, tamper) => {
    const table = await played(1);
    const before = await table.get(MOVES, BOT_MOVE);
    expect(before.spec).toEqual({ ticTacToeName: 'g', player: 2, row: 0, column: 2 });
    await tamper(table);
    await expect
      .poll(async () => (await table.get(MOVES, BOT_MOVE))?.metadata.uid ?? before.metadata.uid)
      .not.toBe(before.metadata.uid);
    await table.expectSettled('g', after(1));
    expect((await table.get(MOVES, BOT_MOVE)).spec).toEqual(before.spec);
  });

  test('when another Move has its name, it takes a stable other one, until the name is free', async () => {
    const table = await played(0);
    await table.play('elsewhere', BOT_MOVE, [0, 0], {}, 'GameNotFound');
    await table.play('g', 'm1', LINE[0]);
    const names = await table.names(MOVES);
    const displaced = names.find((name) => ![BOT_MOVE, 'm1'].includes(name));
    await table.delete(MOVES, displaced);
    await expect.poll(() => table.names(MOVES)).toEqual(names);
    expect((await table.get(MOVES, BOT_MOVE)).spec.ticTacToeName).toBe('elsewhere');
    await table.delete(MOVES, BOT_MOVE);
    await expect.poll(() => table.verdicts()).toEqual({ [BOT_MOVE]: 'Played', m1: 'Played' });
  });

  test.each([
    ['its marker', { annotations: null }],
    ['its marker and its owner', { annotations: null, ownerReferences: null }],
  ])('one that loses %s is mended, not doubled', async (_, metadata) => {
    const table = await played(1);
    const { uid, annotations, ownerReferences } = (await table.get(MOVES, BOT_MOVE)).metadata;
    await table.patch(MOVES, BOT_MOVE, { metadata });
    await expect
      .poll(async () => (await table.get(MOVES, BOT_MOVE)).metadata)
      .toMatchObject({ uid, annotations, ownerReferences });
    expect(await table.verdicts()).toEqual({ [BOT_MOVE]: 'Played', m1: 'Played' });
  });

  test("a person's Move with its name and its cell is refused, and stays", async () => {
    const table = await played(0);
    await table.play('g', BOT_MOVE, [0, 2], { player: 2 }, 'BotControlled');
    await table.play('g', 'm1', LINE[0]);
    await table.patch(MOVES, BOT_MOVE, { metadata: { annotations: null } });
    await rest();
    expect(Object.values(await table.verdicts()).sort()).toEqual(['BotControlled', 'Played', 'Played']);
  });

  test('a copy of one is an ordinary Move', async () => {
    const table = await played(1);
    await table.move('g', 'copy', [2, 2], { player: 2 }, { annotations: { [BOT_ANNOTATION]: BOT_MOVE } });
    await table.waitForReason(MOVES, 'copy', 'BotControlled');
  });
});

test('6. a verdict follows the board, in five writes', async () => {
  const table = await played(0);
  await rest();
  const before = operator.proxy.writesIn(table.namespace).length;
  await table.play('g', 'm1', LINE[0]);
  expect(await table.board('g')).toEqual(after(1));
  await rest();
  expect(operator.proxy.writesIn(table.namespace).slice(before)).toEqual([
    'PATCH moves/m1',
    'POST moves',
    'PATCH tictactoes/g/status',
    'PATCH moves/g-bot-move-0-2/status',
    'PATCH moves/m1/status',
  ]);
});

describe('7. a backup restores the game', () => {
  const restore = async (table: Table, { kind, metadata: { name, annotations }, spec }) => {
    await table.create(kind === 'Move' ? MOVES : GAMES, { metadata: { name, annotations }, spec });
    await rest();
  };

  test.each(['first', 'last'])(
    'with the game %s, its seed derived, and the Moves reversed',
    async (position) => {
      const source = await cluster.table();
      await source.game('g');
      await source.play('g', 'm1', [1, 1]);
      await source.play('g', 'm2-refused', [1, 1], {}, 'CellTaken');
      const isFree = (await source.board('g'))[0].startsWith(' - ');
      await source.play('g', 'm3', isFree ? [0, 0] : [0, 1]);
      const [game, moves] = [await source.get(GAMES, 'g'), (await source.list(MOVES)).reverse()];

      // With the game first, the operator makes the bot's Moves before the backup can.
      const objects =
        position === 'last' ? [...moves, game] : [game, ...moves.filter(({ spec }) => spec.player === 1)];
      const target = await cluster.table();
      for (const object of objects) await restore(target, object);
      await target.expectSettled('g', await source.board('g'));
      expect(await target.verdicts()).toEqual(await source.verdicts());
      for (const name of await target.names(MOVES)) expect(await ownersOf(target, name)).toHaveLength(1);
    },
  );

  test('kubectl replace keeps the seed', async () => {
    const table = await cluster.table();
    await table.game('g');
    await table.play('g', 'm1', [1, 1]);
    await table.patch(GAMES, 'g', { metadata: { annotations: { [SEED_ANNOTATION]: '-42' } } });
    await expect.poll(async () => (await table.get(GAMES, 'g')).status.seed).toBe(-42);
    await cluster.kubectl(`replace -n ${table.namespace} -f -`, {
      apiVersion: GAMES.apiVersion,
      kind: GAMES.kind,
      metadata: { name: 'g' },
    });
    await expect
      .poll(async () => (await table.get(GAMES, 'g')).metadata.annotations?.[SEED_ANNOTATION])
      .toBe('-42');
  });

  test('a game made again starts empty, and leaves the old Moves alone', async () => {
    const table = await played(2);
    // The finalizer keeps one old Move in sight.
    await table.patch(MOVES, 'm1', { metadata: { finalizers: ['example.com/hold'] } });
    await whileDown(async () => {
      await table.delete(GAMES, 'g');
      await table.game('g', SEEDED);
    });
    await rest();
    await table.expectBoard('g', after(0));
    expect(operator.proxy.writesIn(table.namespace)).toEqual(['PATCH tictactoes/g/status']);
  });

  test('a game that is being deleted is left alone', async () => {
    const table = await played(1);
    await table.patch(GAMES, 'g', { metadata: { finalizers: ['example.com/hold'] } });
    await table.delete(GAMES, 'g', { wait: false });
    await rest();
    const before = operator.proxy.writesIn(table.namespace);
    await table.move('g', 'm2', LINE[1]);
    await rest();
    expect(operator.proxy.writesIn(table.namespace)).toEqual(before);
  });
});

test('8. at rest, and after a restart, nothing is written but the Lease', async () => {
  const table = await played(4);
  await table.play('g', 'late', [0, 1], {}, 'GameOver');
  await rest();
  await whileDown(async () => undefined);
  await rest();
  // The namespaces of all the tests above are still here, and count too. `default` holds rest()'s markers.
  const writes = operator.proxy.exchanges.filter(
    ({ method, path }) => method !== 'GET' && !/\/leases|\/namespaces\/default\//.test(path),
  );
  expect(writes).toEqual([]);
});

test('9. specs, labels, annotations and owners stay as they are, and are not copied', async () => {
  const table = await cluster.table();
  const { metadata: secret } = await table.create(kinds.Secret, { metadata: { name: 'other' } });
  const other = { apiVersion: 'v1', kind: 'Secret', name: secret.name, uid: secret.uid };
  const theirs = { labels: { team: 'a' }, annotations: { note: 'mine' }, ownerReferences: [other] };
  const created = [await table.game('g', {}, theirs), await table.move('g', 'm', [1, 1], {}, theirs)];
  await table.waitForReason(MOVES, 'm', 'Played');

  for (const [index, now] of [await table.get(GAMES, 'g'), await table.get(MOVES, 'm')].entries()) {
    expect(now.spec).toEqual(created[index].spec);
    expect(now.metadata).toMatchObject({
      generation: 1,
      labels: theirs.labels,
      annotations: theirs.annotations,
    });
    expect(now.metadata.ownerReferences).toContainEqual(other);
    expect(now.metadata.finalizers).toBeUndefined();
  }
  const { metadata } = (await table.list(MOVES)).find(({ spec }) => spec.player === 2);
  expect([metadata.labels, metadata.annotations]).toEqual([undefined, { [BOT_ANNOTATION]: metadata.name }]);
});

describe('10. the game owns its Moves', () => {
  test('they go when it goes', async () => {
    const table = await played(1);
    const { uid } = (await table.get(GAMES, 'g')).metadata;
    for (const name of await table.names(MOVES)) {
      expect(await ownersOf(table, name)).toMatchObject([
        { kind: 'TicTacToe', name: 'g', uid, controller: true },
      ]);
    }
    await table.delete(GAMES, 'g');
    await expect.poll(() => table.names(MOVES)).toEqual([]);
  });

  test('a Move that has a controller gets a plain reference', async () => {
    const table = await played(0);
    const { name, uid } = (await table.create(kinds.Secret, { metadata: { name: 'other' } })).metadata;
    const controller = { apiVersion: 'v1', kind: 'Secret', name, uid, controller: true };
    await table.move('g', 'm', [0, 0], {}, { ownerReferences: [controller] });
    await table.waitForReason(MOVES, 'm', 'Played');
    expect(await ownersOf(table, 'm')).toEqual([
      controller,
      { apiVersion: GAMES.apiVersion, kind: 'TicTacToe', name: 'g', uid: expect.any(String) },
    ]);
  });

  test("a new Move that Flux tracks is never given one, and the bot's keeps its own despite the label", async () => {
    const table = await played(0);
    const labels = { 'kustomize.toolkit.fluxcd.io/name': 'games' };
    await table.move('g', 'm', LINE[0], {}, { labels });
    await table.waitForReason(MOVES, 'm', 'Played');
    expect(await ownersOf(table, 'm')).toBeUndefined();
    const { name } = (await table.list(MOVES)).find(({ spec }) => spec.player === 2).metadata;
    await table.patch(MOVES, name, { metadata: { labels } });
    await table.play('g', 'next', LINE[1]);
    expect(await ownersOf(table, name)).toMatchObject([{ kind: 'TicTacToe', name: 'g' }]);
  });

  test.each([
    ['Argo CD', { annotations: { 'argocd.argoproj.io/tracking-id': 'app:x' } }],
    ['a Kustomization', { labels: { 'kustomize.toolkit.fluxcd.io/name': 'games' } }],
    ['a HelmRelease', { labels: { 'helm.toolkit.fluxcd.io/name': 'games' } }],
  ])('a Move that %s tracks loses its owner, and plays again in a new game', async (_, metadata) => {
    const table = await played(1);
    await table.patch(MOVES, 'm1', { metadata });
    await expect.poll(() => ownersOf(table, 'm1')).toBeUndefined();
    await table.delete(GAMES, 'g');
    await expect.poll(() => table.verdicts()).toEqual({ m1: 'GameNotFound' });
    await table.game('g', SEEDED);
    await table.expectSettled('g', after(1));
    expect((await table.get(MOVES, 'm1')).metadata.annotations).toHaveProperty([RECORD_ANNOTATION]);
  });
});
