// How `explain` reaches a running operator. It puts its question in an annotation of the Lease, and the leader puts
// the answer in its place with the next renewal. That takes no port, no request and no right that it did not have.
import * as v from 'valibot';
import type { Controller } from '../controller/controller.js';
import { type Explanation, explanationOf } from '../controller/explanation.js';
import { resourceOf } from '../kinds/kind.js';
import { messageOf } from '../telemetry/loggable.js';
import type { Annotations } from './leader-election.js';

/** On the Lease of every operator that answers. */
export const SERVES = 'explain.cdk8s-tictactoe/serves';

/** Each asker adds a word of its own to this. */
export const QUESTION_PREFIX = 'explain.cdk8s-tictactoe/q-';

export interface Serves {
  /** The kinds that it reconciles, such as `widgets.example.com`. */
  readonly resources: readonly string[];
  /** Empty for all of them. */
  readonly namespaces: readonly string[];
}

const QuestionSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ resource: v.string(), namespace: v.string(), name: v.string() }),
);

export type Question = v.InferOutput<typeof QuestionSchema>;

export type Answer = { readonly explanations: readonly Explanation[] } | { readonly error: string };

/** Long enough for a slow asker to fetch it. */
const ANSWER_LASTS_MS = 3000;

/** All the answers together. The annotations of an object cannot exceed 256 KiB. */
const MAX_BYTES = 100_000;

export class Questions {
  private readonly serves: string;
  private answeredAt = new Map<string, number>();

  constructor(
    private readonly controllers: readonly Controller[],
    namespaces: readonly string[],
  ) {
    const reconciled = controllers.flatMap(({ watched }) =>
      watched.filter(({ isReconciled }) => isReconciled),
    );
    const resources = [...new Set(reconciled.map(({ view }) => resourceOf(view.kind)))];
    this.serves = JSON.stringify({ resources, namespaces } satisfies Serves);
  }

  /** The annotations with each question answered, and without the answers that have had their time. */
  answer(annotations: Annotations): Annotations {
    const [now, earlier] = [performance.now(), this.answeredAt];
    const next: Record<string, string | undefined> = { ...annotations, [SERVES]: this.serves };
    let room = MAX_BYTES;
    this.answeredAt = new Map();
    for (const [key, text = ''] of Object.entries(annotations)) {
      if (!key.startsWith(QUESTION_PREFIX)) continue;
      const { success, output } = v.safeParse(QuestionSchema, text);
      const at = success ? now : (earlier.get(key) ?? -Infinity);
      const answer = now - at > ANSWER_LASTS_MS ? undefined : success ? this.answerTo(output) : text;
      room -= Buffer.byteLength(answer ?? '');
      // One that does not fit is answered at a later renewal.
      next[key] = success && room < 0 ? text : answer;
      this.answeredAt.set(key, at);
    }
    return next;
  }

  private answerTo({ resource, ...name }: Question): string {
    try {
      const explanations = this.controllers.flatMap((each) => explanationOf(each, resource, name) ?? []);
      for (let passes = 10; passes > 0; passes--) {
        const shortened = explanations.map((each) => ({ ...each, passes: each.passes.slice(-passes) }));
        const text = JSON.stringify({ explanations: shortened } satisfies Answer);
        if (Buffer.byteLength(text) <= MAX_BYTES / 2) return text;
      }
      throw new Error('The answer is too long for an annotation.');
    } catch (error) {
      return JSON.stringify({ error: messageOf(error) } satisfies Answer);
    }
  }
}
