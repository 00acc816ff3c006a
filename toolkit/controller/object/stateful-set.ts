// Grows a StatefulSet's claims when its manifest asks for a larger size, and leaves its pods running.
import type { View } from '../../cache/cluster.js';
import { hasStrayFields } from '../../cache/slim.js';
import { type Child, at, withValueAt } from '../../children/child.js';
import {
  SIZE,
  type Volume,
  claimNamesOf,
  compareSizes,
  hasSettled,
  isClaimOf,
  isResized,
  resizeOf,
  volumesOf,
  withStoredSizes,
} from '../../children/claims.js';
import { type Problem, worstOf } from '../../children/health.js';
import { KEEPS_CLAIMS } from '../../children/steps.js';
import { isRejection } from '../../client/errors.js';
import { WriteRejected } from '../../define/errors.js';
import { PROGRESSING, notReady } from '../../define/readiness.js';
import { kinds } from '../../kinds/built-in.js';
import { type KubeObject, isTerminating } from '../../kinds/resource.js';
import type { ChildWriter, Ensured } from './child-writer.js';
import { isOf } from '../reading.js';
import type { Scope } from './scope.js';

const CANNOT_GROW = 'VolumeCannotGrow';
const CANNOT_SHRINK = 'VolumeCannotShrink';
const RETENTION = ['spec', 'persistentVolumeClaimRetentionPolicy'];

/** No watch tells of a new quota, or of a storage class that has been allowed to grow. */
const POLL_MS = 10_000;

export async function ensureStatefulSet(scope: Scope, writer: ChildWriter, child: Child): Promise<Ensured> {
  const created = await writer.createUnseen(child);
  if (created) return { live: created };
  const seen = await writer.look(child.view, child.name);
  if (!seen || isTerminating(seen)) return writer.ensure(child);
  const volumes = volumesOf(child, seen);
  const problems: Problem[] = [];
  for (const volume of volumes) problems.push(...(await growVolume(scope, writer, seen, volume)));
  const problem = worstOf(problems);
  const pollMs = problem?.reason === CANNOT_GROW ? POLL_MS : undefined;
  if (!volumes.some(isResized)) return { ...(await writer.ensure(child)), problem, pollMs };

  const kept = withStoredSizes(child, volumes);
  if (problem || !(await isAllOurs(scope, child, seen))) {
    const ensured = await writer.ensure(kept, () => {
      // Once it had been made again, nothing would show that the size has gone down.
      if (problem?.reason === CANNOT_SHRINK) throw new WriteRejected(problem.message.replace(/\.$/, ''));
    });
    return { ...ensured, problem, pollMs };
  }
  // First it lets go of its claims, so that they do not depend on how its deletion goes.
  const owns = at<string>(child.content, [...RETENTION, 'whenDeleted']) === 'Delete';
  const content = owns ? withValueAt(kept.content, RETENTION, KEEPS_CLAIMS) : kept.content;
  const ensured = await writer.ensure({ ...kept, content });
  const { live, isLeaving } = ensured;
  if (!live || isLeaving || !hasSettled(live) || !volumesOf(child, live).some(isResized)) return ensured;
  const write = {
    verb: 'delete',
    view: child.view,
    name: child.name,
    seen: live,
    propagation: 'Orphan',
  } as const;
  return writer.replace(
    child,
    write,
    'its claim templates cannot change. Its pods and claims stay for the new one',
  );
}

/** Whether the manifest has all that the live spec has, with no autoscaler's `replicas` or other tool's field. */
async function isAllOurs(
  { pass }: Scope,
  { view, name, content }: Child,
  live: KubeObject,
): Promise<boolean> {
  const path = ['spec', 'replicas'];
  if (at(content, path) === undefined && at<number>(live, path) !== 1) return false;
  const writers = await pass.host.cluster.fetchWriters(view, name);
  return writers.every(({ manager, fieldsV1 }) => manager === pass.host.name || !fieldsV1?.['f:spec']);
}

