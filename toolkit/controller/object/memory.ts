// Small values that have to survive a crash, kept in annotations of the owner. Unlike its status, those come back
// with a backup, and unlike a child they last until its finalizer has run.
import * as v from 'valibot';
import { StaleView, isRejection } from '../../client/errors.js';
import { TerminalError } from '../../define/errors.js';
import { type KubeObject, keyOf } from '../../kinds/resource.js';
import type { Scope } from './scope.js';

export type Entries = Readonly<Record<string, string | undefined>>;

/** `of` names the owner, since people copy annotations along with a manifest. */
const StoredSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ of: v.string(), values: v.record(v.string(), v.string()) }),
);

/** A value may be an id that no later pass could get again, so a conflict or a lost reply does not end the try. */
const MAX_ATTEMPTS = 5;

/** Undefined if somebody has spoilt the annotation. */
export function entriesIn({ metadata }: KubeObject, annotation: string): Entries | undefined {
  const text = metadata.annotations?.[annotation];
  if (text === undefined) return {};
  const { success, output } = v.safeParse(StoredSchema, text);
  if (!success) return undefined;
  return output.of === keyOf(metadata) ? output.values : {};
}

export class Memory {
  private owner: KubeObject;
  private lastUpdate: Promise<unknown> | undefined;

  constructor(private readonly scope: Scope) {
    this.owner = scope.object;
  }

  read(annotation: string): Entries {
    const entries = entriesIn(this.owner, annotation);
    if (entries) return entries;
    throw new TerminalError(
      'InvalidAnnotation',
      `The annotation ${annotation} is not as the operator wrote it. Undo the edit, or remove it to have its values forgotten.`,
    );
  }

  /** Stores these entries beside the others. One that is undefined is removed. */
  update(annotation: string, changes: Entries): Promise<void> {
    const store = (): Promise<void> => this.store(annotation, changes);
    return (this.lastUpdate = this.lastUpdate?.then(store, store) ?? store());
  }

  private async store(annotation: string, changes: Entries): Promise<void> {
    const { pass } = this.scope;
    const { cluster, heads: view } = pass.host;
    const before = this.read(annotation);
    if (Object.entries(changes).every(([key, value]) => before[key] === value)) return;
    const { metadata: name } = this.owner;
    const values = { ...before, ...changes };
    const isEmpty = Object.values(values).every((value) => value === undefined);
    const text = isEmpty ? undefined : JSON.stringify({ of: keyOf(name), values });
    const body = { metadata: { annotations: { [annotation]: text ?? null } } };
    const purpose = { action: 'update', field: 'metadata.annotations', content: body };

    for (let attempt = 1; ; attempt++) {
      try {
        const write = { verb: 'patch', view, name, seen: this.owner, body } as const;
        this.owner = (await pass.write(write, purpose)) as KubeObject;
        return;
      } catch (error) {
        if (isRejection(error) || attempt === MAX_ATTEMPTS) throw error;
        const live = await cluster.fetch(view, name);
        const stored = live?.metadata.annotations?.[annotation];
        if (live?.metadata.uid !== name.uid || (stored !== text && stored !== name.annotations?.[annotation]))
          throw new StaleView(`The annotation ${annotation} has changed since the controller read it.`);
        this.owner = live;
        if (stored === text) return;
      }
    }
  }
}
