// A team's place in the cluster: a Namespace with a quota, its admins and a pull secret, listed in a registry.
import { Duration } from 'cdk8s';
import { type ContextWith, defineController, defineKind, kinds } from 'cdk8s-tictactoe/operator';
import * as v from 'valibot';

const RBAC = 'rbac.authorization.k8s.io';

const Name = v.pipe(v.string(), v.regex(/^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$/), v.maxLength(253));
const Quantity = v.union([v.pipe(v.number(), v.integer()), v.string()]);

export const Tenant = defineKind({
  group: 'platform.example.com',
  version: 'v1',
  kind: 'Tenant',
  scope: 'Cluster',
  spec: v.object({
    quota: v.optional(v.pipe(v.record(v.string(), Quantity), v.description('Limits, such as cpu.')), {}),
    admins: v.optional(v.pipe(v.array(v.string()), v.description('The groups that run the namespace.'))),
    pullSecret: v.optional(
      v.pipe(v.object({ namespace: Name, name: Name }), v.description('A Secret to keep a copy of.')),
    ),
  }),
  rules: [
    {
      rule: "self.metadata.name.matches('^[-a-z0-9]{1,63}$')",
      message: 'A Tenant names a Namespace, so use at most 63 characters and no dot.',
    },
  ],
});

export const controller = defineController(Tenant, {
  owns: [kinds.Namespace, kinds.ResourceQuota, kinds.RoleBinding, kinds.Secret],
  reads: [kinds.Secret],
  rules: [{ apiGroups: [RBAC], resources: ['clusterroles'], verbs: ['bind'], resourceNames: ['admin'] }],
  settings: { registryUrl: v.pipe(v.string(), v.url(), v.description('the registry that lists tenants')) },

  async reconcile({ metadata: { name }, spec: { quota, admins = [], pullSecret } }, context) {
    const source = pullSecret && (await context.get(kinds.Secret, pullSecret));
    // A Secret's type cannot change, so a copy of another type has to go before the new one can come.
    const isReplacing = context.list(kinds.Secret).some(({ type }) => source && type !== source.type);
    const hard = Object.fromEntries(Object.entries(quota).map(([key, amount]) => [key, `${amount}`]));
    const { ready } = await context.apply([
      { kind: 'Namespace', metadata: { name, labels: { 'platform.example.com/tenant': name } } },
      { kind: 'ResourceQuota', metadata: { namespace: name, name: 'tenant' }, spec: { hard } },
      admins.length > 0 && {
        kind: 'RoleBinding',
        metadata: { namespace: name, name: 'tenant-admins' },
        roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'admin' },
        subjects: admins.map((group) => ({ apiGroup: RBAC, kind: 'Group', name: group })),
      },
      !isReplacing &&
        source && {
          kind: 'Secret',
          metadata: { namespace: name, name: source.metadata.name },
          type: source.type,
          data: source.data,
        },
    ]);
    await tellRegistry('PUT', name, context);

    const requeueAfter = isReplacing ? Duration.millis(100) : Duration.seconds(30);
    if (!ready.holds || !pullSecret) return { requeueAfter };
    if (isReplacing)
      return { ...context.notReady('Progressing', 'Replacing the pull secret.'), requeueAfter };
    if (source) return { requeueAfter };
    const advice = `Create the Secret ${pullSecret.namespace}/${pullSecret.name}, or remove spec.pullSecret.`;
    return { ...context.notReady('SecretMissing', advice), requeueAfter };
  },

  // While this throws, the Tenant stays and the call is tried again.
  finalize: ({ metadata: { name } }, context) => tellRegistry('DELETE', name, context),
});

async function tellRegistry(
  method: 'PUT' | 'DELETE',
  tenant: string,
  { settings, signal, isPlan }: ContextWith<{ settings: { registryUrl: string } }>,
): Promise<void> {
  if (isPlan) return;
  const url = `${settings.registryUrl.replace(/\/$/, '')}/tenants/${tenant}`;
  const response = await fetch(url, { method, signal }).catch((error: Error) => {
    throw new Error(`Cannot reach the registry at ${url}: ${error.cause ?? error}`);
  });
  await response.body?.cancel();
  // An earlier DELETE may have succeeded just before a crash.
  if (response.ok || (method === 'DELETE' && response.status === 404)) return;
  throw new Error(`The registry answered ${method} ${url} with HTTP ${response.status}.`);
}
