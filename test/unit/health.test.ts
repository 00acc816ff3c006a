// When a child counts as ready, for the kinds whose controllers the test cluster lacks.
import { expect, test } from 'vitest';
import { problemOf } from '../../toolkit/children/health.js';
import { kinds } from '../../toolkit/index.js';

const { DaemonSet, Job, PersistentVolumeClaim, Service, StatefulSet } = kinds;
const Rollout = { apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout' };

const replicas = { observedGeneration: 2, replicas: 3, availableReplicas: 3 };
const daemons = { observedGeneration: 2, desiredNumberScheduled: 3, numberAvailable: 3 };
const onDelete = { replicas: 3, updateStrategy: { type: 'OnDelete' } };
const partitioned = { replicas: 3, updateStrategy: { rollingUpdate: { partition: 2 } } };
const holds = (type: string, reason?: string) => ({ conditions: [{ type, status: 'True', reason }] });

test.each([
  [StatefulSet, { replicas: 3 }, { ...replicas, updatedReplicas: 3 }, undefined],
  [StatefulSet, { replicas: 3 }, { ...replicas, updatedReplicas: 2 }, 'Progressing'],
  [StatefulSet, { replicas: 3 }, { ...replicas, updatedReplicas: 3, observedGeneration: 1 }, 'Progressing'],
  [StatefulSet, { replicas: 0 }, {}, 'Progressing'],
  [StatefulSet, onDelete, replicas, undefined],
  [StatefulSet, onDelete, { ...replicas, availableReplicas: 2 }, 'Progressing'],
  [StatefulSet, partitioned, { ...replicas, updatedReplicas: 1 }, undefined],
  [StatefulSet, partitioned, replicas, 'Progressing'],
  [DaemonSet, {}, { ...daemons, updatedNumberScheduled: 3 }, undefined],
  [DaemonSet, {}, daemons, 'Progressing'],
  [DaemonSet, onDelete, daemons, undefined],
  [Job, {}, { active: 1 }, 'Progressing'],
  [Job, {}, holds('Complete'), undefined],
  [Job, {}, holds('Failed', 'BackoffLimitExceeded'), 'BackoffLimitExceeded'],
  [PersistentVolumeClaim, {}, { phase: 'Pending' }, 'Progressing'],
  [PersistentVolumeClaim, {}, { phase: 'Bound' }, undefined],
  [Service, { type: 'LoadBalancer' }, { loadBalancer: {} }, 'Progressing'],
  [Service, { type: 'LoadBalancer' }, { loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } }, undefined],
  [Rollout, {}, { observedGeneration: '2' }, undefined],
  [Rollout, {}, { observedGeneration: '1' }, 'Progressing'],
])('case %#', (kind, spec, status, reason) => {
  const child = { metadata: { name: 'a', namespace: 'b', generation: 2 }, spec, status };
  expect(problemOf(kind, child, () => [])?.reason).toBe(reason);
});
