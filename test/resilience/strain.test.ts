// The order of work and what is read, under load. The benchmark has the times and sizes.
import { afterEach, expect, onTestFinished, test } from 'vitest';
import { useCluster } from '../support/game-cluster.js';
import { GAMES, MOVES, type Table } from '../support/table.js';
import { serveWebhook } from '../support/webhook.js';

const cluster = useCluster();

afterEach(() => cluster.stopOperators());

const serve = (...tables: Table[]) => ({ args: tables.map(({ namespace }) => `--namespace=${namespace}`) });

async function times(count: number, create: (index: number) => Promise<unknown>) {
  for (let index = 0; index < count; index += 10) {
    await Promise.all([...Array(10).keys()].map((offset) => create(index + offset)));
  }
}

test('a namespace behind a hanging webhook does not hold up another', async () => {
  const [stuck, other] = [await cluster.table(), await cluster.table()];
  await times(40, (index) => stuck.game(`g${index}`));
  let hanging = 0;
  const hang = () => new Promise<object>(() => hanging++);
  onTestFinished(await serveWebhook(cluster.plane, stuck.namespace, ['tictactoes'], ['UPDATE'], hang));
  const { proxy } = await cluster.operator(serve(stuck, other));
  await expect.poll(() => hanging).toBeGreaterThanOrEqual(12);

  await other.game('g');
  await other.waitForReason(GAMES, 'g', 'Reconciled');
  // No worker had to be freed first: none of the hanging writes had been answered.
  const failed = proxy.exchanges.filter(({ status }) => status === 500);
  const served = proxy.exchanges.find(
    ({ isWrite, path }) => isWrite && path.includes(`/${other.namespace}/`),
  );
  expect(failed.filter(({ at }) => at + 10_000 < served.at)).toEqual([]);
  expect(proxy.exchanges.filter(({ isWrite, at }) => isWrite && at < served.at)).toHaveLength(12);
});

test('a new game goes ahead of a backlog in its own namespace', async () => {
  const table = await cluster.table();
  await times(400, (index) => table.game(`old-${index}`, { bot: { seed: 1 } }));
  let open;
  const gate = new Promise((resolve) => (open = resolve));
  const operator = await cluster.operator({
    ...serve(table),
    fault: ({ isWrite }) => isWrite && { afterwards: () => gate },
  });
  await table.game('zz-new', { bot: { seed: 1 } });
  await expect.poll(() => operator.metrics('workqueue_adds_total')).toEqual([401]);
  open();
  await table.waitForReason(GAMES, 'zz-new', 'Reconciled');
  expect(operator.proxy.writesIn(table.namespace).indexOf('PATCH tictactoes/zz-new/status')).toBeLessThan(40);
});

test('large objects are listed in smaller pages, and their annotations stay on them', async () => {
  const table = await cluster.table();
  const annotations = { note: 'x'.repeat(200_000) };
  await times(30, (index) => table.move('none', `m${index}`, [0, 0], {}, { annotations }));
  const operator = await cluster.operator(serve(table));
  await expect
    .poll(() => operator.metrics('tictactoe_moves{state="Processing",reason="GameNotFound"}'))
    .toEqual([30]);
  const limits = operator.proxy.exchanges.flatMap(({ path }) => /\/moves\?limit=(\d+)/.exec(path)?.[1] ?? []);
  expect(Number(limits.at(-1)) * 200_000).toBeLessThan(4 * 2 ** 20);
  expect((await table.get(MOVES, 'm0')).metadata.annotations).toMatchObject(annotations);
});

test('very many namespaces draw a warning that says what they cost', async () => {
  const args = [...Array(100).keys()].map((index) => `--namespace=team-${index}`);
  const operator = await cluster.operator({ args, server: cluster.plane.server });
  expect(operator.logLines().filter(({ level }) => level === 'warn')).toMatchObject([
    { msg: expect.stringMatching(/100 namespaces takes 200 watches.*MiB/) },
  ]);
});
