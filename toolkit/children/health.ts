// Whether a child is ready, by the rules of kstatus and `kubectl rollout status`, and if not then why.
import type { Readiness } from '../define/context.js';
import { PROGRESSING, READY, STALLED, notReady } from '../define/readiness.js';
import { type Kind, groupOf, idOf } from '../kinds/kind.js';
import { type KubeObject } from '../kinds/resource.js';
import { type Pod, podFailure } from './pod-failure.js';

/** Why a child is not ready. */
export interface Problem extends Readiness {
  /** It has failed, and waiting will not help. */
  readonly isTerminal?: boolean;
}

/** The fields that tell the health of any kind. */
interface Reporting extends KubeObject {
  readonly spec?: {
    readonly replicas?: number;
    readonly type?: string;
    readonly updateStrategy?: {
      readonly type?: string;
      readonly rollingUpdate?: { readonly partition?: number };
    };
    readonly selector?: { readonly matchLabels?: Readonly<Record<string, string>> };
  };
  readonly status?: Partial<Record<Counter, number>> & {
    readonly phase?: string;
    readonly reason?: string;
    readonly message?: string;
    readonly loadBalancer?: { readonly ingress?: readonly unknown[] };
    readonly conditions?: readonly { type: string; status: string; reason?: string; message?: string }[];
  };
}

type Counter =
  | 'observedGeneration'
  | 'replicas'
  | 'updatedReplicas'
  | 'availableReplicas'
  | 'desiredNumberScheduled'
  | 'updatedNumberScheduled'
  | 'numberAvailable';

const allAre = (wanted: number | undefined, ...counts: (number | undefined)[]): boolean =>
  counts.every((count) => (count ?? 0) === (wanted ?? 0));

/** With `OnDelete` or a partition, some pods stay on their old template on purpose. */
function hasUpdatedEnough(spec: Reporting['spec'], wanted = 0, updated = 0): boolean {
  const { type, rollingUpdate } = spec?.updateStrategy ?? {};
  return type === 'OnDelete' || updated >= wanted - (rollingUpdate?.partition ?? 0);
}

const IS_READY: Readonly<Record<string, (child: Reporting) => boolean>> = {
  'apps/v1/Deployment': ({ spec, status = {} }) =>
    status.observedGeneration !== undefined &&
    allAre(spec?.replicas, status.replicas, status.updatedReplicas, status.availableReplicas),
  'apps/v1/StatefulSet': ({ spec, status = {} }) =>
    status.observedGeneration !== undefined &&
    allAre(spec?.replicas, status.replicas, status.availableReplicas) &&
    hasUpdatedEnough(spec, spec?.replicas, status.updatedReplicas),
  'apps/v1/DaemonSet': ({ spec, status = {} }) =>
    status.observedGeneration !== undefined &&
    allAre(status.desiredNumberScheduled, status.numberAvailable) &&
    hasUpdatedEnough(spec, status.desiredNumberScheduled, status.updatedNumberScheduled),
  'batch/v1/Job': (job) => !!conditionWith(job, 'Complete', 'True'),
  'v1/PersistentVolumeClaim': ({ status }) => status?.phase === 'Bound',
  'v1/Pod': (pod) => pod.status?.phase === 'Succeeded' || !!conditionWith(pod, READY, 'True'),
  'v1/Service': ({ spec, status }) =>
    spec?.type !== 'LoadBalancer' || !!status?.loadBalancer?.ingress?.length,
};

const FAILED_PHASES: Readonly<Record<string, string>> = {
  'v1/Pod': 'Failed',
  'v1/PersistentVolumeClaim': 'Lost',
};

/**
 * Undefined if the child is ready. Any reason but `Progressing` is a failure that someone should hear of.
 *
 * @param pods those of the child's owner, if its controller observes them
 */
export function problemOf(kind: Kind, child: Reporting, pods: () => readonly Pod[]): Problem | undefined {
  const { name, namespace, generation } = child.metadata;
  const what = `${kind.kind} ${name}`;
  // Some kinds, such as Argo's Rollout, write the number as a string.
  const isCurrent = String(child.status?.observedGeneration ?? generation) === String(generation);
  if (isCurrent && (IS_READY[idOf(kind)] ?? hasNoObjection)(child)) return undefined;

  const group = groupOf(kind).includes('.') ? `.${groupOf(kind)}` : '';
  const describe = `kubectl describe ${kind.kind.toLowerCase()}${group} ${name}${namespace && ` -n ${namespace}`}`;
  const failure = isCurrent ? failureOf(kind, child) : undefined;
  const rejected = conditionWith(child, 'ReplicaFailure', 'True');
  // Its pods say more than an overdue rollout does.
  const cause = rejected
    ? notReady('PodsRejected', `${rejected.message}. Remove the cause.`)
    : podFailure(idOf(kind) === 'v1/Pod' ? [child as Pod] : podsOf(child, pods));
  if (!failure)
    return cause ?? notReady(PROGRESSING, `Waiting for the ${what}. If this lasts, run: ${describe}`);
  const reason = failure.reason?.replace(/\W/g, '') || 'ChildFailed';
  const details = failure.message ? `: ${failure.message.replace(/\.?$/, '.')}` : '.';
  return {
    ...(cause ?? notReady(reason, `The ${what} has failed${details} For more, run: ${describe}`)),
    isTerminal: true,
  };
}

/** The one that most needs somebody's attention, and the first among equals. */
export function worstOf(problems: readonly Problem[]): Problem | undefined {
  return (
    problems.find(({ isTerminal }) => isTerminal) ??
    problems.find(({ reason }) => reason !== PROGRESSING) ??
    problems[0]
  );
}

/** What the child itself says, if it says that it has given up. */
function failureOf(kind: Kind, child: Reporting): { reason?: string; message?: string } | undefined {
  const { phase, reason, message } = child.status ?? {};
  if (phase !== undefined && phase === FAILED_PHASES[idOf(kind)]) return { reason: reason ?? phase, message };
  // For other kinds, not progressing is the state of rest.
  const overdue = conditionWith(child, PROGRESSING, 'False');
  return (
    conditionWith(child, STALLED, 'True') ??
    conditionWith(child, 'Failed', 'True') ??
    (overdue?.reason === 'ProgressDeadlineExceeded' ? overdue : undefined)
  );
}

/** A kind that says nothing of its health, such as a ConfigMap, is ready as soon as it exists. */
function hasNoObjection({ status }: Reporting): boolean {
  const conditions = status?.conditions ?? [];
  return conditions.every(({ type, status: value }) =>
    type === READY ? value === 'True' : ![STALLED, 'Reconciling'].includes(type) || value !== 'True',
  );
}

function podsOf({ spec }: Reporting, pods: () => readonly Pod[]): Pod[] {
  const selector = Object.entries(spec?.selector?.matchLabels ?? {});
  if (selector.length === 0) return [];
  return pods().filter(({ metadata }) =>
    selector.every(([label, value]) => metadata.labels?.[label] === value),
  );
}

function conditionWith(
  { status }: Reporting,
  type: string,
  value: string,
): { reason?: string; message?: string } | undefined {
  return status?.conditions?.find((condition) => condition.type === type && condition.status === value);
}
