// examples/database through Pulumi, with two real Pods and a real PostgreSQL. Each test builds on the last.
import { once } from 'node:events';
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, beforeEach, expect, onTestFailed, test } from 'vitest';
import { type Login, type Postgres, query, startPostgres } from '../../examples/database/test/postgres.js';
import { bundleOperator } from '../../toolkit/bundle/bundle.js';
import { kinds } from '../../toolkit/index.js';
import { ClusterAccess } from '../../toolkit/testing/cluster-access.js';
import { testNamespace } from '../../toolkit/testing/test-namespace.js';
import { DESTROY, Project, REFRESH, UP } from '../pulumi/project.js';
import { run, succeed } from '../support/run.js';
import { WAIT_MS } from '../support/table.js';
import { KUBECONFIG, NODE_IP } from './settings.js';

const NAMESPACE = 'databases';
const CERTIFICATE = 'database-operator-webhooks';
const CONFIGURATION = `validatingwebhookconfiguration/${NAMESPACE}.database-operator`;

const access = new ClusterAccess(KUBECONFIG, WAIT_MS);
const home = testNamespace(access, NAMESPACE);
let project: Project;
let postgres: Postgres;

/** The Databases come before the server that admission looks for. Only `legacy` has its data dropped. */
const programFor = ({ username, password }: Login, port: number) => `
  import * as pulumi from '@pulumi/pulumi';
  import { k8s } from 'cdk8s-plus-27';
  import { CustomObject } from './constructs/index.js';
  import { Database, DatabaseServer, DatabaseV1Alpha1 } from './database/kinds.js';
  import { operator } from './database/operator.js';
  import { OperatorInstallation } from './stacks/index.js';

  new OperatorInstallation('operator', {
    operator,
    bundle: 'database/operator.mjs',
    namespace: '${NAMESPACE}',
    replicas: 2,
    logLevel: new pulumi.Config().get('logLevel'),
    objects(chart) {
      new CustomObject(chart, 'orders', Database, { spec: { server: 'main' } });
      new CustomObject(chart, 'legacy', DatabaseV1Alpha1, { spec: { server: 'main', keep: false } });
      new CustomObject(chart, 'main', DatabaseServer, {
        spec: { host: '${NODE_IP}', port: ${port}, adminSecret: { namespace: '${NAMESPACE}', name: 'admin' } },
      });
      new k8s.KubeSecret(chart, 'admin', {
        metadata: { name: 'admin' },
        stringData: { username: '${username}', password: '${password}' },
      });
    },
  });`;

const kubectl = (line: string) => succeed('kubectl', line.split(' '));
const databasesIn = (version: string) =>
  `/apis/data.example.com/${version}/namespaces/${NAMESPACE}/databases`;
const read = (version: string, name: string) => access.admin.send('GET', `${databasesIn(version)}/${name}`);

const create = (version: string, server: string, parameters = '') =>
  access.admin.send('POST', databasesIn(version) + parameters, {
    apiVersion: `data.example.com/${version}`,
    kind: 'Database',
    metadata: { name: 'trial' },
    spec: { server },
  });

async function loginOf(database: string) {
  const { data } = await home.get(kinds.Secret, database);
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)])) as Login;
}

/** The names of the operator's pods, which have to be two that are ready and have never restarted. */
async function replicas() {
  const pods = (await home.list(kinds.Pod)).filter(({ metadata }) => !metadata.deletionTimestamp);
  const healthy = { status: { containerStatuses: [{ ready: true, restartCount: 0 }] } };
  expect(pods).toMatchObject([healthy, healthy]);
  return pods.map(({ metadata }) => metadata.name);
}

const served = async () => atob((await home.get(kinds.Secret, CERTIFICATE)).data['tls.crt']);

/** What the API server trusts for admission, and for conversion. */
async function bundles() {
  const encoded = await Promise.all([
    kubectl(`get ${CONFIGURATION} -o jsonpath={.webhooks[0].clientConfig.caBundle}`),
    kubectl(
      'get crd/databases.data.example.com -o jsonpath={.spec.conversion.webhook.clientConfig.caBundle}',
    ),
  ]);
  return encoded.map(atob);
}

/** Calls both webhooks through the API server until the disturbance is over, with no retry. None may fail. */
async function withoutAFailure(name: string, disturbance: () => Promise<unknown>) {
  const failures: string[] = [];
  let isOver = false;
  const repeat = async (request: () => Promise<unknown>) => {
    let count = 0;
    for (let isLast = false; !isLast; count++, await sleep(25)) {
      isLast = isOver;
      await request().catch((error) => failures.push(`${new Date().toISOString()} ${error}`));
    }
    return count;
  };
  const [creates, reads] = await Promise.all([
    repeat(() => create('v1', 'main', '?dryRun=All')),
    // A get with no resourceVersion skips the API server's cache, so each one is converted.
    repeat(() => read('v1alpha1', 'orders')),
    disturbance().finally(() => (isOver = true)),
  ]);
  console.log(`During the ${name}: ${creates} dry-run creates, ${reads} reads, ${failures.length} failed.`);
  expect(failures).toEqual([]);
  expect(Math.min(creates, reads)).toBeGreaterThan(50);
}

