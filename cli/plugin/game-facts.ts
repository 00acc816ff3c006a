// What stored games and Moves say.
import { GAMES, type GameObject, type MoveObject, requestOf, readyOf } from '../../apis/game-objects.js';
import { BOT } from '../../game/bots.js';
import type { MoveRequest } from '../../game/verdicts.js';
import { type Key, type OwnerReference, keyOf } from '../../toolkit/kinds/resource.js';

export function historyOf(game: GameObject): MoveRequest[] {
  return (game.status?.move?.items ?? []).map(({ spec }) =>
    requestOf({ spec: { ticTacToeName: '', ...spec } }),
  );
}

export function isBotPlayer({ spec }: GameObject, player: number | undefined): boolean {
  return `${spec?.opponent}` !== 'human' && player === BOT;
}

export function isJudged({ metadata, status }: GameObject | MoveObject): boolean {
  return status?.observedGeneration === metadata.generation;
}

/** What keeps the operator from bringing the board up to date, such as a write that the cluster turned down. */
export function obstacleOf(game: GameObject): string | undefined {
  const ready = readyOf(game);
  return isJudged(game) && ready?.status === 'False'
    ? `Not Ready (${ready.reason}): ${ready.message}`
    : undefined;
}

/** A Move stored under an earlier, laxer CRD may name no game, and then has the key of none. */
export function gameKeyOf({ metadata, spec }: MoveObject): Key {
  return keyOf({ namespace: metadata.namespace, name: spec?.ticTacToeName ?? '' });
}

export function isGameReference({ spec }: MoveObject, owner: OwnerReference): boolean {
  return (
    owner.name === spec?.ticTacToeName && owner.kind === GAMES.kind && owner.apiVersion === GAMES.apiVersion
  );
}

/**
 * Whether the referee counts this Move. It does not count one that is being deleted, or one that the garbage
 * collector is about to delete because the game that owned it is gone.
 */
export function isInPlay(move: MoveObject, game: GameObject | undefined): boolean {
  const { deletionTimestamp, ownerReferences = [] } = move.metadata;
  const owners = ownerReferences.filter((owner) => isGameReference(move, owner));
  return !deletionTimestamp && owners.every(({ uid }) => uid === game?.metadata.uid);
}

/** Oldest first. Creation times are whole seconds, so the resource version, a decimal of any length, breaks ties. */
export function byCreation({ metadata: a }: MoveObject, { metadata: b }: MoveObject): number {
  return (
    Date.parse(a.creationTimestamp) - Date.parse(b.creationTimestamp) ||
    Number(BigInt(a.resourceVersion) - BigInt(b.resourceVersion))
  );
}
