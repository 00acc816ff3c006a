// Writes a tree as YAML with Go template actions. Every value goes through `toJson`, so a user's text stays text.
import { parse } from 'yaml';
import { type Condition, and, or } from './logic.js';
import type { Branch, Tree } from './merge.js';
import { type Placeholder, REMOVED, partsOf } from './placeholders.js';

interface Rendered {
  /** One text for a scalar. Lines that are not yet indented for a map or a list. */
  readonly content: string | readonly string[];
  /** Whether there is anything to write. An empty map or list would be read as null. */
  readonly when: Condition;
  /** A placeholder that repeats the nearest item around it. */
  readonly loop?: Placeholder;
  /** Whether it is a loop with no further condition, which writes nothing for an empty collection anyway. */
  readonly isBareLoop?: boolean;
}

/** @param documents the branches of a list of objects */
export function templateOf(documents: readonly Branch[]): string {
  const lines = documents.flatMap(({ when, tree }) => {
    const { content, loop } = render(tree);
    return guarded(when, repeated(loop?.over, ['---', content].flat()));
  });
  return `${lines.join('\n')}\n`;
}

function render(tree: Tree): Rendered {
  if (tree.type === 'scalar') return scalar(tree.value);
  if (tree.branches.length === 0) return { content: tree.type === 'map' ? '{}' : '[]', when: true };
  const children = tree.branches
    .filter(({ tree }) => tree.type !== 'scalar' || tree.value !== REMOVED)
    .map((branch) => (tree.type === 'map' ? entry(branch, tree.branches) : item(branch)));
  const when = or(...children.map((child) => child.when));
  const content = children.flatMap((child, index) => {
    if (child.when === when || child.isBareLoop) return child.content;
    // Neighbours with the same condition share one block.
    const shares = (other?: Rendered): boolean => other?.when === child.when && !other.isBareLoop;
    const lines = guarded(child.when, child.content);
    if (typeof child.when === 'boolean') return lines;
    return lines.slice(shares(children[index - 1]) ? 1 : 0, shares(children[index + 1]) ? -1 : undefined);
  });
  return { content, when, loop: children.find(({ loop }) => loop)?.loop };
}

function entry({ key, when, tree }: Branch, siblings: readonly Branch[]): Rendered {
  const name = scalar(key);
  const value = render(tree);
  const { content } = value;
  const lines =
    typeof content === 'string'
      ? [`${name.content}: ${content}`]
      : [`${name.content}:`, ...indented(content)];
  if (!name.loop) return { content: lines, when: and(when, value.when), loop: value.loop };

  // The install's own entries win over the user's.
  const taken = siblings.filter((other) => other.key !== key).map((other) => JSON.stringify(other.key));
  const over = taken.length > 0 ? `(omit ${name.loop.over} ${taken.join(' ')})` : name.loop.over;
  return { content: repeated(over, lines), when: and(when, over ?? true), isBareLoop: when === true };
}

function item({ when, tree }: Branch): Rendered {
  const value = render(tree);
  const { loop } = value;
  const content = loop?.isItem ? `{{ toJson ${loop.expression} }}` : value.content;
  const [first = '', ...rest] = [content].flat();
  const startsWithAction = first.startsWith('{{-');
  const lines = startsWithAction ? ['-', ...indented([first, ...rest])] : [`- ${first}`, ...indented(rest)];
  return {
    content: repeated(loop?.over, lines),
    when: and(when, loop?.over ?? value.when),
    isBareLoop: when === true && !!loop,
  };
}

function scalar(value: unknown): Rendered & { content: string } {
  if (typeof value !== 'string') return { content: JSON.stringify(value), when: true };
  const parts = partsOf(value);
  const placeholders = parts.filter((part) => typeof part !== 'string');
  if (placeholders.length === 0) return { content: literal(value), when: true };

  const terms = parts.map((part) => (typeof part === 'string' ? JSON.stringify(part) : part.expression));
  return {
    content: `{{ toJson ${terms.length > 1 ? `(print ${terms.join(' ')})` : terms.join('')} }}`,
    when: placeholders.find(({ isOptional }) => isOptional)?.expression ?? true,
    loop: placeholders.find(({ over }) => over),
  };
}

function literal(text: string): string {
  // Helm would run the first, and drops the second from what it has rendered.
  if (/\{\{|<no value>/.test(text)) return `{{ toJson ${JSON.stringify(text)} }}`;
  const isPlain = /^[a-z/][\w./-]*$/i.test(text) && parse(text, { version: '1.1' }) === text;
  return isPlain ? text : JSON.stringify(text);
}

const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

function guarded(when: Condition, content: Rendered['content']): string[] {
  if (typeof when === 'boolean') return when ? [content].flat() : [];
  return [`{{- if ${when.replace(/^\((.*)\)$/, '$1')} }}`, content, '{{- end }}'].flat();
}

function repeated(over: string | undefined, lines: string[]): string[] {
  return over ? [`{{- range $key, $each := ${over} }}`, ...lines, '{{- end }}'] : lines;
}
