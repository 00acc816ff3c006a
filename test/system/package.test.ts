// A project in another folder installs the package and runs the examples of the docs.
import { existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { example } from '../support/docs.js';
import { packedPackage } from '../support/pack.js';
import { copyProject } from '../support/project-copy.js';
import { scratchFolder, succeed } from '../support/run.js';

const TIMEOUT = { timeout: 1_500_000 };

let tarball: string;

beforeAll(async () => {
  tarball = await packedPackage();
}, TIMEOUT.timeout);

async function projectWith(source: string) {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }');
  await succeed('npm', ['install', '--prefer-offline', '--no-audit', source], { cwd });
  return cwd;
}

/** Where a project that `init` writes from here gets the package. */
async function sourceAfterInit(cwd: string) {
  const args = 'init mine --group example.com --kind Thing'.split(' ');
  await succeed(process.execPath, ['node_modules/.bin/cdk8s-tictactoe', ...args], { cwd });
  return JSON.parse(readFileSync(join(cwd, 'mine/package.json'), 'utf8')).dependencies['cdk8s-tictactoe'];
}

const OFF_THE_BOARD = `import { Testing } from 'cdk8s';
import { Game } from 'cdk8s-tictactoe';
// @ts-expect-error 3 is not a row.
new Game(Testing.chart(), 'g', { moves: [[3, 0]] });
`;

/** Compiles only if the types are exact, since an error that fails to appear is an error too. */
const EXACT_TYPES = `import { Testing } from 'cdk8s';
import { k8s } from 'cdk8s-plus-27';
import { CustomObject, OperatorInstall, TicTacToe } from 'cdk8s-tictactoe';
import { type ManifestOf, type ObjectOf, kindOf } from 'cdk8s-tictactoe/operator';
import { operator } from './greeter.js';
import { Greeting } from './greeting.js';

declare const stored: ObjectOf<typeof Greeting>;
export const filledIn: [boolean, number] = [stored.spec.loud, stored.status.observedGeneration];
// @ts-expect-error The controller may not have set it yet.
export const text: string = stored.status.text;

const chart = Testing.chart();
// @ts-expect-error name is required.
new CustomObject(chart, 'a', Greeting, { spec: { loud: true } });
// @ts-expect-error word is a string.
new OperatorInstall(chart, 'b', { operator, settings: { word: 1 } });
// @ts-expect-error There is no such setting.
new OperatorInstall(chart, 'c', { operator, settings: { colour: 'red' } });
// @ts-expect-error Not every object has a spec.
new OperatorInstall(chart, 'd', { operator, customize: (object) => object.spec });

export const Quota = kindOf(k8s.KubeResourceQuota);
export const quota: ManifestOf<typeof Quota> = { kind: 'ResourceQuota', metadata: { name: 'q' }, spec: { hard: { cpu: '1' } } };
export const Games = kindOf(TicTacToe);
// @ts-expect-error There is no such opponent.
export const game: ManifestOf<typeof Games> = { kind: 'TicTacToe', metadata: { name: 'g' }, spec: { opponent: 'cat' } };
`;

/** Prints the exports that differ between require and import, then what the root has loaded of a client. */
const ONE_COPY = `const differences = async (entry) => {
  const imported = await import(entry);
  return Object.entries(require(entry)).filter(([name, value]) => imported[name] !== value).map(([name]) => name);
};
require('cdk8s-tictactoe');
const clients = Object.keys(require.cache).filter((file) => /client-node|toolkit.(client|process)/.test(file));
Promise.all(['cdk8s-tictactoe', 'cdk8s-tictactoe/pulumi'].map(differences)).then((names) =>
  console.log(JSON.stringify([names.flat(), clients])),
);
`;

