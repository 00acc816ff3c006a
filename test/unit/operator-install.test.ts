// The install of an operator that is not ours.
import { spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ApiObject, Chart, JsonPatch, Testing } from 'cdk8s';
import * as v from 'valibot';
import { afterAll, expect, test } from 'vitest';
import { CustomObject, OperatorInstall } from '../../constructs/index.js';
import { defineKind, kinds } from '../../toolkit/index.js';
import { expandArguments } from '../../toolkit/install/arguments.js';
import { BackupPolicy, crdsOf, operatorOf } from '../support/every-feature.js';

const Site = defineKind({ group: 'example.com', version: 'v1', kind: 'Site', spec: v.object({}) });

const folder = mkdtempSync(join(tmpdir(), 'install-'));
afterAll(() => rmSync(folder, { recursive: true }));

function synthesize(props, prepare = (install: OperatorInstall): unknown => install) {
  const chart = new Chart(Testing.app(), 'chart');
  prepare(new OperatorInstall(chart, 'install', { operator: operatorOf(Site), ...props }));
  const objects = chart.toJson();
  const all = (kind: string) => objects.filter((object) => object.kind === kind);
  const { template } = all('Deployment')[0].spec;
  return { objects, all, template, container: template.spec.containers[0] };
}

function bundleOf(content: string | Buffer) {
  const file = join(mkdtempSync(join(folder, 'bundle-')), 'operator.mjs');
  writeFileSync(file, content);
  return file;
}

test('an operator alone gives a whole install, in the order to apply it', () => {
  const { objects, container } = synthesize({});
  expect(objects.map(({ kind, metadata }) => `${kind} ${metadata.name}`)).toEqual([
    'CustomResourceDefinition sites.example.com',
    'Namespace test-operator',
    'ServiceAccount test-operator',
    'ClusterRole test-operator.test-operator.operator',
    'ClusterRoleBinding test-operator.test-operator.operator',
    'ClusterRole test-operator.test-operator.editor',
    'ClusterRole test-operator.test-operator.viewer',
    'Role test-operator.test-operator.leader-election',
    'RoleBinding test-operator.test-operator.leader-election',
    'Deployment test-operator',
  ]);
  expect(container.image).toBe('test-operator:0.1.0');
});

test('with watchNamespaces, a rule is granted in each of them unless it says clusterWide', () => {
  const [nodes, pods] = ['nodes', 'pods'].map((name) => ({
    apiGroups: [''],
    resources: [name],
    verbs: ['get'],
  }));
  const operator = operatorOf(Site, { rules: [{ ...nodes, clusterWide: true }, pods] });
  const { all } = synthesize({ operator, watchNamespaces: ['a'] });
  expect(all('ClusterRole')).toMatchObject([{ rules: [nodes] }]);
  expect(all('Role')[0].rules).toContainEqual(pods);
});

test("a ClusterRole keeps resourceNames, and a cluster-scoped kind gets no people's roles", () => {
  const bind = { apiGroups: ['rbac.authorization.k8s.io'], resources: ['clusterroles'], verbs: ['bind'] };
  const rule = { ...bind, resourceNames: ['admin'] };
  const roles = synthesize({ operator: operatorOf(BackupPolicy, { rules: [rule] }) }).all('ClusterRole');
  expect(roles).toMatchObject([{ rules: expect.arrayContaining([rule]) }]);
  const unnamed = operatorOf(BackupPolicy, { rules: [{ ...bind, resourceNames: [] }] });
  expect(() => synthesize({ operator: unnamed })).toThrow('would grant all');
});

test('with watchNamespaces, only the rights over cluster-scoped kinds are cluster-wide', () => {
  const operator = operatorOf(Site, { reads: [kinds.Node, kinds.Secret] });
  const { all } = synthesize({ operator, watchNamespaces: ['a'] });
  const resourcesIn = (kind: string) =>
    all(kind).flatMap(({ rules }) => rules.flatMap((rule) => rule.resources));
  expect(resourcesIn('ClusterRole')).toEqual(['nodes']);
  expect(resourcesIn('Role')).toContain('secrets');
  expect(resourcesIn('Role')).not.toContain('nodes');
});

test('settings become flags, and their text survives the kubelet', () => {
  const operator = operatorOf(Site, { optional: true, settings: { registryUrl: v.string() } });
  const enable = ['site'];
  const { args } = synthesize({ operator, enable, settings: { registryUrl: '$(HOME)$$' } }).container;
  expect(args).toContain('--registry-url=$$(HOME)$$$$');
  expect(expandArguments(args, 'any').slice(2)).toEqual(['--enable=site', '--registry-url=$(HOME)$$']);
  expect(() => synthesize({ operator, enable })).toThrow(
    'chart/install: Bad setting registryUrl: It is required',
  );
  expect(synthesize({ operator }).container.args).toHaveLength(2);
});

