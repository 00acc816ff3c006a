// Takes over the stack of a program that made `OperatorInstallation` by itself, without replacing anything.
import * as pulumi from '@pulumi/pulumi';
import { OPERATOR_INSTALLATION } from '../pulumi/operator-installation.js';
import type { FormerProviders } from './groundwork.js';
import type { StoredResource } from './stack-record.js';

const PROVIDER = 'pulumi:providers:kubernetes';

/**
 * Returns the providers to alias. Without that, a Pulumi CLI from before March 2025 replaces every resource whose
 * provider changes. Throws if the update would delete or move what the stack has.
 */
export function takeOver(
  resources: readonly StoredResource[],
  name: string,
  namespace: string,
): FormerProviders {
  const components = resources.filter(({ type }) => type.endsWith(OPERATOR_INSTALLATION));
  if (components.length === 0) return {};
  const misnamed = components.find((each) => each.name !== name || each.type !== OPERATOR_INSTALLATION);
  if (misnamed) refuse(`Its OperatorInstallation "${misnamed.name}" is not a top-level one named "${name}".`);

  const before = components[0]?.outputs.namespace;
  if (before !== undefined && before !== namespace) {
    throw new pulumi.RunError(
      `This stack runs in the namespace ${before}, and would now move to ${namespace}, without its objects. Run "pulumi config set namespace ${before}". You can move it in a later update.`,
    );
  }

  const urnOf = (type: string, isNamed: (name: string) => boolean): string | undefined =>
    resources.find((each) => each.type === type && isNamed(each.name))?.urn;
  const retained = urnOf(`${OPERATOR_INSTALLATION}$${PROVIDER}`, (each) => each === `${name}/retained`);
  // An update that failed may have got as far as this provider.
  if (urnOf(PROVIDER, (each) => each === 'cluster')) return { retained };

  const cluster = urnOf(PROVIDER, (each) => /^default(_|$)/.test(each));
  if (!cluster) refuse('It has a Kubernetes provider of its own.');
  const other = resources.find(
    ({ type }) => /(^|\$)kubernetes:/.test(type) && !type.startsWith(OPERATOR_INSTALLATION),
  );
  if (other)
    refuse(
      `Its resource "${other.name}" may need the default provider, which deployStack takes the place of.`,
    );
  return { cluster, retained };
}

function refuse(reason: string): never {
  throw new pulumi.RunError(
    `deployStack cannot take over this stack without replacing its objects. ${reason} Keep OperatorInstallation in this program, or run "pulumi destroy" first.`,
  );
}
