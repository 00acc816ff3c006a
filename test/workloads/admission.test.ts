// Admission controllers and their certificate, behind a real API server. A loopback forwarder stands in for the Service.
import { X509Certificate } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { Testing } from 'cdk8s';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { OperatorInstall } from '../../toolkit/install/operator-install.js';
import { type TestCluster, startCluster } from '../../toolkit/testing/index.js';
import { applyInstall } from '../../toolkit/testing/install.js';
import { rigOf } from '../../toolkit/testing/rig.js';
import { selfSigned } from '../../toolkit/webhooks/self-signed.js';
import { Ticket, admissionOperator } from '../fixtures/admission.js';
import { run, scratchFolder } from '../support/run.js';
import { scriptedBundle } from '../support/scripted-cluster.js';

const props = { operator: admissionOperator, namespace: 'gate', image: 'gate:1' };
const SECRET = { namespace: 'gate', name: 'gate-webhooks' };
const CONFIGURATION = 'validatingwebhookconfiguration/gate.gate';
let cluster: TestCluster;
let made = 0;

const ticket = (spec = {}, metadata = {}) =>
  cluster.create(Ticket, { metadata: { name: `t${++made}`, ...metadata }, spec });
const trusted = async () =>
  atob(await cluster.kubectl(['get', CONFIGURATION, '-o', 'jsonpath={.webhooks[0].clientConfig.caBundle}']));
const stored = async () => (await cluster.get(kinds.Secret, SECRET)).data ?? {};

/** Sends this to a replica's own port, over a new connection. */
function send(
  body: string,
  { headers = {}, path = '/validate/ticket-admission', replica = rigOf(cluster).operator } = {},
) {
  return new Promise<{ code: number; certificate: string }>((resolve, reject) => {
    const options = { host: '127.0.0.1', port: replica.ports.webhooks, method: 'POST', path, headers };
    request({ ...options, agent: false, rejectUnauthorized: false }, (response) =>
      resolve({
        code: response.resume().statusCode,
        certificate: response.socket.getPeerX509Certificate().toString(),
      }),
    )
      .on('error', reject)
      .end(body);
  });
}

beforeAll(async () => {
  cluster = await startCluster({ ...props, bundle: await scriptedBundle('admission'), timeScale: 0.2 });
});
afterAll(() => cluster?.stop());

describe('an admission controller', () => {
  test('fills in what an object lacks, and nothing else', async () => {
    expect(await ticket()).toMatchObject({
      metadata: { labels: { 'example.com/tier': 'basic' } },
      spec: { owner: 'admin' },
    });
    const labels = { 'example.com/tier': 'gold' };
    expect(await ticket({ owner: '' }, { labels })).toMatchObject({
      metadata: { labels },
      spec: { owner: '' },
    });
  });

  test('sees what was created a moment ago', async () => {
    await expect(ticket({ needs: 's0' })).rejects.toThrow('denied the request: There is no Secret s0.');
    for (let index = 0; index < 10; index++) {
      await cluster.create(kinds.Secret, {
        metadata: { name: `s${index}` },
        stringData: { key: 'very-secret' },
      });
      await ticket({ needs: `s${index}` });
    }
  });

  test('judges an update by the old object, and a delete', async () => {
    const { metadata } = await ticket({ size: 2, act: 'stay' });
    await expect(cluster.patch(Ticket, metadata, { spec: { size: 1 } })).rejects.toThrow(
      'It cannot shrink from 2.',
    );
    await expect(cluster.delete(Ticket, metadata)).rejects.toThrow('It has to stay.');
    await cluster.patch(Ticket, metadata, { spec: { size: 3, act: null } });
    await cluster.delete(Ticket, metadata);
  });

  test('refuses without showing a secret setting', () =>
    expect(ticket({ act: 'tell' })).rejects.toThrow('denied the request: It is [redacted].'));

  test('warns', async () => {
    const input = JSON.stringify({
      apiVersion: 'example.com/v1',
      kind: 'Ticket',
      metadata: { name: 'w' },
      spec: { act: 'warn' },
    });
    const { stderr, code } = await run(
      'kubectl',
      [`--kubeconfig=${cluster.kubeconfig}`, 'create', '-f', '-'],
      { input },
    );
    expect([code, stderr]).toEqual([0, 'Warning: Think again.\n']);
  });

  test.each([
    ['hang', 'It did not finish within 2 s.'],
    ['verdict', 'It returns a verdict'],
    ['unawaited', 'Await every call.'],
  ])('refuses with the cause when its function goes wrong: %s', async (act, message) => {
    await expect(ticket({ act })).rejects.toThrow(message);
  });

  test("shows no Secret's value when it throws", async () => {
    const error = await ticket({ act: 'leak', needs: 's0' }).catch((thrown) => thrown);
    expect(error.message).toContain('The check ticket-admission has failed, so nothing was changed: It is');
    expect(error.message + cluster.operatorLog()).not.toContain('very-secret');
  });

  test('leaves a wrong type to the API server to explain', async () => {
    await expect(ticket({ size: 'big' })).rejects.toThrow('spec.size in body must be of type number');
  });

  test("guards a built-in kind by its selector, and never in kube-system or the operator's namespace", async () => {
    const create = (namespace: string, labels = { guarded: 'true' }) =>
      cluster.create(kinds.ConfigMap, { metadata: { namespace, name: 'c', labels } });
    await expect(create('default')).rejects.toThrow('No guarded ConfigMaps.');
    await Promise.all([create('default', {}), create('kube-system'), create('gate')]);
  });

  test("adds to a pod's containers by their names", async () => {
    await cluster.create(kinds.Namespace, { metadata: { name: 'meshed', labels: { sidecar: 'true' } } });
    await cluster.waitFor(kinds.ServiceAccount, { namespace: 'meshed', name: 'default' });
    const { spec } = await cluster.create(kinds.Pod, {
      metadata: { namespace: 'meshed', name: 'p' },
      spec: { containers: [{ name: 'main', image: 'app:1' }] },
    });
    expect(spec.containers).toMatchObject([
      { name: 'main', image: 'app:1', workingDir: '/work' },
      { name: 'side' },
    ]);
  });

  test('refuses what is no review', async () => {
    const review = {
      apiVersion: 'admission.k8s.io/v1',
      kind: 'AdmissionReview',
      request: { uid: '1', operation: 'CREATE', userInfo: {} },
    };
    for (const body of ['', '{', '[]', JSON.stringify(review)]) expect((await send(body)).code).toBe(400);
    expect((await send('', { headers: { 'content-length': 2 ** 30 } })).code).toBe(413);
    expect((await send('{}', { path: '/other' })).code).toBe(404);
    await ticket();
  });

  test('holds up a change while the operator is down, but not the removal of a finalizer', async () => {
    const finalizers = ['example.com/a', 'example.com/b'];
    const [live, leaving] = [await ticket({}, { finalizers }), await ticket({}, { finalizers })];
    await cluster.delete(Ticket, leaving.metadata, { wait: false });
    await cluster.stopOperator();
    onTestFinished(() => cluster.restartOperator());
    await expect(cluster.patch(Ticket, live.metadata, { spec: { size: 9 } })).rejects.toThrow(
      'failed calling webhook',
    );
    for (const { metadata } of [live, leaving])
      await cluster.patch(Ticket, metadata, { metadata: { finalizers: null } });
    await cluster.waitForDeletion(Ticket, leaving.metadata);
  });
});

