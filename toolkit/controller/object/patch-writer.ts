// Brings one target to hold one patch, and decides who gets a field that two writers want.
import type { Write } from '../../cache/cluster.js';
import { type Patch, type Subresource, isInPlace, managerFor, ownerBehind } from '../../children/patch.js';
import { partOf, targetId } from '../../children/patch.js';
import { covers, receiptFor } from '../../children/receipt.js';
import { type Conflict, conflictsOf } from '../../client/errors.js';
import { FieldConflict } from '../../define/errors.js';
import type { KubeObject } from '../../kinds/resource.js';
import { entriesIn } from './memory.js';
import { type Scope, titleOf } from './scope.js';

/**
 * Resolves to the receipt for the patch. Throws `FieldConflict` if a field is another writer's to keep.
 *
 * @param receipt from the last time that the owner wrote to this target
 */
export async function writePatch(
  scope: Scope,
  patch: Patch,
  found: KubeObject,
  receipt = '',
): Promise<string> {
  const { pass, object, kind, owners } = scope;
  const { declared, name, fields } = patch;
  const manager = managerFor(pass.host.name, kind, object.metadata);
  const subresources: Subresource[] = declared.status ? [undefined, 'status'] : [undefined];
  let live = found;
  for (const subresource of subresources) {
    const body = partOf(fields, subresource, live);
    if (isInPlace(body, live, manager, subresource)) continue;
    // A patch that was worked out from its target must not land on a later version of it.
    const read = pass.versionRead(live);
    const write = { verb: 'share', view: declared.view, name, body, manager, subresource } as const;
    const send = (rest: Pick<Write & { verb: 'share' }, 'seen' | 'mode'>): Promise<KubeObject> =>
      pass.write(
        { ...write, ...rest },
        { action: 'patch', field: subresource, content: body },
      ) as Promise<KubeObject>;
    try {
      live = await send({ seen: read ?? live, mode: read ? 'exact' : 'merge' });
    } catch (error) {
      const conflicts = conflictsOf(error);
      if (conflicts.length === 0) throw error;
      const lost = conflicts.find(
        (each) => !mayTake(scope, patch, manager, each, covers(receipt, found, each.field)),
      );
      if (lost) {
        owners.clashes.set(object.metadata.uid, {
          manager,
          rival: lost.manager,
          target: targetId(declared, name),
        });
        throw new FieldConflict(explain(scope, patch, lost));
      }
      live = await send({ seen: read ?? live, mode: 'force' });
    }
  }
  return receiptFor(live, manager, receipt);
}

function mayTake(scope: Scope, patch: Patch, us: string, { manager }: Conflict, wasOurs: boolean): boolean {
  const { pass, owners, marks } = scope;
  const rival = ownerBehind(manager);
  if (!rival) return wasOurs || !!patch.declared.overwrite;
  const target = targetId(patch.declared, patch.name);
  // Two owners that wait for each other, as in a swap of keys, would do so for ever.
  const waiting = [...owners.clashes].find(
    ([, clash]) => clash.manager === manager && clash.rival === us && clash.target === target,
  );
  if (waiting) return owners.clashes.delete(waiting[0]);
  // The fields of an owner that has gone, or that has left them behind, are free.
  const found = rival.operator === pass.host.name ? owners.named(pass.host.cluster, rival) : undefined;
  return !!found && !(found.owner && target in (entriesIn(found.owner, marks.patchedAnnotation) ?? {}));
}

function explain(scope: Scope, { declared, name }: Patch, { manager, field }: Conflict): string {
  const rival = ownerBehind(manager);
  const what = `${field} of the ${titleOf(scope, declared.view, name)}`;
  return rival
    ? `The ${rival.kind} ${rival.path} of ${rival.operator} has set ${what} to another value. Change one of the two.`
    : `${JSON.stringify(manager)} has set ${what} to another value, which stays. Remove the field there to hand it over.`;
}
