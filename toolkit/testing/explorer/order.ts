// Which of the scenario's actions each create and delete has to wait for, as a Deployment waits for a migration.
import type { Exchange } from '../proxy.js';
import type { Action } from './actions.js';
import type { Problem } from './compare.js';
import { isStoredWrite, shortNameOf } from './history.js';

/** For a write, such as `create of deployments/web`, the last action before its first time, and that one's index. */
export type Order = ReadonlyMap<string, { readonly index: number; readonly action: Action }>;

export function orderOf(
  exchanges: readonly Exchange[],
  actions: readonly Action[],
  namespace: string,
): Order {
  const writes = exchanges.filter(
    (each) => isStoredWrite(each) && (each.status === 201 || each.method === 'DELETE'),
  );
  const entries = writes.flatMap((write) => {
    const index = actions.findLastIndex(({ at }) => at <= write.at);
    const action = actions[index];
    const name = `${write.method === 'DELETE' ? 'delete' : 'create'} of ${shortNameOf(write, namespace)}`;
    return action ? [[name, { index, action }] as const] : [];
  });
  return new Map(entries.reverse());
}

/** A write has to wait only for what came before it in every run. */
export function earliestOf(...orders: readonly Order[]): Order {
  const entries = orders.flatMap((order) => [...order]);
  const shared = entries.filter(([name]) => orders.every((order) => order.has(name)));
  return new Map(shared.sort(([, one], [, other]) => other.index - one.index));
}

export function earlyWrites(expected: Order, actual: Order): Problem[] {
  return [...actual].flatMap(([path, { index }]) => {
    const due = expected.get(path);
    if (!due || index >= due.index) return [];
    const { verb, title, step } = due.action;
    const text = `came before ${[verb, title].filter(Boolean).join(' ')} in "${step}", and otherwise comes after it`;
    return [{ path, text, isDoubtful: true }];
  });
}
