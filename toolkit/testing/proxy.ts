// Stands between an operator and the real API server, on loopback. It sees every request, and can spoil any.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import split from 'split2';
import type { KubeObject } from '../kinds/resource.js';
import type { ControlPlane } from './control-plane.js';

export interface Exchange {
  readonly method: string;
  /** With its query. */
  readonly path: string;
  readonly body: string;
  readonly at: number;
  readonly isWatch: boolean;
  /** A change to anything but the Lease or an Event. */
  readonly isWrite: boolean;
  status?: number;
  /** What the API server answered to a write, or to any request that it refused. */
  reply?: string;
}

export interface Fault {
  /** Answer with this code, without asking the server. */
  readonly fail?: number;
  readonly headers?: Record<string, string>;
  /** Ask the server for this path instead. */
  readonly path?: string;
  /** Let the server act, then hang up without passing on its reply. */
  readonly loseReply?: boolean;
  /** Runs before the server is asked. */
  readonly beforehand?: () => unknown;
  /** Runs once the server has answered, and before the caller knows. */
  readonly afterwards?: () => unknown;
  /** Never answer. */
  readonly hang?: boolean;
  /** Pass a watch's events on this much later. */
  readonly delayMs?: number;
}

interface Watch {
  readonly plural: string;
  readonly response: ServerResponse;
  /** What has not been passed on, while the watch is held. */
  held: (() => void)[] | undefined;
}

const EXPIRED = { type: 'ERROR', object: { kind: 'Status', code: 410, message: 'too old resource version' } };

const pluralIn = (path: string): string => /([^/]*)\?/.exec(path)?.[1] ?? '';

export class FaultProxy {
  readonly exchanges: Exchange[] = [];
  connectionsMade = 0;
  /** When a watch of each plural last carried a change. */
  readonly lastChangeAt = new Map<string, number>();
  /** When the cluster last changed, or the operator was last told of a change. */
  lastActivityAt = 0;
  fault: (exchange: Exchange) => Fault | undefined | false = () => undefined;
  /** Runs after each write that the server has stored, and before the caller knows. */
  afterWrite: ((exchange: Exchange) => Promise<void>) | undefined;
  /** Keeps objects out of lists and watches, so that several operators can each have a part of the cluster. */
  hides: ((object: KubeObject, plural: string) => boolean) | undefined;

  private readonly watches = new Set<Watch>();
  private readonly agent: https.Agent;
  private readonly listener: https.Server;

  private constructor(private readonly plane: ControlPlane) {
    const cert = readFileSync(plane.certificate);
    this.agent = new https.Agent({ keepAlive: true, ca: cert });
    this.listener = https.createServer(
      { cert, key: readFileSync(join(plane.folder, 'apiserver.key')), keepAliveTimeout: 90_000 },
      (request, response) => void this.handle(request, response).catch(() => response.destroy()),
    );
    this.listener.on('connection', () => this.connectionsMade++);
  }

  static async start(plane: ControlPlane): Promise<FaultProxy> {
    const proxy = new FaultProxy(plane);
    await once(proxy.listener.listen(0, '127.0.0.1'), 'listening');
    return proxy;
  }

  get server(): string {
    return `https://127.0.0.1:${(this.listener.address() as AddressInfo).port}`;
  }

  get openWatches(): number {
    return this.watches.size;
  }

  /** As `VERB plural/name/subresource`. */
  writesIn(namespace: string): string[] {
    const marker = `/namespaces/${namespace}/`;
    return this.exchanges
      .filter(({ isWrite, path }) => isWrite && path.includes(marker))
      .map(({ method, path }) => `${method} ${path.split(marker)[1]?.replace(/\?.*/, '')}`);
  }

  /** The open watches stay connected, and carry nothing until they are thawed or expired. */
  freezeWatches(plural: string): void {
    for (const watch of this.watches) if (watch.plural === plural) watch.held ??= [];
  }

  /** Frozen watches deliver all that they held back. */
  thawWatches(): void {
    for (const watch of this.watches) {
      const { held = [] } = watch;
      watch.held = undefined;
      for (const deliver of held) deliver();
    }
  }

