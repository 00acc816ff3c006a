// The parts of a running test cluster, which the public helpers and the explorer share. This repository's own
// tests reach them with `rigOf`. They are not exported from the package, so they may change.
import { TIME_SCALE_VARIABLE } from '../define/time-scale.js';
import { controlPlaneBinaries } from './binaries.js';
import { ClusterAccess, section } from './cluster-access.js';
import { ControlPlane } from './control-plane.js';
import { type Launch, OperatorProcess, type Workload } from './operator-process.js';
import { missingPermissions } from './permissions.js';
import { FaultProxy } from './proxy.js';

const LOG_LINES = 20;

/** An operator's process, with the proxy that it alone uses. */
export type Replica = OperatorProcess & { readonly proxy: FaultProxy };

/** How a replica differs from the installed operator. With `server`, it passes its proxy by. */
export interface ReplicaOptions extends Launch, Partial<Workload> {
  readonly timeScale?: number;
  /** In force from its first request. */
  readonly fault?: FaultProxy['fault'];
}

const rigs = new WeakMap<object, Rig>();

/** The parts behind a cluster that `startCluster` returned. */
export function rigOf(cluster: object): Rig {
  const rig = rigs.get(cluster);
  if (!rig) throw new Error('This is not a cluster that startCluster returned.');
  return rig;
}

export class Rig extends ClusterAccess {
  private installed: { readonly replica: Replica; readonly options: ReplicaOptions } | undefined;
  private readonly added: Replica[] = [];
  private replicasMade = 0;
  /** How much of the installed operator's past a failure leaves out. */
  private past = { log: 0, exchanges: 0 };

  private constructor(
    readonly plane: ControlPlane,
    timeoutMs: number,
  ) {
    super(plane.kubeconfig, timeoutMs);
  }

  /** An API server with nothing installed, and no controller manager yet. */
  static async start(timeoutMs = 30_000): Promise<Rig> {
    return new Rig(await ControlPlane.start(controlPlaneBinaries()), timeoutMs);
  }

  /** The installed operator. Set its `bundle` or `args` before `restart` to change what runs. */
  get operator(): Replica {
    if (!this.installed) throw new Error('This cluster has no operator installed.');
    return this.installed.replica;
  }

  get proxy(): FaultProxy {
    return this.operator.proxy;
  }

  /** Lets `rigOf` find this rig from the cluster. */
  standBehind<Cluster extends object>(cluster: Cluster): Cluster {
    rigs.set(cluster, this);
    return cluster;
  }

  /** Makes this workload the cluster's operator. It is not started yet. */
  async install(workload: Workload, launch: ReplicaOptions): Promise<Replica> {
    const options = { ...workload, ...launch };
    this.installed = { replica: await this.replicaOf(options), options };
    return this.operator;
  }

  /** The same cluster with an operator and a proxy of its own. That is not started yet, and `detach` ends it. */
  async sibling(name: string): Promise<Rig> {
    const rig = new Rig(this.plane, this.timeoutMs);
    const { bundle, args } = this.operator;
    await rig.install(this.installed?.options as Workload, { name, bundle, args });
    return rig;
  }

  /** Ends this rig's own processes, and leaves the control plane running. */
  async detach(): Promise<void> {
    await Promise.all([this.pods.stop(), this.operator.stop('SIGKILL')]);
    this.proxy.stop();
  }

  /** From now on, a failure shows only what the operator does afterwards. */
  forgetPast(): void {
    this.past = { log: this.operator.log.length, exchanges: this.proxy.exchanges.length };
  }

  /** Starts one more process of the operator, and does not wait for it to be ready. */
  async launchReplica(options: ReplicaOptions = {}): Promise<Replica> {
    const name = `replica-${++this.replicasMade}`;
    const replica = await this.replicaOf({ ...this.installed?.options, name, ...options });
    this.added.push(replica);
    return replica.launch();
  }

  /** Starts one more process of the operator, and resolves once it is ready, as leader or as standby. */
  async startReplica(options: ReplicaOptions = {}): Promise<Replica> {
    return (await this.launchReplica(options)).ready();
  }

  /** Ends the added replicas with SIGTERM, and leaves the installed operator as it is. */
  async stopReplicas(): Promise<void> {
    const replicas = this.added.splice(0);
    await Promise.all(replicas.map((replica) => replica.stop()));
    for (const { proxy } of replicas) proxy.stop();
  }

  async stop(): Promise<void> {
    await this.pods.stop();
    await this.plane.stop();
    for (const { proxy } of this.replicas) proxy.stop();
  }

  /** Only the installed operator counts, since a test may expect an added replica to exit. */
  override hasCrashed(): boolean {
    return this.installed?.replica.hasCrashed ?? false;
  }

  /** A test's own write starts the quiet anew, since its watch event may still be on the way. */
  override noteWrite(): void {
    for (const { proxy } of this.replicas) proxy.lastActivityAt = performance.now();
  }

  /** Whether the operator is idle, and has neither written nor been told of a change for this long. */
  async isQuietFor(ms: number): Promise<boolean> {
    const isQuiet = (): boolean => performance.now() - this.proxy.lastActivityAt >= ms;
    return isQuiet() && (await this.operator.isIdle()) && isQuiet();
  }

  protected override operatorSections(): string[] {
    const pastOf = (replica: Replica): Rig['past'] =>
      this.added.includes(replica) ? { log: 0, exchanges: 0 } : this.past;
    const missing = missingPermissions(
      this.replicas.flatMap((replica) => replica.proxy.exchanges.slice(pastOf(replica).exchanges)),
    );
    const logs = this.replicas.map((replica) => {
      const whose = this.added.includes(replica) ? "a replica's" : "the operator's";
      const lines = replica.log.slice(pastOf(replica).log).split('\n').filter(Boolean);
      return section(`The end of ${whose} log`, lines.slice(-LOG_LINES));
    });
    return missing.length > 0 ? [section('Missing permissions', missing), ...logs] : logs;
  }

  private get replicas(): Replica[] {
    return this.installed ? [this.installed.replica, ...this.added] : this.added;
  }

  private async replicaOf(options: ReplicaOptions): Promise<Replica> {
    const { namespace, serviceAccount, args = [], env, service, timeScale = 1, fault, ...launch } = options;
    if (!namespace || !serviceAccount)
      throw new Error('Name the namespace and the ServiceAccount to run as.');
    const workload = {
      namespace,
      serviceAccount,
      args,
      service,
      env: { ...env, [TIME_SCALE_VARIABLE]: `${timeScale}` },
    };
    const proxy = await FaultProxy.start(this.plane);
    if (fault) proxy.fault = fault;
    try {
      const operator = await OperatorProcess.of(this.plane, workload, { server: proxy.server, ...launch });
      return Object.assign(operator, { proxy });
    } catch (error) {
      proxy.stop();
      throw error;
    }
  }
}
