// The code of docs/recipes.md, built and run. The cluster has no nodes, so the test ends Jobs and binds claims.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { bundleOperator } from '../../toolkit/bundle/bundle.js';
import { kinds } from '../../toolkit/index.js';
import { type TestCluster, startCluster } from '../../toolkit/testing/index.js';
import { compileErrors } from '../support/compile.js';
import { example } from '../support/docs.js';
import { succeed } from '../support/run.js';

const { CronJob, Job, PersistentVolumeClaim: Claim, Pod, Secret, StatefulSet } = kinds;
const MONITOR_CRD = resolve('test/fixtures/service-monitor.yaml');
const recipe = example('recipes', 'store');

// Inside the repository, so that its packages are found.
mkdirSync('build', { recursive: true });
const folder = mkdtempSync(resolve('build/recipe-'));
let [cluster, Store] = [undefined as TestCluster, undefined];

beforeAll(async () => {
  await succeed(
    resolve('node_modules/.bin/cdk8s'),
    ['import', '--language=typescript', '--no-save', MONITOR_CRD],
    { cwd: folder },
  );
  const source = `${recipe.replace('cdk8s-tictactoe/operator', resolve('toolkit/index.js'))}
    import { defineOperator } from '${resolve('toolkit/index.js')}';
    export const operator = defineOperator({ name: 'store-operator', controllers: [stores] });`;
  mkdirSync(join(folder, 'src'));
  writeFileSync(join(folder, 'src/store.ts'), source);
  writeFileSync(join(folder, 'src/main.ts'), "import { operator } from './store.js'; await operator.run();");
  const bundle = join(folder, 'operator.mjs');
  await bundleOperator(join(folder, 'src/main.ts'), bundle);
  const built = await import(join(folder, 'src/store.ts'));
  Store = built.Store;
  cluster = await startCluster({ operator: built.operator, bundle, workloadControllers: true });
});

afterAll(async () => {
  await cluster?.stop();
  rmSync(folder, { recursive: true, force: true });
});

test('it compiles with no cast, and has at most 90 lines', () => {
  expect(compileErrors([recipe.replace('../imports', join(folder, 'imports'))])).toEqual([[]]);
  expect(recipe).not.toMatch(/\w as (?!v from)/);
  expect(recipe.trimEnd().split('\n').length).toBeLessThanOrEqual(90);
});

test('a Store migrates, upgrades, grows, is backed up and monitored, and comes back with its data', async () => {
  const create = (spec = {}) =>
    cluster.create(Store, { metadata: { name: 'shop' }, spec: { image: 'store:1', ...spec } });
  const imageOfPod = async () => (await cluster.get(Pod, 'shop-0')).spec.containers[0].image;
  await cluster.markPodsReady();
  await create();
  await cluster.waitForReason(Store, 'shop', 'Progressing');
  expect(await cluster.list(StatefulSet)).toEqual([]);
  await cluster.finishJob('shop');
  await cluster.waitForReady(Store, 'shop');
  expect((await cluster.get(CronJob, 'shop-backup')).spec.schedule).toBe('0 3 * * *');

  await cluster.patch(Store, 'shop', { spec: { image: 'store:2' } });
  await cluster.waitFor(Job, 'shop', ({ spec }) => spec.template.spec.containers[0].image === 'store:2');
  expect(await imageOfPod()).toBe('store:1');
  await cluster.finishJob('shop');
  await cluster.waitForReady(Store, 'shop');
  expect(await imageOfPod()).toBe('store:2');

  const storageClass = {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name: 'growing' },
  };
  await cluster.kubectl(
    ['apply', '-f-'],
    JSON.stringify({ ...storageClass, provisioner: 'example.com/none', allowVolumeExpansion: true }),
  );
  await cluster.patch(Claim, 'data-shop-0', { spec: { storageClassName: 'growing' } });
  await cluster.patchStatus(Claim, 'data-shop-0', { phase: 'Bound' });
  const pod = await cluster.get(Pod, 'shop-0');
  await cluster.patch(Store, 'shop', { spec: { storage: '2Gi' } });
  await cluster.waitForReady(Store, 'shop');
  const claim = await cluster.get(Claim, 'data-shop-0');
  expect(claim.spec.resources.requests.storage).toBe('2Gi');
  expect((await cluster.get(Pod, 'shop-0')).metadata.uid).toBe(pod.metadata.uid);

  await cluster.kubectl(['apply', '-f', MONITOR_CRD]);
  await expect.poll(() => cluster.kubectl(['get', 'servicemonitors', '-oname'])).toContain('/shop');

  const { data } = await cluster.get(Secret, 'shop');
  await cluster.kubectl(['delete', 'store', 'shop', '--cascade=foreground']);
  await create({ storage: '2Gi' });
  await cluster.finishJob('shop');
  await cluster.waitForReady(Store, 'shop');
  expect((await cluster.get(Secret, 'shop')).data).toEqual(data);
  expect((await cluster.get(Claim, 'data-shop-0')).metadata.uid).toBe(claim.metadata.uid);
});

test('the controller that remembers an id compiles, and an undeclared key does not', () => {
  const good = example('outside-systems', 'remember');
  const [none, errors] = compileErrors([good, good.replace("recall('id')", "recall('name')")]);
  expect([none, errors]).toEqual([[], [expect.stringContaining('"name"')]]);
});
