// Runs what `defineController` declares: the finalizer, the user's function, and then the pruning.
import type { View } from '../../cache/cluster.js';
import { type Declaration, type ObjectOptions, readsOf } from '../../define/controller.js';
import type { Kind } from '../../kinds/kind.js';
import { type Key, type KubeObject, isTerminating, keyOf } from '../../kinds/resource.js';
import { Controller } from '../controller.js';
import { failureOf } from '../failures.js';
import { endingFrom } from '../outcome.js';
import type { Pass } from '../pass.js';
import type { Ending } from '../record.js';
import type { Runtime } from '../runtime.js';
import { UserCode } from '../user-code.js';
import { Children } from './children.js';
import { ObjectContext } from './context.js';
import { addFinalizer, finalize } from './finalizer.js';
import { Memory } from './memory.js';
import type { Owners } from './owners.js';
import type { Scope } from './scope.js';

type Method = 'reconcile' | 'finalize';

export function createObjectController(
  declaration: Declaration,
  options: ObjectOptions,
  runtime: Runtime,
  owners: Owners,
): Controller {
  const { cluster, policy } = runtime;
  const { annotations = [], remembers = [] } = options;
  const { marks } = owners;
  const ownAnnotations = [marks.rememberedAnnotation, marks.jobsAnnotation];
  const finalizer = `${runtime.name}/${declaration.name}`;
  const controller = new Controller(declaration, runtime, reconcile);
  const { heads } = controller;
  cluster.cacheOf(heads).keepAnnotations(ownAnnotations);

  const childViews = (kinds: readonly Kind[] = []): View[] => [
    ...new Set(kinds.map((kind) => owners.openChildren(kind, annotations))),
  ];
  const [owns, observes] = [childViews(options.owns), childViews(options.observes)];
  const reads = readsOf(options).flatMap(({ kind, names = [undefined] }) =>
    names.map((name) => cluster.open(kind, 'read', annotations, name)),
  );
  const ownerKeys = (child: KubeObject): Key[] =>
    owners.of(cluster, heads, child).map(({ metadata }) => keyOf(metadata));
  owners.register(heads);
  for (const view of new Set([...owns, ...observes])) controller.watch({ view, keysOf: ownerKeys });
  for (const view of new Set(reads)) controller.watchReads(view);

  /** The children of this object, and a function that calls the controller's own for it. */
  function begin(pass: Pass, object: KubeObject): [Children, (method: Method) => Promise<unknown>] {
    const { kind } = heads;
    const scope: Scope = { pass, object, kind, owns, observes, reads, remembers, owners, marks, policy };
    const memory = new Memory(scope);
    const children = new Children(scope, memory);
    pass.noteRead({ view: heads, of: object.metadata, found: [object] });
    const call = (method: Method): Promise<unknown> => {
      const code = new UserCode(pass);
      const copy = code.copy(object);
      // A controller that passes annotations on to its pods would restart them with each change of ours.
      if (copy.metadata.annotations)
        for (const key of ownAnnotations) Reflect.deleteProperty(copy.metadata.annotations, key);
      return code.run(() => options[method]?.(copy, new ObjectContext(scope, children, memory, code)));
    };
    return [children, call];
  }

  async function reconcile(pass: Pass, head: KubeObject | undefined): Promise<Ending> {
    if (!head) return {};
    if (isTerminating(head))
      return finalize(pass, head, finalizer, options.finalize && (() => begin(pass, head)[1]('finalize')));
    const object = options.finalize ? await addFinalizer(pass, head, finalizer) : head;
    const [children, call] = begin(pass, object);
    let ending: Ending;
    try {
      ending = endingFrom(await call('reconcile'));
    } catch (error) {
      ending = { failure: failureOf(error) };
    }
    return { ...ending, head: object, children: await children.finish(ending) };
  }

  return controller;
}
