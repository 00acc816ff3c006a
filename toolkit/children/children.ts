// How an operator's children are marked and found, and whose each of them is.
import type { Cache } from '../cache/cache.js';
import { StaleView } from '../client/errors.js';
import type { Runtime } from '../controller/runtime.js';
import type { WithConditions } from '../controller/conditions.js';
import type { ChildPolicy } from '../define/child-policy.js';
import type { ObjectOptions } from '../define/controller.js';
import type { Kind } from '../kinds/kind.js';
import { type KubeObject, controllerOf } from '../kinds/resource.js';

/** The caches that one controller's owners and children are in. */
export interface Brood {
  readonly owners: Cache;
  readonly owned: readonly Cache[];
  readonly observed: readonly Cache[];
}

const MANAGED_BY = 'app.kubernetes.io/managed-by';

const uidOf = ({ metadata }: KubeObject): string => metadata.uid;

/** One for all controllers, since a child's former owner may be of another one's kind. */
export class Children {
  readonly policy: ChildPolicy;
  /** Tells whether a child was applied from the current manifest, which may lack a field that the last had. */
  readonly hashAnnotation: string;
  /** By uid, the state of each child that even our own apply leaves looking drifted. It is not applied again. */
  readonly unsettled = new Map<string, string>();

  private readonly ownerLabel: string;
  private readonly ownerCaches: Cache[] = [];
  private readonly childCaches = new Set<Cache>();
  /** The uids of owners that have had a pass which their status does not show yet. */
  private readonly begun = new Set<string>();
  private readonly ownerUidOf = ({ metadata }: KubeObject): string | undefined =>
    metadata.labels?.[this.ownerLabel];

  constructor(private readonly runtime: Runtime) {
    this.policy = runtime.policy;
    this.ownerLabel = `${runtime.name}/owner-uid`;
    this.hashAnnotation = `${runtime.name}/content-hash`;
  }

  register(owners: Cache, { owns = [], observes = [], annotations = [] }: ObjectOptions): Brood {
    owners.addIndex(uidOf);
    owners.onChange((before, after) => {
      if (before && (!after || hasStatus(after))) this.begun.delete(before.metadata.uid);
    });
    this.ownerCaches.push(owners);
    const cachesOf = (kinds: readonly Kind[]): Cache[] => [
      ...new Set(kinds.map((kind) => this.cacheOf(kind, annotations))),
    ];
    return { owners, owned: cachesOf(owns), observed: cachesOf(observes) };
  }

  /** On every child, and on the pods of one. A uid fits in a label, which a name may not. */
  labelsFor(owner: KubeObject): Record<string, string> {
    return { [MANAGED_BY]: this.runtime.name, [this.ownerLabel]: owner.metadata.uid };
  }

  ownersOf(owners: Cache, child: KubeObject): KubeObject[] {
    return owners.find(uidOf, this.ownerUidOf(child) ?? '', child.metadata.namespace);
  }

  find(cache: Cache, { metadata: { uid, namespace } }: KubeObject): KubeObject[] {
    const labelled = cache.find(this.ownerUidOf, uid, namespace);
    return namespace ? labelled.filter(({ metadata }) => metadata.namespace === namespace) : labelled;
  }

  /** True at most once for an owner, and only if no pass can have made a child for it before. */
  begin(owners: Cache, owner: KubeObject): boolean {
    const { uid } = owner.metadata;
    if (!owners.kind.hasConditions || hasStatus(owner) || this.begun.has(uid)) return false;
    this.begun.add(uid);
    return true;
  }

  /** Either mark is enough, so that a child which has lost the other is repaired. */
  belongsTo(live: KubeObject, owner: KubeObject): boolean {
    return (controllerOf(live)?.uid ?? this.ownerUidOf(live)) === owner.metadata.uid;
  }

  /** The uid in the child's label, if that is not this owner's. */
  formerOwnerOf(live: KubeObject, owner: KubeObject): string | undefined {
    const uid = this.ownerUidOf(live);
    return uid === owner.metadata.uid ? undefined : uid;
  }

  /** Whether we made it for an owner that no longer exists, as with an orphan or one from a backup. */
  async isAbandoned(live: KubeObject): Promise<boolean> {
    const { labels, namespace } = live.metadata;
    const former = this.ownerUidOf(live);
    if (former === undefined || labels?.[MANAGED_BY] !== this.runtime.name) return false;
    if (this.ownerCaches.some((owners) => this.ownersOf(owners, live).length > 0)) return false;
    const reference = controllerOf(live);
    if (!reference) {
      if (this.ownerCaches.every((owners) => owners.isCurrent(namespace))) return true;
      throw new StaleView(`Cannot tell yet whether the former owner of ${live.metadata.name} still exists.`);
    }
    const owners = this.ownerCaches.find(
      ({ kind }) => kind.kind === reference.kind && kind.apiVersion === reference.apiVersion,
    );
    const owner = await owners?.fetch({
      name: reference.name,
      namespace: owners.kind.scope === 'Cluster' ? '' : namespace,
    });
    return owners !== undefined && owner?.metadata.uid !== reference.uid;
  }

  /** Holds only what carries our label, never every Secret or Pod in the cluster. */
  private cacheOf(kind: Kind, annotations: readonly string[]): Cache {
    const { name, caches } = this.runtime;
    const cache = caches.of(kind, { labelSelector: `${MANAGED_BY}=${name}`, appliedBy: name });
    cache.keepAnnotations([this.hashAnnotation, ...annotations]);
    if (!this.childCaches.has(cache)) {
      this.childCaches.add(cache);
      cache.addIndex(this.ownerUidOf);
      cache.onChange((before, after) => before && !after && this.unsettled.delete(before.metadata.uid));
    }
    return cache;
  }
}

function hasStatus({ status }: WithConditions): boolean {
  return (status?.observedGeneration ?? 0) > 0 || !!status?.conditions?.length;
}
