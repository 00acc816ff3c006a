// The record of who has applied which fields, as far as the toolkit's own passes depend on it.
import { type FieldSet, ownsField, writersOf } from '../cache/managed-fields.js';
import { ApiError } from '../client/errors.js';
import { type Step, differencesOf, itemKeyOf } from '../kinds/differences.js';
import { type Fields, isMap } from '../kinds/json.js';
import type { KubeObject } from '../kinds/resource.js';

/** Each part of a value, under the name that a field set has for it. A list of items without names has no parts. */
function partsOf(value: unknown): [member: string, part: unknown][] {
  if (isMap(value))
    return Object.entries(value).flatMap(([field, part]) =>
      part === undefined ? [] : [[`f:${field}`, part]],
    );
  const key = Array.isArray(value) && itemKeyOf(value);
  return key ? (value as Fields[]).map((item) => [`k:${JSON.stringify({ [key]: item[key] })}`, item]) : [];
}

export function fieldSetOf(value: unknown): FieldSet {
  return Object.fromEntries(partsOf(value).map(([member, part]) => [member, fieldSetOf(part)]));
}

/** The value without the fields in `dropped`, except for those that one of `kept` has too. */
export function withoutFields(
  value: unknown,
  dropped: FieldSet | undefined,
  kept: readonly (FieldSet | undefined)[],
): unknown {
  if (!dropped) return value;
  const isKept = kept.some(Boolean);
  const parts = partsOf(value);
  if (Object.keys(dropped).length === 0 || parts.length === 0) return isKept ? value : undefined;
  const left = parts
    .map(
      ([member, part]) =>
        [
          member.slice('f:'.length),
          withoutFields(
            part,
            dropped[member],
            kept.map((set) => set?.[member]),
          ),
        ] as const,
    )
    .filter(([, part]) => part !== undefined);
  if (left.length === 0 && !isKept) return undefined;
  return Array.isArray(value) ? left.map(([, item]) => item) : Object.fromEntries(left);
}

/** Throws as the API server does if this manager's apply would change a value that is another's. */
export function checkConflicts(before: KubeObject, after: KubeObject, manager: string): void {
  const textOf = (step: Step): string =>
    typeof step === 'object' ? `[${step.key}=${JSON.stringify(step.value)}]` : `.${step}`;
  const causes = [...differencesOf(before, after)].flatMap(({ path, before: was, after: is }) =>
    writersOf(before)
      .filter(
        (entry) =>
          was !== undefined &&
          is !== undefined &&
          entry.manager !== manager &&
          ownsField(entry.fieldsV1, path),
      )
      .map((entry) => ({
        reason: 'FieldManagerConflict',
        message: `conflict with "${entry.manager}"`,
        field: path.map(textOf).join(''),
      })),
  );
  if (causes.length > 0)
    throw new ApiError({ code: 409, message: 'Apply failed with conflicts', details: { causes } });
}
