// A copy of the objects of one kind, kept by one watch for each namespace that the operator serves.
import pLimit from 'p-limit';
import type { Selection } from '../client/client.js';
import type { Kind } from '../kinds/kind.js';
import { type Key, type KubeObject, namespaceOf } from '../kinds/resource.js';
import { type Retention, slim } from './slim.js';
import { type ChangeListener, type Index, Store } from './store.js';
import { Watch, type WatchContext } from './watch.js';

export type CacheOptions = Omit<Selection, 'namespace'> &
  Omit<Retention, 'annotations'> & { readonly mayBeMissing?: boolean };

const ALL_NAMESPACES = '';

/** Hundreds of namespaces that connect and list at once would all time out together, again and again. */
const MAX_STARTING_WATCHES = 4;

export class Cache<T extends KubeObject = KubeObject> {
  readonly watches: readonly Watch<T>[];

  private readonly byNamespace = new Map<string, Watch<T>>();
  private readonly listeners: ChangeListener<T>[] = [];
  private readonly annotations = new Set<string>();
  private readonly retention: Retention;

  /** @param namespaces empty for all of them */
  constructor(
    readonly kind: Kind<T>,
    { appliedBy, statusBy, only, mayBeMissing = false, ...selection }: CacheOptions,
    namespaces: readonly string[],
    context: WatchContext,
  ) {
    const inTurn = pLimit(MAX_STARTING_WATCHES);
    this.retention = { annotations: this.annotations, appliedBy, statusBy, only };
    const notify: ChangeListener<T> = (before, after, arrival) => {
      for (const listener of this.listeners) listener(before, after, arrival);
    };
    for (const namespace of namespaces.length > 0 && kind.scope === 'Namespaced'
      ? namespaces
      : [ALL_NAMESPACES]) {
      const store = new Store(notify, (object) => this.slim(object));
      const where = { ...selection, namespace: namespace || undefined };
      const ofCache = { isHopeless: (): boolean => this.isHopeless, inTurn, mayBeMissing };
      this.byNamespace.set(namespace, new Watch(kind, where, store, context, ofCache));
    }
    this.watches = [...this.byNamespace.values()];
  }

  /** It has never been allowed to list anywhere. One namespace that is lost must not stop the others. */
  get isHopeless(): boolean {
    return this.watches.every(({ isForbidden, hasListed }) => isForbidden && !hasListed);
  }

  /** Its kind has no CRD, and the operator can do without. */
  get isMissing(): boolean {
    return this.watches.some(({ isMissing }) => isMissing);
  }

  /** Call it before the watches start. */
  keepAnnotations(keys: readonly string[]): void {
    for (const key of keys) this.annotations.add(key);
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

  refusalIn(namespace: string): string | undefined {
    const watch = this.watchOf(namespace);
    if (watch) return watch.isForbidden ? watch.problem : undefined;
    return `The operator does not serve the namespace ${namespace}, so it cannot use a ${this.kind.kind} there.`;
  }

  /** Throws where the cache has no list, since the object might then exist all the same. */
  get(key: Key): T | undefined {
    return this.storeOf(namespaceOf(key)).get(key);
  }

  /** Like `get`, but it never throws. */
  peek(key: Key): T | undefined {
    return this.watchOf(namespaceOf(key))?.store.get(key);
  }

  /** Without a namespace, all of them. Throws for one of which the cache has no list. */
  watchesIn(namespace: string): readonly Watch<T>[] {
    if (namespace) this.storeOf(namespace);
    const watch = this.watchOf(namespace);
    return watch ? [watch] : this.watches;
  }

  /** Without a namespace, it looks in all of them. */
  find(index: Index<T>, value: string, namespace = ''): T[] {
    const watch = this.watchOf(namespace);
    return watch?.store.find(index, value) ?? this.watches.flatMap(({ store }) => store.find(index, value));
  }

  *values(): Iterable<T> {
    for (const { store } of this.watches) yield* store.values();
  }

  /** Cuts an object down to what this cache would keep of it. */
  slim(object: T): T {
    return slim(object, this.retention);
  }

  /** Takes an object that the server has just given, ahead of its watch event. Returns it as it is kept. */
  accept(object: T): T {
    return this.storeOf(object.metadata.namespace ?? '').accept(object);
  }

  /** Takes the news that this very object has gone, ahead of its watch event. */
  forget(object: T): void {
    this.storeOf(object.metadata.namespace).forget(object);
  }

  private watchOf(namespace: string): Watch<T> | undefined {
    return this.byNamespace.get(ALL_NAMESPACES) ?? this.byNamespace.get(namespace);
  }

  private storeOf(namespace: string): Store<T> {
    const watch = this.watchOf(namespace);
    if (watch?.hasListed) return watch.store;
    throw new Error(watch?.problem ?? this.refusalIn(namespace));
  }
}
