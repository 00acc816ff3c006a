// `plan -f`: puts a user's objects into the dry run, before any pass has looked at them.
import { writersOf } from '../cache/managed-fields.js';
import { inStoredForm } from '../children/manifests.js';
import { withReplicasOf } from '../children/steps.js';
import { ApiError, SetupError, messageOf } from '../client/errors.js';
import { kinds } from '../kinds/built-in.js';
import { type Fields, isMap } from '../kinds/json.js';
import { type Kind, type ManifestOf, groupOf, idOf } from '../kinds/kind.js';
import { problemWithObject, withDefaults } from '../kinds/declared.js';
import { inAllVersions } from '../kinds/versions.js';
import type { Stored } from '../simulation/local-writes.js';
import { type Entry, entryId } from '../simulation/memory-server.js';
import { type Versioned, convert } from '../versions/convert.js';
import type { DryRun } from './dry-run.js';
import type { PlanRequest } from './protocol.js';

/** The field manager of these writes. */
export const AUTHOR = 'kubectl';

const NOT_CONTENT = ['apiVersion', 'kind', 'metadata', 'status'];

/** Resolves to the entries of the objects whose kinds the operator uses. Throws if the API server refuses one. */
export async function applyFiles(
  server: DryRun,
  used: readonly Kind[],
  request: PlanRequest,
): Promise<Entry[]> {
  const applied = new Map<string, Entry>();
  const isNamespace = ([, { kind }]: PlanRequest['files'][number]): number => Number(kind === 'Namespace');
  for (const [file, manifest] of request.files.toSorted((a, b) => isNamespace(b) - isNamespace(a))) {
    const { name, namespace } = isMap(manifest.metadata) ? manifest.metadata : ({} as Fields);
    try {
      const kind = kindOf(manifest, used);
      if (!kind) continue;
      if (typeof name !== 'string' || !name) throw new Error('It has no metadata.name. Give it one.');
      const entry = await server.entryOf({
        kind,
        name: { name, namespace: namespaceFor(kind, namespace, request) },
      });
      if (applied.has(entryId(entry))) throw new Error('It is given twice. Remove one of the two.');
      applied.set(entryId(entry), entry);
      await apply(server, entry, inCurrentVersion(entry, manifest));
    } catch (error) {
      const what = `${String(manifest.kind)} ${JSON.stringify(name) ?? 'with no name'}`;
      throw new SetupError(`Cannot apply the ${what} in ${file}. ${reasonOf(error)}`);
    }
  }
  return [...applied.values()];
}

/** For an unknown field in a patch, the API server quotes the whole object first, and the rest goes with the quote. */
function reasonOf(error: unknown): string {
  const unknown =
    error instanceof ApiError && /unknown field "[^"]*"(?!.*unknown field)/.exec(error.status.message ?? '');
  return unknown ? `It has the ${unknown[0]}. Correct or remove it.` : messageOf(error);
}

/** The fields that an older version cannot hold stay as they are, as they do when it is applied. */
function inCurrentVersion({ kind, current }: Entry, manifest: Fields): ManifestOf<Kind> {
  const older = inAllVersions(kind).find((each) => each !== kind && each.apiVersion === manifest.apiVersion);
  const problem = older && problemWithObject(older, manifest);
  if (problem) throw new Error(problem);
  if (!older) return manifest as unknown as ManifestOf<Kind>;
  const given = withDefaults(older, manifest) as Versioned;
  const live = current && convert(kind, { ...current, apiVersion: kind.apiVersion }, older.apiVersion);
  const annotations = { ...live?.metadata.annotations, ...given.metadata.annotations };
  return convert(
    kind,
    { ...given, metadata: { ...given.metadata, annotations } },
    kind.apiVersion,
  ) as unknown as ManifestOf<Kind>;
}

/** Undefined for a kind that is no business of the operator's. */
function kindOf({ apiVersion, kind }: Fields, used: readonly Kind[]): Kind | undefined {
  if (typeof apiVersion !== 'string' || typeof kind !== 'string')
    throw new Error('It has no apiVersion or no kind. Give it both.');
  const found = [...used, kinds.Namespace].find((each) =>
    inAllVersions(each).some((one) => idOf(one) === idOf({ apiVersion, kind })),
  );
  // To skip a misspelt one would plan no change for it.
  const group = groupOf({ apiVersion, kind });
  const near = used.filter((each) => each.hasConditions && (groupOf(each) === group || each.kind === kind));
  if (found || near.length === 0) return found;
  const choices = new Set(near.map((each) => `${each.kind} of ${each.apiVersion}`));
  throw new Error(`The operator uses no ${kind} of ${apiVersion}. It has: ${[...choices].join(', ')}.`);
}

function namespaceFor(
  { scope }: Kind,
  stated: unknown,
  { namespace, defaultNamespace }: PlanRequest,
): string {
  if (scope === 'Cluster') return '';
  const home = stated || defaultNamespace;
  if (typeof home !== 'string') throw new Error('Its namespace is not text. Put it in quotes.');
  if (namespace && home !== namespace)
    throw new Error(`It is in ${home}, but -n says ${namespace}. Leave -n out.`);
  return home;
}

async function apply(server: DryRun, entry: Entry, given: ManifestOf<Kind>): Promise<void> {
  const { kind, name, current: seen } = entry;
  const target = { view: { kind, role: 'read' }, name } as const;
  const manifest = kind.kind === 'Secret' && kind.apiVersion === 'v1' ? inStoredForm(given) : given;
  const { labels, annotations } = manifest.metadata;
  const content = contentOf(manifest);
  if (!seen) {
    const metadata = { name: name.name, labels, annotations };
    const body = { apiVersion: kind.apiVersion, kind: kind.kind, metadata, ...content };
    return void (await server.write({ ...target, verb: 'create', body }, AUTHOR));
  }
  // What the file leaves out goes, as it does when the same author applies it again.
  const removed = Object.keys(contentOf(seen)).map((field): [string, null] => [field, null]);
  const isScaled = writersOf(seen).some(({ subresource }) => subresource === 'scale');
  const body = { ...Object.fromEntries(removed), ...(isScaled ? withReplicasOf(seen, content) : content) };
  const edited = (await server.write({ ...target, verb: 'set', seen, body }, AUTHOR)) as Stored;
  // Other tools keep labels and annotations on the same object, so those stay.
  const metadata = { labels: labels ?? undefined, annotations: annotations ?? undefined };
  if (labels || annotations)
    await server.write({ ...target, verb: 'patch', seen: edited, body: { metadata } }, AUTHOR);
}

const contentOf = (object: object): Fields =>
  Object.fromEntries(Object.entries(object).filter(([field]) => !NOT_CONTENT.includes(field)));
