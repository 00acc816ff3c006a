// What a controller is handed for one pass, and what it hands back. A pass is one call of `reconcile`.
import type { Chart, Duration } from 'cdk8s';
import type { Construct } from 'constructs';
import type { Kind, ManifestOf, ObjectOf } from '../kinds/kind.js';
import type { PatchOf, Selector } from './access.js';
import type { ChildOptions } from './child-options.js';
import type { Generated, Generation } from './generation.js';

/** Whether something is as it should be, and why. */
export interface Readiness {
  readonly holds: boolean;
  /** Where it does not hold, whether that is for lack of knowledge. The condition is then `Unknown`, not `False`. */
  readonly unknown?: boolean;
  /** One CamelCase word, for programs. */
  readonly reason: string;
  /** A sentence for people, which says what to do next. */
  readonly message: string;
}

/** A condition as a controller finds it. The toolkit adds the generation and the time of the last change. */
export interface Finding extends Readiness {
  /** The condition's name, in CamelCase. */
  readonly type: string;
}

/** The fields of a kind's status that are the controller's to set. */
export type StatusOf<K extends Kind> =
  ObjectOf<K> extends { readonly status?: infer Status }
    ? Omit<NonNullable<Status>, 'conditions' | 'observedGeneration'>
    : never;

/** What a pass found. Every field is optional, and so is returning one. */
export interface Outcome<Status = never> {
  /**
   * The `Ready` condition. It is false whatever this says while a child cannot be written.
   *
   * @default - what `apply` found, else true
   */
  readonly ready?: boolean | Readiness;
  /**
   * Replaces the controller's own fields of the status. A field that another writer has set stays, unless this
   * has it, if only as `undefined`.
   *
   * @default - they stay as they are
   */
  readonly status?: Status;
  /** Conditions beside `Ready`. One that is left out stays as it is, so return it as false when it ends. */
  readonly conditions?: readonly Finding[];
  /**
   * Asks for another pass after this long, even if nothing has changed.
   *
   * @default - only after a change
   */
  readonly requeueAfter?: Duration;
}

/** Writes one JSON line at each call, marked with the controller and the object. */
export type Logger = Readonly<
  Record<'debug' | 'info' | 'warn' | 'error', (message: string, fields?: object) => void>
>;

/** A Kubernetes Event, as `kubectl describe` shows it. */
export interface Occurrence {
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
}

/** What every kind of controller is handed. It is valid until the pass ends. */
export interface BaseContext<Settings> {
  /** The controller's settings, from the operator's flags and Secrets. */
  readonly settings: Settings;
  readonly log: Logger;
  /** Aborts at shutdown, when the pass times out and when the Lease is lost. Hand it to whatever can be slow. */
  readonly signal: AbortSignal;
  /**
   * True under `cdk8s-tictactoe plan`, which refuses outside connections and child processes. Skip those calls then,
   * and go on as if they had succeeded.
   */
  readonly isPlan: boolean;
}

/** Names another object. A bare name is in the namespace of the object that is being reconciled. */
export type Reference = string | { readonly name: string; readonly namespace?: string };

/** No kind is one of these. It is there for the compiler's message about a kind that is not declared. */
interface KindListedUnder<Option extends string> extends Kind {
  readonly listedUnder: Option;
}

/** The same for a manifest. */
interface ManifestListedUnder<Option extends string> {
  readonly kind: `a kind that is listed under ${Option}`;
  readonly metadata: never;
}

type KeyListedUnderRemembers = 'a key that is listed under remembers';

/** How any controller looks at objects that are not its own. */
export interface ReadingContext<Reads extends Kind, Selects extends Kind> {
  /** Reads an object. Once that is created, changed or deleted, there is another pass. */
  get<K extends Reads | KindListedUnder<'reads'>>(
    kind: K,
    reference: Reference,
  ): Promise<ObjectOf<K> | undefined>;

  /**
   * The objects that match, from a cache, in the order of their namespaces and names. Once one joins them, leaves
   * them or changes, there is another pass.
   */
  select<K extends Selects | KindListedUnder<'selects'>>(
    kind: K,
    selector?: Selector<K>,
  ): Promise<ObjectOf<K>[]>;
}

/** What `apply` found. */
export interface Applied {
  /** Holds when every child is written and ready. Otherwise it is about the first that is not. */
  readonly ready: Readiness;
  /** If the API server refused a child: its words, and any fields that it named, such as `spec.ports[0].nodePort`. */
  readonly refusal?: { readonly message: string; readonly fields: readonly string[] };
}

/** What `reconcile` and `finalize` are handed. Each method takes only the kinds that the controller declares. */
export interface Context<
  Owns extends Kind,
  Reads extends Kind,
  Observes extends Kind,
  Settings,
  Remembered extends string = never,
  Selects extends Kind = never,
  Patches extends Kind = never,
  Deletes extends Kind = never,
