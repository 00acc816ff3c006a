// Asks the running operators of a kind about one object, through their Leases.
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import * as v from 'valibot';
import type { Client } from '../../../toolkit/client/client.js';
import { hasCode } from '../../../toolkit/client/errors.js';
import type { Explanation } from '../../../toolkit/controller/explanation.js';
import { LEASES, type Lease } from '../../../toolkit/process/leader-election.js';
import { type Answer, QUESTION_PREFIX, type Question, SERVES } from '../../../toolkit/process/questions.js';

export interface Account extends Explanation {
  readonly operator: string;
}

export interface Asking {
  readonly operatorNamespace?: string;
  /** In milliseconds. */
  readonly timeout: number;
}

const ServesSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ resources: v.array(v.string()), namespaces: v.array(v.string()) }),
);

const POLL_MS = 200;

/** Each note says why an operator's account is missing. */
export async function askOperators(
  client: Client,
  question: Question,
  { operatorNamespace, timeout }: Asking,
): Promise<{ accounts: Account[]; notes: string[] }> {
  const leases: Lease[] = [];
  try {
    // Every node has a Lease there.
    const selection = { namespace: operatorNamespace, fieldSelector: 'metadata.namespace!=kube-node-lease' };
    for await (const { items } of client.list(LEASES, selection))
      leases.push(...items.filter((each) => serves(each, question)));
  } catch (error) {
    if (!hasCode(error, 403)) throw error;
    const advice = operatorNamespace
      ? 'Ask for that right.'
      : "Name the operator's namespace with --operator-namespace.";
    return { accounts: [], notes: [`Reads and passes are not shown: ${error.message}. ${advice}`] };
  }
  if (leases.length === 0) {
    const note = `No operator's Lease says that it serves ${question.resource} here, so reads and passes are not shown. That takes an operator with --leader-elect, on a toolkit that has explain.`;
    return { accounts: [], notes: [note] };
  }
  const answers = await Promise.all(leases.map((lease) => ask(client, lease, question, timeout)));
  return {
    accounts: answers.flatMap((answer) => (typeof answer === 'string' ? [] : answer)),
    notes: answers.filter((answer) => typeof answer === 'string'),
  };
}

function serves({ metadata }: Lease, { resource, namespace }: Question): boolean {
  const { success, output } = v.safeParse(ServesSchema, metadata.annotations?.[SERVES]);
  return (
    success &&
    output.resources.includes(resource) &&
    (!namespace || output.namespaces.length === 0 || output.namespaces.includes(namespace))
  );
}

/** Resolves to a note if there is no account. */
async function ask(
  client: Client,
  lease: Lease,
  question: Question,
  timeout: number,
): Promise<Account[] | string> {
  const { name: operator, namespace } = lease.metadata;
  const [key, text] = [QUESTION_PREFIX + randomBytes(8).toString('hex'), JSON.stringify(question)];
  const who = `${operator} in ${namespace}`;
  if (!lease.spec?.holderIdentity) return `${who} is not running, so its reads and passes are not shown.`;
  // Without a version, since the leader writes the Lease every two seconds.
  const any = { ...lease, metadata: { ...lease.metadata, resourceVersion: undefined as never } };
  const put = (value: string | null): Promise<Lease> =>
    client.patch(LEASES, any, { metadata: { annotations: { [key]: value } } });
  try {
    await put(text);
  } catch (error) {
    if (!hasCode(error, 403)) throw error;
    return `To ask ${who} for its reads and passes takes the right to patch its Lease: ${error.message}.`;
  }
  for (const deadline = performance.now() + timeout; performance.now() < deadline; await sleep(POLL_MS)) {
    const found = (await client.get(LEASES, lease.metadata))?.metadata.annotations?.[key];
    if (found === undefined) await put(text);
    if (found === undefined || found === text) continue;
    const answer = JSON.parse(found) as Answer;
    if ('error' in answer) return `${who} cannot answer: ${answer.error}`;
    if (answer.explanations.length === 0)
      return `${who} does not reconcile this object. It may lack the mark that its controller asks for.`;
    return answer.explanations.map((explanation) => ({ operator, ...explanation }));
  }
  await put(null);
  return `${who} did not answer in time. Check that it runs, or raise --timeout.`;
}
