// What a scenario's options change about a finding.
import { Duration } from 'cdk8s';
import { expect, test } from 'vitest';
import { create } from './case.js';
import { NEWS } from './cases/news.js';
import { OUTSIDE } from './cases/outside.js';
import { UNDISTURBED } from './cases/undisturbed.js';
import { usePlantedCluster } from './harness.js';

const explore = usePlantedCluster({ ...UNDISTURBED, ...NEWS, ...OUTSIDE });

test.each([
  ['an exception in every pass', { expectedErrors: { create: ['ReconcileError'] } }],
  ['a child that is never updated', { keepsHistory: true }],
  ['a cleanup that forgets one of two things', { retained: ['outside.role'] }],
  [
    'a default that stands in for a missing source for good',
    { ordered: true, replay: undefined, timeLimit: Duration.millis(1) },
  ],
])('without strict, %s is a warning, and an option allows it', async (name, option) => {
  const { warnings } = await explore(name, 'buggy', { strict: false });
  expect(warnings).toEqual([expect.stringMatching(/^With strict: true, this would be a failure/)]);
  const allowed = await explore(name, 'buggy', option);
  expect(allowed.warnings).toEqual([]);
  expect([...allowed.survived, ...allowed.untried]).not.toContain(NEWS[name]?.fault ?? '');
});

test('a run that ends in a warning is cleaned up outside too', async () => {
  const outsides = new Set<object>();
  const outside = (run) => (outsides.add(explore.storeOf(run)), explore.storeOf(run));
  const name = 'a release that is published once from whatever was seen';
  const { warnings } = await explore(name, 'buggy', { strict: false, outside, replay: NEWS[name].fault });
  expect(warnings).toHaveLength(1);
  expect([...outsides].flatMap(Object.keys)).toEqual([]);
});

test("a failure's log is that of its run alone", async () => {
  const namespaces = [];
  const steps = { create: (run) => (namespaces.push(run.namespace), create()(run)) };
  const { message } = await explore('a POST that is sent again', 'buggy', { steps }).catch((error) => error);
  const log = message.split("The end of the operator's log:")[1];
  expect(namespaces.filter((namespace) => log.includes(namespace))).toEqual(namespaces.slice(-1));
});

test('runs that go side by side overlap, raise no alarm, and still find a bug', async () => {
  let [running, most] = [0, 0];
  const steps = {
    async create(run) {
      most = Math.max(most, ++running);
      await new Promise((resolve) => setTimeout(resolve, 100));
      running--;
      await create()(run);
    },
  };
  const options = { steps, concurrency: 3, replay: undefined };
  const { survived, warnings } = await explore('a POST that is sent again', 'sound', options);
  expect([most, warnings]).toEqual([3, []]);
  expect(survived.length).toBeGreaterThan(20);
  await expect(explore('a POST that is sent again', 'buggy', options)).rejects.toThrow(
    'with a generated name',
  );
});
