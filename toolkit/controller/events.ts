// Events are a courtesy to `kubectl describe`. They never delay a reconcile, and a flood of them is dropped.
import type { Client } from '../client/client.js';
import { isRejection, messageOf } from '../client/errors.js';
import type { Occurrence } from '../define/context.js';
import { kinds } from '../kinds/built-in.js';
import { type KubeObject, type Resource, referenceTo } from '../kinds/resource.js';
import type { Logger } from '../telemetry/logger.js';
import { clipped, timestamp } from './conditions.js';

const MAX_PENDING = { perNamespace: 100, inAll: 2000 };

export class EventRecorder {
  /** Each namespace sends its own in order, so a flood or a hanging webhook in one does not silence the rest. */
  private readonly lines = new Map<string, { pending: number; last: Promise<void> }>();
  private pending = 0;
  private warned = false;

  constructor(
    private readonly client: Client,
    private readonly component: string,
    private readonly labelsFor: (object: KubeObject) => Record<string, string> | undefined,
    private readonly log: Logger,
  ) {}

  record(resource: Resource, object: KubeObject, { type, reason, message }: Occurrence): void {
    const namespace = object.metadata.namespace || 'default';
    const line = this.lines.get(namespace) ?? { pending: 0, last: Promise.resolve() };
    if (line.pending >= MAX_PENDING.perNamespace || this.pending >= MAX_PENDING.inAll) return;
    const now = timestamp();
    const event = {
      metadata: { generateName: `${resource.kind.toLowerCase()}-`, labels: this.labelsFor(object) },
      involvedObject: { ...referenceTo(resource, object), namespace: object.metadata.namespace },
      type,
      reason,
      message: clipped(message),
      source: { component: this.component },
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    };
    this.lines.set(namespace, line);
    this.pending++;
    line.pending++;
    line.last = line.last.then(async () => {
      await this.send(namespace, event);
      this.pending--;
      if (--line.pending === 0) this.lines.delete(namespace);
    });
  }

  /** Resolves once everything recorded so far has been sent or given up. */
  async flush(): Promise<void> {
    await Promise.all([...this.lines.values()].map(({ last }) => last));
  }

  private async send(namespace: string, event: object): Promise<void> {
    try {
      await this.client.create(kinds.Event, namespace, event);
    } catch (error) {
      const isNews = isRejection(error) && !this.warned;
      this.warned ||= isNews;
      this.log[isNews ? 'warn' : 'debug'](`Cannot record an Event: ${messageOf(error)}`);
    }
  }
}
