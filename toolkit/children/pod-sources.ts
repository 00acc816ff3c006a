// The ConfigMaps, Secrets, claims and ServiceAccount that a workload's pods use.
import { hash } from 'node:crypto';
import { isObject } from '../kinds/json.js';
import { idOf } from '../kinds/kind.js';
import type { KubeObject } from '../kinds/resource.js';
import { type Child, at } from './child.js';
import { isPreviousKey } from './generated.js';
import { TEMPLATE_PATHS } from './policy.js';

/** An object of the core group, in the workload's namespace. */
export interface PodSource {
  readonly kind: string;
  readonly name: string;
  /** Undefined if all of its keys are used. */
  readonly keys?: readonly string[];
  readonly isOptional?: boolean;
}

interface Reference {
  readonly name?: string;
  readonly secretName?: string;
  readonly claimName?: string;
  readonly key?: string;
  readonly items?: readonly { readonly key: string }[];
  readonly optional?: boolean;
}

/** Each of these fields means the same wherever it is in a pod's spec. */
const KINDS_BY_FIELD = new Map([
  ['configMap', 'ConfigMap'],
  ['configMapRef', 'ConfigMap'],
  ['configMapKeyRef', 'ConfigMap'],
  ['secret', 'Secret'],
  ['secretRef', 'Secret'],
  ['secretKeyRef', 'Secret'],
  ['persistentVolumeClaim', 'PersistentVolumeClaim'],
]);

export function podSourcesOf({ view, content }: Child): PodSource[] {
  const path = TEMPLATE_PATHS[idOf(view.kind)];
  const pod = path && at(content, [...path, 'spec']);
  const account = at<string>(pod, ['serviceAccountName']);
  return [...sourcesIn(pod), ...(account ? [{ kind: 'ServiceAccount', name: account }] : [])];
}

export const isConfig = ({ kind }: PodSource): boolean => kind === 'ConfigMap' || kind === 'Secret';

/** Changes when the data that the pods use does. A Secret's uid is its salt, so that no value can be guessed. */
export function digestOf({ kind, keys }: PodSource, live: KubeObject | undefined): string {
  const used = Object.entries({ ...at(live, ['data']), ...at(live, ['binaryData']) })
    .filter(([key]) => keys?.includes(key) ?? !(kind === 'Secret' && isPreviousKey(key)))
    .sort(([a], [b]) => (a < b ? -1 : 1));
  return hash('sha256', JSON.stringify([kind === 'Secret' && live?.metadata.uid, used]));
}

function sourcesIn(node: unknown): PodSource[] {
  if (!isObject(node)) return [];
  return Object.entries(node).flatMap(([field, value]) => {
    const kind = KINDS_BY_FIELD.get(field);
    if (!kind || !isObject(value)) return sourcesIn(value);
    const {
      secretName,
      claimName,
      name = secretName ?? claimName,
      key,
      items,
      optional,
    } = value as Reference;
    const keys = key ? [key] : items?.length ? items.map((item) => item.key) : undefined;
    return name ? [{ kind, name, keys, isOptional: optional }] : [];
  });
}
