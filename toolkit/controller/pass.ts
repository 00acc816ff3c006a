// One run of a reconciler for one key. All that it reads and writes goes through here, and into its record.
import pLimit from 'p-limit';
import type { Cluster, View, Write } from '../cache/cluster.js';
import { type Query, matches } from '../cache/query.js';
import { byLabel } from '../cache/store.js';
import { dataOf } from '../children/generated.js';
import { isSecret } from '../children/child.js';
import { StaleView, Unreachable, hasCode, isRejection } from '../client/errors.js';
import type { Occurrence } from '../define/context.js';
import { KindMissing } from '../define/errors.js';
import { WRITE_LOOP } from '../define/readiness.js';
import type { Kind } from '../kinds/kind.js';
import { type Key, type KubeObject, type ObjectName, keyOf, nameOf } from '../kinds/resource.js';
import { loggable } from '../telemetry/loggable.js';
import type { Secrets } from '../telemetry/secrets.js';
import type { Brake, Verdict } from './brake.js';
import { Braked } from './failures.js';
import { otherWriter } from './other-writer.js';
import { type Attempt, type Cause, type Purpose, type Read, readId, stateAfter, stateOf } from './record.js';
import type { Runtime } from './runtime.js';
import type { Block } from './watchdog.js';

/** What the passes of one controller share. */
export interface PassHost extends Pick<
  Runtime,
  'name' | 'depths' | 'watchdog' | 'events' | 'secrets' | 'log' | 'isPlan'
> {
  readonly cluster: Cluster;
  /** The objects that the keys name. */
  readonly heads: View;
  /** For a secondary controller, the condition that it has in place of `Ready`. */
  readonly condition?: string;
  readonly settings: object;
  readonly brake: Brake;
  /** From now on, a change to this object, or to one that matches this query, concerns the key. */
  onRead(key: Key, view: View, of: ObjectName | Query): void;
  /** The controller has tried to write after its function had returned. */
  onLateWrite(key: Key, error: Error): void;
  onBlocked(key: Key, block: Block): void;
}

export type Level = 'debug' | 'info' | 'warn' | 'error';

const MAX_READS_AT_ONCE = 8;

export class Pass {
  readonly reads: Read[] = [];
  readonly writes: Attempt[] = [];

  private readonly secrets: Secrets;
  private aborter: AbortController | undefined;
  private abortReason: Error | undefined;
  private closed: { readonly reason: Error; readonly mayReport: boolean } | undefined;

  constructor(
    readonly key: Key,
    readonly cause: Cause,
    readonly host: PassHost,
  ) {
    this.secrets = host.secrets.startFor(key);
  }

  /** Made on demand, since most passes never use it. */
  get signal(): AbortSignal {
    this.aborter ??= new AbortController();
    if (this.abortReason) this.aborter.abort(this.abortReason);
    return this.aborter.signal;
  }

  get wasAborted(): boolean {
    return this.abortReason !== undefined;
  }

  /** Asks the reconciler to stop. It may still write. */
  abort(reason: Error): void {
    this.abortReason ??= reason;
    this.aborter?.abort(reason);
  }

  /** Refuses any further write, but for a report of the failure if that is allowed. */
  close(reason: Error, mayReport = false): void {
    if (!this.closed || !mayReport) this.closed = { reason, mayReport };
  }

  /** The key's object as the cache has it now. */
  head(): KubeObject | undefined {
    return this.host.cluster.get(this.host.heads, nameOf(this.key));
  }

  /** Reads one object, and has the key reconciled again when that changes. */
  async get(view: View, name: ObjectName): Promise<KubeObject | undefined> {
    // To answer that the object does not exist could have its reader delete children.
    if (!this.host.cluster.isInstalled(view)) throw new KindMissing(view.kind);
    // First, so that no change can slip in between.
    this.host.onRead(this.key, view, name);
    const index = this.noteRead({ view, of: name, found: [] });
    const object = await this.host.cluster.read(view, name);
    if (object) this.noteRead({ view, of: name, found: [object] }, index);
    return object;
  }

