{{/* The values with their defaults, and the arguments and variables that follow from them. */}}
{{- define "tictactoe-operator.values" }}
{{- $facts := fromJson "{\"resources\":{\"requests\":{\"cpu\":\"50m\",\"memory\":\"128Mi\"},\"limits\":{\"memory\":\"256Mi\"}},\"ports\":{\"ingressPorts\":[{\"port\":8080}],\"egressPorts\":[{\"port\":443},{\"port\":6443},{\"port\":8443},{\"port\":53},{\"port\":53,\"protocol\":\"UDP\"}]},\"selector\":{\"app.kubernetes.io/name\":\"tictactoe-operator\"},\"required\":[\"image\",\"imagePullPolicy\",\"replicas\",\"logLevel\",\"crds\",\"aggregateRoles\"],\"refused\":{\"values\":{},\"settings\":{},\"labels\":{\"app.kubernetes.io/name\":\"labels cannot set app.kubernetes.io/name, which selects the pods. Use app.kubernetes.io/part-of.\"}},\"taken\":{\"env\":[\"OPERATOR_NAMESPACE\"],\"volumes\":[\"bundle\",\"bundle-unpacked\"]},\"hasBundle\":false,\"clusterScoped\":[],\"settings\":[{\"name\":\"grafanaImage\",\"flag\":\"--grafana-image\",\"variable\":\"OPERATOR_SETTING_GRAFANA_IMAGE\",\"isList\":false,\"isText\":true,\"ifOpen\":false,\"controllers\":[\"grafana\"],\"isAlwaysNeeded\":false},{\"name\":\"myproxyImage\",\"flag\":\"--myproxy-image\",\"variable\":\"OPERATOR_SETTING_MYPROXY_IMAGE\",\"isList\":false,\"isText\":true,\"ifOpen\":false,\"controllers\":[\"myproxy\"],\"isAlwaysNeeded\":false}]}" }}
{{- $values := .Values | toJson | fromJson }}
{{- range $map := list $values $values.settings $values.secretSettings }}
  {{- range $name, $value := $map }}
    {{- if kindIs "invalid" $value }}{{ $_ := unset $map $name }}{{ end }}
  {{- end }}
{{- end }}
{{- range $facts.required }}
  {{- if not (hasKey $values .) }}{{ fail (print . " cannot be null. Set it, or leave it out.") }}{{ end }}
{{- end }}
{{- range $place, $reasons := $facts.refused }}
  {{- $given := eq $place "values" | ternary $values (dig $place dict $values) }}
  {{- range $name, $reason := $reasons }}
    {{- if hasKey $given $name }}{{ fail $reason }}{{ end }}
  {{- end }}
{{- end }}
{{- if and .Chart.IsRoot (hasKey $values "enabled") }}
  {{- fail "enabled is only for the condition of a parent chart. Remove it." }}
{{- end }}
{{- if toJson $values | regexMatch "[\\x7f-\\x9f]" }}
  {{- fail "A value holds a control character from U+007F to U+009F, which YAML would not keep. Remove it." }}
{{- end }}

{{- range list "labels" "nodeSelector" "podAnnotations" "serviceAccountAnnotations" "resources" "settings" "secretSettings" }}
  {{- $_ := get $values . | default dict | set $values . }}
{{- end }}
{{- range list "enable" "env" "watchNamespaces" "topologySpreadConstraints" }}
  {{- $_ := get $values . | default list | set $values . }}
{{- end }}
{{- $_ := $values.companions | default list | concat $values.enable | set $values "enable" }}
{{- range $name, $image := $values.companionImages }}
  {{- $_ := dict (print $name "Image") $image | merge $values.settings }}
{{- end }}
{{- with $values.memoryLimitMiB }}
  {{- $_ := print (int .) "Mi" | dict "memory" | dict "limits" | merge $values.resources }}
{{- end }}
{{- $_ := uniq $values.enable | set $values "enable" }}
{{- $_ := uniq $values.watchNamespaces | set $values "watchNamespaces" }}
{{- $_ := has .Release.Namespace $values.watchNamespaces | set $values "watchesOwnNamespace" }}
{{- $_ := and $facts.hasBundle (not $values.image) | set $values "packedBundle" }}
{{- $_ := $values.image | default $values.runtimeImage | set $values "image" }}
{{- $_ := dig "serviceMonitor" $values.prometheusRule $values | set $values "serviceMonitor" }}
{{- $_ := dig "metricsService" $values.serviceMonitor $values | set $values "metricsService" }}
{{- if and $values.serviceMonitor (not $values.metricsService) }}
  {{- fail "serviceMonitor needs the metrics Service. Remove metricsService: false." }}
{{- end }}
{{- range $facts.clusterScoped }}
  {{- if and $values.watchNamespaces (has . $values.enable) }}
    {{- fail (print "The kind of the controller " . " has no namespace, so it serves all. Leave watchNamespaces out.") }}
  {{- end }}
{{- end }}

