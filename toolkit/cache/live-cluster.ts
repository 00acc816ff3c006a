// The cluster as an operator's process sees it: reads come from caches, which learn from every reply at once.
import type { Client } from '../client/client.js';
import { ApiError, OutdatedCrd, StaleView, Unreachable, hasCode, messageOf } from '../client/errors.js';
import { isNewer } from '../client/versions.js';
import { TerminalError } from '../define/errors.js';
import { type Kind, idOf } from '../kinds/kind.js';
import { type KubeObject, MANAGED_BY, type ObjectName, keyOf } from '../kinds/resource.js';
import type { Cache, CacheOptions } from './cache.js';
import type { Caches } from './caches.js';
import type { Cluster, View, Write } from './cluster.js';
import type { ManagedFields } from './managed-fields.js';
import { type Index, byLabel } from './store.js';

export class LiveCluster implements Cluster {
  private readonly views = new Map<string, View>();
  private readonly cachesByView = new Map<View, Cache>();
  /** Full objects, each under the cached metadata that it belongs to. A change to that lets it go. */
  private readonly held = new WeakMap<KubeObject, KubeObject>();

  constructor(
    private readonly operatorName: string,
    private readonly client: Client,
    private readonly caches: Caches,
  ) {}

  /** Call it before the watches start. Equal arguments give the very same view. */
  open(kind: Kind, role: View['role'], annotations: readonly string[] = [], onlyName?: string): View {
    const id = [idOf(kind), role, onlyName].join();
    const view = this.views.get(id) ?? { kind, role, onlyName };
    const options: Record<View['role'], CacheOptions> = {
      reconciled: { statusBy: this.operatorName },
      child: { labelSelector: `${MANAGED_BY}=${this.operatorName}`, appliedBy: this.operatorName },
      // RBAC allows a watch that is limited by `resourceNames` only if it selects one of those names.
      read: { metadataOnly: true, fieldSelector: onlyName && `metadata.name=${onlyName}` },
    };
    const cache = this.caches.of(kind, { ...options[role], mayBeMissing: role !== 'reconciled' });
    cache.keepAnnotations(annotations);
    this.views.set(id, view);
    this.cachesByView.set(view, cache);
    return view;
  }

  cacheOf(view: View): Cache {
    return this.cachesByView.get(view) as Cache;
  }

  /** Nobody reads this object any more, so only its metadata stays in memory. */
  release(view: View, name: ObjectName): void {
    const watched = this.cacheOf(view).peek(keyOf(name));
    if (watched) this.held.delete(watched);
  }

  get(view: View, name: ObjectName): KubeObject | undefined {
    return this.cacheOf(view).get(keyOf(name));
  }

  find(view: View, index: Index<KubeObject>, value: string, namespace: string): KubeObject[] {
    return this.cacheOf(view).find(index, value, namespace);
  }

  isCurrent(view: View, namespace: string): boolean {
    return this.cacheOf(view).isCurrent(namespace);
  }

  isInstalled(view: View): boolean {
    return !this.cacheOf(view).isMissing;
  }

  async read(view: View, name: ObjectName): Promise<KubeObject | undefined> {
    const watched = this.get(view, name);
    const held = watched && this.isCurrent(view, name.namespace) && this.held.get(watched);
    return held || ((await this.fetch(view, name)) ?? checkScope(this.cacheOf(view)));
  }

  async fetch(view: View, name: ObjectName): Promise<KubeObject | undefined> {
    const cache = this.cacheOf(view);
    const cached = this.get(view, name);
    // No object has such a name, and a request for it would be about another path.
    if (/^\.{0,2}$|[/%]/.test(name.name)) return undefined;
    const reply = await this.client.get(view.kind, name).catch(asClusterFault);
    if (!reply) return void (cached && cache.forget(cached));
    const live = cache.slim(reply);
    // It may be a stranger's, which the watch would never bring or take away.
    if (view.role === 'child') return live;
    if (view.role === 'reconciled') return cache.accept(live);
    cache.accept({ metadata: live.metadata });
    const watched = this.get(view, name);
    if (watched?.metadata.resourceVersion === live.metadata.resourceVersion) this.held.set(watched, live);
    return live;
  }

