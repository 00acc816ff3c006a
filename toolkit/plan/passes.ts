// Runs passes until no object wants another, and keeps what each has left behind.
import { AsyncLocalStorage } from 'node:async_hooks';
import { subscribe } from 'node:diagnostics_channel';
import pLimit from 'p-limit';
import { StaleView } from '../client/errors.js';
import type { Controller } from '../controller/controller.js';
import { type PassRecord, stateAfter } from '../controller/record.js';
import { type Key, namespaceOf } from '../kinds/resource.js';
import { entryId } from '../simulation/memory-server.js';
import type { ManualQueue, Rehearsal } from '../simulation/rehearsal.js';
import { REFUSALS_CHANNEL } from './protocol.js';

/** One key of one controller, over all its passes. */
export interface Subject {
  readonly controller: Controller;
  readonly key: Key;
  /** How the last pass ended. */
  ending?: PassRecord['ending'];
  /** Why what it would go on to do cannot be known. */
  unknown?: string;
  /** Whether any further pass would only repeat an outside call. */
  isBlocked?: boolean;
  /** Whether its last pass has written more than a status. */
  hasWritten?: boolean;
  hasEverWritten?: boolean;
}

/** Who has written to an object. */
export interface Authorship {
  readonly subject: Subject;
  /** Each hides the Secrets' values that one pass has seen. */
  readonly masks: Set<(text: string) => string>;
  why?: string;
}

/** A chain of objects that wake each other takes one round for each link. */
const MAX_ROUNDS = 20;

/** A pass that has written something and asks for another this soon is not finished. */
const SOON_MS = 10_000;

export class Passes {
  readonly subjects = new Map<string, Subject>();
  /** By `entryId`. */
  readonly authors = new Map<string, Authorship>();

  private readonly running = new AsyncLocalStorage<Subject>();

  /** @param onStray hears of a refusal that belongs to no pass */
  constructor(onStray: (what: string) => void) {
    subscribe(REFUSALS_CHANNEL, (what) => {
      const subject = this.running.getStore();
      if (!subject) return onStray(what as string);
      if (!subject.isBlocked)
        subject.unknown = `Its controller tried to ${what as string}. Skip such calls while ctx.isPlan is true.`;
      subject.isBlocked = true;
    });
  }

  /** What a controller writes after a call that was refused says nothing about what it would really do. */
  readonly checkWrite = (): void => {
    if (this.running.getStore()?.isBlocked) throw new StaleView('The pass cannot be planned any further.');
  };

  readonly noteUnknown = (why: string): void => {
    const subject = this.running.getStore();
    if (subject) subject.unknown ??= why;
  };

  readonly onPass = ({ writes, ending }: PassRecord, mask: (text: string) => string): void => {
    const subject = this.running.getStore() as Subject;
    const { failure, children, requeueMs } = ending;
    const masked = <T extends { message: string }>(said: T): T => ({ ...said, message: mask(said.message) });
    subject.ending = {
      requeueMs,
      failure: failure && { ...masked(failure), readiness: masked(failure.readiness) },
      children: children && {
        ...children,
        ready: masked(children.ready),
        refusal: children.refusal && {
          ...masked(children.refusal),
          readiness: masked(children.refusal.readiness),
        },
      },
    };
    const made = writes.filter(stateAfter);
    subject.hasEverWritten ||= made.length > 0;
    subject.hasWritten = made.some(({ write }) => write.verb !== 'status');
    for (const { write, purpose } of made) {
      const id = entryId({ kind: write.view.kind, name: write.name });
      const authorship = this.authors.get(id) ?? { subject, masks: new Set() };
      authorship.masks.add(mask);
      authorship.why ??= purpose.why;
      this.authors.set(id, authorship);
    }
  };

  /** @param namespace the objects of any other get no pass */
  async runAll(
    { controllers }: Rehearsal,
    { namespace, concurrency }: { namespace?: string; concurrency: number },
    onProgress: (done: number, total: number) => void,
  ): Promise<void> {
    const limit = pLimit(concurrency);
    const isInScope = (key: Key): boolean => !namespace || [namespace, ''].includes(namespaceOf(key));
    let [done, total] = [0, 0];
    for (const { controller } of controllers) controller.start();
    for (let round = 0; ; round++) {
      const due = controllers
        .flatMap(({ controller, queue }) =>
          [...queue.due]
            .filter(isInScope)
            .map((key) => ({ queue, subject: this.subjectOf(controller, key) })),
        )
        .filter(({ subject }) => !subject.isBlocked);
      if (due.length === 0 || round === MAX_ROUNDS) {
        for (const { subject } of due) {
          const cause = subject.ending?.failure?.message ?? 'Look for a value that differs in every pass.';
          subject.unknown ??= `It has not come to rest after ${MAX_ROUNDS} passes. ${cause}`;
        }
        return;
      }
      total += due.length;
      const run = async ({ queue, subject }: (typeof due)[number]): Promise<void> => {
        await this.run(queue, subject);
        onProgress(++done, total);
      };
      await Promise.all(due.map((each) => limit(run, each)));
    }
  }

  private subjectOf(controller: Controller, key: Key): Subject {
    const id = `${controller.name} ${key}`;
    const subject = this.subjects.get(id) ?? { controller, key };
    this.subjects.set(id, subject);
    return subject;
  }

  private async run(queue: ManualQueue, subject: Subject): Promise<void> {
    const { key } = subject;
    queue.due.delete(key);
    queue.later.delete(key);
    await this.running.run(subject, () => queue.work(key));
    const isSoon = (queue.later.get(key) ?? Infinity) <= SOON_MS;
    if (isSoon && (subject.hasWritten || subject.ending?.failure?.type === 'stale')) queue.add(key);
  }
}