  /** Reads the objects that match, and has the key reconciled again when one joins them, leaves them or changes. */
  async select(view: View, query: Query): Promise<KubeObject[]> {
    const { cluster } = this.host;
    if (!cluster.isInstalled(view)) throw new KindMissing(view.kind);
    let found = cluster.select(view, query);
    if (!cluster.isCurrent(view, query.namespace))
      throw new StaleView(`The cache of the kind ${view.kind.kind} is behind.`);
    this.host.onRead(this.key, view, query);
    const index = this.noteRead({ view, of: query, found });
    if (view.role === 'read') {
      for (const { metadata } of found) this.host.onRead(this.key, view, metadata);
      const limit = pLimit(MAX_READS_AT_ONCE);
      const whole = await Promise.all(found.map(({ metadata }) => limit(() => cluster.read(view, metadata))));
      found = whole.filter((object) => object !== undefined).filter((object) => matches(query, object));
      this.noteRead({ view, of: query, found }, index);
    }
    return found.toSorted((a, b) => (keyOf(a.metadata) < keyOf(b.metadata) ? -1 : 1));
  }

  /** The version of this object that the controller was handed, as this pass's own writes have left it. */
  versionRead({ metadata: { uid } }: KubeObject): KubeObject | undefined {
    const handed = this.reads.filter(({ view }) => view.role !== 'patched');
    let version = handed.flatMap(({ found }) => found).find(({ metadata }) => metadata.uid === uid);
    for (const { write, result } of this.writes)
      if (version && write.seen && stateOf(write.seen) === stateOf(version)) version = result ?? version;
    return version;
  }

  /** The objects with a label. Without a namespace, in all of them. */
  list(view: View, label: string, value: string, namespace: string): KubeObject[] {
    if (!this.host.cluster.isInstalled(view)) return [];
    const labelled = this.host.cluster.find(view, byLabel(label), value, namespace);
    const found = labelled.filter(({ metadata }) => !namespace || metadata.namespace === namespace);
    this.noteRead({ view, of: { namespace, labels: { matchLabels: { [label]: value } } }, found });
    return found;
  }

  /** For an object that came straight from a cache. Returns the read's place in the record. */
  noteRead(read: Read, index = this.reads.length): number {
    this.reads[index] = read;
    if (isSecret(read.view)) for (const secret of read.found) this.conceal(dataOf(secret));
    return index;
  }

  /** Call it before anything is destroyed. Throws `StaleView` unless the API server agrees with every read. */
  async confirmReads(among: (read: Read) => boolean = () => true): Promise<void> {
    // The controller may have left something out because it was told to stop.
    if (this.wasAborted) throw new StaleView('The pass was interrupted, so it deletes nothing.');
    const limit = pLimit(MAX_READS_AT_ONCE);
    const verdicts = await Promise.all(
      this.reads.map(async (read, index) => {
        // The controller has decided nothing by the target of a patch, which it is not handed.
        if (read.view.role === 'patched' || !among(read)) return undefined;
        // An object that changes all the time would never be confirmed otherwise.
        const isRecent = this.cause.refreshed?.has(readId(read));
        const isCurrent = isRecent || this.agrees(read.found, await limit(() => this.fetch(read)));
        this.reads[index] = { ...read, isRefreshed: true, isConfirmed: isCurrent };
        return isCurrent ? undefined : read.view.kind.kind;
      }),
    );
    const outdated = verdicts.find(Boolean);
    if (outdated) throw new StaleView(`A ${outdated} has changed since the controller read it.`);
  }

  /** Throws `StaleView` unless the key's object, or its absence, is still as it was `seen`. */
  async confirmHead(seen: KubeObject | undefined): Promise<void> {
    const { cluster, heads } = this.host;
    const live = await cluster.fetch(heads, nameOf(this.key));
    if (!this.agrees(seen ? [seen] : [], live ? [live] : []))
      throw new StaleView(`${heads.kind.kind} ${this.key} has changed.`);
  }

  /** The one writer. It resolves to the object as it is afterwards, if that exists. */
  async write(write: Write, purpose: Purpose): Promise<KubeObject | undefined> {
    const { brake, cluster, depths } = this.host;
    const verdict = brake.verdictOn(this.key, this.cause, { write, purpose });
    if (verdict) await this.slowDown({ write, purpose }, verdict);
    if (this.closed && !(this.closed.mayReport && purpose.isFailureReport)) throw this.closed.reason;
    let result: KubeObject | undefined;
    try {
      result = await cluster.write(write);
    } catch (error) {
      const mayHaveHappened =
        error instanceof Unreachable || (hasCode(error, 500, 502, 503, 504) && !isRejection(error));
      if (write.verb === 'delete' && mayHaveHappened)
        this.announceDeletion(write, purpose, 'May have deleted');
      throw error;
    }
    const attempt = { write, purpose, result };
    const state = stateAfter(attempt);
    this.writes.push(attempt);
    if (state) depths.note(state, this.cause);
    if (write.verb === 'delete') this.announceDeletion(write, purpose, 'Deleted');
    return result;
  }

