import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, parseAllDocuments } from 'yaml';
import { operatorDeployment } from '../../cli/local-cluster/install.js';
import { OPERATOR_NAME } from '../../operator/identity.js';

/** The objects that a folder's kustomization lists, in its order. */
export function manifestsIn(folder: string) {
  const read = (file: string) => readFileSync(join(folder, file), 'utf8');
  return parse(read('kustomization.yaml')).resources.flatMap((file: string) =>
    parseAllDocuments(read(file)).map((document) => document.toJS()),
  );
}

/** The account and the arguments with which an environment's committed Deployment runs the operator. */
export const workloadOf = (environment: string) => ({
  ...operatorDeployment(environment),
  serviceAccount: OPERATOR_NAME,
  env: {},
});
