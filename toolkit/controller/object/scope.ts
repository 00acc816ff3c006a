import type { View } from '../../cache/cluster.js';
import type { Owner } from '../../children/child.js';
import type { Patchable } from '../../children/patch.js';
import type { Kind } from '../../kinds/kind.js';
import type { ObjectName } from '../../kinds/resource.js';
import type { Pass } from '../pass.js';
import type { Reading } from '../reading.js';
import type { Owners } from './owners.js';

/** One object during one pass, with all that its controller has declared. */
export interface Scope extends Owner {
  readonly pass: Pass;
  readonly owners: Owners;
  readonly observes: readonly View[];
  readonly reading: Reading;
  readonly patchables: readonly Patchable[];
  readonly deletes: readonly { readonly kind: Kind; readonly allNamespaces?: boolean }[];
  readonly remembers: readonly string[];
}

/** Such as `Secret login`, with the namespace where that is not the owner's. */
export function titleOf({ object }: Scope, { kind }: View, { namespace, name }: ObjectName): string {
  return `${kind.kind} ${namespace && namespace !== object.metadata.namespace ? `${namespace}/` : ''}${name}`;
}
