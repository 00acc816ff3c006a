import { createHmac } from 'node:crypto';
import { defineController, defineKind, kinds, schemas } from 'cdk8s-tictactoe/operator';
import * as v from 'valibot';

const { Deployment, Namespace, Secret } = kinds;
const RELOAD = 'platform.example.com/reload';
/** On a Deployment, the digest of the data when we first saw it. On its pods, that of any later data. */
const DIGEST = 'platform.example.com/secret-digest';

export const Replication = defineKind({
  group: 'platform.example.com',
  version: 'v1',
  kind: 'Replication',
  scope: 'Cluster',
  spec: v.object({
    source: v.object({ namespace: v.pipe(v.string(), v.nonEmpty()), name: v.string() }),
    namespaceSelector: schemas.LabelSelector,
  }),
  rules: [{ rule: 'self.metadata.name.size() <= 63', message: 'the name has to fit in a label' }],
});

export const controller = defineController(Replication, {
  owns: [Secret],
  reads: [Secret],
  selects: [
    Namespace,
    { kind: Deployment, labels: { matchExpressions: [{ key: RELOAD, operator: 'Exists' }] } },
  ],
  // To take the digest away would roll the pods once more.
  patches: [{ kind: Deployment, retain: true }],
  annotations: [DIGEST],

  async reconcile({ metadata, spec: { source, namespaceSelector } }, ctx) {
    const secret = await ctx.get(Secret, source);
    if (!secret)
      return ctx.notReady('SourceMissing', `Create the Secret ${source.namespace}/${source.name}.`);
    const { type, data = {} } = secret;

    const namespaces = (await ctx.select(Namespace, { labels: namespaceSelector }))
      .filter(({ metadata: { name, deletionTimestamp } }) => name !== source.namespace && !deletionTimestamp)
      .map(({ metadata: { name } }) => name);
    const copyIn = (namespace: string) =>
      ctx.child(
        { kind: 'Secret', metadata: { namespace, name: source.name }, type, data },
        { replace: true },
      );
    await ctx.apply(namespaces.map(copyIn), { parallel: true });

    // With a key, so that whoever can read a Deployment cannot try guesses at the data.
    const digestOf = (values = {}) =>
      createHmac('sha256', metadata.uid).update(JSON.stringify(values)).digest('hex');
    const digest = digestOf(data);
    const upToDate = new Set<string>();
    for (const copy of ctx.list(Secret)) {
      const { namespace, name } = copy.metadata;
      // While a stranger's Secret keeps one copy from being written, `apply` prunes none.
      if (!namespaces.includes(namespace)) await ctx.delete(copy);
      else if (name === source.name && digestOf(copy.data) === digest) upToDate.add(namespace);
    }

    const deployments = await ctx.select(Deployment, {
      labels: { matchLabels: { [RELOAD]: metadata.name } },
    });
    await ctx.patch(
      deployments.map(({ metadata: { namespace, name, annotations }, spec }) => {
        const first = annotations?.[DIGEST] ?? digest;
        const hasChanged = first !== digest || spec?.template.metadata?.annotations?.[DIGEST];
        const template = { metadata: { annotations: { [DIGEST]: hasChanged ? digest : undefined } } };
        return (
          upToDate.has(namespace) && {
            kind: 'Deployment',
            metadata: { namespace, name, annotations: { [DIGEST]: first } },
            spec: { template },
          }
        );
      }),
    );
  },
});
