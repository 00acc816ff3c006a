// The fields of common kinds that cannot change. Whether a child is replaced or edited depends on them.
import { ApiError } from '../client/errors.js';
import { differencesOf, pathText } from '../kinds/differences.js';
import { type Kind, idOf } from '../kinds/kind.js';

const IMMUTABLE: Readonly<Record<string, RegExp>> = {
  'batch/v1/Job': /^spec\.(template|selector|completionMode)\b/,
  'apps/v1/Deployment': /^spec\.selector\b/,
  'apps/v1/DaemonSet': /^spec\.selector\b/,
  'apps/v1/StatefulSet': /^spec\.(selector|serviceName|volumeClaimTemplates|podManagementPolicy)\b/,
  'rbac.authorization.k8s.io/v1/RoleBinding': /^roleRef\b/,
  'rbac.authorization.k8s.io/v1/ClusterRoleBinding': /^roleRef\b/,
  'v1/Secret': /^type$/,
};

/** Throws as the API server does. */
export function checkImmutable(kind: Kind, before: object, after: object): void {
  const field = [...differencesOf(before, after)]
    .map(({ path }) => pathText(path))
    .find((path) => IMMUTABLE[idOf(kind)]?.test(path));
  if (field)
    throw new ApiError({
      code: 422,
      message: `${kind.kind} is invalid: ${field}: field is immutable`,
      details: { causes: [{ field }] },
    });
}
