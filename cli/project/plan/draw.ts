// A plan as text for people.
import { stringify } from 'yaml';
import type { Effect, ObjectRef, PlanProblem, PlannedChange } from '../../../toolkit/plan/protocol.js';
import { colors, counted, plain, titleOf } from '../../plugin/terminal.js';
import type { PlanReport } from './plan.js';

const ACTIONS = {
  create: { sign: '+', paint: colors.green },
  update: { sign: '~', paint: colors.yellow },
  replace: { sign: '-+', paint: colors.red },
  delete: { sign: '-', paint: colors.red },
};

const EFFECTS: Readonly<Record<Effect, { tag: string; heading: string }>> = {
  restarts: { tag: 'restarts its pods', heading: 'Restarts' },
  runs: { tag: 'runs', heading: 'Runs' },
  destroys: { tag: 'DESTROYS DATA', heading: 'Destroys' },
};

const PROBLEMS: Readonly<Record<PlanProblem['type'], string>> = {
  refused: 'Refused',
  failed: 'Fails',
  unplanned: 'Not fully planned',
};

/** The summary names this many objects for each effect. The list above it has them all. */
const MAX_NAMED = 5;

export function drawPlan(report: PlanReport): string {
  const { changes, problems, notes } = report;
  const blocks = [
    // 500 objects often get the very same change, which is then shown once.
    ...groups(changes, ({ action, kind, fields }) => JSON.stringify([action, kind, fields])).map((same) => [
      ...same.map(headingOf),
      ...same[0].fields.flatMap(linesOf).map((line) => `    ${line}`),
    ]),
    ...groups(problems, ({ type, isNew, message }) => [type, isNew, message].join()).map(drawProblem),
    notes.map((note) => `Note: ${plain(note)}`),
    summaryOf(report),
  ];
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

function groups<T>(items: readonly T[], keyOf: (item: T) => string): [T, ...T[]][] {
  const byKey = new Map<string, [T, ...T[]]>();
  for (const item of items) if (!byKey.get(keyOf(item))?.push(item)) byKey.set(keyOf(item), [item]);
  return [...byKey.values()];
}

function headingOf(change: PlannedChange): string {
  const { action, for: owner, effects, reason, unchecked } = change;
  const { sign, paint } = ACTIONS[action];
  const remarks = [
    ...effects.map((effect) => EFFECTS[effect].tag),
    owner && titleOf(owner) !== titleOf(change) && `for ${titleOf(owner)}`,
    reason && `because ${reason}`,
    unchecked && `not tried, since ${unchecked}`,
  ].filter(Boolean);
  return (
    paint(`${sign} ${action} ${titleOf(change)}`) +
    plain(remarks.length > 0 ? ` (${remarks.join('; ')})` : '')
  );
}

function linesOf({ path, before, after }: PlannedChange['fields'][number]): string[] {
  const [from, to] = [textOf(before), textOf(after)];
  if (from.length <= 1 && to.length <= 1) {
    if (before !== undefined && after !== undefined)
      return [plain(`~ ${path}: ${from.join()} -> ${to.join()}`)];
    return [plain(`${after === undefined ? '-' : '+'} ${path}: ${[...from, ...to].join()}`)];
  }
  // Of a file in a ConfigMap, only the stretch that differs.
  const sameAtStart = (a: string[], b: string[]): number =>
    a.concat('\0').findIndex((line, index) => line !== b[index]);
  const start = sameAtStart(from, to);
  const end = sameAtStart(from.slice(start).reverse(), to.slice(start).reverse());
  const marked = (sign: string, lines: string[]): string[] =>
    lines.slice(start, lines.length - end).map((line) => `    ${sign} ${plain(line)}`);
  const sign = before === undefined ? '+' : after === undefined ? '-' : '~';
  return [
    plain(`${sign} ${path}:${start > 0 ? ` from line ${start + 1}` : ''}`),
    ...marked('-', from),
    ...marked('+', to),
  ];
}

function textOf(value: unknown): string[] {
  if (value === undefined) return [];
  if (typeof value === 'string' && /\n./.test(value)) return value.split('\n');
  const json = JSON.stringify(value);
  return typeof value !== 'object' || json.length <= 60
    ? [json]
    : stringify(value, { lineWidth: 0 }).trimEnd().split('\n');
}

function drawProblem(same: [PlanProblem, ...PlanProblem[]]): string[] {
  const [{ type, isNew, message }] = same;
  const heading = (object: ObjectRef | null): string =>
    `! ${PROBLEMS[type]}${isNew ? '' : ', as it is now'}: ${object ? titleOf(object) : 'the operator'}`;
  return [...same.map(({ object }) => colors.red(heading(object))), `    ${plain(message)}`];
}

function summaryOf({ operator, flagsFrom, objects, changes, problems }: PlanReport): string[] {
  const counts = groups(changes, ({ action }) => action).map((same) => `${same.length} to ${same[0].action}`);
  const isComplete = problems.every(({ isNew }) => !isNew);
  const effects = Object.entries(EFFECTS).flatMap(([effect, { heading }]) => {
    const affected = changes.filter(({ effects: its }) => its.includes(effect as Effect));
    const more = affected.length > MAX_NAMED ? ` and ${affected.length - MAX_NAMED} more` : '';
    return affected.length > 0
      ? `${heading} ${affected.length}: ${affected.slice(0, MAX_NAMED).map(titleOf).join(', ')}${more}`
      : [];
  });
  return [
    plain(`Planned ${counted(objects, 'object')} of ${operator}, with the flags of ${flagsFrom}.`),
    ...(counts.length > 0
      ? [colors.bold(`Changes: ${counts.join(', ')}.`)]
      : isComplete
        ? ['No changes.']
        : []),
    ...effects,
    ...(isComplete ? [] : [colors.red('The plan is not complete. See the lines that start with "!".')]),
  ];
}
