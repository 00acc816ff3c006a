// One cluster goes through the releases of an operator whose kind gets a new version. Each test builds on the last.
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Duration, Testing, Yaml } from 'cdk8s';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { kinds } from '../../toolkit/index.js';
import { OperatorInstall } from '../../toolkit/install/operator-install.js';
import { type TestCluster, startCluster } from '../../toolkit/testing/index.js';
import { rigOf } from '../../toolkit/testing/rig.js';
import { installNext, untilMigrated } from '../../toolkit/testing/upgrade.js';
import { DepotV1, DepotV1Alpha1, releases } from '../fixtures/releases.js';
import { listed, reportOf } from '../support/command.js';
import { run, scratchFolder } from '../support/run.js';
import { scriptedBundle } from '../support/scripted-cluster.js';

const CRD = 'crd/depots.example.com';
let cluster: TestCluster;
let bundle: string;
let children;

const propsOf = (name: string) => ({
  operator: releases[name],
  image: 'depots:1',
  env: [{ name: 'RELEASE', value: name }],
});

function manifestsOf(name: string) {
  const chart = Testing.chart();
  new OperatorInstall(chart, 'install', propsOf(name));
  return chart.toJson();
}

async function release(name: string) {
  const rig = rigOf(cluster);
  await installNext(rig, { manifests: manifestsOf(name), launch: { bundle } });
  await rig.operator.restart();
  await untilMigrated(rig);
}

const json = async (line: string) =>
  JSON.parse(await cluster.kubectl([...line.split(' '), '-o', 'json', '--show-managed-fields']));
const depot = (version: string, name: string, spec: object) => ({
  apiVersion: `example.com/${version}`,
  kind: 'Depot',
  metadata: { name },
  spec: version === 'v1alpha1' ? { zones: [], ...spec } : spec,
});
const apply = (manifest: object, manager = 'author') =>
  cluster.kubectl(
    ['apply', '--server-side', `--field-manager=${manager}`, '-f', '-'],
    JSON.stringify(manifest),
  );
const specOf = async (name: string, kind = DepotV1) => (await cluster.get(kind, name)).spec;
const metric = async (name: string) => (await rigOf(cluster).operator.metrics(name))[0];
const childrenNow = async () => [
  ...(await cluster.list(kinds.Secret)),
  ...(await cluster.list(kinds.Deployment)),
];
const plan = (...args: string[]) =>
  reportOf(cluster.kubeconfig, ['plan', '--entry=test/fixtures/releases-main.ts', ...args]);

beforeAll(async () => {
  bundle = await scriptedBundle('releases');
  const install = scratchFolder();
  writeFileSync(join(install, 'install.yaml'), Yaml.stringify(...manifestsOf('first')));
  cluster = await startCluster({ ...propsOf('both'), bundle, upgradeFrom: { install, bundle } });
  await apply(depot('v1alpha1', 'a', { keep: false, legacy: 'old', zones: ['z'] }));
  await apply(depot('v1alpha1', 'paused', {}));
  for (const name of ['a', 'paused']) await cluster.waitForReady(DepotV1Alpha1, name);
  await cluster.patch(DepotV1Alpha1, 'paused', { metadata: { annotations: { 'depots/paused': 'true' } } });
  await cluster.waitFor(DepotV1Alpha1, 'paused', ({ status }) =>
    status.conditions.some(({ type }) => type === 'Paused'),
  );
  children = await childrenNow();
});
afterAll(() => cluster?.stop());

describe('the upgrade to a new version', () => {
  test('can be planned, and restarts nothing', async () => {
    const report = await plan();
    expect(report.problems).toEqual([]);
    expect(listed(report).filter((line) => /restarts|destroys/.test(line))).toEqual([]);
  });

  test('comes through faults', async () => {
    const { survived, untried } = await cluster.exploreUpgrade({
      timeLimit: Duration.seconds(Number(process.env.EXPLORE_SECONDS ?? 1)),
      progress: () => undefined,
    });
    expect(survived.length).toBeGreaterThan(0);
    expect(survived.length + untried.length).toBeGreaterThan(20);
    await untilMigrated(rigOf(cluster));
  });

  test('moves the objects and their children, even of a paused owner, and changes nothing else', async () => {
    expect((await json(`get ${CRD}`)).status.storedVersions).toEqual(['v1']);
    expect(await cluster.get(DepotV1, 'a')).toMatchObject({
      metadata: { generation: 1 },
      spec: { policy: 'Delete', revision: 1 },
      status: { seen: 'example.com/v1' },
    });
    expect(await specOf('a', DepotV1Alpha1)).toEqual({ keep: false, legacy: 'old', zones: ['z'] });
    const essence = ({ metadata: { uid, generation }, data, spec }) => ({ uid, generation, data, spec });
    const now = await childrenNow();
    expect(now.map(essence)).toEqual(children.map(essence));
    expect(now.map(({ metadata }) => metadata.ownerReferences[0].apiVersion)).toEqual(
      Array(4).fill('example.com/v1'),
    );
    expect(cluster.operatorLog()).toContain(
      'v1alpha1 can be removed after a release that has it with served: false.',
    );
    expect(await metric('operator_version_removable')).toBe(0);
  });
});

