{{- $values := include "tictactoe-operator.values" . | fromJson }}
{{- if not $values.watchNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ toJson (print $.Release.Namespace "-operator") }}
  {{- if $values.labels }}
  labels:
    {{- range $key, $each := $values.labels }}
    {{ toJson $key }}: {{ toJson $each }}
    {{- end }}
  {{- end }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ toJson (print $.Release.Namespace "-operator") }}
subjects:
  - kind: ServiceAccount
    name: tictactoe-operator
    namespace: {{ toJson $.Release.Namespace }}
{{- end }}
