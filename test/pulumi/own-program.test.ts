// The components in someone else's program, while the current context is a cluster that it must never touch.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useEmptyCluster } from '../support/game-cluster.js';
import { example } from '../support/docs.js';
import { kubeconfigFor } from './kubeconfigs.js';
import { DESTROY, Project, UP } from './project.js';
import { useClusterWithPods } from './stand-ins/kubelet.js';

const ours = useClusterWithPods();
const theirs = useEmptyCluster();

async function projectWith(program: string) {
  const project = await Project.clone(kubeconfigFor({ theirs, 'kind-tictactoe': ours }));
  const fromSource = program
    .replace("'cdk8s-tictactoe'", "'./constructs/index.js'")
    .replace("'cdk8s-tictactoe/pulumi'", "'./stacks/index.js'");
  writeFileSync(join(project.cwd, 'Pulumi.ts'), fromSource);
  return project;
}

test("with no retainedProvider, the up after a destroy works through a copy of the caller's provider", async () => {
  const project = await projectWith(example('deploying', 'component'));
  await project.init('mine');
  await project.pulumi(UP);
  expect(await project.preview()).toEqual([]);
  // An older provider adopts whatever it is told, so the setting itself is checked too.
  const { resources } = JSON.parse(await project.state()).deployment;
  const crd = resources.find(({ type }) => type.endsWith(':CustomResourceDefinition'));
  expect(resources.find(({ urn }) => crd.provider.startsWith(`${urn}::`)).inputs).toMatchObject({
    context: 'kind-tictactoe',
    upsertExistingObjects: 'true',
  });

  await project.pulumi(DESTROY);
  await project.pulumi(UP);
  expect(await ours.tableIn('games').board('friday')).toEqual((await project.outputs()).boards.friday);
  expect(await theirs.kubectl('get crd -o name')).toBe('');
  await project.pulumi(DESTROY);
});

test("OperatorInstallation follows the default provider's config, adopts the CRDs, and waits for its objects", async () => {
  const project = await projectWith(`
    import { Game } from 'cdk8s-tictactoe';
    import { OperatorInstallation } from 'cdk8s-tictactoe/pulumi';
    import { operator } from './operator/operator.js';

    new OperatorInstallation('mine', {
      operator,
      namespace: 'second',
      watchNamespaces: ['second'],
      objects: (chart) => new Game(chart, 'monday', { moves: [[1, 1]] }),
    });`);
  await project.init('second', { 'kubernetes:context': 'kind-tictactoe' });
  await project.pulumi(UP);
  expect((await ours.tableIn('second').verdicts())['monday-p1-turn-1']).toBe('Played');
  expect(await theirs.kubectl('get crd -o name')).toBe('');
  expect(await project.preview()).toEqual([]);
});
