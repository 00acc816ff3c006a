// Whose CRDs an install carries. One that carried another team's would overwrite it with its own copy.
import { expanded } from '../define/access.js';
import {
  type Controller,
  type ObjectOptions,
  isSecondary,
  optionsOf,
  reconciledKindsOf,
} from '../define/controller.js';
import type { OperatorDefinition } from '../define/operator.js';
import { type Kind, groupOf, idOf } from '../kinds/kind.js';

/** The kinds that these controllers of the operator name, without those of other teams. */
export function carriedKindsOf(operator: OperatorDefinition, controllers: readonly Controller[]): Kind[] {
  const foreign = new Set(foreignKindsOf(operator).map(idOf));
  return controllers.flatMap(namedKindsOf).filter((kind) => !foreign.has(idOf(kind)));
}

/** The kinds that the operator does not own, in groups where it has no main controller. */
export function foreignKindsOf({ controllers }: OperatorDefinition): Kind[] {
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

export function namedKindsOf(controller: Controller): Kind[] {
  const {
    owns = [],
    observes = [],
    reads = [],
    selects = [],
    patches = [],
  } = optionsOf(controller) as ObjectOptions;
  const others = expanded<unknown>([...reads, ...selects, ...patches]).map(({ kind }) => kind);
  return [...reconciledKindsOf(controller), ...owns, ...observes, ...others];
}
