// What a stack deploys: an environment with the stack's config laid over it.
import * as pulumi from '@pulumi/pulumi';
import { ENVIRONMENTS, type Environment } from '../constructs/app/environments.js';
import type { ClusterConfig } from './cluster.js';
import { previewNamespace, previewNodePort } from './preview-stack.js';
import { ENVIRONMENT_NAMES, type EnvironmentName, readSettings } from './settings.js';

interface StackConfig {
  readonly environment: Environment;
  /** Whether this is a preview stack: one with the `dev` environment, under any other name. */
  readonly isPreview: boolean;
  /** Replaces the node port of the sample Grafana. */
  readonly sampleNodePort?: number;
  readonly cluster: ClusterConfig;
}

export function readStackConfig(): StackConfig {
  const stack = pulumi.getStack();
  const { environment, context, sampleGames, sampleNodePort, ownCrds, ...overrides } = readSettings();
  const name = environment ?? environmentNamed(stack);
  const isPreview = name === 'dev' && stack !== 'dev';
  // Explicit providers ignore these keys, and silently using another cluster is the worst way to fail.
  const provider = new pulumi.Config('kubernetes');
  const cluster = {
    context: context ?? (provider.get('context') || undefined),
    kubeconfig: provider.get('kubeconfig'),
  };

  if (isPreview && overrides.watchNamespaces) {
    throw new pulumi.RunError(
      'Bad config "watchNamespaces": A preview stack serves only its own namespace. Remove the key.',
    );
  }
  const base = ENVIRONMENTS[name];
  const defaults = isPreview ? confinedTo(previewNamespace(stack), base.operator) : base.operator;
  const namespace = overrides.namespace ?? defaults.namespace;
  // An environment that serves its own namespace goes on doing so when that is renamed.
  const watchNamespaces = defaults.watchNamespaces?.map((each) =>
    each === defaults.namespace ? namespace : each,
  );
  const operator = { ...defaults, watchNamespaces, ...overrides, namespace };

  if (name !== 'dev') requireKeys(name, { context: cluster.context, image: overrides.image });
  if (operator.image && operator.runtimeImage) {
    throw new pulumi.RunError(
      'Bad config "runtimeImage": It has no effect beside "image". Remove one of the two.',
    );
  }
  return {
    environment: {
      ...base,
      operator,
      samples: sampleGames ?? base.samples,
      ownCrds: ownCrds ?? base.ownCrds,
    },
    isPreview,
    sampleNodePort: sampleNodePort ?? (isPreview ? previewNodePort(stack) : undefined),
    cluster,
  };
}

function environmentNamed(stack: string): EnvironmentName {
  const name = ENVIRONMENT_NAMES.find((each) => each === stack);
  if (name) return name;
  throw new pulumi.RunError(
    `The stack "${stack}" is not an environment. Run "pulumi config set environment <name>" with one of ${ENVIRONMENT_NAMES.join(', ')}.`,
  );
}

function confinedTo(namespace: string, operator: Environment['operator']): Environment['operator'] {
  return { ...operator, namespace, watchNamespaces: [namespace] };
}

function requireKeys(environment: EnvironmentName, values: Record<string, string | undefined>): void {
  const commands = Object.keys(values)
    .filter((key) => values[key] === undefined)
    .map((key) => `"pulumi config set ${key} <${key}>"`);
  if (commands.length === 0) return;
  throw new pulumi.RunError(
    `The ${environment} environment never guesses where or what to deploy. Run ${commands.join(' and ')}.`,
  );
}
