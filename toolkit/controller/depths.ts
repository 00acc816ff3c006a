// A write of ours can start a pass, whose write starts another. The depth of a pass counts the passes that lie
// between it and something that happened outside the operator. Only in a loop does it grow without end.
import type { Cause } from './record.js';

/** A write's event comes soon or never, so only the latest are kept. */
const MAX_REMEMBERED = 500;

export class Depths {
  private newer = new Map<string, number>();
  private older = new Map<string, number>();

  /** It is 0 if any of the changes is somebody else's. */
  of({ changes }: Cause): number {
    const depths = changes.map(({ state }) => this.newer.get(state) ?? this.older.get(state) ?? 0);
    return depths.length > 0 ? Math.min(...depths) : 0;
  }

  /** Notes that a pass with this cause has left an object in this state. */
  note(state: string, cause: Cause): void {
    if (this.newer.size >= MAX_REMEMBERED) [this.older, this.newer] = [this.newer, new Map<string, number>()];
    this.newer.set(state, this.of(cause) + 1);
  }
}
