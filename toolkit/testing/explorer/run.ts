// One run of a scenario: its namespace, its steps, and the objects that it and the operator have written.
import { kinds } from '../../kinds/built-in.js';
import { type Kind, type ManifestMetadata, idOf } from '../../kinds/kind.js';
import { collectionPath, isTerminating, objectPath } from '../../kinds/resource.js';
import type { Stored } from '../admin.js';
import { poll } from '../poll.js';
import type { Exchange } from '../proxy.js';
import type { Rig } from '../rig.js';
import { type TestNamespace, testNamespace } from '../test-namespace.js';
import { type Action, type Call, intercepted } from './actions.js';
import { isAmong, omit } from './compare.js';
import { isStoredWrite, objectPathOf } from './history.js';
import type { Scenario } from './scenario.js';
import { RUN, type State, stateOf, titleOf } from './state.js';

export const FINAL_DELETE = 'final delete';
export const RECREATE = 're-create';

const CLEANUP_MS = 3000;

/** An object of a kind that the operator reconciles, as the scenario created it. */
export interface Root {
  readonly kind: Kind;
  readonly metadata: ManifestMetadata;
}

export interface Snapshot {
  readonly state: State;
  /** Whether the collector has yet to delete an object whose owners are gone. */
  readonly hasGarbage: boolean;
  /** The objects of the kinds that the operator reconciles. */
  readonly reconciled: readonly Stored[];
}

export class Run {
  /** For whatever only looks. The steps have hands of their own, whose actions are noted. */
  readonly hands: TestNamespace;
  readonly actions: Action[] = [];
  readonly roots = new Map<string, Root>();
  /** The titles of the objects that the steps have written. */
  readonly touched = new Set<string>();
  /** Called before each action of a step. A create can be put off until `catchUp`. */
  beforeAction: (action: Omit<Action, 'at'>) => Promise<'put off' | undefined> = () =>
    Promise.resolve(undefined);
  /** Called when a step begins by looking at the cluster. */
  beforeFirstLook: () => Promise<void> = () => Promise.resolve();
  isInterrupted = false;

  private readonly firstExchange: number;
  private readonly paths = new Set<string>();
  private readonly deletedRoots: (Root & { readonly last: Stored })[] = [];
  private readonly seenUids = new Set<string>();
  private putOff: Call | undefined;
  private endStep: (() => void) | undefined;

  constructor(
    private readonly rig: Rig,
    private readonly scenario: Scenario,
    private readonly reconciled: readonly Kind[],
    readonly namespace: string,
  ) {
    this.firstExchange = rig.proxy.exchanges.length;
    this.hands = this.handsUntil(() => false);
  }

  /** The operator's requests since this run began. */
  get exchanges(): Exchange[] {
    return this.rig.proxy.exchanges.slice(this.firstExchange);
  }

  /** A Namespace takes seconds to go, so that is waited for only if a step follows, which may want its name. */
  async prepareStep(): Promise<void> {
    const paths = this.allPaths().filter((path) => /^\/api\/v1\/namespaces\/[^/]+$/.test(path));
    await poll(this.rig.timeoutMs, async () => !(await this.objects(paths)).some(isTerminating));
  }

  async perform(step: string): Promise<void> {
    this.actions.push({ step, place: 0, verb: 'start', at: performance.now() });
    if (step === FINAL_DELETE) return this.deleteRoots();
    if (step === RECREATE) return this.recreateRoots();
    const hands = intercepted(
      this.handsUntil(() => this.isInterrupted),
      (call) => this.act(step, call),
    );
    await new Promise<unknown>((resolve, reject) => {
      this.endStep = () => resolve(undefined);
      Promise.resolve(this.scenario.steps[step]?.(hands)).then(resolve, reject);
    });
  }

  /** Ends the step, which might wait for the object for ever, and deletes the root that was created last. */
  async interrupt(): Promise<void> {
    this.isInterrupted = true;
    const { kind, metadata } = [...this.roots.values()].at(-1) ?? {};
    this.endStep?.();
    const root = kind && metadata && (await this.hands.get(kind, metadata));
    if (root) await this.rig.admin.attempt('DELETE', objectPath(kind, root.metadata));
  }

  /** Makes the create that was put off, if there is one. */
  async catchUp(): Promise<void> {
    const call = this.putOff;
    this.putOff = undefined;
    await call?.proceed();
  }

  async snapshot(): Promise<Snapshot> {
    const all = await this.objects(this.allPaths());
    const leaving = all.filter(isLeavingNamespace).map(({ metadata }) => metadata.name);
    const objects = all.filter(
      (each) => !isLeavingNamespace(each) && !leaving.includes(each.metadata.namespace),
    );
    const live = new Set(all.map(({ metadata }) => metadata.uid));
    for (const uid of live) this.seenUids.add(uid);
    const isGarbage = (object: Stored): boolean =>
      !isTerminating(object) &&
      !!object.metadata.ownerReferences?.every(({ uid }) => this.seenUids.has(uid) && !live.has(uid));
    const state = stateOf(objects, await this.outside(), this.namespace);
    return {
      state: omit(state, (path) => this.ignores(path)) as State,
      hasGarbage: objects.some(isGarbage),
      reconciled: objects.filter((object) => this.isReconciled(object)),
    };
  }

