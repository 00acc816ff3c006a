// An operator's own settings reach its pod as arguments, or from a Secret as environment variables.
import type { Controller } from '../define/controller.js';
import { type OperatorDefinition, settingsOf } from '../define/operator.js';
import {
  type SettingSchemas,
  isSecret,
  problemWith,
  settingArguments,
  variableOf,
} from '../define/settings.js';
import type { InstallOptions } from './props.js';

interface Given extends Pick<InstallOptions, 'secretSettings' | 'env'> {
  readonly operator: OperatorDefinition;
  readonly settings?: unknown;
}

/** Throws if a setting is unknown, missing, invalid, or given in the open although it is secret. */
export function deliverSettings(
  { operator, settings = {}, secretSettings = {}, env = [] }: Given,
  running: readonly Controller[],
): { args: string[]; env: NonNullable<InstallOptions['env']> } {
  const schemas = settingsOf(operator.controllers);
  const values = Object.fromEntries(
    Object.entries(settings as object).filter(([, value]) => value !== undefined),
  );
  checkNames(schemas, values, (name) => `There is no setting ${name}.`);
  checkNames(schemas, secretSettings, (name) => `secretSettings names ${name}, which is no setting.`);

  // A controller that stays off needs none of its settings, but may be given them.
  const needed = settingsOf(running);
  const open = Object.entries(schemas).filter(([name, schema]) => {
    const isGiven = Object.hasOwn(values, name);
    if (isSecret(schema) && env.some((each) => each.name === variableOf(name) && each.value))
      throw new Error(adviceOnSecret(name));
    if (Object.hasOwn(secretSettings, name)) {
      if (isGiven) throw new Error(`${name} is in both settings and secretSettings. Remove one of the two.`);
      return false;
    }
    const isUsed = isGiven || Object.hasOwn(needed, name);
    if (isSecret(schema) && isUsed && (isGiven || problemWith(schema, undefined)))
      throw new Error(adviceOnSecret(name));
    return isUsed;
  });
  return {
    args: settingArguments(Object.fromEntries(open), values),
    env: Object.keys(schemas)
      .filter((name) => Object.hasOwn(secretSettings, name))
      .map((name) => ({ name: variableOf(name), valueFrom: { secretKeyRef: secretSettings[name] } })),
  };
}

function checkNames(schemas: SettingSchemas, given: object, refusal: (quotedName: string) => string): void {
  const unknown = Object.keys(given).find((name) => !Object.hasOwn(schemas, name));
  if (unknown === undefined) return;
  const known = Object.keys(schemas).join(', ') || 'none';
  throw new Error(`${refusal(JSON.stringify(unknown))} This operator has: ${known}.`);
}

export function adviceOnSecret(name: string): string {
  return `The setting ${name} is secret. Put it into a Secret, and give that Secret's name and key in secretSettings.${name}.`;
}
