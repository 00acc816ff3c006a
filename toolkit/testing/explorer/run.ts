// One run of a scenario: its namespace, its steps, and the objects that it and the operator have written.
import { kinds } from '../../kinds/built-in.js';
import { type Kind, type ManifestMetadata, idOf } from '../../kinds/kind.js';
import { isTerminating, objectPath } from '../../kinds/resource.js';
import type { Stored } from '../admin.js';
import { poll } from '../poll.js';
import type { Exchange } from '../proxy.js';
import type { Rig } from '../rig.js';
import { type TestNamespace, createNamespace, testNamespace } from '../test-namespace.js';
import { isStoredWrite, objectPathOf } from './history.js';
import type { Scenario } from './scenario.js';
import { type State, stateOf } from './state.js';

export const FINAL_DELETE = 'final delete';
export const RECREATE = 're-create';

/** An object of a kind that the operator reconciles, as the scenario created it. */
interface Root {
  readonly kind: Kind;
  readonly metadata: ManifestMetadata;
}

export class Run {
  readonly hands: TestNamespace;

  private readonly firstExchange: number;
  private readonly paths = new Set<string>();
  private readonly roots = new Map<string, Root>();
  private readonly deletedRoots: (Root & { readonly last: Stored })[] = [];
  private readonly seenUids = new Set<string>();

  private constructor(
    private readonly rig: Rig,
    private readonly scenario: Scenario,
    reconciled: readonly Kind[],
    readonly namespace: string,
  ) {
    this.firstExchange = rig.proxy.exchanges.length;
    this.hands = testNamespace(rig, namespace, {
      beforeCreate: (kind, { metadata }) => {
        if (kind.scope === 'Cluster' && !metadata.name.includes(namespace)) {
          throw new Error(
            `Every run would share the cluster-scoped ${kind.kind} ${metadata.name}. Put run.namespace in its name.`,
          );
        }
        if (reconciled.some((each) => idOf(each) === idOf(kind))) {
          this.roots.set(`${idOf(kind)}/${metadata.namespace ?? namespace}/${metadata.name}`, {
            kind,
            metadata,
          });
        }
      },
      written: (path, { metadata }) => {
        this.paths.add(path);
        this.seenUids.add(metadata.uid);
      },
    });
  }

  static async start(rig: Rig, scenario: Scenario, reconciled: readonly Kind[]): Promise<Run> {
    return new Run(rig, scenario, reconciled, await createNamespace(rig));
  }

  /** The operator's requests since this run began. */
  get exchanges(): Exchange[] {
    return this.rig.proxy.exchanges.slice(this.firstExchange);
  }

  /** A Namespace takes seconds to go, so that is waited for only if a step follows, which may want its name. */
  async prepareStep(): Promise<void> {
    await poll(this.rig.timeoutMs, async () => !(await this.objects()).some(isLeavingNamespace));
  }

  async perform(step: string): Promise<void> {
    if (step === FINAL_DELETE) await this.deleteRoots();
    else if (step === RECREATE) await this.recreateRoots();
    else await this.scenario.steps[step]?.(this.hands);
  }

  /** `hasGarbage` says that the collector has yet to delete an object whose owners are gone. */
  async snapshot(): Promise<{ state: State; hasGarbage: boolean }> {
    const all = await this.objects();
    const leaving = all.filter(isLeavingNamespace).map(({ metadata }) => metadata.name);
    const objects = all.filter(
      (each) => !isLeavingNamespace(each) && !leaving.includes(each.metadata.namespace),
    );
    const live = new Set(all.map(({ metadata }) => metadata.uid));
    for (const uid of live) this.seenUids.add(uid);
    const isGarbage = (object: Stored): boolean =>
      !isTerminating(object) &&
      !!object.metadata.ownerReferences?.every(({ uid }) => this.seenUids.has(uid) && !live.has(uid));
    return {
      state: stateOf(objects, await this.scenario.outside?.(this.hands), this.namespace),
      hasGarbage: objects.some(isGarbage),
    };
  }

  /** Leaves the namespace empty. Deleting it too would cost the cluster more than the run did. */
  async cleanUp(): Promise<void> {
    await this.deleteRoots();
    for (const path of this.ownPaths()) await this.rig.admin.attempt('DELETE', path);
  }

  /** For after a failure, with the operator stopped, which may never let its objects go. */
  async abandon(): Promise<void> {
    for (const path of this.ownPaths()) {
      await this.rig.admin.attempt('PATCH', path, { metadata: { finalizers: null } });
      await this.rig.admin.attempt('DELETE', path);
    }
  }

  private async deleteRoots(): Promise<void> {
    for (const { kind, metadata } of [...this.roots.values()].reverse()) {
      const last = await this.hands.get(kind, metadata);
      if (!last) continue;
      this.deletedRoots.unshift({ kind, metadata, last: last as Stored });
      // Not `delete`, which would throw if the collector came first.
      await this.rig.admin.attempt('DELETE', objectPath(kind, last.metadata));
      this.rig.noteWrite();
      await this.hands.waitForDeletion(kind, metadata);
    }
  }

  private async recreateRoots(): Promise<void> {
    for (const { kind, metadata, last } of this.deletedRoots.splice(0)) {
      await this.hands.create(kind, { ...last, metadata, status: undefined } as {
        metadata: ManifestMetadata;
      });
    }
  }

  private allPaths(): string[] {
    return [...new Set([...this.paths, ...this.exchanges.filter(isStoredWrite).map(objectPathOf)])];
  }

  /** Without the objects that all runs share, such as a server whose status counts this run's databases. */
  private ownPaths(): string[] {
    const created = this.exchanges
      .filter((each) => isStoredWrite(each) && each.status === 201)
      .map(objectPathOf);
    return this.allPaths().filter(
      (path) => this.paths.has(path) || created.includes(path) || path.includes(this.namespace),
    );
  }

  private async objects(): Promise<Stored[]> {
    const found = await Promise.all(this.allPaths().map((path) => this.rig.admin.attempt('GET', path)));
    return found.filter((object) => object !== undefined);
  }
}

function isLeavingNamespace(object: Stored): boolean {
  return idOf(object) === idOf(kinds.Namespace) && isTerminating(object);
}