async function growVolume(
  scope: Scope,
  writer: ChildWriter,
  set: KubeObject,
  volume: Volume,
): Promise<Problem[]> {
  const what = `the volume ${volume.name} of the StatefulSet ${set.metadata.name}`;
  const cannotShrink = (size: unknown): Problem[] => {
    const message = `Kubernetes cannot shrink ${what} from ${String(size)} to ${String(volume.size)}. Ask for ${String(size)} or more.`;
    return [{ ...notReady(CANNOT_SHRINK, message), isTerminal: true }];
  };
  if (compareSizes(volume.size, volume.storedSize) < 0) return cannotShrink(volume.storedSize);
  const view = scope.owns.find(isOf(kinds.PersistentVolumeClaim));
  if (!view) {
    const message = `The operator may not grow ${what}. Add PersistentVolumeClaim to the controller's "owns".`;
    return isResized(volume) ? [{ ...notReady(CANNOT_GROW, message), isTerminal: true }] : [];
  }
  const inUse = claimNamesOf(set, volume);
  const problems: Problem[] = [];
  for (const claim of await claimsOf(scope, writer, view, set, volume)) {
    const difference = compareSizes(volume.size, at(claim, SIZE));
    // One that somebody has made larger by hand is their business.
    if (difference < 0 && hasStrayFields(claim)) return cannotShrink(at(claim, SIZE));
    const problem = difference > 0 ? await growClaim(writer, view, claim, volume) : problemOf(claim);
    if (problem && inUse.includes(claim.metadata.name)) problems.push(problem);
  }
  return problems;
}

/**
 * The volume's claims, each with this owner's labels, so that the cache tells us how they go on. Those that a former
 * owner has left have its uid. Those of a StatefulSet from format 2 have no labels, and are not in the cache.
 */
async function claimsOf(
  { pass, marks, object }: Scope,
  writer: ChildWriter,
  view: View,
  set: KubeObject,
  volume: Volume,
): Promise<KubeObject[]> {
  const { cluster } = pass.host;
  const { namespace } = set.metadata;
  const isFromTemplate = (claim: KubeObject): boolean =>
    isClaimOf(set, volume, claim) &&
    !isTerminating(claim) &&
    !claim.metadata.annotations?.[marks.hashAnnotation];
  const claims = pass.list(view, marks.ownerLabel, object.metadata.uid, namespace).filter(isFromTemplate);
  const known = new Set(claims.map(({ metadata }) => metadata.name));
  for (const name of claimNamesOf(set, volume).filter((each) => !known.has(each))) {
    const cached = cluster.get(view, { namespace, name });
    const claim = cached ?? (isResized(volume) ? await cluster.fetch(view, { namespace, name }) : undefined);
    if (claim && isFromTemplate(claim))
      claims.push(
        await writer.patch(view, claim, { metadata: { labels: marks.labelsFor(object) } }, 'metadata'),
      );
  }
  return claims;
}

async function growClaim(
  writer: ChildWriter,
  view: View,
  claim: KubeObject,
  { size }: Volume,
): Promise<Problem | undefined> {
  const { name } = claim.metadata;
  if (at<string>(claim, ['status', 'phase']) !== 'Bound')
    return notReady(PROGRESSING, `The claim ${name} grows to ${String(size)} once it is bound.`);
  try {
    return problemOf(await writer.patch(view, claim, withValueAt({}, SIZE, size), 'the size'));
  } catch (error) {
    if (!isRejection(error)) throw error;
    return notReady(
      CANNOT_GROW,
      `The claim ${name} cannot grow to ${String(size)}: ${error.message}. Remove the cause, as by setting allowVolumeExpansion on its storage class, or go back to the former size.`,
    );
  }
}

function problemOf(claim: KubeObject): Problem | undefined {
  const { type, message = '' } = resizeOf(claim) ?? {};
  if (!type) return undefined;
  const reason = type.endsWith('Error') ? CANNOT_GROW : PROGRESSING;
  return notReady(reason, `The claim ${claim.metadata.name} reports ${type}. ${message}`.trim());
}
