// A controller's settings are declared once. This turns them into flags, and values into arguments.
import * as v from 'valibot';
import type { Fields } from '../kinds/json.js';

/**
 * Settings by their camelCase name, each a valibot schema. `registryUrl` becomes the flag `--registry-url`, with
 * `v.description` as its help text. A list repeats its flag, and an object or a map is written as JSON.
 */
export type SettingSchemas = Readonly<Record<string, v.GenericSchema>>;

/** The settings as a controller reads them, with their defaults. */
export type SettingValues<S extends SettingSchemas> = { readonly [Name in keyof S]: v.InferOutput<S[Name]> };

export function flagOf(setting: string): string {
  return `--${setting.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
}

/**
 * Declares a setting secret. It has no flag: the install names a Secret's key for it in `secretSettings`, and its
 * value is masked in logs, Events, statuses and plans.
 *
 * @example settings: { apiToken: secret(v.string()) }
 */
export function secret<Schema extends v.GenericSchema>(schema: Schema): Schema & { readonly secret: true } {
  return { ...schema, secret: true };
}

/** Looks inside `v.optional` too. `v.pipe` keeps the mark by itself. */
export function isSecret(schema: v.GenericSchema): boolean {
  return 'secret' in schema || ('wrapped' in schema && isSecret(schema.wrapped as v.GenericSchema));
}

/** Whether `secret` marks this schema or any part of it. */
export function holdsSecret(schema: unknown): boolean {
  if (typeof schema !== 'object' || !schema) return false;
  if (Array.isArray(schema)) return schema.some(holdsSecret);
  const { secret, entries = {}, wrapped, item, items, key, value, rest, options, pipe } = schema as Fields;
  const parts = [Object.values(entries as object), wrapped, item, items, key, value, rest, options, pipe];
  return secret === true || holdsSecret(parts);
}

const VARIABLE_PREFIX = 'OPERATOR_SETTING_';

export function isSettingVariable(name: string): boolean {
  return name.startsWith(VARIABLE_PREFIX);
}

/** The environment variable through which a setting comes from a Secret. */
export function variableOf(setting: string): string {
  return VARIABLE_PREFIX + setting.replace(/[A-Z]/g, '_$&').toUpperCase();
}

/** The schema inside `v.optional`. */
export function unwrapped(schema: v.GenericSchema): v.GenericSchema {
  return 'wrapped' in schema ? unwrapped(schema.wrapped as v.GenericSchema) : schema;
}

/** Undefined unless the setting is a list. */
export function itemSchemaOf(schema: v.GenericSchema): v.GenericSchema | undefined {
  return (unwrapped(schema) as { item?: v.GenericSchema }).item;
}

/** What a flag's text means: the JSON value that it spells, if the schema takes that, and else the text itself. */
export function valueOf(schema: v.GenericSchema, text: string): unknown {
  if (unwrapped(schema).type === 'string') return text;
  const { success, output } = v.safeParse(v.pipe(v.string(), v.parseJson()), text);
  return success && v.is(schema, output) ? output : text;
}

export function textOf(schema: v.GenericSchema, value: unknown): string {
  return typeof value === 'string' && valueOf(schema, value) === value ? value : JSON.stringify(value);
}

/** Why the value will not do, if it will not. */
export function problemWith(schema: v.GenericSchema, value: unknown): string | undefined {
  const { issues } = v.safeParse(schema, value);
  return issues && (value === undefined ? 'It is required.' : issues[0].message);
}

/** The arguments that give the operator these values. Throws if one is missing or invalid. */
export function settingArguments(
  schemas: SettingSchemas,
  values: Readonly<Record<string, unknown>>,
): string[] {
  return Object.entries(schemas).flatMap(([name, schema]) => {
    const value = values[name];
    const problem = problemWith(schema, value);
    if (problem) throw new Error(`Bad setting ${name}: ${problem}`);
    if (value === undefined) return [];
    if (value === null)
      throw new Error(
        `Bad setting ${name}: A flag cannot be null. Make the setting optional, and leave it out.`,
      );
    const itemSchema = itemSchemaOf(schema);
    const items = itemSchema ? (value as unknown[]) : [value];
    const texts = items.map((item) => textOf(itemSchema ?? schema, item));
    // An empty value says that the list is empty, where no flag would mean its default.
    return (texts.length > 0 ? texts : ['']).map((text) => `${flagOf(name)}=${text}`);
  });
}
