// An install's props with their defaults filled in, and checked.
import { Chart } from 'cdk8s';
import type { Construct } from 'constructs';
import * as v from 'valibot';
import type { Controller } from '../define/controller.js';
import { hasWebhooks } from '../define/extensions.js';
import {
  LOG_LEVELS,
  type OperatorDefinition,
  enabledControllers,
  optionalNamesOf,
} from '../define/operator.js';
import { BUNDLE_MOUNTS, DEFAULT_RUNTIME_IMAGE, type PackedBundle, packBundle } from './bundle.js';
import {
  checkAtLeast,
  checkChoice,
  checkImage,
  checkNamespaceName,
  checkShape,
  fail,
  within,
} from './checks.js';
import { deliverSettings } from './given-settings.js';
import type { InstallOptions, PodOptions } from './props.js';
import { amountOf } from '../kinds/quantity.js';
import { PROP_SCHEMAS } from './prop-schemas.js';

/** The one label by which the Deployment, the Service and the policies select the operator's pods. */
export const NAME_LABEL = 'app.kubernetes.io/name';

export const NAME_LABEL_RULE = `labels cannot set ${NAME_LABEL}, which selects the pods. Use app.kubernetes.io/part-of.`;

/** Holds the pod's own namespace. */
export const NAMESPACE_VARIABLE = 'OPERATOR_NAMESPACE';

/** docs/performance.md derives these. A CPU limit would only throttle Lease renewal during a burst. */
export const RESOURCES = { requests: { cpu: '50m', memory: '128Mi' }, limits: { memory: '256Mi' } };

export interface AnyInstallProps extends InstallOptions {
  readonly operator: OperatorDefinition;
  readonly enable?: readonly string[];
  readonly settings?: unknown;
}

type Defaulted =
  | 'namespace'
  | 'createNamespace'
  | 'image'
  | 'replicas'
  | 'watchNamespaces'
  | 'logLevel'
  | 'enable'
  | 'resources'
  | 'metricsService'
  | 'serviceMonitor';

export type Plan = AnyInstallProps &
  Required<Pick<AnyInstallProps, Defaulted>> & {
    readonly name: string;
    /** Those that run. */
    readonly controllers: readonly Controller[];
    readonly hasWebhooks: boolean;
    /** Whether `watchNamespaces` names the operator's own. */
    readonly watchesOwnNamespace: boolean;
    readonly settingArguments: readonly string[];
    readonly packedBundle?: PackedBundle;
    readonly selector: Record<string, string>;
    /** For the objects in the operator's namespace that are named after it. */
    readonly metadata: { name: string; namespace: string; labels: Record<string, string> };
  };

/** Fills in the defaults and refuses what could not run. */
export function planOf(construct: Construct, props: AnyInstallProps): Plan {
  checkShape(construct, v.partial(v.object(PROP_SCHEMAS)), props);
  const { operator, resources, bundle } = props;
  const { name } = operator;
  const namespace = props.namespace ?? Chart.of(construct).namespace ?? name;
  const enable = [...new Set(props.enable)];
  const selector = { [NAME_LABEL]: name };
  const serviceMonitor = props.serviceMonitor ?? props.prometheusRule ?? false;
  checkEnable(construct, operator, enable);
  if (props.bundle !== undefined && props.image !== undefined)
    fail(construct, 'Set image or bundle, not both.');
  const controllers = enabledControllers(operator, enable);
  const settings = within(construct, () => deliverSettings(props, controllers));
  const plan: Plan = {
    ...props,
    name,
    namespace,
    selector,
    metadata: { name, namespace, labels: selector },
    // Enforcing Pod Security on one of the cluster's own namespaces would stop other people's pods.
    createNamespace: props.createNamespace ?? !/^(default|kube-.*)$/.test(namespace),
    image:
      props.bundle === undefined
        ? (props.image ?? `${name}:${operator.version}`)
        : (props.runtimeImage ?? DEFAULT_RUNTIME_IMAGE),
    replicas: props.replicas ?? 1,
    watchNamespaces: [...new Set(props.watchNamespaces)],
    logLevel: props.logLevel ?? 'info',
    enable,
    controllers,
    hasWebhooks: hasWebhooks(operator, controllers),
    watchesOwnNamespace: props.watchNamespaces?.includes(namespace) ?? false,
    settingArguments: settings.args,
    env: [...(props.env ?? []), ...settings.env],
    packedBundle: bundle === undefined ? undefined : within(construct, () => packBundle(bundle)),
    resources: {
      requests: { ...RESOURCES.requests, ...resources?.requests },
      limits: { ...RESOURCES.limits, ...resources?.limits },
    },
    serviceMonitor,
    metricsService: props.metricsService ?? serviceMonitor,
  };

  checkChoice(construct, 'logLevel', plan.logLevel, LOG_LEVELS);
  checkAtLeast(construct, 'replicas', plan.replicas, 0);
  checkNamespaces(construct, plan, props);
  checkPod(construct, plan);
  if (plan.serviceMonitor && !plan.metricsService) {
    fail(construct, 'serviceMonitor needs the metrics Service. Remove metricsService: false.');
  }
  return plan;
}

