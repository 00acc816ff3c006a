// What a write makes of an object, worked out with no API server. It knows no built-in defaults.
import { randomUUID } from 'node:crypto';
import type { Write } from '../cache/cluster.js';
import { type ManagedFields, writersOf } from '../cache/managed-fields.js';
import { timestamp } from '../controller/conditions.js';
import { itemKeyOf } from '../kinds/differences.js';
import { type Fields, isMap } from '../kinds/json.js';
import type { KubeObject } from '../kinds/resource.js';
import { withDefaults } from '../kinds/declared.js';
import { checkConflicts, fieldSetOf, withoutFields } from './field-sets.js';

/** An object with all its fields, and with `managedFields` as the API server gives them. */
export type Stored = KubeObject & Fields;

/** A write that leaves an object. */
export type Edit = Exclude<Write, { verb: 'delete' | 'try' }>;

export function editedBy(write: Edit, current: Stored | undefined, manager: string): Stored {
  const { kind } = write.view;
  const edited = edit(write, current ?? blank(write), manager);
  return withDefaults(kind, { ...edited, apiVersion: kind.apiVersion, kind: kind.kind });
}

function blank({ name: { name, namespace }, view, body }: Edit): Stored {
  const generation = 'spec' in body || view.kind.hasConditions ? 1 : undefined;
  const metadata = { name, namespace, uid: randomUUID(), creationTimestamp: timestamp(), generation };
  return { metadata: { ...metadata, resourceVersion: '' } };
}

function edit(write: Edit, current: Stored, manager: string): Stored {
  const body = write.body as Fields;
  switch (write.verb) {
    case 'create':
    case 'apply': {
      const metadata = { ...current.metadata, ...(body.metadata as object), namespace: write.name.namespace };
      return withWriter({ ...body, status: current.status, metadata }, manager, body);
    }
    case 'share': {
      const { manager: sharer, subresource, mode } = write;
      const isOurs = (entry: ManagedFields): boolean =>
        entry.manager === sharer && entry.subresource === subresource;
      const kept = writersOf(current).flatMap((entry) => (isOurs(entry) ? [] : entry.fieldsV1));
      const rest = withoutFields(current, writersOf(current).find(isOurs)?.fieldsV1, [{}, ...kept]);
      const shared = merged(rest, body, true) as Stored;
      if (mode !== 'force') checkConflicts(current, shared, sharer);
      return withWriter(shared, sharer, body, subresource);
    }
    case 'patch':
      return merged(current, body) as Stored;
    case 'set':
      return Object.fromEntries(
        Object.entries({ ...current, ...body }).filter(([, value]) => value !== null),
      ) as Stored;
    case 'status':
      return { ...current, status: body };
  }
}

/** A JSON merge patch. With `byItem`, lists whose items have names are merged too, as in a server-side apply. */
export function merged(current: unknown, patch: unknown, byItem = false): unknown {
  if (byItem && Array.isArray(current) && Array.isArray(patch)) {
    const key = itemKeyOf(current, patch);
    if (!key) return patch;
    const byName = (list: Fields[]): Fields =>
      Object.fromEntries(list.map((item) => [`=${item[key] as string}`, item]));
    return Object.values(merged(byName(current as Fields[]), byName(patch as Fields[]), true) as Fields);
  }
  if (!isMap(patch)) return patch;
  const fields = new Map(Object.entries(isMap(current) ? current : {}));
  for (const [field, value] of Object.entries(patch)) {
    if (value === null) fields.delete(field);
    else if (value !== undefined) fields.set(field, merged(fields.get(field), value, byItem));
  }
  return Object.fromEntries(fields);
}

/** The toolkit finds drift by who owns a field, so an apply has to leave that record. */
function withWriter(object: Stored, manager: string, applied: Fields, subresource?: string): Stored {
  const others = writersOf(object).filter(
    (each) => each.manager !== manager || each.subresource !== subresource,
  );
  const entry: ManagedFields = { manager, operation: 'Apply', subresource, fieldsV1: fieldSetOf(applied) };
  const managedFields = Object.keys(applied).length > 0 ? [...others, entry] : others;
  return { ...object, metadata: { ...object.metadata, ...{ managedFields } } };
}
