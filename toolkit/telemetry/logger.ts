import { type Logger, destination, pino, stdTimeFunctions } from 'pino';
import { errorFields, loggable, messageOf } from './loggable.js';

export type { Logger };

/** JSON lines on stderr, written at once so that a crash loses none. */
export function createLogger(level: string): Logger {
  return pino(
    {
      level,
      base: null,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (name) => ({ level: name }) },
      // `loggable` has dealt with it already.
      serializers: { err: (fields: unknown) => fields },
    },
    destination({ fd: process.stderr.fd, sync: true }),
  );
}

/** Logs what a controller's code threw, with its stack. */
export function logException(
  log: Logger,
  what: string,
  error: unknown,
  mask: (text: string) => string,
): void {
  log.error({ err: loggable(errorFields(error), mask) }, '%s', mask(`${what}: ${messageOf(error)}`));
}
