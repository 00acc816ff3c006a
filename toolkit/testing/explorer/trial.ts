// Takes one run through its steps: undisturbed for a reference, or with one fault and judged against two of those.
import { isDeepStrictEqual } from 'node:util';
import { section } from '../cluster-access.js';
import { missingPermissions } from '../permissions.js';
import { poll } from '../poll.js';
import type { Exchange } from '../proxy.js';
import type { Rig } from '../rig.js';
import { changedFields, differences } from './compare.js';
import type { Checkpoint, PlannedFault } from './faults.js';
import { describeWrite, excesses, historyOf, isStoredWrite } from './history.js';
import { RECREATE, type Run } from './run.js';

export type References = readonly [readonly Checkpoint[], readonly Checkpoint[]];

/** How long nothing must happen. A run with a fault needs little, since it knows which state to wait for. */
const QUIET_MS = { reference: 1000, afterFault: 200, otherwise: 25, afterRestart: 500, wrongForGood: 5000 };

const NOTHING_TO_DISTURB =
  'The operator did nothing in this scenario, so no fault could show a bug. Create an object of a kind that it ' +
  'reconciles. Each run has a new namespace, so start the cluster without watchNamespaces.';

export function generatedFields([first, second]: References): string[] {
  return [...new Set(first.flatMap(({ state }, index) => changedFields(state, second[index]?.state)))];
}

export class Trial {
  /** The write that the fault met, once it has. */
  struck: string | undefined;

  constructor(
    private readonly rig: Rig,
    private readonly run: Run,
  ) {}

  async undisturbed(steps: readonly string[]): Promise<Checkpoint[]> {
    const { rig, run } = this;
    const checkpoints: Checkpoint[] = [];
    // A scenario's `outside` may count on its first step.
    const outside = await run.snapshot().then(
      ({ state }) => state.outside,
      () => undefined,
    );
    for (const step of steps) {
      await run.prepareStep();
      const since = performance.now();
      await run.perform(step);
      await this.rest(step, QUIET_MS.reference);
      await this.checkPermissions(step);
      checkpoints.push({
        step,
        state: (await run.snapshot()).state,
        history: historyOf(run.exchanges, run.namespace),
        writes: run.exchanges.filter((each) => each.at > since && isStoredWrite(each)).length,
        watched: [...rig.proxy.lastChangeAt].flatMap(([plural, at]) => (at > since ? [plural] : [])).sort(),
      });
    }
    const isIdle = ({ writes, state }: Checkpoint): boolean =>
      writes === 0 && isDeepStrictEqual(state.outside, outside);
    if (checkpoints.every(isIdle)) throw new Error(NOTHING_TO_DISTURB);
    return checkpoints;
  }

  async disturbed(fault: PlannedFault, references: References): Promise<void> {
    const until = fault.type === 'miss' ? fault.until : fault.step;
    for (const [index, { step }] of references[0].entries()) {
      if (step === RECREATE && until !== RECREATE) return;
      await this.run.prepareStep();
      if (step === fault.step) this.arm(fault);
      if ('plural' in fault && [fault.step, until].includes(step)) {
        await this.performUnseen(step);
        if (step !== until) continue;
        if (fault.type === 'miss') this.rig.proxy.expireWatches();
        else this.rig.proxy.thawWatches();
      } else {
        await this.run.perform(step);
      }
      await this.judge(step, references, index, step === until ? QUIET_MS.afterFault : QUIET_MS.otherwise);
      this.rig.proxy.fault = () => undefined;
      if (step === until && fault.type === 'restart') {
        await this.restartAtRest(step);
        await this.judge(step, references, index, QUIET_MS.otherwise);
      }
    }
  }

  private arm(fault: PlannedFault): void {
    const { proxy, operator } = this.rig;
    if ('plural' in fault) proxy.freezeWatches(fault.plural);
    if (!('write' in fault)) return;
    const kill = async (): Promise<void> => {
      await operator.stop('SIGKILL');
      // A start that fails is thrown at whoever next asks whether the operator is idle.
      operator.restart().then(
        () => this.rig.noteWrite(),
        () => undefined,
      );
    };
    // The plan numbers the writes that are stored, so one that the server refuses anyway does not count.
    const attempts: Exchange[] = [];
    let stored = 0;
    let hasStruck = false;
    const strike = (exchange: Exchange): void => {
      hasStruck = true;
      this.struck = describeWrite(exchange);
      this.rig.noteWrite();
    };
    proxy.fault = (exchange) => {
      if (!exchange.isWrite || hasStruck) return undefined;
      if (fault.type === 'conflict on' || fault.type === '500 on') {
        attempts.push(exchange);
        if (attempts.filter(({ status = 200 }) => status < 300).length < fault.write) return undefined;
        strike(exchange);
        return { fail: fault.type === 'conflict on' ? 409 : 500 };
      }
      const effect = {
        loseReply: false,
        afterwards: async (): Promise<void> => {
          if (!isStoredWrite(exchange) || ++stored !== fault.write) return;
          strike(exchange);
          if (fault.type === 'kill after') await kill();
          else effect.loseReply = true;
        },
      };
      return effect;
    };
  }

