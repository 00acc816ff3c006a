// What `deployStack` refuses or warns of, because it would cost someone their objects.
import * as pulumi from '@pulumi/pulumi';
import { App, Chart } from 'cdk8s';
import { finalizedKindsOf, reconciledKindsOf } from '../define/controller.js';
import { convertedKindsOf } from '../define/extensions.js';
import { enabledControllers } from '../define/operator.js';
import { manifestsOf } from '../install/manifest.js';
import { declarationOf } from '../kinds/define-kind.js';
import { groupOf } from '../kinds/kind.js';
import type { LastUpdate } from './last-update.js';
import type { ProjectConfig } from './project-config.js';

/** A preview stack shares its cluster, so nothing outside its namespace may be served by it or depend on it. */
export function checkConfinable({ operator, enable = [], namespace, objects }: ProjectConfig['args']): void {
  const refuse = (reason: string, remedy: string): never => {
    throw new pulumi.RunError(
      `The stack "${pulumi.getStack()}" cannot be a preview stack. ${reason} ${remedy}`,
    );
  };
  const ownCluster =
    'Try the branch on a cluster of its own, in the stack "dev" or with another environment.';

  const global = enabledControllers(operator, enable)
    .flatMap((controller) => [controller.kind, ...reconciledKindsOf(controller)])
    .find(({ scope }) => scope === 'Cluster');
  if (global)
    refuse(`A ${global.kind} has no namespace, so its operator would serve everyone's.`, ownCluster);

  const [converted] = convertedKindsOf(operator);
  if (converted) {
    refuse(
      `One webhook converts every ${converted.kind} in the cluster. If it were this stack's, they would be unreadable after "pulumi destroy".`,
      ownCluster,
    );
  }

  const chart = new Chart(new App(), 'objects', { namespace });
  objects?.(chart);
  const outside = manifestsOf(chart).find(({ metadata }) => metadata.namespace !== namespace);
  if (outside) {
    refuse(
      `Its ${outside.kind} ${outside.metadata.name} is outside its namespace, where other stacks have the same one.`,
      'In the objects of "dev", leave the namespace out, or use chart.namespace.',
    );
  }
}

/** A preview stack deletes its Namespace when that leaves the program, and any other stack would move away. */
export function checkSameSort(isPreview: boolean, { namespace, created }: LastUpdate): void {
  if (namespace === undefined || isPreview === (created !== undefined)) return;
  const change = isPreview ? 'make it a preview stack' : 'end its being a preview stack';
  const remedy = isPreview ? 'Give it another environment than "dev"' : 'Set "environment" back to "dev"';
  throw new pulumi.RunError(
    `This stack runs in the namespace ${namespace}, and its config would ${change}, which deletes objects there. ${remedy}, or run "pulumi destroy" first.`,
  );
}

/** `destroy` does not run the program, so `up` is the last chance to say this. */
export function warnOfFinalizers({ operator, enable = [], namespace }: ProjectConfig['args']): void {
  const resources = finalizedKindsOf(enabledControllers(operator, enable))
    .filter((kind) => declarationOf(kind))
    .map((kind) => `${kind.plural}.${groupOf(kind)}`);
  if (resources.length === 0) return;
  void pulumi.log.warn(
    `Before "pulumi destroy", run "kubectl delete ${[...new Set(resources)].join(',')} --all -n ${namespace}". One that is not in the program would outlive the operator, and its finalizer would keep the namespace Terminating.`,
  );
}
