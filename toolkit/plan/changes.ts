// Compares each object that was written with what it was before, and says what that means for people.
import { ownsField, writersOf } from '../cache/managed-fields.js';
import { at } from '../children/child.js';
import { dataOf } from '../children/generated.js';
import { holdsData } from '../children/room.js';
import { type Difference, differencesOf, pathText } from '../kinds/differences.js';
import { isMap } from '../kinds/json.js';
import { type Kind, idOf } from '../kinds/kind.js';
import { amountOf } from '../kinds/quantity.js';
import { type ObjectName, nameOf } from '../kinds/resource.js';
import type { Stored } from '../simulation/local-writes.js';
import { type Entry, entryId } from '../simulation/memory-server.js';
import { REDACTED, Secrets } from '../telemetry/secrets.js';
import type { DryRun, Notes } from './dry-run.js';
import type { Authorship } from './passes.js';
import type { Effect, ObjectRef, PlannedChange } from './protocol.js';

const WORKLOADS = ['Deployment', 'StatefulSet', 'DaemonSet'].map((kind) => `apps/v1/${kind}`);

/** These change along with other fields, and are shown only where there is no other. */
const BOOKKEEPING = /(\/content-hash"\]|\.observedGeneration|\.lastTransitionTime)$/;

/** It holds a whole earlier manifest, with a Secret's values. */
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

export const refTo = ({ apiVersion, kind }: Kind, { namespace, name }: ObjectName): ObjectRef => ({
  apiVersion,
  kind,
  namespace,
  name,
});

/** Passes run at the same time, so the order of their writes is chance. Each object comes before its children. */
const placeOf = (change: PlannedChange): string =>
  [change.for ?? change, change]
    .map(idOfRef)
    .join(!change.for || idOfRef(change.for) === idOfRef(change) ? ' 0' : ' 1');

export const idOfRef = ({ namespace, name, kind, apiVersion }: ObjectRef): string =>
  [namespace, kind, name, apiVersion].join(' ');

const isSecret = ({ kind }: Entry): boolean => idOf(kind) === 'v1/Secret';

/** @param authors by `entryId` */
export function changesIn(
  server: DryRun,
  authors: ReadonlyMap<string, Authorship>,
  maskIn: (text: string, namespace: string) => string,
  ofSettings: Secrets,
): PlannedChange[] {
  const authorOf = (entry: Entry | undefined): Authorship | undefined =>
    entry && (authors.get(entryId(entry)) ?? authorOf(entry.wentWith));
  const written = [...server.entries.values()].filter(({ original, current }) => original !== current);
  // A pass has seen only the new values of a Secret that a file changes.
  const replaced = new Secrets();
  for (const entry of written) if (isSecret(entry) && !authorOf(entry)) replaced.add(dataOf(entry.original));

  const changes = written.map((entry): PlannedChange => {
    const { kind, name, original, current, wentWith } = entry;
    const [author, notes] = [authorOf(entry), server.notes.get(entry)];
    const action = !original
      ? 'create'
      : !current
        ? 'delete'
        : current.metadata.uid === original.metadata.uid
          ? 'update'
          : 'replace';
    const differences = action === 'delete' ? [] : differencesFor(entry, action, notes);
    const mask = (text: string): string =>
      ofSettings.mask(
        [...(author?.masks ?? [])].reduce(
          (rest, each) => each(rest),
          maskIn(replaced.mask(text), name.namespace),
        ),
      );
    const why = wentWith ? `it goes with the ${wentWith.kind.kind} ${wentWith.name.name}` : author?.why;
    const goes = action === 'delete' || action === 'replace';
    return {
      action,
      ...refTo(kind, name),
      for: author ? refTo(author.subject.controller.heads.kind, nameOf(author.subject.key)) : null,
      effects: effectsOf(entry, action, differences),
      fields: differences.map((difference) => shown(difference, isSecret(entry), mask)),
      reason: goes
        ? why && mask(why)
        : entry.wasStopped && differences.length === 0
          ? 'it is scaled to 0 and back'
          : undefined,
      unchecked: action === 'delete' ? undefined : notes?.unchecked && mask(notes.unchecked),
    };
  });
  return changes
    .sort((a, b) => (placeOf(a) < placeOf(b) ? -1 : 1))
    .filter(({ action, fields, effects }) => action !== 'update' || fields.length + effects.length > 0);
}

function differencesFor(
  { kind, original, current }: Entry,
  action: PlannedChange['action'],
  notes?: Notes,
): Difference[] {
  // A new object is shown as its manifest, without the defaults and the names that the API server adds.
  const after =
    action === 'update'
      ? current
      : { ...notes?.manifest, status: action === 'create' ? current?.status : undefined };
  const wasApplied = (path: Difference['path']): boolean =>
    writersOf(original as Stored).some(
      ({ operation, fieldsV1 }) => operation === 'Apply' && ownsField(fieldsV1, path),
    );
  // The status of any other kind is only what the plan assumes.
  const hasOwnStatus =
    kind.hasConditions || [...(notes?.layers.keys() ?? [])].some((layer) => layer.endsWith(' status'));
  const all = [...differencesOf(original, after)].filter(
    ({ path, before, after: value }) =>
      !path.includes(LAST_APPLIED) &&
      !(action === 'replace' && isOnlyInStoredForm({ path, before, after: value })) &&
      (path[0] !== 'status' || hasOwnStatus) &&
      (action !== 'create' || path[1] !== 'ownerReferences') &&
      (action !== 'replace' || value !== undefined || (path[0] !== 'status' && wasApplied(path))),
  );
  const telling = all.filter(({ path }) => !BOOKKEEPING.test(pathText(path)));
  return telling.length > 0 || action !== 'update' ? telling : all;
}

/** A replacement is known only by its manifest, which the API server has not yet given its own form. */
function isOnlyInStoredForm({ path, before, after }: Difference): boolean {
  if (after === undefined)
    return /volumeClaimTemplates\[\d+]\.(apiVersion|kind|status|spec\.volumeMode)/.test(pathText(path));
  return path.includes('resources') && amountOf(before) !== undefined && amountOf(before) === amountOf(after);
}

function effectsOf(
  entry: Entry,
  action: PlannedChange['action'],
  differences: readonly Difference[],
): Effect[] {
  const { kind, original, current } = entry;
  const effects: Record<Effect, unknown> = {
    restarts: original && current && restarts(entry, differences),
    runs:
      idOf(kind) === 'batch/v1/Job' &&
      current &&
      !at(current, ['spec', 'suspend']) &&
      (action !== 'update' || at(original, ['spec', 'suspend'])),
    destroys: original && destroys(entry),
  };
  return (Object.keys(effects) as Effect[]).filter((effect) => effects[effect]);
}

function restarts(
  { kind, original, current, wasStopped }: Entry,
  differences: readonly Difference[],
): boolean {
  const differsIn = (...start: string[]): boolean =>
    differences.some(({ path }) => start.every((step, index) => path[index] === step));
  if (idOf(kind) === 'v1/Pod') return !!wasStopped || differsIn('spec', 'containers');
  if (!WORKLOADS.includes(idOf(kind)) || [original, current].some((each) => replicasOf(each) === 0))
    return false;
  const waits =
    at(current, ['spec', 'paused']) || at<string>(current, ['spec', 'updateStrategy', 'type']) === 'OnDelete';
  return !!wasStopped || (differsIn('spec', 'template') && !waits);
}

function destroys(entry: Entry): boolean {
  const { kind, current, deleted } = entry;
  const live = entry.original as Stored;
  // A Secret that is made again keeps its generated values.
  if (isSecret(entry)) return !current;
  if (deleted) return holdsData({ view: { kind, role: 'child' }, live: deleted });
  const whenScaled = at<string>(current, ['spec', 'persistentVolumeClaimRetentionPolicy', 'whenScaled']);
  return whenScaled === 'Delete' && replicasOf(current) < replicasOf(live);
}

const replicasOf = (workload: Stored | undefined): number => at<number>(workload, ['spec', 'replicas']) ?? 1;

function shown(
  { path, before, after }: Difference,
  isOfSecret: boolean,
  mask: (text: string) => string,
): PlannedChange['fields'][number] {
  const masked = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(masked);
    if (!isMap(value)) return typeof value === 'string' ? mask(value) : value;
    return Object.fromEntries(Object.entries(value).map(([field, inner]) => [field, masked(inner)]));
  };
  const hidden = (value: unknown): unknown => (value === undefined ? undefined : REDACTED);
  const text = mask(pathText(path));
  if (isOfSecret && (path[0] === 'data' || path[0] === 'stringData'))
    return { path: text, before: hidden(before), after: hidden(after) };
  // Where the new value holds a secret, the old one holds the secret before it, which no pass has seen.
  const holdsSecret = JSON.stringify(masked(after)) !== JSON.stringify(after);
  return { path: text, before: holdsSecret ? hidden(before) : masked(before), after: masked(after) };
}
