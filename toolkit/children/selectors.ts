// Our two labels replace any value that a manifest gives them. A selector that counts on such a value would
// select nothing, and nothing else would say so.
import { invalidChild } from '../define/errors.js';
import { isObject } from '../kinds/json.js';
import { idOf } from '../kinds/kind.js';
import { type Child, at } from './child.js';
import type { Labels } from './marks.js';
import { TEMPLATE_PATHS } from './policy.js';

export function checkSelectors(children: readonly Child[], ourLabels: Labels): void {
  for (const [key, ours] of Object.entries(ourLabels)) {
    for (const { own, view } of children) {
      const template = at(own, TEMPLATE_PATHS[idOf(view.kind)] ?? []);
      const value = at<string>(template, ['metadata', 'labels', key]) ?? ours;
      const selecting = value !== ours && children.find(({ content }) => selects(content, key, value));
      if (!selecting) continue;
      throw invalidChild(
        `The ${selecting.view.kind.kind} ${selecting.name.name} selects ${key}=${value}, but the operator sets that label to ${ours} on all that it makes. Select by another label, or by ctx.labels.`,
      );
    }
  }
}

function selects(node: unknown, key: string, value: string, isSelector = false): boolean {
  if (!isObject(node)) return false;
  const isExpression = node.key === key && node.operator === 'In' && [node.values].flat().includes(value);
  if (isSelector && (node[key] === value || isExpression)) return true;
  return Object.entries(node).some(([field, inner]) =>
    selects(inner, key, value, isSelector || /selector$/i.test(field)),
  );
}
