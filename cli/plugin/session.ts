// The cluster and namespace that a command works in, chosen as kubectl chooses them.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { isatty } from 'node:tty';
import { VERSION } from '../../operator/identity.js';
import { Client, type Selection } from '../../toolkit/client/client.js';
import { hasCode } from '../../toolkit/client/errors.js';
import { type ClusterAccess, accessFromFiles, operatorAccess } from '../../toolkit/client/kubeconfig.js';
import { Reflector } from '../../toolkit/cache/reflector.js';
import type { KubeObject, Resource } from '../../toolkit/kinds/resource.js';
import { Store } from '../../toolkit/cache/store.js';
import { KeepAliveTransport, type Transport } from '../../toolkit/client/transport.js';
import { interruption } from './interruption.js';

export interface ConnectionOptions {
  readonly namespace?: string;
  readonly context?: string;
  readonly kubeconfig?: string;
  /** In milliseconds. */
  readonly timeout: number;
  /** For every object that the command creates. */
  readonly label?: Readonly<Record<string, string>>;
  /** Keeps a login program from the terminal. */
  readonly unattended?: boolean;
}

interface Follower<T> {
  /** Called with all the objects, after each change. */
  readonly onChange: (objects: T[]) => void;
  readonly onFailure: (error: unknown) => void;
}

const NAME = 'kubectl-tictactoe';

export class Session {
  private interruption: Promise<never> | undefined;

  private constructor(
    readonly client: Client,
    readonly namespace: string,
    readonly access: ClusterAccess,
    readonly transport: Transport,
    private readonly options: ConnectionOptions,
  ) {}

  /** Reads the kubeconfig. Nothing is sent until it is needed. */
  static open(options: ConnectionOptions): Session {
    const access = accessFor(options);
    const transport = new KeepAliveTransport(access, `${NAME}/${VERSION}`, {
      // `play` reads the keys itself.
      mayPrompt: () => !options.unattended && !(isatty(0) && process.stdin.isRaw),
      writesWaitForLogin: true,
    });
    const client = new Client(transport, { fieldManager: NAME, timeoutMs: options.timeout });
    return new Session(client, options.namespace || access.namespace, access, transport, options);
  }

  /** The same connection, in another namespace. */
  in(namespace: string): Session {
    return new Session(this.client, namespace, this.access, this.transport, this.options);
  }

  /** From now on Ctrl-C or SIGTERM fails a wait instead of ending the process, so that the caller can clean up. */
  catchInterrupt(): void {
    this.interruption = interruption();
  }

  /** Creates an object with the labels of `--label`. */
  create<T extends KubeObject>(
    resource: Resource<T>,
    metadata: { name: string; labels?: object; ownerReferences?: readonly object[] },
    spec: object,
  ): Promise<T> {
    const { apiVersion, kind } = resource;
    const labels = { ...this.options.label, ...metadata.labels };
    return this.client.create(resource, this.namespace, {
      apiVersion,
      kind,
      metadata: { ...metadata, labels },
      spec,
    });
  }

  /** Deletes this very object. The operator may write to it at any moment, which fails a deletion of what we saw. */
  async delete<T extends KubeObject>(resource: Resource<T>, seen: T): Promise<void> {
    try {
      await this.client.delete(resource, seen);
    } catch (error) {
      if (!hasCode(error, 404, 409)) throw error;
      const [current] = await this.list(resource, seen.metadata.name);
      if (current?.metadata.uid === seen.metadata.uid) await this.delete(resource, current);
    }
  }

  /** The objects in the namespace, or the one of that name. Unlike a get, a list tells a missing CRD apart. */
  list<T extends KubeObject>(resource: Resource<T>, name?: string): Promise<T[]> {
    return this.collect(resource, this.select(name));
  }

  /** The objects in every namespace. */
  listAll<T extends KubeObject>(resource: Resource<T>): Promise<T[]> {
    return this.collect(resource, {});
  }

  /** Follows objects across reconnects, until the returned function is called. */
  follow<T extends KubeObject>(
    resource: Resource<T>,
    name: string | undefined,
    follower: Follower<T>,
  ): () => void {
    const notify = (): void => {
      if (reflector.isCurrent) follower.onChange([...store.values()]);
    };
    const store = new Store<T>(notify);
    const reflector: Reflector<T> = new Reflector(this.client, resource, this.select(name), store, {
      onCurrent: notify,
      onFailure: follower.onFailure,
    });
    void reflector.run();
    return () => reflector.stop();
  }

  /** Resolves to the first result that `pick` gives, or to undefined after the timeout. */
  waitFor<T extends KubeObject, R>(
    resource: Resource<T>,
    name: string | undefined,
    pick: (objects: T[]) => R | undefined,
  ): Promise<R | undefined> {
    return this.wait<R>((resolve, onFailure) => {
      const onChange = (objects: T[]): void => {
        const result = pick(objects);
        if (result !== undefined) resolve(result);
      };
      return this.follow(resource, name, { onChange, onFailure });
    });
  }

  /**
   * Like a promise that an interruption rejects, and that resolves to undefined after the timeout.
   *
   * @param start returns the function that stops what it started
   */
  async wait<R>(
    start: (resolve: (result: R) => void, reject: (error: unknown) => void) => () => void,
  ): Promise<R | undefined> {
    let stop: (() => void) | undefined;
    let timer: NodeJS.Timeout | undefined;
    try {
      return await new Promise((resolve, reject) => {
        this.interruption?.catch(reject);
        timer = setTimeout(() => resolve(undefined), this.options.timeout);
        stop = start(resolve, reject);
      });
    } finally {
      clearTimeout(timer);
      stop?.();
    }
  }

  private async collect<T extends KubeObject>(resource: Resource<T>, selection: Selection): Promise<T[]> {
    const objects: T[] = [];
    for await (const { items } of this.client.list(resource, selection)) objects.push(...items);
    return objects;
  }

  private select(name: string | undefined): Selection {
    return { namespace: this.namespace, fieldSelector: name && `metadata.name=${name}` };
  }
}

/** As in kubectl, an empty value, such as an unset shell variable, means the default. */
export function kubeconfigFiles({ kubeconfig }: Pick<ConnectionOptions, 'kubeconfig'>): string[] {
  if (kubeconfig) return [kubeconfig];
  return process.env.KUBECONFIG
    ? process.env.KUBECONFIG.split(delimiter)
    : [join(homedir(), '.kube', 'config')];
}

/** In a pod that was given no kubeconfig, such as a pipeline's Job, the cluster is the one around it. */
function accessFor(options: ConnectionOptions): ClusterAccess {
  const { KUBECONFIG, KUBERNETES_SERVICE_HOST } = process.env;
  const files = kubeconfigFiles(options);
  const hasChoice =
    options.kubeconfig || options.context || KUBECONFIG || files.some((file) => existsSync(file));
  return KUBERNETES_SERVICE_HOST && !hasChoice
    ? operatorAccess(process.env)
    : accessFromFiles(files, options.context || undefined);
}
