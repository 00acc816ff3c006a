// From constructs, through YAML files and kubectl, to boards.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { App, Chart } from 'cdk8s';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { Game, type GameMove } from '../../constructs/index.js';
import { writeManifestFolder } from '../../toolkit/delivery/folders.js';
import { useCluster } from '../support/game-cluster.js';
import { LINE, SEEDED, after } from '../support/games.js';
import { scratchFolder, succeed } from '../support/run.js';
import { GAMES, MOVES } from '../support/table.js';

const cluster = useCluster();

beforeAll(() => cluster.operator().then(() => undefined));

function freeCellsOf(game: Game) {
  return game.board.flatMap((line, row) =>
    line.split('|').flatMap((mark, column) => (mark === ' - ' ? [[row, column]] : [])),
  );
}

test('random games end on the cluster as they did at synthesis, in whatever order they are applied', async () => {
  const table = await cluster.table();
  const chart = new Chart(new App(), 'games', { namespace: table.namespace });
  const plans = fc.record({
    opponent: fc.constantFrom('bot', 'bot', 'human'),
    firstPlayer: fc.constantFrom(1, 2),
    bot: fc.record(
      { strategy: fc.constantFrom('random', 'medium', 'perfect'), seed: fc.integer() },
      { requiredKeys: [] },
    ),
    picks: fc.array(fc.nat(), { maxLength: 9, size: 'max' }),
  });
  const games = fc.sample(plans, { seed: 4, numRuns: 40 }).map(({ picks, ...props }, index) => {
    const game = new Game(chart, `game-${index}`, props);
    for (const pick of picks) {
      const free = freeCellsOf(game);
      if (game.state === 'playing') game.addMove(free[pick % free.length] as unknown as GameMove);
    }
    return game;
  });
  expect(new Set(games.map(({ state }) => state)).size).toBeGreaterThanOrEqual(3);

  const objects = chart.toJson();
  const [items] = fc.sample(fc.shuffledSubarray(objects, { minLength: objects.length }), {
    seed: 4,
    numRuns: 1,
  });
  await cluster.kubectl('create -f -', { apiVersion: 'v1', kind: 'List', items });
  for (const game of games) {
    await table.expectBoard(game.name, game.board);
    const { status } = await table.get(GAMES, game.name);
    expect([status.state, status.winner]).toEqual([game.state, game.winner]);
  }
  await expect.poll(async () => [...new Set(Object.values(await table.verdicts()))]).toEqual(['Played']);
});

test.each(['-k', '-f'])('names that YAML could misread survive kubectl apply %s', async (flag) => {
  const names = [
    'on',
    'no',
    'y',
    'n',
    'null',
    'true',
    '012',
    '09',
    '1e3',
    '1.5',
    '0x1f',
    '0b11',
    '2020-01-01',
    '2020-1-1',
    'x'.repeat(253),
  ];
  const table = await cluster.table();
  const app = new App({ outdir: scratchFolder() });
  const chart = new Chart(app, 'games', { namespace: table.namespace });
  for (const name of names) new Game(chart, name, { ...SEEDED, moves: [LINE[0]] });
  if (flag === '-k') writeManifestFolder(app.outdir, chart);
  else app.synth();

  await cluster.kubectl(['apply', flag, app.outdir]);
  for (const name of names) await table.expectBoard(name, after(1));
});

test('commit, apply with pruning, revert and apply takes the move back', async () => {
  const table = await cluster.table();
  const repository = scratchFolder();
  const folder = join(repository, 'games');
  const env = { PATH: process.env.PATH, HOME: repository, GIT_CONFIG_NOSYSTEM: '1' };
  writeFileSync(join(repository, '.gitconfig'), '[user]\nname = test\nemail = test@example.com\n');
  const git = (...args: string[]) => succeed('git', args, { cwd: repository, env });
  const commit = async (count: number) => {
    const chart = new Chart(new App(), 'games', { namespace: table.namespace });
    new Game(chart, 'g', { ...SEEDED, moves: LINE.slice(0, count), metadata: { labels: { from: 'git' } } });
    writeManifestFolder(folder, chart);
    await git('add', 'games');
    await git('commit', '-m', `Play ${count} moves`);
  };
  const sync = () =>
    cluster.kubectl([
      'apply',
      '-k',
      folder,
      '--prune',
      '-l',
      'from=git',
      `--prune-allowlist=${MOVES.apiVersion}/Move`,
    ]);

  await git('init');
  await commit(1);
  await sync();
  await table.expectSettled('g', after(1));

  await commit(2);
  expect(await git('show', '--name-status', '--format=')).toBe(
    'M\tgames/kustomization.yaml\nA\tgames/move.g-p1-turn-2.yaml\n',
  );
  await sync();
  await table.expectSettled('g', after(2));

  await git('revert', '--no-edit', 'HEAD');
  await sync();
  await table.expectSettled('g', after(1));
});
