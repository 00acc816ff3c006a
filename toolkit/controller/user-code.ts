// The border between the toolkit and a controller's function. What the function mutates is a copy, and what it
// forgets to await is awaited here, so that neither can harm another object or leave half of a pass undone.
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { BaseContext, Logger } from '../define/context.js';
import { TerminalError } from '../define/errors.js';
import { copyOf } from '../kinds/json.js';
import type { Level, Pass } from './pass.js';
import type { Block, Suspect } from './watchdog.js';

export class UserCode implements BaseContext<never>, Suspect {
  private readonly pending = new Set<Promise<unknown>>();
  /** In both directions, so that one object has one copy, and a copy leads back to what was really read. */
  private readonly copies = new Map<unknown, unknown>();
  private readonly originals = new Map<unknown, unknown>();
  private ending: 'returned' | 'threw' | undefined;

  constructor(private readonly pass: Pass) {}

  get settings(): never {
    return this.copy(this.pass.host.settings) as never;
  }

  get signal(): AbortSignal {
    return this.pass.signal;
  }

  get isPlan(): boolean {
    return !!this.pass.host.isPlan;
  }

  get log(): Logger {
    const at = (level: Level) => (message: string, fields?: object) => this.pass.log(level, message, fields);
    return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
  }

  get mayBeRunning(): boolean {
    return this.pending.size === 0;
  }

  onBlocked(block: Block): void {
    this.pass.host.onBlocked(this.pass.key, block);
  }

  copy<T>(original: T): T {
    if (!this.copies.has(original)) {
      const copy = copyOf(original);
      this.copies.set(original, copy);
      this.originals.set(copy, original);
    }
    return this.copies.get(original) as T;
  }

  originalOf<T>(copy: T): T {
    return (this.originals.get(copy) ?? copy) as T;
  }

  /** Calls the controller's function, and settles once all the calls that it made to its context have. */
  async run<T>(userFunction: () => T): Promise<Awaited<T>> {
    const { watchdog } = this.pass.host;
    watchdog.add(this);
    try {
      const promise = userFunction();
      watchdog.check(this);
      const result = await promise;
      const [rejected] = await this.settlePending();
      if (rejected) throw rejected.reason;
      this.ending = 'returned';
      return result;
    } catch (error) {
      await this.settlePending();
      this.ending = 'threw';
      throw error;
    } finally {
      watchdog.remove(this);
    }
  }

  /** Runs a method of the context that only reads. */
  async read<T>(operation: () => Promise<T>): Promise<T> {
    this.pass.host.watchdog.check(this);
    const promise = operation();
    this.pending.add(promise);
    try {
      return await promise;
    } finally {
      this.pending.delete(promise);
    }
  }

  /** Runs a method of the context that may write. */
  write<T>(method: string, operation: () => Promise<T>): Promise<T> {
    if (!this.ending) return this.read(operation);
    const error = new TerminalError(
      'NotAwaited',
      `The controller calls ctx.${method} after its pass has ended, so nothing was written. Await every call, and use for...of in place of forEach.`,
    );
    if (this.ending === 'returned' && !this.pass.wasAborted) this.pass.host.onLateWrite(this.pass.key, error);
    return Promise.reject(error);
  }

  private async settlePending(): Promise<PromiseRejectedResult[]> {
    this.pass.host.watchdog.check(this);
    const results: PromiseSettledResult<unknown>[] = [];
    while (this.pending.size > 0) {
      results.push(...(await Promise.allSettled(this.pending)));
      // The code that waited for those may make further calls.
      await nextTurn();
    }
    return results.filter((result) => result.status === 'rejected');
  }
}
