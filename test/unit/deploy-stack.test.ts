// `deployStack` and the components' inputs under Pulumi's mocks. test/pulumi/deploy-stack.test.ts has the real engine.
import * as pulumi from '@pulumi/pulumi';
import { ApiObject } from 'cdk8s';
import * as v from 'valibot';
import { expect, test, vi } from 'vitest';
import { Installation, OperatorInstallation, deployStack } from '../../stacks/index.js';
import { secret } from '../../toolkit/define/settings.js';
import { defineController, defineKind, defineOperator, withOlderVersion } from '../../toolkit/index.js';
import { lateValuesOf } from '../../toolkit/pulumi/late-values.js';

// The program looks for its cluster, and must not find the user's.
vi.stubEnv('KUBECONFIG', '/no/such/kubeconfig');
const warn = vi.spyOn(console, 'warn').mockImplementation(() => undefined);

const kindOf = (more = {}) =>
  defineKind({ group: 'example.com', version: 'v1', kind: 'Note', spec: v.object({}), ...more });
const settings = {
  title: v.optional(v.string()),
  ports: v.optional(v.array(v.number())),
  token: v.optional(secret(v.pipe(v.string(), v.startsWith('t-')))),
  url: v.optional(
    v.pipe(
      v.string(),
      v.transform((text) => JSON.parse(text)),
    ),
  ),
};
const operatorOf = (kind) =>
  defineOperator({ name: 'notes', controllers: [defineController(kind, { settings, reconcile() {} })] });
const install = { operator: operatorOf(kindOf()) };
const environments = { dev: { settings: { title: 'dev', ports: [1] } }, prod: { replicas: 2 } };

let registered = [];

async function mockEngine(stack: string, history = (): object => ({})) {
  registered = [];
  const newResource = (resource) => {
    registered.push(resource);
    return { id: resource.name, state: { metadata: {}, ...resource.inputs, ...drawnName(resource) } };
  };
  const call = ({ token }) => (token.endsWith('readStackResourceOutputs') ? { outputs: history() } : {});
  await pulumi.runtime.setMocks({ newResource, call }, 'notes', stack, false, 'organization');
}

const drawnName = ({ inputs }) => inputs.kind === 'Secret' && { metadata: { name: 'drawn' } };

interface Options {
  project?: object;
  secretKeys?: string[];
  history?: () => object;
}

async function deploy(stack: string, config = {}, { project, secretKeys = [], history }: Options = {}) {
  await mockEngine(stack, history);
  const entries = Object.entries(config).map(([key, value]) => [
    key.includes(':') ? key : `notes:${key}`,
    typeof value === 'string' ? value : JSON.stringify(value),
  ]);
  pulumi.runtime.setAllConfig(
    Object.fromEntries(entries),
    secretKeys.map((key) => `notes:${key}`),
  );
  return deployStack({ install, environments, ...project });
}

/** The inputs of the object of this kind, once the Deployment is registered. Secrets are in the clear. */
async function inputsOf(kind: string) {
  await expect
    .poll(() => registered.map(({ inputs }) => inputs.kind), { timeout: 20_000 })
    .toContain('Deployment');
  await pulumi.runtime.waitForRPCs();
  const { inputs } = registered.find((each) => each.inputs.kind === kind) ?? {};
  return inputs && JSON.parse(JSON.stringify(inputs), (_, value) => pulumi.runtime.unwrapRpcSecret(value));
}

const container = async () => (await inputsOf('Deployment')).spec.template.spec.containers[0];

test('the config lies over the environment, setting by setting, and takes the type that is declared', async () => {
  await deploy('dev', { settings: { title: 2024 }, replicas: 3, crds: false });
  expect((await container()).args).toEqual(expect.arrayContaining(['--title=2024', '--ports=1']));
  expect((await inputsOf('Deployment')).spec.replicas).toBe(3);
  expect([await inputsOf('CustomResourceDefinition'), await inputsOf('Secret')]).toEqual([
    undefined,
    undefined,
  ]);
});

test("the config may take an environment's setting from a Secret instead", async () => {
  const secretKeyRef = { name: 'mine', key: 'title' };
  await deploy('dev', { secretSettings: { title: secretKeyRef } });
  expect((await container()).env).toEqual([{ name: 'OPERATOR_SETTING_TITLE', valueFrom: { secretKeyRef } }]);
});

test('a project without environments deploys its install under any name', async () => {
  expect(await deploy('anything', {}, { project: { environments: undefined } })).toEqual({
    namespace: 'notes',
  });
  expect((await container()).image).toBe('notes:0.1.0');
});

