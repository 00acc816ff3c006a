// Decides what a thrown value means, and keeps count of each key's failures in a row.
import { backoffMs } from '../client/backoff.js';
import {
  ApiError,
  OutdatedCrd,
  Unreachable,
  isNamespaceTerminating,
  isRejection,
  isStale,
} from '../client/errors.js';
import type { Readiness } from '../define/context.js';
import { TerminalError, WriteRejected } from '../define/errors.js';
import { WRITE_LOOP, notReady } from '../define/readiness.js';
import { scaled } from '../define/time-scale.js';
import type { Key } from '../kinds/resource.js';
import { errorFields, messageOf } from '../telemetry/loggable.js';
import type { Failure } from './record.js';

export const RECONCILE_ERROR = 'ReconcileError';

/** The brake holds this write back for now. */
export class Braked extends Error {}

/** The toolkit has stopped a controller's function, or does not call it for now. */
export class Halted extends Error {
  constructor(
    readonly reason: 'TimedOut' | 'Blocking',
    message: string,
  ) {
    super(message);
  }
}

/** It never throws, whatever it is given. */
export function failureOf(error: unknown): Failure {
  const message = messageOf(error) || 'The controller threw an error with no message.';
  const as = (type: Failure['type'], reason: string | Readiness): Failure => ({
    type,
    message,
    readiness: typeof reason === 'string' ? notReady(reason, message) : reason,
    retryAfterMs: error instanceof ApiError ? error.retryAfterMs : undefined,
  });
  try {
    if (error instanceof TerminalError) return as('terminal', String(error.reason));
    if (error instanceof Braked) return as('braked', WRITE_LOOP);
    if (error instanceof Halted) return as('refused', error.reason);
    if (error instanceof OutdatedCrd) return as('unstorable', 'OutdatedCrd');
    if (error instanceof WriteRejected) return as('refused', error.readiness);
    if (isRejection(error)) return as('refused', new WriteRejected(message).readiness);
    if (isNamespaceTerminating(error)) return as('terminating', 'RequestFailed');
    if (isStale(error)) return as('stale', 'RequestFailed');
    if (error instanceof ApiError || error instanceof Unreachable) return as('request', 'RequestFailed');
  } catch {
    // A proxy can throw even at `instanceof`, and is then an exception like any other.
  }
  return {
    type: 'exception',
    message,
    readiness: notReady(RECONCILE_ERROR, message),
    details: errorFields(error),
  };
}

/** Whether it stands in the way of one write only, so that others may still succeed. */
export function isRefusal(error: unknown): error is Error {
  return error instanceof WriteRejected || isRejection(error);
}

/** A conflict or a failed request is a blip, and is kept off the object, until such failures have gone on for a while. */
export const isBlip = ({ type }: Failure): boolean =>
  type === 'stale' || type === 'terminating' || type === 'request';

const FIRST_DELAY_MS = 20;
const LASTING_MS = scaled(10_000);

interface Run {
  readonly since: number;
  count: number;
  blipsSince?: number;
  /** The last one that was logged as an error. */
  message?: string;
  shown?: Failure;
}

export class Failures {
  private readonly runs = new Map<Key, Run>();

  constructor(private readonly maxBackoffMs: number) {}

  /** How many keys have been failing for a while. */
  get lastingCount(): number {
    return [...this.runs.values()].filter(({ since, message }) => message !== undefined && hasLasted(since))
      .length;
  }

  haveBlipsLasted(key: Key): boolean {
    return hasLasted(this.runs.get(key)?.blipsSince ?? Infinity);
  }

  /** What the key's object shows until a pass succeeds. */
  shownFor(key: Key): Failure | undefined {
    return this.runs.get(key)?.shown;
  }

  /**
   * Counts a pass that has to be tried again.
   *
   * @param failure undefined if the pass is merely waiting
   */
  add(
    key: Key,
    failure: Failure | undefined,
  ): { isRoutine: boolean; isNews: boolean; inARow: number; delayMs: number } {
    const isLasting = this.haveBlipsLasted(key);
    const run = this.runs.get(key) ?? { since: performance.now(), count: 0 };
    this.runs.set(key, run);
    run.count++;
    run.blipsSince = failure && isBlip(failure) ? (run.blipsSince ?? performance.now()) : undefined;
    const isRoutine =
      !failure ||
      failure.type === 'interrupted' ||
      (isBlip(failure) && failure.type !== 'request' && !isLasting);
    const isNews = !isRoutine && run.message !== failure.message;
    if (isNews) run.message = failure.message;
    if (failure && isShown(failure, isLasting)) run.shown = failure;
    const delayMs = backoffMs(FIRST_DELAY_MS, run.count, undefined, this.maxBackoffMs);
    return { isRoutine, isNews, inARow: run.count, delayMs: Math.max(delayMs, failure?.retryAfterMs ?? 0) };
  }

  forget(key: Key): void {
    this.runs.delete(key);
  }

  clear(): void {
    this.runs.clear();
  }
}

/** Whether the object's conditions report it. */
export function isShown(failure: Failure, haveBlipsLasted: boolean): boolean {
  return isBlip(failure) ? haveBlipsLasted : failure.type !== 'interrupted' && failure.type !== 'unstorable';
}

const hasLasted = (since: number): boolean => performance.now() - since >= LASTING_MS;
