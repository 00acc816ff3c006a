// What can be told about a CEL rule without the API server: its syntax, and the fields that it names.
import { isCelError, parse, run } from '@bufbuild/cel';
import type { CelRule } from '../../kinds/cel-rule.js';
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
  if (needsMissingField({ rule, message }, schema, schema.default)) {
    return `The rule "${rule}" fails on the default, ${JSON.stringify(schema.default)}. Give its fields defaults, or test them with has().`;
  }
  return undefined;
}

/**
 * Whether the rule is sure to fail on an object, because of the fields that this lacks. A rule that reads a value
 * is left to the API server, whose types and functions differ from this library's.
 */
export function needsMissingField({ rule }: CelRule, { properties }: OpenApi, value: unknown): boolean {
  if (!properties || typeof value !== 'object' || !value) return false;
  const verdict = run(rule, { self: {}, oldSelf: {} });
  const hasFailed = isCelError(verdict) ? verdict.message.startsWith('field not found') : verdict === false;
  const isMissing = ([, name = '']: string[]): boolean =>
    Object.hasOwn(properties, name) && properties[name]?.default === undefined && !Object.hasOwn(value, name);
  return hasFailed && referencesIn(parse(rule).expr).every(isMissing);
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
