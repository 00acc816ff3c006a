// The Pulumi program under Pulumi's mocks, which stand in for the engine and the provider.
import * as pulumi from '@pulumi/pulumi';
import { expect, test, vi } from 'vitest';
import { Game } from '../../constructs/index.js';
import { Installation } from '../../stacks/index.js';
import { previewNodePort } from '../../stacks/node-port.js';
import { LINE, SEEDED, after } from '../support/games.js';
import { manifestsIn } from '../support/manifests.js';
import { expandArguments } from '../../toolkit/install/arguments.js';
import { example } from '../support/docs.js';

const EXPLICIT = { context: 'somewhere', image: 'tictactoe-operator:0.1.0' };

let registered = [];

// The program looks for its cluster, and must not find the user's.
vi.stubEnv('KUBECONFIG', '/no/such/kubeconfig');
vi.spyOn(console, 'warn').mockImplementation(() => undefined);

async function mockEngine(stack: string) {
  registered = [];
  const newResource = (resource) => {
    registered.push(resource);
    return { id: resource.name, state: resource.inputs };
  };
  await pulumi.runtime.setMocks(
    { newResource, call: () => ({}) },
    'cdk8s-tictactoe',
    stack,
    false,
    'organization',
  );
}

async function deploy(stack: string, config: Record<string, unknown> = {}, secretKeys: string[] = []) {
  await mockEngine(stack);
  const entries = Object.entries(config).map(([key, value]) => [
    key.includes(':') ? key : `cdk8s-tictactoe:${key}`,
    typeof value === 'string' ? value : JSON.stringify(value),
  ]);
  pulumi.runtime.setAllConfig(
    Object.fromEntries(entries),
    secretKeys.map((key) => `cdk8s-tictactoe:${key}`),
  );
  vi.resetModules();
  const program = await import('../../stacks/main.js');
  const boards = await new Promise((resolve) => program.boards.apply(resolve));
  await pulumi.runtime.waitForRPCs();
  const objects = registered.filter(({ type }) => type.startsWith('kubernetes:'));
  return { boards, objects, manifests: objects.map(({ inputs }) => inputs) };
}

const idOf = ({ kind, metadata }) => `${kind} ${metadata.namespace} ${metadata.name}`;

function withoutPulumiAnnotations({ metadata: { annotations = {}, ...metadata }, ...rest }) {
  const others = Object.entries(annotations).filter(([key]) => !key.startsWith('pulumi.com/'));
  return {
    ...rest,
    metadata: { ...metadata, ...(others.length > 0 && { annotations: Object.fromEntries(others) }) },
  };
}

test.each(['dev', 'staging', 'prod'])('%s registers exactly the objects in dist/', async (stack) => {
  const { manifests, boards } = await deploy(stack, EXPLICIT);
  const byId = (all) => Object.fromEntries(all.map((manifest) => [idOf(manifest), manifest]));
  const expected = ['dist/crds', `dist/${stack}/operator`, `dist/${stack}/games`].flatMap(manifestsIn);
  expect(byId(manifests.map(withoutPulumiAnnotations))).toEqual(byId(expected));
  expect(manifests).toHaveLength(expected.length);
  expect(boards.sample).toEqual(after(4));
});

test('the order is CRDs, permissions, operator, games, Moves, and the names in state are stable', async () => {
  const { objects } = await deploy('prod', EXPLICIT);
  const steps = [
    'kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition tictactoe/moves.earayu.github.io.earayu.github.io',
    'kubernetes:rbac.authorization.k8s.io/v1:ClusterRole tictactoe/tictactoe-prod-operator',
    'kubernetes:rbac.authorization.k8s.io/v1:ClusterRoleBinding tictactoe/tictactoe-prod-operator',
    'kubernetes:apps/v1:Deployment tictactoe/tictactoe-prod/tictactoe-operator',
    'kubernetes:earayu.github.io.earayu.github.io/v1alpha1:TicTacToe tictactoe/tictactoe-prod/friday',
    'kubernetes:earayu.github.io.earayu.github.io/v1alpha1:Move tictactoe/tictactoe-prod/friday-p1-turn-1',
    'kubernetes:earayu.github.io.earayu.github.io/v1alpha1:Move tictactoe/tictactoe-prod/friday-p1-turn-2',
  ];
  expect(objects.map(({ type, name }) => `${type} ${name}`).filter((step) => steps.includes(step))).toEqual(
    steps,
  );
  expect(objects.find(({ name }) => name.endsWith('/friday')).inputs.metadata.annotations).toMatchObject({
    'pulumi.com/waitFor': expect.stringMatching(/Ready.*Stalled/),
  });
});

