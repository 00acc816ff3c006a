// The HTTPS server that the API server sends its reviews to.
import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { type Server, createServer } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { Counter, Histogram, type Registry } from 'prom-client';
import * as v from 'valibot';
import { readText } from '../client/body.js';
import { SetupError, messageOf } from '../client/errors.js';
import type { Fields } from '../kinds/json.js';
import type { BindAddress } from '../process/endpoints.js';

export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

export interface Route {
  readonly maxBytes: number;
  /** Resolves to the review's `response`. It throws a `ValiError` for a request that is not of its kind. */
  answer(request: Fields): Promise<object> | object;
}

const ReviewSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ apiVersion: v.string(), kind: v.string(), request: v.looseObject({ uid: v.string() }) }),
);

/** The API server keeps an idle connection for 90 s. If we closed it first, a request could meet that and fail. */
const KEEP_ALIVE_MS = 120_000;

/** For a request to arrive whole. */
const ARRIVAL_MS = 10_000;

/** At shutdown, each reply in this time closes its connection, so that none is closed under a request. */
const DRAIN_MS = 1000;

export class WebhookServer {
  private server: Server | undefined;
  private isDraining = false;
  private readonly requests: Counter;
  private readonly latency: Histogram;

  constructor(
    private readonly routes: ReadonlyMap<string, Route>,
    private readonly address: BindAddress,
    registry: Registry,
  ) {
    const [prefix, registers] = ['controller_runtime_webhook', [registry]];
    this.requests = new Counter({
      name: `${prefix}_requests_total`,
      help: 'Reviews, by HTTP status.',
      labelNames: ['webhook', 'code'],
      registers,
    });
    this.latency = new Histogram({
      name: `${prefix}_latency_seconds`,
      help: 'Length of a review.',
      labelNames: ['webhook'],
      registers,
    });
  }

  get isListening(): boolean {
    return !!this.server?.listening;
  }

  /** The first call opens the port. Connections that are open keep the certificate that they began with. */
  async use(keys: KeyPair): Promise<void> {
    if (this.server) return this.server.setSecureContext(keys);
    const limits = {
      requestTimeout: ARRIVAL_MS,
      headersTimeout: ARRIVAL_MS,
      handshakeTimeout: ARRIVAL_MS,
      connectionsCheckingInterval: 2000,
    };
    this.server = createServer(
      { ...keys, ...limits, keepAliveTimeout: KEEP_ALIVE_MS },
      (request, response) => void this.handle(request, response),
    );
    await once(this.server.listen(this.address), 'listening').catch((error: unknown) => {
      throw new SetupError(
        `Cannot serve webhooks: ${messageOf(error)}. Choose another --webhook-bind-address.`,
      );
    });
  }

  async close(): Promise<void> {
    if (!this.server?.listening) return;
    this.isDraining = true;
    await sleep(DRAIN_MS);
    await once(this.server.close(), 'close');
  }

  private async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const started = performance.now();
    const webhook = request.url?.split('?')[0] ?? '';
    const route = request.method === 'POST' ? this.routes.get(webhook) : undefined;
    const [code, body] = route
      ? await this.review(route, request)
      : [404, 'This operator has no such webhook.'];
    if (code !== 200 || this.isDraining) response.setHeader('Connection', 'close');
    response.writeHead(code, { 'Content-Type': code === 200 ? 'application/json' : 'text/plain' }).end(body);
    if (!route) return;
    this.requests.inc({ webhook, code });
    this.latency.observe({ webhook }, (performance.now() - started) / 1000);
  }

  private async review(route: Route, incoming: IncomingMessage): Promise<[code: number, body: string]> {
    const { maxBytes } = route;
    if (Number(incoming.headers['content-length']) > maxBytes)
      return [413, `A review can have at most ${maxBytes / 2 ** 20} MiB.`];
    try {
      const { apiVersion, kind, request } = v.parse(ReviewSchema, await readText(incoming, maxBytes));
      return [
        200,
        JSON.stringify({
          apiVersion,
          kind,
          response: { uid: request.uid, ...(await route.answer(request)) },
        }),
      ];
    } catch (error) {
      const field =
        error instanceof v.ValiError ? v.getDotPath(error.issues[0] as v.BaseIssue<unknown>) : undefined;
      return [
        400,
        `This is not a review that the API server would send${field ? `: see its ${field}` : ''}.`,
      ];
    }
  }
}
