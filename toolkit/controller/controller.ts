// The engine under every controller: it turns changes in caches into passes, and acts on the record of each.
import type { View } from '../cache/cluster.js';
import { MAX_DELAY_MS } from '../client/backoff.js';
import { StaleView } from '../client/errors.js';
import type { Declaration, ObjectOptions } from '../define/controller.js';
import { MAX_TIMER_MS, millisecondsOf } from '../define/duration.js';
import { isServed } from '../define/only.js';
import { READY } from '../define/readiness.js';
import { type Key, type KubeObject, keyOf, nameOf, namespaceOf } from '../kinds/resource.js';
import type { ControllerMetrics } from '../telemetry/metrics.js';
import { aftermathOf } from './aftermath.js';
import { Brake } from './brake.js';
import { type WithConditions, conditionOf } from './conditions.js';
import { Failures, Halted, failureOf } from './failures.js';
import { History, summaryOf } from './history.js';
import { Holds } from './holds.js';
import { Pass, type PassHost } from './pass.js';
import type { Pauses } from './pauses.js';
import { Readers } from './readers.js';
import { type Cause, type Change, type Ending, type PassRecord, stateAfter, stateOf } from './record.js';
import type { Runtime } from './runtime.js';
import { runSource } from './sources.js';
import { conclude } from './status.js';
import type { Block } from './watchdog.js';
import { Lane, type Queue } from './workqueue.js';

/** A view that a reconciler depends on. */
export interface Watched {
  readonly view: View;
  /** The keys that an object concerns. */
  readonly keysOf: (object: KubeObject) => Iterable<Key>;
  /** Whether people create these for the controller to act on. They are what it goes through at the start. */
  readonly isReconciled?: boolean;
}

/** @param head the key's object, if it exists */
export type Reconciler = (pass: Pass, head: KubeObject | undefined) => Promise<Ending>;

const DEFAULT_TIMEOUT_MS = 120_000;

/** A cause keeps this many of its latest changes. */
const MAX_CHANGES = 8;

const FIRST: Cause = { trigger: 'start', changes: [] };

export class Controller {
  readonly heads: View;
  readonly failures: Failures;
  readonly host: PassHost;
  readonly watched: Watched[] = [];
  readonly readers = new Map<View, Readers>();
  readonly history = new History();
  readonly name: string;

  private readonly queue: Queue;
  private readonly metrics: ControllerMetrics;
  private readonly timeoutMs: number;
  private readonly holds = new Holds();
  /** Why each key that is waiting will run, and when its `requeueAfter` runs out. */
  private readonly upcoming = new Map<Key, Cause & { readonly dueAt?: number }>();
  /** With what has changed meanwhile. The event of a write can come before its reply, so they are matched at the end. */
  private readonly running = new Map<
    Key,
    { readonly pass: Pass; readonly heard: Change[]; readonly started: number }
  >();
  /** For each watched view, whether its kind was installed when that was last looked at. */
  private installed: readonly boolean[] = [];
  private isStarted = false;
  /** Starts the sources of outside events, which run until that signal aborts. */
  private readonly runSources: (leading: AbortSignal) => void;
  private leading: AbortController | undefined;

