import type * as api from '@kubernetes/client-node';
import type { Kind } from './kind.js';
import type { KubeObject } from './resource.js';

/** client-node's models have `Date`s and renamed fields where the JSON has strings and reserved words. */
type Json<T> = T extends Date
  ? string
  : T extends readonly (infer Item)[]
    ? readonly Json<Item>[]
    : T extends object
      ? { readonly [Field in keyof T as Field extends `_${infer Word}` ? Word : Field]: Json<T[Field]> }
      : T;

/** The fields that hold a quantity or a map of them, which client-node types as strings. */
type QuantityField<Model> =
  | ('requests' | 'limits' | 'overhead' | 'hard' | 'sizeLimit' | 'divisor' | 'averageValue')
  | ('max' | 'min' | '_default' | 'defaultRequest' | 'maxLimitRequestRatio')
  | ('averageValue' extends keyof Model ? 'value' : never);

/** A field of such a name may be something else, as the `limits` of a LimitRange are. */
type OrNumber<T> = T extends string
  ? string | number
  : T extends Record<string, string>
    ? Readonly<Record<string, string | number>>
    : Written<T>;

/** A model as someone writes it. The API server takes a number for a quantity, though it returns a string. */
export type Written<T> = T extends Date
  ? string
  : T extends readonly (infer Item)[]
    ? readonly Written<Item>[]
    : T extends object
      ? {
          readonly [Field in keyof T as Field extends `_${infer Word}` ? Word : Field]: string extends Field
            ? Written<T[Field]>
            : Field extends QuantityField<T>
              ? OrNumber<T[Field]>
              : Written<T[Field]>;
        }
      : T;

/** A kind that Kubernetes itself serves, typed by its model in @kubernetes/client-node. */
export type BuiltIn<Model, Name extends string> = Kind<
  KubeObject & Json<Omit<Model, 'apiVersion' | 'kind' | 'metadata'>>,
  Name,
  Written<Omit<Model, 'apiVersion' | 'kind' | 'metadata' | 'status'>>
>;

/** The model of each built-in kind. */
export interface Models {
  ClusterRole: api.V1ClusterRole;
  ClusterRoleBinding: api.V1ClusterRoleBinding;
  ConfigMap: api.V1ConfigMap;
  CronJob: api.V1CronJob;
  DaemonSet: api.V1DaemonSet;
  Deployment: api.V1Deployment;
  Event: api.CoreV1Event;
  HorizontalPodAutoscaler: api.V2HorizontalPodAutoscaler;
  Ingress: api.V1Ingress;
  Job: api.V1Job;
  LimitRange: api.V1LimitRange;
  Namespace: api.V1Namespace;
  NetworkPolicy: api.V1NetworkPolicy;
  Node: api.V1Node;
  PersistentVolumeClaim: api.V1PersistentVolumeClaim;
  Pod: api.V1Pod;
  PodDisruptionBudget: api.V1PodDisruptionBudget;
  ResourceQuota: api.V1ResourceQuota;
  Role: api.V1Role;
  RoleBinding: api.V1RoleBinding;
  Secret: api.V1Secret;
  Service: api.V1Service;
  ServiceAccount: api.V1ServiceAccount;
  StatefulSet: api.V1StatefulSet;
}

const RBAC = 'rbac.authorization.k8s.io/v1';
const NETWORKING = 'networking.k8s.io/v1';

function builtIn<Name extends keyof Models>(
  apiVersion: string,
  kind: Name,
  plural: string,
  scope: Kind['scope'] = 'Namespaced',
): BuiltIn<Models[Name], Name> {
  return { apiVersion, kind, plural, scope };
}

/** The kinds of Kubernetes itself that operators commonly own or read. `kindOf` gives any other. */
export const kinds: { readonly [Name in keyof Models]: BuiltIn<Models[Name], Name> } = {
  ClusterRole: builtIn(RBAC, 'ClusterRole', 'clusterroles', 'Cluster'),
  ClusterRoleBinding: builtIn(RBAC, 'ClusterRoleBinding', 'clusterrolebindings', 'Cluster'),
  ConfigMap: builtIn('v1', 'ConfigMap', 'configmaps'),
  CronJob: builtIn('batch/v1', 'CronJob', 'cronjobs'),
  DaemonSet: builtIn('apps/v1', 'DaemonSet', 'daemonsets'),
  Deployment: builtIn('apps/v1', 'Deployment', 'deployments'),
  Event: builtIn('v1', 'Event', 'events'),
  HorizontalPodAutoscaler: builtIn('autoscaling/v2', 'HorizontalPodAutoscaler', 'horizontalpodautoscalers'),
  Ingress: builtIn(NETWORKING, 'Ingress', 'ingresses'),
  Job: builtIn('batch/v1', 'Job', 'jobs'),
  LimitRange: builtIn('v1', 'LimitRange', 'limitranges'),
  Namespace: builtIn('v1', 'Namespace', 'namespaces', 'Cluster'),
  NetworkPolicy: builtIn(NETWORKING, 'NetworkPolicy', 'networkpolicies'),
  Node: builtIn('v1', 'Node', 'nodes', 'Cluster'),
  PersistentVolumeClaim: builtIn('v1', 'PersistentVolumeClaim', 'persistentvolumeclaims'),
  Pod: builtIn('v1', 'Pod', 'pods'),
  PodDisruptionBudget: builtIn('policy/v1', 'PodDisruptionBudget', 'poddisruptionbudgets'),
  ResourceQuota: builtIn('v1', 'ResourceQuota', 'resourcequotas'),
  Role: builtIn(RBAC, 'Role', 'roles'),
  RoleBinding: builtIn(RBAC, 'RoleBinding', 'rolebindings'),
  Secret: builtIn('v1', 'Secret', 'secrets'),
  Service: builtIn('v1', 'Service', 'services'),
  ServiceAccount: builtIn('v1', 'ServiceAccount', 'serviceaccounts'),
  StatefulSet: builtIn('apps/v1', 'StatefulSet', 'statefulsets'),
};
