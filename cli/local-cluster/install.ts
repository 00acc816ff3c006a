// Installs the synthesized manifests, and runs the operator as its Deployment would.
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { V1Deployment } from '@kubernetes/client-node';
import { parse } from 'yaml';
import { OPERATOR_NAME } from '../../operator/identity.js';
import { expandArguments } from '../../toolkit/install/arguments.js';
import type { ControlPlane } from '../../toolkit/testing/control-plane.js';

export const OPERATOR_BUNDLE = resolve('build/operator.mjs');

export async function installCrds(plane: ControlPlane): Promise<void> {
  await plane.kubectl(['apply', '-k', 'dist/crds']);
  await plane.untilCrdsAreServed();
}

export function operatorDeployment(environment: string): { namespace: string; args: string[] } {
  const file = join('dist', environment, 'operator', `deployment.${OPERATOR_NAME}.yaml`);
  const { metadata, spec } = parse(readFileSync(file, 'utf8')) as V1Deployment;
  const namespace = metadata?.namespace ?? '';
  return { namespace, args: expandArguments(spec?.template.spec?.containers[0]?.args ?? [], namespace) };
}
