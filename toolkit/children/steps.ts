// Compares a child with its live object, and works out the next step that brings the two together.
import { hash } from 'node:crypto';
import type { Write } from '../cache/cluster.js';
import { appliedFieldsOf } from '../cache/slim.js';
import type { Fields } from '../kinds/json.js';
import { idOf } from '../kinds/kind.js';
import { type KubeObject, controllerOf, controllerReferenceTo, isTerminating } from '../kinds/resource.js';
import { type Child, type Owner, at, isSecret, withValueAt } from './child.js';
import { hasClaimTemplates } from './claims.js';
import { lostField } from './drift.js';
import { dataOf, needsRetyping } from './generated.js';
import { hashOf, isFormerHash } from './hash.js';
import { changeableContent, contentFor } from './templates.js';

export type Step =
  | { readonly type: 'done' }
  /** The object of that name is being deleted. */
  | { readonly type: 'wait' }
  /** It has no controller, still its former owner, or one though it is to be retained. */
  | { readonly type: 'adopt' }
  | { readonly type: 'repair'; readonly field: string }
  /** It has to be deleted and made again. `why` completes "Deleted the Deployment web, because ...". */
  | { readonly type: 'replace'; readonly why: string };

/** They hold no data of their own, so they are the only kinds that are made again for a new owner. */
const WITH_FIXED_SELECTOR = ['Deployment', 'DaemonSet', 'ReplicaSet', 'StatefulSet'].map(
  (kind) => `apps/v1/${kind}`,
);

export const KEEPS_CLAIMS = { whenDeleted: 'Retain', whenScaled: 'Retain' };

export function nextStep(child: Child, live: KubeObject, owner: Owner): Step {
  if (isTerminating(live)) return { type: 'wait' };
  const { marks, object } = owner;
  const selected = at<string>(live, ['spec', 'selector', 'matchLabels', marks.ownerLabel]);
  if (selected && selected !== object.metadata.uid && WITH_FIXED_SELECTOR.includes(idOf(child.view.kind)))
    return { type: 'replace', why: "it selects its former owner's pods, and a selector cannot change" };
  if (isSecret(child.view) && needsRetyping(child, live, marks))
    return { type: 'replace', why: 'its type cannot change. Its values go into the new one' };
  const controller = controllerOf(live);
  // An apply would leave a reference that a patch has written, as a migration does, and the child would go with it.
  if (child.options.retain ? controller : controller?.uid !== object.metadata.uid) return { type: 'adopt' };
  const field = driftOf(child, live, owner);
  return field ? { type: 'repair', field } : { type: 'done' };
}

function driftOf(child: Child, live: KubeObject, { marks }: Owner): string | undefined {
  const { labels, annotations } = child;
  const stored = live.metadata.annotations?.[marks.hashAnnotation];
  const isSameManifest = stored === hashOf(child) || isFormerHash(stored, child);
  return (
    lostField(live, { ...changeableContent(child), metadata: { labels, annotations } }) ??
    (isSameManifest && !(isSecret(child.view) && hasOtherData(child, live)) ? undefined : 'the content')
  );
}

/** A Secret's hash leaves its values out. */
function hasOtherData({ content }: Child, live: KubeObject): boolean {
  const stored = dataOf(live);
  const bytes = (base64 = ''): Buffer => Buffer.from(base64, 'base64');
  return Object.entries(dataOf(content)).some(
    ([key, value]) =>
      value !== stored[key] && typeof value === 'string' && !bytes(value).equals(bytes(stored[key])),
  );
}

/** Equal for two comparisons that would find the same drift. It is held only in memory. */
export function driftStateOf(child: Child, live: KubeObject, { marks }: Owner): string {
  const stored = [live.metadata.annotations?.[marks.hashAnnotation], appliedFieldsOf(live)];
  const data = isSecret(child.view) && [dataOf(child.content), dataOf(live)];
  return hash('sha256', JSON.stringify([hashOf(child), stored, data]));
}

/** The whole object that is sent to make `live`, or a new one, into the child. */
export function manifestFor(child: Child, live: KubeObject | undefined, owner: Owner): { metadata: object } {
  const { view, name, labels, annotations } = child;
  const metadata = {
    name: name.name,
    namespace: name.namespace || undefined,
    labels,
    annotations: { ...annotations, [owner.marks.hashAnnotation]: hashOf(child) },
    ownerReferences: child.options.retain ? undefined : [controllerReferenceTo(owner.kind, owner.object)],
  };
  const { apiVersion, kind } = view.kind;
  const content = contentFor(child, live, owner);
  const isOurs = live && appliedFieldsOf(live).includes('"f:replicas"');
  return { ...{ apiVersion, kind }, metadata, ...(isOurs ? withReplicasOf(live, content) : content) };
}

/**
 * A manifest without `replicas` leaves them to an autoscaler. To drop the field would put it back to 1, so it keeps
 * its number until somebody else sets one. A 0 is dropped, since no autoscaler starts from there.
 */
export function withReplicasOf(live: KubeObject, content: Fields): Fields {
  const path = ['spec', 'replicas'];
  const replicas = at<number>(live, path);
  return replicas && at(content, path) === undefined ? withValueAt(content, path, replicas) : content;
}

/**
 * The next write that takes a child away so that it can be made again. Undefined while its pods stop.
 *
 * A StatefulSet may own its claims, so it is deleted without what it owns. That would also leave its pods, under
 * the very names that the new one needs, so it is scaled to zero first.
 */
export function retirementOf({ view, name }: Child, seen: KubeObject): Write | undefined {
  const target = { view, name, seen };
  // Two runs of a Job must not overlap, so its pods go first.
  if (view.kind.kind === 'Job') return { ...target, verb: 'delete', propagation: 'Foreground' };
  if (!hasClaimTemplates(seen)) return { ...target, verb: 'delete' };
  if (at<number>(seen, ['spec', 'replicas']) !== 0) {
    return {
      ...target,
      verb: 'patch',
      body: { spec: { replicas: 0, persistentVolumeClaimRetentionPolicy: KEEPS_CLAIMS } },
    };
  }
  const { generation } = seen.metadata;
  const { replicas, observedGeneration = generation } = at(seen, ['status']) ?? {};
  const hasStopped = !replicas && observedGeneration === generation;
  return hasStopped ? { ...target, verb: 'delete', propagation: 'Orphan' } : undefined;
}
