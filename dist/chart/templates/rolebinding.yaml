{{- $values := include "tictactoe-operator.values" . | fromJson }}
{{- if $values.watchNamespaces }}
{{- range $key, $each := $values.watchNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ toJson (print $.Release.Namespace "-operator") }}
  namespace: {{ toJson $each }}
  {{- if $values.labels }}
  labels:
    {{- range $key, $each := $values.labels }}
    {{ toJson $key }}: {{ toJson $each }}
    {{- end }}
  {{- end }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ toJson (print $.Release.Namespace "-operator") }}
subjects:
  - kind: ServiceAccount
    name: tictactoe-operator
    namespace: {{ toJson $.Release.Namespace }}
{{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ toJson (print $.Release.Namespace "-leader-election") }}
  namespace: {{ toJson $.Release.Namespace }}
  {{- if $values.labels }}
  labels:
    {{- range $key, $each := $values.labels }}
    {{ toJson $key }}: {{ toJson $each }}
    {{- end }}
  {{- end }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ toJson (print $.Release.Namespace "-leader-election") }}
subjects:
  - kind: ServiceAccount
    name: tictactoe-operator
    namespace: {{ toJson $.Release.Namespace }}