test('from npm pack', TIMEOUT, async () => {
  const cwd = await projectWith(tarball);
  const write = (file: string, content: string) => writeFileSync(join(cwd, file), content);
  const node = (...args: string[]) => succeed(process.execPath, args, { cwd });
  const compile = (...files: string[]) =>
    node(
      resolve('node_modules/typescript/bin/tsc'),
      ...'--strict --declaration --module nodenext --target es2022 --skipLibCheck'.split(' '),
      ...files,
    );
  expect(existsSync(join(cwd, 'node_modules/@pulumi/pulumi'))).toBe(false);

  write('game.ts', example('authoring', 'game'));
  write('install.ts', example('authoring', 'install'));
  write('wrong.ts', OFF_THE_BOARD);
  write('company.ts', example('installing', 'company'));
  write('greeting.ts', example('add-your-own-kind', 'kind'));
  write('greeter.ts', example('add-your-own-kind', 'install'));
  write('exact.ts', EXACT_TYPES);
  await compile('game.ts', 'install.ts', 'wrong.ts', 'company.ts', 'exact.ts');
  await node('company.js');
  expect(readFileSync(join(cwd, 'dist/company.k8s.yaml'), 'utf8')).toContain('revisionHistoryLimit: 3');
  await node('greeter.js');
  expect(readFileSync(join(cwd, 'dist/greeter.k8s.yaml'), 'utf8')).toMatch(
    /greetings.example.com[^]*--word=Welcome/,
  );
  expect(readFileSync(join(cwd, 'dist/greetings.k8s.yaml'), 'utf8')).toContain('kind: Greeting');
  expect(await node('game.js')).toBe(example('authoring', 'printed'));
  expect(readFileSync(join(cwd, 'dist/games.k8s.yaml'), 'utf8')).toContain('name: friday-p1-turn-2');
  await node('install.js');
  expect(readFileSync(join(cwd, 'dist/platform.k8s.yaml'), 'utf8')).toMatch(
    /kind: Deployment[^]*kind: Grafana/,
  );
  expect(readFileSync(join(cwd, 'dist/crds.k8s.yaml'), 'utf8')).toContain('kind: CustomResourceDefinition');
  expect(await node('-p', "require('cdk8s-tictactoe/dashboard.json').uid")).toBe('tictactoe\n');
  expect(await node('node_modules/.bin/kubectl-tictactoe', '--help')).toContain('Examples:');

  expect(await sourceAfterInit(cwd)).toMatch(/^file:vendor/);

  write('main.ts', "import { Game } from 'cdk8s-tictactoe'; console.log(typeof Game);");
  await node('node_modules/.bin/cdk8s-tictactoe', 'bundle', 'main.ts');
  expect(await node('build/operator.mjs')).toBe('function\n');

  // The optional peers, borrowed from this project to save installing them.
  rmSync(join(cwd, 'node_modules/@pulumi'), { recursive: true, force: true });
  symlinkSync(resolve('node_modules/@pulumi'), join(cwd, 'node_modules/@pulumi'));
  write('stack.ts', example('deploying', 'component'));
  await compile('stack.ts');
  // The project that `cdk8s init` makes resolves modules the old way, which ignores `exports`.
  await compile(
    ...'--noEmit --module commonjs --moduleResolution node10 --ignoreDeprecations 6.0 game.ts stack.ts'.split(
      ' ',
    ),
  );
  write(
    'mocked.js',
    `import * as pulumi from '@pulumi/pulumi';
    await pulumi.runtime.setMocks({ newResource: ({ name, inputs }) => ({ id: name, state: inputs }), call: () => ({}) });
    (await import('./stack.js')).boards.apply((boards) => console.log(boards.friday[1]));`,
  );
  expect(await node('mocked.js')).toContain('| O |');
  expect(JSON.parse(await node('--input-type=commonjs', '-e', ONE_COPY))).toEqual([[], []]);
});

test('from a git URL, it has the same files', TIMEOUT, async () => {
  const repository = await copyProject({ withModules: false });
  const identity = '-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false';
  await succeed('sh', ['-ec', `git init; git add .; git ${identity} commit -m Release`], { cwd: repository });
  const cwd = await projectWith(`git+file://${repository}`);

  await succeed('tar', ['-xzf', tarball], { cwd });
  await succeed('diff', ['-rq', '-x', 'node_modules', 'package', 'node_modules/cdk8s-tictactoe'], { cwd });
  expect(await sourceAfterInit(cwd)).toMatch(/^git\+file:.*#\w{40}$/);
});

test('publint and attw find nothing wrong', TIMEOUT, async () => {
  expect(await succeed('npx', ['publint', '--strict', tarball])).not.toMatch(/Errors|Warnings/);
  const attw = (...args: string[]) => succeed('npx', ['attw', tarball, '--no-color', ...args]);
  expect(await attw('--entrypoints', '.', './pulumi')).toContain('No problems found');
  await attw('--profile', 'esm-only', '--entrypoints', './operator', './testing');
});

// `cdk8s init` itself downloads the Kubernetes schema, so this fills in its template and runs its other steps.
test('the project from `cdk8s init typescript-app` builds with a Game in it', TIMEOUT, async () => {
  const cwd = scratchFolder();
  const template = (file: string) =>
    readFileSync(join('node_modules/cdk8s-cli/templates/typescript-app', file), 'utf8').replace(
      '{{ $base }}',
      'app',
    );
  for (const file of ['cdk8s.yaml', 'jest.config.js', 'main.test.ts', 'tsconfig.json']) {
    writeFileSync(join(cwd, file), template(file));
  }
  const main = template('main.ts').replace(
    '// define resources here',
    "new Game(this, 'g', { moves: [[1, 1]] });",
  );
  writeFileSync(join(cwd, 'main.ts'), `import { Game } from 'cdk8s-tictactoe';\n${main}`);
  const manifest = JSON.parse(template('package.json'));
  manifest.dependencies = { 'cdk8s-tictactoe': tarball };
  // This project's copy serves, through PATH.
  delete manifest.devDependencies['cdk8s-cli'];
  writeFileSync(join(cwd, 'package.json'), JSON.stringify(manifest));

  const PATH = [resolve('node_modules/.bin'), process.env.PATH].join(delimiter);
  const npm = (...args: string[]) =>
    succeed('npm', args, { cwd, env: { ...process.env, PATH, CDK8S_CHECK_UPGRADE: 'false' } });
  await npm('install', '--prefer-offline', '--no-audit');
  await npm('test', '--', '-u');
  await npm('run', 'build');
  expect(readFileSync(join(cwd, 'dist/app.k8s.yaml'), 'utf8')).toContain('name: g-p1-turn-1');
});
