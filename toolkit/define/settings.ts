// A controller's settings are declared once. This turns them into flags, and values into arguments.
import * as v from 'valibot';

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

/** The schema inside `v.optional`. */
export function unwrapped(schema: v.GenericSchema): v.GenericSchema {
  return 'wrapped' in schema ? unwrapped(schema.wrapped as v.GenericSchema) : schema;
}

/** Undefined unless the setting is a list. */
export function itemSchemaOf(schema: v.GenericSchema): v.GenericSchema | undefined {
  return (unwrapped(schema) as { item?: v.GenericSchema }).item;
}

/** Whether a flag's text is the value itself. Any other value is written as JSON. */
export function isText(schema: v.GenericSchema): boolean {
  const {
    type,
    literal,
    options = [],
  } = unwrapped(schema) as { type: string; literal?: unknown; options?: unknown[] };
  if (type === 'union') return (options as v.GenericSchema[]).some(isText);
  if (['literal', 'picklist', 'enum'].includes(type))
    return [literal, ...options].some((choice) => typeof choice === 'string');
  return !/^(number|boolean|array|record|variant)$|object|tuple/.test(type);
}

/** Why the value will not do, if it will not. */
export function problemWith(schema: v.GenericSchema, value: unknown): string | undefined {
  const { issues } = v.safeParse(schema, value);
  return issues && (value === undefined ? 'It is required.' : issues[0].message);
}

/** The arguments that give the operator these values. Throws if one is unknown, missing or invalid. */
export function settingArguments(
  schemas: SettingSchemas,
  values: Readonly<Record<string, unknown>>,
): string[] {
  const unknown = Object.keys(values).find((name) => !Object.hasOwn(schemas, name));
  if (unknown !== undefined) {
    const known = Object.keys(schemas).join(', ') || 'none';
    throw new Error(`There is no setting ${JSON.stringify(unknown)}. This operator has: ${known}.`);
  }
  return Object.entries(schemas).flatMap(([name, schema]) => {
    const value = values[name];
    const problem = problemWith(schema, value);
    if (problem) throw new Error(`Bad setting ${name}: ${problem}`);
    if (value === undefined) return [];
    const itemSchema = itemSchemaOf(schema);
    const items = itemSchema ? (value as unknown[]) : [value];
    const texts = items.map((item) => (isText(itemSchema ?? schema) ? String(item) : JSON.stringify(item)));
    // An empty value says that the list is empty, where no flag would mean its default.
    return (texts.length > 0 ? texts : ['']).map((text) => `${flagOf(name)}=${text}`);
  });
}
