// The keys that every stack's config has, and what each accepts.
import * as v from 'valibot';
import { LOG_LEVELS } from '../define/operator.js';
import { PROP_SCHEMAS } from '../install/prop-schemas.js';
import type { InstallOptions } from '../install/props.js';
import { IMAGE_RULE, NAMESPACE_RULE, isImageName, isNamespaceName } from '../kinds/names.js';

// Pulumi hands every value over as text, with lists as JSON.
export const Flag = v.pipe(
  v.picklist(['true', 'false'], 'Use true or false.'),
  v.transform((text) => text === 'true'),
);
const Namespace = v.pipe(v.string(NAMESPACE_RULE), v.check(isNamespaceName, NAMESPACE_RULE));
export const LIST_ADVICE = 'Use a list, such as ["a", "b"].';
export const Json = (advice: string): v.GenericSchema<string, unknown> =>
  v.pipe(v.string(), v.parseJson(undefined, advice));
export const Image = v.pipe(v.string(), v.check(isImageName, IMAGE_RULE));

export function wholeNumber(min: number, max: number): v.GenericSchema<string, number> {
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

export function environmentKey<Name extends string>(names: readonly Name[]): v.GenericSchema<string, Name> {
  const advice =
    names.length > 0
      ? `Choose from ${names.join(', ')}.`
      : 'This project has no environments. Remove the key.';
  return v.picklist(names, advice);
}

export const COMMON_KEYS = {
  context: v.pipe(v.string(), v.regex(/\S/, 'Name a context from "kubectl config get-contexts".')),
  image: Image,
  runtimeImage: Image,
  namespace: Namespace,
  createNamespace: Flag,
  // Unlike the construct, no 0: `up` waits for an operator to judge the stack's objects.
  replicas: wholeNumber(1, 99),
  watchNamespaces: v.pipe(
    Json(LIST_ADVICE),
    v.array(Namespace, LIST_ADVICE),
    v.nonEmpty('Name at least one namespace.'),
  ),
  logLevel: v.picklist(LOG_LEVELS, `Choose from ${LOG_LEVELS.join(', ')}.`),
  podDisruptionBudget: Flag,
  metricsService: Flag,
  serviceMonitor: Flag,
  ...COMPANY_SETTINGS,
};
