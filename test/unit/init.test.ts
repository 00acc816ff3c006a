// What `init` writes and refuses. test/examples installs and runs such a project.
import { cpSync, existsSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { initProject } from '../../cli/project/init.js';
import { scratchFolder, succeed } from '../support/run.js';

const scratch = scratchFolder();
const installed = join(scratch, 'node_modules/cdk8s-tictactoe');
const folder = join(scratch, 'my project');
const NAMES = { group: 'platform.example.org', kind: 'BackupPolicy' };

const read = (file: string) => readFileSync(join(folder, file), 'utf8');
const dependency = () => JSON.parse(read('package.json')).dependencies['cdk8s-tictactoe'];
const describePackage = (...files: string[]) =>
  writeFileSync(
    join(installed, 'package.json'),
    JSON.stringify({ name: 'cdk8s-tictactoe', version: '1.2.3', files }),
  );
const recordSource = (resolved: string) =>
  writeFileSync(
    join(installed, '../.package-lock.json'),
    JSON.stringify({ packages: { 'node_modules/cdk8s-tictactoe': { resolved } } }),
  );

beforeEach(() => {
  rmSync(scratch, { recursive: true });
  cpSync('cli/project/template', join(installed, 'cli/project/template'), { recursive: true });
  describePackage('cli/project/template');
});

afterAll(() => rmSync(scratch, { recursive: true }));

test('the project has its own names everywhere', () => {
  expect(initProject(installed, folder, NAMES)).toBe('backuppolicies.platform.example.org');
  expect(read('src/operator.ts')).toContain("name: 'backup-policy-operator'");
  expect(read('src/kind.ts')).toContain("group: 'platform.example.org'");
  expect(read('.gitignore')).toContain('node_modules');
  const texts = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) =>
    /\.(ts|json|yaml|md)$/.test(file),
  );
  expect(texts.filter((file) => /widget|example\.com/i.test(read(file)))).toEqual([]);
});

test.each([
  ['DNSRecord', 'dns-record-operator'],
  ['KubeVirt', 'kubevirt-operator'],
  ['S3Bucket', 's3-bucket-operator'],
  [`${'Long'.repeat(8)}AB${'Name'.repeat(2)}`, `${'long-'.repeat(8)}a-operator`],
])('the operator of %s is %s', (kind, name) => {
  initProject(installed, folder, { ...NAMES, kind });
  expect(JSON.parse(read('package.json')).name).toBe(name);
});

test.each(['git+ssh://git@example.com/ttt.git#0123abc', 'https://example.com/ttt.tgz?a=$&'])(
  'it depends on the URL %s that init came from',
  (url) => {
    recordSource(url);
    initProject(installed, folder, NAMES);
    expect([dependency(), existsSync(join(folder, 'vendor'))]).toEqual([url, false]);
  },
);

test('a token in that URL stays out of the project', () => {
  recordSource('git+https://me:token@example.com/ttt.git#0123abc');
  initProject(installed, folder, NAMES);
  expect(dependency()).toBe('git+https://example.com/ttt.git#0123abc');
});

test.each(['file:../gone.tgz', undefined])(
  'after an install from %s it has a tarball of its own',
  async (source) => {
    if (source) recordSource(source);
    initProject(installed, folder, NAMES);
    expect(dependency()).toBe('file:vendor/cdk8s-tictactoe-1.2.3.tgz');
    const listing = await succeed('tar', ['tzf', 'vendor/cdk8s-tictactoe-1.2.3.tgz'], { cwd: folder });
    expect(listing.split('\n')).toEqual(
      expect.arrayContaining(['package/package.json', 'package/cli/project/template/Dockerfile']),
    );
  },
);

test.each([
  [{ kind: 'backupPolicy' }, 'starting with a capital'],
  [{ kind: "Backup'Policy" }, 'Use letters and digits'],
  [{ kind: 'A'.repeat(60) }, 'at most 59'],
  [{ kind: 'CustomObject' }, 'Choose another kind'],
  [{ group: 'platform' }, 'not a domain of your own'],
  [{ group: 'Example.com' }, 'not a domain of your own'],
  [{ group: 'backup.k8s.io' }, 'not a domain of your own'],
])('%j is refused, and nothing is written', (names, reason) => {
  expect(() => initProject(installed, folder, { ...NAMES, ...names })).toThrow(reason);
  expect(existsSync(folder)).toBe(false);
});

test('a folder with anything in it, or a file, is refused and left alone', () => {
  mkdirSync(folder);
  writeFileSync(join(folder, '.env'), 'mine');
  for (const path of [folder, join(folder, '.env'), `${folder}/missing/..`])
    expect(() => initProject(installed, path, NAMES)).toThrow('is not an empty folder');
  expect([readdirSync(folder), read('.env')]).toEqual([['.env'], 'mine']);
});

test('a checkout that was not built says so, and leaves the folder empty', () => {
  mkdirSync(folder);
  describePackage('build/lib');
  expect(() => initProject(installed, folder, NAMES)).toThrow('Run "npm run build" there');
  expect(readdirSync(folder)).toEqual([]);
});
