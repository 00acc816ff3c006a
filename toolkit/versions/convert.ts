// Converts an object between any two versions of its kind, by way of the current one.
import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import { problemWithObject, withDefaults, withoutDefaults, withoutUndeclared } from '../kinds/declared.js';
import { type Fields, copyOf, isMap } from '../kinds/json.js';
import { type Kind, groupOf } from '../kinds/kind.js';
import type { KubeObject } from '../kinds/resource.js';
import { type OlderVersion, olderVersionsOf, versionOf } from '../kinds/versions.js';
import { lostOnTheWay, restored } from './kept.js';

export type Versioned = KubeObject & Fields & { readonly apiVersion: string };

/** One direction between two versions. */
export interface Hop {
  readonly from: Kind;
  readonly to: Kind;
  readonly forth: OlderVersion['up'];
  readonly back: OlderVersion['up'];
  /** On the result, what it cannot hold. On the input, what that could not hold. */
  readonly annotations: Readonly<Record<'result' | 'input', string>>;
}

const KeptSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ value: v.looseObject({}), seen: v.looseObject({}) }),
);

export function hopsOf(current: Kind, { kind, up, down }: OlderVersion): Record<'up' | 'down', Hop> {
  const annotationOf = (of: Kind): string => `${groupOf(of)}/fields-of-${versionOf(of)}`;
  const [ofOlder, ofCurrent] = [annotationOf(kind), annotationOf(current)];
  return {
    up: {
      from: kind,
      to: current,
      forth: up,
      back: down,
      annotations: { result: ofOlder, input: ofCurrent },
    },
    down: {
      from: current,
      to: kind,
      forth: down,
      back: up,
      annotations: { result: ofCurrent, input: ofOlder },
    },
  };
}

/** Throws what the kind's own functions throw. */
export function convert(current: Kind, object: Versioned, apiVersion: string): Versioned {
  if (object.apiVersion === apiVersion) return object;
  const hopsFor = (older: string): Record<'up' | 'down', Hop> => {
    const found = olderVersionsOf(current).find(({ kind }) => kind.apiVersion === older);
    if (found) return hopsOf(current, found);
    throw new Error(`This release of the operator does not know the version ${older}.`);
  };
  const hub = object.apiVersion === current.apiVersion ? object : take(hopsFor(object.apiVersion).up, object);
  return apiVersion === current.apiVersion ? hub : take(hopsFor(apiVersion).down, hub);
}

/** What the function itself makes of an object, with the standard fields around it. */
export function called(to: Kind, conversion: Hop['forth'], object: Versioned): Versioned {
  const input = copyOf({
    ...object,
    metadata: { ...object.metadata, namespace: object.metadata.namespace ?? '' },
  });
  const result = conversion ? conversion(input) : input;
  if (!isMap(result) || result instanceof Promise)
    throw new Error('A conversion has to return an object, and cannot be async.');
  const { conditions, observedGeneration, ...fields } = (object.status ?? {}) as Fields;
  const status = { ...((result.status as Fields | undefined) ?? fields), conditions, observedGeneration };
  return { ...result, apiVersion: to.apiVersion, kind: to.kind, metadata: object.metadata, status };
}

/** The same, as the API server would store it. */
export const stored = (to: Kind, conversion: Hop['forth'], object: Versioned): Versioned =>
  withDefaults(to, withoutUndeclared(to, called(to, conversion, object)));

export const contentOf = (object: Versioned): Fields =>
  JSON.parse(
    JSON.stringify({ ...object, apiVersion: undefined, kind: undefined, metadata: undefined }),
  ) as Fields;

function take({ from, to, forth, back, annotations: names }: Hop, given: Versioned): Versioned {
  if (!forth) return { ...given, apiVersion: to.apiVersion };
  const object = withDefaults(from, given);
  const { [names.input]: text, ...annotations }: Record<string, string> = { ...given.metadata.annotations };
  const result = withKept(to, stored(to, forth, object), text);
  const lost = lostOnTheWay(contentOf(object), contentOf(stored(from, back, result)));
  if (lost) annotations[names.result] = JSON.stringify(lost);
  else delete annotations[names.result];
  const metadata = {
    ...given.metadata,
    annotations: Object.keys(annotations).length > 0 ? annotations : undefined,
  };
  // To find what an apply has dropped, the API server converts the object without those fields. With its default
  // filled in, such a field would count as still being there, and keep its old value.
  const isPartial = !isDeepStrictEqual(
    { ...contentOf(given), status: 0 },
    { ...contentOf(object), status: 0 },
  );
  return { ...(isPartial ? withoutDefaults(to, result) : result), metadata };
}

/** Anyone who can edit the object can edit the annotation, and the API server does not check what comes of that. */
function withKept(kind: Kind, plain: Versioned, text: string | undefined): Versioned {
  const { success, output } = v.safeParse(KeptSchema, text);
  if (!success) return plain;
  const { apiVersion, metadata } = plain;
  const content = restored(contentOf(plain), output) as Fields;
  const whole = withDefaults(
    kind,
    withoutUndeclared(kind, { ...content, apiVersion, kind: kind.kind, metadata }),
  );
  // An object that was stored under a looser schema may be invalid already, and must lose nothing for that.
  return hasWrongType(kind, whole) && !hasWrongType(kind, plain) ? plain : whole;
}

const hasWrongType = (kind: Kind, object: object): boolean =>
  !!problemWithObject(kind, object, { typesOnly: true });