export function checkEnable(
  construct: Construct,
  operator: OperatorDefinition,
  enable: readonly string[],
): void {
  const optional = optionalNamesOf(operator);
  if (enable.length > 0 && optional.length === 0) {
    fail(construct, `${operator.name} has no optional controllers. Leave enable out.`);
  }
  for (const name of enable) checkChoice(construct, 'An optional controller', name, optional);
}

function checkNamespaces(construct: Construct, plan: Plan, props: InstallOptions): void {
  for (const name of [plan.namespace, ...plan.watchNamespaces]) checkNamespaceName(construct, name);
  // An empty list that meant "all" would grant the whole cluster by accident.
  if (props.watchNamespaces?.length === 0) {
    fail(construct, 'watchNamespaces is empty. Name a namespace, or leave it out to serve all of them.');
  }
  const global = plan.controllers.find(({ kind }) => kind.scope === 'Cluster');
  if (global && props.watchNamespaces) {
    fail(
      construct,
      `A ${global.kind.kind} has no namespace, so its controller serves all. Leave watchNamespaces out.`,
    );
  }
}

function checkPod(construct: Construct, plan: Plan): void {
  const { image, labels = {}, env = [], volumes = [], volumeMounts = [] } = plan;
  checkImage(construct, image);
  if (NAME_LABEL in labels) fail(construct, NAME_LABEL_RULE);
  checkWithinLimits(construct, 'resources', plan.resources);
  checkWithinLimits(construct, 'childPods.resources', plan.childPods?.resources);
  checkDistinct(construct, 'env', [{ name: NAMESPACE_VARIABLE }, ...env]);
  checkDistinct(construct, 'volumes', [...BUNDLE_MOUNTS, ...volumes]);
  const orphan = volumeMounts.find(({ name }) => !volumes.some((volume) => volume.name === name));
  if (orphan) fail(construct, `volumeMounts names the volume ${orphan.name}. Add it to volumes.`);
}

function checkWithinLimits(construct: Construct, prop: string, resources: PodOptions['resources']): void {
  for (const [name, limit] of Object.entries(resources?.limits ?? {})) {
    const request = resources?.requests?.[name];
    if ((amountOf(request) ?? 0) > (amountOf(limit) ?? 0)) {
      fail(construct, `${prop} requests ${request} of ${name}, but the limit is ${limit}. Set both.`);
    }
  }
}

function checkDistinct(construct: Construct, prop: string, items: readonly { name: string }[]): void {
  const taken = items.find((item, index) => items.findIndex(({ name }) => name === item.name) < index);
  if (taken) fail(construct, `In ${prop}, the name ${taken.name} is taken. Choose another.`);
}
