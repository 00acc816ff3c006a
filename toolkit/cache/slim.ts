// A cache holds tens of thousands of objects, so each is cut down to what controllers read.
import { type Only, isServed } from '../define/only.js';
import type { KubeObject } from '../kinds/resource.js';
import { type FieldSet, type ManagedFields, strayFieldsOf, union } from './managed-fields.js';

export interface Retention {
  /** The annotations to keep. */
  readonly annotations: ReadonlySet<string>;
  /** Keeps the set of fields that this manager has applied and still owns. */
  readonly appliedBy?: string;
  /** Keeps the set of status fields that writers other than this manager own. */
  readonly statusBy?: string;
  /** Keeps no more than the metadata of an object that this manager's controller does not serve. */
  readonly only?: Only;
}

interface RawMetadata {
  namespace?: string;
  annotations?: Record<string, string>;
  managedFields?: ManagedFields[] | string;
  /** Ours, and set only where true. */
  hasStrayFields?: boolean;
  /** Ours, and set only where there are any. */
  patchedBy?: string[];
}

/** Most of an object's text, such as its API version, messages and owner, also occurs in its neighbours. */
const recentStrings = new Map<string, string>();
const MAX_RECENT_STRINGS = 2000;
const MAX_SHARED_LENGTH = 4000;

/** Works in place. Doing it again changes nothing. */
export function slim<T extends KubeObject>(object: T, retention: Retention): T {
  const { annotations, appliedBy, statusBy, only } = retention;
  const metadata = object.metadata as RawMetadata;
  metadata.namespace ??= '';
  // Fields are overwritten, since `delete` would move the object to V8's slower and larger dictionary form.
  const entries = metadata.managedFields;
  if (Array.isArray(entries)) {
    metadata.managedFields = statusBy ? foreignStatusIn(entries, statusBy) : appliedIn(entries, appliedBy);
    if (entries.some((entry) => strayFieldsOf(entry, appliedBy))) metadata.hasStrayFields = true;
    // Only the field manager of a patch has a slash.
    const patches = entries.filter(
      ({ operation, manager }) => operation === 'Apply' && manager.includes('/'),
    );
    if (patches.length > 0) metadata.patchedBy = patches.map(({ manager }) => manager);
  }
  if (metadata.annotations) {
    metadata.annotations = Object.fromEntries(
      Object.entries(metadata.annotations).filter(([key]) => annotations.has(key)),
    );
  }
  const kept = isServed(object, only, statusBy ?? '') ? object : ({ metadata: object.metadata } as T);
  shareStrings(kept);
  return kept;
}

/** Of a slimmed object: the fields that the operator owns, as JSON in the API server's FieldsV1 format. */
export function appliedFieldsOf({ metadata }: KubeObject): string {
  const { managedFields } = metadata as RawMetadata;
  return typeof managedFields === 'string' ? managedFields : '{}';
}

/** Of a slimmed child: whether the operator owns fields that its next apply would not remove. */
export function hasStrayFields({ metadata }: KubeObject): boolean {
  return (metadata as RawMetadata).hasStrayFields ?? false;
}

/** Of a slimmed object: the field managers of the owners that have patched it. */
export function patchersOf({ metadata }: KubeObject): string[] | undefined {
  return (metadata as RawMetadata).patchedBy;
}

/** Of a slimmed object that is reconciled: the fields of its status that others own. */
export function foreignStatusOf({ metadata }: KubeObject): FieldSet | undefined {
  const { managedFields } = metadata as RawMetadata;
  return typeof managedFields === 'string' ? (JSON.parse(managedFields) as FieldSet) : undefined;
}

function foreignStatusIn(entries: readonly ManagedFields[], us: string): string | undefined {
  const sets = entries.flatMap(({ manager, fieldsV1 }) => (manager !== us && fieldsV1?.['f:status']) || []);
  return sets.length > 0 ? JSON.stringify(sets.reduce(union)) : undefined;
}

function appliedIn(entries: readonly ManagedFields[], manager: string | undefined): string | undefined {
  const fields = entries.find((entry) => entry.manager === manager && entry.operation === 'Apply')?.fieldsV1;
  // Without the owner's uid, the text is the same for every child of one shape, and is held once.
  if (fields?.['f:metadata']) fields['f:metadata']['f:ownerReferences'] = undefined;
  return fields && JSON.stringify(fields);
}

function shareStrings(object: object): void {
  const fields = object as Record<string, unknown>;
  for (const name of Object.keys(fields)) {
    const value = fields[name];
    if (typeof value === 'object' && value) shareStrings(value);
    // JSON.parse already shares the shortest ones.
    else if (typeof value === 'string' && value.length > 10 && value.length <= MAX_SHARED_LENGTH)
      fields[name] = shared(value);
  }
}

function shared(text: string): string {
  const known = recentStrings.get(text);
  if (known !== undefined) return known;
  if (recentStrings.size >= MAX_RECENT_STRINGS) recentStrings.clear();
  recentStrings.set(text, text);
  return text;
}
