// A real control plane with one operator installed and running, for that operator's tests.
import { existsSync } from 'node:fs';
import { type Duration, Testing } from 'cdk8s';
import { OPERATOR_BUNDLE } from '../bundle/bundle.js';
import { SetupError } from '../client/errors.js';
import { type Controller, isAdmission } from '../define/controller.js';
import { millisecondsOf } from '../define/duration.js';
import { enabledControllers, settingsOf } from '../define/operator.js';
import type { AllSettingsOf, SettingsOf } from '../install/installable.js';
import { addForeignCrds } from '../install/operator-crds.js';
import { OperatorInstall, type OperatorInstallProps } from '../install/operator-install.js';
import { WITH_WORKLOADS } from './control-plane.js';
import { explore } from './explorer/explore.js';
import type { Exploration, Scenario } from './explorer/scenario.js';
import { type UpgradeScenario, exploreUpgrade } from './explorer/upgrade.js';
import { type Manifest, applyInstall, untilCollecting } from './install.js';
import { Rig } from './rig.js';
import { deliveryOf } from './settings.js';
import { type TestNamespace, createNamespace, testNamespace } from './test-namespace.js';
import { type EarlierBuild, buildOf, installNext, untilMigrated } from './upgrade.js';

/** The props of `OperatorInstall`, such as `operator`, `settings` and `enable`, and these. */
export type TestClusterOptions<C extends Controller = Controller> = Omit<
  OperatorInstallProps<C>,
  'settings'
> & {
  /** The secret ones too, by value. They reach the process as they would from a Secret. */
  readonly settings?: AllSettingsOf<C>;
  /**
   * The file that `cdk8s-tictactoe bundle` made of the operator.
   *
   * @default 'build/operator.mjs'
   */
  readonly bundle?: string;
  /** YAML files or folders to apply first, such as the CRDs of other people's kinds. */
  readonly manifests?: readonly string[];
  /**
   * Also runs Kubernetes' controllers of Jobs, CronJobs and StatefulSets, and the one that removes a finished Job.
   *
   * @default false
   */
  readonly workloadControllers?: boolean;
  /**
   * How long any wait may take.
   *
   * @default - 30 seconds
   */
  readonly timeout?: Duration;
  /**
   * Shortens the operator's Lease, the pauses of its brake, and the time after which a failure counts as lasting.
   * At 0.5 each is half as long. The smaller it is, the more easily a busy machine costs the operator its Lease.
   *
   * @default 1
   */
  readonly timeScale?: number;
  /** Starts with this earlier build installed and running, until `upgrade` or `exploreUpgrade` is called. */
  readonly upgradeFrom?: EarlierBuild;
};

/** A running cluster. Its own helpers work in the namespace `default`. */
export interface TestCluster extends TestNamespace {
  /** The path of the administrator's kubeconfig, for other clients. */
  readonly kubeconfig: string;

  /** Creates a namespace with a new name, which keeps one test's objects apart from another's. */
  newNamespace(): Promise<TestNamespace>;

  /** Runs kubectl as the administrator, and resolves to its output. Throws its message if it fails. */
  kubectl(args: readonly string[], input?: string): Promise<string>;

  /** All that the operator has logged so far, one JSON object a line. */
  operatorLog(): string;

  /** Stops the operator with SIGTERM, for a test of what happens while it is down. */
  stopOperator(): Promise<void>;

  /** Stops the operator if it runs, starts it, and resolves once it is ready and leads. */
  restartOperator(): Promise<void>;

  /**
   * Runs the scenario undisturbed, and then once for each fault: the operator is killed around each write, each
   * write and each outside call fails or loses its reply, the owner is deleted, and watches and objects come late.
   * Throws at the first failure that happens again in a replay. Nothing else may use the cluster meanwhile.
   */
  explore(scenario: Scenario): Promise<Exploration>;

  /**
   * In a cluster with `upgradeFrom`, applies the current install and replaces the operator. Resolves once that has
   * moved every object to its kind's current version, and has nothing left to do.
   */
  upgrade(): Promise<void>;

