apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: grafana.opcito.org
spec:
  group: opcito.org
  names:
    kind: Grafana
    listKind: GrafanaList
    plural: grafana
    shortNames:
      - gf
      - gfn
    singular: grafana
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: .spec.nodeport
          name: NodePort
          type: integer
        - jsonPath: .status.conditions[?(@.type=="Ready")].status
          name: Ready
          type: string
        - jsonPath: .status.conditions[?(@.type=="Ready")].reason
          name: Reason
          type: string
        - jsonPath: .status.conditions[?(@.type=="Ready")].message
          name: Message
          priority: 1
          type: string
        - jsonPath: .metadata.creationTimestamp
          name: Age
          type: date
      name: v1
      schema:
        openAPIV3Schema:
          description: A Grafana that shows the games dashboard, reachable on a node port.
          properties:
            apiVersion:
              description: The group and version of this object.
              type: string
            kind:
              description: The kind of this object.
              type: string
            metadata:
              type: object
            spec:
              description: Where Grafana listens and what it reads.
              properties:
                nodeport:
                  description: The port on every node. It must be free and within the cluster's range, usually 30000 to 32767.
                  format: int32
                  maximum: 2147483647
                  minimum: 1
                  type: integer
                prometheusUrl:
                  description: The Prometheus that scrapes the operator. Without it, `http://prometheus-operated:9090` in this namespace.
                  maxLength: 2048
                  type: string
                  x-kubernetes-validations:
                    - message: must be an http:// or https:// URL without spaces
                      rule: self.matches('^https?://[^[:space:]/][^[:space:]]*$')
              required:
                - nodeport
              type: object
            status:
              default: {}
              description: What the operator last observed.
              properties:
                conditions:
                  description: "`Ready`: the Service has its port and the current pod is available."
                  items:
                    description: One aspect of the state of this object.
                    properties:
                      lastTransitionTime:
                        description: When `status` last changed.
                        format: date-time
                        type: string
                      message:
                        description: Why, and what to do next, for people.
                        maxLength: 32768
                        type: string
                      observedGeneration:
                        description: The `metadata.generation` that this condition describes.
                        format: int64
                        minimum: 0
                        type: integer
                      reason:
                        description: Why, as one word for programs.
                        maxLength: 1024
                        type: string
                      status:
                        description: Whether it holds.
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        type: string
                      type:
                        description: Which aspect this is.
                        maxLength: 316
                        type: string
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    type: object
                  type: array
                  x-kubernetes-list-map-keys:
                    - type
                  x-kubernetes-list-type: map
                message:
                  description: The message of the `Ready` condition.
                  type: string
                observedGeneration:
                  default: -1
                  description: The `metadata.generation` that this status describes; -1 until the operator has seen the object.
                  format: int64
                  type: integer
              type: object
          required:
            - spec
          type: object
          x-kubernetes-validations:
            - message: metadata.name also names a Service, so it must start with a letter, have no dot, and be at most 63 characters long
              rule: self.metadata.name.size() <= 63 && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
      served: true
      storage: true
      subresources:
        status: {}
