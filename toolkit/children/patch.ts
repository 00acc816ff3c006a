// A patch is the fields that an owner keeps on someone else's object, its target. Each owner applies them under a
// field manager of its own, so the API server knows whose they are, and refuses a second writer.
import { isDeepStrictEqual } from 'node:util';
import type { View } from '../cache/cluster.js';
import type { FieldSet, ManagedFields } from '../cache/managed-fields.js';
import type { PatchOf, PatchOptions } from '../define/access.js';
import { TerminalError, undeclared } from '../define/errors.js';
import { type Fields, isObject } from '../kinds/json.js';
import { type Kind, resourceOf } from '../kinds/kind.js';
import { type KubeObject, type ObjectName, keyOf } from '../kinds/resource.js';
import { at, isSecret } from './child.js';
import { digest } from './hash.js';
import { inStoredForm } from './manifests.js';

/** A kind under `patches`. */
export interface Patchable extends PatchOptions {
  readonly view: View;
  readonly allNamespaces?: boolean;
}

export interface Patch {
  readonly declared: Patchable;
  readonly name: ObjectName;
  /** Without `apiVersion`, `kind` and the name. With no fields, it takes away all that the owner has set. */
  readonly fields: Fields;
}

/** The server keeps a status apart from the rest, with a request and a record of writers for each. */
export type Subresource = 'status' | undefined;

const MAX_MANAGER_LENGTH = 128;

const METADATA = ['name', 'namespace', 'labels', 'annotations'];

/** Such as `reloader/Reload/team/web`. A name outlasts a restore from a backup, which a uid does not. */
export function managerFor(operator: string, { kind }: Kind, { namespace, name }: ObjectName): string {
  const full = [operator, kind, namespace, name].filter(Boolean).join('/');
  const suffix = `~${digest(full).slice(0, 12)}`;
  return full.length > MAX_MANAGER_LENGTH ? full.slice(0, MAX_MANAGER_LENGTH - suffix.length) + suffix : full;
}

/** Undefined unless this is a manager from `managerFor`, of whichever operator. */
export function ownerBehind(manager: string): { operator: string; kind: string; path: string } | undefined {
  const [, operator = '', kind = '', path] =
    /^([a-z][-.a-z\d]*)\/([A-Z][A-Za-z\d]*)\/(.+)$/.exec(manager) ?? [];
  return path === undefined ? undefined : { operator, kind, path };
}

/** It has no version, so it stays the same when the controller moves to another. */
export function targetId({ view: { kind } }: Patchable, name: ObjectName): string {
  return `${resourceOf(kind)}/${keyOf(name)}`;
}

export const invalidPatch = (message: string): TerminalError => new TerminalError('InvalidPatch', message);

export function declarationFor(listed: PatchOf<Kind>, patchables: readonly Patchable[]): Patchable {
  if (typeof listed.kind !== 'string' || !listed.metadata?.name)
    throw invalidPatch('A patch has no kind or no metadata.name. Give both.');
  const [declared, second] = patchables.filter(
    ({ view: { kind } }) =>
      kind.kind === listed.kind && (listed.apiVersion ?? kind.apiVersion) === kind.apiVersion,
  );
  if (!declared) throw undeclared(listed, 'patches');
  if (second)
    throw invalidPatch(`The controller patches two kinds named ${listed.kind}. Give an apiVersion.`);
  if (listed.status !== undefined && !declared.status)
    throw invalidPatch(
      `A patch has the status of a ${listed.kind}. Set status: true for it under "patches".`,
    );
  return declared;
}

export function fieldsOf(listed: PatchOf<Kind>, { view }: Patchable): Fields {
  const { labels, annotations } = listed.metadata;
  const other = Object.keys(listed.metadata).find((field) => !METADATA.includes(field));
  if (other) throw invalidPatch(`A patch cannot set metadata.${other}. Give only ${METADATA.join(', ')}.`);
  const content = isSecret(view) ? inStoredForm(listed) : listed;
  const metadata = { labels, annotations };
  return (withoutBlanks({ ...content, apiVersion: undefined, kind: undefined, metadata }) ?? {}) as Fields;
}

/**
 * Leaves out what is undefined, and each object that has nothing else. To apply `{ spec: {} }` would claim `spec`.
 * An object that is written as empty, such as `emptyDir: {}`, means something and stays.
 */
function withoutBlanks(value: unknown): unknown {
  if (value === null)
    throw invalidPatch('A patch has a null, but it can remove no field of anyone else. Leave it out.');
  if (Array.isArray(value)) return value.map((item) => withoutBlanks(item) ?? {});
  if (!isObject(value) || Object.keys(value).length === 0)
    return value instanceof Date ? value.toJSON() : value;
  const entries = Object.entries(value)
    .map(([field, inner]) => [field, withoutBlanks(inner)] as const)
    .filter(([, inner]) => inner !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** What one request applies. */
export function partOf({ status, ...rest }: Fields, subresource: Subresource, live: KubeObject): Fields {
  if (!subresource) return rest;
  return status ? { status: withTransitionTimes(status as Fields, live) } : {};
}

/** A condition needs the time of its last change, which only its stored form can tell. */
function withTransitionTimes(status: Fields, live: KubeObject): Fields {
  if (!Array.isArray(status.conditions)) return status;
  const stored = at<Fields[]>(live, ['status', 'conditions']) ?? [];
  const conditions = (status.conditions as Fields[]).map((condition) => {
    const same = stored.find((each) => each.type === condition.type && each.status === condition.status);
    const now = `${new Date().toISOString().slice(0, -5)}Z`;
    return { lastTransitionTime: same?.lastTransitionTime ?? now, ...condition };
  });
  return { ...status, conditions };
}

/** Whether the manager has applied just these fields, and they still have these values. */
export function isInPlace(
  part: Fields,
  live: KubeObject,
  manager: string,
  subresource: Subresource,
): boolean {
  const entry = at<ManagedFields[]>(live, ['metadata', 'managedFields'])?.find(
    (each) => each.manager === manager && each.operation === 'Apply' && each.subresource === subresource,
  );
  return Object.keys(part).length === 0 ? !entry : holds(entry?.fieldsV1, part, live);
}

function holds(owned: FieldSet | undefined, wanted: unknown, live: unknown): boolean {
  // Nobody owns an empty list whose items are merged by key.
  if (!owned) return Array.isArray(wanted) && wanted.length === 0;
  const members = Object.keys(owned).filter((member) => member !== '.');
  if (!isObject(wanted) || members.length === 0) return isDeepStrictEqual(wanted, live);
  const entries = Object.entries(wanted);
  if (!Array.isArray(wanted)) {
    return (
      members.every((member) => Object.hasOwn(wanted, member.slice('f:'.length))) &&
      entries.every(([field, inner]) => holds(owned[`f:${field}`], inner, at(live, [field])))
    );
  }
  // Each member has the value of an item, or its key fields. One that the item leaves out has its default there.
  return (
    members.length === entries.length &&
    members.every((member) => {
      const identity: unknown = JSON.parse(member.slice('k:'.length));
      const stored: unknown = Array.isArray(live)
        ? live.find((item) => isIdentifiedBy(identity, item))
        : undefined;
      return entries.some(([, item]) => holds(owned[member], item, stored));
    })
  );
}

function isIdentifiedBy(identity: unknown, item: unknown): boolean {
  if (!isObject(identity)) return identity === item;
  return Object.entries(identity).every(([field, value]) => at<unknown>(item, [field]) === value);
}
