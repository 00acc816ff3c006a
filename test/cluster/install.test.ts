// The three environments as `kubectl apply -k` installs them.
import { afterEach, expect, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { useClusterFromDist } from '../support/game-cluster.js';
import { LINE, after } from '../support/games.js';
import { manifestsIn } from '../support/manifests.js';
import { GRAFANAS, MOVES, PROXIES } from '../support/table.js';

const cluster = useClusterFromDist('dev');

afterEach(() => cluster.stopOperators());

const can = (user: string, action: string) =>
  cluster.kubectl(`auth can-i ${action} --as=${user}`).then(
    () => true,
    () => false,
  );

test.each([
  ['staging', 2],
  ['prod', 2],
  ['dev', 1],
])('%s applies, its pods pass Pod Security, and its games play', async (environment, replicas) => {
  const table = cluster.tableIn(`tictactoe-${environment}`);
  await cluster.kubectl(`apply -k dist/${environment}/operator`);
  await expect.poll(() => table.names(kinds.Pod)).toHaveLength(replicas);
  await expect(cluster.kubectl(`run root --image=x -n ${table.namespace}`)).rejects.toThrow(
    /violates PodSecurity "restricted/,
  );

  await cluster.operator({ environment });
  await cluster.kubectl(`apply -k dist/${environment}/games`);
  await table.expectSettled('sample', after(4));
  await cluster.kubectl(`wait --for=condition=Ready ttt,moves --all -n ${table.namespace}`);
  if (environment === 'dev')
    await expect
      .poll(() => table.names(kinds.Deployment))
      .toEqual(['dashboards', 'proxy', 'tictactoe-operator']);

  // `kubectl diff` fails if applying again would change anything.
  for (const part of ['operator', 'games'])
    expect(await cluster.kubectl(`diff -k dist/${environment}/${part}`)).toBe('');
});

test('staging has no rights outside its namespace, and prod none over workloads', async () => {
  const account = (environment: string) =>
    `system:serviceaccount:tictactoe-${environment}:tictactoe-operator`;
  expect(await can(account('staging'), 'list moves -n tictactoe-staging')).toBe(true);
  expect(await can(account('staging'), 'list moves -n default')).toBe(false);
  expect(await can(account('prod'), 'list moves -n default')).toBe(true);
  for (const action of ['list secrets', 'create deployments', 'update leases', 'delete tictactoes']) {
    expect(await can(account('prod'), `${action} -n default`)).toBe(false);
  }
});

test('whoever may edit can play, whoever may view can watch, and neither can write a status', async () => {
  for (const role of ['edit', 'view'])
    await cluster.kubectl(`create rolebinding ${role} --clusterrole=${role} --user=${role}`);
  await expect.poll(() => can('edit', 'create moves')).toBe(true);
  await expect.poll(() => can('view', 'watch tictactoes')).toBe(true);
  expect(await can('view', 'create moves')).toBe(false);
  expect(await can('edit', 'patch tictactoes --subresource=status')).toBe(false);
});

test('the operator uses every right that it is granted', async () => {
  const { proxy } = await cluster.operator();
  const table = await cluster.table();
  await table.game('g');
  await table.play('g', 'm', LINE[0]);
  await table.play('g', 'refused', LINE[0], {}, 'CellTaken');
  await table.delete(MOVES, 'm');
  await table.create(GRAFANAS, { metadata: { name: 'g' }, spec: { nodeport: 31000 } });
  await table.create(PROXIES, { metadata: { name: 'p' } });
  await expect.poll(() => table.names(kinds.Service)).toEqual(['g']);
  // A new owner's children are made without a read, but a lost child is looked for first.
  await cluster.kubectl(`delete service/g configmap/g-provisioning --wait=false -n ${table.namespace}`);
  await table.waitForReason(PROXIES, 'p', 'Progressing');
  await table.patch(PROXIES, 'p', { spec: { name: 'q' } });

  const granted = manifestsIn('dist/dev/operator')
    .filter(({ kind, metadata }) => kind.endsWith('Role') && !/player|viewer/.test(metadata.name))
    .flatMap(({ rules }) =>
      rules.flatMap(({ verbs, resources }) => verbs.map((verb) => `${verb} ${resources}`)),
    );
  const unused = () => {
    const used = proxy.exchanges.flatMap(({ method, path, isWatch, status }) => {
      const [plural, name, subresource] = path
        .replace(/^\/(api|apis\/[^/]+)\/[^/]+\/(namespaces\/[^/]+\/)?|\?.*/g, '')
        .split('/');
      const read = isWatch ? 'watch' : name ? 'get' : 'list';
      const verb = { GET: read, POST: 'create', PUT: 'update', PATCH: 'patch', DELETE: 'delete' }[method];
      return [
        `${verb} ${plural}${subresource ? `/${subresource}` : ''}`,
        status === 201 && `create ${plural}`,
      ];
    });
    return granted.filter((right) => !used.includes(right)).sort();
  };
  await cluster.kubectl('delete lease tictactoe-operator -n tictactoe-dev');
  // No request shows these: the API server asks for them when an owner reference is set or restored.
  await expect
    .poll(unused)
    .toEqual([
      'delete configmaps',
      'delete secrets',
      'delete services',
      'update grafana/finalizers',
      'update myproxies/finalizers',
      'update tictactoes/finalizers',
    ]);
});
