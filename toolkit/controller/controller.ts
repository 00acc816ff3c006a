// Turns changes in caches into passes of a reconciler, and deals with how each pass ends.
import type { Cache } from '../cache/cache.js';
import { MAX_DELAY_MS } from '../client/backoff.js';
import { StaleView } from '../client/errors.js';
import type { Outcome, Readiness } from '../define/context.js';
import type { Declaration } from '../define/controller.js';
import { MAX_TIMER_MS, millisecondsOf } from '../define/duration.js';
import { type Key, type KubeObject, keyOf } from '../kinds/resource.js';
import type { Logger } from '../process/logger.js';
import type { ControllerMetrics, ReconcileResult } from '../process/metrics.js';
import { Brake } from './brake.js';
import type { WithConditions } from './conditions.js';
import { reportFailure } from './failure-report.js';
import { Failures, TimedOut } from './failures.js';
import { Pass, type PassHost } from './pass.js';
import type { Runtime } from './runtime.js';
import { Lane, WorkQueue } from './workqueue.js';

/** A cache that a reconciler depends on. */
export interface Source {
  readonly cache: Cache;
  /** The keys that an object concerns. */
  readonly keysOf: (object: KubeObject) => Iterable<Key>;
  /** Whether people create these for the controller to act on. They are what it goes through at the start. */
  readonly isReconciled?: boolean;
  /** Whether this change gives the reconciler something new to write, as opposed to undoing a write. */
  readonly isInput?: (before: KubeObject | undefined, after: KubeObject | undefined) => boolean;
}

export type Reconciler = (pass: Pass) => Promise<Pick<Outcome, 'requeueAfter'> | void>;

const DEFAULT_TIMEOUT_MS = 120_000;

export class Controller implements PassHost {
  readonly operatorName: string;
  readonly heads: Cache;
  readonly settings: never;
  readonly log: Logger;
  readonly failures: Failures;
  readonly brake = new Brake((key) => this.queue.add(key, Lane.Later));

  private readonly queue: WorkQueue;
  private readonly metrics: ControllerMetrics;
  private readonly timeoutMs: number;
  private readonly sources: Source[] = [];
  private readonly passes = new Map<Key, Pass>();
  /** Keys whose reconciler has outlived its timeout. No other may run beside it. */
  private readonly overdue = new Map<Key, TimedOut>();
  /** When each key's `requeueAfter` runs out. */
  private readonly dueAt = new Map<Key, number>();
  private isStarted = false;

  constructor(
    { name, kind, options }: Declaration,
    private readonly runtime: Runtime,
    private readonly reconcile: Reconciler,
  ) {
    const { concurrency, namespaces } = runtime;
    this.operatorName = runtime.name;
    this.heads = runtime.caches.of(kind);
    this.heads.keepAnnotations(options.annotations ?? []);
    this.settings = Object.fromEntries(
      Object.keys(options.settings ?? {}).map((key) => [key, runtime.settings[key]]),
    ) as never;
    this.log = runtime.log.child({ controller: name });
    this.timeoutMs = Math.min(millisecondsOf(options.timeout) ?? DEFAULT_TIMEOUT_MS, MAX_TIMER_MS);
    this.failures = new Failures(millisecondsOf(options.maxBackoff) ?? MAX_DELAY_MS);
    this.metrics = runtime.metrics.forController(name, concurrency, () => ({
      depth: this.queue.depth,
      runningSeconds: this.queue.runningSeconds(),
      failing: this.failures.lastingCount,
      braked: this.brake.engagedCount,
    }));
    this.queue = new WorkQueue({
      work: (key) => this.work(key),
      concurrency,
      reserved: kind.scope === 'Cluster' || namespaces.length === 1 ? 0 : Math.round(concurrency / 4),
      isOpen: (namespace) => runtime.mayWrite() && this.canSee(namespace),
      metrics: this.metrics,
    });
    this.watch({
      cache: this.heads,
      keysOf: ({ metadata }) => [keyOf(metadata)],
      isReconciled: true,
      isInput: hasNewSpec,
    });
  }

  watch(source: Source): void {
    this.sources.push(source);
    source.cache.onChange((before, after, isFirstList) => {
      if (!this.isStarted) return;
      if (isFirstList) return void (after && this.recheck(source, after));
      for (const object of [before, after]) {
        for (const key of object ? source.keysOf(object) : []) {
          const pass = this.passes.get(key);
          const isInput = source.isInput?.(before, after) ?? false;
          if (pass) pass.hear(source.cache, before, after, isInput);
          else this.onChange(key, isInput);
        }
      }
    });
  }

