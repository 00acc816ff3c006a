// A new version of an operator comes with its own CRDs, which the cluster does not have while that is planned.
import { isDeepStrictEqual } from 'node:util';
import { at } from '../children/child.js';
import type { Client } from '../client/client.js';
import { hasCode } from '../client/errors.js';
import type { Controller } from '../define/controller.js';
import type { OperatorDefinition } from '../define/operator.js';
import { carriedKindsOf } from '../install/carried-kinds.js';
import { rootSchemaOf } from '../install/crd/root-schema.js';
import { declarationOf } from '../kinds/define-kind.js';
import type { Fields } from '../kinds/json.js';
import { type Kind, idOf, resourceOf } from '../kinds/kind.js';
import { CRDS } from '../kinds/resource.js';

export type CrdState = 'missing' | 'outdated';

/** By `idOf`, the kinds whose CRD in the cluster has another schema than their declaration, or none. */
export async function differingCrds(
  client: Client,
  operator: OperatorDefinition,
  controllers: readonly Controller[],
): Promise<Map<string, CrdState>> {
  const carried = new Map(carriedKindsOf(operator, controllers).map((kind) => [idOf(kind), kind]));
  const states = new Map<string, CrdState>();
  for (const [id, kind] of carried) {
    const state = await stateOf(client, kind);
    if (state) states.set(id, state);
  }
  return states;
}

async function stateOf(client: Client, kind: Kind): Promise<CrdState | undefined> {
  const declared = declarationOf(kind);
  if (!declared) return undefined;
  try {
    const crd = await client.get(CRDS, { namespace: '', name: resourceOf(kind) });
    if (!crd) return 'missing';
    const version = at<Fields[]>(crd, ['spec', 'versions'])?.find(({ name }) => name === declared.version);
    const ours: unknown = JSON.parse(JSON.stringify(rootSchemaOf(declared)));
    return isDeepStrictEqual(at(version, ['schema', 'openAPIV3Schema']), ours) ? undefined : 'outdated';
  } catch (error) {
    // Few people may read CRDs. The API server then judges by the one that it has.
    if (hasCode(error, 403)) return undefined;
    throw error;
  }
}
