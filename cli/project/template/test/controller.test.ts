// This runs one pass in memory. It takes milliseconds, and needs no cluster.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { kinds } from 'cdk8s-tictactoe/operator';
import { runPass } from 'cdk8s-tictactoe/testing';
import { Widget } from '../src/kind.js';
import { operator } from '../src/operator.js';

test('a pass makes a ConfigMap with the message, and reports its name', async () => {
  const pass = await runPass(operator, Widget, { metadata: { name: 'first' }, spec: { message: 'Hello' } });
  assert.equal(pass.get(kinds.ConfigMap, 'first')?.data?.message, 'Hello');
  assert.equal(pass.status?.configMap, 'first');
});
