// A pass ends as this value. The conditions, the log, the Events, the metrics, the brake and the retry all read it.
import type { View, Write } from '../cache/cluster.js';
import type { ManagedFields } from '../cache/managed-fields.js';
import { type Query, queryId } from '../cache/query.js';
import type { Outcome, Readiness } from '../define/context.js';
import { idOf } from '../kinds/kind.js';
import { type Key, type KubeObject, type ObjectName, keyOf } from '../kinds/resource.js';

export interface PassRecord {
  readonly key: Key;
  readonly cause: Cause;
  readonly reads: readonly Read[];
  readonly writes: readonly Attempt[];
  readonly ending: Ending;
}

/** Why a pass runs. */
export interface Cause {
  readonly trigger: 'start' | 'change' | 'timer' | 'source' | 'retry';
  /** The latest of the changes that no pass has dealt with yet. */
  readonly changes: readonly Change[];
  /** The ids of the reads that the pass before this one refreshed from the API server, and then gave up over. */
  readonly refreshed?: ReadonlySet<string>;
}

export interface Change {
  readonly view: View;
  readonly key: Key;
  /** By `stateOf`, or the uid alone for a deletion. */
  readonly state: string;
  /** Whether somebody has asked for something new, as opposed to undoing or answering a write. */
  readonly isNewSpec: boolean;
  /** By `performance.now()`. */
  readonly at: number;
  /** As the cache had them. */
  readonly before?: KubeObject;
  readonly after?: KubeObject;
  /** The whole of `before`, where the cache has only its metadata. */
  readonly held?: KubeObject;
  readonly writers?: readonly ManagedFields[];
}

export interface Read {
  readonly view: View;
  readonly of: ObjectName | Query;
  readonly found: readonly KubeObject[];
  readonly isRefreshed?: boolean;
  /** The API server has agreed with it. */
  readonly isConfirmed?: boolean;
}

/** What a write is for. */
export interface Purpose {
  /** Completes "The operator keeps having to ... the Deployment web". */
  readonly action: string;
  /** The field that made the write necessary. */
  readonly field?: string;
  /** Tells the brake whether this write repeats the last one to its target. */
  readonly content?: unknown;
  /** @default - the action, the object and the field */
  readonly target?: string;
  /** Completes "Deleted the Deployment web, because ...". */
  readonly why?: string;
  /** The toolkit's own account of a failure, which goes out even after a timeout or in a loop. */
  readonly isFailureReport?: boolean;
}

/** A write that was made, or that the brake held back. */
export interface Attempt {
  readonly write: Write;
  readonly purpose: Purpose;
  /** The object afterwards, if it exists. */
  readonly result?: KubeObject;
  /** How long the brake holds it back for. */
  readonly pauseMs?: number;
}

/** How the controller's function ended. With neither an outcome nor a failure, there is nothing to report. */
export interface Ending {
  /** The object that the pass is about, as the pass last knew it. */
  readonly head?: KubeObject;
  readonly outcome?: Outcome<object>;
  readonly failure?: Failure;
  readonly children?: ChildrenReport;
  readonly requeueMs?: number;
  /** Nobody will edit the object, so it is tried again with a growing delay whatever else happened. */
  readonly isUnfinished?: boolean;
}

export interface ChildrenReport {
  readonly ready: Readiness;
  /** A child has failed for good. */
  readonly hasFailed?: boolean;
  /** Why a child could not be written or deleted. */
  readonly refusal?: Failure;
  /** What `apply` told the controller of that refusal, before a closer look. */
  readonly told?: string;
  /** For a wait whose end no watch would announce. */
  readonly pollMs?: number;
  /** Each listed child that waits for another, such as `Deployment web`. */
  readonly heldBack?: readonly string[];
}

/** Whatever was thrown, in a form that is safe to look at. */
export interface Failure {
  readonly type:
    /** The pass was told to stop, or its own namespace is going away, which says nothing about the object. */
    | 'interrupted'
    | 'braked'
    /** The pass acted on a view that was behind. */
    | 'stale'
    /** A namespace that it writes to is being deleted. */
    | 'terminating'
    /** The API server did not answer, or failed. */
    | 'request'
    /** The cause is known, and is not in the controller's code. */
    | 'refused'
    /** The status does not fit the CRD, so the failure may have no place there either. */
    | 'unstorable'
    | 'exception'
    | 'terminal';
  readonly readiness: Readiness;
  readonly message: string;
  /** For the log: an exception's stack and causes. */
  readonly details?: object;
  /** The API server's wish. */
  readonly retryAfterMs?: number;
}

/** Identifies one version of one object. */
export const stateOf = ({ metadata }: KubeObject): string => `${metadata.uid}@${metadata.resourceVersion}`;

/** The state that a write has left, as its watch event will give it. Undefined if nothing changed. */
export function stateAfter({ write, result, pauseMs }: Attempt): string | undefined {
  if (pauseMs !== undefined) return undefined;
  if (!result) return write.seen?.metadata.uid;
  return result.metadata.resourceVersion === write.seen?.metadata.resourceVersion
    ? undefined
    : stateOf(result);
}

export function readId({ view: { kind, role }, of }: Read): string {
  return [idOf(kind), role, 'name' in of ? keyOf(of) : queryId(of)].join();
}
