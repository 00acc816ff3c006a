// `ctx.delete`: it takes only an object that this pass has read, and deletes only that version of it.
import { outOfReach, undeclared } from '../../define/errors.js';
import { idOf } from '../../kinds/kind.js';
import { type KubeObject, isTerminating } from '../../kinds/resource.js';
import { reaches } from '../reading.js';
import type { Scope } from './scope.js';

/** Throws if the API server refuses. */
export async function deleteObject({ pass, owns, deletes }: Scope, seen: KubeObject): Promise<void> {
  const views = pass.reads.filter(({ found }) => found.includes(seen)).map(({ view }) => view);
  const view =
    views.find((each) => owns.includes(each)) ??
    views.find(({ role }) => role === 'read' || role === 'selected');
  if (!view) {
    throw new Error(
      'ctx.delete takes a child of an owned kind as ctx.list has returned it in this pass, or an object from ctx.get or ctx.select.',
    );
  }
  if (!owns.includes(view)) {
    const declared = deletes.find(({ kind }) => idOf(kind) === idOf(view.kind));
    if (!declared) throw undeclared(view.kind, 'deletes');
    const { namespace } = seen.metadata;
    if (!reaches(pass, declared, namespace)) throw outOfReach(view.kind, namespace, 'deletes');
  }
  if (isTerminating(seen)) return;
  // Once is enough, or a loop over a selection would list it again for each object.
  await pass.confirmReads(({ isConfirmed }) => !isConfirmed);
  const purpose = { action: 'delete', why: 'the controller asked for that' };
  await pass.write({ verb: 'delete', view, name: seen.metadata, seen }, purpose);
}
