// Kubernetes' label selectors: as a spec holds them, as a test of an object's labels, and as the text in a request.
import { LABEL_RULE, isLabelKey, isLabelValue } from './names.js';

/** Kubernetes' own shape. An empty one matches every object. */
export interface LabelSelector {
  readonly matchLabels?: Readonly<Record<string, string>>;
  readonly matchExpressions?: readonly Requirement[];
}

interface Requirement {
  readonly key: string;
  /** `In`, `NotIn`, `Exists` or `DoesNotExist`. */
  readonly operator: string;
  readonly values?: readonly string[];
}

function requirementsOf({ matchLabels, matchExpressions }: LabelSelector = {}): Requirement[] {
  return [
    ...Object.entries(matchLabels ?? {}).map(([key, value]) => ({ key, operator: 'In', values: [value] })),
    ...(matchExpressions ?? []),
  ];
}

export function matchesLabels(
  selector: LabelSelector | undefined,
  labels: Readonly<Record<string, string>> = {},
): boolean {
  return requirementsOf(selector).every(({ key, operator, values = [] }) => {
    const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
    const isPresent = value !== undefined && (values.length === 0 || values.includes(value));
    return isPresent === (operator === 'In' || operator === 'Exists');
  });
}

/** What all of these select together. Undefined if that is everything. */
export function selectorText(...selectors: (LabelSelector | undefined)[]): string | undefined {
  const terms = selectors.flatMap(requirementsOf).map(({ key, operator, values = [] }) => {
    if (values.length === 0) return operator === 'Exists' ? key : `!${key}`;
    if (values.length === 1) return `${key}${operator === 'In' ? '=' : '!='}${values.join()}`;
    return `${key} ${operator.toLowerCase()} (${values.toSorted().join()})`;
  });
  return terms.join() || undefined;
}

/** The reverse of `selectorText`. */
export function parseSelector(text = ''): LabelSelector {
  const terms = text.matchAll(/(!?)([^,!= ]+)(?:(!?=)([^,]*)| (in|notin) \((.*?)\))?/g);
  const matchExpressions = [...terms].map(([, not, key = '', sign, value, word, values]): Requirement => {
    if (sign) return { key, operator: sign === '=' ? 'In' : 'NotIn', values: [value ?? ''] };
    if (word) return { key, operator: word === 'in' ? 'In' : 'NotIn', values: values?.split(',') };
    return { key, operator: not ? 'DoesNotExist' : 'Exists' };
  });
  return { matchExpressions };
}

/** A selector often comes from a spec, so nothing in it may be read as the syntax of `selectorText`. */
export function problemWithSelector(selector: LabelSelector | undefined): string | undefined {
  const unknown = Object.keys(selector ?? {}).find((key) => !/^match(Labels|Expressions)$/.test(key));
  if (unknown)
    return `A label selector has no field ${JSON.stringify(unknown)}. Put labels under matchLabels.`;
  return requirementsOf(selector).map(problemWithRequirement).find(Boolean);
}

function problemWithRequirement({ key, operator, values = [] }: Requirement): string | undefined {
  const label = JSON.stringify(key);
  if (!isLabelKey(key)) return `${label} cannot be the key of a label. ${LABEL_RULE}`;
  const index = values.findIndex((value) => typeof value !== 'string' || !isLabelValue(value));
  if (index >= 0)
    return `${JSON.stringify(values[index])} cannot be a value of the label ${label}. ${LABEL_RULE}`;
  const operators = values.length > 0 ? ['In', 'NotIn'] : ['Exists', 'DoesNotExist'];
  return operators.includes(operator)
    ? undefined
    : `The operator for the label ${label} has to be In or NotIn with values, or Exists or DoesNotExist with none.`;
}
