// One run of a reconciler for one key. Every write goes through it, past the brake.
import type { Cache } from '../cache/cache.js';
import { StaleView } from '../client/errors.js';
import type { BaseContext, Finding, Logger, Readiness } from '../define/context.js';
import { TerminalError } from '../define/errors.js';
import type { Key, KubeObject, ObjectName } from '../kinds/resource.js';
import type { Logger as ProcessLogger } from '../process/logger.js';
import type { Brake, WriteId } from './brake.js';
import {
  READY,
  type WithConditions,
  conditionOf,
  notReady,
  observedStatus,
  withReady,
} from './conditions.js';
import { otherWriter } from './other-writer.js';
import { droppedField, isStored, withDefaults } from './stored-status.js';

/** What the passes of one controller share. */
export interface PassHost {
  readonly operatorName: string;
  /** The cache of the objects that the keys name. */
  readonly heads: Cache;
  readonly settings: BaseContext<never>['settings'];
  readonly log: ProcessLogger;
  readonly brake: Brake;
  /** Records a warning Event on the key's object, if there is one. */
  warn(key: Key, problem: Readiness): void;
}

export interface Write extends Partial<WriteId> {
  readonly cache: Cache;
  readonly name: ObjectName;
  /** The version that the write changes. */
  readonly seen?: KubeObject;
  /** Completes "The operator keeps having to ... the Deployment web". */
  readonly verb: string;
  /** The field that made the write necessary. */
  readonly field?: string;
}

interface Change {
  readonly cache: Cache;
  readonly state: string;
  readonly isInput: boolean;
}

/** The brake holds this write back for now. */
export class Braked extends Error {}

export const WRITE_LOOP = 'WriteLoop';

export class Pass {
  /** A failure that did not end the pass. It is logged and tried again all the same. */
  setback: Error | undefined;
  /** The soonest retry that anything has asked for. */
  retry: { readonly inMs: number; readonly isPrompt: boolean } | undefined;

  private readonly heard: Change[] = [];
  private readonly counted = new Set<string>();
  private aborter: AbortController | undefined;
  private abortReason: Error | undefined;
  private closedBy: Error | undefined;

  /**
   * @param isScheduled whether the controller asked for this pass, so that its writes are no loop
   * @param written what its writes have put in each cache. Another cache of the same kind learns of them later.
   */
  constructor(
    readonly key: Key,
    readonly host: PassHost,
    private readonly isScheduled: boolean,
    private readonly written = new Map<Cache, Set<string>>(),
  ) {}

  /** Made on demand, since most passes never use it. */
  get signal(): AbortSignal {
    this.aborter ??= new AbortController();
    if (this.abortReason) this.aborter.abort(this.abortReason);
    return this.aborter.signal;
  }

  get log(): Logger {
    const at = (level: keyof Logger) => (message: string, fields?: object) =>
      this.host.log[level]({ ...fields, key: this.key }, '%s', message);
    return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
  }

  get wasAborted(): boolean {
    return this.abortReason !== undefined;
  }

  /** What has changed since the pass began, other than by its own writes. */
  missedChanges(): Change[] {
    return this.heard.filter(({ cache, state }) => !this.written.get(cache)?.has(state));
  }

  /** @param isPrompt whether the retry goes ahead of other retries and rechecks */
  retryIn(inMs: number, isPrompt = false): void {
    if (inMs < (this.retry?.inMs ?? Infinity)) this.retry = { inMs, isPrompt };
  }

  /** Asks the reconciler to stop. It may still write. */
  abort(reason: Error): void {
    this.abortReason ??= reason;
    this.aborter?.abort(reason);
  }

  /** Refuses any further write. */
  close(reason: Error = ENDED): void {
    this.closedBy ??= reason;
  }

  /** The event of our own write can come before its reply, so the two are matched up only at the end. */
  hear(cache: Cache, before: KubeObject | undefined, after: KubeObject | undefined, isInput: boolean): void {
    this.heard.push({ cache, state: after ? stateOf(after) : `${before?.metadata.uid}`, isInput });
  }

  /** The head as it is now, unless it has been replaced or its spec has changed since it was `seen`. */
  headIfStill(seen: KubeObject | undefined): KubeObject | undefined {
    const head = this.host.heads.get(this.key);
    const isSame =
      head?.metadata.uid === seen?.metadata.uid && head?.metadata.generation === seen?.metadata.generation;
    return isSame ? head : undefined;
  }

