// What an exploration tells its user on the way.
import { messageOf } from '../../client/errors.js';
import type { Scenario } from './scenario.js';

export class Report {
  readonly warnings: string[] = [];
  readonly progress: (line: string) => void;

  constructor(private readonly scenario: Scenario) {
    this.progress = scenario.progress ?? ((line) => process.stderr.write(`${line}\n`));
  }

  /** For what a sound controller may do too. It is thrown if the scenario is strict. */
  doubt(failure: Error): void {
    if (this.scenario.strict) throw failure;
    this.warn(`With strict: true, this would be a failure. ${failure.message}`);
  }

  warn(text: string): void {
    this.warnings.push(text);
    this.progress(`Warning: ${text}`);
  }
}

/** With the first error as its cause, a test runner would print that long message twice. */
export function withHeadline(headline: string, error: unknown): Error {
  const message = `${headline}\n\n${messageOf(error)}`;
  // These may lead into a step.
  const frames = error instanceof Error ? (error.stack?.match(/\n {4}at .*/g) ?? []) : [];
  return Object.assign(new Error(message), { stack: `Error: ${message}${frames.join('')}` });
}