test('every object goes to the configured context, and only CRDs and the Namespace may be adopted', async () => {
  const { objects } = await deploy('staging', { 'kubernetes:context': 'theirs', image: 'i' });
  for (const { provider, inputs } of objects) {
    const { context, upsertExistingObjects } = registered.find(({ name }) =>
      provider.endsWith(`::${name}`),
    ).inputs;
    expect([context, upsertExistingObjects === 'true']).toEqual([
      'theirs',
      /^(CustomResourceDefinition|Namespace)$/.test(inputs.kind),
    ]);
  }
});

test('config overrides the environment', async () => {
  const config = {
    ...EXPLICIT,
    image: 'r/i:2',
    namespace: 'team',
    replicas: 3,
    companions: ['myproxy'],
    sampleGames: false,
    ownCrds: false,
  };
  const { manifests, boards } = await deploy('staging', config);
  const { spec } = manifests.find(({ kind }) => kind === 'Deployment');
  expect(spec).toMatchObject({ replicas: 3, template: { spec: { containers: [{ image: 'r/i:2' }] } } });
  expect(expandArguments(spec.template.spec.containers[0].args, 'team')).toEqual(
    expect.arrayContaining(['--namespace=team', '--enable=myproxy']),
  );
  expect(manifests.filter(({ kind }) => /CustomResource|TicTacToe|Move|MyProxy/.test(kind))).toEqual([]);
  expect(boards).toEqual({});
});

const podOf = (manifests) => manifests.find(({ kind }) => kind === 'Deployment').spec.template.spec;

test('dev with no image runs the current code from a ConfigMap, which comes before the Deployment', async () => {
  const { manifests } = await deploy('dev', { runtimeImage: 'mirror/node:24' });
  const pod = podOf(manifests);
  expect(pod.containers[0].image).toBe('mirror/node:24');
  const [bundle, deployment] = manifests.filter(({ kind }) => kind === 'ConfigMap' || kind === 'Deployment');
  expect([bundle.metadata.name, deployment.kind]).toEqual([pod.volumes[0].configMap.name, 'Deployment']);
});

test("a company's settings reach the pod, and its labels every object of the install", async () => {
  const forPod = {
    imagePullSecrets: [{ name: 'registry' }],
    nodeSelector: { pool: 'tools' },
    tolerations: [{ key: 'tools', operator: 'Exists' }],
    priorityClassName: 'high',
  };
  const { manifests } = await deploy('prod', {
    ...EXPLICIT,
    ...forPod,
    imagePullPolicy: 'Always',
    resources: { limits: { cpu: '1' } },
    labels: { 'cost-centre': '0042' },
    assignedUser: true,
    networkPolicy: { egressPorts: [{ port: 7443 }] },
    sampleGames: false,
  });
  const pod = podOf(manifests);
  expect(pod).toMatchObject(forPod);
  expect(pod.containers[0]).toMatchObject({ imagePullPolicy: 'Always', resources: { limits: { cpu: '1' } } });
  expect(JSON.stringify(pod)).not.toContain('runAsUser');
  expect(manifests.find(({ kind }) => kind === 'NetworkPolicy').spec.egress).toMatchObject([
    { ports: [{ port: 7443 }] },
  ]);
  expect(manifests.filter(({ metadata }) => metadata.labels?.['cost-centre'] !== '0042')).toEqual([]);
});

test('secret config goes into a Secret, or else stays marked as secret', async () => {
  const secrets = {
    env: [{ name: 'PASSWORD', value: 'hidden-password' }],
    companionImages: { grafana: 'hidden-grafana' },
    image: 'hidden-image',
  };
  const { manifests } = await deploy('pr-1', { environment: 'dev', ...secrets }, Object.keys(secrets));
  const inputsOf = (wanted: string) => manifests.find(({ kind }) => kind === wanted);
  expect(pulumi.runtime.unwrapRpcSecret(inputsOf('Secret').stringData)).toEqual({
    'env.0': 'hidden-password',
    'setting.grafanaImage': 'hidden-grafana',
  });
  const { spec } = inputsOf('Deployment');
  expect(pulumi.runtime.isRpcSecret(spec)).toBe(true);
  expect(JSON.stringify(spec).match(/hidden-\w+/g)).toEqual(['hidden-image']);
});

test.each([
  ['pr-123', /^tictactoe-pr-123$/],
  ['Fix_Login.v2', /^tictactoe-fix-login-v2-[0-9a-f]{8}$/],
  ['x'.repeat(100), /^tictactoe-x{44}-[0-9a-f]{8}$/],
])('the preview stack %s keeps to a namespace of its own', async (stack, expected) => {
  const { manifests } = await deploy(stack, { environment: 'dev', image: 'i' });
  const namespace = manifests.find(({ kind }) => kind === 'Namespace').metadata.name;
  expect(namespace).toMatch(expected);
  expect(expandArguments(podOf(manifests).containers[0].args, namespace)).toContain(
    `--namespace=${namespace}`,
  );
  const outside = manifests.filter(({ metadata }) => metadata.namespace !== namespace);
  expect(new Set(outside.map(({ kind }) => kind))).toEqual(
    new Set(['CustomResourceDefinition', 'Namespace']),
  );
});

