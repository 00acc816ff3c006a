// Kinds that someone else declares, as `cdk8s import` describes them.
import { kinds } from './built-in.js';
import type { Frozen, JsonFields } from './json.js';
import { type Kind, idOf } from './kind.js';
import { pluralOf } from './plural.js';
import type { KubeObject } from './resource.js';
import type { KeptStatus } from './status.js';

type ContentOf<Props> = Frozen<JsonFields<Omit<NonNullable<Props>, 'metadata'>>>;

/** What a class from `cdk8s import` does not say about its kind. `kubectl api-resources` shows the first two. */
export interface KindOfOptions {
  /** @default - the English plural in lowercase */
  readonly plural?: string;
  /** @default - as in `kinds` for a kind that is there, else `Namespaced` */
  readonly scope?: Kind['scope'];
  /**
   * Whether it has a status subresource with standard conditions, for its controller to keep.
   *
   * @default false
   */
  readonly conditions?: boolean;
}

/**
 * The kind of a class from `cdk8s import`, or of one of cdk8s-plus's `k8s.Kube*` classes, to own, read or
 * reconcile. No install carries its CRD.
 *
 * Objects are typed by the class's props, which leave out the status and spell every field in camelCase. A field
 * that the API spells otherwise, such as `caURL`, has the API's spelling in what you read and in a plain child. So
 * write such a child as a construct.
 */
export function kindOf<Props>(
  imported: {
    readonly GVK: { readonly apiVersion: string; readonly kind: string };
    manifest(props: Props): unknown;
  },
  options: KindOfOptions = {},
): Kind<
  KubeObject &
    ContentOf<Props> & { readonly status?: Partial<KeptStatus> & Readonly<Record<string, unknown>> },
  string,
  ContentOf<Props>
> {
  const { apiVersion, kind } = imported.GVK;
  const known = Object.values<Kind>(kinds).find((each) => idOf(each) === idOf(imported.GVK));
  const { plural = pluralOf(kind), scope = known?.scope ?? 'Namespaced', conditions = false } = options;
  return { apiVersion, kind, plural, scope, hasConditions: conditions };
}
