// A receipt is what an owner keeps of a patch: a short digest for each field that it has once been the only writer
// of. The API server forgets that when somebody edits the field, and the edit could then not be told from a value
// that was there first.
import { hash } from 'node:crypto';
import type { FieldSet, ManagedFields } from '../cache/managed-fields.js';
import type { KubeObject } from '../kinds/resource.js';
import { at } from './child.js';

const DIGEST_LENGTH = 6;

/** With the uid, since an object that is made again starts with its maker's values. */
const digestOf = ({ metadata }: KubeObject, field: string): string =>
  hash('sha256', `${metadata.uid} ${field}`, 'base64url').slice(0, DIGEST_LENGTH);

/** @param field as the API server names it in a conflict, such as `spec.containers[name="app"].image` */
export function covers(receipt: string, live: KubeObject, field: string): boolean {
  return receipt.split(' ').includes(digestOf(live, field));
}

/** @param before the receipt from the owner's last write to this object */
export function receiptFor(live: KubeObject, manager: string, before: string): string {
  const entries = at<ManagedFields[]>(live, ['metadata', 'managedFields']) ?? [];
  const fieldsOf = (isOurs: boolean): string[] =>
    entries.flatMap((entry) =>
      (entry.manager === manager) === isOurs ? leavesOf(entry.fieldsV1 ?? {}) : [],
    );
  const [theirs, earlier] = [new Set(fieldsOf(false)), new Set(before.split(' '))];
  return fieldsOf(true)
    .filter((field) => !theirs.has(field) || earlier.has(digestOf(live, field)))
    .map((field) => digestOf(live, field))
    .sort()
    .join(' ');
}

function leavesOf(set: FieldSet, path = ''): string[] {
  const members = Object.entries(set).filter(([member]) => member !== '.');
  if (members.length === 0) return [path.slice(1)];
  return members.flatMap(([member, inner = {}]) => leavesOf(inner, path + stepOf(member)));
}

function stepOf(member: string): string {
  const rest = member.slice('f:'.length);
  if (member.startsWith('f:')) return `.${rest}`;
  if (!member.startsWith('k:')) return `[=${rest}]`;
  const keys = Object.entries(JSON.parse(rest) as object);
  return `[${keys.map(([name, value]) => `${name}=${JSON.stringify(value)}`).join()}]`;
}
