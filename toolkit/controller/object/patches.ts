// One owner's patches during one pass. The owner keeps a list of its targets in an annotation. A target is on that list
// before the first write to it and until its fields have gone, so that no late cache can hide one.
import pLimit from 'p-limit';
import { patchersOf } from '../../cache/slim.js';
import { isSecret } from '../../children/child.js';
import { dataOf } from '../../children/generated.js';
import {
  type Patch,
  declarationFor,
  fieldsOf,
  invalidPatch,
  managerFor,
  targetId,
} from '../../children/patch.js';
import { hasCode } from '../../client/errors.js';
import type { PatchOf } from '../../define/access.js';
import type { Applied } from '../../define/context.js';
import { TargetMissing, WriteRejected, outOfReach } from '../../define/errors.js';
import type { Kind } from '../../kinds/kind.js';
import { nameOf } from '../../kinds/resource.js';
import { Braked, failureOf, isRefusal, isShown } from '../failures.js';
import { reaches, resolve } from '../reading.js';
import type { Ending, Failure } from '../record.js';
import type { Entries, Memory } from './memory.js';
import { writePatch } from './patch-writer.js';
import { type Scope, titleOf } from './scope.js';

type Listing = readonly (PatchOf<Kind> | false | undefined)[];

/** The list of them has to fit in the owner's annotations. */
const MAX_TARGETS = 2000;
const MAX_AT_ONCE = 8;

/** On the list, in place of a receipt, for a target whose first write may not have happened. */
const INTENDED = '';

const PATCHED = { holds: true, reason: 'Patched', message: 'Every patch is in place.' };

export class Patches {
  /** The ids of the targets that the controller has listed. */
  private listed: ReadonlySet<string> | undefined;
  /** The first that was met. It counts even if the controller has caught it, or never looked. */
  private problem: { readonly error: unknown } | undefined;

  constructor(
    private readonly scope: Scope,
    private readonly memory: Memory,
  ) {}

  async apply(listing: Listing): Promise<Pick<Applied, 'ready'>> {
    try {
      await this.write(this.admit(listing));
    } catch (error) {
      this.problem = { error };
      this.listed = undefined;
      if (!isRefusal(error)) throw error;
    }
    return {
      ready: this.problem ? this.scope.pass.masked(failureOf(this.problem.error).readiness) : PATCHED,
    };
  }

  /** Call it once the controller's function has ended. Resolves to why some patch is not as it should be. */
  async finish({ failure: thrown }: Ending): Promise<Failure | undefined> {
    const { listed } = this;
    if (thrown) return undefined;
    if (listed) await this.withdraw(listed);
    const failure = this.problem && failureOf(this.problem.error);
    if (failure && !isShown(failure, false)) throw this.problem?.error;
    return failure;
  }

  /** For an owner that goes. Throws unless all its fields have gone or are retained. */
  async withdrawAll(): Promise<void> {
    await this.withdraw(new Set());
    if (this.problem) throw this.problem.error;
  }

  private get recorded(): Entries {
    return this.memory.read(this.scope.marks.patchedAnnotation);
  }

  private record(entries: readonly (readonly [string, string | undefined])[]): Promise<void> {
    return this.memory.update(this.scope.marks.patchedAnnotation, Object.fromEntries(entries));
  }

  private admit(listing: Listing): Map<string, Patch> {
    const { pass, patchables } = this.scope;
    if (this.listed)
      throw invalidPatch('The controller calls patch twice. List all the patches in one call.');
    if (!Array.isArray(listing) || listing.length > MAX_TARGETS)
      throw invalidPatch(`patch takes a list of at most ${MAX_TARGETS} objects. Split more between owners.`);
    const patches = new Map<string, Patch>();
    for (const listed of (listing as Listing).filter((each) => !!each)) {
      const declared = declarationFor(listed, patchables);
      const { view } = declared;
      const name = resolve(pass, view.kind, listed.metadata);
      const id = targetId(declared, name);
      if (!reaches(pass, declared, name.namespace)) throw outOfReach(view.kind, name.namespace, 'patches');
      if (patches.has(id))
        throw invalidPatch(`The ${titleOf(this.scope, view, name)} is listed twice. Merge the two patches.`);
      const fields = fieldsOf(listed, declared);
      if (isSecret(view)) pass.conceal(dataOf(fields));
      patches.set(id, { declared, name, fields });
    }
    this.listed = new Set(patches.keys());
    return patches;
  }

