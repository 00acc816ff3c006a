// A test gives every setting by value. This sends the secret ones the way that a pod gets them.
import { SetupError } from '../client/errors.js';
import { type SettingSchemas, isSecret, problemWith, textOf, variableOf } from '../define/settings.js';
import type { InstallOptions } from '../install/props.js';
import type { Fields } from '../kinds/json.js';
import type { Variables } from '../process/settings.js';

type SecretSettings = NonNullable<InstallOptions['secretSettings']>;

export interface Delivery {
  /** Those that are given in the open. */
  readonly settings: Fields;
  readonly secretSettings: SecretSettings;
  /** These stand in for the Secrets. */
  readonly variables: Variables;
}

/** @param needed those of the controllers that run, which may not be missing */
export function deliveryOf(
  schemas: SettingSchemas,
  needed: SettingSchemas,
  given: object = {},
  named: SecretSettings = {},
): Delivery {
  const settings: Record<string, unknown> = { ...given };
  const secretSettings = { ...named };
  const variables: Record<string, string> = {};
  for (const [name, schema] of Object.entries(schemas)) {
    const [value, isNamed] = [settings[name], Object.hasOwn(named, name)];
    if (!isNamed && !isSecret(schema)) continue;
    if (value === undefined && (isNamed || !Object.hasOwn(needed, name))) continue;
    checkSetting(name, schema, value);
    if (value === undefined) continue;
    delete settings[name];
    secretSettings[name] ??= { name: 'test-settings', key: name };
    variables[variableOf(name)] = textOf(schema, value);
  }
  return { settings, secretSettings, variables };
}

export function checkSetting(name: string, schema: SettingSchemas[string], value: unknown): void {
  const problem = problemWith(schema, value);
  if (problem) throw new SetupError(`Bad setting ${name}: ${problem}`);
}
