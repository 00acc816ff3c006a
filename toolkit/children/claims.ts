// A StatefulSet's `volumeClaimTemplates` cannot change, though the claims that were made from them can grow.
import type { Fields } from '../kinds/json.js';
import { amountOf } from '../kinds/quantity.js';
import type { KubeObject } from '../kinds/resource.js';
import { type Child, at, withValueAt } from './child.js';

const TEMPLATES = ['spec', 'volumeClaimTemplates'];
export const SIZE = ['spec', 'resources', 'requests', 'storage'];

/** One of the claim templates. */
export interface Volume {
  readonly name: string;
  /** As the manifest has it. */
  readonly size: unknown;
  /** As the live StatefulSet has it. */
  readonly storedSize: unknown;
}

export const hasClaimTemplates = (set: object): boolean => !!at<unknown[]>(set, TEMPLATES)?.length;

/** Above 0 if the first is larger. It is 0 if either is no quantity, which is for the API server to refuse. */
export const compareSizes = (a: unknown, b: unknown): number =>
  (amountOf(a) ?? NaN) - (amountOf(b) ?? NaN) || 0;

export function volumesOf({ content }: Child, live: KubeObject): Volume[] {
  const nameOf = (template: unknown): string => at<string>(template, ['metadata', 'name']) ?? '';
  return (at<Fields[]>(content, TEMPLATES) ?? []).map((template) => {
    const name = nameOf(template);
    const stored = at<Fields[]>(live, TEMPLATES)?.find((each) => nameOf(each) === name);
    return { name, size: at(template, SIZE), storedSize: at(stored, SIZE) };
  });
}

export const isResized = ({ size, storedSize }: Volume): boolean => compareSizes(size, storedSize) !== 0;

/** The child as the live StatefulSet can take it, so that a new size holds up none of its other fields. */
export function withStoredSizes(child: Child, volumes: readonly Volume[]): Child {
  const templates = at<Fields[]>(child.content, TEMPLATES)?.map((template, index) => {
    const volume = volumes[index];
    return volume && isResized(volume) ? withValueAt(template, SIZE, volume.storedSize) : template;
  });
  return { ...child, content: withValueAt(child.content, TEMPLATES, templates) };
}

/** The names of the claims that the StatefulSet's present pods have for this volume. */
export function claimNamesOf(set: KubeObject, { name }: Volume): string[] {
  const first = at<number>(set, ['spec', 'ordinals', 'start']) ?? 0;
  const length = at<number>(set, ['spec', 'replicas']) ?? 1;
  return Array.from({ length }, (_, index) => `${name}-${set.metadata.name}-${first + index}`);
}

/** It holds for the claims of pods that have been scaled away, too. */
export function isClaimOf(set: KubeObject, { name }: Volume, { metadata }: KubeObject): boolean {
  const stem = metadata.name.replace(/-\d+$/, '');
  return metadata.namespace === set.metadata.namespace && stem === `${name}-${set.metadata.name}`;
}

/** What the claim says of a resize that is under way or has failed. */
export function resizeOf(claim: KubeObject): { type: string; message?: string } | undefined {
  const conditions = at<{ type: string; status: string }[]>(claim, ['status', 'conditions']) ?? [];
  const resizes = conditions.filter(({ type, status }) => type.includes('Resiz') && status === 'True');
  return resizes.find(({ type }) => type.endsWith('Error')) ?? resizes[0];
}

/** Whether its controller has seen its spec, and every pod has the present template. */
export function hasSettled(set: KubeObject): boolean {
  const { generation } = set.metadata;
  const { observedGeneration = generation, currentRevision, updateRevision } = at(set, ['status']) ?? {};
  return observedGeneration === generation && currentRevision === updateRevision;
}
