// Writes children in their order, one by one or at the same time, and keeps how far each has got in this pass.
import pLimit from 'p-limit';
import type { Child } from '../../children/child.js';
import { type Problem, problemOf } from '../../children/health.js';
import type { Turn } from '../../children/order.js';
import { isNamespaceMissing, isNamespaceTerminating } from '../../client/errors.js';
import { KindMissing } from '../../define/errors.js';
import { PROGRESSING, WRITE_LOOP, notReady } from '../../define/readiness.js';
import type { KubeObject } from '../../kinds/resource.js';
import { Braked, isRefusal } from '../failures.js';
import type { Ensured } from './child-writer.js';
import type { Blocked } from './prune.js';
import type { Scope } from './scope.js';

interface Result {
  readonly isWritten: boolean;
  readonly problem?: Problem;
  readonly refusal?: Error;
  readonly pollMs?: number;
}

/** What it waits for has a result too, and that one says why. */
const WAITING: Result = { isWritten: false };

const MAX_WRITES_AT_ONCE = 16;

/** What is on its way out may carry another owner's labels, so that its going would wake nobody. */
const LEAVING_POLL_MS = 2000;
const NAMESPACE_POLL_MS = 5000;

export class Progress {
  /** The first child that was refused. */
  blocked: Blocked | undefined;

  /** By id, in the order of the turns. */
  private readonly results = new Map<string, Result>();

  constructor(
    private readonly scope: Scope,
    private readonly ensure: (child: Child) => Promise<Ensured>,
    private readonly pods: () => KubeObject[],
  ) {}

  get isAllWritten(): boolean {
    return !this.blocked && [...this.results.values()].every(({ isWritten }) => isWritten);
  }

  get problems(): Problem[] {
    return [...this.results.values()].flatMap(({ problem }) => problem ?? []);
  }

  /** The ids of the children whose turn has not come. */
  get heldBack(): string[] {
    return [...this.results].filter(([, result]) => result === WAITING).map(([id]) => id);
  }

  get pollMs(): number | undefined {
    const delays = [...this.results.values()].flatMap(({ pollMs }) => pollMs ?? []);
    return delays.length > 0 ? Math.min(...delays) : undefined;
  }

  block(child: Child, error: Error): void {
    this.blocked ??= { child, error };
  }

  async take(turns: readonly Turn[], isParallel: boolean): Promise<void> {
    for (const { child } of turns) this.results.set(child.id, WAITING);
    if (isParallel) await this.takeAtOnce(turns);
    else for (const turn of turns) if ((await this.takeOne(turn)).refusal) break;
    for (const { child } of turns) {
      const { refusal } = this.results.get(child.id) ?? WAITING;
      if (refusal) return this.block(child, refusal);
    }
  }

  private async takeAtOnce(turns: readonly Turn[]): Promise<void> {
    const limit = pLimit(MAX_WRITES_AT_ONCE);
    const taken = new Map<string, Promise<unknown>>();
    for (const turn of turns) {
      const earlier = Promise.allSettled(turn.needs.flatMap((id) => taken.get(id) ?? []));
      taken.set(
        turn.child.id,
        earlier.then(() => limit(() => this.takeOne(turn))),
      );
    }
    // No write may still be under way when the pass ends.
    const failed = (await Promise.allSettled(taken.values())).find((each) => each.status === 'rejected');
    if (failed) throw failed.reason;
  }

  private async takeOne({ child, needs }: Turn): Promise<Result> {
    const isMet = (id: string): boolean => {
      const { isWritten, problem } = this.results.get(id) ?? WAITING;
      return isWritten && !(problem && child.after.includes(id));
    };
    if (!needs.every(isMet)) return WAITING;
    const result = await this.write(child).catch((error: unknown) => this.resultOfError(child, error));
    this.results.set(child.id, result);
    return result;
  }

  private async write(child: Child): Promise<Result> {
    const { view, name } = child;
    if (!this.scope.pass.host.cluster.isInstalled(view)) throw new KindMissing(view.kind);
    const { live, isLeaving, problem, pollMs } = await this.ensure(child);
    if (!isLeaving)
      return { isWritten: true, problem: problem ?? (live && problemOf(view.kind, live, this.pods)), pollMs };
    const message = `The ${view.kind.kind} ${name.name} returns once its deletion ends.`;
    return { isWritten: false, problem: notReady(PROGRESSING, message), pollMs: LEAVING_POLL_MS };
  }

  /** A fight over one child, or the end of its namespace, is no reason to neglect those after it in a list. */
  private resultOfError({ view, name }: Child, error: unknown): Result {
    if (error instanceof Braked) return { isWritten: false, problem: notReady(WRITE_LOOP, error.message) };
    if (isRefusal(error)) return { isWritten: false, refusal: error };
    const isTerminating = isNamespaceTerminating(error);
    // A namespaced owner is about to go with it.
    if (this.scope.object.metadata.namespace || !(isTerminating || isNamespaceMissing(error))) throw error;
    const [reason, state] = isTerminating
      ? ['NamespaceTerminating', 'is being deleted']
      : ['NamespaceMissing', 'does not exist'];
    const message = `The ${view.kind.kind} ${name.name} cannot be created, because the namespace ${name.namespace} ${state}.`;
    return { isWritten: false, problem: notReady(reason, message), pollMs: NAMESPACE_POLL_MS };
  }
}
