import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { after, test } from 'node:test';
import { promisify } from 'node:util';
import { Duration } from 'cdk8s';
import { kinds } from 'cdk8s-tictactoe/operator';
import { startCluster } from 'cdk8s-tictactoe/testing';
import { operator } from '../src/operator.js';
import { Website } from '../src/website.js';

const cluster = await startCluster({ operator });
after(() => cluster.stop());

test('a plan against unchanged code has no change', async () => {
  const run = await cluster.newNamespace();
  await run.markPodsReady();
  await run.create(Website, { metadata: { name: 'blog' }, spec: { html: 'Blog' } });
  await run.waitForReady(Website, 'blog');
  const args = ['plan', `--kubeconfig=${cluster.kubeconfig}`];
  assert.match((await promisify(execFile)('cdk8s-tictactoe', args)).stdout, /^No changes/m);
});

test('a site is ready once its pods are, and its Service selects only those', async () => {
  const run = await cluster.newNamespace();
  await run.create(Website, { metadata: { name: 'blog' }, spec: { html: 'Blog', replicas: 2 } });
  await run.create(Website, { metadata: { name: 'shop' }, spec: { html: 'Shop' } });
  await run.waitForReason(Website, 'blog', 'Progressing');

  await run.markPodsReady();
  const { status } = await run.waitForReady(Website, 'blog');
  await run.waitForReady(Website, 'shop');
  assert.equal(status.url, `http://blog.${run.namespace}.svc`);
  const selector = Object.entries((await run.waitFor(kinds.Service, 'blog')).spec?.selector ?? {});
  const selected = (await run.list(kinds.Pod)).filter(({ metadata }) =>
    selector.every(([label, value]) => metadata.labels?.[label] === value),
  );
  assert.deepEqual(
    selected.map(({ metadata }) => metadata.name.split('-')[0]),
    ['blog', 'blog'],
  );
});

test('its children follow the spec, are repaired, and go with it', async () => {
  const run = await cluster.newNamespace();
  await run.create(Website, { metadata: { name: 'blog' }, spec: { html: 'Old' } });
  await run.patch(Website, 'blog', { spec: { html: 'New' } });
  await run.waitFor(kinds.ConfigMap, 'blog', ({ data }) => data?.['index.html'] === 'New');

  await run.waitFor(kinds.Service, 'blog');
  await run.patch(kinds.Deployment, 'blog', { spec: { replicas: 3 } });
  await run.waitFor(kinds.Deployment, 'blog', ({ spec }) => spec?.replicas === 1);
  await run.delete(kinds.Service, 'blog');
  await run.waitFor(kinds.Service, 'blog');

  await run.delete(Website, 'blog');
  for (const kind of [kinds.ConfigMap, kinds.Deployment, kinds.Service])
    await run.waitForDeletion(kind, 'blog');
});

test('a name that no Service could have is refused at once', async () => {
  await assert.rejects(
    cluster.create(Website, { metadata: { name: 'a.b' }, spec: { html: '' } }),
    /DNS label/,
  );
});

const { EXPLORE_SECONDS = '10', EXPLORE_SEEDS = '1' } = process.env;

for (const seed of EXPLORE_SEEDS.split(',').map(Number)) {
  test(`it comes through faults, with the seed ${seed}`, async () => {
    await cluster.explore({
      steps: {
        async create(run) {
          await run.markPodsReady();
          await run.create(Website, { metadata: { name: 'blog' }, spec: { html: 'Old' } });
        },
        edit: (run) => run.patch(Website, 'blog', { spec: { html: 'New', replicas: 2 } }),
      },
      strict: true,
      timeLimit: Duration.seconds(Number(EXPLORE_SECONDS)),
      seed,
    });
  });
}
