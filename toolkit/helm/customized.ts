// `customize` is code, so it cannot run in Helm. It runs here, on objects with the chart's defaults, and
// what it has changed is carried over to the objects with placeholders.
import { isDeepStrictEqual } from 'node:util';
import { applyCustomize } from '../install/amend.js';
import type { Manifest } from '../install/manifest.js';
import type { Plan } from '../install/plan.js';
import type { InstallObject } from '../install/props.js';
import { isMap } from '../kinds/json.js';
import { identityOf } from './merge.js';
import { IMAGE, NAMESPACE, REMOVED, WATCHED, placeholdersIn, replacing } from './placeholders.js';

/**
 * @param plain an object whose only placeholders are its namespaces
 * @param marked the same object with all of them
 */
export function customized(plain: Manifest, marked: Manifest, plan: Plan): Manifest {
  const { namespace, watchNamespaces, image } = plan;
  const inRealNamespaces = (object: Manifest): Manifest =>
    JSON.parse(
      JSON.stringify(object)
        .replaceAll(NAMESPACE, namespace)
        .replaceAll(WATCHED, watchNamespaces[0] ?? namespace),
    ) as Manifest;
  const after = afterHook(plain, plan);
  const real = inRealNamespaces(plain);
  if (!isDeepStrictEqual(afterHook(real, plan), inRealNamespaces(after))) {
    throw new Error(
      `What customize does to the ${real.kind} ${real.metadata.name} depends on a namespace, which a chart learns only ` +
        "at install. A role's name starts with one, so match its kind and the end of its name.",
    );
  }
  const carried = carryChange(plain, after, marked) as Manifest;
  // A container that is given the operator's image follows that value.
  return plain.kind === 'Deployment' ? replacing(carried, { [image]: IMAGE }) : carried;
}

function afterHook(object: Manifest, { customize }: Plan): Manifest {
  const copy = structuredClone(object);
  try {
    if (customize) applyCustomize(copy as InstallObject, customize);
  } catch (cause) {
    throw new Error(
      `customize failed on a ${object.kind}: ${(cause as Error).message}. It sees each object in every form that ` +
        'values can give it, so have it allow for a field that is missing.',
      { cause },
    );
  }
  return JSON.parse(JSON.stringify(copy)) as Manifest;
}

/** Makes the change from `before` to `after` in `target`. A placeholder that is overwritten is gone. */
function carryChange(before: unknown, after: unknown, target: unknown, field = ''): unknown {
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
  // A new item goes before the old one that follows it, or else last.
  const placeOf = (index: number): number => {
    const next = after.findIndex((_, later) => later > index && successors.includes(later));
    return next < 0 ? target.length : Math.max(find(target, successors.indexOf(next)), 0);
  };
  const addedAt = (place: number): unknown[] =>
    after.filter((_, index) => !successors.includes(index) && placeOf(index) === place);
  return [...result, undefined]
    .flatMap((item, place) => [...addedAt(place), item])
    .filter((item) => item !== undefined);
}

function standsForItems(item: unknown): boolean {
  const texts = (isMap(item) ? Object.values(item) : [item]).filter((each) => typeof each === 'string');
  return placeholdersIn(texts).some(({ isItem }) => isItem);
}
