// The values of a chart: an install's props under the same names, less those that Helm or synthesis decides.
import * as v from 'valibot';
import { hasWebhooks } from '../define/extensions.js';
import { LOG_LEVELS, optionalNamesOf, settingsOf } from '../define/operator.js';
import { isSecret, problemWith, unwrapped } from '../define/settings.js';
import { SPREAD } from '../install/deployment.js';
import { adviceOnSecret } from '../install/given-settings.js';
import type { OperatorInstallProps } from '../install/operator-install.js';
import type { Plan } from '../install/plan.js';
import { NetworkPorts, POD, PROP_SCHEMAS, SecretKeyRef } from '../install/prop-schemas.js';
import { isImageName, isNamespaceName } from '../kinds/names.js';
import { type JsonSchema, jsonSchemaOf } from './json-schema.js';
import { canBeConfined } from './variants.js';

export interface Value {
  readonly description: string;
  readonly schema: JsonSchema;
  /** What values.yaml sets. */
  readonly default?: unknown;
  /** What it shows in a comment, where it sets nothing. */
  readonly example?: unknown;
  /** Those of a map whose keys are known. */
  readonly fields?: Values;
  /** Whether the chart refuses it, with the description as the reason. A schema could not give one. */
  readonly isRefused?: boolean;
}

const refused = (description: string): Value => ({ description, schema: {}, isRefused: true });

export type Values = Readonly<Record<string, Value>>;

type Name = Exclude<
  keyof OperatorInstallProps,
  'operator' | 'namespace' | 'createNamespace' | 'bundle' | 'customize'
>;

type Row = readonly [description: string, initial: { default: unknown } | { example: unknown }];

const DESCRIPTIONS: Readonly<Record<Name, Row>> = {
  image: [
    "An image whose entry point is the operator. It replaces the chart's bundle, if there is one.",
    { example: 'registry.example.com/operator:1.0.0' },
  ],
  runtimeImage: ['The Node image that runs the bundle.', { example: '' }],
  imagePullPolicy: ['Always, IfNotPresent or Never.', { default: 'IfNotPresent' }],
  imagePullSecrets: ["Secrets with a registry's credentials, each as {name: NAME}.", { default: [] }],
  replicas: ['One replica leads and the others stand by.', { default: 1 }],
  logLevel: ['The least severe lines to log: debug, info, warn or error.', { default: 'info' }],
  enable: ['The optional controllers to run. Each adds its own permissions.', { default: [] }],
  settings: ["The operator's own settings. They become its arguments.", { default: {} }],
  secretSettings: [
    "Settings that come from a Secret in the release's namespace, each as {name: SECRET, key: KEY}.",
    { default: {} },
  ],
  watchNamespaces: [
    'The namespaces to serve, which must exist. Without this, it serves all.',
    { example: ['team-a'] },
  ],
  crds: ['Whether this release applies the CRDs. Helm never deletes them.', { default: true }],
  aggregateRoles: [
    "Whether the built-in roles edit and view include the operator's kinds.",
    { default: true },
  ],
  resources: [
    'Each amount replaces only its own default: requests of 50m CPU and 128Mi, and a limit of 256Mi.',
    { default: {} },
  ],
  env: ['Environment variables for the operator, as in a container.', { default: [] }],
  volumes: ["Volumes for the operator's pod.", { default: [] }],
  volumeMounts: ['Where the operator sees those volumes.', { default: [] }],
  nodeSelector: ['Labels that its nodes must have.', { default: {} }],
  tolerations: ['Taints that its pods tolerate.', { default: [] }],
  affinity: ["Its pods' affinity.", { default: {} }],
  topologySpreadConstraints: [
    "A constraint without a labelSelector gets that of the operator's pods.",
    { default: [SPREAD] },
  ],
  priorityClassName: ["Its pods' PriorityClass.", { example: 'platform' }],
  labels: [
    'Labels for every object of the release, its pods, and whatever the operator creates.',
    { default: {} },
  ],
  podAnnotations: ["Annotations for the operator's pods.", { default: {} }],
  serviceAccountAnnotations: ['Annotations for its ServiceAccount.', { default: {} }],
  propagateLabels: [
    'The keys of the labels that an object passes on to what the operator makes for it.',
    { default: [] },
  ],
  assignedUser: [
    'Whether to leave every uid, gid and fsGroup to the cluster, as OpenShift demands.',
    { default: false },
  ],
  childPods: [
    'Pull secrets, resources and scheduling for the pods that the operator creates, under the names above.',
    { default: {} },
  ],
  podDisruptionBudget: [
    'Whether node drains may evict only one healthy replica at a time.',
    { default: false },
  ],
  networkPolicy: [
    'Whether to limit traffic to metrics, DNS and the API server. {ingressPorts, egressPorts} names other ports.',
    { example: true },
  ],
  metricsService: [
    'Whether to put a Service in front of the metrics port. By default, only with serviceMonitor.',
    { example: true },
  ],
  serviceMonitor: [
    'Whether to add a ServiceMonitor for the Prometheus Operator. By default, only with prometheusRule.',
    { example: true },
  ],
  prometheusRule: ['Whether to add a PrometheusRule with alerts.', { default: false }],
  webhookCertificate: [
    'A cert-manager Certificate for the webhooks. Without this, the operator makes its own.',
    { example: { name: 'webhooks', secretName: 'webhooks-tls' } },
  ],
};

