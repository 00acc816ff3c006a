// Argo CD's health checks in real Lua 5.1 on real objects, and the examples of docs/gitops.md.
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { useClusterFromDist } from '../support/game-cluster.js';
import { example } from '../support/docs.js';
import { pluginEnvironment } from '../support/plugin.js';
import { scratchFolder, succeed } from '../support/run.js';
import { GAMES, GRAFANAS, MOVES, PROXIES } from '../support/table.js';
import { tool } from '../support/tools.js';

const cluster = useClusterFromDist('dev');

function toLua(value: unknown): string {
  if (typeof value === 'string') return `[==[${value}]==]`;
  if (typeof value !== 'object') return String(value);
  const key = (name: string) => (Array.isArray(value) ? '' : `[ ${toLua(name)} ]=`);
  return `{${Object.entries(value).map(([name, field]) => key(name) + toLua(field))}}`;
}

test('the health checks tell unseen, waiting, refused and ready objects apart', async () => {
  await cluster.kubectl('create namespace argocd');
  await cluster.kubectl('create configmap argocd-cm -n argocd --from-literal=url=kept');
  await succeed('bash', ['-ec', example('gitops', 'health')], {
    env: pluginEnvironment(cluster, cluster.plane.kubeconfig),
  });
  const { data } = JSON.parse(await cluster.kubectl('get configmap argocd-cm -n argocd -o json'));
  expect(data.url).toBe('kept');

  const health = (object) => {
    const script = data[`resource.customizations.health.${object.apiVersion.split('/')[0]}_${object.kind}`];
    // Argo CD withholds most of the standard library.
    const input = `local check = loadstring(${toLua(script)}); setfenv(check, { obj = ${toLua(object)}, ipairs = ipairs })
      local health = check(); io.write(health.status, ": ", health.message)`;
    return succeed(tool('lua', 'lua=5.1.5', []), ['-'], { input });
  };
  const table = await cluster.table();
  const unseen = [
    await table.game('g'),
    await table.create(PROXIES, { metadata: { name: 'p' } }),
    await table.create(GRAFANAS, { metadata: { name: 'f' }, spec: { nodeport: 31000 } }),
  ];
  for (const object of unseen) expect(await health(object)).toBe('Progressing: Waiting for the operator.');

  await cluster.operator();
  await table.play('g', 'played', [1, 1]);
  await table.play('g', 'refused', [1, 1], {}, 'CellTaken');
  await table.play('g', 'early', [1, 1], { turn: 5 }, 'WaitingForTurn');
  await expect.poll(() => table.names(kinds.Pod)).toHaveLength(3);
  for (const name of await table.names(kinds.Pod)) await table.setPodReady(name);
  const expected = [
    [GAMES, 'g', /^Healthy/],
    [MOVES, 'played', /^Healthy/],
    [MOVES, 'refused', /^Degraded: .*is taken/],
    [MOVES, 'early', /^Progressing: .*cannot make this move yet/],
    [PROXIES, 'p', /^Healthy/],
    [GRAFANAS, 'f', /^Healthy: .*31000/],
  ] as const;
  for (const [kind, name, pattern] of expected)
    await expect.poll(async () => health(await table.get(kind, name))).toMatch(pattern);
  expect(await health(await table.patch(MOVES, 'played', { spec: { row: 0 } }))).toMatch(/^Progressing/);
});

test('the overlay sets the image', async () => {
  const folder = scratchFolder();
  const file = join(folder, 'overlays/prod/kustomization.yaml');
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, example('gitops', 'overlay'));
  cpSync('dist', join(folder, 'dist'), { recursive: true });
  expect(await cluster.kubectl(['kustomize', dirname(file)])).toContain(
    'image: registry.example.com/tictactoe-operator:1.2.3',
  );
});

test("the deploying page's kubectl commands install everything", async () => {
  await succeed('bash', ['-ec', example('deploying', 'kubectl')], {
    env: pluginEnvironment(cluster, cluster.plane.kubeconfig),
  });
  expect(await cluster.kubectl('get ttt -n tictactoe-dev -o name')).toContain('/friday');
});

test('the GitHub workflow passes actionlint', async () => {
  expect(await succeed(tool('actionlint', 'actionlint=1.7.12'), ['.github/workflows/ci.yaml'])).toBe('');
});