  /**
   * Like `upgrade`, but it does so again and again from a copy of the cluster as it is now, each time with a fault on
   * one write. Throws if any object then ends otherwise than without a fault. The cluster is left upgraded.
   */
  exploreUpgrade(
    scenario?: UpgradeScenario,
  ): Promise<Pick<Exploration, 'survived' | 'untried' | 'generated'>>;

  /** Ends every process and removes the cluster's data. That also happens when this process exits. */
  stop(): Promise<void>;
}

/**
 * Starts etcd, kube-apiserver and kube-controller-manager on loopback, applies the operator's CRDs and RBAC, and
 * runs its bundle as a process under its own ServiceAccount. It touches no other cluster. Programs that are not
 * on `PATH` or in `KUBEBUILDER_ASSETS` are installed once from conda-forge.
 */
export async function startCluster<C extends Controller>(
  options: TestClusterOptions<C>,
): Promise<TestCluster> {
  const {
    bundle = OPERATOR_BUNDLE,
    manifests = [],
    timeout,
    timeScale = 1,
    workloadControllers,
    upgradeFrom,
    ...props
  } = options;
  if (!(timeScale > 0 && timeScale <= 1)) {
    throw new SetupError(`timeScale is ${timeScale}. Give a number above 0 and at most 1, such as 0.5.`);
  }
  if (!existsSync(bundle)) throw new SetupError(`There is no ${bundle}. Run "npm run build" first.`);
  const enabled = enabledControllers(options.operator, options.enable ?? []);
  const { settings, secretSettings, variables } = deliveryOf(
    settingsOf(options.operator.controllers),
    settingsOf(enabled),
    props.settings as object | undefined,
    props.secretSettings,
  );
  const chart = Testing.chart();
  // No cert-manager runs here, so the operator makes its own certificate.
  new OperatorInstall(chart, 'install', {
    ...props,
    settings: settings as SettingsOf<C>,
    secretSettings,
    webhookCertificate: undefined,
  });
  // In a real cluster, other teams install the kinds that the operator only reads.
  if (props.crds !== false) addForeignCrds(chart, props.operator);
  const current = { manifests: chart.toJson() as Manifest[], variables, launch: { bundle, timeScale } };

  const rig = await Rig.start(millisecondsOf(timeout));
  const { plane } = rig;
  try {
    for (const path of manifests) await plane.kubectl(['apply', '--server-side', `--filename=${path}`]);
    const first = upgradeFrom ? buildOf(upgradeFrom, plane.folder) : current;
    const workload = await applyInstall(plane, first.manifests, variables);
    plane.startControllerManager(workloadControllers ? WITH_WORKLOADS : undefined);
    const operator = await rig.install(workload, { timeScale, ...first.launch });
    await Promise.all([untilCollecting(rig.admin), operator.restart()]);
  } catch (error) {
    await rig.stop();
    throw error;
  }

  const controllers = enabled.filter((each) => !isAdmission(each));
  let isUpgraded = !upgradeFrom;
  const beginUpgrade = (): void => {
    if (isUpgraded) throw new SetupError('This cluster runs the current build. Start one with upgradeFrom.');
    isUpgraded = true;
  };
  return rig.standBehind<TestCluster>({
    ...testNamespace(rig, 'default'),
    kubeconfig: plane.kubeconfig,
    newNamespace: async () => testNamespace(rig, await createNamespace(rig)),
    kubectl: (args, input) => plane.kubectl(args, input),
    operatorLog: () => rig.operator.log,
    stopOperator: () => rig.operator.stop(),
    restartOperator: () => rig.operator.restart(),
    explore: (scenario) => explore(rig, controllers, scenario),
    async upgrade() {
      beginUpgrade();
      await installNext(rig, current);
      await rig.operator.restart();
      await untilMigrated(rig);
    },
    async exploreUpgrade(scenario = {}) {
      beginUpgrade();
      return exploreUpgrade(rig, current, controllers, scenario);
    },
    stop: () => rig.stop(),
  });
}
