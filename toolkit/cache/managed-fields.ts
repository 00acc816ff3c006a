// `metadata.managedFields` is the API server's record of who has written which fields of an object.
import type { Step } from '../kinds/differences.js';
import type { KubeObject } from '../kinds/resource.js';

/** A tree of field paths in the FieldsV1 format: `f:name` is a field, and `.` is the node itself. */
export interface FieldSet {
  [member: string]: FieldSet | undefined;
}

/** One writer's entry. */
export interface ManagedFields {
  readonly manager: string;
  readonly operation: 'Apply' | 'Update';
  readonly apiVersion?: string;
  readonly subresource?: string;
  readonly time?: string;
  readonly fieldsV1?: FieldSet;
}

/** Of an object as the server gives it. A cached one has lost them. */
export function writersOf({ metadata }: KubeObject): readonly ManagedFields[] {
  const { managedFields } = metadata as { managedFields?: unknown };
  return Array.isArray(managedFields) ? (managedFields as ManagedFields[]) : [];
}

/** Whether the set has this field, or one that holds it whole. */
export function ownsField(set: FieldSet | undefined, [step, ...rest]: readonly Step[]): boolean {
  if (!set || step === undefined) return !!set;
  const members = Object.keys(set);
  if (members.length === 0) return true;
  if (typeof step === 'string') return ownsField(set[`f:${step}`], rest);
  // The server may know an item by another key than its name, as it does a port.
  const isItem = (member: string): boolean =>
    typeof step === 'number' ||
    !member.includes(`"${step.key}":`) ||
    member.includes(`"${step.key}":${JSON.stringify(step.value)}`);
  return members.some((member) => member !== '.' && isItem(member) && ownsField(set[member], rest));
}

/** Who has set this field. Several share one only while they agree on its value, so then it is the latest. */
export function writerOf(entries: readonly ManagedFields[], path: readonly Step[]): string | undefined {
  return entries
    .filter(({ fieldsV1 }) => ownsField(fieldsV1, path))
    .sort((a, b) => (b.time ?? '').localeCompare(a.time ?? ''))[0]?.manager;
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
