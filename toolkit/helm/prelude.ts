// The one template that is written by hand. It does for values what `planOf` does for props: it fills in defaults,
// refuses what a schema cannot, and writes the arguments. test/unit/helm.test.ts holds the two together.
import type * as v from 'valibot';
import { optionalNamesOf, settingsOf } from '../define/operator.js';
import { type Controller, optionsOf } from '../define/controller.js';
import { flagOf, isSecret, itemSchemaOf, problemWith, unwrapped, variableOf } from '../define/settings.js';
import { OWN_NAMESPACE } from '../install/arguments.js';
import { adviceOnSecret } from '../install/given-settings.js';
import { EGRESS, INGRESS } from '../install/network-policy.js';
import { type Plan, RESOURCES } from '../install/plan.js';

const quoted = (text: string): string => JSON.stringify(text);

/** The line with which each template starts. */
export const preambleOf = ({ name }: Plan): string =>
  `{{- $values := include "${name}.values" . | fromJson }}\n`;

/** @param ownLines what an operator's chart adds, to turn values of its own into the common ones */
export function preludeOf(plan: Plan, ownLines = ''): string {
  const { name, operator, selector, packedBundle } = plan;
  const facts = {
    resources: RESOURCES,
    ports: { ingressPorts: INGRESS, egressPorts: EGRESS },
    selector,
    hasBundle: !!packedBundle,
    clusterScoped: operator.controllers
      .filter(({ kind }) => kind.scope === 'Cluster')
      .map(({ name }) => name),
    settings: Object.entries(settingsOf(operator.controllers)).map((setting) => factsOf(setting, plan)),
  };
  return String.raw`{{/* The values with their defaults, and the arguments and variables that follow from them. */}}
{{- define "${name}.values" }}
{{- $facts := fromJson ${quoted(JSON.stringify(facts))} }}
{{- $values := .Values | toJson | fromJson }}
{{- range list "labels" "nodeSelector" "podAnnotations" "serviceAccountAnnotations" "resources" "settings" "secretSettings" }}
  {{- $_ := get $values . | default dict | set $values . }}
{{- end }}
{{- range list "enable" "env" "watchNamespaces" "topologySpreadConstraints" }}
  {{- $_ := get $values . | default list | set $values . }}
{{- end }}
${ownLines}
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
  {{- $arguments = eq . $.Release.Namespace | ternary ${quoted(OWN_NAMESPACE)} . | print "--namespace=" | append $arguments }}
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
  {{- $isGiven := hasKey $values.settings .name }}
  {{- if hasKey $values.secretSettings .name }}
    {{- if $isGiven }}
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
        {{- if or $setting.isText (not (regexMatch ${quoted(LOOKS_LIKE_JSON)} .)) }}{{ $text = . }}{{ end }}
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
{{- toJson $values }}
{{- end }}
`;
}

/** Where a setting takes more than text, the operator would read such a text as JSON, so it goes in quotes. */
const LOOKS_LIKE_JSON = String.raw`^\s*(-?[\d.]+([eE][-+]?\d+)?|true|false|null|["[{](?s:.*))\s*$`;

function factsOf([name, schema]: [string, v.GenericSchema], { operator }: Plan): object {
  const item = itemSchemaOf(schema);
  const declares = (controller: Controller): boolean =>
    Object.hasOwn(optionsOf(controller).settings ?? {}, name);
  const controllers = operator.controllers.filter(declares).map((controller) => controller.name);
  const advice = isSecret(schema)
    ? adviceOnSecret(name)
    : `The setting ${name} is required. Set settings.${name}.`;
  return {
    name,
    flag: flagOf(name),
    variable: variableOf(name),
    isList: !!item,
    isText: ['string', 'picklist', 'enum', 'literal'].includes(unwrapped(item ?? schema).type),
    ifMissing: problemWith(schema, undefined) && advice,
    controllers,
    isAlwaysNeeded: controllers.some((each) => !optionalNamesOf(operator).includes(each)),
  };
}
