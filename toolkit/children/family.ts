// One owner's children during one pass: what is applied, what is pruned, and how ready they are.
import { cacheFor } from '../cache/cache.js';
import { isRejection } from '../client/errors.js';
import { notReady } from '../controller/conditions.js';
import { NameConflict, explained } from '../controller/failures.js';
import { Braked, type Pass, WRITE_LOOP } from '../controller/pass.js';
import { undeclared } from '../controller/undeclared.js';
import type { Applied, Readiness } from '../define/context.js';
import { TerminalError } from '../define/errors.js';
import { kinds } from '../kinds/built-in.js';
import type { Kind, ObjectOf } from '../kinds/kind.js';
import { type KubeObject, type ObjectName, controllerOf, isTerminating } from '../kinds/resource.js';
import { ChildWriter, invalidFieldsOf } from './child-writer.js';
import type { Brood, Children } from './children.js';
import { PROGRESSING, problemOf } from './health.js';
import { type Child, type Listing, childId, childrenFrom } from './manifests.js';
import type { Pod } from './pod-failure.js';

const AVAILABLE: Readiness = { holds: true, reason: 'Available', message: 'Every child is ready.' };

export class Family {
  readonly labels: Readonly<Record<string, string>>;
  /** What `apply` has found. */
  readiness: Readiness | undefined;
  /** Whether it could not write some child. */
  isBlocked = false;

  private readonly writer: ChildWriter;
  /** Every child that this pass has listed, in any `apply`. */
  private readonly wanted = new Set<string>();
  private readonly problems: (Readiness | undefined)[] = [];
  private hasPruned = false;

  constructor(
    private readonly children: Children,
    private readonly brood: Brood,
    private readonly owner: KubeObject,
    private readonly pass: Pass,
  ) {
    this.labels = children.labelsFor(owner);
    this.writer = new ChildWriter(children, brood.owners, owner, pass);
  }

  /** Whether the children are not ready for a reason that waiting will not mend. */
  get isInTrouble(): boolean {
    return this.readiness?.holds === false && this.readiness.reason !== PROGRESSING;
  }

  list(kind: Kind): KubeObject[] {
    const cache = cacheFor(kind, [...this.brood.owned, ...this.brood.observed]);
    if (!cache) throw undeclared(kind, 'owns" or "observes');
    return this.children.find(cache, this.owner);
  }

  async generated(name: ObjectName, key: string, generate: () => string): Promise<string> {
    const cache = cacheFor(kinds.Secret, this.brood.owned);
    if (!cache) throw undeclared(kinds.Secret, 'owns');
    this.wanted.add(childId(cache, name));
    // The apply of this Secret meets the same conflict, and reports it.
    const ignoreConflict = (error: unknown): undefined => {
      if (!(error instanceof NameConflict)) throw error;
    };
    const secret: ObjectOf<typeof kinds.Secret> | undefined = await this.writer
      .look(cache, name)
      .catch(ignoreConflict);
    const stored = secret?.data?.[key];
    return stored ? Buffer.from(stored, 'base64').toString() : generate();
  }

  async apply(listing: Listing, prune: boolean): Promise<Applied> {
    if (this.hasPruned) {
      const advice =
        'List all the children in one call, or pass { prune: false } to every call but the last.';
      throw new TerminalError(
        'InvalidChild',
        `The controller calls apply again after it has pruned. ${advice}`,
      );
    }
    this.hasPruned = prune;
    const listed = childrenFrom(listing, this.owner, this.brood, this.children);
    for (const { id } of listed) this.wanted.add(id);
    let refusal: Applied['refusal'];
    try {
      // First, since another owner may be waiting for a name that this one has given up.
      if (prune) await this.prune();
      const { problems } = this;
      for (const child of listed) problems.push(await this.ensure(child));
      const failure = problems.find((problem) => problem && problem.reason !== PROGRESSING);
      if (!this.isBlocked) this.readiness = failure ?? problems.find(Boolean) ?? AVAILABLE;
    } catch (error) {
      if (!(error instanceof NameConflict || isRejection(error))) throw error;
      // What is in the way is not ours, so no event will say when it has gone.
      this.pass.setback = error;
      this.isBlocked = true;
      this.readiness = explained(error);
      if (isRejection(error)) refusal = { message: error.message, fields: invalidFieldsOf(error) };
    }
    return { ready: this.readiness ?? AVAILABLE, refusal };
  }

  private async ensure(child: Child): Promise<Readiness | undefined> {
    try {
      return problemOf(child.cache.kind, await this.writer.ensure(child), () => this.pods());
    } catch (error) {
      // A fight over one child is no reason to neglect the others.
      if (error instanceof Braked) return notReady(WRITE_LOOP, error.message);
      throw error;
    }
  }

  private async prune(): Promise<void> {
    for (const cache of this.brood.owned) {
      for (const live of this.children.find(cache, this.owner)) {
        // Labels alone do not justify a deletion: people copy them along with a manifest.
        const isOurs = controllerOf(live)?.uid === this.owner.metadata.uid;
        if (isOurs && !isTerminating(live) && !this.wanted.has(childId(cache, live.metadata))) {
          await this.pass.delete(cache, live);
        }
      }
    }
  }

  private pods(): Pod[] {
    const cache = cacheFor(kinds.Pod, this.brood.observed);
    return cache ? this.children.find(cache, this.owner) : [];
  }
}
