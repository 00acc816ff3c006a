// Rules about the repository itself.
import { readFileSync, readdirSync } from 'node:fs';
import { ESLint, Linter } from 'eslint';
import tseslint from 'typescript-eslint';
import { expect, test } from 'vitest';
import * as library from '../../constructs/index.js';
import { VERSION } from '../../operator/identity.js';

test("the operator's version is the package's", () => {
  expect(VERSION).toBe(JSON.parse(readFileSync('package.json', 'utf8')).version);
});

test('the package exports only what it means to keep', () => {
  expect(Object.keys(library).sort()).toEqual([
    'Crds',
    'CustomObject',
    'Game',
    'Grafana',
    'Move',
    'MyProxy',
    'Operator',
    'OperatorCrds',
    'OperatorInstall',
    'RevisionGame',
    'TicTacToe',
    'writeDist',
  ]);
});

test('the lock file names no registry', () => {
  expect(readFileSync('package-lock.json', 'utf8')).not.toContain('"resolved"');
});

test.each([
  ['game/board.ts', '../toolkit/client/client.js'],
  ['game/board.ts', 'node:fs'],
  ['toolkit/client/client.ts', '../../game/board.js'],
  ['operator/controllers/workload.ts', '../../constructs/game.js'],
  ['operator/main.ts', '../stacks/index.js'],
  ['operator/main.ts', '../toolkit/client/client.js'],
  ['apis/move.ts', '../toolkit/kinds/names.js'],
  ['examples/website/src/main.ts', '../../../toolkit/index.js'],
  ['toolkit/install/rbac.ts', '../client/client.js'],
  ['constructs/game.ts', './app/environments.js'],
  ['constructs/game.ts', '../toolkit/client/client.js'],
  ['constructs/game.ts', '@pulumi/pulumi'],
  ['stacks/main.ts', '@kubernetes/client-node'],
  ['stacks/main.ts', '../cli/start.js'],
  ['cli/start.ts', '../constructs/game.js'],
])('the linter stops %s from importing %s', async (file, source) => {
  const rule = 'no-restricted-imports';
  const { rules } = await new ESLint().calculateConfigForFile(file);
  expect(new Linter().verify(`import '${source}';`, { rules: { [rule]: rules[rule] } })).toMatchObject([
    { ruleId: rule },
  ]);
});

/** The rules that this text breaks, were it that file. Without type information, which takes long to load. */
async function brokenRules(filePath: string, text: string) {
  const eslint = new ESLint({ overrideConfig: tseslint.configs.disableTypeChecked });
  const [{ messages }] = await eslint.lintText(text, { filePath });
  return messages.map(({ ruleId }) => ruleId);
}

const ORDER = ['telemetry', 'kinds', 'define', 'client', 'cache', 'children', 'controller', 'process'];
const FOLDERS = [
  ...ORDER,
  'install',
  'helm',
  'delivery',
  'pulumi',
  'stack',
  'bundle',
  'versions',
  'webhooks',
  'simulation',
  'plan',
  'testing',
];

test.each([
  ...ORDER.map((folder, index) => [folder, ORDER.slice(0, index)]),
  ['install', ['telemetry', 'kinds', 'define']],
  ['helm', ['telemetry', 'kinds', 'define', 'install']],
  ['delivery', ['telemetry', 'kinds', 'define', 'install', 'helm']],
  ['stack', ['telemetry', 'kinds', 'define', 'client', 'install', 'pulumi']],
  ['pulumi', ['telemetry', 'kinds', 'define', 'install']],
  ['bundle', ['telemetry', 'kinds', 'define', 'client']],
  ['versions', ORDER],
  ['webhooks', [...ORDER, 'versions']],
  ['simulation', ORDER],
  ['plan', [...ORDER, 'install', 'versions', 'simulation']],
  ['testing', [...ORDER, 'install', 'bundle', 'versions', 'simulation']],
])('toolkit/%s imports, even types, only from %j', async (folder, allowed) => {
  const accepted = [];
  for (const path of [...FOLDERS.filter((each) => each !== folder).map((each) => `${each}/new`), 'index']) {
    const broken = await brokenRules(`toolkit/${folder}/new.ts`, `export type { A } from '../${path}.js';`);
    if (!broken.includes('no-restricted-imports')) accepted.push(path.replace('/new', ''));
  }
  expect(accepted).toEqual(allowed);
});

test('every folder of the toolkit has a place in that order', () => {
  expect([...FOLDERS, 'index.ts']).toEqual(expect.arrayContaining(readdirSync('toolkit')));
});

test.each([
  ['toolkit/stack/last-update.ts', "export type { Target } from './cluster.js';", ['import-x/no-cycle']],
  ['toolkit/install/crd/open-api.ts', "export { crdSpecOf } from './definition.js';", ['import-x/no-cycle']],
  ['toolkit/define/errors.ts', "await import('../process/run.js');", ['no-restricted-syntax']],
  ['toolkit/kinds/kind.ts', "export type A = import('../client/client.js').A;", ['no-restricted-syntax']],
  ['toolkit/define/operator.ts', "await import('../client/client.js');", ['no-restricted-syntax']],
])('the linter stops %s from saying %s', async (file, text, rules) => {
  expect(await brokenRules(file, text)).toEqual(expect.arrayContaining(rules));
});

test('a declaration may load the runtime when it runs', async () => {
  expect(await brokenRules('toolkit/define/operator.ts', "await import('../process/run.js');")).toEqual([]);
});
