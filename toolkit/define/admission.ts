// Declares a controller that the API server asks before it stores or deletes an object.
import type { Duration } from 'cdk8s';
import { declarationOf } from '../kinds/define-kind.js';
import type { Part } from '../kinds/json.js';
import type { Kind, ManifestMetadata, ObjectOf } from '../kinds/kind.js';
import { type LabelSelector, problemWithSelector, selectorText } from '../kinds/label-selector.js';
import { isNamespaceName } from '../kinds/names.js';
import type { KindIn, ReadEntry, ReadingOptions, SelectEntry } from './access.js';
import type { BaseContext, ReadingContext } from './context.js';
import type { CommonOptions, Controller, NoSettings } from './controller.js';
import { checkDeclaration } from './declaration-checks.js';
import { millisecondsOf } from './duration.js';
import type { Extensions } from './extensions.js';
import type { SettingSchemas, SettingValues } from './settings.js';

/** What an admission controller's functions are handed. `get` and `select` ask the API server, and no cache. */
export interface AdmissionContext<
  Settings = unknown,
  Reads extends Kind = never,
  Selects extends Kind = never,
>
  extends Omit<BaseContext<Settings>, 'isPlan'>, ReadingContext<Reads, Selects> {
  /** Who has made the request. */
  readonly user: { readonly username: string; readonly groups: readonly string[] };
  /** Turns the request down. Say what to change. The function goes on, so it can give several reasons. */
  refuse(message: string): void;
  /** Shows a line to whoever has made the request, as kubectl does with "Warning:". */
  warn(message: string): void;
}

/** The fields to add where an object has none. */
export type Defaults<K extends Kind> = Part<NonNullable<K['content']>> & {
  readonly metadata?: Pick<ManifestMetadata, 'labels' | 'annotations'>;
};

/** The declaration that `defineAdmissionController` takes. None of its functions may have a side effect. */
export interface AdmissionOptions<
  K extends Kind = Kind,
  S extends SettingSchemas = SettingSchemas,
  Reads extends ReadEntry = ReadEntry,
  Selects extends SelectEntry = SelectEntry,
  Given = Defaults<K>,
  Ctx = AdmissionContext<SettingValues<S>, KindIn<Reads>, KindIn<Selects>>,
>
  extends
    Pick<CommonOptions<K, S, string>, 'optional' | 'settings' | 'rules'>,
    ReadingOptions<Reads, Selects> {
  /**
   * Names it in the API server's refusals, in metrics and in `--enable`.
   *
   * @default - the kind in lowercase, with `-admission`
   */
  readonly name?: string;
  /** Limits it by the labels of the object, or of its namespace. A kind that is not from `defineKind` needs one. */
  readonly selector?: { readonly labels?: LabelSelector; readonly namespaceLabels?: LabelSelector };
  /**
   * What the API server does while no replica answers: `Fail` refuses the request, and `Ignore` lets it through.
   *
   * @default 'Fail'
   */
  readonly failurePolicy?: 'Fail' | 'Ignore';
  /**
   * How long a function may take before the request is refused. At most 25 seconds.
   *
   * @default - 5 seconds
   */
  readonly timeout?: Duration;
  /** Gives values for the fields that the object lacks. It never replaces one that is there. */
  defaults?(object: ObjectOf<K>, context: Ctx): Promise<Given | void> | Given | void;
  validateCreate?(object: ObjectOf<K>, context: Ctx): Promise<void> | void;
  validateUpdate?(object: ObjectOf<K>, old: ObjectOf<K>, context: Ctx): Promise<void> | void;
  validateDelete?(object: ObjectOf<K>, context: Ctx): Promise<void> | void;
}

/** One entry of a webhook configuration. */
export interface Webhook {
  readonly type: 'Mutating' | 'Validating';
  readonly path: string;
  readonly operations: readonly ('CREATE' | 'UPDATE' | 'DELETE')[];
}

const TIMEOUT_MS = { usual: 5000, least: 100, most: 25_000 };

/** Declares the checks and defaults of a kind. List it among an operator's controllers. */
export function defineAdmissionController<
  K extends Kind,
  S extends SettingSchemas = NoSettings,
  Reads extends ReadEntry = never,
  Selects extends SelectEntry = never,
  const Given extends Defaults<K> = Defaults<K>,
>(kind: K, options: AdmissionOptions<K, S, Reads, Selects, Given>): Controller<S> {
  const extensions: Extensions = { webhooks: () => import('../webhooks/extension.js') };
  const declaration = {
    name: options.name ?? `${kind.kind.toLowerCase()}-admission`,
    kind,
    options,
    isAdmission: true,
    extensions,
  };
  checkDeclaration(kind, options);
  const problem = problemWith(declaration);
  if (problem) throw new Error(`The admission controller of ${kind.kind} ${problem}`);
  return declaration;
}

export const admissionOf = (controller: Controller): AdmissionOptions =>
  (controller as Controller & { options: AdmissionOptions }).options;

export const timeoutOf = (controller: Controller): number =>
  millisecondsOf(admissionOf(controller).timeout) ?? TIMEOUT_MS.usual;

export function webhooksOf(controller: Controller): Webhook[] {
  const { name, kind } = controller;
  const options = admissionOf(controller);
  const having = (
    functions: Partial<Record<Webhook['operations'][number], unknown>>,
  ): Webhook['operations'] =>
    (['CREATE', 'UPDATE', 'DELETE'] as const).filter((operation) => functions[operation]);
  const has = (method: keyof AdmissionOptions): boolean => options[method] !== undefined;
  const all: Webhook[] = [
    // Much of a built-in kind cannot change, so a new default would make every update of an old object fail.
    {
      type: 'Mutating',
      path: `/default/${name}`,
      operations: having({ CREATE: has('defaults'), UPDATE: has('defaults') && declarationOf(kind) }),
    },
    {
      type: 'Validating',
      path: `/validate/${name}`,
      operations: having({
        CREATE: has('validateCreate'),
        UPDATE: has('validateUpdate'),
        DELETE: has('validateDelete'),
      }),
    },
  ];
  return all.filter(({ operations }) => operations.length > 0);
}

function problemWith(controller: Controller): string | undefined {
  const { labels, namespaceLabels } = admissionOf(controller).selector ?? {};
  if (webhooksOf(controller).length === 0)
    return 'does nothing. Give it defaults, validateCreate, validateUpdate or validateDelete.';
  if (!isNamespaceName(controller.name)) return 'needs another name. Use lowercase letters, digits and "-".';
  if (!declarationOf(controller.kind) && !selectorText(labels, namespaceLabels))
    return 'would stop every such object in the cluster while the operator is down. Give it a selector with labels or namespaceLabels.';
  if (controller.kind.scope === 'Cluster' && controller.kind.kind !== 'Namespace' && namespaceLabels)
    return 'has namespaceLabels, though such an object is in no namespace. Select by labels.';
  const selector = problemWithSelector(labels) ?? problemWithSelector(namespaceLabels);
  if (selector) return `has a wrong selector. ${selector}`;
  const ms = timeoutOf(controller);
  return ms >= TIMEOUT_MS.least && ms <= TIMEOUT_MS.most
    ? undefined
    : 'has a timeout that Kubernetes cannot wait for. Use 0.1 to 25 seconds.';
}