const Image = v.pipe(v.string(), v.check(isImageName));

/** @param props as they were given at synthesis. They become the defaults. */
export function valuesOf(props: Omit<OperatorInstallProps, 'settings'>, plan: Plan): Values {
  const { operator, packedBundle, image } = plan;
  const optional = optionalNamesOf(operator);
  const names = Object.keys(settingsOf(operator.controllers));
  const schemas: Record<Name, v.GenericSchema | false> = {
    ...PROP_SCHEMAS,
    image: Image,
    runtimeImage: !!packedBundle && Image,
    replicas: v.pipe(v.number(), v.integer(), v.minValue(0)),
    logLevel: v.picklist(LOG_LEVELS),
    enable: optional.length > 0 && v.array(v.picklist(optional)),
    settings: v.strictObject({}),
    secretSettings: v.strictObject(Object.fromEntries(names.map((name) => [name, v.nullish(SecretKeyRef)]))),
    watchNamespaces:
      canBeConfined(plan) && v.pipe(v.array(v.pipe(v.string(), v.check(isNamespaceName))), v.nonEmpty()),
    crds: v.boolean(),
    podDisruptionBudget: v.boolean(),
    networkPolicy: v.union([v.boolean(), NetworkPorts]),
    metricsService: v.boolean(),
    serviceMonitor: v.boolean(),
    webhookCertificate: hasWebhooks(operator, operator.controllers) && PROP_SCHEMAS.webhookCertificate,
  };
  const given: Partial<Record<Name, unknown>> = {
    ...props,
    [packedBundle ? 'runtimeImage' : 'image']: image,
  };
  const more: Partial<Record<Name, Partial<Value>>> = { settings: { fields: settingValues(plan) } };

  const values = (Object.entries(DESCRIPTIONS) as [Name, Row][]).flatMap(([name, [description, initial]]) => {
    const source = schemas[name];
    if (!source) return [];
    const schema = jsonSchemaOf(source);
    const choices = name === 'enable' ? ` Choose from ${optional.join(', ')}.` : '';
    const own = given[name] === undefined ? initial : { default: given[name] };
    return [[name, { description: description + choices, schema, ...own, ...more[name] }]];
  });
  return Object.fromEntries(values) as Values;
}

/** A secret one is refused: Helm would keep its value in the release, and in the user's values file. */
function settingValues({ operator, settings = {} }: Plan): Values {
  return Object.fromEntries(
    Object.entries(settingsOf(operator.controllers)).map(([name, schema]): [string, Value] => {
      if (isSecret(schema)) return [name, refused(adviceOnSecret(name))];
      const help = v.getDescription(schema) ?? v.getDescription(unwrapped(schema)) ?? '';
      return [
        name,
        {
          description: `${help} ${problemWith(schema, undefined) ? '(required)' : ''}`.trim(),
          schema: jsonSchemaOf(schema, 'input'),
          default: (settings as Record<string, unknown>)[name],
          example: (v.getDefault(schema) as unknown) ?? null,
        },
      ];
    }),
  );
}

/** The values that fill one field each, which `customize` can therefore overwrite. */
const IN_ONE_FIELD = [
  ...Object.keys(POD),
  ...['image', 'replicas', 'env', 'volumes', 'volumeMounts', 'podAnnotations', 'serviceAccountAnnotations'],
];

/** The values that reach the templates as part of another. */
const PART_OF: Readonly<Record<string, string>> = { runtimeImage: 'image', secretSettings: 'env' };

/** Refuses a value that no template reads. */
export function withEffectOn(templates: string, values: Values): Values {
  const isRead = (name: string): boolean =>
    !IN_ONE_FIELD.includes(name) || new RegExp(`\\$values\\.${name}\\b`).test(templates);
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [
      name,
      isRead(PART_OF[name] ?? name)
        ? value
        : refused(`${name} cannot be set here, since customize has overwritten it at synthesis.`),
    ]),
  );
}
