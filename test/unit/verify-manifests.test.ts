// What `verify` makes of the files and times that people give it.
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { GAMES } from '../../apis/game-objects.js';
import { moment } from '../../cli/plugin/arguments.js';
import { readManifests } from '../../cli/plugin/verify/manifests.js';

const root = mkdtempSync(join(tmpdir(), 'manifests-'));
afterAll(() => rmSync(root, { recursive: true }));

function read(files: Record<string, string | Buffer>) {
  const folder = mkdtempSync(join(root, 'f'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return readManifests([folder], 'here');
}

const GAME = `apiVersion: ${GAMES.apiVersion}\nkind: TicTacToe\nmetadata:\n  name: g\nspec:\n`;
const MOVE = `apiVersion: ${GAMES.apiVersion}\nkind: Move\nmetadata: { name: m, namespace: there }\nspec:\n  ticTacToeName: g\n  row: 1\n`;
const BOTH = `${GAME}---\n${MOVE}`;

const WANTED = {
  games: [
    { namespace: 'here', name: 'g', settings: { opponent: 'bot', firstPlayer: 1, strategy: 'random' } },
  ],
  moves: [{ namespace: 'there', name: 'm', game: 'g', request: { player: 1, row: 1, column: 0 } }],
};

test.each(
  Object.entries({
    'one file': { 'a.yaml': BOTH },
    'subfolders, other files and hidden folders': {
      'a.yml': GAME,
      'b/c.yaml': MOVE,
      'README.md': '{',
      '.git/d.yaml': '{',
    },
    'empty documents and other kinds': {
      'a.yaml': `---\n# none\n---\n${BOTH}---\napiVersion: chess.test/v1\nkind: Move\n---\n- 1\n`,
    },
    'a key that is given twice': { 'a.yaml': BOTH.replace('  row: 1', '  row: 2\n  row: 1') },
    'the same object twice': { 'a.yaml': BOTH, 'b.yaml': GAME },
    'UTF-16 with CRLF, from PowerShell': {
      'a.yaml': Buffer.from(`\ufeff${BOTH.replaceAll('\n', '\r\n')}`, 'utf16le'),
    },
    'a byte order mark': { 'a.yaml': `\ufeff${GAME}---\n${MOVE}` },
    'null fields and a merge key': { 'a.yaml': `${BOTH}  turn:\n  <<: { player: 1 }\n` },
    'a List as JSON': {
      'a.yaml': MOVE,
      'b.json': JSON.stringify(
        {
          kind: 'List',
          items: [{ apiVersion: GAMES.apiVersion, kind: 'TicTacToe', metadata: { name: 'g' } }],
        },
        null,
        '\t',
      ),
    },
  }),
)('%s', async (_, files) => {
  expect(await read(files)).toEqual(WANTED);
});

test.each([
  [`${MOVE}  colum: 2\n`, /Move "m" in \S+a\.yaml has the unknown field spec\.colum/],
  [`${MOVE}  column: "2"\n`, /cannot have "2" as its spec\.column\. Expected number/],
  [`${MOVE}  column: 1.5\n`, /cannot have 1\.5 as its spec\.column\. Expected an integer/],
  [`${GAME}  bot: { strategy: clever }\n`, /"clever" as its spec\.bot\.strategy.*"perfect"/],
  [GAME.replace('name: g', 'generateName: g-'), /with no name.*has no metadata\.name/],
  [GAME.replace('name: g', 'name: G'), /"G" as its metadata\.name.*lowercase/],
  [GAME.replace('v1alpha1', 'v1'), /as its apiVersion.*v1alpha1/],
  [`${BOTH}---\n${MOVE}  column: 1\n`, /given twice, with different specs/],
  [`${GAME}\topponent: bot\n`, /Cannot read \S+a\.yaml: line 6 is not valid YAML \(tab as indent\)/],
  // Files joined without `---`. Taking the last of each key would verify only the last object.
  [MOVE + GAME, /line 8 is not valid YAML \(duplicate key\)/],
  ['apiVersion: v1\nkind: ConfigMap\n', /There is no TicTacToe or Move in .*leave out -f/],
])('a mistake is named: %#', async (content, message) => {
  await expect(read({ 'a.yaml': content })).rejects.toThrow(message);
});

test.each(['move', 'Moves', 'Mvoe', 'TICTACTOE', 'TicTacToe.', 'TicTacTo', 'Tic-Tac-Toes', '', '3'])(
  'the kind %j in our group is refused',
  (kind) =>
    expect(read({ 'a.yaml': BOTH.replace('kind: Move', `kind: ${kind}`) })).rejects.toThrow(
      /neither a TicTacToe nor a Move\. Correct its kind/,
    ),
);

test('another kind in our group is skipped with a warning', async () => {
  const stderr = vi.spyOn(console, 'error').mockImplementation(() => undefined);
  const other = `apiVersion: ${GAMES.apiVersion}\nkind: Tournament\n`;
  expect(await read({ 'a.yaml': `${BOTH}---\n${other}` })).toEqual(WANTED);
  expect(stderr.mock.calls).toEqual([[expect.stringMatching(/^warning: The Tournament .* not verified/)]]);
  stderr.mockRestore();
});

test('a kustomization that changes the objects gets a warning', async () => {
  const stderr = vi.spyOn(console, 'error').mockImplementation(() => undefined);
  await read({ 'a.yaml': BOTH, 'kustomization.yaml': 'resources: [a.yaml]' });
  await read({ 'a.yaml': BOTH, 'kustomization.yaml': 'resources: [a.yaml]\nnamespace: elsewhere' });
  expect(stderr.mock.calls).toEqual([[expect.stringMatching(/^warning: .*kubectl kustomize/)]]);
  stderr.mockRestore();
});

test.each(['1772357400', '2026-03-01T09:30:00Z', '2026-03-01T10:30:00+01:00', '2026-03-01 04:30:00 -0500'])(
  '--since takes %s',
  (text) => expect(moment(text).toISOString()).toBe('2026-03-01T09:30:00.000Z'),
);

test.each(['', '5m', '2026-03-01', '1772357400000', '2026-13-01T09:30:00Z'])('--since refuses %j', (text) =>
  expect(() => moment(text)).toThrow(/seconds since 1970/),
);

test('a linked folder is read, and a cycle of links ends', async () => {
  const [games, base] = [mkdtempSync(join(root, 'games')), mkdtempSync(join(root, 'base'))];
  writeFileSync(join(games, 'a.yaml'), GAME);
  writeFileSync(join(base, 'b.yaml'), MOVE);
  symlinkSync(base, join(games, 'shared'));
  symlinkSync(games, join(base, 'back'));
  expect(await readManifests([games], 'here')).toEqual(WANTED);
});
