// Someone's operator, built first with the last release and then with today's toolkit.
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { RELEASES, checkOutRelease } from '../support/last-release.js';
import { succeed } from '../support/run.js';
import { eventually, scriptedBundle, useScriptedCluster } from '../support/scripted-cluster.js';

const { CronJob, Deployment, Job, Pod, Secret, StatefulSet } = kinds;

async function releasedBundle() {
  const folder = await checkOutRelease(RELEASES.at(-1));
  for (const file of ['children', 'scripted', 'scripted-main'])
    copyFileSync(`test/fixtures/${file}.ts`, join(folder, `test/fixtures/${file}.ts`));
  const program = `
    const { bundleOperator } = await import('./toolkit/bundle/bundle.ts');
    await bundleOperator('test/fixtures/scripted-main.ts', 'released.mjs');`;
  await succeed(process.execPath, ['--import', 'tsx', '--input-type=module', '--eval', program], {
    cwd: folder,
  });
  return join(folder, 'released.mjs');
}

const scripted = useScriptedCluster(
  { labels: { team: 'platform' }, workloadControllers: true },
  releasedBundle,
);

const database = async ({ ctx, input, make, randomUUID }) => {
  const password = await ctx.generated('login', 'password', randomUUID);
  const token = await ctx.generated('sealed', 'token', randomUUID);
  const set = make.statefulSet('db', ctx.labels);
  set.spec.replicas = input;
  await ctx.apply([
    make.secret('login', { username: 'app', password }, { type: 'kubernetes.io/basic-auth' }),
    make.secret('sealed', { token }, { immutable: true }),
    make.deployment('web', {}, { replicas: 1 }),
    make.job('migrate'),
    make.cronJob('backup'),
    set,
  ]);
  return { ready: true };
};

test('the upgrade restarts no pod, reruns no Job and keeps every password, and nor does a later edit', async () => {
  const { operator } = scripted.rig;
  const here = await scripted.space();
  await here.thing(database, 1);
  await here.ready();
  await eventually(() => here.names(Pod)).toHaveLength(3);
  const snapshot = async (kind, part) =>
    (await here.list(kind)).map((each) => [each.metadata.uid, part(each)]);
  const state = async () => [
    await snapshot(Secret, ({ data, type }) => [data, type]),
    await snapshot(Pod, ({ metadata }) => metadata.deletionTimestamp),
    ...(await Promise.all([Deployment, Job, CronJob].map((kind) => snapshot(kind, ({ spec }) => spec)))),
    await snapshot(StatefulSet, ({ spec }) => [spec.template, spec.volumeClaimTemplates]),
  ];
  const [before, secret, writes] = [await state(), await here.get(Secret, 'login'), here.writes().length];

  operator.bundle = await scriptedBundle();
  await operator.restart();
  await scripted.rest();
  expect(await state()).toEqual(before);
  // Each loses the hash that covered its values.
  expect(here.writes().slice(writes)).toEqual(['PATCH secrets/login', 'PATCH secrets/sealed']);
  const hashOf = ({ metadata }) => metadata.annotations['scripted/content-hash'];
  expect(hashOf(await here.get(Secret, 'login'))).not.toBe(hashOf(secret));

  // The claim template lacks our labels and cannot gain them. The second pod waits for the first to be ready.
  await here.edit(2);
  await here.ready();
  expect((await here.get(StatefulSet, 'db')).spec.replicas).toBe(2);
  expect(await state()).toEqual(before);
  expect(await here.events('ValueRegenerated')).toEqual([]);
});