  /** Lets the operator do all that it will on its old view. A step that waits for it gets the watch back. */
  private async performUnseen(step: string): Promise<void> {
    const { rig } = this;
    let isDone = false;
    rig.noteWrite();
    const unblock = poll(rig.timeoutMs, async () => {
      const isBlocked = (await rig.isQuietFor(QUIET_MS.reference)) && !isDone;
      if (isBlocked) rig.proxy.thawWatches();
      return isDone || isBlocked;
    });
    await Promise.all([this.run.perform(step).finally(() => (isDone = true)), unblock]);
    await this.rest(step, QUIET_MS.afterFault);
  }

  private async restartAtRest(step: string): Promise<void> {
    const since = performance.now();
    await this.rig.operator.restart();
    this.rig.noteWrite();
    await this.rest(step, QUIET_MS.afterRestart);
    const writes = this.run.exchanges.filter((each) => each.at > since && isStoredWrite(each));
    if (writes.length === 0) return;
    const changes = historyOf(this.run.exchanges, this.run.namespace).changes;
    const earlier = historyOf(
      this.run.exchanges.filter(({ at }) => at <= since),
      this.run.namespace,
    ).changes;
    const lines = [
      ...writes.map(describeWrite),
      ...changes.slice(earlier.length).map((field) => `changed ${field}`),
    ];
    throw await this.rig.failure(
      section(`After the step "${step}" nothing had changed, but the operator wrote`, lines),
    );
  }

  /** Waits for the references' state, for as long as anything still happens. */
  private async judge(step: string, references: References, index: number, quietMs: number): Promise<void> {
    const [first, second] = references.map((reference) => reference[index]) as [Checkpoint, Checkpoint];
    let problems: string[] = [];
    await this.until(step, quietMs, async () => {
      const isFinal = await this.rig.isQuietFor(QUIET_MS.wrongForGood);
      problems = differences(first.state, second.state, (await this.run.snapshot()).state);
      return problems.length === 0 || isFinal;
    });
    await this.checkPermissions(step);
    const history = historyOf(this.run.exchanges, this.run.namespace);
    problems.push(...excesses([first.history, second.history], history, generatedFields(references)));
    if (problems.length > 0) {
      throw await this.rig.failure(
        section(`After the step "${step}" this run differs from an undisturbed one`, problems),
      );
    }
  }

  private rest(step: string, quietMs: number): Promise<void> {
    return this.until(step, quietMs, async () => !(await this.run.snapshot()).hasGarbage);
  }

  /** Resolves once the condition has held within a quiet spell. */
  private async until(step: string, quietMs: number, condition: () => Promise<boolean>): Promise<void> {
    const { rig, run } = this;
    const since = performance.now();
    const holds = async (): Promise<boolean> => {
      const { lastActivityAt } = rig.proxy;
      return (
        (await rig.isQuietFor(quietMs)) && (await condition()) && rig.proxy.lastActivityAt === lastActivityAt
      );
    };
    const timeoutMs = rig.timeoutMs + QUIET_MS.wrongForGood;
    if ((await poll(timeoutMs, async () => rig.operator.hasCrashed || holds())) && !rig.operator.hasCrashed)
      return;
    const writes = run.exchanges.filter((each) => each.at > since && isStoredWrite(each)).map(describeWrite);
    const { changes } = historyOf(run.exchanges, run.namespace);
    const lines = [...tally(writes), ...tally(changes.map((field) => `changed ${field}`))];
    throw await rig.failure(
      section(`After the step "${step}" the operator did not come to rest. It wrote`, lines),
    );
  }

  private async checkPermissions(step: string): Promise<void> {
    if (missingPermissions(this.run.exchanges).length === 0) return;
    throw await this.rig.failure(
      `In the step "${step}" the operator lacked a permission. Add it to the controller's rules.`,
    );
  }
}

function tally(lines: readonly string[]): string[] {
  return [...new Set(lines)].map((line) => `${line}, ${lines.filter((each) => each === line).length} times`);
}
