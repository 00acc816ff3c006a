// What can be wrong with a run that had no fault, and that comparing runs could therefore never show.
import { READY } from '../../define/readiness.js';
import type { Condition, KeptStatus } from '../../kinds/status.js';
import type { Stored } from '../admin.js';
import { section } from '../cluster-access.js';
import { type Problem, changedFields, differences, isAmong, lineOf, omit } from './compare.js';
import { type Checkpoint, type Reference, type References, checkpointOf } from './reference.js';
import { type Course, brokenRelations } from './relations.js';
import { FINAL_DELETE, RECREATE } from './run.js';
import type { Scenario } from './scenario.js';
import { type State, titleOf } from './state.js';

/** The toolkit's own reasons for a pass that has failed. A reason of the controller's is a decision. */
const ERRORS = new Set([
  ...['ReconcileError', 'TimedOut', 'Blocking', 'NotAwaited', 'RequestFailed', 'WriteLoop', 'FinalizerLeft'],
  ...['WriteRejected', 'NameConflict', 'FieldConflict', 'TargetMissing', 'KindMissing', 'PodsRejected'],
  ...['InvalidChild', 'InvalidPatch', 'InvalidSelector', 'InvalidAnnotation', 'OutOfReach', 'ValueMissing'],
  ...['UndeclaredKind', 'UndeclaredKey', 'NamespaceMissing', 'VolumeCannotGrow', 'VolumeCannotShrink'],
]);

/** These count an object's edits, or record what it has been through. */
const BOOKKEEPING =
  /\.observedGeneration$|\.metadata\.annotations\.[^/]+\/(content-hash|generated-keys|remembered|finished-jobs|patched)$/;

export interface Complaint {
  readonly title: string;
  readonly problems: readonly Problem[];
  readonly advice: string;
}

export function complaintsAbout(
  references: References,
  scenario: Scenario,
  unstable: ReadonlySet<string>,
): Complaint[] {
  const steps = references[0].checkpoints.map(({ step }) => step);
  const last = steps[steps.indexOf(FINAL_DELETE) - 1] ?? '';
  const inBoth = (find: (reference: Reference) => Problem[]): Problem[] => {
    const [first = [], second = []] = references.map(find);
    return first.filter(({ path }) => !unstable.has(path) && second.some((other) => other.path === path));
  };
  const complaints = [
    ...steps
      .filter((step) => step !== RECREATE)
      .map((step) => ({
        title: `The step "${step}" ends in an error`,
        problems: inBoth((reference) => errorsIn(reference, step, scenario.expectedErrors?.[step] ?? [])),
        advice: `If that is meant, list the reason under ${JSON.stringify(step)} in expectedErrors.`,
      })),
    {
      title: `After the step "${last}" it is not as it would be if it had been created so`,
      problems: scenario.keepsHistory
        ? []
        : inBoth((reference) => tracesOfEdits(references, reference, last)),
      advice:
        'If the controller is meant to remember earlier specs, set keepsHistory, or list the fields in ignore.',
    },
    {
      title: 'After the final delete the outside is not as it was at the start',
      problems: inBoth((reference) => leftOutside(references, reference)).filter(
        ({ path }) => !isAmong(scenario.retained ?? [], path),
      ),
      advice: 'If that is meant to stay, list the field in retained.',
    },
  ];
  return complaints.filter(({ problems }) => problems.length > 0);
}

export function textOf({ title, problems, advice }: Complaint): string {
  return `${section(title, problems.map(lineOf))}\n${advice}`;
}

export function leftOutside([first, second]: References, reference: Reference): Problem[] {
  if (reference.outsideAtStart === undefined) return [];
  const atEnd = checkpointOf(reference, FINAL_DELETE)?.state.outside;
  return differences(first.outsideAtStart, second.outsideAtStart, atEnd, 'outside');
}

function errorsIn(reference: Reference, step: string, expected: readonly string[]): Problem[] {
  return (checkpointOf(reference, step)?.reconciled ?? []).flatMap((object) => {
    return conditionsOf(object)
      .filter(({ status, reason }) => status === 'False' && ERRORS.has(reason) && !expected.includes(reason))
      .map(({ reason, message }) => ({
        path: titleOf(object, reference.namespace),
        text: `${reason}: ${message}`,
      }));
  });
}

/** The explorer's last step creates each object again with its last spec, which gives the state to compare with. */
function tracesOfEdits(references: References, reference: Reference, last: string): Problem[] {
  const edited = checkpointOf(reference, last);
  if (!edited?.reconciled.some(({ metadata: { generation = 1 } }) => generation > 1)) return [];
  if (needsHelp(reference)) return [];
  const [first, second] = references.map((each) => comparable(checkpointOf(each, RECREATE)));
  const [one, other] = references.map((each) => comparable(checkpointOf(each, last)));
  const generated = changedFields(one, other);
  const actual = comparable(edited);
  const courseOf = (state: unknown): Course => [{ step: last, state: state as State }];
  // What a step has done to a child is not done to the new one.
  const roots = edited.reconciled.map((each) => titleOf(each, reference.namespace));
  const handled = reference.actions.flatMap(({ verb, title }) =>
    verb === 'patch' && title && !roots.includes(title) ? title : [],
  );
  return [
    ...differences(first, second, actual).filter(
      ({ path }) => !generated.includes(path) && !isAmong(handled, path),
    ),
    ...brokenRelations(courseOf(first), courseOf(second), courseOf(actual)),
  ];
}

/** Whether the object that was created again waits for the steps to play a part, such as that of a Job's pod. */
function needsHelp(reference: Reference): boolean {
  const isWaiting = (object: Stored): boolean =>
    conditionsOf(object).some(({ type, status }) => type.endsWith(READY) && status === 'False');
  return (
    reference.actions.some(({ verb }) => verb === 'finishJob' || verb === 'patchStatus') &&
    !!checkpointOf(reference, RECREATE)?.reconciled.some(isWaiting)
  );
}

function conditionsOf({ status }: Stored): readonly Condition[] {
  return (status as Partial<KeptStatus> | undefined)?.conditions ?? [];
}

/** A state without what tells how often its objects were edited. */
export function comparable(checkpoint: Checkpoint | undefined): unknown {
  return omit(checkpoint?.state, (path) => BOOKKEEPING.test(path));
}
