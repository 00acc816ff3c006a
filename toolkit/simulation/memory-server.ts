// Objects in memory, behind the same caches and passes as an API server. A plan and `runPass` both build on it.
import { once } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { Write } from '../cache/cluster.js';
import type { Reader, Server } from '../cache/server.js';
import type { Page, Propagation, Selection, WatchEvent } from '../client/client.js';
import { ApiError } from '../client/errors.js';
import { timestamp } from '../controller/conditions.js';
import { differencesOf } from '../kinds/differences.js';
import { copyOf } from '../kinds/json.js';
import { type Kind, idOf } from '../kinds/kind.js';
import { matchesLabels, parseSelector } from '../kinds/label-selector.js';
import { type ObjectName, type Resource, isTerminating, keyOf } from '../kinds/resource.js';
import { checkImmutable } from './immutable.js';
import { type Edit, type Stored, editedBy } from './local-writes.js';
import { asReady } from './ready.js';

export interface Located {
  readonly kind: Kind;
  readonly name: ObjectName;
}

/** One name of one kind, and what has become of it. */
export interface Entry extends Located {
  /** Before the first write. */
  readonly original: Stored | undefined;
  current: Stored | undefined;
  /** Whether the original's pods, if it has any, were stopped on the way. */
  wasStopped?: boolean;
  /** The object as it was when it was deleted along with all that it owned. */
  deleted?: Stored;
  /** The owner along with which it was deleted. */
  wentWith?: Entry;
}

export interface Assumptions {
  /** Whether an object of this kind is ready as soon as it has a new spec. */
  readonly becomesReady: (kind: Kind) => boolean;
  /** Whether a controller that runs here has to remove this finalizer. Any other is removed at once. */
  readonly isOwnFinalizer: (finalizer: string) => boolean;
}

interface Watcher {
  readonly kind: string;
  readonly selection: Selection;
  readonly onEvent: (event: WatchEvent<Stored>) => void;
}

/** Above any version that a real cluster has. */
const FIRST_VERSION = 10n ** 40n;

export const entryId = ({ kind, name }: Located): string => `${idOf(kind)} ${keyOf(name)}`;

export class MemoryServer implements Server {
  readonly entries = new Map<string, Entry>();

  readonly reader = {
    get: (kind: Kind, name: ObjectName) => this.get({ kind, name }),
    find: (kind: Kind, name: ObjectName) => this.get({ kind, name }),
    list: (kind: Kind, selection: Selection) => this.list(kind, selection),
    currentVersion: () => Promise.resolve('0'),
    watch: (kind: Resource, selection: Selection, _: unknown, signal: AbortSignal) =>
      Promise.resolve(async (onEvent: Watcher['onEvent']) => {
        this.watchers.push({ kind: idOf(kind), selection, onEvent });
        await once(signal, 'abort');
      }),
  } as unknown as Reader;

  private readonly watchers: Watcher[] = [];
  private readonly turns = new Map<Entry, Promise<unknown>>();
  private version = FIRST_VERSION;

  constructor(private readonly assumptions: Assumptions) {}

  /** Adds an object as it was before any write. */
  add({ kind, name: { name, namespace } }: Located, object: Stored | undefined): Entry {
    const entry = { kind, name: { name, namespace }, original: object, current: object };
    this.entries.set(entryId(entry), entry);
    this.announce(entry);
    return entry;
  }

  async write(write: Write, manager: string): Promise<Stored | undefined> {
    const entry = await this.entryOf({ kind: write.view.kind, name: write.name });
    const perform = (): Promise<Stored | undefined> => this.perform(write, entry, manager);
    const turn = (this.turns.get(entry) ?? Promise.resolve()).then(perform, perform);
    this.turns.set(entry, turn);
    return copyOf(await turn);
  }

  protected entryOf(located: Located): Promise<Entry> {
    return Promise.resolve(this.entries.get(entryId(located)) ?? this.add(located, undefined));
  }

  protected async *list(kind: Kind, selection: Selection): AsyncGenerator<Page<Stored>> {
    const ofKind = [...this.entries.values()].filter((entry) => idOf(entry.kind) === idOf(kind));
    const items = ofKind.flatMap(({ current }) => seenThrough(selection, current) ?? []);
    yield await Promise.resolve({ items, metadata: { resourceVersion: '0' } });
  }

  /** The object as the write leaves it. This is the place to refuse one. */
  protected resultOf(write: Write, { current }: Entry, manager: string): Promise<Stored | undefined> {
    const result = isEdit(write) ? editedBy(write, current, manager) : undefined;
    if (current && result) checkImmutable(write.view.kind, current, result);
    return Promise.resolve(result);
  }

  /** The objects that name this uid as an owner. */
  protected dependentsOf(uid: string): Located[] {
    return [...this.entries.values()].filter(({ current }) => ownerUidsOf(current).includes(uid));
  }

