// Deletes children that are no longer listed, and only once the API server has confirmed all that the pass has read.
import { byLabel } from '../../cache/store.js';
import { type Child, type LiveChild, childId } from '../../children/child.js';
import {
  dataInTheWayOf,
  deadlockOf,
  isAllocated,
  isLackOfRoom,
  needOf,
  withoutPortsOf,
} from '../../children/room.js';
import { StaleView, isRejection } from '../../client/errors.js';
import { NameConflict } from '../../define/errors.js';
import { controllerOf, isTerminating } from '../../kinds/resource.js';
import { failureOf } from '../failures.js';
import type { Failure } from '../record.js';
import type { ChildWriter } from './child-writer.js';
import type { Scope } from './scope.js';

/** A child that could not be written, and why. */
export interface Blocked {
  readonly child: Child;
  readonly error: Error;
}

/** The owner's children whose ids are not among these. */
export function surplusOf({ pass, owns, marks, object }: Scope, wanted: ReadonlySet<string>): LiveChild[] {
  const { uid, namespace } = object.metadata;
  const { cluster } = pass.host;
  const labelled = owns
    .filter((view) => cluster.isInstalled(view))
    .flatMap((view) =>
      cluster.find(view, byLabel(marks.ownerLabel), uid, namespace).map((live) => ({ view, live })),
    );
  // By uid, since a controller that owns two versions of a kind sees each such child twice.
  const kept = new Set(
    labelled
      .filter(({ view, live }) => wanted.has(childId(view, live.metadata)))
      .map(({ live }) => live.metadata.uid),
  );
  return labelled.filter(
    ({ live }) =>
      !kept.has(live.metadata.uid) &&
      !isTerminating(live) &&
      // Labels alone do not justify a deletion: people copy them along with a manifest.
      controllerOf(live)?.uid === uid &&
      (!namespace || live.metadata.namespace === namespace),
  );
}

/** Resolves to the first refusal, which does not keep the others from going. */
export async function prune(
  scope: Scope,
  surplus: readonly LiveChild[],
  why: string,
): Promise<Failure | undefined> {
  const { pass } = scope;
  if (surplus.length === 0) return undefined;
  await pass.confirmReads();
  let refusal: Failure | undefined;
  for (const { view, live: seen } of surplus) {
    try {
      await pass.write({ verb: 'delete', view, name: seen.metadata, seen }, { action: 'delete', why });
    } catch (error) {
      if (!isRejection(error)) throw error;
      refusal ??= failureOf(error);
    }
  }
  return refusal;
}

/**
 * Notes what the owner waits for, and deletes those of its old children that stand in the way for good.
 * Resolves to the failure to report, or throws `StaleView` if the next pass may get further.
 */
export async function makeRoom(
  scope: Scope,
  writer: ChildWriter,
  { child, error }: Blocked,
  surplus: readonly LiveChild[],
): Promise<Failure> {
  const { pass, owners, object } = scope;
  const { cluster, heads } = pass.host;
  const { uid } = object.metadata;
  owners.waiting.delete(uid);
  // Nothing is given up for a child that could not be made anyway. The server names only the first obstacle.
  const unhindered = error instanceof NameConflict ? child : withoutPortsOf(child, surplus);
  const further = unhindered && surplus.length > 0 ? await writer.refusalOf(unhindered) : undefined;
  if (further && !isLackOfRoom(further)) return failureOf(error instanceof NameConflict ? error : further);
  const cause = isAllocated(error) && further && isAllocated(further) ? further : error;
  const waiter = { view: heads, object, need: needOf(child, cause), surplus };
  const deadlock = deadlockOf(waiter, owners.waiting.values());
  owners.waiting.set(uid, waiter);
  if (!deadlock) return withAdvice(failureOf(cause), dataInTheWayOf(waiter));

  for (const { view, object: other } of deadlock.circle) {
    const { uid: otherUid, generation } = (await cluster.fetch(view, other.metadata))?.metadata ?? {};
    if (otherUid === other.metadata.uid && generation === other.metadata.generation) continue;
    owners.waiting.delete(other.metadata.uid);
    throw new StaleView(`The ${view.kind.kind} ${other.metadata.name} has changed.`);
  }
  const refusal = await prune(
    scope,
    deadlock.inTheWay,
    'it is no longer listed, and was in the way of a new child',
  );
  if (refusal) return refusal;
  owners.waiting.delete(uid);
  throw new StaleView(`Made room for the ${child.view.kind.kind} ${child.name.name}.`);
}

function withAdvice(failure: Failure, [holder]: readonly LiveChild[]): Failure {
  if (!holder) return failure;
  const what = `${holder.view.kind.kind} ${holder.live.metadata.name}`;
  const message = `${failure.readiness.message} The ${what} is no longer listed and is in the way, but it holds data, so it stays until you delete it.`;
  return { ...failure, readiness: { ...failure.readiness, message } };
}
