// What can be asked of an install. Pod settings have Kubernetes' own names and shapes, as plain JSON.
import type { k8s } from 'cdk8s-plus-27';
import type { Frozen, Json } from '../kinds/json.js';

type Shape<T> = Frozen<Json<T>>;
type Texts = Readonly<Record<string, string>>;

type Written<Kind extends string, Props> = Json<Omit<Props, 'metadata'>> & {
  apiVersion: string;
  kind: Kind;
  metadata: Json<k8s.ObjectMeta> & { name: string };
};

type Pod = Json<k8s.PodSpec> & { containers: [Json<k8s.Container>] };

/** An object of an install as plain JSON, which `customize` may change. Its `kind` tells the types apart. */
export type InstallObject =
  | (Written<'Deployment', k8s.KubeDeploymentProps> & {
      spec: { template: { metadata: Json<k8s.ObjectMeta>; spec: Pod } };
    })
  | Written<'Namespace', k8s.KubeNamespaceProps>
  | Written<'ServiceAccount', k8s.KubeServiceAccountProps>
  | Written<'ConfigMap', k8s.KubeConfigMapProps>
  | Written<'Secret', k8s.KubeSecretProps>
  | Written<'MutatingWebhookConfiguration', k8s.KubeMutatingWebhookConfigurationProps>
  | Written<'ValidatingWebhookConfiguration', k8s.KubeValidatingWebhookConfigurationProps>
  | Written<'Role', k8s.KubeRoleProps>
  | Written<'RoleBinding', k8s.KubeRoleBindingProps>
  | Written<'ClusterRole', k8s.KubeClusterRoleProps>
  | Written<'ClusterRoleBinding', k8s.KubeClusterRoleBindingProps>
  | Written<'Service', { spec: k8s.ServiceSpec }>
  | Written<'NetworkPolicy', { spec: k8s.NetworkPolicySpec }>
  | Written<'PodDisruptionBudget', { spec: k8s.PodDisruptionBudgetSpec }>
  | Written<
      'CustomResourceDefinition' | 'ServiceMonitor' | 'PrometheusRule',
      { spec: Record<string, unknown> }
    >;

/** What applies to every object of an install, the CRDs included. */
export interface ObjectOptions {
  /**
   * Labels for every object of the install, its pods, and whatever the operator creates. No selector has them,
   * so they can change later.
   */
  readonly labels?: Texts;

  /**
   * Changes what no other prop does. It is called with each finished object, and edits it in place. It may be
   * called more than once for an object, each time with a fresh copy.
   *
   * @example (object) => { if (object.kind === 'Deployment') object.spec.revisionHistoryLimit = 3; }
   */
  readonly customize?: (object: InstallObject) => void;
}

/** For an operator with admission controllers, or with a kind whose versions need conversion. */
export interface WebhookOptions {
  /**
   * A cert-manager Certificate in the operator's namespace, for `<operator>-webhooks.<namespace>.svc`. Its Secret is
   * mounted, cert-manager fills in the CA bundles, and the operator gets no right to patch those.
   *
   * @default - the operator makes and renews its own
   */
  readonly webhookCertificate?: { readonly name: string; readonly secretName: string };
}

/** Where pods run, where their images come from, and what they may use. */
export interface PodOptions {
  /** Secrets in the pod's own namespace that hold a registry's credentials. */
  readonly imagePullSecrets?: readonly { readonly name: string }[];
  /** For the operator the default is `IfNotPresent`, so that an image loaded into kind runs without a registry. */
  readonly imagePullPolicy?: 'Always' | 'IfNotPresent' | 'Never';
  /**
   * Each amount replaces only its own default. The operator requests `50m` CPU and `128Mi`, and is limited to
   * `256Mi`.
   */
  readonly resources?: Shape<Pick<k8s.ResourceRequirements, 'requests' | 'limits'>>;
  readonly nodeSelector?: Texts;
  readonly tolerations?: Shape<k8s.Toleration[]>;
  readonly affinity?: Shape<k8s.Affinity>;
  /**
   * By default the operator's replicas prefer different nodes. A constraint on them that has no `labelSelector`
   * gets theirs.
   */
  readonly topologySpreadConstraints?: Shape<k8s.TopologySpreadConstraint[]>;
  readonly priorityClassName?: string;
}

