import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { once } from './once.js';
import { copyProject } from './project-copy.js';
import { succeed } from './run.js';

/** The path of the package's tarball, as `npm pack` makes it from a clone. */
export const packedPackage = () =>
  once('pack', async (folder) => {
    const cwd = await copyProject();
    const args = ['pack', '--silent', `--pack-destination=${folder}`];
    // `.ci/run` has just built the package.
    if (process.env.TICTACTOE_RUN_FOLDER) {
      cpSync('build', join(cwd, 'build'), { recursive: true });
      args.push('--ignore-scripts');
    }
    const output = await succeed('npm', args, { cwd });
    return join(folder, output.trim().split('\n').at(-1));
  });
