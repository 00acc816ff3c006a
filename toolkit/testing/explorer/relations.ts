// A generated value can be anything, but it has to relate to the others as it does in the references.
import { type Problem, leavesOf } from './compare.js';
import type { State } from './state.js';

/** The states of one run, step by step. A step that was not judged has none. */
export type Course = readonly { readonly step: string; readonly state: State }[];

interface Value {
  readonly step: string;
  readonly path: string;
  readonly first: unknown;
  readonly second: unknown;
  readonly actual: unknown;
}

const MIN_PART_LENGTH = 8;

/** The relations that the last step of `actual` breaks, with itself or with an earlier step. */
export function brokenRelations(first: Course, second: Course, actual: Course): Problem[] {
  const leavesIn = (course: Course, step: string): Map<string, unknown> =>
    new Map(leavesOf(course.find((each) => each.step === step)?.state));
  const values = actual.flatMap(({ step, state }) => {
    const [inFirst, inSecond] = [leavesIn(first, step), leavesIn(second, step)];
    return leavesOf(state)
      .filter(([path]) => inFirst.has(path) && inSecond.has(path) && inFirst.get(path) !== inSecond.get(path))
      .filter(([path]) => !path.includes('.metadata.annotations.'))
      .map(([path, value]) => ({
        step,
        path,
        first: inFirst.get(path),
        second: inSecond.get(path),
        actual: value,
      }));
  });
  return values.flatMap((value, index) => {
    if (value.step !== actual.at(-1)?.step) return [];
    const other = values.slice(0, index).find((each) => expectation(each, value));
    if (!other) return [];
    const name = other.step === value.step ? other.path : `${other.path} after "${other.step}"`;
    return [{ path: value.path, text: `expected it ${expectation(other, value)} ${name}`, isDoubtful: true }];
  });
}

/** What both references show of the two values and the actual run does not, if anything. */
function expectation(other: Value, value: Value): string | undefined {
  const relations: [string, (one: unknown, another: unknown) => boolean][] = [
    ['to equal', (one, another) => one === another],
    ['to differ from', (one, another) => one !== another],
    ['to contain', contains],
    ['to be part of', (one, another) => contains(another, one)],
  ];
  const [name] =
    relations.find(
      ([, holds]) =>
        holds(value.first, other.first) &&
        holds(value.second, other.second) &&
        !holds(value.actual, other.actual),
    ) ?? [];
  return name;
}

/** As a URL contains a password. A short text could be there by chance. */
function contains(whole: unknown, part: unknown): boolean {
  return (
    typeof whole === 'string' &&
    typeof part === 'string' &&
    part.length >= MIN_PART_LENGTH &&
    whole.includes(part)
  );
}
