// Answers an AdmissionReview with one of an admission controller's functions.
import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import type { View } from '../cache/cluster.js';
import { type Query, matches } from '../cache/query.js';
import { isSecret } from '../children/child.js';
import { dataOf } from '../children/generated.js';
import { type Lookup, Reading } from '../controller/reading.js';
import { type AdmissionContext, type Webhook, admissionOf, timeoutOf } from '../define/admission.js';
import type { Controller } from '../define/controller.js';
import { problemWithObject, withDefaults } from '../kinds/declared.js';
import { type Fields, copyOf } from '../kinds/json.js';
import type { Kind } from '../kinds/kind.js';
import { selectorText } from '../kinds/label-selector.js';
import { type KubeObject, isTerminating, keyOf } from '../kinds/resource.js';
import type { ExtensionHost } from '../process/extension.js';
import { loggable, messageOf } from '../telemetry/loggable.js';
import { logException } from '../telemetry/logger.js';
import type { Secrets } from '../telemetry/secrets.js';
import { additionsTo } from './defaults.js';
import type { Route } from './server.js';

const Subject = v.nullish(v.looseObject({ metadata: v.looseObject({}) }));

const RequestSchema = v.pipe(
  v.object({
    operation: v.picklist(['CREATE', 'UPDATE', 'DELETE']),
    namespace: v.optional(v.string(), ''),
    userInfo: v.object({ username: v.optional(v.string(), ''), groups: v.optional(v.array(v.string()), []) }),
    object: Subject,
    oldObject: Subject,
  }),
  v.check(
    ({ operation, object, oldObject }) =>
      (operation === 'DELETE' || !!object) && (operation === 'CREATE' || !!oldObject),
  ),
);

type Request = v.InferOutput<typeof RequestSchema>;

export function admissionRoute(controller: Controller, webhook: Webhook, host: ExtensionHost): Route {
  const options = admissionOf(controller);
  const reading = new Reading(options, { open: (view) => view }, { watchReads: () => undefined });
  return {
    // An object and its old version have at most 3 MiB each.
    maxBytes: 8 * 2 ** 20,
    answer: (request) =>
      new Review(controller, host, reading, v.parse(RequestSchema, request)).answer(webhook),
  };
}

class Review implements Lookup {
  readonly key: string;

  private readonly object: KubeObject;
  private readonly secrets: Secrets;
  private readonly refusals: string[] = [];
  private readonly warnings: string[] = [];
  private readonly aborter = new AbortController();
  /** The reads that have not ended. A function that has not waited for one has decided nothing yet. */
  private reading = 0;

  constructor(
    private readonly controller: Controller,
    private readonly host: ExtensionHost,
    private readonly declared: Reading,
    private readonly request: Request,
  ) {
    this.object = this.typed(request.object ?? request.oldObject);
    this.key = keyOf(this.object.metadata);
    this.secrets = host.secrets.startFor(this.key);
    for (const each of [request.object, request.oldObject]) this.conceal(controller.kind, each);
  }

  async answer({ type }: Webhook): Promise<object> {
    if (isExempt(this.request)) return { allowed: true };
    const { name, kind } = this.controller;
    const mask = (text: string): string => this.secrets.mask(String(text));
    let patch: object[] = [];
    try {
      const returned = await this.inTime(this.call(type));
      if (this.reading > 0)
        throw new Error('It has returned before ctx.get or ctx.select did. Await every call.');
      if (type === 'Mutating')
        patch = additionsTo(this.request.object, returned && JSON.parse(JSON.stringify(returned)));
      else if (returned === false || typeof returned === 'string')
        throw new Error(
          'It returns a verdict, which counts for nothing. Call ctx.refuse, or return nothing.',
        );
    } catch (error) {
      // Defaults come before the schema is checked, and the API server says best what is wrong with the object.
      if (type === 'Mutating' && problemWithObject(kind, this.request.object ?? {}, { typesOnly: true }))
        return { allowed: true };
      logException(
        this.host.log.child({ controller: name, key: this.key }),
        'An admission function failed',
        error,
        mask,
      );
      const message = mask(`The check ${name} has failed, so nothing was changed: ${messageOf(error)}`);
      return { allowed: false, status: { code: 500, reason: 'InternalError', message } };
    }
    const warnings = this.warnings.map((warning) => mask(warning).replace(/\p{Cc}+/gu, ' '));
    if (this.refusals.length > 0)
      return {
        allowed: false,
        warnings,
        status: { code: 403, reason: 'Forbidden', message: this.refusals.map(mask).join(' ') },
      };
    const encoded = patch.length > 0 && {
      patchType: 'JSONPatch',
      patch: Buffer.from(JSON.stringify(patch)).toString('base64'),
    };
    return { allowed: true, warnings, ...encoded };
  }

