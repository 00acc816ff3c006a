// The Kubernetes verbs. Every change to an existing object is conditional on what the caller saw of it.
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { TooLarge, readLines, readText } from './body.js';
import { ApiError, type FailureStatus, NoAnswer, StaleView, hasCode } from './errors.js';
import {
  type KubeObject,
  type ObjectName,
  type Resource,
  collectionPath,
  objectPath,
} from '../kinds/resource.js';
import type { HttpRequest, HttpResponse, Transport } from './transport.js';

/** A leader's time in office. Each renewal of the Lease extends it. */
export interface Term {
  /** No write starts later than this. */
  readonly remainingMs: number;
  /** Aborts when the term ends, and so cuts off the writes that are under way. */
  readonly signal: AbortSignal;
}

export interface ClientOptions {
  /** Who the API server records as having set a field. */
  readonly fieldManager: string;
  /** @default 15000 */
  readonly timeoutMs?: number;
  /** Under leader election, this process's right to write. */
  readonly term?: () => Term | undefined;
  /** Hears the text of each `Warning` header, as for a deprecated version or a pod that breaks a policy. */
  readonly onWarning?: (text: string, path: string) => void;
  /** `code` is undefined when no response came. */
  readonly onResponse?: (method: string, code: number | undefined) => void;
}

export interface Selection {
  /** @default - all namespaces */
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  /** Has the server send nothing of each object but its metadata. */
  readonly metadataOnly?: boolean;
}

export interface Page<T> {
  readonly items: T[];
  readonly metadata: { readonly resourceVersion: string; readonly continue?: string };
}

export interface WatchEvent<T> {
  /** A bookmark's object holds only a resource version. */
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  readonly object: T;
}

/** What a delete does to the objects that this one owns: they go after it, go before it, or stay. */
export type Propagation = 'Background' | 'Foreground' | 'Orphan';

/** How one of several writers applies its fields to an object. */
export interface Sharing {
  readonly manager: string;
  readonly subresource?: string;
  /**
   * `merge` works on any version of the object, and `exact` only on the one that was seen. Both fail on a field that
   * is another manager's. `force` is like `exact`, but takes such a field.
   */
  readonly mode: 'merge' | 'exact' | 'force';
}

type Request = Omit<HttpRequest, 'timeoutMs'>;

/**
 * A page is parsed whole, and what is dropped of a small one is gone before it costs the garbage collector any
 * time. So each is sized by the last. One that turns out far too large is given up, and asked for again with fewer.
 */
const PAGE = { firstObjects: 100, maxObjects: 500, bytes: 2 ** 19, maxBytes: 2 ** 22 };
const MAX_ATTEMPTS = 5;
const TIMEOUT_MS = 15_000;

/** Webhooks can hold a write for half a minute and then let it through. So after one timeout, writes wait longer. */
const PATIENCE = { timeoutMs: 35_000, lastsMs: 600_000 };

/** A watch that is silent for this long after the server should have ended it has a dead connection. */
const WATCH_GRACE_SECONDS = 5;

const METADATA = 'application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadata';

export class Client {
  private patientUntil = 0;

  constructor(
    private readonly transport: Transport,
    private readonly options: ClientOptions,
  ) {}

  /** The same connection, with its writes recorded under another name. */
  as(fieldManager: string): Client {
    return new Client(this.transport, { ...this.options, fieldManager });
  }

  async get<T extends KubeObject>(resource: Resource<T>, name: ObjectName): Promise<T | undefined> {
    // No object has such a name, and a request for it would be about another path.
    if (/^\.{0,2}$|[/%]/.test(name.name)) return undefined;
    try {
      return await this.call<T>({ method: 'GET', path: objectPath(resource, name) });
    } catch (error) {
      if (hasCode(error, 404)) return undefined;
      throw error;
    }
  }

  /** For what is no object, such as the list of API groups. */
  getPath<T>(path: string): Promise<T> {
    return this.call({ method: 'GET', path });
  }

  /** Like `get`, but it needs only the right to list. */
  async find<T extends KubeObject>(
    resource: Resource<T>,
    { namespace, name }: ObjectName,
  ): Promise<T | undefined> {
    const path = queryPath(resource, { namespace, fieldSelector: `metadata.name=${name}` }, {});
    return (await this.call<Page<T>>({ method: 'GET', path })).items[0];
  }

