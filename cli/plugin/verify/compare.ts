// Compares what git asks for with what the cluster holds. It is a pure function of the two.
import { isBotMove, readRecord, seedOf } from '../../../apis/annotations.js';
import {
  GAMES,
  type GameObject,
  MOVES,
  type MoveObject,
  requestOf,
  rulesOf,
  readyOf,
} from '../../../apis/game-objects.js';
import { type Rows, toRows } from '../../../game/board.js';
import { type Rules, judge } from '../../../game/referee.js';
import { type MoveRequest, type Reason, isRefusal } from '../../../game/verdicts.js';
import { type Key, type ObjectName, keyOf } from '../../../toolkit/kinds/resource.js';
import { gameKeyOf, byCreation, isInPlay, isJudged, obstacleOf } from '../game-facts.js';
import type { GameResult, Problem } from './report.js';

type Settings = Omit<Rules, 'seed'> & { readonly seed: number | undefined };

export interface WantedGame extends ObjectName {
  readonly settings: Settings;
}

export interface WantedMove extends ObjectName {
  readonly game: string;
  readonly request: MoveRequest;
}

export interface Wanted {
  readonly games: readonly WantedGame[];
  readonly moves: readonly WantedMove[];
}

export interface Snapshot {
  readonly games: readonly GameObject[];
  readonly moves: readonly MoveObject[];
}

export interface Comparison {
  readonly games: readonly GameResult[];
  readonly problems: readonly Problem[];
}

/** One game, as git and the cluster have it. Git may have only Moves for it. */
interface Sides extends ObjectName {
  wanted?: WantedGame;
  readonly live: GameObject | undefined;
  /** Each with the cluster's Move of that name, whichever game that one is for. */
  readonly moves: { readonly wanted: WantedMove; readonly live: MoveObject | undefined }[];
  /** People's Moves for this game that git does not have. */
  readonly others: MoveObject[];
}

const DELIVER = 'Check that the pipeline has applied this revision to this cluster, or raise --timeout.';

export function compare(wanted: Wanted, snapshot: Snapshot): Comparison {
  const games = pairUp(wanted, snapshot);
  return {
    games: games.map((sides) => ({
      namespace: sides.namespace,
      name: sides.name,
      expectedBoard: predict(sides) ?? null,
      board: boardOf(sides.live) ?? null,
    })),
    problems: games.flatMap(problemsOf),
  };
}

function pairUp(wanted: Wanted, snapshot: Snapshot): Sides[] {
  const byKey = <T extends GameObject | MoveObject>(objects: readonly T[]): Map<Key, T> =>
    new Map(objects.map((object) => [keyOf(object.metadata), object]));
  const liveGames = byKey(snapshot.games.filter(({ metadata }) => !metadata.deletionTimestamp));
  const liveMoves = byKey(snapshot.moves.filter((move) => isInPlay(move, liveGames.get(gameKeyOf(move)))));

  const games = new Map<Key, Sides>();
  const sidesOf = (namespace: string, name: string): Sides => {
    const key = keyOf({ namespace, name });
    const sides = games.get(key) ?? { namespace, name, live: liveGames.get(key), moves: [], others: [] };
    games.set(key, sides);
    return sides;
  };
  for (const game of wanted.games) sidesOf(game.namespace, game.name).wanted = game;
  for (const move of wanted.moves) {
    sidesOf(move.namespace, move.game).moves.push({ wanted: move, live: liveMoves.get(keyOf(move)) });
    liveMoves.delete(keyOf(move));
  }
  for (const move of liveMoves.values()) {
    if (!isBotMove(move)) games.get(gameKeyOf(move))?.others.push(move);
  }
  return [...games.values()];
}

/** The operator is not blamed for a game until the pipeline has done its part. */
function problemsOf(sides: Sides): Problem[] {
  const delivery = [...undelivered(sides), ...(sides.wanted ? sides.others.map(extra) : [])];
  if (!sides.live) return delivery;
  const verdicts = verdictProblems(sides, sides.live);
  const refusals = verdicts.filter(({ reason }) => reason === 'Refused');
  if (delivery.length + refusals.length > 0) return [...refusals, ...delivery];
  const board = boardProblem(sides, sides.live);
  return board ? [board] : verdicts;
}

function undelivered(sides: Sides): Problem[] {
  const gameSpec = (settings: Settings): object => {
    const { strategy, seed, ...rest } = settings;
    return { ...rest, 'bot.strategy': strategy, 'bot.seed': seed };
  };
  const { wanted, live } = sides;
  const liveSpec = live && gameSpec({ ...rulesOf(live, 0), seed: live.spec?.bot?.seed });
  return [
    ...difference(GAMES.kind, sides, wanted ? gameSpec(wanted.settings) : {}, liveSpec),
    ...sides.moves.flatMap((move) => difference(MOVES.kind, move.wanted, ...moveSpecs(move))),
  ];
}

