// What follows from the record of a pass: a line in the log, a result for the metrics, and the next pass.
import type { ReconcileResult } from '../telemetry/metrics.js';
import type { Failures } from './failures.js';
import type { Pass } from './pass.js';
import { type Cause, type Failure, type PassRecord, readId } from './record.js';
import { droppedFieldIn } from './stored-status.js';

export interface Aftermath {
  readonly result: ReconcileResult;
  /** Undefined if only a change starts another pass. */
  readonly next?: {
    readonly inMs: number;
    /** Whether it goes ahead of other retries and rechecks. */
    readonly isPrompt: boolean;
    readonly cause: Cause;
  };
}

/** A pass that met a stale cache keeps its place this many times. */
const PROMPT_RETRIES = 3;

export function aftermathOf(record: PassRecord, pass: Pass, failures: Failures): Aftermath {
  const { key, writes, ending } = record;
  const { requeueMs, children, isUnfinished } = ending;
  const failure = ending.failure ?? children?.refusal ?? writes.map(droppedFieldIn).find(Boolean);
  const delays = [requeueMs, children?.pollMs, ...writes.map(({ pauseMs }) => pauseMs)];
  let [result, isPrompt]: [ReconcileResult, boolean] = ['success', false];
  if (failure?.type === 'braked') {
    result = 'requeue';
  } else if (failure || (isUnfinished && requeueMs === undefined)) {
    const { isRoutine, isNews, inARow, delayMs } = failures.add(key, failure);
    if (failure) tell(pass, failure, isNews);
    if (failure?.type !== 'terminal' || isUnfinished) delays.push(delayMs);
    result = isRoutine ? 'requeue' : 'error';
    isPrompt = isRoutine && inARow <= PROMPT_RETRIES;
  } else {
    failures.forget(key);
  }
  const inMs = delays.reduce<number>((least, delay) => Math.min(least, delay ?? Infinity), Infinity);
  return { result, next: inMs < Infinity ? { inMs, isPrompt, cause: retryCause(record) } : undefined };
}

function tell(pass: Pass, { type, message, readiness, details }: Failure, isNews: boolean): void {
  pass.log(isNews ? 'error' : 'debug', message, details && { err: details });
  const { kind } = pass.host.heads;
  // Otherwise the Event goes with the change of the condition.
  const hasNoCondition = type === 'unstorable' || !kind.hasConditions;
  if (isNews && hasNoCondition) pass.event(kind, pass.head(), { ...readiness, type: 'Warning' });
}

/** A pass that was only put off hands its changes on, so that the brake still knows where they came from. */
function retryCause({ cause, reads, writes, ending }: PassRecord): Cause {
  const isStale = ending.failure?.type === 'stale';
  const wasPutOff = isStale || writes.some(({ pauseMs }) => pauseMs !== undefined);
  return {
    trigger: 'retry',
    changes: wasPutOff ? cause.changes : [],
    refreshed:
      isStale && !cause.refreshed?.size
        ? new Set(reads.filter(({ isRefreshed }) => isRefreshed).map(readId))
        : undefined,
  };
}
