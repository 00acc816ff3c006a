// An explanation as text for people.
import type { ReadSummary } from '../../../toolkit/controller/explanation.js';
import type { ChangeSummary, PassSummary } from '../../../toolkit/controller/history.js';
import { counted, plain, table, titleOf } from '../../plugin/terminal.js';
import type { Account } from './ask.js';
import type { Explained } from './explain.js';
import type { TreeNode } from './tree.js';

const TRIGGERS: Readonly<Record<PassSummary['trigger'], string>> = {
  start: "the operator's start, or a recheck",
  change: 'a change',
  timer: 'its timer',
  source: 'an event from outside',
  retry: 'a retry',
};

export function drawExplanation(explained: Explained): string {
  const {
    generation,
    deletionTimestamp,
    finalizers = [],
    conditions,
    children,
    controllers,
    notes,
  } = explained;
  const rows = conditions.map(
    ({ type, status, reason = '', message = '', observedGeneration = generation }) => [
      type,
      status,
      reason,
      observedGeneration === generation ? message : `(about an earlier spec) ${message}`,
    ],
  );
  const leaving = deletionTimestamp
    ? `, deleted at ${deletionTimestamp} and held by ${finalizers.join(', ')}`
    : '';
  return [
    plain(titleOf(explained) + leaving),
    section('Conditions', table(rows)),
    section('Children', table(rowsOf(children, ''))),
    ...controllers.flatMap((account) => sectionsOf(account, controllers.length > 1)),
    ...notes.map((note) => `Note: ${plain(note)}`),
  ].join('\n\n');
}

function section(heading: string, lines: readonly string[]): string {
  return [plain(heading), ...(lines.length > 0 ? lines : ['none']).map((line) => `  ${plain(line)}`)].join(
    '\n',
  );
}

function rowsOf(nodes: readonly TreeNode[], indent: string): string[][] {
  return nodes.flatMap((node, index) => {
    const [branch, below] = index === nodes.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
    const state = node.ready ? ['ready'] : ['not ready', `${node.reason}: ${node.message}`];
    return [[indent + branch + titleOf(node), ...state], ...rowsOf(node.children, indent + below)];
  });
}

function sectionsOf(
  { operator, controller, reads, readCount, runningMs, passes }: Account,
  isOneOfSeveral: boolean,
): string[] {
  const whose = isOneOfSeveral ? ` (${controller} of ${operator})` : '';
  const last = passes.at(-1);
  const { message, heldBack, nextInMs } = last?.outcome ?? {};
  const waits = [
    runningMs !== undefined &&
      `The end of a pass that has been running for ${Math.round(runningMs / 1000)} s`,
    message,
    heldBack && `Not written until then: ${heldBack.join(', ')}`,
    ...reads.filter(({ name, found }) => name && !found).map((read) => `${describeRead(read)} to be created`),
    last && nextInMs !== undefined && `Its next pass, at ${timeOf(Date.parse(last.at) + nextInMs)}`,
  ];
  const lines = reads.map((read) => `${describeRead(read)}${remarkOn(read)}`);
  return [
    section(`Reads${whose}`, [
      ...lines,
      ...(readCount > reads.length ? [`and ${readCount - reads.length} more`] : []),
    ]),
    section(
      `Waits for${whose}`,
      waits.filter((each) => typeof each === 'string'),
    ),
    section(`Latest passes${whose}`, passes.toReversed().flatMap(linesOf)),
  ];
}

function describeRead({ kind, namespace, name, selector }: ReadSummary): string {
  if (name !== undefined) return titleOf({ kind, namespace, name });
  return `each ${kind}${namespace && ` in ${namespace}`}${selector && `, selected by ${selector}`}`;
}

function remarkOn({ name, found, isPatched }: ReadSummary): string {
  if (name === undefined) return ` (${found} found)`;
  return found ? (isPatched ? ' (patched)' : '') : ' (missing)';
}

function linesOf({ at, durationMs, trigger, changes, writes, writeCount, outcome }: PassSummary): string[] {
  const { result, reason, message } = outcome;
  const causes = [...(trigger === 'change' ? [] : [TRIGGERS[trigger]]), ...changes.map(describeChange)];
  const written = writes.map(
    (write) =>
      `${write.action === 'restore' ? 'apply' : write.action} ${write.field ? `${write.field} of ` : ''}${titleOf(write)}`,
  );
  if (writeCount > writes.length) written.push(`and ${counted(writeCount - writes.length, 'more write')}`);
  return [
    `${timeOf(Date.parse(at))}  ${durationMs} ms  ${result}${reason ? `: ${reason}` : ''}${message ? `. ${message}` : ''}`,
    ...causes.map((cause) => `  cause  ${cause}`),
    ...written.map((write) => `  wrote  ${write}`),
  ];
}

function describeChange({ event, fields = [], by, ...subject }: ChangeSummary): string {
  const what = fields.length > 0 ? `${fields.join(', ')} of ${titleOf(subject)}` : titleOf(subject);
  return `${what} ${event}${by ? ` by ${by}` : ''}`;
}

const timeOf = (ms: number): string => `${new Date(ms).toISOString().slice(0, -5)}Z`;
