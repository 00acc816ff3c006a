// `customize` is code, so it cannot run in Helm. It runs here, on the objects as the chart's defaults make them, and
// what it has changed is carried over to the objects with placeholders.
import { isDeepStrictEqual } from 'node:util';
import { isMap } from '../kinds/json.js';
import { identityOf } from './merge.js';
import { REMOVED, placeholdersIn } from './placeholders.js';

/** Makes the change from `before` to `after` in `target`. A placeholder that is overwritten is gone. */
export function carryChange(before: unknown, after: unknown, target: unknown, field = ''): unknown {
  if (isDeepStrictEqual(before, after)) return target;
  if (Array.isArray(after) && Array.isArray(target)) {
    const list = carryInList(Array.isArray(before) ? before : [], after, target);
    if (!list && field === 'args') {
      throw new Error(
        "customize changes an argument that the chart makes from its values. Set that argument's prop instead.",
      );
    }
    return list ?? after;
  }
  if (!isMap(after) || !isMap(target)) return after;
  const earlier = isMap(before) ? before : {};
  const changed = Object.keys({ ...earlier, ...after }).map((key) => [
    key,
    after[key] === undefined ? REMOVED : carryChange(earlier[key], after[key], target[key], key),
  ]);
  return { ...target, ...Object.fromEntries(changed.filter(([, value]) => value !== undefined)) };
}

/** Undefined if an item that comes from a value was changed or removed. */
function carryInList(before: unknown[], after: unknown[], target: unknown[]): unknown[] | undefined {
  const find = (list: unknown[], index: number): number => {
    const isSame = (item: unknown): boolean => identityOf(item) === identityOf(before[index]);
    if (index in list && isSame(list[index])) return index;
    const found = list.findIndex(isSame);
    // An object without a name is known by its place.
    return found < 0 && list.length === before.length && isMap(before[index]) ? index : found;
  };
  const successors = before.map((_, index) => find(after, index));
  const result = [...target];
  for (const [index, successor] of successors.entries()) {
    if (isDeepStrictEqual(before[index], after[successor])) continue;
    const place = find(target, index);
    if (place < 0 || standsForItems(target[place])) return undefined;
    result[place] = successor < 0 ? undefined : carryChange(before[index], after[successor], target[place]);
  }
  const firstKept = after.findIndex((_, index) => successors.includes(index));
  const added = after.filter((_, index) => !successors.includes(index));
  const ahead = added.splice(0, Math.max(firstKept, 0));
  return [...ahead, ...result.filter((item) => item !== undefined), ...added];
}

function standsForItems(item: unknown): boolean {
  const texts = (isMap(item) ? Object.values(item) : [item]).filter((each) => typeof each === 'string');
  return placeholdersIn(texts).some(({ isItem }) => isItem);
}
