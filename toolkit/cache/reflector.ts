// Keeps a store in step with the API server: list, then watch from that version, for as long as it runs.
//
// An API server accepts a watch from a version that it has never reached, and then sends nothing. After an etcd
// restore, ours is such a version. So a watch resumes only from a version that the server is known to have.
import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs } from '../client/backoff.js';
import type { Selection } from '../client/client.js';
import { ApiError, hasCode } from '../client/errors.js';
import { isNewer } from '../client/versions.js';
import type { KubeObject, Resource } from '../kinds/resource.js';
import type { Reader } from './server.js';
import type { Store } from './store.js';

interface ReflectorListener {
  /** `isCurrent` has become true. */
  readonly onCurrent?: () => void;
  /** The server accepted a watch. */
  readonly onWatching?: () => void;
  /** A request failed, and will be tried again. */
  readonly onFailure?: (error: unknown) => void;
}

/** Starts a request when it is its turn. */
export type Gate = <R>(start: () => Promise<R>) => Promise<R>;

const FIRST_DELAY_MS = 200;

/** A watch that ends sooner counts as a failure, so a server that hangs up at once is not hammered. */
const HEALTHY_WATCH_MS = 1000;

/** The server ends each watch after about this long, which bounds how long a dead one goes unnoticed. */
const WATCH_SECONDS = { least: 25, spread: 10 };

export class Reflector<T extends KubeObject> {
  /** Whether the store can be acted on: it lags the server by no more than its watch does. */
  isCurrent = false;
  /** When the latest list began, by `performance.now()`. The store has every change from before then. */
  listedAt = -Infinity;

  private isVersionKnown = false;
  private stopped = false;
  private attempt = new AbortController();

  constructor(
    private readonly client: Reader,
    private readonly resource: Resource<T> & { readonly scope?: string },
    private readonly selection: Selection,
    private readonly store: Store<T>,
    private readonly listener: ReflectorListener,
    private readonly inTurn: Gate = (start) => start(),
  ) {}

  /** Resolves only after `stop`. */
  async run(): Promise<void> {
    let failures = 0;
    while (!this.stopped) {
      const { signal } = (this.attempt = new AbortController());
      let watchedMs = 0;
      let failure: unknown;
      try {
        if (this.isCurrent && !this.isVersionKnown) await this.inTurn(() => this.checkVersion(signal));
        if (!this.isCurrent) await this.inTurn(() => this.list(signal));
        watchedMs = await this.watch(signal);
      } catch (error) {
        if (signal.aborted) continue;
        // While we cannot see, etcd may be restored and even overtake our version. Only a list can tell.
        this.isCurrent = false;
        failure = error;
        if (!hasCode(error, 410)) this.listener.onFailure?.(error);
      }
      failures = watchedMs >= HEALTHY_WATCH_MS ? 0 : failures + 1;
      if (failures > 0) {
        await sleep(backoffMs(FIRST_DELAY_MS, failures, failure), undefined, { signal }).catch(
          () => undefined,
        );
      }
    }
  }

  /** Lists again. Nothing less proves that the store is not behind, since a watch can stall unnoticed. */
  relist(): void {
    this.isCurrent = false;
    this.listedAt = performance.now();
    this.attempt.abort();
  }

  /** Replaces the watch, in case it has stalled. */
  rewatch(): void {
    if (this.isCurrent) this.attempt.abort();
  }

  stop(): void {
    this.stopped = true;
    this.attempt.abort();
  }

  private async checkVersion(signal: AbortSignal): Promise<void> {
    // Within a namespace, the server reads one key instead of searching.
    const namespace =
      this.selection.namespace ?? (this.resource.scope === 'Namespaced' ? 'default' : undefined);
    const current = await this.client.currentVersion(this.resource, { ...this.selection, namespace }, signal);
    if (isNewer(this.store.version, current)) this.isCurrent = false;
  }

  private async list(signal: AbortSignal): Promise<void> {
    this.listedAt = performance.now();
    await this.store.relist(this.client.list(this.resource, this.selection, signal));
    signal.throwIfAborted();
    this.isCurrent = true;
    this.listener.onCurrent?.();
  }

  /** Resolves to how long the watch lasted, if it ended in a way that allows resuming. */
  private async watch(signal: AbortSignal): Promise<number> {
    const resourceVersion = this.store.version;
    const timeoutSeconds = WATCH_SECONDS.least + Math.floor(Math.random() * WATCH_SECONDS.spread);
    this.isVersionKnown = false;
    let askedAt = 0;
    const read = await this.inTurn(() => {
      askedAt = performance.now();
      return this.client.watch(this.resource, this.selection, { resourceVersion, timeoutSeconds }, signal);
    });
    const since = performance.now();
    this.listener.onWatching?.();
    const ranItsCourse = (): boolean => performance.now() - askedAt >= timeoutSeconds * 1000;
    try {
      await read((event) => this.store.observe(event));
    } catch (error) {
      // Load balancers cut connections all the time. Anything else, such as a stall, may have hidden a restore.
      const wasCut = !(error instanceof ApiError) && (error as NodeJS.ErrnoException).code === 'ECONNRESET';
      if (!wasCut || ranItsCourse()) throw error;
    }
    this.isVersionKnown = ranItsCourse() && this.store.version !== resourceVersion;
    return performance.now() - since;
  }
}
