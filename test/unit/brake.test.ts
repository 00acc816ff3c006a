import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Brake, type WriteId } from '../../toolkit/controller/brake.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** For a minute, a write is needed `everyMs` after the last. Gives the pauses between those after 15 s. */
function latePauses(everyMs: number, idOf: (count: number) => Omit<WriteId, 'target'>) {
  const [brake, start, times] = [new Brake(() => undefined), performance.now(), []];
  while (performance.now() - start < 60_000) {
    const id = { target: 't', ...idOf(times.length) };
    vi.advanceTimersByTime(brake.pauseMs('k', id) ?? 0);
    brake.count('k', id);
    times.push(performance.now() - start);
    vi.advanceTimersByTime(everyMs);
  }
  const late = times.filter((time) => time > 15_000);
  return late.slice(1).map((time, index) => time - late[index]);
}

test.each([1, 20, 500, 3000])(
  'the same write, needed every %i ms, is slowed to one in over 10 s',
  (everyMs) => {
    expect(Math.min(...latePauses(everyMs, () => ({ content: 'same' })))).toBeGreaterThan(10_000);
  },
);

test('so is a torrent of writes to a child, each with other content', () => {
  expect(Math.min(...latePauses(20, (count) => ({ content: `${count}`, mayRunAway: true })))).toBeGreaterThan(
    10_000,
  );
});

test('a repeat is slowed whatever its content', () => {
  expect(
    Math.min(...latePauses(500, (count) => ({ content: `${count % 2}`, isRepeat: true }))),
  ).toBeGreaterThan(10_000);
});

test.each([
  ['a child that really changes every second', 1000, (count) => ({ content: `${count}`, mayRunAway: true })],
  ['a status that follows a large rollout', 20, (count) => ({ content: `${count}` })],
  ['a status that follows a flapping pod', 500, (count) => ({ content: `${count % 2}` })],
  ['a repair now and then', 11_000, () => ({})],
])('%s is not slowed', (_, everyMs, idOf) => {
  expect(Math.max(...latePauses(everyMs, idOf))).toBe(everyMs);
});

test.each([
  ['names', (time: number) => `job-${time}`, false],
  ['data', (time: number) => ({ at: time }), true],
])('%s that differ only in a time: whether they are one write', (_, contentAt, isSame) => {
  const brake = new Brake(() => undefined);
  const write = (index: number) => ({ target: 't', content: contentAt(1_800_000_000 + index) });
  for (let index = 0; index < 50; index++) brake.count('a/b', write(index));
  expect(brake.pauseMs('a/b', write(50)) !== undefined).toBe(isSame);
});
