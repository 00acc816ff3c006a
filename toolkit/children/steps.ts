// Compares a child with its live object, and works out the next step that brings the two together.
import { hash } from 'node:crypto';
import type { Write } from '../cache/cluster.js';
import { appliedFieldsOf } from '../cache/slim.js';
import { idOf } from '../kinds/kind.js';
import { type KubeObject, controllerOf, controllerReferenceTo, isTerminating } from '../kinds/resource.js';
import { type Child, type Owner, at, isSecret } from './child.js';
import { lostField } from './drift.js';
import { dataOf, needsRetyping } from './generated.js';
import { hashOf, isFormerHash } from './hash.js';
import { changeableContent, contentFor } from './templates.js';

export type Step =
  | { readonly type: 'done' }
  /** The object of that name is being deleted. */
  | { readonly type: 'wait' }
  /** It has no controller, or still its former owner. */
  | { readonly type: 'adopt' }
  | { readonly type: 'repair'; readonly field: string }
  /** It has to be deleted and made again. `why` completes "Deleted the Deployment web, because ...". */
  | { readonly type: 'replace'; readonly why: string };

/** They hold no data of their own, so they are the only kinds that are made again for a new owner. */
const WITH_FIXED_SELECTOR = ['Deployment', 'DaemonSet', 'ReplicaSet', 'StatefulSet'].map(
  (kind) => `apps/v1/${kind}`,
);

export function nextStep(child: Child, live: KubeObject, owner: Owner): Step {
  if (isTerminating(live)) return { type: 'wait' };
  const { marks, object } = owner;
  const selected = at<string>(live, ['spec', 'selector', 'matchLabels', marks.ownerLabel]);
  if (selected && selected !== object.metadata.uid && WITH_FIXED_SELECTOR.includes(idOf(child.view.kind)))
    return { type: 'replace', why: "it selects its former owner's pods, and a selector cannot change" };
  if (isSecret(child.view) && needsRetyping(child, live, marks))
    return { type: 'replace', why: 'its type cannot change. Its values go into the new one' };
  if (controllerOf(live)?.uid !== object.metadata.uid) return { type: 'adopt' };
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
    ownerReferences: [controllerReferenceTo(owner.kind, owner.object)],
  };
  const { apiVersion, kind } = view.kind;
  return { ...{ apiVersion, kind }, metadata, ...contentFor(child, live, owner) };
}

/**
 * The next write that takes a child away so that it can be made again. Undefined while its pods stop.
 *
 * A StatefulSet may own its claims, so it is deleted without what it owns. That would also leave its pods, under
 * the very names that the new one needs, so it is scaled to zero first.
 */
export function retirementOf({ view, name }: Child, seen: KubeObject): Write | undefined {
  const target = { view, name, seen };
  if (!at<unknown[]>(seen, ['spec', 'volumeClaimTemplates'])?.length) return { ...target, verb: 'delete' };
  if (at<number>(seen, ['spec', 'replicas']) !== 0) {
    const persistentVolumeClaimRetentionPolicy = { whenDeleted: 'Retain', whenScaled: 'Retain' };
    return {
      ...target,
      verb: 'patch',
      body: { spec: { replicas: 0, persistentVolumeClaimRetentionPolicy } },
    };
  }
  const { generation } = seen.metadata;
  const { replicas, observedGeneration = generation } = at(seen, ['status']) ?? {};
  const hasStopped = !replicas && observedGeneration === generation;
  return hasStopped ? { ...target, verb: 'delete', keepsDependents: true } : undefined;
}
