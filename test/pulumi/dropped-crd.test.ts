// An earlier release carried the CRD of a kind that an operator only reads. Its own code writes the state here.
import { copyFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Rig } from '../../toolkit/testing/rig.js';
import { scratchFolder, succeed } from '../support/run.js';
import { Project, UP } from './project.js';

const CARRIED_FOREIGN_CRDS = '0dd6dec';
const CRD = 'databases.theirs.example.com';

const PROGRAM = `
  import * as v from 'valibot';
  import { OperatorInstallation } from './stacks/index.js';
  import { defineController, defineKind, defineOperator } from './toolkit/index.js';

  const declare = (kind, group) => defineKind({ group, version: 'v1', kind, spec: v.object({}) });
  const reads = [declare('Database', 'theirs.example.com')];
  const apps = defineController(declare('App', 'ours.example.com'), { reads, reconcile() {} });
  new OperatorInstallation('apps', {
    operator: defineOperator({ name: 'apps', controllers: [apps] }),
    // No pod runs here.
    customize({ kind, metadata }) {
      if (kind === 'Deployment') metadata.annotations = { 'pulumi.com/skipAwait': 'true' };
    },
  });`;

test('a CRD that leaves the install stays in the cluster, with its objects', async () => {
  const rig = await Rig.start();
  onTestFinished(() => rig.stop());
  const project = await Project.clone(rig.plane.kubeconfig);
  const earlier = project.with({}, scratchFolder());
  const checkOut = 'git archive "$0" | tar -xC "$1"';
  await succeed('bash', ['-eo', 'pipefail', '-c', checkOut, CARRIED_FOREIGN_CRDS, earlier.cwd]);
  symlinkSync(resolve('node_modules'), join(earlier.cwd, 'node_modules'));
  for (const { cwd } of [earlier, project]) writeFileSync(join(cwd, 'Pulumi.ts'), PROGRAM);
  await earlier.init('mine', { 'kubernetes:kubeconfig': rig.plane.kubeconfig });
  await earlier.pulumi(UP);

  const kubectl = (line: string, input?: string) => rig.plane.kubectl(line.split(' '), input);
  const database = { apiVersion: 'theirs.example.com/v1', kind: 'Database', metadata: { name: 'orders' } };
  await kubectl('create -f -', JSON.stringify(database));
  const theirs = async () => JSON.parse(await kubectl(`get crd/${CRD} database/orders -o json`)).items;
  const before = await theirs();
  // Flux and Argo CD read these from the live object, so the earlier release had to set them.
  expect(before[0].metadata.annotations).toMatchObject({
    'kustomize.toolkit.fluxcd.io/prune': 'disabled',
    'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
  });

  copyFileSync(join(earlier.cwd, 'Pulumi.mine.yaml'), join(project.cwd, 'Pulumi.mine.yaml'));
  await project.pulumi('stack select mine');
  expect(await project.preview()).toContain(`delete apps/${CRD}`);
  await project.pulumi(UP);
  expect((await project.urns()).join()).not.toContain(CRD);
  expect(await theirs()).toEqual(before);
});
