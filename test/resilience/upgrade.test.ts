// An earlier release's own operator, CRDs and roles store objects, which today's then take over.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { useEmptyCluster } from '../support/game-cluster.js';
import { LINE, SEEDED, after } from '../support/games.js';
import { RELEASES, checkOutRelease } from '../support/last-release.js';
import { succeed } from '../support/run.js';
import { GAMES, GRAFANAS, MOVES, PROXIES } from '../support/table.js';

describe.each(RELEASES)('from %s', (commit) => {
  const cluster = useEmptyCluster();

  async function install(folder: string) {
    await cluster.kubectl(['apply', '-k', join(folder, 'dist/crds')]);
    await cluster.plane.untilCrdsAreServed();
    await cluster.kubectl(['apply', '-k', join(folder, 'dist/dev/operator')]);
  }

  test("games are not written to, children keep their identity, and Grafana's pod goes on running", async () => {
    const released = await checkOutRelease(commit);
    await succeed(process.execPath, ['--import', 'tsx', 'scripts/bundle.ts'], { cwd: released });
    await install(released);
    await cluster.operator({ bundle: join(released, 'build/operator.mjs') });
    const table = await cluster.table();
    await table.game('g', SEEDED);
    await table.game('unseeded', { firstPlayer: 2 });
    await table.play('g', 'm1', LINE[0]);
    await table.play('g', 'refused', LINE[0], {}, 'CellTaken');
    await table.play('g', 'waiting', LINE[2], { turn: 3 }, 'WaitingForTurn');
    await table.create(GRAFANAS, { metadata: { name: 'dash' }, spec: { nodeport: 31000 } });
    await table.create(PROXIES, { metadata: { name: 'p' }, spec: { replicas: 0 } });
    await table.waitForReason(PROXIES, 'p', 'Available');
    await expect.poll(() => table.names(kinds.Pod)).toHaveLength(1);
    await table.setPodReady((await table.names(kinds.Pod))[0]);
    await table.waitForReason(GRAFANAS, 'dash', 'Available');
    await cluster.stopOperators();

    const stored = async () => ({
      games: [await table.list(GAMES), await table.list(MOVES)],
      children: (
        await Promise.all([kinds.Deployment, kinds.Service, kinds.Secret].map((kind) => table.list(kind)))
      )
        .flat()
        .map(({ metadata: { uid, labels, ownerReferences }, spec, data }) => [
          uid,
          labels,
          ownerReferences,
          spec?.selector,
          data,
        ]),
      grafanaPod: (await table.get(kinds.Deployment, 'dash')).spec.template,
    });
    const before = await stored();
    await install(process.cwd());
    const operator = await cluster.operator();
    await expect.poll(async () => (await table.get(PROXIES, 'p')).status.replicas).toBe(0);
    await cluster.rest(operator);
    expect(await stored()).toEqual(before);

    await table.play('g', 'm2', LINE[1]);
    await table.expectSettled('g', after(3));
    await table.waitForReason(GRAFANAS, 'dash', 'Available');
  });
});
