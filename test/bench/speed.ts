// Latency, writes, burst rate and memory, with 2,000 games.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { build } from 'esbuild';
import type { ControlPlane } from '../../toolkit/testing/control-plane.js';
import { operatorOptions } from '../../toolkit/bundle/options.js';
import { Arena, inLanes, median, timed } from './arena.js';
import { bareClient, floorMove } from './floor.js';
import { report } from './report.js';

const WARM_UP = 100;
const SAMPLES = 300;

/** The burst takes turns with the bare client too, this many Moves at a time. */
const BURST_TURN = 200;

export async function measureSpeed(plane: ControlPlane) {
  const arena = await Arena.create(plane, 'speed', 2000);
  const floor = await Arena.create(plane, 'floor', 2000);
  const take = ({ games }: Arena, from: number, count: number) => games.slice(from, from + count);
  await arena.start();
  // The floor is watched too, so that both sides pay for the same observer.
  await Promise.all([arena.watchVerdicts(), floor.watchVerdicts()]);
  await arena.play(take(arena, 1999, 1), 0);
  const get = async (object: string) =>
    JSON.parse(await plane.kubectl(['get', object, '-n', 'speed', '-o', 'json']));
  const model = {
    game: await get('ttt/game-1999'),
    move: await get('move/game-1999-0'),
    reply: await get('move/game-1999-bot-move-0-2'),
  };
  const asOperator = bareClient(plane, await plane.tokenFor('tictactoe-dev', 'tictactoe-operator'));
  const bareMove = floorMove(floor.send, asOperator, floor.namespace, model);

  /** The operator and the floor take turns, so that a noisy moment slows both. */
  const latencies = async (from: number) => {
    const [ours, bare] = [[], []];
    for (let index = from; index < from + WARM_UP + SAMPLES; index++) {
      ours.push(await timed(() => arena.play(take(arena, index, 1), 0)));
      await sleep(5);
      bare.push(await timed(() => bareMove(floor.games[index])));
      await sleep(5);
    }
    return [ours, bare].map((all) => median(all.slice(WARM_UP)));
  };

  const writesBefore = await arena.writes();
  const [latency, floorLatency] = await latencies(0);
  report('Move created to Processed, median', latency, 'ms');
  report('  the floor', floorLatency, 'ms');
  report('  ratio to the floor', latency / floorLatency, 'x', { atMost: 1.5 });
  report('Writes per move with a reply', ((await arena.writes()) - writesBefore) / (WARM_UP + SAMPLES), '', {
    atMost: 5,
  });

  const cpuBefore = await arena.cpuSeconds();
  let [burst, bareBurst] = [0, 0];
  for (let from = 400; from < 1400; from += BURST_TURN) {
    burst += await timed(() => arena.play(take(arena, from, BURST_TURN), 0));
    bareBurst += await timed(() => inLanes(take(floor, from, BURST_TURN), bareMove));
  }
  const cpuPerMove = (await arena.cpuSeconds()) - cpuBefore;
  report('Burst of 1,000 Moves', 1e6 / burst, 'moves/s');
  report('  a bare client', 1e6 / bareBurst, 'moves/s');
  report('  share of its rate', (100 * bareBurst) / burst, '%', { atLeast: 80 });
  report("  the operator's CPU per move", cpuPerMove, 'ms');
  report('Peak RSS through all of that, 2,000 games', arena.peakMiB(), 'MiB', { atMost: 128 });
  await arena.stop();

  const stock = join(plane.folder, 'stock-operator.mjs');
  await build(operatorOptions('test/bench/stock-operator.ts', stock));
  await arena.start(stock);
  await arena.watchVerdicts();
  const [stockLatency, laterFloor] = await latencies(1400);
  report('The same reconciler on stock client-node requests, median', stockLatency, 'ms');
  // Each against the floor of its own minute.
  report('  ours is faster by', stockLatency / laterFloor / (latency / floorLatency), 'x', { atLeast: 2 });
  await arena.stop();

  await arena.start();
  const cpuAtRest = await arena.cpuSeconds();
  await sleep(10_000);
  report('Writes after a restart and 10 s of rest', await arena.writes(), '', { atMost: 0 });
  report('CPU at rest', ((await arena.cpuSeconds()) - cpuAtRest) * 100, 'millicores');
  await Promise.all([arena.stop(), floor.stop()]);
}
