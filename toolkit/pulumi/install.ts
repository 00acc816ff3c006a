// Registers an operator's CRDs and objects, in an order that the API server accepts.
import type * as k8s from '@pulumi/kubernetes';
import type * as pulumi from '@pulumi/pulumi';
import { NEVER_PRUNE } from '../install/never-prune.js';
import type { ObjectOptions } from '../install/props.js';
import { adoptingProvider } from './adopting-provider.js';
import type { LateValues } from './late-values.js';
import { registerOwnSecret } from './own-secret.js';
import { FORCE, type Manifest, ESTABLISHED, register } from './register.js';

interface Install {
  /** The component that the resources belong to. */
  readonly parent: pulumi.ComponentResource;
  /** Starts the name of each resource. */
  readonly prefix: string;
  readonly manifests: readonly Manifest[];
  /** With these, the manifests are a draft. */
  readonly late?: LateValues;
  /** For the Secret that holds secret inputs. */
  readonly objectOptions: ObjectOptions;
  /** @default - a copy of the parent's provider that adopts existing objects */
  readonly retainedProvider?: k8s.Provider;
}

type Binding = Manifest & { readonly roleRef: { readonly kind: string; readonly name: string } };

/** Deleting one of these would delete other people's objects with it, so `destroy` leaves them. */
const RETAINED = ['CustomResourceDefinition', 'Namespace'];

/** Each tier waits for those before it: a binding needs its role, and a pod its permissions and its files. */
const TIERS = [
  RETAINED,
  ['ServiceAccount', 'Role', 'ClusterRole', 'ConfigMap', 'Secret'],
  // The operator is ready once it has put its CA bundle into the configurations that it finds.
  ['RoleBinding', 'ClusterRoleBinding', 'MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'],
];

/** Returns the resources. Whatever depends on all of them is created once the operator runs. */
export function registerInstall(install: Install): pulumi.Resource[] {
  const { parent, prefix, manifests, late, objectOptions, retainedProvider } = install;
  const registered = new Map<Manifest, pulumi.CustomResource>();
  let provider = retainedProvider;
  let secretName: pulumi.Output<string> | undefined;

  for (const tier of inTiers(manifests)) {
    const dependsOn = [...registered.values()];
    for (const manifest of tier) {
      const retention = RETAINED.includes(manifest.kind) && {
        retainOnDelete: true,
        provider: (provider ??= adoptingProvider(`${prefix}/retained`, parent)),
      };
      const inputs = isBinding(manifest) ? afterItsRole(manifest, registered) : manifest;
      const annotations = { ...FORCE, ...waitsOf(manifest) };
      if (manifest.kind === 'Deployment' && late?.secretData) {
        const secret = { deployment: manifest, data: late.secretData, objectOptions };
        secretName = registerOwnSecret(prefix, secret, { parent, dependsOn });
      }
      const options = { parent, dependsOn, ...retention };
      const final = late?.complete(manifest, secretName);
      registered.set(manifest, register(prefix, inputs, annotations, options, final));
    }
  }
  return [...registered.values()];
}

function waitsOf({ kind, metadata: { annotations = {} } }: Manifest): Record<string, string> {
  // The provider would wait for the Service's endpoints, which the Deployment's own wait covers.
  if (kind === 'Service') return { 'pulumi.com/skipAwait': 'true' };
  if (kind !== 'CustomResourceDefinition') return {};
  // An update that adds one of these leaves the CRD established. Without a wait for it, the provider may store the
  // older object from its cache, and show the same update again.
  const marks = Object.keys(NEVER_PRUNE)
    .filter((key) => annotations[key])
    .map((key) => `jsonpath={.metadata.annotations['${key}']}`);
  return { 'pulumi.com/waitFor': JSON.stringify([ESTABLISHED, ...marks]) };
}

function inTiers(manifests: readonly Manifest[]): Manifest[][] {
  const early = TIERS.map((kinds) => manifests.filter(({ kind }) => kinds.includes(kind)));
  return [...early, manifests.filter(({ kind }) => !TIERS.flat().includes(kind))];
}

function isBinding(manifest: Manifest): manifest is Binding {
  return 'roleRef' in manifest;
}

/**
 * A preview tries each object on the server, which lets only someone with `bind` refer to a role that is not
 * there yet. A role's id is unknown until it exists, and the provider does not try an object with an unknown in it.
 */
function afterItsRole(binding: Binding, registered: ReadonlyMap<Manifest, pulumi.CustomResource>): Manifest {
  const { roleRef } = binding;
  const namespace = roleRef.kind === 'Role' ? binding.metadata.namespace : undefined;
  const [, role] =
    [...registered].find(
      ([{ kind, metadata }]) =>
        kind === roleRef.kind && metadata.name === roleRef.name && metadata.namespace === namespace,
    ) ?? [];
  const deferred = { ...binding, roleRef: { ...roleRef, name: role?.id.apply(() => roleRef.name) } };
  return role ? deferred : binding;
}
