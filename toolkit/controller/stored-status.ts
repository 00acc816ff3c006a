// What the API server will make of a status. Comparing with anything else would cost a write in every pass.
import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import { declarationOf } from '../kinds/define-kind.js';
import type { Kind } from '../kinds/kind.js';

/** The controller's own fields, with the defaults of their schema. */
export function withDefaults(kind: Kind, fields: object): object {
  const { entries = {} } = (declarationOf(kind)?.status ?? {}) as {
    entries?: Record<string, v.GenericSchema>;
  };
  const filled: Record<string, unknown> = { ...fields };
  for (const [name, schema] of Object.entries(entries)) {
    const { success, output } = v.safeParse(schema, filled[name]);
    if (success) filled[name] = output;
  }
  return filled;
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
