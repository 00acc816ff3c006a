// What people should know of a plan that is neither a change nor a problem.
import { keyOf } from '../kinds/resource.js';
import type { Rehearsal } from '../simulation/rehearsal.js';
import type { CrdState } from './crds.js';
import type { DryRun } from './dry-run.js';
import type { PlannedChange } from './protocol.js';

/** The Events that say something which no change or problem does. */
const NOTEWORTHY = ['ValueRegenerated', 'FieldsLeft', 'UndeclaredField'];

interface Findings {
  readonly crds: ReadonlyMap<string, CrdState>;
  readonly server: DryRun;
  readonly rehearsal: Rehearsal;
  readonly changes: readonly PlannedChange[];
}

export function notesOn({ crds, server: { misfits }, rehearsal, changes }: Findings): string[] {
  const paused = rehearsal.controllers.reduce((sum, { controller }) => sum + controller.pausedCount, 0);
  const [misfit] = misfits;
  const notes = [
    ...[...crds].map(
      ([kind, { servedAs }]) =>
        `The cluster's CRD of ${kind} is ${servedAs ? 'outdated' : 'missing'}. The plan assumes the project's.`,
    ),
    misfit &&
      `Live objects that the project's schema refuses: ${misfits.size}, such as the ${misfit.join('. ')}`,
    paused > 0 && `Paused objects: ${paused}. What a resume would write is not in the plan.`,
    ...changes
      .filter(({ fields }) =>
        fields.some(
          ({ path, before }) => before && /^spec\.volumeClaimTemplates(\[\d+]\.metadata\.name)?$/.test(path),
        ),
      )
      .map(
        (change) =>
          `The StatefulSet ${keyOf(change)} gets other claims, which start empty. Its old ones stay, unused.`,
      ),
    ...rehearsal.events
      .filter(({ reason }) => NOTEWORTHY.includes(reason))
      .map(
        ({ resource, object, message }) =>
          `${resource.kind} ${keyOf(object.metadata).replace(/^\//, '')}: ${message}`,
      ),
  ];
  return [...new Set(notes.filter((note) => typeof note === 'string'))];
}
