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
import { flagOf, itemSchemaOf, problemWith, unwrapped, valueOf } from '../define/settings.js';
import { LABEL_RULE, NAMESPACE_RULE, isLabelKey, isLabelValue, isNamespaceName } from '../kinds/names.js';
import type { BindAddress } from './endpoints.js';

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

export interface Flags extends CommonFlags {
  /** Those of the enabled controllers, with their defaults. */
  readonly settings: Readonly<Record<string, unknown>>;
}

/** Prints and exits on `--help`, `--version` or a bad flag. */
export function parseFlags(operator: OperatorDefinition, argv: readonly string[]): Flags {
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
    ...settings.map(settingOption),
  ]) {
    command.addOption(option);
  }
  const given = command.parse(argv).opts<CommonFlags & Record<string, unknown>>();
  const needed = Object.entries(settingsOf(enabledControllers(operator, given.enable ?? [])));
  const values = needed.map(([name, schema]): [string, unknown] => {
    const problem = problemWith(schema, given[name]);
    if (problem) command.error(`error: option '${flagOf(name)}' is invalid. ${problem}`);
    return [name, v.parse(schema, given[name])];
  });
  return { ...given, settings: Object.fromEntries(values) };
}

export function childPolicyOf({ label, propagateLabel, assignedUser, childPods }: Flags): ChildPolicy {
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

/** The schema checks the value later, and only if its controller is enabled. */
function settingOption([name, schema]: [string, v.GenericSchema]): Option {
  const inner = unwrapped(schema);
  const fallback: unknown = v.getDefault(schema);
  const isRequired = problemWith(schema, undefined) !== undefined;
  const note = isRequired
    ? '(required)'
    : fallback === undefined
      ? ''
      : `(default: ${JSON.stringify(fallback)})`;
  const help = `${v.getDescription(schema) ?? v.getDescription(inner) ?? ''} ${note}`.trim();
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