{{- range $side, $defaults := $facts.resources }}
  {{- $amounts := deepCopy $defaults }}
  {{- range $name, $amount := get $values.resources $side | default dict }}
    {{- $_ := kindIs "string" $amount | ternary $amount (toJson $amount) | set $amounts $name }}
  {{- end }}
  {{- $_ := set $values.resources $side $amounts }}
{{- end }}
{{- range $values.topologySpreadConstraints }}
  {{- $_ := dig "labelSelector" (dict "matchLabels" $facts.selector) . | set . "labelSelector" }}
{{- end }}
{{- $policy := kindIs "map" $values.networkPolicy | ternary $values.networkPolicy dict }}
{{- $_ := or (kindIs "map" $values.networkPolicy) $values.networkPolicy | set $values "networkPolicy" }}
{{- range $side, $defaults := $facts.ports }}
  {{- $_ := dig $side $defaults $policy | set $values $side }}
  {{- range get $values $side }}
    {{- $_ := .protocol | default "TCP" | set . "protocol" }}
  {{- end }}
{{- end }}

{{- $arguments := list }}
{{- range $values.watchNamespaces }}
  {{- $arguments = eq . $.Release.Namespace | ternary "$(OPERATOR_NAMESPACE)" . | print "--namespace=" | append $arguments }}
{{- end }}
{{- $_ := set $values "namespaceArguments" $arguments }}
{{- with $values.enable }}
  {{- $_ := join "," . | print "--enable=" | list | set $values "enableArguments" }}
{{- end }}
{{- with $values.childPods }}
  {{- $_ := toRawJson . | replace "$" "$$" | print "--child-pods=" | list | set $values "childPodsArguments" }}
{{- end }}

{{- $arguments = list }}
{{- range $setting := $facts.settings }}
  {{- range $values.env }}
    {{- if and $setting.ifOpen .value (eq .name $setting.variable) }}{{ fail $setting.ifOpen }}{{ end }}
  {{- end }}
  {{- $isGiven := hasKey $values.settings .name }}
  {{- if hasKey $values.secretSettings .name }}
    {{- if and $isGiven (get $values.settings .name | deepEqual .default | not) }}
      {{- fail (print .name " is in both settings and secretSettings. Remove one of the two.") }}
    {{- end }}
    {{- $source := get $values.secretSettings .name | dict "secretKeyRef" }}
    {{- $_ := dict "name" .variable "valueFrom" $source | append $values.env | set $values "env" }}
  {{- else if $isGiven }}
    {{- $value := get $values.settings .name }}
    {{- if and .isList (not $value) }}
      {{- $arguments = print .flag "=" | append $arguments }}
    {{- end }}
    {{- range ternary $value (list $value) .isList }}
      {{- $text := toRawJson . }}
      {{- if kindIs "string" . }}
        {{- if or $setting.isText (not (regexMatch "^\\s*(-?[\\d.]+([eE][-+]?\\d+)?|true|false|null|[\"[{](?s:.*))\\s*$" .)) }}{{ $text = . }}{{ end }}
      {{- end }}
      {{- $arguments = replace "$" "$$" $text | print $setting.flag "=" | append $arguments }}
    {{- end }}
  {{- else if .ifMissing }}
    {{- $isNeeded := .isAlwaysNeeded }}
    {{- range .controllers }}{{ $isNeeded = or $isNeeded (has . $values.enable) }}{{ end }}
    {{- if $isNeeded }}{{ fail .ifMissing }}{{ end }}
  {{- end }}
{{- end }}
{{- $_ := set $values "settingArguments" $arguments }}

{{- range $list, $names := $facts.taken }}
  {{- range get $values $list | default list }}
    {{- if has .name $names }}{{ fail (print "In " $list ", the name " .name " is taken. Choose another.") }}{{ end }}
    {{- $names = append $names .name }}
  {{- end }}
{{- end }}
{{- toJson $values }}
{{- end }}
