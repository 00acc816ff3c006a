// A question about which objects of a view there are, and the index that answers it without a search through all.
import { isObject } from '../kinds/json.js';
import { type LabelSelector, matchesLabels } from '../kinds/label-selector.js';
import type { KubeObject } from '../kinds/resource.js';
import { type Index, byLabel } from './store.js';

export interface Query {
  /** Empty for all of them. */
  readonly namespace: string;
  readonly labels?: LabelSelector;
  /** A part that each object contains. */
  readonly fields?: object;
}

/** Every object that matches a query is filed under this value in this index. */
export interface Anchor {
  readonly index: Index<KubeObject>;
  readonly value: string;
}

/** The keys of labels may come from users' specs, and every index has to be kept up for as long as we run. */
const MAX_INDEXES = 32;
const indexes = new Map<string, Index<KubeObject>>();

const byNamespace: Index<KubeObject> = ({ metadata }) => metadata.namespace;
const everything: Index<KubeObject> = () => '';

export function matches({ namespace, labels, fields = {} }: Query, object: KubeObject): boolean {
  const { metadata } = object;
  return (
    (!namespace || metadata.namespace === namespace) &&
    contains(object, fields) &&
    matchesLabels(labels, metadata.labels)
  );
}

/** Equal for two queries that ask the same. */
export function queryId({ namespace, labels = {}, fields = {} }: Query): string {
  return JSON.stringify([namespace, labels, fields], (_, value: unknown) => value ?? null);
}

export function anchorOf({ namespace, labels, fields }: Query): Anchor {
  const [path, value] =
    firstLeafOf(fields) ?? firstLeafOf({ metadata: { labels: labels?.matchLabels } }) ?? [];
  const index = path && indexAt(path);
  if (index) return { index, value: String(value) };
  return { index: namespace ? byNamespace : everything, value: namespace };
}

function indexAt(path: readonly string[]): Index<KubeObject> | undefined {
  const id = JSON.stringify(path);
  if (!indexes.has(id) && indexes.size < MAX_INDEXES) {
    const label = path.slice(0, 2).join() === 'metadata,labels' ? path[2] : undefined;
    indexes.set(id, label ? byLabel(label) : (object) => valuesAt(object, path));
  }
  return indexes.get(id);
}

function contains(value: unknown, part: unknown): boolean {
  if (Array.isArray(part))
    return part.every((wanted) => Array.isArray(value) && value.some((item) => contains(item, wanted)));
  if (!isObject(part)) return (value ?? undefined) === (part ?? undefined);
  return Object.keys(part).every((field) => contains(fieldOf(value, field), part[field]));
}

/** A path leaves out the places in lists. */
function firstLeafOf(part: unknown, path: string[] = []): [string[], string | number | boolean] | undefined {
  if (part === undefined || part === null) return undefined;
  if (!isObject(part)) return [path, part as string];
  return Object.entries(part)
    .map(([field, inner]) => firstLeafOf(inner, Array.isArray(part) ? path : [...path, field]))
    .find(Boolean);
}

function valuesAt(value: unknown, path: readonly string[]): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => valuesAt(item, path));
  const [field, ...rest] = path;
  if (field !== undefined) return valuesAt(fieldOf(value, field), rest);
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean'
    ? [`${value}`]
    : [];
}

const fieldOf = (value: unknown, field: string): unknown =>
  isObject(value) && Object.hasOwn(value, field) ? value[field] : undefined;
