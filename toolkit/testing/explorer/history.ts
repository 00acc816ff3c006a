// What an operator did on the way to a state, as the API server's replies tell it.
import { isTerminating } from '../../kinds/resource.js';
import type { Stored } from '../admin.js';
import { targetOf } from '../permissions.js';
import type { Exchange } from '../proxy.js';
import { type Problem, changedFields } from './compare.js';
import { RUN, essenceOf, titleOf } from './state.js';

/** Each list has an entry for each time that it happened. */
export interface History {
  /** As `plural/name`. */
  readonly creates: readonly string[];
  readonly deletes: readonly string[];
  /** The fields that got another value, while their object stayed the same one. */
  readonly changes: readonly string[];
}

export function isStoredWrite({ isWrite, status = 500, reply }: Exchange): boolean {
  return isWrite && status < 300 && reply !== undefined;
}

/** A DELETE may be answered with a Status, which has the uid in its details. */
function replyTo({ reply = '{}' }: Exchange): Stored & { readonly details?: { readonly uid?: string } } {
  return JSON.parse(reply) as Stored;
}

/** Whether a stored write took a finalizer off a deleted object. */
export function letsGo(write: Exchange): boolean {
  return write.body.includes('"finalizers"') && isTerminating(replyTo(write));
}

/** Where the object is that a stored write was about. */
export function objectPathOf(write: Exchange): string {
  const { collection, name } = targetOf(write);
  return `${collection}/${name ?? encodeURIComponent(replyTo(write).metadata.name)}`;
}

/** As `plural/name`, and the same in every run. */
export function shortNameOf(write: Exchange, namespace: string): string {
  return objectPathOf(write).split('/').slice(-2).join('/').replaceAll(namespace, RUN);
}

/** Such as `PATCH tenants/blue/status`. */
export function describeWrite(write: Exchange): string {
  const { plural, name, subresource } = targetOf(write);
  return `${write.method} ${plural}${name ? `/${name}` : ''}${subresource}`;
}

export function historyOf(exchanges: readonly Exchange[], namespace: string): History {
  const creates: string[] = [];
  const deletes = new Map<string | undefined, string>();
  const changes: string[] = [];
  const lastByUid = new Map<string, object>();
  for (const write of exchanges.filter(isStoredWrite)) {
    const object = replyTo(write);
    const name = shortNameOf(write, namespace);
    if (write.method === 'DELETE') {
      deletes.set(object.metadata.uid ?? object.details?.uid, name);
      continue;
    }
    if (write.status === 201) creates.push(name);
    const essence = essenceOf(object);
    changes.push(...changedFields(lastByUid.get(object.metadata.uid), essence, titleOf(object, namespace)));
    lastByUid.set(object.metadata.uid, essence);
  }
  return { creates, deletes: [...deletes.values()], changes };
}

/** On a late view, a sound controller makes a child that is named after an old input, and soon removes it. */
export function withoutBriefChildren(actual: History, references: readonly History[]): History {
  const isKnown = (name: string): boolean =>
    references.some(({ creates, deletes }) => creates.includes(name) || deletes.includes(name));
  const lasts = (name: string): boolean =>
    isKnown(name) || !actual.creates.includes(name) || !actual.deletes.includes(name);
  return { ...actual, creates: actual.creates.filter(lasts), deletes: actual.deletes.filter(lasts) };
}

/**
 * One problem for each thing that happened more often than in any reference. Less often is no fault: a pass that
 * comes late does the work of two.
 *
 * @param generated - the fields whose values are not compared, so that only their history can show a new one
 */
export function excesses(
  references: readonly History[],
  actual: History,
  generated: readonly string[],
): Problem[] {
  const excess = (
    what: string,
    pick: (history: History) => readonly string[],
    isListed = true,
  ): Problem[] => {
    const [allowed, found] = [Math.max(...references.map((history) => pick(history).length)), pick(actual)];
    const list = isListed ? ` (${found.join(', ')})` : '';
    return found.length > allowed
      ? [{ path: what, text: `expected at most ${allowed}, found ${found.length}${list}` }]
      : [];
  };
  const plurals = new Set([...actual.creates, ...actual.deletes].map((name) => name.replace(/\/.*/, '')));
  return [
    ...[...plurals].flatMap((plural) =>
      (['creates', 'deletes'] as const).flatMap((verb) =>
        excess(`${verb} of ${plural}`, (history) =>
          history[verb].filter((name) => name.startsWith(`${plural}/`)),
        ),
      ),
    ),
    ...generated
      // Checksums and records there follow their inputs, as often as the timing has it.
      .filter((field) => !/\.(metadata|status)\./.test(field))
      .flatMap((field) =>
        excess(
          `new values for the generated ${field}`,
          ({ changes }) => changes.filter((each) => each === field),
          false,
        ),
      ),
  ];
}
