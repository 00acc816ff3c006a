// `pulumi up` runs this, from the folder that it is in.
import { execSync } from 'node:child_process';
import { deployStack } from 'cdk8s-tictactoe/pulumi';
import { environments } from './deploy/environments.js';
import { install } from './deploy/install.js';

// Otherwise an edited kind would be installed with the code of the last build.
execSync('npm run --silent build', { stdio: 'inherit' });

export const { namespace, cluster } = await deployStack({ install, environments });
