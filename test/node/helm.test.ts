// Helm installs an operator with webhooks and no image of its own, as real Pods. Each test builds on the last.
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { bundleOperator } from '../../toolkit/bundle/bundle.js';
import { kinds } from '../../toolkit/index.js';
import { ClusterAccess } from '../../toolkit/testing/cluster-access.js';
import { testNamespace } from '../../toolkit/testing/test-namespace.js';
import { Ticket, admissionOperator } from '../fixtures/admission.js';
import { helm, writeChart } from '../support/helm.js';
import { scratchFolder } from '../support/run.js';
import { WAIT_MS } from '../support/table.js';
import { KUBECONFIG } from './settings.js';

const home = testNamespace(new ClusterAccess(KUBECONFIG, WAIT_MS), 'gate');
let chart: string;

async function release(line: string) {
  const { code, stderr } = await helm(`${line} -n gate --wait`.split(' '), KUBECONFIG);
  expect(code, stderr).toBe(0);
}

/** Has the webhook and the controller each handle a new object, and returns the log level of their pod. */
async function serve(name: string) {
  const create = () => home.create(Ticket, { metadata: { name }, spec: {} });
  // The node hears of the Service's endpoints a moment after Helm does.
  await expect.poll(async () => (await create()).spec.owner).toBe('admin');
  await home.waitForReady(Ticket, name);
  const pods = (await home.list(kinds.Pod)).filter(({ metadata }) => !metadata.deletionTimestamp);
  expect(pods).toMatchObject([{ status: { containerStatuses: [{ ready: true, restartCount: 0 }] } }]);
  return pods[0].spec.containers[0].args.find((each) => each.startsWith('--log-level'));
}

beforeAll(async () => {
  const bundle = join(scratchFolder(), 'operator.mjs');
  await bundleOperator('test/fixtures/admission-main.ts', bundle);
  chart = writeChart({ operator: admissionOperator, bundle });
});

test('install', async () => {
  await release(`install gate ${chart} --create-namespace`);
  expect(await serve('installed')).toBe('--log-level=info');
});

test('an upgrade and a rollback leave the certificate that the operator made', async () => {
  const { data } = await home.get(kinds.Secret, 'gate-webhooks');
  await release(`upgrade gate ${chart} --set logLevel=debug`);
  expect(await serve('upgraded')).toBe('--log-level=debug');
  await release('rollback gate');
  expect(await serve('rolled-back')).toBe('--log-level=info');
  expect((await home.get(kinds.Secret, 'gate-webhooks')).data).toEqual(data);
});

test('uninstall ends the pods and keeps the objects', async () => {
  await release('uninstall gate');
  await expect.poll(() => home.list(kinds.Pod)).toEqual([]);
  expect(await home.list(Ticket)).toHaveLength(3);
});
