// Makes objects comparable between runs, by taking out what belongs to one run alone.
import { groupOf } from '../../kinds/kind.js';
import { isTerminating } from '../../kinds/resource.js';
import type { Stored } from '../admin.js';

/** Objects by their title, and what the scenario says of the outside. */
export type State = Readonly<Record<string, unknown>>;

export const RUN = '<run>';

const ISO_TIME = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?/g;
/** The toolkit's reasons for being ready, which differ only in whether the last pass applied children. */
const ALL_IS_WELL = ['Available', 'Reconciled'];
const DAY_MS = 24 * 3600 * 1000;

/** Such as `ConfigMap settings`, with the namespace if that is not the run's own. */
export function titleOf({ kind, metadata }: Stored, namespace: string): string {
  const home = metadata.namespace && metadata.namespace !== namespace ? `${metadata.namespace}/` : '';
  return `${kind} ${home}${metadata.name}`.replaceAll(namespace, RUN);
}

export function stateOf(objects: readonly Stored[], outside: unknown, namespace: string): State {
  const entries = objects.map((object) => [titleOf(object, namespace), essenceOf(object)] as const);
  // A uid that stays as it is belongs to no object that exists, so a reference to a predecessor shows.
  const text = objects.reduce(
    (json, object) => json.replaceAll(object.metadata.uid, `<uid of ${titleOf(object, namespace)}>`),
    JSON.stringify({ ...Object.fromEntries(entries), outside }, withCollections),
  );
  return JSON.parse(text.replaceAll(namespace, RUN)) as State;
}

/** JSON would make an empty object of either. */
function withCollections(_: string, value: unknown): unknown {
  if (value instanceof Map) return Object.fromEntries(value) as unknown;
  return value instanceof Set ? [...value].sort() : value;
}

/** The object without the API server's bookkeeping, and without what Kubernetes' own controllers write. */
export function essenceOf(object: Stored): object {
  const { apiVersion, kind, metadata, status, ...content } = object;
  const { labels, annotations, ownerReferences, finalizers } = metadata;
  const isBuiltIn = /^[^.]*$|\.k8s\.io$/.test(groupOf({ apiVersion, kind }));
  return {
    ...content,
    ...(isBuiltIn && kind === 'Service' && { spec: without(content.spec, 'clusterIP', 'clusterIPs') }),
    ...(isBuiltIn && kind === 'Secret' && { data: decoded(content.data) }),
    ...(!isBuiltIn && { status: withoutTimes(withConditionsByType(status)) }),
    // Last, since a failure shows only the start of an object.
    metadata: {
      labels: { ...labels },
      annotations: without(annotations, 'deployment.kubernetes.io/revision'),
      ownerReferences,
      finalizers,
      isTerminating: isTerminating(object) || undefined,
    },
  };
}

function without(fields: unknown, ...names: string[]): object {
  return Object.fromEntries(Object.entries(fields ?? {}).filter(([name]) => !names.includes(name)));
}

/** One character a byte, so that the run's name is found in it and no two values become equal. */
function decoded(data: unknown): object {
  return Object.fromEntries(
    Object.entries<string>({ ...(data ?? {}) }).map(([key, value]) => [key, atob(value)]),
  );
}

/** A status may say when its last pass was, as text or as seconds or milliseconds since 1970. */
function withoutTimes(status: object): unknown {
  const isNow = (ms: number): boolean => Math.abs(ms - Date.now()) < DAY_MS;
  return JSON.parse(JSON.stringify(status).replace(ISO_TIME, '<time>'), (_, value: unknown) =>
    isNow(Number(typeof value === 'object' ? 0 : value)) || (typeof value === 'number' && isNow(value * 1000))
      ? '<time>'
      : value,
  );
}

function withConditionsByType(status: unknown): object {
  const { conditions, ...fields } = (status ?? {}) as { conditions?: { type: string; reason?: string }[] };
  const byType = conditions?.map((condition) => {
    const wording = ALL_IS_WELL.includes(condition.reason ?? '') ? ['reason', 'message'] : [];
    return [condition.type, without(condition, 'type', 'lastTransitionTime', ...wording)] as const;
  });
  return { ...fields, conditions: Object.fromEntries(byType ?? []) };
}
