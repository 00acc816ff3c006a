// Enums and unions.
import type { CelRule } from '../../kinds/cel-rule.js';
import { type OpenApi, PROBLEM, both, refused, withRules } from './open-api.js';

/** A limit applies only to the type that it fits, so one that nothing meets tells the types apart. */
const NOT_A_NUMBER: OpenApi = { minimum: 1, maximum: 0 };
const NOT_A_STRING: OpenApi = { minLength: 1, maxLength: 0 };

export function isChoice(value: unknown): boolean {
  return typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
}

export function enumOf(choices: readonly unknown[]): OpenApi {
  const [type, ...others] = new Set(choices.map((choice) => typeof choice));
  if (!type || others.length > 0 || !choices.every(isChoice)) {
    return refused('Give it at least one choice, and all of one type: strings, numbers or booleans.');
  }
  return { type: choices.every(Number.isInteger) ? 'integer' : type, enum: [...choices] };
}

/** Leaves the schema only those of its values that are among these. */
export function narrowed(schema: OpenApi, choices: readonly unknown[]): OpenApi {
  const left = [...new Set(schema.enum?.filter((choice) => choices.includes(choice)) ?? choices)];
  return left.length > 0 ? { ...schema, enum: left } : refused('No value passes all its checks. Remove one.');
}

/** @param accepts whether valibot takes a value, which it may not for all the choices of an option with limits */
export function unionOf(options: readonly OpenApi[], accepts: (value: unknown) => boolean): OpenApi {
  const problem = options.find((option) => PROBLEM in option);
  if (problem) return problem;
  const union = options.every((option) => option.enum)
    ? withRules(
        enumOf(options.flatMap((option) => option.enum ?? []).filter(accepts)),
        options.flatMap((option) => rulesUnless(`!(self in ${JSON.stringify(option.enum)})`, option)),
      )
    : integerOrString(options);
  return { ...union, ...(accepts(null) && { nullable: true }) };
}

function integerOrString(options: readonly OpenApi[]): OpenApi {
  const [integer, string] = ['integer', 'string'].map((type) => options.find((each) => each.type === type));
  if (options.length !== 2 || !integer || !string || integer.enum || string.enum) {
    return refused(
      'A field of a CRD has one type. The only union is v.union([v.pipe(v.number(), v.integer()), v.string()]).',
    );
  }
  const merged: OpenApi = { ...integer, ...string, anyOf: [{ type: 'integer' }, { type: 'string' }] };
  for (const keyword of ['type', 'not', 'allOf', 'x-kubernetes-validations']) delete merged[keyword];
  const allOf = [...checksUnless(NOT_A_NUMBER, integer), ...checksUnless(NOT_A_STRING, string)];
  return withRules({ ...both(merged, { allOf }), 'x-kubernetes-int-or-string': true }, [
    ...rulesUnless('type(self) != int', integer),
    ...rulesUnless('type(self) != string', string),
  ]);
}

/** Unlike a limit, these would also judge the values of the other option. */
function checksUnless(isOther: OpenApi, { not, allOf = [] }: OpenApi): OpenApi[] {
  return [...(not ? [{ not }] : []), ...allOf].map((check) => ({ anyOf: [isOther, check] }));
}

function rulesUnless(isOther: string, option: OpenApi): CelRule[] {
  const rules = option['x-kubernetes-validations'] ?? [];
  return rules.map((each) => ({ ...each, rule: `${isOther} || (${each.rule})` }));
}

/** The server holds null to a field's own `enum`, even one that lists null, but not to one under `allOf`. */
export function withNullableChoices(schema: OpenApi): OpenApi {
  const { enum: choices, ...rest } = schema;
  if (!schema.nullable || !choices) return schema;
  // It also took the cost of a CEL rule from the longest choice.
  const longest = Math.max(...choices.map((choice) => String(choice).length));
  return both(
    { ...(schema.type === 'string' && { maxLength: longest }), ...rest },
    { allOf: [{ enum: choices }] },
  );
}
