// The program's own look at the cluster. It only reads: every write goes through the provider.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { accessFromFiles } from '../client/kubeconfig.js';
import { KeepAliveTransport } from '../client/transport.js';

interface Metadata {
  readonly uid: string;
  readonly annotations?: Readonly<Record<string, string>>;
}

/** `unknown` covers a cluster that does not answer, or does so with an error. */
export type Lookup = Metadata | 'missing' | 'forbidden' | 'unknown';

const TIMEOUT_MS = 10_000;

export class ClusterReader {
  readonly context: string;
  readonly server: string;

  private readonly transport: KeepAliveTransport;

  /**
   * Finds the cluster as the provider does, and throws if the kubeconfig does not describe it.
   *
   * @param kubeconfig a path or a file's contents. By default `KUBECONFIG`, else `~/.kube/config`.
   */
  constructor(context: string | undefined, kubeconfig: string | undefined) {
    const access = withFiles(kubeconfig, (files) => accessFromFiles(files, context));
    this.context = access.context;
    this.server = access.server;
    this.transport = new KeepAliveTransport(access, 'cdk8s-tictactoe-stack');
  }

  namespace(name: string): Promise<Lookup> {
    return this.lookUp(`/api/v1/namespaces/${name}`);
  }

  crd(name: string): Promise<Lookup> {
    return this.lookUp(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${name}`);
  }

  private async lookUp(path: string): Promise<Lookup> {
    try {
      const { status, body } = await this.transport.send({ method: 'GET', path, timeoutMs: TIMEOUT_MS });
      const { metadata } = (await json(body)) as { metadata: Metadata };
      return ({ 200: metadata, 403: 'forbidden', 404: 'missing' } as const)[status] ?? 'unknown';
    } catch {
      // The provider meets the same fault, and reports it.
      return 'unknown';
    }
  }
}

/** Calls `use` with a kubeconfig's files. Contents are in a private file only for that long. */
function withFiles<T>(pathOrContents: string | undefined, use: (files: string[]) => T): T {
  if (!pathOrContents)
    return use((process.env.KUBECONFIG || join(homedir(), '.kube', 'config')).split(delimiter));
  if (!/\n|^\s*\{/.test(pathOrContents)) return use([pathOrContents.replace(/^~(?=\/)/, homedir())]);

  const folder = mkdtempSync(join(tmpdir(), 'kubeconfig-'));
  try {
    writeFileSync(join(folder, 'config'), pathOrContents);
    return use([join(folder, 'config')]);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
