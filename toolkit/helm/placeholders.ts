// A chart's templates are what the constructs synthesize from a plan that has a placeholder for each value.
import type { Plan } from '../install/plan.js';

export interface Placeholder {
  /** What Helm puts in its place. `$values` is what prelude.ts makes of the user's values. */
  readonly expression: string;
  /** A list or a map. The item or entry that holds the placeholder is repeated for each `$key` and `$each` of it. */
  readonly over?: string;
  /** Whether it stands for the whole item, and not only for its own part of a text. */
  readonly isItem?: boolean;
  /** Whether its field is left out when it is empty. */
  readonly isOptional?: boolean;
}

/** Unicode sets these two characters aside for a program's internal use, so no user's text has them. */
const MARKED = /\uFDD0(.*?)\uFDD1/;

/** In base64, so that no construct finds a `$` or a quote to escape. */
export const mark = (placeholder: Placeholder): string =>
  `\uFDD0${Buffer.from(JSON.stringify(placeholder)).toString('base64url')}\uFDD1`;

/** The plain parts of a text and its placeholders, in order. */
export function partsOf(text: string): (string | Placeholder)[] {
  return text
    .split(MARKED)
    .map((part, index) =>
      index % 2 === 0 ? part : (JSON.parse(Buffer.from(part, 'base64url').toString()) as Placeholder),
    )
    .filter((part) => part !== '');
}

export const placeholdersIn = (json: unknown): Placeholder[] =>
  partsOf(JSON.stringify(json)).filter((part) => typeof part !== 'string');

/** A copy in which each text that is one of these keys is its value. */
export function replacing<T>(json: T, replacements: Readonly<Record<string, string>>): T {
  return JSON.parse(JSON.stringify(json), (_, each: unknown) =>
    typeof each === 'string' && Object.hasOwn(replacements, each) ? replacements[each] : each,
  ) as T;
}

const value = (name: string, isOptional?: boolean): string =>
  mark({ expression: `$values.${name}`, isOptional });
const each = (name: string): string => mark({ expression: '$each', over: `$values.${name}` });
const item = (name: string): string => mark({ expression: '$each', over: `$values.${name}`, isItem: true });
const entries = (name: string): Record<string, string> => ({
  [mark({ expression: '$key', over: `$values.${name}` })]: each(name),
});

/** The value of an entry that `customize` has removed. It also keeps a map of the user's from bringing the key back. */
export const REMOVED = mark({ expression: 'nil' });

export const NAMESPACE = mark({ expression: '$.Release.Namespace' });
export const IMAGE = value('image');
export const WATCHED = each('watchNamespaces');

/** The argument for the operator's own namespace is not its name, so prelude.ts writes these. */
export const WATCH_ARGUMENTS = { [`--namespace=${WATCHED}`]: item('namespaceArguments') };

/** Keeps what decides which objects and fields there are, and has a placeholder for all else. */
export function withPlaceholders(plan: Plan): Plan {
  const { packedBundle, networkPolicy } = plan;
  const content = packedBundle && {
    ...packedBundle.content,
    binaryData: { 'operator.mjs.gz': mark({ expression: `(include "${plan.name}.bundle" $)` }) },
  };
  // A placeholder is a text, whatever the type of what it stands for.
  const untyped = {
    replicas: value('replicas'),
    logLevel: value('logLevel'),
    imagePullPolicy: value('imagePullPolicy'),
    affinity: value('affinity', true),
  } as unknown as Partial<Plan>;
  return {
    ...plan,
    ...untyped,
    image: IMAGE,
    priorityClassName: value('priorityClassName', true),
    labels: entries('labels'),
    nodeSelector: entries('nodeSelector'),
    podAnnotations: entries('podAnnotations'),
    serviceAccountAnnotations: entries('serviceAccountAnnotations'),
    resources: { requests: entries('resources.requests'), limits: entries('resources.limits') },
    imagePullSecrets: [{ name: item('imagePullSecrets') }],
    tolerations: [{ key: item('tolerations') }],
    topologySpreadConstraints: [
      { topologyKey: item('topologySpreadConstraints'), maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' },
    ],
    env: [{ name: item('env') }],
    volumes: [{ name: item('volumes') }],
    volumeMounts: [{ name: item('volumeMounts'), mountPath: '/' }],
    enable: [item('enableArguments')],
    settingArguments: [item('settingArguments')],
    propagateLabels: [each('propagateLabels')],
    childPods: { priorityClassName: item('childPodsArguments') },
    networkPolicy: networkPolicy && {
      ingressPorts: [{ port: item('ingressPorts') }],
      egressPorts: [{ port: item('egressPorts') }],
    },
    packedBundle: packedBundle && content && { ...packedBundle, content },
  };
}

export const WEBHOOK_CERTIFICATE = {
  name: value('webhookCertificate.name'),
  secretName: value('webhookCertificate.secretName'),
};
