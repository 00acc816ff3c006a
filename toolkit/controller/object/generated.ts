// Stores each generated value before the controller sees it, and keeps it through whatever happens to its Secret.
import type { View } from '../../cache/cluster.js';
import { type Child, childId } from '../../children/child.js';
import {
  type Data,
  annotationFor,
  dataOf,
  decoded,
  generatedIn,
  needsRetyping,
  standInFor,
  withGenerated,
} from '../../children/generated.js';
import { childFrom } from '../../children/manifests.js';
import { NameConflict, invalidChild } from '../../define/errors.js';
import { READY } from '../../define/readiness.js';
import type { KubeObject, ObjectName } from '../../kinds/resource.js';
import { type WithConditions, conditionOf } from '../conditions.js';
import type { ChildWriter, Ensured } from './child-writer.js';
import type { Scope } from './scope.js';

export class GeneratedValues {
  /** By the id of its Secret, each key that this pass has asked for. */
  private readonly asked = new Map<string, string[]>();

  /** @param view that of the owner's Secrets */
  constructor(
    private readonly scope: Scope,
    private readonly view: View,
    private readonly writer: ChildWriter,
  ) {}

  /** The manifest of a Secret that holds nothing but these values. */
  secretWith(name: ObjectName, data: Data = {}): Child {
    const bare = childFrom({ kind: 'Secret', apiVersion: 'v1', metadata: name }, this.scope);
    return withGenerated(bare, data, this.scope.marks);
  }

  standInOf(name: ObjectName): KubeObject | undefined {
    const { pass, object } = this.scope;
    return pass.host.cluster.get(this.view, standInFor(name, object));
  }

  async get(name: ObjectName, key: string, generate: () => string): Promise<string> {
    const id = childId(this.view, name);
    const home = await this.homeOf(name);
    const secret = await this.writer.look(this.view, home);
    this.asked.set(id, [...(this.asked.get(id) ?? []), key]);
    let value = dataOf(secret)[key] || dataOf(this.standInOf(name))[key];
    if (!value) {
      const isLost = this.wasStoredBefore(`${id} ${key}`, key, secret);
      value = dataOf(await this.store(home, { [key]: this.freshValue(generate, key) }))[key];
      if (!value)
        throw invalidChild(`A webhook removes the key ${key} from the Secret ${home.name}. Use another key.`);
      if (isLost) this.warnOfLoss(name, key);
    }
    this.scope.pass.conceal({ value });
    this.remember(`${id} ${key}`);
    return decoded(value);
  }

  /** Like the writer's `ensure`, for a Secret, which may hold generated values whatever its manifest says. */
  async ensure(listed: Child): Promise<Ensured> {
    const { pass, marks } = this.scope;
    const { view, name, id } = listed;
    pass.conceal(dataOf(listed.content));
    const created = await this.writer.createUnseen(listed);
    if (created) return { live: created };
    const live = await this.writer.look(view, name);
    const values = {
      ...generatedIn(this.standInOf(name), marks),
      ...generatedIn(live, marks, this.asked.get(id)),
    };
    const secret = withGenerated(listed, values, marks);
    if (live && needsRetyping(secret, live, marks))
      await this.store(standInFor(name, this.scope.object), values);
    const ensured = await this.writer.ensure(secret);
    const seen = this.standInOf(name);
    if (seen && !ensured.isLeaving) {
      const why = `its values are now in the Secret ${name.name}`;
      await pass.write({ verb: 'delete', view, name: seen.metadata, seen }, { action: 'delete', why });
    }
    return ensured;
  }

  /**
   * Where the Secret's values can be stored now. If another owner has the name and is itself held up, the two may
   * be swapping names. Only `apply` can find that out, so the controller gets that far with a stand-in.
   */
  private async homeOf(name: ObjectName): Promise<ObjectName> {
    const { pass, marks, owners, object } = this.scope;
    try {
      await this.writer.look(this.view, name);
      return name;
    } catch (error) {
      const holder = pass.host.cluster.get(this.view, name);
      const isHolderWaiting = !!holder && owners.waiting.has(marks.ownerUidOf(holder) ?? '');
      if (error instanceof NameConflict && (isHolderWaiting || this.standInOf(name)))
        return standInFor(name, object);
      throw error;
    }
  }

  private freshValue(generate: () => string, key: string): string {
    const text: unknown = generate();
    if (typeof text !== 'string' || text === '') {
      throw invalidChild(
        `The function that generates ${key} has to return a string that is not empty, and cannot be async. Encode bytes, as with base64url.`,
      );
    }
    const value = Buffer.from(text).toString('base64');
    this.scope.pass.conceal({ value });
    return value;
  }

  /** A patch, where an apply would remove the Secret's other keys. */
  private async store(name: ObjectName, data: Data): Promise<KubeObject> {
    const { marks } = this.scope;
    const live = await this.writer.look(this.view, name);
    if (!live) return (await this.writer.ensure(this.secretWith(name, data))).live;
    if (Object.keys(data).every((key) => dataOf(live)[key] === data[key])) return live;
    const annotations = annotationFor({ ...generatedIn(live, marks), ...data }, marks);
    return this.writer.patch(this.view, live, { metadata: { annotations }, data }, 'data');
  }

  private remember(value: string): void {
    const { owners, object } = this.scope;
    const known = owners.generated.get(object.metadata.uid) ?? [];
    if (!known.includes(value)) owners.generated.set(object.metadata.uid, known.concat(value));
  }

  /** Of a Secret that went while no operator ran, the only trace is that its owner's spec has had a pass before. */
  private wasStoredBefore(value: string, key: string, secret: KubeObject | undefined): boolean {
    const { owners, marks, pass } = this.scope;
    const owner: WithConditions = this.scope.object;
    const known = owners.generated.get(owner.metadata.uid);
    if (
      known?.includes(value) ||
      secret?.metadata.annotations?.[marks.generatedAnnotation]?.split(',').includes(key)
    )
      return true;
    if (pass.cause.trigger !== 'start' || owner.status?.observedGeneration !== owner.metadata.generation)
      return false;
    const hasChildren = (view: View): boolean =>
      pass.list(view, marks.ownerLabel, owner.metadata.uid, owner.metadata.namespace).length > 0;
    return conditionOf(owner, READY)?.status === 'True' || this.scope.owns.some(hasChildren);
  }

  private warnOfLoss({ name }: ObjectName, key: string): void {
    this.scope.pass.announce({
      type: 'Warning',
      reason: 'ValueRegenerated',
      message: `The Secret ${name} had no value under ${key}, so a new one was generated. If something still uses an earlier one, put that back into the Secret.`,
    });
  }
}
