// A controller's view of one kind. Reads cost nothing, and writes go through it so that reads include them.
import pLimit from 'p-limit';
import type { Client, Selection } from '../client/client.js';
import { ApiError, OutdatedCrd, StaleView, Unreachable, hasCode, messageOf } from '../client/errors.js';
import { type Kind, groupOf, idOf } from '../kinds/kind.js';
import { type Key, type KubeObject, type ObjectName, keyOf, namespaceOf } from '../kinds/resource.js';
import { type ManagedFields, slim } from './slim.js';
import { type ChangeListener, type Index, Store } from './store.js';
import { Watch, type WatchContext } from './watch.js';

export interface CacheOptions extends Omit<Selection, 'namespace'> {
  /** Keeps track of the fields that this manager has applied. */
  readonly appliedBy?: string;
}

const ALL_NAMESPACES = '';

/** Hundreds of namespaces that connect and list at once would all time out together, again and again. */
const MAX_STARTING_WATCHES = 4;

export class Cache<T extends KubeObject = KubeObject> {
  readonly watches: readonly Watch<T>[];

  private readonly client: Client;
  private readonly byNamespace = new Map<string, Watch<T>>();
  private readonly listeners: ChangeListener<T>[] = [];
  private readonly annotations = new Set<string>();
  private readonly shape: (object: T) => T;

  /** @param namespaces empty for all of them */
  constructor(
    readonly kind: Kind<T>,
    { appliedBy, ...selection }: CacheOptions,
    namespaces: readonly string[],
    context: WatchContext,
  ) {
    this.client = context.client;
    const inTurn = pLimit(MAX_STARTING_WATCHES);
    const retention = { annotations: this.annotations, appliedBy };
    this.shape = (object) => slim(object, retention);
    const notify: ChangeListener<T> = (before, after, isFirstList) => {
      for (const listener of this.listeners) listener(before, after, isFirstList);
    };
    for (const namespace of namespaces.length > 0 && kind.scope === 'Namespaced'
      ? namespaces
      : [ALL_NAMESPACES]) {
      const store = new Store(notify, this.shape);
      const where = { ...selection, namespace: namespace || undefined };
      this.byNamespace.set(namespace, new Watch(kind, where, store, context, () => this.isHopeless, inTurn));
    }
    this.watches = [...this.byNamespace.values()];
  }

  /** It has never been allowed to list anywhere. One namespace that is lost must not stop the others. */
  get isHopeless(): boolean {
    return this.watches.every(({ isForbidden, hasListed }) => isForbidden && !hasListed);
  }

  /** Like `addIndex`, call it before the watches start. */
  keepAnnotations(keys: readonly string[]): void {
    for (const key of keys) this.annotations.add(key);
  }

  addIndex(index: Index<T>): void {
    for (const { store } of this.watches) store.addIndex(index);
  }

  /** Hears of every change, our own writes included. */
  onChange(listener: ChangeListener<T>): void {
    this.listeners.push(listener);
  }

  /** Without a namespace, whether it is current wherever it is allowed to look. */
  isCurrent(namespace: string): boolean {
    const watch = this.watchOf(namespace);
    return (
      watch?.reflector.isCurrent ?? this.watches.every((each) => each.reflector.isCurrent || each.isForbidden)
    );
  }

  get(key: Key): T | undefined {
    return this.storeOf(namespaceOf(key)).get(key);
  }

  /** Without a namespace, it looks in all of them. */
  find(index: Index<T>, value: string, namespace = ''): T[] {
    const watch = this.watchOf(namespace);
    return watch?.store.find(index, value) ?? this.watches.flatMap(({ store }) => store.find(index, value));
  }

  *values(): Iterable<T> {
    for (const { store } of this.watches) yield* store.values();
  }

  /** Asks the server instead of the cache, which is left as it is. */
  async fetch(name: ObjectName): Promise<T | undefined> {
    const live = await this.client.get(this.kind, name).catch(asClusterFault);
    return live && this.shape(live);
  }

  /** Who has written which fields of the object, which the cache does not keep. */
  async fetchWriters(name: ObjectName): Promise<readonly ManagedFields[]> {
    const live = await this.client.find(this.kind, name);
    return (live?.metadata as { managedFields?: ManagedFields[] } | undefined)?.managedFields ?? [];
  }

  /** Makes sure that the cache is right about one object, present or absent, and throws if it was not. */
  async confirm(name: ObjectName, seen: T | undefined): Promise<void> {
    const live = await this.client.get(this.kind, name).catch(asClusterFault);
    if (live?.metadata.resourceVersion === seen?.metadata.resourceVersion) return;
    if (live) this.storeOf(name.namespace).accept(live);
    else if (seen) this.storeOf(name.namespace).forget(seen);
    throw new StaleView(`${this.kind.kind} ${keyOf(name)} has changed.`);
  }

  create(namespace: string, manifest: object): Promise<T> {
    return this.accepting(namespace, this.client.create(this.kind, namespace, manifest));
  }

  patchMetadata(seen: T, metadata: object): Promise<T> {
    return this.accepting(seen.metadata.namespace, this.client.patch(this.kind, seen, { metadata }));
  }

  setFields(seen: T, fields: object): Promise<T> {
    return this.accepting(seen.metadata.namespace, this.client.setFields(this.kind, seen, fields));
  }

  apply(name: ObjectName, seen: T | undefined, manifest: { metadata: object }): Promise<T> {
    return this.accepting(name.namespace, this.client.apply(this.kind, name, seen, manifest));
  }

  async setStatus(seen: T, status: object): Promise<T> {
    const { metadata } = seen;
    try {
      return await this.accepting(
        metadata.namespace,
        this.client.setFields(this.kind, seen, { status }, '/status'),
      );
    } catch (error) {
      // The server gives the same answer for a missing subresource as for a missing object.
      const live = hasCode(error, 404)
        ? await this.client.find(this.kind, metadata).catch(asClusterFault)
        : undefined;
      throw live?.metadata.uid === metadata.uid ? this.outdated('it has no status subresource') : error;
    }
  }

  /** Resolves to the object if a finalizer keeps it for now. */
  async delete(seen: T): Promise<T | undefined> {
    const store = this.storeOf(seen.metadata.namespace);
    const terminating = await this.client.delete(this.kind, seen).catch(asClusterFault);
    if (!terminating) store.forget(seen);
    return terminating && store.accept(terminating);
  }

  outdated(symptom: string): OutdatedCrd {
    return new OutdatedCrd(
      `The CRD ${this.kind.plural}.${groupOf(this.kind)} is outdated: ${symptom}. Apply the CRDs of this release.`,
    );
  }

  private accepting(namespace: string, reply: Promise<T>): Promise<T> {
    return reply.then((object) => this.storeOf(namespace).accept(object), asClusterFault);
  }

  private watchOf(namespace: string): Watch<T> | undefined {
    return this.byNamespace.get(ALL_NAMESPACES) ?? this.byNamespace.get(namespace);
  }

  private storeOf(namespace: string): Store<T> {
    const watch = this.watchOf(namespace);
    if (watch?.hasListed) return watch.store;
    throw new Error(
      watch?.problem ??
        `The operator does not serve the namespace ${namespace}, so it cannot use a ${this.kind.kind} there.`,
    );
  }
}

/** Two declarations of one kind are the same kind. */
export function cacheFor(kind: Kind, among: readonly Cache[]): Cache | undefined {
  return among.find((cache) => cache.kind === kind || idOf(cache.kind) === idOf(kind));
}

function asClusterFault(error: unknown): never {
  throw error instanceof ApiError || error instanceof StaleView ? error : new Unreachable(messageOf(error));
}
