import { k8s } from 'cdk8s-plus-27';
import type { Construct } from 'constructs';
import { WEBHOOK_PORT } from '../define/extensions.js';
import { METRICS_PORT } from '../define/operator.js';
import type { Plan } from './plan.js';
import type { NetworkPorts } from './props.js';

type Ports = NonNullable<NetworkPorts['egressPorts']>;

/** Probes need no rule: a pod's own node can always reach it. */
export const INGRESS: Ports = [{ port: METRICS_PORT }];

/** The API server has no address that a policy could name, so its usual ports stand for it. */
export const EGRESS: Ports = [
  ...[443, 6443, 8443, 53].map((port) => ({ port })),
  { port: 53, protocol: 'UDP' },
];

export function addNetworkPolicy(
  scope: Construct,
  { metadata, selector, networkPolicy, hasWebhooks }: Plan,
): void {
  const { ingressPorts = INGRESS, egressPorts = EGRESS } =
    typeof networkPolicy === 'object' ? networkPolicy : {};
  new k8s.KubeNetworkPolicy(scope, 'network-policy', {
    metadata,
    spec: {
      podSelector: { matchLabels: selector },
      policyTypes: ['Ingress', 'Egress'],
      ingress: rulesOf([...ingressPorts, ...(hasWebhooks ? [{ port: WEBHOOK_PORT }] : [])]),
      egress: rulesOf(egressPorts),
    },
  });
}

function rulesOf(ports: Ports): { ports: k8s.NetworkPolicyPort[] }[] | undefined {
  // A rule without ports would allow all of them.
  if (ports.length === 0) return undefined;
  return [
    { ports: ports.map(({ port, endPort, protocol = 'TCP' }) => ({ port: wrap(port), endPort, protocol })) },
  ];
}

function wrap(port: string | number | undefined): k8s.IntOrString | undefined {
  if (port === undefined) return undefined;
  return typeof port === 'number' ? k8s.IntOrString.fromNumber(port) : k8s.IntOrString.fromString(port);
}
