// Limits on numbers. The API server converts a limit or a choice and the value to one type before it compares them,
// so it takes 0 for at least 0.5, and 1.5 for the choice 1. These schemas avoid that conversion.
import { type OpenApi, both, refused } from './open-api.js';

const SIDES = {
  minimum: { exclusive: 'exclusiveMinimum', sign: 1, inward: Math.ceil },
  maximum: { exclusive: 'exclusiveMaximum', sign: -1, inward: Math.floor },
} as const;

type Side = keyof typeof SIDES;

/** Keeps the tighter of this limit and the one that is there. */
export function withLimit(schema: OpenApi, side: Side, limit: number, isExclusive = false): OpenApi {
  const { exclusive, sign } = SIDES[side];
  const gain = sign * (limit - (schema[side] ?? -sign * Infinity));
  if (!(gain > 0 || (gain === 0 && isExclusive))) return schema;
  const limited = { ...schema, [side]: limit, [exclusive]: true };
  if (!isExclusive) delete limited[exclusive];
  return limited;
}

export function oneOf(values: readonly unknown[]): OpenApi {
  if (!values.some(Number.isInteger)) return { enum: [...values] };
  const each = (values as number[]).map((value) =>
    Number.isInteger(value) ? { minimum: value, maximum: value } : { enum: [value] },
  );
  return { anyOf: each };
}

export function multipleOf(step: number): OpenApi {
  if (Number.isInteger(step) && step > 0) return { multipleOf: step };
  const whole = step > 0 ? leastWholeMultiple(step) : undefined;
  if (!whole) return refused(`Kubernetes cannot check for a multiple of ${step}. Use a step such as 0.01.`);
  // The server would cut the step's fraction off for a whole value, so those are checked apart.
  return { anyOf: [{ multipleOf: whole }, { multipleOf: step, not: { multipleOf: 1 } }] };
}

function leastWholeMultiple(step: number): number | undefined {
  const isWhole = (value: number): boolean => Math.abs(value - Math.round(value)) < value * 1e-14;
  for (let whole = 1; whole <= 1e6; whole++) if (isWhole(whole / step)) return whole;
  return undefined;
}

/** The last step for a number, when it is known whether it is an integer. */
export function withExactNumbers(schema: OpenApi): OpenApi {
  if (schema.type !== 'number' && schema.type !== 'integer') return schema;
  const limited = withExactLimit(withExactLimit(schema, 'minimum'), 'maximum');
  const hasWholeChoice = schema.type === 'number' && schema.enum?.some(Number.isInteger);
  return hasWholeChoice ? both(limited, oneOf(schema.enum ?? [])) : limited;
}

function withExactLimit(schema: OpenApi, side: Side): OpenApi {
  const { exclusive, sign, inward } = SIDES[side];
  const { [side]: limit, [exclusive]: isExclusive, ...open } = schema;
  if (typeof limit !== 'number') return schema;
  // Such a limit overflows, and then refuses every whole number.
  if (Math.abs(limit) >= 2 ** 63) {
    return sign * limit < 0 ? open : refused(`Its ${side} does not fit in 64 bits. Use a string.`);
  }
  if (Number.isInteger(limit)) return schema;
  if (schema.type === 'integer') return { ...open, [side]: inward(limit) };
  const cut = Math.trunc(limit);
  const outside = [...(isExclusive ? [limit] : []), ...(sign * cut < sign * limit ? [cut] : [])];
  return outside.length > 0 ? both({ ...open, [side]: limit }, { not: oneOf(outside) }) : schema;
}
