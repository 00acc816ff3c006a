// The brake under a fake clock, fed with the records of made-up passes.
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Brake } from '../../toolkit/controller/brake.js';
import { Depths } from '../../toolkit/controller/depths.js';
import { stateOf } from '../../toolkit/controller/record.js';
import { kinds } from '../../toolkit/index.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const view = { kind: kinds.ConfigMap, role: 'child' };
const name = { namespace: 'a', name: 'child' };

/**
 * For 80 s, a pass writes `everyMs` after the last. Gives the pauses between the writes after 30 s.
 *
 * @param cause what starts each pass: an edit of the written object, a change to another, our own write, or a timer
 */
function latePauses(everyMs: number, cause: 'edit' | 'source' | 'echo' | 'timer', contentOf, verb = 'apply') {
  const depths = new Depths();
  const [brake, start, times] = [new Brake(depths, () => undefined), performance.now(), []];
  for (let state = ''; performance.now() - start < 80_000; vi.advanceTimersByTime(everyMs)) {
    const key = cause === 'edit' ? 'a/child' : 'a/other';
    const change = { view, key, state: cause === 'echo' ? state : 'theirs', at: performance.now() };
    const why =
      cause === 'timer' ? { trigger: cause, changes: [] } : { trigger: 'change', changes: [change] };
    const result = { metadata: { uid: 'u', resourceVersion: `${times.length}` } };
    const purpose = { action: 'restore', content: contentOf(times.length) };
    const attempt = { write: { verb, view, name }, purpose, result };
    const probeMs = brake.delayMs('a/b', why);
    vi.advanceTimersByTime(probeMs);
    // A source goes on changing while the brake probes it.
    if (cause === 'source') change.at = performance.now();
    brake.delayMs('a/b', why);
    vi.advanceTimersByTime(brake.verdictOn('a/b', why, attempt)?.pauseMs ?? 0);
    depths.note((state = stateOf(result)), why);
    brake.count({ key: 'a/b', cause: why, writes: [attempt] });
    times.push(performance.now() - start);
  }
  const late = times.filter((time) => time > 30_000);
  return late.slice(1).map((time, index) => time - late[index]);
}

const counting = (count: number) => `${count}`;
const clock = () => new Date().toISOString();

test.each([
  ['the same write, undone at once', 1, 'edit', () => 'same'],
  ['the same write, undone after 500 ms', 500, 'edit', () => 'same'],
  ['the same write, undone after 3 s', 3000, 'edit', () => 'same'],
  ['a write with a time in it, undone after 500 ms', 500, 'edit', clock],
  ['a write that starts the next at once', 20, 'echo', counting],
  ['a write that starts the next after 2 s', 2000, 'echo', counting],
  ['a time that starts the next', 20, 'echo', clock],
])('%s is slowed to one in over 10 s', (_, everyMs, cause, contentOf) => {
  const pauses = latePauses(everyMs, cause, contentOf);
  expect(pauses.length).toBeGreaterThan(1);
  expect(Math.min(...pauses)).toBeGreaterThan(10_000);
});

test.each([
  ['a child whose source changes every second', 1000, 'source', counting],
  ['a status that follows a flapping pod', 500, 'source', (count) => `${count % 2}`, 'status'],
  ['a time in a status, while a child changes every second', 1000, 'source', clock, 'status'],
  ['the same write on a timer', 100, 'timer', () => 'same'],
  ['a repair now and then', 11_000, 'edit', () => 'same'],
])('%s is not slowed', (_, everyMs, cause, contentOf, verb = 'apply') => {
  expect(Math.max(...latePauses(everyMs, cause, contentOf, verb))).toBe(everyMs);
});

test('a status that follows a large rollout waits a second now and then, and no longer', () => {
  const pauses = latePauses(20, 'source', counting, 'status');
  expect(Math.max(...pauses)).toBe(1000);
  expect(pauses.filter((pause) => pause > 20).length).toBeLessThanOrEqual(5);
});
