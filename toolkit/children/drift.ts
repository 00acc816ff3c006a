// Finds drift without comparing values. The API server records which fields our last apply owns, and whoever
// changes or removes one takes it from us. So a field that we still own is as we applied it, in whatever form
// the server or a webhook stores it, and what others have added is none of our business.
import { appliedFieldsOf } from '../cache/slim.js';
import { type Fields, isObject } from '../kinds/json.js';
import type { KubeObject } from '../kinds/resource.js';

/** A node of a FieldsV1 set. One with neither fields nor items is owned whole. */
interface Owned {
  readonly fields: Map<string, Owned>;
  /** The entries of a list, each with the value or the key fields that identify it. */
  readonly items: { readonly identity: unknown; readonly owned: Owned }[];
}

/** Ownership says nothing of order, which decides what runs first and which variable can use which. */
const ORDERED_LISTS = new Set(['initContainers', 'env']);

/** Children of one shape share one set. */
const parsedSets = new Map<string, Owned>();
const MAX_PARSED_SETS = 200;

/** The path of the first of these fields that someone has changed or removed since we applied it. */
export function lostField(live: KubeObject, wanted: Fields): string | undefined {
  const text = appliedFieldsOf(live);
  let owned = parsedSets.get(text);
  if (!owned) {
    if (parsedSets.size >= MAX_PARSED_SETS) parsedSets.clear();
    parsedSets.set(text, (owned = parse(JSON.parse(text) as Fields)));
  }
  return lostAmongFields(owned, wanted, live)?.slice(1);
}

function parse(node: Fields): Owned {
  const owned: Owned = { fields: new Map(), items: [] };
  for (const [key, child] of Object.entries(node)) {
    if (key.startsWith('f:')) owned.fields.set(key.slice(2), parse(child as Fields));
    else if (key !== '.')
      owned.items.push({ identity: JSON.parse(key.slice(2)), owned: parse(child as Fields) });
  }
  return owned;
}

/** Returns the path from here, which is empty for this very value. */
function lost(owned: Owned | undefined, wanted: unknown, live: unknown): string | undefined {
  if (wanted === undefined || wanted === null) return undefined;
  // Nobody owns an empty list whose entries are merged by key.
  if (!owned) return isEmptyList(wanted) && (live === undefined || isEmptyList(live)) ? undefined : '';
  if (Array.isArray(wanted)) return owned.items.length > 0 ? lostAmongItems(owned, wanted, live) : undefined;
  if (!isObject(wanted)) return undefined;
  if (owned.fields.size > 0) return lostAmongFields(owned, wanted, live);
  // An object that is owned whole looks the same as one whose every field has been taken.
  return contains(live, wanted) ? undefined : '';
}

function lostAmongFields(owned: Owned, wanted: Fields, live: unknown): string | undefined {
  for (const field of Object.keys(wanted)) {
    const path = lost(owned.fields.get(field), wanted[field], isObject(live) ? live[field] : undefined);
    if (path !== undefined) return `.${field}${path}`;
    if (ORDERED_LISTS.has(field) && isReordered(wanted[field], isObject(live) && live[field]))
      return `.${field}`;
  }
  return undefined;
}

function lostAmongItems({ items }: Owned, wanted: readonly unknown[], live: unknown): string | undefined {
  const unmatched = [...items];
  for (const [index, entry] of wanted.entries()) {
    // A key field that the entry leaves out, such as a port's protocol, has its default in the set.
    const at = unmatched.findIndex(({ identity }) =>
      isObject(identity) && isObject(entry)
        ? Object.keys(identity).every((key) => (entry[key] ?? identity[key]) === identity[key])
        : identity === entry,
    );
    const [item] = at < 0 ? [] : unmatched.splice(at, 1);
    const stored: unknown = Array.isArray(live)
      ? live.find((each) => contains(each, item?.identity))
      : undefined;
    const path = lost(item?.owned, entry, stored);
    if (path !== undefined) return `[${index}]${path}`;
  }
  return undefined;
}

function isReordered(wanted: unknown, live: unknown): boolean {
  if (!Array.isArray(wanted) || !Array.isArray(live)) return false;
  const nameOf = (entry: unknown): unknown => (isObject(entry) ? entry.name : undefined);
  const places = wanted.map((entry) => live.findIndex((each) => nameOf(each) === nameOf(entry)));
  return places.some((place, index) => place < (places[index - 1] ?? -1));
}

function contains(live: unknown, wanted: unknown): boolean {
  if (wanted === undefined || wanted === null) return true;
  if (!isObject(wanted)) return live === wanted || (live === undefined && !wanted);
  return Object.keys(wanted).every((field) =>
    contains(isObject(live) ? live[field] : undefined, wanted[field]),
  );
}

const isEmptyList = (value: unknown): boolean => Array.isArray(value) && value.length === 0;
