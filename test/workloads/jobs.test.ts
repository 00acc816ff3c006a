// A finished Job runs once for its spec.
import { describe, expect, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { make } from '../fixtures/children.js';
import { Thing } from '../fixtures/scripted.js';
import { condition } from '../support/conditions.js';
import { applyInput } from '../support/scripted-cluster.js';
import { applyWithOptions, useWorkloadsCluster, withOptions } from './cluster.js';

const { Job } = kinds;
const scripted = useWorkloadsCluster({ propagateLabels: ['team'], timeScale: 0.5 });

const NOTES = 'scripted/finished-jobs';
const job = (spec = {}, image = 'app:1') => make.job('once', { image }, { backoffLimit: 0, ...spec });
const SHORT_LIVED = { ttlSecondsAfterFinished: 0 };

/** How many times the operator has created the Job. */
const runsIn = ({ namespace }) =>
  scripted.rig.proxy.exchanges.filter(
    ({ isWrite, status, path }) => isWrite && status === 201 && path.includes(`${namespace}/jobs`),
  ).length;

/** Makes sure that a pass has followed all that came before. */
async function anotherPass(here, child: object) {
  const { metadata } = await here.edit([child, make.configMap('bystander', { at: `${performance.now()}` })]);
  return here.waitFor(Thing, 't', ({ status }) => status.observedGeneration === metadata.generation);
}

describe.concurrent('a Job', () => {
  test('that its TTL has removed runs again only for a new spec', async () => {
    const here = await scripted.space();
    await here.thing(applyInput, [job(SHORT_LIVED)]);
    await here.finishJob('once');
    await here.waitForDeletion(Job, 'once');
    await here.patch(Thing, 't', { metadata: { labels: { team: 'new' } } });
    expect(condition(await anotherPass(here, job({ ttlSecondsAfterFinished: 1 }))).status).toBe('True');
    expect(runsIn(here)).toBe(1);
    await here.edit([job(SHORT_LIVED, 'app:2')]);
    await here.finishJob('once');
    await here.ready();
    expect(runsIn(here)).toBe(2);
  });

  test('runs again for an earlier spec once another has begun to run', async () => {
    const here = await scripted.space();
    const release = (image: string) => [withOptions(job({}, image), { replace: true })];
    await here.thing(applyWithOptions, release('app:1'));
    await here.finishJob('once');
    await here.ready();
    for (const image of ['app:2', 'app:1']) {
      await here.edit(release(image));
      await here.waitFor(Job, 'once', ({ spec }) => spec.template.spec.containers[0].image === image);
    }
    await here.finishJob('once');
    await here.ready();
    expect(runsIn(here)).toBe(3);
  });

  test('that someone deletes once it is complete does not run again, and is forgotten when unlisted', async () => {
    const here = await scripted.space();
    await here.thing(applyInput, [job()]);
    await here.finishJob('once');
    await here.ready();
    await here.delete(Job, 'once');
    await anotherPass(here, job());
    expect(runsIn(here)).toBe(1);
    expect((await anotherPass(here, make.configMap('other'))).metadata.annotations).toBeUndefined();
  });

  test('that has failed and has no TTL runs again when someone deletes it', async () => {
    const here = await scripted.space();
    await here.thing(applyInput, [job()]);
    await here.finishJob('once', { failed: true });
    await here.reason('BackoffLimitExceeded');
    await here.delete(Job, 'once');
    await here.finishJob('once');
    await here.ready();
  });

  test('that has failed leaves its owner Stalled after its TTL, until the note is removed', async () => {
    const here = await scripted.space();
    await here.thing(applyInput, [job(SHORT_LIVED)]);
    await here.finishJob('once', { failed: true });
    await here.waitForDeletion(Job, 'once');
    const thing = await anotherPass(here, job(SHORT_LIVED));
    expect(condition(thing, 'Stalled')).toMatchObject({
      reason: 'BackoffLimitExceeded',
      message: expect.stringContaining(NOTES),
    });
    expect(runsIn(here)).toBe(1);
    await here.patch(Thing, 't', { metadata: { annotations: { [NOTES]: null } } });
    await here.finishJob('once');
    await here.ready();
  });
});

test('a Job that finishes while the operator is down is still there to be seen, and runs once across restarts', async () => {
  const here = await scripted.space();
  await here.thing(applyInput, [job(SHORT_LIVED)]);
  await here.reason('Progressing');
  await scripted.cluster.stopOperator();
  await here.finishJob('once');
  expect((await here.get(Job, 'once')).spec.ttlSecondsAfterFinished).toBeUndefined();
  await scripted.cluster.restartOperator();
  await here.waitForDeletion(Job, 'once');
  await scripted.cluster.restartOperator();
  expect(condition(await anotherPass(here, job(SHORT_LIVED))).status).toBe('True');
  expect(runsIn(here)).toBe(1);
});

test('a Job stays, and its owner is ready, under an earlier install that may not write the note', async () => {
  const here = await scripted.space();
  scripted.rig.proxy.fault = ({ isWrite, path }) => isWrite && path.includes('/things/t?') && { fail: 403 };
  await here.thing(applyInput, [job(SHORT_LIVED)]);
  await here.finishJob('once');
  await here.ready();
  expect((await here.get(Job, 'once')).spec.ttlSecondsAfterFinished).toBeUndefined();
  expect(here.logLines().map(({ msg }) => msg)).toContainEqual(expect.stringContaining('Cannot note'));
});

test('a Job with a TTL runs once whatever fault the operator meets', async () => {
  const { survived } = await scripted.cluster.explore({
    steps: {
      async run(here) {
        await here.create(Thing, {
          metadata: { name: 't' },
          spec: { reconcile: `${applyInput}`, input: JSON.stringify([job(SHORT_LIVED)]) },
        });
        await here.finishJob('once');
        await here.waitForDeletion(Job, 'once');
        await here.waitForReady(Thing, 't');
      },
    },
  });
  expect(survived.length).toBeGreaterThan(10);
});
