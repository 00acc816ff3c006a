// Stands in for a system outside the cluster: a store of texts by namespace and key, over HTTP and over plain TCP.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { text } from 'node:stream/consumers';

export async function startStore() {
  const namespaces = new Map<string, Record<string, string>>();
  const of = (namespace: string) => namespaces.get(namespace) ?? namespaces.set(namespace, {}).get(namespace);
  function serve(method: string, namespace: string, key: string, value: string) {
    const items = of(namespace);
    if (method === 'POST') key = randomUUID();
    if (method === 'GET') return items[key] ?? '';
    if (method === 'DELETE') delete items[key];
    else items[key] = value;
    return key;
  }
  const servers = [
    http.createServer(async (request, response) => {
      const [, namespace, key] = request.url.split('/');
      response.end(serve(request.method, namespace, key, await text(request).catch(() => '')));
    }),
    net.createServer((socket) =>
      socket
        .on('error', () => undefined)
        .on('data', (data) =>
          socket.write(`${serve(...(JSON.parse(String(data)) as Parameters<typeof serve>))}\n`),
        ),
    ),
  ];
  await Promise.all(servers.map((server) => once(server.listen(0, '127.0.0.1').unref(), 'listening')));
  const [httpPort, tcpPort] = servers.map((server) => (server.address() as net.AddressInfo).port);
  return { ports: { httpPort, tcpPort }, of, stop: () => servers.forEach((server) => server.close()) };
}
