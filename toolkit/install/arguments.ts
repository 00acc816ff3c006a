// The operator's command line, as its Deployment states it.
import { type ChildPolicy, childPolicyArguments } from '../define/child-policy.js';
import { NAMESPACE_VARIABLE, type Plan } from './plan.js';
import { CERTIFICATE_MOUNT } from './webhooks.js';

/** The kubelet fills this in, so the argument follows when kustomize moves the install to another namespace. */
export const OWN_NAMESPACE = `$(${NAMESPACE_VARIABLE})`;

export function argumentsOf(plan: Plan): string[] {
  const { namespace, watchNamespaces, enable, logLevel } = plan;
  const { labels = {}, propagateLabels = [], assignedUser = false, childPods = {} } = plan;
  const policy = { labels, propagateLabels, assignedUser, childPods } as ChildPolicy;
  return [
    // Even one replica overlaps with its successor during a rollout.
    '--leader-elect',
    `--log-level=${logLevel}`,
    ...watchNamespaces.map((each) => `--namespace=${each === namespace ? OWN_NAMESPACE : each}`),
    ...(plan.hasWebhooks && plan.webhookCertificate
      ? [`--webhook-cert-dir=${CERTIFICATE_MOUNT.mountPath}`]
      : []),
    ...(enable.length > 0 ? [`--enable=${enable.join(',')}`] : []),
    // A doubled dollar sign keeps the kubelet from reading a user's text as a variable.
    ...[...plan.settingArguments, ...childPolicyArguments(policy)].map((text) => text.split('$').join('$$')),
  ];
}

/** A Deployment's arguments as the kubelet hands them to a pod in this namespace. */
export function expandArguments(args: readonly string[], namespace: string): string[] {
  const references = new RegExp(`\\$\\$|\\$\\(${NAMESPACE_VARIABLE}\\)`, 'g');
  return args.map((text) => text.replace(references, (match) => (match === '$$' ? '$' : namespace)));
}
