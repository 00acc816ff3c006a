{{- $values := include "tictactoe-operator.values" . | fromJson }}
{{- if not $values.watchNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ toJson (print $.Release.Namespace "-operator") }}
  {{- if $values.labels }}
  labels:
    {{- range $key, $each := $values.labels }}
    {{ toJson $key }}: {{ toJson $each }}
    {{- end }}
  {{- end }}
rules:
  - apiGroups:
      - earayu.github.io.earayu.github.io
    resources:
      - tictactoes
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - earayu.github.io.earayu.github.io
    resources:
      - tictactoes/status
    verbs:
      - patch
  - apiGroups:
      - earayu.github.io.earayu.github.io
    resources:
      - tictactoes/finalizers
    verbs:
      - update
  - apiGroups:
      - earayu.github.io.earayu.github.io
    resources:
      - moves
    verbs:
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - earayu.github.io.earayu.github.io
    resources:
      - moves/status
    verbs:
      - patch
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
  {{- if has "grafana" $values.enable }}
  - apiGroups:
      - opcito.org
    resources:
      - grafana
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - opcito.org
    resources:
      - grafana/status
    verbs:
      - patch
  - apiGroups:
      - opcito.org
    resources:
      - grafana/finalizers
    verbs:
      - update
  - apiGroups:
      - ""
    resources:
      - secrets
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - ""
    resources:
      - configmaps
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  {{- end }}
  {{- if or (has "grafana" $values.enable) (has "myproxy" $values.enable) }}
  - apiGroups:
      - apps
    resources:
      - deployments
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  {{- end }}
  {{- if has "grafana" $values.enable }}
  - apiGroups:
      - ""
    resources:
      - services
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  {{- end }}
  {{- if or (has "grafana" $values.enable) (has "myproxy" $values.enable) }}
  - apiGroups:
      - ""
    resources:
      - pods
    verbs:
      - list
      - watch
  {{- end }}
  {{- if has "myproxy" $values.enable }}
  - apiGroups:
      - gateway.example.com
    resources:
      - myproxies
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - gateway.example.com
    resources:
      - myproxies/status
    verbs:
      - patch
  - apiGroups:
      - gateway.example.com
    resources:
      - myproxies/finalizers
    verbs:
      - update
  {{- end }}
{{- end }}
{{- if not $values.watchNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- if or (omit $values.labels "rbac.authorization.k8s.io/aggregate-to-edit") $values.aggregateRoles }}
  labels:
    {{- range $key, $each := (omit $values.labels "rbac.authorization.k8s.io/aggregate-to-edit") }}
    {{ toJson $key }}: {{ toJson $each }}
    {{- end }}
    {{- if $values.aggregateRoles }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    {{- end }}
  {{- end }}
  name: {{ toJson (print $.Release.Namespace "-player") }}
rules:
  - apiGroups:
      - earayu.github.io.earayu.github.io
    resources:
      - tictactoes
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
      - deletecollection
  - apiGroups:
      - earayu.github.io.earayu.github.io
    resources:
      - moves
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
      - deletecollection
{{- end }}
{{- if not $values.watchNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- if or (omit $values.labels "rbac.authorization.k8s.io/aggregate-to-view") $values.aggregateRoles }}
  labels:
    {{- range $key, $each := (omit $values.labels "rbac.authorization.k8s.io/aggregate-to-view") }}
    {{ toJson $key }}: {{ toJson $each }}
    {{- end }}
    {{- if $values.aggregateRoles }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    {{- end }}
  {{- end }}
  name: {{ toJson (print $.Release.Namespace "-viewer") }}
rules:
  - apiGroups:
      - earayu.github.io.earayu.github.io
    resources:
      - tictactoes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - earayu.github.io.earayu.github.io
    resources:
      - moves
    verbs:
      - get
      - list
      - watch
  {{- if has "grafana" $values.enable }}
  - apiGroups:
      - opcito.org
    resources:
      - grafana
    verbs:
      - get
      - list
      - watch
  {{- end }}
  {{- if has "myproxy" $values.enable }}
  - apiGroups:
      - gateway.example.com
    resources:
      - myproxies
    verbs:
      - get
      - list
      - watch
  {{- end }}
{{- end }}