  private async write(patches: ReadonlyMap<string, Patch>): Promise<void> {
    const { scope, recorded } = this;
    const { pass, owners, object } = scope;
    owners.clashes.delete(object.metadata.uid);
    const targets = await this.forEach([...patches], async ([id, patch]) => {
      const { view } = patch.declared;
      const refusal = pass.host.cluster.refusalIn(view, patch.name.namespace);
      if (refusal) throw new WriteRejected(refusal.replace(/\.$/, ''));
      const live = await pass.get(view, patch.name);
      if (!live) throw new TargetMissing(titleOf(scope, view, patch.name));
      return { id, patch, live };
    });
    await this.record(targets.map(({ id }) => [id, recorded[id] ?? INTENDED]));
    const receipts = await this.forEach(
      targets,
      async ({ id, patch, live }) => [id, await writePatch(scope, patch, live, recorded[id])] as const,
    );
    await this.record(receipts);
  }

  /** Takes the owner's fields from all its targets but these. */
  private async withdraw(kept: ReadonlySet<string>): Promise<void> {
    const { scope } = this;
    const { pass, patchables } = scope;
    const surplus = [...new Set([...Object.keys(this.recorded), ...this.cachedTargets()])].filter(
      (id) => !kept.has(id),
    );
    if (surplus.length === 0) return;
    await pass.confirmReads();
    const withdrawn = await this.forEach(surplus, async (id) => {
      const name = nameOf(id.slice(id.indexOf('/') + 1));
      // Whoever can edit the owner can edit this list too.
      const declared = patchables.find(
        (each) => targetId(each, name) === id && reaches(pass, each, name.namespace),
      );
      if (declared && !declared.retain) await this.takeAway({ declared, name, fields: {} });
      return [id, undefined] as const;
    });
    await this.record(withdrawn);
  }

  /** `kubectl replace` drops the owner's list, so the cache is asked too. */
  private cachedTargets(): string[] {
    const { pass, patchables, kind, object } = this.scope;
    const { cluster, name: us } = pass.host;
    const manager = managerFor(us, kind, object.metadata);
    return patchables
      .filter(({ retain }) => !retain)
      .flatMap((declared) =>
        cluster
          .find(declared.view, patchersOf, manager, '')
          .filter(({ metadata }) => reaches(pass, declared, metadata.namespace))
          .map(({ metadata }) => targetId(declared, metadata)),
      );
  }

  private async takeAway(empty: Patch): Promise<void> {
    const { pass } = this.scope;
    const { cluster } = pass.host;
    const { view } = empty.declared;
    const leave = (why: string): void => {
      const message = `The fields on the ${titleOf(this.scope, view, empty.name)} stay. ${why}`;
      pass.announce({ type: 'Warning', reason: 'FieldsLeft', message });
    };
    // No waiting changes either of these, so the owner is not held up.
    const refusal = cluster.refusalIn(view, empty.name.namespace);
    if (refusal) return leave(refusal);
    // Not from the cache, which may not show yet a write of ours whose reply was lost.
    const live = cluster.isInstalled(view) ? await cluster.fetch(view, empty.name) : undefined;
    try {
      if (live) await writePatch(this.scope, empty, live);
    } catch (error) {
      if (!hasCode(error, 422)) throw error;
      leave(`It would not be valid without them: ${error.message}`);
    }
  }

  /** Resolves to the results of those that were not refused, since one target holds up no other. */
  private async forEach<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
    const limit = pLimit(MAX_AT_ONCE);
    const results: R[] = [];
    for (const result of await Promise.allSettled(items.map((item) => limit(work, item)))) {
      if (result.status === 'fulfilled') results.push(result.value);
      else if (isRefusal(result.reason) || result.reason instanceof Braked)
        this.problem ??= { error: result.reason };
      else throw result.reason;
    }
    return results;
  }
}
