// One stack, used by several people with kubeconfigs of their own, beside a cluster that it must never touch.
// Each test builds on the last.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { findTarget } from '../../toolkit/stack/cluster.js';
import { useEmptyCluster } from '../support/game-cluster.js';
import { kubeconfigFor } from './kubeconfigs.js';
import { DESTROY, Project, REFRESH, UP } from './project.js';
import { useClusterWithPods } from './stand-ins/kubelet.js';

const ours = useClusterWithPods();
const theirs = useEmptyCluster();
let project: Project, firstKubeconfig: string;

const deployments = (cluster) => cluster.kubectl('get deployments --all-namespaces -o name');

/** With no KUBECONFIG, and these contexts in ~/.kube/config. */
function withUsualKubeconfig(contexts) {
  kubeconfigFor(contexts, { file: join(project.env.HOME, '.kube/config') });
  return project.with({ KUBECONFIG: undefined });
}

beforeAll(async () => {
  firstKubeconfig = kubeconfigFor({ ours, theirs });
  project = await Project.clone(firstKubeconfig);
  await project.init('dev', { image: 'tictactoe-operator:0.1.0', sampleGames: 'false' });
  await project.pulumi(UP);
});

test('the state holds neither the path of the kubeconfig nor its credentials', async () => {
  const state = await project.state();
  expect(state).toContain('"context": "ours"');
  expect(state).not.toContain(firstKubeconfig);
  expect(state).not.toContain(ours.plane.adminToken);
});

test('another file for the same cluster changes nothing', async () => {
  const KUBECONFIG = kubeconfigFor({ ours }, { flatten: true });
  expect(await project.with({ KUBECONFIG }).preview()).toEqual([]);
});

test('another name for the same cluster changes only the providers', async () => {
  const KUBECONFIG = kubeconfigFor({ alias: ours }, { flatten: true });
  expect((await project.with({ KUBECONFIG }).preview()).sort()).toEqual([
    'update cluster',
    'update retained',
  ]);
});

test('KUBECONFIG may be a list, and its paths relative', async () => {
  kubeconfigFor({ ours }, { file: join(project.cwd, 'mine.kubeconfig') });
  const teammate = project.with({ KUBECONFIG: `mine.kubeconfig:${kubeconfigFor({ theirs })}` });
  await teammate.pulumi(REFRESH);
  await teammate.pulumi('config set logLevel debug');
  await teammate.pulumi(UP);
  expect(await ours.kubectl('get deployment tictactoe-operator -n tictactoe-dev -o yaml')).toContain(
    '--log-level=debug',
  );
});

test('a configured context for another cluster is refused by name, as is one that does not exist', async () => {
  const usual = withUsualKubeconfig({ ours, theirs });
  await usual.pulumi('config set context theirs');
  expect(await usual.failure('preview')).toMatch(/context "theirs" .* is not this stack's cluster.*"ours"/);
  await usual.pulumi('config set context typo');
  expect(await usual.failure(UP)).toContain('"typo"');
  await usual.pulumi('config rm context');
});

test('the same name for another cluster is refused', async () => {
  const output = await withUsualKubeconfig({ ours: theirs }).failure(UP);
  expect(output).toContain(`The context "ours" (${theirs.plane.server}) is not this stack's cluster.`);
  expect(output).toContain('they would act on the wrong cluster');
  expect(output).not.toContain('run "pulumi destroy" first');
});

test('the state of the last release, which records no cluster, is refused one without its namespace', async () => {
  const kubeconfig = readFileSync(firstKubeconfig, 'utf8');
  const last = { namespace: 'tictactoe-dev' };
  await expect(findTarget({ context: 'theirs', kubeconfig }, last)).rejects.toThrow(
    /"theirs".*has no namespace tictactoe-dev/,
  );
  expect((await findTarget({ kubeconfig }, last)).cluster).toEqual((await project.outputs()).cluster);
});

test('refresh and destroy use the context that was deployed to, whatever the current one is', async () => {
  const elsewhere = withUsualKubeconfig({ theirs, ours });
  const urns = await project.urns();
  await elsewhere.pulumi(REFRESH);
  expect((await project.urns()).sort()).toEqual(urns.sort());
  await elsewhere.pulumi(DESTROY);
  expect(await deployments(ours)).toBe('');
  expect(await theirs.kubectl('get crd -o name')).toBe('');
});

test("someone who holds the Roles' rights, but not bind or escalate, can preview and deploy", async () => {
  const verbs = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete', 'deletecollection'];
  await ours.kubectl('create namespace team');
  await ours.kubectl('create serviceaccount deployer -n team');
  await ours.kubectl('apply -f -', {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'Role',
    metadata: { name: 'deployer', namespace: 'team' },
    rules: [{ apiGroups: ['*'], resources: ['*'], verbs }],
  });
  await ours.kubectl('create rolebinding deployer --role=deployer --serviceaccount=team:deployer -n team');

  const token = await ours.plane.tokenFor('team', 'deployer');
  const deployer = project.with({ KUBECONFIG: kubeconfigFor({ ours }, { token }) });
  await deployer.init('team', {
    environment: 'staging',
    context: 'ours',
    image: 'tictactoe-operator:0.1.0',
    namespace: 'team',
    createNamespace: 'false',
    ownCrds: 'false',
    sampleGames: 'false',
  });
  await deployer.pulumi('up --yes');
  expect(await deployments(ours)).toContain('tictactoe-operator');
  // The administrator can read the cluster's uid, which the deployer could not record.
  expect(await project.preview()).toEqual([]);
});
