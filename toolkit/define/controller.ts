// A controller's declaration. It is plain data, so an install can read it without loading the runtime.
import type { Duration } from 'cdk8s';
import { type Kind, type ObjectOf, idOf } from '../kinds/kind.js';
import type { KeptStatus } from '../kinds/status.js';
import type { DeleteEntry, KindIn, PatchEntry, ReadEntry, ReadingOptions, SelectEntry } from './access.js';
import { expanded } from './access.js';
import type { Applied, Context, Outcome, StatusOf } from './context.js';
import { checkDeclaration } from './declaration-checks.js';
import type { Group, GroupContext } from './group-context.js';
import type { Only } from './only.js';
import type { SettingSchemas, SettingValues } from './settings.js';
import type { Source } from './source.js';

/** An RBAC rule, in Kubernetes' own shape. */
export interface Rule {
  readonly apiGroups: readonly string[];
  readonly resources: readonly string[];
  readonly verbs: readonly string[];
  readonly resourceNames?: readonly string[];
  /**
   * Whether an install with `watchNamespaces` grants it in the whole cluster, as a right to Nodes must be.
   *
   * @default - true if the controller's kind is cluster-scoped
   */
  readonly clusterWide?: boolean;
}

/** A Prometheus gauge that is worked out from the caches at each scrape, so it is right after a restart. */
export interface Gauge<Cached extends Kind> {
  readonly name: string;
  readonly help: string;
  readonly labelNames: readonly string[];
  /** Gives each series as its label values, in the order of their names, and its value. */
  collect(
    all: <K extends Cached>(kind: K) => Iterable<ObjectOf<K>>,
  ): Iterable<readonly [labels: readonly string[], value: number]>;
}

/** What every kind of controller can declare. */
export interface CommonOptions<Cached extends Kind, S extends SettingSchemas, Annotation extends string> {
  /**
   * Names the controller in metrics, logs, `--enable` and its finalizer.
   *
   * @default - the kind, in lowercase
   */
  readonly name?: string;
  /**
   * Whether it stays off, with none of its permissions, until `--enable` names it.
   *
   * @default false
   */
  readonly optional?: boolean;
  /** Settings that become the operator's flags and the install's props. */
  readonly settings?: S;
  /**
   * The annotations that it reads. Caches drop all others, since anyone can put 256 KiB of them on an object.
   *
   * @default - none
   */
  readonly annotations?: readonly Annotation[];
  /** Permissions beyond those that follow from the kinds, such as the right to bind one role. */
  readonly rules?: readonly Rule[];
  /** Functions that listen to something outside the cluster, such as a queue, and start passes. */
  readonly sources?: readonly Source<SettingValues<S>>[];
  /** Metrics of its own, which are served beside the toolkit's. */
  readonly gauges?: readonly Gauge<Cached>[];
  /**
   * The longest delay before a failed pass is tried again.
   *
   * @default - 10 seconds
   */
  readonly maxBackoff?: Duration;
  /**
   * How long a pass may take before its signal aborts and it counts as failed.
   *
   * @default - 2 minutes
   */
  readonly timeout?: Duration;
}

/** The object, with only the annotations that its controller declares. */
export type Reconciled<K extends Kind, Annotation extends string> = {
  // Not `Omit`, which would lose the named fields of a loose object.
  [Field in keyof ObjectOf<K> as Exclude<Field, 'metadata'>]: ObjectOf<K>[Field];
} & {
  readonly metadata: Omit<ObjectOf<K>['metadata'], 'annotations'> & {
    readonly annotations?: { readonly [Name in Annotation]?: string };
  };
};

/** Every field of an outcome is optional, so in an intersection any promise would pass for one. */
type NoPromise = object & { readonly then?: never };

/** The names in any member of a union that are not among the known ones. A map with any keys has none. */
type Beyond<Given, Known> = Given extends object
  ? string extends keyof Given
    ? never
    : Exclude<keyof Given, Known>
  : never;

/** `refusal` is there because a controller may return what `apply` gave it. */
type UnknownFields<Result, K extends Kind> =
  | Beyond<Result, keyof Outcome | keyof Applied>
  | (Result extends { readonly status?: infer Status }
      ? `status.${Beyond<Status, keyof StatusOf<K> | keyof KeptStatus> & string}`
      : never);

