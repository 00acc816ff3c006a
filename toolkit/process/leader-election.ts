// Elects one writer through a Lease. Only this process's monotonic clock is trusted: a Lease has run out
// when it has not changed for its whole duration, whatever time is written in it.
import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import type { HighWaterMarks } from '../cache/caches.js';
import type { Client, Term } from '../client/client.js';
import { SetupError, hasCode, isRejection, messageOf } from '../client/errors.js';
import { scaled } from '../define/time-scale.js';
import type { Logger } from '../telemetry/logger.js';
import type { KubeObject, ObjectName, Resource } from '../kinds/resource.js';

interface LeaseSpec {
  readonly holderIdentity?: string;
  readonly leaseDurationSeconds?: number;
  readonly acquireTime?: string;
  readonly renewTime?: string;
  readonly leaseTransitions?: number;
}

export interface Lease extends KubeObject {
  readonly spec?: LeaseSpec;
}

/** One that is undefined is removed. */
export type Annotations = Readonly<Record<string, string | undefined>>;

const Note = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ renewTime: v.string(), marks: v.record(v.string(), v.pipe(v.string(), v.regex(/^\d*$/))) }),
);

export const LEASES: Resource<Lease> = {
  apiVersion: 'coordination.k8s.io/v1',
  kind: 'Lease',
  plural: 'leases',
};

const LEASE_SECONDS = Math.ceil(scaled(15));
/** A leader writes for this long after it sent its last renewal. The rest of the Lease is a safety margin. */
const WRITE_WINDOW_MS = scaled(10_000);
const RENEW_EVERY_MS = scaled(2000);
const STANDBY_POLL_MS = scaled(500);

/** Short enough for a second try within the write window. */
export const LEASE_REQUEST_TIMEOUT_MS = 3000;

/** By this long before its Lease runs out, a holder has stopped writing and the server has finished its writes. */
const QUIET_BEFORE_EXPIRY_MS = scaled(4000);

/** The annotations of an object cannot exceed 256 KiB, and the answers to `explain` need room too. */
const MAX_NOTE_LENGTH = 150_000;

/** What the other replicas may have written. */
export interface Predecessor {
  /** They have written nothing since, by `performance.now()`. */
  readonly wroteUntil: number;
  /** Left by a leader that finished its work and gave the Lease up. */
  readonly marks?: HighWaterMarks;
}

export interface Candidate {
  readonly lease: ObjectName;
  readonly labels: Readonly<Record<string, string>> | undefined;
  /** Gives the annotations that the Lease is to have after a renewal. */
  readonly annotate: (annotations: Annotations) => Annotations;
  /** Whether this replica could work if it won. Until then it leaves the Lease to one that can. */
  readonly isEligible: () => boolean;
  /** Called before this replica leads, and as soon as it is known that the last leader has stopped. */
  readonly onQuiet: (predecessor: Predecessor) => void;
  readonly onChange: (leading: boolean) => void;
}

export class LeaderElection {
  /** Set while RBAC refuses this replica the Lease. */
  refusal: string | undefined;

  private readonly identity = `${hostname()}_${randomUUID()}`;
  private readonly lease: ObjectName;
  private readonly noteAnnotation: string;
  private pause = new AbortController();
  private stopped = false;
  private campaign: Promise<void> | undefined;
  private seen: { readonly lease: Lease | undefined; readonly at: number } | undefined;
  private announcedQuiet: number | undefined;
  /** Whether we have asked for the Lease since last seeing it as another's. A restored etcd can name us too. */
  private hasClaimed = false;
  private writeUntil = 0;
  private expiry: NodeJS.Timeout | undefined;
  private leading = false;
  private endOfTerm = new AbortController();
  private lastProblem: string | undefined;

  constructor(
    private readonly client: Client,
    private readonly candidate: Candidate,
    private readonly log: Logger,
  ) {
    this.lease = candidate.lease;
    this.noteAnnotation = `${this.lease.name}/handover`;
  }

