// This project's own controllers under the fault explorer. EXPLORE_SECONDS and EXPLORE_SEEDS=1,2 change the runs.
import { Duration } from 'cdk8s';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { GrafanaKind } from '../../apis/grafana.js';
import { MyProxyKind } from '../../apis/myproxy.js';
import { operator } from '../../operator/operator.js';
import { type TestCluster, startCluster } from '../../toolkit/testing/index.js';
import { LINE, SEEDED, after } from '../support/games.js';
import { GAMES, MOVES, rowsOf } from '../support/table.js';

const { EXPLORE_SECONDS, EXPLORE_SEEDS = '1' } = process.env;
const timeLimit = Duration.seconds(Number(EXPLORE_SECONDS ?? 10));

let cluster: TestCluster;

beforeAll(async () => {
  cluster = await startCluster({ operator, enable: ['grafana', 'myproxy'] });
});

afterAll(() => cluster?.stop());

describe.each(EXPLORE_SEEDS.split(',').map(Number))('with the seed %i', (seed) => {
  test('a move and its reply', async () => {
    const [row, column] = LINE[0];
    const { survived, untried } = await cluster.explore({
      steps: {
        start: (run) => run.create(GAMES, { metadata: { name: 'g' }, spec: SEEDED }),
        move: (run) =>
          run.create(MOVES, { metadata: { name: 'm' }, spec: { ticTacToeName: 'g', row, column } }),
        look: async (run) => expect(rowsOf(await run.get(GAMES, 'g'))).toEqual(after(1)),
      },
      strict: true,
      seed,
      timeLimit,
    });
    expect(survived).not.toEqual([]);
    expect([...survived, ...untried].filter((fault) => /write \d in move/.test(fault))).toHaveLength(5 * 6);
  });

  test.each([
    ['Grafana', GrafanaKind, { nodeport: 30333 }, { prometheusUrl: 'http://prometheus:9090' }],
    ['MyProxy', MyProxyKind, { replicas: 1 }, { name: 'renamed', replicas: 2 }],
  ])('%s is created and edited', async (_, kind, spec, edit) => {
    const { survived } = await cluster.explore({
      steps: {
        async create(run) {
          await run.markPodsReady();
          await run.create(kind, { metadata: { name: 'a' }, spec });
          await run.waitForReady(kind, 'a');
        },
        edit: (run) => run.patch(kind, 'a', { spec: edit }),
      },
      strict: true,
      seed,
      timeLimit,
    });
    expect(survived).not.toEqual([]);
  });
});
