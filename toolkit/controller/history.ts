// The latest passes of each key, in words that hold no value from any object. They are what `explain` shows, and
// what the log has at `debug`.
import { writerOf } from '../cache/managed-fields.js';
import type { Readiness } from '../define/context.js';
import { READY } from '../define/readiness.js';
import { type Step, differencesOf, pathText } from '../kinds/differences.js';
import { type Key, type ObjectName, nameOf } from '../kinds/resource.js';
import type { Aftermath } from './aftermath.js';
import { conditionOf, readinessOf } from './conditions.js';
import type { Pass } from './pass.js';
import { pausedConditionOf } from './pauses.js';
import { type Cause, type Change, type PassRecord, stateAfter } from './record.js';

export interface Subject extends ObjectName {
  readonly kind: string;
}

export interface ChangeSummary extends Subject {
  readonly event: 'created' | 'changed' | 'deleted';
  /** The first few. It is empty if only something that the operator does not cache has changed. */
  readonly fields?: readonly string[];
  /** The field manager. Removing a field or an object leaves no trace of one. */
  readonly by?: string;
}

export interface PassSummary {
  /** When it ended. */
  readonly at: string;
  readonly durationMs: number;
  readonly trigger: Cause['trigger'];
  readonly changes: readonly ChangeSummary[];
  /** The first few that changed something, out of `writeCount`. */
  readonly writes: readonly (Subject & { readonly action: string; readonly field?: string })[];
  readonly writeCount: number;
  readonly outcome: {
    readonly result: Aftermath['result'];
    readonly reason?: string;
    /** Only if the object is not ready. */
    readonly message?: string;
    /** The listed children that it did not get to. */
    readonly heldBack?: readonly string[];
    readonly nextInMs?: number;
  };
}

const MAX = { fields: 4, writes: 10, textLength: 300, passesOfKey: 10, passesInAll: 10_000 };

export function summaryOf(record: PassRecord, pass: Pass, aftermath: Aftermath, ms: number): PassSummary {
  const { cause, ending } = record;
  const writes = record.writes.filter(stateAfter);
  const { holds, reason, message } =
    (ending.outcome || ending.failure ? readinessOf(ending) : shownBy(pass)) ?? {};
  const short = (text: string): string => pass.mask(text).slice(0, MAX.textLength).toWellFormed();
  return {
    at: new Date().toISOString(),
    durationMs: Math.round(ms),
    trigger: cause.trigger,
    changes: cause.changes.map((change) => describe(change, record, short)),
    writes: writes.slice(0, MAX.writes).map(({ write: { view, name }, purpose: { action, field } }) => ({
      action,
      kind: view.kind.kind,
      namespace: name.namespace,
      name: name.name,
      field,
    })),
    writeCount: writes.length,
    outcome: {
      result: aftermath.result,
      // Its view was behind, or it has made a step that the next pass builds on.
      reason: ending.failure?.type === 'stale' ? 'TryAgain' : reason && short(reason),
      message: holds ? undefined : message && short(message),
      heldBack: ending.children?.heldBack?.slice(0, MAX.writes),
      nextInMs: aftermath.next && Math.round(aftermath.next.inMs),
    },
  };
}

/** A group's controller and a pause write their conditions themselves. */
function shownBy(pass: Pass): Readiness | undefined {
  const head = pass.head();
  const ready = pass.host.condition ?? READY;
  const paused = head && pausedConditionOf(head, ready);
  const shown = paused ?? (head && conditionOf(head, ready));
  return shown && { ...shown, holds: !paused && shown.status === 'True' };
}

function describe(change: Change, { reads }: PassRecord, short: (text: string) => string): ChangeSummary {
  const { view, key, before, after, held, writers = [] } = change;
  const subject = { kind: view.kind.kind, ...nameOf(key) };
  if (!after) return { ...subject, event: 'deleted' };
  if (!before) return { ...subject, event: 'created', by: writerOf(writers, []) };
  // A cache of metadata cannot tell which field it was, but what this pass and the last have read can.
  const read =
    held &&
    reads
      .flatMap((each) => (each.view === view ? each.found : []))
      .find(({ metadata }) => metadata.uid === after.metadata.uid);
  const paths: (readonly Step[])[] = [];
  let by: string | undefined;
  for (const difference of read ? differencesOf(held, read) : differencesOf(before, after)) {
    if (isTimeOfCondition(difference.path)) continue;
    if (difference.after !== undefined) by ??= writerOf(writers, difference.path);
    if (paths.push(difference.path) === MAX.fields) break;
  }
  return { ...subject, event: 'changed', fields: paths.map((path) => short(pathText(path))), by };
}

const isTimeOfCondition = (path: readonly Step[]): boolean =>
  path[1] === 'conditions' && typeof path[3] === 'string' && path[3].endsWith('Time');

/** One rollout brings a dozen of these, which would push out the pass that began it. */
const isRoutine = ({ trigger, changes, writeCount, outcome }: PassSummary): boolean =>
  trigger === 'change' &&
  writeCount === 0 &&
  outcome.result === 'success' &&
  changes.every(({ fields }) => fields?.every((field) => field.startsWith('status.')));

/** Before the JSON of a routine pass. */
const ROUTINE = ' ';

export class History {
  /** As JSON, which takes a third of the memory. The key whose last pass is longest ago comes first. */
  private readonly passes = new Map<Key, string[]>();
  private count = 0;

  add(key: Key, summary: PassSummary): void {
    const passes = this.passes.get(key) ?? [];
    this.forget(key);
    if (passes.length === MAX.passesOfKey)
      passes.splice(
        Math.max(
          0,
          passes.findIndex((text) => text.startsWith(ROUTINE)),
        ),
        1,
      );
    this.passes.set(key, passes.concat((isRoutine(summary) ? ROUTINE : '') + JSON.stringify(summary)));
    this.count += passes.length + 1;
    if (this.count <= MAX.passesInAll) return;
    // Many at once, since finding the first entry of a map gets slower with each that has been deleted.
    for (const oldest of this.passes.keys()) {
      if (this.count <= MAX.passesInAll * 0.9) return;
      this.forget(oldest);
    }
  }

  /** The oldest first. */
  of(key: Key): PassSummary[] {
    return (this.passes.get(key) ?? []).map((text) => JSON.parse(text) as PassSummary);
  }

  forget(key: Key): void {
    this.count -= this.passes.get(key)?.length ?? 0;
    this.passes.delete(key);
  }
}
