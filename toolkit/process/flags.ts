// The command line of any operator: the toolkit's own flags, and one for each setting of its controllers.
import { Command, InvalidArgumentError, Option } from 'commander';
import * as v from 'valibot';
import { type ChildPolicy, ChildPodsSchema } from '../define/child-policy.js';
import { WEBHOOK_PORT, hasWebhooks } from '../define/extensions.js';
import {
  LOG_LEVELS,
  type LogLevel,
  METRICS_PORT,
  type OperatorDefinition,
  PROBE_PORT,
  enabledControllers,
  optionalNamesOf,
  settingsOf,
} from '../define/operator.js';
import {
  flagOf,
  isSecret,
  itemSchemaOf,
  problemWith,
  unwrapped,
  valueOf,
  variableOf,
} from '../define/settings.js';
import { LABEL_RULE, NAMESPACE_RULE, isLabelKey, isLabelValue, isNamespaceName } from '../kinds/names.js';
import { messageOf } from '../telemetry/loggable.js';
import type { BindAddress } from './endpoints.js';
import { type Settings, type Variables, adviceOnVariable, readSettings } from './settings.js';

interface CommonFlags {
  readonly metricsBindAddress: BindAddress | false;
  readonly healthProbeBindAddress: BindAddress | false;
  readonly leaderElect: boolean;
  readonly namespace: string[];
  readonly enable?: string[];
  readonly maxConcurrentReconciles: number;
  readonly logLevel: LogLevel;
  readonly label: ChildPolicy['labels'];
  readonly propagateLabel: string[];
  readonly assignedUser: boolean;
  readonly childPods: ChildPolicy['childPods'];
  /** Only an operator with webhooks has these two. */
  readonly webhookBindAddress?: BindAddress;
  readonly webhookCertDir?: string;
}

export interface Flags extends CommonFlags, Settings {}

/** Prints and exits on `--help`, `--version`, a bad flag or a bad setting. */
export function parseFlags(
  operator: OperatorDefinition,
  argv: readonly string[],
  variables: Variables = process.env,
): Flags {
  const given = parseArguments(operator, argv);
  const needed = settingsOf(enabledControllers(operator, given.enable ?? []));
  try {
    return { ...given, ...readSettings(needed, given, variables) };
  } catch (error) {
    return new Command().error(`error: ${messageOf(error)}`);
  }
}

/** Like `parseFlags`, but it leaves the settings as their flags give them. */
export function parseArguments(
  operator: OperatorDefinition,
  argv: readonly string[],
): CommonFlags & Record<string, unknown> {
  const command = new Command(operator.name)
    .description(
      `${operator.description ?? ''} It serves the cluster that KUBECONFIG names, or else its own.`.trim(),
    )
    .version(operator.version)
    .showSuggestionAfterError(false);
  const settings = Object.entries(settingsOf(operator.controllers));
  const webhooks = hasWebhooks(operator, operator.controllers) ? webhookOptions() : [];
  for (const option of [
    ...commonOptions(optionalNamesOf(operator)),
    ...webhooks,
    ...settings.filter(([, schema]) => !isSecret(schema)).map(settingOption),
  ]) {
    command.addOption(option);
  }
  addSecretSettings(
    command,
    settings.filter(([, schema]) => isSecret(schema)),
  );
  return command.parse(argv).opts();
}

export function childPolicyOf({ label, propagateLabel, assignedUser, childPods }: CommonFlags): ChildPolicy {
  return { labels: label, propagateLabels: propagateLabel, assignedUser, childPods };
}

function commonOptions(optional: readonly string[]): Option[] {
  const address = (name: string, what: string, port: number): Option =>
    new Option(`--${name}-bind-address <address>`, `where to serve ${what}; 0 for nowhere`)
      .default({ port }, `:${port}`)
      .argParser(parseAddress);
  const enable = new Option('--enable <names>', `optional controllers to run: ${optional.join(',')}`)
    .default([], 'none')
    .argParser((list, earlier: string[]) => [...earlier, ...parseChoices(list, optional)]);
  return [
    address('metrics', '/metrics', METRICS_PORT),
    address('health-probe', '/healthz and /readyz', PROBE_PORT),
    new Option(
      '--leader-elect [bool]',
      "write only while holding a Lease in the context's or pod's namespace",
    )
      .default(false)
      .argParser(parseBoolean),
    new Option('--namespace <name>', 'serve this namespace; repeatable')
      .default([], 'all')
      .argParser(addNamespace),
    ...(optional.length > 0 ? [enable] : []),
    new Option('--max-concurrent-reconciles <count>', 'objects that each controller works on at once')
      .default(16)
      .argParser(parseCount),
    new Option('--log-level <level>', 'the least severe lines to log').choices(LOG_LEVELS).default('info'),
    new Option('--label <key=value>', 'put this label on all that the operator creates; repeatable')
      .default({}, 'none')
      .argParser(addLabel),
    new Option('--propagate-label <key>', "copy an object's label to what is made for it; repeatable")
      .default([], 'none')
      .argParser((key, earlier: string[]) => [...earlier, isLabelKey(key) ? key : refuse(LABEL_RULE)]),
    new Option('--assigned-user [bool]', "leave the uid, gid and fsGroup of children's pods to the cluster")
      .default(false)
      .argParser(parseBoolean),
    new Option(
      '--child-pods <json>',
      `fields for children's pods: ${Object.keys(ChildPodsSchema.entries).join(', ')}`,
    )
      .default({}, 'none')
      .argParser(parseChildPods),
  ];
}

