import type { View } from '../../cache/cluster.js';
import type { Owner } from '../../children/child.js';
import { undeclared } from '../../define/errors.js';
import { type Kind, idOf } from '../../kinds/kind.js';
import type { ObjectName } from '../../kinds/resource.js';
import type { Pass } from '../pass.js';
import type { Owners } from './owners.js';

/** One object during one pass, with all that its controller has declared. */
export interface Scope extends Owner {
  readonly pass: Pass;
  readonly owners: Owners;
  readonly observes: readonly View[];
  readonly reads: readonly View[];
  readonly remembers: readonly string[];
}

/** Two declarations of one kind are the same kind. */
export const isOf =
  (kind: Kind) =>
  (view: View): boolean =>
    view.kind === kind || idOf(view.kind) === idOf(kind);

/** Throws unless the controller has declared that it reads this object. */
export function readViewFor({ reads }: Scope, kind: Kind, { name }: ObjectName): View {
  const views = reads.filter(isOf(kind));
  if (views.length === 0) throw undeclared(kind, 'reads');
  const view = views.find(({ onlyName = name }) => onlyName === name);
  if (view) return view;
  throw new Error(
    `The controller may not read the ${kind.kind} ${JSON.stringify(name)}. Add it to the names under "reads".`,
  );
}
