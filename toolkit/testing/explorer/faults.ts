// The faults that a reference run calls for, each with the name that replays it.
import { createHash } from 'node:crypto';
import { kinds } from '../../kinds/built-in.js';
import { idOf } from '../../kinds/kind.js';
import type { Action } from './actions.js';
import type { Checkpoint, Reference } from './reference.js';
import { FINAL_DELETE, RECREATE } from './run.js';

const WRITE_FAULTS = ['kill after', 'lose the reply to', 'conflict on', '500 on', 'kill before'] as const;
const CALL_FAULTS = ['lose the reply to', 'fail'] as const;

export const DELETE_OWNER = 'delete the owner before';

export type PlannedFault = {
  readonly name: string;
  /** It begins in this step. */
  readonly step: string;
  /** It ends with this step, if that is a later one. */
  readonly until?: string;
  /** Whether it changes the order in which the operator hears of the steps, which a controller may depend on. */
  readonly reorders?: boolean;
} & (
  | { readonly type: (typeof WRITE_FAULTS)[number] | typeof DELETE_OWNER; readonly write: number }
  | { readonly type: (typeof CALL_FAULTS)[number]; readonly call: number }
  /** A delayed watch catches up in the end. One that misses loses what it held back, and lists again. */
  | { readonly type: 'delay' | 'miss'; readonly plural: string }
  /** The create at this place in the step is put off. */
  | { readonly type: 'late'; readonly place: number }
  | { readonly type: 'restart' }
);

export function planFaults({
  checkpoints,
  actions,
}: Pick<Reference, 'checkpoints' | 'actions'>): PlannedFault[] {
  const inSteps = checkpoints.flatMap((checkpoint, index): PlannedFault[] => {
    const { step, watched, writes, calls } = checkpoint;
    // Its writes are those of the first step over again, and nothing has happened in a step without a change.
    if (step === RECREATE || (index > 0 && watched.length + writes + calls === 0)) return [];
    return [
      ...writeFaultsIn(step, writes, step === FINAL_DELETE ? [] : [DELETE_OWNER]),
      ...upTo(calls).flatMap((call) =>
        CALL_FAULTS.map((type) => ({ name: `${type} call ${call} in ${step}`, step, type, call })),
      ),
      ...watchFaults(checkpoint, checkpoints[index - 1], checkpoints[index + 1]),
      { name: `restart after ${step}`, step, type: 'restart' },
    ];
  });
  return [...inSteps, ...lateArrivals(actions)];
}

export function writeFaultsIn(
  step: string,
  writes: number,
  more: (typeof DELETE_OWNER)[] = [],
): PlannedFault[] {
  return upTo(writes).flatMap((write) =>
    [...WRITE_FAULTS, ...more].map((type) => ({
      name: `${type} write ${write} in ${step}`,
      step,
      type,
      write,
    })),
  );
}

const upTo = (count: number): number[] => Array.from({ length: count }, (_, index) => index + 1);

function watchFaults(
  { step, watched, state }: Checkpoint,
  before?: Checkpoint,
  after?: Checkpoint,
): PlannedFault[] {
  const until = after?.step;
  const comesBack = (title: string): boolean => !(title in state) && !!after && title in after.state;
  const canMiss = Object.keys(before?.state ?? {}).some(comesBack);
  // No controller can know what it has not heard before its object is deleted, so that is no test of one.
  const canSpan =
    until !== undefined && until !== FINAL_DELETE && until !== RECREATE && !!after?.watched.length;
  return [
    ...watched.map((plural): PlannedFault => ({
      name: `delay the watch of ${plural} in ${step}`,
      step,
      type: 'delay',
      plural,
    })),
    ...(canMiss ? watched : []).map((plural): PlannedFault => ({
      name: `hold the watch of ${plural} across ${step} and ${until}`,
      step,
      until,
      type: 'miss',
      plural,
    })),
    ...(canSpan ? watched : []).map((plural): PlannedFault => ({
      name: `delay the watch of ${plural} from ${step} into ${until}`,
      step,
      until,
      type: 'delay',
      plural,
      reorders: true,
    })),
  ];
}

/** Whatever is created before an object of the operator's may be something that this needs. */
function lateArrivals(actions: readonly Action[]): PlannedFault[] {
  return actions.flatMap(({ verb, kindId, title, step, place }, index): PlannedFault[] => {
    if (verb !== 'create' || kindId === idOf(kinds.Namespace)) return [];
    const dependent = actions.slice(index).find((later) => later.createsRoot && later.kindId !== kindId);
    if (!dependent) return [];
    const name = `create ${title} after ${dependent.title}`;
    return [{ name, step, until: dependent.step, type: 'late', place, reorders: true }];
  });
}

/** A fault's place depends on the seed and its own name alone, so one more write does not reorder the rest. */
export function shuffled(faults: readonly PlannedFault[], seed: number): PlannedFault[] {
  const rank = ({ name }: PlannedFault): number =>
    createHash('sha256').update(`${seed} ${name}`).digest().readUInt32BE();
  return faults.toSorted((one, other) => rank(one) - rank(other));
}
