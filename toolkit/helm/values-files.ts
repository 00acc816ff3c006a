// values.yaml and values.schema.json, from one description of the values.
import { stringify } from 'yaml';
import type { JsonSchema } from './json-schema.js';
import type { Value, Values } from './values.js';

export function valuesYaml(values: Values): string {
  return `${Object.entries(values)
    .map((each) => linesOf(each).join('\n'))
    .join('\n\n')}\n`;
}

function linesOf([name, { description, default: initial, example, fields = {}, isRefused }]: [
  string,
  Value,
]): string[] {
  const comment = description ? description.split(/[\n\r\u0085\u2028\u2029]/).map((line) => `# ${line}`) : [];
  if (isRefused) return comment;
  const inner = Object.entries(fields);
  if (inner.length > 0) {
    const isEmpty = inner.every(([, field]) => field.default === undefined);
    return [
      ...comment,
      `${name}:${isEmpty ? ' {}' : ''}`,
      ...inner.flatMap(linesOf).map((line) => `  ${line}`),
    ];
  }
  // Helm reads YAML 1.1, in which `on` and `012` are no texts unless they are quoted.
  const lines = stringify(
    { [name]: initial ?? example },
    {
      schema: 'yaml-1.1',
      defaultStringType: 'QUOTE_DOUBLE',
      defaultKeyType: 'PLAIN',
      doubleQuotedAsJSON: true,
      aliasDuplicateObjects: false,
      nullStr: '',
    },
  )
    .trimEnd()
    .split('\n');
  return [...comment, ...lines.map((line) => (initial === undefined ? `# ${line}` : line))];
}

/** @param subcharts Helm adds a key for each to the values, and one for what a parent chart shares */
export function valuesSchema(values: Values, subcharts: readonly string[]): string {
  const { properties, ...rest } = schemaOf(values);
  const added = Object.fromEntries(['global', ...subcharts].map((name) => [name, { type: 'object' }]));
  const schema = {
    $schema: 'http://json-schema.org/draft-07/schema#',
    ...rest,
    // The `condition` of a parent chart reads `enabled`.
    properties: { ...properties, ...added, enabled: { type: 'boolean' } },
  };
  return `${JSON.stringify(schema, undefined, 2)}\n`;
}

function schemaOf(values: Values): JsonSchema {
  const properties = Object.entries(values).map(
    ([name, { description, schema, fields }]): [string, JsonSchema] => [
      name,
      { ...(description && { description }), ...orNull(fields ? schemaOf(fields) : schema) },
    ],
  );
  return { type: 'object', additionalProperties: false, properties: Object.fromEntries(properties) };
}

/** Helm passes on a null that meets no default, such as that of a key with nothing after it. */
function orNull(schema: JsonSchema): JsonSchema {
  return typeof schema.type === 'string' ? { ...schema, type: [schema.type, 'null'] } : schema;
}
