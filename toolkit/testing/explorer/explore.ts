// Runs a scenario undisturbed, then once for each fault, and expects the same outcome every time.
import type { Controller } from '../../define/controller.js';
import { millisecondsOf } from '../../define/duration.js';
import { ELECTION_FLAG } from '../operator-process.js';
import { unusedPermissions } from '../permissions.js';
import type { Rig } from '../rig.js';
import { Baseline } from './baseline.js';
import { DELETE_OWNER, type PlannedFault, planFaults, shuffled } from './faults.js';
import { Injector } from './injector.js';
import { Mismatch } from './judge.js';
import { Lane } from './lane.js';
import { Report, withHeadline } from './report.js';
import type { Exploration, Scenario } from './scenario.js';
import { checkScenario, unknownOptions } from './scenario-check.js';
import { Trial } from './trial.js';

/** One run with a fault. */
interface Attempt {
  readonly fault: PlannedFault;
  /** The fault's name, and what it met. */
  readonly title: string;
  readonly wasMet: boolean;
  readonly failure?: { readonly error: unknown; readonly step: string };
}

/** A bug that needs luck gets this many chances to show again. */
const REPLAYS = 2;

export async function explore(
  rig: Rig,
  controllers: readonly Controller[],
  scenario: Scenario,
): Promise<Exploration> {
  checkScenario(scenario);
  const { operator, proxy } = rig;
  const { args } = operator;
  const firstExchange = proxy.exchanges.length;
  // The successor of a process that was killed would wait for its Lease to run out.
  operator.args = args.filter((arg) => arg !== ELECTION_FLAG);
  const others: Lane[] = [];
  try {
    const lane = await Lane.open(
      rig,
      controllers.map(({ kind }) => kind),
    );
    const report = new Report(scenario);
    for (const option of unknownOptions(scenario))
      report.warn(`A scenario has no option ${option}. Correct or remove it.`);
    const baseline = await Baseline.establish(lane, scenario, report);
    const faults = choose(planFaults(baseline.standard.references[0]), scenario, controllers);
    if (scenario.replay === undefined) await baseline.tryVariations();
    const wanted = Math.min(scenario.concurrency ?? 1, faults.length);
    if (wanted > 1 && baseline.standard.references[0].sharesObjects)
      report.progress('The operator writes to an object that all runs share, so they go one at a time.');
    else while (others.length + 1 < wanted) others.push(await lane.openAnother(`lane-${others.length + 2}`));

    const survived = await new Explorer([lane, ...others], baseline, scenario, report).tryAll(faults);
    const exchanges = [
      proxy.exchanges.slice(firstExchange),
      ...others.map((each) => each.rig.proxy.exchanges),
    ];
    const unused = unusedPermissions(controllers, exchanges.flat());
    const { warnings } = report;
    const reminder = warnings.length > 0 ? ' See the warnings above.' : '';
    report.progress(
      `The operator came through ${survived.length} of ${faults.length} faults, and failed none.${reminder}`,
    );
    if (unused.length > 0) report.progress(`Permissions that no run used: ${unused.join(', ')}`);
    const untried = faults.map(({ name }) => name).filter((name) => !survived.includes(name));
    return { survived, untried, generated: baseline.generated, unusedPermissions: unused, warnings };
  } finally {
    await Promise.all(others.map((lane) => lane.rig.detach()));
    Object.assign(operator, { args, preload: undefined });
    proxy.hides = undefined;
    await operator.restart();
  }
}

function choose(
  all: readonly PlannedFault[],
  scenario: Scenario,
  controllers: readonly Controller[],
): readonly PlannedFault[] {
  const { replay, ordered, keepsHistory, timeLimit, seed = timeLimit && 1 } = scenario;
  const skipsASpec = (fault: PlannedFault): boolean =>
    'plural' in fault && controllers.some(({ kind }) => kind.plural === fault.plural);
  const faults = all.filter((fault) => !fault.reorders || !(ordered || (keepsHistory && skipsASpec(fault))));
  if (replay === undefined) return seed === undefined ? faults : shuffled(faults, seed);
  const chosen = faults.filter(({ name }) => name === replay);
  if (chosen.length > 0) return chosen;
  const names = faults.map(({ name }) => `\n  ${name}`).join('');
  throw new Error(`This scenario has no fault ${JSON.stringify(replay)} to replay. It has:${names}`);
}

