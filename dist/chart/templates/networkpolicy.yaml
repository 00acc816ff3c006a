{{- $values := include "tictactoe-operator.values" . | fromJson }}
{{- if $values.networkPolicy }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    {{- range $key, $each := (omit $values.labels "app.kubernetes.io/name") }}
    {{ toJson $key }}: {{ toJson $each }}
    {{- end }}
    app.kubernetes.io/name: tictactoe-operator
  name: tictactoe-operator
  namespace: {{ toJson $.Release.Namespace }}
spec:
  {{- if $values.egressPorts }}
  egress:
    - ports:
        {{- range $key, $each := $values.egressPorts }}
        - {{ toJson $each }}
        {{- end }}
  {{- end }}
  {{- if $values.ingressPorts }}
  ingress:
    - ports:
        {{- range $key, $each := $values.ingressPorts }}
        - {{ toJson $each }}
        {{- end }}
  {{- end }}
  podSelector:
    matchLabels:
      app.kubernetes.io/name: tictactoe-operator
  policyTypes:
    - Ingress
    - Egress
{{- end }}
