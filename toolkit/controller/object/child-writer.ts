// Takes the steps that bring one child to its manifest, with as few requests as are safe.
import type { View, Write } from '../../cache/cluster.js';
import { withStraysApplied } from '../../cache/managed-fields.js';
import { hasStrayFields } from '../../cache/slim.js';
import { type Child, childId } from '../../children/child.js';
import type { Problem } from '../../children/health.js';
import { withoutObstacles } from '../../children/obstacles.js';
import { isKindOfData, isLackOfRoom } from '../../children/room.js';
import { driftStateOf, manifestFor, nextStep, retirementOf, withReplicasOf } from '../../children/steps.js';
import { contentFor } from '../../children/templates.js';
import { ApiError, hasCode, invalidFieldsOf, isImmutable, isRejection } from '../../client/errors.js';
import { NameConflict } from '../../define/errors.js';
import { type KubeObject, type ObjectName, controllerOf } from '../../kinds/resource.js';
import { type Scope, titleOf } from './scope.js';

export interface Ensured {
  /** Undefined for a Job that has finished and gone. */
  readonly live?: KubeObject;
  /** Why it is not ready, beyond what `live` says. */
  readonly problem?: Problem;
  /** When to look at that problem again, if no watch would tell of its end. */
  readonly pollMs?: number;
  /** `live` has to go before the child can be made. */
  readonly isLeaving?: boolean;
}

export class ChildWriter {
  /** What this pass has read of each child. A write is conditional on that, and not on a later view. */
  private readonly seen = new Map<string, KubeObject | NameConflict | undefined>();
  /** The ids of the children that may be adopted. */
  private readonly adoptable = new Set<string>();
  private isNew: boolean | undefined;
  private ownerConfirmed: Promise<void> | undefined;

  constructor(private readonly scope: Scope) {}

  /** A new owner has no children that could have gone missing, so they are created without asking first. */
  private get isOwnerNew(): boolean {
    return (this.isNew ??= this.scope.owners.begin(this.scope.kind, this.scope.object));
  }

  allowAdoption(id: string): void {
    this.adoptable.add(id);
    if (this.seen.get(id) instanceof NameConflict) this.seen.delete(id);
  }

  /** Throws `NameConflict` if the object of that name is not this owner's to take. */
  async look(view: View, name: ObjectName): Promise<KubeObject | undefined> {
    const id = childId(view, name);
    if (!this.seen.has(id)) this.seen.set(id, await this.find(view, name));
    const found = this.seen.get(id);
    if (found instanceof NameConflict) throw found;
    return found;
  }

  /** Creates the child of a new owner at once. Resolves to undefined if that shortcut does not apply. */
  async createUnseen(child: Child): Promise<KubeObject | undefined> {
    const { view, name, id } = child;
    if (!this.isOwnerNew || this.seen.has(id) || this.scope.pass.host.cluster.get(view, name))
      return undefined;
    try {
      return await this.apply(child, undefined);
    } catch (error) {
      // Whatever the server's objection, the name may be taken.
      if (error instanceof ApiError && (await this.look(view, name))) return undefined;
      throw error;
    }
  }

  /** @param beforeReplacing saves what would go with the live object, or throws to keep that */
  async ensure(child: Child, beforeReplacing?: () => unknown): Promise<Ensured> {
    const created = await this.createUnseen(child);
    if (created) return { live: created };
    const live = await this.look(child.view, child.name);
    if (!live) {
      if (!this.isOwnerNew) await this.confirmOwner();
      return { live: await this.apply(child, undefined) };
    }
    const retire = async (why: string): Promise<Ensured> => {
      const seen = (await this.look(child.view, child.name)) ?? live;
      const write = retirementOf(child, seen);
      await beforeReplacing?.();
      return write ? this.replace(child, write, why) : { live: seen, isLeaving: true };
    };
    const step = nextStep(child, live, this.scope);
    if (step.type === 'wait') return { live, isLeaving: true };
    if (step.type === 'replace') return retire(step.why);
    if (step.type === 'done' || (step.type === 'repair' && this.isAsGoodAsItGets(child, live)))
      return { live };
    try {
      if (step.type === 'repair') return { live: await this.repair(child, live, step.field) };
      return {
        live: await this.repair(child, await this.disown(child.view, live), 'metadata.ownerReferences'),
      };
    } catch (error) {
      if (!mayReplace(child, error)) throw error;
      return retire(`${invalidFieldsOf(error)[0] ?? 'a field'} cannot change`);
    }
  }

  /** Makes a write that takes the live object away, and creates the child if it has then gone. */
  async replace(child: Child, write: Write, why: string): Promise<Ensured> {
    const { pass } = this.scope;
    await this.validate(child);
    await this.confirmOwner();
    await pass.confirmReads();
    const left = await pass.write(write, { action: 'replace', why });
    this.seen.set(child.id, left);
    return left
      ? { live: left, isLeaving: true }
      : { live: await this.apply(child, undefined, undefined, write.seen) };
  }

  /** Removes any reference to a former owner, since an object can have only one controller. */
  async disown(view: View, live: KubeObject): Promise<KubeObject> {
    await this.confirmOwner();
    if (!controllerOf(live)) return live;
    const ownerReferences = live.metadata.ownerReferences?.filter(({ controller }) => !controller);
    return this.patch(view, live, { metadata: { ownerReferences } }, 'metadata');
  }

