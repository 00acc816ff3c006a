// What `cdk8s-tictactoe bundle` puts in front of an operator's own code.
import { existsSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { bundleOperator } from '../../toolkit/bundle/bundle.js';
import { run, scratchFolder } from '../support/run.js';

const folder = scratchFolder();
const [entry, outfile] = [join(folder, 'main.ts'), join(folder, 'operator.mjs')];

afterAll(() => rm(folder, { recursive: true }));

async function runBundled(source: string) {
  writeFileSync(entry, source);
  await bundleOperator(entry, outfile);
  return run(process.execPath, [outfile]);
}

const TERMINATE = "process.kill(process.pid, 'SIGTERM'); setTimeout(() => process.exit(9), 30_000);";

test('SIGTERM ends a process that has no listener of its own yet, with the code 0', async () => {
  expect(await runBundled(TERMINATE)).toMatchObject({ code: 0 });
});

test.each(['on', 'once'])('SIGTERM is left to a listener that was added with %s', async (add) => {
  const listener = `process.${add}('SIGTERM', () => setTimeout(() => process.exit(7), 10));`;
  expect(await runBundled(listener + TERMINATE)).toMatchObject({ code: 7 });
});

test('the young generation does not grow with what survives', async () => {
  const { stdout } = await runBundled(`import { getHeapSpaceStatistics } from 'node:v8';
    await new Promise(setImmediate);
    const size = () => getHeapSpaceStatistics().find((space) => space.space_name === 'new_space').space_size;
    const before = size();
    const kept = Array.from({ length: 500_000 }, (_, index) => ({ index }));
    console.log(size() / before, kept.length);`);
  // The second of its two halves is counted only once it has been used.
  expect(parseFloat(stdout)).toBeLessThanOrEqual(2);
});

test('a CommonJS package can ask where it is, and a module can declare the same names', async () => {
  writeFileSync(join(folder, 'old.cjs'), 'exports.where = [__dirname, __filename];');
  const { stdout } = await runBundled(`import { where } from './old.cjs';
    const __dirname = 'mine';
    console.log(...where, __dirname);`);
  expect(stdout).toBe(`${folder} ${outfile} mine\n`);
});

test('a missing entry, or a name that Node would load as CommonJS, is refused', async () => {
  await expect(bundleOperator(join(folder, 'none.ts'), outfile)).rejects.toThrow(/There is no .*none.ts/);
  await expect(bundleOperator('package.json', join(folder, 'a.js'))).rejects.toThrow('must end in .mjs');
  expect(existsSync(join(folder, 'a.js'))).toBe(false);
});