describe('the certificate', () => {
  /** Creates objects all the while. Each replica is also checked on a new connection, as after a restart of the API server. */
  async function withoutAGap(replicas, work: () => Promise<unknown>) {
    let isOver = false;
    const keepAsking = async () => {
      while (!isOver) {
        await ticket();
        for (const replica of replicas) {
          const before = await trusted();
          const { certificate } = await send('', { replica });
          expect(before + (await trusted())).toContain(certificate);
        }
      }
    };
    await Promise.all([keepAsking(), work().finally(() => (isOver = true))]);
  }

  test('stays trusted when the install is applied again, which changes nothing', async () => {
    const version = () => cluster.kubectl(['get', CONFIGURATION, '-o', 'jsonpath={.metadata.generation}']);
    const before = [await version(), await stored()];
    const chart = Testing.chart();
    new OperatorInstall(chart, 'install', props);
    await applyInstall(rigOf(cluster).plane, chart.toJson());
    expect([await version(), await stored()]).toEqual(before);
  });

  test.each([
    ['on request', { metadata: { annotations: { 'gate/renew': 'now' } } }],
    ['when its Secret is emptied', { data: null }],
  ])('is renewed %s, with no gap on the leader or a standby', async (_, changes) => {
    const rig = rigOf(cluster);
    const replicas = [rig.operator, await rig.startReplica()];
    onTestFinished(() => rig.stopReplicas());
    const old = await trusted();
    await withoutAGap(replicas, async () => {
      await cluster.patch(kinds.Secret, SECRET, changes);
      await expect.poll(trusted, { interval: 300 }).not.toContain(old);
    });
    expect(await trusted()).toBe(atob((await stored())['tls.crt']));
    const expiry = Date.parse(new X509Certificate(await trusted()).validTo) / 1000;
    expect(await rig.operator.metrics('operator_webhook_certificate_expiry')).toEqual([expiry]);
  });

  test('is put back when somebody replaces the configuration', async () => {
    const before = await trusted();
    await cluster.kubectl([
      'patch',
      CONFIGURATION,
      '--type=json',
      '-p',
      '[{"op":"remove","path":"/webhooks/0/clientConfig/caBundle"}]',
    ]);
    await expect.poll(trusted).toBe(before);
  });

  test('is taken from a folder instead, and again when that changes', async () => {
    const folder = scratchFolder();
    const issue = async () => {
      const { cert, key } = await selfSigned('gate-webhooks.gate.svc');
      writeFileSync(join(folder, 'tls.key'), key);
      writeFileSync(join(folder, 'tls.crt'), cert);
      return cert;
    };
    const rig = rigOf(cluster);
    onTestFinished(() => rig.stopReplicas());
    const first = await issue();
    const replica = await rig.startReplica({ args: [...rig.operator.args, `--webhook-cert-dir=${folder}`] });
    expect((await send('', { replica })).certificate).toBe(first);
    const second = await issue();
    await expect.poll(async () => (await send('', { replica })).certificate).toBe(second);
    expect(replica.proxy.exchanges.filter(({ path }) => /webhook/.test(path))).toEqual([]);
  });
});
