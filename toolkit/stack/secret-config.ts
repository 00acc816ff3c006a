// Keeps what was set with `pulumi config set --secret` secret. Pulumi says only which keys hold a secret, so after
// `--path` all that is under the key counts as one.
import * as pulumi from '@pulumi/pulumi';
import type { InstallOptions } from '../install/props.js';

const secretValues = (fields: object): object =>
  Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, pulumi.secret(value)]));

const secretVariables = (env: NonNullable<InstallOptions['env']>): object =>
  env.map((each) => (each.value === undefined ? each : { ...each, value: pulumi.secret(each.value) }));

/** The keys whose values the components take as inputs. */
const AS_INPUT: Readonly<Record<string, (value: never) => unknown>> = {
  image: pulumi.secret,
  runtimeImage: pulumi.secret,
  env: secretVariables,
  settings: secretValues,
  companionImages: secretValues,
  podAnnotations: secretValues,
  serviceAccountAnnotations: secretValues,
};

/** The keys whose values reach only the Deployment's pod template. */
const IN_TEMPLATE = [
  'affinity',
  'assignedUser',
  'childPods',
  'imagePullPolicy',
  'imagePullSecrets',
  'logLevel',
  'nodeSelector',
  'priorityClassName',
  'propagateLabels',
  'resources',
  'secretSettings',
  'tolerations',
  'topologySpreadConstraints',
  'volumeMounts',
  'volumes',
];

/** A key without a prefix is the project's. */
export function isSecretKey(key: string): boolean {
  // The SDK leaves this function out of its types, and has no other way to tell.
  const runtime = pulumi.runtime as unknown as { isConfigSecret(key: string): boolean };
  return runtime.isConfigSecret(key.includes(':') ? key : `${pulumi.getProject()}:${key}`);
}

export function checkMayBeSecret(key: string): void {
  if (!isSecretKey(key) || Object.hasOwn(AS_INPUT, key) || IN_TEMPLATE.includes(key)) return;
  throw new pulumi.RunError(
    `Bad config "${key}": It cannot be kept secret, since it shows in the stack's resources. Set it again with --plaintext.`,
  );
}

/** The config with each secret value as a secret output. The result suits the components, whatever its type says. */
export function withSecretInputs<Config extends object>(config: Config): Config {
  const entries = Object.entries(config).map(([key, value]: [string, unknown]) => {
    const asInput = isSecretKey(key) ? AS_INPUT[key] : undefined;
    return [key, asInput ? asInput(value as never) : value];
  });
  return Object.fromEntries(entries) as Config;
}

/** For the component. Has the pod template encrypted in the state if another secret key reaches it. */
export function secretTransformations(): pulumi.ResourceTransformation[] {
  const conceal: pulumi.ResourceTransformation = ({ type, props, opts }) => {
    if (type !== 'kubernetes:apps/v1:Deployment') return undefined;
    const spec = Promise.resolve(props.spec as { template: unknown }).then((fields) => ({
      ...fields,
      template: pulumi.secret(fields.template),
    }));
    return { props: { ...props, spec }, opts };
  };
  return IN_TEMPLATE.some(isSecretKey) ? [conceal] : [];
}
