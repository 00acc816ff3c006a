// Stands in for the Service in front of an operator's webhooks, in a cluster that has no pods and no kube-proxy.
import { once } from 'node:events';
import { type AddressInfo, type Socket, connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Backend {
  readonly isRunning: boolean;
  readonly ports: { readonly webhooks: number };
}

/** A process that is being replaced leaves a gap, which a second replica would fill. */
const GAP_MS = 500;
const MAX_WAIT_MS = 20_000;

export class LocalService {
  readonly backends = new Set<Backend>();

  private readonly listener = createServer({ noDelay: true }, (socket) => void this.forward(socket)).unref();
  private turn = 0;

  static async start(): Promise<LocalService> {
    const service = new LocalService();
    await once(service.listener.listen(0, '127.0.0.1'), 'listening');
    return service;
  }

  /**
   * The manifest with the API server's way to this Service leading here. The Service keeps its name, so the operator's
   * certificate is checked as in a real cluster.
   */
  rewrite<T extends { readonly kind: string; readonly metadata?: { readonly name?: string } }>(
    manifest: T,
    name: string,
  ): T {
    if (manifest.kind === 'Service' && manifest.metadata?.name === name)
      return { ...manifest, spec: { type: 'ExternalName', externalName: '127.0.0.1' } };
    const { port } = this.listener.address() as AddressInfo;
    return JSON.parse(JSON.stringify(manifest), (field, value: { service?: { name?: string } }) =>
      field === 'clientConfig' && value.service?.name === name
        ? { ...value, service: { ...value.service, port } }
        : value,
    ) as T;
  }

  private async forward(socket: Socket): Promise<void> {
    socket.on('error', () => undefined);
    for (const since = performance.now(); performance.now() - since < MAX_WAIT_MS; await sleep(20)) {
      const running = [...this.backends].filter(({ isRunning }) => isRunning);
      const backend = running[this.turn++ % running.length];
      if (!backend && performance.now() - since > GAP_MS) break;
      if (!backend) continue;
      const upstream = connect({ host: '127.0.0.1', port: backend.ports.webhooks, noDelay: true });
      if (
        !(await once(upstream, 'connect').then(
          () => true,
          () => false,
        ))
      )
        continue;
      upstream.on('error', () => socket.destroy());
      socket.on('close', () => upstream.destroy());
      return void socket.pipe(upstream).pipe(socket);
    }
    socket.destroy();
  }
}
