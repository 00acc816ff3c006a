// Holds one run against the standard, step by step.
import { messageOf } from '../../client/errors.js';
import { section } from '../cluster-access.js';
import { missingPermissions } from '../permissions.js';
import { type Problem, differences, lineOf } from './compare.js';
import {
  type History,
  describeWrite,
  excesses,
  historyOf,
  isStoredWrite,
  letsGo,
  withoutBriefChildren,
} from './history.js';
import type { Lane } from './lane.js';
import { earlyWrites, orderOf } from './order.js';
import {
  type Checkpoint,
  type Reference,
  type Standard,
  checkpointOf,
  generatedFields,
} from './reference.js';
import { type Course, brokenRelations } from './relations.js';
import { FINAL_DELETE, type Run } from './run.js';
import type { Scenario } from './scenario.js';
import { leftOutside } from './undisturbed.js';
import { QUIET_MS, type Waiting } from './waiting.js';

/** A run has ended a step otherwise than the references. */
export class Mismatch extends Error {
  constructor(
    message: string,
    readonly problems: readonly Problem[],
  ) {
    super(message);
  }
}

export class Judge {
  private readonly course: Course[number][] = [];
  private violation: string | undefined;

  constructor(
    private readonly lane: Lane,
    private readonly run: Run,
    private readonly waiting: Waiting,
    { invariant }: Scenario,
  ) {
    if (!invariant) return;
    lane.rig.proxy.afterWrite = async (write) => {
      // The garbage collector now removes the children, in any order.
      if (letsGo(write)) return;
      const cause = await new Promise((resolve) => resolve(invariant(run.hands))).then(
        (result) => (result === false ? 'It returned false.' : undefined),
        messageOf,
      );
      if (cause !== undefined)
        this.violation ??= `The invariant fails after ${describeWrite(write)}. ${cause}`;
    };
  }

  /** What no run may do, whatever the references did. */
  async checkConduct(step: string): Promise<void> {
    const { rig } = this.lane;
    if (this.violation) throw await rig.failure(`In the step "${step}": ${this.violation}`);
    if (missingPermissions(this.run.exchanges).length === 0) return;
    throw await rig.failure(
      `In the step "${step}" the operator lacked a permission. Add it to the controller's rules.`,
    );
  }

  async checkStep(
    step: string,
    standard: Standard,
    { quietMs = QUIET_MS.otherwise, isDisturbed = false, hadLateNews = false } = {},
  ): Promise<void> {
    const { run } = this;
    const { references, unstable } = standard;
    const [first, second] = references.map((each) => checkpointOf(each, step)) as [Checkpoint, Checkpoint];
    const counts = ({ path }: Problem): boolean => !unstable.has(path);
    const earlier = this.course.filter((each) => each.step !== step);
    const look = async (): Promise<Problem[]> => {
      const { state } = await run.snapshot();
      this.course.splice(0, Infinity, ...earlier, { step, state });
      return [
        ...differences(first.state, second.state, state),
        ...brokenRelations(references[0].checkpoints, references[1].checkpoints, this.course),
      ].filter(counts);
    };
    const problems = await this.waiting.converge(step, quietMs, look, isDisturbed);
    await this.checkConduct(step);

    const histories = [first.history, second.history];
    const history = hadLateNews ? withoutBriefChildren(this.history(), histories) : this.history();
    const onTheWay = [
      ...excesses(histories, history, generatedFields(references)),
      ...earlyWrites(standard.order, orderOf(run.exchanges, run.actions, run.namespace)),
    ];
    await this.refuse(`After the step "${step}" this run differs from an undisturbed one`, [
      ...problems,
      ...onTheWay.filter(counts),
    ]);
  }

  /** A restart gives every object a pass, which may note its time in the status and must write nothing else. */
  async checkRestart(step: string, { unstable }: Standard): Promise<void> {
    const { rig } = this.lane;
    const [since, before] = [performance.now(), this.history().changes];
    await rig.operator.restart();
    rig.noteWrite();
    await this.waiting.rest(step, QUIET_MS.afterRestart);
    const writes = this.run.exchanges
      .filter((each) => each.at > since && isStoredWrite(each))
      .map(describeWrite);
    const changes = this.history().changes.slice(before.length);
    const all = historyOf(this.run.exchanges, this.run.namespace).changes;
    const isExcused = (write: string): boolean =>
      write.endsWith('/status') || all.some((path) => this.run.ignores(path));
    if (changes.every((path) => unstable.has(path)) && writes.every(isExcused)) return;
    const lines = [...writes, ...changes.map((field) => `changed ${field}`)];
    throw await rig.failure(
      section(`After the step "${step}" nothing had changed, but the operator wrote`, lines),
    );
  }

  /**
   * For a run whose owner was deleted in the middle of a step. It may leave only what an orderly delete leaves.
   *
   * @param orderly - runs that had their final delete before that step, and after it
   */
  async checkRemains(
    orderly: readonly Reference[],
    { references }: Standard,
    outsideAtStart: unknown,
  ): Promise<void> {
    const titlesIn = (each: Reference): string[] =>
      Object.keys(checkpointOf(each, FINAL_DELETE)?.state ?? {});
    const allowed = new Set([...orderly, ...references].flatMap(titlesIn));
    const kindOf = (title: string): string => title.replace(/ .*/, '');
    const [first, second] = references.map(titlesIn);
    const withGeneratedNames = first?.filter((title) => !second?.includes(title)).map(kindOf) ?? [];
    const leavesNothing =
      outsideAtStart !== undefined && orderly.every((each) => leftOutside(references, each).length === 0);
    const look = async (): Promise<Problem[]> => {
      const { outside, ...objects } = (await this.run.snapshot()).state;
      const left = Object.keys(objects).filter(
        (title) =>
          !allowed.has(title) && !this.run.touched.has(title) && !withGeneratedNames.includes(kindOf(title)),
      );
      const [one, other] = references.map((each) => each.outsideAtStart);
      return [
        ...left.map((path) => ({ path, text: 'is still there' })),
        ...(leavesNothing && outside !== undefined ? differences(one, other, outside, 'outside') : []),
      ];
    };
    const problems = await this.waiting.converge(FINAL_DELETE, QUIET_MS.afterFault, look, true);
    await this.checkConduct(FINAL_DELETE);
    await this.refuse('The deleted owner has left more behind than it otherwise does', problems);
  }

  history(): History {
    const history = historyOf(this.run.exchanges, this.run.namespace);
    return { ...history, changes: history.changes.filter((path) => !this.run.ignores(path)) };
  }

  private async refuse(title: string, problems: readonly Problem[]): Promise<void> {
    if (problems.length === 0) return;
    const { message } = await this.lane.rig.failure(section(title, problems.map(lineOf)));
    throw new Mismatch(message, problems);
  }
}
