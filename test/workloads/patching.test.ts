// `ctx.patch`: fields on objects that are not the controller's own.
import { describe, expect, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { make } from '../fixtures/children.js';
import { Rover } from '../fixtures/other-objects.js';
import { Booking, Thing } from '../fixtures/scripted.js';
import { condition } from '../support/conditions.js';
import { eventually } from '../support/scripted-cluster.js';
import { useOthersCluster } from './cluster.js';

const { ConfigMap, Deployment, Pod, Secret } = kinds;
const scripted = useOthersCluster();

const patchInput = ({ ctx, input }) => ctx.patch(input);
const keys = (data: object, name = 'shared') => [make.configMap(name, data)];

/** A namespace with the ConfigMap `shared`, which has a key of its maker's. */
async function sharing() {
  const here = await scripted.space();
  await here.create(ConfigMap, make.configMap('shared', { theirs: '0' }));
  const data = async () => (await here.get(ConfigMap, 'shared')).data;
  return {
    ...here,
    data,
    has: (more: object) => eventually(data).toEqual({ theirs: '0', ...more }),
    async keep(wanted: object, name = 't') {
      await ((await here.get(Thing, name))
        ? here.edit(keys(wanted), name)
        : here.thing(patchInput, keys(wanted), name));
    },
    rover: (name: string, patches: object[]) =>
      here.create(Rover, {
        metadata: { name },
        spec: { reconcile: `${patchInput}`, input: JSON.stringify(patches) },
      }),
  };
}

describe.concurrent('a patch', () => {
  test('is written, repaired, changed, and taken away with its listing and with its owner', async () => {
    const here = await sharing();
    await here.keep({ a: '1', b: '1' });
    await here.ready();
    await here.patch(ConfigMap, 'shared', { data: { a: 'edited', b: null } });
    await here.has({ a: '1', b: '1' });
    await here.keep({ a: '2' });
    await here.has({ a: '2' });
    await here.edit([]);
    await here.has({});
    await here.keep({ c: '1' });
    await here.has({ c: '1' });
    await here.delete(Thing, 't');
    expect(await here.data()).toEqual({ theirs: '0' });
  });

  test.each([
    ['returns early', ({ ctx }) => ctx.notReady('Waiting', ''), 'Waiting'],
    [
      'throws',
      async ({ ctx }) => ctx.patch([]).then(() => Promise.reject(new Error('no'))),
      'ReconcileError',
    ],
  ])('stays when a pass %s', async (_, script, reason) => {
    const here = await sharing();
    await here.keep({ a: '1' });
    await here.ready();
    await here.patch(Thing, 't', { spec: { reconcile: `${script}` } });
    await here.reason(reason);
    await here.has({ a: '1' });
  });

  test('never creates its object, holds up no other, and is written once the object is there', async () => {
    const here = await sharing();
    await here.thing(patchInput, [...keys({ a: '1' }, 'late'), ...keys({ a: '1' })]);
    expect(await here.reason('TargetMissing')).toContain('ConfigMap late');
    expect([await here.names(ConfigMap), await here.data()]).toEqual([['shared'], { theirs: '0', a: '1' }]);
    await here.create(ConfigMap, { metadata: { name: 'late' } });
    await here.ready();
    await here.delete(ConfigMap, 'late');
    await here.delete(Thing, 't');
    expect(await here.names(ConfigMap)).toEqual(['shared']);
  });

  test('leaves a value that was there first, also on an object that is made again', async () => {
    const here = await sharing();
    await here.keep({ theirs: '1' });
    expect(await here.reason('FieldConflict')).toMatch(/"test" has set data.theirs of the ConfigMap shared/);
    await here.keep({ a: '1' });
    await here.ready();
    await here.delete(ConfigMap, 'shared');
    await here.create(ConfigMap, make.configMap('shared', { theirs: '0', a: 'new' }));
    await here.reason('FieldConflict');
    await here.delete(Thing, 't');
    await here.has({ a: 'new' });
  });

  test("does not take a person's key by first agreeing with it", async () => {
    const here = await sharing();
    await here.keep({ theirs: '0' });
    await here.ready();
    await here.keep({ theirs: '1' });
    await here.reason('FieldConflict');
    await here.keep({ theirs: '0' });
    await here.ready();
    await here.patch(ConfigMap, 'shared', { data: { theirs: 'edited' } });
    await here.reason('FieldConflict');
    await here.delete(Thing, 't');
    await here.has({ theirs: 'edited' });
  });

  test('is taken away after kubectl replace has dropped the annotations of its owner', async () => {
    const here = await sharing();
    await here.keep({ a: '1' });
    const { apiVersion, kind, spec } = await here.ready();
    const manifest = { apiVersion, kind, metadata: { name: 't' }, spec: { ...spec, input: '[]' } };
    await here.kubectl('replace -f-', JSON.stringify(manifest));
    await here.has({});
  });

  test('that cannot be taken away stays with a Warning, and lets its owner go', async () => {
    const here = await sharing();
    await here.keep({ a: '1' });
    await here.ready();
    await here.patch(ConfigMap, 'shared', { immutable: true });
    await here.delete(Thing, 't');
    await eventually(() => here.events('FieldsLeft')).toContainEqual(expect.stringContaining('immutable'));
  });

  test('shares an object with another owner, and the later of two for one key waits for it', async () => {
    const here = await sharing();
    await here.keep({ a: 't' });
    await here.keep({ b: 'u' }, 'u');
    await here.has({ a: 't', b: 'u' });
    await here.keep({ a: 'u', b: 'u' }, 'u');
    expect(await here.reason('FieldConflict', 'u')).toContain(`Thing ${here.namespace}/t`);
    await here.ready();
    await here.has({ a: 't', b: 'u' });
    await here.delete(Thing, 't');
    await here.has({ a: 'u', b: 'u' });
  });

  test.each([
    ['swap their keys', [{ a: 't' }, { b: 'u' }], [{ b: 't' }, { a: 'u' }], { a: 'u', b: 't' }],
    ['change a value that they share', [{ a: '1' }, { a: '1' }], [{ a: '2' }, { a: '2' }], { a: '2' }],
  ])('comes through when two owners %s', async (_, before, after, result) => {
    const here = await sharing();
    for (const [index, name] of ['t', 'u'].entries())
      await here.keep(before[index], name).then(() => here.ready(name));
    for (const [index, name] of ['t', 'u'].entries()) await here.keep(after[index], name);
    await Promise.all([here.ready(), here.ready('u'), here.has(result)]);
  });

  test('can overwrite, cross namespaces and be retained, and is then free for another owner', async () => {
    const [here, there] = [await sharing(), await sharing()];
    const far = (theirs: string) => [
      { kind: 'ConfigMap', metadata: { namespace: there.namespace, name: 'shared' }, data: { theirs } },
    ];
    await here.rover('first', far('1'));
    await here.waitForReady(Rover, 'first');
    await here.rover('second', far('2'));
    await here.waitForReason(Rover, 'second', 'FieldConflict');
    await here.patch(Rover, 'first', { spec: { input: '[]' } });
    await here.waitForReady(Rover, 'second');
    await here.delete(Rover, 'second');
    await there.has({ theirs: '2' });
  });

  test("adds to a Deployment's lists, and leaves its spec as it was", async () => {
    const here = await scripted.space();
    const { spec } = await here.create(Deployment, make.deployment('web', { env: [{ name: 'THEIRS' }] }));
    const containers = [{ name: spec.template.spec.containers[0].name, env: [{ name: 'OURS', value: '1' }] }];
    const template = { metadata: { annotations: { a: '1' } }, spec: { containers } };
    await here.thing(patchInput, [{ kind: 'Deployment', metadata: { name: 'web' }, spec: { template } }]);
    await here.ready();
    expect((await here.get(Deployment, 'web')).spec.template.spec.containers[0].env).toHaveLength(2);
    await here.delete(Thing, 't');
    expect((await here.get(Deployment, 'web')).spec).toEqual(spec);
  });

  test('drops a field from inside a list that is a single field', async () => {
    const here = await scripted.space();
    const tolerating = (toleration: object) => [
      {
        kind: 'Deployment',
        metadata: { name: 'web' },
        spec: { template: { spec: { tolerations: [toleration] } } },
      },
    ];
    await here.create(Deployment, make.deployment('web'));
    await here.thing(patchInput, tolerating({ key: 'a', effect: 'NoSchedule' }));
    await here.ready();
    await here.edit(tolerating({ key: 'a' }));
    await here.ready();
    expect((await here.get(Deployment, 'web')).spec.template.spec.tolerations).toEqual([{ key: 'a' }]);
  });

  test.each([
    [Pod, { spec: { containers: [{ name: 'app', image: 'app' }] } }],
    [Booking, { spec: { reconcile: '' } }],
  ])("%# can be a condition beside those of the object's own controller", async (kind, content) => {
    const here = await scripted.space();
    const conditions = [{ type: 'Warm', status: 'True', reason: 'Warm', message: '' }];
    const warm = async () => condition(await here.get(kind, 'x'), 'Warm');
    await here.create(kind, { metadata: { name: 'x' }, ...content });
    if (kind === Booking) await here.waitForReady(kind, 'x');
    await here.thing(patchInput, [{ kind: kind.kind, metadata: { name: 'x' }, status: { conditions } }]);
    await here.ready();
    expect(await warm()).toMatchObject({ status: 'True', lastTransitionTime: expect.any(String) });
    await here.delete(Thing, 't');
    expect(await warm()).toBeUndefined();
    if (kind === Booking) await here.waitForReady(kind, 'x');
  });

  test.each([
    [[{ kind: 'ConfigMap', metadata: { name: 'a', namespace: 'default' } }], 'OutOfReach'],
    [[{ kind: 'Namespace', metadata: { name: 'default' } }], 'OutOfReach'],
    [[{ kind: 'Job', metadata: { name: 'a' } }], 'UndeclaredKind'],
    [[{ kind: 'Deployment', metadata: { name: 'a' }, status: {} }], 'InvalidPatch'],
    [[...keys({}), ...keys({})], 'InvalidPatch'],
    [[{ kind: 'ConfigMap' }], 'InvalidPatch'],
    [keys({ theirs: null }), 'InvalidPatch'],
    [[{ kind: 'ConfigMap', metadata: { name: 'shared', finalizers: ['a/b'] } }], 'InvalidPatch'],
    [keys({ 'not a key': '1' }), 'WriteRejected'],
  ])('%j gives %s', async (patches, reason) => {
    const here = await sharing();
    await here.thing(patchInput, patches);
    await here.reason(reason);
    await here.delete(Thing, 't');
  });
});

test('a restart writes nothing, and undoes an edit that was made meanwhile', async () => {
  const here = await sharing();
  await here.create(Secret, make.secret('login', { theirs: '0' }));
  await here.create(Pod, { metadata: { name: 'x' }, spec: { containers: [{ name: 'app', image: 'app' }] } });
  await here.create(Deployment, make.deployment('web'));
  const sidecar = { name: 'side', image: 'side', ports: [{ containerPort: 80 }], args: ['a'] };
  const pod = {
    containers: [sidecar],
    volumes: [{ name: 'v', emptyDir: {} }],
    tolerations: [{ operator: 'Exists' }],
  };
  await here.thing(patchInput, [
    ...keys({ a: '1' }),
    make.secret('login', { ours: 'swordfish' }),
    {
      kind: 'Pod',
      metadata: { name: 'x', annotations: { a: '1' } },
      status: { conditions: [{ type: 'Warm', status: 'True' }] },
    },
    { kind: 'Deployment', metadata: { name: 'web' }, spec: { template: { spec: pod } } },
  ]);
  await here.ready();
  await scripted.rest();
  await scripted.cluster.stopOperator();
  await here.patch(ConfigMap, 'shared', { data: { a: 'edited' } });
  const before = here.writes().length;
  await scripted.cluster.restartOperator();
  await here.has({ a: '1' });
  await scripted.rest();
  expect([...new Set(here.writes().slice(before))]).toEqual(['PATCH configmaps/shared']);
});

test('an edit is undone though the patch has changed too, also in lists with one key or several', async () => {
  const here = await scripted.space();
  const withSidecar = (value: string, more = {}) => {
    const ports = [{ containerPort: 80, protocol: 'TCP', name: value }];
    const containers = [{ name: 'side', image: 'side', env: [{ name: 'A', value }], ports, ...more }];
    return { spec: { template: { spec: { containers } } } };
  };
  const patch = (...args) => [{ kind: 'Deployment', metadata: { name: 'web' }, ...withSidecar(...args) }];
  await here.create(Deployment, make.deployment('web'));
  await here.thing(patchInput, patch('one'));
  await here.ready();
  await scripted.cluster.stopOperator();
  await here.kubectl(`patch deployment web -p ${JSON.stringify(withSidecar('edited'))}`);
  await here.edit(patch('two', { workingDir: '/' }));
  await scripted.cluster.restartOperator();
  await here.ready();
  const { containers } = (await here.get(Deployment, 'web')).spec.template.spec;
  expect(containers).toContainEqual(
    expect.objectContaining(withSidecar('two').spec.template.spec.containers[0]),
  );
});

test('a namespace that is no longer served holds up no other target, and no owner', async () => {
  const [here, there] = [await sharing(), await sharing()];
  const login = ({ namespace }, token: string) => ({
    kind: 'Secret',
    metadata: { namespace, name: 'login' },
    stringData: { token },
  });
  for (const each of [here, there]) await each.create(Secret, { metadata: { name: 'login' } });
  await here.rover('r', [login(there, '1'), login(here, '1')]);
  await here.waitForReady(Rover, 'r');
  await scripted.cluster.stopOperator();
  await scripted.rig.startReplica({ args: [`--namespace=${here.namespace}`] });
  await here.patch(Rover, 'r', { spec: { input: JSON.stringify([login(there, '2'), login(here, '2')]) } });
  await here.waitForReason(Rover, 'r', 'WriteRejected');
  expect((await here.get(Secret, 'login')).data).toEqual({ token: btoa('2') });
  await here.delete(Rover, 'r');
  await eventually(() => here.events('FieldsLeft')).toContainEqual(expect.stringContaining('does not serve'));
  await scripted.rig.stopReplicas();
  await scripted.cluster.restartOperator();
});

test('a patch whose reply was lost is taken away, though no watch has shown it', async () => {
  const here = await sharing();
  const { proxy } = scripted.rig;
  await scripted.rest();
  proxy.freezeWatches('configmaps');
  proxy.fault = ({ isWrite, path, body }) =>
    isWrite && path.includes('/configmaps/') && body.includes('"data"') && { loseReply: true };
  await here.keep({ a: '1' });
  await here.has({ a: '1' });
  await here.delete(Thing, 't');
  await here.has({});
});

test('a patch that was worked out from its target lands on no later version of it', async () => {
  const here = await sharing();
  const copyKey = async ({ ctx, kinds, make, thing, outside }) => {
    const { data } = await ctx.get(kinds.ConfigMap, 'shared');
    await ctx.patch([make.configMap('shared', { copy: `${data.theirs} ${thing.spec.input}` })]);
    outside(`${data.theirs} ${thing.spec.input}`);
  };
  await here.thing(copyKey, 1);
  await here.ready();
  await scripted.rest();
  scripted.rig.proxy.freezeWatches('configmaps');
  await here.patch(ConfigMap, 'shared', { data: { theirs: 'new' } });
  await here.edit(2);
  await eventually(() => scripted.rig.proxy.exchanges.at(-1).status).toBe(409);
  scripted.rig.proxy.thawWatches();
  await here.has({ theirs: 'new', copy: 'new 2' });
  expect(here.outside()).not.toContain('0 2');
});

test('a writer that keeps undoing a patch meets the brake', async () => {
  const here = await sharing();
  await here.keep({ a: '1' });
  await here.ready();
  await eventually(async () => {
    await here.patch(ConfigMap, 'shared', { data: { a: 'theirs' } });
    return condition(await here.get(Thing, 't')).reason;
  }).toBe('WriteLoop');
});
