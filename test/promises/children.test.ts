// Promises 4 and 5: a child ends as its manifest says, and the brake stops every loop and no healthy object.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { make } from '../fixtures/children.js';
import { Thing } from '../fixtures/scripted.js';
import { condition } from '../support/conditions.js';
import { applyInput, eventually, useScriptedCluster } from '../support/scripted-cluster.js';
import { serveWebhook } from '../support/webhook.js';

const { ConfigMap, Deployment, Job } = kinds;
const scripted = useScriptedCluster({ propagateLabels: ['team'], workloadControllers: true });

const envOf = ({ spec }) => spec.template.spec.containers[0].env;

describe.concurrent('a child', () => {
  test.each([
    ['request', { resources: { request: { cpu: '1' } } }],
    [
      'name="A"',
      {
        env: [
          { name: 'A', value: '1' },
          { name: 'A', value: '2' },
        ],
      },
    ],
  ])('that is malformed is refused at once, and the message names %s', async (field, container) => {
    const here = await scripted.space();
    await here.thing(applyInput, [make.deployment('web')]);
    await here.ready();
    await here.edit([make.deployment('web', container)]);
    const { status } = await here.waitFor(Thing, 't', ({ status }) => status.observedGeneration === 2);
    expect(condition({ status })).toMatchObject({
      reason: 'WriteRejected',
      message: expect.stringContaining(field),
    });
    expect((await here.get(Deployment, 'web')).metadata.generation).toBe(1);
  });

  test('gets its variables back in their order', async () => {
    const here = await scripted.space();
    const env = [
      { name: 'A', value: '1' },
      { name: 'B', value: '$(A)' },
    ];
    await here.thing(applyInput, [make.deployment('web', { env })]);
    await here.ready();
    const path = '/spec/template/spec/containers/0/env';
    await here.kubectl(
      `patch deployment web --type=json -p ${JSON.stringify([{ op: 'move', from: `${path}/1`, path: `${path}/0` }])}`,
    );
    await eventually(async () => envOf(await here.get(Deployment, 'web'))).toEqual(env);
  });

  test('loses a variable that came with a change of strategy', async () => {
    const here = await scripted.space();
    const [recreate, env] = [{ strategy: { type: 'Recreate' } }, [{ name: 'A', value: '1' }]];
    await here.thing(applyInput, [make.deployment('web')]);
    await here.ready();
    await here.patch(Deployment, 'web', { spec: { strategy: { rollingUpdate: { maxSurge: 3 } } } });
    await here.edit([make.deployment('web', { env }, recreate)]);
    await here.ready();
    expect(envOf(await here.get(Deployment, 'web'))).toEqual(env);
    await here.edit([make.deployment('web', {}, recreate)]);
    await here.ready();
    expect(envOf(await here.get(Deployment, 'web'))).toBeUndefined();
  });

  test('is stored with the very text that it was given', async () => {
    const here = await scripted.space();
    const data = { a: 'a\u0085b', b: 'it\u0092s', c: '\u007f\u2028\ufeff\ufffe\uffff', d: '😀 on: 012' };
    await here.thing(applyInput, [make.configMap('text', data)]);
    await here.ready();
    expect((await here.get(ConfigMap, 'text')).data).toEqual(data);
  });

  test('is not written again when only the order of its keys changes', async () => {
    const here = await scripted.space();
    await here.thing(applyInput, [make.configMap('c', { a: '1', b: '2' })]);
    await here.ready();
    await here.edit([make.configMap('c', { b: '2', a: '1' })]);
    await here.ready();
    expect(here.writes().filter((write) => write.includes('configmaps'))).toHaveLength(1);
  });

  test('that selects by a managed-by label of its own is refused clearly', async () => {
    const here = await scripted.space();
    const labels = { 'app.kubernetes.io/managed-by': 'mine' };
    const web = make.deployment('web');
    web.spec.template.metadata.labels = { app: 'web', ...labels };
    await here.thing(applyInput, [web, make.service('web', labels)]);
    expect(await here.reason('InvalidChild')).toMatch(/Service web selects .*managed-by=mine.*ctx.labels/);
  });

  test('passes our labels on to all that it creates', async () => {
    const here = await scripted.space();
    const { uid } = (
      await here.thing(applyInput, [make.statefulSet('db', { a: 'b' }), make.cronJob('backup')])
    ).metadata;
    await here.waitFor(kinds.CronJob, 'backup');
    await here.kubectl('create job now --from=cronjob/backup');
    for (const [kind, name] of [
      [kinds.PersistentVolumeClaim, 'data-db-0'],
      [kinds.Pod, 'db-0'],
      [Job, 'now'],
    ])
      expect((await here.waitFor(kind, name)).metadata.labels).toMatchObject({ 'scripted/owner-uid': uid });
  });

  test.each([
    ['gains a label', (here) => here.patch(Thing, 't', { metadata: { labels: { team: 'x' } } })],
    [
      'is orphaned and made again',
      (here, again) => here.kubectl('delete thing t --cascade=orphan').then(again),
    ],
  ])('that is a Job stays, and Ready too, when its owner %s', async (_, change) => {
    const here = await scripted.space();
    const create = () => here.thing(applyInput, [make.job('once'), make.configMap('later', { a: '1' })]);
    await create();
    await here.finishJob('once');
    await here.ready();
    const { uid } = (await here.get(Job, 'once')).metadata;
    await change(here, create);
    await here.patch(ConfigMap, 'later', { data: { a: 'edited' } });
    await here.waitFor(ConfigMap, 'later', ({ data }) => data.a === '1');
    await here.ready();
    expect((await here.get(Job, 'once')).metadata.uid).toBe(uid);
  });

  test('that has failed for good makes its owner Stalled, until it is replaced', async () => {
    const here = await scripted.space();
    await here.thing(applyInput, [make.claim('pending'), make.job('migrate', {}, { backoffLimit: 0 })]);
    await here.finishJob('migrate', { failed: true });
    expect(await here.reason('BackoffLimitExceeded')).toContain('Job migrate');
    expect(condition(await here.get(Thing, 't'), 'Stalled')).toMatchObject({
      reason: 'BackoffLimitExceeded',
    });
    await here.edit([]);
    expect(condition(await here.ready(), 'Stalled')).toBeUndefined();
  });

  test('is written though a webhook that may be ignored hangs for its ten seconds', async () => {
    const here = await scripted.space();
    let isAsked = false;
    const hang = () => ((isAsked = true), new Promise(() => undefined));
    const stop = await serveWebhook(scripted.rig.plane, here.namespace, ['secrets'], ['CREATE'], hang, {
      failurePolicy: 'Ignore',
    });
    await sleep(2000);
    await here.thing(applyInput, [make.secret('s')]);
    await here.ready();
    expect([isAsked, here.writes()]).toEqual([true, ['PATCH secrets/s', 'PATCH things/t/status']]);
    stop();
  });

  test("draws the API server's warning into the log, once", async () => {
    const here = await scripted.space();
    const labels = { 'pod-security.kubernetes.io/warn': 'restricted' };
    await here.patch(kinds.Namespace, here.namespace, { metadata: { labels } });
    await sleep(1000);
    await here.thing(applyInput, [make.deployment('a'), make.deployment('b')]);
    await here.ready();
    expect(
      scripted.cluster.operatorLog().match(/The API server warns: would violate PodSecurity/g),
    ).toHaveLength(1);
  });
});