  /** Keeps the values of a Secret's `data` out of all that this pass says. */
  conceal(data: object | undefined): void {
    this.secrets.add(data);
    if (!this.secrets.isEmpty) this.host.secrets.add(this.secrets);
  }

  readonly mask = (text: string): string => this.secrets.mask(text);

  /** A reason has to stay one word. */
  masked<T extends { readonly reason: string; readonly message: string }>(said: T): T {
    const reason = this.mask(said.reason) === said.reason ? said.reason : 'Redacted';
    return { ...said, reason, message: this.mask(said.message) };
  }

  log(level: Level, message: string, fields?: object): void {
    const { log } = this.host;
    if (!log.isLevelEnabled(level)) return;
    log[level](
      { ...(loggable(fields, this.mask) as object), key: this.key },
      '%s',
      loggable(message, this.mask),
    );
  }

  event(kind: Kind, object: KubeObject | undefined, occurrence: Occurrence): void {
    if (object) this.host.events.record(kind, object, this.masked(occurrence));
  }

  /** Says something that people must not miss, in the log and in an Event on the key's object. */
  announce(occurrence: Occurrence): void {
    this.log(occurrence.type === 'Warning' ? 'warn' : 'info', occurrence.message);
    this.event(this.host.heads.kind, this.head(), occurrence);
  }

  private async fetch({ view, of }: Read): Promise<KubeObject[]> {
    const { cluster } = this.host;
    return 'name' in of ? [(await cluster.fetch(view, of)) ?? []].flat() : cluster.fetchSelected(view, of);
  }

  /** What the pass has itself written since the read is no disagreement. */
  private agrees(found: readonly KubeObject[], live: readonly KubeObject[]): boolean {
    const known = new Set<string | undefined>(found.map(stateOf));
    for (const attempt of this.writes) {
      const { view, seen } = attempt.write;
      // Any but a child may have been written on top of somebody's edit, which the pass has not acted on.
      if (view.role === 'child' || !seen || known.has(stateOf(seen))) known.add(stateAfter(attempt));
    }
    const uids = new Set(live.map(({ metadata }) => metadata.uid));
    return (
      live.every((object) => known.has(stateOf(object))) &&
      found.every(({ metadata: { uid } }) => uids.has(uid) || known.has(uid))
    );
  }

  private announceDeletion({ view, name, seen }: Write, { why }: Purpose, verb: string): void {
    const where = name.namespace === nameOf(this.key).namespace ? '' : `${name.namespace}/`;
    const message = `${verb} the ${view.kind.kind} ${where}${name.name}${why ? `, because ${why}` : ''}.`;
    const occurrence: Occurrence = { type: 'Normal', reason: 'Deleted', message };
    this.announce(occurrence);
    if (!this.head()) this.event(view.kind, seen, occurrence);
  }

  private async slowDown(attempt: Attempt, { loop, pauseMs }: Verdict): Promise<void> {
    const { brake, cluster, name: us } = this.host;
    let explanation = brake.explanationFor(this.key);
    if (explanation === undefined) {
      const { view, name } = attempt.write;
      const { action, field } = attempt.purpose;
      const cause =
        loop === 'chain'
          ? 'Each of its passes starts another. Look for a value that differs in every pass, or for objects that read each other.'
          : otherWriter(await cluster.fetchWriters(view, name).catch(() => []), us, field);
      const what = `${action} ${field ? `${field} of ` : ''}the ${view.kind.kind} ${name.name}`;
      explanation = `The operator keeps having to ${what}, and has slowed down. ${cause}`;
      brake.engage(this.key, explanation);
      this.announce({ type: 'Warning', reason: WRITE_LOOP, message: explanation });
    }
    if (pauseMs === 0) return;
    this.writes.push({ ...attempt, pauseMs });
    throw new Braked(explanation);
  }
}
