// What a controller can ask for one child, and `replicas` that it leaves to an autoscaler.
import { describe, expect, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { make } from '../fixtures/children.js';
import { Booking, Thing } from '../fixtures/scripted.js';
import { eventually } from '../support/scripted-cluster.js';
import { applyWithOptions, deletesIn, uidOf, useWorkloadsCluster, withOptions } from './cluster.js';

const { ConfigMap, Deployment, Job, PersistentVolumeClaim: Claim, Secret, StatefulSet } = kinds;
const scripted = useWorkloadsCluster();

/** Applies the children, and waits for the pass that has done so. */
async function settle(here, children: object[]) {
  const exists = await here.get(Thing, 't');
  const { metadata } = await (exists ? here.edit(children) : here.thing(applyWithOptions, children));
  await here.waitFor(Thing, 't', ({ status }) => status?.observedGeneration === metadata.generation);
}

describe.concurrent('rollOnChange', () => {
  const web = (container: object, options = { rollOnChange: true }) =>
    withOptions(make.deployment('web', container), options);
  const fromConfig = { envFrom: [{ configMapRef: { name: 'config' } }] };
  const fromKey = { env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'login', key: 'used' } } }] };
  const templateOf = async (here) => (await here.get(Deployment, 'web')).spec.template;

  test.each([true, false])(
    'as %s decides whether a child that is listed later rolls the pods',
    async (rollOnChange) => {
      const here = await scripted.space();
      await settle(here, [web(fromConfig, { rollOnChange }), make.configMap('config', { a: '1' })]);
      const before = await templateOf(here);
      await settle(here, [web(fromConfig, { rollOnChange }), make.configMap('config', { a: '2' })]);
      expect(JSON.stringify(await templateOf(here)) !== JSON.stringify(before)).toBe(rollOnChange);
    },
  );

  test("follows only the keys that are used, by a digest that says nothing of a Secret's value", async () => {
    const [here, there] = [await scripted.space(), await scripted.space()];
    const children = (used: string, other: string) => [make.secret('login', { used, other }), web(fromKey)];
    for (const each of [here, there]) await settle(each, children('1', '1'));
    const { annotations } = (await templateOf(here)).metadata;
    expect((await templateOf(there)).metadata.annotations).not.toEqual(annotations);
    await settle(here, children('1', '2'));
    expect((await templateOf(here)).metadata.annotations).toEqual(annotations);
    await settle(here, children('2', '2'));
    expect((await templateOf(here)).metadata.annotations).not.toEqual(annotations);
  });

  test("follows someone else's ConfigMap, but rolls no pod while that is missing", async () => {
    const here = await scripted.space();
    await here.create(ConfigMap, make.configMap('config', { a: '1' }));
    await settle(here, [web(fromConfig)]);
    const before = await templateOf(here);
    await here.delete(ConfigMap, 'config');
    await settle(here, [web(fromConfig), make.secret('bystander')]);
    expect(await templateOf(here)).toEqual(before);
    await here.create(ConfigMap, make.configMap('config', { a: '2' }));
    await here.waitFor(
      Deployment,
      'web',
      ({ spec }) => JSON.stringify(spec.template) !== JSON.stringify(before),
    );
  });

  test('says so if it may not read what the pods use', async () => {
    const here = await scripted.space();
    await settle(here, [web(fromKey)]);
    expect(await here.reason('UndeclaredKind')).toMatch(/Secret.*reads/);
  });
});