test('a 500 that passes leaves no field behind', async () => {
  const here = await scripted.space();
  await here.thing(applyInput, [make.deployment('web', { env: [{ name: 'A', value: '1' }] })]);
  await here.ready();
  let failures = 0;
  scripted.rig.proxy.fault = ({ isWrite, path }) =>
    isWrite && path.includes('/deployments/') && failures++ === 0 && { fail: 500 };
  await here.edit([make.deployment('web', { env: [{ name: 'B', value: '2' }] })]);
  await here.ready();
  await here.edit([make.deployment('web')]);
  await here.ready();
  expect([failures > 1, envOf(await here.get(Deployment, 'web'))]).toEqual([true, undefined]);
});

describe.concurrent('the brake', () => {
  async function expectBraked(here, name = 't') {
    await here.reason('WriteLoop', name);
    const before = here.writes().length;
    await sleep(5000);
    expect(here.writes().length - before).toBeLessThan(15);
  }

  test('stops a controller that reads its own child, which holds a clock', async () => {
    const here = await scripted.space();
    await here.thing(async ({ ctx, kinds, make }) => {
      await ctx.get(kinds.ConfigMap, 'clock');
      await ctx.apply([make.configMap('clock', { now: new Date().toISOString() })]);
    });
    await expectBraked(here);
  });

  test('stops two objects that read each other, and lets go of one that is mended', async () => {
    const here = await scripted.space();
    const script = async ({ ctx, input, Thing }) => {
      const other = input && (await ctx.get(Thing, input));
      return { status: { note: `${Number(other?.status?.note ?? 0) + 1}` } };
    };
    await here.thing(script, 'b', 'a');
    await here.thing(script, 'a', 'b');
    const braked = async () =>
      (await here.list(Thing)).find((thing) => condition(thing)?.reason === 'WriteLoop');
    await eventually(braked).toBeDefined();
    const { name } = (await braked()).metadata;
    await expectBraked(here, name);
    await here.edit(null, name);
    await here.ready(name);
  });

  test('leaves alone a time in the status, while a child changes every second', async () => {
    const here = await scripted.space();
    await here.thing(async ({ ctx, make, Duration }) => {
      await ctx.apply([make.configMap('busy')]);
      return { status: { note: new Date().toISOString() }, requeueAfter: Duration.seconds(15) };
    });
    await here.ready();
    for (let second = 0; second < 16; second++) {
      await here.patch(ConfigMap, 'busy', { data: { theirs: `${second}` } });
      await sleep(1000);
      expect(condition(await here.get(Thing, 't')).status).toBe('True');
    }
    expect(await here.events('WriteLoop')).toEqual([]);
  });

  test('leaves alone a copy of a source that changes ten times a second', async () => {
    const here = await scripted.space();
    await here.create(ConfigMap, make.configMap('source'));
    await here.thing(async ({ ctx, kinds, make }) => {
      await ctx.apply([make.configMap('copy', (await ctx.get(kinds.ConfigMap, 'source')).data)]);
    });
    for (let count = 1; count <= 130; count++)
      await Promise.all([here.patch(ConfigMap, 'source', { data: { count: `${count}` } }), sleep(100)]);
    await here.waitFor(ConfigMap, 'copy', ({ data }) => data.count === '130');
    expect(await here.events('WriteLoop')).toEqual([]);
  });
});
