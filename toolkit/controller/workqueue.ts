// Queues keys, not events: many changes to one object cost one pass, and no key is worked on twice at once.
// Lanes put what someone is waiting for first, and within a lane the namespaces take turns.
import { MAX_TIMER_MS } from '../define/duration.js';
import { type Key, namespaceOf } from '../kinds/resource.js';
import type { QueueMetrics } from '../telemetry/metrics.js';

/** Most urgent first. */
export const Lane = {
  /** Something has just changed. */
  Fresh: 0,
  /** Found at the start, with a spec that its status does not reflect yet. */
  Outdated: 1,
  /** A retry, or a pass that the controller asked for. */
  Later: 2,
  /** Found at the start, and probably in order. */
  Recheck: 3,
} as const;

export type Lane = (typeof Lane)[keyof typeof Lane];

export interface QueueOptions {
  /** It must not reject. */
  readonly work: (key: Key) => Promise<void>;
  readonly concurrency: number;
  /** How many of the workers are kept for namespaces that have none, in case another's requests hang. */
  readonly reserved: number;
  /** The keys of a namespace wait while this is false. Call `wake` when it may have become true. */
  readonly isOpen: (namespace: string) => boolean;
  readonly metrics: QueueMetrics;
}

/** Every so many picks start from a less urgent lane, so that none starves. */
const LOWER_LANE_EVERY = 8;

/** A namespace whose last pass took longer does not get a reserved worker. */
const SLOW_PASS_MS = 2000;

/** Passes that need no request would otherwise keep the process from reading or sending anything. */
const MAX_BUSY_MS = 2;

export type Queue = Pick<WorkQueue, keyof WorkQueue>;

export class WorkQueue {
  private readonly lanes = Object.values(Lane).map(() => new Map<string, Set<Key>>());
  private readonly waiting = new Map<Key, { lane: Lane; readonly since: number }>();
  private readonly running = new Map<Key, { readonly since: number; readonly done: Promise<void> }>();
  private readonly runningIn = new Map<string, number>();
  private readonly slowNamespaces = new Set<string>();
  /** Keys that were added while they ran. They go to the back, so a busy key cannot starve the others. */
  private readonly again = new Map<Key, Lane>();
  private readonly timers = new Map<Key, NodeJS.Timeout>();
  private picks = 0;
  private busySince: number | undefined;
  private isWaking = false;
  private started = false;

  constructor(private readonly options: QueueOptions) {}

  /** Keys of a closed namespace are left out, since that may never open again. */
  get depth(): number {
    const open = this.lanes.flatMap((lane) =>
      [...lane].filter(([namespace]) => this.options.isOpen(namespace)),
    );
    return open.reduce((sum, [, keys]) => sum + keys.size, 0);
  }

  /** Until it is started, the queue drops what is added. */
  start(): void {
    this.started = true;
  }

  /** Drops what is waiting and resolves when what is running has ended. */
  async stop(): Promise<void> {
    this.started = false;
    for (const timer of this.timers.values()) clearTimeout(timer);
    for (const collection of [...this.lanes, this.waiting, this.again, this.timers]) collection.clear();
    await Promise.all([...this.running.values()].map(({ done }) => done));
  }

  add(key: Key, lane: Lane = Lane.Fresh): void {
    if (!this.started) return;
    if (this.running.has(key)) {
      if (lane < (this.again.get(key) ?? Infinity)) this.again.set(key, lane);
      return;
    }
    const entry = this.waiting.get(key);
    if (entry && entry.lane <= lane) return;
    if (entry) this.leaveLane(key, entry.lane);
    else this.options.metrics.adds.inc();
    this.waiting.set(key, { lane, since: entry?.since ?? performance.now() });
    const [namespaces, namespace] = [this.lanes[lane], namespaceOf(key)];
    namespaces?.set(namespace, (namespaces.get(namespace) ?? new Set<Key>()).add(key));
    this.wake();
  }

  /** A pass that starts sooner, for whatever reason, cancels this. */
  addAfter(key: Key, delayMs: number, lane: Lane = Lane.Later): void {
    if (!this.started) return;
    clearTimeout(this.timers.get(key));
    this.timers.set(
      key,
      setTimeout(() => this.add(key, lane), Math.min(delayMs, MAX_TIMER_MS)),
    );
  }

  wake(): void {
    if (this.isWaking) return;
    this.isWaking = true;
    // Not at once: the caller may be in the middle of updating a cache.
    queueMicrotask(() => {
      this.isWaking = false;
      this.dispatch();
    });
  }

  /** How long each key now being worked on has taken so far. */
  runningSeconds(): number[] {
    return [...this.running.values()].map(({ since }) => secondsSince(since));
  }

  private dispatch(): void {
    while (this.waiting.size > 0 && this.running.size < this.options.concurrency && !this.mustYield()) {
      const key = this.pick();
      if (key === undefined) return;
      this.count(key, 1);
      const since = performance.now();
      // Deferred, so that the key counts as running before its work can add it again.
      this.running.set(key, { since, done: Promise.resolve().then(() => this.process(key, since)) });
    }
  }

  private mustYield(): boolean {
    if (this.busySince === undefined) {
      this.busySince = performance.now();
      setImmediate(() => {
        const hasYielded = this.mustYield();
        this.busySince = undefined;
        if (hasYielded) this.dispatch();
      });
    }
    return performance.now() - this.busySince > MAX_BUSY_MS;
  }

  private pick(): Key | undefined {
    const turn = (this.picks + 1) / LOWER_LANE_EVERY;
    const first = Number.isInteger(turn) ? 1 + (turn % (this.lanes.length - 1)) : 0;
    for (const namespaces of [this.lanes[first], ...this.lanes]) {
      for (const [namespace, keys] of namespaces ?? []) {
        if (!this.mayStart(namespace)) continue;
        const key = keys.values().next().value as Key;
        keys.delete(key);
        namespaces?.delete(namespace);
        if (keys.size > 0) namespaces?.set(namespace, keys);
        this.options.metrics.queueDuration.observe(secondsSince(this.waiting.get(key)?.since ?? 0));
        this.waiting.delete(key);
        this.picks++;
        return key;
      }
    }
    return undefined;
  }

  private mayStart(namespace: string): boolean {
    const { concurrency, reserved, isOpen } = this.options;
    const hasWorker =
      this.running.size < concurrency - reserved ||
      !(this.runningIn.has(namespace) || this.slowNamespaces.has(namespace));
    return hasWorker && isOpen(namespace);
  }

  private async process(key: Key, since: number): Promise<void> {
    clearTimeout(this.timers.get(key));
    this.timers.delete(key);
    await this.options.work(key);
    this.options.metrics.workDuration.observe(secondsSince(since));
    this.slowNamespaces[performance.now() - since > SLOW_PASS_MS ? 'add' : 'delete'](namespaceOf(key));
    this.running.delete(key);
    this.count(key, -1);
    const lane = this.again.get(key);
    if (this.again.delete(key)) this.add(key, lane);
    this.dispatch();
  }

  private leaveLane(key: Key, lane: Lane): void {
    const keys = this.lanes[lane]?.get(namespaceOf(key));
    if (keys?.delete(key) && keys.size === 0) this.lanes[lane]?.delete(namespaceOf(key));
  }

  private count(key: Key, step: number): void {
    const namespace = namespaceOf(key);
    const count = (this.runningIn.get(namespace) ?? 0) + step;
    if (count > 0) this.runningIn.set(namespace, count);
    else this.runningIn.delete(namespace);
  }
}

const secondsSince = (start: number): number => (performance.now() - start) / 1000;
