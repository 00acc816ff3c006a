import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { controlPlaneBinaries } from '../../toolkit/testing/binaries.js';

export default function setup() {
  // Each project of a run calls this, in one process.
  if (process.env.TICTACTOE_TEST_SETUP === `${process.pid}`) return;
  process.env.TICTACTOE_TEST_SETUP = `${process.pid}`;

  const { 'kube-apiserver': apiServer } = controlPlaneBinaries();
  // `.ci/run` has built already, and another of its suites may be running the bundles.
  if (!process.env.TICTACTOE_RUN_FOLDER)
    execFileSync('npm', ['run', '--silent', 'bundle'], { stdio: 'inherit' });
  console.log(
    `Testing on ${execFileSync(apiServer, ['--version']).toString().trim()} and Node ${process.version}`,
  );

  // The workers inherit these: no test can reach the user's cluster, or leave files behind.
  const folder = mkdtempSync(join(tmpdir(), 'tictactoe-test-'));
  process.env.TMPDIR = folder;
  process.env.KUBECONFIG = join(folder, 'no-such-kubeconfig');
  // Control planes inherit these too. They spend memory and durability to save about a quarter of a start's CPU time.
  process.env.GOGC ??= '300';
  process.env.ETCD_UNSAFE_NO_FSYNC = 'true';
  const removeFolder = () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  process.once('exit', removeFolder);
}