  constructor(
    { name, kind, options }: Declaration,
    private readonly runtime: Runtime,
    private readonly reconcile: Reconciler,
    private readonly pauses?: Pauses,
  ) {
    const { concurrency, namespaces } = runtime;
    this.name = name;
    const brake = new Brake(runtime.depths, (key) => this.queue.add(key, Lane.Later));
    const { only, secondary, annotations = [], sources = [] } = options as ObjectOptions;
    this.heads = runtime.cluster.open(
      { kind, role: 'reconciled', only },
      annotations.concat(only?.annotation ?? []),
    );
    this.host = {
      ...runtime,
      heads: this.heads,
      condition: secondary ? conditionFor(name) : undefined,
      settings: Object.fromEntries(
        Object.keys(options.settings ?? {}).map((key) => [key, runtime.settings[key]]),
      ),
      log: runtime.log.child({ controller: name }),
      brake,
      onRead: (key, view, read) => this.readers.get(view)?.add(key, read),
      onLateWrite: (key, error) => {
        this.holds.once(key, error);
        this.queue.add(key);
      },
      onBlocked: (key, block) => this.onBlocked(key, block),
    };
    this.timeoutMs = Math.min(millisecondsOf(options.timeout) ?? DEFAULT_TIMEOUT_MS, MAX_TIMER_MS);
    const maxBackoffMs = millisecondsOf(options.maxBackoff) ?? MAX_DELAY_MS;
    this.failures = new Failures(maxBackoffMs);
    this.runSources = (leading) => {
      const host = { ...this.host, maxBackoffMs, enqueue: (key?: Key) => this.onOutsideEvent(key) };
      for (const source of runtime.isPlan ? [] : sources) void runSource(source, host, leading);
    };
    this.metrics = runtime.metrics.forController(name, concurrency, () => ({
      depth: this.queue.depth,
      runningSeconds: this.queue.runningSeconds(),
      failing: this.failures.lastingCount,
      braked: brake.engagedCount,
      paused: this.pausedCount,
    }));
    this.queue = runtime.queueFor(name, {
      work: (key) => this.work(key),
      concurrency,
      reserved: kind.scope === 'Cluster' || namespaces.length === 1 ? 0 : Math.round(concurrency / 4),
      isOpen: (namespace) => runtime.mayWrite() && this.canSee(namespace),
      metrics: this.metrics,
    });
    const keysOf = (head: KubeObject): Key[] =>
      isServed(head, only, runtime.name) ? [keyOf(head.metadata)] : [];
    this.watch({ view: this.heads, keysOf, isReconciled: true });
  }

  get pausedCount(): number {
    return this.pauses?.count ?? 0;
  }

  /** For how long the key's pass has been running, if it has one. */
  runningMs(key: Key): number | undefined {
    const running = this.running.get(key);
    return running && Math.round(performance.now() - running.started);
  }

  watch(watched: Watched): void {
    const { view, keysOf, isReconciled = false } = watched;
    this.watched.push(watched);
    const { cluster } = this.runtime;
    cluster.cacheOf(view).onChange((before, after, { isFirstList, writers }) => {
      if (!this.isStarted) return;
      if (isFirstList) return void (after && this.recheck(watched, after));
      const object = (after ?? before) as KubeObject;
      const isNewSpec =
        isReconciled &&
        (hasNewSpec(before, after) || this.pauses?.isPaused(before) !== this.pauses?.isPaused(object));
      for (const key of new Set([...(before ? keysOf(before) : []), ...(after ? keysOf(after) : [])])) {
        const state = after ? stateOf(after) : object.metadata.uid;
        const versions = { before, after, held: before && cluster.wholeOf(view, before), writers };
        const at = performance.now();
        this.onChange(key, { view, key: keyOf(object.metadata), state, isNewSpec, at, ...versions });
      }
    });
  }

  /** A change to an object of this view then concerns the keys whose last pass read it. */
  watchReads(view: View): void {
    const readers = new Readers((target) => this.runtime.cluster.release(view, nameOf(target)));
    this.readers.set(view, readers);
    this.watch({ view, keysOf: (object) => readers.concernedBy(object) });
  }

  /** To a reconciler, a cache without a list would look as if everything had been deleted. */
  canSee(namespace: string): boolean {
    const { cluster } = this.runtime;
    return this.watched.every(({ view }) => cluster.isCurrent(view, namespace) || !cluster.isInstalled(view));
  }

  start(): void {
    this.isStarted = true;
    this.queue.start();
    this.recheckAll();
    if (!this.leading) this.runSources((this.leading = new AbortController()).signal);
  }

  /** Call it when a cache has become current, or has failed. */
  resume(): void {
    const installed = this.watched.map(({ view }) => this.runtime.cluster.isInstalled(view));
    // A CRD comes or goes so seldom that it is not worth knowing which objects have used it.
    if (installed.some((is, index) => is !== (this.installed[index] ?? true))) this.recheckAll();
    this.installed = installed;
    this.queue.wake();
  }

