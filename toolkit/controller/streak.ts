import { scaled } from '../define/time-scale.js';

const LASTING_MS = scaled(10_000);

const PAUSE_MS = { least: scaled(1000), most: scaled(12_000) };

/** A streak ends after this long without a write. A loop must outlast a rival that is braked too. */
const QUIET_MS = { free: scaled(10_000), loop: scaled(26_000) };

/** Writes of which each continues the one before, with no long gap between any two. */
export class Streak {
  private since = 0;
  private lastAt = -Infinity;
  private count = 0;

  constructor(private readonly limits: { readonly quick: number; readonly lasting: number }) {}

  get isLoop(): boolean {
    return this.isLong && !this.hasEnded;
  }

  get hasEnded(): boolean {
    return performance.now() - this.lastAt > (this.isLong ? QUIET_MS.loop : QUIET_MS.free);
  }

  /** What is left of a pause that is as long as the streak so far, and so doubles with each write. */
  get pauseMs(): number {
    const pause = Math.min(PAUSE_MS.most, Math.max(PAUSE_MS.least, this.lastAt - this.since));
    return Math.max(0, this.lastAt + pause - performance.now());
  }

  /** A write that does not continue the streak starts a new one. It neither ends a loop nor prolongs it. */
  add(continues: boolean): void {
    if (!continues && this.isLoop) return;
    if (!continues || this.hasEnded) [this.since, this.count] = [performance.now(), 0];
    this.lastAt = performance.now();
    this.count++;
  }

  /** Makes it a loop if this many more writes continue it. */
  suspect(writes: number): void {
    this.lastAt = performance.now();
    this.since = this.lastAt - LASTING_MS;
    this.count = this.limits.lasting - writes;
  }

  private get isLong(): boolean {
    const { quick, lasting } = this.limits;
    return this.count >= quick || (this.count >= lasting && this.lastAt - this.since >= LASTING_MS);
  }
}
