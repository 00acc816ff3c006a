// Stacks for pull requests, side by side in one cluster. Each test builds on the last.
import { beforeAll, expect, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { example } from '../support/docs.js';
import { after } from '../support/games.js';
import { manifestsIn } from '../support/manifests.js';
import { GAMES } from '../support/table.js';
import { kubeconfigFor } from './kubeconfigs.js';
import { DESTROY, Project, UP } from './project.js';
import { useClusterWithPods } from './stand-ins/kubelet.js';

const cluster = useClusterWithPods();
let project: Project;

const MOVE_CRD = 'moves.earayu.github.io.earayu.github.io';
const names = async (what: string) =>
  (await cluster.kubectl(`get ${what} -o name`)).split('\n').filter(Boolean);
const crdVersions = () => cluster.kubectl('get crd -o jsonpath={.items[*].metadata.resourceVersion}');

beforeAll(async () => {
  project = await Project.clone(kubeconfigFor({ 'kind-tictactoe': cluster }));
});

test('a preview stack creates the CRDs that are missing, and leaves one that differs as it is', async () => {
  const crd = manifestsIn('dist/crds').find(({ metadata }) => metadata.name === MOVE_CRD);
  crd.spec.names.shortNames = ['theirs'];
  await cluster.kubectl('create -f -', crd);
  await cluster.kubectl(`wait --for=condition=Established crd/${MOVE_CRD}`);
  const before = await cluster.kubectl(`get crd ${MOVE_CRD} -o json --show-managed-fields`);

  await project.shell(example('deploying', 'preview'));
  expect(await names('crd')).toHaveLength(4);
  expect(await cluster.kubectl(`get crd ${MOVE_CRD} -o json --show-managed-fields`)).toBe(before);
  expect(await cluster.tableIn('tictactoe-pr-123').board('sample')).toEqual(after(4));
  expect(await project.preview()).toEqual([]);
});

test('a second one runs beside it with all its samples, in a namespace that was there before', async () => {
  const versions = await crdVersions();
  await cluster.kubectl('create namespace tictactoe-pr-124');
  await project.init('pr-124', { environment: 'dev', image: 'tictactoe-operator:0.1.0' });
  await project.pulumi(UP);
  expect(await crdVersions()).toBe(versions);

  for (const namespace of ['tictactoe-pr-123', 'tictactoe-pr-124']) {
    const table = cluster.tableIn(namespace);
    await table.expectSettled('sample', after(4));
    // The Service would be refused if the two Grafanas asked for one node port.
    await expect.poll(() => table.names(kinds.Service)).toContain('dashboards');
  }
  expect(
    (await names('clusterroles,clusterrolebindings')).filter((name) => name.includes('tictactoe')),
  ).toEqual([]);
});

test('a branch that changes a CRD does not change it in the cluster, even where its stack created it', async () => {
  const undo = project.edit('apis/tictactoe.ts', (text) => text.replace("'ttt'", "'oxo'"));
  expect((await project.preview('--stack=pr-123')).filter((step) => step.includes('github.io'))).toEqual([]);
  undo();
});

test('destroy leaves the CRDs, and deletes a Namespace only if the stack made it', async () => {
  const versions = await crdVersions();
  await Promise.all(['pr-123', 'pr-124'].map((stack) => project.pulumi(`${DESTROY} --stack=${stack}`)));
  expect((await names('namespaces')).filter((name) => name.includes('tictactoe'))).toEqual([
    'namespace/tictactoe-pr-124',
  ]);
  expect(await cluster.tableIn('tictactoe-pr-124').names(GAMES)).toEqual([]);
  await expect.poll(() => names('all,roles,rolebindings,configmaps,leases -n tictactoe-pr-124')).toEqual([]);
  expect(await crdVersions()).toBe(versions);
});
