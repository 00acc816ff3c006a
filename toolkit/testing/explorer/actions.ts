// What a scenario's steps do to the cluster, one action after another.
import type { Reference } from '../../define/context.js';
import { type Kind, idOf } from '../../kinds/kind.js';
import type { TestNamespace } from '../test-namespace.js';

const VERBS = ['create', 'patch', 'patchStatus', 'delete', 'markPodsReady', 'finishJob'] as const;

export interface Action {
  readonly step: string;
  /** Its place in the step. Place 0 is the step's start, which stands for all that is not done through `run`. */
  readonly place: number;
  readonly verb: (typeof VERBS)[number] | 'start';
  /** The object that it is about, such as `ConfigMap settings`. */
  readonly title?: string;
  readonly kindId?: string;
  /** Whether it creates an object that the operator reconciles. */
  readonly createsRoot?: boolean;
  readonly at: number;
}

export interface Call {
  readonly verb: Action['verb'] | undefined;
  readonly kind: Kind | undefined;
  readonly title: string | undefined;
  readonly kindId: string | undefined;
  readonly args: readonly unknown[];
  readonly proceed: () => Promise<unknown>;
}

/** The same hands, with every call going through `around`. The verb of a call that only looks is undefined. */
export function intercepted(hands: TestNamespace, around: (call: Call) => Promise<unknown>): TestNamespace {
  const methods = Object.entries(hands).map(([name, method]: [string, unknown]) => {
    if (typeof method !== 'function') return [name, method];
    const wrapper = (...args: unknown[]): Promise<unknown> => {
      const kind = args.length > 1 && name !== 'finishJob' ? (args[0] as Kind) : undefined;
      const target = args[1] as Reference | { readonly metadata: { readonly name: string } };
      const objectName = (): string =>
        typeof target === 'string' ? target : ('metadata' in target ? target.metadata : target).name;
      return around({
        verb: VERBS.find((verb) => verb === name),
        kind,
        title: kind && `${kind.kind} ${objectName()}`,
        kindId: kind && idOf(kind),
        args,
        proceed: () => (method as (...all: unknown[]) => Promise<unknown>)(...args),
      });
    };
    return [name, wrapper];
  });
  return Object.fromEntries(methods) as TestNamespace;
}