  /** Pages of one consistent snapshot. */
  async *list<T extends KubeObject>(
    resource: Resource<T>,
    selection: Selection,
    signal?: AbortSignal,
  ): AsyncGenerator<Page<T>> {
    const accept = selection.metadataOnly ? `${METADATA}List` : undefined;
    let limit = PAGE.firstObjects;
    const fetchPage = async (token?: string): Promise<Page<T>> => {
      const path = queryPath(resource, selection, { limit, continue: token });
      try {
        const content = await this.read(
          { method: 'GET', path, accept, signal },
          limit > 1 ? PAGE.maxBytes : Infinity,
        );
        limit = Math.min(PAGE.maxObjects, limit * 4, Math.ceil((limit * PAGE.bytes) / content.length));
        return JSON.parse(content) as Page<T>;
      } catch (error) {
        if (!(error instanceof TooLarge)) throw error;
        limit = Math.ceil(limit / 4);
        return fetchPage(token);
      }
    };
    for (let coming: Promise<Page<T>> | undefined = fetchPage(); coming;) {
      const page: Page<T> = await coming;
      // The server works on the next page while the caller works on this one, and the caller may stop early.
      coming = page.metadata.continue ? fetchPage(page.metadata.continue) : undefined;
      coming?.catch(() => undefined);
      if (coming) await nextTurn();
      // An empty list of metadata has null for its items.
      yield { ...page, items: page.items ?? [] };
    }
  }

  /** The version that a list would have now. Asking for a single name keeps it cheap at any size. */
  async currentVersion(resource: Resource, selection: Selection, signal: AbortSignal): Promise<string> {
    const one = { ...selection, fieldSelector: selection.fieldSelector ?? 'metadata.name=version-probe' };
    const request: Request = {
      method: 'GET',
      path: queryPath(resource, one, {}),
      accept: `${METADATA}List`,
      signal,
    };
    return (await this.call<Page<KubeObject>>(request)).metadata.resourceVersion;
  }

  /**
   * Resolves once the server has accepted the watch, to a function that hands out its events. That resolves
   * when the server ends the watch, and rejects if it breaks or outlasts `timeoutSeconds`.
   */
  async watch<T extends KubeObject>(
    resource: Resource<T>,
    selection: Selection,
    from: { readonly resourceVersion: string; readonly timeoutSeconds: number },
    signal: AbortSignal,
  ): Promise<(onEvent: (event: WatchEvent<T>) => void) => Promise<void>> {
    const path = queryPath(resource, selection, { watch: 'true', allowWatchBookmarks: 'true', ...from });
    const request: Request = {
      method: 'GET',
      path,
      accept: selection.metadataOnly ? METADATA : undefined,
      signal,
    };
    const { body } = await this.open(request, (from.timeoutSeconds + WATCH_GRACE_SECONDS) * 1000);
    return (onEvent) =>
      readLines(body, (line) => {
        const event = JSON.parse(line) as WatchEvent<T> | { type: 'ERROR'; object: FailureStatus };
        if (event.type === 'ERROR') throw new ApiError(event.object);
        onEvent(event);
      });
  }

  create<T extends KubeObject>(resource: Resource<T>, namespace: string, manifest: object): Promise<T> {
    return this.call({
      method: 'POST',
      path: this.managed(collectionPath(resource, namespace)),
      body: manifest,
    });
  }

  /** Has the server validate and admit a new object, and store nothing. */
  async tryCreate(resource: Resource, namespace: string, manifest: object): Promise<void> {
    const path = `${this.managed(collectionPath(resource, namespace))}&dryRun=All&fieldValidation=Strict`;
    await this.call({ method: 'POST', path, body: manifest });
  }

  replace<T extends KubeObject>(resource: Resource<T>, object: T): Promise<T> {
    return this.call({
      method: 'PUT',
      path: this.managed(objectPath(resource, object.metadata)),
      body: object,
    });
  }

  /** A JSON merge patch: maps merge, lists are replaced, and null removes. */
  patch<T extends KubeObject>(
    resource: Resource<T>,
    seen: T,
    changes: { metadata?: object },
    subresource = '',
  ): Promise<T> {
    return this.call({
      method: 'PATCH',
      path: this.managed(objectPath(resource, seen.metadata) + subresource),
      contentType: 'application/merge-patch+json',
      body: { ...changes, metadata: { ...changes.metadata, resourceVersion: seen.metadata.resourceVersion } },
    });
  }

  /** Replaces these top-level fields whole, without sending the rest of the object. */
  setFields<T extends KubeObject>(
    resource: Resource<T>,
    seen: T,
    fields: object,
    subresource = '',
  ): Promise<T> {
    return this.call({
      method: 'PATCH',
      path: this.managed(objectPath(resource, seen.metadata) + subresource),
      contentType: 'application/json-patch+json',
      body: [
        { op: 'replace', path: '/metadata/resourceVersion', value: seen.metadata.resourceVersion },
        ...Object.entries(fields).map(([field, value]: [string, unknown]) => ({
          op: 'add',
          path: `/${field}`,
          value,
        })),
      ],
    });
  }

  /** Server-side apply. Without `seen` it only creates, and fails with 409 if the name is taken. */
  apply<T extends KubeObject>(
    resource: Resource<T>,
    name: ObjectName,
    seen: T | undefined,
    manifest: { metadata: object },
  ): Promise<T> {
    // Apply ignores the version when it creates, and no stored object has version 1.
    const precondition = { uid: seen?.metadata.uid, resourceVersion: seen?.metadata.resourceVersion ?? '1' };
    return this.call({
      method: 'PATCH',
      // Validation would parse the body a second time, to look for repeated keys. Unknown fields fail regardless.
      path: `${this.managed(objectPath(resource, name))}&force=true&fieldValidation=Ignore`,
      contentType: 'application/apply-patch+yaml',
      body: { ...manifest, metadata: { ...manifest.metadata, ...precondition } },
    });
  }

