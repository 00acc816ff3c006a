// `kubectl tictactoe verify`, as someone with the player role, and the recipes of docs/pipelines.md.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Application } from '@kubernetes-models/argo-cd/argoproj.io/v1alpha1';
import { Kustomization } from '@kubernetes-models/flux-cd/kustomize.toolkit.fluxcd.io/v1';
import { Testing } from 'cdk8s';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { Game, type GameProps } from '../../constructs/index.js';
import { useCluster } from '../support/game-cluster.js';
import { example } from '../support/docs.js';
import { FaultProxy } from '../../toolkit/testing/proxy.js';
import { HUMANS, LINE, SEEDED, after } from '../support/games.js';
import { pluginEnvironment, seatPlayer } from '../support/plugin.js';
import { demand } from '../support/policy.js';
import { run, scratchFolder, succeed } from '../support/run.js';
import { GAMES, MOVES } from '../support/table.js';

const cluster = useCluster();

function manifests(props: GameProps, name = 'g') {
  const chart = Testing.chart();
  new Game(chart, name, props);
  return Testing.synth(chart);
}

const upTo = (count: number) => manifests({ ...SEEDED, moves: LINE.slice(0, count) });
const toYaml = (objects: object[]) => objects.map((object) => stringify(object)).join('---\n');
const withSpec = (object, spec: object) => ({ ...object, spec: { ...object.spec, ...spec } });

async function pipeline() {
  const { table, env, tictactoe } = await seatPlayer(cluster);
  const apply = (objects: object[]) =>
    succeed('kubectl', ['apply', '-f', '-'], { env, input: toYaml(objects) });
  const verify = async (objects: object[], flags = '--timeout=1m', extra = {}) => {
    const line = `tictactoe verify -f - -o json ${flags}`.split(' ');
    const { code, stdout, stderr } = await run('kubectl', line, {
      env: { ...env, ...extra },
      input: toYaml(objects),
    });
    const report = JSON.parse(stdout);
    expect(report.exitCode).toBe(code);
    expect(stderr).toBe(report.problems.map(({ message }) => `error: ${message}\n`).join(''));
    return report;
  };
  const leftovers = async () =>
    [...(await table.names(GAMES)), ...(await table.names(MOVES))].filter((name) => name.includes('probe'));
  return { table, env, tictactoe, apply, verify, leftovers };
}

/** An administrator's way to the cluster that shows when `verify` has begun to wait. */
async function observed(namespace: string) {
  const proxy = await FaultProxy.start(cluster.plane);
  onTestFinished(() => proxy.stop());
  const user = { token: cluster.plane.adminToken };
  const env = {
    KUBECONFIG: cluster.plane.writeKubeconfig(`observed-${namespace}`, {
      user,
      namespace,
      server: proxy.server,
    }),
  };
  return { proxy, env, isWaiting: () => expect.poll(() => proxy.openWatches).toBe(2) };
}

const problem = (reason: string, name: unknown, message: RegExp) => ({
  reason,
  name,
  message: expect.stringMatching(message),
});

