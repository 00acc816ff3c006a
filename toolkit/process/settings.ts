// Reads the settings of a process: each from its flag, or else from the variable that a Secret fills.
import * as v from 'valibot';
import { SetupError } from '../client/errors.js';
import {
  type SettingSchemas,
  flagOf,
  isSecret,
  problemWith,
  unwrapped,
  valueOf,
  variableOf,
} from '../define/settings.js';
import type { kinds } from '../kinds/built-in.js';
import type { Fields } from '../kinds/json.js';
import type { ObjectOf } from '../kinds/kind.js';

type Container = NonNullable<ObjectOf<typeof kinds.Pod>['spec']>['containers'][number];

/** An entry of a container's `env`. */
export type Variable = NonNullable<Container['env']>[number];

export type Variables = Readonly<Record<string, string | undefined>>;

export interface Settings {
  /** Those of the enabled controllers, with their defaults. */
  readonly settings: Readonly<Record<string, unknown>>;
  /** The texts to mask, since they are secret or have come from a Secret. */
  readonly concealed: readonly string[];
}

/** Throws if a value is missing or invalid. */
export function readSettings(schemas: SettingSchemas, flags: Fields, variables: Variables): Settings {
  const settings: Record<string, unknown> = {};
  const concealed: string[] = [];
  for (const [name, schema] of Object.entries(schemas)) {
    const text = flags[name] === undefined ? variables[variableOf(name)] : undefined;
    if (text === undefined && !isSecret(schema)) {
      const problem = problemWith(schema, flags[name]);
      if (problem) throw new SetupError(`option '${flagOf(name)}' is invalid. ${problem}`);
      settings[name] = v.parse(schema, flags[name]);
    } else {
      settings[name] = fromVariable(name, schema, text?.replace(/^(.*)\r?\n$/, '$1'));
      // The schema may have transformed the value, and both forms are secret.
      concealed.push(...secretsIn(text), ...stringsIn(settings[name]));
    }
  }
  return { settings, concealed };
}

/** A variable's text, and each string in it if it is JSON. */
export function secretsIn(text: string | undefined): string[] {
  return stringsIn([text, text && jsonOrText(text)]);
}

export function adviceOnVariable(name: string): string {
  return `Name its Secret in secretSettings.${name} of the install, or export ${variableOf(name)}.`;
}

function fromVariable(name: string, schema: v.GenericSchema, text: string | undefined): unknown {
  const flaw = text === undefined ? problemWith(schema, undefined) : flawIn(schema, text);
  if (!flaw) return v.parse(schema, text === undefined ? undefined : valueOf(schema, text));
  throw new SetupError(
    text === undefined
      ? `The secret setting ${name} is required. ${adviceOnVariable(name)}`
      : `${variableOf(name)} is invalid: ${flaw}. Correct the variable, or the Secret that fills it.`,
  );
}

/** Says only what the schema wants, since valibot's messages and a schema's own quote the value. */
function flawIn(schema: v.GenericSchema, text: string): string | undefined {
  try {
    if (v.is(schema, valueOf(schema, text))) return undefined;
    const value = unwrapped(schema).type === 'string' ? text : jsonOrText(text);
    const [{ kind, type, expected, path }] = v.safeParse(schema, value).issues as [v.GenericIssue];
    // Only a field that the schema declares is named. The keys of a map are part of the value.
    const { entries = {} } = unwrapped(schema) as { entries?: object };
    const field = Object.keys(entries).find((key) => key === path?.[0].key);
    const place = field ? `its field ${field}` : path ? 'a part of it' : 'it';
    const hint =
      kind === 'schema' && value === text && /^(Object|Array)$/.test(expected ?? '') ? ' as JSON' : '';
    return `${place} fails the check "${type}"${expected ? `, which expects ${expected}${hint}` : ''}`;
  } catch {
    return "the setting's schema throws an exception for it";
  }
}

function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function stringsIn(value: unknown, seen = new Set<unknown>()): string[] {
  if (typeof value === 'string') return [value];
  if (typeof value !== 'object' || !value || ArrayBuffer.isView(value) || seen.has(value)) return [];
  seen.add(value);
  return Object.values(value).flatMap((inner) => stringsIn(inner, seen));
}
