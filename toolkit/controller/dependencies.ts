import type { Key } from '../kinds/resource.js';

/** Which keys have looked at which other objects, so that a change to one can reconcile those that read it. */
export class Dependencies {
  private readonly readers = new Map<string, Set<Key>>();
  private readonly targets = new Map<Key, Set<string>>();

  /** @param onUnread nobody reads this target any more */
  constructor(private readonly onUnread?: (target: string) => void) {}

  /** Call it before the read, so that no change can slip in between. */
  add(reader: Key, target: string): void {
    this.readers.set(target, (this.readers.get(target) ?? new Set<Key>()).add(reader));
    this.targets.set(reader, (this.targets.get(reader) ?? new Set<string>()).add(target));
  }

  readersOf(target: string): Iterable<Key> {
    return this.readers.get(target) ?? [];
  }

  targetsOf(reader: Key): string[] {
    return [...(this.targets.get(reader) ?? [])];
  }

  /** After a whole pass, forgets what the reader no longer looked at. */
  keepOnly(reader: Key, wanted: ReadonlySet<string>): void {
    const targets = this.targets.get(reader);
    if (!targets) return;
    for (const target of targets) {
      if (wanted.has(target)) continue;
      targets.delete(target);
      const readers = this.readers.get(target);
      if (readers?.delete(reader) && readers.size > 0) continue;
      this.readers.delete(target);
      this.onUnread?.(target);
    }
    if (targets.size === 0) this.targets.delete(reader);
  }
}
