// Making a move and taking one back, through the same objects that YAML would create and delete.
import { isDeepStrictEqual } from 'node:util';
import { isBotMove } from '../../apis/annotations.js';
import {
  GAMES,
  type GameObject,
  MOVES,
  type MoveObject,
  requestOf,
  readyOf,
} from '../../apis/game-objects.js';
import { type Cell, type Player, isSameCell } from '../../game/board.js';
import { withSuffix } from '../../game/with-suffix.js';
import { nextTurn } from '../../game/referee.js';
import { Failure, silentOperator } from './failure.js';
import { historyOf, isBotPlayer, obstacleOf } from './game-facts.js';
import { findGame, randomSuffix } from './games.js';
import { managedWarning } from './managed.js';
import type { Session } from './session.js';

/** Fails unless the Move is played, and then leaves none behind. */
export async function makeMove(
  session: Session,
  game: GameObject,
  cell: Cell,
  chosen?: Player,
): Promise<void> {
  const next = game.status?.nextPlayer;
  const player = chosen ?? (isBotPlayer(game, next) ? 1 : (next ?? 1));
  // The operator would keep an early Move and play it later, when its author no longer expects it.
  if (next && player !== next && !isBotPlayer(game, 2)) {
    throw new Failure(`It is not your turn. Wait for player ${next}.`);
  }
  // With a number, the slower of two people who move at once is refused, not queued for a later turn.
  const turn = player === next ? nextTurn(historyOf(game)) : undefined;
  const name = withSuffix(game.metadata.name, `-move-${randomSuffix()}`);
  const created = await session.create(
    MOVES,
    { name },
    { ticTacToeName: game.metadata.name, player, ...cell, turn },
  );

  try {
    const judged = await session.waitFor(MOVES, name, (moves) => moves.find((move) => readyOf(move)));
    const verdict = judged && readyOf(judged);
    if (!verdict) {
      const obstacle = obstacleOf(await findGame(session, game.metadata.name));
      throw obstacle
        ? new Failure(`The move is withdrawn. ${obstacle}`)
        : silentOperator(session.namespace, 'The move is withdrawn.');
    }
    if (verdict.status !== 'True') throw new Failure(verdict.message);
  } catch (error) {
    // If the cluster has gone away, that is the failure to report, not this second one.
    await session.delete(MOVES, created).catch((cleanup: unknown) => {
      if (error instanceof Failure) throw cleanup;
    });
    throw error;
  }
}

/** Deletes the last Move that a person played, and resolves to the rewound game. */
export async function undoMove(
  session: Session,
  game: GameObject,
  warn: (text: string) => void,
): Promise<GameObject> {
  const { name } = game.metadata;
  const history = historyOf(game);
  const index = history.findLastIndex(({ player }) => !isBotPlayer(game, player));
  const last = history[index];
  if (!last)
    throw new Failure(`Nobody has moved in "${name}". Play with: kubectl tictactoe move ${name} ROW COLUMN`);

  const turn = nextTurn(history.slice(0, index));
  const fillsTurn = (move: MoveObject): boolean =>
    move.spec.ticTacToeName === name &&
    !isBotMove(move) &&
    move.spec.player === last.player &&
    isSameCell(requestOf(move), last) &&
    (move.status?.turn ?? move.spec.turn) === turn;
  // A twin that is numbered for the same turn and cell would take over at once, so it goes too.
  const moves = (await session.list(MOVES)).filter(fillsTurn);
  for (const move of moves) {
    const warning = managedWarning('Move', move);
    if (warning) warn(warning);
    await session.delete(MOVES, move);
  }

  const isRewound = (current: GameObject): boolean => !isDeepStrictEqual(historyOf(current)[index], last);
  const rewound = await session.waitFor(GAMES, name, (games) => games.find(isRewound));
  if (!rewound)
    throw silentOperator(session.namespace, 'The Move is deleted, and the board will rewind when it does.');
  return rewound;
}