  /** Read from the clock before each write, so it is right even in a process that was frozen. */
  writeWindowMs(): number {
    return this.leading ? this.writeUntil - performance.now() : 0;
  }

  get term(): Term {
    return { remainingMs: this.writeWindowMs(), signal: this.endOfTerm.signal };
  }

  /** Resolves after the first attempt, and goes on campaigning. */
  async start(): Promise<void> {
    await this.attempt().catch((error: unknown) => {
      if (hasCode(error, 403)) throw new SetupError(`${this.describe(error)}. Grant that permission.`);
      this.report(error);
    });
    this.campaign = this.keepTrying();
  }

  /** Tries now instead of at the next poll, for a replica that has just become eligible. */
  hurry(): void {
    this.pause.abort();
  }

  /**
   * Ends the campaign and frees the Lease, so that a standby need not wait for it to run out.
   *
   * @param marks what this replica has seen and written. With them, the next need not list again.
   */
  async stop(marks?: HighWaterMarks): Promise<void> {
    this.stopped = true;
    this.pause.abort();
    await this.campaign;
    this.setLeading(false);
    if (!this.isOurs(this.seen?.lease)) return;
    try {
      const lease = await this.client.get(LEASES, this.lease);
      if (!lease || !this.isOurs(lease)) return;
      const note = JSON.stringify({ renewTime: lease.spec?.renewTime, marks });
      const spec = { ...lease.spec, holderIdentity: '' };
      await this.client.replace(
        LEASES,
        this.rewritten(lease, spec, note.length < MAX_NOTE_LENGTH ? note : undefined),
      );
    } catch (error) {
      this.report(error);
    }
  }

  private async keepTrying(): Promise<void> {
    while (!this.stopped) {
      const pauseMs = this.leading || this.lastProblem ? RENEW_EVERY_MS : STANDBY_POLL_MS;
      await sleep(pauseMs, undefined, { signal: this.pause.signal }).catch(() => undefined);
      if (this.stopped) return;
      this.pause = new AbortController();
      await this.attempt().catch((error: unknown) => this.report(error));
    }
  }

  private async attempt(): Promise<void> {
    try {
      const held = await this.claim();
      // Having let the window close, we must start afresh even if nobody took over.
      if (this.writeWindowMs() <= 0) this.setLeading(false);
      if (held !== undefined) this.extendWindow(held + WRITE_WINDOW_MS);
      this.setLeading(held !== undefined && performance.now() < this.writeUntil);
      this.lastProblem = this.refusal = undefined;
    } finally {
      if (this.writeWindowMs() <= 0) this.setLeading(false);
    }
  }

  /** Controllers must hear of the end at once, and not when a slow renewal fails: they also write outside the cluster. */
  private extendWindow(until: number): void {
    this.writeUntil = until;
    clearTimeout(this.expiry);
    this.expiry = setTimeout(() => this.setLeading(false), until - performance.now());
  }

  /** Takes or renews the Lease if it may, and resolves to the time just before it did. */
  private async claim(): Promise<number | undefined> {
    const current = await this.client.get(LEASES, this.lease);
    // A Lease that was deleted under its holder still has to run out, since the holder may be writing.
    const latest = current ?? this.seen?.lease;
    // Only a holder changes the spec. An annotation by anybody else must not keep a dead one in office.
    if (!this.seen || !isDeepStrictEqual(this.seen.lease?.spec, latest?.spec))
      this.seen = { lease: latest, at: performance.now() };
    this.hasClaimed &&= this.isOurs(latest);
    const mayTake = this.hasClaimed || (this.isVacant(latest, this.seen.at) && this.candidate.isEligible());
    if (!mayTake || this.stopped) return undefined;

    this.hasClaimed = true;
    const sentAt = performance.now();
    const spec = this.claimedSpec(current);
    const { apiVersion, kind } = LEASES;
    const metadata = {
      ...this.lease,
      labels: this.candidate.labels,
      annotations: this.candidate.annotate({}),
    };
    const lease = current
      ? await this.renew(current, spec)
      : await this.client.create(LEASES, this.lease.namespace, { apiVersion, kind, metadata, spec });
    this.seen = { lease, at: performance.now() };
    return sentAt;
  }

