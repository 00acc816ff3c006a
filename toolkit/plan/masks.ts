// A field that changes may hold a Secret's value that only the old code has read, and so no pass of the plan knows.
import { dataOf, decoded } from '../children/generated.js';
import type { Client } from '../client/client.js';
import { hasCode } from '../client/errors.js';
import { kinds } from '../kinds/built-in.js';
import { Secrets } from '../telemetry/secrets.js';

/** Resolves to a function that hides the values of the Secrets in any of these namespaces. */
export async function maskForNamespaces(
  client: Client,
  namespaces: ReadonlySet<string>,
): Promise<(text: string, namespace: string) => string> {
  const values = new Map<string, [base64: string, text: string][]>();
  // Past a few, one list of all is quicker.
  for (const namespace of namespaces.size > 10 ? [undefined] : [...namespaces].filter(Boolean)) {
    try {
      for await (const { items } of client.list(kinds.Secret, { namespace })) {
        for (const secret of items.filter(({ metadata }) => namespaces.has(metadata.namespace))) {
          const all = values.get(secret.metadata.namespace) ?? [];
          for (const base64 of Object.values(dataOf(secret))) all.push([base64, decoded(base64).trim()]);
          values.set(secret.metadata.namespace, all);
        }
      }
    } catch (error) {
      if (!hasCode(error, 403)) throw error;
    }
  }
  return (text, namespace) => {
    const secrets = new Secrets(namespace);
    secrets.add(
      values
        .get(namespace)
        ?.flatMap(([base64, plain]) => (text.includes(plain) || text.includes(base64) ? base64 : [])),
    );
    return secrets.mask(text);
  };
}
