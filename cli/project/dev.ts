// `dev`: the project's operator on a throwaway cluster, installed and started anew whenever its code changes.
import { createReadStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { watchOperator } from '../../toolkit/bundle/bundle.js';
import { SetupError, messageOf } from '../../toolkit/client/errors.js';
import { controlPlaneBinaries } from '../../toolkit/testing/binaries.js';
import { ControlPlane } from '../../toolkit/testing/control-plane.js';
import { applyAll, applyInstall, manifestsIn } from '../../toolkit/testing/install.js';
import { OperatorProcess } from '../../toolkit/testing/operator-process.js';
import { exitOnSignals, invite, step, synthesize } from '../local-cluster/session.js';

/** Runs until a signal ends the process. */
export async function develop(): Promise<void> {
  exitOnSignals();
  const changes = await watchOperator('deploy');
  step('Starting etcd, kube-apiserver and kube-controller-manager on loopback');
  const plane = await ControlPlane.start(controlPlaneBinaries());
  void follow(join(plane.folder, 'operator.log'));

  let operator: OperatorProcess | undefined;
  for await (const isBundled of changes) {
    try {
      if (!isBundled) throw new SetupError('Cannot bundle the operator. Correct the error above.');
      step('Applying dist/install and dist/samples');
      synthesize();
      const samples = manifestsIn('dist/samples');
      // The operator may need one of them to start.
      const secrets = samples.filter(({ apiVersion, kind }) => apiVersion === 'v1' && kind === 'Secret');
      const workload = await applyInstall(plane, [...manifestsIn('dist/install'), ...secrets], process.env);
      const successor = await OperatorProcess.of(plane, workload);
      if (operator) {
        await operator.stop();
      } else {
        plane.startControllerManager();
        invite(plane, plane.kubeconfig, samples.length > 0 ? ['kubectl get -f dist/samples'] : []);
      }
      operator = successor;
      await operator.restart();
      await applyAll(plane, samples);
      step('The operator runs under its ServiceAccount. It restarts when src or deploy changes');
    } catch (error) {
      console.error(`error: ${messageOf(error)}`);
      step('Waiting for a change');
    }
  }
}

/** Prints what is added to the file, once that exists. */
async function follow(file: string): Promise<never> {
  for (let start = 0; ; await sleep(200)) {
    if (!existsSync(file)) continue;
    for await (const chunk of createReadStream(file, { start }) as AsyncIterable<Buffer>) {
      process.stdout.write(chunk);
      start += chunk.length;
    }
  }
}
