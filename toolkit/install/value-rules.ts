// What Kubernetes asks of a value, and its OpenAPI does not state.
import * as v from 'valibot';
import type { Amendments } from '../kinds/embedded/build.js';
import type { Fields } from '../kinds/json.js';
import { LABEL_RULE, NAMESPACE_RULE, NAME_RULE } from '../kinds/names.js';
import { isLabelKey, isLabelValue, isNamespaceName, isObjectName } from '../kinds/names.js';
import { amountOf } from '../kinds/quantity.js';
import { READ_AS_NUMBER } from './checks.js';

type Amendment = Amendments[string];
type StrictObject = v.StrictObjectSchema<v.ObjectEntries, undefined>;

export const Text = v.pipe(
  v.string(),
  v.check((text) => !READ_AS_NUMBER.test(text), 'kubectl would read it as a number.'),
);
export const Name = v.pipe(Text, v.check(isObjectName, NAME_RULE));
export const LabelKey = v.pipe(Text, v.check(isLabelKey, LABEL_RULE));
const LabelValue = v.pipe(Text, v.check(isLabelValue, LABEL_RULE));
const ShortName = v.pipe(Text, v.check(isNamespaceName, NAMESPACE_RULE));
const LabelKeys = v.array(LabelKey);
const FileMode = wholeNumber(0, 0o777);
const Port = wholeNumber(1, 65535);
const PortName = v.pipe(ShortName, v.maxLength(15), v.regex(/[a-z]/, 'Write a number without quotes.'));
const ResourceName = v.pipe(
  LabelKey,
  v.regex(
    /^(cpu|memory|ephemeral-storage|hugepages-.+|.+\/.+)$/,
    'Use cpu, memory, ephemeral-storage or a name with a domain.',
  ),
);

/** Unlike a CRD, an install can take a fraction such as 0.5. */
export const Quantity = v.custom(
  (input) => amountOf(input) !== undefined,
  'Use a quantity, such as "500m" or "256Mi".',
);

export const Labels = mapOf(LabelValue, LabelKey);

/** Not `v.record` alone, which takes a list too. */
export function mapOf(value: v.GenericSchema, key: v.GenericSchema<string> = Text): v.GenericSchema {
  return v.pipe(
    v.custom((input) => !Array.isArray(input), 'Use a map, not a list.'),
    v.record(key, value),
  );
}

function wholeNumber(minimum: number, maximum = Number.MAX_SAFE_INTEGER): v.GenericSchema<number> {
  return v.pipe(v.number(), v.integer(), v.minValue(minimum), v.maxValue(maximum));
}

function rule(holds: (value: Fields) => boolean, message: string): Amendment {
  return (schema) => v.pipe(schema as v.GenericSchema<Fields>, v.check(holds, message));
}

/** Kubernetes' OpenAPI calls the name in a reference optional, and its validation then asks for it. */
function requiring(field: string): Amendment {
  return (schema) => v.strictObject({ ...(schema as StrictObject).entries, [field]: Name });
}

const named = requiring('name');
const valuesFitOperator = rule(
  ({ operator, values = [] }) => /Exist/.test(operator as string) === ((values as []).length === 0),
  'Exists and DoesNotExist take no values, and the other operators need some.',
);
const valueFitsOperator = rule(
  ({ key, operator, value }) => (operator === 'Exists' ? !value : !!key),
  'The operator Exists takes no value, and Equal needs a key.',
);
const secondsFitEffect = rule(
  ({ effect, tolerationSeconds }) => tolerationSeconds === undefined || effect === 'NoExecute',
  'tolerationSeconds needs the effect NoExecute.',
);

/** Any other source of a volume is left to the server, which may be newer than the table. */
const CHECKED_IN_VOLUME = ['name', 'configMap', 'secret', 'emptyDir', 'persistentVolumeClaim'] as const;
const Unchecked = v.looseObject({});

export const VALUE_RULES: Amendments = {
  string: () => Text,
  Quantity: () => Quantity,
  LocalObjectReference: named,
  'ResourceRequirements.requests': () => mapOf(Quantity, ResourceName),
  'ResourceRequirements.limits': () => mapOf(Quantity, ResourceName),
  'ResourceRequirements.claims': () => v.never('An install has no resource claims.'),

  Toleration: (schema) => secondsFitEffect(valueFitsOperator(schema)),
  'Toleration.key': () => v.union([v.literal(''), LabelKey]),
  'Toleration.value': () => LabelValue,
  'LabelSelector.matchLabels': () => Labels,
  LabelSelectorRequirement: valuesFitOperator,
  NodeSelectorRequirement: valuesFitOperator,
  'LabelSelectorRequirement.key': () => LabelKey,
  'NodeSelectorRequirement.key': () => LabelKey,
  'NodeSelector.nodeSelectorTerms': (schema) =>
    v.pipe(schema as v.GenericSchema<unknown[]>, v.nonEmpty('Give it a term.')),
  'NodeSelectorTerm.matchFields': (schema) => {
    const { entries } = (schema as v.ArraySchema<StrictObject, undefined>).item;
    return v.array(valuesFitOperator(v.strictObject({ ...entries, operator: v.picklist(['In', 'NotIn']) })));
  },
  'PodAffinityTerm.namespaces': () => v.array(ShortName),
  'PodAffinityTerm.matchLabelKeys': () => LabelKeys,
  'PodAffinityTerm.mismatchLabelKeys': () => LabelKeys,
  'PodAffinityTerm.topologyKey': () => LabelKey,
  'PreferredSchedulingTerm.weight': () => wholeNumber(1, 100),
  'WeightedPodAffinityTerm.weight': () => wholeNumber(1, 100),
  'TopologySpreadConstraint.topologyKey': () => LabelKey,
  'TopologySpreadConstraint.matchLabelKeys': () => LabelKeys,
  'TopologySpreadConstraint.maxSkew': () => wholeNumber(1),
  'TopologySpreadConstraint.minDomains': () => wholeNumber(1),

  EnvVar: rule(({ value, valueFrom }) => !(value && valueFrom), 'Set value or valueFrom, not both.'),
  'EnvVar.name': () => v.pipe(Text, v.regex(/^[ -<>-~]+$/, 'Use printable ASCII without "=".')),
  EnvVarSource: rule((source) => Object.keys(source).length === 1, 'Name exactly one source.'),
  ConfigMapKeySelector: named,
  SecretKeySelector: named,

  Volume: (schema) => {
    const { entries } = v.pick(schema as StrictObject, CHECKED_IN_VOLUME);
    return v.pipe(
      v.objectWithRest(entries, Unchecked),
      v.entries(2, 'Give it a name and exactly one source, such as secret or emptyDir.'),
    );
  },
  'Volume.name': () => ShortName,
  ConfigMapVolumeSource: named,
  SecretVolumeSource: requiring('secretName'),
  'ConfigMapVolumeSource.defaultMode': () => FileMode,
  'SecretVolumeSource.defaultMode': () => FileMode,
  'PersistentVolumeClaimVolumeSource.claimName': () => Name,
  KeyToPath: () => Unchecked,
  'VolumeMount.name': () => ShortName,
  'VolumeMount.mountPath': () => v.pipe(Text, v.nonEmpty()),
  'VolumeMount.mountPropagation': () => Text,

  'NetworkPolicyPort.port': () => v.union([Port, PortName]),
  'NetworkPolicyPort.endPort': () => Port,
};
