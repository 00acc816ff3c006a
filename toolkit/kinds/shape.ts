// What the API server does to a value by its schema: it fills in defaults, and drops the fields that are not declared.
import { isDeepStrictEqual } from 'node:util';
import type { Step } from './differences.js';
import { isMap } from './json.js';

/** The parts of a valibot schema that lead to its fields. */
export interface Shape {
  readonly type?: string;
  readonly default?: unknown;
  readonly wrapped?: Shape;
  readonly entries?: Readonly<Record<string, Shape>>;
  readonly item?: Shape;
  readonly value?: Shape;
}

/**
 * Parsing the value would also drop fields.
 *
 * @param callsFunctions the CRD has what a function gave at synthesis, which it may not give now
 */
export function filled(given: unknown, shape: Shape = {}, callsFunctions = false): unknown {
  const { default: fallback, wrapped, entries, item, value } = shape;
  const inner = (each: unknown, its: Shape | undefined): unknown => filled(each, its, callsFunctions);
  if (wrapped) {
    const constant =
      typeof fallback !== 'function' ? fallback : callsFunctions ? (fallback as () => unknown)() : undefined;
    return inner(given ?? constant ?? given, wrapped);
  }
  if (Array.isArray(given)) return given.map((each) => inner(each, item));
  if (typeof given !== 'object' || !given || !(entries ?? value)) return given;
  const fields = given as Record<string, unknown>;
  return Object.fromEntries(
    Object.keys({ ...fields, ...entries }).map((name) => [
      name,
      inner(fields[name], entries?.[name] ?? value),
    ]),
  );
}

/** The reverse of `filled`. */
export function emptied(given: unknown, shape: Shape = {}): unknown {
  const { wrapped, entries, item, value } = shape;
  if (wrapped)
    return isDeepStrictEqual(given, plain(filled(undefined, shape, true)))
      ? undefined
      : emptied(given, wrapped);
  if (Array.isArray(given)) return given.map((each) => emptied(each, item) ?? (each as unknown));
  if (!isMap(given)) return given;
  return Object.fromEntries(
    Object.entries(given).map(([name, each]) => [
      name,
      entries ? emptied(each, entries[name]) : (emptied(each, value) ?? each),
    ]),
  );
}

const plain = (value: unknown): unknown => value && (JSON.parse(JSON.stringify(value)) as unknown);

export function* undeclaredFieldsIn(
  given: unknown,
  shape: Shape = {},
  path: Step[] = [],
): Generator<Step[], void, void> {
  const { type, wrapped, entries, item, value } = shape;
  if (wrapped) return yield* undeclaredFieldsIn(given, wrapped, path);
  if (Array.isArray(given))
    for (const [index, each] of given.entries()) yield* undeclaredFieldsIn(each, item, [...path, index]);
  if (!isMap(given)) return;
  for (const [name, each] of Object.entries(given)) {
    const inner = entries && Object.hasOwn(entries, name) ? entries[name] : value;
    if (inner) yield* undeclaredFieldsIn(each, inner, [...path, name]);
    else if (each !== undefined && (type === 'object' || type === 'strict_object')) yield [...path, name];
  }
}