  async write<T extends KubeObject | undefined>(write: Write, send: () => Promise<T>): Promise<T> {
    if (this.closedBy) throw this.closedBy;
    const { cache, name, verb, field } = write;
    const id = { target: `${verb} ${cache.kind.kind} ${name.namespace}/${name.name} ${field}`, ...write };
    const pauseMs = this.counted.has(id.target) ? undefined : this.host.brake.pauseMs(this.key, id);
    if (pauseMs !== undefined) await this.slowDown(write, pauseMs);
    const result = await send();
    // A write that the server reduced to nothing wakes nobody, so it cannot be part of a loop.
    if (result && result.metadata.resourceVersion === write.seen?.metadata.resourceVersion) return result;
    // A loop is made of passes, so many like writes in one pass count once.
    if ((!this.isScheduled || pauseMs !== undefined) && !this.counted.has(id.target))
      this.host.brake.count(this.key, id);
    this.counted.add(id.target);
    if (result) this.noteWritten(cache, stateOf(result));
    return result;
  }

  async delete(cache: Cache, seen: KubeObject): Promise<void> {
    await this.write({ cache, name: seen.metadata, verb: 'delete' }, () => cache.delete(seen));
    this.noteWritten(cache, seen.metadata.uid);
  }

  patchMetadata(cache: Cache, seen: KubeObject, metadata: object): Promise<KubeObject> {
    const write = {
      cache,
      name: seen.metadata,
      seen,
      verb: 'update',
      field: 'metadata',
      content: metadata,
    };
    return this.write(write, () => cache.patchMetadata(seen, metadata));
  }

  /** Writes only a status that differs, and resolves to whether it did. Without `fields`, those stay. */
  async report(
    cache: Cache,
    seen: WithConditions,
    fields: object | undefined,
    findings: readonly Finding[],
    verb = 'update',
  ): Promise<boolean> {
    if (!cache.kind.hasConditions) {
      if (!fields) return false;
      const advice = `Give ${cache.kind.kind} a status with kindOf(..., { conditions: true }), or return none.`;
      throw new TerminalError(
        'UndeclaredKind',
        `The controller reports a status for a kind that has none. ${advice}`,
      );
    }
    const loop = cache === this.host.heads ? this.host.brake.explanationFor(this.key) : undefined;
    // The rival may be another install that has slowed down too. Its account will do, and spares a second fight.
    const before = conditionOf(seen, READY);
    const account = loop && before?.reason === WRITE_LOOP ? before.message : loop;
    const shown = account ? withReady(findings, notReady(WRITE_LOOP, account)) : findings;
    const own = fields ? withDefaults(cache.kind, fields) : seen.status;
    // The round trip drops undefined fields, as the server would.
    const text = JSON.stringify({ ...own, ...observedStatus(seen, shown) });
    const status = JSON.parse(text) as Record<string, unknown>;
    if (isStored(cache.kind, status, seen.status)) return false;

    const write = {
      cache,
      name: seen.metadata,
      seen,
      verb,
      field: 'status',
      content: [fields, findings],
      // While the brake holds, findings come and go with its pauses, which must not restart the count.
      isRepeat: loop !== undefined,
    };
    const stored: WithConditions = await this.write(write, () => cache.setStatus(seen, status));
    const dropped = droppedField(cache.kind, status, stored.status);
    if (dropped) this.setback ??= cache.outdated(`it does not keep status.${dropped}`);
    return true;
  }

  /** The toolkit's own report of a failure, which goes out even after a timeout has closed the pass. */
  async reportLast(head: KubeObject, findings: readonly Finding[]): Promise<void> {
    const epilogue = new Pass(this.key, this.host, false, this.written);
    // Under a verb of its own, or it would interrupt the very streak that it reports.
    await epilogue.report(this.host.heads, head, undefined, findings, 'correct');
  }

  private noteWritten(cache: Cache, state: string): void {
    this.written.set(cache, (this.written.get(cache) ?? new Set<string>()).add(state));
  }

  private async slowDown({ cache, name, verb, field }: Write, pauseMs: number): Promise<void> {
    const { brake, operatorName } = this.host;
    let explanation = brake.explanationFor(this.key);
    if (explanation === undefined) {
      const writers = await cache.fetchWriters(name).catch(() => []);
      const what = `${verb} ${field ? `${field} of ` : ''}the ${cache.kind.kind} ${name.name}`;
      explanation = `The operator keeps having to ${what}, and has slowed down. ${otherWriter(writers, operatorName, field)}`;
      brake.engage(this.key, explanation);
      this.host.log.warn({ key: this.key }, '%s', explanation);
      this.host.warn(this.key, notReady(WRITE_LOOP, explanation));
    }
    if (pauseMs === 0) return;
    this.retryIn(pauseMs);
    throw new Braked(explanation);
  }
}

const ENDED = new StaleView('This pass has ended, so its context cannot write. Await every call to it.');

const stateOf = ({ metadata }: KubeObject): string => `${metadata.uid}@${metadata.resourceVersion}`;
