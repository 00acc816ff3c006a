// Edits that take a spec to the edges of its schema, one field at a time.
export interface Schema {
  readonly type?: string;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: Schema | boolean;
  readonly items?: Schema;
  readonly required?: readonly string[];
  readonly enum?: readonly unknown[];
  readonly default?: unknown;
  readonly minimum?: number;
  readonly minItems?: number;
  readonly maxLength?: number;
}

export interface Boundary {
  /** Such as `spec.admins emptied`. */
  readonly name: string;
  /** JSON merge patches. Only the last has to lead to a sound state, since those before it hold invented values. */
  readonly patches: readonly object[];
}

type Fields = Readonly<Record<string, unknown>>;

/** A longer text would be about the size of objects, and not about the controller. */
const MAX_TEXT_LENGTH = 1024;

export function boundariesOf(schema: Schema, value: Fields, path: readonly string[]): Boundary[] {
  return Object.entries(schema.properties ?? {}).flatMap(([field, inner]) => {
    const [here, current] = [[...path, field], value[field]];
    const boundary = (what: string, ...values: unknown[]): Boundary => ({
      name: `${here.join('.')} ${what}`,
      patches: values.map((each) => here.reduceRight((nested, key) => ({ [key]: nested }), each) as object),
    });
    if (current === undefined) return [boundary('added and removed', sampleOf(inner), null)];
    const isRemovable = !schema.required?.includes(field) && current !== inner.default;
    return [
      ...edgesOf(inner, current).map(([what, edge]) => boundary(what, edge)),
      ...(isRemovable ? [boundary('removed', null)] : []),
      ...(inner.properties && current ? boundariesOf(inner, current as Fields, here) : []),
    ];
  });
}

function edgesOf(schema: Schema, current: unknown): [what: string, value: unknown][] {
  const { type, minimum = 0, maxLength = Infinity } = schema;
  if (schema.enum) return [];
  if (type === 'integer' || type === 'number')
    return current === minimum ? [] : [[`set to ${minimum}`, minimum]];
  if (type === 'string')
    return maxLength > MAX_TEXT_LENGTH ? [] : [['at its longest', 'a'.repeat(maxLength)]];
  const keys = Object.keys(current ?? {});
  if (type === 'array' && keys.length > 0 && !schema.minItems) return [['emptied', []]];
  if (schema.additionalProperties && keys.length > 0)
    return [['emptied', Object.fromEntries(keys.map((key) => [key, null]))]];
  return [];
}

function sampleOf(schema: Schema): unknown {
  const {
    type,
    items = {},
    properties = {},
    required = [],
    additionalProperties: values,
    minimum = 1,
  } = schema;
  if (schema.enum) return schema.enum[0];
  if (type === 'array') return [sampleOf(items)];
  if (typeof values === 'object') return { a: sampleOf(values) };
  if (type === 'object')
    return Object.fromEntries(required.map((key) => [key, sampleOf(properties[key] ?? {})]));
  if (type === 'boolean') return true;
  return type === 'string' ? 'a' : Math.max(1, minimum);
}
