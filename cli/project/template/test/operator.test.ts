// These run the built operator on a real API server, under its own ServiceAccount.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { kinds } from 'cdk8s-tictactoe/operator';
import { startCluster } from 'cdk8s-tictactoe/testing';
import { Widget } from '../src/kind.js';
import { operator } from '../src/operator.js';

const cluster = await startCluster({ operator });
after(() => cluster.stop());

test('the message is kept in a ConfigMap', async () => {
  await cluster.create(Widget, { metadata: { name: 'first' }, spec: { message: 'Hello' } });
  await cluster.waitForReady(Widget, 'first');
  const configMap = await cluster.get(kinds.ConfigMap, 'first');
  assert.equal(configMap?.data?.message, 'Hello');
});

test('no crash, lost reply or late watch changes the outcome', async () => {
  await cluster.explore({
    strict: true,
    steps: {
      create: (run) => run.create(Widget, { metadata: { name: 'first' }, spec: { message: 'Hello' } }),
      edit: (run) => run.patch(Widget, 'first', { spec: { message: 'Goodbye' } }),
    },
  });
});
