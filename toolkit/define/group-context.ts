// What a controller is handed when it reconciles several objects under one key.
import type { Kind, ManifestOf, ObjectOf } from '../kinds/kind.js';
import type { OwnerReference } from '../kinds/resource.js';
import type { BaseContext, Finding, Occurrence, ReadingContext, StatusOf } from './context.js';

/** A head object and the members that name it, as the caches hold them when the pass starts. */
export interface Group<Head extends Kind, Member extends Kind> {
  /** The head's name, whether or not it exists. */
  readonly name: string;
  /** Empty if the kinds are cluster-scoped. */
  readonly namespace: string;
  /** Undefined while members name a head that does not exist. */
  readonly head: ObjectOf<Head> | undefined;
  /** In no particular order. It includes those that are being deleted. */
  readonly members: readonly ObjectOf<Member>[];
}

/** Annotations are merged into those that exist. Owner references replace them. */
export interface MetadataChange {
  readonly annotations?: Readonly<Record<string, string>>;
  readonly ownerReferences?: readonly OwnerReference[];
}

/**
 * What a group's `reconcile` is handed. Each write is conditional on the version of the object that it is given,
 * and resolves to the new one, which a later write must use. If the object has changed meanwhile, the write
 * throws: let that end the pass, and another follows. A write that the cluster refuses throws `WriteRejected`.
 */
export interface GroupContext<
  Head extends Kind,
  Member extends Kind,
  Settings,
  Reads extends Kind = never,
  Selects extends Kind = never,
>
  extends BaseContext<Settings>, ReadingContext<Reads, Selects> {
  /** Any object of the members' kind in this namespace. Once it changes, this group is reconciled again. */
  lookUp(name: string): ObjectOf<Member> | undefined;

  /**
   * Throws, to end the pass, unless the head is at least as current as the members. Each kind has a watch of
   * its own that can lag, so call this before a write that could not be taken back. It costs one read.
   */
  confirmHead(): Promise<void>;

  /**
   * The resource version at which this process first saw the member, for as long as that has no conditions.
   * It orders members that were created in the same second.
   */
  firstVersionOf(member: ObjectOf<Member>): string;

  /** Creates a member that the head owns. */
  create(member: ManifestOf<Member>): Promise<ObjectOf<Member>>;

  /**
   * Deletes a member, unless what `get` and `select` gave has changed meanwhile. One with a finalizer stays in the
   * group until that is removed.
   */
  delete(member: ObjectOf<Member>): Promise<void>;

  /** Changes the annotations or the owners of the head or of a member. */
  patchMetadata<K extends Head | Member>(
    kind: K,
    object: ObjectOf<K>,
    change: MetadataChange,
  ): Promise<ObjectOf<K>>;

  /**
   * Sets the status, and resolves to whether that took a write. Conditions of other types stay, and so do the
   * other fields if `status` is left out. A `Stalled` condition is present only while it holds.
   */
  report<K extends Head | Member>(
    kind: K,
    object: ObjectOf<K>,
    findings: { readonly status?: StatusOf<K>; readonly conditions: readonly Finding[] },
  ): Promise<boolean>;

  /** Records an Event, without waiting for it. */
  event<K extends Head | Member>(kind: K, object: ObjectOf<K>, occurrence: Occurrence): void;
}
