// Converts an object between any two versions of its kind, by way of the current one.
import { isDeepStrictEqual } from 'node:util';
import { problemWithObject, withDefaults, withoutDefaults, withoutUndeclared } from '../kinds/declared.js';
import { pathText } from '../kinds/differences.js';
import { type Fields, copyOf, isMap } from '../kinds/json.js';
import { type Kind, groupOf } from '../kinds/kind.js';
import type { KubeObject } from '../kinds/resource.js';
import { type OlderVersion, olderVersionsOf, versionOf } from '../kinds/versions.js';
import { annotationOf, joined, pieceIn, piecesOf } from './annotations.js';
import { despiteGaps, hasGaps } from './gaps.js';
import { type Kept, lostOnTheWay, own, restored } from './kept.js';

export type Versioned = KubeObject & Fields & { readonly apiVersion: string };

/** One direction between two versions. */
export interface Hop {
  readonly from: Kind;
  readonly to: Kind;
  readonly forth: OlderVersion['up'];
  readonly back: OlderVersion['up'];
  readonly isDown: boolean;
}

/** Kubernetes' limit on all the annotations of an object. */
const MAX_ANNOTATION_BYTES = 256 * 1024;

/** Of the annotations that hold fields of this version. */
const prefixOf = (kind: Kind): string => `${groupOf(kind)}/fields-of-${versionOf(kind)}.`;
const TOO_LARGE = 'too-large';

export function hopsOf(current: Kind, { kind, up, down }: OlderVersion): Record<'up' | 'down', Hop> {
  return {
    up: { from: kind, to: current, forth: up, back: down, isDown: false },
    down: { from: current, to: kind, forth: down, back: up, isDown: true },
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

function take(hop: Hop, given: Versioned): Versioned {
  const { from, to, forth, back } = hop;
  if (!forth) return { ...given, apiVersion: to.apiVersion };
  if (given.metadata.annotations?.[prefixOf(to) + TOO_LARGE] !== undefined)
    throw new Error(`It has more than ${versionOf(from)} can keep. Edit it in ${versionOf(to)}.`);
  const object = withDefaults(from, given);
  const bare = despiteGaps(from, object, (whole) => withoutUndeclared(to, called(to, forth, whole)));
  const result = withKept(to, withDefaults(to, bare), given);
  const returned = despiteGaps(to, result, (whole) => stored(from, back, whole));
  const annotations = annotationsFor(hop, object, lostOnTheWay(contentOf(object), contentOf(returned)));
  return {
    ...withoutAddedDefaults(to, { given, object, bare, result }),
    metadata: { ...given.metadata, annotations },
  };
}

/**
 * To find what an apply has dropped, the API server converts the object without those fields. With its default filled
 * in, such a field would count as still being there, and keep its old value.
 */
function withoutAddedDefaults(
  to: Kind,
  { given, object, bare, result }: Record<'given' | 'object' | 'bare' | 'result', Versioned>,
): Versioned {
  const specOf = (each: Versioned): Fields => ({ ...contentOf(each), status: 0 });
  if (!isDeepStrictEqual(specOf(given), specOf(object))) return withoutDefaults(to, result);
  // An object has no resourceVersion on its way out of etcd, and only then does nobody else fill them in.
  if (!given.metadata.resourceVersion) return result;
  return overlap(result, withoutDefaults(to, result), bare) as Versioned;
}

/** The fields of `whole` that any of the others has too. */
function overlap(whole: unknown, ...others: unknown[]): unknown {
  if (!isMap(whole)) return whole;
  return Object.fromEntries(
    Object.entries(whole).flatMap(([field, value]) => {
      const inner = others.map((other) => own(other, field)).filter((each) => each !== undefined);
      return inner.length > 0 ? [[field, overlap(value, ...inner)]] : [];
    }),
  );
}

function annotationsFor(
  { from, to, isDown }: Hop,
  object: Versioned,
  lost: Kept = {},
): Record<string, string> | undefined {
  const others = Object.entries(object.metadata.annotations ?? {}).filter(
    ([key]) => !key.startsWith(prefixOf(from)) && !key.startsWith(prefixOf(to)),
  );
  const pieces = piecesOf(lost, !hasGaps(from, object));
  const all = [...others, ...pieces.map((piece) => annotationOf(prefixOf(from), piece))];
  if (Buffer.byteLength(all.flat().join('')) <= MAX_ANNOTATION_BYTES)
    return all.length > 0 ? Object.fromEntries(all) : undefined;
  // Its older clients can then read it, and cannot write it.
  if (isDown) return Object.fromEntries([...others, [prefixOf(from) + TOO_LARGE, '']]);
  const sizeOf = ({ value }: Kept): number => JSON.stringify(value).length;
  const [largest] = pieces.toSorted((a, b) => sizeOf(b) - sizeOf(a));
  throw new Error(
    `Its ${pathText(largest?.path ?? [])} does not fit into the 256 KiB of annotations, and is not thrown away. Release a build whose ${versionOf(to)} has a field for it.`,
  );
}

/** The API server does not check what comes of the annotations. */
function withKept(kind: Kind, plain: Versioned, { metadata }: Versioned): Versioned {
  const pieces = Object.entries(metadata.annotations ?? {}).flatMap(
    ([key, text]) => (key.startsWith(prefixOf(kind)) && pieceIn(text)) || [],
  );
  if (pieces.length === 0) return plain;
  const withPieces = (some: readonly Kept[]): Versioned => {
    const content = restored(contentOf(plain), joined(some)) as Fields;
    return withDefaults(
      kind,
      withoutUndeclared(kind, { ...content, apiVersion: kind.apiVersion, kind: kind.kind, metadata }),
    );
  };
  const whole = withPieces(pieces);
  // An object that was stored under a looser schema may be invalid already, and must lose nothing for that.
  if (!hasWrongType(kind, whole) || hasWrongType(kind, plain)) return whole;
  return withPieces(pieces.filter((piece) => !hasWrongType(kind, withPieces([piece]))));
}

const hasWrongType = (kind: Kind, object: object): boolean =>
  !!problemWithObject(kind, object, { typesOnly: true });
