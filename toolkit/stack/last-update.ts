import * as pulumi from '@pulumi/pulumi';

/** What a stack records of its cluster. It holds no path and no credentials. */
export interface DeployedCluster {
  readonly context: string;
  readonly server: string;
  /** The uid of the `kube-system` Namespace, if a deployer was allowed to read it. */
  readonly uid?: string;
  /** The provider replaces everything when this changes, so it keeps its first value. */
  readonly identifier: string;
}

/** What the last update recorded. A new or destroyed stack has nothing, and an older version wrote only `namespace`. */
export interface LastUpdate {
  readonly namespace?: string;
  readonly cluster?: DeployedCluster;
  readonly created?: readonly string[];
}

/** This is the call behind `StackReference`, which would also add a resource to every preview. */
export async function readLastUpdate(): Promise<LastUpdate> {
  const { outputs } = (await pulumi.runtime.invoke('pulumi:pulumi:readStackOutputs', {
    name: stackName(),
  })) as {
    outputs?: LastUpdate;
  };
  return outputs ?? {};
}

/** A backend of your own calls every organization "organization", and its older layout refuses that prefix. */
export function stackName(): string {
  const organization = pulumi.getOrganization();
  const stack = pulumi.getStack();
  return organization === 'organization' ? stack : `${organization}/${pulumi.getProject()}/${stack}`;
}
