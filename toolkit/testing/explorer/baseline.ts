// All that the explorer learns from runs without a fault: the standard to judge others by, and its own flaws.
import { isDeepStrictEqual } from 'node:util';
import { differences } from './compare.js';
import { Mismatch } from './judge.js';
import type { Lane, Outcome } from './lane.js';
import { earliestOf } from './order.js';
import {
  type Reference,
  type References,
  type Standard,
  checkpointOf,
  generatedFields,
} from './reference.js';
import { type Report, withHeadline } from './report.js';
import { FINAL_DELETE, RECREATE } from './run.js';
import type { Scenario } from './scenario.js';
import { Trial } from './trial.js';
import { type Complaint, comparable, complaintsAbout, textOf } from './undisturbed.js';
import { type Variation, variationsOf } from './variations.js';

const NO_FAULT = 'The scenario fails with no fault at all.';

const NOTHING_TO_DISTURB =
  'The operator did nothing in this scenario, so no fault could show a bug. Create an object of a kind that it ' +
  'reconciles. Each run has a new namespace, so start the cluster without watchNamespaces.';

/** Two references agree on a coin toss half of the time. This many more runs all do so once in 256 times. */
const FRESH_RUNS = 8;

const stepsOf = ({ steps }: Scenario): string[] => [...Object.keys(steps), FINAL_DELETE, RECREATE];

export class Baseline {
  /** The steps through which fresh runs have been made. */
  private rechecked = new Set<string>();
  private readonly endingAfter = new Map<string, Promise<Reference>>();

  private constructor(
    private readonly lane: Lane,
    private readonly scenario: Scenario,
    private readonly report: Report,
    readonly standard: Standard,
  ) {}

  static async establish(lane: Lane, scenario: Scenario, report: Report): Promise<Baseline> {
    const reference = async (count: number): Promise<Reference> => {
      const run = valueOf(await undisturbed(lane, scenario, (trial) => trial.undisturbed(stepsOf(scenario))));
      const isIdle = run.checkpoints.every(
        ({ writes, state }) => writes === 0 && isDeepStrictEqual(state.outside, run.outsideAtStart),
      );
      if (isIdle) throw withHeadline(NO_FAULT, NOTHING_TO_DISTURB);
      const writes = run.checkpoints.map(({ step, writes }) => `${writes} in ${step}`);
      report.progress(`Undisturbed run ${count} of 2. Writes: ${writes.join(', ')}`);
      return run;
    };
    const references: References = [await reference(1), await reference(2)];
    const order = earliestOf(references[0].order, references[1].order);
    const baseline = new Baseline(lane, scenario, report, { references, unstable: new Set(), order });
    await baseline.judge();
    await baseline.learnOrder();
    return baseline;
  }

  get generated(): string[] {
    return [...new Set([...generatedFields(this.standard.references), ...this.standard.unstable])];
  }

  /**
   * Makes fresh runs as far as this step, and stops comparing whatever differs in them. Resolves to false if there
   * can be no fresh run, as when a failed one has spoilt an outside that all runs share.
   */
  async recheck(step: string): Promise<boolean> {
    if (this.rechecked.has(step)) return true;
    const { lane, scenario, standard } = this;
    const all = stepsOf(scenario);
    const steps = all.slice(0, all.indexOf(step) + 1);
    const [first, second] = standard.references.map(({ outsideAtStart }) => outsideAtStart);
    for (let count = 0; count < FRESH_RUNS; count++) {
      let outsideAtStart: unknown;
      const outcome = await undisturbed(lane, scenario, (trial) =>
        trial.undisturbed(steps, standard).finally(() => (outsideAtStart = trial.outsideAtStart)),
      );
      if (differences(first, second, outsideAtStart).length > 0) return false;
      if (!('error' in outcome)) continue;
      if (!(outcome.error instanceof Mismatch)) return false;
      for (const { path } of outcome.error.problems) standard.unstable.add(path);
    }
    this.rechecked = new Set([...this.rechecked, ...steps]);
    return true;
  }

  /** Runs that have their final delete just before this step, and just after it. */
  async orderlyDeletes(step: string, lane: Lane): Promise<Reference[]> {
    const all = Object.keys(this.scenario.steps);
    const found: Reference[] = [];
    for (const last of all.slice(Math.max(0, all.indexOf(step) - 1), all.indexOf(step) + 1)) {
      const steps = [...all.slice(0, all.indexOf(last) + 1), FINAL_DELETE];
      const run = async (): Promise<Reference> =>
        last === all.at(-1) ? this.standard.references[0] : this.runOf(this.scenario, steps, lane);
      if (!this.endingAfter.has(last)) this.endingAfter.set(last, run());
      found.push(await (this.endingAfter.get(last) as Promise<Reference>));
    }
    return found;
  }

