// After an upgrade the leader rewrites all that still names an older version, so that a later release can drop it.
// It keeps no record of how far it has got. Each step is safe to repeat, and what is left shows in the cluster.
import { setTimeout as sleep } from 'node:timers/promises';
import { writersOf } from '../cache/managed-fields.js';
import { at } from '../children/child.js';
import { backoffMs } from '../client/backoff.js';
import type { Selection } from '../client/client.js';
import { hasCode, messageOf } from '../client/errors.js';
import {
  type Controller,
  type GroupOptions,
  type ObjectOptions,
  identityOf,
  isAdmission,
  namedKindsOf,
  optionsOf,
} from '../define/controller.js';
import { versionedKindsOf } from '../define/extensions.js';
import { scaled } from '../define/time-scale.js';
import type { Fields } from '../kinds/json.js';
import { type Kind, distinctKinds, idOf, resourceOf } from '../kinds/kind.js';
import { CRDS, type KubeObject, MANAGED_BY, type OwnerReference, keyOf } from '../kinds/resource.js';
import { olderVersionsOf, versionOf } from '../kinds/versions.js';
import type { Extension, ExtensionHost } from '../process/extension.js';
import type { Versioned } from './convert.js';
import { inCurrentVersion } from './ownership.js';

const WRITES_PER_SECOND = 20;
const REPORT_EVERY_MS = 10_000;

/** A restored backup brings old references back. */
const AGAIN_MS = 3_600_000;
const RETRY_MS = { first: 500, most: 60_000 };

/** Each of several API servers has to learn of a new storage version, or it would store the old one again. */
const SETTLE_MS = scaled(2000);

/** One object that has to be written. */
interface Chore {
  readonly kind: Kind;
  readonly seen: KubeObject;
  readonly write: (latest: KubeObject) => Promise<unknown>;
}

export function createExtension(host: ExtensionHost): Extension {
  const named = host.controllers.flatMap(namedKindsOf).filter((kind) => olderVersionsOf(kind).length > 0);
  const migrations = distinctKinds(named).map((kind) => new Migration(kind, host));
  host.metrics.gaugeOnScrape(
    'operator_migration_pending_objects',
    'Objects that still have to be rewritten for the current version.',
    ['resource'],
    () => migrations.map(({ kind, pending }) => [[resourceOf(kind)], pending]),
  );
  host.metrics.gaugeOnScrape(
    'operator_version_removable',
    '1 once a release can drop this version.',
    ['resource', 'version'],
    () =>
      migrations.flatMap(({ kind, removable }) =>
        olderVersionsOf(kind).map(
          (older) =>
            [[resourceOf(kind), versionOf(older.kind)], Number(removable.includes(older.kind))] as const,
        ),
      ),
  );
  return { lead: (signal) => migrations.forEach((each) => void each.run(signal)) };
}

class Migration {
  /** A leader that has not looked yet counts one. */
  pending = 0;
  removable: readonly Kind[] = [];

  /** Whether the CRD is this operator's to keep. Otherwise only its own children are. */
  private readonly isOurs: boolean;
  private readonly resource: string;

  constructor(
    readonly kind: Kind,
    private readonly host: ExtensionHost,
  ) {
    this.isOurs = versionedKindsOf(host.operator, host.controllers).some((each) => idOf(each) === idOf(kind));
    this.resource = resourceOf(kind);
  }

  async run(signal: AbortSignal): Promise<void> {
    let problem: string | undefined;
    this.pending = 1;
    for (let failures = 0; !signal.aborted;) {
      try {
        await this.migrate(signal);
        [failures, problem] = [0, undefined];
      } catch (error) {
        const news = `Cannot finish moving ${this.resource} to ${versionOf(this.kind)}, and will try again: ${messageOf(error)}`;
        if (news !== problem && !signal.aborted) this.host.log.warn('%s', news);
        [failures, problem, this.pending] = [failures + 1, news, Math.max(1, this.pending)];
      }
      const delayMs = failures > 0 ? backoffMs(RETRY_MS.first, failures, undefined, RETRY_MS.most) : AGAIN_MS;
      await sleep(delayMs, undefined, { signal }).catch(() => undefined);
    }
    [this.pending, this.removable] = [0, []];
  }

  private async migrate(signal: AbortSignal): Promise<void> {
    const { client, log, flags } = this.host;
    const version = versionOf(this.kind);
    const crd = this.isOurs ? await this.currentCrd() : undefined;
    const isStoredElsewhere = !!crd && storedVersionsOf(crd).some((each) => each !== version);
    if (isStoredElsewhere) await sleep(SETTLE_MS, undefined, { signal });
    const chores = [
      ...(await this.childChores()),
      ...(crd ? await this.objectChores(isStoredElsewhere) : []),
    ];
    await this.doAll(chores, signal);

    if (crd && flags.namespace.length > 0) {
      if (isStoredElsewhere)
        log.warn(
          `The ${this.resource} in the served namespaces are stored as ${version}. This install cannot see any others, so it leaves status.storedVersions of the CRD to you.`,
        );
    } else if (crd) {
      if (isStoredElsewhere)
        await client.patch(
          CRDS,
          await this.currentCrd(),
          { status: { storedVersions: [version] } } as object,
          '/status',
        );
      if (isStoredElsewhere || this.removable.length === 0) this.report(crd);
    }
    this.pending = 0;
  }

  private report(crd: KubeObject): void {
    const served = at<Fields[]>(crd, ['spec', 'versions'])
      ?.filter((each) => each.served)
      .map(({ name }) => name);
    const older = olderVersionsOf(this.kind);
    this.removable = older
      .filter(({ kind, served: is }) => !is && !served?.includes(versionOf(kind)))
      .map(({ kind }) => kind);
    const advice = older.map(({ kind }) =>
      this.removable.includes(kind)
        ? `${versionOf(kind)} can be removed.`
        : `${versionOf(kind)} can be removed after a release that has it with served: false.`,
    );
    this.host.log.info(`All ${this.resource} are stored as ${versionOf(this.kind)}. ${advice.join(' ')}`);
  }

