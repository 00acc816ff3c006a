// Checks what was typed before anything is sent to a cluster.
import { InvalidArgumentError, Option } from 'commander';
import parseDuration from 'parse-duration';
import type { Player } from '../../game/board.js';
import { STRATEGIES } from '../../game/bots.js';
import {
  LABEL_RULE,
  NAMESPACE_RULE,
  NAME_RULE,
  isLabelKey,
  isLabelValue,
  isNamespaceName,
  isObjectName,
} from '../../toolkit/kinds/names.js';
import { MAX_SEED, MIN_SEED, parseSeed } from '../../game/seed.js';
import { OPPONENTS } from '../../game/verdicts.js';
import { FORMATS, type Format } from './output.js';

const DAY_MS = 86_400_000;

function refuse(advice: string): never {
  throw new InvalidArgumentError(advice);
}

export const gameName = (text: string): string => (isObjectName(text) ? text : refuse(NAME_RULE));

/** kubectl also takes `-n=name`. */
const withoutEquals = (text: string): string => text.replace(/^=/, '');

export function namespaceName(text: string): string {
  const name = withoutEquals(text);
  return name === '' || isNamespaceName(name) ? name : refuse(NAMESPACE_RULE);
}

export const outputFormat = (text: string): Format =>
  FORMATS.find((format) => format === withoutEquals(text)) ?? refuse(`Use ${FORMATS.join(' or ')}.`);

/** A whole number off the board is passed on, for the operator to refuse. */
export const coordinate = (text: string): number =>
  /^-?\d{1,9}$/.test(text) ? Number(text) : refuse('Use 0, 1 or 2.');

export const player = (text: string): Player => (text === '1' ? 1 : text === '2' ? 2 : refuse('Use 1 or 2.'));

export function timeoutMs(text: string): number {
  const ms = parseDuration(/^[\d.]+$/.test(text) ? `${text}s` : text) ?? 0;
  return ms >= 1 && ms <= DAY_MS ? ms : refuse('Use a duration of up to a day, such as 30s or 2m.');
}

/** One or more `key=value`, with commas between them, added to those of the flags before. */
export function labels(text: string, before: Record<string, string> = {}): Record<string, string> {
  const pairs = text.split(',').map((pair): [string, string] => {
    const [, key, value = ''] = /^([^=]*)=(.*)$/.exec(pair) ?? [];
    if (key === undefined) refuse('Use key=value, such as cost-centre=games.');
    if (!isLabelKey(key) || !isLabelValue(value)) refuse(LABEL_RULE);
    return [key, value];
  });
  return { ...before, ...Object.fromEntries(pairs) };
}

/** What `git log` prints for %ct, %cI or %ci. A time without a zone could be hours off, so it is refused. */
export function moment(text: string): Date {
  const hasZone = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)? ?(Z|[+-]\d\d:?\d\d)$/.test(text);
  const ms = /^\d{9,10}$/.test(text) ? Number(text) * 1000 : hasZone ? Date.parse(text) : NaN;
  return Number.isNaN(ms)
    ? refuse('Use seconds since 1970, or a time with its zone, such as 2026-03-01T09:30:00Z.')
    : new Date(ms);
}

export function gameOptions(): Option[] {
  return [
    new Option('--strategy <name>', 'how the bot plays (default: random)').choices(STRATEGIES),
    new Option('--seed <integer>', "makes the bot's choices repeatable").argParser(
      (text) => parseSeed(text) ?? refuse(`Use an integer from ${MIN_SEED} to ${MAX_SEED}.`),
    ),
    new Option('--opponent <who>', 'who player 2 is (default: bot)').choices(OPPONENTS),
    new Option('--first-player <1|2>', 'who moves first (default: 1)').argParser(player),
  ];
}

/** Collects the values of an option that can be given several times. */
export const repeated = (value: string, before: string[] = []): string[] => [...before, value];
