// One operator process, and the runs that it has one after another.
import type { Kind } from '../../kinds/kind.js';
import type { KubeObject } from '../../kinds/resource.js';
import type { Rig } from '../rig.js';
import { createNamespace, newNamespaceName } from '../test-namespace.js';
import { Agent } from './agent.js';
import { Run } from './run.js';
import type { Scenario } from './scenario.js';

export type Outcome<T> = { readonly value: T } | { readonly error: unknown };

export class Lane {
  private constructor(
    readonly rig: Rig,
    readonly agent: Agent,
    private readonly reconciled: readonly Kind[],
    /** For each run's namespace, the lane that it is in. All the lanes of an exploration share it. */
    private readonly lanesOfRuns: Map<string, Lane>,
  ) {}

  static async open(rig: Rig, reconciled: readonly Kind[]): Promise<Lane> {
    const lane = new Lane(rig, await Agent.install(rig), reconciled, new Map());
    await rig.operator.restart();
    return lane;
  }

  /** Opens a lane beside this one. What the cluster held before the exploration stays this one's to reconcile. */
  async openAnother(name: string): Promise<Lane> {
    const rig = await this.rig.sibling(name);
    const lane = new Lane(rig, await Agent.install(rig), this.reconciled, this.lanesOfRuns);
    const isReconciled = (plural: string): boolean => this.reconciled.some((kind) => kind.plural === plural);
    this.rig.proxy.hides = (object) => (this.laneOf(object) ?? this) !== this;
    rig.proxy.hides = (object, plural) =>
      (this.laneOf(object) ?? (isReconciled(plural) ? this : lane)) !== lane;
    await rig.operator.restart();
    return lane;
  }

  /** Leaves the cluster and the operator fit for another run, however the action ends. */
  async inNewRun<T>(scenario: Scenario, action: (run: Run) => Promise<T>): Promise<Outcome<T>> {
    const { rig } = this;
    const namespace = newNamespaceName();
    this.lanesOfRuns.set(namespace, this);
    await createNamespace(rig, namespace);
    rig.forgetPast();
    const run = new Run(rig, scenario, this.reconciled, namespace);
    try {
      const value = await action(run);
      this.disarm();
      await run.cleanUp();
      return { value };
    } catch (error) {
      this.disarm();
      await rig.operator.restart('SIGKILL');
      await run.abandon();
      return { error };
    }
  }

  /** Ends a fault that is still waiting for its write or call. */
  callOff(): void {
    this.rig.proxy.fault = () => undefined;
    this.agent.fault = () => undefined;
  }

  private disarm(): void {
    this.callOff();
    this.rig.proxy.afterWrite = undefined;
  }

  private laneOf({ metadata: { namespace, name } }: KubeObject): Lane | undefined {
    const place = `${namespace}/${name}`;
    for (const [run, lane] of this.lanesOfRuns) if (place.includes(run)) return lane;
    return undefined;
  }
}
