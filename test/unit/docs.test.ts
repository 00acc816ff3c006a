import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { MOVE_STATES } from '../../game/verdicts.js';

const read = (file: string) => readFileSync(file, 'utf8');
const matches = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1]);
const sourcesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => read(join(folder, file)))
    .join('\n');

const PAGES = readdirSync('docs').map((page) => join('docs', page));

test.each(['README.md', ...PAGES])('the links in %s lead somewhere', (page) => {
  const broken = matches(read(page), /\]\((?!https:)([^)]+)\)/g).filter((link) => {
    const [path, anchor] = link.split('#');
    const target = path ? join(dirname(page), path) : page;
    return (
      !existsSync(target) ||
      (anchor && !new RegExp(`^#+ ${anchor.replaceAll('-', '(-|[.,:]? )')}$`, 'im').test(read(target)))
    );
  });
  expect(broken).toEqual([]);
});

test('every labelled example is used by a test', () => {
  const tests = sourcesIn('test');
  const calls = PAGES.flatMap((page) =>
    matches(read(page), /^```\w+ (\w+)$/gm).map((label) => `example('${page.slice(5, -3)}', '${label}')`),
  );
  expect(calls.filter((call) => !tests.includes(call))).toEqual([]);
});

test('the operations page has every reason', () => {
  const reasons = [...Object.keys(MOVE_STATES), ...matches(sourcesIn('operator'), /reason: '(\w+)'/g)];
  expect(reasons.filter((reason) => !read('docs/operations.md').includes(`\`${reason}\``))).toEqual([]);
});
