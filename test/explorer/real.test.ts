import { expect, test } from 'vitest';
import { REAL } from './cases/real.js';
import { expectedOf, usePlantedCluster } from './harness.js';

const explore = usePlantedCluster(REAL);
const names = Object.keys(REAL);

test.each(names.filter((name) => REAL[name].finding))('it finds %s', (name) =>
  expect(explore(name, 'buggy')).rejects.toThrow(expectedOf(REAL[name])),
);

test.each(names.filter((name) => !REAL[name].finding))('it cannot find %s', async (name) =>
  expect((await explore(name, 'buggy')).warnings).toEqual([]),
);
