import { symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { scratchFolder, succeed } from './run.js';

/** The commits that upgrades are tested from, oldest first. A shallow clone lacks them until `git fetch --unshallow`. */
export const RELEASES = ['11cb4a2', '0dd6dec'];

/** A release's source, from git, beside today's dependencies. */
export async function checkOutRelease(commit: string) {
  const folder = scratchFolder();
  await succeed('bash', ['-eo', 'pipefail', '-c', 'git archive "$0" | tar -xC "$1"', commit, folder]);
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'));
  return folder;
}
