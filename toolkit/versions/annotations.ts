// Stores what a conversion cannot carry. Each field has an annotation of its own, because the API server works out what
// an apply removes by which fields are there in every version, and does not look at their values.
import { createHash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import * as v from 'valibot';
import { pathText } from '../kinds/differences.js';
import { type Fields, isMap } from '../kinds/json.js';
import { type Kept, own } from './kept.js';

export interface Piece extends Kept {
  readonly path: readonly string[];
}

/** A map with more fields is kept as one piece. */
const MAX_SPLIT = 32;
const COMPRESS_FROM = 4096;
const COMPRESSED = 'gzip:';

/** No object is larger. */
const MAX_UNPACKED = 3 * 2 ** 20;

const PieceSchema = v.object({ value: v.looseObject({}), seen: v.looseObject({}) });

/** Leaves out the fields that only `seen` has, unless `withAbsent`. */
export function piecesOf({ value, seen }: Kept, withAbsent: boolean, path: string[] = []): Piece[] {
  const sides = [value, seen].filter((side) => side !== undefined);
  const fields = sides.every(isMap) ? [...new Set(sides.flatMap((side) => Object.keys(side)))] : [];
  if (fields.length === 0 || (fields.length > MAX_SPLIT && path.length > 1))
    return value !== undefined || (withAbsent && seen !== undefined) ? [{ path, value, seen }] : [];
  return fields.flatMap((field) =>
    piecesOf({ value: own(value, field), seen: own(seen, field) }, withAbsent, [...path, field]).map(
      (piece) => ({
        path: piece.path,
        value: value && { [field]: piece.value },
        seen: seen && { [field]: piece.seen },
      }),
    ),
  );
}

export function joined(pieces: readonly Kept[]): Kept {
  const join = (values: unknown[]): unknown => {
    const given = values.filter((each) => each !== undefined);
    if (given.length < 2 || !given.every(isMap)) return given[0];
    const fields = new Set(given.flatMap((each: Fields) => Object.keys(each)));
    return Object.fromEntries(
      [...fields].map((field) => [field, join(given.map((each) => own(each, field)))]),
    );
  };
  return { value: join(pieces.map(({ value }) => value)), seen: join(pieces.map(({ seen }) => seen)) };
}

export function annotationOf(prefix: string, { path, value, seen }: Piece): [key: string, text: string] {
  const text = JSON.stringify({ value, seen });
  return [
    prefix + createHash('sha256').update(pathText(path)).digest('hex').slice(0, 12),
    text.length < COMPRESS_FROM ? text : COMPRESSED + gzipSync(text).toString('base64'),
  ];
}

/** Anyone who can edit the object can edit an annotation, so it may hold anything. */
export function pieceIn(text: string): Kept | undefined {
  try {
    const packed = text.startsWith(COMPRESSED) && Buffer.from(text.slice(COMPRESSED.length), 'base64');
    const json = packed ? gunzipSync(packed, { maxOutputLength: MAX_UNPACKED }).toString() : text;
    return v.parse(PieceSchema, JSON.parse(json));
  } catch {
    return undefined;
  }
}
