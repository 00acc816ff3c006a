// The API server tries a field's CEL rules on that field's default, and refuses the whole CRD if one fails.
import { type OpenApi, fieldsOf } from './open-api.js';

/** It does so before it fills in the defaults further down, which the rules may count on. So this does. */
export function completeDefaults(root: OpenApi): void {
  for (const { schema } of fieldsOf(root)) {
    if (schema.default !== undefined) schema.default = completed(schema.default, schema, false);
  }
}

function completed(value: unknown, schema: OpenApi, isUnderRule: boolean): unknown {
  if (typeof value !== 'object' || !value) return value;
  const needsDefaults = isUnderRule || schema['x-kubernetes-validations'] !== undefined;
  if (Array.isArray(value)) return value.map((item) => completed(item, schema.items ?? {}, needsDefaults));
  const defaults = Object.entries(needsDefaults ? (schema.properties ?? {}) : {})
    .filter(([, field]) => field.default !== undefined)
    .map(([name, field]): [string, unknown] => [name, field.default]);
  return Object.fromEntries(
    Object.entries({ ...Object.fromEntries(defaults), ...value }).map(([name, inner]) => [
      name,
      completed(inner, schema.properties?.[name] ?? schema.additionalProperties ?? {}, needsDefaults),
    ]),
  );
}
