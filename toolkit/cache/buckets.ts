import type { Key } from '../kinds/resource.js';

/** The keys under each value of an index. Most values have one key, which would not be worth a set. */
export class Buckets {
  private readonly buckets = new Map<string, Key | Set<Key>>();

  get(value: string): Key[] {
    const bucket = this.buckets.get(value) ?? [];
    return typeof bucket === 'string' ? [bucket] : [...bucket];
  }

  add(value: string, key: Key): void {
    const bucket = this.buckets.get(value);
    if (typeof bucket === 'object') bucket.add(key);
    else this.buckets.set(value, bucket === undefined ? key : new Set([bucket, key]));
  }

  delete(value: string, key: Key): void {
    const bucket = this.buckets.get(value);
    if (typeof bucket === 'object' ? bucket.delete(key) && bucket.size === 0 : bucket === key)
      this.buckets.delete(value);
  }
}
