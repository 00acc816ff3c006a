// Tells the API server which certificates to trust, in each CRD and webhook configuration that points at this install.
import { writersOf } from '../cache/managed-fields.js';
import { at, withValueAt } from '../children/child.js';
import type { Client } from '../client/client.js';
import type { KubeObject, Resource } from '../kinds/resource.js';

export interface Target {
  readonly resource: Resource;
  readonly name: string;
}

interface ClientConfig {
  readonly caBundle?: string;
  readonly service?: { readonly namespace: string; readonly name: string };
}

const CONVERSION = ['spec', 'conversion', 'webhook', 'clientConfig'];

/** Resolves to whether it had to change the bundle. The write is conditional on `seen`. */
export async function publish(
  client: Client,
  { resource }: Target,
  seen: KubeObject,
  {
    service,
    bundle,
    manager,
  }: { service: NonNullable<ClientConfig['service']>; bundle: string; manager: string },
): Promise<boolean> {
  const caBundle = btoa(bundle);
  // Of several installs, only one converts.
  const isOutdated = (config?: ClientConfig): boolean =>
    config?.service?.namespace === service.namespace &&
    config.service.name === service.name &&
    config.caBundle !== caBundle;
  const webhooks = at<{ clientConfig: ClientConfig }[]>(seen, ['webhooks']) ?? [];
  const changes = isOutdated(at(seen, CONVERSION))
    ? withValueAt({}, CONVERSION, { caBundle })
    : webhooks.some(({ clientConfig }) => isOutdated(clientConfig)) && {
        webhooks: webhooks.map((each) =>
          isOutdated(each.clientConfig) ? withValueAt(each, ['clientConfig', 'caBundle'], caBundle) : each,
        ),
      };
  const latest = changes ? await client.patch(resource, seen, changes) : seen;

  // A field that we owned would stay when a later release drops its webhook, and the API server would refuse that release.
  const others = writersOf(latest).filter((entry) => entry.manager !== manager || entry.subresource);
  if (others.length < writersOf(latest).length)
    await client.patch(resource, latest, { metadata: { managedFields: others.length > 0 ? others : [{}] } });
  return !!changes;
}
