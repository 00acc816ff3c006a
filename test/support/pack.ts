import { join } from 'node:path';
import { once } from './once.js';
import { copyProject } from './project-copy.js';
import { succeed } from './run.js';

/** The path of the package's tarball, as `npm pack` makes it from a clone. */
export const packedPackage = () =>
  once('pack', async (folder) => {
    const args = ['pack', '--silent', `--pack-destination=${folder}`];
    const output = await succeed('npm', args, { cwd: await copyProject() });
    return join(folder, output.trim().split('\n').at(-1));
  });