describe.concurrent('replace', () => {
  const replaced = (manifest: object) => withOptions(manifest, { replace: true });
  const sealed = (value: string) => ({ ...make.configMap('c', { value }), immutable: true });

  test.each([
    ['ConfigMap', sealed],
    ['Job', (value) => make.job('c', { image: value })],
    ['Deployment', (value) => make.deployment('c', {}, {}, { app: value })],
  ])('makes a %s again when a fixed field changes, and only if asked', async (name, manifest) => {
    const here = await scripted.space();
    await settle(here, [manifest('a')]);
    const uid = await uidOf(here, kinds[name], 'c');
    await settle(here, [manifest('b')]);
    await here.reason('WriteRejected');
    await settle(here, [replaced(manifest('b'))]);
    await here.waitFor(kinds[name], 'c', ({ metadata }) => metadata.uid !== uid);
    await eventually(() => here.events('Deleted')).toEqual([expect.stringContaining('cannot change')]);
  });

  test('leaves the child alone if the new one would be refused', async () => {
    const here = await scripted.space();
    await settle(here, [replaced(make.job('c'))]);
    await settle(here, [replaced(make.job('c', { image: '' }))]);
    await here.reason('WriteRejected');
    expect(deletesIn(here)).toEqual([]);
    expect(await here.names(Job)).toEqual(['c']);
  });

  test('never deletes a claim', async () => {
    const here = await scripted.space();
    const claim = make.claim('data');
    await settle(here, [replaced(claim)]);
    await settle(here, [replaced({ ...claim, spec: { ...claim.spec, accessModes: ['ReadWriteMany'] } })]);
    await here.reason('WriteRejected');
    expect(deletesIn(here)).toEqual([]);
  });

  test("keeps a StatefulSet's claims, even if they would go with it", async () => {
    const here = await scripted.space();
    await here.markPodsReady();
    await settle(here, [replaced(make.statefulSet('db', { app: 'a' }))]);
    await here.ready();
    const uid = await uidOf(here, Claim, 'data-db-0');
    await settle(here, [replaced(make.statefulSet('db', { app: 'b' }))]);
    await here.ready();
    expect((await here.get(StatefulSet, 'db')).spec.selector.matchLabels).toEqual({ app: 'b' });
    const { metadata } = await here.get(Claim, 'data-db-0');
    expect([metadata.uid, metadata.deletionTimestamp]).toEqual([uid, undefined]);
  });

  test('brings a StatefulSet back if the edit is undone while its pods stop', async () => {
    const here = await scripted.space();
    await here.markPodsReady();
    await settle(here, [replaced(make.statefulSet('db', { app: 'a' }))]);
    await here.ready();
    await here.patch(kinds.Pod, 'db-0', { metadata: { finalizers: ['example.com/slow'] } });
    await settle(here, [replaced(make.statefulSet('db', { app: 'b' }))]);
    // The next pass has tried the new manifest once more.
    await eventually(
      () => here.writes().filter((write) => write === 'PATCH statefulsets/db').length,
    ).toBeGreaterThan(4);
    await settle(here, [replaced(make.statefulSet('db', { app: 'a' }))]);
    expect((await here.get(StatefulSet, 'db')).spec.replicas).toBe(1);
  });

  test('keeps a generated value', async () => {
    const here = await scripted.space();
    const script = async ({ ctx, input, make, randomUUID }) => {
      await ctx.generated('login', 'password', randomUUID);
      await ctx.apply([
        ctx.child(make.secret('login', { user: input }, { immutable: true }), { replace: true }),
      ]);
    };
    await here.thing(script, 'a').then(() => here.ready());
    const { data } = await here.get(Secret, 'login');
    await here.edit('b').then(() => here.ready());
    expect((await here.get(Secret, 'login')).data).toEqual({ ...data, user: btoa('b') });
    expect(await here.names(Secret)).toEqual(['login']);
  });
});