test('an amount replaces only its own default, and a spread constraint gets the selector', () => {
  const spread = { maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable: 'DoNotSchedule' };
  const { container, template } = synthesize({
    resources: { limits: { cpu: 1 } },
    topologySpreadConstraints: [spread],
  });
  expect(container.resources).toEqual({
    requests: { cpu: '50m', memory: '128Mi' },
    limits: { cpu: '1', memory: '256Mi' },
  });
  expect(template.spec.topologySpreadConstraints).toEqual([
    { ...spread, labelSelector: { matchLabels: template.metadata.labels } },
  ]);
});

test('an empty list of ports allows nothing', () => {
  const { spec } = synthesize({ networkPolicy: { ingressPorts: [], egressPorts: [{ port: 7443 }] } }).all(
    'NetworkPolicy',
  )[0];
  expect(spec.policyTypes).toContain('Ingress');
  expect([spec.ingress, spec.egress]).toEqual([undefined, [{ ports: [{ port: 7443, protocol: 'TCP' }] }]]);
});

test("the hook sees every object, and it and cdk8s's own patches both take effect", () => {
  const customize = (object) => {
    object.metadata.annotations = { seen: 'yes' };
    if (object.kind === 'Deployment') object.spec.template.spec.containers[0].args.push('--more');
  };
  const { objects, template, container } = synthesize({ customize, prometheusRule: true }, (install) => {
    const deployment = ApiObject.of(install.node.findChild('deployment'));
    deployment.addJsonPatch(JsonPatch.add('/spec/template/spec/runtimeClassName', 'gvisor'));
    deployment.toJson();
  });
  expect(objects.filter(({ metadata }) => metadata.annotations?.seen !== 'yes')).toEqual([]);
  expect(container.args).toEqual(['--leader-elect', '--log-level=info', '--more']);
  expect(template.spec.runtimeClassName).toBe('gvisor');
});

test('a bundle runs from a ConfigMap that is mounted as the kubelet mounts it', () => {
  const code = 'console.log(process.argv.slice(2).join(), import.meta.url.startsWith("file:"))';
  const { all, container, template } = synthesize({ bundle: bundleOf(code), runtimeImage: 'mirror/node:24' });
  const [{ data, binaryData, immutable, metadata }] = all('ConfigMap');
  expect([immutable, container.image]).toEqual([true, 'mirror/node:24']);
  expect(container.securityContext).toEqual(synthesize({}).container.securityContext);
  expect(template.spec.volumes[0].configMap.name).toBe(metadata.name);

  const [packed, unpacked] = container.volumeMounts.map(({ mountPath }) => join(folder, mountPath));
  for (const path of [join(packed, '..data'), unpacked]) mkdirSync(path, { recursive: true });
  for (const [files, encoding] of [
    [data, 'utf8'],
    [binaryData, 'base64'],
  ]) {
    for (const [name, content] of Object.entries(files)) {
      writeFileSync(join(packed, '..data', name), content, encoding);
      symlinkSync(join('..data', name), join(packed, name));
    }
  }
  const { stdout } = spawnSync(process.execPath, [join(folder, container.command[1]), ...container.args]);
  expect(String(stdout)).toBe('--leader-elect,--log-level=info true\n');
});

test('only a change of code changes the pod template', () => {
  const [first, same, other] = ['a', 'a', 'b'].map((code) => synthesize({ bundle: bundleOf(code) }).template);
  expect(same).toEqual(first);
  expect(other).not.toEqual(first);
});

test('the preStop hook waits for the probe port', async () => {
  const server = createServer((socket) => socket.destroy());
  const { port } = await once(server.listen(0, '127.0.0.1'), 'listening').then(() => server.address());
  await once(server.close(), 'close');
  const [, flag, script] = synthesize({}).container.lifecycle.preStop.exec.command;
  const hook = spawn(process.execPath, [flag, `${script.replace('8081', port)}; console.log('started')`]);
  const exit = once(hook, 'exit');
  await once(hook.stdout, 'data');
  await once(server.listen(port, '127.0.0.1'), 'connection');
  expect(await exit).toEqual([0, null]);
  server.close();
});

const spread = { maxSkew: 0, topologyKey: 'zone', whenUnsatisfiable: 'DoNotSchedule' };
const onNodes = (term) => ({
  affinity: {
    nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] } },
  },
});

test("an install takes a fraction for a quantity, and a volume's source that is newer than the toolkit", () => {
  const props = { resources: { limits: { cpu: 0.5 } }, volumes: [{ name: 'new', hologram: { depth: 3 } }] };
  expect(JSON.stringify(synthesize(props))).toMatch(/"cpu":(0.5|"0.5")[^]*"hologram":{"depth":3}/);
});

