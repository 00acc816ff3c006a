// A JavaScript regular expression in RE2, the API server's dialect. What both read alike stays as it was written.
import { type AST, parseRegExpLiteral } from '@eslint-community/regexpp';
import { RE2JS } from 're2js';
import { type OpenApi, refused } from './open-api.js';

const LAST_CODE_POINT = 0x10ffff;

/** Syntax of RE2 that JavaScript takes for plain letters. Its author cannot have meant those. */
const RE2_ONLY = /^(\\[AzQpPa]|\\x\{|\[:\^?[a-z]+:\])/;

class Untranslatable extends Error {}

export function patternOf(regex: RegExp): OpenApi {
  try {
    if (/[^isud]/.test(regex.flags)) {
      throw new Untranslatable('A CRD takes only the flags i, s and u on a pattern. Remove the others.');
    }
    const { pattern } = parseRegExpLiteral(regex);
    return { pattern: (regex.ignoreCase && regex.unicode ? '(?i)' : '') + translate(pattern, regex) };
  } catch (error) {
    if (error instanceof Untranslatable) return refused(error.message);
    throw error;
  }
}

/** Matches this text and nothing else. */
export function escaped(text: string): string {
  return text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
}

function translate(node: AST.Pattern | AST.Element, regex: RegExp): string {
  const inside = ({ alternatives }: { alternatives: AST.Alternative[] }): string =>
    alternatives.map(({ elements }) => elements.map((each) => translate(each, regex)).join('')).join('|');
  // RE2 ignores case as JavaScript does with the flag u. Without it, both cases are written out.
  const spellsCases = regex.ignoreCase && !regex.unicode;
  switch (node.type) {
    case 'Pattern':
      return inside(node);
    case 'CapturingGroup':
      // Before Kubernetes 1.30, a group's name needs another syntax.
      return `(${inside(node)})`;
    case 'Group':
      if (node.modifiers) throw new Untranslatable('Put the flags on the whole pattern, and not on a group.');
      return `(?:${inside(node)})`;
    case 'Quantifier':
      return translate(node.element, regex) + node.raw.slice(node.element.raw.length);
    case 'Character': {
      const written = character(node, regex);
      const letter = String.fromCodePoint(node.value);
      return spellsCases && letter.toLowerCase() !== letter.toUpperCase() ? listed(node, regex) : written;
    }
    case 'CharacterSet':
      if (node.kind === 'any') return regex.dotAll ? '(?s:.)' : '[^\\n\\r\\x{2028}\\x{2029}]';
      return sharedName(node) ?? listed(node, regex);
    case 'CharacterClass': {
      const members = node.elements.map((each) => member(each, regex)).join('');
      return spellsCases || !members ? listed(node, regex) : `[${node.negate ? '^' : ''}${members}]`;
    }
    case 'Assertion':
    case 'Backreference':
    case 'ExpressionCharacterClass':
      if (['^', '$', '\\b', '\\B'].includes(node.raw)) return node.raw;
      throw new Untranslatable(
        `Kubernetes takes patterns in RE2, which has no lookaround and no backreferences, such as ${node.raw}. Use several v.regex, or a celRule.`,
      );
  }
}

function member(node: AST.CharacterClassElement, regex: RegExp): string {
  if (node.type === 'CharacterSet') return sharedName(node) ?? rangesOf(node, regex);
  if (node.type === 'CharacterClassRange') {
    const { min, max } = node;
    if (isSurrogate(min.value) || isSurrogate(max.value) || max.value === 0xffff)
      return rangesOf(node, regex);
    return `${character(min, regex)}-${character(max, regex)}`;
  }
  const { start, end, parent } = node;
  const isInMiddle = !/^\[\^?$/.test(parent.raw.slice(0, start - parent.start)) && end < parent.end - 1;
  // After a class such as \s that is written out, a dash would start a range.
  if (node.raw === '-' && isInMiddle) return '\\-';
  return character(node as AST.Character, regex);
}

function character({ raw, value, start }: AST.Character, regex: RegExp): string {
  const [foreign] = RE2_ONLY.exec(String(regex).slice(start)) ?? [];
  if (foreign) {
    throw new Untranslatable(
      `JavaScript reads ${foreign} in its pattern as plain text, and Kubernetes does not. Use JavaScript's syntax, in which \\p needs the flag u.`,
    );
  }
  if (isSurrogate(value) && raw.length > 1) {
    throw new Untranslatable(`${raw} in its pattern is half a character. Use \\u{…} and the flag u.`);
  }
  return /^([^\\]+|\\[ -/:-@[-`{-~fnrtv]|\\x[\da-fA-F]{2})$/.test(raw) ? raw : spelled(value);
}

/** Undefined if RE2 lacks the class, or has other characters in it, as it has in \s. */
function sharedName(node: AST.EscapeCharacterSet | AST.UnicodePropertyCharacterSet): string | undefined {
  if (node.kind !== 'property') return node.kind === 'space' ? undefined : node.raw;
  const name = node.raw.replace(/\{(Script|sc|General_Category|gc)=/, '{');
  // The server knows scripts and short categories, but no property such as Emoji.
  const isKnown = /^(Script|sc)$/.test(node.key) || /^[A-Z][a-z]?$/.test(node.value ?? '');
  try {
    RE2JS.compile(name);
    return isKnown ? name : undefined;
  } catch {
    return undefined;
  }
}

function listed(node: AST.Node, regex: RegExp): string {
  const ranges = rangesOf(node, regex);
  return ranges ? `[${ranges}]` : '[^\\s\\S]';
}

const rangesByClass = new Map<string, string>();

/** The characters that this node matches, found by asking JavaScript about each one. */
function rangesOf(node: AST.Node, { flags, unicode }: RegExp): string {
  const probe = new RegExp(node.type === 'CharacterClassRange' ? `[${node.raw}]` : node.raw, flags);
  const known = rangesByClass.get(String(probe));
  if (known !== undefined) return known;
  // Without the flag u, JavaScript sees each later character as two surrogates.
  const takesPairs = probe.test('\ud800') && probe.test('\udfff');
  const matches = (code: number): boolean =>
    code > 0xffff && !unicode ? takesPairs : probe.test(String.fromCodePoint(code));
  let ranges = '';
  for (let first = 0; first <= LAST_CODE_POINT; first++) {
    if (!matches(first)) continue;
    let last = first;
    while (last < LAST_CODE_POINT && matches(last + 1)) last++;
    ranges += last === first ? spelled(first) : `${spelled(first)}-${spelled(last)}`;
    first = last;
  }
  rangesByClass.set(String(probe), ranges);
  return ranges;
}

function spelled(code: number): string {
  const text = String.fromCodePoint(code);
  if (/\w/.test(text)) return text;
  return code > 0xff ? `\\x{${code.toString(16)}}` : `\\x${code.toString(16).padStart(2, '0')}`;
}

function isSurrogate(code: number): boolean {
  return code >= 0xd800 && code <= 0xdfff;
}
