// The values that this folder works on. Nothing in it makes a request.
import type { View } from '../cache/cluster.js';
import type { ChildOptions } from '../define/child-options.js';
import type { ChildPolicy } from '../define/child-policy.js';
import type { Fields } from '../kinds/json.js';
import { type Kind, idOf } from '../kinds/kind.js';
import { type KubeObject, type ObjectName, keyOf } from '../kinds/resource.js';
import type { Labels, Marks } from './marks.js';

/** An object that has children, and what decides how they are made. */
export interface Owner {
  readonly kind: Kind;
  readonly object: KubeObject;
  /** The kinds that its children can have. */
  readonly owns: readonly View[];
  readonly marks: Marks;
  readonly policy: ChildPolicy;
}

/** A child as its controller wants it. */
export interface Child {
  readonly view: View;
  readonly name: ObjectName;
  /** Unique among the children of all kinds. */
  readonly id: string;
  readonly labels: Labels;
  /** Without the hash. */
  readonly annotations: Labels | undefined;
  /** Everything but `apiVersion`, `kind`, `metadata` and `status`, with the install's policy and our labels. */
  readonly content: Fields;
  /** The manifest as the controller wrote it. */
  readonly own: Fields;
  readonly options: Omit<ChildOptions, 'after'>;
  /** The ids of the children that it waits for. */
  readonly after: readonly string[];
}

/** A child as it is stored. */
export interface LiveChild {
  readonly view: View;
  readonly live: KubeObject;
}

export const childId = ({ kind }: View, name: ObjectName): string => `${idOf(kind)} ${keyOf(name)}`;

export const isSecret = ({ kind }: View): boolean => kind.kind === 'Secret' && kind.apiVersion === 'v1';

/** The value at a path of fields, if there is one. */
export function at<T = Fields>(value: unknown, path: readonly string[]): T | undefined {
  return path.reduce((inner, field) => (inner as Fields | undefined)?.[field], value) as T | undefined;
}

/** A copy that has this value at the path. */
export function withValueAt(
  object: object | undefined,
  [field = '', ...rest]: readonly string[],
  value: unknown,
): Fields {
  return { ...object, [field]: rest.length > 0 ? withValueAt(at(object, [field]), rest, value) : value };
}