  /** No answer to a question is worth the Lease, so one that the server refuses is left out. */
  private async renew(current: Lease, spec: LeaseSpec): Promise<Lease> {
    const plain = this.rewritten(current, spec, undefined);
    const annotations = this.candidate.annotate(plain.metadata.annotations ?? {}) as Record<string, string>;
    try {
      return await this.client.replace(LEASES, { ...plain, metadata: { ...plain.metadata, annotations } });
    } catch (error) {
      if (!isRejection(error) || isDeepStrictEqual(annotations, plain.metadata.annotations)) throw error;
      return this.client.replace(LEASES, plain);
    }
  }

  /** @param since when this process first saw the Lease as it is now */
  private isVacant(lease: Lease | undefined, since: number): boolean {
    const { holderIdentity, leaseDurationSeconds = LEASE_SECONDS, renewTime } = lease?.spec ?? {};
    if (!holderIdentity) {
      // A release that knows nothing of the note leaves an earlier one in place, which `renewTime` gives away.
      const note = v.safeParse(Note, lease?.metadata.annotations?.[this.noteAnnotation]);
      const marks = note.success && note.output.renewTime === renewTime ? note.output.marks : undefined;
      this.onQuiet({ wroteUntil: since, marks });
      return true;
    }
    const expiry = since + leaseDurationSeconds * 1000;
    const wroteUntil = Math.max(since, expiry - QUIET_BEFORE_EXPIRY_MS);
    if (performance.now() >= wroteUntil) this.onQuiet({ wroteUntil });
    return performance.now() >= expiry;
  }

  private onQuiet(predecessor: Predecessor): void {
    if (predecessor.wroteUntil !== this.announcedQuiet) this.candidate.onQuiet(predecessor);
    this.announcedQuiet = predecessor.wroteUntil;
  }

  private rewritten(lease: Lease, spec: LeaseSpec, note: string | undefined): Lease {
    const { metadata } = lease;
    const labels = { ...metadata.labels, ...this.candidate.labels };
    const annotations = { ...metadata.annotations, [this.noteAnnotation]: note } as Record<string, string>;
    return { ...lease, metadata: { ...metadata, labels, annotations }, spec };
  }

  private claimedSpec(current: Lease | undefined): LeaseSpec {
    // The API insists on microseconds.
    const now = new Date().toISOString().replace('Z', '000Z');
    if (current && this.isOurs(current)) return { ...current.spec, renewTime: now };
    return {
      holderIdentity: this.identity,
      leaseDurationSeconds: LEASE_SECONDS,
      acquireTime: now,
      renewTime: now,
      leaseTransitions: current ? (current.spec?.leaseTransitions ?? 0) + 1 : 0,
    };
  }

  private isOurs(lease: Lease | undefined): boolean {
    return lease?.spec?.holderIdentity === this.identity;
  }

  private setLeading(leading: boolean): void {
    if (leading === this.leading) return;
    this.leading = leading;
    if (leading) setMaxListeners(0, (this.endOfTerm = new AbortController()).signal);
    else this.endOfTerm.abort();
    this.log.info({ identity: this.identity }, leading ? 'Became the leader' : 'No longer the leader');
    this.candidate.onChange(leading);
  }

  private report(error: unknown): void {
    // A conflict only means that another replica was quicker.
    if (hasCode(error, 409)) return;
    const problem = this.describe(error);
    if (hasCode(error, 403)) this.refusal = `${problem}. Grant that permission.`;
    if (problem !== this.lastProblem) this.log.warn(problem);
    this.lastProblem = problem;
  }

  private describe(error: unknown): string {
    return `Cannot claim the Lease ${this.lease.namespace}/${this.lease.name}: ${messageOf(error)}`;
  }
}
