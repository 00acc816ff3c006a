// An operator's project: its install, and how that differs from one environment to the next.
import type { Chart } from 'cdk8s';
import type { AnyController, SettingsOf } from './installable.js';
import type { OperatorInstallProps } from './operator-install.js';
import { PROP_SCHEMAS } from './prop-schemas.js';

/** What an environment changes. Each prop replaces the install's, and each setting replaces only its own. */
export interface Environment<C extends AnyController = AnyController> extends Omit<
  OperatorInstallProps<C>,
  'operator' | 'settings'
> {
  /** The settings that differ from the install's. */
  readonly settings?: Partial<SettingsOf<C>>;

  /** Adds the objects that are applied once the operator runs, to a chart in a namespace that it serves. */
  readonly objects?: (chart: Chart) => void;
}

/** The one description from which `dist/` and the Pulumi stacks are made. */
export interface Project<C extends AnyController = AnyController> {
  /** What every environment starts from. */
  readonly install: OperatorInstallProps<C>;

  /** By name. A Pulumi stack deploys the one of its own name. */
  readonly environments?: Readonly<Record<string, Environment<C>>>;
}

const PLAIN_PROPS: Record<Exclude<keyof Environment, keyof typeof PROP_SCHEMAS | 'objects'>, true> = {
  namespace: true,
  createNamespace: true,
  watchNamespaces: true,
  image: true,
  bundle: true,
  runtimeImage: true,
  replicas: true,
  logLevel: true,
  settings: true,
  enable: true,
  crds: true,
  podDisruptionBudget: true,
  metricsService: true,
  serviceMonitor: true,
  customize: true,
};

/** TypeScript lets a misspelt prop pass in an object that is declared elsewhere, and `watchNamespace` would serve all. */
export function checkProps<C extends AnyController>({ install, environments = {} }: Project<C>): void {
  const check = (where: string, props: object, ...own: string[]): void => {
    const known = [...Object.keys({ ...PLAIN_PROPS, ...PROP_SCHEMAS }), ...own];
    const unknown = Object.keys(props).find((name) => !known.includes(name));
    if (unknown !== undefined)
      throw new Error(`${where} has no prop ${JSON.stringify(unknown)}. Use ${known.sort().join(', ')}.`);
  };
  check('The install', install, 'operator', 'objects');
  for (const [name, environment] of Object.entries(environments))
    check(`The environment ${name}`, environment, 'objects');
}

/** A setting may move between `settings` and `secretSettings` on the way. */
export function overlay<C extends AnyController, Base extends OperatorInstallProps<C>>(
  base: Base,
  changes: Environment<C>,
): Base & Pick<Environment<C>, 'objects'> {
  const given = withoutUndefined(changes);
  const settings = withoutUndefined(given.settings ?? {});
  return {
    ...base,
    // The two exclude each other, so an environment's choice sets the other aside.
    ...(given.image !== undefined && { bundle: undefined }),
    ...(given.bundle !== undefined && { image: undefined }),
    ...given,
    settings: { ...without(base.settings as object, given.secretSettings), ...settings },
    secretSettings: { ...without(base.secretSettings, settings), ...given.secretSettings },
  };
}

function withoutUndefined<T extends object>(fields: T): T {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as T;
}

function without<T extends object>(fields: T | undefined, others: object = {}): T {
  return Object.fromEntries(
    Object.entries(fields ?? {}).filter(([name]) => !Object.hasOwn(others, name)),
  ) as T;
}
