// The one place that decides `Ready` and `Stalled`, by the rules of kstatus.
import type { Finding, Readiness } from '../define/context.js';
import { PROGRESSING, READY, STALLED, WRITE_LOOP, notReady } from '../define/readiness.js';
import type { KubeObject } from '../kinds/resource.js';
import type { Condition } from '../kinds/status.js';
import type { Ending } from './record.js';

export interface WithConditions extends KubeObject {
  readonly status?: { readonly observedGeneration?: number; readonly conditions?: readonly Condition[] };
}

/** A webhook's refusal can be longer than the schema lets a message be. */
const MAX_MESSAGE_LENGTH = 2000;

const RECONCILED: Readiness = {
  holds: true,
  reason: 'Reconciled',
  message: 'The cluster reflects the spec.',
};
export const WORKING = notReady(PROGRESSING, 'The controller is still working on this object.');

/**
 * The conditions that a pass stands for.
 *
 * @param loop the brake's explanation, while it holds the object back
 */
export function conditionsOf(ending: Ending, loop?: string): Finding[] {
  const { head, outcome, failure, children } = ending;
  const ready = readinessOf(ending);
  const hasFailedChild = !ready.holds && children?.hasFailed;
  const claimed = outcome?.conditions?.find(({ type, holds }) => type === STALLED && holds);
  const stalled = failure?.type === 'terminal' ? ready : hasFailedChild ? children.ready : claimed;
  const own = outcome?.conditions?.filter(({ type }) => type !== READY && type !== STALLED) ?? [];
  const findings = [
    { ...ready, type: READY },
    { ...(stalled ?? ready), type: STALLED, holds: !!stalled },
    ...own,
  ];
  return withLoop(findings, loop, head);
}

export function readinessOf({ outcome, failure, children }: Ending): Readiness {
  const refusal = children?.refusal?.readiness;
  if (failure) {
    // The controller has most likely stumbled over the child that is not there.
    const cause =
      failure.type === 'exception' && refusal
        ? ` Before that, a child was not written: ${refusal.message}`
        : '';
    return { ...failure.readiness, message: failure.readiness.message + cause };
  }
  const claim = outcome?.ready ?? outcome?.conditions?.find(({ type }) => type === READY);
  // A controller that passes on what `apply` found has no more to say than the toolkit, which may know more by now.
  if (typeof claim === 'object' && !(refusal && (claim.holds || claim.message === children.told)))
    return claim;
  if (refusal) return refusal;
  if (children && (claim === undefined || claim === children.ready.holds)) return children.ready;
  return claim === false ? WORKING : RECONCILED;
}

/** A loop outranks whatever else `Ready` would say. */
export function withLoop(
  findings: readonly Finding[],
  loop: string | undefined,
  head?: KubeObject,
): Finding[] {
  if (!loop) return [...findings];
  // If the object already reports a write loop, keep that message, or two installs would overwrite each other's.
  const before = head && conditionOf(head, READY);
  return withReady(findings, notReady(WRITE_LOOP, before?.reason === WRITE_LOOP ? before.message : loop));
}

export function withReady(findings: readonly Finding[], ready: Readiness): Finding[] {
  return findings.map((finding) => (finding.type === READY ? { ...ready, type: READY } : finding));
}

/** For a secondary controller, to which `Ready` and `Stalled` do not belong. */
export function underOwnType(findings: readonly Finding[], type: string): Finding[] {
  return findings
    .filter((finding) => finding.type !== STALLED && finding.type !== type)
    .map((finding) => (finding.type === READY ? { ...finding, type } : finding));
}

export function conditionOf(object: WithConditions, type: string): Condition | undefined {
  return object.status?.conditions?.find((condition) => condition.type === type);
}

/** Whether some pass has reported on this object. */
export function hasStatus({ status }: WithConditions): boolean {
  return (status?.observedGeneration ?? 0) > 0 || !!status?.conditions?.length;
}

/** Whole seconds, as in every Kubernetes timestamp. */
export function timestamp(): string {
  return `${new Date().toISOString().slice(0, -5)}Z`;
}

export function clipped(message: string): string {
  return message.slice(0, MAX_MESSAGE_LENGTH).toWellFormed();
}

/** The status fields that report these findings. Conditions of other types are someone else's, and stay. */
export function observedStatus(
  object: WithConditions,
  findings: readonly Finding[],
): { observedGeneration: number | undefined; conditions: Condition[] } {
  const observedGeneration = object.metadata.generation;
  const ours = findings
    .filter(({ type, holds }) => holds || type !== STALLED)
    .map(({ type, holds, unknown, reason, message }): Condition => {
      const status = holds ? 'True' : unknown ? 'Unknown' : 'False';
      const previous = conditionOf(object, type);
      return {
        type,
        status,
        reason,
        message: clipped(message),
        lastTransitionTime: previous?.status === status ? previous.lastTransitionTime : timestamp(),
        observedGeneration,
      };
    });
  const others = object.status?.conditions?.filter(({ type }) =>
    findings.every((each) => each.type !== type),
  );
  return { observedGeneration, conditions: [...ours, ...(others ?? [])] };
}
