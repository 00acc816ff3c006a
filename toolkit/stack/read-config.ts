// Reads a stack's config, and refuses what is wrong with it before any resource is registered.
import * as pulumi from '@pulumi/pulumi';
import * as v from 'valibot';
import { checkShape } from '../install/checks.js';
import { PROP_SCHEMAS } from '../install/prop-schemas.js';
import { checkMayBeSecret, isSecretKey } from './secret-config.js';

type Keys = Record<string, v.GenericSchema<string, unknown>>;

export type ConfigOf<K extends Keys> = { readonly [Key in keyof K]?: v.InferOutput<K[Key]> };

/** Throws, naming the keys, if any is unknown or has a bad value. Secret values come back in the clear. */
export function readConfig<K extends Keys>(keys: K): ConfigOf<K> {
  const prefix = `${pulumi.getProject()}:`;
  const entries = Object.entries(pulumi.runtime.allConfig())
    .filter(([key]) => key.startsWith(prefix))
    .map(([key, value]) => [key.slice(prefix.length), value]);
  const advice = `There is no such key. Use ${Object.keys(keys).join(', ')}.`;
  const result = v.safeParse(
    v.partial(v.strictObject<Keys, string>(keys, advice)),
    Object.fromEntries(entries),
  );
  if (!result.success) {
    const problems = result.issues.map(
      ({ path, message }) => `Bad config "${String(path?.[0].key)}": ${message}`,
    );
    throw new pulumi.RunError(problems.join('\n'));
  }
  for (const [key, value] of Object.entries(result.output)) {
    checkMayBeSecret(key);
    if (Object.hasOwn(PROP_SCHEMAS, key)) checkProp(key as keyof typeof PROP_SCHEMAS, value);
  }
  return result.output;
}

function checkProp(key: keyof typeof PROP_SCHEMAS, value: unknown): void {
  try {
    checkShape({ node: { path: `Bad config "${key}"` } }, PROP_SCHEMAS[key], value, key);
  } catch (error) {
    const { message } = error as Error;
    // The explanation may quote the value.
    const discreet = `${message.split(' is not valid.')[0]} is not valid. The value is secret, so see it with "pulumi config get ${key}".`;
    // Pulumi prints this kind of error without a stack.
    throw new pulumi.RunError(isSecretKey(key) ? discreet : message);
  }
}
