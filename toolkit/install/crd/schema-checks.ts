// The API server's reasons to refuse a schema, so that they come at synthesis and name the author's own field.
import { RE2JS } from 're2js';
import { problemWithRule } from './cel-checks.js';
import { type Field, type OpenApi, PROBLEM, fieldsOf } from './open-api.js';

const KEYWORDS = new Set([
  ...['type', 'format', 'title', 'description', 'default', 'example', 'externalDocs', 'enum', 'nullable'],
  ...['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
  ...['minLength', 'maxLength', 'pattern', 'items', 'minItems', 'maxItems'],
  ...['properties', 'additionalProperties', 'required', 'minProperties', 'maxProperties'],
  ...['allOf', 'anyOf', 'oneOf', 'not'],
  ...['int-or-string', 'preserve-unknown-fields', 'embedded-resource', 'validations']
    .concat('list-type', 'list-map-keys', 'map-type')
    .map((name) => `x-kubernetes-${name}`),
]);

const CHECKS: ((field: Field) => string | undefined)[] = [keywords, pattern, defaultFields, listType, rules];

/** The first problem, after the path of its field. */
export function problemWithSchema(root: OpenApi): string | undefined {
  const fields = fieldsOf(root);
  for (const check of CHECKS) {
    for (const field of fields) {
      const problem = check(field);
      if (problem) return `${field.path || 'rules'}: ${problem}`;
    }
  }
  return undefined;
}

function keywords({ schema }: Field): string | undefined {
  if (PROBLEM in schema) return schema[PROBLEM] as string;
  const unknown = Object.keys(schema).find((keyword) => !KEYWORDS.has(keyword));
  return unknown && `A CRD cannot have the keyword ${unknown}. Remove it from v.metadata.`;
}

function pattern({ schema }: Field): string | undefined {
  try {
    if (schema.pattern !== undefined) RE2JS.compile(schema.pattern);
    return undefined;
  } catch (error) {
    return `Kubernetes takes patterns in RE2, which has no lookaround and no backreferences: ${(error as Error).message}.`;
  }
}

function defaultFields({ schema }: Field): string | undefined {
  const unknown = unknownFieldIn(schema.default, schema);
  return unknown && `Its default has the field ${unknown}, which its schema lacks.`;
}

function unknownFieldIn(value: unknown, schema: OpenApi): string | undefined {
  if (typeof value !== 'object' || !value || schema['x-kubernetes-preserve-unknown-fields']) return undefined;
  return Object.entries(value)
    .map(([name, inner]) => {
      const field = schema.items ?? schema.properties?.[name] ?? schema.additionalProperties;
      return field ? unknownFieldIn(inner, field) : name;
    })
    .find(Boolean);
}

function listType({ schema }: Field): string | undefined {
  const { items, 'x-kubernetes-list-type': type, 'x-kubernetes-list-map-keys': keys = [] } = schema;
  if (type === undefined && keys.length === 0) return undefined;
  if (!items) return 'Only a list can have a list type.';
  if ((type === 'map') !== keys.length > 0) {
    return 'x-kubernetes-list-map-keys and the list type "map" go together. Set both.';
  }
  if (!['atomic', 'set', 'map'].includes(type ?? '')) return 'Its list type must be atomic, set or map.';
  if (type !== 'atomic' && items.nullable)
    return `The items of a ${type} cannot be null. Use a schema that refuses null.`;
  if (type === 'set' && items.type === 'object' && items['x-kubernetes-map-type'] !== 'atomic') {
    return 'A set cannot hold objects. Use the list type "map".';
  }
  const badKey = keys.find((key) => {
    const field = items.properties?.[key];
    const alwaysThere = items.required?.includes(key) || field?.default !== undefined;
    return !field || !alwaysThere || field.nullable || field.type === 'object' || field.type === 'array';
  });
  return (
    badKey && `Its key ${badKey} must be a scalar field of each item, and be required or have a default.`
  );
}

function rules(field: Field): string | undefined {
  return field.schema['x-kubernetes-validations']?.map((rule) => problemWithRule(rule, field)).find(Boolean);
}
