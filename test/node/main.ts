// `npm run test:node [-- <arguments for vitest>]`: runs the tests beside a real kubelet, all inside namespaces and
// cgroups of their own. Everything that needs the network or a writable disk happens here, beforehand.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { postgresPrograms } from '../../examples/database/test/postgres.js';
import { prepareToolchain } from '../pulumi/toolchain.js';
import { helmFolder } from '../support/helm.js';
import { createCgroups, removeCgroups } from './cgroups.js';
import { buildImages } from './images.js';
import { debianFiles, kubernetesPrograms } from './programs.js';
import { NAMESPACES, whyNoNode } from './requirements.js';

const obstacle = whyNoNode();
if (obstacle) {
  console.log(`SKIPPED: the test node cannot run here, because ${obstacle}.`);
  process.exit(0);
}

const folder = mkdtempSync(join(tmpdir(), 'tictactoe-node-'));
process.once('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
process.env.TMPDIR = folder;

// An interrupt only ends the node, so that this process lives to clean up after it.
const interrupted = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => interrupted.abort());

kubernetesPrograms();
postgresPrograms();
helmFolder();
prepareToolchain();
await buildImages(join(folder, 'images'));

const cgroups = createCgroups(`tictactoe-node-${process.pid}`);
try {
  // The first process joins the cgroups before it makes the namespaces, so that they become the node's root.
  const enterCgroups = 'for cgroup in $CGROUPS; do echo $$ > "$cgroup/cgroup.procs"; done; exec "$@"';
  const command = [
    ...['setpriv', '--pdeathsig=KILL', 'unshare', ...NAMESPACES, '--kill-child', '--mount-proc'],
    // When this PID 1 ends, the kernel ends every other process, and the mounts and links go with them.
    ...[join(debianFiles(), 'usr/bin/catatonit'), '--'],
    ...['bash', resolve('test/node/isolate.sh')],
    ...[
      process.execPath,
      'node_modules/vitest/vitest.mjs',
      'run',
      '--project=node',
      ...process.argv.slice(2),
    ],
  ];
  const node = spawn('sh', ['-ec', enterCgroups, 'sh', ...command], {
    env: { ...process.env, CGROUPS: cgroups.join(' '), NODE_FOLDER: folder },
    stdio: ['ignore', 'inherit', 'inherit'],
    signal: interrupted.signal,
    killSignal: 'SIGKILL',
  });
  const [code] = await once(node, 'exit').catch(() => []);
  process.exitCode = code ?? 1;
} finally {
  await removeCgroups(cgroups);
}
