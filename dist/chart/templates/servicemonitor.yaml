{{- $values := include "tictactoe-operator.values" . | fromJson }}
{{- if $values.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  labels:
    {{- range $key, $each := (omit $values.labels "app.kubernetes.io/name") }}
    {{ toJson $key }}: {{ toJson $each }}
    {{- end }}
    app.kubernetes.io/name: tictactoe-operator
  name: tictactoe-operator
  namespace: {{ toJson $.Release.Namespace }}
spec:
  endpoints:
    - path: /metrics
      port: metrics
  selector:
    matchLabels:
      app.kubernetes.io/name: tictactoe-operator
{{- end }}
