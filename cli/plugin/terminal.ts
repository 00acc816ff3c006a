import { stripVTControlCharacters } from 'node:util';
import picocolors from 'picocolors';

const { NO_COLOR, TERM } = process.env;

/** Decided here, since the library would also colour a pipe whenever CI is set. */
export const colors = picocolors.createColors(process.stdout.isTTY === true && !NO_COLOR && TERM !== 'dumb');

/** Text from the cluster or the command line, made safe to print as one line. */
export function plain(text: string): string {
  return stripVTControlCharacters(text).replace(/\p{Cc}+/gu, ' ');
}

/** For something that the user should know, and that does not stop the command. */
export function warn(text: string): void {
  console.error(`warning: ${plain(text)}`);
}

/** Such as "1 game" or "2 games". */
export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** Such as `Secret team/login`. */
export function titleOf({
  kind,
  namespace,
  name,
}: {
  kind: string;
  namespace: string;
  name: string;
}): string {
  return plain(`${kind} ${namespace ? `${namespace}/` : ''}${name}`);
}

/** The lines of a table whose columns are lined up. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map((text) => plain(String(text))));
  const widths: number[] = [];
  for (const row of cells)
    for (const [column, { length }] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, length);
  return cells.map((row) =>
    row
      .map((text, column) => text.padEnd(widths[column] ?? 0))
      .join('   ')
      .trimEnd(),
  );
}
