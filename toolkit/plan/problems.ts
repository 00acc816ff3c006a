// Says for which objects the plan is not the whole story.
import { nameOf } from '../kinds/resource.js';
import { idOfRef, refTo } from './changes.js';
import type { Subject } from './passes.js';
import type { PlanProblem, PlannedChange } from './protocol.js';

/** How the API server words a right that is lacking. The plan has the user's rights, and not the operator's. */
const NO_RIGHT = / cannot \w+ resource |attempting to grant RBAC/;

export function problemsOf(subjects: Iterable<Subject>, changes: readonly PlannedChange[]): PlanProblem[] {
  const changed = new Set(changes.map(idOfRef));
  return [...subjects].flatMap((subject): PlanProblem | [] => {
    const { kind } = subject.controller.heads;
    const object = refTo(kind, nameOf(subject.key));
    const [type, message] = problemOf(subject) ?? [];
    if (!type || !message) return [];
    // Its conditions would change if it did not show this already.
    const isNew = type === 'unplanned' || !kind.hasConditions || changed.has(idOfRef(object));
    return { type, object, message, isNew };
  });
}

function problemOf({
  unknown,
  ending = {},
  hasEverWritten,
  controller,
}: Subject): [PlanProblem['type'], string] | undefined {
  if (unknown) return ['unplanned', unknown];
  const { children } = ending;
  const failure = ending.failure ?? children?.refusal;
  if (failure) {
    const { type, message, readiness } = failure;
    if (NO_RIGHT.test(message))
      return ['unplanned', `${message}. A dry run takes the same rights as a write.`];
    if (type === 'exception' || type === 'terminal' || type === 'unstorable') return ['failed', message];
    return [type === 'refused' && readiness.reason !== 'TimedOut' ? 'refused' : 'unplanned', message];
  }
  const hasChildren = controller.watched.some(({ view }) => view.role === 'child');
  if (hasEverWritten && hasChildren && !children && ending.requeueMs !== undefined)
    return [
      'unplanned',
      `It waits for ${ending.requeueMs / 1000} s before it says which children it wants, and a plan does not wait.`,
    ];
  const { heldBack, ready } = children ?? {};
  return (
    heldBack && [
      'unplanned',
      `What becomes of the ${heldBack.join(', ')} is not known yet. ${ready?.message}`,
    ]
  );
}