test('a preview stack has a namespace of its own, and says what it created', async () => {
  expect(await deploy('pr-7', { environment: 'dev' })).toEqual({
    namespace: 'notes-pr-7',
    created: ['notes.example.com', 'notes-pr-7'],
  });
  expect(await inputsOf('ClusterRole')).toBeUndefined();
});

test('an engine that does not list the resources leaves a warning about the outputs', async () => {
  const history = () => {
    throw new Error('unknown function');
  };
  await deploy('dev', {}, { history });
  await inputsOf('Deployment');
  expect(warn.mock.calls.join()).toMatch(/knows its cluster only if the program exports/);
});

const PREVIEW = { environment: 'dev' };
const converted = withOlderVersion(kindOf({ spec: v.object({ text: v.string() }) }), {
  kind: kindOf({ version: 'v1alpha1' }),
  up: () => ({ spec: { text: '' } }),
  down: () => ({ spec: {} }),
});
const withOperator = (kind) => ({ project: { install: { operator: operatorOf(kind) } } });
const shared = (chart) =>
  new ApiObject(chart, 'a', {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'a', namespace: 'web' },
  });
const after = (type: string, outputs: object, ...others: string[]) => ({
  history: () =>
    Object.fromEntries(
      [`cdk8s-tictactoe:index:${type}::operator`, ...others].map((end) => [
        `urn:pulumi:s::notes::${end}`,
        { outputs },
      ]),
    ),
});
const released = (...others: string[]) => after('OperatorInstallation', { namespace: 'notes' }, ...others);
const DEFAULT_PROVIDER = 'pulumi:providers:kubernetes::default_4_34_2';

test.each<[string, object, Options, RegExp]>([
  ['qa', {}, {}, /"qa" is not an environment.*dev, prod/],
  ['prod', {}, {}, /never guesses.*Run "pulumi config set context <context>"\.$/],
  [
    'dev',
    PREVIEW,
    { project: { environments: undefined } },
    /"environment": This project has no environments/,
  ],
  ['dev', { replica: 2 }, {}, /"replica": There is no such key/],
  ['dev', { settings: { titel: 'a' } }, {}, /^There is no setting "titel"/],
  ['dev', { settings: { titel: 'a' } }, { secretKeys: ['settings'] }, /^There is no setting "titel"/],
  ['dev', { settings: ['a'] }, {}, /"settings": Use a map/],
  ['dev', { enable: ['more'] }, {}, /no optional controllers/],
  ['dev', { image: 'i', runtimeImage: 'node' }, {}, /"runtimeImage": It has no effect/],
  ['dev', { namespace: 'a' }, { secretKeys: ['namespace'] }, /"namespace": It cannot be kept secret/],
  [
    'dev',
    { env: [{ name: 'A', value: 4711 }] },
    { secretKeys: ['env'] },
    /^(?!.*4711).*env.0.value is not valid/,
  ],
  ['dev', { settings: { token: 'oops' } }, {}, /^(?!.*oops)Bad setting token/],
  ['dev', { settings: { token: 'oops' } }, { secretKeys: ['settings'] }, /^(?!.*oops)Bad setting token/],
  ['dev', { settings: { url: 'oops' } }, { secretKeys: ['settings'] }, /^(?!.*oops)Bad setting url/],
  ['dev', { settings: { token: 't-1', tokn: 'a' } }, {}, /has: title, ports, token, url/],
  [
    'pr-1',
    { ...PREVIEW, namespace: 'team' },
    after('StackRecord', { namespace: 'notes-pr-1', created: ['notes-pr-1'] }),
    /would delete all that is in it.*config set namespace notes-pr-1/,
  ],
  ['pr-1', PREVIEW, withOperator(kindOf({ scope: 'Cluster' })), /A Note has no namespace/],
  ['pr-1', PREVIEW, withOperator(converted), /One webhook converts every Note/],
  ['pr-1', PREVIEW, { project: { environments: { dev: { objects: shared } } } }, /ConfigMap a is outside/],
  [
    'dev',
    {},
    released('cdk8s-tictactoe:index:OperatorInstallation::second'),
    /"second" is not a top-level one/,
  ],
  ['dev', {}, released('pulumi:providers:kubernetes::mine'), /a Kubernetes provider of its own/],
  ['dev', {}, released(DEFAULT_PROVIDER, 'kubernetes:core/v1:Secret::login'), /"login" may need the default/],
  ['mine', PREVIEW, released(), /would make it a preview stack/],
  ['dev', { namespace: 'b' }, after('OperatorInstallation', { namespace: 'a' }), /config set namespace a/],
  [
    'pr-1',
    { environment: 'prod', context: 'c' },
    after('StackRecord', { namespace: 'notes-pr-1', created: [] }),
    /would end its being a preview stack/,
  ],
])('%s with %j fails before any resource (%#)', async (stack, config, options, message) => {
  await expect(deploy(stack, config, options)).rejects.toThrow(message);
  expect(registered).toEqual([]);
});

