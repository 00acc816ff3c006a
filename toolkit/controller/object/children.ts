// One owner's children during one pass. The controller's calls write those that it wants. Only once it has
// returned is it known which ones it does not want, so that is when they are pruned.
import pLimit from 'p-limit';
import { type Child, childId, isSecret } from '../../children/child.js';
import { isStandIn, standInFor } from '../../children/generated.js';
import { type Problem, problemOf, worstOf } from '../../children/health.js';
import { type Listing, childrenFrom } from '../../children/manifests.js';
import { holdsData } from '../../children/room.js';
import { checkSelectors } from '../../children/selectors.js';
import { invalidFieldsOf, isRejection } from '../../client/errors.js';
import type { Applied, Readiness } from '../../define/context.js';
import { NameConflict, WriteRejected, invalidChild, undeclared } from '../../define/errors.js';
import { PROGRESSING, WRITE_LOOP, notReady } from '../../define/readiness.js';
import { kinds } from '../../kinds/built-in.js';
import type { Kind } from '../../kinds/kind.js';
import type { KubeObject, ObjectName } from '../../kinds/resource.js';
import { Braked, failureOf, isShown } from '../failures.js';
import type { ChildrenReport, Failure } from '../record.js';
import { ChildWriter } from './child-writer.js';
import { GeneratedValues } from './generated.js';
import { type Blocked, makeRoom, prune, surplusOf } from './prune.js';
import { type Scope, isOf } from './scope.js';

const AVAILABLE: Readiness = { holds: true, reason: 'Available', message: 'Every child is ready.' };

/** What is on its way out may carry another owner's labels, so that its going would wake nobody. */
const LEAVING_POLL_MS = 2000;

export class Children {
  private readonly writer: ChildWriter;
  private readonly values: GeneratedValues | undefined;
  /** Calls take effect in the order in which they were made, whether or not each was awaited. */
  private readonly inTurn = pLimit(1);
  private readonly listed: Child[] = [];
  private readonly generatedSecrets: ObjectName[] = [];
  private readonly problems: Problem[] = [];
  private hasApplied = false;
  /** A pruning `apply` has said that there are no other children. */
  private isListComplete = false;
  private isAnyLeaving = false;
  private blocked: Blocked | undefined;
  /** The first that any call has thrown. It counts even if the controller has caught it, or never looked. */
  private thrown: { readonly error: unknown } | undefined;

  constructor(private readonly scope: Scope) {
    const secrets = scope.owns.find(isSecret);
    this.writer = new ChildWriter(scope);
    this.values = secrets && new GeneratedValues(scope, secrets, this.writer);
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

  apply(listing: Listing, prunes: boolean): Promise<Applied> {
    return this.noteThrown(() => {
      const children = this.admit(listing, prunes);
      return this.inTurn(() => this.write(children));
    });
  }

  generated(name: ObjectName, key: string, generate: () => string): Promise<string> {
    return this.noteThrown(() => {
      const { values } = this;
      if (!values) throw undeclared(kinds.Secret, 'owns');
      const child = values.secretWith(name);
      this.generatedSecrets.push(name);
      return this.inTurn(() => values.get(name, key, generate)).catch((error: unknown) => {
        if (!isRefusal(error)) throw error;
        this.blocked ??= { child, error };
        throw error instanceof NameConflict ? error : new WriteRejected(this.scope.pass.mask(error.message));
      });
    });
  }

  /**
   * Call it once the controller's function has ended. Resolves to undefined if that had nothing to do with children.
   *
   * @param hasFailed the function threw, so it may not have meant all that it said
   */
  async finish(hasFailed: boolean): Promise<ChildrenReport | undefined> {
    const { scope, thrown } = this;
    if (thrown && !isRefusal(thrown.error)) {
      const failure = failureOf(thrown.error);
      if (!isShown(failure, false)) throw thrown.error;
      return { ready: failure.readiness, refusal: failure, hasFailed: failure.type === 'terminal' };
    }
    if (!this.blocked) await this.write(this.displacedSecrets());
    const surplus = this.isListComplete ? surplusOf(scope, this.wantedIds()) : [];
    let refusal: Failure | undefined;
    if (this.blocked) {
      refusal = await makeRoom(scope, this.writer, this.blocked, surplus);
    } else {
      scope.owners.waiting.delete(scope.object.metadata.uid);
      const doomed = this.willPrune ? surplus.filter((child) => !hasFailed || !holdsData(child)) : [];
      refusal = await prune(scope, doomed, 'the controller no longer lists it');
    }
    if (!this.hasApplied && !refusal) return undefined;
    const worst = worstOf(this.problems);
    return {
      ready: worst ?? AVAILABLE,
      hasFailed: worst?.isTerminal,
      refusal,
      pollMs: this.isAnyLeaving ? LEAVING_POLL_MS : undefined,
    };
  }

  /** Whether the list is complete, and all that is on it has been written. */
  private get willPrune(): boolean {
    const isAnyBraked = this.problems.some(({ reason }) => reason === WRITE_LOOP);
    return this.isListComplete && !this.blocked && !this.thrown && !this.isAnyLeaving && !isAnyBraked;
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

  private async write(children: readonly Child[]): Promise<Applied> {
    for (const child of children) {
      try {
        const problem = await this.ensure(child);
        if (problem) this.problems.push(problem);
      } catch (error) {
        if (error instanceof Braked) {
          // A fight over one child is no reason to neglect the others.
          this.problems.push(notReady(WRITE_LOOP, error.message));
          continue;
        }
        if (!isRefusal(error)) throw error;
        this.blocked ??= { child, error };
        break;
      }
    }
    return this.applied();
  }

  private async ensure(child: Child): Promise<Problem | undefined> {
    const { view, name } = child;
    const { live, isLeaving } = await ((isSecret(view) && this.values) || this.writer).ensure(child);
    if (!isLeaving) return problemOf(view.kind, live, () => this.pods());
    this.isAnyLeaving = true;
    return notReady(PROGRESSING, `The ${view.kind.kind} ${name.name} returns once its deletion ends.`);
  }

  private applied(): Applied {
    const { mask } = this.scope.pass;
    const error = this.blocked?.error;
    const { holds, reason, message } = error
      ? failureOf(error).readiness
      : (worstOf(this.problems) ?? AVAILABLE);
    return {
      ready: { holds, reason, message: holds ? message : mask(message) },
      refusal: isRejection(error)
        ? { message: mask(error.message), fields: invalidFieldsOf(error) }
        : undefined,
    };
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

function isRefusal(error: unknown): error is Error {
  return error instanceof WriteRejected || isRejection(error);
}
