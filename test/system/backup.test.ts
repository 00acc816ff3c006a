// `kubectl tictactoe backup`, restored with plain `kubectl apply`.
import { describe, expect, test } from 'vitest';
import { RECORD_ANNOTATION, SEED_ANNOTATION } from '../../apis/annotations.js';
import { type GameCluster, useCluster, useClusterFromDist } from '../support/game-cluster.js';
import { example } from '../support/docs.js';
import { pluginEnvironment, seatPlayer } from '../support/plugin.js';
import { scratchFolder, succeed } from '../support/run.js';
import { GAMES, MOVES, type Table, rows, rowsOf } from '../support/table.js';

const cluster = useCluster();

/** Text that a YAML writer and kubectl are apt to disagree on. */
const NOTES = Object.fromEntries(
  [
    'no',
    '0o-7',
    '0b-1',
    '1_0',
    '1e3',
    '1:20',
    '2026-01-02',
    '~',
    '<<',
    '=',
    ' a\n\tb \n',
    '\x7f\x85\u2028\ufeff',
    'é🎲',
    '',
  ].map((text, index) => [`note-${index}`, text]),
);

const manifest = ({ apiVersion, kind }, name: string, spec: object, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  spec,
});
const move = (name: string, ticTacToeName: string, player: number, row: number, column: number) =>
  manifest(MOVES, name, { ticTacToeName, player, row, column });

/** In the order of play, which is not that of the names. Without their records, these give another board. */
const OWN_MANIFESTS = [
  manifest(GAMES, 'duel', { opponent: 'human' }, { labels: { on: 'yes' }, annotations: NOTES }),
  move('z', 'duel', 1, 0, 0),
  move('y', 'duel', 2, 1, 1),
  move('x', 'duel', 1, 2, 2),
  move('c-refused', 'duel', 2, 2, 2),
  move('w', 'duel', 2, 0, 2),
  move('v', 'duel', 1, 2, 0),
  move('b-waiting', 'duel', 1, 1, 0),
  manifest(GAMES, 'unseeded', {}),
  move('opening', 'unseeded', 1, 1, 1),
  move('early', 'later', 1, 0, 0),
];

const listOf = (items: object[]) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });

async function stateOf(table: Table) {
  const games = await table.list(GAMES);
  return {
    games: games.map((game) => [
      game.metadata.name,
      rowsOf(game),
      game.status.seed,
      game.metadata.annotations?.[SEED_ANNOTATION],
      game.metadata.labels,
    ]),
    moves: (await table.list(MOVES)).map(({ metadata, spec, status }) => ({
      name: metadata.name,
      spec,
      verdict: [status.turn, status.conditions?.[0].reason],
      record: metadata.annotations?.[RECORD_ANNOTATION],
      isOwned: games.some((game) => game.metadata.uid === metadata.ownerReferences?.[0].uid),
    })),
  };
}

/** Plays the manifests, then moves `x` to another cell, so that its first is free while `c-refused` stays refused. */
async function playedTable(operator) {
  const { table, env, tictactoe } = await seatPlayer(cluster);
  const apply = (input: string, ...flags: string[]) =>
    succeed('kubectl', ['apply', '-f', '-', ...flags], { env, input });
  await apply(listOf(OWN_MANIFESTS));
  await table.expectBoard('duel', rows('O-X -X- O-O'));
  await table.waitForReason(MOVES, 'early', 'GameNotFound');
  const manifests = OWN_MANIFESTS.map((each) =>
    each.metadata.name === 'x' ? move('x', 'duel', 1, 0, 1) : each,
  );
  await apply(listOf(manifests));
  await table.expectSettled('duel', rows('OOX -X- O--'));
  await cluster.rest(operator);
  return {
    table,
    tictactoe,
    apply,
    state: await stateOf(table),
    ownManifests: listOf(manifests.toReversed()),
  };
}

async function expectAtRest(on: GameCluster, operator, table: Table, state: object) {
  await on.rest(operator);
  await expect.poll(() => stateOf(table)).toEqual(state);
}

