// Runs a Job once for each spec. How it ended is noted on its owner, since the Job itself may be cleaned away.
// It gets its TTL only after that, so it cannot go unseen while the operator is down.
import { type Child, at, withValueAt } from '../../children/child.js';
import { digest } from '../../children/hash.js';
import { problemOf } from '../../children/health.js';
import { isRejection } from '../../client/errors.js';
import { notReady } from '../../define/readiness.js';
import { type KubeObject, isTerminating, keyOf } from '../../kinds/resource.js';
import type { ChildWriter, Ensured } from './child-writer.js';
import type { Memory } from './memory.js';
import type { Scope } from './scope.js';

const TTL = ['spec', 'ttlSecondsAfterFinished'];
const COMPLETE = 'Complete';

export async function ensureJob(
  scope: Scope,
  writer: ChildWriter,
  memory: Memory,
  job: Child,
): Promise<Ensured> {
  const { pass, marks, kind } = scope;
  const key = keyOf(job.name);
  // Of the controller's own spec, so that a new label or policy of the install reruns nothing.
  const spec = digest(withValueAt(job.own, TTL, undefined).spec).slice(0, 32);
  const [notedSpec, result, uid] = memory.read(marks.jobsAnnotation)[key]?.split(' ') ?? [];
  const cached = pass.host.cluster.get(job.view, job.name);
  if (notedSpec === spec && (!cached || (isTerminating(cached) && cached.metadata.uid === uid))) {
    if (result === COMPLETE) return {};
    const message = `The Job ${job.name.name} has failed, and has since been removed. To run it again, change its spec, or remove its entry from the annotation ${marks.jobsAnnotation} of this ${kind.kind}.`;
    return { problem: { ...notReady(result ?? '', message), isTerminal: true } };
  }
  if (notedSpec === spec && cached?.metadata.uid === uid) return writer.ensure(job);

  const hasTtl = at(job.content, TTL) !== undefined;
  const ensured = await writer.ensure(
    hasTtl ? { ...job, content: withValueAt(job.content, TTL, undefined) } : job,
  );
  const { live, isLeaving } = ensured;
  const ending = live && !isLeaving && endingOf(job, live);
  // A failed Job stays unless it has a TTL, so whoever deletes one wants it run again.
  if (!ending || (ending !== COMPLETE && !hasTtl)) {
    // Another spec has begun to run, so going back to the noted one has to run that again.
    if (live && !isLeaving && notedSpec && notedSpec !== spec)
      await memory.update(marks.jobsAnnotation, { [key]: undefined });
    return ensured;
  }
  try {
    await memory.update(marks.jobsAnnotation, { [key]: [spec, ending, live.metadata.uid].join(' ') });
  } catch (error) {
    if (!isRejection(error)) throw error;
    pass.log('warn', `Cannot note that the Job ${job.name.name} has finished, so it stays: ${error.message}`);
    return ensured;
  }
  return hasTtl ? writer.ensure(job) : ensured;
}

/** A Job that is no longer listed is forgotten as it would be pruned, so the notes do not pile up. */
export async function forgetJobs(scope: Scope, memory: Memory, listed: readonly Child[]): Promise<void> {
  const { pass, marks } = scope;
  const isListed = (key: string): boolean =>
    listed.some((child) => isJob(child) && keyOf(child.name) === key);
  const unlisted = Object.keys(memory.read(marks.jobsAnnotation)).filter((key) => !isListed(key));
  if (unlisted.length === 0) return;
  await pass.confirmReads();
  await memory.update(marks.jobsAnnotation, Object.fromEntries(unlisted.map((key) => [key, undefined])));
}

export const isJob = ({ view: { kind } }: Child): boolean =>
  kind.kind === 'Job' && kind.apiVersion === 'batch/v1';

/** `Complete`, the reason for its failure, or undefined while it runs. */
function endingOf({ view }: Child, live: KubeObject): string | undefined {
  const problem = problemOf(view.kind, live, () => []);
  if (!problem) return COMPLETE;
  return problem.isTerminal ? problem.reason : undefined;
}
