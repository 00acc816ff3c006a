// Runs what `defineGroupController` declares. The key is the head's, whether or not that exists.
import { type Cache, cacheFor } from '../cache/cache.js';
import { labelsUnder } from '../children/policy.js';
import { isRejection } from '../client/errors.js';
import type { Declaration, GroupOptions } from '../define/controller.js';
import { WriteRejected } from '../define/errors.js';
import type { GroupContext } from '../define/group-context.js';
import type { Kind } from '../kinds/kind.js';
import { type Key, type KubeObject, controllerReferenceTo, keyOf, nameOf } from '../kinds/resource.js';
import { fingerprint } from './brake.js';
import { READY, STALLED, withReady } from './conditions.js';
import { Controller, type Reconciler, hasNewSpec } from './controller.js';
import { Dependencies } from './dependencies.js';
import type { Pass } from './pass.js';
import type { Runtime } from './runtime.js';
import { undeclared } from './undeclared.js';

const NOT_STALLED = { type: STALLED, holds: false, reason: '', message: '' };

interface PassNotes {
  readonly lookedUp: Key[];
  /** Writes the head's good news, which has to wait until the pass has succeeded. */
  heldBack?: (head: KubeObject) => Promise<unknown>;
}

export function createGroupController(
  declaration: Declaration,
  options: GroupOptions,
  runtime: Runtime,
): Controller {
  const controller = new Controller(declaration, runtime, reconcile);
  const { heads } = controller;
  const members = runtime.caches.of(options.members);
  const lookUps = new Dependencies();
  /** By uid, for members that somebody else has changed before we have. */
  const firstVersions = new Map<string, string>();

  let hasGroupOfThrown = false;

  const groupKeyOf = (member: KubeObject): Key | undefined => {
    try {
      const name = options.groupOf(member);
      return name ? keyOf({ namespace: member.metadata.namespace, name }) : undefined;
    } catch (err) {
      // It runs inside the cache, where one odd object would otherwise stop the watch for all.
      if (!hasGroupOfThrown)
        controller.log.error(
          { err, key: keyOf(member.metadata) },
          'groupOf threw, so such members are ignored',
        );
      hasGroupOfThrown = true;
      return undefined;
    }
  };
  members.keepAnnotations(options.annotations ?? []);
  members.addIndex(groupKeyOf);
  members.onChange((before, after) => {
    if (!before) return;
    const { uid, resourceVersion } = before.metadata;
    if (!after || isReported(after)) firstVersions.delete(uid);
    else if (!firstVersions.has(uid)) firstVersions.set(uid, resourceVersion);
  });
  controller.watch({
    cache: members,
    keysOf: (member) => [groupKeyOf(member) ?? []].flat(),
    isReconciled: true,
    isInput: hasNewSpec,
  });
  controller.watch({ cache: members, keysOf: ({ metadata }) => lookUps.readersOf(keyOf(metadata)) });

  async function reconcile(pass: Pass): ReturnType<Reconciler> {
    const name = nameOf(pass.key);
    const head = heads.get(pass.key);
    const notes: PassNotes = { lookedUp: [] };
    const group = { ...name, head, members: members.find(groupKeyOf, pass.key, name.namespace) };
    const outcome = await options.reconcile(group, contextFor(pass, head, notes));
    const current = notes.heldBack && pass.headIfStill(head);
    if (current) await notes.heldBack?.(current);
    // A change to one of its own members reconciles the group anyway.
    const isStranger = (key: Key): boolean => {
      const object = members.get(key);
      return !object || groupKeyOf(object) !== pass.key;
    };
    lookUps.keepOnly(pass.key, notes.lookedUp.filter(isStranger));
    return outcome;
  }

  function contextFor(
    pass: Pass,
    head: KubeObject | undefined,
    notes: PassNotes,
  ): GroupContext<Kind, Kind, never> {
    const name = nameOf(pass.key);
    return {
      settings: controller.settings,
      get log() {
        return pass.log;
      },
      get signal() {
        return pass.signal;
      },
      lookUp: (other) => {
        const key = keyOf({ ...name, name: other });
        lookUps.add(pass.key, key);
        notes.lookedUp.push(key);
        return members.get(key);
      },
      confirmHead: () => heads.confirm(name, head),
      firstVersionOf: ({ metadata }) => firstVersions.get(metadata.uid) ?? metadata.resourceVersion,
      create: ({ metadata, ...content }) => {
        const { apiVersion, kind } = members.kind;
        const labels = { ...labelsUnder(runtime.policy, head), ...metadata.labels };
        const ownerReferences = head && [controllerReferenceTo(heads.kind, head)];
        const manifest = { ...content, apiVersion, kind, metadata: { ...metadata, labels, ownerReferences } };
        // With the name as its content, making one member under ever new names counts as a runaway.
        const id = { target: `create ${fingerprint(content)}`, content: metadata.name, mayRunAway: true };
        const write = { ...id, cache: members, name: { ...name, name: metadata.name }, verb: 'create' };
        return pass.write(write, () => members.create(name.namespace, manifest)).catch(asRejection);
      },
      delete: (member) => pass.delete(members, member).catch(asRejection),
      patchMetadata: (kind, object, change) =>
        pass.patchMetadata(cacheOf(kind), object, change).catch(asRejection),
      report: (kind, object, { status, conditions }) => {
        const cache = cacheOf(kind);
        if (cache !== heads) return pass.report(cache, object, status, conditions).catch(asRejection);
        // The toolkit itself sets Stalled on the head after a TerminalError, so it also has to clear it.
        const findings = conditions.some(({ type }) => type === STALLED)
          ? conditions
          : [...conditions, NOT_STALLED];
        // A later write of this pass may fail as it did last time, and Ready would then flap at every retry.
        const failure =
          findings.some(({ type, holds }) => type === READY && holds) &&
          controller.failures.shownFor(pass.key);
        notes.heldBack = failure ? (current) => pass.report(heads, current, status, findings) : undefined;
        return pass
          .report(heads, object, status, failure ? withReady(findings, failure) : findings)
          .catch(asRejection);
      },
      event: (kind, object, occurrence) => runtime.events.record(kind, object, occurrence),
    };
  }

  function cacheOf(kind: Kind): Cache {
    const cache = cacheFor(kind, [heads, members]);
    if (!cache) throw undeclared(kind, 'members');
    return cache;
  }

  return controller;
}

function isReported({
  status,
}: KubeObject & { readonly status?: { readonly conditions?: unknown } }): boolean {
  return status?.conditions !== undefined;
}

function asRejection(error: unknown): never {
  throw isRejection(error) ? new WriteRejected(error.message) : error;
}
