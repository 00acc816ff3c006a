{{- $values := include "tictactoe-operator.values" . | fromJson }}
{{- if $values.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  labels:
    {{- range $key, $each := (omit $values.labels "app.kubernetes.io/name") }}
    {{ toJson $key }}: {{ toJson $each }}
    {{- end }}
    app.kubernetes.io/name: tictactoe-operator
  name: tictactoe-operator
  namespace: {{ toJson $.Release.Namespace }}
spec:
  groups:
    - name: tictactoe-operator
      rules:
        - alert: OperatorHasNoLeader
          annotations:
            summary: "No replica of tictactoe-operator leads, so nothing is reconciled. Check its pods."
          expr: {{ toJson (print "absent(leader_election_master_status{job=\"tictactoe-operator-metrics\",namespace=\"" $.Release.Namespace "\"} == 1)") }}
          for: "5m"
          labels:
            namespace: {{ toJson $.Release.Namespace }}
            operator: tictactoe-operator
            severity: critical
        - alert: OperatorObjectsFailing
          annotations:
            summary: {{ toJson "{{ $value }} objects of {{ $labels.controller }} keep failing. Their Ready condition says why." }}
          expr: {{ toJson (print "max by (controller) (operator_failing_objects{job=\"tictactoe-operator-metrics\",namespace=\"" $.Release.Namespace "\"} > 0 and on (instance) leader_election_master_status{job=\"tictactoe-operator-metrics\",namespace=\"" $.Release.Namespace "\"} == 1)") }}
          for: "10m"
          labels:
            namespace: {{ toJson $.Release.Namespace }}
            operator: tictactoe-operator
            severity: warning
        - alert: OperatorWatchFailing
          annotations:
            summary: {{ toJson "tictactoe-operator cannot watch {{ $labels.resource }}. Its log says why." }}
          expr: {{ toJson (print "max by (resource) (operator_failing_watches{job=\"tictactoe-operator-metrics\",namespace=\"" $.Release.Namespace "\"} > 0)") }}
          for: "10m"
          labels:
            namespace: {{ toJson $.Release.Namespace }}
            operator: tictactoe-operator
            severity: warning
        - alert: OperatorWritesBraked
          annotations:
            summary: {{ toJson "{{ $value }} objects of {{ $labels.controller }} keep needing the same write. Their Events say more." }}
          expr: {{ toJson (print "max by (controller) (operator_braked_objects{job=\"tictactoe-operator-metrics\",namespace=\"" $.Release.Namespace "\"} > 0 and on (instance) leader_election_master_status{job=\"tictactoe-operator-metrics\",namespace=\"" $.Release.Namespace "\"} == 1)") }}
          for: "5m"
          labels:
            namespace: {{ toJson $.Release.Namespace }}
            operator: tictactoe-operator
            severity: warning
        - alert: OperatorQueueNotDraining
          annotations:
            summary: {{ toJson "The queue of {{ $labels.controller }} has not been empty for 15 minutes. Look for a slow webhook or API server." }}
          expr: {{ toJson (print "max by (controller) (workqueue_depth{job=\"tictactoe-operator-metrics\",namespace=\"" $.Release.Namespace "\"} > 0 and on (instance) leader_election_master_status{job=\"tictactoe-operator-metrics\",namespace=\"" $.Release.Namespace "\"} == 1)") }}
          for: "15m"
          labels:
            namespace: {{ toJson $.Release.Namespace }}
            operator: tictactoe-operator
            severity: warning
{{- end }}
