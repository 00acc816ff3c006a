// Decides what a failed pass means: whether it is routine, what to tell people, and when to try again.
import { backoffMs } from '../client/backoff.js';
import {
  ApiError,
  OutdatedCrd,
  Unreachable,
  isNamespaceTerminating,
  isRejection,
  isStale,
  messageOf,
} from '../client/errors.js';
import type { Readiness } from '../define/context.js';
import { TerminalError, WriteRejected } from '../define/errors.js';
import { scaled } from '../define/time-scale.js';
import type { Key } from '../kinds/resource.js';
import { notReady } from './conditions.js';

/** Someone else's object has the name that a child needs. */
export class NameConflict extends Error {}

export class TimedOut extends Error {}

export interface Diagnosis {
  /** The pass merely met a stale cache. */
  readonly isRoutine: boolean;
  /** Whether this is the first time in a row that the key has this message. */
  readonly isNews: boolean;
  /** Whether the controller's own code threw, so that the stack matters. */
  readonly isException: boolean;
  /** What the object should show. Undefined while the failure may be a blip. */
  readonly shown: Readiness | undefined;
  /** Undefined if trying again cannot help. */
  readonly retryInMs: number | undefined;
  readonly failuresInARow: number;
}

const FIRST_DELAY_MS = 20;

/** A conflict or a failed request is routine until it has gone on for this long. */
const LASTING_MS = scaled(10_000);

interface Streak {
  readonly since: number;
  count: number;
  /** Since when every failure has been a request's, which is routine at first. */
  blipsSince?: number;
  message?: string;
  shown?: Readiness;
}

export class Failures {
  private readonly streaks = new Map<Key, Streak>();

  constructor(private readonly maxBackoffMs: number) {}

  /** How many keys have been failing for a while. */
  get lastingCount(): number {
    return [...this.streaks.values()].filter(
      ({ since, message }) => message !== undefined && hasLasted(since),
    ).length;
  }

  /** What the key's object shows until a pass succeeds. */
  shownFor(key: Key): Readiness | undefined {
    return this.streaks.get(key)?.shown;
  }

  diagnose(key: Key, error: unknown): Diagnosis {
    const streak = this.streaks.get(key) ?? { since: performance.now(), count: 0 };
    this.streaks.set(key, streak);
    streak.count++;
    const known = explained(error);
    const isClusterFault = error instanceof ApiError || error instanceof Unreachable || isStale(error);
    const isLasting = streak.blipsSince !== undefined && hasLasted(streak.blipsSince);
    streak.blipsSince = isClusterFault && !known ? (streak.blipsSince ?? performance.now()) : undefined;
    const isRoutine = isNamespaceTerminating(error) || (isStale(error) && !isLasting);
    const message = messageOf(error);
    const isNews = !isRoutine && streak.message !== message;
    if (isNews) streak.message = message;

    const unexplained = notReady(
      isClusterFault ? 'RequestFailed' : 'ReconcileError',
      message || 'The controller threw.',
    );
    const shown = known ?? (isRoutine || (isClusterFault && !isLasting) ? undefined : unexplained);
    if (shown && !(error instanceof OutdatedCrd)) streak.shown = shown;
    return {
      isRoutine,
      isNews,
      isException: !known && !isClusterFault,
      shown,
      retryInMs:
        error instanceof TerminalError
          ? undefined
          : backoffMs(FIRST_DELAY_MS, streak.count, error, this.maxBackoffMs),
      failuresInARow: streak.count,
    };
  }

  forget(key: Key): void {
    this.streaks.delete(key);
  }

  clear(): void {
    this.streaks.clear();
  }
}

/** The readiness that an error of a known kind stands for. */
export function explained(error: unknown): Readiness | undefined {
  if (error instanceof TerminalError) return notReady(error.reason, error.message);
  if (error instanceof NameConflict) return notReady('NameConflict', error.message);
  if (error instanceof OutdatedCrd) return notReady('OutdatedCrd', error.message);
  if (error instanceof TimedOut) return notReady('TimedOut', error.message);
  if (error instanceof WriteRejected) return error.readiness;
  return isRejection(error) ? new WriteRejected(error.message).readiness : undefined;
}

const hasLasted = (since: number): boolean => performance.now() - since >= LASTING_MS;
