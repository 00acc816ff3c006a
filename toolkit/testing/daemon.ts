// A background process that never outlives this one.
import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError } from '../client/errors.js';

const START_TIMEOUT_MS = 90_000;

const alive = new Set<ChildProcess>();

process.on('exit', () => {
  for (const child of alive) child.kill('SIGKILL');
});

export class Daemon {
  readonly process: ChildProcess;
  /** Resolves to the exit code, which is null after a signal. */
  readonly exited: Promise<number | null>;

  constructor(
    private readonly command: readonly [string, ...string[]],
    private readonly options: {
      readonly logFile: string;
      readonly cwd?: string;
      readonly env?: NodeJS.ProcessEnv;
      /** Whether a Node program gets a channel for messages. */
      readonly ipc?: boolean;
    },
  ) {
    const [program, ...args] = command;
    const log = openSync(options.logFile, 'a');
    const { cwd, env, ipc } = options;
    this.process = spawn(program, args, { cwd, env, stdio: ['ignore', log, log, ipc ? 'ipc' : 'ignore'] });
    closeSync(log);
    alive.add(this.process);
    this.exited = new Promise<number | null>((resolve) => {
      this.process.once('exit', resolve).once('error', () => resolve(null));
    }).finally(() => alive.delete(this.process));
  }

  get log(): string {
    return readFileSync(this.options.logFile, 'utf8');
  }

  /** Fails with the end of the log if the process exits first, or takes too long. */
  async waitUntil(isUp: () => boolean | Promise<boolean>): Promise<void> {
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!(await isUp())) {
      if (!alive.has(this.process) || Date.now() > deadline) {
        const tail = this.log.trim().split('\n').slice(-5).join('\n');
        throw new SetupError(`${basename(this.command[0])} did not start. Its log ends:\n${tail}`);
      }
      await sleep(50);
    }
  }

  stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<number | null> {
    this.process.kill(signal);
    return this.exited;
  }
}
