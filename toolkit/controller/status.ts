// Writes a status, and ends a pass with the one that its ending stands for.
import { isDeepStrictEqual } from 'node:util';
import type { View } from '../cache/cluster.js';
import { foreignStatusOf } from '../cache/slim.js';
import type { Finding } from '../define/context.js';
import { TerminalError } from '../define/errors.js';
import { PROGRESSING, READY, WRITE_LOOP } from '../define/readiness.js';
import type { KubeObject } from '../kinds/resource.js';
import {
  type WithConditions,
  conditionOf,
  conditionsOf,
  observedStatus,
  underOwnType,
} from './conditions.js';
import { RECONCILE_ERROR, failureOf, isShown } from './failures.js';
import type { Pass } from './pass.js';
import type { Ending } from './record.js';
import { isStored, withDefaults, withForeignFields } from './stored-status.js';

export interface Report {
  /** The controller's own fields. Without them, those stay. */
  readonly fields?: object;
  readonly findings: readonly Finding[];
  readonly isFailureReport?: boolean;
}

/** Writes only a status that differs, and resolves to whether it did. */
export async function writeStatus(
  pass: Pass,
  view: View,
  seen: WithConditions,
  report: Report,
): Promise<boolean> {
  const { kind } = view;
  const { fields, isFailureReport } = report;
  if (!kind.hasConditions) {
    if (!fields) return false;
    throw new TerminalError(
      'UndeclaredKind',
      `The controller reports a status for a kind that has none. Give ${kind.kind} a status with kindOf(..., { conditions: true }), or return none.`,
    );
  }
  const { condition } = pass.host;
  const masked = report.findings.map((finding) => pass.masked(finding));
  const findings = condition ? underOwnType(masked, condition) : masked;
  const observed = observedStatus(seen, findings);
  // A secondary controller drops no field that it has not named, and leaves the generation to the main one.
  const status = condition
    ? { ...seen.status, ...fields, conditions: observed.conditions }
    : {
        ...(fields
          ? withDefaults(kind, withForeignFields(fields, seen.status, foreignStatusOf(seen)))
          : seen.status),
        ...observed,
      };
  // The round trip drops undefined fields, as the server would.
  const body = JSON.parse(JSON.stringify(status)) as Record<string, unknown>;
  if (isStored(kind, body, seen.status)) return false;
  // A failure's report has an action of its own, or it would interrupt the very streak that it reports.
  const action = isFailureReport ? 'correct' : 'update';
  const purpose = { action, field: 'status', content: [fields, findings], isFailureReport };
  await pass.write({ verb: 'status', view, name: seen.metadata, seen, body }, purpose);
  return true;
}

/** Shows the ending on its object. Resolves to the ending as it is after that, since this write can fail too. */
export async function conclude(pass: Pass, ending: Ending, haveBlipsLasted: boolean): Promise<Ending> {
  const { head, outcome, failure } = ending;
  if (!head || (failure ? !isShown(failure, haveBlipsLasted) : !outcome)) return ending;
  try {
    await show(pass, head, ending);
    return ending;
  } catch (error) {
    const second = failureOf(error);
    if (!failure) return conclude(pass, { ...ending, outcome: undefined, failure: second }, haveBlipsLasted);
    if (
      second.type === 'refused' &&
      failure.type === 'terminal' &&
      failure.readiness.reason !== RECONCILE_ERROR
    ) {
      // The CRD may allow no such reason, and the message matters more.
      const readiness = { ...failure.readiness, reason: RECONCILE_ERROR };
      return conclude(pass, { ...ending, failure: { ...failure, readiness } }, haveBlipsLasted);
    }
    // Any other failure is tried again anyway, and shown then.
    if (failure.type !== 'terminal') return ending;
    const message = `Cannot write the status (${second.message}), which would say: ${failure.message}`;
    return { ...ending, failure: { ...second, message } };
  }
}

async function show(pass: Pass, seen: WithConditions, ending: Ending): Promise<void> {
  const { outcome, failure, children } = ending;
  const { heads, brake } = pass.host;
  const latest: WithConditions | undefined = latestOf(pass, seen);
  // What failed is a spec that has since changed.
  if (failure && !latest) return;
  // A label that changes during every pass must not keep the status from being written.
  const head = latest && (failure || isDeepStrictEqual(latest.status, seen.status)) ? latest : seen;
  const findings = conditionsOf({ ...ending, head }, brake.explanationFor(pass.key));
  const isWritten = await writeStatus(pass, heads, head, {
    fields: outcome?.status,
    findings,
    isFailureReport: !!failure,
  });

  const isTrouble =
    !!(failure ?? children?.refusal) ||
    (!!children && !children.ready.holds && children.ready.reason !== PROGRESSING);
  const [{ holds, reason, message }] = findings as [Finding];
  const before = conditionOf(head, pass.host.condition ?? READY)?.reason;
  const isNews = before !== reason && reason !== WRITE_LOOP && (failure || before !== WRITE_LOOP);
  if (isWritten && isTrouble && !holds && isNews)
    pass.event(heads.kind, head, { type: 'Warning', reason, message });
}

/** The key's object as it is now, unless it has been replaced or its spec has changed since it was `seen`. */
export function latestOf(pass: Pass, seen: KubeObject | undefined): KubeObject | undefined {
  const head = pass.head();
  return head?.metadata.uid === seen?.metadata.uid && head?.metadata.generation === seen?.metadata.generation
    ? head
    : undefined;
}
