// Stands in for a kubelet: each of the operator's pods is a local process, with the pod's account and arguments.
// The tests in test/node run real pods.
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll } from 'vitest';
import { expandArguments } from '../../../toolkit/install/arguments.js';
import type { Daemon } from '../../../toolkit/testing/daemon.js';
import { type GameCluster, useEmptyCluster } from '../../support/game-cluster.js';

const OPERATOR_PODS = '/api/v1/pods?labelSelector=app.kubernetes.io/name=tictactoe-operator';
const NO_PORTS = ['--metrics-bind-address=0', '--health-probe-bind-address=0'];

async function start(cluster: GameCluster, { metadata: { name, namespace, uid }, spec }) {
  const { plane } = cluster;
  const user = { token: await plane.tokenFor(namespace, spec.serviceAccountName) };
  const KUBECONFIG = plane.writeKubeconfig(uid, { user, namespace });
  await cluster.tableIn(namespace).setPodReady(name);
  const args = [
    resolve('build/operator.mjs'),
    ...expandArguments(spec.containers[0].args, namespace),
    ...NO_PORTS,
  ];
  return plane.spawn(uid, [process.execPath, ...args], { KUBECONFIG });
}

/** An empty cluster on which the operator's Deployments become ready. */
export function useClusterWithPods() {
  const cluster = useEmptyCluster();
  const running = new Map<string, Daemon>();
  let loop: Promise<void>;
  let isStopped = false;

  const step = async () => {
    const { items: pods } = await cluster.admin.send('GET', OPERATOR_PODS);
    for (const [uid, daemon] of running) {
      if (pods.some(({ metadata }) => metadata.uid === uid)) continue;
      await daemon.stop('SIGTERM');
      running.delete(uid);
    }
    for (const pod of pods.filter(({ metadata }) => !running.has(metadata.uid))) {
      // A pod may go while it starts. Like a kubelet, this tries again if it is still there.
      await start(cluster, pod).then(
        (daemon) => running.set(pod.metadata.uid, daemon),
        (error) => console.warn(`Cannot start ${pod.metadata.name}: ${error.message}`),
      );
    }
  };

  beforeAll(() => {
    loop = (async () => {
      while (!isStopped) await step().then(() => sleep(300));
    })();
  });
  afterAll(() => {
    isStopped = true;
    return loop;
  });
  return cluster;
}
