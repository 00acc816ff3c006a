// The finalizer that keeps a deleted object until its controller has cleaned up.
import type { Cache } from '../../cache/cache.js';
import { Marks } from '../../children/marks.js';
import { StaleView, hasCode } from '../../client/errors.js';
import { TerminalError } from '../../define/errors.js';
import { type Only, isMarked } from '../../define/only.js';
import { type Fields, isObject } from '../../kinds/json.js';
import { type Kind, resourceOf } from '../../kinds/kind.js';
import { type KubeObject, isTerminating } from '../../kinds/resource.js';
import { failureOf } from '../failures.js';
import { endingFrom } from '../outcome.js';
import type { Pass } from '../pass.js';
import type { Ending } from '../record.js';
import { latestOf } from '../status.js';

const finalizersOf = ({ metadata }: KubeObject): readonly string[] => metadata.finalizers ?? [];

export async function addFinalizer(pass: Pass, object: KubeObject, finalizer: string): Promise<KubeObject> {
  const finalizers = finalizersOf(object);
  return finalizers.includes(finalizer) ? object : setFinalizers(pass, object, [...finalizers, finalizer]);
}

/**
 * The pass of an object that is deleted, or has lost the mark in `only`. It also removes a finalizer that this operator stored under a former name of the
 * controller. The garbage collector removes the children, so without any finalizer there is nothing to do.
 *
 * @param cleanUp calls the controller's `finalize`, if it has one
 */
export async function finalize(
  pass: Pass,
  head: KubeObject,
  finalizer: string,
  cleanUp: (() => Promise<unknown>) | undefined,
): Promise<Ending> {
  const ours = finalizersOf(head).filter((each) => each.startsWith(`${pass.host.name}/`));
  const removable = cleanUp ? await removableAmong(ours, pass, head, finalizer) : [];
  let object = head;
  if (cleanUp && removable.length > 0) {
    try {
      const returned = await cleanUp();
      if (asksToWait(returned)) return { head, ...endingFrom(returned), isUnfinished: true };
      // It may have returned early because it was told to stop.
      if (pass.wasAborted) throw new StaleView('The cleanup was interrupted.');
      // The cleanup may itself have written to it.
      object = await removeFinalizers(pass, latestOf(pass, head) ?? head, removable);
    } catch (error) {
      return { head, failure: failureOf(error), isUnfinished: true };
    }
  }
  const left = ours.find((each) => !removable.includes(each));
  if (!left) return {};
  throw new TerminalError(
    'FinalizerLeft',
    `No controller of this version removes the finalizer ${left}. Clean up what it stood for, then run: ${commandToFree(pass.host.heads.kind, object, left)}`,
  );
}

/** The uids of the objects that have lost their mark and their finalizer in one edit, as with `kubectl replace`. */
export function watchForDroppedFinalizers(cache: Cache, only: Only, finalizer: string): ReadonlySet<string> {
  const uids = new Set<string>();
  cache.onChange((before, after) => {
    if (!before) return;
    if (!after || isMarked(after, only) || finalizersOf(after).includes(finalizer))
      uids.delete(before.metadata.uid);
    else if (isMarked(before, only) && finalizersOf(before).includes(finalizer))
      uids.add(before.metadata.uid);
  });
  return uids;
}

/** For when the operator can no longer even see the objects of a namespace. */
export function adviceOnLostNamespace(kind: Kind, namespace: string): string {
  const resource = resourceOf(kind);
  return `If the namespace ${namespace} is being deleted, its Role has gone, and any ${kind.kind} there keeps its finalizer. Clean up after each, then run: kubectl get ${resource} -n ${namespace} -o name | xargs kubectl patch -n ${namespace} --type=merge -p '{"metadata":{"finalizers":null}}'`;
}

export function asksToWait(returned: unknown): boolean {
  const ready = isObject(returned) ? returned.ready : undefined;
  return ready === false || (ready as Fields | undefined)?.holds === false;
}

async function removableAmong(
  ours: readonly string[],
  pass: Pass,
  head: KubeObject,
  current: string,
): Promise<readonly string[]> {
  if (ours.every((each) => each === current)) return ours;
  const { cluster, heads, name: us } = pass.host;
  const writers = (await cluster.fetchWriters(heads, head.metadata)).filter(({ manager }) => manager === us);
  const isStoredByUs = (finalizer: string): boolean =>
    writers.some(
      ({ fieldsV1 }) => fieldsV1?.['f:metadata']?.['f:finalizers']?.[`v:${JSON.stringify(finalizer)}`],
    );
  return ours.filter((each) => each === current || isStoredByUs(each));
}

async function removeFinalizers(
  pass: Pass,
  head: KubeObject,
  removable: readonly string[],
): Promise<KubeObject> {
  const left = finalizersOf(head).filter((each) => !removable.includes(each));
  // An object that lives on may be marked again, and what was remembered for it has just been cleaned up.
  const annotations = isTerminating(head)
    ? undefined
    : { [new Marks(pass.host.name).rememberedAnnotation]: null };
  try {
    return await setFinalizers(pass, head, left, annotations);
  } catch (error) {
    if (!hasCode(error, 403)) throw error;
    // Deleting a namespace deletes the operator's Role there before the objects that wait for it.
    const command = commandToFree(pass.host.heads.kind, head, ...removable);
    throw new TerminalError(
      'FinalizerLeft',
      `The cleanup is done, but ${error.message}. If the permission cannot come back, as in a namespace that is being deleted, run: ${command}`,
    );
  }
}

async function setFinalizers(
  pass: Pass,
  seen: KubeObject,
  finalizers: readonly string[],
  annotations?: object,
): Promise<KubeObject> {
  const metadata = { finalizers, annotations };
  const write = {
    verb: 'patch',
    view: pass.host.heads,
    name: seen.metadata,
    seen,
    body: { metadata },
  } as const;
  return (await pass.write(write, { action: 'update', field: 'metadata', content: metadata })) as KubeObject;
}

function commandToFree(kind: Kind, object: KubeObject, ...finalizers: string[]): string {
  const { name, namespace } = object.metadata;
  const operations = finalizersOf(object)
    .flatMap((value, index) => {
      const path = `/metadata/finalizers/${index}`;
      return finalizers.includes(value)
        ? [
            { op: 'remove', path },
            { op: 'test', path, value },
          ]
        : [];
    })
    // From the last, so that each removal leaves the places of the rest as they are.
    .reverse();
  return `kubectl patch ${resourceOf(kind)} ${name}${namespace && ` -n ${namespace}`} --type=json -p '${JSON.stringify(operations)}'`;
}
