// Explores both versions of each case. Only the case's own fault is tried, unless ALL_FAULTS is set.
import { join } from 'node:path';
import { Duration } from 'cdk8s';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { bundleOperator } from '../../toolkit/bundle/bundle.js';
import { type Scenario, type TestCluster, startCluster } from '../../toolkit/testing/index.js';
import { rigOf } from '../../toolkit/testing/rig.js';
import { once } from '../support/once.js';
import type { Case } from './case.js';
import { operator } from './operator.js';
import { startStore } from './store.js';

const { ALL_FAULTS } = process.env;

/** Among all the faults, another may show the bug first. */
export const expectedOf = ({ fault, finding }: Case) =>
  ALL_FAULTS && fault ? /fails under this fault/ : finding;

export function usePlantedCluster(cases: Record<string, Case>) {
  let cluster: TestCluster;
  let store: Awaited<ReturnType<typeof startStore>>;
  let args: readonly string[];

  beforeAll(async () => {
    const bundle = await once('planted-cases', async (folder) => {
      await bundleOperator('test/explorer/main.ts', join(folder, 'operator.mjs'));
      return join(folder, 'operator.mjs');
    });
    store = await startStore();
    cluster = await startCluster({
      operator,
      bundle,
      settings: store.ports,
      workloadControllers: true,
      timeout: Duration.seconds(30),
    });
    ({ args } = rigOf(cluster).operator);
  });
  afterAll(() => cluster?.stop().then(() => store.stop()));

  const storeOf = (run) => store.of(run.namespace);

  function explore(name: string, variant: 'buggy' | 'sound', changes: Partial<Scenario> = {}) {
    const { scenario, fault } = cases[name];
    rigOf(cluster).operator.args = [...args, `--planted=${name}`, `--variant=${variant}`];
    return cluster.explore({
      strict: true,
      outside: storeOf,
      progress: () => undefined,
      ...(!ALL_FAULTS && (fault ? { replay: fault } : { timeLimit: Duration.millis(1) })),
      ...scenario,
      ...changes,
    });
  }
  return Object.assign(explore, { storeOf });
}

export function testCases(cases: Record<string, Case>) {
  const explore = usePlantedCluster(cases);
  describe.each(Object.keys(cases))('%s', (name) => {
    if (cases[name].finding)
      test('is found', () => expect(explore(name, 'buggy')).rejects.toThrow(expectedOf(cases[name])));

    test('raises no alarm in a sound controller', async () => {
      const { survived, warnings } = await explore(name, 'sound');
      expect(warnings).toEqual([]);
      expect(survived).not.toEqual([]);
    });
  });
}
