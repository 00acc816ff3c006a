// Brings one child of one owner to its manifest, with as few requests as are safe.
import { appliedFieldsOf } from '../cache/slim.js';
import type { Cache } from '../cache/cache.js';
import { ApiError, StaleView, hasCode, isRejection } from '../client/errors.js';
import { NameConflict } from '../controller/failures.js';
import type { Pass } from '../controller/pass.js';
import {
  type KubeObject,
  type ObjectName,
  controllerOf,
  controllerReferenceTo,
  isTerminating,
  keyOf,
} from '../kinds/resource.js';
import type { Children } from './children.js';
import { lostField } from './drift.js';
import { type Child, childId } from './manifests.js';
import { withoutObstacles } from './obstacles.js';

const DELETION_POLL_MS = 2000;

export class ChildWriter {
  /** What this pass has read of each child. A write is conditional on that, and not on a later view. */
  private readonly seen = new Map<string, KubeObject | undefined>();
  private readonly conflicts = new Map<string, NameConflict>();
  /** A new owner has no children that could have gone missing, so they are created without asking first. */
  private isOwnerNew: boolean | undefined;
  private isOwnerConfirmed = false;

  constructor(
    private readonly children: Children,
    private readonly owners: Cache,
    private readonly owner: KubeObject,
    private readonly pass: Pass,
  ) {}

  /** Throws if the object of that name is not this owner's to take. */
  async look(cache: Cache, name: ObjectName): Promise<KubeObject | undefined> {
    const id = childId(cache, name);
    const conflict = this.conflicts.get(id);
    if (conflict) throw conflict;
    if (this.seen.has(id)) return this.seen.get(id);
    // A child that has lost our label is not in the cache, and neither is someone else's object.
    const live = cache.get(keyOf(name)) ?? (await cache.fetch(name));
    if (live && !this.children.belongsTo(live, this.owner) && !(await this.children.isAbandoned(live))) {
      const found = new NameConflict(
        `The ${cache.kind.kind} ${name.name} exists and does not belong to this ${this.owners.kind.kind}. Delete it, or use another name.`,
      );
      this.conflicts.set(id, found);
      throw found;
    }
    this.seen.set(id, live);
    return live;
  }

  async ensure(child: Child): Promise<KubeObject> {
    this.isOwnerNew ??= this.children.begin(this.owners, this.owner);
    if (this.isOwnerNew && !this.seen.has(child.id) && !child.cache.get(keyOf(child.name))) {
      try {
        return await this.apply(child, undefined);
      } catch (error) {
        // Whatever the server's objection, the name may be taken.
        if (!(error instanceof ApiError) || !(await this.look(child.cache, child.name))) throw error;
      }
    }

    let live = await this.look(child.cache, child.name);
    if (live && isTerminating(live)) {
      // The deletion of a child that does not carry this owner's labels would wake nobody.
      if (!this.children.find(child.cache, this.owner).includes(live)) this.pass.retryIn(DELETION_POLL_MS);
      return live;
    }
    const isOwned = live && controllerOf(live)?.uid === this.owner.metadata.uid;
    const field = live && (isOwned ? this.driftOf(child, live) : 'metadata.ownerReferences');
    if (live && !field) return live;

    if (!isOwned && (live || !this.isOwnerNew)) await this.confirmOwner();
    if (live && !isOwned && controllerOf(live)) {
      const ownerReferences = live.metadata.ownerReferences?.filter(({ controller }) => !controller);
      live = await this.pass.patchMetadata(child.cache, live, { ownerReferences });
    }
    try {
      return await this.apply(child, live, field);
    } catch (error) {
      if (!live || !hasCode(error, 422, 500)) throw error;
      return this.applyDespite(error, child, live, field);
    }
  }

  /** The child may be missing or disowned because its owner was deleted, and that watch may lag. */
  private async confirmOwner(): Promise<void> {
    if (!this.isOwnerConfirmed) await this.owners.confirm(this.owner.metadata, this.owner);
    this.isOwnerConfirmed = true;
  }

  private driftOf(child: Child, live: KubeObject): string | undefined {
    const { hashAnnotation, unsettled } = this.children;
    const { labels, annotations, content, hash } = child;
    const field =
      lostField(live, { ...content, metadata: { labels, annotations } }) ??
      (live.metadata.annotations?.[hashAnnotation] === hash ? undefined : 'the content');
    return field && unsettled.get(live.metadata.uid) !== this.stateOf(child, live) ? field : undefined;
  }

  private stateOf({ hash }: Child, live: KubeObject): string {
    return [hash, live.metadata.annotations?.[this.children.hashAnnotation], appliedFieldsOf(live)].join();
  }

  private async apply(child: Child, live: KubeObject | undefined, field?: string): Promise<KubeObject> {
    const { cache, name, labels, annotations, content, hash } = child;
    const metadata = {
      name: name.name,
      namespace: name.namespace || undefined,
      labels,
      annotations: { ...annotations, [this.children.hashAnnotation]: hash },
      ownerReferences: [controllerReferenceTo(this.owners.kind, this.owner)],
    };
    const manifest = { apiVersion: cache.kind.apiVersion, kind: cache.kind.kind, metadata, ...content };
    const id = live && { content: [content, labels, annotations], mayRunAway: true };
    const write = { ...id, cache, name, seen: live, verb: live ? 'restore' : 'create', field };
    const applied = await this.pass.write(write, () => cache.apply(name, live, manifest));
    // If even this looks drifted, a webhook has changed it, and applying it again would change nothing.
    if (this.driftOf(child, applied))
      this.children.unsettled.set(applied.metadata.uid, this.stateOf(child, applied));
    this.seen.set(child.id, applied);
    return applied;
  }

  /** For when the manifest may be valid, and only its sum with the live object is not. */
  private async applyDespite(
    error: ApiError,
    child: Child,
    live: KubeObject,
    field?: string,
  ): Promise<KubeObject> {
    const { cache, name, content } = child;
    const invalidFields = invalidFieldsOf(error);
    const selectorOf = (object: object): string =>
      JSON.stringify((object as Workload).spec?.selector?.matchLabels);
    // Of a StatefulSet, the server blames the whole spec.
    const isAboutSelector = invalidFields.includes('spec.selector') || invalidFields.includes('spec');
    const formerUid = this.children.formerOwnerOf(live, this.owner);
    if (isAboutSelector && formerUid && selectorOf(live)?.includes(formerUid)) {
      // A selector cannot be changed, and this one would never match our pods.
      await this.pass.delete(cache, live);
      throw new StaleView(
        `The ${cache.kind.kind} ${name.name} selected its former owner's pods, and is made again.`,
      );
    }
    // The server answers 500 to two ports with one node port. Unless the spec was edited, the fault is its own.
    if (hasCode(error, 500) && (isRejection(error) || !field?.startsWith('spec.'))) throw error;
    const cleared = await this.pass
      .write({ cache, name, verb: 'clear', field }, () =>
        cache.setFields(live, withoutObstacles(live, content, invalidFields)),
      )
      .catch((second: unknown) => Promise.reject(isRejection(second) ? error : (second as Error)));
    return this.apply(child, cleared, field);
  }
}

interface Workload {
  readonly spec?: { readonly selector?: { readonly matchLabels?: object } };
}

export function invalidFieldsOf(error: unknown): string[] {
  return hasCode(error, 422) ? (error.status.details?.causes ?? []).flatMap(({ field }) => field ?? []) : [];
}
