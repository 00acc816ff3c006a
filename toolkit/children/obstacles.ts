// An apply keeps what others have added, and the sum can be invalid: a NodePort Service with a load balancer's
// source ranges, or two ports of one name. This works out a valid object that drops only what is in the way.
import { isObject } from '../kinds/json.js';

/** A field's path, in lowercase and with `*` for an index, since the server's spelling and order are not ours. */
type Path = readonly string[];

/**
 * The top-level fields of `wanted`, laid over `live`.
 *
 * @param invalidFields as the API server names them, such as `spec.ports[1].name`
 */
export function withoutObstacles(live: object, wanted: object, invalidFields: readonly string[]): object {
  const blamed = invalidFields.map((field) =>
    field
      .toLowerCase()
      .replace(/\[\d+\]/g, '.*')
      .split('.'),
  );
  const stored = live as Record<string, unknown>;
  return Object.fromEntries(
    Object.entries(wanted).map(([field, value]) => [
      field,
      overlay(stored[field], value, below(blamed, field), true),
    ]),
  );
}

function overlay(live: unknown, wanted: unknown, blamed: readonly Path[], isTop = false): unknown {
  if (Array.isArray(wanted))
    return Array.isArray(live) ? overlayList(live, wanted, below(blamed, '*')) : wanted;
  if (!isObject(wanted) || !isObject(live)) return wanted;
  const isBlamed = (field: string): boolean => below(blamed, field).length > 0;
  const ours = Object.keys(wanted).filter((field) => wanted[field] !== undefined);
  // Of two fields that exclude each other, such as `value` and `valueFrom`, the server may name ours.
  const hasRival = !isTop && ours.some((field) => below(blamed, field).some((path) => path.length === 0));
  return Object.fromEntries([
    ...Object.entries(live).filter(([field]) => !ours.includes(field) && !isBlamed(field) && !hasRival),
    ...ours.map((field) => [field, overlay(live[field], wanted[field], below(blamed, field))]),
  ]);
}

function overlayList(
  live: readonly unknown[],
  wanted: readonly unknown[],
  blamed: readonly Path[],
): unknown[] {
  const nameOf = (entry: unknown): unknown => valueOf(entry, 'name');
  if (wanted.length === 0 || wanted.some((entry) => nameOf(entry) === undefined)) return [...wanted];
  const clashes = (entry: unknown): boolean =>
    blamed.some(([field, ...deeper]) => {
      if (field === undefined) return true;
      const value = valueOf(entry, field);
      const isRepeated = value !== undefined && wanted.some((ours) => valueOf(ours, field) === value);
      return deeper.length === 0 && (isRepeated || nameOf(entry) === undefined);
    });
  const ours = wanted.map((entry) =>
    overlay(
      live.find((each) => nameOf(each) === nameOf(entry)),
      entry,
      blamed,
    ),
  );
  const theirs = live.filter((entry) => wanted.every((each) => nameOf(each) !== nameOf(entry)));
  return [...ours, ...theirs.filter((entry) => !clashes(entry))];
}

function valueOf(entry: unknown, field: string): unknown {
  return isObject(entry)
    ? Object.entries(entry).find(([name]) => name.toLowerCase() === field)?.[1]
    : undefined;
}

function below(paths: readonly Path[], field: string): Path[] {
  return paths.filter(([first]) => first === field.toLowerCase()).map((path) => path.slice(1));
}
