import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { after, test } from 'node:test';
import { promisify } from 'node:util';
import { Duration } from 'cdk8s';
import { kinds } from 'cdk8s-tictactoe/operator';
import { type TestNamespace, startCluster } from 'cdk8s-tictactoe/testing';
import { operator } from '../src/operator.js';
import { Replication } from '../src/replicator.js';

const { Deployment, Namespace, Secret } = kinds;
const DIGEST = 'platform.example.com/secret-digest';

const cluster = await startCluster({ operator, timeout: Duration.seconds(45) });
after(() => cluster.stop());

/** Helpers for a Replication of the Secret `login` in `home`. It is named after that, and so are its teams. */
function replicating(home: TestNamespace) {
  const name = home.namespace;
  const at = (team: string, object = 'login') => ({ namespace: `${name}-${team}`, name: object });
  return {
    name,
    at,
    async create() {
      await home.create(Secret, { metadata: { name: 'login' }, stringData: { token: 'one' } });
      const source = { namespace: name, name: 'login' };
      const spec = { source, namespaceSelector: { matchLabels: { copies: name } } };
      await home.create(Replication, { metadata: { name }, spec });
    },
    addTeam: (team: string) =>
      home.create(Namespace, { metadata: { name: `${name}-${team}`, labels: { copies: name } } }),
    dropTeam: (team: string) =>
      home.patch(Namespace, `${name}-${team}`, { metadata: { labels: { copies: null } } }),
    addDeployment: (team: string, app: string, reload = name) =>
      home.create(Deployment, {
        metadata: { ...at(team, app), labels: { 'platform.example.com/reload': reload } },
        spec: {
          replicas: 0,
          selector: { matchLabels: { app } },
          template: { metadata: { labels: { app } }, spec: { containers: [{ name: 'app', image: 'app' }] } },
        },
      }),
    rotate: (token: string) => home.patch(Secret, 'login', { stringData: { token } }),
    waitForToken: (team: string, token: string) =>
      home.waitFor(Secret, at(team), ({ data }) => data?.token === btoa(token)),
    rolledTo: async (team: string, app: string) =>
      (await home.get(Deployment, at(team, app)))?.spec?.template.metadata?.annotations?.[DIGEST],
  };
}

test('a plan against unchanged code has no change', async () => {
  const it = replicating(await cluster.newNamespace());
  await it.addTeam('a');
  await it.addDeployment('a', 'web');
  await it.create();
  await cluster.waitForReady(Replication, it.name);
  const args = ['plan', `--kubeconfig=${cluster.kubeconfig}`];
  assert.match((await promisify(execFile)('cdk8s-tictactoe', args)).stdout, /^No changes/m);
});

test('copies appear, follow their source, stay while it is missing, and go', async () => {
  const home = await cluster.newNamespace();
  const it = replicating(home);
  await it.addTeam('a');
  await it.create();
  await it.waitForToken('a', 'one');
  await it.addTeam('b');
  await it.waitForToken('b', 'one');
  await it.rotate('two');
  for (const team of ['a', 'b']) await it.waitForToken(team, 'two');
  await it.dropTeam('a');
  await cluster.waitForDeletion(Secret, it.at('a'));

  await home.delete(Secret, 'login');
  await cluster.waitForReason(Replication, it.name, 'SourceMissing');
  assert.ok(await cluster.get(Secret, it.at('b')));
  await home.create(Secret, {
    metadata: { name: 'login' },
    type: 'example.com/new',
    stringData: { token: '3' },
  });
  assert.equal((await it.waitForToken('b', '3')).type, 'example.com/new');
  await cluster.delete(Replication, it.name);
  await cluster.waitForDeletion(Secret, it.at('b'));
  assert.ok(await home.get(Secret, 'login'));
});

test("a stranger's Secret is left alone and reported, and holds up no other namespace", async () => {
  const it = replicating(await cluster.newNamespace());
  for (const team of ['a', 'b', 'c']) await it.addTeam(team);
  await cluster.create(Secret, { metadata: it.at('a'), stringData: { token: 'theirs' } });
  await it.addDeployment('a', 'web');
  await it.create();
  const { status } = await cluster.waitForReason(Replication, it.name, 'NameConflict');
  assert.match(status.conditions?.[0]?.message ?? '', new RegExp(`${it.name}-a/login`));
  await it.rotate('two');
  await it.waitForToken('b', 'two');
  await it.dropTeam('c');
  await cluster.waitForDeletion(Secret, it.at('c'));
  await it.waitForToken('a', 'theirs');
  assert.equal(await it.rolledTo('a', 'web'), undefined);
});

test('a labelled Deployment rolls at each change of the data, and at no other time', async () => {
  const it = replicating(await cluster.newNamespace());
  await it.addTeam('a');
  await it.addDeployment('a', 'web');
  await it.addDeployment('a', 'other', 'another-replication');
  await it.create();
  await cluster.waitFor(Deployment, it.at('a', 'web'), ({ metadata }) => metadata.annotations?.[DIGEST]);
  let last = await it.rolledTo('a', 'web');
  assert.equal(last, undefined);
  for (const token of ['two', 'one']) {
    await it.rotate(token);
    await cluster.waitFor(
      Deployment,
      it.at('a', 'web'),
      async () => (await it.rolledTo('a', 'web')) !== last,
    );
    last = await it.rolledTo('a', 'web');
    assert.ok(last);
  }
  await cluster.delete(Replication, it.name);
  await cluster.waitForDeletion(Secret, it.at('a'));
  assert.equal(await it.rolledTo('a', 'web'), last);
  assert.equal(await it.rolledTo('a', 'other'), undefined);
});

const { EXPLORE_SECONDS = '10', EXPLORE_SEEDS = '1' } = process.env;

for (const seed of EXPLORE_SEEDS.split(',').map(Number)) {
  test(`it comes through faults, with the seed ${seed}`, async () => {
    await cluster.explore({
      steps: {
        async create(run) {
          await replicating(run).addTeam('a');
          await replicating(run).addDeployment('a', 'web');
          await replicating(run).create();
        },
        join: (run) => replicating(run).addTeam('b'),
        rotate: (run) => replicating(run).rotate('two'),
        leave: (run) => replicating(run).dropTeam('b'),
      },
      strict: true,
      timeLimit: Duration.seconds(Number(EXPLORE_SECONDS)),
      seed,
    });
  });
}
