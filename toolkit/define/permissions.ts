// The rights that follow from what controllers declare.
import { kinds } from '../kinds/built-in.js';
import { type Kind, groupOf, idOf, resourceOf } from '../kinds/kind.js';
import { CRDS } from '../kinds/resource.js';
import { expanded } from './access.js';
import { type Controller, type Rule, isAdmission, optionsOf } from './controller.js';

export interface Permission extends Rule {
  /** Whether only a ClusterRole can grant it, even to an operator that serves a few namespaces. */
  readonly clusterWide: boolean;
}

const WATCH = ['list', 'watch'];
const READ = ['get', ...WATCH];

/** @param more rights that follow from the operator as a whole */
export function permissionsOf(
  controllers: readonly Controller[],
  more: readonly Permission[] = [],
): Permission[] {
  const all = [...controllers.flatMap(permissionsOfOne), ...more];
  return [...new Map(all.map((permission) => [JSON.stringify(permission), permission])).values()];
}

/** To move the objects of a kind with older versions to the current one, and to say so on its CRD. */
export function migrationPermissions(kind: Kind, servesAllNamespaces: boolean): Permission[] {
  const onCrd = (verb: string, subresource = ''): Permission => ({
    ...on({ ...CRDS, scope: 'Cluster' }, [verb], subresource),
    resourceNames: [resourceOf(kind)],
  });
  return [
    on(kind, ['list', 'patch']),
    ...onStatus(kind),
    onCrd('get'),
    ...(servesAllNamespaces ? [onCrd('patch', '/status')] : []),
  ];
}

function permissionsOfOne(controller: Controller): Permission[] {
  const { kind } = controller;
  const options = optionsOf(controller);
  // An admission controller asks the API server each time, and so watches nothing.
  const [toRead, toSelect] = isAdmission(controller) ? [['get'], ['list']] : [READ, READ];
  const common = [
    ...expanded(options.reads).map(({ kind: read, names }) => ({
      ...on(read, toRead),
      ...(names && { resourceNames: names }),
    })),
    ...expanded(options.selects).map(({ kind: selected }) => on(selected, toSelect)),
    // Events about a cluster-scoped object go to the namespace `default`.
    ...(isAdmission(controller)
      ? []
      : [{ ...on(kinds.Event, ['create']), clusterWide: kind.scope === 'Cluster' }]),
    ...(options.rules ?? []).map((rule) => ({
      ...rule,
      clusterWide: rule.clusterWide ?? kind.scope === 'Cluster',
    })),
  ];
  if (isAdmission(controller)) return common;
  if ('members' in options) {
    const { members } = options;
    return [
      on(kind, [...READ, 'patch']),
      ...onStatus(kind),
      onFinalizers(kind),
      on(members, [...WATCH, 'create', 'patch', 'delete']),
      ...onStatus(members),
      ...common,
    ];
  }
  const { owns = [], observes = [], remembers = [], patches = [], deletes } = options;
  // The finalizer, remembered values and the lists of patched objects and finished Jobs are in the object's metadata.
  const writesMetadata =
    !!options.finalize ||
    remembers.length + patches.length > 0 ||
    owns.some((child) => idOf(child) === idOf(kinds.Job));
  return [
    on(kind, writesMetadata ? [...READ, 'patch'] : READ),
    ...onStatus(kind),
    ...(owns.length > 0 ? [onFinalizers(kind)] : []),
    // Restoring a child's owner reference takes `delete`, as does pruning it.
    ...owns.map((child) => on(child, [...READ, 'create', 'patch', 'delete'])),
    ...observes.map((descendant) => on(descendant, WATCH)),
    ...expanded(patches).flatMap(({ kind: target, status }) => [
      on(target, [...READ, 'patch']),
      ...(status ? [on(target, ['patch'], '/status')] : []),
    ]),
    ...expanded(deletes).map(({ kind: doomed }) => on(doomed, ['delete'])),
    ...common,
  ];
}

function on(kind: Kind, verbs: readonly string[], subresource = ''): Permission {
  return {
    apiGroups: [groupOf(kind)],
    resources: [kind.plural + subresource],
    verbs,
    clusterWide: kind.scope === 'Cluster',
  };
}

function onStatus(kind: Kind): Permission[] {
  return kind.hasConditions ? [on(kind, ['patch'], '/status')] : [];
}

/** A child's reference can hold up its owner's deletion only with this right. */
function onFinalizers(kind: Kind): Permission {
  return on(kind, ['update'], '/finalizers');
}
