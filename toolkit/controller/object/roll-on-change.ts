// Puts a digest of the data that a workload's pods use into its pod template, so that a change rolls them.
import { type Child, at, withValueAt } from '../../children/child.js';
import { digest } from '../../children/hash.js';
import { coreId } from '../../children/order.js';
import { digestOf, isConfig, podSourcesOf } from '../../children/pod-sources.js';
import { invalidChild } from '../../define/errors.js';
import { kinds } from '../../kinds/built-in.js';
import { idOf } from '../../kinds/kind.js';
import { isOf } from '../reading.js';
import type { ChildWriter } from './child-writer.js';
import type { Scope } from './scope.js';

const ROLLING = [kinds.Deployment, kinds.StatefulSet, kinds.DaemonSet].map(idOf);

/** @param childIds those of the owner's children, which this pass has written by now */
export async function withConfigDigest(
  scope: Scope,
  writer: ChildWriter,
  child: Child,
  childIds: ReadonlySet<string>,
): Promise<Child> {
  const { pass, owns, marks } = scope;
  const { view, name: workload, content } = child;
  if (!ROLLING.includes(idOf(view.kind)))
    throw invalidChild(
      `The pods of a ${view.kind.kind} do not roll. Remove rollOnChange from ${workload.name}.`,
    );
  const path = ['spec', 'template', 'metadata', 'annotations', marks.configAnnotation];
  const digests: string[] = [];
  let isAnyMissing = false;
  for (const source of podSourcesOf(child).filter(isConfig)) {
    const kind = source.kind === 'Secret' ? kinds.Secret : kinds.ConfigMap;
    const name = { namespace: workload.namespace, name: source.name };
    const owned = childIds.has(coreId(source.kind, name.namespace, name.name)) && owns.find(isOf(kind));
    const live = await (owned ? writer.look(owned, name) : scope.reading.get(pass, kind, name));
    isAnyMissing ||= !live && !source.isOptional;
    digests.push(digestOf(source, live));
  }
  // New pods could not start without it, so those that run are left alone.
  const stored = isAnyMissing ? at<string>(await writer.look(view, workload), path) : undefined;
  return { ...child, content: withValueAt(content, path, stored ?? digest(digests)) };
}
