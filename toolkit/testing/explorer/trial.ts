// Takes one run through its steps: undisturbed, or with one fault.
import type { PlannedFault } from './faults.js';
import { isStoredWrite } from './history.js';
import type { Injector } from './injector.js';
import { Judge } from './judge.js';
import type { Lane } from './lane.js';
import { orderOf } from './order.js';
import type { Checkpoint, Reference, Standard } from './reference.js';
import { FINAL_DELETE, RECREATE, type Run } from './run.js';
import type { Scenario } from './scenario.js';
import { QUIET_MS, Waiting } from './waiting.js';

export class Trial {
  /** The step that it has come to. */
  step = '';
  outsideAtStart: unknown;

  private readonly waiting: Waiting;
  private readonly judge: Judge;

  constructor(
    private readonly lane: Lane,
    private readonly run: Run,
    scenario: Scenario,
  ) {
    this.waiting = new Waiting(lane, run);
    this.judge = new Judge(lane, run, this.waiting, scenario);
  }

  /** Lets the operator finish before each action, so that the run shows which of them a write has to wait for. */
  slowDown(): void {
    this.run.beforeAction = async ({ place }) => {
      if (place > 1) await this.waiting.quiet(this.step, QUIET_MS.betweenActions);
      return undefined;
    };
  }

  /** @param standard - saves waiting for rest, for as long as the steps are the references' own */
  async undisturbed(steps: readonly string[], standard?: Standard): Promise<Reference> {
    const { run, judge } = this;
    const { rig, agent } = this.lane;
    const checkpoints: Checkpoint[] = [];
    let known = standard;
    await this.begin();
    for (const [index, step] of steps.entries()) {
      this.step = step;
      await run.prepareStep();
      const [since, callsBefore] = [performance.now(), agent.calls];
      await run.perform(step);
      if (known?.references[0].checkpoints[index]?.step !== step) known = undefined;
      await (known ? judge.checkStep(step, known) : this.waiting.rest(step, QUIET_MS.reference));
      await judge.checkConduct(step);
      const { state, reconciled } = await run.snapshot();
      checkpoints.push({
        step,
        state,
        reconciled,
        history: judge.history(),
        writes: run.exchanges.filter((each) => each.at > since && isStoredWrite(each)).length,
        calls: agent.calls - callsBefore,
        watched: [...rig.proxy.lastChangeAt].flatMap(([plural, at]) => (at > since ? [plural] : [])).sort(),
      });
    }
    const { namespace, actions, roots, exchanges, sharesObjects } = run;
    return {
      namespace,
      outsideAtStart: this.outsideAtStart,
      checkpoints,
      actions,
      roots: [...roots.values()],
      order: orderOf(exchanges, actions, namespace),
      sharesObjects,
    };
  }

  /** @param orderly - for a fault that deletes the owner, runs that do so before its step and after it */
  async disturbed(
    fault: PlannedFault,
    injector: Injector,
    standard: Standard,
    orderly: readonly Reference[],
  ): Promise<void> {
    const { run, waiting, judge } = this;
    const steps = standard.references[0].checkpoints.map(({ step }) => step);
    const [from, until] = [steps.indexOf(fault.step), steps.indexOf(fault.until ?? fault.step)];
    const unblock = (): Promise<void> => injector.release({ isEarly: true });
    // A step may check what the last one has led to.
    run.beforeFirstLook = async () => {
      const index = steps.indexOf(this.step);
      if (index <= from || index > until) return;
      await unblock();
      await waiting.quiet(this.step, QUIET_MS.betweenActions);
    };
    await this.begin();
    for (const [index, step] of steps.entries()) {
      if (step === RECREATE && index > until) return;
      this.step = step;
      await run.prepareStep();
      if (index === from) injector.arm();
      await (index < from ? run.perform(step) : waiting.perform(step, unblock));
      if (injector.delaysNews && index >= from && index <= until) {
        // The operator does all that it will on its old view.
        await waiting.quiet(step, QUIET_MS.afterFault);
        if (index < until) continue;
        await injector.release();
      }
      if (orderly.length > 0 && index === from) await this.untilInterrupted(step);
      if (run.isInterrupted) {
        await waiting.perform(FINAL_DELETE, unblock);
        return judge.checkRemains(orderly, standard, this.outsideAtStart);
      }
      const isDisturbed = index >= from;
      const options = { isDisturbed, hadLateNews: isDisturbed && injector.delaysNews };
      await judge.checkStep(step, standard, {
        ...options,
        ...(index === until && { quietMs: QUIET_MS.afterFault }),
      });
      this.lane.callOff();
      if (index === until && fault.type === 'restart') {
        await judge.checkRestart(step, standard);
        await judge.checkStep(step, standard, options);
      }
    }
  }

  /** The write may come after the step has returned, or not at all. */
  private async untilInterrupted(step: string): Promise<void> {
    const isOver = async (): Promise<boolean> =>
      this.run.isInterrupted || this.lane.rig.isQuietFor(QUIET_MS.reference);
    await this.waiting.converge(step, 0, async () => ((await isOver()) ? [] : ['waiting']), false);
    this.lane.callOff();
  }

  private async begin(): Promise<void> {
    // A scenario's `outside` may count on its first step.
    this.outsideAtStart = await this.run.snapshot().then(
      ({ state }) => state.outside,
      () => undefined,
    );
  }
}
