// The context that `defineController`'s functions are handed. Its methods work when taken off it, too.
import { withOptions } from '../../children/options.js';
import type { Context, Logger, Reference } from '../../define/context.js';
import { TerminalError, undeclared } from '../../define/errors.js';
import type { Generation } from '../../define/generation.js';
import { notReady } from '../../define/readiness.js';
import { kinds } from '../../kinds/built-in.js';
import type { Kind } from '../../kinds/kind.js';
import { REDACTED } from '../../telemetry/secrets.js';
import { isOf, resolve } from '../reading.js';
import type { UserCode } from '../user-code.js';
import type { Children } from './children.js';
import { generationOfText } from './generated.js';
import type { Memory } from './memory.js';
import type { Patches } from './patches.js';
import type { Scope } from './scope.js';

type AnyContext = Context<Kind, Kind, Kind, never, string, Kind, Kind, Kind>;

const MAX_REMEMBERED_LENGTH = 1024;

export class ObjectContext implements AnyContext {
  readonly labels: AnyContext['labels'];
  readonly isPlan: boolean;

  constructor(
    private readonly scope: Scope,
    private readonly children: Children,
    private readonly patches: Patches,
    private readonly memory: Memory,
    private readonly code: UserCode,
  ) {
    this.labels = scope.marks.labelsFor(scope.object);
    this.isPlan = code.isPlan;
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

  readonly apply: AnyContext['apply'] = (listing, options = {}) =>
    this.code.write('apply', () => this.children.apply(listing, options));

  readonly child = withOptions as AnyContext['child'];

  readonly delete: AnyContext['delete'] = (object) =>
    this.code.write('delete', () => this.children.delete(this.code.originalOf(object)));

  readonly isInstalled: AnyContext['isInstalled'] = (kind) => {
    const { owns, reading, observes, patchables, pass } = this.scope;
    const views = [...owns, ...reading.views, ...observes, ...patchables.map(({ view }) => view)].filter(
      isOf(kind),
    );
    if (views.length === 0) throw undeclared(kind, 'owns" or "reads');
    return views.every((view) => pass.host.cluster.isInstalled(view));
  };

  readonly list: AnyContext['list'] = (kind) =>
    this.children.list(kind).map((child) => this.code.copy(child));

  readonly get: AnyContext['get'] = (kind, reference) =>
    this.code.read(async () =>
      this.code.copy(await this.scope.reading.get(this.scope.pass, kind, reference)),
    );

  readonly select: AnyContext['select'] = (kind, selector) =>
    this.code.read(async () => {
      const found = await this.scope.reading.select(this.scope.pass, kind, selector);
      return found.map((object) => this.code.copy(object));
    });

  readonly patch: AnyContext['patch'] = (listing) =>
    this.code.write('patch', () => this.patches.apply(listing));

  readonly generated = ((secret: Reference, what: string | Generation<string>, generate: () => string) =>
    this.code.write('generated', async () => {
      const name = resolve(this.scope.pass, kinds.Secret, secret);
      if (typeof what !== 'string') return this.children.generated(name, what);
      const { current } = await this.children.generated(name, generationOfText(what, generate));
      return String(current[what]);
    })) as AnyContext['generated'];

  readonly remember: AnyContext['remember'] = (key, value) =>
    this.code.write('remember', async () => {
      this.checkKey(key);
      this.checkValue(key, value);
      await this.memory.update(this.scope.marks.rememberedAnnotation, { [key]: value });
      return value;
    });

  readonly recall: AnyContext['recall'] = (key) => {
    this.checkKey(key);
    return this.memory.read(this.scope.marks.rememberedAnnotation)[key];
  };

  readonly event: AnyContext['event'] = (occurrence) =>
    this.scope.pass.event(this.scope.kind, this.scope.object, occurrence);

  readonly notReady: AnyContext['notReady'] = (reason, message) => ({ ready: notReady(reason, message) });

  private checkKey(key: string): void {
    if (this.scope.remembers.includes(key)) return;
    throw new TerminalError(
      'UndeclaredKey',
      `The controller uses the key ${key}. Add it to its "remembers".`,
    );
  }

  private checkValue(key: string, value: unknown): void {
    if (value === undefined) return;
    if (typeof value !== 'string' || value.length > MAX_REMEMBERED_LENGTH) {
      throw new Error(
        `Cannot remember ${key}. Give a string of at most ${MAX_REMEMBERED_LENGTH} characters, and keep more in a ConfigMap.`,
      );
    }
    if (value !== REDACTED && this.scope.pass.mask(value) === REDACTED)
      throw new Error(
        `Cannot remember ${key}, since an annotation would show this secret. Keep it in a Secret.`,
      );
  }
}
