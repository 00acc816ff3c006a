// To work out what an apply removes, the API server converts objects that lack required fields. A conversion is written
// for valid ones, so it is called twice, with different stand-ins for those fields. What differs came from them.
import { isDeepStrictEqual } from 'node:util';
import { schemaOf } from '../kinds/declared.js';
import { declarationOf } from '../kinds/define-kind.js';
import { isMap } from '../kinds/json.js';
import type { Kind } from '../kinds/kind.js';
import type { Shape } from '../kinds/shape.js';

type Choice = 0 | 1;

export const hasGaps = (kind: Kind, object: object): boolean =>
  !isDeepStrictEqual(completedObject(kind, object, 0), object);

/** What the conversion makes of the fields that the object has. */
export function despiteGaps<T extends object>(kind: Kind, object: T, convert: (whole: T) => T): T {
  if (!hasGaps(kind, object)) return convert(object);
  return common(convert(completedObject(kind, object, 0)), convert(completedObject(kind, object, 1))) as T;
}

function completedObject<T extends object>(kind: Kind, object: T, choice: Choice): T {
  const declared = declarationOf(kind);
  return completed(object, declared && schemaOf(declared), choice) as T;
}

function completed(given: unknown, shape: Shape | undefined, choice: Choice): unknown {
  if (!shape) return given;
  if (shape.wrapped)
    return given === undefined && shape.type !== 'nullable' ? given : completed(given, shape.wrapped, choice);
  const value = given === undefined ? standIn(shape, choice) : given;
  if (Array.isArray(value)) return value.map((item) => completed(item, shape.item, choice));
  if (!isMap(value)) return value;
  const fields = Object.keys({ ...value, ...shape.entries }).map(
    (name) => [name, completed(value[name], shape.entries?.[name] ?? shape.value, choice)] as const,
  );
  return Object.fromEntries(fields.filter(([, inner]) => inner !== undefined));
}

function standIn(shape: Shape, choice: Choice): unknown {
  const { type, options, literal } = shape as Shape & { options?: unknown[]; literal?: unknown };
  if (type === 'picklist' || type === 'enum') return options?.at(-choice);
  if (type === 'literal') return literal;
  if (type === 'number') return choice;
  if (type === 'boolean') return choice === 1;
  if (type === 'array') return Array.from({ length: choice + 1 });
  if (type === 'record') return { [choice]: undefined };
  return shape.entries || type === 'unknown' ? {} : `${choice}`;
}

function common(one: unknown, other: unknown): unknown {
  if (isDeepStrictEqual(one, other)) return one;
  if (Array.isArray(one) && Array.isArray(other) && one.length === other.length) {
    const items = one.map((item, index) => common(item, other[index]));
    return items.includes(undefined) ? undefined : items;
  }
  if (!isMap(one) || !isMap(other)) return undefined;
  const fields = Object.keys(one)
    .map((name) => [name, common(one[name], other[name])] as const)
    .filter(([, inner]) => inner !== undefined);
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}
