// HTTP to the API server. client-node would open a new TLS connection for each request, and wait on it for ever.
import http from 'node:http';
import https from 'node:https';
import type { Readable } from 'node:stream';
import { isDeepStrictEqual } from 'node:util';
import { type Connections, connectionsTo, dropIdle } from './connections.js';
import { Credentials, type Identity } from './credentials.js';
import { NoAnswer } from './errors.js';
import type { ClusterAccess } from './kubeconfig.js';
import { proxyFor } from './proxy.js';

export interface HttpRequest {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly body?: object;
  readonly contentType?: string;
  /** @default 'application/json' */
  readonly accept?: string;
  /** Covers the whole exchange, up to the last byte of the response. */
  readonly timeoutMs: number;
  /** It is not sent later than this, however long the credentials or a frozen process take. */
  readonly sendWithinMs?: number;
  readonly signal?: AbortSignal;
}

export interface HttpResponse {
  readonly status: number;
  readonly retryAfter?: string;
  /** The `Warning` headers. */
  readonly warnings?: readonly string[];
  readonly body: Readable;
}

export interface Transport {
  readonly server: string;
  send(request: HttpRequest): Promise<HttpResponse>;
  /** Called after a 401, when the credentials may have been rotated. */
  refreshCredentials(): void;
}

export interface TransportOptions {
  /**
   * Whether a login program may use the terminal just now.
   *
   * @default - always
   */
  readonly mayPrompt?: () => boolean;
  /**
   * Starts a write's timeout only once the credentials are there, as a read's does. An operator leaves this off,
   * since nobody is there to log in.
   *
   * @default false
   */
  readonly writesWaitForLogin?: boolean;
}

/** What all the requests of one identity have in common, worked out once. */
interface Route {
  readonly identity: Identity;
  readonly headers: http.OutgoingHttpHeaders;
  readonly connections: Connections;
}

/** A timer that fires this late says more about this process than about the server. */
const OVERSLEPT_MS = 2000;

/** JSON allows these in a string. YAML refuses them, or reads them as line breaks. */
const NOT_PLAIN_IN_YAML = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

function serialized(body: object, contentType = ''): string {
  const json = JSON.stringify(body);
  const escaped = (character: string): string =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return contentType.endsWith('yaml') ? json.replace(NOT_PLAIN_IN_YAML, escaped) : json;
}

export class KeepAliveTransport implements Transport {
  readonly server: string;

  private readonly pathPrefix: string;
  private readonly protocol: typeof http | typeof https;
  private readonly proxy: URL | undefined;
  private readonly credentials: Credentials;
  private pool: { readonly keys: Identity['tls']; readonly connections: Promise<Connections> } | undefined;
  private route: Route | undefined;
  private refused: Identity | undefined;

  constructor(
    private readonly access: ClusterAccess,
    private readonly userAgent: string,
    private readonly options: TransportOptions = {},
  ) {
    this.server = access.server;
    const url = new URL(access.server);
    this.pathPrefix = url.pathname.replace(/\/$/, '');
    this.protocol = url.protocol === 'http:' ? http : https;
    this.proxy = proxyFor(access.cluster, process.env);
    this.credentials = new Credentials(access, options.mayPrompt ?? (() => true));
  }

  async send({
    method,
    path,
    body,
    contentType,
    accept,
    timeoutMs,
    sendWithinMs = Infinity,
    signal,
  }: HttpRequest): Promise<HttpResponse> {
    const sendBy = performance.now() + sendWithinMs;
    let deadline = performance.now() + timeoutMs;
    let { route } = this;
    if (!route || route.identity !== this.credentials.current) {
      route = await this.routeFor(this.credentials.current ?? (await this.credentials.load(timeoutMs)));
      if (method === 'GET' || this.options.writesWaitForLogin) deadline = performance.now() + timeoutMs;
    }
    const { identity, connections } = route;
    // Bytes, because Node would encode the headers along with a string, which spoils a name that is not ASCII.
    const payload = body && Buffer.from(serialized(body, contentType));
    const headers: http.OutgoingHttpHeaders = { ...route.headers, Accept: accept ?? 'application/json' };
    if (payload) {
      headers['Content-Type'] = contentType ?? 'application/json';
      headers['Content-Length'] = payload.length;
    }
    if (performance.now() >= Math.min(deadline, sendBy)) throw this.timeout(timeoutMs);

    return new Promise((resolve, reject) => {
      const request = this.protocol.request({
        ...connections,
        method,
        path: this.pathPrefix + path,
        headers,
        signal,
      });
      let response: http.IncomingMessage | undefined;
      const timer = setTimeout(() => {
        const error =
          performance.now() - deadline > OVERSLEPT_MS
            ? new Error('this process was blocked, and missed the answer')
            : this.timeout(timeoutMs);
        (response ?? request).destroy(error);
        // A request that still waits for its proxy has no connection yet, and so reports nothing.
        reject(error);
        // Whatever silenced one connection has probably silenced the others, and each would cost a timeout.
        dropIdle(connections);
      }, deadline - performance.now());
      request.on('close', () => clearTimeout(timer));
      request.on('error', reject);
      if (this.proxy) {
        // The proxy's refusal would otherwise be read as the API server's.
        request.on('proxyConnect', ({ statusCode }: { statusCode: number }) => {
          if (statusCode !== 200)
            reject(new Error(`the proxy ${this.proxy?.host} answered HTTP ${statusCode}`));
        });
      }
      request.on('response', (incoming) => {
        response = incoming;
        const status = incoming.statusCode ?? 0;
        if (status === 401) this.refused = identity;
        const warnings = incoming.headers.warning ? incoming.headersDistinct.warning : undefined;
        resolve({ status, retryAfter: incoming.headers['retry-after'], warnings, body: incoming });
      });
      request.end(payload);
    });
  }

  refreshCredentials(): void {
    this.credentials.discard(this.refused);
  }

  /** A new token goes over the connections that are open. A new certificate needs new ones. */
  private async routeFor(identity: Identity): Promise<Route> {
    if (!this.pool || !isDeepStrictEqual(this.pool.keys, identity.tls)) {
      if (this.route) dropIdle(this.route.connections);
      this.pool = {
        keys: identity.tls,
        connections: connectionsTo(this.access.cluster, this.proxy, identity.tls),
      };
    }
    const headers = { ...identity.headers, 'User-Agent': this.userAgent };
    return (this.route = { identity, headers, connections: await this.pool.connections });
  }

  private timeout(timeoutMs: number): Error {
    const way = this.proxy ? ` through the proxy ${this.proxy.host}` : '';
    return new NoAnswer(`${this.server} did not answer${way} within ${Math.ceil(timeoutMs / 1000)} s`);
  }
}
