// Keys whose controller is not to be called for now, and the failure that stands in for each of their passes.
import type { Key } from '../kinds/resource.js';
import { Halted } from './failures.js';
import type { Block } from './watchdog.js';

/** How many times as long as it blocked the process a key has to wait. A guess gets the benefit of the doubt once. */
const BLOCK_FACTOR = { certain: 30, guessed: 5 };

/** Long enough for the pass before to have shown whether it blocks. */
const STAGGER_MS = 2000;

interface Hold {
  /** Without one, the pass is merely put off. */
  readonly error?: Error;
  /** By `performance.now()`. A hold with an error stands in for at least one pass. */
  readonly until: number;
}

export class Holds {
  private readonly holds = new Map<Key, Hold>();
  /** Keys whose function has outlived its timeout. No other may run beside it, whatever the spec. */
  private readonly overdue = new Map<Key, Error>();
  private readonly suspected = new Set<Key>();

  /** How long the key's next pass is put off. */
  delayMs(key: Key): number {
    const hold = this.holds.get(key);
    return hold && !hold.error ? Math.max(0, hold.until - performance.now()) : 0;
  }

  /** The error to report in place of a pass, if there is one. */
  take(key: Key): Error | undefined {
    const hold = this.holds.get(key);
    if (hold && hold.until <= performance.now()) this.holds.delete(key);
    return this.overdue.get(key) ?? hold?.error;
  }

  once(key: Key, error: Error): void {
    this.holds.set(key, { error, until: 0 });
  }

  untilSettled(key: Key, error: Error, running: Promise<unknown>): void {
    this.overdue.set(key, error);
    const release = (): void => void this.overdue.delete(key);
    running.then(release, release);
  }

  /** For a suspect of a block that has cost the Lease. Several are spread out, so that the next block has just one. */
  afterBlock(key: Key, { ms, isCertain, index, suspects }: Block): void {
    if (suspects > 1) return void this.holds.set(key, { until: performance.now() + index * STAGGER_MS });
    const holdMs = ms * BLOCK_FACTOR[isCertain || this.suspected.has(key) ? 'certain' : 'guessed'];
    const error = new Halted(
      'Blocking',
      `A pass of this object blocked the operator for ${Math.round(ms / 1000)} s, which cost it the Lease. The next waits ${Math.round(holdMs / 1000)} s, or for a new spec. Make the slow work asynchronous, or move it to a worker thread.`,
    );
    this.suspected.add(key);
    this.holds.set(key, { error, until: performance.now() + holdMs });
  }

  /** For when the key has a new spec, or no object. */
  lift(key: Key): void {
    this.holds.delete(key);
    this.suspected.delete(key);
  }
}
