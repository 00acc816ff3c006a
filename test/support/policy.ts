import { expect } from 'vitest';
import type { GameCluster } from './game-cluster.js';
import { GAMES, MOVES, type Table } from './table.js';

/** Has the API server turn down those writes of games and Moves in the namespace that fail a CEL expression. */
export async function demand(
  cluster: GameCluster,
  table: Table,
  operations: string[],
  expression: string,
  message: string,
) {
  const api = '/apis/admissionregistration.k8s.io/v1';
  const metadata = { name: table.namespace };
  const resourceRules = [
    { apiGroups: ['*'], apiVersions: ['*'], resources: [GAMES.plural, MOVES.plural], operations: ['*'] },
  ];
  const applies = `request.operation in ${JSON.stringify(operations)} || request.name == 'canary'`;
  await cluster.admin.send('POST', `${api}/validatingadmissionpolicies`, {
    metadata,
    spec: {
      matchConstraints: {
        resourceRules,
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': table.namespace } },
      },
      validations: [
        { expression: `!(${applies}) || (request.name != 'canary' && (${expression}))`, message },
      ],
    },
  });
  await cluster.admin.send('POST', `${api}/validatingadmissionpolicybindings`, {
    metadata,
    spec: { policyName: metadata.name, validationActions: ['Deny'] },
  });
  // A policy takes a moment to come into force.
  const canary = { apiVersion: GAMES.apiVersion, kind: GAMES.kind, metadata: { name: 'canary' } };
  const attempt = () =>
    cluster.kubectl(`create --dry-run=server -n ${table.namespace} -f -`, canary).catch(String);
  await expect.poll(attempt, { interval: 250 }).toContain(message);
}
