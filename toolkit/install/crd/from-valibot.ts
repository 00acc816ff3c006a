// Translates a valibot schema into one that gives the same verdicts on the API server. valibot's own converter writes
// standard OpenAPI, much of which Kubernetes reads in another way.
import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import { type Action, withAction } from './actions.js';
import { enumOf, narrowed, unionOf, withNullableChoices } from './choices.js';
import type { Part } from './formats.js';
import { withExactNumbers } from './numbers.js';
import { type OpenApi, PROBLEM, refused } from './open-api.js';

/** The properties that valibot's schemas have between them. Each has those that its `type` needs. */
interface Source extends v.GenericSchema {
  readonly pipe?: readonly (Source | Action)[];
  readonly fallback?: unknown;
  readonly default?: unknown;
  readonly wrapped: Source;
  readonly item: Source;
  readonly key: Source;
  readonly value: Source;
  readonly entries: Readonly<Record<string, Source>>;
  readonly literal: unknown;
  readonly options: readonly unknown[];
}

const MAY_BE_MISSING = ['optional', 'exact_optional', 'nullish'];

const UNCHECKED = 'x-kubernetes-preserve-unknown-fields';

export function fromValibot(source: v.GenericSchema, part: Part): OpenApi {
  const schema = translate(source as Source, part);
  if (PROBLEM in schema) return schema;
  const hasDefault = schema.default !== undefined && schema.default !== null;
  const [issue] = (hasDefault && v.safeParse(source, schema.default).issues) || [];
  if (issue) return refused(`Its default ${JSON.stringify(schema.default)} is not valid. ${issue.message}`);
  return withNullableChoices(withExactNumbers(schema));
}

/** Leaves out the last steps, since a pipe around this schema may add to it. */
function translate(source: Source, part: Part): OpenApi {
  const steps = stepsOf(source);
  if (steps.some((step) => step.fallback !== undefined)) {
    return refused(
      'The server refuses a bad value, and cannot replace it as v.fallback does. Use v.optional with a default.',
    );
  }
  const [first, ...rest] = steps;
  return rest.reduce<OpenApi>(
    (schema, step) => {
      if (PROBLEM in schema) return schema;
      return step.kind === 'schema'
        ? followedBy(schema, baseOf(step as Source, part))
        : withAction(schema, step as Action, part);
    },
    baseOf(first as Source, part),
  );
}

/** v.fallback around a pipe is not in that pipe, so it stays one step. */
function stepsOf(step: Source | Action): (Source | Action)[] {
  const { pipe, fallback } = step as Source;
  return pipe && fallback === undefined ? pipe.flatMap(stepsOf) : [step];
}

function baseOf(source: Source, part: Part): OpenApi {
  switch (source.type) {
    case 'boolean':
    case 'number':
    case 'string':
      return { type: source.type };
    case 'array':
      return { type: 'array', items: fromValibot(source.item, part) };
    case 'record':
      return source.key.type !== 'string' || source.key.pipe
        ? refused('A CRD cannot restrict the keys of a map. Use v.string(), and a celRule.')
        : { type: 'object', additionalProperties: fromValibot(source.value, part) };
    case 'object':
    case 'strict_object':
      return objectOf(source, part);
    case 'loose_object':
      return { ...objectOf(source, part), [UNCHECKED]: true };
    case 'any':
    case 'unknown':
      return { [UNCHECKED]: true, nullable: true };
    case 'literal':
      return enumOf([source.literal]);
    case 'enum':
    case 'picklist':
      return enumOf(source.options);
    case 'union':
      return unionOf(
        source.options.map((option) => withExactNumbers(translate(option as Source, part))),
        (value) => v.is(source, value),
      );
    case 'optional':
    case 'exact_optional':
    case 'nullable':
    case 'nullish':
      return wrapperOf(source, translate(source.wrapped, part));
    default:
      return refused(
        `A CRD has nothing like v.${source.reference.name}. Use an object with optional fields, a list, a map or v.unknown().`,
      );
  }
}

/** The server drops empty lists and maps, so they would never read back. It prunes unknown fields by itself. */
function objectOf({ entries }: Source, part: Part): OpenApi {
  const fields = Object.entries(entries);
  const properties = Object.fromEntries(fields.map(([name, field]) => [name, fromValibot(field, part)]));
  const required = fields.filter(([, { type }]) => !MAY_BE_MISSING.includes(type)).map(([name]) => name);
  return {
    type: 'object',
    ...(fields.length > 0 && { properties }),
    ...(required.length > 0 && { required }),
  };
}

function wrapperOf(source: Source, inner: OpenApi): OpenApi {
  if (PROBLEM in inner) return inner;
  const value: unknown = v.getDefault(source);
  if (typeof source.default === 'function' && !isDeepStrictEqual(value, defaultMomentsLater(source))) {
    return refused(
      'Its default changes from call to call, and a CRD holds one value. Choose it in the controller.',
    );
  }
  const schema = { ...inner, ...(value !== undefined && { default: value }) };
  const forNull = v.safeParse(source, null);
  if (forNull.success && forNull.output === null) return { ...schema, nullable: true };
  // The server puts the default in place of null only if null is not allowed.
  delete schema.nullable;
  if (forNull.success && !isDeepStrictEqual(forNull.output, v.safeParse(source, schema.default).output)) {
    return refused(
      'It has one default for null and another for a missing value. Give it one, with v.nullish.',
    );
  }
  return schema;
}

/** Waits for the clock to move, so that a default of the current time is refused every time. */
function defaultMomentsLater(source: Source): unknown {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
  return v.getDefault(source);
}

/** A second schema in one pipe, which the value must pass too. */
function followedBy(schema: OpenApi, next: OpenApi): OpenApi {
  if (PROBLEM in next) return next;
  const { nullable, ...first } = schema;
  const keepsNull = nullable && next.nullable && { nullable };
  if (!first.type && first[UNCHECKED]) {
    delete first[UNCHECKED];
    return { ...first, ...next };
  }
  if (!next.type && next[UNCHECKED] && Object.keys(next).length === 2) return schema;
  const { type, enum: choices, ...others } = next;
  const types = new Set([first.type, type].map((each) => (each === 'integer' ? 'number' : each)));
  const isPlain = type && type !== 'object' && Object.keys(others).every((key) => key === 'nullable');
  if (types.size > 1 || !isPlain) return refused('A field of a CRD has one schema. Merge those in its pipe.');
  const typed = { ...first, ...(type === 'integer' && { type }), ...keepsNull };
  return choices ? narrowed(typed, choices) : typed;
}
