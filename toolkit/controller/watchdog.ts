// A controller's function that computes for long, without awaiting, stops the whole process, and with it the
// renewal of the Lease. This notices such a gap once it is over, and works out whose it was.
import { scaled } from '../define/time-scale.js';

/** A gap this long can cost the Lease. */
const BLOCKED_MS = scaled(8000);
const BEAT_MS = scaled(1000);

/** A controller's function that has started and not ended. */
export interface Suspect {
  /** False while it waits for the toolkit. */
  readonly mayBeRunning: boolean;
  onBlocked(block: Block): void;
}

export interface Block {
  readonly ms: number;
  /** Whether this suspect was running right up to the end of the gap. */
  readonly isCertain: boolean;
  /** Its place among all the suspects, and their number. */
  readonly index: number;
  readonly suspects: number;
}

export class Watchdog {
  private readonly suspects = new Set<Suspect>();
  private beatAt = performance.now();
  private continuedAt = 0;

  /** Call it once the process has loaded, which can take long on a small share of a CPU. */
  start(): void {
    this.beatAt = performance.now();
    setInterval(() => this.check(), BEAT_MS).unref();
    // A process that was stopped by a signal has a gap too.
    process.on('SIGCONT', () => (this.continuedAt = performance.now()));
  }

  add(suspect: Suspect): void {
    this.check();
    this.suspects.add(suspect);
  }

  remove(suspect: Suspect): void {
    this.check(suspect);
    this.suspects.delete(suspect);
  }

  /** @param running the suspect whose code has just handed control back */
  check(running?: Suspect): void {
    const [since, now] = [this.beatAt, performance.now()];
    this.beatAt = now;
    if (now - since < BLOCKED_MS) return;
    const suspects = running ? [running] : [...this.suspects].filter(({ mayBeRunning }) => mayBeRunning);
    const blame = (): void => {
      if (this.continuedAt > since) return;
      for (const [index, suspect] of suspects.entries())
        suspect.onBlocked({ ms: now - since, isCertain: !!running, index, suspects: suspects.length });
    };
    // A signal is delivered in the next turn of the event loop.
    setImmediate(() => setImmediate(blame));
  }
}
