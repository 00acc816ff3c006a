// Whose CRDs an install carries. One that carried another team's would overwrite it with its own copy.
import { type Controller, optionsOf, readsOf, reconciledKindsOf } from '../define/controller.js';
import type { OperatorDefinition } from '../define/operator.js';
import { type Kind, groupOf, idOf } from '../kinds/kind.js';

/** The kinds that these controllers of the operator name, without those of other teams. */
export function carriedKindsOf(operator: OperatorDefinition, controllers: readonly Controller[]): Kind[] {
  const foreign = new Set(foreignKindsOf(operator).map(idOf));
  return controllers.flatMap(namedKindsOf).filter((kind) => !foreign.has(idOf(kind)));
}

/** The kinds that the operator only reads or observes, in groups where it reconciles nothing. */
export function foreignKindsOf({ controllers }: OperatorDefinition): Kind[] {
  const groups = new Set(controllers.flatMap(reconciledKindsOf).map(groupOf));
  const owned = new Set(controllers.flatMap(ownedKindsOf).map(idOf));
  return controllers
    .flatMap(namedKindsOf)
    .filter((kind) => !groups.has(groupOf(kind)) && !owned.has(idOf(kind)));
}

function ownedKindsOf(controller: Controller): readonly Kind[] {
  const options = optionsOf(controller);
  return 'members' in options ? [] : (options.owns ?? []);
}

function namedKindsOf(controller: Controller): Kind[] {
  const options = optionsOf(controller);
  if ('members' in options) return reconciledKindsOf(controller);
  const { owns = [], observes = [] } = options;
  return [controller.kind, ...owns, ...observes, ...readsOf(options).map(({ kind }) => kind)];
}
