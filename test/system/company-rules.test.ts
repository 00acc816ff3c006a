// Installs on a cluster with a company's rules, and the commands of docs/installing.md.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Chart, Testing } from 'cdk8s';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { OPERATOR_BUNDLE } from '../../cli/local-cluster/install.js';
import { MyProxy, Operator } from '../../constructs/index.js';
import { expandArguments } from '../../toolkit/install/arguments.js';
import { kinds } from '../../toolkit/index.js';
import { useEmptyCluster } from '../support/game-cluster.js';
import { example } from '../support/docs.js';
import { LINE, SEEDED, after } from '../support/games.js';
import { manifestsIn } from '../support/manifests.js';
import { scratchFolder } from '../support/run.js';
import { GRAFANAS, MOVES, PROXIES, type Table } from '../support/table.js';

const cluster = useEmptyCluster();

const NAME = 'tictactoe-operator';

const list = (items: object[]) => ({ apiVersion: 'v1', kind: 'List', items });

async function runCommands(script: string) {
  for (const line of script.trim().split('\n')) await cluster.kubectl(line.replace('kubectl ', ''));
}

async function expectReadBack(objects: object[]) {
  const { items } = JSON.parse(await cluster.kubectl('get -o json -f -', list(objects)));
  expect(items).toMatchObject(objects);
}

/** Stands in for the kubelet: runs what the namespace's Deployment says, under its ServiceAccount. */
async function runOperatorOf({ namespace }: Table, deployment) {
  const { serviceAccountName, containers } = deployment.spec.template.spec;
  const user = { token: await cluster.plane.tokenFor(namespace, serviceAccountName) };
  const KUBECONFIG = cluster.plane.writeKubeconfig(namespace, { user, namespace });
  const args = expandArguments(containers[0].args, namespace);
  const quiet = ['--metrics-bind-address=0', '--health-probe-bind-address=0'];
  return cluster.plane.spawn(namespace, [process.execPath, OPERATOR_BUNDLE, ...args, ...quiet], {
    KUBECONFIG,
  });
}

async function expectPlay(table: Table, metadata = {}) {
  await table.game('g', SEEDED, metadata);
  await table.move('g', 'm', LINE[0], {}, metadata);
  await table.expectSettled('g', after(1));
}

/** Refuses, in one namespace, every object that fails the expression. */
function policy(name: string, namespace: string, resources: string[], expression: string) {
  const apiVersion = 'admissionregistration.k8s.io/v1';
  const rule = {
    apiGroups: ['*'],
    apiVersions: ['*'],
    operations: ['CREATE', 'UPDATE'],
    resources,
    scope: 'Namespaced',
  };
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': namespace } };
  const spec = {
    matchConstraints: { resourceRules: [rule], namespaceSelector },
    validations: [{ expression, message: name }],
  };
  const binding = { policyName: name, validationActions: ['Deny'] };
  return [
    { apiVersion, kind: 'ValidatingAdmissionPolicy', metadata: { name }, spec },
    { apiVersion, kind: 'ValidatingAdmissionPolicyBinding', metadata: { name }, spec: binding },
  ];
}

test('one file installs the CRDs and the operator on an empty cluster', async () => {
  await runCommands(example('installing', 'single'));
  await expect.poll(() => cluster.tableIn('tictactoe-prod').names(kinds.Pod)).toHaveLength(2);
  await cluster.plane.untilCrdsAreServed();
});

