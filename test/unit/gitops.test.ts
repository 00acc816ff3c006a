// The Flux and Argo CD objects against schemas generated from those projects' CRDs. Neither tool runs here.
import { existsSync } from 'node:fs';
import { Application } from '@kubernetes-models/argo-cd/argoproj.io/v1alpha1';
import { Kustomization } from '@kubernetes-models/flux-cd/kustomize.toolkit.fluxcd.io/v1';
import { describe, expect, test } from 'vitest';
import { ENVIRONMENTS } from '../../constructs/app/environments.js';
import { pipelineOf } from '../../constructs/app/gitops.js';
import { argoCdChart, fluxChart } from '../../toolkit/delivery/gitops.js';
import { manifestsIn } from '../support/manifests.js';

describe.each(['dev', 'staging', 'prod'])('%s', (environment) => {
  const folders = ['dist/crds', `dist/${environment}/operator`, `dist/${environment}/games`];

  test('Flux applies the three folders in order, waits for each, and never prunes the CRDs', () => {
    const stages = manifestsIn(`dist/${environment}/flux`);
    for (const stage of stages) new Kustomization(stage).validate();
    expect(stages.map(({ spec }) => [spec.path, spec.wait, spec.prune, spec.dependsOn?.[0].name])).toEqual(
      folders.map((folder, index) => [`./${folder}`, true, index > 0, stages[index - 1]?.metadata.name]),
    );
  });

  test('Argo CD gives each folder a later wave', () => {
    const [application] = manifestsIn(`dist/${environment}/argocd`);
    new Application(application).validate();
    const waves = application.spec.sources.map(({ path, kustomize }) => [
      path,
      kustomize.commonAnnotations['argocd.argoproj.io/sync-wave'],
    ]);
    expect(waves).toEqual(folders.map((folder, index) => [folder, `${index}`]));
    for (const folder of folders) expect(existsSync(`${folder}/kustomization.yaml`)).toBe(true);
  });

  test('what holds games is marked so that no tool deletes it', () => {
    const holders = folders
      .flatMap(manifestsIn)
      .filter(({ kind }) => ['CustomResourceDefinition', 'Namespace'].includes(kind));
    expect(holders.map(({ metadata }) => metadata.annotations)).toEqual(
      Array(5).fill({
        'kustomize.toolkit.fluxcd.io/prune': 'disabled',
        'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
        'helm.sh/resource-policy': 'keep',
      }),
    );
  });
});

test('an environment that does not own the CRDs leaves them out, and Flux still waits for them', () => {
  const pipeline = pipelineOf('staging', { ...ENVIRONMENTS.staging, ownCrds: false });
  expect(
    fluxChart(pipeline)
      .toJson()
      .map(({ spec }) => spec.dependsOn[0].name),
  ).toEqual(['tictactoe-crds', 'tictactoe-staging-operator']);
  expect(JSON.stringify(argoCdChart(pipeline).toJson())).not.toContain('dist/crds');
});

test('the schemas do refuse a wrong object', () => {
  const [stage] = manifestsIn('dist/dev/flux');
  expect(() =>
    new Kustomization({ ...stage, spec: { ...stage.spec, interval: 'often' } }).validate(),
  ).toThrow(/interval/);
});