/** PostgreSQL listens on loopback, which a pod cannot reach. */
async function forwardFromNode({ host, port }: Postgres) {
  const server = createServer((pod) => pipeline(pod, connect(port, host), pod, () => undefined));
  await once(server.listen(0, NODE_IP), 'listening');
  return server;
}

/** Puts the example's source in the clone, on the clone's own toolkit, and bundles it. */
async function addExample() {
  const [from, to] = [join(project.cwd, 'examples/database/src'), join(project.cwd, 'database')];
  mkdirSync(to);
  for (const file of readdirSync(from)) {
    const source = readFileSync(join(from, file), 'utf8');
    writeFileSync(join(to, file), source.replaceAll("'cdk8s-tictactoe/operator'", "'../toolkit/index.js'"));
  }
  await bundleOperator(join(to, 'main.ts'), join(to, 'operator.mjs'));
}

beforeAll(async () => {
  [project, postgres] = await Promise.all([Project.clone(KUBECONFIG), startPostgres('/var/lib')]);
  const forwarder = await forwardFromNode(postgres);
  const { port } = forwarder.address() as AddressInfo;
  writeFileSync(join(project.cwd, 'Pulumi.ts'), programFor(postgres.admin, port));
  await Promise.all([addExample(), project.init('databases')]);
  return async () => {
    forwarder.close();
    await postgres.stop();
  };
});

beforeEach(() =>
  onTestFailed(async () => {
    const script = `
      kubectl get pods,databases,databaseservers -n ${NAMESPACE}
      kubectl events -n ${NAMESPACE} --types=Warning | tail -20
      kubectl logs -n ${NAMESPACE} deployment/database-operator --all-pods --tail=20`;
    console.error((await run('sh', ['-c', script])).stdout);
  }),
);

test('the first preview and up bring the operator, a server and a Database in each version', async () => {
  expect(await project.preview()).toEqual(
    expect.arrayContaining(['orders', 'legacy'].map((name) => `create operator/${NAMESPACE}/${name}`)),
  );
  await project.pulumi(UP);
  await replicas();

  for (const [name, deletionPolicy] of Object.entries({ orders: 'Retain', legacy: 'Delete' })) {
    expect(await read('v1', name)).toMatchObject({
      spec: { deletionPolicy },
      status: {
        conditions: expect.arrayContaining([expect.objectContaining({ type: 'Ready', status: 'True' })]),
      },
    });
    const login = await loginOf(name);
    expect(await query(login, 'SELECT current_database() AS name')).toEqual([{ name: login.database }]);
  }
});

test.each(['v1', 'v1alpha1'])('a %s Database whose server does not exist is refused', async (version) => {
  await expect(create(version, 'mian')).rejects.toThrow('There is no DatabaseServer mian.');
});

test('no request fails while both replicas roll', async () => {
  const old = await replicas();
  await project.pulumi('config set logLevel debug');
  await withoutAFailure('rollout', async () => {
    await project.pulumi(UP);
    // The old pods outlive `up`, and their end is when a request could be lost.
    for (const name of old) await home.waitForDeletion(kinds.Pod, name);
  });
  await replicas();
});

test('no request fails while the certificate is renewed', async () => {
  const old = await served();
  expect(await bundles()).toEqual([old, old]);
  await withoutAFailure('renewal', async () => {
    await kubectl(`annotate secret ${CERTIFICATE} -n ${NAMESPACE} database-operator/renew=now`);
    await expect
      .poll(async () => (await bundles()).join(), { interval: 1000, timeout: 90_000 })
      .not.toContain(old);
    // A changed bundle makes the API server connect anew, once it has heard of it.
    await sleep(1000);
  });
  const renewed = await served();
  expect(await bundles()).toEqual([renewed, renewed]);
  await replicas();
});

test("a refresh finds no change in the operator's CA bundle and Secret", async () => {
  await project.pulumi(REFRESH);
  expect(await project.preview()).toEqual([]);
});

// Without the dependency, `destroy` only sometimes deletes the Secret too soon, so the state is what is checked.
test('a Database depends on the Secret that its finalizer needs', async () => {
  const { resources } = JSON.parse(await project.state()).deployment;
  const named = (name: string) => resources.find(({ urn }) => urn.endsWith(`/${NAMESPACE}/${name}`));
  expect(named('legacy').dependencies).toContain(named('admin').urn);
});

test('destroy finishes, and drops only the data that was not to be kept', async () => {
  const kept = await loginOf('orders');
  await project.pulumi(DESTROY);
  expect(await kubectl('get databases,databaseservers -A -o name')).toBe('');
  expect(await kubectl(`get ${CONFIGURATION} --ignore-not-found`)).toBe('');
  const left = await query(postgres.superuser, "SELECT datname FROM pg_database WHERE datname LIKE 'db%'");
  expect(left).toEqual([{ datname: kept.database }]);
  await expect.poll(() => home.list(kinds.Pod)).toEqual([]);
});
