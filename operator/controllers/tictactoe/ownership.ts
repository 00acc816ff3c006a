// Which game a Move belongs to, as the garbage collector sees it.
import { isBotMove } from '../../../apis/annotations.js';
import { GAMES, type GameObject, type MoveObject } from '../../../apis/game-objects.js';

type OwnerReference = NonNullable<MoveObject['metadata']['ownerReferences']>[number];

/** Argo CD does not prune an object that has an owner, so a revert would not take the move back. */
export const ARGO_CD_TRACKING = 'argocd.argoproj.io/tracking-id';

/** Flux fails a sync if the garbage collector takes a Move that it is about to prune. */
const FLUX_LABELS = ['kustomize.toolkit.fluxcd.io/name', 'helm.toolkit.fluxcd.io/name'];

/** Whether a GitOps tool removes the Move itself. The bot's can have Flux's labels only by propagation. */
function isTracked(move: MoveObject): boolean {
  const { annotations = {}, labels = {} } = move.metadata;
  return ARGO_CD_TRACKING in annotations || (FLUX_LABELS.some((key) => key in labels) && !isBotMove(move));
}

function namesItsGame(move: MoveObject, { apiVersion, kind, name }: OwnerReference): boolean {
  return apiVersion === GAMES.apiVersion && kind === GAMES.kind && name === move.spec.ticTacToeName;
}

/** Such a Move is about to be collected, and must not be played in a new game of the same name. */
export function belongsToPastGame(move: MoveObject, game: GameObject | undefined): boolean {
  const owners = move.metadata.ownerReferences ?? [];
  return owners.some((owner) => namesItsGame(move, owner) && owner.uid !== game?.metadata.uid);
}

/** The Move's owners as they should be, or undefined if they are that already. */
export function correctedOwners(move: MoveObject, game: GameObject): OwnerReference[] | undefined {
  const owners = move.metadata.ownerReferences ?? [];
  const current = owners.find((owner) => namesItsGame(move, owner));
  const others = owners.filter((owner) => owner !== current);
  if (isTracked(move)) return current && others;
  const { name, uid } = game.metadata;
  const reference = { apiVersion: GAMES.apiVersion, kind: GAMES.kind, name, uid };
  if (others.some((owner) => owner.controller)) {
    return current ? undefined : [...others, reference];
  }
  return current?.controller
    ? undefined
    : [...others, { ...reference, controller: true, blockOwnerDeletion: true }];
}
