// Puts what an install asks for onto the objects that its operator creates.
import type { ChildPolicy } from '../define/child-policy.js';
import { amountOf } from '../kinds/quantity.js';
import type { KubeObject } from '../kinds/resource.js';

type Labels = Record<string, string>;
type Fields = Record<string, unknown>;

interface Resources {
  readonly requests?: Fields;
  readonly limits?: Fields;
}

interface PodTemplate {
  readonly metadata?: { readonly labels?: Labels };
  readonly spec?: Fields & { securityContext?: Fields; containers?: Fields[]; initContainers?: Fields[] };
}

/** Where each of Kubernetes' workloads keeps the template of its pods. */
export const TEMPLATE_PATHS: Readonly<Record<string, readonly string[]>> = {
  'apps/v1/Deployment': ['spec', 'template'],
  'apps/v1/StatefulSet': ['spec', 'template'],
  'apps/v1/DaemonSet': ['spec', 'template'],
  'apps/v1/ReplicaSet': ['spec', 'template'],
  'batch/v1/Job': ['spec', 'template'],
  'batch/v1/CronJob': ['spec', 'jobTemplate', 'spec', 'template'],
  'v1/Pod': [],
};

/** The install's labels, and those that the owner passes on, which win. */
export function labelsUnder(
  { labels, propagateLabels }: ChildPolicy,
  owner?: KubeObject,
): Labels | undefined {
  const passedOn = Object.entries(owner?.metadata.labels ?? {}).filter(([key]) =>
    propagateLabels.includes(key),
  );
  const all = [...Object.entries(labels), ...passedOn];
  return all.length > 0 ? Object.fromEntries(all) : undefined;
}

/** A copy of the manifest whose pods, if it has any, follow the policy and carry these labels. */
export function withPodPolicy<M extends object>(
  manifest: M,
  kindId: string,
  policy: ChildPolicy,
  relabel: (labels: Labels | undefined) => Labels,
): M {
  const update = (value: unknown, [field, ...rest]: readonly string[]): unknown => {
    if (typeof value !== 'object' || !value) return value;
    if (field !== undefined) return { ...value, [field]: update((value as Fields)[field], rest) };
    const { metadata, spec } = value as PodTemplate;
    return {
      ...value,
      metadata: { ...metadata, labels: relabel(metadata?.labels) },
      spec: spec && podSpec(spec, policy, metadata?.labels ?? relabel(undefined)),
    };
  };
  const path = TEMPLATE_PATHS[kindId];
  return path ? (update(manifest, path) as M) : manifest;
}

/** @param matchLabels what the pods of this one workload have in common */
function podSpec(
  spec: NonNullable<PodTemplate['spec']>,
  { assignedUser, childPods }: ChildPolicy,
  matchLabels: Labels,
): Fields {
  const { resources, imagePullPolicy, topologySpreadConstraints: spread, ...podFields } = childPods;
  const secured = (fields: Fields): Fields =>
    assignedUser && fields.securityContext
      ? {
          ...fields,
          securityContext: {
            ...fields.securityContext,
            runAsUser: undefined,
            runAsGroup: undefined,
            fsGroup: undefined,
          },
        }
      : fields;
  const container = (fields: Fields): Fields => ({
    ...secured(fields),
    ...(resources && { resources: mergedResources(fields.resources ?? {}, resources) }),
    ...(imagePullPolicy && { imagePullPolicy }),
  });
  return {
    ...secured(spec),
    ...podFields,
    // A constraint with no selector would count no pods, and so spread none.
    ...(spread && {
      topologySpreadConstraints: spread.map((each) => ({ labelSelector: { matchLabels }, ...each })),
    }),
    containers: spec.containers?.map(container),
    initContainers: spec.initContainers?.map(container),
  };
}

/** Each amount replaces only the container's own. Where a request then exceeds its limit, the install's amount wins. */
function mergedResources(own: Resources, asked: Resources): Resources {
  const [requests, limits] = [
    { ...own.requests, ...asked.requests },
    { ...own.limits, ...asked.limits },
  ];
  for (const name of Object.keys(limits)) {
    if ((amountOf(requests[name]) ?? 0) <= (amountOf(limits[name]) ?? 0)) continue;
    requests[name] = limits[name] = asked.limits?.[name] ?? asked.requests?.[name] ?? requests[name];
  }
  return { ...own, ...asked, requests, limits };
}
