// What the API server will make of a status. Comparing with anything else would cost a write in every pass.
import { isDeepStrictEqual } from 'node:util';
import type { FieldSet } from '../cache/managed-fields.js';
import { OutdatedCrd } from '../client/errors.js';
import { notReady } from '../define/readiness.js';
import { declarationOf } from '../kinds/define-kind.js';
import { isMap } from '../kinds/json.js';
import type { Kind } from '../kinds/kind.js';
import { type Shape, filled } from '../kinds/shape.js';
import type { WithConditions } from './conditions.js';
import { failureOf } from './failures.js';
import type { Attempt, Failure } from './record.js';

/** The controller's own fields, with the defaults of their schema. */
export function withDefaults(kind: Kind, fields: object): object {
  return filled(fields, declarationOf(kind)?.status) as object;
}

export function isStored(kind: Kind, status: Record<string, unknown>, stored: object | undefined): boolean {
  const { observedGeneration } = status;
  const other =
    mayLackGeneration(kind) && observedGeneration !== undefined ? { observedGeneration, ...stored } : stored;
  return !!other && isDeepStrictEqual(byType(status), byType(other));
}

/** Each writer may put its own conditions first, and two that insisted on it would never rest. */
function byType(status: WithConditions['status'] = {}): object {
  return {
    ...status,
    conditions: Object.fromEntries((status.conditions ?? []).map((each) => [each.type, each])),
  };
}

/** The controller's fields, and beside them the stored ones that other writers own. */
export function withForeignFields(own: object, stored: unknown, foreign: FieldSet | undefined): object {
  if (!foreign || !isMap(stored)) return own;
  const merged: Record<string, unknown> = { ...own };
  for (const [member, inner = {}] of Object.entries(foreign)) {
    const name = member.slice('f:'.length);
    if (!member.startsWith('f:') || !Object.hasOwn(stored, name)) continue;
    const isOwnedInParts = Object.keys(inner).some((each) => each.startsWith('f:'));
    const ours = merged[name];
    if (!Object.hasOwn(own, name))
      merged[name] = isOwnedInParts ? withForeignFields({}, stored[name], inner) : stored[name];
    else if (isMap(ours)) merged[name] = withForeignFields(ours, stored[name], inner);
  }
  return merged;
}

/** Set if this is a write of a status from which the server has pruned a field. */
export function droppedFieldIn({ write, result }: Attempt): Failure | undefined {
  if (write.verb !== 'status' || !result) return undefined;
  const { kind } = write.view;
  const stored = (result as WithConditions).status ?? {};
  const field = Object.keys(write.body)
    .filter((each) => each !== 'observedGeneration' || !mayLackGeneration(kind))
    .find((each) => write.body[each] !== null && !Object.hasOwn(stored, each));
  if (field === undefined) return undefined;
  const declared = declarationOf(kind);
  const known = [
    'conditions',
    'observedGeneration',
    ...Object.keys((declared?.status as Shape | undefined)?.entries ?? {}),
  ];
  if (known.includes(field)) return failureOf(new OutdatedCrd(kind, `it does not keep status.${field}`));
  const advice = declared ? "add it to the kind's status" : 'install a version of the kind that has it';
  const message = `The controller returns status.${field}, which ${kind.kind} does not declare. Correct its spelling, or ${advice}.`;
  return { type: 'unstorable', message, readiness: notReady('UndeclaredField', message) };
}

/** Someone else's CRD may keep the generation only in each condition. */
const mayLackGeneration = (kind: Kind): boolean => !declarationOf(kind);