class Explorer {
  private readonly survived: string[] = [];
  private count = 0;

  constructor(
    private readonly lanes: readonly [Lane, ...Lane[]],
    private readonly baseline: Baseline,
    private readonly scenario: Scenario,
    private readonly report: Report,
  ) {}

  /** Resolves to the names of the faults that the operator came through. */
  async tryAll(faults: readonly PlannedFault[]): Promise<string[]> {
    const deadline = performance.now() + (millisecondsOf(this.scenario.timeLimit) ?? Infinity);
    const waiting = [...faults];
    const isOver = (): boolean =>
      waiting.length === 0 || (this.survived.length > 0 && performance.now() > deadline);
    const note = ({ fault, title, wasMet }: Attempt, result = wasMet ? 'ok' : 'not met this time'): void => {
      if (result === 'ok') this.survived.push(fault.name);
      this.report.progress(`[${++this.count}/${faults.length}] ${title}: ${result}`);
    };
    while (!isOver()) {
      const suspects: Attempt[] = [];
      const work = async (lane: Lane): Promise<void> => {
        while (suspects.length === 0 && !isOver()) {
          const attempt = await this.inject(waiting.shift() as PlannedFault, lane);
          if (attempt.failure) suspects.push(attempt);
          else note(attempt);
        }
      };
      for (const each of await Promise.allSettled(this.lanes.map(work)))
        if (each.status === 'rejected') throw each.reason;
      // No other run goes on now, so none can be to blame.
      for (const suspect of suspects) note(suspect, await this.confirm(suspect));
    }
    return this.survived;
  }

  /** Throws if the failure is real. Otherwise it resolves to what became of it. */
  private async confirm(suspect: Attempt): Promise<'ok' | 'warning'> {
    const { baseline, report } = this;
    const { fault, failure } = suspect;
    let confirmed = (await baseline.recheck(failure?.step ?? fault.step)) ? undefined : suspect;
    for (let count = 0; count < REPLAYS && !confirmed; count++) {
      const replay = await this.inject(fault, this.lanes[0]);
      if (replay.failure) confirmed = replay;
    }
    const { title, failure: { error } = {} } = confirmed ?? suspect;
    const problems = error instanceof Mismatch ? error.problems : undefined;
    if (!confirmed && problems?.every(({ path }) => baseline.standard.unstable.has(path))) return 'ok';

    const lines = [
      `The operator fails under this fault: ${title}`,
      `To try it alone, add to the scenario: replay: ${JSON.stringify(fault.name)}`,
      ...(fault.reorders ? ['If the steps need their order, set ordered: true.'] : []),
    ];
    const described = withHeadline(lines.join('\n'), error);
    if (!confirmed) report.warn(`This happened once, and not in ${REPLAYS} replays. ${described.message}`);
    else if (fault.reorders || problems?.every(({ isDoubtful }) => isDoubtful)) report.doubt(described);
    else throw described;
    // Once is enough to be told of it.
    if (confirmed && !fault.reorders)
      for (const { path } of problems ?? []) baseline.standard.unstable.add(path);
    return 'warning';
  }

  private async inject(fault: PlannedFault, lane: Lane): Promise<Attempt> {
    const { baseline, scenario } = this;
    const orderly = fault.type === DELETE_OWNER ? await baseline.orderlyDeletes(fault.step, lane) : [];
    const made: { trial?: Trial; injector?: Injector } = {};
    const outcome = await lane.inNewRun(scenario, (run) => {
      made.trial = new Trial(lane, run, scenario);
      made.injector = new Injector(lane, run, fault);
      return made.trial.disturbed(fault, made.injector, baseline.standard, orderly);
    });
    const { trial, injector } = made;
    return {
      fault,
      title: injector?.struck ? `${fault.name} (${injector.struck})` : fault.name,
      wasMet: !!injector?.wasMet,
      ...('error' in outcome && { failure: { error: outcome.error, step: trial?.step ?? fault.step } }),
    };
  }
}
