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
import type { Owners } from './owners.js';
import type { Scope } from './scope.js';

export function createObjectController(
  declaration: Declaration,
  options: ObjectOptions,
  runtime: Runtime,
  owners: Owners,
): Controller {
  const { cluster, policy } = runtime;
  const { annotations = [] } = options;
  const finalizer = `${runtime.name}/${declaration.name}`;
  const controller = new Controller(declaration, runtime, reconcile);
  const { heads } = controller;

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

  function scopeOf(pass: Pass, object: KubeObject): Scope {
    return { pass, object, kind: heads.kind, owns, observes, reads, owners, marks: owners.marks, policy };
  }

  function call(method: 'reconcile' | 'finalize', scope: Scope, children: Children): Promise<unknown> {
    const code = new UserCode(scope.pass);
    return code.run(() =>
      options[method]?.(code.copy(scope.object), new ObjectContext(scope, children, code)),
    );
  }

  async function reconcile(pass: Pass, head: KubeObject | undefined): Promise<Ending> {
    if (!head) return {};
    if (isTerminating(head)) {
      const scope = scopeOf(pass, head);
      return finalize(
        pass,
        head,
        finalizer,
        options.finalize && (() => call('finalize', scope, new Children(scope))),
      );
    }
    const object = options.finalize ? await addFinalizer(pass, head, finalizer) : head;
    pass.noteRead({ view: heads, of: object.metadata, found: [object] });
    const scope = scopeOf(pass, object);
    const children = new Children(scope);
    let ending: Ending;
    try {
      ending = endingFrom(await call('reconcile', scope, children));
    } catch (error) {
      ending = { failure: failureOf(error) };
    }
    return { ...ending, head: object, children: await children.finish(ending.failure !== undefined) };
  }

  return controller;
}
