// Runs what `defineController` declares: the finalizer, the user's function, and then the pruning.
import type { View } from '../../cache/cluster.js';
import { expanded } from '../../define/access.js';
import { type Declaration, type ObjectOptions, needsFinalizer } from '../../define/controller.js';
import { isMarked, isServed } from '../../define/only.js';
import type { Kind } from '../../kinds/kind.js';
import { type Key, type KubeObject, isTerminating, keyOf } from '../../kinds/resource.js';
import { Controller } from '../controller.js';
import { failureOf } from '../failures.js';
import { UnknownFields, endingFrom } from '../outcome.js';
import type { Pass } from '../pass.js';
import { Pauses } from '../pauses.js';
import { Reading } from '../reading.js';
import type { Ending } from '../record.js';
import type { Runtime } from '../runtime.js';
import { UserCode } from '../user-code.js';
import { Children } from './children.js';
import { ObjectContext } from './context.js';
import { addFinalizer, asksToWait, finalize, watchForDroppedFinalizers } from './finalizer.js';
import { Memory } from './memory.js';
import type { Owners } from './owners.js';
import { Patches } from './patches.js';
import type { Scope } from './scope.js';

type Method = 'reconcile' | 'finalize';

/** What one pass does for one object. */
interface Work {
  readonly children: Children;
  readonly patches: Patches;
  /** Calls the controller's own function. */
  readonly call: (method: Method) => Promise<unknown>;
}

export function createObjectController(
  declaration: Declaration,
  options: ObjectOptions,
  runtime: Runtime,
  owners: Owners,
): Controller {
  const { cluster, policy, pausedAnnotation } = runtime;
  const { annotations = [], remembers = [] } = options;
  const { marks } = owners;
  // A controller that reads the annotation itself has given it a meaning of its own.
  const isPausable = ![...annotations, options.only?.annotation].includes(pausedAnnotation);
  const ownAnnotations = [marks.rememberedAnnotation, marks.jobsAnnotation, marks.patchedAnnotation];
  if (isPausable) ownAnnotations.push(pausedAnnotation);
  const pauses = isPausable ? new Pauses(pausedAnnotation) : undefined;
  const finalizer = `${runtime.name}/${declaration.name}`;
  const controller = new Controller(declaration, runtime, reconcile, pauses);
  const { heads } = controller;
  cluster.cacheOf(heads).keepAnnotations(ownAnnotations);

  const childViews = (kinds: readonly Kind[] = []): View[] => [
    ...new Set(kinds.map((kind) => owners.openChildren(kind, annotations))),
  ];
  const [owns, observes] = [childViews(options.owns), childViews(options.observes)];
  const reading = new Reading(options, cluster, controller);
  const patchables = expanded(options.patches).map(({ kind, ...rest }) => ({
    ...rest,
    view: cluster.open({ kind, role: 'patched' }),
  }));
  const declared = {
    kind: heads.kind,
    owns,
    observes,
    reading,
    patchables,
    remembers,
    deletes: expanded(options.deletes),
  };
  const unknownFields = new UnknownFields();
  const hasFinalizer = needsFinalizer(options);
  const ownerKeys = (child: KubeObject): Key[] =>
    owners
      .of(cluster, heads, child)
      .filter((owner) => isServed(owner, options.only, runtime.name))
      .map(({ metadata }) => keyOf(metadata));
  owners.register(heads);
  for (const view of new Set([...owns, ...observes])) controller.watch({ view, keysOf: ownerKeys });
  const dropped = options.only && watchForDroppedFinalizers(cluster.cacheOf(heads), options.only, finalizer);
  for (const { view } of patchables) controller.watchReads(view);

  function begin(pass: Pass, object: KubeObject): Work {
    const scope: Scope = { pass, object, owners, marks, policy, ...declared };
    const memory = new Memory(scope);
    const children = new Children(scope, memory);
    const patches = new Patches(scope, memory);
    pass.noteRead({ view: heads, of: object.metadata, found: [object] });
    const call = (method: Method): Promise<unknown> => {
      const code = new UserCode(pass);
      const copy = code.copy(object);
      // A controller that passes annotations on to its pods would restart them with each change of ours.
      if (copy.metadata.annotations)
        for (const key of ownAnnotations) Reflect.deleteProperty(copy.metadata.annotations, key);
      return code.run(() =>
        options[method]?.(copy, new ObjectContext(scope, children, patches, memory, code)),
      );
    };
    return { children, patches, call };
  }

  /** Resolves to what `finalize` has returned. The patches stay for as long as that waits. */
  async function cleanUp(pass: Pass, head: KubeObject): Promise<unknown> {
    const { patches, call } = begin(pass, head);
    const returned = await call('finalize');
    if (asksToWait(returned)) return returned;
    // A late selection may have hidden the very object that it would have waited for.
    await pass.confirmReads(({ view, of }) => reading.views.includes(view) && !('name' in of));
    await patches.withdrawAll();
    return returned;
  }

  async function reconcile(pass: Pass, head: KubeObject | undefined): Promise<Ending> {
    if (!head) return {};
    if (isTerminating(head) || !isMarked(head, options.only)) {
      const hasCleanup = !!options.finalize || patchables.length > 0;
      const isOwed = dropped?.has(head.metadata.uid) && !isTerminating(head);
      const leaving = isOwed ? await addFinalizer(pass, head, finalizer) : head;
      return finalize(pass, leaving, finalizer, hasCleanup ? () => cleanUp(pass, leaving) : undefined);
    }
    const object = hasFinalizer ? await addFinalizer(pass, head, finalizer) : head;
    const { children, patches, call } = begin(pass, object);
    let ending: Ending;
    try {
      const returned = await call('reconcile');
      unknownFields.check(pass, returned);
      ending = endingFrom(returned);
    } catch (error) {
      ending = { failure: failureOf(error) };
    }
    const report = await children.finish(ending);
    const unpatched = await patches.finish(ending);
    const both = unpatched && {
      ready: unpatched.readiness,
      ...report,
      refusal: report?.refusal ?? unpatched,
    };
    return { ...ending, head: object, children: both ?? report };
  }

  return controller;
}