  /** Frozen watches end as one that has fallen too far behind does. What they held back is lost. */
  expireWatches(): void {
    for (const { held, response } of this.watches)
      if (held && !response.writableEnded) response.end(`${JSON.stringify(EXPIRED)}\n`);
    this.lastActivityAt = performance.now();
  }

  closeWatches(): void {
    for (const { response } of this.watches) response.end();
  }

  stop(): void {
    this.listener.close();
    this.listener.closeAllConnections();
    this.agent.destroy();
  }

  private async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = '', url: path = '', headers } = request;
    const body = await buffer(request);
    const exchange: Exchange = {
      method,
      path,
      body: body.toString(),
      at: performance.now(),
      isWatch: path.includes('watch=true'),
      isWrite: method !== 'GET' && !/\/namespaces\/[^/]+\/(leases|events)\b|dryRun=/.test(path),
    };
    this.exchanges.push(exchange);
    const fault = this.fault(exchange) || {};
    if (fault.beforehand) await fault.beforehand();
    if (fault.hang) return;
    if (fault.fail) {
      exchange.status = fault.fail;
      const status = { kind: 'Status', code: fault.fail, message: `injected ${fault.fail}` };
      response.writeHead(fault.fail, fault.headers).end(fault.fail === 200 ? '' : JSON.stringify(status));
      return;
    }

    const { agent } = this;
    // The caller chooses only the path, so that its request can reach no other server.
    const outgoing = https.request(this.plane.server, { path: fault.path ?? path, method, headers, agent });
    const [upstream] = (await once(outgoing.end(body), 'response')) as [IncomingMessage];
    outgoing.on('error', () => undefined);
    const status = upstream.statusCode ?? 500;
    if (exchange.isWatch && status < 300) {
      exchange.status = status;
      return this.relayWatch(path, upstream, response, fault.delayMs ?? 0);
    }

    const reply = await buffer(upstream);
    exchange.status = status;
    if (exchange.isWrite || status >= 300) exchange.reply = reply.toString();
    if (exchange.isWrite && status < 300) this.lastActivityAt = performance.now();
    if (exchange.isWrite && status < 300) await this.afterWrite?.(exchange);
    await fault.afterwards?.();
    if (fault.loseReply) response.destroy();
    else if (this.hides && method === 'GET') response.writeHead(status).end(this.withoutHidden(path, reply));
    else response.writeHead(status, upstream.headers).end(reply);
  }

  private withoutHidden(path: string, reply: Buffer): Buffer | string {
    if (!reply.includes('"items":')) return reply;
    const list = JSON.parse(reply.toString()) as { items?: KubeObject[] };
    const items = list.items?.filter((object) => !this.hides?.(object, pluralIn(path)));
    return JSON.stringify({ ...list, items });
  }

  private isHiddenEvent(line: string, plural: string): boolean {
    if (!this.hides || !/^\{"type":"(ADDED|MODIFIED|DELETED)"/.test(line)) return false;
    return this.hides((JSON.parse(line) as { object: KubeObject }).object, plural);
  }

  private relayWatch(
    path: string,
    upstream: IncomingMessage,
    response: ServerResponse,
    delayMs: number,
  ): void {
    const watch: Watch = { plural: pluralIn(path), response, held: undefined };
    this.watches.add(watch);
    response.on('close', () => {
      this.watches.delete(watch);
      upstream.destroy();
    });
    const relay = (action: () => void): void => {
      const deliver = (): void => {
        if (watch.held) watch.held.push(deliver);
        else if (!response.writableEnded) action();
      };
      if (delayMs > 0) setTimeout(deliver, delayMs);
      else deliver();
    };
    response.writeHead(200, upstream.headers).flushHeaders();
    // Whole lines only, so that a watch can be frozen or expired between any two.
    const lines = upstream.pipe(split());
    lines.on('data', (line: string) =>
      relay(() => {
        if (this.isHiddenEvent(line, watch.plural)) return;
        if (!line.startsWith('{"type":"BOOKMARK"')) {
          this.lastChangeAt.set(watch.plural, (this.lastActivityAt = performance.now()));
        }
        response.write(`${line}\n`);
      }),
    );
    lines.on('end', () => relay(() => response.end()));
    upstream.on('error', () => relay(() => response.destroy()));
  }
}
