// Waits for a run to come to rest.
import { section } from '../cluster-access.js';
import { poll } from '../poll.js';
import { describeWrite, historyOf, isStoredWrite } from './history.js';
import type { Lane } from './lane.js';
import type { Run } from './run.js';

/** How long nothing must happen. A run with a fault needs little, since it knows which state to wait for. */
export const QUIET_MS = {
  reference: 1000,
  betweenActions: 400,
  afterFault: 200,
  otherwise: 25,
  afterRestart: 500,
  beforeHurry: 300,
  wrongForGood: 5000,
};

/** A controller that checks its work every few seconds always has another pass to come. */
const MAX_HURRIES = 3;

export class Waiting {
  constructor(
    private readonly lane: Lane,
    private readonly run: Run,
  ) {}

  /** Unlike `rest`, it takes no snapshot, for which a scenario's `outside` may need a whole step. */
  quiet(step: string, quietMs: number): Promise<void> {
    this.lane.rig.noteWrite();
    return this.until(step, quietMs, () => Promise.resolve(true));
  }

  rest(step: string, quietMs: number): Promise<void> {
    return this.until(step, quietMs, async () => !(await this.run.snapshot()).hasGarbage);
  }

  /** Waits until `look` finds nothing wrong, for as long as anything still happens, and resolves to its last result. */
  async converge<T>(
    step: string,
    quietMs: number,
    look: () => Promise<T[]>,
    mayHurry: boolean,
  ): Promise<T[]> {
    const { rig } = this.lane;
    let found: T[] = [];
    let hurries = 0;
    await this.until(step, quietMs, async () => {
      const isFinal = await rig.isQuietFor(QUIET_MS.wrongForGood);
      found = await look();
      if (found.length === 0 || isFinal) return true;
      if (mayHurry && hurries < MAX_HURRIES && (await rig.isQuietFor(QUIET_MS.beforeHurry))) {
        hurries++;
        this.hurry();
      }
      return false;
    });
    return found;
  }

  /** Performs a step. Whenever that waits for an operator which has nothing to do, `unblock` is called. */
  async perform(step: string, unblock: () => Promise<void>): Promise<void> {
    const { rig } = this.lane;
    let isDone = false;
    let hurries = 0;
    rig.noteWrite();
    const watch = poll(Infinity, async () => {
      if (isDone || !(await rig.isQuietFor(QUIET_MS.reference))) return isDone;
      if (!isDone) await unblock();
      if (!isDone) this.hurry();
      return ++hurries === MAX_HURRIES;
    });
    const performing = this.run.perform(step).finally(() => (isDone = true));
    await Promise.race([performing, watch.then(() => performing)]);
  }

  private hurry(): void {
    this.lane.agent.hurry();
    this.lane.rig.noteWrite();
  }

  /** Resolves once the condition has held within a quiet spell. */
  private async until(step: string, quietMs: number, condition: () => Promise<boolean>): Promise<void> {
    const { run } = this;
    const { rig } = this.lane;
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
}

function tally(lines: readonly string[]): string[] {
  return [...new Set(lines)].map((line) => `${line}, ${lines.filter((each) => each === line).length} times`);
}
