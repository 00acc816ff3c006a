import { groupOf } from '../kinds/kind.js';
import type { Resource } from '../kinds/resource.js';
import { withoutValues } from './refusals.js';

export { messageOf } from '../telemetry/loggable.js';

/** The body that the API server sends with a failure. */
export interface FailureStatus {
  readonly code: number;
  readonly reason?: string;
  readonly message?: string;
  readonly details?: {
    readonly name?: string;
    readonly kind?: string;
    readonly causes?: readonly {
      readonly reason?: string;
      readonly field?: string;
      readonly message?: string;
    }[];
  };
}

/** The API server answered, and said no. */
export class ApiError extends Error {
  constructor(
    readonly status: FailureStatus,
    readonly retryAfterMs?: number,
  ) {
    const { code, message = `The API server answered with HTTP ${code}.`, details } = status;
    super(withoutValues(message, details?.causes));
  }
}

/** A mistake in how the program was started. Its message is the one line to show, and retrying cannot help. */
export class SetupError extends Error {}

/** A check found that this process was behind: in a cache, or in thinking that it still leads. */
export class StaleView extends Error {}

/** A request got no answer. It tells the cluster's faults from a controller's own exceptions. */
export class Unreachable extends Error {}

/** A request was sent, and its time ran out. */
export class NoAnswer extends Error {}

/** The cluster's CRD is from another release than the operator. */
export class OutdatedCrd extends Error {
  constructor(kind: Resource, symptom: string) {
    super(`The CRD ${kind.plural}.${groupOf(kind)} is outdated: ${symptom}. Apply the CRDs of this release.`);
  }
}

export function hasCode(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.status.code);
}

/** The write was decided on an old view, or its namespace is going away. The watch will bring the news. */
export function isStale(error: unknown): boolean {
  return error instanceof StaleView || hasCode(error, 404, 409) || isNamespaceTerminating(error);
}

export function isNamespaceTerminating(error: unknown): boolean {
  return (
    hasCode(error, 403) &&
    !!error.status.details?.causes?.some(({ reason }) => reason === 'NamespaceTerminating')
  );
}

/** A create in a namespace that does not exist. */
export function isNamespaceMissing(error: unknown): boolean {
  return hasCode(error, 404) && error.status.details?.kind === 'namespaces';
}

/** The API server has no code for this, and each kind words it in its own way. */
const UNCHANGEABLE = /immutable|(cannot|may not) (be )?(change|update)|updates to statefulset spec/i;

/** An update of a field that cannot change. */
export function isImmutable(error: unknown): error is ApiError {
  return hasCode(error, 422) && UNCHANGEABLE.test(error.message);
}

/** The API server answers 500 to these, though the fault is a webhook's or the request's. */
const NOT_THE_SERVERS_FAULT =
  /failed calling webhook|failed to create typed patch object|failed to convert (new|merged) object|duplicate nodePort/;

/** A quota, a webhook, RBAC or validation turned down this one write. Others may still succeed. */
export function isRejection(error: unknown): error is ApiError {
  if (hasCode(error, 500)) return NOT_THE_SERVERS_FAULT.test(error.message);
  return hasCode(error, 400, 403, 413, 422) && !isStale(error);
}

/** A field to which a server-side apply would give another value than this manager has. */
export interface Conflict {
  readonly manager: string;
  readonly field: string;
}

export function conflictsOf(error: unknown): Conflict[] {
  const causes = hasCode(error, 409) ? (error.status.details?.causes ?? []) : [];
  return causes
    .filter(({ reason }) => reason === 'FieldManagerConflict')
    .map(({ message = '', field = '' }) => ({
      manager: /^conflict with "(.*?)"/.exec(message)?.[1] ?? '',
      field: field.replace(/^\./, ''),
    }));
}

/** The fields that a refusal names, such as `spec.ports[0].nodePort`. */
export function invalidFieldsOf(error: unknown): string[] {
  return hasCode(error, 422) ? (error.status.details?.causes ?? []).flatMap(({ field }) => field ?? []) : [];
}
