// A server-side apply fails on an object whose managedFields name a version that its CRD has lost. So each such entry is
// moved to the current version, with the fields that its own ones turn into.
import { isDeepStrictEqual } from 'node:util';
import { type FieldSet, type ManagedFields, union, writersOf } from '../cache/managed-fields.js';
import { withoutDefaults } from '../kinds/declared.js';
import { isMap } from '../kinds/json.js';
import type { Kind } from '../kinds/kind.js';
import { olderVersionsOf } from '../kinds/versions.js';
import { type Versioned, contentOf, convert } from './convert.js';

export function inCurrentVersion(
  kind: Kind,
  object: Versioned,
  isOld: (entry: ManagedFields) => boolean,
): ManagedFields[] {
  const byWriter = new Map<string, ManagedFields>();
  for (const entry of writersOf(object).map((each) => (isOld(each) ? moved(kind, object, each) : each))) {
    const id = [entry.manager, entry.operation, entry.subresource, entry.apiVersion].join();
    byWriter.set(id, { ...entry, fieldsV1: union(byWriter.get(id)?.fieldsV1, entry.fieldsV1) });
  }
  return [...byWriter.values()];
}

function moved(kind: Kind, object: Versioned, entry: ManagedFields): ManagedFields {
  const { apiVersion } = kind;
  const older = olderVersionsOf(kind).find((each) => each.kind.apiVersion === entry.apiVersion);
  // The operator writes a status whole, whoever owns its fields.
  if (!older?.up || entry.subresource === 'status') return { ...entry, apiVersion };
  const { 'f:metadata': metadata, ...content } = entry.fieldsV1 ?? {};
  try {
    const rest = without(convert(kind, object, older.kind.apiVersion), content) as Versioned;
    const [whole, left] = [object, convert(kind, rest, apiVersion)].map((each) =>
      contentOf(withoutDefaults(kind, each)),
    );
    return { ...entry, apiVersion, fieldsV1: { 'f:metadata': metadata, ...differing(whole, left) } };
  } catch {
    // Then only the fields that have kept their names are still this writer's.
    return { ...entry, apiVersion };
  }
}

/** A list counts as one field. */
function without(value: unknown, set: FieldSet): unknown {
  if (!isMap(value) || Object.keys(set).length === 0) return undefined;
  const fields = Object.entries(value).map(([name, inner]) => {
    const owned = set[`f:${name}`];
    return [name, owned ? without(inner, owned) : inner] as const;
  });
  return Object.fromEntries(fields.filter(([, inner]) => inner !== undefined));
}

function differing(whole: unknown, left: unknown): FieldSet {
  if (!isMap(whole)) return {};
  const rest = isMap(left) ? left : {};
  return Object.fromEntries(
    Object.entries(whole)
      .filter(([name, inner]) => !isDeepStrictEqual(inner, rest[name]))
      .map(([name, inner]) => [`f:${name}`, differing(inner, rest[name])]),
  );
}
