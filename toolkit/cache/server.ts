// What stands behind the caches: the API server, or for a plan or a test something that only plays its part.
import type { Client } from '../client/client.js';
import { OutdatedCrd, hasCode } from '../client/errors.js';
import type { Kind } from '../kinds/kind.js';
import type { KubeObject } from '../kinds/resource.js';
import type { Write } from './cluster.js';

export type Reader = Pick<Client, 'get' | 'find' | 'list' | 'watch' | 'currentVersion'>;

export interface Server {
  readonly reader: Reader;
  /** Resolves to the object as it is afterwards, if it exists. */
  write(write: Write, manager: string): Promise<KubeObject | void>;
}

export function apiServer(client: Client): Server {
  const clients = new Map<string, Client>();
  return {
    reader: client,
    write(write, manager) {
      if (!clients.has(manager)) clients.set(manager, client.as(manager));
      return send(clients.get(manager) as Client, write);
    },
  };
}

function send(client: Client, write: Write): Promise<KubeObject | void> {
  const { kind } = write.view;
  switch (write.verb) {
    case 'create':
      return client.create(kind, write.name.namespace, write.body);
    case 'try':
      return client.tryCreate(kind, write.name.namespace, write.body);
    case 'apply':
      return client.apply(kind, write.name, write.seen, write.body);
    case 'share':
      return client.share(kind, write.seen, write.body, write);
    case 'patch':
      return client.patch(kind, write.seen, write.body);
    case 'set':
      return client.setFields(kind, write.seen, write.body);
    case 'status':
      return setStatus(client, kind, write.seen, write.body);
    case 'delete':
      return client.delete(kind, write.seen, write.propagation);
  }
}

async function setStatus(client: Client, kind: Kind, seen: KubeObject, status: object): Promise<KubeObject> {
  try {
    return await client.setFields(kind, seen, { status }, '/status');
  } catch (error) {
    // The server gives the same answer for a missing subresource as for a missing object.
    const live = hasCode(error, 404) ? await client.find(kind, seen.metadata) : undefined;
    throw live?.metadata.uid === seen.metadata.uid
      ? new OutdatedCrd(kind, 'it has no status subresource')
      : error;
  }
}
