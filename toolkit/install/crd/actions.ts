// What each action in a v.pipe adds to a field's schema.
import { asCelRule } from '../../kinds/cel-rule.js';
import { isChoice, narrowed } from './choices.js';
import { FOR_RULES, type Part, withFormat } from './formats.js';
import { multipleOf, oneOf, withLimit } from './numbers.js';
import { type OpenApi, both, refused, withRules } from './open-api.js';
import { escaped } from './patterns.js';

export interface Action {
  readonly type: string;
  readonly requirement?: unknown;
  readonly [property: string]: unknown;
}

export function withAction(schema: OpenApi, action: Action, part: Part): OpenApi {
  return (
    withNote(schema, action) ??
    withChoices(schema, action) ??
    withTypedCheck(schema, action, part) ??
    refused(
      action.kind === 'transformation'
        ? `The server stores a value as it is, so it cannot run the "${action.type}" action. Do that in the controller, or state the rule with celRule.`
        : `A CRD has nothing like the "${action.type}" action on such a field. State the rule with celRule.`,
    )
  );
}

/** The actions that valibot does not run. */
function withNote(schema: OpenApi, action: Action): OpenApi | undefined {
  const rule = asCelRule(action);
  if (rule) return withRules(schema, [rule]);
  switch (action.type) {
    case 'brand':
    case 'flavor':
    case 'readonly':
      return schema;
    case 'title':
    case 'description':
    case 'examples':
      return withKeywords(schema, { [action.type]: action[action.type] });
    case 'metadata':
      return withKeywords(schema, action.metadata as OpenApi);
    default:
      return undefined;
  }
}

function withKeywords(schema: OpenApi, keywords: OpenApi): OpenApi {
  const {
    examples,
    contentEncoding,
    pattern,
    not,
    allOf,
    'x-kubernetes-validations': rules = [],
    ...rest
  } = keywords;
  const format = contentEncoding === 'base64' ? 'byte' : rest.format;
  const merged: OpenApi = {
    ...schema,
    ...rest,
    ...(format && { format }),
    ...(Array.isArray(examples) && { example: examples[0] as unknown }),
  };
  if (format) delete merged[FOR_RULES];
  // These add to the checks that are there, which valibot still makes.
  return withRules(both(merged, { ...(pattern && { pattern }), ...(not && { not }), allOf }), rules);
}

function withChoices(schema: OpenApi, { type, requirement }: Action): OpenApi | undefined {
  const values: unknown[] = [...new Set([requirement].flat())];
  if (!values.every(isChoice)) return undefined;
  if (type === 'value' || type === 'values') return narrowed(schema, values);
  if (type !== 'not_value' && type !== 'not_values') return undefined;
  if (values.length === 0) return schema;
  return both(schema, { not: schema.type === 'number' ? oneOf(values) : { enum: values } });
}

function withTypedCheck(schema: OpenApi, action: Action, part: Part): OpenApi | undefined {
  switch (schema.type ?? 'any') {
    case 'string':
      return withStringCheck(schema, action) ?? withFormat(schema, action, part);
    case 'number':
    case 'integer':
      return withNumberCheck(schema, action);
    case 'array':
      return action.type === 'includes' && isChoice(action.requirement)
        ? both(schema, { not: { items: { not: oneOf([action.requirement]) } } })
        : withSize(schema, action, 'length', 'Items');
    case 'object':
      return withSize(schema, action, 'entries', 'Properties');
    default:
      return undefined;
  }
}

function withStringCheck(schema: OpenApi, action: Action): OpenApi | undefined {
  const text = escaped(String(action.requirement));
  const pattern = { starts_with: `^${text}`, ends_with: `${text}$`, includes: text }[action.type];
  if (pattern !== undefined) return both(schema, { pattern });
  return withSize(schema, action, 'length', 'Length') ?? withSize(schema, action, 'code_points', 'Length');
}

function withNumberCheck(schema: OpenApi, { type, requirement }: Action): OpenApi | undefined {
  if (type === 'finite') return schema;
  if (type === 'integer') return { ...schema, type: 'integer' };
  if (type === 'safe_integer') {
    const above = withLimit({ ...schema, type: 'integer' }, 'minimum', Number.MIN_SAFE_INTEGER);
    return withLimit(above, 'maximum', Number.MAX_SAFE_INTEGER);
  }
  if (typeof requirement !== 'number' || Number.isNaN(requirement)) return undefined;
  if (type === 'multiple_of') return both(schema, multipleOf(Math.abs(requirement)));
  if (type === 'min_value' || type === 'gt_value')
    return withLimit(schema, 'minimum', requirement, type === 'gt_value');
  if (type === 'max_value' || type === 'lt_value')
    return withLimit(schema, 'maximum', requirement, type === 'lt_value');
  return undefined;
}

/** @param measure ends the names of valibot's actions, as `unit` ends the keywords */
function withSize(schema: OpenApi, action: Action, measure: string, unit: string): OpenApi | undefined {
  const size = action.requirement as number;
  const range = {
    [measure]: [size, size],
    [`min_${measure}`]: [size, undefined],
    [`max_${measure}`]: [undefined, size],
    ...(measure === 'length' && { empty: [undefined, 0], non_empty: [1, undefined] }),
  }[action.type];
  if (!range?.every((end) => end === undefined || (Number.isInteger(end) && end >= 0))) return undefined;
  const [least, most] = range;
  const [min, max] = [`min${unit}`, `max${unit}`];
  return {
    ...schema,
    ...(least !== undefined && { [min]: Math.max(least, (schema[min] as number | undefined) ?? 0) }),
    ...(most !== undefined && { [max]: Math.min(most, (schema[max] as number | undefined) ?? Infinity) }),
  };
}