function webhookOptions(): Option[] {
  return [
    new Option('--webhook-bind-address <address>', 'where to serve the webhooks')
      .default({ port: WEBHOOK_PORT }, `:${WEBHOOK_PORT}`)
      .argParser(
        (text) => parseAddress(text) || refuse('The API server needs the webhooks, so give an address.'),
      ),
    new Option('--webhook-cert-dir <folder>', 'serve the tls.crt and tls.key there, and make no certificate'),
  ];
}

function addSecretSettings(command: Command, settings: readonly [string, v.GenericSchema][]): void {
  for (const [name] of settings) {
    // Commander would quote the value of a flag that it does not know.
    const option = new Option(`${flagOf(name)} [value]`).hideHelp();
    const refusal = `error: The setting ${name} is secret, so it has no flag. ${adviceOnVariable(name)}`;
    command.addOption(option).on(`option:${option.name()}`, () => command.error(refusal));
  }
  const lines = settings.map(([name, schema]) => `  ${variableOf(name)}  ${helpFor(schema)}`.trimEnd());
  if (lines.length > 0) command.addHelpText('after', `\nSecret settings, as variables:\n${lines.join('\n')}`);
}

function helpFor(schema: v.GenericSchema): string {
  const fallback: unknown = isSecret(schema) ? undefined : v.getDefault(schema);
  const isRequired = problemWith(schema, undefined) !== undefined;
  const note = isRequired
    ? '(required)'
    : fallback === undefined
      ? ''
      : `(default: ${JSON.stringify(fallback)})`;
  return `${v.getDescription(schema) ?? v.getDescription(unwrapped(schema)) ?? ''} ${note}`.trim();
}

/** The schema checks the value later, and only if its controller is enabled. */
function settingOption([name, schema]: [string, v.GenericSchema]): Option {
  const inner = unwrapped(schema);
  const help = helpFor(schema);
  const flag = flagOf(name);
  if (inner.type === 'boolean') return new Option(`${flag} [bool]`, help).argParser(parseBoolean);
  if (inner.type === 'number') {
    return new Option(`${flag} <number>`, help).argParser((text) =>
      text.trim() === '' ? NaN : Number(text),
    );
  }
  const item = itemSchemaOf(schema);
  if (!item) return new Option(`${flag} <value>`, help).argParser((text) => valueOf(schema, text));
  return new Option(`${flag} <value>`, `${help} (repeatable)`).argParser((text, earlier: unknown[] = []) =>
    text === '' ? earlier : [...earlier, valueOf(item, text)],
  );
}

function refuse(advice: string): never {
  throw new InvalidArgumentError(advice);
}

function parseAddress(text: string): BindAddress | false {
  if (text === '0') return false;
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]*)):(\d+)$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65535) refuse('Use :port, host:port or 0.');
  return { host: bracketed ?? (plain || undefined), port: Number(port) };
}

/** Charts written for Go operators pass `--leader-elect=true`. */
function parseBoolean(text: string): boolean {
  return text === 'true' || (text === 'false' ? false : refuse('Use true or false.'));
}

function parseCount(text: string): number {
  return /^[1-9]\d{0,2}$/.test(text) ? Number(text) : refuse('Use a number from 1 to 999.');
}

function parseChoices(list: string, choices: readonly string[]): string[] {
  const names = list
    .split(',')
    .filter(Boolean)
    .map((name) => name.trim());
  return names.every((name) => choices.includes(name)) ? names : refuse(`Choose from ${choices.join(', ')}.`);
}

function addNamespace(name: string, earlier: string[]): string[] {
  if (!isNamespaceName(name)) refuse(`${NAMESPACE_RULE} Repeat the flag for several.`);
  return [...new Set([...earlier, name])];
}

function addLabel(text: string, earlier: Record<string, string>): Record<string, string> {
  const [, key = '', value = ''] = /^([^=]*)=(.*)$/s.exec(text) ?? refuse('Use key=value.');
  return isLabelKey(key) && isLabelValue(value) ? { ...earlier, [key]: value } : refuse(LABEL_RULE);
}

function parseChildPods(text: string): ChildPolicy['childPods'] {
  const result = v.safeParse(v.pipe(v.string(), v.parseJson(), ChildPodsSchema), text);
  return result.success
    ? result.output
    : refuse(`${v.getDotPath(result.issues[0]) ?? 'JSON'}: ${result.issues[0].message}`);
}
