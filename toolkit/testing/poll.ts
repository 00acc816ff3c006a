import { setTimeout as sleep } from 'node:timers/promises';

/** A long wait looks less often, which leaves the CPU to what it waits for. */
const INTERVAL_MS = { least: 25, most: 200, shareOfWait: 0.1 };

/** Resolves to the first truthy result, or to undefined once the time is up. */
export async function poll<T>(
  timeoutMs: number,
  look: () => T | false | undefined | Promise<T | false | undefined>,
): Promise<T | undefined> {
  const start = performance.now();
  for (;;) {
    const found = await look();
    if (found) return found;
    const waited = performance.now() - start;
    if (waited > timeoutMs) return undefined;
    const { least, most, shareOfWait } = INTERVAL_MS;
    await sleep(Math.min(most, Math.max(least, waited * shareOfWait)));
  }
}
