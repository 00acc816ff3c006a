// Runs a controller's sources of outside events, for as long as this replica leads.
import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs } from '../client/backoff.js';
import type { Source, SourceContext } from '../define/source.js';
import { copyOf } from '../kinds/json.js';
import { type Key, keyOf } from '../kinds/resource.js';
import { loggable } from '../telemetry/loggable.js';
import { logException } from '../telemetry/logger.js';
import type { Level, PassHost } from './pass.js';

const FIRST_DELAY_MS = 200;

/** A source that has run for this long before it fails starts again from the shortest delay. */
const HEALTHY_MS = 30_000;

export interface SourceHost extends Pick<PassHost, 'heads' | 'settings' | 'log' | 'secrets'> {
  readonly maxBackoffMs: number;
  /** Without a key, for every object. */
  enqueue(key?: Key): void;
}

/** It never rejects. A source that returns may have left listeners behind, so its signal lasts and it is not called again. */
export async function runSource(
  source: Source<never>,
  host: SourceHost,
  leading: AbortSignal,
): Promise<void> {
  for (let failures = 0; !leading.aborted;) {
    const attempt = new AbortController();
    const abort = (): void => attempt.abort(leading.reason);
    const startedAt = performance.now();
    leading.addEventListener('abort', abort);
    try {
      return void (await source(contextFor(host, attempt.signal)));
    } catch (error) {
      if (leading.aborted) return;
      logException(host.log, 'A source has failed, and will be started again', error, host.secrets.mask);
      leading.removeEventListener('abort', abort);
      attempt.abort(error);
    }
    failures = performance.now() - startedAt > HEALTHY_MS ? 1 : failures + 1;
    const delayMs = backoffMs(FIRST_DELAY_MS, failures, undefined, host.maxBackoffMs);
    await sleep(delayMs, undefined, { signal: leading }).catch(() => undefined);
  }
}

function contextFor(host: SourceHost, signal: AbortSignal): SourceContext<never> {
  const { heads, log, secrets } = host;
  const at = (level: Level) => (message: string, fields?: object) =>
    log[level]({ ...(loggable(fields, secrets.mask) as object) }, '%s', loggable(message, secrets.mask));
  const enqueue = (key?: Key): void => void (signal.aborted || host.enqueue(key));
  return {
    signal,
    settings: copyOf(host.settings) as never,
    log: { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') },
    enqueueAll: () => enqueue(),
    enqueue({ name, namespace }) {
      const isNamespaced = heads.kind.scope === 'Namespaced';
      // No throw, since a message that is delivered again would then stop the source for good.
      if (!name || (isNamespaced && !namespace))
        return log.warn(
          `A source has enqueued a ${heads.kind.kind} with no name or no namespace. Give both.`,
        );
      enqueue(keyOf({ name, namespace: isNamespaced ? (namespace ?? '') : '' }));
    },
  };
}
