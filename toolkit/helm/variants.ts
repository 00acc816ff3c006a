// Some values decide which objects and fields an install has. The install is synthesized in a few variants, and
// those that have a field tell the condition for it. Their number grows with the switches, and not with their product.
import { hasWebhooks } from '../define/extensions.js';
import { enabledControllers, optionalNamesOf } from '../define/operator.js';
import type { Plan } from '../install/plan.js';
import { type Condition, and, not, or } from './logic.js';
import { NAMESPACE, WATCHED, WEBHOOK_CERTIFICATE } from './placeholders.js';

/** Each adds or removes its own fields, whatever the others are. */
const SWITCHES = [
  'aggregateRoles',
  'assignedUser',
  'podDisruptionBudget',
  'networkPolicy',
  'metricsService',
  'serviceMonitor',
  'prometheusRule',
  'watchesOwnNamespace',
  'packedBundle',
] as const;

/** A combination of the values that change each other's effects. */
interface Mode {
  readonly condition: Condition;
  readonly plan: Partial<Plan>;
}

export interface Variant {
  readonly plan: Plan;
  readonly mode: Mode;
  /** The one switch that is off. */
  readonly off?: (typeof SWITCHES)[number];
  /** The optional controllers that run, where not all do: none, or one. */
  readonly only?: readonly string[];
}

export function canBeConfined({ operator }: Plan): boolean {
  return enabledControllers(operator, []).every(({ kind }) => kind.scope !== 'Cluster');
}

export function variantsOf(base: Plan): Variant[] {
  const { operator } = base;
  const optional = optionalNamesOf(operator);
  const running = (enable: readonly string[]): Partial<Plan> => {
    const controllers = enabledControllers(operator, enable);
    return { controllers, hasWebhooks: hasWebhooks(operator, controllers) };
  };
  return modesOf(base).flatMap((mode) => {
    const plan: Plan = {
      ...base,
      ...Object.fromEntries(
        SWITCHES.map((name) => [name, base[name] || name !== 'packedBundle' || undefined]),
      ),
      ...running(optional),
      ...mode.plan,
      namespace: NAMESPACE,
      metadata: { ...base.metadata, namespace: NAMESPACE },
      createNamespace: false,
      customize: undefined,
    };
    const few = optional.length > 0 ? [[], ...optional.map((name) => [name])] : [];
    return [
      { mode, plan },
      ...SWITCHES.map((off) => ({
        mode,
        off,
        plan: { ...plan, [off]: off === 'packedBundle' ? undefined : false },
      })),
      ...few.map((only) => ({ mode, only, plan: { ...plan, ...running(only) } })),
    ];
  });
}

function modesOf(base: Plan): Mode[] {
  const choice = (name: keyof Plan, isPossible: boolean, off: unknown, on: unknown): Mode[] => [
    { condition: !isPossible || not(`$values.${name}`), plan: { [name]: off } },
    ...(isPossible ? [{ condition: `$values.${name}`, plan: { [name]: on } }] : []),
  ];
  const mayHaveWebhooks = hasWebhooks(base.operator, base.operator.controllers);
  return choice('watchNamespaces', canBeConfined(base), [], [WATCHED]).flatMap((first) =>
    choice('webhookCertificate', mayHaveWebhooks, undefined, WEBHOOK_CERTIFICATE).map((second) => ({
      condition: and(first.condition, second.condition),
      plan: { ...first.plan, ...second.plan },
    })),
  );
}

/**
 * The condition for something that these variants have.
 *
 * @param among the variants that have its parent. In the others, the condition is never asked.
 */
export function conditionFor(having: ReadonlySet<Variant>, among: readonly Variant[]): Condition {
  const modes = [...new Set(among.map(({ mode }) => mode))];
  const within = modes.map((mode) =>
    conditionInMode(
      having,
      among.filter((each) => each.mode === mode),
    ),
  );
  if (new Set(within).size === 1) return within[0] ?? true;
  return or(...modes.map(({ condition }, index) => and(condition, within[index] ?? false)));
}

function conditionInMode(having: ReadonlySet<Variant>, among: readonly Variant[]): Condition {
  const has = (variant: Variant): boolean => having.has(variant);
  const lacks = (variant: Variant): boolean => !having.has(variant);
  const isOn = ({ off }: Variant): string => `$values.${off}`;
  const isEnabled = ({ only = [] }: Variant): Condition =>
    or(...only.map((name) => `(has ${JSON.stringify(name)} $values.enable)`));

  const flipped = among.filter(({ off }) => off);
  const allOn = among.filter(({ off }) => !off);
  if (among.every(has)) return true;
  if (!allOn.some(has)) return or(...flipped.filter(has).map(isOn).map(not));

  const needsNoController = allOn.some((each) => each.only?.length === 0 && has(each));
  const controllers =
    allOn.every(has) ||
    (needsNoController
      ? not(or(...allOn.filter(lacks).map(isEnabled)))
      : or(...allOn.filter(has).map(isEnabled)));
  // Every controller runs in the flipped variants, so they say nothing of what only a smaller set has.
  const switches = allOn.some((each) => !each.only && has(each)) ? flipped.filter(lacks).map(isOn) : [];
  return and(controllers, ...switches);
}
