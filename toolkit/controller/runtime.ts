import type { LiveCluster } from '../cache/live-cluster.js';
import type { ChildPolicy } from '../define/child-policy.js';
import type { Logger } from '../telemetry/logger.js';
import type { MetricsRegistry } from '../telemetry/metrics.js';
import type { RecentSecrets } from '../telemetry/secrets.js';
import type { Depths } from './depths.js';
import type { EventRecorder } from './events.js';
import type { PassRecord } from './record.js';
import type { Watchdog } from './watchdog.js';
import type { Queue, QueueOptions } from './workqueue.js';

/** What the controllers of one process share. */
export interface Runtime {
  /** The operator's name, or the one under which a secondary controller writes. */
  readonly name: string;
  /** The same for all of an operator's controllers. */
  readonly pausedAnnotation: string;
  /** Empty for all namespaces. */
  readonly namespaces: readonly string[];
  /** How many keys each controller works on at once. */
  readonly concurrency: number;
  /** False from the moment that the Lease may have passed to another replica. */
  readonly mayWrite: () => boolean;
  readonly settings: Readonly<Record<string, unknown>>;
  readonly policy: ChildPolicy;
  readonly cluster: LiveCluster;
  readonly depths: Depths;
  readonly watchdog: Watchdog;
  readonly events: Pick<EventRecorder, 'record'>;
  readonly metrics: MetricsRegistry;
  readonly secrets: RecentSecrets;
  readonly log: Logger;
  /** Decides when each key gets its pass. */
  readonly queueFor: (controller: string, options: QueueOptions) => Queue;
  /** Whether the passes only show what they would do. */
  readonly isPlan?: boolean;
  readonly onPass?: (record: PassRecord, mask: (text: string) => string) => void;
}