  /** Aborts the signal of each running pass, and resolves once they have ended. */
  async stop(reason: string): Promise<void> {
    this.isStarted = false;
    this.leading?.abort(new StaleView(reason));
    this.leading = undefined;
    const stopped = this.queue.stop();
    for (const { pass } of this.running.values()) pass.abort(new StaleView(reason));
    await stopped;
    if (this.isStarted) return;
    this.failures.clear();
    this.pauses?.clear();
    this.upcoming.clear();
  }

  /** A pass from before a lost Lease must not write after a regained one, since its view is old. */
  forbidWrites(reason: string): void {
    for (const { pass } of this.running.values()) pass.close(new StaleView(reason));
  }

  private onChange(key: Key, change: Change): void {
    const running = this.running.get(key);
    if (running) return void running.heard.push(change);
    const { changes = [], refreshed, dueAt } = this.upcoming.get(key) ?? {};
    this.upcoming.set(key, {
      trigger: 'change',
      changes: [...changes.slice(1 - MAX_CHANGES), change],
      refreshed: change.isNewSpec ? undefined : refreshed,
      dueAt,
    });
    if (change.isNewSpec) {
      this.host.brake.reset(key);
      this.failures.forget(key);
      this.holds.lift(key);
    }
    this.queue.add(key);
  }

  /** Only an object that exists is queued, so a source cannot fill the memory. One that appears gets a pass anyway. */
  private onOutsideEvent(key: Key | undefined): void {
    const cache = this.runtime.cluster.cacheOf(this.heads);
    for (const head of key === undefined ? cache.values() : [cache.peek(key)]) {
      if (!head || !isServed(head, this.heads.only, this.runtime.name)) continue;
      const each = keyOf(head.metadata);
      if (!this.upcoming.get(each)?.changes.length)
        this.upcoming.set(each, { ...this.upcoming.get(each), trigger: 'source', changes: [] });
      this.queue.add(each, key === undefined ? Lane.Later : Lane.Fresh);
    }
  }

  private onBlocked(key: Key, block: Block): void {
    const certainty = block.isCertain ? 'has' : 'may have';
    this.host.log.warn(
      { key },
      `A pass of this object ${certainty} blocked the process for ${Math.round(block.ms / 1000)} s`,
    );
    if (!this.runtime.mayWrite()) this.holds.afterBlock(key, block);
  }

  private recheckAll(): void {
    for (const watched of this.watched.filter(({ isReconciled }) => isReconciled))
      for (const object of this.runtime.cluster.cacheOf(watched.view).values()) this.recheck(watched, object);
  }

  private recheck({ view, keysOf, isReconciled }: Watched, object: WithConditions): void {
    if (!isReconciled) return;
    const isOutdated =
      view.kind.hasConditions && object.status?.observedGeneration !== object.metadata.generation;
    for (const key of keysOf(object)) this.queue.add(key, isOutdated ? Lane.Outdated : Lane.Recheck);
  }

  /** For tests: starts now the passes that are due within this time, and those of objects that are not ready. */
  hurry(ms: number): void {
    const { cluster, condition = READY } = this.host;
    for (const [key, cause] of this.upcoming) {
      const head: WithConditions | undefined = cluster.get(this.heads, nameOf(key));
      const isWaiting = head && conditionOf(head, condition)?.status === 'False';
      if ((cause.dueAt ?? Infinity) >= performance.now() + (isWaiting ? Infinity : ms)) continue;
      this.upcoming.set(key, { ...cause, dueAt: 0 });
      this.queue.add(key, Lane.Later);
    }
  }

