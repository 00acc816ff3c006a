import { randomUUID } from 'node:crypto';
import type { ControlPlane } from '../../toolkit/testing/control-plane.js';
import { type Launch, OperatorProcess } from '../../toolkit/testing/operator-process.js';
import { workloadOf } from '../support/manifests.js';

/** Starts the operator under dev's account, with no proxy in the way, and does not wait for it to be ready. */
export async function launchOperator(plane: ControlPlane, { args, ...launch }: Launch & { args: string[] }) {
  const workload = { ...workloadOf('dev'), args };
  return (await OperatorProcess.of(plane, workload, { name: randomUUID(), ...launch })).launch();
}
