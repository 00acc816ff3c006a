// What a controller declares about objects that are not its own, and what it then asks of them.
import type { Part } from '../kinds/json.js';
import type { Kind, ManifestMetadata, ObjectOf } from '../kinds/kind.js';
import type { LabelSelector } from '../kinds/label-selector.js';
import type { KubeObject } from '../kinds/resource.js';

/** A kind, or a kind with options. */
export type Access<K extends Kind, Options = unknown> = K | (Reach<K> & Options);

/** The kinds in a list of entries. Inferring the entries whole is what lets each be of another kind. */
export type KindIn<Entry> = Entry extends Kind ? Entry : Entry extends Reach<infer K> ? K : never;

export type ReadEntry = Access<Kind, ReadOptions>;
export type SelectEntry = Access<Kind, SelectOptions>;
export type PatchEntry = Access<Kind, PatchOptions>;
export type DeleteEntry = Access<Kind>;

interface Reach<K extends Kind> {
  readonly kind: K;
  /**
   * Whether the pass of a namespaced object may reach such objects in other namespaces, and change or delete
   * cluster-scoped ones. Whoever can edit that object then borrows the operator's rights there.
   *
   * @default - true under `reads`, else false
   */
  readonly allNamespaces?: boolean;
}

export interface ReadOptions {
  /** It may read the objects of these names and no others. */
  readonly names?: readonly string[];
}

export interface SelectOptions {
  /** Only the objects that this matches are cached, and so can be selected. */
  readonly labels?: LabelSelector;
}

export interface PatchOptions {
  /** Whether a patch may have a `status`. */
  readonly status?: boolean;
  /** Whether the fields stay when their object is no longer listed, and when the owner goes. */
  readonly retain?: boolean;
  /** Whether a patch may replace a value that someone else had set before. That value does not come back. */
  readonly overwrite?: boolean;
}

/** The kinds that any controller can look at. */
export interface ReadingOptions<
  Reads extends ReadEntry = ReadEntry,
  Selects extends SelectEntry = SelectEntry,
> {
  /** The kinds that it reads with `get`. Only the objects that it has asked for are held in full. */
  readonly reads?: readonly Reads[];
  /** The kinds that it searches with `select`. They are cached, but a Secret's or ConfigMap's data only while selected. */
  readonly selects?: readonly Selects[];
}

/** Which objects `select` gives: those that meet all of these. */
export interface Selector<K extends Kind> {
  /** @default - that of the object which is being reconciled, or all if its controller may reach them */
  readonly namespace?: string;
  readonly labels?: LabelSelector;
  /**
   * A part that each object must contain, such as `{ spec: { server: 'main' } }`. An item of a list may be at any
   * place in the object's list. `undefined` stands for a field that is absent.
   */
  readonly fields?: Part<K['kind'] extends 'Secret' | 'ConfigMap' ? KubeObject : ObjectOf<K>>;
}

/** The fields that should hold on someone else's object, beside that object's kind and name. */
export type PatchOf<K extends Kind> =
  K extends Kind<infer Stored, infer Name, infer Content>
    ? {
        readonly apiVersion?: string;
        readonly kind: Name;
        readonly metadata: ManifestMetadata;
        readonly status?: Stored extends { readonly status?: infer Status } ? Part<Status> : never;
      } & Part<Content>
    : never;

/** Each entry in its long form. */
export function expanded<Options>(
  entries: readonly Access<Kind, Options>[] = [],
): (Reach<Kind> & Partial<Options>)[] {
  return entries.map((entry) => ('plural' in entry ? { kind: entry } : entry) as Reach<Kind> & Options);
}
