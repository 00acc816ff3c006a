// What can be told about a CEL rule without the API server: its syntax, and the fields that it names.
import { parse } from '@bufbuild/cel';
import type { CelRule } from '../../kinds/cel-rule.js';
import { isSureToFail } from './defaults.js';
import type { Field, OpenApi } from './open-api.js';

type Expression = ReturnType<typeof parse>['expr'];

/** A rule over the whole object sees no more of its metadata than this. */
const VISIBLE_METADATA: OpenApi = { type: 'object', properties: { name: {}, generateName: {} } };

export function problemWithRule({ rule, message }: CelRule, field: Field): string | undefined {
  if (/[\r\n]/.test(message.trim())) return `The message of the rule "${rule}" must be one line.`;
  let expression: Expression;
  try {
    // Kubernetes has optional values, as in `self.?name`, which this parser lacks.
    expression = parse(rule.replace(/([.[{,]\s*)\?/g, '$1')).expr;
  } catch (error) {
    return `The rule "${rule}" is not CEL: ${(error as Error).message}.`;
  }
  const { path, schema, parents } = field;
  const self = path
    ? schema
    : { ...schema, properties: { ...schema.properties, metadata: VISIBLE_METADATA } };
  const references = referencesIn(expression);
  const unknown = references.find(([, ...names]) => !hasField(self, names));
  if (unknown) return `The rule "${rule}" names ${unknown.join('.')}, which it cannot see.`;
  const inPlainList = parents.some((each) => each.items && each['x-kubernetes-list-type'] !== 'map');
  if (inPlainList && references.some(([variable]) => variable === 'oldSelf')) {
    return `The rule "${rule}" uses oldSelf in a list whose items have no keys. Put the rule on the list.`;
  }
  if (isSureToFail(rule, schema, schema.default)) {
    return `The rule "${rule}" fails on the default, ${JSON.stringify(schema.default)}. Change the default, or test a missing field with has().`;
  }
  return undefined;
}

/** Each chain such as `self.spec.name`, as its words. */
function referencesIn(node: unknown): string[][] {
  if (typeof node !== 'object' || node === null) return [];
  const chain = 'exprKind' in node ? chainOf(node as Expression) : undefined;
  return chain ? [chain] : Object.values(node).flatMap(referencesIn);
}

function chainOf({ exprKind: { case: kind, value } }: Expression): string[] | undefined {
  if (kind === 'identExpr') return ['self', 'oldSelf'].includes(value.name) ? [value.name] : undefined;
  if (kind !== 'selectExpr' || !value.operand) return undefined;
  return chainOf(value.operand)?.concat(value.field);
}

function hasField(schema: OpenApi, [name, ...rest]: string[]): boolean {
  // Names with "__" are escapes of odd characters, and an embedded resource has fields that it does not list.
  if (name === undefined || name.includes('__') || schema['x-kubernetes-embedded-resource']) return true;
  const field = schema.properties?.[name] ?? schema.additionalProperties;
  return field !== undefined && hasField(field, rest);
}
