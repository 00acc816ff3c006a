// How a part of the process that only some operators have, such as the webhooks, is plugged in.
import type { Client } from '../client/client.js';
import type { Controller } from '../define/controller.js';
import type { OperatorDefinition } from '../define/operator.js';
import type { Logger } from '../telemetry/logger.js';
import type { RecentSecrets } from '../telemetry/secrets.js';
import type { Flags } from './flags.js';
import type { Metrics } from './metrics.js';

export interface ExtensionHost {
  readonly operator: OperatorDefinition;
  /** Those that are enabled. */
  readonly controllers: readonly Controller[];
  readonly flags: Flags;
  /** The namespace that the operator runs in. */
  readonly home: string;
  /** Its writes fail unless this replica leads. */
  readonly client: Client;
  /** For what every replica has to be able to write. */
  readonly anyReplica: Client;
  readonly metrics: Metrics;
  readonly secrets: RecentSecrets;
  readonly log: Logger;
}

export interface Extension {
  /** Runs on every replica. It resolves once the signal has aborted and its work is done, and rejects to end the process. */
  serve?(stopping: AbortSignal): Promise<void>;
  /** Called when this replica starts to lead. The signal aborts when that ends. */
  lead?(leading: AbortSignal): void;
  /**
   * If it serves requests, this alone decides whether the replica is ready: the API server may need its answers before
   * any cache can fill.
   */
  health?(): { readonly isReady: boolean; readonly problems: readonly string[] };
}

export type ExtensionModule = { createExtension(host: ExtensionHost): Extension };
