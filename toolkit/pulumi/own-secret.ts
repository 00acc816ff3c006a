// The Secret through which secret inputs reach the operator's pods.
import { createHash } from 'node:crypto';
import * as k8s from '@pulumi/kubernetes';
import type * as pulumi from '@pulumi/pulumi';
import { ApiObject, App, Chart } from 'cdk8s';
import { finishObjects } from '../install/amend.js';
import { manifestsOf } from '../install/manifest.js';
import type { ObjectOptions } from '../install/props.js';
import { type Manifest, resourceName } from './register.js';

interface OwnSecret {
  readonly deployment: Manifest;
  readonly data: Promise<Record<string, pulumi.Output<string>>>;
  readonly objectOptions: ObjectOptions;
}

/**
 * Returns its name. New data makes a new Secret, with a name that Pulumi draws at random. That rolls the pods
 * and says nothing about the values, as a hash would. The old pods keep their Secret until they are gone.
 */
export function registerOwnSecret(
  prefix: string,
  { deployment, data, objectOptions }: OwnSecret,
  options: pulumi.CustomResourceOptions,
): pulumi.Output<string> {
  const chart = new Chart(new App(), 'secret');
  const { name: operator, namespace } = deployment.metadata;
  const metadata = { name: `${operator}-inputs`, namespace };
  new ApiObject(chart, 'secret', { apiVersion: 'v1', kind: 'Secret', metadata });
  finishObjects(chart, objectOptions);
  const [manifest] = manifestsOf(chart) as [Manifest];
  const { name, ...rest } = manifest.metadata;
  // Pulumi starts the drawn name with the resource's, so this one cannot have the usual slashes.
  const place = createHash('sha256').update(resourceName(prefix, manifest)).digest('hex').slice(0, 6);
  const args = { metadata: rest, immutable: true, stringData: data };
  return new k8s.core.v1.Secret(`${name}-${place}`, args, options).metadata.name;
}