test("a namespace's admin installs staging there, once the CRDs' owner has applied one role", async () => {
  // Its roles would add to `admin`, and hide a right that the installer role lacks.
  await cluster.kubectl('delete clusterrole tictactoe-prod-player tictactoe-prod-viewer');
  const table = await cluster.table('team');
  await cluster.kubectl('create rolebinding admin -n team --clusterrole=admin --user=kim');
  const root = scratchFolder();
  const overlay = join(root, 'overlays/team');
  mkdirSync(overlay, { recursive: true });
  cpSync('dist/staging', join(root, 'dist/staging'), { recursive: true });
  writeFileSync(join(overlay, 'kustomization.yaml'), example('installing', 'team'));
  const install = () => cluster.kubectl(['apply', '--as=kim', '-k', overlay]);
  await expect(install()).rejects.toThrow('attempting to grant RBAC permissions not currently held');

  await runCommands(example('installing', 'owner'));
  await expect.poll(install).toContain('deployment.apps');
  await expect.poll(() => table.names(kinds.Pod)).toHaveLength(2);
  await runOperatorOf(table, await table.get(kinds.Deployment, NAME));
  await expectPlay(table);

  const chart = new Chart(Testing.app(), 'chart', { namespace: 'team' });
  const companions = ['grafana', 'myproxy'] as const;
  new Operator(chart, 'operator', { watchNamespaces: ['team'], createNamespace: false, companions });
  new MyProxy(chart, 'proxy');
  await cluster.kubectl('apply --as=kim -f -', list(chart.toJson()));
});

test.each(['dev', 'staging', 'prod'])(
  'every field of %s reads back as it is written',
  async (environment) => {
    const file = `dist/${environment}/install.yaml`;
    const objects = parseAllDocuments(readFileSync(file, 'utf8')).map((document) => document.toJS());
    const parts = ['dist/crds', `dist/${environment}/operator`].flatMap(manifestsIn);
    expect(new Set(objects)).toEqual(new Set(parts));
    await cluster.kubectl(`apply -f ${file}`);
    await cluster.kubectl(`apply -k dist/${environment}/games`);
    await expectReadBack([...objects, ...manifestsIn(`dist/${environment}/games`)]);
  },
);