  async get({ kind }: View, name: { namespace: string; name: string }): Promise<KubeObject | undefined> {
    const found = await this.host.anyReplica.get(kind, name);
    return found && this.read(kind, found);
  }

  async select({ kind, labels }: View, query: Query): Promise<KubeObject[]> {
    const served = kind.scope === 'Namespaced' && !query.namespace ? this.host.flags.namespace : [];
    const found: KubeObject[] = [];
    for (const namespace of served.length > 0 ? served : [query.namespace || undefined]) {
      const selection = { namespace, labelSelector: selectorText(labels, query.labels) };
      for await (const { items } of this.host.anyReplica.list(kind, selection, this.aborter.signal))
        found.push(...items.map((item) => this.read(kind, item)).filter((item) => matches(query, item)));
    }
    return found;
  }

  private async call(type: Webhook['type']): Promise<unknown> {
    const { operation, oldObject } = this.request;
    const [options, context, { object }] = [admissionOf(this.controller), this.context(), this];
    if (type === 'Mutating') return options.defaults?.(object, context);
    if (operation === 'CREATE') return options.validateCreate?.(object, context);
    if (operation === 'DELETE') return options.validateDelete?.(object, context);
    return options.validateUpdate?.(object, this.typed(oldObject), context);
  }

  private inTime<T>(running: Promise<T>): Promise<T> {
    const ms = timeoutOf(this.controller);
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        const error = new Error(`It did not finish within ${ms / 1000} s. Try again.`);
        reject(error);
        this.aborter.abort(error);
      }, ms);
      void running.then(resolve, reject).then(() => clearTimeout(timer));
    });
  }

  private context(): AdmissionContext<never, Kind, Kind> {
    const { controller, host, declared, aborter } = this;
    const mask = (text: string): string => this.secrets.mask(text);
    const at = (level: 'debug' | 'info' | 'warn' | 'error') => (message: string, fields?: object) =>
      host.log[level](
        { ...(loggable(fields, mask) as object), controller: controller.name, key: this.key },
        '%s',
        loggable(message, mask),
      );
    const counted = <T>(read: Promise<T>): Promise<T> => {
      this.reading++;
      return read.finally(() => this.reading--);
    };
    return {
      settings: copyOf(host.flags.settings) as never,
      get signal() {
        return aborter.signal;
      },
      log: { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') },
      user: this.request.userInfo,
      get: (kind, reference) => counted(declared.get(this, kind, reference)),
      select: (kind, selector) => counted(declared.select(this, kind, selector)),
      refuse: (message) => void this.refusals.push(message),
      warn: (message) => void this.warnings.push(message),
    };
  }

  /** A copy, as the types promise it. A new object may have no name or namespace in it yet. */
  private typed(given: Request['object']): KubeObject {
    const { kind } = this.controller;
    const namespace = kind.scope === 'Cluster' ? '' : this.request.namespace;
    return withDefaults(kind, {
      ...given,
      metadata: { name: '', ...given?.metadata, namespace },
    }) as KubeObject;
  }

  private read(kind: Kind, object: KubeObject): KubeObject {
    this.conceal(kind, object);
    return { ...object, metadata: { ...object.metadata, namespace: object.metadata.namespace ?? '' } };
  }

  private conceal(kind: Kind, object: unknown): void {
    if (isSecret({ kind, role: 'read' })) this.secrets.add(dataOf(object));
  }
}

/** The webhook's `matchConditions` say the same, but Kubernetes 1.27 ignores those. */
function isExempt({ operation, object, oldObject }: Request): boolean {
  if (!oldObject) return false;
  const isLeaving = isTerminating(oldObject as unknown as KubeObject);
  if (operation === 'DELETE' || !object) return isLeaving;
  const comparable = ({ metadata, ...content }: Fields & { metadata: Fields }): object =>
    isLeaving ? content : [content, metadata.labels, metadata.annotations];
  return isDeepStrictEqual(comparable(object), comparable(oldObject));
}
