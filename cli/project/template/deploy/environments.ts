// What each environment changes in the install. Each has a folder in dist/, and a Pulumi stack of its name deploys it.
// Give each a cluster of its own, or its own `namespace` and `watchNamespaces`.
import type { Environment } from 'cdk8s-tictactoe';

export const environments = {
  dev: { logLevel: 'debug' },
  prod: { replicas: 2, podDisruptionBudget: true },
} satisfies Record<string, Environment>;
