// Kubernetes' strategic merge, for pod templates.
import { type Fields, isObject } from '../json.js';
import { MERGE_KEYS } from './generated.js';
import type { PodTemplate, PodTemplateOverride } from './pod-template.js';

/**
 * Merges a user's partial pod template over the controller's, as `kubectl patch` would, and changes neither.
 * Objects are merged field by field. Containers, variables and volumes are merged by `name`, ports by
 * `containerPort` and mounts by `mountPath`. A list with no key, such as `args` or `tolerations`, is replaced.
 *
 * The override can change anything. To keep a field as it is, merge it over the result.
 *
 * @param override - a value of `schemas.PodTemplateSpec`
 */
export function mergePodTemplate(base: PodTemplate, override: PodTemplateOverride | undefined): PodTemplate {
  return mergeFields(base, override ?? {});
}

/** The field that identifies an item in the list of this name. Undefined if the list is replaced whole. */
export function mergeKeyOf(list: string): string | undefined {
  return Object.hasOwn(MERGE_KEYS, list) ? MERGE_KEYS[list as keyof typeof MERGE_KEYS] : undefined;
}

function mergeFields(base: Fields, override: Fields): Fields {
  const merged = new Map(Object.entries(base));
  for (const [field, value] of Object.entries(override)) {
    if (value === null) merged.delete(field);
    else if (value !== undefined) merged.set(field, mergeValue(merged.get(field), value, mergeKeyOf(field)));
  }
  return Object.fromEntries(merged);
}

function mergeValue(base: unknown, override: unknown, key: string | undefined): unknown {
  if (!isObject(override)) return override;
  if (!Array.isArray(override)) return mergeFields(isObject(base) ? base : {}, override);
  if (!key) return override;
  const items = override as Fields[];
  const given = items.filter((item) => !isDeletion(item));
  // With no list to merge into, items that share a key stay apart, such as one port for both TCP and UDP.
  if (!Array.isArray(base)) return given.map((item) => mergeFields({}, item));
  const deleted = items.filter(isDeletion).map((item) => item[key]);
  const kept = (base as Fields[]).filter((item) => !deleted.includes(item[key]));
  return mergeItems(kept, given, key);
}

/** Like a null, this can come only from an override that `schemas.PodTemplateSpec` has not checked. */
function isDeletion(item: Fields): boolean {
  return item.$patch === 'delete';
}

/**
 * The override's items come in its order. An item that only the base has goes before the first of those that it
 * preceded in the base, so a new item comes as early as it can.
 */
function mergeItems(base: readonly Fields[], override: readonly Fields[], key: string): Fields[] {
  const baseKeys = base.map((item) => item[key]);
  const overrideKeys = new Set(override.map((item) => item[key]));
  const waiting = new Set(baseKeys.filter((each) => !overrideKeys.has(each)));
  const order = new Set<unknown>();
  for (const next of overrideKeys) {
    for (const each of waiting) if (baseKeys.indexOf(each) < baseKeys.indexOf(next)) order.add(each);
    order.add(next);
  }
  return [...new Set([...order, ...waiting])].flatMap((id) => {
    const hasId = (item: Fields): boolean => item[key] === id;
    const [first = {}, ...duplicates] = base.filter(hasId);
    return [override.filter(hasId).reduce(mergeFields, first), ...duplicates];
  });
}
