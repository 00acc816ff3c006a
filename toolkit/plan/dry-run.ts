// A real cluster as it would be after the writes so far. The API server tries each write, and memory keeps its result.
import type { Write } from '../cache/cluster.js';
import { apiServer } from '../cache/server.js';
import { isLackOfRoom } from '../children/room.js';
import type { Client, Page, Selection } from '../client/client.js';
import { ApiError, conflictsOf, hasCode, isImmutable, isRejection } from '../client/errors.js';
import { type Kind, idOf } from '../kinds/kind.js';
import { keyOf } from '../kinds/resource.js';
import { problemWithObject, withDefaults, withoutUndeclared } from '../kinds/declared.js';
import { type Stored, editedBy } from '../simulation/local-writes.js';
import {
  type Assumptions,
  type Entry,
  type Located,
  MemoryServer,
  entryId,
  isEdit,
  ownerUidsOf,
} from '../simulation/memory-server.js';
import { convert } from '../versions/convert.js';
import type { CrdState } from './crds.js';
import { combined, restated } from './layers.js';

export interface DryRunOptions extends Assumptions {
  /** By `idOf`, the kinds whose CRD in the cluster is not the project's. */
  readonly crds: ReadonlyMap<string, CrdState>;
  /** The one namespace to list, if no pass can need another. */
  readonly listedNamespace?: string;
  /** Called before each write, which it may refuse. */
  readonly beforeWrite: () => void;
  /** The API server has refused a write, but it may be over what it has not seen. */
  readonly onDoubt: (error: ApiError) => void;
}

/** What is known of an entry's writes, beyond their result. */
export interface Notes {
  readonly layers: Map<string, Stored>;
  /** What it was last created or applied from. */
  manifest?: object;
  /** Why the API server could not try that. */
  unchecked?: string;
}

/** The real object may change as often as it likes, since its operator runs. */
const MAX_ATTEMPTS = 4;

export class DryRun extends MemoryServer {
  readonly notes = new Map<Entry, Notes>();
  /** The live objects that the project's schema refuses, each with the reason. */
  readonly misfits = new Map<string, string>();

  private readonly loading = new Map<string, Promise<Entry>>();
  private readonly dependents = new Map<string, Located[]>();

  /** @param client through the gateway, so that none of its writes is stored */
  constructor(
    private readonly client: Client,
    private readonly options: DryRunOptions,
  ) {
    super(options);
  }

  override write(write: Write, manager: string): Promise<Stored | undefined> {
    return Promise.resolve()
      .then(this.options.beforeWrite)
      .then(() => super.write(write, manager));
  }

  /** An object stays as it was first read, so that a pass can confirm what it has seen. */
  override entryOf(located: Located): Promise<Entry> {
    const id = entryId(located);
    const load = async (): Promise<Entry> => {
      try {
        return this.add(located, await this.fetch(located));
      } catch (error) {
        this.loading.delete(id);
        throw error;
      }
    };
    if (!this.loading.has(id)) this.loading.set(id, load());
    return this.loading.get(id) as Promise<Entry>;
  }

  protected override async *list(kind: Kind, selection: Selection): AsyncGenerator<Page<Stored>> {
    const only = kind.scope === 'Namespaced' ? this.options.listedNamespace : undefined;
    const { namespace = only } = selection;
    const served = this.servedAs(kind);
    if (served && namespace === (only ?? namespace)) {
      for await (const page of this.client.list(served, { ...selection, namespace })) {
        const items = page.items.filter((item) => {
          const located = {
            kind,
            name: { name: item.metadata.name, namespace: item.metadata.namespace ?? '' },
          };
          for (const uid of ownerUidsOf(item))
            this.dependents.set(uid, (this.dependents.get(uid) ?? []).concat(located));
          return !this.entries.has(entryId(located));
        });
        yield {
          ...page,
          items: selection.metadataOnly ? items : items.map((item) => this.upgraded(kind, item)),
        };
      }
    }
    yield* super.list(kind, selection);
  }

  protected override dependentsOf(uid: string): Located[] {
    return [...(this.dependents.get(uid) ?? []), ...super.dependentsOf(uid)];
  }

  protected override async resultOf(
    write: Write,
    entry: Entry,
    manager: string,
  ): Promise<Stored | undefined> {
    const notes = this.notes.get(entry) ?? { layers: new Map<string, Stored>() };
    const { kind, original, current } = entry;
    const isReal = !!current && current.metadata.uid === original?.metadata.uid;
    const isWhole = write.verb === 'create' || write.verb === 'apply' || write.verb === 'try';
    this.notes.set(entry, notes);
    let result: Stored | undefined;
    if (this.crdOf(kind)) {
      result = await super.resultOf(write, entry, manager);
      const problem = (isWhole || write.verb === 'set') && problemWithObject(kind, result ?? write.body);
      if (problem) throw new ApiError({ code: 422, message: problem });
      notes.unchecked = "the cluster does not have the project's CRD yet";
    } else if (isReal && write.verb !== 'try') {
      result = await this.overReal(write, entry, manager, notes);
    } else {
      const reply = isWhole ? await this.createAnew(write, entry, manager, notes) : undefined;
      result = reply
        ? { ...reply, ...(current && { status: current.status }) }
        : await super.resultOf(write, entry, manager);
    }
    if (isWhole && isEdit(write)) notes.manifest = write.body;
    return result;
  }

