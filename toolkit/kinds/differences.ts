// Says in which fields two versions of an object differ.
import { type Fields, isMap } from './json.js';

/** A field of a map, a place in a list, or the item of a list that has this value under this key. */
export type Step = string | number | { readonly key: string; readonly value: string };

export interface Difference {
  readonly path: readonly Step[];
  /** Undefined where the field is absent. */
  readonly before: unknown;
  readonly after: unknown;
}

/** The fields by which the items of a list are told apart: those of containers, and those of conditions. */
const ITEM_KEYS = ['name', 'type'];

/** The rest of the metadata changes with every write, or never. */
const METADATA = ['labels', 'annotations', 'ownerReferences', 'finalizers', 'deletionTimestamp'];

/** An absent object counts as an empty one. Items in a list may lack their kind, so that is not compared. */
export function differencesOf(before: object | undefined, after: object | undefined): Iterable<Difference> {
  return between(comparable(before as Fields), comparable(after as Fields), []);
}

/** Such as `spec.containers[name=web].image` or `metadata.labels["example.com/team"]`. */
export function pathText(path: readonly Step[]): string {
  const textOf = (step: Step): string => {
    if (typeof step === 'string') return /^[\w-]+$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`;
    return typeof step === 'number' ? `[${step}]` : `[${step.key}=${step.value}]`;
  };
  return path.map(textOf).join('').replace(/^\./, '');
}

/** The field that names each item of each of these lists, if there is one. */
export function itemKeyOf(...lists: readonly (readonly unknown[])[]): string | undefined {
  const names = (key: string, list: readonly unknown[]): boolean =>
    list.every((item) => isMap(item) && typeof item[key] === 'string') &&
    new Set(list.map((item) => (item as Fields)[key])).size === list.length;
  return ITEM_KEYS.find((key) => lists.every((list) => names(key, list)));
}

function comparable({ metadata, ...content }: Fields = {}): Fields {
  const kept = Object.fromEntries(
    METADATA.map((field) => [field, (metadata as Fields | undefined)?.[field]]),
  );
  return { metadata: kept, ...content, apiVersion: undefined, kind: undefined };
}

function* between(before: unknown, after: unknown, path: readonly Step[]): Generator<Difference, void, void> {
  if (before === after) return;
  const [from, to] = [before ?? undefined, after ?? undefined];
  if (Array.isArray(from ?? []) && Array.isArray(to ?? [])) {
    yield* betweenLists((from ?? []) as unknown[], (to ?? []) as unknown[], path);
  } else if (isMap(from ?? {}) && isMap(to ?? {})) {
    const fields = Object.keys({ ...from, ...to });
    // An empty map can mean something, as `emptyDir: {}` does.
    if (fields.length === 0 && !(from && to) && path[0] !== 'metadata')
      yield { path, before: from, after: to };
    for (const field of fields) yield* between(fieldOf(from, field), fieldOf(to, field), [...path, field]);
  } else {
    yield { path, before: from, after: to };
  }
}

function* betweenLists(
  before: unknown[],
  after: unknown[],
  path: readonly Step[],
): Generator<Difference, void, void> {
  const key = itemKeyOf(before, after);
  const whole = {
    path,
    before: before.length > 0 ? before : undefined,
    after: after.length > 0 ? after : undefined,
  };
  if (!key) {
    if (before.length !== after.length) return yield whole;
    for (const [index, item] of after.entries()) yield* between(before[index], item, [...path, index]);
    return;
  }
  const byName = (list: unknown[]): Map<string, unknown> =>
    new Map(list.map((item) => [fieldOf(item, key) as string, item]));
  const [from, to] = [byName(before), byName(after)];
  const inBoth = (items: typeof from): string =>
    [...items.keys()].filter((name) => from.has(name) && to.has(name)).join();
  // The order of variables and init containers matters. That of conditions does not.
  if (key === 'name' && inBoth(from) !== inBoth(to)) return yield whole;
  for (const value of new Set([...from.keys(), ...to.keys()])) {
    const [old, item, inner] = [from.get(value), to.get(value), [...path, { key, value }]];
    if (old && item) yield* between(old, item, inner);
    else yield { path: inner, before: old, after: item };
  }
}

const fieldOf = (map: unknown, field: string): unknown =>
  map && Object.hasOwn(map, field) ? (map as Fields)[field] : undefined;
