// Other people's admission webhooks, served on loopback.
import { randomUUID } from 'node:crypto';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { BOT_ANNOTATION } from '../../apis/annotations.js';
import { kinds } from '../../toolkit/index.js';
import { objectPath } from '../../toolkit/kinds/resource.js';
import { useCluster } from '../support/game-cluster.js';
import { condition } from '../support/conditions.js';
import { LINE, SEEDED, after } from '../support/games.js';
import { GAMES, MOVES, PROXIES, type Table } from '../support/table.js';
import { patched, serveWebhook } from '../support/webhook.js';

const cluster = useCluster();
let operator;

beforeAll(async () => void (operator = await cluster.operator()));

const addWebhook = async ({ namespace }: Table, resource: string, operations: string[], review) =>
  onTestFinished(await serveWebhook(cluster.plane, namespace, [resource], operations, review));

/** Until a dry run shows that the API server calls the webhook. */
const untilStripping = (table: Table) =>
  expect
    .poll(() =>
      cluster.kubectl(`create -n ${table.namespace} --dry-run=server -o json -f -`, {
        apiVersion: MOVES.apiVersion,
        kind: MOVES.kind,
        metadata: { name: 'probe', annotations: { [BOT_ANNOTATION]: 'stripped' } },
        spec: { ticTacToeName: 'g' },
      }),
    )
    .not.toContain('stripped');

async function expectRest(table: Table) {
  await cluster.rest(operator);
  const writes = operator.proxy.writesIn(table.namespace);
  await cluster.rest(operator);
  expect(operator.proxy.writesIn(table.namespace)).toEqual(writes);
}

test("a webhook that rewrites a child's image and stamps a changing annotation is not fought", async () => {
  const table = await cluster.table();
  await addWebhook(table, 'deployments', ['CREATE', 'UPDATE'], ({ metadata }) =>
    patched(
      { op: 'replace', path: '/spec/template/spec/containers/0/image', value: 'mirror/nginx' },
      { op: 'add', path: '/metadata/annotations', value: { ...metadata.annotations, stamp: randomUUID() } },
    ),
  );
  await expect
    .poll(() =>
      cluster.kubectl(`create deployment probe --image=x -n ${table.namespace} --dry-run=server -o json`),
    )
    .toContain('mirror/nginx');

  await table.create(PROXIES, { metadata: { name: 'p' }, spec: { replicas: 0 } });
  await table.waitForReason(PROXIES, 'p', 'Available');
  await cluster.stopOperators();
  operator = await cluster.operator();
  await expectRest(table);
  expect(operator.proxy.writesIn(table.namespace)).toEqual([]);
  const deployment = await table.get(kinds.Deployment, 'p');
  expect([deployment.metadata.generation, deployment.spec.template.spec.containers[0].image]).toEqual([
    1,
    'mirror/nginx',
  ]);
});

test('a webhook that is broken shows in Ready, and the game goes on once it is mended', async () => {
  const table = await cluster.table();
  let isBroken = true;
  await addWebhook(table, 'moves', ['UPDATE'], () => ({ allowed: true, ...(isBroken && { uid: 'wrong' }) }));
  await table.move('g', 'm', LINE[0]);
  let count = 0;
  await expect
    .poll(() => table.patch(MOVES, 'm', { metadata: { labels: { probe: `${count++}` } } }).catch(String))
    .toMatch(/failed calling webhook/);

  await table.game('g', SEEDED);
  await table.waitForReason(GAMES, 'g', 'WriteRejected');
  expect(condition(await table.get(GAMES, 'g')).message).toContain('policy.example.com');
  isBroken = false;
  await table.expectSettled('g', after(1));
});

test('a webhook that strips the annotations of new Moves leaves one bot Move a turn', async () => {
  const table = await cluster.table();
  await addWebhook(table, 'moves', ['CREATE'], () =>
    patched({ op: 'add', path: '/metadata/annotations', value: {} }),
  );
  await untilStripping(table);
  await table.game('g', SEEDED);
  for (const [index, cell] of LINE.slice(0, 2).entries()) await table.play('g', `m${index}`, cell);
  await table.waitForReason(GAMES, 'g', 'Reconciled');
  await expectRest(table);
  expect(Object.values(await table.verdicts())).toEqual(Array(4).fill('Played'));
});

test("a webhook that never lets the bot's marker stay is reported, and the game still plays and rewinds", async () => {
  const table = await cluster.table();
  await addWebhook(table, 'moves', ['CREATE', 'UPDATE'], ({ metadata }) =>
    patched({
      op: 'add',
      path: '/metadata/annotations',
      value: { ...metadata.annotations, [BOT_ANNOTATION]: undefined },
    }),
  );
  await untilStripping(table);
  await table.game('g', SEEDED);
  await table.play('g', 'm1', LINE[0]);
  expect(condition(await table.get(GAMES, 'g'))).toMatchObject({
    status: 'False',
    message: expect.stringContaining('webhook'),
  });
  await table.play('g', 'm2', LINE[1]);
  expect(await table.names(MOVES)).toHaveLength(4);
  await table.delete(MOVES, 'm2');
  await table.expectSettled('g', after(1));
});

test('a webhook that stamps the time into a status is not fought', async () => {
  const table = await cluster.table();
  let second = 0;
  await addWebhook(table, 'tictactoes/status', ['UPDATE'], () =>
    patched({ op: 'add', path: '/status/conditions/0/message', value: `Seen at ${second++}.` }),
  );
  await table.game('g', SEEDED);
  await expect
    .poll(async () => {
      await table.patch(GAMES, 'g', { spec: { bot: { seed: Date.now() % 1000 } } });
      return second;
    })
    .toBeGreaterThan(0);
  await table.waitForReason(GAMES, 'g', 'Reconciled');
  await expectRest(table);
});

test("a policy that refuses a Move's verdict shows on the game, which then stays as it is", async () => {
  const table = await cluster.table();
  let refusals = 0;
  let isRefusing = true;
  await table.game('g', SEEDED);
  await table.play('g', 'm1', LINE[0]);
  await addWebhook(table, 'moves/status', ['UPDATE'], () => ({ allowed: !(isRefusing && ++refusals) }));
  await expect
    .poll(() =>
      cluster.admin
        .send('PATCH', `${objectPath(MOVES, { namespace: table.namespace, name: 'm1' })}/status?dryRun=All`, {
          status: { turn: 5 },
        })
        .catch(String),
    )
    .toMatch(/denied the request/);
  await table.move('g', 'm2', LINE[1]);
  await table.waitForReason(GAMES, 'g', 'WriteRejected');
  const [game, before] = [await table.get(GAMES, 'g'), refusals];
  await expect.poll(() => refusals).toBeGreaterThan(before + 3);
  expect(await table.get(GAMES, 'g')).toEqual(game);
  isRefusing = false;
  await table.waitForReason(GAMES, 'g', 'Reconciled');
  await table.expectSettled('g', after(2));
});
