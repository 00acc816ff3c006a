// Writes that someone keeps undoing. The tests mostly wait, so they run side by side.
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { objectPath } from '../../toolkit/kinds/resource.js';
import { useCluster } from '../support/game-cluster.js';
import { condition } from '../support/conditions.js';
import { LINE, SEEDED, after } from '../support/games.js';
import { GAMES, MOVES, PROXIES, type Table } from '../support/table.js';

const cluster = useCluster();

const timeScale = 0.5;

/** A span as the brake has it outside tests, in the milliseconds that it takes here. */
const seconds = (count: number) => count * 1000 * timeScale;

const serve = (table: Table, ...args: string[]) =>
  cluster.operator({ args: [`--namespace=${table.namespace}`, '--enable=myproxy', ...args], timeScale });

/** Repeats the action until the returned function is called. */
function keepDoing(action: () => Promise<unknown>) {
  let isOn = true;
  const loop = (async () => {
    while (isOn)
      await action()
        .catch(() => undefined)
        .then(() => sleep(100));
  })();
  return () => ((isOn = false), loop);
}

/** From 15 s after the first such write, waits for two more and gives the pause between them. */
async function latePause(expect, operator, pattern: RegExp) {
  const late = () => {
    const times = operator.proxy.exchanges
      .filter(
        ({ isWrite, method, path, status }) => isWrite && status < 300 && pattern.test(`${method} ${path}`),
      )
      .map(({ at }) => at);
    return times.filter((at) => at > times[1] + seconds(15));
  };
  await expect.poll(() => late().length, { timeout: 90_000 }).toBeGreaterThanOrEqual(2);
  return late()[1] - late()[0];
}

const readyOf = async (table: Table, kind, name: string) => condition(await table.get(kind, name));

test.concurrent(
  'a rival for a field is named everywhere, and the brake lets go after it has',
  async ({ expect }) => {
    const table = await cluster.table();
    const operator = await serve(table);
    await table.create(PROXIES, { metadata: { name: 'p' }, spec: { replicas: 0 } });
    await expect.poll(() => table.names(kinds.Deployment)).toEqual(['p']);
    const path = objectPath(kinds.Deployment, { namespace: table.namespace, name: 'p' });
    const stop = keepDoing(() =>
      cluster.admin.send('PATCH', `${path}?fieldManager=pauser`, { spec: { paused: true } }),
    );

    expect(await latePause(expect, operator, /deployments/)).toBeGreaterThan(seconds(10));
    const named = expect.stringMatching(/restore spec.paused of the Deployment p.*other writer is "pauser"/);
    expect(await readyOf(table, PROXIES, 'p')).toMatchObject({
      status: 'False',
      reason: 'WriteLoop',
      message: named,
    });
    expect((await table.list(kinds.Event)).filter(({ reason }) => reason === 'WriteLoop')).toMatchObject([
      { message: named },
    ]);
    expect(operator.logLines().filter(({ level }) => level === 'warn')).toMatchObject([{ msg: named }]);
    expect(await operator.metrics('operator_braked_objects')).toEqual([1]);

    await stop();
    await expect
      .poll(async () => (await readyOf(table, PROXIES, 'p')).reason, { timeout: 60_000 })
      .toBe('Available');
    expect((await table.get(kinds.Deployment, 'p')).spec.paused).toBeUndefined();
    expect(await operator.metrics('operator_braked_objects')).toEqual([0]);
  },
);

test.concurrent('two installs with different images both slow down', async ({ expect }) => {
  const table = await cluster.table();
  const installs = [await serve(table, '--myproxy-image=one'), await serve(table, '--myproxy-image=two')];
  await table.create(PROXIES, { metadata: { name: 'p' }, spec: { replicas: 0 } });
  for (const install of installs)
    expect(await latePause(expect, install, /deployments/)).toBeGreaterThan(seconds(10));
  expect(await readyOf(table, PROXIES, 'p')).toMatchObject({
    reason: 'WriteLoop',
    message: expect.stringContaining('another install'),
  });

  const writes = () => installs.flatMap(({ proxy }) => proxy.writesIn(table.namespace)).length;
  const before = writes();
  await sleep(seconds(10));
  expect(writes() - before).toBeLessThanOrEqual(4);
});

test.concurrent(
  "a pruner of the bot's Move slows that write, and a new Move is still played",
  async ({ expect }) => {
    const table = await cluster.table();
    const operator = await serve(table);
    await table.game('g', SEEDED);
    await table.move('g', 'm1', LINE[0]);
    const stop = keepDoing(() => table.delete(MOVES, 'g-bot-move-0-2'));
    expect(await latePause(expect, operator, /^POST .*moves/)).toBeGreaterThan(seconds(10));
    expect((await readyOf(table, GAMES, 'g')).reason).toBe('WriteLoop');
    await stop();
    await table.move('g', 'm2', LINE[1]);
    await expect.poll(() => table.board('g')).toEqual(after(2));
    expect((await readyOf(table, GAMES, 'g')).reason).toBe('Reconciled');
  },
);

test.concurrent(
  'a person who plays and takes back the same move again and again is never slowed',
  async ({ expect }) => {
    const table = await cluster.table();
    // Nothing is waited out here, so the brake has its real spans.
    const operator = await cluster.operator({ args: [`--namespace=${table.namespace}`, '--enable=myproxy'] });
    await table.game('g', SEEDED);
    for (let round = 0; round < 15; round++) {
      await table.move('g', 'm', LINE[0]);
      await expect.poll(() => table.board('g')).toEqual(after(1));
      await table.delete(MOVES, 'm');
      await expect.poll(() => table.board('g')).toEqual(after(0));
    }
    expect(operator.logLines().filter(({ level }) => level !== 'info')).toEqual([]);
  },
);
