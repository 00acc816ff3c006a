// Whose CRDs an install carries. One that carried another team's would overwrite it with its own copy.
import {
  type Controller,
  type ObjectOptions,
  isSecondary,
  namedKindsOf,
  optionsOf,
  reconciledKindsOf,
} from './controller.js';
import type { OperatorOptions } from './operator.js';
import { type Kind, groupOf, idOf } from '../kinds/kind.js';

/** The kinds that these controllers of the operator name, without those of other teams. */
export function carriedKindsOf(operator: OperatorOptions, controllers: readonly Controller[]): Kind[] {
  const foreign = new Set(foreignKindsOf(operator).map(idOf));
  return controllers.flatMap(namedKindsOf).filter((kind) => !foreign.has(idOf(kind)));
}

/** The kinds that the operator does not own, in groups where it has no main controller. */
export function foreignKindsOf({ controllers }: OperatorOptions): Kind[] {
  const groups = new Set(
    controllers
      .filter((each) => !isSecondary(each))
      .flatMap(reconciledKindsOf)
      .map(groupOf),
  );
  const owned = new Set(controllers.flatMap(ownedKindsOf).map(idOf));
  return controllers
    .flatMap(namedKindsOf)
    .filter((kind) => !groups.has(groupOf(kind)) && !owned.has(idOf(kind)));
}

function ownedKindsOf(controller: Controller): readonly Kind[] {
  return (optionsOf(controller) as ObjectOptions).owns ?? [];
}
