// Compares a state with two references. Where those two disagree, the value is generated and any other will do.
import { isDeepStrictEqual } from 'node:util';

/** Something that is wrong with a run. */
export interface Problem {
  /** What it is about, such as `ConfigMap settings.data.color`. */
  readonly path: string;
  readonly text: string;
  /** Whether a sound controller can have it too, so that it is a failure only in a strict scenario. */
  readonly isDoubtful?: boolean;
}

type Fields = Readonly<Record<string, unknown>>;

const MAX_VALUE_LENGTH = 200;

const hasFields = (value: unknown): value is Fields => typeof value === 'object' && value !== null;

/** Such as `ConfigMap settings.data.color`. */
const join = (path: string, field: string): string => (path ? `${path}.${field}` : field);

/** One problem for each field in which `actual` is not as both references are. */
export function differences(first: unknown, second: unknown, actual: unknown, path = ''): Problem[] {
  if (hasFields(first) && hasFields(second) && hasFields(actual))
    return fieldDifferences(first, second, actual, path);
  const isWrong = isDeepStrictEqual(first, second)
    ? !isDeepStrictEqual(first, actual)
    : first !== undefined && second !== undefined && actual === undefined;
  return isWrong ? [{ path, text: `expected ${shown(first)}, found ${shown(actual)}` }] : [];
}

function fieldDifferences(first: Fields, second: Fields, actual: Fields, path: string): Problem[] {
  const shared = Object.keys(first).filter((field) => Object.hasOwn(second, field));
  const others = (fields: Fields): string[] => Object.keys(fields).filter((field) => !shared.includes(field));
  const [inFirst, inSecond, inActual] = [others(first), others(second), others(actual)];
  const within = (field: string): Problem[] =>
    differences(first[field], second[field], actual[field], join(path, field));
  if (inFirst.length + inSecond.length === 0) return [...shared, ...inActual].flatMap(within);

  // The names themselves are generated, so only their number can be compared.
  const isWrong = inFirst.length === inSecond.length && inActual.length !== inFirst.length;
  const text = `expected ${inFirst.length} with a generated name, found ${shown(inActual)}`;
  return [...shared.flatMap(within), ...(isWrong ? [{ path: path || 'objects', text }] : [])];
}

/** The paths of the plain values that both have, and in which they differ. */
export function changedFields(first: unknown, second: unknown, path = ''): string[] {
  if (first === undefined || second === undefined) return [];
  if (!hasFields(first) || !hasFields(second)) return first === second ? [] : [path];
  return Object.keys(first).flatMap((field) => changedFields(first[field], second[field], join(path, field)));
}

/** Each plain value by its path. */
export function leavesOf(value: unknown, path = ''): [string, unknown][] {
  if (!hasFields(value)) return [[path, value]];
  return Object.entries(value).flatMap(([field, inner]) => leavesOf(inner, join(path, field)));
}

/** A pattern is any part of a path between two dots, so `status.checks` covers that field of every object. */
export function isAmong(patterns: readonly string[], path: string): boolean {
  return patterns.some((pattern) => `.${path}.`.includes(`.${pattern}.`));
}

/** A copy without the fields whose paths pass the test. */
export function omit(value: unknown, isOmitted: (path: string) => boolean, path = ''): unknown {
  if (!hasFields(value)) return value;
  const kept = Object.entries(value)
    .filter(([field]) => !isOmitted(join(path, field)))
    .map(([field, inner]) => [field, omit(inner, isOmitted, join(path, field))] as const);
  return Array.isArray(value) ? kept.map(([, item]) => item) : Object.fromEntries(kept);
}

export const lineOf = ({ path, text }: Problem): string => `${path}: ${text}`;

export function shown(value: unknown): string {
  const text = JSON.stringify(value) ?? 'nothing';
  return text.length > MAX_VALUE_LENGTH ? `${text.slice(0, MAX_VALUE_LENGTH)}...` : text;
}
