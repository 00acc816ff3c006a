// A kind's declaration. The operator's process loads it too, so making a CRD of it is left to toolkit/install.
import type * as v from 'valibot';
import type { CelRule } from './cel-rule.js';
import type { Frozen } from './json.js';
import type { Kind } from './kind.js';
import { pluralOf } from './plural.js';
import type { KubeObject } from './resource.js';
import type { KeptStatus } from './status.js';

/** A valibot schema of an object. */
type ObjectSchema = v.GenericSchema<Record<string, unknown>>;

/** A column of `kubectl get`. */
export interface Column {
  readonly name: string;
  readonly type: 'string' | 'integer' | 'number' | 'boolean' | 'date';
  /** Where the value is, such as `.spec.replicas`. */
  readonly jsonPath: string;
  /** 1 shows the column only with `-o wide`. */
  readonly priority?: 0 | 1;
}

/** The declaration that `defineKind` takes. */
export interface KindOptions<
  Name extends string = string,
  Spec extends ObjectSchema = ObjectSchema,
  Status extends ObjectSchema = ObjectSchema,
> {
  /** A domain that you control, such as `platform.example.com`. */
  readonly group: string;
  /** Such as `v1` or `v1alpha1`. */
  readonly version: string;
  /** In CamelCase and singular, such as `BackupPolicy`. */
  readonly kind: Name;
  /** @default - the English plural in lowercase, such as `backuppolicies` */
  readonly plural?: string;
  /** Other names that kubectl accepts. */
  readonly shortNames?: readonly string[];
  /** @default 'Namespaced' */
  readonly scope?: Kind['scope'];
  /** What `kubectl explain` and the reference page say of the kind. */
  readonly description?: string;
  /** What an author asks for. If it has no required field, an object may leave it out. */
  readonly spec: Spec;
  /**
   * The controller's own fields of the status. Each is absent until the controller has set it. `conditions` and
   * `observedGeneration` are added.
   */
  readonly status?: Status;
  /** What the reference says of `status.conditions`: which types there are, and what each means. */
  readonly conditionsDescription?: string;
  /** Rules over the whole object, which can see `metadata.name`. `celRule` puts one on a field. */
  readonly rules?: readonly CelRule[];
  /**
   * The columns of `kubectl get`, before `Age`. `Ready`, `Reason` and `Message` stand for those parts of the
   * `Ready` condition, the last only with `-o wide`.
   *
   * @default ['Ready', 'Reason', 'Message']
   */
  readonly columns?: readonly (Column | 'Ready' | 'Reason' | 'Message')[];
  /** Turns on the scale subresource, for `kubectl scale`. An autoscaler needs the selector too. */
  readonly scale?: {
    readonly specReplicasPath: `.spec.${string}`;
    readonly statusReplicasPath: `.status.${string}`;
    readonly labelSelectorPath?: `.${'spec' | 'status'}.${string}`;
  };
}

/** The same for a kind that has its fields beside `metadata`, as a ConfigMap has. */
export interface SpeclessKindOptions<
  Name extends string = string,
  Fields extends ObjectSchema = ObjectSchema,
  Status extends ObjectSchema = ObjectSchema,
> extends Omit<KindOptions<Name, never, Status>, 'spec'> {
  /** What an author asks for, in place of a `spec`. */
  readonly fields: Fields;
}

export type AnyKindOptions = KindOptions | SpeclessKindOptions;

type NoStatus = v.ObjectSchema<Record<never, never>, undefined>;

type WithStatus<Status extends ObjectSchema> = KubeObject & {
  readonly status: Frozen<Partial<v.InferOutput<Status>>> & KeptStatus;
};

/** Declares a custom kind that has no `spec`, as when the toolkit takes over a CRD of that shape. */
export function defineKind<
  const Name extends string,
  Fields extends ObjectSchema,
  Status extends ObjectSchema = NoStatus,
>(
  options: SpeclessKindOptions<Name, Fields, Status>,
): Kind<WithStatus<Status> & Frozen<v.InferOutput<Fields>>, Name, Frozen<v.InferInput<Fields>>>;
/**
 * Declares a custom kind. Its CRD, its types, its construct and its reference page all come from this. A schema
 * that Kubernetes would refuse fails when the CRD is synthesized, with an error that names the field.
 */
export function defineKind<
  const Name extends string,
  Spec extends ObjectSchema,
  Status extends ObjectSchema = NoStatus,
>(
  options: KindOptions<Name, Spec, Status>,
): Kind<
  KubeObject & {
    readonly spec: Frozen<v.InferOutput<Spec>>;
    readonly status: Frozen<Partial<v.InferOutput<Status>>> & KeptStatus;
  },
  Name,
  Record<never, never> extends v.InferInput<Spec>
    ? { readonly spec?: Frozen<v.InferInput<Spec>> }
    : { readonly spec: Frozen<v.InferInput<Spec>> }
>;
export function defineKind(options: AnyKindOptions): Kind {
  if ('spec' in options === 'fields' in options)
    throw new Error(
      `Give the kind ${options.kind} either a spec or fields. Its fields can include one named spec.`,
    );
  const { group, version, kind, plural = pluralOf(kind), scope = 'Namespaced' } = options;
  const declared = { apiVersion: `${group}/${version}`, kind, plural, scope, hasConditions: true, options };
  return declared;
}

/** Undefined for a kind that did not come from `defineKind`, whose CRD is someone else's to install. */
export function declarationOf(kind: Kind): AnyKindOptions | undefined {
  return (kind as Kind & { options?: AnyKindOptions }).options;
}
