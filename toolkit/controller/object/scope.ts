import type { View } from '../../cache/cluster.js';
import type { Owner } from '../../children/child.js';
import { type Kind, idOf } from '../../kinds/kind.js';
import type { Pass } from '../pass.js';
import type { Owners } from './owners.js';

/** One object during one pass, with all that its controller has declared. */
export interface Scope extends Owner {
  readonly pass: Pass;
  readonly owners: Owners;
  readonly observes: readonly View[];
  readonly reads: readonly View[];
}

/** Two declarations of one kind are the same kind. */
export const isOf =
  (kind: Kind) =>
  (view: View): boolean =>
    view.kind === kind || idOf(view.kind) === idOf(kind);