  /** A JSON merge patch. */
  async patch(view: View, seen: KubeObject, body: object, field: string): Promise<KubeObject> {
    const write = { verb: 'patch', view, name: seen.metadata, seen, body } as const;
    const patched = (await this.scope.pass.write(write, { action: 'update', field })) as KubeObject;
    this.seen.set(childId(view, seen.metadata), patched);
    return patched;
  }

  /** What the API server would have against creating this child. */
  async refusalOf(child: Child): Promise<ApiError | undefined> {
    const { view, name } = child;
    const body = manifestFor(child, undefined, this.scope);
    try {
      await this.scope.pass.write({ verb: 'try', view, name, body }, { action: 'validate' });
      return undefined;
    } catch (error) {
      if (hasCode(error, 409) || isRejection(error)) return error;
      throw error;
    }
  }

  /** Throws the API server's refusal if the child could not be created even with nothing in its way. */
  private async validate(child: Child): Promise<void> {
    const refusal = await this.refusalOf(child);
    if (refusal && !isLackOfRoom(refusal)) throw refusal;
  }

  private async find(view: View, name: ObjectName): Promise<KubeObject | NameConflict | undefined> {
    const { pass, owners, marks, object, kind } = this.scope;
    const { cluster } = pass.host;
    // A child that has lost our label is not in the cache, and neither is someone else's object.
    const live = cluster.get(view, name) ?? (await cluster.fetch(view, name));
    const title = (): string => titleOf(this.scope, view, name);
    const sibling = live && marks.siblingBehind(live);
    if (sibling)
      return new NameConflict(`The ${title()} belongs to the controller ${sibling}. Use another name.`);
    if (!live || marks.ownerUidOf(live) === object.metadata.uid || (await owners.isAbandoned(cluster, live)))
      return live;
    if (this.adoptable.has(childId(view, name)) && !marks.ownerUidOf(live)) return live;
    const orKeep = marks.ownerUidOf(live)
      ? ''
      : ` To hand it over as it is, label it ${marks.ownerLabel}=${object.metadata.uid}.`;
    return new NameConflict(
      `The ${title()} exists and does not belong to this ${kind.kind}. Delete it, or use another name.${orKeep}`,
    );
  }

  /** The child may be missing or disowned because its owner was deleted, and that watch may lag. */
  private confirmOwner(): Promise<void> {
    return (this.ownerConfirmed ??= this.scope.pass.confirmHead(this.scope.object));
  }

  private async repair(child: Child, seen: KubeObject, field: string): Promise<KubeObject> {
    const live = hasStrayFields(seen) ? await this.takeBackStrays(child, seen) : seen;
    try {
      return await this.apply(child, live, field);
    } catch (error) {
      if (!mayBeObstacle(error) || mayReplace(child, error)) throw error;
      const cleared = await this.clearObstacles(child, live, field, error).catch((second: unknown) => {
        throw isRejection(second) ? error : second;
      });
      return this.apply(child, cleared, field);
    }
  }

  /** Without this, a field that we once set by a patch would stay after the manifest has dropped it. */
  private async takeBackStrays({ view, name }: Child, live: KubeObject): Promise<KubeObject> {
    const { cluster, name: us } = this.scope.pass.host;
    const managedFields = withStraysApplied(await cluster.fetchWriters(view, name), us);
    // Their values are not the manifest's until an apply has gone through, so the hash must not say that they are.
    const annotations = { [this.scope.marks.hashAnnotation]: null };
    return this.patch(view, live, { metadata: { managedFields, annotations } }, 'metadata.managedFields');
  }

  /** For when the manifest is valid, and only its sum with the live object is not. */
  private async clearObstacles(
    child: Child,
    seen: KubeObject,
    field: string,
    refusal: Error,
  ): Promise<KubeObject> {
    const { view, name } = child;
    await this.validate(child);
    const body = withoutObstacles(seen, contentFor(child, seen, this.scope), invalidFieldsOf(refusal));
    const write = { verb: 'set', view, name, seen, body } as const;
    return (await this.scope.pass.write(write, { action: 'clear', field })) as KubeObject;
  }

  /** @param former the object that this one replaces */
  private async apply(
    child: Child,
    seen: KubeObject | undefined,
    field?: string,
    former?: KubeObject,
  ): Promise<KubeObject> {
    const { scope } = this;
    const { view, name, content, labels, annotations } = child;
    const manifest = manifestFor(child, seen, scope);
    const body = former ? { ...withReplicasOf(former, manifest), metadata: manifest.metadata } : manifest;
    const purpose = seen
      ? { action: 'restore', field, content: [content, labels, annotations] }
      : { action: 'create' };
    const applied = (await scope.pass.write(
      { verb: 'apply', view, name, seen, body },
      purpose,
    )) as KubeObject;
    // If even this looks drifted, a webhook has changed it, and applying it again would change nothing.
    if (nextStep(child, applied, scope).type === 'repair')
      scope.owners.unsettled.set(applied.metadata.uid, driftStateOf(child, applied, scope));
    this.seen.set(child.id, applied);
    return applied;
  }

  private isAsGoodAsItGets(child: Child, live: KubeObject): boolean {
    const state = this.scope.owners.unsettled.get(live.metadata.uid);
    return state !== undefined && state === driftStateOf(child, live, this.scope);
  }
}

const mayReplace = ({ view, options }: Child, error: unknown): boolean =>
  !!options.replace && !isKindOfData(view) && isImmutable(error);

/** The server answers 500 to two ports with one node port. Any other 500 says nothing about the object. */
function mayBeObstacle(error: unknown): error is ApiError {
  if (hasCode(error, 500)) return error.message.includes('duplicate nodePort');
  return hasCode(error, 422) && !isLackOfRoom(error);
}
