// Plain JSON: helpers for its values, and types that turn those of other libraries into it.

/** cdk8s props have enums, dates and wrappers such as `Quantity` where the JSON has plain values. */
export type Json<T> = T extends string
  ? `${T}`
  : T extends Date
    ? string
    : T extends { readonly value: infer Value extends string | number }
      ? keyof T extends 'value'
        ? Value
        : JsonFields<T>
      : T extends object
        ? JsonFields<T>
        : T;

export type JsonFields<T> = { -readonly [Field in keyof T]: Json<T[Field]> };

/** Read-only at every depth. */
export type Frozen<T> = T extends object ? { readonly [Field in keyof T]: Frozen<T[Field]> } : T;

/** Any of the fields, at every depth. */
export type Part<T> = T extends readonly (infer Item)[]
  ? readonly Part<Item>[]
  : T extends object
    ? { readonly [Field in keyof T]?: Part<T[Field]> }
    : T;

/** The fields of a JSON object. */
export type Fields = Readonly<Record<string, unknown>>;

export function isObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null;
}

/** An object that is neither a list nor a value such as a date. */
export const isMap = (value: unknown): value is Fields =>
  isObject(value) && !Array.isArray(value) && !('toJSON' in value);

/** Copies lists and plain objects at every depth. It is several times quicker than `structuredClone`. */
export function copyOf<T>(value: T): T {
  if (Array.isArray(value)) return value.map(copyOf) as T;
  if (!isObject(value) || Object.getPrototypeOf(value) !== Object.prototype) return value;
  const copy: Record<string, unknown> = { ...value };
  for (const field in copy) if (isObject(copy[field])) copy[field] = copyOf(copy[field]);
  return copy as T;
}
