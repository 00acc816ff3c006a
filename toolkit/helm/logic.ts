// Conditions in Go's template language. `true` and `false` are worked out here, so that no template tests them.

export type Condition = string | boolean;

function combine(operator: 'and' | 'or', conditions: readonly Condition[]): Condition {
  const decisive = operator === 'or';
  if (conditions.includes(decisive)) return decisive;
  const open = [...new Set(conditions)].filter((each) => typeof each === 'string');
  return open.length > 1 ? `(${operator} ${open.join(' ')})` : (open[0] ?? !decisive);
}

export const and = (...conditions: Condition[]): Condition => combine('and', conditions);
export const or = (...conditions: Condition[]): Condition => combine('or', conditions);
export const not = (condition: Condition): Condition =>
  typeof condition === 'string' ? `(not ${condition})` : !condition;
