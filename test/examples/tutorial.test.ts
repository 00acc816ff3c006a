// docs/tutorial.md from top to bottom, in the project that `init` writes. Each test builds on the last.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Admin } from '../../toolkit/testing/admin.js';
import { controlPlaneBinaries } from '../../toolkit/testing/binaries.js';
import { ControlPlane } from '../../toolkit/testing/control-plane.js';
import { ReadyPods } from '../../toolkit/testing/ready-pods.js';
import { pulumiEnvironment } from '../pulumi/toolchain.js';
import { manifestsIn } from '../support/manifests.js';
import { example } from '../support/docs.js';
import { run, scratchFolder, succeed } from '../support/run.js';
import { expectTestsToPass, expectToSynthesize } from './project.js';

const parent = scratchFolder();
const cwd = join(parent, 'notices');
const write = (file: string, content: string) => writeFileSync(join(cwd, file), content);

test('init writes a project that installs, passes its tests and synthesizes', async () => {
  const output = await succeed('bash', ['-ec', example('tutorial', 'init')], { cwd: parent });
  expect(output).toMatch(/came through (\d\d) of \1 faults/);
  await succeed('npm', ['run', 'check'], { cwd });
  await expectToSynthesize(cwd, 'Notice');
});

test('npm start runs it, outlives a mistake, restarts it with a second child, and leaves nothing', async () => {
  // In a process group of its own, which gets the signal as it would from Ctrl-C.
  const npm = spawn('npm', ['start'], { cwd, detached: true });
  const closed = once(npm, 'close');
  const interrupt = () =>
    npm.exitCode === null && npm.signalCode === null && process.kill(-npm.pid, 'SIGINT');
  onTestFinished(() => void interrupt());
  let output = '';
  for (const stream of [npm.stdout, npm.stderr]) stream.on('data', (chunk) => (output += chunk));
  await expect.poll(() => output).toContain('The operator runs');
  const shell = async (command: string) =>
    (await run('sh', ['-ec', `${output.match(/export [A-Z]+=.*/g).join('\n')}\n${command}`], { cwd })).stdout;
  await expect.poll(() => shell('kubectl get -f dist/samples')).toMatch(/sample +True/);

  write('src/controller.ts', 'export const controller = ;');
  await expect.poll(() => output).toContain('Waiting for a change');
  write('src/controller.ts', example('tutorial', 'children'));
  await expect.poll(() => shell('kubectl get secret sample -o jsonpath={.data}')).toContain('"key"');
  write('deploy/cdk8s.ts', readFileSync(join(cwd, 'deploy/cdk8s.ts'), 'utf8').replace('Hello', 'Edited'));
  await expect.poll(() => shell('kubectl get configmap sample -o jsonpath={.data}')).toContain('Edited');

  const kubeconfig = await shell('printf %s "$KUBECONFIG"');
  expect(existsSync(kubeconfig)).toBe(true);
  interrupt();
  await closed;
  expect(existsSync(kubeconfig)).toBe(false);
});

test('a condition', async () => {
  write('src/controller.ts', example('tutorial', 'conditions'));
  write('test/controller.test.ts', example('tutorial', 'unsigned'));
  write('test/operator.test.ts', example('tutorial', 'signed'));
  await expectTestsToPass(cwd);
});

test('the explorer catches the bug as the page shows, and its plan passes after the fix', async () => {
  write('src/kind.ts', example('tutorial', 'kind'));
  write('src/controller.ts', example('tutorial', 'finalizer'));
  write('deploy/install.ts', example('tutorial', 'install'));
  const settings = /settings: .*/.exec(example('tutorial', 'install'))[0];
  write('test/controller.test.ts', example('tutorial', 'unsigned').replace('{})', `{ ${settings} })`));
  write('test/operator.test.ts', example('tutorial', 'explore'));
  const { code, stdout } = await run('npm', ['test'], { cwd });
  expect(code).toBe(1);
  for (const line of example('tutorial', 'failure').split('\n')) expect(stdout).toContain(line);

  const edit = (file: string, old: RegExp, text: string) =>
    write(file, readFileSync(join(cwd, file), 'utf8').replace(old, text));
  edit('src/controller.ts', /const pin = .*\n/g, example('tutorial', 'fix'));
  edit('test/operator.test.ts', /steps: /, `${/replay: .*/.exec(stdout)[0]}, steps: `);
  await succeed('npm', ['run', 'check'], { cwd });
  expect(await expectTestsToPass(cwd)).toContain('came through 1 of 1 faults');
});

test('the call of writeDist in the manual compiles, and writes the objects of prod', async () => {
  write('deploy/cdk8s.ts', example('gitops', 'project').replaceAll('Widget', 'Notice'));
  await succeed('npm', ['run', 'check'], { cwd });
  await succeed('npx', ['cdk8s', 'synth'], { cwd });
  expect(manifestsIn(join(cwd, 'dist/prod/objects'))).toMatchObject([{ kind: 'Notice' }]);
});

test('pulumi up installs it, with a stand-in for the kubelet that runs no container', async () => {
  const plane = await ControlPlane.start(controlPlaneBinaries());
  const pods = new ReadyPods(new Admin(plane.kubeconfig));
  onTestFinished(() => pods.stop().then(() => plane.stop()));
  plane.startControllerManager();
  await pods.mark('notice-operator', true);

  rmSync(join(cwd, 'build'), { recursive: true });
  const env = { ...pulumiEnvironment(scratchFolder()), KUBECONFIG: plane.kubeconfig };
  await succeed('bash', ['-ec', example('tutorial', 'deploy')], { cwd, env });
  expect(await plane.kubectl(['get', 'crd', '-o', 'name'])).toContain('notices.example.com');
  expect(await plane.kubectl(['get', 'pods', '-n', 'notice-operator', '-o', 'yaml'])).toContain(
    '--board-url=http://board.default.svc',
  );
});