describe.concurrent('retain', () => {
  const kept = (retain = true) => withOptions(make.configMap('kept', { a: '1' }), { retain });

  test('lets a child outlive its listing and its owner, and the next owner gets it', async () => {
    const here = await scripted.space();
    await settle(here, [kept(false), make.configMap('other')]);
    const uid = await uidOf(here, ConfigMap, 'kept');
    await settle(here, [kept(), make.configMap('other')]);
    await here.thing(applyWithOptions, [kept()], 'rival');
    await here.reason('NameConflict', 'rival');
    await here.delete(Thing, 'rival');
    await settle(here, [make.configMap('other')]);
    await here.kubectl('delete thing t --cascade=foreground');
    expect(await here.names(ConfigMap)).toEqual(['kept']);

    await settle(here, [kept()]);
    await here.patch(ConfigMap, 'kept', { data: { a: 'edited' } });
    const repaired = await here.waitFor(ConfigMap, 'kept', ({ data }) => data.a === '1');
    expect(repaired.metadata.uid).toBe(uid);
    await settle(here, [kept(false)]);
    await here.delete(Thing, 't');
    await here.waitForDeletion(ConfigMap, 'kept');
  });

  test('keeps a password for finalize under foreground deletion, which then deletes it', async () => {
    const here = await scripted.space();
    const reconcile = ({ ctx, make }) =>
      ctx.apply([ctx.child(make.secret('login', { a: 'b' }), { retain: true })]);
    const finalize = async ({ ctx, kinds, outside, sleep }) => {
      await sleep(1000);
      for (const secret of ctx.list(kinds.Secret)) await ctx.delete((outside(secret.data.a), secret));
    };
    await here.create(Booking, {
      metadata: { name: 'b' },
      spec: { reconcile: `${reconcile}`, finalize: `${finalize}` },
    });
    await here.waitForReady(Booking, 'b');
    await here.kubectl('delete booking b --cascade=foreground');
    expect(here.outside()).toContain(btoa('b'));
    expect(await here.names(Secret)).toEqual([]);
  });
});

describe.concurrent('adopt', () => {
  const adopted = withOptions(make.configMap('c', { a: 'ours' }), { adopt: true });

  test('makes an existing object a child, and keeps its other fields', async () => {
    const here = await scripted.space();
    const { metadata } = await here.create(ConfigMap, make.configMap('c', { a: 'theirs', b: 'theirs' }));
    await settle(here, [adopted]);
    expect(await here.get(ConfigMap, 'c')).toMatchObject({
      metadata: { uid: metadata.uid, ownerReferences: [{ name: 't', controller: true }] },
      data: { a: 'ours', b: 'theirs' },
    });
  });

  test.each([false, true])('takes nothing from another owner (retained: %s)', async (retain) => {
    const here = await scripted.space();
    await settle(here, [withOptions(make.configMap('c', { a: 'first' }), { retain })]);
    await here.thing(applyWithOptions, [adopted], 'second');
    await here.reason('NameConflict', 'second');
    expect((await here.get(ConfigMap, 'c')).data).toEqual({ a: 'first' });
  });
});

describe.concurrent('a manifest that stops setting replicas', () => {
  const web = (replicas?: number, image = 'app:1') => [make.deployment('web', { image }, { replicas })];
  const replicasOf = async (here) => (await here.get(Deployment, 'web')).spec.replicas;

  test("scales nothing down, and then leaves an autoscaler's number alone", async () => {
    const here = await scripted.space();
    await settle(here, web(5));
    for (const image of ['app:1', 'app:2']) {
      await settle(here, web(undefined, image));
      expect(await replicasOf(here)).toBe(5);
    }
    await here.kubectl('scale deployment web --replicas=3');
    await settle(here, web(undefined, 'app:3'));
    expect(await replicasOf(here)).toBe(3);
    await settle(here, [
      withOptions(make.deployment('web', {}, { replicas: undefined }, { a: 'b' }), { replace: true }),
    ]);
    expect((await here.get(Deployment, 'web')).spec).toMatchObject({
      replicas: 3,
      selector: { matchLabels: { a: 'b' } },
    });
  });

  test('leaves no workload at 0, from where no autoscaler starts', async () => {
    const here = await scripted.space();
    await settle(here, web(0));
    await settle(here, web());
    expect(await replicasOf(here)).toBe(1);
  });
});
