// What kubectl, Helm and Pulumi all install.
import { fileURLToPath } from 'node:url';
import { operator } from '../src/operator.js';

export const install = {
  operator,
  settings: { registryUrl: process.env.REGISTRY_URL ?? 'http://tenant-registry.platform.svc' },
  // The code travels in a ConfigMap, so it needs no registry. To run the Dockerfile's image, set `image` instead.
  bundle: fileURLToPath(new URL('../build/operator.mjs', import.meta.url)),
};
