// Compares what an operator asked of the API server with what its install grants.
import { type Controller, type Rule, optionsOf } from '../define/controller.js';
import { permissionsOf } from '../define/permissions.js';
import { kinds } from '../kinds/built-in.js';
import { groupOf } from '../kinds/kind.js';
import type { Exchange } from './proxy.js';

/** The verbs that a request shows. Admission checks others, such as `bind`, out of the proxy's sight. */
const VISIBLE = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'];

const VERBS: Readonly<Record<string, string>> = {
  POST: 'create',
  PUT: 'update',
  PATCH: 'patch',
  DELETE: 'delete',
};

/** `/namespaces/a/status` is a subresource of the Namespace, where `/namespaces/a/pods` is a collection in it. */
const PATH =
  /^(?<root>\/api\/v1|\/apis\/(?<group>[^/]+)\/[^/]+)(?<within>\/namespaces\/[^/?]+(?=\/(?!(?:status|finalize)(?:\?|$))))?\/(?<plural>[^/?]+)(?:\/(?<name>[^/?]+))?(?<subresource>\/[^/?]+)?/;

interface Target {
  readonly group: string;
  readonly plural: string;
  /** The path of the collection, without a query. */
  readonly collection: string;
  readonly name: string | undefined;
  /** Empty, or with its slash. */
  readonly subresource: string;
}

export function targetOf({ path }: Pick<Exchange, 'path'>): Target {
  const {
    root = '',
    group = '',
    within = '',
    plural = '',
    name,
    subresource = '',
  } = PATH.exec(path)?.groups ?? {};
  return { group, plural, collection: `${root}${within}/${plural}`, name, subresource };
}

/** The API server's own words for each right that it found lacking. */
export function missingPermissions(exchanges: readonly Exchange[]): string[] {
  const messages = exchanges
    .filter(({ status, reply }) => status === 403 && reply?.startsWith('{'))
    .map(({ reply = '' }) => (JSON.parse(reply) as { message?: string }).message ?? '')
    .filter((message) =>
      / cannot \w+ resource |attempting to grant RBAC|cannot set (blockOwner|an ownerRef)/.test(message),
    );
  return [...new Set(messages)];
}

/**
 * The unused rights that their author can remove, each as `verb resource.group`. Those in `rules` count one by one.
 * A declaration such as `owns` brings its rights together, so they count only if nothing of its kind was written.
 */
export function unusedPermissions(
  controllers: readonly Controller[],
  exchanges: readonly Exchange[],
): string[] {
  const used = new Set(exchanges.flatMap(permissionsUsedBy));
  const isUnused = (permission: string): boolean => !used.has(permission);
  const asked = controllers.flatMap((controller) => optionsOf(controller).rules ?? []).flatMap(namesIn);
  const inherent = [kinds.Event, ...controllers.map(({ kind }) => kind)].flatMap((kind) =>
    namesIn({
      apiGroups: [groupOf(kind)],
      resources: [kind.plural, `${kind.plural}/status`],
      verbs: VISIBLE,
    }),
  );
  const declared = permissionsOf(controllers)
    .map((rule) => namesIn(rule).filter((name) => /^(create|update|patch|delete) /.test(name)))
    .filter((writes) => writes.every((name) => isUnused(name) && !inherent.includes(name)));
  return [...new Set([...asked.filter(isUnused), ...declared.flat()])].sort();
}

function namesIn({ apiGroups, resources, verbs }: Rule): string[] {
  return apiGroups.flatMap((group) =>
    resources
      .filter((resource) => !resource.endsWith('/finalizers'))
      .flatMap((resource) =>
        verbs.filter((verb) => VISIBLE.includes(verb)).map((verb) => nameOf(verb, resource, group)),
      ),
  );
}

function permissionsUsedBy(exchange: Exchange): string[] {
  const { group, plural, name, subresource } = targetOf(exchange);
  const verb = VERBS[exchange.method] ?? (exchange.isWatch ? 'watch' : name ? 'get' : 'list');
  // A server-side apply that creates takes both rights.
  const verbs = exchange.status === 201 ? [verb, 'create'] : [verb];
  return verbs.map((each) => nameOf(each, plural + subresource, group));
}

function nameOf(verb: string, resource: string, group: string): string {
  return `${verb} ${resource.replace(/^[^/]*/, (plural) => (group ? `${plural}.${group}` : plural))}`;
}
