// The rights of the people who use an operator, and of those who install it.
import {
  type Controller,
  type Rule,
  isSecondary,
  optionsOf,
  reconciledKindsOf,
} from '../define/controller.js';
import { permissionsOf } from '../define/permissions.js';
import { declarationOf } from '../kinds/define-kind.js';
import { type Kind, groupOf, distinctKinds } from '../kinds/kind.js';

const READ = ['get', 'list', 'watch'];
const WRITE = [...READ, 'create', 'update', 'patch', 'delete', 'deletecollection'];

/** An optional controller's kind is left out: what makes it optional is the power that it lends its users. */
export function editorRules(controllers: readonly Controller[]): Rule[] {
  return rulesOver(
    controllers.filter((controller) => !optionsOf(controller).optional),
    WRITE,
  );
}

export function viewerRules(controllers: readonly Controller[]): Rule[] {
  return rulesOver(controllers, READ);
}

/**
 * RBAC lets nobody grant a right that they lack. These are the rights of a Roles-only install that the built-in
 * `admin` lacks and can safely be given: those over the operator's own kinds, and to record Events.
 */
export function installerRules(controllers: readonly Controller[]): Rule[] {
  const own = ownKindsOf(controllers);
  const isOwnSubresource = ({ apiGroups, resources }: Rule): boolean =>
    resources.every((resource) =>
      own.some((kind) => apiGroups.join() === groupOf(kind) && resource.startsWith(`${kind.plural}/`)),
    );
  return [
    ...rulesOver(controllers, WRITE),
    ...permissionsOf(controllers).filter(isOwnSubresource),
    { apiGroups: [''], resources: ['events'], verbs: ['create'] },
  ];
}

function rulesOver(controllers: readonly Controller[], verbs: string[]): Rule[] {
  return ownKindsOf(controllers).map((kind) => ({
    apiGroups: [groupOf(kind)],
    resources: [kind.plural],
    verbs,
  }));
}

/** Who may use a cluster-scoped kind, or someone else's, is not for an install to decide. */
function ownKindsOf(controllers: readonly Controller[]): Kind[] {
  const kinds = controllers
    .filter((controller) => !isSecondary(controller))
    .flatMap(reconciledKindsOf)
    .filter((kind) => declarationOf(kind) && kind.scope === 'Namespaced');
  return distinctKinds(kinds);
}
