// An operator's controllers on a simulated cluster. Nothing runs by itself: the caller says which key gets a pass.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Caches } from '../cache/caches.js';
import { LiveCluster } from '../cache/live-cluster.js';
import type { Controller } from '../controller/controller.js';
import { Depths } from '../controller/depths.js';
import type { Runtime } from '../controller/runtime.js';
import { Watchdog } from '../controller/watchdog.js';
import type { Queue, QueueOptions } from '../controller/workqueue.js';
import type { Occurrence } from '../define/context.js';
import { type Controller as Declared, identityOf, reconciledKindsOf } from '../define/controller.js';
import { idOf } from '../kinds/kind.js';
import type { Key, KubeObject, Resource } from '../kinds/resource.js';
import { createControllers } from '../process/controllers.js';
import { Metrics } from '../process/metrics.js';
import type { Assumptions, MemoryServer } from './memory-server.js';

export interface RecordedEvent extends Occurrence {
  readonly resource: Resource;
  readonly object: KubeObject;
}

export type RehearsalOptions = Pick<
  Runtime,
  'name' | 'namespaces' | 'settings' | 'secrets' | 'policy' | 'log' | 'isPlan' | 'onPass'
>;

/** Notes which keys want a pass, and starts none. */
export class ManualQueue implements Queue {
  readonly due = new Set<Key>();
  /** For each key that wants a pass later, after how many milliseconds. */
  readonly later = new Map<Key, number>();

  constructor(readonly work: QueueOptions['work']) {}

  get depth(): number {
    return this.due.size;
  }

  readonly add = (key: Key): void => void this.due.add(key);
  readonly addAfter = (key: Key, delayMs: number): void => void this.later.set(key, delayMs);
  readonly runningSeconds = (): number[] => [];
  readonly start = (): void => undefined;
  readonly wake = (): void => undefined;
  readonly stop = (): Promise<void> => Promise.resolve();
}

/** Nothing but the operator's own controllers reports on the kinds that they reconcile. */
export function assumptionsAbout(name: string, controllers: readonly Declared[]): Assumptions {
  const reconciled = controllers.flatMap(reconciledKindsOf).filter(({ hasConditions }) => hasConditions);
  return {
    becomesReady: (kind) => reconciled.every((each) => idOf(each) !== idOf(kind)),
    isOwnFinalizer: (finalizer) =>
      controllers.some((each) => finalizer.startsWith(`${identityOf(each, name)}/`)),
  };
}

export class Rehearsal {
  readonly controllers: readonly { readonly controller: Controller; readonly queue: ManualQueue }[];
  readonly events: RecordedEvent[] = [];

  private readonly caches: Caches;
  private onWatchChange: (() => void) | undefined;

  constructor(declared: readonly Declared[], server: MemoryServer, options: RehearsalOptions) {
    const { name, namespaces, log } = options;
    const queues = new Map<string, ManualQueue>();
    this.caches = new Caches(namespaces, {
      client: server.reader,
      log,
      onStateChange: () => this.onWatchChange?.(),
    });
    const controllers = createControllers(declared, {
      ...options,
      pausedAnnotation: `${name}/paused`,
      concurrency: 1,
      mayWrite: () => true,
      cluster: new LiveCluster(name, server, this.caches),
      depths: new Depths(),
      watchdog: new Watchdog(),
      metrics: new Metrics(),
      events: {
        record: (resource, object, occurrence) => this.events.push({ ...occurrence, resource, object }),
      },
      queueFor: (controller, { work }) =>
        queues.set(controller, new ManualQueue(work)).get(controller) as Queue,
    });
    this.controllers = controllers.map((controller) => ({
      controller,
      queue: queues.get(controller.name) as ManualQueue,
    }));
  }

  /** Fills the caches. Resolves to why one cannot be filled, if one cannot. */
  async open(): Promise<string | undefined> {
    const { watches } = this.caches;
    await new Promise<void>((resolve) => {
      this.onWatchChange = () => {
        if (watches.every(({ hasListed, isMissing, isFailing }) => hasListed || isMissing || isFailing))
          resolve();
      };
      for (const { reflector } of watches) void reflector.run();
    });
    // A watch begins just after its list has ended.
    await nextTurn();
    return watches.find(({ hasListed, isMissing }) => !hasListed && !isMissing)?.problem;
  }

  close(): void {
    for (const { reflector } of this.caches.watches) reflector.stop();
  }
}
