// Runs what `defineGroupController` declares. The key is the head's, whether or not that exists.
import type { Finding } from '../../define/context.js';
import type { Declaration, GroupOptions } from '../../define/controller.js';
import { READY, STALLED } from '../../define/readiness.js';
import { copyOf } from '../../kinds/json.js';
import { type Key, type KubeObject, keyOf, nameOf } from '../../kinds/resource.js';
import { logException } from '../../telemetry/logger.js';
import { type WithConditions, withLoop, withReady } from '../conditions.js';
import { Controller } from '../controller.js';
import { UnknownFields, endingFrom } from '../outcome.js';
import type { Pass } from '../pass.js';
import { Reading } from '../reading.js';
import type { Ending } from '../record.js';
import type { Runtime } from '../runtime.js';
import { type Report, latestOf, writeStatus } from '../status.js';
import { UserCode } from '../user-code.js';
import { type GroupScope, groupContext } from './context.js';

const NOT_STALLED: Finding = { type: STALLED, holds: false, reason: '', message: '' };

export function createGroupController(
  declaration: Declaration,
  options: GroupOptions,
  runtime: Runtime,
): Controller {
  const controller = new Controller(declaration, runtime, reconcile);
  const { heads } = controller;
  const members = runtime.cluster.open({ kind: options.members, role: 'reconciled' }, options.annotations);
  const reading = new Reading(options, runtime.cluster, controller);
  const cache = runtime.cluster.cacheOf(members);
  /** By uid, for members that somebody else has changed before we have. */
  const firstVersions = new Map<string, string>();
  const unknownFields = new UnknownFields();
  let hasGroupOfThrown = false;

  function groupKeyOf(member: KubeObject): Key | undefined {
    try {
      const name = options.groupOf(copyOf(member));
      return name ? keyOf({ namespace: member.metadata.namespace, name }) : undefined;
    } catch (error) {
      // It runs inside the cache, where one odd object would otherwise stop the watch for all.
      const log = runtime.log.child({ controller: declaration.name, key: keyOf(member.metadata) });
      if (!hasGroupOfThrown)
        logException(log, 'groupOf threw, so such members are ignored', error, runtime.secrets.mask);
      hasGroupOfThrown = true;
      return undefined;
    }
  }

  cache.onChange((before, after: WithConditions | undefined) => {
    if (!before) return;
    const { uid, resourceVersion } = before.metadata;
    if (!after || after.status?.conditions) firstVersions.delete(uid);
    else if (!firstVersions.has(uid)) firstVersions.set(uid, resourceVersion);
  });
  controller.watch({
    view: members,
    keysOf: (member) => [groupKeyOf(member) ?? []].flat(),
    isReconciled: true,
  });
  controller.watchReads(members);

  function lookUp(pass: Pass, name: string): KubeObject | undefined {
    const of = { ...nameOf(pass.key), name };
    const object = pass.host.cluster.get(members, of);
    // A change to one of its own members reconciles the group anyway.
    if (object && groupKeyOf(object) === pass.key) return object;
    pass.host.onRead(pass.key, members, of);
    pass.noteRead({ view: members, of, found: object ? [object] : [] });
    return object;
  }

  function reportHead(pass: Pass, seen: KubeObject, { fields, findings }: Report): Promise<boolean> {
    // The toolkit itself sets Stalled on the head after a TerminalError, so it also has to clear it.
    const all = findings.some(({ type }) => type === STALLED) ? findings : [...findings, NOT_STALLED];
    const shown = withLoop(all, pass.host.brake.explanationFor(pass.key), seen);
    return writeStatus(pass, heads, seen, { fields, findings: shown });
  }

  async function reconcile(pass: Pass, head: KubeObject | undefined): Promise<Ending> {
    const name = nameOf(pass.key);
    const code = new UserCode(pass);
    /** The head's good news, while it has to wait until the pass has succeeded. */
    let heldBack: Report | undefined;
    const scope: GroupScope = {
      pass,
      head,
      members,
      reading,
      policy: runtime.policy,
      firstVersionOf: ({ metadata }) => firstVersions.get(metadata.uid) ?? metadata.resourceVersion,
      lookUp: (other) => lookUp(pass, other),
      reportHead: (seen, fields, findings) => {
        // A later write of this pass may fail as it did last time, and Ready would then flap at every retry.
        const isGoodNews = findings.some(({ type, holds }) => type === READY && holds);
        const failure = isGoodNews ? controller.failures.shownFor(pass.key) : undefined;
        heldBack = failure && { fields, findings };
        return reportHead(pass, seen, {
          fields,
          findings: failure ? withReady(findings, failure.readiness) : findings,
        });
      },
    };
    const found = pass.host.cluster.find(members, groupKeyOf, pass.key, name.namespace);
    const group = { ...name, head: code.copy(head), members: found.map((member) => code.copy(member)) };
    const returned = await code.run(() => options.reconcile(group, groupContext(scope, code)));
    unknownFields.check(pass, returned);
    const { requeueMs } = endingFrom(returned);
    const latest = heldBack && latestOf(pass, head);
    if (heldBack && latest) await reportHead(pass, latest, heldBack);
    return { head, requeueMs };
  }

  return controller;
}
