// Runs an upgrade undisturbed, then once for each fault. An upgrade cannot be undone, so each run starts from a copy
// of etcd, and every object that was there can be expected to end exactly as it does without a fault.
import type { Duration } from 'cdk8s';
import {
  type Controller,
  type ObjectOptions,
  optionsOf,
  reconciledKindsOf,
} from '../../define/controller.js';
import { millisecondsOf } from '../../define/duration.js';
import { differencesOf, pathText } from '../../kinds/differences.js';
import { type Kind, distinctKinds } from '../../kinds/kind.js';
import { type KubeObject, keyOf } from '../../kinds/resource.js';
import { ELECTION_FLAG } from '../operator-process.js';
import { poll } from '../poll.js';
import type { Rig } from '../rig.js';
import { type Build, installNext, untilMigrated } from '../upgrade.js';
import { isAmong } from './compare.js';
import { type PlannedFault, shuffled, writeFaultsIn } from './faults.js';
import { isStoredWrite } from './history.js';
import { onWrite } from './injector.js';
import type { Exploration, Scenario } from './scenario.js';

/** How much of an upgrade to explore. The options mean what they do in a scenario. */
export interface UpgradeScenario extends Pick<Scenario, 'ignore' | 'seed' | 'replay' | 'progress'> {
  /** @default - until every fault has been tried */
  readonly timeLimit?: Duration;
}

type State = ReadonlyMap<string, KubeObject>;
type WriteFault = Extract<PlannedFault, { write: number }>;

export async function exploreUpgrade(
  rig: Rig,
  next: Build,
  controllers: readonly Controller[],
  scenario: UpgradeScenario,
): Promise<Pick<Exploration, 'survived' | 'untried' | 'generated'>> {
  const { timeLimit, seed = timeLimit && 1, replay, ignore = [], progress = console.error } = scenario;
  const named = controllers.flatMap((each) => [
    ...reconciledKindsOf(each),
    ...((optionsOf(each) as ObjectOptions).owns ?? []),
  ]);
  const kinds = distinctKinds(named);
  await untilMigrated(rig);
  await rig.operator.stop();
  const restore = await rig.plane.backUp();

  const run = async (fault?: WriteFault): Promise<string | undefined> => {
    await rig.operator.stop('SIGKILL');
    await restore();
    await installNext(rig, next);
    const { operator, proxy } = rig;
    let struck: string | undefined;
    // The successor of a process that was killed would wait for its Lease to run out.
    operator.args = operator.args.filter((arg) => arg !== ELECTION_FLAG);
    const kill = async (): Promise<void> => {
      await operator.daemon.stop('SIGKILL');
      await operator.launch();
    };
    if (fault)
      proxy.fault = onWrite(fault, { hasStruck: () => !!struck, strike: (what) => (struck = what), kill });
    await operator.launch();
    await untilMigrated(rig);
    return struck;
  };

  await run();
  const first = await stateOf(rig, kinds);
  await run();
  const reference = await stateOf(rig, kinds);
  const generated = differencesBetween(first, reference);
  const all = writeFaultsIn('the upgrade', rig.proxy.exchanges.filter(isStoredWrite).length) as WriteFault[];
  const faults = (seed === undefined ? all : shuffled(all, seed)).filter(
    ({ name }) => name === (replay ?? name),
  ) as WriteFault[];
  if (replay && faults.length === 0)
    throw new Error(
      `This upgrade has no fault ${JSON.stringify(replay)}. It has:${all.map(({ name }) => `\n  ${name}`).join('')}`,
    );

  const survived: string[] = [];
  const deadline = performance.now() + (millisecondsOf(timeLimit) ?? Infinity);
  for (const [index, fault] of faults.entries()) {
    if (survived.length > 0 && performance.now() > deadline) break;
    const headline = `The upgrade fails under this fault: ${fault.name}\nTo try it alone, add: replay: ${JSON.stringify(fault.name)}`;
    const struck = await run(fault).catch((error: Error) =>
      Promise.reject(new Error(`${headline}\n${error.message}`)),
    );
    let problems: string[] = [];
    await poll(rig.timeoutMs, async () => {
      const found = differencesBetween(reference, await stateOf(rig, kinds));
      return (
        (problems = found.filter((path) => !generated.includes(path) && !isAmong(ignore, path))).length === 0
      );
    });
    if (problems.length > 0)
      throw await rig.failure(
        `${headline}\nThese end otherwise than without it:\n  ${problems.join('\n  ')}`,
      );
    if (struck) survived.push(fault.name);
    progress(
      `[${index + 1}/${faults.length}] ${fault.name}${struck ? ` (${struck}): ok` : ': not met this time'}`,
    );
  }
  progress(`The upgrade came through ${survived.length} of ${faults.length} faults, and failed none.`);
  // As it would be after `upgrade`, with leader election.
  await installNext(rig, next);
  await rig.operator.restart();
  return {
    survived,
    untried: faults.map(({ name }) => name).filter((name) => !survived.includes(name)),
    generated,
  };
}

async function stateOf({ admin }: Rig, kinds: readonly Kind[]): Promise<State> {
  const state = new Map<string, KubeObject>();
  for (const kind of kinds) {
    // A child's kind need not be installed.
    const objects = await admin
      .list(kind)
      .catch((error: Error) => (kind.hasConditions ? Promise.reject(error) : []));
    for (const object of objects)
      state.set(`${kind.kind} ${keyOf(object.metadata).replace(/^\//, '')}`, object);
  }
  return state;
}

/** Only their paths, since a value may be a Secret's. */
function differencesBetween(one: State, other: State): string[] {
  return [...new Set([...one.keys(), ...other.keys()])].flatMap((title) => {
    const [before, after] = [one.get(title), other.get(title)];
    if (!before || !after) return title;
    const paths = [...differencesOf(before, after)]
      .map(({ path }) => pathText(path))
      .filter((path) => !/^status\..*Time$/.test(path));
    return [...(before.metadata.uid === after.metadata.uid ? [] : ['metadata.uid']), ...paths].map(
      (path) => `${title}.${path}`,
    );
  });
}
