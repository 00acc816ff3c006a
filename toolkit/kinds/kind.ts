// A kind, as controllers, installs and tests refer to it.
import type { KubeObject, Resource } from './resource.js';

/**
 * A kind of Kubernetes object. Take one from `kinds`, `defineKind` or `kindOf`. Two values with the same
 * `apiVersion` and `kind` are the same kind.
 *
 * @typeParam T - an object as the API server returns it, with its defaults filled in
 * @typeParam Name - the value of `kind`
 * @typeParam Content - what someone writes beside `apiVersion`, `kind` and `metadata`
 */
export interface Kind<
  T extends KubeObject = KubeObject,
  Name extends string = string,
  Content = unknown,
> extends Resource<T> {
  readonly kind: Name;
  readonly scope: 'Namespaced' | 'Cluster';
  /** Whether it has a status subresource in which its controller keeps conditions. */
  readonly hasConditions?: boolean;
  /** Never set. It only carries `Content`. */
  readonly content?: Content;
}

/** An object of this kind as the API server returns it. A cluster-scoped one has the namespace `''`. */
export type ObjectOf<K extends Kind> = NonNullable<K['type']>;

/** The metadata that the author of an object chooses. */
export interface ManifestMetadata {
  readonly name: string;
  readonly namespace?: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
}

/** An object of this kind as someone writes it. `apiVersion` is needed only to tell two kinds of one name apart. */
export type ManifestOf<K extends Kind> =
  K extends Kind<KubeObject, infer Name, infer Content>
    ? { readonly apiVersion?: string; readonly kind: Name; readonly metadata: ManifestMetadata } & Content
    : never;

type TypeMeta = Pick<Resource, 'apiVersion' | 'kind'>;

export function idOf({ apiVersion, kind }: TypeMeta): string {
  return `${apiVersion}/${kind}`;
}

/** Each kind once. */
export function distinctKinds<K extends TypeMeta>(kinds: readonly K[]): K[] {
  return [...new Map(kinds.map((kind) => [idOf(kind), kind])).values()];
}

/** Empty for the core group. */
export function groupOf({ apiVersion }: TypeMeta): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

/** The name that kubectl knows a kind by, such as `deployments.apps`. */
export const resourceOf = (kind: Resource): string => [kind.plural, groupOf(kind)].filter(Boolean).join('.');
