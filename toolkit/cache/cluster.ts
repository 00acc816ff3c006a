// All that a pass can ask of a cluster. A pass touches nothing else, so it runs unchanged whichever `Server` stands
// behind this: the API server, a dry run of it, or objects in memory.
import type { Propagation, Sharing } from '../client/client.js';
import type { Only } from '../define/only.js';
import type { Kind } from '../kinds/kind.js';
import type { LabelSelector } from '../kinds/label-selector.js';
import type { KubeObject, ObjectName } from '../kinds/resource.js';
import type { ManagedFields } from './managed-fields.js';
import type { Query } from './query.js';
import type { Index } from './store.js';

/** The objects of one kind, in one of the parts that they can play for a controller. */
export interface View {
  readonly kind: Kind;
  /**
   * - `reconciled` and `selected` objects are cached whole.
   * - A `child` view has only what carries the operator's label.
   * - `read` and `patched` objects are cached as metadata, and held whole while a pass depends on them. The latter
   *   keep all their annotations, and the record of who wrote what.
   */
  readonly role: 'reconciled' | 'child' | 'selected' | 'read' | 'patched';
  /** Limits it to the objects of this name. */
  readonly onlyName?: string;
  /** Limits it to the objects with these labels. */
  readonly labels?: LabelSelector;
  /** Which of the reconciled objects the controller serves. */
  readonly only?: Only;
}

/** Every change to an existing object is conditional on the version that was `seen`, or in a `share` at least on its uid. */
export type Write = { readonly view: View; readonly name: ObjectName } & (
  | { readonly verb: 'create'; readonly seen?: undefined; readonly body: object }
  /** A create that is validated and admitted, but not stored. */
  | { readonly verb: 'try'; readonly seen?: undefined; readonly body: object }
  /** A server-side apply. Without `seen` it only creates. */
  | { readonly verb: 'apply'; readonly seen?: KubeObject; readonly body: { readonly metadata: object } }
  /** A server-side apply of some fields of someone else's object. */
  | ({ readonly verb: 'share'; readonly seen: KubeObject; readonly body: object } & Sharing)
  /** A JSON merge patch. */
  | { readonly verb: 'patch'; readonly seen: KubeObject; readonly body: object }
  /** Replaces the top-level fields in `body` whole. */
  | { readonly verb: 'set'; readonly seen: KubeObject; readonly body: object }
  | { readonly verb: 'status'; readonly seen: KubeObject; readonly body: Readonly<Record<string, unknown>> }
  | { readonly verb: 'delete'; readonly seen: KubeObject; readonly propagation?: Propagation }
);

export interface Cluster {
  /** From the cache, which may be late. */
  get(view: View, name: ObjectName): KubeObject | undefined;

  /** From the cache, which may be late. Without a namespace, it looks in all of them. */
  find(view: View, index: Index<KubeObject>, value: string, namespace: string): KubeObject[];

  /** From the cache, which may be late. Throws for a namespace that is not served. */
  select(view: View, query: Query): KubeObject[];

  /** Whether the cache lags by no more than its watch does. */
  isCurrent(view: View, namespace: string): boolean;

  /** Why the operator cannot work in this namespace, if it does not serve that or has no rights there. */
  refusalIn(view: View, namespace: string): string | undefined;

  /** False while the API server says that it has no such kind. It is true for a kind that is reconciled. */
  isInstalled(view: View): boolean;

  /** An object of a `read` or `patched` view in full. It may be late, but it is never missing on the cache's word alone. */
  read(view: View, name: ObjectName): Promise<KubeObject | undefined>;

  /** From the API server. Later reads are no older than this. */
  fetch(view: View, name: ObjectName): Promise<KubeObject | undefined>;

  /** From the API server, the objects that match. Later reads are no older than this. */
  fetchSelected(view: View, query: Query): Promise<KubeObject[]>;

  /** From the API server, who has written which fields of an object. */
  fetchWriters(view: View, name: ObjectName): Promise<readonly ManagedFields[]>;

  /** Resolves to the object as it is afterwards, if it exists. Later reads include the write. */
  write(write: Write): Promise<KubeObject | undefined>;
}
