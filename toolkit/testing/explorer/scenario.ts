// What the explorer takes and gives.
import type { Duration } from 'cdk8s';
import type { TestNamespace } from '../test-namespace.js';

/** What to explore, and for how long. */
export interface Scenario {
  /**
   * What a user does, in order and by name. Each run has a new namespace, whose name must also be part of any
   * cluster-scoped name. The explorer lets the cluster come to rest after each step, so a step needs to wait only
   * for what takes more than a second without a write. It adds two steps of its own, `final delete` and
   * `re-create`, for the objects of the operator's kinds that these leave.
   */
  readonly steps: Readonly<Record<string, (run: TestNamespace) => unknown>>;
  /** This run's part of a system outside the cluster, as JSON data. It is compared as the objects are. */
  readonly outside?: (run: TestNamespace) => unknown;
  /**
   * Makes a failure of what is otherwise a warning, because a sound controller may need one of the options below to
   * pass: an error at rest, a trace of an earlier spec, something left outside, and a dependence on order.
   *
   * @default false
   */
  readonly strict?: boolean;
  /** For each step, the toolkit's own reasons that an object may rest in, such as `{ clash: ['NameConflict'] }`. */
  readonly expectedErrors?: Readonly<Record<string, readonly string[]>>;
  /**
   * Lets an object that was edited end otherwise than one that was created with its last spec. The operator
   * then also gets to see every spec.
   *
   * @default false
   */
  readonly keepsHistory?: boolean;
  /** The fields of the outside that may keep something after the final delete, such as `outside.backups`. */
  readonly retained?: readonly string[];
  /**
   * Says that the steps need their order. No watch is then held from one into the next, and no object comes late.
   *
   * @default false
   */
  readonly ordered?: boolean;
  /** Fields that are never compared. Each is a path as a failure shows it, or a part such as `status.checks`. */
  readonly ignore?: readonly string[];
  /** Called after each of the operator's writes, before the operator learns of it. Throw or return false to fail. */
  readonly invariant?: (run: TestNamespace) => unknown;
  /**
   * Also tries the edges of each spec's schema, with no fault: an empty list, 0, an optional field that is added and
   * removed, and the longest name.
   *
   * @default false
   */
  readonly boundaries?: boolean;
  /**
   * Also creates and deletes a second object beside the first of each kind, with the same spec and no fault.
   *
   * @default false
   */
  readonly secondOwner?: boolean;
  /**
   * How many runs with faults may go on at once, each with an operator that sees no other's objects. The steps must
   * then keep nothing in shared variables, and `outside` must return no more than its own run's part.
   *
   * @default 1
   */
  readonly concurrency?: number;
  /**
   * How long to go on starting runs with faults. It goes on at least until the operator has come through one.
   *
   * @default - until every fault has been tried
   */
  readonly timeLimit?: Duration;
  /**
   * Shuffles the faults, so that runs with a time limit and different seeds try different ones.
   *
   * @default - 1 with a time limit, else the order of the steps
   */
  readonly seed?: number;
  /** The one fault to try, as a failure names it. */
  readonly replay?: string;
  /**
   * Takes a line after each run, and the summary.
   *
   * @default - writes to standard error
   */
  readonly progress?: (line: string) => void;
}

/** What an exploration that found no bug has covered. */
export interface Exploration {
  /** The faults that the operator came through. */
  readonly survived: readonly string[];
  /** The faults that there was no time for, whose write or call did not happen, or that ended in a warning. */
  readonly untried: readonly string[];
  /** The fields that differed between undisturbed runs, whose values were therefore not compared. */
  readonly generated: readonly string[];
  /** The rights that no run used and that a controller could do without, such as `delete configmaps`. */
  readonly unusedPermissions: readonly string[];
  /** What would have failed a strict scenario, and failures that did not happen again. */
  readonly warnings: readonly string[];
}