  async fetchLabelled(view: View, label: string, value: string, namespace: string): Promise<KubeObject[]> {
    const cache = this.cacheOf(view);
    const found: KubeObject[] = [];
    for (const { selection, store } of cache.watchesIn(namespace)) {
      const labelSelector = [selection.labelSelector, `${label}=${value}`].filter(Boolean).join();
      const where = { namespace: selection.namespace ?? (namespace || undefined), labelSelector };
      let version = '';
      try {
        for await (const { items, metadata } of this.client.list(view.kind, where)) {
          version = metadata.resourceVersion;
          found.push(...items.map((item) => store.accept(item)));
        }
      } catch (error) {
        asClusterFault(error);
      }
      const uids = new Set(found.map(({ metadata }) => metadata.uid));
      for (const object of store.find(byLabel(label), value)) {
        const { uid, resourceVersion, namespace: home } = object.metadata;
        const wasAskedFor = !namespace || home === namespace;
        if (wasAskedFor && !uids.has(uid) && !isNewer(resourceVersion, version)) store.forget(object);
      }
    }
    return found;
  }

  async fetchWriters({ kind }: View, name: ObjectName): Promise<readonly ManagedFields[]> {
    const live = await this.client.find(kind, name).catch(asClusterFault);
    return (live?.metadata as { managedFields?: ManagedFields[] } | undefined)?.managedFields ?? [];
  }

  async write(write: Write): Promise<KubeObject | undefined> {
    const cache = this.cacheOf(write.view);
    // Throws where the cache could not follow the write.
    cache.get(keyOf(write.name));
    const reply = await this.send(write).catch(asClusterFault);
    if (!reply && write.verb === 'delete') cache.forget(write.seen);
    return reply ? cache.accept(reply) : undefined;
  }

  private send(write: Write): Promise<KubeObject | void> {
    const { client } = this;
    const { kind } = write.view;
    switch (write.verb) {
      case 'create':
        return client.create(kind, write.name.namespace, write.body);
      case 'try':
        return client.tryCreate(kind, write.name.namespace, write.body);
      case 'apply':
        return client.apply(kind, write.name, write.seen, write.body);
      case 'patch':
        return client.patch(kind, write.seen, write.body);
      case 'set':
        return client.setFields(kind, write.seen, write.body);
      case 'status':
        return this.setStatus(kind, write.seen, write.body);
      case 'delete':
        return client.delete(kind, write.seen, write.propagation);
    }
  }

  private async setStatus(kind: Kind, seen: KubeObject, status: object): Promise<KubeObject> {
    try {
      return await this.client.setFields(kind, seen, { status }, '/status');
    } catch (error) {
      // The server gives the same answer for a missing subresource as for a missing object.
      const live = hasCode(error, 404) ? await this.client.find(kind, seen.metadata) : undefined;
      throw live?.metadata.uid === seen.metadata.uid
        ? new OutdatedCrd(kind, 'it has no status subresource')
        : error;
    }
  }
}

/** Under the wrong scope the watch works, but no name is ever found. */
function checkScope(cache: Cache): undefined {
  const [sample] = cache.values();
  const scope = sample?.metadata.namespace ? 'Namespaced' : 'Cluster';
  if (!sample || scope === cache.kind.scope) return undefined;
  throw new TerminalError(
    'UndeclaredKind',
    `${cache.kind.kind} has another scope. Pass { scope: '${scope}' } to kindOf.`,
  );
}

function asClusterFault(error: unknown): never {
  const isKnown = error instanceof ApiError || error instanceof StaleView || error instanceof OutdatedCrd;
  throw isKnown ? error : new Unreachable(messageOf(error));
}
