import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bundleOperator } from '../../toolkit/bundle/bundle.js';
import { startCluster } from '../../toolkit/testing/index.js';
import { App, Database, operator } from '../fixtures/reader.js';
import { scratchFolder } from '../support/run.js';

test("a test cluster has the CRD of another team's kind, which the install leaves out", async () => {
  const bundle = join(scratchFolder(), 'reader.mjs');
  await bundleOperator('test/fixtures/reader-main.ts', bundle);
  const cluster = await startCluster({ operator, bundle });
  onTestFinished(() => cluster.stop());
  await cluster.create(Database, { metadata: { name: 'orders' }, spec: { host: 'db' } });
  await cluster.create(App, { metadata: { name: 'orders' } });
  expect((await cluster.waitForReady(App, 'orders')).status.host).toBe('db');
});
