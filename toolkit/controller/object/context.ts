// The context that `defineController`'s functions are handed. Its methods work when taken off it, too.
import type { View } from '../../cache/cluster.js';
import type { Context, Logger, Reference } from '../../define/context.js';
import { TerminalError, undeclared } from '../../define/errors.js';
import { notReady } from '../../define/readiness.js';
import { kinds } from '../../kinds/built-in.js';
import type { Kind } from '../../kinds/kind.js';
import type { ObjectName } from '../../kinds/resource.js';
import type { UserCode } from '../user-code.js';
import type { Children } from './children.js';
import { type Scope, isOf } from './scope.js';

type AnyContext = Context<Kind, Kind, Kind, never>;

export class ObjectContext implements AnyContext {
  readonly labels: AnyContext['labels'];

  constructor(
    private readonly scope: Scope,
    private readonly children: Children,
    private readonly code: UserCode,
  ) {
    this.labels = scope.marks.labelsFor(scope.object);
  }

  get settings(): never {
    return this.code.settings;
  }

  get log(): Logger {
    return this.code.log;
  }

  get signal(): AbortSignal {
    return this.code.signal;
  }

  readonly apply: AnyContext['apply'] = (listing, { prune = true } = {}) =>
    this.code.write('apply', () => this.children.apply(listing, prune));

  readonly list: AnyContext['list'] = (kind) =>
    this.children.list(kind).map((child) => this.code.copy(child));

  readonly get: AnyContext['get'] = (kind, reference) =>
    this.code.read(async () => {
      const name = this.resolve(kind, reference);
      return this.code.copy(await this.scope.pass.get(this.viewFor(kind, name), name));
    });

  readonly generated: AnyContext['generated'] = (secret, key, generate) =>
    this.code.write('generated', async () =>
      this.children.generated(this.resolve(kinds.Secret, secret), key, generate),
    );

  readonly event: AnyContext['event'] = (occurrence) =>
    this.scope.pass.event(this.scope.kind, this.scope.object, occurrence);

  readonly notReady: AnyContext['notReady'] = (reason, message) => ({ ready: notReady(reason, message) });

  private resolve(kind: Kind, reference: Reference): ObjectName {
    const { name, namespace = this.scope.object.metadata.namespace } =
      typeof reference === 'string' ? { name: reference, namespace: undefined } : reference;
    if (kind.scope === 'Cluster') return { name, namespace: '' };
    if (namespace) return { name, namespace };
    throw new TerminalError('NamespaceMissing', `Say which namespace the ${kind.kind} ${name} is in.`);
  }

  private viewFor(kind: Kind, { name }: ObjectName): View {
    const views = this.scope.reads.filter(isOf(kind));
    if (views.length === 0) throw undeclared(kind, 'reads');
    const view = views.find(({ onlyName = name }) => onlyName === name);
    if (view) return view;
    throw new Error(
      `The controller may not read the ${kind.kind} ${JSON.stringify(name)}. Add it to the names under "reads".`,
    );
  }
}
