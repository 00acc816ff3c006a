import { symlinkSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import type { GameCluster } from './game-cluster.js';
import { run, scratchFolder } from './run.js';

/** A namespace, and kubectl with the plugin on its PATH, as someone who has only the player role there. */
export async function seatPlayer(cluster: GameCluster, role = 'editor') {
  const table = await cluster.table();
  const { namespace } = table;
  await cluster.kubectl(`create serviceaccount person -n ${namespace}`);
  await cluster.kubectl(
    `create rolebinding person -n ${namespace} --clusterrole=tictactoe-dev.tictactoe-operator.${role} --serviceaccount=${namespace}:person`,
  );
  const token = await cluster.plane.tokenFor(namespace, 'person');
  const env = pluginEnvironment(
    cluster,
    cluster.plane.writeKubeconfig(namespace, { user: { token }, namespace }),
  );
  const tictactoe = (line: string | string[], extra = {}) =>
    run('kubectl', ['tictactoe', ...(typeof line === 'string' ? line.split(' ') : line)], {
      env: { ...env, ...extra },
    });
  return { table, env, tictactoe };
}

export function pluginEnvironment(cluster: GameCluster, KUBECONFIG: string) {
  const HOME = scratchFolder();
  symlinkSync(resolve('build/kubectl-tictactoe.mjs'), join(HOME, 'kubectl-tictactoe'));
  symlinkSync(resolve('cli/plugin/kubectl_complete-tictactoe.mjs'), join(HOME, 'kubectl_complete-tictactoe'));
  symlinkSync(cluster.plane.binaries.kubectl, join(HOME, 'kubectl'));
  return { HOME, KUBECONFIG, PATH: [HOME, dirname(process.execPath), process.env.PATH].join(delimiter) };
}
