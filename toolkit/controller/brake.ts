// Slows down a write that keeps being needed. Someone is undoing it, and answering at full speed would only
// load the API server. The brake holds back that one write, and lets go once it is no longer needed.
import { hash } from 'node:crypto';
import { scaled } from '../define/time-scale.js';
import type { Key } from '../kinds/resource.js';

/** Says when two writes are the same. */
export interface WriteId {
  /** What is written, such as one field of one child. */
  readonly target: string;
  /** A write to the target with other content starts the count afresh. A string is compared exactly. */
  readonly content?: unknown;
  /** Whether a torrent of writes is a loop even though each has other content, as with a random value. */
  readonly mayRunAway?: boolean;
  /** Counts it as the same write as the last, whatever its content. */
  readonly isRepeat?: boolean;
}

interface Run {
  readonly since: number;
  count: number;
}

/** The writes to one target, with no long gap between any two. */
interface Streak {
  readonly all: Run;
  /** The latest of them, which have the same content. */
  same: Run;
  content: string;
  lastAt: number;
  isRunaway: boolean;
}

/** The same write engages the brake by coming quickly, or by going on. */
const QUICK_COUNT = 10;
const LONG_RUN = { count: 4, ms: scaled(10_000) };
const RUNAWAY = { ms: scaled(10_000), perSecond: 5 };

const PAUSE_MS = { least: scaled(1000), most: scaled(12_000) };

/** A streak ends after this long without a write. A braked one must outlast a rival that is braked too. */
const QUIET_MS = { free: scaled(10_000), braked: scaled(26_000) };

/** Times of day, and counts of seconds or less since 1970. */
const TIMESTAMPS = /\d\d:\d\d:\d\d(\.\d+)?|\d{10,}/g;

export class Brake {
  private readonly streaks = new Map<Key, Map<string, Streak>>();
  /** For each key that it holds back, the explanation. */
  private readonly engaged = new Map<Key, string>();

  /** @param onRelease the key's writes have been quiet for long enough */
  constructor(private readonly onRelease: (key: Key) => void) {
    setInterval(() => this.sweep(), scaled(2000)).unref();
  }

  get engagedCount(): number {
    return this.engaged.size;
  }

  /** How long this write has to wait, which may be 0. Undefined unless it is part of a loop. */
  pauseMs(key: Key, { target, content, isRepeat }: WriteId): number | undefined {
    const streak = this.streaks.get(key)?.get(target);
    if (!streak || !isLoop(streak) || hasEnded(streak)) return undefined;
    if (!streak.isRunaway && !isRepeat && streak.content !== comparable(content)) return undefined;
    // The pause is as long as the loop so far, so it doubles with each write.
    const { since } = streak.isRunaway ? streak.all : streak.same;
    const pause = Math.min(PAUSE_MS.most, Math.max(PAUSE_MS.least, streak.lastAt - since));
    return Math.max(0, streak.lastAt + pause - performance.now());
  }

  /** Counts a write that changed something. One that fails has its own backoff. */
  count(key: Key, { target, content: written, isRepeat, mayRunAway = false }: WriteId): void {
    const content = comparable(written);
    const now = performance.now();
    const streaks = this.streaks.get(key) ?? new Map<string, Streak>();
    let streak = streaks.get(target);
    if (!streak || hasEnded(streak)) {
      streak = {
        all: { since: now, count: 0 },
        same: { since: now, count: 0 },
        content,
        lastAt: now,
        isRunaway: false,
      };
      this.streaks.set(key, streaks.set(target, streak));
    }
    if (!isRepeat && streak.content !== content) streak.same = { since: now, count: 0 };
    streak.content = content;
    streak.lastAt = now;
    streak.same.count++;
    streak.all.count++;
    const ms = now - streak.all.since;
    streak.isRunaway ||=
      mayRunAway && ms >= RUNAWAY.ms && streak.all.count >= (RUNAWAY.perSecond * ms) / 1000;
  }

  engage(key: Key, explanation: string): void {
    this.engaged.set(key, explanation);
  }

  explanationFor(key: Key): string | undefined {
    return this.engaged.get(key);
  }

  /** For when the key has new input, which makes its next writes new too. */
  reset(key: Key): void {
    this.streaks.delete(key);
    this.engaged.delete(key);
  }

  private sweep(): void {
    for (const [key, streaks] of this.streaks) {
      for (const [target, streak] of streaks) if (hasEnded(streak)) streaks.delete(target);
      if (streaks.size === 0) this.streaks.delete(key);
    }
    for (const key of this.engaged.keys()) {
      if ([...(this.streaks.get(key)?.values() ?? [])].some(isLoop)) continue;
      this.engaged.delete(key);
      this.onRelease(key);
    }
  }
}

/** Two writes that differ only in the time are the same write. */
export function fingerprint(content: unknown): string {
  return hash('sha256', JSON.stringify(content).replace(TIMESTAMPS, ''), 'base64');
}

function comparable(content: unknown = ''): string {
  return typeof content === 'string' ? content : fingerprint(content);
}

function isLoop({ same: { count, since }, lastAt, isRunaway }: Streak): boolean {
  return isRunaway || count >= QUICK_COUNT || (count >= LONG_RUN.count && lastAt - since >= LONG_RUN.ms);
}

function hasEnded(streak: Streak): boolean {
  return performance.now() - streak.lastAt > (isLoop(streak) ? QUIET_MS.braked : QUIET_MS.free);
}
