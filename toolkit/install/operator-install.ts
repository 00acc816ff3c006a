import * as kplus from 'cdk8s-plus-27';
import { Construct } from 'constructs';
import type { OperatorDefinition } from '../define/operator.js';
import { finishObjects } from './amend.js';
import { dropNamespace } from './cluster-scoped.js';
import { addDeployment } from './deployment.js';
import type { AnyController, Installable, SettingsOf } from './installable.js';
import { addMetricsService, addPrometheusRule, addServiceMonitor } from './monitoring.js';
import { addNetworkPolicy } from './network-policy.js';
import { NEVER_PRUNE } from './never-prune.js';
import { OperatorCrds } from './operator-crds.js';
import { type Plan, planOf } from './plan.js';
import type { InstallOptions } from './props.js';
import { addRbac } from './rbac.js';
import { addWebhookConfigurations, addWebhookService } from './webhooks.js';

const { k8s } = kplus;

/** What `OperatorInstall` takes. */
export interface OperatorInstallProps<C extends AnyController = AnyController> extends InstallOptions {
  /** What `defineOperator` returned. */
  readonly operator: Installable<C>;

  /** The settings that its controllers declare. They become the operator's flags, so put no secret here. */
  readonly settings?: SettingsOf<C>;

  /**
   * The optional controllers to run. Each adds its own permissions.
   *
   * @default - none
   */
  readonly enable?: readonly string[];

  /**
   * Whether to include the CRDs. Turn it off where `OperatorCrds` or another install provides them.
   *
   * @default true
   */
  readonly crds?: boolean;
}

/**
 * Everything that runs an operator: its CRDs, its Namespace, a ServiceAccount with the permissions that follow
 * from its controllers, roles for its users, and a Deployment that passes Pod Security `restricted`. The objects
 * come in an order that one `kubectl apply` can install. Throws at synthesis if a prop could not work.
 */
export class OperatorInstall<C extends AnyController = AnyController> extends Construct {
  /** The namespace that the operator runs in. */
  readonly namespace: string;

  constructor(scope: Construct, id: string, props: OperatorInstallProps<C>) {
    super(scope, id);
    const { operator, labels, customize, crds = true } = props;
    const plan = planOf(this, { ...props, operator: operator as OperatorDefinition });
    this.namespace = plan.namespace;

    if (crds)
      new OperatorCrds(this, 'crds', {
        operator,
        labels,
        customize,
        operatorNamespace: plan.namespace,
        webhookCertificate: props.webhookCertificate,
      });
    if (plan.createNamespace) addNamespace(this, plan);
    const account = new kplus.ServiceAccount(this, 'account', {
      metadata: { ...plan.metadata, annotations: plan.serviceAccountAnnotations },
    });
    addRbac(this, plan, (purpose) => this.roleName(purpose, plan.name));
    if (plan.hasWebhooks) addWebhookService(this, plan);
    addDeployment(this, plan, account);
    addWebhookConfigurations(this, plan);
    if (plan.podDisruptionBudget) addDisruptionBudget(this, plan);
    if (plan.networkPolicy) addNetworkPolicy(this, plan);
    if (plan.metricsService) addMetricsService(this, plan);
    if (plan.serviceMonitor) addServiceMonitor(this, plan);
    if (plan.prometheusRule) addPrometheusRule(this, plan);
    finishObjects(this, plan);
  }

  /** Names a role and its binding. A subclass overrides this to keep the names of an earlier install. */
  protected roleName(
    purpose: 'operator' | 'editor' | 'viewer' | 'leader-election',
    operator: string,
  ): string {
    // Neither of the first two can hold a dot, so no two installs share a name.
    return `${this.namespace}.${operator}.${purpose}`;
  }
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
