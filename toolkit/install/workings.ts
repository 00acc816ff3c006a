// The objects of an install, from its plan.
import * as kplus from 'cdk8s-plus-27';
import type { Construct } from 'constructs';
import { finishObjects } from './amend.js';
import { dropNamespace } from './cluster-scoped.js';
import { addDeployment } from './deployment.js';
import { addMetricsService, addPrometheusRule, addServiceMonitor } from './monitoring.js';
import { addNetworkPolicy } from './network-policy.js';
import { NEVER_PRUNE } from './never-prune.js';
import type { Plan } from './plan.js';
import { type RolePurpose, addRbac } from './rbac.js';
import { addWebhookConfigurations, addWebhookService } from './webhooks.js';

const { k8s } = kplus;

/** Everything but the CRDs. */
export function addWorkings(scope: Construct, plan: Plan, nameOf: (purpose: RolePurpose) => string): void {
  if (plan.createNamespace) addNamespace(scope, plan);
  const account = new kplus.ServiceAccount(scope, 'account', {
    metadata: { ...plan.metadata, annotations: plan.serviceAccountAnnotations },
  });
  addRbac(scope, plan, nameOf);
  if (plan.hasWebhooks) addWebhookService(scope, plan);
  addDeployment(scope, plan, account);
  addWebhookConfigurations(scope, plan);
  if (plan.podDisruptionBudget) addDisruptionBudget(scope, plan);
  if (plan.networkPolicy) addNetworkPolicy(scope, plan);
  if (plan.metricsService) addMetricsService(scope, plan);
  if (plan.serviceMonitor) addServiceMonitor(scope, plan);
  if (plan.prometheusRule) addPrometheusRule(scope, plan);
  finishObjects(scope, plan);
}

function addNamespace(scope: Construct, { namespace }: Plan): void {
  // `warn` reports a bad Deployment at apply; `enforce` alone would only refuse its pods later.
  const labels = {
    'pod-security.kubernetes.io/enforce': 'restricted',
    'pod-security.kubernetes.io/warn': 'restricted',
  };
  const metadata = { name: namespace, labels, annotations: NEVER_PRUNE };
  dropNamespace(new k8s.KubeNamespace(scope, 'namespace', { metadata }));
}

function addDisruptionBudget(scope: Construct, { metadata, selector }: Plan): void {
  new k8s.KubePodDisruptionBudget(scope, 'disruption-budget', {
    metadata,
    spec: {
      maxUnavailable: k8s.IntOrString.fromNumber(1),
      selector: { matchLabels: selector },
      // Otherwise two replicas that both crash would block a drain for ever.
      unhealthyPodEvictionPolicy: 'AlwaysAllow',
    },
  });
}