describe('with the operator running', () => {
  beforeAll(() => cluster.operator().then(() => undefined));

  test("this repository's samples pass, from their folder and from kustomize", async () => {
    const env = pluginEnvironment(cluster, cluster.plane.kubeconfig);
    await cluster.kubectl('apply -k dist/dev/games');
    const since = Math.floor(Date.now() / 1000) - 1000;
    for (const line of [
      'kubectl tictactoe verify -f dist/dev/games',
      'kubectl kustomize dist/dev/games | kubectl tictactoe verify -f -',
    ]) {
      expect(await run('sh', ['-c', `${line} --timeout 1m --since ${since}`], { env })).toEqual({
        code: 0,
        stderr: '',
        stdout: expect.stringMatching(
          /^Delivered after 10\d\d\.\d\d s \(3 games\)\nReady after 10\d\d\.\d\d s \(3 boards as predicted\)\nProbe played in \d\d?\.\d\d s \(tictactoe-dev\)\nPassed\.\n$/,
        ),
      });
    }
  });

  test('it waits for a delivery and for pruning, and probes each namespace', async () => {
    const [first, second] = [await pipeline(), await pipeline()];
    const elsewhere = manifests({
      ...HUMANS,
      moves: [[0, 0]],
      metadata: { namespace: second.table.namespace },
    });
    await first.apply(upTo(3));
    const { proxy, env } = await observed(first.table.namespace);
    const verdict = first.verify([...upTo(2), ...elsewhere], undefined, env);
    await expect.poll(() => proxy.openWatches).toBe(4);
    await second.apply(elsewhere);
    const pruned = Date.now();
    await first.table.delete(MOVES, 'g-p1-turn-3');

    const { result, since, seconds, games } = await verdict;
    expect([result, games[0].expectedBoard, games[0].board]).toEqual(['Passed', after(2), after(2)]);
    expect(Date.parse(since) + seconds.delivery * 1000).toBeGreaterThanOrEqual(pruned);
    expect(seconds.ready).toBeGreaterThanOrEqual(seconds.delivery);
    for (const { table, leftovers } of [first, second]) {
      expect(proxy.writesIn(table.namespace).slice(0, 2)).toEqual(['POST tictactoes', 'POST moves']);
      expect(await leftovers()).toEqual([]);
    }
  });

  test('a missing Move gives the documented report', async () => {
    await cluster.table('games');
    const { verify } = await pipeline();
    const [game, move] = manifests(
      { ...SEEDED, moves: [LINE[0]], metadata: { namespace: 'games' } },
      'lunch',
    );
    await cluster.kubectl('apply -f -', game);
    await cluster.kubectl('wait --for=condition=Ready -f -', game);
    const flags = '--timeout=2s --since=2026-03-01T10:30:00+01:00';
    expect(await verify([game, move], flags, { KUBECONFIG: cluster.plane.kubeconfig })).toEqual(
      JSON.parse(example('pipelines', 'report')),
    );
  });

  test('another spec is not delivered, and a Move that git lacks is drift', async () => {
    const { apply, verify } = await pipeline();
    const [game, first, second] = upTo(2);
    await apply([game, first, second]);
    expect(
      await verify(
        [withSpec(game, { bot: { strategy: 'medium' } }), first, withSpec(second, { row: 1 })],
        '--timeout=2s',
      ),
    ).toMatchObject({
      exitCode: 2,
      problems: [
        problem('Outdated', 'g', /spec\.bot\.seed is 2 in the cluster and unset in the files/),
        problem('Outdated', 'g-p1-turn-2', /spec\.row is 2 in the cluster and 1 in the files/),
      ],
    });
    expect(await verify([game, first], '--timeout=2s')).toMatchObject({
      exitCode: 3,
      problems: [problem('Extra', 'g-p1-turn-2', /not in the files.*kubectl delete move g-p1-turn-2/)],
    });
  });

  test('a refused Move fails at once, although another is still missing', async () => {
    const { apply, verify } = await pipeline();
    const [game, first, second, third] = upTo(3);
    const onTakenCell = withSpec(second, { row: 0, column: 0 });
    await apply([game, first, onTakenCell]);
    expect(await verify([game, first, onTakenCell, third], '--timeout=1h')).toMatchObject({
      exitCode: 3,
      problems: [
        problem('Refused', 'g-p1-turn-2', /CellTaken\. Row 0, column 0 is taken/),
        { reason: 'Missing' },
      ],
    });
  });

  test('a refusal that the rest of the commit lifts is waited out', async () => {
    const { table, apply, verify } = await pipeline();
    const commit = manifests({
      ...HUMANS,
      moves: [
        [0, 0],
        [2, 2],
      ],
    });
    await apply([upTo(0)[0], ...commit.slice(1)]);
    await table.waitForReason(MOVES, 'g-p2-turn-1', 'BotControlled');
    const { env, isWaiting } = await observed(table.namespace);
    const verdict = verify(commit, undefined, env);
    await isWaiting();
    await apply(commit);
    expect((await verdict).result).toBe('Passed');
  });

  test('a game without a seed or numbers need only be Ready, and so do Moves without their game', async () => {
    const { env, tictactoe } = await pipeline();
    await succeed('kubectl', 'apply -f test/objects/game.yaml -f test/objects/move.yaml'.split(' '), { env });
    for (const path of ['test/objects', 'test/objects/move.yaml']) {
      expect(JSON.parse((await tictactoe(`verify -f ${path} -o json --timeout=1m`)).stdout)).toMatchObject({
        result: 'Passed',
        games: [
          {
            expectedBoard: null,
            board: [expect.any(String), expect.stringContaining('O'), expect.any(String)],
          },
        ],
      });
    }
  });

  test('a policy that demands a label turns the probe down until --label gives it', async () => {
    const { table, tictactoe, leftovers } = await pipeline();
    const isLabelled =
      "object.metadata.?labels['cost-centre'].hasValue() || object.metadata.name.contains('-bot-move-')";
    await demand(cluster, table, ['CREATE'], isLabelled, 'Set cost-centre');
    expect(await tictactoe('verify')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/Cannot probe.*Set cost-centre/),
    });
    expect(await tictactoe('verify --label cost-centre=42 --timeout=1m')).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^Probe played in/),
    });
    expect(await leftovers()).toEqual([]);
  });

  test("when the operator's writes are rejected, verify, show, list and move all say so", async () => {
    const { table, tictactoe, leftovers } = await pipeline();
    await demand(cluster, table, ['UPDATE'], "object.kind != 'Move'", 'Moves are frozen');
    await table.move('g', 'm', [1, 1]);
    await table.game('g');
    await table.waitForReason(GAMES, 'g', 'WriteRejected');
    const condition = /Not Ready \(WriteRejected\): .*Moves are frozen/;
    const { stdout } = await tictactoe('show g');
    expect(stdout).toMatch(condition);
    expect(stdout).not.toMatch(/undefined|draw/);
    expect((await tictactoe('list')).stdout).toContain('WriteRejected');
    for (const line of ['verify', 'move g 0 0'])
      expect(await tictactoe(`${line} --timeout=5s`)).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(condition),
      });
    expect(await leftovers()).toEqual([]);
  });

  test('a watch that goes silent or a reply that is lost gives no wrong verdict and leaves no probe', async () => {
    const { table, apply, verify, leftovers } = await pipeline();
    const { proxy, env, isWaiting } = await observed(table.namespace);
    const verdict = verify(upTo(1), '--timeout=10s', env);
    await isWaiting();
    for (const { plural } of [GAMES, MOVES]) proxy.freezeWatches(plural);
    await apply(upTo(1));
    expect((await verdict).result).toBe('Passed');

    proxy.fault = ({ method }) => method === 'POST' && { loseReply: true };
    expect(await verify(upTo(1), undefined, env)).toMatchObject({
      exitCode: 1,
      seconds: { ready: expect.any(Number), probe: null },
    });
    expect(await leftovers()).toEqual([]);
  });

  test('no rights and no games are errors, with a report', async () => {
    const { verify } = await pipeline();
    expect(await verify(upTo(0), '-n default')).toMatchObject({
      exitCode: 1,
      problems: [problem('Failed', null, /player role/)],
    });
    expect(await verify([])).toMatchObject({
      exitCode: 1,
      problems: [problem('Failed', null, /no TicTacToe or Move in standard input/)],
    });
  });

  describe('the recipes', () => {
    /** A clone of a repository with the documented app, which imports this project's sources. */
    async function repository() {
      const { table, env } = await pipeline();
      const [origin, cwd] = [scratchFolder(), scratchFolder()];
      const require = createRequire(import.meta.url);
      const app = example('pipelines', 'app')
        .replace("'cdk8s-tictactoe'", JSON.stringify(resolve('constructs/index.ts')))
        .replace("'cdk8s'", JSON.stringify(require.resolve('cdk8s')))
        .replace("'games'", `'${table.namespace}'`);
      writeFileSync(join(cwd, 'check.mjs'), app);
      const node = `node() { command node --import ${pathToFileURL(require.resolve('tsx'))} "$@"; }`;
      const sh = (script: string) =>
        succeed('bash', ['-ec', `${node}\n${script}`], { cwd, env: { ...env, TMPDIR: process.env.TMPDIR } });
      await sh(`git config --global user.name Test; git config --global user.email test@example.com
        git init --bare -b main ${origin}; git init -b main; git add .; git commit -m App
        git remote add origin ${origin}; git push -u origin main`);
      return { table, origin, sh };
    }

    test('CI', async () => {
      const { table, sh } = await repository();
      expect(await sh(example('pipelines', 'ci'))).toMatch(/\(1 board as predicted\)\n.*\nPassed/);
      expect(await table.names(GAMES)).toEqual([]);
    });

    test('Flux and Argo CD, with kubectl standing in for both', async () => {
      new Kustomization(parse(example('pipelines', 'flux'))).validate();
      new Application(parse(example('pipelines', 'argocd'))).validate();
      const { origin, sh } = await repository();
      const job = sh(example('pipelines', 'gitops'));
      const pull = `git --git-dir=${origin} show main:check/game.k8s.yaml | kubectl apply -f -`;
      await expect.poll(() => sh(pull), { interval: 1000 }).toContain('created');
      expect(await job).toMatch(/\(1 board as predicted\)\n.*\nPassed/);
    });
  });
});

