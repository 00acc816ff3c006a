// Takes a test cluster from an earlier build of its operator to the current one.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { SetupError } from '../client/errors.js';
import type { Variables } from '../process/settings.js';
import { type Manifest, applyInstall, manifestsIn } from './install.js';
import { poll } from './poll.js';
import type { Rig, ReplicaOptions } from './rig.js';

/** An earlier build of an operator. */
export interface EarlierBuild {
  /** The folder with the YAML that `cdk8s synth` wrote to `dist/install` then. */
  readonly install: string;
  /**
   * Its `build/operator.mjs`.
   *
   * @default - the one in the install's ConfigMap
   */
  readonly bundle?: string;
}

export interface Build {
  readonly manifests: readonly Manifest[];
  /** Settings that stand in for the install's Secrets. */
  readonly variables?: Variables;
  readonly launch: ReplicaOptions;
}

const QUIET_MS = 1000;

/** @param folder for a bundle that has to be unpacked */
export function buildOf({ install, bundle }: EarlierBuild, folder: string): Build {
  const manifests = manifestsIn(install);
  if (manifests.length === 0)
    throw new SetupError(
      `There is no YAML in ${install}. Give upgradeFrom a copy of an earlier dist/install.`,
    );
  if (bundle && existsSync(bundle)) return { manifests, launch: { bundle } };
  const packed = manifests
    .map((each) => (each as { binaryData?: Record<string, string> }).binaryData?.['operator.mjs.gz'])
    .find(Boolean);
  if (bundle || !packed)
    throw new SetupError(
      `There is no ${bundle ?? `bundle in ${install}`}. Set upgradeFrom.bundle to the earlier operator.mjs.`,
    );
  const unpacked = join(folder, 'earlier-operator.mjs');
  writeFileSync(unpacked, gunzipSync(Buffer.from(packed, 'base64')));
  return { manifests, launch: { bundle: unpacked } };
}

/** Applies the build, as a rollout does while the old process still runs, and stops that. The new one is not started. */
export async function installNext(rig: Rig, { manifests, variables, launch }: Build): Promise<void> {
  const workload = await applyInstall(rig.plane, manifests, variables);
  await rig.operator.stop();
  rig.proxy.stop();
  await rig.install(workload, launch);
}

/** Resolves once the operator leads, has moved every object to its kind's current version, and has nothing to do. */
export async function untilMigrated(rig: Rig): Promise<void> {
  let least = Infinity;
  const pendingNow = async (): Promise<number> => {
    const metrics = rig.operator.metrics(
      'leader_election_master_status',
      'operator_migration_pending_objects',
    );
    const [isLeading, pending = 0] = await metrics.catch(() => []);
    return isLeading ? pending : Infinity;
  };
  const isDone = async (): Promise<boolean> => (await pendingNow()) === 0 && rig.isQuietFor(QUIET_MS);
  // Many objects take longer than one wait, at the rate that is set.
  while (!(await poll(rig.timeoutMs, async () => rig.hasCrashed() || isDone())) || rig.hasCrashed()) {
    const pending = await pendingNow();
    if (pending >= least || pending <= 1 || rig.hasCrashed())
      throw await rig.failure('Gave up waiting for the upgraded operator to come to rest.');
    least = pending;
  }
}