  private async work(key: Key): Promise<void> {
    const started = performance.now();
    const waiting = this.upcoming.get(key);
    // Timers can fire a millisecond early.
    const isDue = waiting?.dueAt !== undefined && started + 2 >= waiting.dueAt;
    const cause: Cause = isDue ? { ...waiting, trigger: 'timer' } : (waiting ?? FIRST);
    const delayMs = this.holds.delayMs(key) || this.host.brake.delayMs(key, cause);
    if (delayMs > 0) return this.queue.addAfter(key, delayMs, Lane.Fresh);

    const pass = new Pass(key, cause, this.host);
    const heard: Change[] = [];
    this.upcoming.delete(key);
    this.running.set(key, { pass, heard, started });
    const ending = await conclude(pass, await this.run(pass), this.failures.haveBlipsLasted(key));
    pass.close(ENDED);
    this.running.delete(key);

    const record = { key, cause, reads: pass.reads, writes: pass.writes, ending };
    const aftermath = aftermathOf(record, pass, this.failures);
    const { result, next } = aftermath;
    this.host.brake.count(record);
    if (!ending.failure) this.forgetUnread(record);
    if (next && this.isStarted) {
      this.upcoming.set(key, { ...next.cause, dueAt: performance.now() + (ending.requeueMs ?? Infinity) });
      this.queue.addAfter(key, next.inMs, next.isPrompt ? Lane.Fresh : Lane.Later);
      if (result !== 'success') this.metrics.retries.inc();
    }
    for (const change of othersAmong(heard, record)) this.onChange(key, change);
    const ms = performance.now() - started;
    this.metrics.reconciled(result, ms / 1000);
    const summary = summaryOf(record, pass, aftermath, ms);
    this.history.add(key, summary);
    pass.log('debug', 'A pass has ended', summary);
    this.runtime.onPass?.(record, pass.mask);
  }

  /** It never rejects. */
  private async run(pass: Pass): Promise<Ending> {
    let head: KubeObject | undefined;
    let ending: Ending;
    try {
      // Before there is a head, on which a failure would be shown as one of its current spec.
      if (await this.pauses?.check(pass)) return {};
      head = pass.head();
      if (!head) this.holds.lift(pass.key);
      const held = this.holds.take(pass.key);
      ending = held
        ? { head, failure: failureOf(held) }
        : await this.inTime(pass, this.reconcile(pass, head));
    } catch (error) {
      ending = { head, failure: failureOf(error) };
    }
    const { failure } = ending;
    // What a reconciler throws once it has been told to stop says nothing about the object.
    const wasStopped = pass.wasAborted && failure?.readiness.reason !== 'TimedOut';
    const isLeaving = failure?.type === 'terminating' && namespaceOf(pass.key) !== '';
    return failure && (wasStopped || isLeaving) ? { failure: { ...failure, type: 'interrupted' } } : ending;
  }

  private inTime(pass: Pass, running: Promise<Ending>): Promise<Ending> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        const message = `The controller did not finish within ${this.timeoutMs / 1000} s. It will try again.`;
        const error = new Halted('TimedOut', message);
        this.holds.untilSettled(pass.key, error, running);
        reject(error);
        pass.close(error, true);
        pass.abort(error);
      }, this.timeoutMs);
      void running.then(resolve, reject).then(() => clearTimeout(timer));
    });
  }

  private forgetUnread({ key, reads }: PassRecord): void {
    for (const [view, readers] of this.readers)
      readers.keepOnly(
        key,
        reads.filter((read) => read.view === view),
      );
  }
}

/** Such as `NightlyBackupReady` for `nightly-backup`. */
const conditionFor = (name: string): string =>
  `${name.replace(/(?:^|-+)(.)/g, (_, letter: string) => letter.toUpperCase())}Ready`;

const ENDED = new StaleView('This pass has ended, so it cannot write.');

/** A pass's own write is no news to it, unless that shows in a view which the controller reads or selects from. */
function othersAmong(heard: readonly Change[], { writes }: PassRecord): Change[] {
  const own = new Map(writes.map((attempt) => [stateAfter(attempt), attempt.write.view]));
  return heard.filter(
    ({ state, view }) => own.get(state) !== view || view.role === 'read' || view.role === 'selected',
  );
}

function hasNewSpec(before: KubeObject | undefined, after: KubeObject | undefined): boolean {
  const generation = after?.metadata.generation;
  // Of a kind that has no generation, such as a ConfigMap, any change may be one to act on.
  return after !== undefined && (generation === undefined || generation !== before?.metadata.generation);
}
