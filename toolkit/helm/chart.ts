// The files of an operator's Helm chart.
import { App, Chart } from 'cdk8s';
import { stringify } from 'yaml';
import type { OperatorDefinition } from '../define/operator.js';
import { within } from '../install/checks.js';
import type { AnyController } from '../install/installable.js';
import type { OperatorInstallProps } from '../install/operator-install.js';
import { type Plan, planOf } from '../install/plan.js';
import { roleName } from '../install/rbac.js';
import { type RoleNamer, templatesOf } from './objects.js';
import { preambleOf, preludeOf } from './prelude.js';
import { checkReleaseFits } from './release-size.js';
import { type Values, valuesOf, withEffectOn } from './values.js';
import { valuesSchema, valuesYaml } from './values-files.js';

/** What a subclass of `OperatorInstall` adds to its chart. */
export interface Additions {
  readonly roleName?: RoleNamer;
  readonly values?: Values;
  /** Template actions that turn those values into the common ones. */
  readonly prelude?: string;
}

/** An upgrade keeps `crds: false` unless it is told otherwise, and would then leave the CRDs behind without a word. */
const NOTES = `{{- if not .Values.crds -}}
This release has left the CRDs as they were. Unless something else upgrades them, set crds=true.
{{- end }}
`;

/** The content of each file, by its path in the chart. Throws if a prop could not work, or a release would not fit. */
export function chartFiles<C extends AnyController>(
  props: OperatorInstallProps<C>,
  additions: Additions = {},
): Map<string, string> {
  const place = new Chart(new App(), 'chart');
  const plan = planOf(place, { ...props, operator: props.operator as OperatorDefinition });
  const templates = within(place, () => templatesOf(plan, additions.roleName ?? roleName));
  const rendered = [...templates.values()].join('');

  const values = withEffectOn(rendered, { ...valuesOf(props, plan), ...additions.values });

  const bundle = plan.packedBundle?.content.binaryData['operator.mjs.gz'];
  const subcharts = bundle ? [`${plan.name}-bundle`] : [];
  const files = new Map([
    ['Chart.yaml', metadataOf(plan, subcharts)],
    ['values.yaml', valuesYaml(values)],
    ['values.schema.json', valuesSchema(values, subcharts)],
    ['templates/_values.tpl', preludeOf(plan, values, additions.prelude)],
    ['templates/NOTES.txt', NOTES],
    ...[...templates].map(([file, text]) => [`templates/${file}`, preambleOf(plan) + text] as const),
  ]);

  const advice = bundle
    ? `Build an image of ${props.bundle}, and set image instead of bundle.`
    : 'Give the CRDs smaller schemas.';
  checkReleaseFits(files.values(), rendered + (bundle ?? ''), advice);

  // A release holds its chart's files but not a subchart's, so the bundle counts once and not twice.
  for (const name of subcharts) {
    files.set(
      `charts/${name}/Chart.yaml`,
      stringify({ apiVersion: 'v2', name, type: 'library', version: '1.0.0' }),
    );
    files.set(
      `charts/${name}/templates/_bundle.tpl`,
      `{{- define "${plan.name}.bundle" }}${bundle}{{ end }}\n`,
    );
  }
  return files;
}

function metadataOf(
  { operator: { name, version, description } }: Plan,
  subcharts: readonly string[],
): string {
  return stringify(
    {
      apiVersion: 'v2',
      name,
      description,
      type: 'application',
      // Helm insists on a semantic version, and an operator's is any tag.
      version: /^v?(\d+\.\d+\.\d+([-+][\da-z.+-]+)?)$/i.exec(version)?.[1] ?? '0.0.0',
      appVersion: version,
      dependencies:
        subcharts.length > 0 ? subcharts.map((each) => ({ name: each, version: '1.0.0' })) : undefined,
    },
    { schema: 'yaml-1.1' },
  );
}
