// One owner's children during one pass. The controller's calls write those that it wants. Only once it has
// returned is it known which ones it does not want, so that is when they are pruned.
import { type Child, type LiveChild, childId, isSecret } from '../../children/child.js';
import { hasClaimTemplates } from '../../children/claims.js';
import { isStandIn, standInFor } from '../../children/generated.js';
import { worstOf } from '../../children/health.js';
import { type Listing, childrenFrom, statesOrder } from '../../children/manifests.js';
import { inOrder } from '../../children/order.js';
import { holdsData } from '../../children/room.js';
import { checkSelectors } from '../../children/selectors.js';
import { invalidFieldsOf, isRejection } from '../../client/errors.js';
import type { Applied, Readiness } from '../../define/context.js';
import { NameConflict, WriteRejected, invalidChild, undeclared } from '../../define/errors.js';
import type { Generated, Generation } from '../../define/generation.js';
import { kinds } from '../../kinds/built-in.js';
import type { Kind } from '../../kinds/kind.js';
import type { KubeObject, ObjectName } from '../../kinds/resource.js';
import { readinessOf } from '../conditions.js';
import { failureOf, isRefusal, isShown } from '../failures.js';
import { isOf } from '../reading.js';
import type { ChildrenReport, Ending } from '../record.js';
import { ChildWriter, type Ensured } from './child-writer.js';
import { deleteObject } from './delete.js';
import { GeneratedValues } from './generated.js';
import { ensureJob, forgetJobs, isJob } from './jobs.js';
import type { Memory } from './memory.js';
import { Progress } from './progress.js';
import { makeRoom, prune, surplusOf } from './prune.js';
import { withConfigDigest } from './roll-on-change.js';
import { type Scope, titleOf } from './scope.js';
import { ensureStatefulSet } from './stateful-set.js';

const AVAILABLE: Readiness = { holds: true, reason: 'Available', message: 'Every child is ready.' };

export class Children {
  private readonly writer: ChildWriter;
  private readonly values: GeneratedValues | undefined;
  private readonly progress: Progress;
  /** Calls take effect in the order in which they were made, whether or not each was awaited. */
  private lastCall: Promise<unknown> | undefined;
  private readonly listed: Child[] = [];
  private readonly generatedSecrets: ObjectName[] = [];
  private hasApplied = false;
  /** A pruning `apply` has said that there are no other children. */
  private isListComplete = false;
  /** The first that any call has thrown. It counts even if the controller has caught it, or never looked. */
  private thrown: { readonly error: unknown } | undefined;

  constructor(
    private readonly scope: Scope,
    private readonly memory: Memory,
  ) {
    const secrets = scope.owns.find(isSecret);
    this.writer = new ChildWriter(scope);
    this.values = secrets && new GeneratedValues(scope, secrets, this.writer);
    this.progress = new Progress(
      scope,
      (child) => this.ensure(child),
      () => this.pods(),
    );
  }

  list(kind: Kind): KubeObject[] {
    const { pass, owns, observes, marks, object } = this.scope;
    const view = owns.find(isOf(kind)) ?? observes.find(isOf(kind));
    if (!view) throw undeclared(kind, 'owns" or "observes');
    const doomed = this.willPrune ? surplusOf(this.scope, this.wantedIds()).map(({ live }) => live) : [];
    return pass
      .list(view, marks.ownerLabel, object.metadata.uid, object.metadata.namespace)
      .filter((live) => !doomed.includes(live) && !(isSecret(view) && isStandIn(live)));
  }

  apply(listing: Listing, options: { prune?: boolean; parallel?: boolean }): Promise<Applied> {
    return this.noteThrown(() => {
      const earlier = [...this.listed];
      const children = this.admit(listing, options.prune ?? true);
      const isParallel = options.parallel ?? statesOrder(children);
      const turns = inOrder(children, earlier, isParallel);
      return this.inTurn(async () => {
        await this.progress.take(turns, isParallel);
        return this.applied();
      });
    });
  }

  generated(name: ObjectName, generation: Generation<string>): Promise<Generated<string>> {
    return this.noteThrown(() => {
      const { values } = this;
      if (!values) throw undeclared(kinds.Secret, 'owns');
      const child = values.secretWith(name);
      this.generatedSecrets.push(name);
      return this.inTurn(() => values.get(name, generation)).catch((error: unknown) => {
        if (!isRefusal(error)) throw error;
        this.progress.block(child, error);
        throw error instanceof NameConflict ? error : new WriteRejected(this.scope.pass.mask(error.message));
      });
    });
  }

  delete(object: KubeObject): Promise<void> {
    return this.inTurn(() => deleteObject(this.scope, object));
  }

