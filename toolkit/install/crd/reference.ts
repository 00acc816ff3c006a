// Renders a kind's schema as Markdown.
import { isEmbeddedTitle } from '../../kinds/embedded/title.js';
import type { Definition } from './definition.js';
import { type Field, type OpenApi, fieldsOf } from './open-api.js';

// The first three and conditions have the standard shape. An item or a map's value is described with its container.
const NOT_IN_TABLE = /^(apiVersion|kind|metadata|)$|^status\.conditions\[|[\]*]$/;

export function referenceOf(definition: Definition): string {
  const { group, version, kind, plural, shortNames = [], scope, scale, description, schema } = definition;
  const facts = [
    `API version ${code(`${group}/${version}`)}.`,
    ...definition.older.map(
      ({ definition: its, served, deprecated }) =>
        served && `${code(its.version)} is served too${deprecated ? ', and deprecated' : ''}.`,
    ),
    `In kubectl: ${[plural, ...shortNames].map(code).join(', ')}.`,
    scope === 'Cluster' && 'It has no namespace.',
    scale && `\`kubectl scale\` sets ${code(scale.specReplicasPath.slice(1))}.`,
  ];
  const fields = fieldsOf(schema).filter(({ parents }) => !parents.some(embeddedTypeOf));
  const checks = fields.flatMap(({ path, schema }) =>
    (schema['x-kubernetes-validations'] ?? []).map(
      ({ message }) => `Checked at apply: ${path && `${code(path)} `}${message.replace(/\.$/, '')}.`,
    ),
  );
  const table = [
    '| Field | Type | Default | Description |',
    '| --- | --- | --- | --- |',
    ...fields.filter(({ path }) => !NOT_IN_TABLE.test(path)).map(row),
  ];
  const paragraphs = [
    `## ${kind}`,
    description,
    facts.filter(Boolean).join(' '),
    ...checks,
    table.join('\n'),
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}

function row({ path, schema, required }: Field): string {
  const fallback = schema.default === undefined ? '' : code(JSON.stringify(schema.default));
  const need = required && !/^status\b/.test(path) ? 'required' : fallback;
  const cells = [code(path), typeOf(schema), need, schema.description ?? ''];
  return `| ${cells.map((cell) => cell.replaceAll('|', '\\|').replaceAll('\n', ' ')).join(' | ')} |`;
}

function typeOf(schema: OpenApi): string {
  const { type, format, minimum, maximum, items, additionalProperties: values } = schema;
  const embedded = embeddedTypeOf(schema);
  if (embedded) return embedded;
  const choices = choicesOf(schema);
  if (choices) return choices.map((choice) => code(String(choice))).join(', ');
  if (items) return `list of ${pluralTypeOf(items)}`;
  if (values) return `map of ${pluralTypeOf(values)}`;
  if (!type) return schema.anyOf ? 'integer or string' : 'any';
  return minimum !== undefined && maximum !== undefined ? `${minimum} to ${maximum}` : (format ?? type);
}

function pluralTypeOf(schema: OpenApi): string {
  if (choicesOf(schema) || embeddedTypeOf(schema)) return typeOf(schema);
  return schema.type ? `${schema.type}s` : schema.anyOf ? 'integers or strings' : 'any values';
}

/** Kubernetes documents the fields of its own types, and a pod template has hundreds. */
function embeddedTypeOf({ title }: OpenApi): string | undefined {
  return isEmbeddedTitle(title) ? title : undefined;
}

/** Those of a nullable field are under `allOf`. */
function choicesOf(schema: OpenApi): unknown[] | undefined {
  return schema.enum ?? schema.allOf?.find((part) => part.enum)?.enum;
}

function code(text: string): string {
  return `\`${text}\``;
}
