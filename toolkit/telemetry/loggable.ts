// Makes text and log fields of whatever a controller throws or logs. Nothing here throws, whatever it is given.
import { REDACTED } from './secrets.js';

const CREDENTIAL_FIELD = /^(authorization|proxy-authorization|cookie|set-cookie|x-api-key|password)$/i;
const MAX_DEPTH = 8;
const UNREADABLE = 'The controller threw something that is not an Error. Throw an Error with a message.';

export function messageOf(error: unknown): string {
  try {
    // Node reports a failed connection to a name with several addresses this way, with no message of its own.
    if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
    if (typeof error !== 'object' || !error) return String(error);
    const { message } = error as { message?: unknown };
    return typeof message === 'string' ? message : UNREADABLE;
  } catch {
    return UNREADABLE;
  }
}

/** Only what says where and why. An HTTP client's error also carries the whole request, with its credentials. */
export function errorFields(error: unknown): object {
  try {
    const { name, stack, code, cause } = error as Partial<NodeJS.ErrnoException>;
    const type = error instanceof Error ? error.constructor.name : name;
    return {
      type,
      message: messageOf(error),
      stack,
      code,
      cause: cause instanceof Error ? cause : undefined,
    };
  } catch {
    return { message: messageOf(error) };
  }
}

/** A copy that is safe to log. */
export function loggable(value: unknown, mask: (text: string) => string, above: unknown[] = []): unknown {
  try {
    if (typeof value === 'string') return mask(value);
    if (typeof value !== 'object' || !value) return value;
    if (above.length >= MAX_DEPTH || above.includes(value)) return '[...]';
    if (ArrayBuffer.isView(value)) return `[${value.byteLength} bytes]`;
    const inner = (each: unknown): unknown => loggable(each, mask, [...above, value]);
    if (value instanceof Error) return inner(errorFields(value));
    if (Array.isArray(value)) return value.map(inner);
    if ('toJSON' in value) return inner((value as { toJSON(): unknown }).toJSON());
    return Object.fromEntries(
      Object.entries(value).map(([key, each]) => [
        mask(key),
        CREDENTIAL_FIELD.test(key) ? REDACTED : inner(each),
      ]),
    );
  } catch {
    return '[unreadable]';
  }
}