  /** Throws unless it stores the current version. */
  private async currentCrd(): Promise<KubeObject> {
    const crd = await this.host.client.get(CRDS, { namespace: '', name: this.resource });
    const storage = at<Fields[]>(crd, ['spec', 'versions'])?.find((each) => each.storage)?.name;
    if (crd && storage === versionOf(this.kind)) return crd;
    throw new Error('its CRD does not store that version. Apply the CRDs of this release.');
  }

  /** The garbage collector cannot follow a reference to a version that is not served, and then never deletes the child. */
  private async childChores(): Promise<Chore[]> {
    const { kind: owner, host } = this;
    const isOld = ({ apiVersion, kind }: OwnerReference): boolean =>
      kind === owner.kind &&
      apiVersion !== owner.apiVersion &&
      apiVersion.split('/')[0] === owner.apiVersion.split('/')[0];
    const chores: Chore[] = [];
    for (const controller of host.controllers.filter(
      (each) => idOf(each.kind) === idOf(owner) && !isAdmission(each),
    )) {
      const identity = identityOf(controller, host.operator.name);
      for (const [kind, labelSelector] of childKindsOf(controller, identity)) {
        const write = (latest: KubeObject): Promise<unknown> => {
          const ownerReferences = latest.metadata.ownerReferences?.map((each) =>
            isOld(each) ? { ...each, apiVersion: owner.apiVersion } : each,
          );
          return host.client.as(identity).patch(kind, latest, { metadata: { ownerReferences } });
        };
        const children = await this.list(
          kind,
          { labelSelector },
          (child) => !!child.metadata.ownerReferences?.some(isOld),
        ).catch(
          // A child's kind need not be installed.
          (error: unknown) => (hasCode(error, 404) ? [] : Promise.reject(error as Error)),
        );
        chores.push(...children.map((seen) => ({ kind, seen, write })));
      }
    }
    return chores;
  }

  private async objectChores(rewritesAll: boolean): Promise<Chore[]> {
    const { kind, host } = this;
    const served = [kind, ...olderVersionsOf(kind).flatMap((each) => (each.served ? each.kind : []))];
    const isOld = ({ apiVersion }: { apiVersion?: string }): boolean =>
      served.every((each) => each.apiVersion !== apiVersion);
    const write = (latest: KubeObject): Promise<unknown> => {
      // Any write stores the whole object anew. One to its status passes no rule or webhook that guards the spec.
      if (!writersOf(latest).some(isOld)) return host.client.patch(kind, latest, {}, '/status');
      const managedFields = inCurrentVersion(kind, latest as Versioned, isOld);
      return host.client.patch(kind, latest, { metadata: { managedFields } });
    };
    const objects = await this.list(kind, {}, (object) => rewritesAll || writersOf(object).some(isOld));
    return objects.map((seen) => ({ kind, seen, write }));
  }

  /** All at once, since a list that is read slowly expires. Only what a write needs is kept of each. */
  private async list(
    kind: Kind,
    selection: Selection,
    isWanted: (object: KubeObject) => boolean,
  ): Promise<KubeObject[]> {
    const { namespace: served } = this.host.flags;
    const found: KubeObject[] = [];
    for (const home of served.length > 0 && kind.scope === 'Namespaced' ? served : [undefined]) {
      for await (const { items } of this.host.client.list(kind, {
        ...selection,
        namespace: home,
        metadataOnly: true,
      })) {
        for (const {
          metadata: { name, namespace },
        } of items.filter(isWanted))
          found.push({ metadata: { name, namespace } } as KubeObject);
      }
    }
    return found;
  }

  /** One object that is refused holds up no other. Throws the first refusal at the end. */
  private async doAll(chores: readonly Chore[], signal: AbortSignal): Promise<void> {
    const { client, log } = this.host;
    let [reportedAt, refusal] = [-Infinity, undefined as Error | undefined];
    this.pending = chores.length + 1;
    for (const [index, { kind, seen, write }] of chores.entries()) {
      if (performance.now() - reportedAt > REPORT_EVERY_MS) {
        log.info(
          `Moving ${this.resource} to ${versionOf(this.kind)}: ${index} of ${chores.length} objects and children are done`,
        );
        reportedAt = performance.now();
      }
      const turn = sleep(1000 / WRITES_PER_SECOND);
      for (let attempt = 1; ; attempt++) {
        try {
          signal.throwIfAborted();
          const latest = await client.find(kind, seen.metadata);
          if (latest) await write(latest);
          this.pending--;
        } catch (error) {
          if (signal.aborted) throw error;
          if (hasCode(error, 404, 409) && attempt < 5) continue;
          refusal ??= new Error(
            `the ${kind.kind} ${keyOf(seen.metadata)} was not written. ${messageOf(error)}`,
          );
        }
        break;
      }
      await turn;
    }
    if (refusal) throw refusal;
  }
}

const storedVersionsOf = (crd: KubeObject): string[] => at<string[]>(crd, ['status', 'storedVersions']) ?? [];

/** Each with the selector of those that are ours. A group's members have no label of ours. */
function childKindsOf(controller: Controller, identity: string): [Kind, string | undefined][] {
  const { owns = [], members } = optionsOf(controller) as ObjectOptions & Partial<GroupOptions>;
  return members ? [[members, undefined]] : owns.map((kind) => [kind, `${MANAGED_BY}=${identity}`]);
}