>
  extends BaseContext<Settings>, ReadingContext<Reads, Selects> {
  /**
   * The labels that mark every child of this object, and the pods of one. They hold its uid, so a selector
   * with them matches no other object's pods.
   */
  readonly labels: Readonly<Record<string, string>>;

  /**
   * Makes these the object's children: it creates or repairs them in order. Those that are no longer listed are
   * deleted when the pass ends, if all of these were written. Fields that other tools have added stay. A child that
   * cannot be written, because the API server refuses it or a stranger's object has its name, stops those after it:
   * `ready` then gives the cause, and the pass is tried again later.
   *
   * @param children - plain objects, or a function that adds constructs to a chart. A falsy entry is skipped.
   * @param options - `prune: false` deletes nothing, for an early step whose result the next needs. A later
   * `apply` in the same pass keeps the children of that step. No `apply` may follow one that prunes. With
   * `parallel`, children are written at the same time, and one that cannot be stops only those that need it
   */
  apply(
    children:
      | readonly (ManifestOf<Owns> | ManifestListedUnder<'owns'> | false | undefined)[]
      | ((chart: Chart) => void),
    options?: { readonly prune?: boolean; readonly parallel?: boolean },
  ): Promise<Applied>;

  /** Gives a manifest or a construct its options. List what this returns in `apply`. */
  child(manifest: ManifestOf<Owns> | ManifestListedUnder<'owns'>, options?: ChildOptions): ManifestOf<Owns>;
  /** The same for a construct, inside the function that `apply` takes. */
  child<C extends Construct>(construct: C, options: ChildOptions): C;

  /**
   * Keeps these fields on objects that are not the controller's own, and takes away those that it listed before and
   * no longer does. It creates no object. One that is missing or refused holds up no other: `ready` then gives the
   * cause, and the pass is tried again later. Call it once in a pass. A falsy entry is skipped.
   */
  patch(
    patches: readonly (PatchOf<Patches> | ManifestListedUnder<'patches'> | false | undefined)[],
  ): Promise<{ readonly ready: Readiness }>;

  /**
   * Deletes a child that `list` gave, or an object of a kind under `deletes` that `get` or `select` gave. If that
   * or anything else that the pass has read has changed meanwhile, it throws instead, and another pass follows.
   */
  delete(object: ObjectOf<Owns | Deletes>): Promise<void>;

  /** Whether the cluster has this kind's CRD. This object is reconciled again when that changes. */
  isInstalled(kind: Owns | Reads | Observes | Selects | Patches | KindListedUnder<'owns' | 'reads'>): boolean;

  /** The object's children of an owned kind, or its descendants of an observed one. It makes no request. */
  list<K extends Owns | Observes | KindListedUnder<'owns' | 'observes'>>(kind: K): ObjectOf<K>[];

  /**
   * The text under `key` in a child Secret. While there is none, it stores a value from `generate` there first,
   * so the result is safe to use at once. Throws `WriteRejected` if that value cannot be stored.
   */
  generated(secret: Reference, key: string, generate: () => string): Promise<string>;
  /** The same for bytes, for values that are made together, and for those that a revision replaces. */
  generated<Key extends string>(secret: Reference, generation: Generation<Key>): Promise<Generated<Key>>;

  /**
   * Stores a short text on the object, and resolves to it once it would survive a crash. `undefined` forgets it.
   * It is kept in an annotation, so it is no place for a secret.
   */
  remember<Value extends string | undefined>(
    key: Remembered | KeyListedUnderRemembers,
    value: Value,
  ): Promise<Value>;

  /** What `remember` has stored under this key. It makes no request. */
  recall(key: Remembered | KeyListedUnderRemembers): string | undefined;

  /** Records an Event on the object, without waiting for it. */
  event(occurrence: Occurrence): void;

  /** An outcome to return when the object has to wait for something. Its children stay as they are. */
  notReady(reason: string, message: string): Outcome;
}

/** What a helper function needs its caller to have declared. Several kinds are a union. */
export interface Needs {
  readonly owns?: Kind;
  readonly reads?: Kind;
  readonly observes?: Kind;
  readonly selects?: Kind;
  readonly patches?: Kind;
  readonly deletes?: Kind;
  readonly remembers?: string;
  /** Their values, such as `{ registryUrl: string }`. */
  readonly settings?: object;
}

type Needed<N extends Needs, Option extends keyof Needs> = Option extends keyof N
  ? NonNullable<N[Option]>
  : never;

/**
 * The context for a helper function, such as `ContextWith<{ reads: typeof kinds.Secret }>`. That of any controller
 * which declares at least as much fits. Without `owns` or `patches`, that of `finalize` fits too.
 */
export type ContextWith<N extends Needs = Record<never, never>> = Omit<
  Context<
    Needed<N, 'owns'>,
    Needed<N, 'reads'>,
    Needed<N, 'observes'>,
    N extends { readonly settings: infer Settings } ? Settings : unknown,
    Needed<N, 'remembers'>,
    Needed<N, 'selects'>,
    Needed<N, 'patches'>,
    Needed<N, 'deletes'>
  >,
  | 'child'
  | (N extends { readonly owns: Kind } ? never : 'apply' | 'generated')
  | (N extends { readonly patches: Kind } ? never : 'patch')
> & {
  /** Gives a manifest or a construct its options. List what this returns in `apply`. */
  child<C extends ManifestOf<Needed<N, 'owns'>> | Construct>(child: C, options?: ChildOptions): C;
};