test.each([
  [{ imagePullSecrets: ['regcred'] }, 'imagePullSecrets.0 is not valid'],
  [{ imagePullSecrets: [{}] }, 'imagePullSecrets.0.name is not valid. It is required'],
  [{ imagePullPolicy: 'always' }, 'imagePullPolicy is not valid'],
  [{ resources: { limit: {} } }, 'resources.limit is not valid. There is no such field'],
  [{ resources: { limits: { memory: '1GB' } } }, 'resources.limits.memory is not valid. Use a quantity'],
  [{ resources: { requests: { memory: '0.5Gi' } } }, 'requests 0.5Gi of memory, but the limit is 256Mi'],
  [{ resources: { limits: { cpu: 0.02 } } }, 'requests 50m of cpu'],
  [{ resources: { claims: [{ name: 'gpu' }] } }, 'An install has no resource claims'],
  [{ nodeSelector: { gpu: true } }, 'nodeSelector.gpu is not valid'],
  [{ tolerations: [{ key: 'a', operator: 'Exists', value: 'b' }] }, 'Exists takes no value'],
  [{ affinity: { podAffinity: { required: [] } } }, 'affinity.podAffinity.required is not valid'],
  [onNodes({ matchFields: [{ key: 'a', operator: 'Exists' }] }), 'matchFields.0.operator is not valid'],
  [
    onNodes({ matchExpressions: [{ key: 'a b', operator: 'Exists' }] }),
    'matchExpressions.0.key is not valid',
  ],
  [{ topologySpreadConstraints: [spread] }, 'topologySpreadConstraints.0.maxSkew is not valid'],
  [{ env: [{ name: 'PORT', value: 80 }] }, 'env.0.value is not valid'],
  [{ env: [{ value: 'x' }] }, 'env.0.name is not valid. It is required'],
  [{ env: [{ name: 'OPERATOR_NAMESPACE' }] }, 'the name OPERATOR_NAMESPACE is taken'],
  [{ volumes: [{ name: 'ca' }] }, 'exactly one source'],
  [{ volumes: [{ name: 'ca', secret: { secretName: 'a', defaultMode: 644 } }] }, 'defaultMode is not valid'],
  [{ volumeMounts: [{ name: 'ca', mountPath: '/ca' }] }, 'Add it to volumes'],
  [{ labels: { 'cost centre': '1' } }, 'labels.cost centre is not valid'],
  [{ labels: { a: '0o17' } }, 'kubectl would read it as a number'],
  [{ labels: ['a=b'] }, 'Use a map'],
  [{ labels: { 'app.kubernetes.io/name': 'x' } }, 'selects the pods'],
  [{ propagateLabels: ['a=b'] }, 'propagateLabels.0 is not valid'],
  [{ childPods: { env: [] } }, 'childPods.env is not valid'],
  [{ networkPolicy: { egressPorts: [{ port: 70000 }] } }, 'networkPolicy.egressPorts.0.port is not valid'],
  [{ settings: { colour: 'red' } }, 'There is no setting "colour"'],
  [{ enable: ['x'] }, 'has no optional controllers'],
  [{ bundle: 'no/such.mjs' }, 'Run "npm run build" first'],
  [{ bundle: 'a', image: 'b' }, 'not both'],
])('%j fails at synthesis', (props, message) => {
  expect(() => synthesize(props)).toThrow(message);
});

test('a bundle that does not fit, and a cluster-scoped kind in a few namespaces, fail at synthesis', () => {
  expect(() => synthesize({ bundle: bundleOf(randomBytes(1024 * 1024)) })).toThrow('a ConfigMap holds 1024');
  expect(() => synthesize({ operator: operatorOf(BackupPolicy), watchNamespaces: ['a'] })).toThrow(
    'Leave watchNamespaces out',
  );
});

test.each([
  [undefined, ['edit', 'view']],
  [false, []],
])('with aggregateRoles %s, the roles for people are part of %j', (aggregateRoles, builtIn) => {
  const roles = synthesize({ aggregateRoles }).all('ClusterRole');
  const labels = roles.flatMap(({ metadata }) => Object.keys(metadata.labels ?? {}));
  expect(labels.flatMap((label) => /aggregate-to-(.*)/.exec(label)?.[1] ?? [])).toEqual(builtIn);
  expect(roles).toHaveLength(3);
});

test("an operator with only a secondary controller carries neither its kind's CRD nor roles for people", () => {
  const { all } = synthesize({ operator: operatorOf(Site, { name: 'backup', secondary: true }) });
  expect([all('CustomResourceDefinition').length, all('ClusterRole').length]).toEqual([0, 1]);
});

test('a kind with no spec has its fields at the top, in its CRD, its reference and its construct', () => {
  const withFields = (fields) => defineKind({ group: 'example.com', version: 'v1', kind: 'Route', fields });
  const Route = withFields(v.strictObject({ host: v.string() }));
  const { manifests, reference } = crdsOf(Route);
  const { properties, required } = manifests[0].spec.versions[0].schema.openAPIV3Schema;
  expect([Object.keys(properties).sort(), required]).toEqual([
    ['apiVersion', 'host', 'kind', 'metadata', 'status'],
    ['host'],
  ]);
  expect(reference).toContain('| `host` | string | required |');
  expect(
    new CustomObject(Testing.chart(), 'r', Route, { metadata: { name: 'a' }, host: 'a' }).toJson().host,
  ).toBe('a');
  expect(() => new CustomObject(Testing.chart(), 'r', Route, {})).toThrow(/host is not valid/);
  expect(() => crdsOf(withFields(v.object({ kind: v.string() })))).toThrow(/Every object has the field kind/);
  expect(() => crdsOf(withFields(v.record(v.string(), v.string())))).toThrow(/plain v.object/);
});
