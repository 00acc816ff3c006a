// What the API server will make of a status. Comparing with anything else would cost a write in every pass.
import { isDeepStrictEqual } from 'node:util';
import { declarationOf } from '../kinds/define-kind.js';
import type { Kind } from '../kinds/kind.js';

/** The parts of a valibot schema that lead to a default. */
interface Shape {
  readonly default?: unknown;
  readonly wrapped?: Shape;
  readonly entries?: Readonly<Record<string, Shape>>;
  readonly item?: Shape;
  readonly value?: Shape;
}

/** The controller's own fields, with the defaults of their schema. Parsing them would also drop some. */
export function withDefaults(kind: Kind, fields: object): object {
  return filled(fields, declarationOf(kind)?.status as Shape | undefined) as object;
}

function filled(given: unknown, { default: fallback, wrapped, entries, item, value }: Shape = {}): unknown {
  // The CRD has what a function gave at synthesis, which it may not give now.
  if (wrapped)
    return filled(given ?? (typeof fallback === 'function' ? undefined : fallback) ?? given, wrapped);
  if (Array.isArray(given)) return given.map((each) => filled(each, item));
  if (typeof given !== 'object' || !given || !(entries ?? value)) return given;
  const fields = given as Record<string, unknown>;
  return Object.fromEntries(
    Object.keys({ ...fields, ...entries }).map((name) => [
      name,
      filled(fields[name], entries?.[name] ?? value),
    ]),
  );
}

export function isStored(kind: Kind, status: Record<string, unknown>, stored: object | undefined): boolean {
  const { observedGeneration } = status;
  return isDeepStrictEqual(status, mayLackGeneration(kind) ? { observedGeneration, ...stored } : stored);
}

/** A field that the server has pruned, because its CRD is older than the controller. */
export function droppedField(
  kind: Kind,
  status: Record<string, unknown>,
  stored: object = {},
): string | undefined {
  return Object.keys(status)
    .filter((field) => field !== 'observedGeneration' || !mayLackGeneration(kind))
    .find((field) => status[field] !== null && !Object.hasOwn(stored, field));
}

/** Someone else's CRD may keep the generation only in each condition. */
const mayLackGeneration = (kind: Kind): boolean => !declarationOf(kind);
