// The objects of one watch, with indexes. It also takes the replies to our own writes, which arrive before
// their events do, so that a reconciler never decides on a view older than what it has just done.
import { isDeepStrictEqual } from 'node:util';
import type { Page, WatchEvent } from '../client/client.js';
import { isNewer } from '../client/versions.js';
import { type Key, type KubeObject, keyOf } from '../kinds/resource.js';
import { Buckets } from './buckets.js';
import { type ManagedFields, writersOf } from './managed-fields.js';

/** Gives the values that an object is filed under. */
export type Index<T> = (object: T) => string | readonly string[] | undefined;

export function valuesIn<T>(index: Index<T>, object: T | undefined): readonly string[] {
  const values = object && index(object);
  return typeof values === 'string' ? [values] : (values ?? []);
}

const labelIndexes = new Map<string, Index<KubeObject>>();

/** The one index of the values of this label. */
export function byLabel(label: string): Index<KubeObject> {
  const index = labelIndexes.get(label) ?? (({ metadata }) => metadata.labels?.[label]);
  labelIndexes.set(label, index);
  return index;
}

/** How a change came. */
export interface Arrival {
  readonly isFirstList?: boolean;
  /** Who has written which fields of the new version, which the cache itself does not keep. */
  readonly writers?: readonly ManagedFields[];
}

/** `before` is undefined for a new object and `after` for a deleted one. The two always share a uid. */
export type ChangeListener<T> = (before: T | undefined, after: T | undefined, arrival: Arrival) => void;

export class Store<T extends KubeObject> {
  /** Every change up to this resource version is reflected. */
  version = '';

  private readonly objects = new Map<Key, T>();
  private readonly indexed = new Map<Index<T>, Buckets>();
  /** The uids that we deleted, until the watch confirms it. Their late events must not bring them back. */
  private readonly tombstones = new Set<string>();
  private latestChange = '';

  /** @param shape cuts an object down before it is stored */
  constructor(
    private readonly onChange: ChangeListener<T>,
    private readonly shape: (object: T) => T = (object) => object,
  ) {}

  /** The version that another store must reach to have seen all that this one has. Unknown after a deletion of ours. */
  get highWaterMark(): string | undefined {
    return this.tombstones.size > 0 ? undefined : this.latestChange;
  }

  get(key: Key): T | undefined {
    return this.objects.get(key);
  }

  values(): Iterable<T> {
    return this.objects.values();
  }

  /** An index is built at its first use, and kept up from then on. */
  find(index: Index<T>, value: string): T[] {
    let buckets = this.indexed.get(index);
    if (!buckets) {
      this.indexed.set(index, (buckets = new Buckets()));
      for (const [key, object] of this.objects)
        for (const each of valuesIn(index, object)) buckets.add(each, key);
    }
    return buckets.get(value).map((key) => this.objects.get(key) as T);
  }

  observe({ type, object }: WatchEvent<T>): void {
    this.version = versionOf(object);
    if (type === 'BOOKMARK') return;
    this.noteChange(this.version);
    if (type !== 'DELETED') return this.putIfNewer(object);
    this.tombstones.delete(object.metadata.uid);
    const key = keyOf(object.metadata);
    const current = this.objects.get(key);
    if (current && !isNewer(versionOf(current), this.version)) this.set(key, undefined);
  }

  /**
   * Takes a reply from the server, and returns it in the shape that is stored. If the watch is already past
   * it, the object may since have been deleted, so it is not stored.
   */
  accept(object: T): T {
    if (isNewer(versionOf(object), this.version)) {
      this.noteChange(versionOf(object));
      this.putIfNewer(object);
    }
    const stored = this.objects.get(keyOf(object.metadata));
    return stored && versionOf(stored) === versionOf(object) ? stored : this.shape(object);
  }

  /** Takes the news that this very object, by uid, no longer exists. */
  forget({ metadata }: T): void {
    const key = keyOf(metadata);
    if (this.objects.get(key)?.metadata.uid !== metadata.uid) return;
    this.tombstones.add(metadata.uid);
    this.set(key, undefined);
  }

  /**
   * Swaps in a fresh list all at once, so that nobody sees half of one snapshot and half of another. Only a
   * write made during the list outranks it: after an etcd restore, what we knew before looks newer and is wrong.
   */
  async relist(pages: AsyncIterable<Page<T>>): Promise<void> {
    const isFirstList = this.version === '';
    const before = new Set(this.objects.values());
    const deletedBefore = [...this.tombstones];
    const listed = new Map<Key, T>();
    let version = '';
    for await (const { items, metadata } of pages) {
      version = metadata.resourceVersion;
      for (const item of items.map(this.shape)) {
        const key = keyOf(item.metadata);
        const known = this.objects.get(key);
        // Reusing what has not changed keeps a relist from doubling the heap.
        listed.set(key, known && isSameState(known, item) ? known : item);
      }
    }

    for (const uid of deletedBefore) this.tombstones.delete(uid);
    const buried = [...listed].filter(([, { metadata }]) => this.tombstones.has(metadata.uid));
    this.tombstones.clear();
    for (const [key, { metadata }] of buried) {
      listed.delete(key);
      this.tombstones.add(metadata.uid);
    }
    for (const [key, current] of this.objects) {
      if (!before.has(current) && isNewer(versionOf(current), version)) listed.set(key, current);
      else if (!listed.has(key)) this.set(key, undefined);
    }
    this.latestChange = version;
    for (const [key, object] of listed) {
      this.noteChange(versionOf(object));
      this.set(key, object, { isFirstList });
    }
    this.version = version;
  }

  private noteChange(version: string): void {
    if (isNewer(version, this.latestChange)) this.latestChange = version;
  }

  private putIfNewer(object: T): void {
    const key = keyOf(object.metadata);
    const current = this.objects.get(key);
    if (this.tombstones.has(object.metadata.uid)) return;
    if (current && !isNewer(versionOf(object), versionOf(current))) return;
    const writers = writersOf(object);
    this.set(key, this.shape(object), { writers });
  }

  private set(key: Key, after: T | undefined, arrival: Arrival = {}): void {
    const before = this.objects.get(key);
    if (before === after) return;
    if (before && after && before.metadata.uid !== after.metadata.uid) {
      this.set(key, undefined);
      return this.set(key, after, arrival);
    }
    if (after) this.objects.set(key, after);
    else this.objects.delete(key);
    this.reindex(key, before, after);
    this.onChange(before, after, arrival);
  }

  private reindex(key: Key, before: T | undefined, after: T | undefined): void {
    for (const [index, buckets] of this.indexed) {
      const [from, to] = [valuesIn(index, before), valuesIn(index, after)];
      for (const value of from) if (!to.includes(value)) buckets.delete(value, key);
      for (const value of to) if (!from.includes(value)) buckets.add(value, key);
    }
  }
}

const versionOf = ({ metadata }: KubeObject): string => metadata.resourceVersion;

/** A restored etcd hands out versions again, so an equal one is not enough. Items in a list may lack their kind. */
function isSameState(a: KubeObject, b: KubeObject): boolean {
  const untyped = { apiVersion: undefined, kind: undefined };
  return versionOf(a) === versionOf(b) && isDeepStrictEqual({ ...a, ...untyped }, { ...b, ...untyped });
}
