// Plays the part of Kubernetes' own controllers, for a cluster in which all goes well.
import { at } from '../children/child.js';
import { type Kind, idOf } from '../kinds/kind.js';
import type { Stored } from './local-writes.js';

/** The object with the status that it has once it is ready. */
export function asReady(kind: Kind, object: Stored): Stored {
  const status = readyStatusOf(kind, object);
  return status ? { ...object, status } : object;
}

function readyStatusOf(kind: Kind, object: Stored): object | undefined {
  const { generation: observedGeneration } = object.metadata;
  const [status, replicas] = [at(object, ['status']), at<number>(object, ['spec', 'replicas'])];
  switch (idOf(kind)) {
    case 'apps/v1/Deployment':
    case 'apps/v1/StatefulSet': {
      const counts = ['replicas', 'updatedReplicas', 'readyReplicas', 'availableReplicas'];
      return { observedGeneration, ...Object.fromEntries(counts.map((count) => [count, replicas])) };
    }
    case 'apps/v1/DaemonSet': {
      const nodes = status?.desiredNumberScheduled;
      return { ...status, observedGeneration, updatedNumberScheduled: nodes, numberAvailable: nodes };
    }
    case 'batch/v1/Job':
      // An edit does not run a Job again.
      if (observedGeneration !== 1 || at(object, ['spec', 'suspend'])) return undefined;
      return { succeeded: 1, conditions: [{ type: 'Complete', status: 'True' }] };
    case 'v1/PersistentVolumeClaim':
      return { ...status, phase: 'Bound' };
    case 'v1/Pod':
      return { ...status, phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
    case 'v1/Service':
      if (at<string>(object, ['spec', 'type']) !== 'LoadBalancer' || at(status, ['loadBalancer', 'ingress']))
        return undefined;
      return { loadBalancer: { ingress: [{ hostname: 'not-known-yet.invalid' }] } };
    default:
      return status?.observedGeneration === undefined ? undefined : { ...status, observedGeneration };
  }
}
