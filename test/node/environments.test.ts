// `pulumi up` of each environment, with the operator as real Pods. Each test builds on the last.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, beforeEach, describe, expect, onTestFailed, test } from 'vitest';
import { DEFAULT_IMAGE } from '../../constructs/operator.js';
import { DEFAULT_RUNTIME_IMAGE } from '../../toolkit/install/bundle.js';
import { ClusterAccess } from '../../toolkit/testing/cluster-access.js';
import { testNamespace } from '../../toolkit/testing/test-namespace.js';
import { kinds } from '../../toolkit/index.js';
import { DESTROY, Project, UP } from '../pulumi/project.js';
import { LINE, SEEDED, after } from '../support/games.js';
import { run, succeed } from '../support/run.js';
import { PROXIES, type Table, WAIT_MS, tableOf } from '../support/table.js';
import { KUBECONFIG } from './settings.js';

const access = new ClusterAccess(KUBECONFIG, WAIT_MS);
const WITH_IMAGE = { context: 'node', image: DEFAULT_IMAGE };
let project: Project;

const kubectl = (line: string) => succeed('kubectl', line.split(' '));
const namesOf = (objects) => objects.map(({ metadata }) => metadata.name);

const containerOf = ({ status }) => status.containerStatuses[0].containerID.replace('containerd://', '');

/** The user of a container's first process, as the kernel has it. */
async function uidOf(container: string) {
  const [, pid] = new RegExp(`^${container} +(\\d+)`, 'm').exec(await succeed('ctr', ['tasks', 'list']));
  return Number(/^Uid:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
}

async function operatorPods(table: Table) {
  return (await table.list(kinds.Pod)).filter(
    ({ metadata }) => metadata.name.startsWith('tictactoe-operator') && !metadata.deletionTimestamp,
  );
}

/** The pod that holds the Lease. */
async function leader(table: Table) {
  const holder = await kubectl(
    `get lease tictactoe-operator -n ${table.namespace} -o jsonpath={.spec.holderIdentity}`,
  );
  return (await operatorPods(table)).find(({ metadata }) => holder.startsWith(metadata.name));
}

/** Deploys a new stack, and checks its pods and its games. */
async function deploy(stack: string, config: Record<string, string>, images: string[]) {
  await project.init(stack, config);
  await project.pulumi(UP);
  const { namespace, boards } = await project.outputs();
  const table = tableOf(testNamespace(access, namespace));
  const pods = await operatorPods(table);
  expect(
    pods.map(({ spec, status }) => [
      spec.containers[0].image,
      status.phase,
      status.containerStatuses[0].restartCount,
    ]),
  ).toEqual(images.map((image) => [image, 'Running', 0]));
  expect(boards.sample).toEqual(after(4));
  for (const [game, board] of Object.entries(boards)) await table.expectSettled(game, board);
  return table;
}

/** Plays one whole game after another until the disturbance is over, and checks that no move is lost or doubled. */
async function playThrough(table: Table, name: string, disturbance: () => Promise<unknown>) {
  let isOver = false;
  const play = async () => {
    for (let round = 1, isLast = false; !isLast; round++) {
      isLast = isOver;
      const game = `${name}-${round}`;
      await table.game(game, SEEDED);
      for (const [turn, cell] of LINE.entries()) {
        await table.play(game, `${game}-${turn}`, cell);
        await sleep(250);
      }
      await table.expectSettled(game, after(LINE.length));
    }
  };
  await Promise.all([play(), disturbance().finally(() => (isOver = true))]);
}

async function expectPages(table: Table) {
  await expect
    .poll(async () => (await table.get(PROXIES, 'proxy')).status.conditions)
    .toContainEqual(expect.objectContaining({ type: 'Ready', status: 'True' }));
  const { pod_names } = (await table.get(PROXIES, 'proxy')).status;
  expect(pod_names).toHaveLength(2);
  for (const name of pod_names) {
    const { podIP } = (await table.get(kinds.Pod, name)).status;
    expect(await (await fetch(`http://${podIP}:8080/`)).text()).toContain('Welcome to nginx');
  }
}

beforeAll(async () => {
  project = await Project.clone(KUBECONFIG);
});

beforeEach(() =>
  onTestFailed(async () => {
    const script = 'kubectl get pods -A; kubectl events -A --types=Warning | tail -20';
    console.error((await run('sh', ['-c', script])).stdout);
  }),
);

describe('dev', () => {
  let table: Table;

  test('plays from a clone, with no image of ours', async () => {
    table = await deploy('dev', {}, [DEFAULT_RUNTIME_IMAGE]);
  });

  test('a MyProxy serves a page', () => expectPages(table));

  test('a change of code rolls the pod during play, and the old bundle goes', async () => {
    const bundles = async () =>
      (await table.names(kinds.ConfigMap)).filter((name) => name.startsWith('tictactoe-operator'));
    const [old] = await bundles();
    project.edit('operator/main.ts', (text) => `console.log('a new build');\n${text.replace(/^#!.*/, '')}`);
    await playThrough(table, 'rollout', () => project.pulumi(UP));

    const [pod] = namesOf(await operatorPods(table));
    expect(await kubectl(`logs ${pod} -n ${table.namespace}`)).toContain('a new build');
    expect(await bundles()).toEqual([expect.not.stringContaining(old)]);
  });

  test('destroy ends its pods', async () => {
    await project.pulumi(DESTROY);
    await expect.poll(() => table.names(kinds.Pod)).toEqual([]);
  });
});

describe('staging', () => {
  let table: Table;

  test('plays from the image that buildah made, under Roles alone', async () => {
    table = await deploy('staging', WITH_IMAGE, [DEFAULT_IMAGE, DEFAULT_IMAGE]);
  });

  test('the standby takes over from a leader that freezes during play', async () => {
    const lost = await leader(table);
    const standby = namesOf(await operatorPods(table)).find((name) => name !== lost.metadata.name);
    const container = containerOf(lost);
    await playThrough(table, 'failover', async () => {
      await succeed('ctr', ['tasks', 'kill', '--signal=SIGSTOP', container]);
      await expect.poll(async () => (await leader(table))?.metadata.name, { interval: 500 }).toBe(standby);
    });
    await run('ctr', ['tasks', 'kill', '--signal=SIGKILL', container]);
    await project.pulumi(DESTROY);
  });
});

test('with assignedUser, the operator and a MyProxy run as whatever uid the cluster gives them', async () => {
  await kubectl('apply -f test/node/assign-uid.yaml');
  const table = await deploy('pr-7', { environment: 'dev', assignedUser: 'true' }, [DEFAULT_RUNTIME_IMAGE]);
  await expectPages(table);

  const running = (await table.list(kinds.Pod)).filter(({ status }) => status.phase === 'Running');
  const users = await Promise.all(running.map(async (pod) => uidOf(containerOf(pod))));
  expect(users).toEqual([1000680000, 1000680000, 1000680000]);
  await project.pulumi(DESTROY);
  expect(await kubectl('get namespaces -o name')).not.toContain(table.namespace);
});

describe('prod', () => {
  let table: Table;

  test('plays from the image', async () => {
    table = await deploy('prod', WITH_IMAGE, [DEFAULT_IMAGE, DEFAULT_IMAGE]);
  });

  test('both replicas roll during play', async () => {
    const old = namesOf(await operatorPods(table));
    await project.pulumi('config set logLevel debug');
    await playThrough(table, 'rollout', () => project.pulumi(UP));
    expect(namesOf(await operatorPods(table)).filter((name) => !old.includes(name))).toHaveLength(2);
  });
});
