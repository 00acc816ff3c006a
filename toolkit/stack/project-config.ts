// What a stack of a user's project deploys: the install, its environment, and the stack's config, in that order.
import * as pulumi from '@pulumi/pulumi';
import * as v from 'valibot';
import type { Controller } from '../define/controller.js';
import { settingsOf } from '../define/operator.js';
import { type SettingSchemas, isSecret, valueOf } from '../define/settings.js';
import { type Environment, type Project, checkProps, overlay } from '../install/project.js';
import type { OperatorInstallationArgs } from '../pulumi/operator-installation.js';
import { problemWithSecret } from '../pulumi/slots.js';
import type { ClusterConfig } from './cluster.js';
import { COMMON_KEYS, Flag, Json, LIST_ADVICE, environmentKey } from './config-keys.js';
import {
  checkRuntimeImage,
  clusterConfigOf,
  environmentOfStack,
  isPreviewOf,
  namespacesOf,
  requireKeys,
} from './environment.js';
import { readConfig } from './read-config.js';
import { isSecretKey, withSecretInputs } from './secret-config.js';

export interface ProjectConfig {
  /** Holds an output wherever the config is secret. */
  readonly args: OperatorInstallationArgs & { readonly namespace: string };
  readonly isPreview: boolean;
  readonly cluster: ClusterConfig;
}

const SETTINGS_ADVICE = 'Use a map, or "pulumi config set --path settings.<name> <value>".';

export function readProjectConfig({ install, environments = {} }: Project<Controller>): ProjectConfig {
  checkProps({ install, environments });
  const names = Object.keys(environments);
  const schemas = settingsOf(install.operator.controllers);
  const { environment, context, ...config } = readConfig({
    environment: environmentKey(names),
    ...COMMON_KEYS,
    settings: settingsKey(schemas),
    enable: v.pipe(Json(LIST_ADVICE), v.array(v.string(LIST_ADVICE), LIST_ADVICE)),
    crds: Flag,
  });
  checkSecretSettings(schemas, config.settings ?? {});
  const name = names.length > 0 ? (environment ?? environmentOfStack(names)) : undefined;
  const isPreview = isPreviewOf(name);
  const cluster = clusterConfigOf(context);

  const base = overlay(install, (name !== undefined && environments[name]) || {});
  const { name: operator } = install.operator;
  const placed = { ...base, namespace: base.namespace ?? operator };
  const namespaces = namespacesOf(placed, config, isPreview ? operator : undefined);
  const args = { ...overlay(base, withSecretInputs(config) as Environment<Controller>), ...namespaces };

  if (name !== undefined) requireKeys(name, { context: cluster.context });
  checkRuntimeImage(args.image, config.runtimeImage);
  return { args, isPreview, cluster };
}

function settingsKey(schemas: SettingSchemas): v.GenericSchema<string, Record<string, unknown>> {
  const isMap = (input: unknown): boolean => typeof input === 'object' && !!input && !Array.isArray(input);
  return v.pipe(
    Json(SETTINGS_ADVICE),
    v.custom<Record<string, unknown>>(isMap, SETTINGS_ADVICE),
    v.transform((settings) =>
      Object.fromEntries(
        Object.entries(settings).map(([name, value]) => [
          name,
          Object.hasOwn(schemas, name) ? asDeclared(schemas[name] as v.GenericSchema, value) : value,
        ]),
      ),
    ),
  );
}

/** The component sees a secret value only once other resources are under way. Here it is still a plain one. */
function checkSecretSettings(schemas: SettingSchemas, settings: Record<string, unknown>): void {
  for (const [name, schema] of Object.entries(schemas).filter(([each]) => Object.hasOwn(settings, each))) {
    if (isSecretKey('settings')) {
      const problem = problemWithSecret(schema, settings[name]);
      if (problem) throw new pulumi.RunError(`Bad setting ${name}: ${problem}`);
    } else if (isSecret(schema)) {
      void pulumi.log.warn(
        `The setting ${name} is secret, but is in the clear in the stack's config file and its history. Set a new value with "pulumi config set --path --secret settings.${name}".`,
      );
    }
  }
}

/** `--path` guesses a value's type from its looks, and `--secret` always makes it a string. */
function asDeclared(schema: v.GenericSchema, value: unknown): unknown {
  if (typeof value === 'object') return value;
  try {
    return v.is(schema, value)
      ? value
      : valueOf(schema, typeof value === 'string' ? value : JSON.stringify(value));
  } catch {
    // The component reports a schema that throws, and leaves a secret value out of its message.
    return value;
  }
}