  /** To a reconciler, a cache without a list would look as if everything had been deleted. */
  canSee(namespace: string): boolean {
    return this.sources.every(({ cache }) => cache.isCurrent(namespace));
  }

  start(): void {
    this.isStarted = true;
    this.queue.start();
    for (const source of this.sources)
      for (const object of source.cache.values()) this.recheck(source, object);
  }

  /** Call it when a cache has become current. */
  resume(): void {
    this.queue.wake();
  }

  /** Aborts the signal of each running pass, and resolves once they have ended. */
  async stop(reason: string): Promise<void> {
    this.isStarted = false;
    const stopped = this.queue.stop();
    for (const pass of this.passes.values()) pass.abort(new StaleView(reason));
    await stopped;
    if (this.isStarted) return;
    this.failures.clear();
    this.dueAt.clear();
  }

  /** A pass from before a lost Lease must not write after a regained one, since its view is old. */
  forbidWrites(reason: string): void {
    for (const pass of this.passes.values()) pass.close(new StaleView(reason));
  }

  warn(key: Key, { reason, message }: Readiness): void {
    const head = this.heads.get(key);
    if (head) this.runtime.events.record(this.heads.kind, head, { type: 'Warning', reason, message });
  }

  private onChange(key: Key, isInput: boolean): void {
    if (isInput) {
      this.brake.reset(key);
      this.failures.forget(key);
    }
    this.queue.add(key);
  }

  private recheck({ cache, keysOf, isReconciled }: Source, object: WithConditions): void {
    if (!isReconciled) return;
    const isOutdated =
      cache.kind.hasConditions && object.status?.observedGeneration !== object.metadata.generation;
    for (const key of keysOf(object)) this.queue.add(key, isOutdated ? Lane.Outdated : Lane.Recheck);
  }

  private async work(key: Key): Promise<void> {
    const started = performance.now();
    // Timers can fire a millisecond early.
    const pass = new Pass(key, this, started + 2 >= (this.dueAt.get(key) ?? Infinity));
    const head = this.heads.get(key);
    this.dueAt.delete(key);
    this.passes.set(key, pass);
    let result: ReconcileResult = 'success';
    let requeueMs = Infinity;
    try {
      requeueMs = millisecondsOf((await this.runInTime(pass))?.requeueAfter) ?? Infinity;
      if (requeueMs < Infinity) this.dueAt.set(key, performance.now() + requeueMs);
      if (pass.setback) result = await this.onFailure(pass, pass.setback);
      else this.failures.forget(key);
    } catch (error) {
      result = await this.onFailure(pass, error, head);
    }
    pass.close();
    this.passes.delete(key);
    const delayMs = Math.min(requeueMs, pass.retry?.inMs ?? Infinity);
    if (delayMs < Infinity) this.queue.addAfter(key, delayMs, pass.retry?.isPrompt ? Lane.Fresh : Lane.Later);
    for (const { isInput } of pass.missedChanges()) this.onChange(key, isInput);
    this.metrics.reconciled(result, (performance.now() - started) / 1000);
  }

  private runInTime(pass: Pass): ReturnType<Reconciler> {
    const { key } = pass;
    const stillRunning = this.overdue.get(key);
    if (stillRunning) return Promise.reject(stillRunning);
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        const error = new TimedOut(
          `The controller did not finish within ${this.timeoutMs / 1000} s. It will try again.`,
        );
        this.overdue.set(key, error);
        reject(error);
        pass.close(error);
        pass.abort(error);
      }, this.timeoutMs);
      void this.reconcile(pass)
        .then(resolve, reject)
        .then(() => {
          clearTimeout(timer);
          this.overdue.delete(key);
        });
    });
  }

  private async onFailure(pass: Pass, error: unknown, head?: KubeObject): Promise<ReconcileResult> {
    // What a reconciler throws once it has been told to stop says nothing about the object.
    if (!this.isStarted || (pass.wasAborted && !(error instanceof TimedOut))) {
      pass.retryIn(0);
      return 'requeue';
    }
    const isError = await reportFailure(pass, this.failures, error, head);
    if (pass.retry) this.metrics.retries.inc();
    return isError ? 'error' : 'requeue';
  }
}

export function hasNewSpec(before: KubeObject | undefined, after: KubeObject | undefined): boolean {
  const generation = after?.metadata.generation;
  // Of a kind that has no generation, such as a ConfigMap, any change may be one to act on.
  return after !== undefined && (generation === undefined || generation !== before?.metadata.generation);
}
