import * as pulumi from '@pulumi/pulumi';
import type { Controller } from '../define/controller.js';
import type { Project } from '../install/project.js';
import { rethrowFast } from '../pulumi/fail-fast.js';
import {
  OperatorInstallation,
  type OperatorInstallationInputs,
  draftInstall,
} from '../pulumi/operator-installation.js';
import { layGroundwork } from './groundwork.js';
import type { DeployedCluster } from './last-update.js';
import type { Preview } from './preview-stack.js';
import { type ProjectConfig, readProjectConfig } from './project-config.js';
import { checkConfinable, checkSameSort, warnOfFinalizers } from './safety.js';
import { StackRecord, readHistory } from './stack-record.js';
import { takeOver } from './takeover.js';

/** Part of every URN in users' state. */
const NAME = 'operator';

/** What `deployStack` takes. */
interface StackProject<C extends Controller> extends Omit<Project<C>, 'install'> {
  /** What every environment starts from. It may hold outputs, such as the digest of an image. */
  readonly install: Omit<OperatorInstallationInputs<C>, 'retainedProvider'>;
}

/** What `deployStack` returns, for the program to export. */
export interface StackOutputs {
  /** Where the operator runs. */
  readonly namespace: string;
  /** The cluster that the stack belongs to. It is absent where there is no kubeconfig. */
  readonly cluster?: DeployedCluster;
  /** The CRDs and the Namespace that a preview stack found missing and created. */
  readonly created?: readonly string[];
}

/**
 * Deploys a project as the current Pulumi stack. The stack's name, or its config key `environment`, picks the
 * environment, and its other keys override the install's props. The stack refuses any cluster but its first.
 * With the environment `dev` under another name, it is a preview stack in the namespace `<operator>-<stack>`.
 *
 * @example export const { namespace, cluster } = await deployStack({ install, environments });
 */
export function deployStack<C extends Controller>(project: StackProject<C>): Promise<StackOutputs> {
  // An output passes through the overlays as any value does.
  return deploy(project as Project<C>).catch(rethrowFast);
}

async function deploy(project: Project<Controller>): Promise<StackOutputs> {
  const { args, isPreview, cluster: clusterConfig } = readProjectConfig(project);
  const { namespace } = args;
  if (isPreview) checkConfinable(args);
  checkInstall(args);
  const { last, unrecorded } = await readHistory();
  checkSameSort(isPreview, last);
  const formerProviders = takeOver(unrecorded, NAME, namespace);

  const { cluster, created, retainedProvider, options } = await layGroundwork({
    name: NAME,
    last,
    formerProviders,
    cluster: clusterConfig,
    preview: isPreview ? previewOf(args) : undefined,
  });
  if (created?.includes(namespace)) warnOfFinalizers(args);
  const own = isPreview && { createNamespace: false, crds: false };
  new OperatorInstallation(NAME, { ...args, ...own, retainedProvider }, options);
  const outputs = { namespace, cluster, created };
  // It waits for what `created` names, so that it never claims an object that the stack failed to create.
  new StackRecord(NAME, outputs, { dependsOn: options.dependsOn });
  return outputs;
}

/** The component would refuse the same, but only after the providers are registered, and with a stack trace. */
function checkInstall(args: ProjectConfig['args']): void {
  try {
    draftInstall(args);
  } catch (error) {
    throw new pulumi.RunError((error as Error).message.replace(/^install\/operator: /, ''));
  }
}

function previewOf(args: ProjectConfig['args']): Preview {
  return {
    ...args,
    operator: args.operator.name,
    synthesize: (createNamespace) => draftInstall({ ...args, createNamespace, crds: true }),
  };
}
