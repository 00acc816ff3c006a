// The condition types and reasons that the toolkit itself reads and writes.
import type { Readiness } from './context.js';

export const READY = 'Ready';

/** Present only while true. It tells a deployment tool that waiting will not help. */
export const STALLED = 'Stalled';

/** The one reason for not being ready that needs nobody's attention. */
export const PROGRESSING = 'Progressing';

export const WRITE_LOOP = 'WriteLoop';

export function notReady(reason: string, message: string): Readiness {
  return { holds: false, reason, message };
}