const finalizing = defineOperator({
  name: 'notes',
  controllers: [defineController(kindOf(), { reconcile() {}, finalize() {} })],
});
const withFinalizer = { project: { install: { operator: finalizing }, environments: { dev: {} } } };

test.each<[string, object, Options, RegExp | undefined]>([
  ['pr-1', PREVIEW, withFinalizer, /run "kubectl delete notes.example.com --all -n notes-pr-1"/],
  ['pr-1', PREVIEW, {}, undefined],
  ['dev', {}, withFinalizer, undefined],
  ['dev', { settings: { token: 't-1' } }, {}, /^(?!.*t-1).*--secret settings.token/],
  ['dev', { settings: { token: 't-1' } }, { secretKeys: ['settings'] }, undefined],
  ['dev', { 'kubernetes:contxt': 'b' }, {}, /ignore kubernetes:contxt/],
  ['dev', { 'kubernetes:context': 'b' }, {}, undefined],
])('%s with %j warns only where there is a risk (%#)', async (stack, config, options, message) => {
  warn.mockClear();
  await deploy(stack, config, options);
  await inputsOf('Deployment');
  const warnings = warn.mock.calls.flat().filter((text) => !text.includes('/no/such/kubeconfig'));
  expect(warnings).toEqual(message ? [expect.stringMatching(message)] : []);
});

test('a setting that is declared secret goes into the Secret though it is plain, and a list is one JSON array', async () => {
  await mockEngine('dev');
  new OperatorInstallation('operator', {
    ...install,
    labels: { team: 'a' },
    settings: { token: 't-1', ports: pulumi.secret([1, 2]), title: pulumi.secret(undefined) },
  });
  expect(await inputsOf('Secret')).toMatchObject({
    metadata: { labels: { team: 'a' } },
    stringData: { 'setting.token': 't-1', 'setting.ports': '[1,2]' },
  });
  expect((await container()).env).toEqual([
    { name: 'OPERATOR_SETTING_PORTS', valueFrom: { secretKeyRef: { name: 'drawn', key: 'setting.ports' } } },
    { name: 'OPERATOR_SETTING_TOKEN', valueFrom: { secretKeyRef: { name: 'drawn', key: 'setting.token' } } },
  ]);
});

test('customize sees the value of an output, and what it makes of a secret is secret too', async () => {
  await mockEngine('dev');
  new OperatorInstallation('operator', {
    ...install,
    image: pulumi.secret('notes:7'),
    customize(object) {
      if (object.kind === 'Deployment')
        object.metadata.annotations = {
          tag: `v${object.spec.template.spec.containers[0].image.split(':')[1]}`,
        };
    },
  });
  expect((await inputsOf('Deployment')).metadata.annotations.tag).toBe('v7');
  const { metadata } = registered.find(({ inputs }) => inputs.kind === 'Deployment').inputs;
  expect(pulumi.runtime.isRpcSecret(metadata)).toBe(true);
});

test("the game's component takes outputs for its image and a companion's", async () => {
  await mockEngine('dev');
  new Installation('tictactoe', {
    operator: {
      image: pulumi.output('game:1'),
      companions: ['grafana', 'myproxy'],
      companionImages: { grafana: Promise.resolve('grafana:2'), myproxy: 'nginx:3' },
    },
  });
  expect(await container()).toMatchObject({
    image: 'game:1',
    args: expect.arrayContaining(['--grafana-image=grafana:2', '--myproxy-image=nginx:3']),
  });
});

test.each([
  [{ image: pulumi.output('not one') }, /^Bad image: "not one" is not an image/],
  [{ image: pulumi.secret('not one') }, /^Bad image: The secret value is not an image/],
  [{ env: [{ name: 'A', value: pulumi.output(1) }] }, /^Bad env A: Use a string, not number/],
  [{ settings: { ports: [pulumi.output('x')] } }, /^Bad setting ports: .*"x"/],
  [
    { settings: { url: pulumi.secret('oops') } },
    /^Bad setting url: The value, which is secret, does not fit its schema\.$/,
  ],
])('a bad output is reported once it is known (%#)', async (props, message) => {
  const late = lateValuesOf(props, settings, () => []);
  late.secretData?.catch(() => undefined);
  await expect(late.complete({ kind: 'Deployment' }, undefined)).rejects.toThrow(message);
});
