import { resolve } from 'node:path';
import { run } from './run.js';

/** Runs the built `cdk8s-tictactoe` against the cluster of this kubeconfig. */
export const command = (kubeconfig: string, args: string[], options = {}) =>
  run(
    process.execPath,
    [resolve('build/cdk8s-tictactoe.mjs'), `--kubeconfig=${kubeconfig}`, ...args],
    options,
  );

/** With `-o json`, and the report parsed. */
export async function reportOf(kubeconfig: string, args: string[], options = {}) {
  const outcome = await command(kubeconfig, ['-o', 'json', ...args], options);
  if (!outcome.stdout)
    throw new Error(`There is no report, and the exit code is ${outcome.code}:\n${outcome.stderr}`);
  return { ...JSON.parse(outcome.stdout), ...outcome };
}

/** A plan's changes in a few words each. */
export const listed = ({ changes }) =>
  changes.map(({ action, kind, name, effects }) => [action, kind, name, ...effects].join(' ')).sort();