/** The ports of the NetworkPolicy. A list replaces its default, and an empty one allows nothing. */
export interface NetworkPorts {
  /** @default - the metrics port, 8080 */
  readonly ingressPorts?: Shape<k8s.NetworkPolicyPort[]>;
  /** @default - the API server's usual ports 443, 6443 and 8443, and DNS on 53 */
  readonly egressPorts?: Shape<k8s.NetworkPolicyPort[]>;
}

/** The settings that the install of every operator has. */
export interface InstallOptions extends ObjectOptions, PodOptions, WebhookOptions {
  /**
   * Where the operator runs. Its roles are named after this, so installs in different namespaces never clash.
   *
   * @default - the chart's namespace, else the operator's name; `tictactoe` for `Operator`
   */
  readonly namespace?: string;

  /**
   * Whether to create that namespace, with Pod Security `restricted` enforced. Turn it off for one that
   * other workloads use.
   *
   * @default - true, except for `default` and `kube-*`
   */
  readonly createNamespace?: boolean;

  /**
   * An image whose entry point is the operator, and that has `node` on its PATH.
   *
   * @default - `<the operator's name>:<its version>`
   */
  readonly image?: string;

  /**
   * The path of the bundled operator, to run in place of an `image`. It travels compressed in a ConfigMap, so it
   * needs no registry, and a change of code rolls the pods. Apply the result with `--server-side`.
   */
  readonly bundle?: string;

  /**
   * The image that runs the `bundle`.
   *
   * @default - a pinned release of the official Node 24 image
   */
  readonly runtimeImage?: string;

  /**
   * One replica leads and the others stand by.
   *
   * @default 1
   */
  readonly replicas?: number;

  /**
   * The namespaces to serve, which must exist. When set, the install has Roles in them, and a ClusterRole only to
   * read cluster-scoped kinds. The controller of a cluster-scoped kind cannot be limited in this way.
   *
   * @default - all namespaces
   */
  readonly watchNamespaces?: readonly string[];

  /**
   * Whether everyone with the built-in role `edit` or `view` may edit or view the operator's kinds too. Without
   * that, an administrator binds its editor's and viewer's roles to those who may.
   *
   * @default true
   */
  readonly aggregateRoles?: boolean;

  /** @default 'info' */
  readonly logLevel?: 'debug' | 'info' | 'warn' | 'error';

  /**
   * The settings that come from a Secret in the operator's namespace, each with that Secret's name and key. A setting
   * that is declared secret has to be given here, and any other may be.
   */
  readonly secretSettings?: Readonly<Record<string, { readonly name: string; readonly key: string }>>;

  /** Environment variables for the operator. */
  readonly env?: Shape<k8s.EnvVar[]>;
  /** Volumes for the operator's pod. */
  readonly volumes?: Shape<k8s.Volume[]>;
  /** Where the operator sees those volumes. */
  readonly volumeMounts?: Shape<k8s.VolumeMount[]>;
  readonly podAnnotations?: Texts;
  readonly serviceAccountAnnotations?: Texts;

  /** The keys of the labels that an object passes on to what the operator makes for it. By default, none. */
  readonly propagateLabels?: readonly string[];

  /**
   * Whether to leave every uid, gid and fsGroup to the cluster, in the operator's pods and its children's, as
   * OpenShift's `restricted-v2` demands.
   *
   * @default false
   */
  readonly assignedUser?: boolean;

  /** Settings for the pods of the workloads that the operator creates. They inherit none of the operator's own. */
  readonly childPods?: PodOptions;

  /**
   * Whether to let node drains evict only one healthy replica at a time.
   *
   * @default false
   */
  readonly podDisruptionBudget?: boolean;

  /**
   * Whether to limit traffic to metrics coming in, and DNS and the API server going out, or to other ports.
   *
   * @default false
   */
  readonly networkPolicy?: boolean | NetworkPorts;

  /**
   * Whether to put a Service in front of the metrics port.
   *
   * @default - only with `serviceMonitor`
   */
  readonly metricsService?: boolean;

  /**
   * Whether to emit a ServiceMonitor. The cluster needs the Prometheus Operator's CRDs.
   *
   * @default - only with `prometheusRule`
   */
  readonly serviceMonitor?: boolean;

  /**
   * Whether to emit a PrometheusRule that alerts on no leader, lasting errors, the write brake and a queue that
   * does not drain.
   *
   * @default false
   */
  readonly prometheusRule?: boolean;
}
