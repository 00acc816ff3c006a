// Makes valibot schemas of the generated table. Nothing runs at import, so a bundler can leave all of it out.
import * as v from 'valibot';
import type { FieldType } from './field-type.js';
import { TYPES } from './generated.js';
import { mergeKeyOf } from './merge.js';

const QUANTITY = /^[+-]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$/;

/** Bounds what a CEL rule on a quantity can cost. */
const MAX_QUANTITY_LENGTH = 64;

/** Changes the schemas of a type, such as `Toleration` or `string`, or of a field, such as `Toleration.key`. */
export type Amendments = Readonly<Record<string, (schema: v.GenericSchema) => v.GenericSchema>>;

/** How the table is to be read. By default, as a CRD reads it. */
export interface Dialect {
  readonly object?: (entries: v.ObjectEntries) => v.GenericSchema;
  readonly map?: (value: v.GenericSchema) => v.GenericSchema;
  readonly amendments?: Amendments;
  /** Whether a value is merged over another, which may supply its required fields. */
  readonly isOverride?: boolean;
}

/**
 * No schema has a default, since a default in an override would replace the controller's own value. None has
 * the directive `$patch`, since `cdk8s import` refuses a CRD with a field of that name.
 *
 * @param mergeKey the field that identifies this item, if its list is merged
 */
export function schemaOf(type: FieldType, dialect: Dialect = {}, mergeKey?: string): v.GenericSchema {
  if (Array.isArray(type)) return v.picklist(type);
  if (typeof type === 'string') {
    return amended(type, scalarOf(type) ?? objectOf(type, dialect, mergeKey), dialect);
  }
  if ('map' in type) {
    const value = schemaOf(type.map, dialect);
    return dialect.map?.(value) ?? v.record(v.string(), value);
  }
  // A list with no key is replaced, so its items must be whole.
  return v.array(schemaOf(type.list, mergeKey ? dialect : { ...dialect, isOverride: false }, mergeKey));
}

function objectOf(type: string, dialect: Dialect, mergeKey: string | undefined): v.GenericSchema {
  const { object = v.object, isOverride } = dialect;
  const fields = TYPES[type];
  if (!fields) throw new Error(`The table of Kubernetes' types has no ${type}.`);
  const entries: v.ObjectEntries = {};
  for (const [marked, fieldType] of Object.entries(fields)) {
    const name = marked.replace('!', '');
    const plain = schemaOf(fieldType, dialect, isOverride ? mergeKeyOf(name) : undefined);
    const schema = amended(`${type}.${name}`, plain, dialect);
    const isRequired = isOverride ? name === mergeKey : name !== marked;
    entries[name] = isRequired ? schema : v.optional(schema);
  }
  return object(entries);
}

function amended(name: string, schema: v.GenericSchema, { amendments }: Dialect): v.GenericSchema {
  return amendments?.[name]?.(schema) ?? schema;
}

function scalarOf(type: string): v.GenericSchema | undefined {
  switch (type) {
    case 'string':
      return v.string();
    case 'boolean':
      return v.boolean();
    case 'int32':
      return v.pipe(v.number(), v.integer(), v.minValue(-(2 ** 31)), v.maxValue(2 ** 31 - 1));
    case 'int64':
      return v.pipe(v.number(), v.integer());
    case 'IntOrString':
      return v.union([schemaOf('int32'), v.string()]);
    case 'Quantity':
      return v.union([
        schemaOf('int64'),
        v.pipe(v.string(), v.maxLength(MAX_QUANTITY_LENGTH), v.regex(QUANTITY)),
      ]);
    default:
      return undefined;
  }
}
