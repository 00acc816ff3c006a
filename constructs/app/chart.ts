// The Helm chart of the `Crds` and `Operator` constructs.
import { operator } from '../../operator/operator.js';
import { type Additions, chartFiles } from '../../toolkit/helm/chart.js';
import { COMPANIONS } from '../companions.js';
import { MIN_MEMORY_LIMIT_MIB, releasedRoleName } from '../operator.js';

/** The props that `Operator` adds to those of every install. */
const ADDITIONS: Additions = {
  roleName: (namespace, _, purpose) => releasedRoleName(namespace, purpose),
  values: {
    companions: {
      description: `The companion controllers to run, as in enable. Choose from ${COMPANIONS.join(', ')}.`,
      schema: { type: 'array', items: { enum: [...COMPANIONS] } },
      default: [],
    },
    companionImages: {
      description: 'The image that a companion runs, by its name. settings takes precedence.',
      schema: {
        type: 'object',
        propertyNames: { enum: [...COMPANIONS] },
        additionalProperties: { type: 'string', pattern: '^\\S+$' },
      },
      default: {},
    },
    memoryLimitMiB: {
      description: "The container's memory limit. resources.limits.memory takes precedence.",
      schema: { type: 'integer', minimum: MIN_MEMORY_LIMIT_MIB },
      example: 256,
    },
  },
  prelude: `{{- $_ := $values.companions | default list | concat $values.enable | set $values "enable" }}
{{- range $name, $image := $values.companionImages }}
  {{- $_ := dict (print $name "Image") $image | merge $values.settings }}
{{- end }}
{{- with $values.memoryLimitMiB }}
  {{- $_ := print (int .) "Mi" | dict "memory" | dict "limits" | merge $values.resources }}
{{- end }}`,
};

export const gameChartFiles = (): Map<string, string> => chartFiles({ operator }, ADDITIONS);
