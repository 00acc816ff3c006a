// A larger size in `volumeClaimTemplates`. The cluster has no storage, so the tests bind claims and report resizes.
import { beforeAll, describe, expect, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { make } from '../fixtures/children.js';
import { Booking, Thing } from '../fixtures/scripted.js';
import { condition } from '../support/conditions.js';
import { applyInput, eventually } from '../support/scripted-cluster.js';
import { applyWithOptions, deletesIn, uidOf, useWorkloadsCluster, withOptions } from './cluster.js';

const { ConfigMap, PersistentVolumeClaim: Claim, Pod, StatefulSet } = kinds;
const scripted = useWorkloadsCluster({ timeScale: 0.5 });

const storageClass = (name: string, allowVolumeExpansion: boolean) =>
  scripted.cluster.kubectl(
    ['apply', '-f', '-'],
    JSON.stringify({
      apiVersion: 'storage.k8s.io/v1',
      kind: 'StorageClass',
      metadata: { name },
      provisioner: 'example.com/none',
      allowVolumeExpansion,
    }),
  );

beforeAll(() => storageClass('growing', true));

function children(storage: string, spec = {}, storageClassName = 'growing') {
  const set = make.statefulSet('db', { app: 'db' });
  const claim = { accessModes: ['ReadWriteOnce'], storageClassName, resources: { requests: { storage } } };
  const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: claim }];
  return [
    { ...set, spec: { ...set.spec, replicas: 2, volumeClaimTemplates, ...spec } },
    make.configMap('later', { storage }),
  ];
}

const sizeOf = ({ spec }) => spec.resources.requests.storage;
const sizes = async (here) => (await here.list(Claim)).map(sizeOf);
const templateSize = async (here) =>
  (await here.get(StatefulSet, 'db'))?.spec.volumeClaimTemplates.map(sizeOf)[0];
const survivors = async (here) =>
  [...(await here.list(Pod)), ...(await here.list(Claim))].map(({ metadata }) => [
    metadata.uid,
    metadata.deletionTimestamp,
  ]);

async function bind(here, ...ordinals: number[]) {
  for (const ordinal of ordinals) {
    await here.waitFor(Claim, `data-db-${ordinal}`);
    await here.patchStatus(Claim, `data-db-${ordinal}`, { phase: 'Bound' });
  }
}

async function running(first = children('1Gi')) {
  const here = await scripted.space();
  await here.markPodsReady();
  await here.thing(applyInput, first);
  await bind(here, 0, 1);
  await here.ready();
  return here;
}

