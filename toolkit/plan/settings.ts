// Gives a plan the settings that the operator's pod gets from Secrets.
import { dataOf, decoded } from '../children/generated.js';
import type { Client } from '../client/client.js';
import { hasCode } from '../client/errors.js';
import {
  type SettingSchemas,
  isSecret,
  isSettingVariable,
  problemWith,
  variableOf,
} from '../define/settings.js';
import { expandArguments } from '../install/arguments.js';
import { kinds } from '../kinds/built-in.js';
import type { Fields } from '../kinds/json.js';
import { type Settings, type Variable, readSettings, secretsIn } from '../process/settings.js';
import type { Install } from './install.js';

interface Found {
  readonly text?: string;
  /** Why a plan cannot know what the pod gets. */
  readonly obstacle?: string;
}

/** The shell counts first, and then the install. Resolves to what the user has to export, if some are `lacking`. */
export async function settingsFor(
  schemas: SettingSchemas,
  flags: Fields,
  { env, namespace }: Install,
  client: Client,
): Promise<Settings | { lacking: string[] }> {
  const installed = new Map<string, Found>();
  for (const variable of env.filter(({ name }) => isSettingVariable(name)))
    installed.set(variable.name, await lookUp(variable, namespace, client));

  const variables: Record<string, string | undefined> = {};
  const lacking: string[] = [];
  for (const [name, schema] of Object.entries(schemas)) {
    const variable = variableOf(name);
    const isRequired = isSecret(schema) && problemWith(schema, undefined);
    const { text, obstacle = isRequired && 'no install names a Secret for it' } =
      installed.get(variable) ?? {};
    variables[variable] = process.env[variable] ?? text;
    if (obstacle && (flags[name] ?? variables[variable]) === undefined)
      lacking.push(`Nothing is planned without the setting ${name}, and ${obstacle}. Export ${variable}.`);
  }
  if (lacking.length > 0) return { lacking };
  const { settings, concealed } = readSettings(schemas, flags, variables);
  // Objects hold the install's values, even where the shell has others or the new code has dropped the setting.
  return {
    settings,
    concealed: [...concealed, ...[...installed.values()].flatMap(({ text }) => secretsIn(text))],
  };
}

async function lookUp({ value, valueFrom }: Variable, namespace: string, client: Client): Promise<Found> {
  if (!valueFrom) return { text: expandArguments([value ?? ''], namespace)[0] };
  if (!valueFrom.secretKeyRef) return { obstacle: 'the install takes it from something other than a Secret' };
  const { name = '', key, optional } = valueFrom.secretKeyRef;
  const what = `Secret ${namespace}/${name}`;
  try {
    const secret = await client.get(kinds.Secret, { namespace, name });
    const base64 = dataOf(secret)[key];
    if (base64 !== undefined) return { text: decoded(base64) };
    return optional ? {} : { obstacle: secret ? `the ${what} has no key ${key}` : `there is no ${what}` };
  } catch (error) {
    if (!hasCode(error, 403)) throw error;
    return { obstacle: `you may not read the ${what}` };
  }
}
