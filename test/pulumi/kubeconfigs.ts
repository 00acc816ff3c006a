import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { GameCluster } from '../support/game-cluster.js';
import { scratchFolder } from '../support/run.js';

interface Options {
  file?: string;
  /** @default - the administrator's */
  token?: string;
  /** Embeds the certificate, as `kubectl config view --flatten` does. */
  flatten?: boolean;
}

/** Writes a kubeconfig with a context for each cluster, of which the first is current, and returns its path. */
export function kubeconfigFor(contexts: Record<string, GameCluster>, options: Options = {}) {
  const { file = join(scratchFolder(), 'kubeconfig'), token, flatten } = options;
  const each = (describe) =>
    Object.entries(contexts).map(([name, { plane }]) => ({ name, ...describe(plane, name) }));
  const trust = (certificate: string) =>
    flatten
      ? { 'certificate-authority-data': readFileSync(certificate, 'base64') }
      : { 'certificate-authority': certificate };
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: each(({ server, certificate }) => ({ cluster: { server, ...trust(certificate) } })),
    users: each(({ adminToken }) => ({ user: { token: token ?? adminToken } })),
    contexts: each((_, name) => ({ context: { cluster: name, user: name } })),
    'current-context': Object.keys(contexts)[0],
  };
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify(config));
  return file;
}
