{{- $values := include "tictactoe-operator.values" . | fromJson }}
{{- if $values.metricsService }}
---
apiVersion: v1
kind: Service
metadata:
  labels:
    {{- range $key, $each := (omit $values.labels "app.kubernetes.io/name") }}
    {{ toJson $key }}: {{ toJson $each }}
    {{- end }}
    app.kubernetes.io/name: tictactoe-operator
  name: tictactoe-operator-metrics
  namespace: {{ toJson $.Release.Namespace }}
spec:
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
  selector:
    app.kubernetes.io/name: tictactoe-operator
{{- end }}
