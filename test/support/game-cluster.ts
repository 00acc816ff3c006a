// The testing kit's cluster for one test file, with what the game's tests add to it.
import { Duration } from 'cdk8s';
import { afterAll, beforeAll, expect } from 'vitest';
import { installCrds } from '../../cli/local-cluster/install.js';
import { ENVIRONMENTS } from '../../constructs/app/environments.js';
import { operator } from '../../operator/operator.js';
import { kinds } from '../../toolkit/index.js';
import { startCluster } from '../../toolkit/testing/index.js';
import { type Replica, type ReplicaOptions, Rig, rigOf } from '../../toolkit/testing/rig.js';
import { testNamespace } from '../../toolkit/testing/test-namespace.js';
import { workloadOf } from './manifests.js';
import { GAMES, WAIT_MS, tableOf } from './table.js';

/** `environment` says whose Deployment gives the account and the arguments. It is dev unless given. */
type Options = ReplicaOptions & { environment?: string };

export class GameCluster {
  rig!: Rig;

  private count = 0;

  get plane() {
    return this.rig.plane;
  }

  get admin() {
    return this.rig.admin;
  }

  kubectl = (args: string | string[], input?: string | object) =>
    this.plane.kubectl(
      typeof args === 'string' ? args.split(' ') : args,
      typeof input === 'object' ? JSON.stringify(input) : input,
    );

  /** A new namespace that enforces Pod Security `restricted`. */
  async table(name = `table-${++this.count}`) {
    const table = this.tableIn(name);
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await table.create(kinds.Namespace, { metadata: { name, labels } });
    return table;
  }

  tableIn(namespace: string) {
    return tableOf(testNamespace(this.rig, namespace));
  }

  /** Starts a replica without waiting for it. */
  launch({ environment = 'dev', ...options }: Options = {}) {
    return this.rig.launchReplica({ ...workloadOf(environment), ...options });
  }

  async operator(options?: Options) {
    return (await this.launch(options)).ready();
  }

  stopOperators() {
    return this.rig.stopReplicas();
  }

  /**
   * Resolves once the operator has dealt with every earlier change to games and Moves. Watches keep order,
   * so it has seen them all by the time that it has judged a newer object of each kind.
   */
  async rest(replica: Replica) {
    const table = this.tableIn('default');
    const name = `marker-${++this.count}`;
    await table.game(name, { opponent: 'human' });
    await table.waitForReason(GAMES, name, 'Reconciled');
    await table.play(name, name, [0, 0]);
    await expect.poll(() => replica.isIdle()).toBe(true);
  }
}

function use(start: (cluster: GameCluster) => Promise<unknown>) {
  const cluster = new GameCluster();
  beforeAll(async () => void (await start(cluster)));
  afterAll(() => cluster.rig?.stop());
  return cluster;
}

/** The game's operator is installed as in dev, but stopped, since each test starts the replicas that it needs. */
export const useCluster = () =>
  use(async (cluster) => {
    const { namespace, companions: enable } = ENVIRONMENTS.dev.operator;
    const started = await startCluster({ operator, namespace, enable, timeout: Duration.millis(WAIT_MS) });
    cluster.rig = rigOf(started);
    await started.stopOperator();
  });

/** For tests of installing. It has not even the CRDs. */
export const useEmptyCluster = () =>
  use(async (cluster) => {
    cluster.rig = await Rig.start(WAIT_MS);
    cluster.plane.startControllerManager();
  });

/** For tests of the committed manifests, which kubectl applies here as a user would. */
export const useClusterFromDist = (environment: string, { controllerManager = true } = {}) =>
  use(async (cluster) => {
    cluster.rig = await Rig.start(WAIT_MS);
    await installCrds(cluster.plane);
    if (controllerManager) cluster.plane.startControllerManager();
    await cluster.kubectl(`apply -k dist/${environment}/operator`);
  });