/** TypeScript looks for unknown fields in what a function returns only where its return type is written out. */
type NoUnknownFields<Returned, K extends Kind> = 0 extends 1 & Awaited<Returned>
  ? unknown
  : [UnknownFields<Awaited<Returned>, K>] extends [never]
    ? unknown
    : { readonly 'reconcile returns a field that does not exist': UnknownFields<Awaited<Returned>, K> };

/** The declaration that `defineController` takes. */
export interface ControllerOptions<
  K extends Kind,
  Owns extends Kind,
  Reads extends ReadEntry,
  Observes extends Kind,
  S extends SettingSchemas,
  Annotation extends string,
  Remembered extends string = never,
  Selects extends SelectEntry = never,
  Patches extends PatchEntry = never,
  Deletes extends DeleteEntry = never,
  Returned = unknown,
>
  extends CommonOptions<K, S, Annotation>, ReadingOptions<Reads, Selects> {
  /**
   * Limits it to the objects with this label or annotation. For one that loses it, `finalize` is called.
   *
   * @default - every object of the kind
   */
  readonly only?: Only<Annotation>;
  /**
   * Whether it acts on its kind beside another controller, of this operator or of another. It then needs a `name`,
   * keeps its children apart, and reports in a condition of its own, such as `BackupReady` for the name `backup`.
   * Stored objects carry that name, so neither it nor this option can change once the controller has run.
   *
   * @default false
   */
  readonly secondary?: boolean;
  /** The kinds of its children. */
  readonly owns?: readonly Owns[];
  /** The kinds of other people's objects on which it sets fields with `patch`. */
  readonly patches?: readonly Patches[];
  /** The kinds of other people's objects that it may `delete`. Each is under `reads` or `selects` too. */
  readonly deletes?: readonly Deletes[];
  /** The kinds that its children create, such as a Deployment's pods. With `Pod`, `Ready` says why one fails. */
  readonly observes?: readonly Observes[];
  /** The keys under which it stores values with `remember`. */
  readonly remembers?: readonly Remembered[];
  /**
   * Makes the cluster match the object. It runs after any change to the object, its children or what it read,
   * and once at each start, but never twice at once for one object. It must be safe to run again at any point.
   */
  reconcile(
    object: Reconciled<K, Annotation>,
    context: Context<
      Owns,
      KindIn<Reads>,
      Observes,
      SettingValues<S>,
      Remembered,
      KindIn<Selects>,
      KindIn<Patches>,
      KindIn<Deletes>
    >,
  ): Returned & (Promise<Outcome<StatusOf<K>> | void> | (Outcome<StatusOf<K>> & NoPromise) | void);
  /**
   * Cleans up outside the cluster. A finalizer, which is stored before the first `reconcile`, keeps a deleted
   * object until this has returned. To wait and be called again, return `ctx.notReady(...)` or `{ ready: false }`.
   * It may run more than once, and also if `reconcile` never did.
   */
  finalize?(
    object: Reconciled<K, Annotation>,
    context: Omit<
      Context<
        Owns,
        KindIn<Reads>,
        Observes,
        SettingValues<S>,
        Remembered,
        KindIn<Selects>,
        KindIn<Patches>,
        KindIn<Deletes>
      >,
      'apply' | 'generated' | 'patch'
    >,
  ): unknown;
}

/** The declaration that `defineGroupController` takes. */
export interface GroupControllerOptions<
  Head extends Kind,
  Member extends Kind,
  S extends SettingSchemas,
  Reads extends ReadEntry = never,
  Selects extends SelectEntry = never,
>
  extends CommonOptions<Head | Member, S, string>, ReadingOptions<Reads, Selects> {
  /** The members' kind. It differs from the head's, and has the same scope. */
  readonly members: Member;
  /** The name of the head that a member belongs to, in its own namespace. Without one, it is ignored. */
  groupOf(member: ObjectOf<Member>): string | undefined;
  /**
   * Makes the cluster match the group. It runs after someone else's change to the head or a member, and once
   * at each start, but never twice at once for one group. It must be safe to run again at any point.
   */
  reconcile(
    group: Group<Head, Member>,
    context: GroupContext<Head, Member, SettingValues<S>, KindIn<Reads>, KindIn<Selects>>,
  ): Promise<Pick<Outcome, 'requeueAfter'> | void>;
}

/** What `defineOperator` takes. Its fields, apart from `name` and `kind`, are the toolkit's own. */
export interface Controller<S extends SettingSchemas = SettingSchemas> {
  readonly name: string;
  /** The kind that it reconciles, or the head of its groups. */
  readonly kind: Kind;
  /** Never set. It only carries the types of the settings. */
  readonly settings?: S;
}