test('under policies on labels, ids and CPU limits, games play and every pod is admitted', async () => {
  const table = await cluster.table('company');
  const noIds = (context: string) =>
    ['runAsUser', 'runAsGroup', 'fsGroup']
      .map((id) => `!${context}.?securityContext.?${id}.hasValue()`)
      .join(' && ');
  const rules = [
    { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name: 'high' }, value: 10 },
    {
      apiVersion: 'v1',
      kind: 'ResourceQuota',
      metadata: { name: 'cpu', namespace: 'company' },
      spec: { hard: { 'limits.cpu': '20' } },
    },
    // The controller manager labels neither the default ServiceAccount nor its Events.
    ...policy(
      'needs-cost-centre',
      'company',
      ['*'],
      `object.metadata.name == 'default' || 'cost-centre' in object.metadata.?labels.orValue({})`,
    ),
    ...policy(
      'no-fixed-ids',
      'company',
      ['pods'],
      `${noIds('object.spec')} && object.spec.containers.all(c, ${noIds('c')})`,
    ),
  ];
  await cluster.kubectl('create -f -', list(rules));

  const term = { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { noisy: 'true' } } };
  const scheduling = {
    imagePullSecrets: [{ name: 'registry' }],
    nodeSelector: { pool: 'platform' },
    tolerations: [{ key: 'platform', operator: 'Exists' }],
    affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
    priorityClassName: 'high',
  };
  const pods = { ...scheduling, imagePullPolicy: 'Always', resources: { limits: { cpu: '1' } } };
  const own = {
    env: [{ name: 'NODE_EXTRA_CA_CERTS', value: '/ca/ca.crt' }],
    volumeMounts: [{ name: 'ca', mountPath: '/ca', readOnly: true }],
  };
  const volumes = [
    { name: 'ca', configMap: { name: 'ca' } },
    { name: 'tmp', emptyDir: { sizeLimit: '1Mi' } },
  ];
  const chart = new Chart(Testing.app(), 'chart', { namespace: 'company' });
  new Operator(chart, 'operator', {
    ...pods,
    ...own,
    volumes,
    bundle: OPERATOR_BUNDLE,
    watchNamespaces: ['company'],
    companions: ['grafana', 'myproxy'],
    childPods: pods,
    labels: { 'cost-centre': 'platform', owner: 'ops' },
    propagateLabels: ['cost-centre'],
    assignedUser: true,
    podAnnotations: { 'example.com/pod': 'a' },
    serviceAccountAnnotations: { 'example.com/account': 'b' },
    networkPolicy: { egressPorts: [{ port: 7443 }, { port: 5353, protocol: 'UDP' }] },
    podDisruptionBudget: true,
    metricsService: true,
  });
  const objects = chart.toJson();
  const deployment = objects.find(({ kind }) => kind === 'Deployment');

  // Each rule is in force: the operator's own pod is refused without the setting that meets it.
  const { metadata: podMetadata, spec } = deployment.spec.template;
  const tryPod = (metadata: object, change: object) => () =>
    cluster.admin
      .send('POST', '/api/v1/namespaces/company/pods?dryRun=All', {
        metadata: { ...metadata, name: 'probe' },
        spec: { ...spec, serviceAccountName: 'default', ...change },
      })
      .then(() => 'admitted', String);
  const securityContext = { ...spec.securityContext, runAsUser: 1000 };
  await expect.poll(tryPod({}, {})).toContain('needs-cost-centre');
  await expect.poll(tryPod(podMetadata, { securityContext })).toContain('no-fixed-ids');
  await expect
    .poll(tryPod(podMetadata, { containers: [{ ...spec.containers[0], resources: {} }] }))
    .toContain('must specify limits.cpu');

  await cluster.kubectl('apply --server-side -f -', list(objects));
  await expectReadBack(objects);
  expect(objects.filter(({ metadata }) => metadata.labels?.owner !== 'ops')).toEqual([]);
  expect(objects.find(({ kind }) => kind === 'ServiceAccount').metadata.annotations).toEqual({
    'example.com/account': 'b',
  });

  await runOperatorOf(table, deployment);
  const metadata = { labels: { 'cost-centre': 'games', private: 'yes' } };
  await expectPlay(table, metadata);
  await table.create(PROXIES, { metadata: { name: 'proxy', ...metadata } });
  await table.create(GRAFANAS, { metadata: { name: 'grafana', ...metadata }, spec: { nodeport: 31000 } });
  await expect.poll(() => table.names(kinds.Pod)).toHaveLength(4);

  const allPods = await table.list(kinds.Pod);
  const isOperator = (pod) => pod.metadata.name.startsWith(NAME);
  for (const pod of allPods) {
    const { tolerations, ...rest } = scheduling;
    expect(pod.spec).toMatchObject({ ...rest, tolerations: expect.arrayContaining(tolerations) });
    expect(pod.spec.containers).toMatchObject([{ imagePullPolicy: 'Always', resources: pods.resources }]);
  }
  expect(allPods.find(isOperator)).toMatchObject({
    metadata: { annotations: { 'example.com/pod': 'a' } },
    spec: {
      volumes: expect.arrayContaining(volumes.map(({ name }) => expect.objectContaining({ name }))),
      containers: [
        { env: expect.arrayContaining(own.env), volumeMounts: expect.arrayContaining(own.volumeMounts) },
      ],
    },
  });

  const botMoves = (await table.list(MOVES)).filter((move) => move.spec.player === 2);
  for (const made of [...botMoves, ...allPods.filter((pod) => !isOperator(pod))]) {
    expect(made.metadata.labels).toMatchObject({ 'cost-centre': 'games', owner: 'ops' });
    expect(made.metadata.labels).not.toHaveProperty('private');
  }
  const selectors = await cluster.kubectl(
    'get deployments,services,networkpolicies,pdb -n company -o jsonpath={..selector}{..podSelector}',
  );
  expect(selectors).toContain(NAME);
  expect(selectors).not.toMatch(/cost-centre|"owner"/);
});
