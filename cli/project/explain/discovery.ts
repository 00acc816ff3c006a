// The kinds that a cluster serves, and the one that a word such as `deploy` or `widgets.example.com` stands for.
import pLimit from 'p-limit';
import type { Client } from '../../../toolkit/client/client.js';
import { type Kind, groupOf, resourceOf } from '../../../toolkit/kinds/kind.js';
import { Failure } from '../../plugin/failure.js';

export interface ServedKind extends Kind {
  /** All that kubectl accepts for it, in lowercase. */
  readonly names: readonly string[];
}

interface ApiResource {
  readonly name: string;
  readonly kind: string;
  readonly namespaced: boolean;
  readonly verbs: readonly string[];
  readonly shortNames?: readonly string[];
}

interface ApiGroup {
  readonly preferredVersion: { readonly groupVersion: string };
  readonly versions: readonly { readonly groupVersion: string }[];
}

/** Each kind that can be listed, in its group's preferred version if it has that. */
export async function servedKinds(client: Client): Promise<ServedKind[]> {
  const { groups } = await client.getPath<{ groups: ApiGroup[] }>('/apis');
  const versions = groups.flatMap((group) => [group.preferredVersion, ...group.versions]);
  const limit = pLimit(16);
  const lists = await Promise.all(
    ['v1', ...new Set(versions.map(({ groupVersion }) => groupVersion))].map((each) =>
      limit(kindsOf, client, each),
    ),
  );
  const byResource = new Map<string, ServedKind>();
  for (const kind of lists.flat())
    if (!byResource.has(resourceOf(kind))) byResource.set(resourceOf(kind), kind);
  return [...byResource.values()];
}

async function kindsOf(client: Client, apiVersion: string): Promise<ServedKind[]> {
  const { resources } = await client
    .getPath<{ resources: ApiResource[] }>(`/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`)
    // An extension server that is down, as that of metrics often is, should hide no other kind.
    .catch(() => ({ resources: [] }));
  return resources
    .filter(({ name, verbs }) => !name.includes('/') && verbs.includes('list'))
    .map(({ name: plural, kind, namespaced, shortNames = [] }) => ({
      apiVersion,
      kind,
      plural,
      scope: namespaced ? 'Namespaced' : 'Cluster',
      names: [plural, kind.toLowerCase(), ...shortNames],
    }));
}

export function kindNamed(served: readonly ServedKind[], word: string): ServedKind {
  const [name = '', ...group] = word.toLowerCase().split('.');
  const fitting = served.filter(
    (kind) => kind.names.includes(name) && (group.length === 0 || groupOf(kind) === group.join('.')),
  );
  const [first] = fitting;
  if (!first)
    throw new Failure(`The cluster has no kind ${JSON.stringify(word)}. See: kubectl api-resources`);
  // As in kubectl, one of Kubernetes' own goes before any other of its name.
  if (fitting.length === 1 || !groupOf(first).includes('.')) return first;
  throw new Failure(
    `${JSON.stringify(word)} can mean ${fitting.map(resourceOf).join(' or ')}. Name one of those.`,
  );
}