describe.concurrent('a larger size', () => {
  test.each(['labelled', 'unlabelled'])(
    'grows %s claims and the template, and keeps pods and claims',
    async (marks) => {
      const here = await running();
      if (marks === 'unlabelled')
        await here.kubectl('label pvc --all app.kubernetes.io/managed-by- scripted/owner-uid-');
      const before = await survivors(here);
      await here.edit(children('2Gi'));
      await eventually(() => templateSize(here)).toBe('2Gi');
      await here.ready();
      expect(await sizes(here)).toEqual(['2Gi', '2Gi']);
      expect(await survivors(here)).toEqual(before);
      expect((await here.get(StatefulSet, 'db')).spec.persistentVolumeClaimRetentionPolicy.whenDeleted).toBe(
        'Delete',
      );
    },
  );

  test('grows the claims that a former owner has left', async () => {
    const kept = { persistentVolumeClaimRetentionPolicy: undefined };
    const here = await running(children('1Gi', kept));
    await here.kubectl('delete thing t --cascade=foreground');
    await here.thing(applyInput, children('2Gi', kept));
    await here.ready();
    expect(await sizes(here)).toEqual(['2Gi', '2Gi']);
  });

  test('can come with a new image', async () => {
    const here = await running();
    const [set, later] = children('2Gi');
    set.spec.template.spec.containers[0].image = 'app:2';
    await here.edit([set, later]);
    await eventually(() => templateSize(here)).toBe('2Gi');
    await here.ready();
    expect((await here.list(Pod)).map(({ spec }) => spec.containers[0].image)).toEqual(['app:2', 'app:2']);
  });

  test.each([
    ['an autoscaler', { replicas: undefined }, 'scale statefulset db --replicas=2'],
    ['a restart', {}, 'rollout restart statefulset db'],
  ])('leaves the StatefulSet in place after %s, and grows later claims too', async (_, spec, command) => {
    const here = await running();
    await here.kubectl(command);
    await here.kubectl('rollout status statefulset db');
    const before = await survivors(here);
    await here.edit(children('2Gi', spec));
    await here.ready();
    expect([await sizes(here), await survivors(here), deletesIn(here)]).toEqual([['2Gi', '2Gi'], before, []]);
    await here.edit(children('2Gi', { replicas: 3 }));
    await eventually(() => here.reason('Progressing')).toContain('once it is bound');
    await bind(here, 2);
    await eventually(() => sizes(here)).toEqual(['2Gi', '2Gi', '2Gi']);
  });

  test('that the storage class refuses holds up nothing else, and goes through once that may grow', async () => {
    await storageClass('fixed', false);
    const here = await running(children('1Gi', {}, 'fixed'));
    await here.edit(children('2Gi', { minReadySeconds: 1 }, 'fixed'));
    expect(await here.reason('VolumeCannotGrow')).toMatch(/data-db-0.*allowVolumeExpansion/);
    expect((await here.get(ConfigMap, 'later')).data.storage).toBe('2Gi');
    expect((await here.get(StatefulSet, 'db')).spec.minReadySeconds).toBe(1);
    await storageClass('fixed', true);
    await eventually(() => sizes(here)).toEqual(['2Gi', '2Gi']);
  });

  test('that the storage fails at shows on the owner', async () => {
    const here = await running();
    const conditions = [{ type: 'ControllerResizeError', status: 'True', message: 'The pool is full.' }];
    await here.patchStatus(Claim, 'data-db-1', { conditions });
    expect(await here.reason('VolumeCannotGrow')).toContain('The pool is full.');
  });

  test('is refused clearly if the controller does not own claims', async () => {
    const here = await scripted.space();
    const spec = (size: string) => ({
      reconcile: `${applyInput}`,
      input: JSON.stringify([children(size)[0]]),
    });
    await here.create(Booking, { metadata: { name: 'b' }, spec: spec('1Gi') });
    await here.waitFor(StatefulSet, 'db');
    await here.patch(Booking, 'b', { spec: spec('2Gi') });
    expect(condition(await here.waitForReason(Booking, 'b', 'VolumeCannotGrow')).message).toContain('"owns"');
  });
});

describe.concurrent('a size that is', () => {
  test('smaller changes no claim, holds up nothing else, and says so', async () => {
    const here = await running();
    await here.edit(children('500Mi'));
    expect(await here.reason('VolumeCannotShrink')).toContain('from 1Gi to 500Mi');
    expect(condition(await here.get(Thing, 't'), 'Stalled').status).toBe('True');
    expect([await sizes(here), (await here.get(ConfigMap, 'later')).data.storage]).toEqual([
      ['1Gi', '1Gi'],
      '500Mi',
    ]);
    await here.edit(children('1Gi'));
    await here.ready();
  });

  test('smaller is not let through by a replacement', async () => {
    const here = await running();
    const [set] = children('500Mi', { serviceName: 'other' });
    const spec = {
      reconcile: `${applyWithOptions}`,
      input: JSON.stringify([withOptions(set, { replace: true })]),
    };
    await here.patch(Thing, 't', { spec });
    expect(await here.reason('WriteRejected')).toContain('cannot shrink');
    expect((await here.get(StatefulSet, 'db')).spec.replicas).toBe(2);
  });

  test('spelt differently, or below that of a claim which someone has grown, is no change', async () => {
    const here = await running();
    const uid = await uidOf(here, StatefulSet, 'db');
    await here.patch(Claim, 'data-db-0', { spec: { resources: { requests: { storage: '5Gi' } } } });
    await here.edit(children('1024Mi'));
    await here.ready();
    expect([await sizes(here), await uidOf(here, StatefulSet, 'db')]).toEqual([['5Gi', '1Gi'], uid]);
  });
});

test.each([1, 2, 3, 4, 5])('growing survives a kill after write %d', async (count) => {
  const here = await running();
  const before = await survivors(here);
  const { proxy, operator } = scripted.rig;
  let seen = 0;
  const killed = new Promise((resolve) => {
    proxy.fault = ({ isWrite, path }) =>
      isWrite &&
      new RegExp(`${here.namespace}/(statefulsets|persistent)`).test(path) &&
      ++seen === count && { afterwards: () => operator.stop('SIGKILL').then(resolve) };
  });
  await here.edit(children('2Gi'));
  await killed;
  await operator.restart();
  await eventually(() => templateSize(here)).toBe('2Gi');
  await here.ready();
  expect([await sizes(here), await survivors(here)]).toEqual([['2Gi', '2Gi'], before]);
});
