// Roles and bindings. They are the generated classes, because cdk8s-plus's ClusterRole drops `resourceNames`.
import { k8s } from 'cdk8s-plus-27';
import type { Construct } from 'constructs';
import type { Rule } from '../define/controller.js';
import { versionedKindsOf } from '../define/extensions.js';
import { type Permission, migrationPermissions, permissionsOf } from '../define/permissions.js';
import { fail } from './checks.js';
import { dropNamespace } from './cluster-scoped.js';
import { editorRules, viewerRules } from './people.js';
import type { Plan } from './plan.js';
import { certificateRules } from './webhooks.js';

/** What each role of an install is for. */
export type RolePurpose = 'operator' | 'editor' | 'viewer' | 'leader-election';

interface Role {
  readonly name: string;
  readonly rules: readonly Rule[];
  /** Who is bound to it. People's roles are left for an administrator to bind. */
  readonly subject?: k8s.Subject;
  /** The built-in role that includes it. Only ClusterRoles aggregate. */
  readonly partOf?: 'admin' | 'edit' | 'view';
}

const RBAC_GROUP = 'rbac.authorization.k8s.io';

/** Neither of the first two can hold a dot, so no two installs share a name. */
export function roleName(namespace: string, operator: string, purpose: RolePurpose): string {
  return `${namespace}.${operator}.${purpose}`;
}

export function addRbac(scope: Construct, plan: Plan, nameOf: (purpose: RolePurpose) => string): void {
  const { name, namespace, watchNamespaces, controllers, aggregateRoles = true } = plan;
  const subject = { kind: 'ServiceAccount', name, namespace };
  const certificate = certificateRules(plan);
  // The rules have one order whichever controllers are on, so that a chart can switch each on and off in its place.
  const needed = new Set(permissionsFor(plan).map((each) => JSON.stringify(each)));
  const permissions = permissionsFor({ ...plan, controllers: plan.operator.controllers }).filter((each) =>
    needed.has(JSON.stringify(each)),
  );
  const unnamed = permissions.find(({ resourceNames }) => resourceNames?.length === 0);
  if (unnamed) {
    fail(
      scope,
      `The rule for ${unnamed.resources.join()} has empty resourceNames, which would grant all. Name one.`,
    );
  }
  const operator: Role = { name: nameOf('operator'), rules: permissions, subject };
  const people: Role[] = [
    { name: nameOf('editor'), rules: editorRules(controllers), partOf: aggregateRoles ? 'edit' : undefined },
    { name: nameOf('viewer'), rules: viewerRules(controllers), partOf: aggregateRoles ? 'view' : undefined },
  ];

  if (watchNamespaces.length === 0) {
    for (const role of [operator, ...people]) addRole(scope, role);
  } else {
    const local = { ...operator, rules: permissions.filter(({ clusterWide }) => !clusterWide) };
    for (const role of [local, ...people])
      for (const watched of watchNamespaces) addRole(scope, role, watched);
    addRole(scope, { ...operator, rules: permissions.filter(({ clusterWide }) => clusterWide) });
  }
  addRole(
    scope,
    { name: nameOf('leader-election'), rules: [...leaseRules(name), ...certificate.local], subject },
    namespace,
  );
}

function permissionsFor(plan: Plan): Permission[] {
  const { operator, controllers, watchNamespaces } = plan;
  return permissionsOf(controllers, [
    ...versionedKindsOf(operator, controllers).flatMap((kind) =>
      migrationPermissions(kind, watchNamespaces.length === 0),
    ),
    ...certificateRules(plan).global.map((rule) => ({ ...rule, clusterWide: true })),
  ]);
}

/** RBAC cannot limit `create` to a name. */
function leaseRules(lease: string): Rule[] {
  const leases = { apiGroups: ['coordination.k8s.io'], resources: ['leases'] };
  return [
    { ...leases, verbs: ['create'] },
    { ...leases, verbs: ['get', 'update'], resourceNames: [lease] },
  ];
}

/** Adds a ClusterRole without a namespace, and nothing without a rule. */
export function addRole(scope: Construct, { name, rules, subject, partOf }: Role, namespace?: string): void {
  if (rules.length === 0) return;
  const [kind, RoleClass, BindingClass] = namespace
    ? (['Role', k8s.KubeRole, k8s.KubeRoleBinding] as const)
    : (['ClusterRole', k8s.KubeClusterRole, k8s.KubeClusterRoleBinding] as const);
  const id = namespace ? `${namespace}.${name}` : name;
  const metadata = { name, namespace };
  const labels = partOf && !namespace ? { [`${RBAC_GROUP}/aggregate-to-${partOf}`]: 'true' } : undefined;

  const role = new RoleClass(scope, id, {
    metadata: { ...metadata, labels },
    rules: rules.map(policyRuleOf),
  });
  const roleRef = { apiGroup: RBAC_GROUP, kind, name };
  const binding =
    subject && new BindingClass(scope, `${id}.binding`, { metadata, roleRef, subjects: [subject] });
  for (const object of [role, binding]) if (object && !namespace) dropNamespace(object);
}

function policyRuleOf({ apiGroups, resources, verbs, resourceNames }: Rule): k8s.PolicyRule {
  return {
    apiGroups: [...apiGroups],
    resources: [...resources],
    verbs: [...verbs],
    resourceNames: resourceNames && [...resourceNames],
  };
}
