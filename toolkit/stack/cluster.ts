// Ties a stack to one cluster. A kubeconfig only says how to reach one: two files can describe the same
// cluster, and one context's name can mean different clusters to different people.
import type * as k8s from '@pulumi/kubernetes';
import * as pulumi from '@pulumi/pulumi';
import type { ClusterReader } from './cluster-reader.js';
import type { DeployedCluster, LastUpdate } from './last-update.js';

export interface ClusterConfig {
  readonly context?: string;
  /** A path or a file's contents, from `kubernetes:kubeconfig`. */
  readonly kubeconfig?: string;
}

export interface Target {
  readonly providerArgs: k8s.ProviderArgs;
  /** These two are absent if a stack that has deployed nothing has no kubeconfig for its cluster. */
  readonly cluster?: DeployedCluster;
  readonly reader?: ClusterReader;
}

/** Finds the configured cluster, and refuses it if the stack is deployed to another. */
export async function findTarget({ context, kubeconfig }: ClusterConfig, last: LastUpdate): Promise<Target> {
  // An empty string stops the SDK from copying $KUBECONFIG into the state. The provider then reads it afresh.
  const providerArgs = { context, kubeconfig: kubeconfig ? pulumi.secret(kubeconfig) : '' };
  // Loaded only now, so that a program that uses just the components loads no client.
  const client = await import('./cluster-reader.js');
  let reader: ClusterReader;
  try {
    reader = new client.ClusterReader(context, kubeconfig);
  } catch (error) {
    const { message } = error as Error;
    // With nothing to create, the provider would not notice, and the update would store the bad context.
    if (last.cluster || (last.namespace && context)) throw new pulumi.RunError(message);
    // A first preview needs no cluster, and inside a pod the provider needs no kubeconfig.
    void pulumi.log.warn(message);
    return { providerArgs };
  }

  const cluster = await identify(reader, last);
  // With the context in the state, `refresh` and `destroy` ignore the current one.
  const pinned = { ...providerArgs, context: cluster.context, clusterIdentifier: cluster.identifier };
  return { providerArgs: pinned, cluster, reader };
}

async function identify(reader: ClusterReader, last: LastUpdate): Promise<DeployedCluster> {
  const { context, server } = reader;
  const system = await reader.namespace('kube-system');
  const uid = typeof system === 'object' ? system.uid : undefined;
  const { cluster: deployed, namespace } = last;

  if (deployed) {
    const isSame = uid && deployed.uid ? uid === deployed.uid : server === deployed.server;
    if (!isSame) {
      const evidence = `It was deployed through the context "${deployed.context}" (${deployed.server}).`;
      refuse(reader, evidence, deployed.context);
    }
    return { ...deployed, context, server, uid: uid ?? deployed.uid };
  }
  // An older version recorded no cluster, but the right one has the operator's namespace.
  if (namespace && (await reader.namespace(namespace)) === 'missing') {
    refuse(reader, `That cluster has no namespace ${namespace}.`);
  }
  return { context, server, uid, identifier: uid ?? server };
}

/** A replacement would delete every object, through a context whose name may by now mean the new cluster. */
function refuse({ context, server }: ClusterReader, evidence: string, stored?: string): never {
  const advice =
    stored === context
      ? `Use a kubeconfig in which "${context}" means that cluster. "pulumi destroy" and "pulumi refresh" trust the name, so with this one they would act on the wrong cluster, where another stack's objects may have the same names. Only if this cluster replaces a deleted one, run "pulumi destroy" to empty the state.`
      : 'Run "pulumi config set context <context>" with one that is. To move the stack, run "pulumi destroy" first.';
  throw new pulumi.RunError(
    `The context "${context}" (${server}) is not this stack's cluster. ${evidence} ${advice}`,
  );
}