test("a player's backup restores the same namespace, whatever is left of it", async () => {
  const operator = await cluster.operator();
  const { table, tictactoe, apply, state, ownManifests } = await playedTable(operator);
  const { stdout: backup, stderr } = await tictactoe('backup');
  expect(stderr).toBe('');
  const damages = [
    () => undefined,
    () => cluster.kubectl(`delete moves --all -n ${table.namespace}`),
    async () => expect((await tictactoe('delete duel unseeded')).code).toBe(0),
  ];
  for (const damage of damages) {
    await damage();
    await apply(backup);
    await expectAtRest(cluster, operator, table, state);
    expect((await table.get(GAMES, 'duel')).metadata.annotations).toMatchObject(NOTES);
    await apply(ownManifests);
    await expectAtRest(cluster, operator, table, state);
  }
  await apply(backup);
  // kubectl cannot apply the control characters in the notes server-side.
  await apply(ownManifests, '--server-side', '--selector=!on');
  await expectAtRest(cluster, operator, table, state);
  await cluster.stopOperators();
});

test('Moves that no operator has seen keep their order, and an empty namespace gets a warning', async () => {
  const { table, tictactoe } = await seatPlayer(cluster);
  expect(await tictactoe('backup')).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/^warning: No games/),
  });
  await table.game('g');
  for (const name of ['c', 'a', 'b']) await table.move('g', name, [0, 0]);
  const { items } = JSON.parse((await tictactoe('backup -o json')).stdout);
  expect(items.map(({ metadata }) => metadata.name)).toEqual(['c', 'a', 'b', 'g']);
});

test('a restore and a later apply leave a label that someone else gave a Namespace', async () => {
  const namespace = {
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: 'applied', labels: { team: 'games' } },
  };
  await cluster.kubectl('apply -f -', namespace);
  await cluster.kubectl('label namespace applied policy=strict');
  await cluster.tableIn('applied').game('g');
  const env = pluginEnvironment(cluster, cluster.plane.kubeconfig);
  expect(
    await succeed('sh', ['-ec', 'kubectl tictactoe backup -n applied | kubectl apply -f -'], { env }),
  ).toContain('namespace/applied unchanged');
  await cluster.kubectl('apply -f -', namespace);
  expect((await cluster.admin.send('GET', '/api/v1/namespaces/applied')).metadata.labels).toMatchObject({
    team: 'games',
    policy: 'strict',
  });
});

describe('in another cluster', () => {
  // It has no garbage collector, which stands for one that has not got round to the Moves yet.
  const empty = useClusterFromDist('dev', { controllerManager: false });

  test('the documented commands restore everything, and rescue Moves that wait for the garbage collector', async () => {
    const { table: source, state, ownManifests } = await playedTable(await cluster.operator());
    await cluster.stopOperators();
    // `rest` would give its markers in the other cluster the same names.
    await cluster.kubectl('delete tictactoes,moves --all -n default');
    const cwd = scratchFolder();
    const sh = (on: GameCluster, script: string) =>
      succeed('sh', ['-ec', script], { cwd, env: pluginEnvironment(on, on.plane.kubeconfig) });
    await sh(cluster, example('backup', 'backup'));

    const operator = await empty.operator();
    const table = empty.tableIn(source.namespace);
    await sh(empty, example('backup', 'restore'));
    await expectAtRest(empty, operator, table, state);
    await table.delete(GAMES, 'duel');
    await sh(empty, example('backup', 'restore'));
    await expectAtRest(empty, operator, table, state);
    await empty.kubectl(`apply -n ${table.namespace} -f -`, ownManifests);
    await expectAtRest(empty, operator, table, state);
    const { metadata } = await empty.admin.send('GET', `/api/v1/namespaces/${table.namespace}`);
    expect(metadata.labels['pod-security.kubernetes.io/enforce']).toBe('restricted');
  });
});