  ignores(path: string): boolean {
    return isAmong(this.scenario.ignore ?? [], path);
  }

  /** Whether the operator has written to an object that other runs use too. */
  get sharesObjects(): boolean {
    return this.exchanges.filter(isStoredWrite).some((each) => !objectPathOf(each).includes(this.namespace));
  }

  /** Leaves the namespace empty. Deleting it too would cost the cluster more than the run did. */
  async cleanUp(): Promise<void> {
    await this.deleteRoots();
    await Promise.all(this.ownPaths().map((path) => this.rig.admin.attempt('DELETE', path)));
  }

  /** For after a failure. The operator gets a moment to clean up outside, but may never let its objects go. */
  async abandon(): Promise<void> {
    const { admin } = this.rig;
    this.isInterrupted = true;
    for (const { kind, metadata } of [...this.roots.values()].reverse()) {
      const root = await this.hands.get(kind, metadata);
      if (!root) continue;
      await admin.attempt('DELETE', objectPath(kind, root.metadata));
      await poll(CLEANUP_MS, async () => !(await this.hands.get(kind, metadata)));
    }
    for (const path of this.ownPaths()) {
      await admin.attempt('DELETE', path);
      await admin.attempt('PATCH', path, { metadata: { finalizers: null } });
    }
  }

  private async outside(): Promise<unknown> {
    try {
      return await this.scenario.outside?.(this.hands);
    } catch (error) {
      // It may count on what the step that was cut short would have made.
      if (this.isInterrupted) return undefined;
      throw error;
    }
  }

  private handsUntil(isOver: () => boolean): TestNamespace {
    // A wait gives up once the operator counts as crashed.
    const hasCrashed = (): boolean => isOver() || this.rig.hasCrashed();
    const access = Object.assign(Object.create(this.rig) as Rig, { hasCrashed });
    return testNamespace(access, this.namespace, {
      beforeCreate: (kind, { metadata }) => {
        if (kind.scope === 'Cluster' && !metadata.name.includes(this.namespace)) {
          throw new Error(
            `Every run would share the cluster-scoped ${kind.kind} ${metadata.name}. Put run.namespace in its name.`,
          );
        }
        const key = `${idOf(kind)}/${metadata.namespace ?? this.namespace}/${metadata.name}`;
        if (this.isReconciled(kind)) this.roots.set(key, { kind, metadata });
      },
      written: (path, object) => {
        this.paths.add(path);
        this.seenUids.add(object.metadata.uid);
        this.touched.add(titleOf(object, this.namespace));
      },
    });
  }

  private async act(step: string, call: Call): Promise<unknown> {
    const { verb, kind, kindId, args } = call;
    if (this.isInterrupted) throw new Error('The explorer has ended this step.');
    if (call.title === this.putOff?.title) await this.catchUp();
    if (!verb && this.actions.at(-1)?.place === 0) await this.beforeFirstLook();
    if (!verb) return call.proceed();
    const action = {
      step,
      place: this.actions.filter((each) => each.step === step).length,
      verb,
      title: call.title?.replaceAll(this.namespace, RUN),
      kindId,
      createsRoot: verb === 'create' && !!kind && this.isReconciled(kind),
    };
    const entry = { ...action, at: Infinity };
    this.actions.push(entry);
    const isPutOff = (await this.beforeAction(action)) === 'put off';
    entry.at = performance.now();
    if (!isPutOff || !kind) return call.proceed();

    this.putOff = call;
    const manifest = args[1] as { readonly metadata: ManifestMetadata };
    const home = kind.scope === 'Cluster' ? '' : (manifest.metadata.namespace ?? this.namespace);
    const body = { apiVersion: kind.apiVersion, kind: kind.kind, ...manifest };
    return this.rig.admin.send('POST', `${collectionPath(kind, home)}?dryRun=All`, body);
  }

  private isReconciled(kind: Pick<Kind, 'apiVersion' | 'kind'>): boolean {
    return this.reconciled.some((each) => idOf(each) === idOf(kind));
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

  /** The annotations are those of the first create, since later ones may be the operator's. */
  private async recreateRoots(): Promise<void> {
    for (const { kind, metadata, last } of this.deletedRoots.splice(0)) {
      const again = { ...last, metadata: { ...metadata, labels: last.metadata.labels }, status: undefined };
      await this.hands.create(kind, again as { metadata: ManifestMetadata });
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

  private async objects(paths: readonly string[]): Promise<Stored[]> {
    const found = await Promise.all(paths.map((path) => this.rig.admin.attempt('GET', path)));
    return found.filter((object) => object !== undefined);
  }
}

function isLeavingNamespace(object: Stored): boolean {
  return idOf(object) === idOf(kinds.Namespace) && isTerminating(object);
}
