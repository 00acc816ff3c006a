// An object's children, theirs, and how ready each is, as the cluster has them.
import pLimit from 'p-limit';
import { writersOf } from '../../../toolkit/cache/managed-fields.js';
import { problemOf } from '../../../toolkit/children/health.js';
import { Marks } from '../../../toolkit/children/marks.js';
import type { Client, Selection } from '../../../toolkit/client/client.js';
import { hasCode } from '../../../toolkit/client/errors.js';
import { conditionOf } from '../../../toolkit/controller/conditions.js';
import { READY } from '../../../toolkit/define/readiness.js';
import { type Kind, groupOf, resourceOf } from '../../../toolkit/kinds/kind.js';
import { isLabelKey } from '../../../toolkit/kinds/names.js';
import { type KubeObject, controllerOf, isTerminating } from '../../../toolkit/kinds/resource.js';
import type { Account } from './ask.js';

export interface TreeNode {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly ready: boolean;
  readonly reason?: string;
  readonly message?: string;
  readonly children: TreeNode[];
}

export interface Found {
  readonly kind: Kind;
  readonly object: KubeObject;
}

/** What workloads create. The operator's labels reach these, whether or not it watches them. */
const DESCENDANTS = ['replicasets.apps', 'jobs.batch', 'pods', 'persistentvolumeclaims'];

/** Kubernetes copies a Service's labels to these, and they say nothing of readiness. */
const NOISE =
  /^(events|endpoints|endpointslices\.|events\.|controllerrevisions\.|componentstatuses)|\.metrics\.k8s\.io$/;

const MAX_DEPTH = 4;

export class Tree {
  /** The kinds that this user may not list. */
  readonly hidden = new Set<string>();

  private readonly limit = pLimit(16);

  constructor(
    private readonly client: Client,
    private readonly served: readonly Kind[],
  ) {}

  /** Without an account, it has to look among all kinds. */
  async below(owner: Found, accounts: readonly Account[], depth = 0): Promise<TreeNode[]> {
    const { uid, namespace } = owner.object.metadata;
    const named = accounts.flatMap(({ childKinds }) =>
      childKinds.length > 0 ? [...childKinds, ...DESCENDANTS] : [],
    );
    const kinds = this.served.filter(
      (kind) =>
        (accounts.length > 0 ? named.includes(resourceOf(kind)) : !NOISE.test(resourceOf(kind))) &&
        (!namespace || kind.scope === 'Namespaced'),
    );
    const identities =
      accounts.length > 0 ? accounts.map(({ identity }) => identity) : suspectsOf(owner.object);
    const labels = [...new Set(identities)]
      .map((identity) => new Marks(identity).ownerLabel)
      .filter(isLabelKey);
    const lists = [
      ...labels.flatMap((label) =>
        kinds.map((kind) => this.list(kind, { namespace, labelSelector: `${label}=${uid}` })),
      ),
      ...accounts.map(({ members }) => this.membersOf(members, namespace)),
    ];
    const all = (await Promise.all(lists)).flat().filter(({ object }) => object.metadata.uid !== uid);
    const pods = all.filter(({ kind }) => resourceOf(kind) === 'pods').map(({ object }) => object);

    const nodes = new Map<string, TreeNode>();
    for (const found of all) {
      const mayOwn =
        accounts.every(({ members }) => !members) && groupOf(found.kind).includes('.') && depth < MAX_DEPTH;
      const children = mayOwn ? await this.below(found, [], depth + 1) : [];
      nodes.set(found.object.metadata.uid, { ...nodeOf(found, pods), children });
    }
    const roots: TreeNode[] = [];
    for (const { object } of all) {
      const parent = nodes.get(controllerOf(object)?.uid ?? '');
      (parent?.children ?? roots).push(nodes.get(object.metadata.uid) as TreeNode);
    }
    return withoutPastRollouts(roots);
  }

  private async membersOf(members: Account['members'], namespace: string): Promise<Found[]> {
    const kind = this.served.find((each) => resourceOf(each) === members?.resource);
    const all = kind ? await this.list(kind, { namespace }) : [];
    return all.filter(({ object }) => members?.names.includes(object.metadata.name));
  }

  private list(kind: Kind, { namespace, ...selection }: Selection): Promise<Found[]> {
    const metadataOnly = ['secrets', 'configmaps'].includes(resourceOf(kind));
    return this.limit(async () => {
      const found: Found[] = [];
      try {
        for await (const { items } of this.client.list(kind, {
          ...selection,
          namespace: namespace || undefined,
          metadataOnly,
        }))
          found.push(...items.map((object) => ({ kind, object })));
      } catch (error) {
        if (!hasCode(error, 403, 404, 405, 500, 503)) throw error;
        this.hidden.add(resourceOf(kind));
      }
      return found;
    });
  }
}

/** An operator writes its name into the finalizers that it adds, and into the record of who has set the status. */
function suspectsOf(object: KubeObject): string[] {
  const reporters = writersOf(object).filter(({ subresource }) => subresource === 'status');
  const finalizers = object.metadata.finalizers ?? [];
  return [...reporters.map(({ manager }) => manager), ...finalizers.map((each) => each.replace(/\/.*/, ''))];
}

function nodeOf({ kind, object }: Found, pods: readonly KubeObject[]): Omit<TreeNode, 'children'> {
  const metadata = { ...object.metadata, namespace: object.metadata.namespace ?? '' };
  const problem = isTerminating(object)
    ? { reason: 'Terminating', message: 'It is being deleted.' }
    : problemOf(kind, { ...object, metadata }, () => pods);
  // A custom object says best itself what is wrong.
  const own = groupOf(kind).includes('.') ? conditionOf(object, READY) : undefined;
  const { reason, message } = (problem && own?.status === 'False' ? own : problem) ?? {};
  const { apiVersion } = kind;
  return {
    apiVersion,
    kind: kind.kind,
    namespace: metadata.namespace,
    name: metadata.name,
    ready: !problem,
    reason,
    message,
  };
}

/** A Deployment keeps ten ReplicaSets that have no pods. */
function withoutPastRollouts(nodes: readonly TreeNode[]): TreeNode[] {
  return nodes
    .filter(({ kind, children, ready }) => kind !== 'ReplicaSet' || children.length > 0 || !ready)
    .map((node) => ({ ...node, children: withoutPastRollouts(node.children) }));
}
