// Games as text. Every mark is a character as well as a colour, so nothing is lost in a pipe.
import { type GameObject, readyOf } from '../../apis/game-objects.js';
import {
  type Cell,
  EMPTY_BOARD,
  MARKS,
  type Player,
  isSameCell,
  occupant,
  place,
  winningCells,
} from '../../game/board.js';
import { historyOf, isBotPlayer, isJudged, obstacleOf } from './game-facts.js';
import { colors, plain, table } from './terminal.js';

const INDEXES = [0, 1, 2];

/** `[O]` is the last move, `*O*` is on the winning line, and `> <` is the cursor. */
export function drawGame(game: GameObject, cursor?: Cell): string {
  const history = historyOf(game);
  const board = history.reduce((before, move) => place(before, move, move.player), EMPTY_BOARD);
  const winning = [...winningCells(board, 1), ...winningCells(board, 2)];

  const drawCell = (cell: Cell): string => {
    const player = occupant(board, cell);
    const isHere = (other: Cell | undefined): boolean => other !== undefined && isSameCell(cell, other);
    let text: string = MARKS[player];
    if (winning.some(isHere)) text = `*${text}*`;
    if (isHere(history.at(-1))) text = `[${text}]`;
    if (isHere(cursor)) return colors.inverse(`>${centered(text, 3)}<`);
    const paint = winning.some(isHere) ? colors.green : [colors.dim, colors.cyan, colors.yellow][player];
    return paint?.(centered(text, 5)) ?? text;
  };

  return [
    `${colors.bold(game.metadata.name)}: ${opponentOf(game)}`,
    '',
    `   ${INDEXES.map((column) => centered(`${column}`, 5)).join(' ')}`,
    ...INDEXES.map((row) => ` ${row} ${INDEXES.map((column) => drawCell({ row, column })).join('|')}`),
    '',
    standing(game),
  ]
    .map((line) => line.trimEnd())
    .join('\n');
}

export function drawList(games: readonly GameObject[], withNamespaces: boolean): string {
  const rows = [
    ['NAMESPACE', 'NAME', 'OPPONENT', 'STATE', 'NEXT', 'MOVES'],
    ...games.map((game) => [
      game.metadata.namespace,
      game.metadata.name,
      isBotPlayer(game, 2) ? `bot (${game.spec?.bot?.strategy})` : 'human',
      plain((obstacleOf(game) ? readyOf(game)?.reason : game.status?.state) ?? '<pending>'),
      MARKS[(game.status?.nextPlayer ?? 0) as Player | 0],
      `${historyOf(game).length}`,
    ]),
  ].map((row) => (withNamespaces ? row : row.slice(1)));
  return table(rows).join('\n');
}

function opponentOf(game: GameObject): string {
  if (!isBotPlayer(game, 2)) return 'between two people';
  const seed = game.spec?.bot?.seed ?? game.status?.seed;
  return `against the ${game.spec?.bot?.strategy} bot${seed === undefined ? '' : `, seed ${seed}`}`;
}

function standing(game: GameObject): string {
  const { state, winner, nextPlayer } = game.status ?? {};
  const who = (player: number): string =>
    `${isBotPlayer(game, player) ? 'The bot' : `Player ${player}`} (${MARKS[player as Player]})`;
  const obstacle = obstacleOf(game);
  if (obstacle) return plain(obstacle);
  if (!isJudged(game) || !state) return 'Waiting for the operator.';
  if (winner) return `${who(winner)} wins.`;
  return nextPlayer ? `${who(nextPlayer)} is next.` : 'It is a draw.';
}

function centered(text: string, width: number): string {
  return text.padStart((width + text.length) / 2).padEnd(width);
}