  async tryVariations(): Promise<void> {
    const { lane, standard, report } = this;
    for (const variation of await variationsOf(lane.rig.admin, standard.references[0], this.scenario)) {
      const scenario = { ...this.scenario, steps: { ...this.scenario.steps, ...variation.steps } };
      const headline = `The operator fails with ${variation.name}.`;
      const run = (): Promise<Reference> => this.runOf(scenario, stepsOf(scenario), lane, headline);
      const first = await run();
      const suspected = this.complaintsAboutVariation(variation, scenario, [first, first]);
      // Only a second run can tell a trace of the edit from a value that the edit has had generated.
      const confirmed =
        suspected.length > 0 && this.complaintsAboutVariation(variation, scenario, [first, await run()]);
      for (const complaint of confirmed || []) report.doubt(withHeadline(headline, textOf(complaint)));
      report.progress(`Tried ${variation.name}`);
    }
  }

  private complaintsAboutVariation(variation: Variation, scenario: Scenario, runs: References): Complaint[] {
    const skipped = new Set(this.generated);
    const own = new Set(
      complaintsAbout(this.standard.references, this.scenario, skipped).map(({ title }) => title),
    );
    const complaints = complaintsAbout(runs, scenario, skipped).filter(
      ({ title }) => !own.has(title) && !variation.unjudged?.some((step) => title.includes(`"${step}"`)),
    );
    if (!variation.isUndone) return complaints;
    const [before, after] = [this.scenario, scenario].map(({ steps }) => Object.keys(steps).at(-1) ?? '') as [
      string,
      string,
    ];
    const [first = [], second = []] = runs.map((run) => {
      const [was, is] = [before, after].map((step) => comparable(checkpointOf(run, step)));
      return differences(was, was, is);
    });
    const problems = first.filter(({ path }) => second.some((other) => other.path === path));
    const title = `After the step "${after}" it is not as it was before`;
    return problems.length > 0
      ? [...complaints, { title, problems, advice: 'If that is meant, list the fields in ignore.' }]
      : complaints;
  }

  private async judge(): Promise<void> {
    const { references, unstable } = this.standard;
    if (complaintsAbout(references, this.scenario, unstable).length === 0) return;
    await this.recheck(RECREATE);
    for (const complaint of complaintsAbout(references, this.scenario, unstable))
      this.report.doubt(withHeadline(NO_FAULT, textOf(complaint)));
  }

  /** Within a step, a write may follow an action merely because the scenario was quick. */
  private async learnOrder(): Promise<void> {
    const { lane, scenario, standard } = this;
    if (!standard.references[0].actions.some(({ place }) => place > 1)) return;
    const steps = stepsOf(scenario).slice(0, -1);
    const outcome = await undisturbed(lane, scenario, (trial) => {
      trial.slowDown();
      return trial.undisturbed(steps, { ...standard, order: new Map() });
    });
    // With pauses the operator may do more than in the references, and the order within a step then stays unknown.
    const betweenSteps = [...standard.order].filter(([, { action }]) => action.place === 0);
    standard.order =
      'value' in outcome ? earliestOf(standard.order, outcome.value.order) : new Map(betweenSteps);
  }

  /** An undisturbed run of other steps, which begin as the scenario's own do. */
  private async runOf(
    scenario: Scenario,
    steps: readonly string[],
    lane: Lane,
    headline = NO_FAULT,
  ): Promise<Reference> {
    const quick = await undisturbed(lane, scenario, (trial) => trial.undisturbed(steps, this.standard));
    if (!('error' in quick && quick.error instanceof Mismatch)) return valueOf(quick, headline);
    return valueOf(await undisturbed(lane, scenario, (trial) => trial.undisturbed(steps)), headline);
  }
}

function undisturbed(
  lane: Lane,
  scenario: Scenario,
  perform: (trial: Trial) => Promise<Reference>,
): Promise<Outcome<Reference>> {
  return lane.inNewRun(scenario, (run) => perform(new Trial(lane, run, scenario)));
}

function valueOf<T>(outcome: Outcome<T>, headline = NO_FAULT): T {
  if ('error' in outcome) throw withHeadline(headline, outcome.error);
  return outcome.value;
}
