// The keys of a stack's config, and what each accepts.
import * as pulumi from '@pulumi/pulumi';
import * as v from 'valibot';
import { ENVIRONMENTS } from '../constructs/app/environments.js';
import { COMPANIONS } from '../constructs/companions.js';
import { LOG_LEVELS } from '../toolkit/define/operator.js';
import { checkShape } from '../toolkit/install/checks.js';
import { PROP_SCHEMAS } from '../toolkit/install/prop-schemas.js';
import type { InstallOptions } from '../toolkit/install/props.js';
import { IMAGE_RULE, NAMESPACE_RULE, isImageName, isNamespaceName } from '../toolkit/kinds/names.js';

export type EnvironmentName = keyof typeof ENVIRONMENTS;

export const ENVIRONMENT_NAMES = Object.keys(ENVIRONMENTS) as EnvironmentName[];

// Pulumi hands every value over as text, with lists as JSON.
const Flag = v.pipe(
  v.picklist(['true', 'false'], 'Use true or false.'),
  v.transform((text) => text === 'true'),
);
const Namespace = v.pipe(v.string(NAMESPACE_RULE), v.check(isNamespaceName, NAMESPACE_RULE));
const LIST_ADVICE = 'Use a list, such as ["a", "b"].';
const MAP_ADVICE = 'Use a map, such as {"grafana": "registry/name:tag"}.';
const Json = (advice: string): v.GenericSchema<string, unknown> =>
  v.pipe(v.string(), v.parseJson(undefined, advice));
const Companion = v.picklist(COMPANIONS, `Choose from ${COMPANIONS.join(', ')}.`);
const Image = v.pipe(v.string(), v.check(isImageName, IMAGE_RULE));

function wholeNumber(min: number, max: number): v.GenericSchema<string, number> {
  const isInRange = (text: string): boolean =>
    /^\d+$/.test(text) && Number(text) >= min && Number(text) <= max;
  return v.pipe(
    v.string(),
    v.check(isInRange, `Use a whole number from ${min} to ${max}.`),
    v.transform(Number),
  );
}

type CompanySettings = { [Key in keyof typeof PROP_SCHEMAS]: v.GenericSchema<string, InstallOptions[Key]> };

/** The settings that have Kubernetes' shapes, which `checkShape` explains best. All but two are JSON. */
const COMPANY_SETTINGS = {
  ...Object.fromEntries(
    Object.keys(PROP_SCHEMAS).map((key) => [key, Json('Use JSON, or "pulumi config set --path".')]),
  ),
  imagePullPolicy: v.string(),
  priorityClassName: v.string(),
} as unknown as CompanySettings;

const KEYS = {
  environment: v.picklist(ENVIRONMENT_NAMES, `Choose from ${ENVIRONMENT_NAMES.join(', ')}.`),
  context: v.pipe(v.string(), v.regex(/\S/, 'Name a context from "kubectl config get-contexts".')),
  image: Image,
  runtimeImage: Image,
  namespace: Namespace,
  createNamespace: Flag,
  // Unlike the construct, no 0: `up` waits for an operator to judge the games.
  replicas: wholeNumber(1, 99),
  watchNamespaces: v.pipe(
    Json(LIST_ADVICE),
    v.array(Namespace, LIST_ADVICE),
    v.nonEmpty('Name at least one namespace.'),
  ),
  companions: v.pipe(Json(LIST_ADVICE), v.array(Companion, LIST_ADVICE)),
  companionImages: v.pipe(Json(MAP_ADVICE), v.record(Companion, Image, MAP_ADVICE)),
  logLevel: v.picklist(LOG_LEVELS, `Choose from ${LOG_LEVELS.join(', ')}.`),
  podDisruptionBudget: Flag,
  metricsService: Flag,
  serviceMonitor: Flag,
  sampleGames: Flag,
  sampleNodePort: wholeNumber(1, 65535),
  ownCrds: Flag,
  ...COMPANY_SETTINGS,
};

const Settings = v.partial(
  v.strictObject(KEYS, `There is no such key. Use ${Object.keys(KEYS).join(', ')}.`),
);

/** Throws, naming the keys, if any is unknown or has a bad value. */
export function readSettings(): v.InferOutput<typeof Settings> {
  const prefix = `${pulumi.getProject()}:`;
  const entries = Object.entries(pulumi.runtime.allConfig())
    .filter(([key]) => key.startsWith(prefix))
    .map(([key, value]) => [key.slice(prefix.length), value]);
  const result = v.safeParse(Settings, Object.fromEntries(entries));
  if (!result.success) {
    const problems = result.issues.map(
      ({ path, message }) => `Bad config "${String(path?.[0].key)}": ${message}`,
    );
    throw new pulumi.RunError(problems.join('\n'));
  }
  for (const key of Object.keys(PROP_SCHEMAS) as (keyof typeof PROP_SCHEMAS)[]) {
    try {
      checkShape(
        { node: { path: `Bad config "${key}"` } },
        v.optional(PROP_SCHEMAS[key]),
        result.output[key],
        key,
      );
    } catch (error) {
      // Pulumi prints this kind of error without a stack.
      throw new pulumi.RunError((error as Error).message);
    }
  }
  return result.output;
}
