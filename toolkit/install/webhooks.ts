// What an operator with webhooks needs beside its Deployment.
import { ApiObject } from 'cdk8s';
import { k8s } from 'cdk8s-plus-27';
import type { Construct } from 'constructs';
import { type Webhook, admissionOf, timeoutOf, webhooksOf } from '../define/admission.js';
import { type Controller, type Rule, isAdmission } from '../define/controller.js';
import { convertedKindsOf, webhookNames } from '../define/extensions.js';
import { declarationOf } from '../kinds/define-kind.js';
import { groupOf, resourceOf } from '../kinds/kind.js';
import { CRDS, type Resource, webhookConfigurations } from '../kinds/resource.js';
import { versionOf } from '../kinds/versions.js';
import { dropNamespace } from './cluster-scoped.js';
import type { Plan } from './plan.js';
import type { WebhookOptions } from './props.js';

export const WEBHOOK_PORT_NAME = 'webhooks';
export const CERTIFICATE_MOUNT = {
  name: 'webhook-certificate',
  mountPath: '/var/run/operator/certificate',
  readOnly: true,
};

const NAMESPACE_NAME = 'kubernetes.io/metadata.name';
const KEEP = ['get', 'list', 'watch', 'patch'];

/** How the API server reaches one webhook of the install in this namespace. The operator adds `caBundle`. */
export function clientConfigOf(operator: string, namespace: string, path: string): object {
  return { service: { namespace, name: webhookNames(operator, namespace).service, path, port: 443 } };
}

/** Has cert-manager add `caBundle` instead. */
export function injectionOf(
  { webhookCertificate }: WebhookOptions,
  namespace: string,
): Record<string, string> | undefined {
  return (
    webhookCertificate && { 'cert-manager.io/inject-ca-from': `${namespace}/${webhookCertificate.name}` }
  );
}

export function addWebhookService(scope: Construct, plan: Plan): void {
  const { service, secret } = webhookNames(plan.name, plan.namespace);
  // By its name, so that during an upgrade no request goes to an old pod, which lacks the port.
  const targetPort = k8s.IntOrString.fromString(WEBHOOK_PORT_NAME);
  new k8s.KubeService(scope, 'webhooks', {
    metadata: { ...plan.metadata, name: service },
    spec: { selector: plan.selector, ports: [{ name: WEBHOOK_PORT_NAME, port: 443, targetPort }] },
  });
  // RBAC cannot limit `create` to a name, so the operator only fills this in.
  if (!plan.webhookCertificate)
    new k8s.KubeSecret(scope, 'webhook-certificate', { metadata: { ...plan.metadata, name: secret } });
}

export function addWebhookConfigurations(scope: Construct, plan: Plan): void {
  for (const type of typesOf(plan)) {
    const { apiVersion, kind } = webhookConfigurations(type);
    const webhooks = plan.controllers.filter(isAdmission).flatMap((controller) =>
      webhooksOf(controller)
        .filter((each) => each.type === type)
        .map((webhook) => entryOf(controller, webhook, plan)),
    );
    const metadata = {
      name: webhookNames(plan.name, plan.namespace).configuration,
      annotations: injectionOf(plan, plan.namespace),
    };
    dropNamespace(new ApiObject(scope, type.toLowerCase(), { apiVersion, kind, metadata, webhooks }));
  }
}

/** The rights to keep a certificate: those in the operator's own namespace, and those in the whole cluster. */
export function certificateRules(plan: Plan): Record<'local' | 'global', Rule[]> {
  if (!plan.hasWebhooks || plan.webhookCertificate) return { local: [], global: [] };
  const { secret, configuration } = webhookNames(plan.name, plan.namespace);
  const on = (resource: Resource, resourceNames: string[]): Rule[] =>
    resourceNames.length > 0
      ? [{ apiGroups: [groupOf(resource)], resources: [resource.plural], verbs: KEEP, resourceNames }]
      : [];
  return {
    local: on({ apiVersion: 'v1', kind: 'Secret', plural: 'secrets' }, [secret]),
    global: [
      ...on(CRDS, convertedKindsOf(plan.operator).map(resourceOf)),
      ...typesOf(plan).flatMap((type) => on(webhookConfigurations(type), [configuration])),
    ],
  };
}

function typesOf({ controllers }: Plan): Webhook['type'][] {
  return [
    ...new Set(
      controllers
        .filter(isAdmission)
        .flatMap(webhooksOf)
        .map(({ type }) => type),
    ),
  ];
}

function entryOf(
  controller: Controller,
  { path, operations }: Webhook,
  { name, namespace, watchNamespaces }: Plan,
): object {
  const { kind } = controller;
  const { selector = {}, failurePolicy = 'Fail' } = admissionOf(controller);
  // No pod of the operator's needs an object of its own kinds in order to start.
  const exempt = new Set(['kube-system', ...(declarationOf(kind) ? [] : ['kube-node-lease', namespace])]);
  const matchExpressions = [
    ...(selector.namespaceLabels?.matchExpressions ?? []),
    { key: NAMESPACE_NAME, operator: 'NotIn', values: [...exempt] },
    ...(watchNamespaces.length > 0 ? [{ key: NAMESPACE_NAME, operator: 'In', values: watchNamespaces }] : []),
  ];
  return {
    name: `${controller.name}.${name}.${namespace}`,
    admissionReviewVersions: ['v1'],
    clientConfig: clientConfigOf(name, namespace, path),
    rules: [
      {
        apiGroups: [groupOf(kind)],
        apiVersions: [versionOf(kind)],
        resources: [kind.plural],
        operations,
        scope: kind.scope,
      },
    ],
    // A request in an older version is converted first.
    matchPolicy: 'Equivalent',
    namespaceSelector: { ...selector.namespaceLabels, matchExpressions },
    objectSelector: selector.labels,
    matchConditions:
      operations.join() === 'CREATE'
        ? undefined
        : [{ name: 'more-than-bookkeeping', expression: conditionFor(name, namespace) }],
    failurePolicy,
    sideEffects: 'None',
    // The operator's own refusal, which says more, has to come first.
    timeoutSeconds: Math.ceil(timeoutOf(controller) / 1000) + 2,
  };
}

/** The API server works this out itself, so a finalizer can be removed even while the operator is down. */
function conditionFor(operator: string, namespace: string): string {
  const isLeaving = 'has(oldObject.metadata.deletionTimestamp)';
  const isSame = (field: string): string =>
    `(has(object.metadata.${field}) ? object.metadata.${field} : {}) == (has(oldObject.metadata.${field}) ? oldObject.metadata.${field} : {})`;
  const hasSameContent =
    "size(object) == size(oldObject) && object.all(f, f == 'metadata' || (f in oldObject && object[f] == oldObject[f]))";
  const isOperator = `request.userInfo.username == 'system:serviceaccount:${namespace}:${operator}'`;
  const isBookkeeping = `${hasSameContent} && (${isLeaving} || ${isSame('labels')} && (${isOperator} || ${isSame('annotations')}))`;
  return `request.operation == 'CREATE' || !(request.operation == 'DELETE' ? ${isLeaving} : ${isBookkeeping})`;
}
