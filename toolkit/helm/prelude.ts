// The one template that is written by hand. It does for values what `planOf` does for props: it fills in defaults,
// refuses what a schema cannot, and writes the arguments. test/unit/helm.test.ts holds the two together.
import type * as v from 'valibot';
import { optionalNamesOf, settingsOf } from '../define/operator.js';
import { type Controller, optionsOf } from '../define/controller.js';
import { flagOf, isSecret, itemSchemaOf, problemWith, unwrapped, variableOf } from '../define/settings.js';
import { OWN_NAMESPACE } from '../install/arguments.js';
import { BUNDLE_MOUNTS } from '../install/bundle.js';
import { adviceOnSecret } from '../install/given-settings.js';
import { EGRESS, INGRESS } from '../install/network-policy.js';
import { NAMESPACE_VARIABLE, NAME_LABEL, NAME_LABEL_RULE, type Plan, RESOURCES } from '../install/plan.js';
import type { Values } from './values.js';

/** Null removes a default, and the templates have no other for these. */
const REQUIRED = [
  'image',
  'runtimeImage',
  'imagePullPolicy',
  'replicas',
  'logLevel',
  'crds',
  'aggregateRoles',
];

const quoted = (text: string): string => JSON.stringify(text);

/** The line with which each template starts. */
export const preambleOf = ({ name }: Plan): string =>
  `{{- $values := include "${name}.values" . | fromJson }}\n`;

/** @param ownLines what an operator's chart adds, to turn values of its own into the common ones */
export function preludeOf(plan: Plan, values: Values, ownLines = ''): string {
  const { name, operator, selector, packedBundle } = plan;
  const facts = {
    resources: RESOURCES,
    ports: { ingressPorts: INGRESS, egressPorts: EGRESS },
    selector,
    required: REQUIRED.filter((each) => values[each]?.default !== undefined),
    refused: {
      values: refusalsIn(values),
      settings: refusalsIn(values.settings?.fields),
      labels: { [NAME_LABEL]: NAME_LABEL_RULE },
    },
    taken: { env: [NAMESPACE_VARIABLE], volumes: BUNDLE_MOUNTS.map((mount) => mount.name) },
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

{{- range $list, $names := $facts.taken }}
  {{- range get $values $list | default list }}
    {{- if has .name $names }}{{ fail (print "In " $list ", the name " .name " is taken. Choose another.") }}{{ end }}
    {{- $names = append $names .name }}
  {{- end }}
{{- end }}
{{- toJson $values }}
{{- end }}
`;
}

/** Where a setting takes more than text, the operator would read such a text as JSON, so it goes in quotes. */
const LOOKS_LIKE_JSON = String.raw`^\s*(-?[\d.]+([eE][-+]?\d+)?|true|false|null|["[{](?s:.*))\s*$`;

function refusalsIn(values: Values = {}): Record<string, string> {
  const refused = Object.entries(values).filter(([, { isRefused }]) => isRefused);
  return Object.fromEntries(refused.map(([name, { description }]) => [name, description]));
}

function factsOf([name, schema]: [string, v.GenericSchema], { operator, settings }: Plan): object {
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
    default: (settings as Record<string, unknown> | undefined)?.[name],
    isList: !!item,
    isText: ['string', 'picklist', 'enum', 'literal'].includes(unwrapped(item ?? schema).type),
    ifOpen: isSecret(schema) && advice,
    ifMissing: problemWith(schema, undefined) && advice,
    controllers,
    isAlwaysNeeded: controllers.some((each) => !optionalNamesOf(operator).includes(each)),
  };
}
