{{- $values := include "tictactoe-operator.values" . | fromJson }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- if $values.serviceAccountAnnotations }}
  annotations:
    {{- range $key, $each := $values.serviceAccountAnnotations }}
    {{ toJson $key }}: {{ toJson $each }}
    {{- end }}
  {{- end }}
  labels:
    {{- range $key, $each := (omit $values.labels "app.kubernetes.io/name") }}
    {{ toJson $key }}: {{ toJson $each }}
    {{- end }}
    app.kubernetes.io/name: tictactoe-operator
  name: tictactoe-operator
  namespace: {{ toJson $.Release.Namespace }}
automountServiceAccountToken: false
