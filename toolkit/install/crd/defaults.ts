// The API server tries a field's CEL rules on that field's default, and refuses the whole CRD if one fails.
import { type CelInput, isCelError, run } from '@bufbuild/cel';
import { type OpenApi, fieldsOf } from './open-api.js';

/** It does so before it fills in the defaults further down. Where a rule counts on those, this fills them in. */
export function completeDefaults(root: OpenApi): void {
  for (const { schema } of fieldsOf(root)) {
    if (schema.default !== undefined) schema.default = completed(schema.default, schema, false);
  }
}

function completed(value: unknown, schema: OpenApi, isNeededAbove: boolean): unknown {
  if (typeof value !== 'object' || !value) return value;
  const needsDefaults = isNeededAbove || breaksItsRules(schema, value);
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

export function breaksItsRules(schema: OpenApi, value: unknown): boolean {
  return !!schema['x-kubernetes-validations']?.some(({ rule }) => isSureToFail(rule, schema, value));
}

/** A rule that needs Kubernetes' own functions, types or escaped names is left to the API server. */
export function isSureToFail(rule: string, schema: OpenApi, value: unknown): boolean {
  if (value === undefined || value === null || rule.includes('__')) return false;
  const self = JSON.parse(JSON.stringify(value), (_, each: unknown) =>
    Number.isInteger(each) ? BigInt(each as number) : each,
  ) as CelInput;
  const verdict = run(rule, { self, oldSelf: self });
  if (isCelError(verdict)) return verdict.message.startsWith('field not found');
  // The server reads such a value as a double, a time, bytes or a set, and JSON does not say so.
  const hasOwnTypes = fieldsOf(schema).some(
    ({ schema: { type, format, 'x-kubernetes-list-type': listType } }) =>
      type === 'number' || (type === 'string' && format) || listType,
  );
  return verdict === false && (!hasOwnTypes || JSON.stringify(value) === '{}');
}
