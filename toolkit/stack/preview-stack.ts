// A preview stack is a short-lived copy of `dev`, such as one for a pull request. It shares its cluster with
// others, so it creates only what is missing, and deletes only what is its alone.
import { createHash } from 'node:crypto';
import type * as k8s from '@pulumi/kubernetes';
import * as pulumi from '@pulumi/pulumi';
import { isNamespaceName } from '../kinds/names.js';
import { type Manifest, UNTIL_ESTABLISHED, register } from '../pulumi/register.js';
import type { Target } from './cluster.js';
import type { LastUpdate } from './last-update.js';

/** Marks the Namespace, since a first update that fails leaves no outputs to remember it by. */
const CREATED_BY = 'cdk8s-tictactoe/created-by-stack';

/** What a preview stack may have to create outside its component. */
export interface Preview {
  /** Names the Lease. */
  readonly operator: string;
  readonly namespace: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly createNamespace?: boolean;
  readonly crds?: boolean;
  /** The objects of the install, with its CRDs. */
  readonly synthesize: (createNamespace: boolean | undefined) => Manifest[];
}

export interface Providers {
  readonly cluster: k8s.Provider;
  readonly retained: k8s.Provider;
}

/** A stack's name may be longer than a namespace's, and hold capitals, "_" and ".". A hash keeps those apart. */
export function previewNamespace(prefix: string, stack: string): string {
  const plain = `${prefix}-${stack}`;
  if (isNamespaceName(plain)) return plain;
  const readable = plain.toLowerCase().replace(/[^a-z0-9]+/g, '-');
  return `${readable.slice(0, 54)}-${createHash('sha256').update(stack).digest('hex').slice(0, 8)}`;
}

/**
 * The CRDs and the Namespace that are this stack's to register: those that are missing, and those that it
 * created before.
 */
export async function findOwnObjects(
  preview: Preview,
  { reader, cluster }: Target,
  { created: createdBefore, namespace: former }: LastUpdate,
): Promise<Manifest[]> {
  if (former && former !== preview.namespace && createdBefore?.includes(former)) {
    throw new pulumi.RunError(
      `This preview stack created the namespace ${former}, and a move to ${preview.namespace} would delete all that is in it. Run "pulumi config set namespace ${former}", or "pulumi destroy" first.`,
    );
  }
  // In a pod the provider reaches a cluster that this program cannot ask, and a guess could change its CRDs.
  if (!reader && process.env.KUBERNETES_SERVICE_HOST) {
    throw new pulumi.RunError('A preview stack has to see what its cluster already has. Set KUBECONFIG.');
  }
  const wantsNamespace = preview.synthesize(preview.createNamespace).some(({ kind }) => kind === 'Namespace');
  const isOwn = async ({ kind, metadata: { name } }: Manifest): Promise<boolean> => {
    if (createdBefore?.includes(name)) return true;
    const found = await (kind === 'Namespace' ? reader?.namespace(name) : reader?.crd(name));
    if (typeof found === 'object') return found.annotations?.[CREATED_BY] === pulumi.getStack();
    // A first preview needs no cluster. Later, a guess could claim what is someone else's.
    if (found === 'unknown' && (createdBefore || cluster?.uid)) {
      throw new pulumi.RunError(`The cluster did not say whether the ${kind} ${name} exists. Try again.`);
    }
    // Someone who may not even read an object relies on an administrator to have made it.
    return found !== 'forbidden' && (kind !== 'Namespace' || wantsNamespace);
  };

  // Dropping a Namespace from the program would delete it, so one that it made stays whatever the config says.
  const candidates = preview
    .synthesize(true)
    .filter(
      ({ kind }) => kind === 'Namespace' || (kind === 'CustomResourceDefinition' && preview.crds !== false),
    );
  const verdicts = await Promise.all(candidates.map(isOwn));
  return candidates.filter((_, index) => verdicts[index]);
}

/** Registers what {@link findOwnObjects} found. Nothing is forced, so a CRD that appears meanwhile is unharmed. */
export function registerOwnObjects(
  prefix: string,
  { operator, namespace, labels }: Preview,
  manifests: readonly Manifest[],
  providers: Providers,
): pulumi.Resource[] {
  // Two previews that start together may both find a CRD missing. The second adopts an equal one.
  const once = { provider: providers.retained, ignoreChanges: ['metadata', 'spec'] };
  const resources = manifests.map((manifest) =>
    manifest.kind === 'Namespace'
      ? register(prefix, manifest, { [CREATED_BY]: pulumi.getStack() }, { provider: providers.cluster })
      : register(prefix, manifest, UNTIL_ESTABLISHED, { ...once, retainOnDelete: true }),
  );
  if (manifests.some(({ kind }) => kind === 'Namespace')) return resources;

  // Left to the operator to create, its Lease would stay behind in a namespace that outlives the stack.
  const metadata = { name: operator, namespace, labels };
  return [
    ...resources,
    register(
      prefix,
      { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata },
      {},
      { ...once, provider: providers.cluster },
    ),
  ];
}
