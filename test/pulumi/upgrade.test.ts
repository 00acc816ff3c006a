// An earlier release's own program, taken from git, writes the state that today's program then takes over.
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { LINE, SEEDED, after } from '../support/games.js';
import { RELEASES, checkOutRelease } from '../support/last-release.js';
import { GAMES, MOVES } from '../support/table.js';
import { kubeconfigFor } from './kubeconfigs.js';
import { Project, UP } from './project.js';
import { useClusterWithPods } from './stand-ins/kubelet.js';

/** The ConfigMap with the operator's code is named after its hash, so new code is a new resource. */
const withoutBundle = (names: string[]) =>
  names.filter((name) => !/tictactoe-operator-[0-9a-f]{10}$/.test(name));

describe.each(RELEASES)('from %s', (commit) => {
  const cluster = useClusterWithPods();

  test('an upgrade keeps every game and URN, and the next preview is empty', async () => {
    const firstKubeconfig = kubeconfigFor({ ours: cluster });
    const project = await Project.clone(firstKubeconfig);
    const released = project.with({}, await checkOutRelease(commit));
    await released.init('dev');
    await released.pulumi(UP);

    const table = cluster.tableIn('tictactoe-dev');
    await table.game('by-hand', SEEDED);
    await table.play('by-hand', 'by-hand-1', LINE[0]);
    const uids = async () =>
      [...(await table.list(GAMES)), ...(await table.list(MOVES))].map(({ metadata }) => metadata.uid);
    const before = {
      uids: await uids(),
      urns: withoutBundle(await released.urns()),
      boards: (await released.outputs()).boards,
    };

    copyFileSync(join(released.cwd, 'Pulumi.dev.yaml'), join(project.cwd, 'Pulumi.dev.yaml'));
    await project.pulumi('stack select dev');
    const upgrade = project.with({ KUBECONFIG: kubeconfigFor({ ours: cluster }, { flatten: true }) });
    expect(withoutBundle(await upgrade.preview()).filter((step) => !/^(create|update) /.test(step))).toEqual(
      [],
    );
    await upgrade.pulumi(UP);

    expect(await uids()).toEqual(before.uids);
    expect(await upgrade.urns()).toEqual(expect.arrayContaining(before.urns));
    expect((await upgrade.outputs()).boards).toEqual(before.boards);
    expect(await upgrade.state()).not.toContain(firstKubeconfig);
    expect(await upgrade.preview()).toEqual([]);
    await table.play('by-hand', 'by-hand-2', LINE[1]);
    await table.expectSettled('by-hand', after(2));
  });
});