  /** Server-side apply of some fields. The uid keeps it from creating the object, or changing a successor. */
  share<T extends KubeObject>(
    resource: Resource<T>,
    seen: T,
    fields: { metadata?: object },
    { manager, subresource, mode }: Sharing,
  ): Promise<T> {
    const { apiVersion, kind } = resource;
    const { name, uid, resourceVersion } = seen.metadata;
    const precondition = { uid, resourceVersion: mode === 'merge' ? undefined : resourceVersion };
    const path = objectPath(resource, seen.metadata) + (subresource ? `/${subresource}` : '');
    return this.call({
      method: 'PATCH',
      path: `${this.managed(path, manager)}&force=${mode === 'force'}`,
      contentType: 'application/apply-patch+yaml',
      body: { apiVersion, kind, ...fields, metadata: { ...fields.metadata, name, ...precondition } },
    });
  }

  /** Resolves to the object if a finalizer keeps it for now. */
  async delete<T extends KubeObject>(
    resource: Resource<T>,
    seen: T,
    propagationPolicy: Propagation = 'Background',
  ): Promise<T | undefined> {
    const { uid, resourceVersion } = seen.metadata;
    const reply = await this.call<Partial<T>>({
      method: 'DELETE',
      path: objectPath(resource, seen.metadata),
      body: { propagationPolicy, preconditions: { uid, resourceVersion } },
    });
    return reply.metadata?.deletionTimestamp ? (reply as T) : undefined;
  }

  private managed(path: string, manager = this.options.fieldManager): string {
    return `${path}?fieldManager=${encodeURIComponent(manager)}`;
  }

  private async call<T>(request: Request): Promise<T> {
    return JSON.parse(await this.read(request)) as T;
  }

  private async read(request: Request, maxBytes?: number): Promise<string> {
    const isWrite = request.method !== 'GET';
    const isPatient = isWrite && performance.now() < this.patientUntil;
    try {
      const timeoutMs = this.options.timeoutMs ?? (isPatient ? PATIENCE.timeoutMs : TIMEOUT_MS);
      return await readText((await this.open(request, timeoutMs)).body, maxBytes);
    } catch (error) {
      if (isWrite && error instanceof NoAnswer) this.patientUntil = performance.now() + PATIENCE.lastsMs;
      throw error;
    }
  }

  /** Repeats a request only when the server says that it did nothing. Other retries belong to the caller. */
  private async open(request: Request, timeoutMs: number): Promise<HttpResponse> {
    for (let attempt = 1; ; attempt++) {
      const response = await this.send(request, timeoutMs);
      if (response.status < 300) return response;
      const error = await failureOf(response);
      const waitMs = error.retryAfterMs ?? Infinity;
      if (response.status === 401 && attempt === 1) {
        this.transport.refreshCredentials();
      } else if (waitMs < timeoutMs && attempt < MAX_ATTEMPTS) {
        await sleep(waitMs, undefined, { signal: request.signal });
      } else {
        throw error;
      }
    }
  }

  private async send(request: Request, timeoutMs: number): Promise<HttpResponse> {
    const term = request.method === 'GET' ? undefined : this.options.term?.();
    if (term && term.remainingMs <= 0)
      throw new StaleView('This replica is not the leader, so it does not write.');
    let response: HttpResponse | undefined;
    try {
      const limits = term && { sendWithinMs: term.remainingMs, signal: term.signal };
      response = await this.transport.send({ ...request, timeoutMs, ...limits });
      for (const header of response.warnings ?? [])
        this.options.onWarning?.(warningText(header), request.path);
      return response;
    } finally {
      this.options.onResponse?.(request.method, response?.status);
    }
  }
}

/** A header reads `299 - "text"`, with its quotes and backslashes escaped. */
function warningText(header: string): string {
  return Buffer.from(header.replace(/^\d+ \S+ "(.*)"$/, '$1').replace(/\\(.)/g, '$1'), 'latin1').toString();
}

function queryPath(
  resource: Resource,
  { namespace, labelSelector, fieldSelector }: Selection,
  parameters: Record<string, string | number | undefined>,
): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries({ ...parameters, labelSelector, fieldSelector })) {
    if (value !== undefined) query.set(name, String(value));
  }
  return `${collectionPath(resource, namespace)}?${query.toString()}`;
}

/** A proxy on the way, or a path that the server does not know, answers with something other than a Status. */
async function failureOf({ status: code, retryAfter, body }: HttpResponse): Promise<ApiError> {
  const content = await readText(body);
  const retryAfterMs = code >= 429 && /^\d+$/.test(retryAfter ?? '') ? Number(retryAfter) * 1000 : undefined;
  try {
    return new ApiError({ ...(JSON.parse(content) as object), code }, retryAfterMs);
  } catch {
    return new ApiError({ code }, retryAfterMs);
  }
}
