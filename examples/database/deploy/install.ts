// What kubectl, Helm and Pulumi all install.
import { fileURLToPath } from 'node:url';
import { operator } from '../src/operator.js';

export const install = {
  operator,
  // The code travels in a ConfigMap, so it needs no registry. To run the Dockerfile's image, set `image` instead.
  bundle: fileURLToPath(new URL('../build/operator.mjs', import.meta.url)),
};
