// What a stack registers before its component: the providers, and what a preview stack finds missing.
import * as k8s from '@pulumi/kubernetes';
import type * as pulumi from '@pulumi/pulumi';
import { type ClusterConfig, findTarget } from './cluster.js';
import type { LastUpdate } from './last-update.js';
import { type Preview, findOwnObjects, registerOwnObjects } from './preview-stack.js';
import { secretTransformations } from './secret-config.js';

/** The URNs of providers in the state that the stack's two take over from. */
export interface FormerProviders {
  readonly cluster?: string;
  readonly retained?: string;
}

interface Stack {
  /** The component's name. */
  readonly name: string;
  readonly cluster: ClusterConfig;
  readonly last: LastUpdate;
  /** Only a preview stack has this. */
  readonly preview?: Preview;
  readonly formerProviders?: FormerProviders;
}

interface Groundwork extends Pick<LastUpdate, 'cluster' | 'created'> {
  readonly retainedProvider: k8s.Provider;
  /** For the component. */
  readonly options: pulumi.ComponentResourceOptions;
}

/** Throws, before it registers anything, if the config names a cluster that is not the stack's. */
export async function layGroundwork(stack: Stack): Promise<Groundwork> {
  const { name, last, preview, formerProviders = {} } = stack;
  const target = await findTarget(stack.cluster, last);
  const own = preview && (await findOwnObjects(preview, target, last));

  const provider = (role: keyof FormerProviders, args: k8s.ProviderArgs): k8s.Provider => {
    const former = formerProviders[role];
    return new k8s.Provider(role, args, { aliases: former ? [former] : [] });
  };
  const providers = {
    cluster: provider('cluster', target.providerArgs),
    // Only what is never deleted may be adopted. `destroy` would take any other object from its owner.
    retained: provider('retained', { ...target.providerArgs, upsertExistingObjects: true }),
  };
  return {
    cluster: target.cluster,
    created: own?.map(({ metadata }) => metadata.name),
    retainedProvider: providers.retained,
    options: {
      providers: [providers.cluster],
      dependsOn: own && registerOwnObjects(name, preview, own, providers),
      transformations: secretTransformations(),
    },
  };
}