describe('with the operator stopped', () => {
  beforeAll(() => cluster.stopOperators());

  test('a game that the last operator left with a rejected write is not blamed on the cluster', async () => {
    const held = await pipeline();
    await demand(cluster, held.table, ['UPDATE'], "object.kind != 'Move'", 'Moves are frozen');
    await cluster.operator();
    await held.apply(upTo(1));
    await held.table.waitForReason(GAMES, 'g', 'WriteRejected');
    await cluster.stopOperators();
    expect(await held.verify(upTo(1), '--timeout=2s')).toMatchObject({ exitCode: 4 });
  });

  test('a delivery that looks complete fails at the probe, and one that was pruned at its board', async () => {
    const stale = await pipeline();
    await cluster.operator();
    await stale.apply(upTo(2));
    await stale.table.expectSettled('g', after(2));
    await cluster.stopOperators();
    expect(await stale.verify(upTo(2), '--timeout=2s')).toMatchObject({
      exitCode: 4,
      seconds: { ready: expect.any(Number), probe: null },
      problems: [problem('Unanswered', expect.stringMatching(/^verify-probe-/), /no operator has answered/)],
    });
    expect(await stale.leftovers()).toEqual([]);
    await stale.table.delete(MOVES, 'g-p1-turn-2');
    expect(await stale.verify(upTo(1), '--timeout=2s')).toMatchObject({
      exitCode: 4,
      seconds: { delivery: expect.any(Number), ready: null },
      problems: [problem('Unanswered', 'g', /shows O-X\/-X-\/--O where the referee predicts O-X\/---\/---/)],
    });
  });

  test.each([
    ['SIGINT', 130],
    ['SIGTERM', 143],
  ] as const)('%s, sent twice as by a wrapper, removes the probe', async (signal, code) => {
    const { env, leftovers } = await pipeline();
    const verify = spawn('kubectl', 'tictactoe verify --timeout 5m'.split(' '), { env });
    onTestFinished(() => void verify.kill('SIGKILL'));
    await expect.poll(leftovers).toHaveLength(2);
    verify.kill(signal);
    setTimeout(() => verify.kill(signal), 5);
    expect(await once(verify, 'exit')).toEqual([code, null]);
    expect(await leftovers()).toEqual([]);
  });
});
