// Helm 4 against a real API server. No pod runs here: test/node/helm.test.ts has real ones.
import { randomBytes } from 'node:crypto';
import { dirname } from 'node:path';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { chartFiles } from '../../toolkit/helm/chart.js';
import { defineKind } from '../../toolkit/index.js';
import { releases } from '../fixtures/releases.js';
import { example } from '../support/docs.js';
import { operatorOf } from '../support/every-feature.js';
import { useEmptyCluster } from '../support/game-cluster.js';
import { fileWith, helm, helmFolder, writeChart } from '../support/helm.js';
import { pluginEnvironment } from '../support/plugin.js';
import { succeed } from '../support/run.js';
import { tool } from '../support/tools.js';

const cluster = useEmptyCluster();
const attempt = (line: string) => helm(line.split(' '), cluster.plane.kubeconfig);
const get = async (what: string) => JSON.parse(await cluster.kubectl(`get ${what} -o json`));

async function release(line: string) {
  const { code, stderr } = await attempt(line);
  expect(code, stderr).toBe(0);
}

function shell(script: string) {
  const env = pluginEnvironment(cluster, cluster.plane.kubeconfig);
  return succeed('bash', ['-eo', 'pipefail', '-c', script], {
    env: { ...env, PATH: [helmFolder(), env.PATH, dirname(tool('jq', 'jq=1.7.1'))].join(':') },
  });
}

async function create(object) {
  await cluster.plane.untilCrdsAreServed();
  await cluster.kubectl('create -f -', {
    apiVersion: 'example.com/v1',
    metadata: { name: 'kept' },
    ...object,
  });
}

const chartOf = (kind: string, fields) =>
  writeChart({
    operator: operatorOf(defineKind({ group: 'example.com', version: 'v1', kind, spec: v.object(fields) })),
  });

test('an upgrade changes the CRD, and neither crds=false nor an uninstall loses an object or a field', async () => {
  const size = v.number();
  const [older, newer] = [
    chartOf('Crate', { size }),
    chartOf('Crate', { size, lid: v.optional(v.string()) }),
  ];
  const spec = { size: 1, lid: 'on' };
  await release(`install widgets ${older} -n widgets --create-namespace`);
  await release(`upgrade widgets ${newer} -n widgets --set replicas=2`);
  await expect.poll(() => create({ kind: 'Crate', spec })).toBeUndefined();

  await release(`upgrade widgets ${newer} -n widgets --set replicas=3`);
  await release('rollback widgets -n widgets');
  expect((await get('deployment/test-operator -n widgets')).spec.replicas).toBe(2);

  const compare = example('helm', 'compare');
  expect(await shell(compare)).toBe('');
  await expect(shell(compare.replace('crds 3', 'crds 1'))).rejects.toThrow('lid:');

  // The way back across a change of the CRD that docs/helm.md gives.
  await release(`upgrade widgets ${older} -n widgets --reset-then-reuse-values --set crds=false`);
  await cluster.kubectl('annotate crate/kept written=again');
  expect((await get('crate/kept')).spec).toEqual(spec);
  await release(`upgrade widgets ${newer} -n widgets --set crds=true`);

  await release('uninstall widgets -n widgets');
  expect(await cluster.kubectl('get deployments,roles -n widgets -o name')).toBe('');
  await release(`install widgets ${newer} -n widgets`);
  expect((await get('crate/kept')).spec).toEqual(spec);

  // And what it warns of.
  await release(`upgrade widgets ${older} -n widgets`);
  await expect.poll(async () => (await get('crate/kept')).spec).toEqual({ size: 1 });
});

test('a rollback past a stored version is refused by the API server, and the version stays', async () => {
  await release(`install depots ${writeChart({ operator: releases.first })} -n depots --create-namespace`);
  await release(`upgrade depots ${writeChart({ operator: releases.both })} -n depots`);
  expect((await attempt('rollback depots -n depots')).stderr).toContain('storedVersions');
  const { spec } = await get('crd/depots.example.com');
  expect(spec.versions.map(({ name }) => name)).toContain('v1');
  await release('uninstall depots -n depots');
  await cluster.kubectl('delete crd/depots.example.com');
});

test('the command in the manual moves an install from kubectl to the chart, and replaces nothing', async () => {
  await cluster.kubectl('apply -f dist/prod/install.yaml');
  await cluster.plane.untilCrdsAreServed();
  await (await cluster.table()).game('kept');
  const state = async () =>
    (await get('tictactoes,crds,deployments,networkpolicies,clusterrolebindings -A')).items.map(
      ({ metadata }) => `${metadata.name} ${metadata.uid}`,
    );
  const before = await state();
  await shell(example('helm', 'adopt'));
  expect(await state()).toEqual(before);
  expect((await get('replicasets -n tictactoe-prod')).items).toHaveLength(1);

  await release(
    'upgrade tictactoe dist/chart -n tictactoe-prod --set replicas=3 --set-json topologySpreadConstraints=[]',
  );
  const { spec } = await get('deployment/tictactoe-operator -n tictactoe-prod');
  expect([spec.replicas, spec.template.spec.topologySpreadConstraints]).toEqual([3, undefined]);

  await release('uninstall tictactoe -n tictactoe-prod');
  expect(await cluster.kubectl('get deployments -n tictactoe-prod -o name')).toBe('');
  expect(await cluster.kubectl('get tictactoes -A -o name')).toContain('kept');
});

test('the largest bundle that synthesis accepts can be installed and rolled back', async () => {
  const operator = operatorOf(
    defineKind({ group: 'example.com', version: 'v1', kind: 'Barrel', spec: v.object({}) }),
  );
  const fits = (bundle: string) =>
    Promise.resolve()
      .then(() => chartFiles({ operator, bundle }))
      .then(
        () => true,
        () => false,
      );
  let kibibytes = 736;
  let bundle: string;
  do bundle = fileWith(randomBytes((kibibytes -= 4) * 1024));
  while (!(await fits(bundle)));
  expect(kibibytes).toBeGreaterThanOrEqual(700);

  await release(`install large ${writeChart({ operator, bundle })} -n large --create-namespace`);
  const [first] = (await get('configmaps -n large')).items;
  await release(`upgrade large ${writeChart({ operator, bundle: fileWith('') })} -n large`);
  await release('rollback large -n large');
  expect((await get('configmaps -n large')).items).toMatchObject([{ binaryData: first.binaryData }]);
});
