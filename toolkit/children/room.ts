// A child that is no longer listed normally goes only after the listed ones are written. This finds the exception:
// an old child that holds the very name, port or quota which a new one was refused.
import type { View } from '../cache/cluster.js';
import { hasCode } from '../client/errors.js';
import { NameConflict } from '../define/errors.js';
import { groupOf } from '../kinds/kind.js';
import { type Child, type LiveChild, at, childId, isSecret, withValueAt } from './child.js';
import { isStandIn } from './generated.js';

/** What a refused child waits for. */
export interface Need {
  /** Any of these names, addresses or quotas. */
  readonly tokens: readonly string[];
  /** A holder has to have every one of them. */
  readonly needsAll?: boolean;
  /** How many of its holders have to go. */
  readonly count: number;
}

/** An owner that is held up, as its last pass left it. */
export interface Waiter {
  readonly need: Need;
  /** The children that it no longer lists. */
  readonly surplus: readonly LiveChild[];
}

const HOLDERS_OF_DATA = [
  'PersistentVolumeClaim',
  'PersistentVolume',
  'Namespace',
  'CustomResourceDefinition',
];

/** Whether any object of this kind holds data. */
export const isKindOfData = ({ kind }: View): boolean => HOLDERS_OF_DATA.includes(kind.kind);

/** Whether deleting it would delete what no manifest can bring back. */
export function holdsData({ view, live }: LiveChild): boolean {
  return (
    isKindOfData(view) ||
    at<string>(live, ['spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted']) === 'Delete' ||
    (isSecret(view) && isStandIn(live))
  );
}

export function needOf({ view, name, id, content }: Child, refusal: Error): Need {
  const { message } = refusal;
  if (refusal instanceof NameConflict) return { tokens: [id], count: 1 };
  if (isAllocated(refusal)) {
    const words = message.split(/[\s:]+/);
    return { tokens: addressesOf(content).filter((address) => words.includes(address)), count: 1 };
  }
  if (isOverQuota(refusal)) return quotaNeed(view, name.namespace, message);
  // A webhook may name the rival, as one for Ingresses does when a host is taken.
  const named = message.includes('denied') ? message.matchAll(/([-a-z0-9]+)\/([-.a-z0-9]*[a-z0-9])/g) : [];
  return {
    tokens: [...named].map(([, namespace = '', other = '']) => childId(view, { namespace, name: other })),
    count: 1,
  };
}

/** Whether the refusal is only about what other objects hold, so that the manifest itself may be valid. */
export function isLackOfRoom(error: unknown): boolean {
  return hasCode(error, 409) || isAllocated(error) || isOverQuota(error);
}

export const isAllocated = (error: unknown): boolean =>
  hasCode(error, 422) && error.message.includes('already allocated');

const isOverQuota = (error: unknown): boolean =>
  hasCode(error, 403) && error.message.includes('exceeded quota');

/**
 * The children that `first` has to give up, because it waits for them itself, or for owners that in turn do.
 * While any link of that circle is missing, deleting them would only lose them.
 *
 * @returns also the others in the circle
 */
export function deadlockOf<W extends Waiter>(
  first: Waiter,
  others: Iterable<W>,
): { readonly inTheWay: LiveChild[]; readonly circle: W[] } | undefined {
  const unvisited = new Set(others);
  const search = ({ need }: Waiter, circle: W[]): ReturnType<typeof deadlockOf<W>> => {
    const inTheWay = holdersOf(need, first).filter((child) => !holdsData(child));
    if (inTheWay.length >= need.count) return { inTheWay: inTheWay.slice(0, need.count), circle };
    for (const next of unvisited) {
      if (holdersOf(need, next).length < need.count) continue;
      unvisited.delete(next);
      const found = search(next, [...circle, next]);
      if (found) return found;
    }
    return undefined;
  };
  return search(first, []);
}

/** The waiter's own old children that are in its way, and that stay all the same. */
export function dataInTheWayOf(waiter: Waiter): LiveChild[] {
  return holdersOf(waiter.need, waiter).filter(holdsData);
}

/** The Service without the node ports that these hold. Undefined if it has none of theirs. */
export function withoutPortsOf(child: Child, holders: readonly LiveChild[]): Child | undefined {
  const held = holders.flatMap(({ live }) => addressesOf(live));
  const isHeld = (port: object): boolean => held.includes(String(at<number>(port, ['nodePort'])));
  const ports = at<object[]>(child.content, ['spec', 'ports']);
  if (!Array.isArray(ports) || !ports.some(isHeld)) return undefined;
  const rest = ports.map((port) => (isHeld(port) ? { ...port, nodePort: undefined } : port));
  return { ...child, content: withValueAt(child.content, ['spec', 'ports'], rest) };
}

function holdersOf({ tokens, needsAll }: Need, { surplus }: Waiter): LiveChild[] {
  return surplus.filter((child) =>
    tokens[needsAll ? 'every' : 'some']((token) => tokensOf(child).includes(token)),
  );
}

function tokensOf({ view, live }: LiveChild): string[] {
  const type = at<string>(live, ['spec', 'type']);
  const quotas = [
    view.kind.plural,
    ...(type === 'NodePort' || type === 'LoadBalancer' ? ['services.nodeports'] : []),
    ...(type === 'LoadBalancer' ? ['services.loadbalancers'] : []),
  ];
  const quotaTokens = quotas.map((resource) => quotaToken(view, live.metadata.namespace, resource));
  return [childId(view, live.metadata), ...addressesOf(live), ...quotaTokens];
}

/** A Service's node ports and cluster IP. */
function addressesOf(service: object): string[] {
  const { ports, healthCheckNodePort, clusterIP } = at(service, ['spec']) ?? {};
  const nodePorts = Array.isArray(ports) ? ports.map((port) => at<number>(port, ['nodePort'])) : [];
  return [...nodePorts, healthCheckNodePort, clusterIP].filter(Boolean).map(String);
}

const quotaToken = ({ kind }: View, namespace: string, resource: string): string =>
  `quota ${namespace} ${groupOf(kind)} ${kind.plural} ${resource}`;

/** The server says "requested: count/configmaps=1, used: count/configmaps=3, limited: count/configmaps=3". */
function quotaNeed(view: View, namespace: string, message: string): Need {
  const [requested, used, limited] = ['requested', 'used', 'limited'].map((word) => {
    const amounts = new RegExp(`${word}: (\\S+?),?(?: |$)`).exec(message)?.[1]?.split(',') ?? [];
    return new Map(amounts.map((amount) => amount.split('=') as [string, string]));
  });
  const resources = [...(requested?.keys() ?? [])];
  const excessOf = (resource: string): number =>
    Number(used?.get(resource)) + Number(requested?.get(resource)) - Number(limited?.get(resource));
  // How many pods make up an amount of CPU or memory is not known, so those go one at a time.
  const counted = resources.filter((resource) => !/cpu|memory|storage|hugepages/.test(resource));
  const held = [view.kind.plural, ...resources.filter((resource) => resource.startsWith('services.'))];
  const tokens = held.map((resource) => quotaToken(view, namespace, resource));
  return { tokens, needsAll: true, count: Math.max(1, ...counted.map(excessOf)) || 1 };
}
