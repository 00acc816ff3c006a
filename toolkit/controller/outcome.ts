// Checks what a controller returns, which a cast, a missing await or plain JavaScript can make anything.
import type { Duration } from 'cdk8s';
import * as v from 'valibot';
import type { Outcome } from '../define/context.js';
import { millisecondsOf } from '../define/duration.js';
import { isObject } from '../kinds/json.js';
import type { Ending } from './record.js';

const text = v.string('a string');
const readiness = {
  holds: v.boolean('true or false'),
  unknown: v.optional(v.boolean('true or false')),
  reason: text,
  message: text,
};
const isPlain = (value: unknown): boolean => isObject(value) && !Array.isArray(value) && !('then' in value);

const OutcomeSchema = v.object({
  ready: v.nullish(
    v.lazy((ready) =>
      isPlain(ready) ? v.object(readiness, 'set') : v.boolean('true, false or a readiness'),
    ),
  ),
  status: v.nullish(v.custom<object>(isPlain, 'an object')),
  conditions: v.nullish(v.array(v.object({ type: text, ...readiness }, 'set'), 'a list')),
  requeueAfter: v.nullish(
    v.custom<Duration>(
      (value) => isObject(value) && 'toMilliseconds' in value,
      'a Duration, such as Duration.seconds(30)',
    ),
  ),
});

/** Anything but an object counts as returning nothing. */
export function endingFrom(returned: unknown): Pick<Ending, 'outcome' | 'requeueMs'> {
  if (!isObject(returned) || Array.isArray(returned)) return { outcome: {} };
  const { success, output, issues } = v.safeParse(OutcomeSchema, returned, { abortEarly: true });
  if (!success) {
    const [issue] = issues;
    const advice = issue.input instanceof Promise ? 'Await it.' : `It has to be ${issue.message}.`;
    throw new Error(`The controller returns a wrong ${v.getDotPath(issue)}. ${advice}`);
  }
  const outcome: Outcome<object> = {
    ready: output.ready ?? undefined,
    status: output.status ?? undefined,
    conditions: output.conditions ?? undefined,
  };
  return { outcome, requeueMs: millisecondsOf(output.requeueAfter ?? undefined) };
}
