// A dry run knows nothing of the one before it. So each writer's result is kept as a layer over the real object, and
// the object as planned is all of them together.
import { isDeepStrictEqual } from 'node:util';
import { type ManagedFields, writersOf } from '../cache/managed-fields.js';
import { itemKeyOf } from '../kinds/differences.js';
import { type Fields, isMap } from '../kinds/json.js';
import { type Stored, merged } from '../simulation/local-writes.js';

/** `ours`, with all that `theirs` has changed of `base`. */
export function combined<T>(base: T, ours: T, theirs: T, field = ''): T {
  if (isDeepStrictEqual(base, theirs)) return ours;
  if (isDeepStrictEqual(base, ours)) return theirs;
  if (Array.isArray(ours) && Array.isArray(theirs)) {
    const lists = [base ?? [], ours, theirs] as Fields[][];
    const key = itemKeyOf(...lists);
    if (!key && field !== 'managedFields') return theirs;
    const nameOf = (item: Fields): string => (key ? `=${item[key] as string}` : writerIn(item as never));
    const [from, own, other] = lists.map((list) =>
      Object.fromEntries(list.map((item) => [nameOf(item), item])),
    );
    return Object.values(combined(from, own, other) ?? {}) as T;
  }
  if (!isMap(ours) || !isMap(theirs)) return theirs;
  const from: Fields = isMap(base) ? base : {};
  const fields = Object.keys({ ...ours, ...theirs }).map((name) => [
    name,
    combined(from[name], ours[name], theirs[name], name),
  ]);
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined)) as T;
}

const writerIn = ({ manager, operation, subresource }: ManagedFields): string =>
  [manager, operation, subresource].join();

/**
 * The object with the fields of an apply as its result has them. An apply that the real object has no need of leaves no
 * difference to combine, and still undoes what an earlier layer has done to those fields.
 */
export function restated(object: Stored, result: Stored, applied: object, manager: string): Stored {
  const isOurs = (entry: ManagedFields): boolean => entry.manager === manager && entry.operation === 'Apply';
  const managedFields = [
    ...writersOf(object).filter((entry) => !isOurs(entry)),
    ...writersOf(result).filter(isOurs),
  ];
  const whole = merged(object, partLike(applied, result), true) as Stored;
  return { ...whole, metadata: { ...whole.metadata, ...{ managedFields } } };
}

/** The fields of `value` that `model` has too. */
function partLike(model: unknown, value: unknown): unknown {
  if (isMap(model) && isMap(value))
    return Object.fromEntries(
      Object.keys(model).map((field) => [
        field,
        model[field] === undefined ? undefined : partLike(model[field], value[field]),
      ]),
    );
  const key = Array.isArray(model) && Array.isArray(value) && itemKeyOf(model, value);
  if (!key) return value;
  return (model as Fields[]).flatMap(
    (item) =>
      partLike(
        item,
        (value as Fields[]).find((each) => each[key] === item[key]),
      ) ?? [],
  );
}