  /** Call it once the controller's function has ended. Resolves to undefined if that had nothing to do with children. */
  async finish(ending: Ending): Promise<ChildrenReport | undefined> {
    const { scope, thrown, progress, values } = this;
    if (thrown && !isRefusal(thrown.error)) {
      const failure = failureOf(thrown.error);
      if (!isShown(failure, false)) throw thrown.error;
      return { ready: failure.readiness, refusal: failure, hasFailed: failure.type === 'terminal' };
    }
    if (!progress.blocked) await progress.take(inOrder(this.displacedSecrets(), [], false), false);
    const worst = worstOf(progress.problems);
    const { pollMs } = progress;
    const report = {
      ready: worst ?? AVAILABLE,
      hasFailed: worst?.isTerminal,
      pollMs,
      heldBack: this.heldBack(),
    };
    const isReady = (): boolean => readinessOf({ ...ending, children: report }).holds;
    const surplus = this.isListComplete ? surplusOf(scope, this.wantedIds()) : [];
    if (progress.blocked) {
      const refusal = await makeRoom(scope, this.writer, progress.blocked, surplus);
      return { ...report, refusal, told: this.applied().ready.message };
    }

    scope.owners.waiting.delete(scope.object.metadata.uid);
    if (this.willPrune) {
      // A function that threw, or that waits for something, may not have said all that it means.
      const mayGo = (child: LiveChild): boolean =>
        values?.mayBeAskedFor(child) ? isReady() : !ending.failure || !holdsData(child);
      const refusal = await prune(scope, surplus.filter(mayGo), 'the controller no longer lists it');
      if (refusal) return { ...report, refusal };
      if (!ending.failure) await forgetJobs(scope, this.memory, this.listed);
    }
    if (values?.isRotating && isReady()) await values.endRotations();
    return this.hasApplied ? report : undefined;
  }

  /** Whether the list is complete, and all that is on it has been written. */
  private get willPrune(): boolean {
    return this.isListComplete && !this.thrown && this.progress.isAllWritten;
  }

  private inTurn<T>(call: () => Promise<T>): Promise<T> {
    return (this.lastCall = this.lastCall?.then(call, call) ?? call());
  }

  private async noteThrown<T>(call: () => Promise<T>): Promise<T> {
    try {
      return await call();
    } catch (error) {
      this.thrown ??= { error };
      throw error;
    }
  }

  private admit(listing: Listing, prunes: boolean): Child[] {
    const { pass, owns, marks, object } = this.scope;
    if (this.isListComplete) {
      throw invalidChild(
        'The controller calls apply again after one that prunes. List all the children in one call, or pass { prune: false } to every call but the last.',
      );
    }
    const children = childrenFrom(listing, this.scope);
    this.listed.push(...children);
    checkSelectors(this.listed, marks.labelsFor(object));
    // What the controller goes on to decide may rest on how ready these are, so they count as read.
    if (!this.hasApplied)
      for (const view of owns)
        pass.list(view, marks.ownerLabel, object.metadata.uid, object.metadata.namespace);
    this.hasApplied = true;
    this.isListComplete = prunes;
    return children;
  }

  /** Most kinds need only the writer. These have something that a plain apply would lose or repeat. */
  private async ensure(listed: Child): Promise<Ensured> {
    const { scope, writer, values } = this;
    const { view, id, options } = listed;
    if (options.adopt) writer.allowAdoption(id);
    const child = options.rollOnChange
      ? await withConfigDigest(scope, writer, listed, this.wantedIds())
      : listed;
    if (values && isSecret(view)) return values.ensure(child);
    if (isJob(child)) return ensureJob(scope, writer, this.memory, child);
    if (hasClaimTemplates(child.content) && isOf(kinds.StatefulSet)(view))
      return ensureStatefulSet(scope, writer, child);
    return writer.ensure(child);
  }

  private applied(): Applied {
    const { mask } = this.scope.pass;
    const error = this.progress.blocked?.error;
    const { holds, reason, message } = error
      ? failureOf(error).readiness
      : (worstOf(this.progress.problems) ?? AVAILABLE);
    return {
      ready: { holds, reason, message: holds ? message : mask(message) },
      refusal: isRejection(error)
        ? { message: mask(error.message), fields: invalidFieldsOf(error) }
        : undefined,
    };
  }

  private heldBack(): string[] | undefined {
    const ids = new Set(this.progress.heldBack);
    if (ids.size === 0) return undefined;
    return this.listed
      .filter(({ id }) => ids.has(id))
      .map(({ view, name }) => titleOf(this.scope, view, name));
  }

  private wantedIds(): Set<string> {
    const { owns, object } = this.scope;
    const ids = new Set(this.listed.map(({ id }) => id));
    const view = owns.find(isSecret);
    if (view) {
      const listed = this.listed.filter((child) => child.view === view).map(({ name }) => name);
      for (const name of [...listed, ...this.generatedSecrets])
        ids.add(childId(view, name)).add(childId(view, standInFor(name, object)));
    }
    return ids;
  }

  /** Secrets that no `apply` lists, and whose values are still in a stand-in. */
  private displacedSecrets(): Child[] {
    const { values } = this;
    if (!values) return [];
    const displaced = this.generatedSecrets.filter((name) => values.standInOf(name));
    return displaced
      .map((name) => values.secretWith(name))
      .filter(({ id }) => this.listed.every((each) => each.id !== id));
  }

  private pods(): KubeObject[] {
    return this.scope.observes.some(isOf(kinds.Pod)) ? this.list(kinds.Pod) : [];
  }
}
