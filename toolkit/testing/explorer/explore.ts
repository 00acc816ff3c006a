// Runs a scenario undisturbed, then once for each fault, and expects the same outcome every time.
import { messageOf } from '../../client/errors.js';
import type { Controller } from '../../define/controller.js';
import { millisecondsOf } from '../../define/duration.js';
import { permissionsOf } from '../../define/permissions.js';
import { ELECTION_FLAG } from '../operator-process.js';
import { unusedPermissions } from '../permissions.js';
import type { Rig } from '../rig.js';
import { type PlannedFault, planFaults, shuffled } from './faults.js';
import { FINAL_DELETE, RECREATE, Run } from './run.js';
import type { Exploration, Scenario } from './scenario.js';
import { type References, Trial, generatedFields } from './trial.js';

export async function explore(
  rig: Rig,
  controllers: readonly Controller[],
  scenario: Scenario,
): Promise<Exploration> {
  const steps = Object.keys(scenario.steps);
  if (steps.length === 0) throw new Error('The scenario has no steps. Add one that creates an object.');
  const reserved = steps.find((step) => step === FINAL_DELETE || step === RECREATE);
  if (reserved) throw new Error(`The explorer has a step "${reserved}" of its own. Give yours another name.`);

  const { operator } = rig;
  const { args } = operator;
  // The successor of a process that was killed would wait for its Lease to run out.
  operator.args = args.filter((arg) => arg !== ELECTION_FLAG);
  try {
    return await new Explorer(rig, controllers, scenario).explore([...steps, FINAL_DELETE, RECREATE]);
  } finally {
    operator.args = args;
    await operator.restart();
  }
}

class Explorer {
  private readonly progress: (line: string) => void;

  constructor(
    private readonly rig: Rig,
    private readonly controllers: readonly Controller[],
    private readonly scenario: Scenario,
  ) {
    this.progress = scenario.progress ?? ((line) => process.stderr.write(`${line}\n`));
  }

  async explore(steps: readonly string[]): Promise<Exploration> {
    const { rig, scenario } = this;
    const firstExchange = rig.proxy.exchanges.length;
    await rig.operator.restart();
    const references: References = [await this.reference(steps, 1), await this.reference(steps, 2)];
    const faults = this.choose(planFaults(references[0]));

    const deadline = performance.now() + (millisecondsOf(scenario.timeLimit) ?? Infinity);
    const survived: string[] = [];
    for (const [index, fault] of faults.entries()) {
      const outcome = await this.inject(fault, references);
      if (outcome.wasMet) survived.push(fault.name);
      this.progress(
        `[${index + 1}/${faults.length}] ${outcome.title}: ${outcome.wasMet ? 'ok' : 'no such write this time'}`,
      );
      if (performance.now() > deadline) break;
    }

    const unused = unusedPermissions(
      permissionsOf(this.controllers),
      rig.proxy.exchanges.slice(firstExchange),
    );
    this.progress(
      `The operator came through ${survived.length} of ${faults.length} faults, and failed none.`,
    );
    if (unused.length > 0) this.progress(`Permissions that no run used: ${unused.join(', ')}`);
    return {
      survived,
      untried: faults.map(({ name }) => name).filter((name) => !survived.includes(name)),
      generated: generatedFields(references),
      unusedPermissions: unused,
    };
  }

  private choose(faults: readonly PlannedFault[]): readonly PlannedFault[] {
    const { replay, timeLimit, seed = timeLimit && 1 } = this.scenario;
    if (replay === undefined) return seed === undefined ? faults : shuffled(faults, seed);
    const chosen = faults.filter(({ name }) => name === replay);
    if (chosen.length > 0) return chosen;
    const names = faults.map(({ name }) => `\n  ${name}`).join('');
    throw new Error(`This scenario has no fault ${JSON.stringify(replay)} to replay. It has:${names}`);
  }

  private async reference(steps: readonly string[], count: number): Promise<References[0]> {
    const checkpoints = await this.inNewRun(
      (trial) => trial.undisturbed(steps),
      () => 'The scenario fails with no fault at all.',
    );
    const writes = checkpoints.map(({ step, writes }) => `${writes} in ${step}`);
    this.progress(`Undisturbed run ${count} of 2. Writes: ${writes.join(', ')}`);
    return checkpoints;
  }

  private inject(fault: PlannedFault, references: References): Promise<{ title: string; wasMet: boolean }> {
    const titleOf = ({ struck }: Trial): string => (struck ? `${fault.name} (${struck})` : fault.name);
    return this.inNewRun(
      async (trial) => {
        await trial.disturbed(fault, references);
        return { title: titleOf(trial), wasMet: !('write' in fault) || trial.struck !== undefined };
      },
      (trial) =>
        `The operator fails under this fault: ${titleOf(trial)}\nTo try it alone, add to the scenario: replay: ${JSON.stringify(fault.name)}`,
    );
  }

  private async inNewRun<T>(
    action: (trial: Trial) => Promise<T>,
    headline: (trial: Trial) => string,
  ): Promise<T> {
    const { rig } = this;
    const run = await Run.start(
      rig,
      this.scenario,
      this.controllers.map(({ kind }) => kind),
    );
    const trial = new Trial(rig, run);
    try {
      const result = await action(trial);
      await run.cleanUp();
      return result;
    } catch (error) {
      rig.proxy.fault = () => undefined;
      await rig.operator.stop('SIGKILL');
      await run.abandon();
      throw withHeadline(headline(trial), error);
    }
  }
}

/** With the first error as its cause, a test runner would print that long message twice. */
function withHeadline(headline: string, error: unknown): Error {
  const message = `${headline}\n\n${messageOf(error)}`;
  // These may lead into a step.
  const frames = error instanceof Error ? (error.stack?.match(/\n {4}at .*/g) ?? []) : [];
  return Object.assign(new Error(message), { stack: `Error: ${message}${frames.join('')}` });
}
