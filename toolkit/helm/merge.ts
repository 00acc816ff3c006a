// Lays the variants of an install over each other, as one tree whose branches have conditions.
import { isMap } from '../kinds/json.js';
import type { Condition } from './logic.js';
import { type Variant, conditionFor } from './variants.js';

export type Tree =
  | { readonly type: 'scalar'; readonly value: unknown }
  | { readonly type: 'map' | 'list'; readonly branches: readonly Branch[] };

export interface Branch {
  /** Empty in a list. */
  readonly key: string;
  readonly when: Condition;
  readonly tree: Tree;
}

interface Child {
  /** The same in each variant that has this child. */
  readonly id: string;
  readonly key: string;
  readonly value: unknown;
}

/** @param values the JSON of one place in each variant that has it. All are of one type. */
export function merge(values: ReadonlyMap<Variant, unknown>): Tree {
  const all = [...values.values()];
  const [first] = all;
  if (typeof first !== 'object' || first === null) return { type: 'scalar', value: first };

  const isSingle = all.every((list) => Array.isArray(list) && list.length <= 1);
  const order: string[] = [];
  const found = new Map<string, { key: string; values: Map<Variant, unknown> }>();
  for (const [variant, parent] of values) {
    let position = 0;
    for (const { id, key, value } of childrenOf(parent as object, isSingle)) {
      const child = found.get(id) ?? { key, values: new Map<Variant, unknown>() };
      if (!found.has(id)) order.splice(position, 0, id);
      found.set(id, child);
      child.values.set(variant, value);
      position = order.indexOf(id) + 1;
    }
  }
  const branches = [...found]
    .sort(([a], [b]) => order.indexOf(a) - order.indexOf(b))
    .map(([, child]) => ({
      key: child.key,
      when: conditionFor(new Set(child.values.keys()), [...values.keys()]),
      tree: merge(child.values),
    }));
  return { type: Array.isArray(first) ? 'list' : 'map', branches };
}

function childrenOf(parent: object, isSingle: boolean): Child[] {
  const shapeOf = (value: unknown): string =>
    isMap(value) ? '{}' : Array.isArray(value) ? '[]' : JSON.stringify(value);
  if (!Array.isArray(parent))
    return Object.entries(parent).map(([key, value]: [string, unknown]) => ({
      id: `${key} ${shapeOf(value)}`,
      key,
      value,
    }));
  const ids = parent.map(isSingle ? shapeOf : identityOf);
  return parent.map((value: unknown, index) => {
    const repeats = ids.slice(0, index).filter((id) => id === ids[index]).length;
    return { id: `${ids[index]} ${repeats}`, key: '', value };
  });
}

/** What tells an item from the others in its list. */
export function identityOf(item: unknown): string {
  if (isMap(item) && isMap(item.metadata))
    return JSON.stringify([item.kind, item.metadata.namespace, item.metadata.name]);
  return JSON.stringify(isMap(item) && item.name !== undefined ? { name: item.name } : item);
}
