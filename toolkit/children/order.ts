// Works out which children of a list have to go before which.
import { invalidChild } from '../define/errors.js';
import { keyOf } from '../kinds/resource.js';
import type { Child } from './child.js';
import { podSourcesOf } from './pod-sources.js';

export interface Turn {
  readonly child: Child;
  /** The ids of the children that have to be written first. Those in `child.after` have to be ready, too. */
  readonly needs: readonly string[];
}

/**
 * The list in its own order, except that each child comes behind those that it needs.
 *
 * @param earlier the children of the pass's earlier lists
 * @param isParallel the order of the list says nothing, so a child also needs its Namespace and what its pods use
 */
export function inOrder(children: readonly Child[], earlier: readonly Child[], isParallel: boolean): Turn[] {
  if (!isParallel && children.every(({ after, options }) => !after.length && !options.rollOnChange))
    return children.map((child) => ({ child, needs: [] }));
  const listed = new Set([...earlier, ...children].map(({ id }) => id));
  const needs = new Map(children.map(({ id }): [string, string[]] => [id, []]));
  const leadsTo = (from: string, to: string, seen = new Set<string>()): boolean =>
    from === to || (!seen.has(from) && !!needs.get(from)?.some((id) => leadsTo(id, to, seen.add(from))));

  for (const child of children) {
    const what = `The ${child.view.kind.kind} ${child.name.name}`;
    for (const id of child.after) {
      if (!listed.has(id))
        throw invalidChild(`${what} comes after ${id}, which is not listed. List that too.`);
      if (leadsTo(id, child.id))
        throw invalidChild(`${what} and ${id} wait for each other. Remove one "after".`);
      needs.get(child.id)?.push(id);
    }
  }
  for (const child of children.filter(({ options }) => isParallel || options.rollOnChange)) {
    // What the controller has stated outranks what is only implied.
    const implied = impliedBy(child).filter((id) => listed.has(id) && !leadsTo(id, child.id));
    needs.get(child.id)?.push(...implied);
  }

  const waiting = new Map(children.map((child) => [child.id, child]));
  const turnsUpTo = (id: string): Turn[] => {
    const child = waiting.get(id);
    if (!child) return [];
    waiting.delete(id);
    const own = needs.get(id) ?? [];
    return [...own.flatMap(turnsUpTo), { child, needs: own }];
  };
  return children.flatMap(({ id }) => turnsUpTo(id));
}

/** The id that an object of the core group has if it is a child. */
export const coreId = (kind: string, namespace: string, name: string): string =>
  `v1/${kind} ${keyOf({ namespace, name })}`;

function impliedBy(child: Child): string[] {
  const { namespace } = child.name;
  const sources = podSourcesOf(child).map(({ kind, name }) => coreId(kind, namespace, name));
  return [coreId('Namespace', '', namespace), ...sources];
}
