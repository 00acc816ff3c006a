// The only way from the planning process to the cluster. The credentials stay on this side of it, and no request
// passes that could store anything.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { type IncomingMessage, type ServerResponse, createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { HttpRequest, Transport } from '../../../toolkit/client/transport.js';
import { isRead } from '../../../toolkit/plan/protocol.js';

export interface Gateway {
  readonly port: number;
  /** The toolkit's kubeconfig. Each of its writes becomes a dry run. */
  readonly planner: string;
  /** The one that a controller's own client finds. It can only read. */
  readonly reader: string;
  /** Settles only if the cluster cannot be reached, or does not accept the credentials. */
  readonly failure: Promise<never>;
  /** The first request of a controller's own client that was turned down. */
  refused?: string;
  close(): void;
}

/** A list of a large kind can take this long. */
const TIMEOUT_MS = 60_000;

/** @param folder for the kubeconfigs, whose tokens keep other users of this machine out */
export async function openGateway(transport: Transport, folder: string, namespace: string): Promise<Gateway> {
  const tokens = { planner: randomUUID(), reader: randomUUID() };
  let fail: (error: unknown) => void;
  const failure = new Promise<never>((_, reject) => (fail = reject));

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = '', url: path = '', headers } = request;
    const token = headers.authorization?.replace('Bearer ', '');
    if (token !== tokens.planner && token !== tokens.reader) return refuse(response, 401, 'Unauthorized');
    const isReading = isRead(method, path, !!headers.upgrade);
    if (!isReading && (token !== tokens.planner || method === 'GET')) {
      gateway.refused ??= `send ${method} ${path.split('?')[0]}`;
      return refuse(response, 403, "A plan lets a controller's own client only read.");
    }
    const common = { method, path, accept: headers.accept, timeoutMs: TIMEOUT_MS } as HttpRequest;
    const outgoing = isReading
      ? common
      : asDryRun({ ...common, contentType: headers['content-type'], body: (await json(request)) as object });
    let reply = await transport.send(outgoing);
    if (reply.status === 401) {
      reply.body.resume();
      transport.refreshCredentials();
      reply = await transport.send(outgoing);
    }
    response.writeHead(reply.status, {
      'Content-Type': 'application/json',
      ...(reply.retryAfter && { 'Retry-After': reply.retryAfter }),
    });
    await pipeline(reply.body, response).catch(() => undefined);
  }

  const server = createServer(
    { keepAliveTimeout: 0 },
    (request, response) => void serve(request, response).catch(fail),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const kubeconfigOf = (name: keyof typeof tokens): string => {
    const file = join(folder, `${name}.kubeconfig`);
    const cluster = { server: `http://127.0.0.1:${port}`, 'insecure-skip-tls-verify': true };
    const content = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name, cluster }],
      users: [{ name, user: { token: tokens[name] } }],
      contexts: [{ name, context: { cluster: name, user: name, namespace } }],
      'current-context': name,
    };
    writeFileSync(file, JSON.stringify(content), { mode: 0o600 });
    return file;
  };
  const gateway: Gateway = {
    port,
    planner: kubeconfigOf('planner'),
    reader: kubeconfigOf('reader'),
    failure,
    close: () => server.close().closeAllConnections(),
  };
  return gateway;
}

/** The API server reads the options of a delete from its body, and then ignores the query. */
function asDryRun({ path, body, ...rest }: HttpRequest): HttpRequest {
  return {
    ...rest,
    path: `${path}${path.includes('?') ? '&' : '?'}dryRun=All`,
    body: rest.method === 'DELETE' ? { ...body, dryRun: ['All'] } : body,
  };
}

function refuse(response: ServerResponse, code: number, message: string): void {
  response
    .writeHead(code, { 'Content-Type': 'application/json' })
    .end(JSON.stringify({ kind: 'Status', code, message }));
}
