// `deployStack` cannot export anything itself, so it keeps what the next update needs in a resource of its own.
import * as pulumi from '@pulumi/pulumi';
import { OPERATOR_INSTALLATION } from '../pulumi/operator-installation.js';
import { type LastUpdate, readLastUpdate, stackName } from './last-update.js';

const RECORD = 'cdk8s-tictactoe:index:StackRecord';
const PROVIDER = 'pulumi:providers:kubernetes';

type Resources = Readonly<Record<string, { readonly outputs: LastUpdate }>>;

interface History {
  readonly last: LastUpdate;
  /** Whether the last update made the component by itself, without `deployStack`. */
  readonly isTakeover?: boolean;
  /** Those of such an update, if it used the default provider. */
  readonly formerProviders?: { readonly cluster?: string; readonly retained?: string };
}

export class StackRecord extends pulumi.ComponentResource {
  constructor(name: string, update: LastUpdate, options: pulumi.ComponentResourceOptions) {
    super(RECORD, name, {}, options);
    this.registerOutputs(update);
  }
}

/** @param name the name of the component and of the record. */
export async function readHistory(name: string): Promise<History> {
  const resources = await readResources();
  if (!resources) return { last: await readLastUpdate() };
  const urnOf = (type: string, resource: RegExp | string): string | undefined =>
    Object.keys(resources).find((urn) => {
      const [, , itsType, itsName = ''] = urn.split('::');
      return (
        itsType === type && (typeof resource === 'string' ? itsName === resource : resource.test(itsName))
      );
    });
  const outputsOf = (type: string): LastUpdate | undefined => resources[urnOf(type, name) ?? '']?.outputs;

  const last = outputsOf(RECORD) ?? { namespace: outputsOf(OPERATOR_INSTALLATION)?.namespace };
  const isTakeover = !outputsOf(RECORD) && outputsOf(OPERATOR_INSTALLATION) !== undefined;
  if (!isTakeover || urnOf(PROVIDER, 'cluster')) return { last, isTakeover };
  // Without an alias, a Pulumi CLI from before March 2025 replaces every resource whose provider changes.
  const formerProviders = {
    cluster: urnOf(PROVIDER, /^default(_|$)/),
    retained: urnOf(`${OPERATOR_INSTALLATION}$${PROVIDER}`, `${name}/retained`),
  };
  return { last, isTakeover, formerProviders };
}

async function readResources(): Promise<Resources | undefined> {
  try {
    const { outputs = {} } = (await pulumi.runtime.invoke('pulumi:pulumi:readStackResourceOutputs', {
      stackName: stackName(),
    })) as { outputs?: Resources };
    return outputs;
  } catch (error) {
    void pulumi.log.warn(
      `Pulumi did not list this stack's resources, so the stack knows its cluster only if the program exports "namespace", "cluster" and "created" from deployStack. ${(error as Error).message}`,
    );
    return undefined;
  }
}
