import { ApiObject, Duration, JsonPatch } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import type { Construct } from 'constructs';
import { WEBHOOK_PORT } from '../define/extensions.js';
import { METRICS_PORT, PROBE_PORT } from '../define/operator.js';
import { amend } from './amend.js';
import { argumentsOf } from './arguments.js';
import { BUNDLE_COMMAND, BUNDLE_MOUNTS, type PackedBundle, bundleVolumes } from './bundle.js';
import { NAMESPACE_VARIABLE, type Plan } from './plan.js';
import { LINGER_COMMAND, PRE_STOP_COMMAND } from './pre-stop.js';
import type { InstallObject } from './props.js';
import { CERTIFICATE_MOUNT, WEBHOOK_PORT_NAME } from './webhooks.js';

type Deployment = Extract<InstallObject, { kind: 'Deployment' }>;

const POD = '/spec/template/spec';
const CONTAINER = `${POD}/containers/0`;

/** A preference, so that two replicas still start on a cluster of one node. */
export const SPREAD = {
  maxSkew: 1,
  topologyKey: 'kubernetes.io/hostname',
  whenUnsatisfiable: 'ScheduleAnyway',
};

export function addDeployment(scope: Construct, plan: Plan, account: kplus.IServiceAccount): void {
  const { metadata, selector, topologySpreadConstraints = [SPREAD] } = plan;
  const deployment = new kplus.Deployment(scope, 'deployment', {
    metadata,
    replicas: plan.replicas,
    // The automatic selector holds the construct's path, and a selector cannot change once applied.
    select: false,
    podMetadata: { labels: selector, annotations: plan.podAnnotations },
    serviceAccount: account,
    automountServiceAccountToken: true,
    securityContext: userOf(plan),
    containers: [containerOf(plan)],
  });
  deployment.select(kplus.LabelSelector.of({ labels: selector }));

  // What cdk8s-plus-27 has no props for. These are patches, so that a user's own patches can build on them.
  ApiObject.of(deployment).addJsonPatch(
    JsonPatch.replace('/spec/template/metadata/labels', selector),
    JsonPatch.add(`${POD}/securityContext/seccompProfile`, { type: 'RuntimeDefault' }),
    JsonPatch.add(
      `${POD}/topologySpreadConstraints`,
      topologySpreadConstraints.map((each) => ({ labelSelector: { matchLabels: selector }, ...each })),
    ),
    JsonPatch.add(`${CONTAINER}/securityContext/capabilities`, { drop: ['ALL'] }),
    JsonPatch.add(`${CONTAINER}/terminationMessagePolicy`, 'FallbackToLogsOnError'),
    JsonPatch.add(`${CONTAINER}/lifecycle`, {
      preStop: { exec: { command: plan.hasWebhooks ? LINGER_COMMAND : PRE_STOP_COMMAND } },
    }),
    JsonPatch.add(`${CONTAINER}/resources`, {
      requests: quantitiesOf(plan.resources.requests),
      limits: quantitiesOf(plan.resources.limits),
    }),
  );

  const bundle = plan.packedBundle && addBundle(scope, plan, plan.packedBundle);
  amend<Deployment>(deployment, (json) => {
    addPodSettings(json, plan, bundle);
    dropUnstored(json);
  });
}

function userOf({ assignedUser }: Plan): kplus.PodSecurityContextProps {
  return { ensureNonRoot: true, ...(!assignedUser && { user: 65532, group: 65532 }) };
}

function containerOf(plan: Plan): kplus.ContainerProps {
  const probe = (path: string, options: kplus.ProbeOptions): kplus.Probe =>
    kplus.Probe.fromHttpGet(path, { port: PROBE_PORT, timeoutSeconds: Duration.seconds(3), ...options });
  return {
    name: 'operator',
    image: plan.image,
    imagePullPolicy: (plan.imagePullPolicy ?? 'IfNotPresent') as kplus.ImagePullPolicy,
    command: plan.packedBundle && BUNDLE_COMMAND,
    args: argumentsOf(plan),
    ports: [
      { name: 'metrics', number: METRICS_PORT },
      { name: 'probes', number: PROBE_PORT },
      ...(plan.hasWebhooks ? [{ name: WEBHOOK_PORT_NAME, number: WEBHOOK_PORT }] : []),
    ],
    liveness: probe('/healthz', { initialDelaySeconds: Duration.seconds(10) }),
    readiness: probe('/readyz', { periodSeconds: Duration.seconds(5) }),
    securityContext: { ...userOf(plan), readOnlyRootFilesystem: true, allowPrivilegeEscalation: false },
  };
}

/** A patch is applied to the props of the generated class, which hold each quantity in a wrapper. */
function quantitiesOf(amounts: Readonly<Record<string, string | number>> = {}): object {
  return Object.fromEntries(
    Object.entries(amounts).map(([name, amount]) => [name, { value: String(amount) }]),
  );
}

/** Returns the name of the ConfigMap. */
function addBundle(scope: Construct, { metadata }: Plan, { hash, content }: PackedBundle): string {
  const name = `${metadata.name}-${hash}`;
  return new kplus.k8s.KubeConfigMap(scope, 'bundle', { metadata: { ...metadata, name }, ...content }).name;
}

function addPodSettings({ spec }: Deployment, plan: Plan, bundle: string | undefined): void {
  const pod = spec.template.spec;
  const [container] = pod.containers;
  const { imagePullSecrets, nodeSelector, tolerations, affinity, priorityClassName } = plan;
  const ownNamespace = {
    name: NAMESPACE_VARIABLE,
    valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.namespace' } },
  };
  merge(pod, { imagePullSecrets, nodeSelector, tolerations, affinity, priorityClassName });
  merge(pod, { volumes: plan.volumes });
  merge(container, { env: plan.env, volumeMounts: plan.volumeMounts });
  if (plan.watchesOwnNamespace) merge(container, { env: [ownNamespace] });
  if (plan.hasWebhooks && plan.webhookCertificate) {
    const { secretName } = plan.webhookCertificate;
    merge(pod, { volumes: [{ name: CERTIFICATE_MOUNT.name, secret: { secretName } }] });
    merge(container, { volumeMounts: [CERTIFICATE_MOUNT] });
  }
  if (bundle === undefined) return;
  merge(pod, { volumes: bundleVolumes(bundle) });
  merge(container, { volumeMounts: BUNDLE_MOUNTS });
}

/** Sets the fields that are given. A list grows. */
function merge(target: object, fields: Record<string, unknown>): void {
  const record = target as Record<string, unknown>;
  for (const [name, value] of Object.entries(structuredClone(fields))) {
    if (Array.isArray(value)) record[name] = [record[name] ?? [], value].flat();
    else if (value !== undefined) record[name] = value;
  }
}

/** The server does not store these values, so a tool that compares would see a change for ever. */
function dropUnstored({ spec }: Deployment): void {
  const pod = spec.template.spec;
  if (spec.minReadySeconds === 0) delete spec.minReadySeconds;
  if (pod.hostNetwork === false) delete pod.hostNetwork;
  for (const fields of [pod, ...pod.containers] as Record<string, unknown>[]) {
    for (const [name, value] of Object.entries(fields)) {
      if (Array.isArray(value) && value.length === 0) delete fields[name];
    }
  }
}
