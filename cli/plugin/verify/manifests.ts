// Reads what git asks for: the games and Moves among a user's manifests.
import { isDeepStrictEqual } from 'node:util';
import { distance } from 'fastest-levenshtein';
import * as v from 'valibot';
import { BOT_ANNOTATION } from '../../../apis/annotations.js';
import { GAMES, MOVES } from '../../../apis/game-objects.js';
import { STRATEGIES } from '../../../game/bots.js';
import { MAX_SEED, MIN_SEED } from '../../../game/seed.js';
import { OPPONENTS } from '../../../game/verdicts.js';
import { NAMESPACE_RULE, NAME_RULE, isNamespaceName, isObjectName } from '../../../toolkit/kinds/names.js';
import { type Key, keyOf } from '../../../toolkit/kinds/resource.js';
import { Failure } from '../failure.js';
import { type Manifest, manifestsAt, nameOf } from '../manifest-files.js';
import { warn } from '../terminal.js';
import type { Wanted, WantedGame, WantedMove } from './compare.js';

const Integer = v.pipe(v.number(), v.integer());
const Name = v.pipe(v.string(), v.check(isObjectName, NAME_RULE));
const Player = v.nullish(v.picklist([1, 2]), 1);

const Metadata = v.object({
  name: Name,
  namespace: v.nullish(
    v.pipe(
      v.string(),
      v.check((name) => name === '' || isNamespaceName(name), NAMESPACE_RULE),
    ),
  ),
  annotations: v.nullish(v.record(v.string(), v.unknown())),
});

// Strict, as kubectl is: a misspelt field would otherwise be verified as its default.
const GameManifest = v.object({
  apiVersion: v.literal(GAMES.apiVersion),
  metadata: Metadata,
  spec: v.nullish(
    v.strictObject({
      opponent: v.nullish(v.picklist(OPPONENTS), 'bot'),
      firstPlayer: Player,
      bot: v.nullish(
        v.strictObject({
          strategy: v.nullish(v.picklist(STRATEGIES), 'random'),
          seed: v.nullish(v.pipe(Integer, v.minValue(MIN_SEED), v.maxValue(MAX_SEED))),
        }),
        {},
      ),
    }),
    {},
  ),
});

const MoveManifest = v.object({
  apiVersion: v.literal(MOVES.apiVersion),
  metadata: Metadata,
  spec: v.strictObject({
    ticTacToeName: Name,
    player: Player,
    row: v.nullish(Integer, 0),
    column: v.nullish(Integer, 0),
    turn: v.nullish(v.picklist([1, 2, 3, 4, 5])),
  }),
});

const GROUP = GAMES.apiVersion.replace(/\/.*/, '');

/** Two swapped letters count as two. */
const MAX_TYPOS = 2;

/**
 * @param paths files, folders, or `-` for standard input
 * @param namespace for the objects that name none
 */
export async function readManifests(paths: readonly string[], namespace: string): Promise<Wanted> {
  const games = new Map<Key, WantedGame>();
  const moves = new Map<Key, WantedMove>();
  for (const path of paths) {
    for (const [file, manifest] of await manifestsAt(path)) {
      const { apiVersion, kind, metadata } = manifest;
      // A missing or mistyped version is a mistake. A Move of another group is another kind.
      if (typeof apiVersion === 'string' && apiVersion.split('/')[0] !== GROUP) continue;
      const where = `The ${String(kind)} ${JSON.stringify(metadata?.name) ?? 'with no name'} in ${file}`;
      if (kind === GAMES.kind) add(games, wantedGame(check(GameManifest, manifest, where), namespace), where);
      else if (kind === MOVES.kind)
        add(moves, wantedMove(check(MoveManifest, manifest, where), namespace), where);
      else if (apiVersion) skipOtherKind(kind, where);
    }
  }
  // A pass would hide a wrong path, or a kustomize that failed at the head of the pipe.
  if (games.size + moves.size === 0) {
    const sources = paths.map(nameOf).join(', ');
    throw new Failure(
      `There is no ${GAMES.kind} or ${MOVES.kind} in ${sources}. To only probe, leave out -f.`,
    );
  }
  return { games: [...games.values()], moves: [...moves.values()] };
}

/** Our group may hold a kind of the user's own, but one that is nearly ours is a typing error. */
function skipOtherKind(kind: unknown, where: string): void {
  const letters = typeof kind === 'string' ? kind.toLowerCase().replace(/[^a-z]/g, '') : '';
  const neither = `${where} is neither a ${GAMES.kind} nor a ${MOVES.kind}`;
  if (!letters || [GAMES, MOVES].some((ours) => distance(letters, ours.kind.toLowerCase()) <= MAX_TYPOS))
    throw new Failure(`${neither}. Correct its kind.`);
  warn(`${neither}, so it is not verified.`);
}

function check<T>(schema: v.GenericSchema<unknown, T>, manifest: Manifest, where: string): T {
  const { success, output, issues } = v.safeParse(schema, manifest);
  if (success) return output;
  const [issue] = issues;
  const field = v.getDotPath(issue);
  if (issue.expected === 'never')
    throw new Failure(`${where} has the unknown field ${field}. Correct or remove it.`);
  if (issue.input === undefined) throw new Failure(`${where} has no ${field}. Add it.`);
  const advice = issue.type === 'check' ? issue.message : `Expected ${issue.expected ?? 'an integer'}.`;
  throw new Failure(`${where} cannot have ${issue.received} as its ${field}. ${advice}`);
}

function wantedGame({ metadata, spec }: v.InferOutput<typeof GameManifest>, namespace: string): WantedGame {
  const { opponent, firstPlayer, bot } = spec;
  const settings = { opponent, firstPlayer, strategy: bot.strategy, seed: bot.seed ?? undefined };
  return { namespace: metadata.namespace || namespace, name: metadata.name, settings };
}

/** The bot's Moves, which a dump of a cluster has, are the operator's to make. */
function wantedMove(
  { metadata, spec }: v.InferOutput<typeof MoveManifest>,
  namespace: string,
): WantedMove | undefined {
  if (metadata.annotations?.[BOT_ANNOTATION] === metadata.name) return undefined;
  const { ticTacToeName: game, turn, ...rest } = spec;
  const request = { ...rest, turn: turn ?? undefined };
  return { namespace: metadata.namespace || namespace, name: metadata.name, game, request };
}

function add<T extends WantedGame | WantedMove>(
  found: Map<Key, T>,
  object: T | undefined,
  where: string,
): void {
  if (!object) return;
  if (!isDeepStrictEqual(found.get(keyOf(object)) ?? object, object)) {
    throw new Failure(`${where} is given twice, with different specs. Remove one of the two.`);
  }
  found.set(keyOf(object), object);
}
