// Stores each generated value before the controller sees it, and keeps it through whatever happens to its Secret.
import type { View } from '../../cache/cluster.js';
import { type Child, type LiveChild, childId } from '../../children/child.js';
import {
  NOTHING,
  type Stored,
  annotationFor,
  checkRetyping,
  dataOf,
  generatedIn,
  merged,
  previousKeyOf,
  revisionsIn,
  standInFor,
  withGenerated,
} from '../../children/generated.js';
import { childFrom } from '../../children/manifests.js';
import { withOptions } from '../../children/options.js';
import { StaleView } from '../../client/errors.js';
import { NameConflict, TerminalError, invalidChild } from '../../define/errors.js';
import type { Generated, Generation } from '../../define/generation.js';
import { READY } from '../../define/readiness.js';
import type { KubeObject, ObjectName } from '../../kinds/resource.js';
import { type WithConditions, conditionOf } from '../conditions.js';
import type { ChildWriter, Ensured } from './child-writer.js';
import type { Scope } from './scope.js';

/** The short form of `ctx.generated`. */
export function generationOfText(key: string, generate: () => string): Generation<string> {
  return {
    keys: [key],
    generate: () => {
      const text: unknown = generate();
      if (typeof text === 'string' && text !== '') return { [key]: text };
      throw invalidChild(
        `The function that generates ${key} has to return a string that is not empty, and cannot be async. For bytes or an async function, pass { keys, generate }.`,
      );
    },
  };
}

const byKey = <T>(keys: readonly string[], valueOf: (key: string) => T): Record<string, T> =>
  Object.fromEntries(keys.map((key) => [key, valueOf(key)]));

export class GeneratedValues {
  /** By the id of its Secret, each key that this pass has asked for. */
  private readonly asked = new Map<string, string[]>();
  /** The ids of the Secrets that are created with no owner reference. */
  private readonly retained = new Set<string>();
  /** The values of which this pass has been handed the previous ones too. */
  private readonly rotating: { readonly name: ObjectName; readonly keys: readonly string[] }[] = [];

  /** @param view that of the owner's Secrets */
  constructor(
    private readonly scope: Scope,
    private readonly view: View,
    private readonly writer: ChildWriter,
  ) {}

  get isRotating(): boolean {
    return this.rotating.length > 0;
  }

  /** The manifest of a Secret that holds nothing but these values. */
  secretWith(name: ObjectName, values: Stored = NOTHING): Child {
    const options = { retain: this.retained.has(childId(this.view, name)) };
    const bare = childFrom(
      withOptions({ kind: 'Secret', apiVersion: 'v1', metadata: name }, options),
      this.scope,
    );
    return withGenerated(bare, values, this.scope.marks);
  }

  /** Whether this child has a generated key that the pass has not asked for in any Secret, and a later one may. */
  mayBeAskedFor({ view, live }: LiveChild): boolean {
    const asked = [...this.asked.values()].flat();
    const keys = view === this.view ? Object.keys(generatedIn(live, this.scope.marks).data) : [];
    return keys.some((key) => !asked.includes(key));
  }

  standInOf(name: ObjectName): KubeObject | undefined {
    const { pass, object } = this.scope;
    return pass.host.cluster.get(this.view, standInFor(name, object));
  }

  async get(name: ObjectName, generation: Generation<string>): Promise<Generated<string>> {
    const { pass, marks } = this.scope;
    const { keys, adopt, retain } = generation;
    const isList: boolean = Array.isArray(keys);
    if (!isList || keys.length === 0)
      throw invalidChild(`Name the keys that are generated in the Secret ${name.name}.`);
    const id = childId(this.view, name);
    if (adopt) this.writer.allowAdoption(id);
    if (retain) this.retained.add(id);
    const home = await this.homeOf(name);
    this.asked.set(id, [...(this.asked.get(id) ?? []), ...keys]);
    const secret = await this.writer.look(this.view, home);
    const before = merged(generatedIn(this.standInOf(name), marks), generatedIn(secret, marks, keys));
    const isLost = keys.some((key) => !before.data[key] && this.wasStoredBefore(`${id} ${key}`, key, secret));
    const changes = await this.changesTo(before, generation, name, secret);
    const { data } = changes ? merged(before, generatedIn(await this.store(home, changes), marks)) : before;

    const dropped = keys.find((key) => !data[key]);
    if (dropped)
      throw invalidChild(
        `A webhook removes the key ${dropped} from the Secret ${home.name}. Use another key.`,
      );
    if (isLost) this.warnOfLoss(name, keys.join(', '));
    pass.conceal(data);
    for (const key of keys) this.remember(`${id} ${key}`);
    const bytes = (key: string): Buffer => Buffer.from(data[key] ?? '', 'base64');
    if (!keys.every((key) => data[previousKeyOf(key)])) return { current: byKey(keys, bytes) };
    this.rotating.push({ name: home, keys });
    return { current: byKey(keys, bytes), previous: byKey(keys, (key) => bytes(previousKeyOf(key))) };
  }

