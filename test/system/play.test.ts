// `kubectl tictactoe play` in real terminals.
import { beforeAll, expect, test } from 'vitest';
import { useCluster } from '../support/game-cluster.js';
import { after } from '../support/games.js';
import { seatPlayer } from '../support/plugin.js';
import { GAMES, MOVES, rows } from '../support/table.js';
import { openTerminal } from '../support/terminal.js';

const cluster = useCluster();
const ESCAPE = '\x1b[';

beforeAll(() => cluster.operator().then(() => undefined));

test('a whole game against the bot, with arrows, digits, a refusal and an undo', async () => {
  const { table, env } = await seatPlayer(cluster);
  const terminal = await openTerminal('kubectl tictactoe play --strategy medium --seed 2', { env });
  await terminal.shows('> - <');
  const [game] = await table.names(GAMES);

  await terminal.press('Up', 'Up', 'Left', 'Enter');
  await terminal.shows(' 0 > O <|  -  | [X]');
  expect(await terminal.screen('-e')).toContain(ESCAPE);
  await terminal.press('3');
  await terminal.shows('Row 0, column 2 is taken.');
  await terminal.press('9');
  await table.expectBoard(game, after(2));
  await terminal.press('u');
  await table.expectBoard(game, after(1));

  await terminal.press('9', '7', '8');
  await terminal.shows('exit=0');
  expect(await terminal.screen()).toMatch(/\*O\* \|\[\*O\*\]\| \*O\*\s+Player 1 \(O\) wins/);
  expect(await table.names(MOVES)).toHaveLength(7);
});

test('two people play from two terminals, and Ctrl-C gives the terminal back', async () => {
  const { table, env, tictactoe } = await seatPlayer(cluster);
  await tictactoe('new duel --opponent human');
  const first = await openTerminal('kubectl tictactoe play duel --player 1', { env });
  const second = await openTerminal('kubectl tictactoe play duel --player 2; stty -a', {
    env: { ...env, NO_COLOR: '1' },
  });
  for (const terminal of [first, second]) await terminal.shows('Player 1 (O) is next');

  await second.press('5');
  await second.shows('not your turn');
  await first.press('1');
  await second.shows('Player 2 (X) is next');
  expect(await second.screen('-e')).not.toContain(ESCAPE);
  await second.press('Space');
  await first.shows('[X]');
  expect(await table.board('duel')).toEqual(rows('O-- -X- ---'));

  await second.press('C-c');
  await second.shows(' icanon');
  await table.delete(GAMES, 'duel');
  await first.shows('The game "duel" was deleted.\nexit=1');
});

test('an undo of a Move from git shows its warning beside the rewound board', async () => {
  const { table, env } = await seatPlayer(cluster);
  await table.game('g', { opponent: 'human' });
  await table.move('g', 'm', [0, 0], {}, { labels: { 'kustomize.toolkit.fluxcd.io/name': 'games' } });
  const terminal = await openTerminal('kubectl tictactoe play g', { env });
  await terminal.shows('Player 2 (X) is next');
  await terminal.press('u');
  await terminal.shows('Player 1 (O) is next.\nFlux manages the Move "m"');
});
