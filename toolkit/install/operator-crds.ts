import { ApiObject, Chart } from 'cdk8s';
import { Construct } from 'constructs';
import * as v from 'valibot';
import { CONVERSION_PATH } from '../define/extensions.js';
import { type OperatorDefinition, enabledControllers, optionalNamesOf } from '../define/operator.js';
import type { Kind } from '../kinds/kind.js';
import { finishObjects } from './amend.js';
import { carriedKindsOf, foreignKindsOf } from '../define/carried-kinds.js';
import { checkShape, within } from './checks.js';
import { dropNamespace } from './cluster-scoped.js';
import { argoCdHealthChecks } from './crd/argocd-health.js';
import { type Definition, crdSpecOf, definitionOf } from './crd/definition.js';
import { referenceOf } from './crd/reference.js';
import type { Installable } from './installable.js';
import { NEVER_PRUNE } from './never-prune.js';
import { installerRules } from './people.js';
import { checkEnable } from './plan.js';
import type { ObjectOptions, WebhookOptions } from './props.js';
import { addRole } from './rbac.js';
import { PROP_SCHEMAS } from './prop-schemas.js';
import { clientConfigOf, injectionOf } from './webhooks.js';

/** What `OperatorCrds` takes. */
export interface OperatorCrdsProps extends ObjectOptions, WebhookOptions {
  /** What `defineOperator` returned. */
  readonly operator: Installable;

  /**
   * The optional controllers whose kinds to define. A definition alone grants and runs nothing.
   *
   * @default - all of them
   */
  readonly enable?: readonly string[];

  /**
   * Whether to add the ClusterRole `<operator>-installer`, which becomes part of the built-in `admin`. It lets a
   * namespace's admin install the operator there with `watchNamespaces`.
   *
   * @default false
   */
  readonly installerRole?: boolean;

  /**
   * The namespace of the install that converts between versions, for a kind that needs that.
   *
   * @default - the chart's namespace, else the operator's name
   */
  readonly operatorNamespace?: string;
}

/**
 * The CRDs of the kinds from `defineKind` that an operator's controllers name. A kind that they only read or observe
 * is left out, unless the operator reconciles a kind in its group. A cluster needs the CRDs once, however many
 * installs it has. Throws, naming the field, if a schema cannot be a CRD.
 */
export class OperatorCrds extends Construct {
  /** A Markdown section for each kind, with a table of its fields. */
  readonly reference: string;

  /** A health check for each kind, as entries for the `data` of Argo CD's ConfigMap `argocd-cm`. */
  readonly argoCdHealthChecks: Readonly<Record<string, string>>;

  constructor(scope: Construct, id: string, props: OperatorCrdsProps) {
    super(scope, id);
    const operator = props.operator as OperatorDefinition;
    const { enable = optionalNamesOf(operator) } = props;
    checkEnable(this, operator, enable);
    checkShape(this, v.optional(PROP_SCHEMAS.labels), props.labels, 'labels');
    const controllers = enabledControllers(operator, enable);
    const definitions = within(this, () => definitionsOf(carriedKindsOf(operator, controllers)));
    this.reference = definitions.map(referenceOf).join('\n');
    this.argoCdHealthChecks = argoCdHealthChecks(definitions);

    const { operatorNamespace = Chart.of(this).namespace ?? operator.name } = props;
    const clientConfig = clientConfigOf(operator.name, operatorNamespace, CONVERSION_PATH);
    const converter = {
      conversion: { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } },
      annotations: injectionOf(props, operatorNamespace),
    };
    for (const definition of definitions)
      addCrd(this, definition, definition.older.some(({ up }) => up) ? converter : {});
    if (props.installerRole) {
      addRole(this, {
        name: `${operator.name}-installer`,
        rules: installerRules(controllers),
        partOf: 'admin',
      });
    }
    finishObjects(this, props);
  }
}

/** Adds the CRDs that an install leaves to other teams, for a cluster that has none of their installs. */
export function addForeignCrds(scope: Construct, operator: Installable): void {
  const kinds = foreignKindsOf(operator as OperatorDefinition);
  for (const definition of definitionsOf(kinds)) addCrd(scope, { ...definition, older: [] }, {});
}

function addCrd(
  scope: Construct,
  definition: Definition,
  { conversion, annotations }: { conversion?: object; annotations?: Record<string, string> },
): void {
  const { plural, group } = definition;
  const name = `${plural}.${group}`;
  // A plain ApiObject, because KubeCustomResourceDefinition drops keys such as x-kubernetes-validations.
  const crd = new ApiObject(scope, scope.node.tryFindChild(plural) ? name : plural, {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name, annotations: { ...NEVER_PRUNE, ...annotations } },
    spec: { ...crdSpecOf(definition), conversion },
  });
  dropNamespace(crd);
}

function definitionsOf(kinds: readonly Kind[]): Definition[] {
  const byName = new Map<string, Definition>();
  for (const kind of new Set(kinds)) {
    const definition = definitionOf(kind);
    if (!definition) continue;
    const name = `${definition.plural}.${definition.group}`;
    const earlier = byName.get(name);
    if (earlier && JSON.stringify(crdSpecOf(earlier)) !== JSON.stringify(crdSpecOf(definition))) {
      throw new Error(
        `${name} is declared twice, in different ways. Declare it once, and add any other version with withOlderVersion.`,
      );
    }
    byName.set(name, definition);
  }
  return [...byName.values()];
}