function moveSpecs({ wanted, live }: Sides['moves'][number]): [wanted: object, live: object | undefined] {
  return [
    { ticTacToeName: wanted.game, ...wanted.request },
    live && { ticTacToeName: live.spec.ticTacToeName, ...requestOf(live) },
  ];
}

function difference(kind: string, name: ObjectName, wanted: object, live: object | undefined): Problem[] {
  if (!live) return [problem('Missing', kind, name, `is not in the cluster. ${DELIVER}`)];
  const found = new Map<string, unknown>(Object.entries(live));
  const shown = (value: unknown): string => JSON.stringify(value) ?? 'unset';
  const fields = Object.entries(wanted)
    .filter(([field, value]) => found.get(field) !== value)
    .map(
      ([field, value]) =>
        `spec.${field} is ${shown(found.get(field))} in the cluster and ${shown(value)} in the files`,
    );
  return fields.length > 0
    ? [problem('Outdated', kind, name, `is outdated: ${fields.join('; ')}. ${DELIVER}`)]
    : [];
}

function extra({ metadata, spec }: MoveObject): Problem {
  const remedy = `Turn on pruning, add it to git, or run: kubectl delete move ${metadata.name} -n ${metadata.namespace}`;
  return problem(
    'Extra',
    MOVES.kind,
    metadata,
    `is in the game "${spec.ticTacToeName}" but not in the files. ${remedy}`,
  );
}

/**
 * A commit arrives one object at a time, so a Move may be refused for a moment under the old seed, say. The
 * operator's verdict therefore counts only if the referee gives the same one for the game as it is going to be.
 */
function verdictProblems(sides: Sides, game: GameObject): Problem[] {
  const entries = [
    ...sides.moves.map(({ wanted, live }) => ({ live, request: wanted.request })),
    ...sides.others.map((live) => ({ live, request: requestOf(live) })),
  ]
    .sort((a, b) => (a.live && b.live ? byCreation(a.live, b.live) : Number(!a.live) - Number(!b.live)))
    .map((entry) => ({ ...entry, memory: (entry.live && readRecord(entry.live)) ?? {} }));
  const settings = sides.wanted?.settings ?? rulesOf(game, seedOf(game));
  const { rulings } = judge({ ...settings, seed: settings.seed ?? seedOf(game) }, entries, 0);
  const due = new Map<unknown, Reason>(rulings.map(({ submission, reason }) => [submission.live, reason]));

  return sides.moves.flatMap((move) => {
    const { wanted, live } = move;
    if (!live || difference(MOVES.kind, wanted, ...moveSpecs(move)).length > 0) return [];
    const verdict = isJudged(live) ? readyOf(live) : undefined;
    const reason = due.get(live);
    if (!reason || verdict?.reason !== reason)
      return [unanswered(MOVES.kind, wanted, 'has no current verdict')];
    return isRefusal(reason)
      ? [problem('Refused', MOVES.kind, wanted, `is refused as ${reason}. ${verdict.message}`)]
      : [];
  });
}

function boardProblem(sides: Sides, game: GameObject): Problem | undefined {
  const obstacle = obstacleOf(game);
  if (obstacle) return problem('NotReady', GAMES.kind, sides, `is held up. ${obstacle}`);
  if (!isJudged(game) || readyOf(game)?.status !== 'True')
    return unanswered(GAMES.kind, sides, 'is not Ready');
  const [expected, shown] = [predict(sides), boardOf(game)].map((rows) =>
    rows?.join('/').replace(/[ |]/g, ''),
  );
  return expected && expected !== shown
    ? unanswered(GAMES.kind, sides, `shows ${shown} where the referee predicts ${expected}`)
    : undefined;
}

/** Between two people no seed is needed. */
function predict({ wanted, moves }: Sides): Rows | undefined {
  const seed = wanted?.settings.opponent === 'human' ? 0 : wanted?.settings.seed;
  const submissions = moves.map((move) => ({ request: move.wanted.request, memory: {} }));
  if (!wanted || seed === undefined || submissions.some(({ request }) => !request.turn)) return undefined;
  return toRows(judge({ ...wanted.settings, seed }, submissions, 0).board);
}

function boardOf(game: GameObject | undefined): Rows | undefined {
  const { chessboard1, chessboard2, chessboard3 } = game?.status ?? {};
  return chessboard1 && chessboard2 && chessboard3 ? [chessboard1, chessboard2, chessboard3] : undefined;
}

function unanswered(kind: string, name: ObjectName, symptom: string): Problem {
  const remedy = `Check that one runs and serves the namespace ${name.namespace}, or raise --timeout.`;
  return problem('Unanswered', kind, name, `${symptom}: no operator has answered. ${remedy}`);
}

function problem(
  reason: Problem['reason'],
  kind: string,
  { namespace, name }: ObjectName,
  text: string,
): Problem {
  return { reason, kind, namespace, name, message: `${kind} ${namespace}/${name} ${text}` };
}
