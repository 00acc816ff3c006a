// Which environment a stack deploys, and where.
import * as pulumi from '@pulumi/pulumi';
import type { InstallOptions } from '../install/props.js';
import type { ClusterConfig } from './cluster.js';
import { previewNamespace } from './preview-stack.js';
import { checkMayBeSecret } from './secret-config.js';

type Namespaces = Pick<InstallOptions, 'namespace' | 'watchNamespaces'>;
type Placed = Namespaces & { readonly namespace: string };

/** The environment of the stack's own name. */
export function environmentOfStack<Name extends string>(names: readonly Name[]): Name {
  const stack = pulumi.getStack();
  const name = names.find((each) => each === stack);
  if (name) return name;
  throw new pulumi.RunError(
    `The stack "${stack}" is not an environment. Run "pulumi config set environment <name>" with one of ${names.join(', ')}.`,
  );
}

/** A preview stack is one with the `dev` environment, under any other name. */
export function isPreviewOf(environment: string | undefined): boolean {
  return environment === 'dev' && pulumi.getStack() !== 'dev';
}

export function clusterConfigOf(context: string | undefined): ClusterConfig {
  checkMayBeSecret('kubernetes:context');
  // Explicit providers ignore these keys, and silently using another cluster is the worst way to fail.
  const provider = new pulumi.Config('kubernetes');
  const ignored = Object.keys(pulumi.runtime.allConfig()).filter((key) =>
    /^kubernetes:(?!(context|kubeconfig)$)/.test(key),
  );
  if (ignored.length > 0) {
    void pulumi.log.warn(
      `The operator's resources ignore ${ignored.join(', ')}. Of the kubernetes: keys, only context and kubeconfig apply.`,
    );
  }
  return {
    context: context ?? (provider.get('context') || undefined),
    kubeconfig: provider.get('kubeconfig'),
  };
}

/** @param previewPrefix starts the namespace of a preview stack, and is undefined for any other. */
export function namespacesOf(base: Placed, config: Namespaces, previewPrefix: string | undefined): Placed {
  if (previewPrefix === undefined) {
    const namespace = config.namespace ?? base.namespace;
    // An environment that serves its own namespace goes on doing so when that is renamed.
    const watched = base.watchNamespaces?.map((each) => (each === base.namespace ? namespace : each));
    return { namespace, watchNamespaces: config.watchNamespaces ?? watched };
  }
  if (config.watchNamespaces) {
    throw new pulumi.RunError(
      'Bad config "watchNamespaces": A preview stack serves only its own namespace. Remove the key.',
    );
  }
  const namespace = config.namespace ?? previewNamespace(previewPrefix, pulumi.getStack());
  return { namespace, watchNamespaces: [namespace] };
}

/** Only `dev` may leave these keys out. */
export function requireKeys(environment: string, values: Record<string, string | undefined>): void {
  const commands = Object.keys(values)
    .filter((key) => values[key] === undefined)
    .map((key) => `"pulumi config set ${key} <${key}>"`);
  if (environment === 'dev' || commands.length === 0) return;
  throw new pulumi.RunError(
    `The ${environment} environment never guesses where or what to deploy. Run ${commands.join(' and ')}.`,
  );
}

export function checkRuntimeImage(image: unknown, runtimeImage: unknown): void {
  if (image === undefined || runtimeImage === undefined) return;
  throw new pulumi.RunError(
    'Bad config "runtimeImage": It has no effect beside "image". Remove one of the two.',
  );
}