test("two thousand pull requests in a row have a node port each, and none has dev's", () => {
  const ports = [...Array(2000).keys()].map((number) => previewNodePort(`pr-${number + 900}`));
  expect(new Set(ports).size).toBe(ports.length);
  expect(ports.filter((port) => !(port > 30300 && port <= 32767))).toEqual([]);
});

test('games of one name in two namespaces each have a board, and a unique name keeps its bare key', async () => {
  await mockEngine('mine');
  const { boards } = new Installation('tictactoe', {
    operator: { namespace: 'home', customize: ({ metadata }) => void (metadata.labels = { changed: 'yes' }) },
    games: (chart) => {
      new Game(chart, 'friday', { ...SEEDED, moves: LINE.slice(0, 1) });
      new Game(chart, 'away', {
        ...SEEDED,
        metadata: { name: 'friday', namespace: 'away' },
        moves: LINE.slice(0, 2),
      });
      new Game(chart, 'monday', SEEDED);
    },
  });
  expect(await new Promise((resolve) => boards.apply(resolve))).toEqual({
    'home/friday': after(1),
    'away/friday': after(2),
    monday: after(0),
  });
  const crd = registered.find(({ type }) => type.endsWith(':CustomResourceDefinition'));
  expect(crd.inputs.metadata.labels).toEqual({ changed: 'yes' });
});

test.each([{ namespace: 'default' }, { createNamespace: false }])(
  '%j leaves the Namespace alone',
  async (config) => {
    expect((await deploy('dev', { ...EXPLICIT, ...config })).manifests.map(({ kind }) => kind)).not.toContain(
      'Namespace',
    );
  },
);

test('the documented way to share a cluster has no object and no namespace in common', async () => {
  const configOf = (stack: string) =>
    Object.fromEntries(
      [...example('deploying', 'share').matchAll(new RegExp(`-s ${stack} (\\S+) '?(.*?)'?$`, 'gm'))].map(
        (match) => match.slice(1),
      ),
    );
  const both = [
    ...(await deploy('dev', { ...EXPLICIT, ...configOf('dev') })).manifests,
    ...(await deploy('staging', { ...EXPLICIT, ...configOf('staging') })).manifests,
  ];
  expect(new Set(both.map(idOf)).size).toBe(both.length);
  const watched = both
    .filter(({ kind }) => kind === 'Deployment')
    .map(({ metadata, spec }) =>
      expandArguments(spec.template.spec.containers[0].args, metadata.namespace).filter((arg) =>
        arg.startsWith('--namespace'),
      ),
    );
  expect(watched).toEqual([['--namespace=tictactoe-dev'], ['--namespace=tictactoe-staging']]);
});

test.each([
  ['staging', {}, /config set context.*config set image/],
  ['prod', { context: 'c' }, /config set image/],
  ['prod', { context: ' ', image: 'i' }, /"context"/],
  ['qa', {}, /"qa" is not an environment.*config set environment.*dev, staging, prod/],
  ['qa', { environment: 'test' }, /"environment": Choose from dev, staging, prod/],
  ['dev', { environment: 'prod' }, /prod environment never guesses/],
  ['pr-1', { environment: 'dev', watchNamespaces: ['a'] }, /"watchNamespaces": A preview stack/],
  ['dev', { image: 'i', runtimeImage: 'node' }, /"runtimeImage": It has no effect/],
  [
    'dev',
    { tolerations: [{ key: 'a', effect: 'Never' }] },
    /"tolerations": tolerations.0.effect is not valid/,
  ],
  ['dev', { labels: 'a=b' }, /"labels": Use JSON/],
  ['dev', { labels: { 'cost-centre': 42 } }, /labels.cost-centre is not valid/],
  ['dev', { assignedUser: 'yes' }, /"assignedUser"/],
  ['dev', { replicas: 0 }, /"replicas"/],
  ['dev', { namespace: 'Not OK' }, /"namespace"/],
  ['dev', { watchNamespaces: 'a,b' }, /"watchNamespaces": Use a list/],
  ['dev', { watchNamespaces: [] }, /"watchNamespaces"/],
  ['dev', { companions: ['tetris'] }, /"companions".*grafana, myproxy/],
  ['dev', { ownCrds: 'no' }, /"ownCrds": Use true or false/],
  ['dev', { replica: 2 }, /"replica": There is no such key/],
])('%s with %j fails before any resource', async (stack, config, message) => {
  await expect(deploy(stack, config)).rejects.toThrow(message);
  expect(registered).toEqual([]);
});