  /** Drops the previous values. It throws `StaleView`, since the object is ready only after a pass without them. */
  async endRotations(): Promise<void> {
    const { pass } = this.scope;
    await pass.confirmReads();
    for (const { name, keys } of this.rotating) {
      await this.store(name, { ...NOTHING, data: byKey(keys.map(previousKeyOf), () => '') });
      const message = `The Secret ${name.name} has a new ${keys.join(', ')}, and no longer the previous one.`;
      pass.announce({ type: 'Normal', reason: 'ValueRotated', message });
    }
    throw new StaleView('A rotation has ended.');
  }

  /** Like the writer's `ensure`, for a Secret, which may hold generated values whatever its manifest says. */
  async ensure(listed: Child): Promise<Ensured> {
    const { pass, marks } = this.scope;
    const { view, name, id } = listed;
    pass.conceal(dataOf(listed.content));
    const created = await this.writer.createUnseen(listed);
    if (created) return { live: created };
    const live = await this.writer.look(view, name);
    const values = merged(
      generatedIn(this.standInOf(name), marks),
      generatedIn(live, marks, this.asked.get(id)),
    );
    const secret = withGenerated(listed, values, marks);
    if (live) checkRetyping(secret, live, marks);
    const ensured = await this.writer.ensure(secret, async () => {
      if (Object.keys(values.data).length > 0) await this.store(standInFor(name, this.scope.object), values);
    });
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

  /** What has to be stored before the controller gets the values. */
  private async changesTo(
    { data, revisions }: Stored,
    generation: Generation<string>,
    { name }: ObjectName,
    secret: KubeObject | undefined,
  ): Promise<Stored | undefined> {
    const { keys } = generation;
    const revision = generation.revision === undefined ? undefined : encodeURIComponent(generation.revision);
    const atRevision = (values: Stored['data']): Stored => ({
      data: values,
      revisions: byKey(keys, () => revision),
    });
    const missing = keys.filter((key) => !data[key]);
    if (missing.length === keys.length) return atRevision(await this.freshValues(generation));
    if (missing.length > 0) {
      throw new TerminalError(
        'ValueMissing',
        `The Secret ${name} lacks ${missing.join(', ')}, though ${keys.join(', ')} belong together. Put that back, or remove the rest to have all of them generated.`,
      );
    }
    const kept = byKey(keys, (key) => data[key] ?? '');
    const stored = revisions[keys[0] ?? ''];
    // A former owner's Secret may be going or gone, so it is claimed first. Its revision says nothing about this one's.
    if (secret && !this.isOurs(secret)) return atRevision(kept);
    if (revision === undefined || revision === stored) return undefined;
    if (stored === undefined) return atRevision(kept);
    // Either of the two may be in use, so the next change waits until this one has ended.
    if (keys.every((key) => data[previousKeyOf(key)])) return undefined;
    const previous = Object.entries(kept).map(([key, value]): [string, string] => [
      previousKeyOf(key),
      value,
    ]);
    return atRevision({ ...(await this.freshValues(generation)), ...Object.fromEntries(previous) });
  }

  private async freshValues({ keys, generate }: Generation<string>): Promise<Stored['data']> {
    const made = await generate();
    const values = byKey(keys, (key) => {
      const value: unknown = made?.[key];
      if ((typeof value === 'string' || value instanceof Uint8Array) && value.length > 0)
        return Buffer.from(value).toString('base64');
      throw invalidChild(`The function that generates ${key} has to return text or bytes under that key.`);
    });
    this.scope.pass.conceal(values);
    return values;
  }

  /** A patch, where an apply would remove the Secret's other keys. An empty value removes its key. */
  private async store(name: ObjectName, changes: Stored): Promise<KubeObject | undefined> {
    const { marks, object } = this.scope;
    const live = await this.writer.look(this.view, name);
    if (!live) return (await this.writer.ensure(this.secretWith(name, changes))).live;
    const annotations = annotationFor(merged(generatedIn(live, marks), changes), marks);
    const changed = Object.keys(changes.data).filter(
      (key) => (dataOf(live)[key] ?? '') !== changes.data[key],
    );
    const isOurs = this.isOurs(live);
    const isListed =
      live.metadata.annotations?.[marks.generatedAnnotation] === annotations[marks.generatedAnnotation];
    if (isOurs && isListed && changed.length === 0) return live;
    const metadata = { annotations, labels: marks.labelsFor(object) };
    const data = byKey(changed, (key) => changes.data[key] || null);
    const seen = isOurs ? live : await this.writer.disown(this.view, live);
    return this.writer.patch(this.view, seen, { metadata, data }, 'data');
  }

  private isOurs(secret: KubeObject): boolean {
    return this.scope.marks.ownerUidOf(secret) === this.scope.object.metadata.uid;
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
    if (known?.includes(value) || Object.hasOwn(revisionsIn(secret, marks), key)) return true;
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
