// Finds what a new schema refuses, drops or reads otherwise, of all that the released one accepted.
import { isDeepStrictEqual } from 'node:util';
import type { OpenApi } from '../../../toolkit/install/crd/open-api.js';

export interface Break {
  /** Such as `spec.ports[].name`. It is empty for the object as a whole. */
  readonly field: string;
  readonly problem: string;
  readonly wayOut: string;
}

const NEW_VERSION = 'make the change in a new version';
const UNDO = `Undo that, or ${NEW_VERSION}.`;
const FREE_FORM = 'x-kubernetes-preserve-unknown-fields';

const LOWER_LIMITS = ['minimum', 'minLength', 'minItems', 'minProperties'];
const UPPER_LIMITS = ['maximum', 'maxLength', 'maxItems', 'maxProperties'];

/** One of these may go, but no two different ones can be compared. */
const OPAQUE = ['pattern', 'format', 'multipleOf', 'anyOf', 'oneOf', 'not'];

/** How server-side apply merges a field. */
const MERGING = {
  'x-kubernetes-list-type': 'atomic',
  'x-kubernetes-list-map-keys': undefined,
  'x-kubernetes-map-type': 'granular',
};

export function* breaksBetween(
  released: OpenApi,
  current: OpenApi,
  field = '',
): Generator<Break, void, void> {
  const [from, to] = [typeOf(released), typeOf(current)];
  // Such a field takes any value, and keeps it.
  if (to === 'anything') return;
  if (
    from !== to &&
    !(from === 'integer' && to === 'number') &&
    !(to === 'integer or string' && to.includes(from))
  )
    return yield { field, problem: `was of the type ${from}, and is now of ${to}`, wayOut: UNDO };
  for (const problem of narrowingsOf(released, current)) yield { field, problem, wayOut: UNDO };

  const inside = (name: string): string => (field ? `${field}.${name}` : name);
  for (const name of current.required ?? []) {
    if (released.required?.includes(name) || current.properties?.[name]?.default !== undefined) continue;
    yield {
      field: inside(name),
      problem: 'is required, and stored objects may lack it',
      wayOut: `Make it optional, give it a default, or ${NEW_VERSION}.`,
    };
  }
  for (const [name, schema] of Object.entries(released.properties ?? {})) {
    const now = current.properties?.[name] ?? current.additionalProperties;
    if (now) yield* breaksBetween(schema, now, inside(name));
    else if (!current[FREE_FORM])
      yield {
        field: inside(name),
        problem: 'is gone, so its stored values would be dropped',
        wayOut: `Keep it as an optional field, or ${NEW_VERSION}.`,
      };
  }
  if (released.items && current.items) yield* breaksBetween(released.items, current.items, `${field}[]`);
  if (released.additionalProperties && current.additionalProperties)
    yield* breaksBetween(released.additionalProperties, current.additionalProperties, `${field}.*`);
}

function typeOf(schema: OpenApi): string {
  return schema.type ?? (schema['x-kubernetes-int-or-string'] ? 'integer or string' : 'anything');
}

function* narrowingsOf(released: OpenApi, current: OpenApi): Generator<string, void, void> {
  // A field can have each keyword once, so any further one is under `allOf`.
  const valuesOf = <T>(schema: OpenApi, keyword: string): T[] =>
    [schema, ...(schema.allOf ?? [])].flatMap((part) =>
      part[keyword] === undefined ? [] : [part[keyword] as T],
    );
  const isNew = (keyword: string) => (value: unknown) =>
    !valuesOf(released, keyword).some((each) => isDeepStrictEqual(each, value));

  for (const keyword of [...LOWER_LIMITS, ...UPPER_LIMITS]) {
    const sign = LOWER_LIMITS.includes(keyword) ? 1 : -1;
    const none = keyword !== 'minimum' && sign > 0 ? 0 : -Infinity;
    const [before = 0, after = 0] = [released, current].map((schema) =>
      Math.max(none, ...valuesOf<number>(schema, keyword).map((each) => each * sign)),
    );
    const exclusive = { minimum: 'exclusiveMinimum', maximum: 'exclusiveMaximum' }[keyword] ?? '';
    if (after > before)
      yield `has the ${keyword} ${after * sign}, where it had ${before > none ? before * sign : 'none'}`;
    else if (after === before && current[exclusive] && !released[exclusive])
      yield `no longer takes its ${keyword} ${after * sign} itself`;
  }
  for (const choices of valuesOf<unknown[]>(current, 'enum')) {
    const [before] = valuesOf<unknown[]>(released, 'enum');
    const gone = before?.filter((each) => !choices.includes(each));
    if (!gone) yield `takes only ${choices.join(', ')}, where it took any value`;
    else if (gone.length > 0) yield `no longer takes ${gone.join(', ')}`;
  }
  for (const keyword of OPAQUE) {
    const added = valuesOf(current, keyword).filter(isNew(keyword));
    // Every integer fits the wider format, and the choice of types is compared above.
    const isWider = (value: unknown): boolean =>
      (keyword === 'format' && value === 'int64') ||
      (keyword === 'anyOf' && typeOf(current) !== typeOf(released));
    for (const value of added)
      if (!isWider(value))
        yield `has a new ${keyword}, ${JSON.stringify(value)}, which stored values may not meet`;
  }
  for (const { rule } of current['x-kubernetes-validations'] ?? []) {
    if (!released['x-kubernetes-validations']?.some((each) => each.rule === rule))
      yield `has a new rule, ${JSON.stringify(rule)}, which stored objects or clients may break`;
  }
  for (const [keyword, usual] of Object.entries(MERGING))
    if (!isDeepStrictEqual(released[keyword] ?? usual, current[keyword] ?? usual))
      yield `has another ${keyword}, which changes what an apply does`;
  if (released.nullable && !current.nullable) yield 'no longer takes null';
  if (
    (released[FREE_FORM] || released.additionalProperties) &&
    !current[FREE_FORM] &&
    !current.additionalProperties
  )
    yield 'no longer takes fields of any name, so stored ones would be dropped';
  // The default of an object is only the sum of those of its fields.
  if (
    released.default !== undefined &&
    !isDeepStrictEqual(released.default, current.default) &&
    !(current.default && released.properties)
  )
    yield `has ${current.default === undefined ? 'no default' : `the default ${JSON.stringify(current.default)}`}, where it had ${JSON.stringify(released.default)}, so the same manifest means something else`;
}
