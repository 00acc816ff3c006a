// `explain`: what the cluster and the running operator can tell of one object.
import type { WithConditions } from '../../../toolkit/controller/conditions.js';
import { resourceOf } from '../../../toolkit/kinds/kind.js';
import type { Condition } from '../../../toolkit/kinds/status.js';
import { Failure } from '../../plugin/failure.js';
import type { Session } from '../../plugin/session.js';
import { type Account, type Asking, askOperators } from './ask.js';
import { kindNamed, servedKinds } from './discovery.js';
import { Tree, type TreeNode } from './tree.js';

/** What `-o json` prints. */
export interface Explained {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly generation?: number;
  readonly deletionTimestamp?: string;
  readonly finalizers?: readonly string[];
  readonly conditions: readonly Condition[];
  readonly children: readonly TreeNode[];
  readonly controllers: readonly Account[];
  readonly notes: readonly string[];
}

/** @param words `KIND/NAME`, or the two apart */
export async function explain(
  session: Session,
  words: readonly string[],
  asking: Asking,
): Promise<Explained> {
  const [word, name, ...rest] = words.join('/').split('/');
  if (!word || !name || rest.length > 0)
    throw new Failure('Name one object as KIND/NAME, such as website/shop.');
  const { client } = session;
  const served = await servedKinds(client);
  const kind = kindNamed(served, word);
  const namespace = kind.scope === 'Cluster' ? '' : session.namespace;
  const object: WithConditions | undefined = await client.get(kind, { namespace, name });
  if (!object) {
    const where = namespace && ` in the namespace ${namespace}`;
    throw new Failure(
      `There is no ${kind.kind} ${name}${where}. See: kubectl get ${resourceOf(kind)}${namespace && ' -A'}`,
    );
  }
  const { accounts, notes } = await askOperators(
    client,
    { resource: resourceOf(kind), namespace, name },
    asking,
  );
  const tree = new Tree(client, served);
  const children = await tree.below(
    { kind, object: { ...object, metadata: { ...object.metadata, namespace } } },
    accounts,
  );
  const { generation, deletionTimestamp, finalizers } = object.metadata;
  const hidden = [...tree.hidden];
  const more = hidden.length > 5 ? ` and ${hidden.length - 5} more kinds` : '';
  if (hidden.length > 0)
    notes.push(`Children may be missing, since you cannot list ${hidden.slice(0, 5).join(', ')}${more}.`);
  return {
    ...{
      apiVersion: kind.apiVersion,
      kind: kind.kind,
      namespace,
      name,
      generation,
      deletionTimestamp,
      finalizers,
    },
    conditions: object.status?.conditions ?? [],
    children,
    controllers: accounts,
    notes,
  };
}
