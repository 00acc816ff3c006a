// The schemas of an install's props, so that a typo fails at synthesis and not as a pod that never starts.
import * as v from 'valibot';
import { schemaOf } from '../kinds/embedded/build.js';
import { LabelKey, Labels, Name, Text, VALUE_RULES, mapOf } from './value-rules.js';

/** Kubernetes' type of this name, which here refuses an unknown field. */
function strict(type: string): v.GenericSchema {
  return schemaOf(type, { object: v.strictObject, map: mapOf, amendments: VALUE_RULES });
}

export const POD = {
  imagePullSecrets: v.array(strict('LocalObjectReference')),
  imagePullPolicy: v.picklist(['Always', 'IfNotPresent', 'Never']),
  resources: strict('ResourceRequirements'),
  nodeSelector: Labels,
  tolerations: v.array(strict('Toleration')),
  affinity: strict('Affinity'),
  topologySpreadConstraints: v.array(strict('TopologySpreadConstraint')),
  priorityClassName: Name,
};

const Annotations = mapOf(Text, LabelKey);
const SecretKey = v.pipe(Text, v.regex(/^[-.\w]+$/, 'Use letters, digits, "-", "_" and ".".'));
export const SecretKeyRef = v.strictObject({ name: Name, key: SecretKey });
const Ports = v.optional(v.array(strict('NetworkPolicyPort')));
export const NetworkPorts = v.strictObject({ ingressPorts: Ports, egressPorts: Ports });

/** The schema of each prop that is not one of the install's few plain names and numbers. */
export const PROP_SCHEMAS = {
  ...POD,
  secretSettings: mapOf(SecretKeyRef),
  env: v.array(strict('EnvVar')),
  volumes: v.array(strict('Volume')),
  volumeMounts: v.array(strict('VolumeMount')),
  podAnnotations: Annotations,
  serviceAccountAnnotations: Annotations,
  labels: Labels,
  propagateLabels: v.array(LabelKey),
  aggregateRoles: v.boolean(),
  assignedUser: v.boolean(),
  childPods: v.partial(v.strictObject(POD)),
  networkPolicy: v.lazy((input) => (typeof input === 'object' ? NetworkPorts : v.boolean())),
  prometheusRule: v.boolean(),
  webhookCertificate: v.strictObject({ name: Name, secretName: Name }),
};