  /** Makes this the entry's object, with a new version if it differs. */
  protected async store(entry: Entry, next: Stored): Promise<Stored | undefined> {
    const { kind, current } = entry;
    const { uid, creationTimestamp, resourceVersion, generation } = (current ?? next).metadata;
    const same = {
      ...next,
      metadata: { ...next.metadata, uid, creationTimestamp, resourceVersion, generation },
    };
    if (isDeepStrictEqual(same, current)) return current;
    if (isTerminating(next) && !this.isHeld(next)) return void (await this.remove(entry, 'Background'));

    const hasNewSpec = [...differencesOf(current, next)].some(
      ({ path: [field] }) => field !== 'metadata' && field !== 'status',
    );
    same.metadata.resourceVersion = this.nextVersion();
    if (current && generation && hasNewSpec) same.metadata.generation = generation + 1;
    entry.current =
      (!current || hasNewSpec) && this.assumptions.becomesReady(kind) ? asReady(kind, same) : same;
    entry.wasStopped ||= (next.spec as { replicas?: number } | undefined)?.replicas === 0;
    this.announce(entry);
    return entry.current;
  }

  private async get(located: Located): Promise<Stored | undefined> {
    return copyOf((await this.entryOf(located)).current);
  }

  private async perform(write: Write, entry: Entry, manager: string): Promise<Stored | undefined> {
    checkPrecondition(write, entry);
    const next = await this.resultOf(write, entry, manager);
    if (write.verb === 'delete') return this.delete(entry, write.propagation ?? 'Background');
    return next && this.store(entry, next);
  }

  private async delete(entry: Entry, propagation: Propagation): Promise<Stored | undefined> {
    const { current } = entry;
    if (!current || !this.isHeld(current)) return void (await this.remove(entry, propagation));
    return this.store(entry, {
      ...current,
      metadata: { deletionTimestamp: timestamp(), ...current.metadata },
    });
  }

  /** It also does the garbage collector's work. */
  private async remove(entry: Entry, propagation: Propagation): Promise<void> {
    const { current } = entry;
    const uid = current?.metadata.uid;
    entry.current = undefined;
    this.announce(entry);
    if (!uid || propagation === 'Orphan') return;
    entry.wasStopped = true;
    entry.deleted ??= current;
    for (const located of this.dependentsOf(uid)) {
      const dependent = await this.entryOf(located);
      if (ownerUidsOf(dependent.current).join() !== uid) continue;
      dependent.wentWith = entry;
      await this.delete(dependent, 'Background');
    }
  }

  private isHeld({ metadata }: Stored): boolean {
    return !!metadata.finalizers?.some(this.assumptions.isOwnFinalizer);
  }

  private nextVersion(): string {
    return String(++this.version);
  }

  private announce({ kind, name, current }: Entry): void {
    const bare = (resourceVersion: string): Stored => ({ metadata: { ...name, resourceVersion } }) as Stored;
    for (const { selection, onEvent } of this.watchers.filter((watcher) => watcher.kind === idOf(kind))) {
      const object = seenThrough(selection, current);
      onEvent(object ? { type: 'MODIFIED', object } : { type: 'DELETED', object: bare(this.nextVersion()) });
      // Otherwise the cache would take whatever a real cluster says later for old news.
      onEvent({ type: 'BOOKMARK', object: bare('0') });
    }
  }
}

export const isEdit = (write: Write): write is Edit => write.verb !== 'delete' && write.verb !== 'try';

export const ownerUidsOf = (object: Stored | undefined): string[] =>
  object?.metadata.ownerReferences?.map(({ uid }) => uid) ?? [];

function checkPrecondition(write: Write, { kind, name, current }: Entry): void {
  const refuse = (code: number, problem: string): never => {
    throw new ApiError({ code, message: `The ${kind.kind} ${name.name} ${problem}.` });
  };
  const { seen } = write;
  if (!seen) return void (current && write.verb !== 'try' && refuse(409, 'already exists'));
  if (!current) return refuse(404, 'was not found');
  const field = write.verb === 'share' && write.mode === 'merge' ? 'uid' : 'resourceVersion';
  if (seen.metadata[field] !== current.metadata[field]) refuse(409, 'has changed');
}

/** A copy of the object as a list or a watch with this selection has it, if it does. */
function seenThrough(selection: Selection, object: Stored | undefined): Stored | undefined {
  if (!object) return undefined;
  const { metadata } = object;
  const { namespace = metadata.namespace, labelSelector, fieldSelector, metadataOnly } = selection;
  const isSelected =
    namespace === metadata.namespace &&
    (!fieldSelector || fieldSelector === `metadata.name=${metadata.name}`) &&
    matchesLabels(parseSelector(labelSelector), metadata.labels);
  return isSelected ? copyOf(metadataOnly ? { metadata } : object) : undefined;
}
