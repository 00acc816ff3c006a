// An operator's declaration: the one value from which its process, its install and its tests are made.
import { groupOf } from '../kinds/kind.js';
import { isNamespaceName } from '../kinds/names.js';
import { type Controller, identityOf, isSecondary, optionsOf, reconciledKindsOf } from './controller.js';
import { type SettingSchemas, flagOf, holdsSecret, isSecret } from './settings.js';

export const METRICS_PORT = 8080;
export const PROBE_PORT = 8081;

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error'] as const;

/** The least severe lines that the operator logs. */
export type LogLevel = (typeof LOG_LEVELS)[number];

/** The declaration that `defineOperator` takes. */
export interface OperatorOptions<C extends Controller = Controller> {
  /**
   * Names the Lease, the field manager, the labels on children and the objects of the install. Stored objects
   * carry it, so it cannot change once the operator has run.
   */
  readonly name: string;
  /**
   * What `--version` prints, and the default tag of the image.
   *
   * @default '0.1.0'
   */
  readonly version?: string;
  /** A sentence for `--help`. */
  readonly description?: string;
  readonly controllers: readonly C[];
}

/** An operator. Hand it to `OperatorInstall` or to a test, or run it. */
export interface OperatorDefinition<C extends Controller = Controller> extends OperatorOptions<C> {
  readonly version: string;
  /**
   * Becomes this process: it reads the flags, serves the cluster that `KUBECONFIG` names or else its own, and
   * exits after SIGTERM or SIGINT. Nothing talks to a cluster, or loads a client, before this is called.
   */
  run(): Promise<never>;
}

/** The toolkit's own flags, and those that would read as the negation of another. */
const RESERVED_SETTINGS =
  /^(help|version|(metrics|healthProbe)BindAddress|leaderElect|namespace|enable|maxConcurrentReconciles|logLevel|label|propagateLabel|assignedUser|childPods|no[A-Z].*)$/;

/** Longer, and the names that an install derives from it would not fit. */
const MAX_NAME_LENGTH = 50;

/** Declares an operator. Throws if its name is not valid, or if two controllers clash. */
export function defineOperator<C extends Controller>(options: OperatorOptions<C>): OperatorDefinition<C> {
  const { name, controllers } = options;
  if (!isNamespaceName(name) || !/^[a-z]/.test(name) || name.length > MAX_NAME_LENGTH) {
    throw new Error(
      `${JSON.stringify(name)} cannot name an operator. Use at most ${MAX_NAME_LENGTH} lowercase letters, digits and "-", starting with a letter.`,
    );
  }
  // Each would prune the other's children and overwrite its status.
  const kind = firstRepeated(
    controllers
      .filter((each) => !isSecondary(each))
      .flatMap(reconciledKindsOf)
      .map((each) => `${each.kind} of ${groupOf(each) || 'the core group'}`),
  );
  if (kind)
    throw new Error(
      `Two controllers reconcile the kind ${kind}. Merge them into one, or give the newer one a name and secondary: true.`,
    );
  const tooLong = controllers.map((each) => identityOf(each, name)).find(({ length }) => length > 63);
  if (tooLong)
    throw new Error(
      `${tooLong} is too long for a label, which has 63 characters. Shorten the controller's name.`,
    );
  const repeated = firstRepeated(controllers.map((each) => each.name));
  if (repeated) throw new Error(`Two controllers are named ${repeated}. Give one of them another name.`);
  settingsOf(controllers);

  const operator: OperatorDefinition<C> = {
    ...options,
    version: options.version ?? '0.1.0',
    run: async () => (await import('../process/run.js')).runOperator(operator),
  };
  return operator;
}

const firstRepeated = (all: readonly string[]): string | undefined =>
  all.find((each, index) => all.indexOf(each) < index);

export function optionalNamesOf({ controllers }: OperatorOptions): string[] {
  return controllers.filter((controller) => optionsOf(controller).optional).map(({ name }) => name);
}

/** The controllers that always run, and the optional ones that are named. */
export function enabledControllers(
  { controllers }: OperatorOptions,
  enable: readonly string[],
): Controller[] {
  return controllers.filter(
    (controller) => !optionsOf(controller).optional || enable.includes(controller.name),
  );
}

/** Controllers can share a setting by sharing its schema. */
export function settingsOf(controllers: readonly Controller[]): SettingSchemas {
  const all: Record<string, SettingSchemas[string]> = {};
  for (const [name, schema] of controllers.flatMap((each) =>
    Object.entries(optionsOf(each).settings ?? {}),
  )) {
    if (!/^[a-z][a-z0-9]*([A-Z][a-z0-9]+)*$/.test(name)) {
      throw new Error(`${JSON.stringify(name)} cannot name a setting. Use camelCase, as in registryUrl.`);
    }
    if (RESERVED_SETTINGS.test(name)) {
      throw new Error(
        `The flag ${flagOf(name)} means something else to every operator. Rename the setting ${name}.`,
      );
    }
    if (!isSecret(schema) && holdsSecret(schema)) {
      throw new Error(`Only a part of the setting ${name} is secret. Put secret() around its whole schema.`);
    }
    if (Object.hasOwn(all, name) && all[name] !== schema) {
      throw new Error(`Two controllers declare the setting ${name}. Rename one, or share one schema.`);
    }
    all[name] = schema;
  }
  return all;
}
