import { EventEmitter, once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Plugin } from 'esbuild';
import { SetupError } from '../client/errors.js';
import { PROGRAM, operatorOptions } from './options.js';

/** Where a project keeps the file that calls its operator's `run`. */
export const OPERATOR_ENTRY = 'src/main.ts';

/** Where a project's Dockerfile and tests look for the operator. */
export const OPERATOR_BUNDLE = 'build/operator.mjs';

/** Makes an operator one file. If that fails, esbuild has printed why, and the last good file stays. */
export async function bundleOperator(entry = OPERATOR_ENTRY, outfile = OPERATOR_BUNDLE): Promise<void> {
  checkEntry(entry);
  if (!outfile.endsWith('.mjs')) {
    throw new SetupError(`${outfile} must end in .mjs, so that Node loads it as an ES module anywhere.`);
  }
  // Loaded only now, so that a command which bundles nothing does not wait for it.
  const { build } = await import('esbuild');
  await build(operatorOptions(entry, outfile)).catch(() => {
    throw new SetupError(`Cannot bundle ${entry}. Correct the error above.`);
  });
}

/** Makes in this folder the two files that `plan` runs: the operator with another `run`, and the guard before it. */
export async function bundlePlanner(
  entry: string,
  folder: string,
): Promise<{ planner: string; guard: string }> {
  checkEntry(entry);
  const { build } = await import('esbuild');
  const [planner, guard] = [join(folder, 'planner.mjs'), join(folder, 'guard.cjs')];
  // They come from the project's own copy of the toolkit, which may be another release than this command.
  let resolveDir: string | undefined;
  const swapRun: Plugin = {
    name: 'swap-run',
    setup: (bundler) =>
      bundler.onResolve({ filter: /^\.\.\/process\/run\.js$/ }, ({ kind, resolveDir: from }) =>
        /toolkit.define$/.test(from)
          ? bundler.resolve('../plan/run.js', { kind, resolveDir: (resolveDir = from) })
          : undefined,
      ),
  };
  const options = { ...PROGRAM, entryPoints: [entry], outfile: planner };
  await build({ ...options, plugins: [swapRun, ...(PROGRAM.plugins ?? [])] }).catch(() => {
    throw new SetupError(`Cannot bundle ${entry}. Correct the error above.`);
  });
  if (!resolveDir)
    throw new SetupError(`${entry} has no operator. Name the file that calls its run() with --entry.`);
  const stdin = { contents: "import '../plan/guard.js';", resolveDir };
  await build({ stdin, outfile: guard, bundle: true, platform: 'node' });
  return { planner, guard };
}

/**
 * Bundles a project's operator now, and after each change to a file that it imports or that is in `alsoWatched`.
 * Yields whether that worked. Changes that come while the caller is busy count as one.
 */
export async function watchOperator(alsoWatched: string): Promise<AsyncIterable<boolean>> {
  checkEntry(OPERATOR_ENTRY);
  const builds = new EventEmitter();
  let unseen: boolean | undefined;
  const { context } = await import('esbuild');
  const options = operatorOptions(OPERATOR_ENTRY, OPERATOR_BUNDLE);
  const notify: Plugin = {
    name: 'notify',
    setup(build) {
      // With no path in the result, esbuild goes on to resolve the entry itself.
      build.onResolve({ filter: /main\.ts$/ }, () => ({ watchFiles: filesIn(alsoWatched) }));
      build.onEnd(({ errors }) => {
        unseen = errors.length === 0;
        builds.emit('end');
      });
    },
  };
  const watcher = await context({ ...options, plugins: [notify, ...(options.plugins ?? [])] });
  await watcher.watch();
  return (async function* () {
    for (;;) {
      if (unseen === undefined) await once(builds, 'end');
      const isBundled = unseen === true;
      unseen = undefined;
      yield isBundled;
    }
  })();
}

function filesIn(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  return names.map((name) => resolve(folder, name));
}

function checkEntry(entry: string): void {
  if (!existsSync(entry)) {
    throw new SetupError(
      `There is no ${entry}, the file that calls the operator's run(). Check the folder and the name.`,
    );
  }
}
