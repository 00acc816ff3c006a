import type { ManagedFields } from '../cache/managed-fields.js';

/**
 * Who is undoing our write, as far as an object's `managedFields` tell: whoever now owns the field, else
 * whoever wrote last. Removing a field leaves no trace there, and neither does a webhook.
 *
 * @param field the path that we lost, such as `spec.replicas`, or `status`
 */
export function otherWriter(entries: readonly ManagedFields[], us: string, field = ''): string {
  const latestFirst = entries
    .filter(
      ({ manager, subresource }) => manager !== us && (subresource === 'status') === (field === 'status'),
    )
    .sort((a, b) => (b.time ?? '').localeCompare(a.time ?? ''));
  const leaf = `"f:${field.slice(field.lastIndexOf('.') + 1)}"`;
  const owner = latestFirst.find(({ fieldsV1 }) => JSON.stringify(fieldsV1 ?? {}).includes(leaf));
  if (owner) return `The other writer is ${JSON.stringify(owner.manager)}.`;
  const [latest] = latestFirst;
  const suspects = `another install of ${us}, a webhook, or a value that differs in every pass`;
  return latest
    ? `The last other writer is ${JSON.stringify(latest.manager)}. If it is not that, look for ${suspects}.`
    : `Look for ${suspects}.`;
}