describe('a client of the older version', () => {
  const users = [
    { name: 'ann', role: 'admin' },
    { name: 'bo', role: 'reader' },
  ];

  test('is warned', async () => {
    const { stderr } = await run('kubectl', [
      `--kubeconfig=${cluster.kubeconfig}`,
      'get',
      'depots.v1alpha1.example.com',
    ]);
    expect(stderr).toBe('Warning: Use v1.\n');
  });

  test('loses no field that it cannot see, by a replace, a patch or an apply', async () => {
    await apply(depot('v1', 'b', { revision: 5, users }));
    await cluster.waitForReady(DepotV1, 'b');
    const old = await json('get depots.v1alpha1.example.com/b');
    expect(old.spec).toEqual({ keep: true, zones: [], users: [{ name: 'ann' }, { name: 'bo' }] });
    old.spec.users = [{ name: 'cy' }, { name: 'bo' }];
    await cluster.kubectl(['replace', '-f', '-'], JSON.stringify(old));
    const expected = { policy: 'Retain', revision: 5, users: [{ name: 'cy' }, users[1]] };
    expect(await specOf('b')).toEqual(expected);

    await cluster.patch(DepotV1Alpha1, 'b', { spec: { legacy: 'x' } });
    await cluster.kubectl(
      ['apply', '--server-side', '--force-conflicts', '-f', '-'],
      JSON.stringify(depot('v1alpha1', 'b', { keep: false })),
    );
    const { metadata, spec } = await cluster.waitForReady(DepotV1, 'b');
    expect(spec).toEqual({ ...expected, policy: 'Delete' });
    expect(Object.keys(metadata.annotations)).toEqual([
      expect.stringContaining('example.com/fields-of-v1alpha1.'),
    ]);
  });

  test('gets the default for a field that it stops applying', async () => {
    await apply(depot('v1alpha1', 'c', { keep: false, users: [] }));
    await apply(depot('v1alpha1', 'c', { users: [] }));
    expect(await specOf('c')).toMatchObject({ policy: 'Retain' });
  });

  test('can move its manifest to the current version, and what that leaves out goes', async () => {
    await apply(depot('v1alpha1', 'moved', { keep: false, zones: ['a'], users: [] }));
    const spec = { policy: 'Delete', place: { zones: [{ id: 'b' }] } };
    await apply(depot('v1', 'moved', spec));
    expect(await specOf('moved')).toEqual({ ...spec, revision: 1 });
    expect(await specOf('moved', DepotV1Alpha1)).toEqual({ keep: false, zones: ['b'] });
  });

  test('does not keep an apply in the current version from removing a field', async () => {
    await apply(depot('v1', 'shared', { revision: 3, note: 'stays' }));
    await cluster.patch(DepotV1Alpha1, 'shared', { metadata: { labels: { a: 'b' } } });
    await apply(depot('v1', 'shared', { note: 'stays' }));
    expect(await specOf('shared')).toEqual({ policy: 'Retain', revision: 1, note: 'stays' });
  });

  test('can read an object with more than annotations hold, and cannot harm it', async () => {
    const [repetitive, random] = ['x'.repeat(300_000), randomBytes(300_000).toString('hex')];
    await cluster.create(DepotV1, { metadata: { name: 'large' }, spec: { note: repetitive } });
    await cluster.patch(DepotV1Alpha1, 'large', { spec: { keep: false } });
    expect((await specOf('large')).note === repetitive).toBe(true);

    await cluster.patch(DepotV1, 'large', { spec: { note: random } });
    expect(await cluster.list(DepotV1Alpha1)).not.toEqual([]);
    await expect(cluster.patch(DepotV1Alpha1, 'large', { spec: { keep: true } })).rejects.toThrow(
      'Edit it in v1.',
    );
    await expect(
      cluster.create(DepotV1Alpha1, { metadata: { name: 'larger' }, spec: { zones: [], legacy: random } }),
    ).rejects.toThrow('spec.legacy does not fit');
    await cluster.delete(DepotV1, 'large');
  });

  test('cannot harm an object with a made-up annotation', async () => {
    for (const text of [
      '{',
      'null',
      'gzip:AAAA',
      '{"value":{"spec":{"revision":"many"}},"seen":{"spec":{"revision":1}}}',
    ]) {
      await cluster.patch(DepotV1Alpha1, 'c', {
        metadata: { annotations: { 'example.com/fields-of-v1.made-up': text } },
      });
      expect(await specOf('c')).toEqual({ policy: 'Retain', revision: 1, users: [] });
    }
  });

  test('can use a version that differs only in name', async () => {
    await apply(depot('v1beta1', 'd', { revision: 2 }));
    expect(await cluster.waitForReady(DepotV1, 'd')).toMatchObject({ spec: { revision: 2 } });
  });
});

describe('the releases that drop the older version', () => {
  test('the one that stops serving it says that it can go', async () => {
    await cluster.kubectl(['delete', 'depot', 'd']);
    await release('unserved');
    expect(await metric('operator_version_removable{resource="depots.example.com",version="v1alpha1"}')).toBe(
      1,
    );
    await expect(apply(depot('v1alpha1', 'e', {}))).rejects.toThrow();
  });

  test('the next has no webhook, and old objects can still be applied and are collected', async () => {
    await release('last');
    expect((await json(`get ${CRD}`)).spec.conversion).toEqual({ strategy: 'None' });
    // Its author still owns what `keep` and `zones` have become.
    await expect(apply(depot('v1', 'a', { policy: 'Retain' }), 'other')).rejects.toThrow(
      'conflict with "author"',
    );
    await apply(depot('v1', 'a', { revision: 2 }));
    const { spec } = await cluster.waitForReady(DepotV1, 'a');
    expect(spec).toEqual({ policy: 'Retain', revision: 2 });
    await cluster.stopOperator();
    // A running collector takes half a minute to notice new versions, and releases are further apart than that.
    await (
      await rigOf(cluster).plane.backUp()
    )();
    await cluster.delete(DepotV1, 'paused');
    await cluster.waitForDeletion(kinds.Secret, 'paused');
  });
});
