// The dialect of OpenAPI in which a CRD states its schema.
import type { CelRule } from '../../kinds/cel-rule.js';

export interface OpenApi {
  type?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  format?: string;
  pattern?: string;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: boolean;
  exclusiveMaximum?: boolean;
  multipleOf?: number;
  nullable?: boolean;
  properties?: Record<string, OpenApi>;
  required?: string[];
  additionalProperties?: OpenApi;
  items?: OpenApi;
  allOf?: OpenApi[];
  anyOf?: OpenApi[];
  not?: OpenApi;
  'x-kubernetes-int-or-string'?: boolean;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
  'x-kubernetes-list-type'?: string;
  'x-kubernetes-list-map-keys'?: string[];
  'x-kubernetes-validations'?: readonly CelRule[];
  [keyword: string]: unknown;
}

/** Marks a schema that could not be translated. The translation knows no paths, so the field is named later. */
export const PROBLEM = 'x-problem';

export function refused(problem: string): OpenApi {
  return { [PROBLEM]: problem };
}

/** A schema that asks for both. It can have each keyword once, so a second `pattern` goes under `allOf`. */
export function both(schema: OpenApi, { allOf = [], ...more }: OpenApi): OpenApi {
  if (PROBLEM in more) return { ...schema, ...more };
  // `cdk8s import` takes a field's own `anyOf` for a choice of types.
  const isApart = Object.keys(more).some((keyword) => keyword in schema || keyword === 'anyOf');
  const parts = [...(schema.allOf ?? []), ...allOf, ...(isApart ? [more] : [])];
  return { ...schema, ...(!isApart && more), ...(parts.length > 0 && { allOf: parts }) };
}

export function withRules(schema: OpenApi, rules: readonly CelRule[]): OpenApi {
  const all = [...(schema['x-kubernetes-validations'] ?? []), ...rules];
  return all.length > 0 ? { ...schema, 'x-kubernetes-validations': all } : schema;
}

export interface Field {
  /** Such as `spec.ports[].name`. A map's values are under `.*`. */
  readonly path: string;
  readonly schema: OpenApi;
  /** The schemas around this one, outermost first. */
  readonly parents: readonly OpenApi[];
  readonly required: boolean;
}

/** The schema itself and then every schema inside it. */
export function fieldsOf(schema: OpenApi, path = '', parents: OpenApi[] = [], required = false): Field[] {
  const { properties = {}, items, additionalProperties: values } = schema;
  const inside = [...parents, schema];
  return [
    { path, schema, parents, required },
    ...Object.entries(properties).flatMap(([name, field]) =>
      fieldsOf(field, path ? `${path}.${name}` : name, inside, schema.required?.includes(name)),
    ),
    ...(items ? fieldsOf(items, `${path}[]`, inside) : []),
    ...(values ? fieldsOf(values, `${path}.*`, inside) : []),
  ];
}
