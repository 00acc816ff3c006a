// The annotation by which a person keeps a controller away from one object, and the condition that answers it.
import type { Finding } from '../define/context.js';
import { isServed } from '../define/only.js';
import { READY, STALLED, notReady } from '../define/readiness.js';
import { type Key, type KubeObject, isTerminating } from '../kinds/resource.js';
import type { Condition } from '../kinds/status.js';
import { WORKING, type WithConditions, conditionOf, observedStatus } from './conditions.js';
import type { Pass } from './pass.js';
import { isStored } from './stored-status.js';

const PAUSED = 'Paused';

/** Tells the toolkit's `Paused` from one that a controller returns. */
const BY_ANNOTATION = 'PausedByAnnotation';

/** `Paused` beside `Ready`, and `BackupPaused` beside a secondary controller's `BackupReady`. */
const typeBeside = (readyType: string): string => readyType.slice(0, -READY.length) + PAUSED;

export function pausedConditionOf(head: WithConditions, readyType: string): Condition | undefined {
  const condition = conditionOf(head, typeBeside(readyType));
  return condition?.reason === BY_ANNOTATION ? condition : undefined;
}

export class Pauses {
  /** The value that each key's last pass found, so that each is announced once. */
  private readonly values = new Map<Key, string>();

  constructor(private readonly annotation: string) {}

  get count(): number {
    return [...this.values.values()].filter((value) => value === 'true').length;
  }

  isPaused(object: KubeObject | undefined): boolean {
    return this.valueOn(object) === 'true';
  }

  /** The first step of a pass. Shows whether its object is paused, and resolves to that. */
  async check(pass: Pass): Promise<boolean> {
    const { heads, name } = pass.host;
    const head = pass.head();
    const isPaused = this.isPaused(head);
    // The cache has no status for an object that is not served, so a write would wipe that.
    const served = head && isServed(head, heads.only, name) ? head : undefined;
    this.announce(pass, served);
    if (served && heads.kind.hasConditions) await this.show(pass, served);
    return isPaused;
  }

  clear(): void {
    this.values.clear();
  }

  private valueOn(object: KubeObject | undefined): string | undefined {
    return object?.metadata.annotations?.[this.annotation];
  }

  private announce(pass: Pass, head: KubeObject | undefined): void {
    const [before, value] = [this.values.get(pass.key), this.valueOn(head)];
    if (value === undefined) this.values.delete(pass.key);
    else this.values.set(pass.key, value);
    if (!head || value === before) return;
    if (value === 'true') {
      const message = this.messageFor(head);
      if (pass.host.heads.kind.hasConditions) pass.log('info', message);
      else pass.announce({ type: 'Normal', reason: PAUSED, message });
    } else if (value !== undefined && value !== 'false') {
      const message = `This object is not paused, since ${this.annotation} is neither "true" nor "false". Set it to "true".`;
      pass.announce({ type: 'Warning', reason: 'InvalidAnnotation', message });
    } else if (before === 'true') {
      pass.log('info', 'This object is no longer paused.');
    }
  }

  private messageFor(head: KubeObject): string {
    const what = isTerminating(head) ? 'Its cleanup waits' : 'This controller writes nothing for it';
    return `This object is paused. ${what} until the annotation ${this.annotation} is removed.`;
  }

  /** It leaves `status.observedGeneration` alone, since the controller has not acted on this spec. */
  private async show(pass: Pass, head: WithConditions): Promise<void> {
    const { heads: view, condition: readyType = READY } = pass.host;
    const type = typeBeside(readyType);
    const isPaused = this.isPaused(head);
    if (!isPaused && !pausedConditionOf(head, readyType)) return;

    const message = this.messageFor(head);
    const ready = conditionOf(head, readyType);
    const findings: Finding[] = isPaused ? [{ type, holds: true, reason: BY_ANNOTATION, message }] : [];
    // Some tools read `Ready` and `Stalled` without asking which spec they are about.
    if (!ready || ready.reason === PAUSED || ready.observedGeneration !== head.metadata.generation) {
      const waiting = isPaused ? notReady(PAUSED, message) : WORKING;
      findings.unshift({ ...waiting, type: readyType });
      if (readyType === READY) findings.push({ ...waiting, type: STALLED });
    }
    const { conditions } = observedStatus(head, findings);
    const body = { ...head.status, conditions: conditions.filter((each) => isPaused || each.type !== type) };
    if (isStored(view.kind, body, head.status)) return;
    await pass.write(
      { verb: 'status', view, name: head.metadata, seen: head, body },
      { action: 'update', field: 'status', content: findings },
    );
  }
}
