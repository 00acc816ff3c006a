// `metadata.managedFields` is the API server's record of who has written which fields of an object.

/** A tree of field paths in the FieldsV1 format: `f:name` is a field, and `.` is the node itself. */
export interface FieldSet {
  [member: string]: FieldSet | undefined;
}

/** One writer's entry. */
export interface ManagedFields {
  readonly manager: string;
  readonly operation: 'Apply' | 'Update';
  readonly subresource?: string;
  readonly time?: string;
  readonly fieldsV1?: FieldSet;
}

export function union(a: FieldSet | undefined, b: FieldSet | undefined): FieldSet {
  if (!a || !b) return a ?? b ?? {};
  const members = Object.keys({ ...a, ...b });
  // A leaf stands for the node itself, which has to be said once the node has children.
  const wasLeaf = members.length > 0 && [a, b].some((set) => Object.keys(set).length === 0);
  return Object.fromEntries([
    ...(wasLeaf ? [['.', {}] as const] : []),
    ...members.map((member) => [member, union(a[member], b[member])] as const),
  ]);
}

/**
 * What a manager has come to own by a plain patch. The server keeps that apart from what the same manager has
 * applied, so no apply of its own removes it. Metadata is left out: a child can be an owner too, with a finalizer.
 */
export function strayFieldsOf(entry: ManagedFields, manager: string | undefined): FieldSet | undefined {
  if (entry.manager !== manager || entry.operation !== 'Update' || entry.subresource) return undefined;
  const members = Object.entries(entry.fieldsV1 ?? {}).filter(([member]) => member !== 'f:metadata');
  return members.length > 0 ? Object.fromEntries(members) : undefined;
}

/** The entries with the manager's stray fields counted as applied, so that its next apply decides about them. */
export function withStraysApplied(entries: readonly ManagedFields[], manager: string): ManagedFields[] {
  const stray = entries.find((entry) => strayFieldsOf(entry, manager));
  if (!stray) return [...entries];
  const applied = entries.find((entry) => entry.manager === manager && entry.operation === 'Apply');
  const metadata = stray.fieldsV1?.['f:metadata'];
  return [
    ...entries.filter((entry) => entry !== stray && entry !== applied),
    ...(metadata ? [{ ...stray, fieldsV1: { 'f:metadata': metadata } }] : []),
    { ...stray, operation: 'Apply', fieldsV1: union(applied?.fieldsV1, strayFieldsOf(stray, manager)) },
  ];
}
