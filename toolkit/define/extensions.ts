// Parts of the process that only some operators have. Each is loaded by the function that declares a need for it,
// so a bundler leaves it out of every operator that never calls that function.
import { type Kind, distinctKinds, idOf } from '../kinds/kind.js';
import { needsConversion, olderVersionsOf } from '../kinds/versions.js';
import { type Controller, isAdmission, namedKindsOf } from './controller.js';
import type { OperatorOptions } from './operator.js';
import { foreignKindsOf } from './carried-kinds.js';

export const WEBHOOK_PORT = 9443;

/** Each resolves to a module with `createExtension`. */
export interface Extensions {
  readonly webhooks?: () => Promise<unknown>;
  readonly migration?: () => Promise<unknown>;
}

/** The names of the objects that an operator with webhooks has. */
export function webhookNames(
  operator: string,
  namespace: string,
): Record<'service' | 'secret' | 'configuration', string> {
  const name = `${operator}-webhooks`;
  // The configurations have no namespace, so two installs need a name each.
  return { service: name, secret: name, configuration: `${namespace}.${operator}` };
}

export const CONVERSION_PATH = '/convert';

/** The kinds with older versions whose CRDs the install has. */
export function versionedKindsOf(operator: OperatorOptions, controllers = operator.controllers): Kind[] {
  const foreign = new Set(foreignKindsOf(operator).map(idOf));
  const versioned = controllers.flatMap(namedKindsOf).filter((kind) => olderVersionsOf(kind).length > 0);
  return distinctKinds(versioned).filter((kind) => !foreign.has(idOf(kind)));
}

/** An install has the CRDs of the controllers that are off too, so it converts those kinds as well. */
export const convertedKindsOf = (operator: OperatorOptions): Kind[] =>
  versionedKindsOf(operator).filter(needsConversion);

export function hasWebhooks(operator: OperatorOptions, enabled: readonly Controller[]): boolean {
  return enabled.some(isAdmission) || convertedKindsOf(operator).length > 0;
}

export function extensionsOf(
  operator: OperatorOptions,
  enabled: readonly Controller[],
): (() => Promise<unknown>)[] {
  const loaderIn = (declarations: readonly object[], name: keyof Extensions): Extensions['webhooks'] =>
    declarations.map((each) => (each as { extensions?: Extensions }).extensions?.[name]).find(Boolean);
  return [
    loaderIn([...enabled, ...convertedKindsOf(operator)], 'webhooks'),
    loaderIn(enabled.flatMap(namedKindsOf), 'migration'),
  ].filter((load) => load !== undefined);
}
