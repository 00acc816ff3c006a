// Which keys have looked at what in one view, so that a change there reconciles those that it concerns and no others.
import { type Query, anchorOf, matches, queryId } from '../cache/query.js';
import { type Index, valuesIn } from '../cache/store.js';
import { type Key, type KubeObject, type ObjectName, keyOf, nameOf } from '../kinds/resource.js';
import { Dependencies } from './dependencies.js';
import type { Read } from './record.js';

export class Readers {
  private readonly ofObjects: Dependencies;
  private readonly ofQueries = new Dependencies((id) => this.dropQuery(id));
  private readonly queries = new Map<string, Query>();
  /** The ids of the queries by their anchors, so that a change is compared only with those that it could match. */
  private readonly anchored = new Map<Index<KubeObject>, Map<string, Set<string>>>();

  /** @param onUnread nobody reads the object with this key any more */
  constructor(onUnread: (object: Key) => void) {
    this.ofObjects = new Dependencies(onUnread);
  }

  /** Call it before the read, so that no change can slip in between. */
  add(reader: Key, of: ObjectName | Query): void {
    if ('name' in of) return this.ofObjects.add(reader, keyOf(of));
    const id = queryId(of);
    this.ofQueries.add(reader, id);
    if (this.queries.has(id)) return;
    const { index, value } = anchorOf(of);
    const buckets = this.anchored.get(index) ?? new Map<string, Set<string>>();
    this.anchored.set(index, buckets.set(value, (buckets.get(value) ?? new Set<string>()).add(id)));
    this.queries.set(id, of);
  }

  *concernedBy(object: KubeObject): Iterable<Key> {
    yield* this.ofObjects.readersOf(keyOf(object.metadata));
    for (const [index, buckets] of this.anchored) {
      for (const id of valuesIn(index, object).flatMap((value) => [...(buckets.get(value) ?? [])]))
        if (matches(this.queries.get(id) as Query, object)) yield* this.ofQueries.readersOf(id);
    }
  }

  readBy(reader: Key): (ObjectName | Query)[] {
    const queries = this.ofQueries.targetsOf(reader).map((id) => this.queries.get(id) as Query);
    return [...queries, ...this.ofObjects.targetsOf(reader).map(nameOf)];
  }

  /** After a whole pass, forgets what the reader no longer looked at. */
  keepOnly(reader: Key, reads: readonly Read[]): void {
    const names = reads.flatMap(({ of, found }) =>
      'name' in of ? of : found.map(({ metadata }) => metadata),
    );
    this.ofObjects.keepOnly(reader, new Set(names.map(keyOf)));
    this.ofQueries.keepOnly(reader, new Set(reads.flatMap(({ of }) => ('name' in of ? [] : queryId(of)))));
  }

  private dropQuery(id: string): void {
    const { index, value } = anchorOf(this.queries.get(id) as Query);
    const buckets = this.anchored.get(index);
    if (buckets?.get(value)?.delete(id) && buckets.get(value)?.size === 0) buckets.delete(value);
    this.queries.delete(id);
  }
}
