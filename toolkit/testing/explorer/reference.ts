// What an undisturbed run leaves behind, for other runs to be measured against.
import type { Stored } from '../admin.js';
import type { Action } from './actions.js';
import { changedFields } from './compare.js';
import type { History } from './history.js';
import type { Order } from './order.js';
import type { Root } from './run.js';
import type { State } from './state.js';

/** A step of an undisturbed run, once the cluster had come to rest. */
export interface Checkpoint {
  readonly step: string;
  readonly state: State;
  /** The objects of the kinds that the operator reconciles. */
  readonly reconciled: readonly Stored[];
  /** Since the run began. */
  readonly history: History;
  /** How many writes the operator made in this step. */
  readonly writes: number;
  /** How many calls to the outside it made. */
  readonly calls: number;
  /** The plurals whose watches told it of a change in this step. */
  readonly watched: readonly string[];
}

export interface Reference {
  readonly namespace: string;
  /** Undefined if the scenario has no `outside`, or one that counts on its first step. */
  readonly outsideAtStart: unknown;
  readonly checkpoints: readonly Checkpoint[];
  readonly actions: readonly Action[];
  readonly roots: readonly Root[];
  readonly order: Order;
  readonly sharesObjects: boolean;
}

export type References = readonly [Reference, Reference];

/** What a run is judged by. */
export interface Standard {
  readonly references: References;
  /** The paths in which a later undisturbed run has differed, although the references agree. */
  readonly unstable: Set<string>;
  order: Order;
}

export function checkpointOf({ checkpoints }: Reference, step: string): Checkpoint | undefined {
  return checkpoints.find((each) => each.step === step);
}

export function generatedFields([first, second]: References): string[] {
  const changed = first.checkpoints.flatMap(({ step, state }) =>
    changedFields(state, checkpointOf(second, step)?.state),
  );
  return [...new Set(changed)];
}
