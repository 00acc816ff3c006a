// Checks what a controller returns, which a cast, a missing await or plain JavaScript can make anything.
import type { Duration } from 'cdk8s';
import * as v from 'valibot';
import type { Outcome } from '../define/context.js';
import { millisecondsOf } from '../define/duration.js';
import { declarationOf } from '../kinds/define-kind.js';
import { pathText } from '../kinds/differences.js';
import { isMap, isObject } from '../kinds/json.js';
import { undeclaredFieldsIn } from '../kinds/shape.js';
import type { Pass } from './pass.js';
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

/** Says once for each field that nothing will come of it. Released controllers return such fields, so none fails a pass. */
export class UnknownFields {
  private readonly told = new Set<string>();

  check(pass: Pass, returned: unknown): void {
    if (!isMap(returned) || this.told.size >= MAX_TOLD) return;
    const { kind } = pass.host.heads;
    const tell = (field: string, advice: string): void => {
      if (this.told.size >= MAX_TOLD || this.told.size === this.told.add(field).size) return;
      const message = `The controller returns ${field}, which is ignored. Correct its spelling, or ${advice}.`;
      pass.announce({ type: 'Warning', reason: 'UndeclaredField', message });
    };
    for (const field of Object.keys(returned)) {
      if (!Object.hasOwn(OutcomeSchema.entries, field) && field !== 'refusal')
        tell(field, `leave it out: a pass can return ${Object.keys(OutcomeSchema.entries).join(', ')}`);
    }
    // One at the top of the status is noticed when the API server drops it.
    for (const path of undeclaredFieldsIn(returned.status, declarationOf(kind)?.status, ['status']))
      if (path.length > 2) tell(pathText(path).replace(/\[\d+]/g, '[]'), "add it to the kind's status");
  }
}

const MAX_TOLD = 20;
