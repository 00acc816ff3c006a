// The cluster as an operator's process sees it: reads come from caches, which learn from every reply at once.
import { ApiError, OutdatedCrd, StaleView, Unreachable, messageOf } from '../client/errors.js';
import { isNewer } from '../client/versions.js';
import { TerminalError } from '../define/errors.js';
import { idOf } from '../kinds/kind.js';
import { matchesLabels, selectorText } from '../kinds/label-selector.js';
import { type KubeObject, MANAGED_BY, type ObjectName, keyOf } from '../kinds/resource.js';
import type { Cache, CacheOptions } from './cache.js';
import type { Caches } from './caches.js';
import type { Cluster, View, Write } from './cluster.js';
import { type ManagedFields, writersOf } from './managed-fields.js';
import { type Query, anchorOf, matches } from './query.js';
import type { Server } from './server.js';
import type { Index } from './store.js';

export class LiveCluster implements Cluster {
  private readonly views = new Map<string, View>();
  private readonly cachesByView = new Map<View, Cache>();
  /** Full objects, each under the cached metadata that it belongs to. A change to that lets it go. */
  private readonly held: Partial<Record<View['role'], WeakMap<KubeObject, KubeObject>>> = {
    read: new WeakMap(),
    patched: new WeakMap(),
  };

  constructor(
    private readonly operatorName: string,
    private readonly server: Server,
    private readonly caches: Caches,
  ) {}

  /** The same cluster, for a controller that writes under another name. */
  as(identity: string): LiveCluster {
    return new LiveCluster(identity, this.server, this.caches);
  }

  /** Call it before the watches start. Equal arguments give the very same view. */
  open(wanted: View, annotations: readonly string[] = []): View {
    const id = [idOf(wanted.kind), wanted.role, wanted.onlyName, selectorText(wanted.labels)].join();
    const view = this.views.get(id) ?? wanted;
    const cache = this.caches.of(view.kind, {
      ...this.optionsFor(view),
      mayBeMissing: view.role !== 'reconciled',
    });
    cache.keepAnnotations(annotations);
    this.views.set(id, view);
    this.cachesByView.set(view, cache);
    return view;
  }

  cacheOf(view: View): Cache {
    return this.cachesByView.get(view) as Cache;
  }

  /** The whole of an object of which the cache has this metadata, if a pass has read that version. */
  wholeOf(view: View, watched: KubeObject): KubeObject | undefined {
    return this.held[view.role]?.get(watched);
  }

  /** Nobody reads this object any more, so only its metadata stays in memory. */
  release(view: View, name: ObjectName): void {
    const watched = this.cacheOf(view).peek(keyOf(name));
    if (watched) this.held[view.role]?.delete(watched);
  }

  get(view: View, name: ObjectName): KubeObject | undefined {
    return this.cacheOf(view).get(keyOf(name));
  }

  find(view: View, index: Index<KubeObject>, value: string, namespace: string): KubeObject[] {
    return this.cacheOf(view).find(index, value, namespace);
  }

  select(view: View, query: Query): KubeObject[] {
    const { index, value } = anchorOf(query);
    const cache = this.cacheOf(view);
    checkScope(cache);
    return cache
      .watchesIn(query.namespace)
      .flatMap(({ store }) => store.find(index, value).filter((object) => matches(query, object)));
  }

  isCurrent(view: View, namespace: string): boolean {
    return this.cacheOf(view).isCurrent(namespace);
  }

  refusalIn(view: View, namespace: string): string | undefined {
    return this.cacheOf(view).refusalIn(namespace);
  }

  isInstalled(view: View): boolean {
    return !this.cacheOf(view).isMissing;
  }

  async read(view: View, name: ObjectName): Promise<KubeObject | undefined> {
    const watched = this.get(view, name);
    const held = watched && this.isCurrent(view, name.namespace) && this.wholeOf(view, watched);
    return held || ((await this.fetch(view, name)) ?? checkScope(this.cacheOf(view)));
  }

  async fetch(view: View, name: ObjectName): Promise<KubeObject | undefined> {
    const cache = this.cacheOf(view);
    const cached = this.get(view, name);
    const reply = await this.server.reader.get(view.kind, name).catch(asClusterFault);
    if (!reply) return void (cached && cache.forget(cached));
    // It may be a stranger's, which the watch would never bring or take away.
    return view.role === 'child' ? cache.slim(reply) : this.learn(view, reply);
  }

  async fetchSelected(view: View, query: Query): Promise<KubeObject[]> {
    const all: KubeObject[] = [];
    const { index, value } = anchorOf(query);
    for (const { selection, store } of this.cacheOf(view).watchesIn(query.namespace)) {
      const labelSelector = [selection.labelSelector, selectorText(query.labels)].filter(Boolean).join();
      const namespace = selection.namespace ?? (query.namespace || undefined);
      const found = new Map<string, KubeObject>();
      let version = '';
      try {
        const where = { ...selection, namespace, labelSelector: labelSelector || undefined };
        for await (const { items, metadata } of this.server.reader.list(view.kind, where)) {
          version = metadata.resourceVersion;
          for (const item of items.map((each) => store.accept(each)))
            if (matches(query, item)) found.set(item.metadata.uid, item);
        }
      } catch (error) {
        asClusterFault(error);
      }
      for (const cached of store.find(index, value).filter((each) => matches(query, each))) {
        const { uid, resourceVersion } = cached.metadata;
        if (found.has(uid) || isNewer(resourceVersion, version)) continue;
        // Any other may still exist, with labels that no longer match.
        if (view.role === 'child') store.forget(cached);
        else await this.fetch(view, cached.metadata);
      }
      all.push(...found.values());
    }
    return all;
  }

  async fetchWriters({ kind }: View, name: ObjectName): Promise<readonly ManagedFields[]> {
    const live = await this.server.reader.find(kind, name).catch(asClusterFault);
    return live ? writersOf(live) : [];
  }

  async write(write: Write): Promise<KubeObject | undefined> {
    const cache = this.cacheOf(write.view);
    // Throws where the cache could not follow the write.
    cache.get(keyOf(write.name));
    const reply = await this.server.write(write, this.operatorName).catch(asClusterFault);
    if (!reply && write.verb === 'delete') cache.forget(write.seen);
    return reply ? this.learn(write.view, reply) : undefined;
  }

  private optionsFor({ role, onlyName, labels, only }: View): CacheOptions {
    const us = this.operatorName;
    if (role === 'reconciled') return { statusBy: us, only };
    if (role === 'child') return { labelSelector: `${MANAGED_BY}=${us}`, appliedBy: us };
    return {
      metadataOnly: role !== 'selected' || undefined,
      labelSelector: selectorText(labels),
      // RBAC allows a watch that is limited by `resourceNames` only if it selects one of those names.
      fieldSelector: onlyName && `metadata.name=${onlyName}`,
    };
  }

  /** Takes an object that the server has just given, and returns it as a pass gets it. */
  private learn(view: View, reply: KubeObject): KubeObject {
    const cache = this.cacheOf(view);
    const held = this.held[view.role];
    const isInView = !view.labels || matchesLabels(view.labels, reply.metadata.labels);
    if (isInView && !held) return cache.accept(reply);
    const metadata = { ...reply.metadata, namespace: reply.metadata.namespace ?? '' };
    const live = view.role === 'patched' ? { ...reply, metadata } : cache.slim(reply);
    if (isInView) cache.accept({ metadata: { ...metadata } });
    else cache.forget(live);
    const watched = this.get(view, metadata);
    if (watched?.metadata.resourceVersion === metadata.resourceVersion) held?.set(watched, live);
    return live;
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
