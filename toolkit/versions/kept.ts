// What a conversion cannot carry travels in annotations, and is put back by the conversion the other way.
import { isDeepStrictEqual } from 'node:util';
import { itemKeyOf } from '../kinds/differences.js';
import { type Fields, isMap } from '../kinds/json.js';

/** The parts of an object that a round trip changes: as they are, and as they would come back. */
export interface Kept {
  readonly value?: unknown;
  readonly seen?: unknown;
}

export const own = (map: unknown, field: string): unknown =>
  isMap(map) && Object.hasOwn(map, field) ? map[field] : undefined;

export function lostOnTheWay(value: unknown, seen: unknown): Kept | undefined {
  if (isDeepStrictEqual(value, seen)) return undefined;
  if (!isMap(value) || !isMap(seen)) return { value, seen };
  const lost = Object.keys({ ...value, ...seen }).map(
    (field) => [field, lostOnTheWay(own(value, field), own(seen, field))] as const,
  );
  const part = (side: keyof Kept): Fields =>
    Object.fromEntries(lost.map(([field, kept]) => [field, kept?.[side]]));
  return { value: part('value'), seen: part('seen') };
}

/** `now` with the kept parts back in it. Where a client has changed something meanwhile, its change counts. */
export function restored(now: unknown, { value, seen }: Kept): unknown {
  if (isDeepStrictEqual(now, seen)) return value;
  if (isMap(now) && isMap(value) && isMap(seen)) {
    const fields = Object.keys({ ...now, ...value }).map((field) => {
      const kept = { value: own(value, field), seen: own(seen, field) };
      return [field, restored(own(now, field), kept)] as const;
    });
    return Object.fromEntries(fields.filter(([, inner]) => inner !== undefined));
  }
  if (!Array.isArray(now) || !Array.isArray(value) || !Array.isArray(seen)) return now;
  return restoredItems(now, value, seen);
}

/** An item is known by its name. Else it is known by being unchanged, by a text that only it has, or by its place. */
function restoredItems(now: unknown[], value: unknown[], seen: unknown[]): unknown[] {
  // The older version has fewer items, such as only the first. The others follow whatever it has now.
  if (value.length !== seen.length)
    return [
      ...now,
      ...value.slice(seen.length).filter((item) => !now.some((each) => isDeepStrictEqual(each, item))),
    ];
  const key = itemKeyOf(now, seen);
  const unused = new Set(seen.keys());
  const take = (matches: (index: number) => boolean): number | undefined =>
    [...unused].find((index) => matches(index) && unused.delete(index));
  const places = now.map((item) =>
    take((index) => (key ? own(seen[index], key) === own(item, key) : isDeepStrictEqual(seen[index], item))),
  );
  const telling = key ? undefined : tellingFieldOf(seen);
  for (const [place, item] of now.entries())
    places[place] ??= take((index) => !!telling && own(seen[index], telling) === own(item, telling));
  return now.map((item, place) => {
    const index = places[place] ?? take((each) => !key && each === place && now.length === seen.length);
    return index === undefined ? item : restored(item, { value: value[index], seen: seen[index] });
  });
}

/** A field in which each item has a text of its own, such as a host. */
function tellingFieldOf(items: readonly unknown[]): string | undefined {
  return Object.keys(isMap(items[0]) ? items[0] : {}).find((field) => {
    const texts = items.map((item) => own(item, field)).filter((each) => typeof each === 'string');
    return new Set(texts).size === items.length;
  });
}
