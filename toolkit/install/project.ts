// An operator's project: its install, and how that differs from one environment to the next.
import type { Chart } from 'cdk8s';
import type { AnyController, SettingsOf } from './installable.js';
import type { OperatorInstallProps } from './operator-install.js';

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

export function overlay<C extends AnyController, Base extends OperatorInstallProps<C>>(
  base: Base,
  changes: Environment<C>,
): Base & Pick<Environment<C>, 'objects'> {
  const given = withoutUndefined(changes);
  return {
    ...base,
    // The two exclude each other, so an environment's choice sets the other aside.
    ...(given.image !== undefined && { bundle: undefined }),
    ...(given.bundle !== undefined && { image: undefined }),
    ...given,
    settings: { ...(base.settings as object), ...withoutUndefined(given.settings ?? {}) },
    secretSettings: { ...base.secretSettings, ...given.secretSettings },
  };
}

function withoutUndefined<T extends object>(fields: T): T {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as T;
}
