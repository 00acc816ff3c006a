import { Construct } from 'constructs';
import type { OperatorDefinition } from '../define/operator.js';
import type { AnyController, Installable, SettingsOf } from './installable.js';
import { OperatorCrds } from './operator-crds.js';
import { planOf } from './plan.js';
import type { InstallOptions } from './props.js';
import { roleName } from './rbac.js';
import { addWorkings } from './workings.js';

/** What `OperatorInstall` takes. */
export interface OperatorInstallProps<C extends AnyController = AnyController> extends InstallOptions {
  /** What `defineOperator` returned. */
  readonly operator: Installable<C>;

  /** The settings that its controllers declare. They become the operator's flags, so a secret goes in `secretSettings`. */
  readonly settings?: SettingsOf<C>;

  /**
   * The optional controllers to run. Each adds its own permissions.
   *
   * @default - none
   */
  readonly enable?: readonly string[];

  /**
   * Whether to include the CRDs. Turn it off where `OperatorCrds` or another install provides them.
   *
   * @default true
   */
  readonly crds?: boolean;
}

/**
 * Everything that runs an operator: its CRDs, its Namespace, a ServiceAccount with the permissions that follow
 * from its controllers, roles for its users, and a Deployment that passes Pod Security `restricted`. The objects
 * come in an order that one `kubectl apply` can install. Throws at synthesis if a prop could not work.
 */
export class OperatorInstall<C extends AnyController = AnyController> extends Construct {
  /** The namespace that the operator runs in. */
  readonly namespace: string;

  constructor(scope: Construct, id: string, props: OperatorInstallProps<C>) {
    super(scope, id);
    const { operator, labels, customize, crds = true } = props;
    const plan = planOf(this, { ...props, operator: operator as OperatorDefinition });
    this.namespace = plan.namespace;

    if (crds)
      new OperatorCrds(this, 'crds', {
        operator,
        labels,
        customize,
        operatorNamespace: plan.namespace,
        webhookCertificate: props.webhookCertificate,
      });
    addWorkings(this, plan, (purpose) => this.roleName(purpose, plan.name));
  }

  /** Names a role and its binding. A subclass overrides this to keep the names of an earlier install. */
  protected roleName(
    purpose: 'operator' | 'editor' | 'viewer' | 'leader-election',
    operator: string,
  ): string {
    return roleName(this.namespace, operator, purpose);
  }
}
