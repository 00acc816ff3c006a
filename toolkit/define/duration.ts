import type { Duration } from 'cdk8s';

/** A longer delay would overflow a timer, which would then fire at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** Unless told otherwise, cdk8s throws at a fraction of a millisecond, which any random delay has. */
export function millisecondsOf(duration: Duration | undefined): number | undefined {
  return duration?.toMilliseconds({ integral: false });
}
