// Applies an operator's install to a throwaway cluster.
import { SetupError } from '../client/errors.js';
import { expandArguments } from '../install/arguments.js';
import type { ObjectOf } from '../kinds/kind.js';
import { kinds } from '../kinds/built-in.js';
import { collectionPath } from '../kinds/resource.js';
import type { Admin } from './admin.js';
import type { ControlPlane } from './control-plane.js';
import type { Workload } from './operator-process.js';
import { poll } from './poll.js';

export interface Manifest {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata?: { readonly name?: string; readonly namespace?: string };
}

const isDeployment = (manifest: Manifest): manifest is Manifest & ObjectOf<typeof kinds.Deployment> =>
  manifest.kind === 'Deployment';

/** Applies all but the Deployment, whose pod could not run here, and resolves to what that would run. */
export async function applyInstall(plane: ControlPlane, manifests: readonly Manifest[]): Promise<Workload> {
  const deployment = manifests.find(isDeployment);
  const pod = deployment?.spec?.template.spec;
  if (!deployment || !pod)
    throw new SetupError('The install has no Deployment. Add an OperatorInstall to it.');

  const isFirst = ({ kind }: Manifest): boolean => ['CustomResourceDefinition', 'Namespace'].includes(kind);
  // An install expects the namespaces that it serves to exist.
  const served = [...new Set(manifests.flatMap(({ metadata }) => metadata?.namespace ?? []))]
    .filter(
      (name) => !manifests.some(({ kind, metadata }) => kind === 'Namespace' && metadata?.name === name),
    )
    .map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }));
  await applyAll(plane, [...served, ...manifests.filter(isFirst)]);
  if (manifests.some(({ kind }) => kind === 'CustomResourceDefinition')) {
    await plane.untilCrdsAreServed();
  }
  // The Prometheus Operator's CRDs are not here.
  const isLeftOut = (each: Manifest): boolean =>
    each === deployment || each.apiVersion.startsWith('monitoring.coreos.com/');
  await applyAll(
    plane,
    manifests.filter((each) => !isFirst(each) && !isLeftOut(each)),
  );
  const { args = [], env = [] } = pod.containers[0] ?? {};
  return {
    namespace: deployment.metadata.namespace,
    serviceAccount: pod.serviceAccountName ?? 'default',
    args: expandArguments(args, deployment.metadata.namespace),
    env: Object.fromEntries(env.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value]]))),
  };
}

export async function applyAll(plane: ControlPlane, items: readonly Manifest[]): Promise<void> {
  if (items.length === 0) return;
  const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  await plane.kubectl(['apply', '--server-side', '--force-conflicts', '--filename=-'], list);
}

/** The collector starts seconds after its process does. It is at work once it has deleted an orphan. */
export async function untilCollecting(admin: Admin): Promise<void> {
  const path = collectionPath(kinds.ConfigMap, 'default');
  const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'gone', uid: 'gone' }];
  await admin.send('POST', path, { metadata: { name: 'orphan', ownerReferences } });
  if (!(await poll(90_000, async () => !(await admin.attempt('GET', `${path}/orphan`))))) {
    throw new SetupError('The garbage collector of kube-controller-manager did not start.');
  }
}
