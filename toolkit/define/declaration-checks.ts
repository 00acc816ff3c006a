// The declarations that could never work, so that they fail at once and not in a cluster.
import { type Kind, idOf } from '../kinds/kind.js';
import { problemWithSelector } from '../kinds/label-selector.js';
import { isLabelKey, isNamespaceName } from '../kinds/names.js';
import { type Access, type ReadingOptions, expanded } from './access.js';
import type { Only } from './only.js';

interface Declared extends ReadingOptions {
  readonly name?: string;
  readonly owns?: readonly Kind[];
  readonly patches?: readonly Access<Kind>[];
  readonly deletes?: readonly Access<Kind>[];
  readonly only?: Only;
  readonly secondary?: boolean;
}

/** The compiler lets a misspelt one pass, and a field would then go that was meant to be retained. */
const ENTRY_OPTIONS = {
  reads: ['names'],
  selects: ['labels'],
  patches: ['status', 'retain', 'overwrite'],
  deletes: [],
};

export function checkDeclaration(kind: Kind, options: Declared): void {
  const beyondReach = options.owns?.find(({ scope }) => scope === 'Cluster' && kind.scope === 'Namespaced');
  if (beyondReach) {
    throw new Error(
      `A namespaced ${kind.kind} cannot own a cluster-scoped ${beyondReach.kind}. Give ${kind.kind} the scope Cluster.`,
    );
  }
  const problem =
    problemWithEntries(options) ??
    problemWithAccess(options) ??
    problemWithOnly(options) ??
    problemWithSecondary(options);
  if (problem) throw new Error(`The controller of ${kind.kind} ${problem}`);
}

function problemWithEntries(options: Declared): string | undefined {
  for (const [option, own] of Object.entries(ENTRY_OPTIONS)) {
    const known = ['kind', 'allNamespaces', ...own];
    const entries = expanded<unknown>(options[option as keyof typeof ENTRY_OPTIONS]);
    const unknown = entries.flatMap(Object.keys).find((key) => !known.includes(key));
    if (unknown) return `has ${unknown} in an entry of "${option}". Choose from ${known.join(', ')}.`;
  }
  return undefined;
}

function problemWithAccess({ reads, selects, patches, deletes }: Declared): string | undefined {
  // RBAC reads an empty list of names as every name.
  if (expanded(reads).some(({ names }) => names?.length === 0))
    return 'reads an empty list of names. Name an object, or drop it.';
  const selector = expanded(selects)
    .map(({ labels }) => problemWithSelector(labels))
    .find(Boolean);
  if (selector) return `has wrong labels under "selects". ${selector}`;
  for (const [option, entries] of Object.entries({ selects, patches, deletes })) {
    const ids = expanded<unknown>(entries).map(({ kind }) => idOf(kind));
    const twice = ids.find((id, index) => ids.indexOf(id) < index);
    if (twice) return `has ${twice} twice under "${option}". Keep one entry.`;
  }
  const readable = [...expanded(reads), ...expanded(selects)].map(({ kind }) => idOf(kind));
  const unread = expanded(deletes).find(({ kind }) => !readable.includes(idOf(kind)));
  return unread && `deletes only what it has read. Add ${unread.kind.kind} to "reads" or "selects".`;
}

function problemWithOnly({ only }: Declared): string | undefined {
  const keys = [only?.label, only?.annotation].filter((key) => key !== undefined);
  return only && !(keys.length === 1 && keys.every(isLabelKey))
    ? 'needs the key of one label or one annotation in "only", such as { label: "example.com/backup", value: "daily" }.'
    : undefined;
}

function problemWithSecondary({ secondary, name = '' }: Declared): string | undefined {
  return secondary && !(isNamespaceName(name) && /^[a-z]/.test(name))
    ? 'is secondary, so it needs a name. Use lowercase letters, digits and "-", starting with a letter.'
    : undefined;
}
