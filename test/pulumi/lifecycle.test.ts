// One stack's life through Pulumi.yaml, on a file backend and a real API server. Each test builds on the last.
import { beforeAll, expect, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { example } from '../support/docs.js';
import { LINE, SEEDED, after, predict } from '../support/games.js';
import { manifestsIn } from '../support/manifests.js';
import { GAMES, MOVES, type Table } from '../support/table.js';
import { kubeconfigFor } from './kubeconfigs.js';
import { DESTROY, Project, UP } from './project.js';
import { useClusterWithPods } from './stand-ins/kubelet.js';

const cluster = useClusterWithPods();
let project: Project, table: Table;

const SAMPLES = 'constructs/app/samples.ts';
const friday = (...moves) => predict([[1, 1], [0, 2], ...moves], { bot: { strategy: 'perfect', seed: 7 } });
const FREE_CELL = [...Array(9).keys()]
  .map((square) => [Math.floor(square / 3), square % 3])
  .find(([row, column]) => friday()[row].split('|')[column] === ' - ');

beforeAll(async () => {
  project = await Project.clone(kubeconfigFor({ 'kind-tictactoe': cluster }));
  table = cluster.tableIn('tictactoe-dev');
  await project.shell(example('deploying', 'stack'));
});

test('a preview on an empty cluster shows each object and the bundle, and changes nothing', async () => {
  const objects = ['dist/crds', 'dist/dev/operator', 'dist/dev/games'].flatMap(manifestsIn);
  const creations = (await project.preview()).filter((step) => step.startsWith('create tictactoe/'));
  expect(creations).toHaveLength(objects.length + 1);
  expect(await cluster.kubectl('get crd -o name')).toBe('');
});

test('up returns with the games played, and outputs their boards', async () => {
  expect(await project.shell(example('deploying', 'up'))).toContain(after(4)[2]);
  const { boards } = await project.outputs();
  expect(Object.keys(boards).sort()).toEqual(['duel', 'friday', 'sample']);
  for (const [game, board] of Object.entries(boards)) expect(await table.board(game)).toEqual(board);
  expect(new Set(Object.values(await table.verdicts()))).toEqual(new Set(['Played']));
  expect(await project.preview()).toEqual([]);
});

test('a move that is added, then removed, is one resource each time', async () => {
  const undo = project.edit(SAMPLES, (text) => text.replace('[0, 2],', `[0, 2], [${FREE_CELL}],`));
  expect(await project.preview()).toEqual(['create tictactoe/tictactoe-dev/friday-p1-turn-3']);
  await project.pulumi(UP);
  expect((await project.outputs()).boards.friday).toEqual(friday(FREE_CELL));
  expect(await table.board('friday')).toEqual(friday(FREE_CELL));

  undo();
  expect(await project.preview()).toEqual(['delete tictactoe/tictactoe-dev/friday-p1-turn-3']);
  await project.pulumi(UP);
  expect((await project.outputs()).boards.friday).toEqual(friday());
  await table.expectSettled('friday', friday());
});

test('a refused Move fails up with its reason and holds back the next, until the cause is gone', async () => {
  await table.play('duel', 'by-hand', [2, 2], { player: 1, turn: 2 });
  const undo = project.edit(SAMPLES, (text) => text.replace(/'human',[^]*?\[0, 0\],/, '$& [0, 1], [0, 2],'));
  const output = await project.failure(UP);
  expect(output).toContain('Move duel-p1-turn-2 is refused as TurnTaken.');
  expect(output).not.toMatch(/timed out|node_modules/);
  expect(await table.names(MOVES)).not.toContain('duel-p2-turn-2');
  expect(await project.pulumi('preview')).toMatch(/warning: Move duel-p1-turn-2 is refused/);

  await table.delete(MOVES, 'by-hand');
  await table.waitForReason(MOVES, 'duel-p1-turn-2', 'Played');
  await project.pulumi(UP);
  expect((await table.verdicts())['duel-p2-turn-2']).toBe('Played');
  undo();
});

test('a change of replicas wins over kubectl scale', async () => {
  await cluster.kubectl('scale deployment tictactoe-operator --replicas=0 -n tictactoe-dev');
  await project.pulumi('config set replicas 2');
  await project.pulumi('up --yes');
  expect((await table.get(kinds.Deployment, 'tictactoe-operator')).spec.replicas).toBe(2);
});

test('bad config fails before any change, and names the key', async () => {
  await project.pulumi('config set replicas many');
  expect(await project.failure(UP)).toContain('Bad config "replicas"');
  expect((await table.get(kinds.Deployment, 'tictactoe-operator')).spec.replicas).toBe(2);
  await project.pulumi('config rm replicas');
});

test("destroy keeps the CRDs and other people's games, and the next up works", async () => {
  await table.game('theirs', SEEDED);
  await table.play('theirs', 'theirs-1', LINE[0]);
  await project.pulumi(DESTROY);
  expect(await table.names(GAMES)).toEqual(['theirs']);
  await expect.poll(() => table.names(kinds.Deployment)).toEqual([]);

  await table.move('theirs', 'theirs-2', LINE[1]);
  await project.pulumi(UP);
  expect(await table.board('sample')).toEqual(after(4));
  await table.expectSettled('theirs', after(2));
});
