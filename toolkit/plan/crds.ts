// A new version of an operator comes with its own CRDs, which the cluster does not have while that is planned.
import { isDeepStrictEqual } from 'node:util';
import { at } from '../children/child.js';
import type { Client } from '../client/client.js';
import { SetupError, hasCode } from '../client/errors.js';
import type { Controller } from '../define/controller.js';
import type { OperatorDefinition } from '../define/operator.js';
import { carriedKindsOf } from '../define/carried-kinds.js';
import { rootSchemaOf } from '../install/crd/root-schema.js';
import { declarationOf } from '../kinds/define-kind.js';
import type { Fields } from '../kinds/json.js';
import { type Kind, idOf, resourceOf } from '../kinds/kind.js';
import { CRDS } from '../kinds/resource.js';
import { inAllVersions, versionOf } from '../kinds/versions.js';

export interface CrdState {
  /** The kind in the newest of its versions that the cluster serves. Undefined if that has no CRD for it. */
  readonly servedAs?: Kind;
}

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
    if (!crd) return {};
    const served = at<Fields[]>(crd, ['spec', 'versions'])?.filter((each) => each.served) ?? [];
    const entryOf = (each: Kind): Fields | undefined => served.find(({ name }) => name === versionOf(each));
    const servedAs = inAllVersions(kind).find(entryOf);
    if (!servedAs)
      throw new SetupError(
        `The cluster serves ${kind.kind} in none of this source's versions. List the one that it has with withOlderVersion.`,
      );
    const ours: unknown = JSON.parse(JSON.stringify(rootSchemaOf(declared)));
    return isDeepStrictEqual(at(entryOf(kind), ['schema', 'openAPIV3Schema']), ours)
      ? undefined
      : { servedAs };
  } catch (error) {
    // Few people may read CRDs. The API server then judges by the one that it has.
    if (hasCode(error, 403)) return undefined;
    throw error;
  }
}