export type ObjectOptions = ControllerOptions<
  Kind,
  Kind,
  ReadEntry,
  Kind,
  SettingSchemas,
  string,
  string,
  SelectEntry,
  PatchEntry,
  DeleteEntry
>;
export type GroupOptions = GroupControllerOptions<Kind, Kind, SettingSchemas, ReadEntry, SelectEntry>;

/** A controller as the toolkit sees it. */
export interface Declaration extends Controller {
  readonly options: ObjectOptions | GroupOptions;
}

/** The settings of a controller that declares none. */
export type NoSettings = Readonly<Record<never, never>>;

/**
 * Declares the controller of a kind. The kinds that it names decide what the operator watches and which
 * permissions its install grants. Throws if the declaration could never work.
 */
export function defineController<
  K extends Kind,
  Owns extends Kind = never,
  Reads extends ReadEntry = never,
  Observes extends Kind = never,
  S extends SettingSchemas = NoSettings,
  Annotation extends string = never,
  Remembered extends string = never,
  Selects extends SelectEntry = never,
  Patches extends PatchEntry = never,
  Deletes extends DeleteEntry = never,
  const Returned = unknown,
>(
  kind: K,
  options: ControllerOptions<
    K,
    Owns,
    Reads,
    Observes,
    S,
    Annotation,
    Remembered,
    Selects,
    Patches,
    Deletes,
    Returned
  > &
    NoInfer<NoUnknownFields<Returned, K>>,
): Controller<S> {
  checkDeclaration(kind, options);
  return declare(kind, options);
}

/**
 * Declares a controller that reconciles a head object together with the members that name it, so that no two
 * of them race. It may create and delete members, and change the metadata and status of both kinds.
 */
export function defineGroupController<
  Head extends Kind,
  Member extends Kind,
  S extends SettingSchemas = NoSettings,
  Reads extends ReadEntry = never,
  Selects extends SelectEntry = never,
>(head: Head, options: GroupControllerOptions<Head, Member, S, Reads, Selects>): Controller<S> {
  if (head.scope !== options.members.scope || idOf(head) === idOf(options.members)) {
    throw new Error(`The members of a ${head.kind} must be of another kind, with the same scope.`);
  }
  checkDeclaration(head, options);
  return declare(head, options);
}

function declare<S extends SettingSchemas>(kind: Kind, options: { readonly name?: string }): Controller<S> {
  const declaration = { name: options.name ?? kind.kind.toLowerCase(), kind, options };
  return declaration;
}

export function optionsOf(controller: Controller): Declaration['options'] {
  return (controller as Declaration).options;
}

/** Whether it is from `defineAdmissionController`, and so reconciles nothing. */
export const isAdmission = (controller: Controller): boolean => 'isAdmission' in controller;

export function isSecondary(controller: Controller): boolean {
  return !!(optionsOf(controller) as ObjectOptions).secondary;
}

/** The name in its labels, annotations, finalizer and field manager. A secondary one shares none with another. */
export function identityOf(controller: Controller, operator: string): string {
  return isSecondary(controller) ? `${controller.name}.${operator}` : operator;
}

/** Whether its objects have to wait for it before they go. */
export function needsFinalizer({ finalize, patches }: Pick<ObjectOptions, 'finalize' | 'patches'>): boolean {
  return !!finalize || expanded(patches).some(({ retain }) => !retain);
}

/** The kinds that people create for this controller to act on. */
export function reconciledKindsOf(controller: Controller): Kind[] {
  if (isAdmission(controller)) return [];
  const options = optionsOf(controller);
  return 'members' in options ? [controller.kind, options.members] : [controller.kind];
}

/** The kinds whose objects cannot be deleted unless these controllers run. */
export function finalizedKindsOf(controllers: readonly Controller[]): Kind[] {
  return controllers
    .filter((each) => needsFinalizer(optionsOf(each) as ObjectOptions))
    .map(({ kind }) => kind);
}

/** Every kind that its declaration names. */
export function namedKindsOf(controller: Controller): Kind[] {
  const {
    owns = [],
    observes = [],
    reads = [],
    selects = [],
    patches = [],
  } = optionsOf(controller) as ObjectOptions;
  const others = expanded<unknown>([...reads, ...selects, ...patches]).map(({ kind }) => kind);
  return [
    ...(isAdmission(controller) ? [controller.kind] : reconciledKindsOf(controller)),
    ...owns,
    ...observes,
    ...others,
  ];
}
