// `deployStack` cannot export anything itself, so it keeps what the next update needs in a resource of its own.
import * as pulumi from '@pulumi/pulumi';
import { OPERATOR_INSTALLATION } from '../pulumi/operator-installation.js';
import { type LastUpdate, readLastUpdate, stackName } from './last-update.js';

const RECORD = 'cdk8s-tictactoe:index:StackRecord';

export interface StoredResource {
  readonly urn: string;
  /** After the types of its ancestors, each followed by "$". */
  readonly type: string;
  readonly name: string;
  readonly outputs: LastUpdate;
}

interface History {
  readonly last: LastUpdate;
  /** The resources of a stack that has no record yet. */
  readonly unrecorded: readonly StoredResource[];
}

export class StackRecord extends pulumi.ComponentResource {
  constructor(name: string, update: LastUpdate, options: pulumi.ComponentResourceOptions) {
    super(RECORD, name, {}, options);
    this.registerOutputs(update);
  }
}

export async function readHistory(): Promise<History> {
  if (await mayLackState()) {
    void pulumi.log.warn(
      'This Pulumi CLI cannot tell a preview whether the stack is new. If it is not, the preview may show changes that the update will not make. Use Pulumi 3.135 or later.',
    );
    return { last: {}, unrecorded: [] };
  }
  const resources = await readResources();
  if (!resources) return { last: await readLastUpdate(), unrecorded: [] };
  const outputsOf = (type: string): LastUpdate | undefined =>
    resources.find((each) => each.type === type)?.outputs;
  const record = outputsOf(RECORD);
  if (record) return { last: record, unrecorded: [] };
  return { last: { namespace: outputsOf(OPERATOR_INSTALLATION)?.namespace }, unrecorded: resources };
}

/**
 * The engine crashes when it lists the resources of a stack without a state, and before 3.135 a new stack has none
 * until its first update. The nearest sign of that version is parameterization, which came with 3.133.
 */
async function mayLackState(): Promise<boolean> {
  if (!pulumi.runtime.isDryRun() || pulumi.runtime.supportsParameterization()) return false;
  return Object.keys(await readLastUpdate()).length === 0;
}

async function readResources(): Promise<StoredResource[] | undefined> {
  try {
    const { outputs: byUrn = {} } = (await pulumi.runtime.invoke('pulumi:pulumi:readStackResourceOutputs', {
      stackName: stackName(),
    })) as { outputs?: Record<string, { outputs?: LastUpdate }> };
    return Object.entries(byUrn).map(([urn, { outputs = {} }]) => {
      const [, , type = '', name = ''] = urn.split('::');
      return { urn, type, name, outputs };
    });
  } catch (error) {
    void pulumi.log.warn(
      `Pulumi did not list this stack's resources, so the stack knows its cluster only if the program exports "namespace", "cluster" and "created" from deployStack. ${(error as Error).message}`,
    );
    return undefined;
  }
}
