# An image whose entry point is the operator. It replaces the chart's bundle, if there is one.
image: "tictactoe-operator:0.1.0"

# Always, IfNotPresent or Never.
imagePullPolicy: "IfNotPresent"

# Secrets with a registry's credentials, each as {name: NAME}.
imagePullSecrets: []

# One replica leads and the others stand by.
replicas: 1

# The least severe lines to log: debug, info, warn or error.
logLevel: "info"

# The optional controllers to run. Each adds its own permissions. Choose from grafana, myproxy.
enable: []

# The operator's own settings. They become its arguments.
settings: {}
  # what a Grafana runs
  # grafanaImage: "grafana/grafana:12.1.1"
  # what a MyProxy runs
  # myproxyImage: "nginxinc/nginx-unprivileged:1.28.0-alpine"

# Settings that come from a Secret in the release's namespace, each as {name: SECRET, key: KEY}.
secretSettings: {}

# The namespaces to serve, which must exist. Without this, it serves all.
# watchNamespaces:
#   - "team-a"

# Whether this release applies the CRDs. Helm never deletes them.
crds: true

# Whether the built-in roles edit and view include the operator's kinds.
aggregateRoles: true

# Each amount replaces only its own default: requests of 50m CPU and 128Mi, and a limit of 256Mi.
resources: {}

# Environment variables for the operator, as in a container.
env: []

# Volumes for the operator's pod.
volumes: []

# Where the operator sees those volumes.
volumeMounts: []

# Labels that its nodes must have.
nodeSelector: {}

# Taints that its pods tolerate.
tolerations: []

# Its pods' affinity.
affinity: {}

# A constraint without a labelSelector gets that of the operator's pods.
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: "kubernetes.io/hostname"
    whenUnsatisfiable: "ScheduleAnyway"

# Its pods' PriorityClass.
# priorityClassName: "platform"

# Labels for every object of the release, its pods, and whatever the operator creates.
labels: {}

# Annotations for the operator's pods.
podAnnotations: {}

# Annotations for its ServiceAccount.
serviceAccountAnnotations: {}

# The keys of the labels that an object passes on to what the operator makes for it.
propagateLabels: []

# Whether to leave every uid, gid and fsGroup to the cluster, as OpenShift demands.
assignedUser: false

# Pull secrets, resources and scheduling for the pods that the operator creates, under the names above.
childPods: {}

# Whether node drains may evict only one healthy replica at a time.
podDisruptionBudget: false

# Whether to limit traffic to metrics, DNS and the API server. {ingressPorts, egressPorts} names other ports.
# networkPolicy: true

# Whether to put a Service in front of the metrics port. By default, only with serviceMonitor.
# metricsService: true

# Whether to add a ServiceMonitor for the Prometheus Operator. By default, only with prometheusRule.
# serviceMonitor: true

# Whether to add a PrometheusRule with alerts.
prometheusRule: false

# The companion controllers to run, as in enable. Choose from grafana, myproxy.
companions: []

# The image that a companion runs, by its name. settings takes precedence.
companionImages: {}

# The container's memory limit. resources.limits.memory takes precedence.
# memoryLimitMiB: 256