  private async overReal(
    write: Write,
    entry: Entry,
    manager: string,
    notes: Notes,
  ): Promise<Stored | undefined> {
    const { layers } = notes;
    const [original, current] = [entry.original as Stored, entry.current as Stored];
    const layer = layerOf(write, manager);
    let reply: Stored | undefined;
    try {
      reply = await this.tryOn(original, write, manager);
    } catch (error) {
      const restsOnOthers =
        write.verb === 'apply' && layers.has(PATCHES) && hasCode(error, 422) && !isImmutable(error);
      if (restsOnOthers) this.options.onDoubt(error);
      if (!isEdit(write) || !this.excuse(error, entry, notes)) throw error;
    }
    if (!isEdit(write)) return undefined;
    const before = layers.get(layer);
    // An apply says all that its writer wants, where a patch builds on the last.
    const buildsOn = before && (layer === PATCHES || layer === STATUS);
    const next = reply && !buildsOn ? reply : editedBy(write, before ?? original, manager);
    layers.delete(layer);
    layers.set(layer, next);
    const sum = [...layers.values()].reduce((total, each) => combined(original, total, each), original);
    const isApply = write.verb === 'apply' || write.verb === 'share';
    const all = isApply
      ? restated(sum, next, write.body, write.verb === 'share' ? write.manager : manager)
      : sum;
    const isAboutStatus = write.verb === 'status' || (write.verb === 'share' && write.subresource);
    const status =
      write.verb === 'status' ? (reply ?? next).status : isAboutStatus ? all.status : current.status;
    const { deletionTimestamp } = current.metadata;
    return {
      ...all,
      ...(status !== undefined && { status }),
      metadata: { ...all.metadata, ...(deletionTimestamp && { deletionTimestamp }) },
    };
  }

  /** Resolves to `original` with what the write changes. */
  private async tryOn(original: Stored, write: Write, manager: string): Promise<Stored | undefined> {
    const located = { kind: write.view.kind, name: write.name };
    for (let attempt = 1, base: Stored | undefined = original; ; attempt++) {
      try {
        const reply = await this.send({ ...write, seen: base } as Write, manager);
        return reply && combined(base, original, reply);
      } catch (error) {
        if (!hasCode(error, 409) || conflictsOf(error).length > 0 || attempt === MAX_ATTEMPTS) throw error;
        base = await this.fetch(located);
        if (base?.metadata.uid !== original.metadata.uid) throw error;
      }
    }
  }

  /** Resolves to undefined where the API server has no objection, but cannot say what the object would be. */
  private async createAnew(
    write: Write,
    entry: Entry,
    manager: string,
    notes: Notes,
  ): Promise<Stored | undefined> {
    // It refuses a name that is taken only after all else has passed.
    const verb = entry.original ? 'try' : write.verb;
    try {
      return await this.send({ ...write, verb, seen: undefined } as Write, manager);
    } catch (error) {
      if (write.verb === 'try' && isLackOfRoom(error)) throw error;
      if ((entry.original && isLackOfRoom(error)) || this.excuse(error, entry, notes)) return undefined;
      throw error;
    }
  }

  /** Whether a refusal is only because the API server has not seen an earlier change of this plan. */
  private excuse(error: unknown, { kind }: Entry, notes: Notes): boolean {
    if (!isRejection(error) && !hasCode(error, 404)) return false;
    // A webhook has its own words for what is missing.
    const missing = error.message.includes('denied the request')
      ? (error.message.match(/[-.a-z\d]*[a-z\d]/g) ?? [])
      : [/"(.+?)" not found/.exec(error.message)?.[1]];
    for (const other of this.notes.keys()) {
      const what = `the ${other.kind.kind} ${other.name.name}`;
      if (
        !other.original &&
        other.current &&
        other.kind !== kind &&
        (missing as unknown[]).includes(other.name.name)
      )
        notes.unchecked = `${what} does not exist yet`;
      else if (other.original && !other.current && idOf(other.kind) === idOf(kind) && isLackOfRoom(error))
        notes.unchecked = `${what} has not gone yet`;
      else continue;
      return true;
    }
    return false;
  }

  private async send(write: Write, manager: string): Promise<Stored | undefined> {
    const reply = (await apiServer(this.client).write(write, manager)) as Stored | undefined;
    return reply && withNamespace(reply);
  }

  private async fetch({ kind, name }: Located): Promise<Stored | undefined> {
    const served = this.servedAs(kind);
    const object = await (served && this.client.get(served, name));
    return object && this.upgraded(kind, withNamespace(object));
  }

  /** The API server fills in the defaults of a new CRD when it reads an object. */
  private upgraded(kind: Kind, object: Stored): Stored {
    const crd = this.crdOf(kind);
    if (!crd) return object;
    const typed = { ...object, apiVersion: crd.servedAs?.apiVersion ?? kind.apiVersion, kind: kind.kind };
    const upgraded = withDefaults(kind, convert(kind, typed, kind.apiVersion));
    const problem = problemWithObject(kind, withoutUndeclared(kind, upgraded));
    if (problem) this.misfits.set(`${kind.kind} ${keyOf(withNamespace(object).metadata)}`, problem);
    return upgraded;
  }

  /** The kind in a version that the cluster serves, if there is one. */
  private servedAs(kind: Kind): Kind<Stored> | undefined {
    const crd = this.crdOf(kind);
    return (crd ? crd.servedAs : kind) as Kind<Stored> | undefined;
  }

  private crdOf(kind: Kind): CrdState | undefined {
    return this.options.crds.get(idOf(kind));
  }
}

const PATCHES = 'patches';
const STATUS = 'status';

function layerOf(write: Write, manager: string): string {
  if (write.verb === 'share') return `${write.manager} ${write.subresource}`;
  return write.verb === 'apply' ? `${manager} apply` : write.verb === 'status' ? STATUS : PATCHES;
}

const withNamespace = (object: Stored): Stored => ({
  ...object,
  metadata: { ...object.metadata, namespace: object.metadata.namespace ?? '' },
});
