// Why a workload's pods do not start, in the kubelet's own words.
import type { Readiness } from '../define/context.js';
import { notReady } from '../define/readiness.js';
import type { kinds } from '../kinds/built-in.js';
import type { ObjectOf } from '../kinds/kind.js';
import { isTerminating } from '../kinds/resource.js';

export type Pod = ObjectOf<typeof kinds.Pod>;

type ContainerStatus = NonNullable<NonNullable<Pod['status']>['containerStatuses']>[number];

const PULL_FAILURES = ['ErrImagePull', 'ImagePullBackOff'];
const STARTING = ['ContainerCreating', 'PodInitializing'];

/** The first failure by the pods' names, so that it stays the same from pass to pass. */
export function podFailure(pods: readonly Pod[]): Readiness | undefined {
  return pods
    .filter((pod) => !isTerminating(pod) && pod.status?.phase !== 'Failed')
    .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1))
    .map(failureOf)
    .find(Boolean);
}

function failureOf({ metadata, status = {} }: Pod): Readiness | undefined {
  const pod = `${metadata.name} -n ${metadata.namespace}`;
  const unscheduled = status.conditions?.find(({ reason }) => reason === 'Unschedulable');
  if (unscheduled) {
    return notReady(
      'Unschedulable',
      `No node can take a pod: ${unscheduled.message} Run: kubectl describe pod ${pod}`,
    );
  }
  return [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])]
    .map((container) => containerFailure(container, pod))
    .find(Boolean);
}

/** The kubelet alternates between trying and backing off. Each pair of states gives one message. */
function containerFailure(container: ContainerStatus, pod: string): Readiness | undefined {
  const { name, image, state, lastState, ready, restartCount } = container;
  const { reason, message } = state?.waiting ?? {};
  if (reason && PULL_FAILURES.includes(reason)) {
    return notReady(
      'ImagePullBackOff',
      `The image ${image} cannot be pulled (ImagePullBackOff). For the cause, run: kubectl describe pod ${pod}`,
    );
  }
  const exit = state?.terminated ?? lastState?.terminated;
  if (reason === 'CrashLoopBackOff' || (!ready && restartCount > 1 && exit)) {
    const how = exit ? `, last with code ${exit.exitCode} (${exit.reason ?? 'Error'})` : '';
    return notReady(
      'CrashLoopBackOff',
      `The container ${name} keeps exiting (CrashLoopBackOff)${how}. Run: kubectl logs ${pod} -c ${name} --previous`,
    );
  }
  if (!reason || STARTING.includes(reason)) return undefined;
  return notReady(
    reason,
    `The container ${name} cannot start: ${message ?? reason}. Run: kubectl describe pod ${pod}`,
  );
}
