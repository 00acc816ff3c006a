apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: myproxies.gateway.example.com
spec:
  group: gateway.example.com
  names:
    kind: MyProxy
    listKind: MyProxyList
    plural: myproxies
    singular: myproxy
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: .spec.replicas
          name: Replicas
          type: integer
        - jsonPath: .status.conditions[?(@.type=="Ready")].status
          name: Ready
          type: string
        - jsonPath: .status.conditions[?(@.type=="Ready")].reason
          name: Reason
          type: string
        - jsonPath: .status.pod_names
          name: Pods
          priority: 1
          type: string
        - jsonPath: .metadata.creationTimestamp
          name: Age
          type: date
      name: v1alpha1
      schema:
        openAPIV3Schema:
          description: A Deployment of nginx whose pods are reported in the status.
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
              default: {}
              description: The workload to run.
              properties:
                name:
                  description: The name of the Deployment. Without it, the name of this object.
                  maxLength: 63
                  type: string
                  x-kubernetes-validations:
                    - message: names a Deployment, so it must be lowercase letters, digits, "-" and ".", with a letter or digit at each end
                      rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                replicas:
                  default: 2
                  description: How many pods to run.
                  format: int32
                  maximum: 2147483647
                  minimum: 0
                  type: integer
              type: object
            status:
              default: {}
              description: What the operator last observed.
              properties:
                conditions:
                  description: "`PodsFound`: there are as many pods as `replicas`. `Ready`: they are found, current and ready."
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
                observedGeneration:
                  default: -1
                  description: The `metadata.generation` that this status describes; -1 until the operator has seen the object.
                  format: int64
                  type: integer
                pod_names:
                  description: The pods, sorted by name, without those that are terminating.
                  items:
                    description: The name of a pod.
                    type: string
                  type: array
                replicas:
                  description: How many pods there are, without those that are terminating.
                  format: int32
                  maximum: 2147483647
                  minimum: 0
                  type: integer
                selector:
                  description: The label selector of the pods, by which an autoscaler finds them.
                  type: string
              type: object
          type: object
          x-kubernetes-validations:
            - message: metadata.name also names and labels a Deployment, so it must be at most 63 characters long; shorten it or set spec.name
              rule: (has(self.spec) && has(self.spec.name)) || self.metadata.name.size() <= 63
      served: true
      storage: true
      subresources:
        scale:
          labelSelectorPath: .status.selector
          specReplicasPath: .spec.replicas
          statusReplicasPath: .status.replicas
        status: {}
