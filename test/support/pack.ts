import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { once } from './once.js';
import { copyProject } from './project-copy.js';
import { succeed } from './run.js';

/** The path of the package's tarball, as `npm pack` makes it from a clone. */
export const packedPackage = () =>
  once('pack', async (folder) => {
    // `.ci/run` has just built the package. A build through linked modules would have their real paths in its bundles.
    const isBuilt = !!process.env.TICTACTOE_RUN_FOLDER;
    const cwd = await copyProject({ withModules: isBuilt });
    if (isBuilt) cpSync('build', join(cwd, 'build'), { recursive: true });
    else await succeed('npm', ['ci', '--prefer-offline', '--no-audit'], { cwd });
    const args = ['pack', '--silent', '--ignore-scripts', `--pack-destination=${folder}`];
    const output = await succeed('npm', args, { cwd });
    return join(folder, output.trim().split('\n').at(-1));
  });
