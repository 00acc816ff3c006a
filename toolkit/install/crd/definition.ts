// The CustomResourceDefinition of a declared kind.
import { type Column, type KindOptions, declarationOf } from '../../kinds/define-kind.js';
import type { Kind } from '../../kinds/kind.js';
import { isNamespaceName, isObjectName } from '../../kinds/names.js';
import { type OlderVersion, olderVersionsOf } from '../../kinds/versions.js';
import { type OpenApi, fieldsOf } from './open-api.js';
import { rootSchemaOf } from './root-schema.js';
import { problemWithSchema } from './schema-checks.js';

/** A kind from `defineKind`, with its schema translated and checked. */
export interface Definition extends Omit<KindOptions, 'spec'> {
  readonly plural: string;
  readonly scope: Kind['scope'];
  readonly schema: OpenApi;
  readonly older: readonly (Omit<OlderVersion, 'kind'> & { readonly definition: Definition })[];
}

const ready = (field: string): string => `.status.conditions[?(@.type=="Ready")].${field}`;

const READY_COLUMNS: Readonly<Record<'Ready' | 'Reason' | 'Message', Column>> = {
  Ready: { name: 'Ready', type: 'string', jsonPath: ready('status') },
  Reason: { name: 'Reason', type: 'string', jsonPath: ready('reason') },
  Message: { name: 'Message', type: 'string', jsonPath: ready('message'), priority: 1 },
};

const AGE: Column = { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' };

/** Undefined for someone else's kind. Throws, naming the field, if Kubernetes would refuse the CRD. */
export function definitionOf(kind: Kind): Definition | undefined {
  const options = declarationOf(kind);
  if (!options) return undefined;
  const older = olderVersionsOf(kind).map((each) => ({
    ...each,
    definition: definitionOf(each.kind) as Definition,
  }));
  const definition = {
    ...options,
    plural: kind.plural,
    scope: kind.scope,
    schema: rootSchemaOf(options),
    older,
  };
  const problem =
    problemWithNames(definition) ?? problemWithSchema(definition.schema) ?? problemWithPaths(definition);
  if (problem) throw new Error(`The kind ${kind.kind} cannot be a CRD. ${problem}`);
  return definition;
}

export function crdSpecOf(definition: Definition): Record<string, unknown> {
  const { group, kind, plural, shortNames, scope, older } = definition;
  const names = { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase() };
  return {
    group,
    scope,
    names: { ...names, shortNames: shortNames?.length ? shortNames : undefined },
    versions: [
      { ...versionOf(definition), served: true, storage: true },
      ...older.map(({ definition: its, served, deprecated }) => ({
        ...versionOf(its),
        served,
        storage: false,
        deprecated: deprecated ? true : undefined,
        deprecationWarning: typeof deprecated === 'string' ? deprecated : undefined,
      })),
    ],
  };
}

function versionOf(definition: Definition): object {
  const { version, scale, schema } = definition;
  return {
    name: version,
    subresources: { status: {}, scale },
    additionalPrinterColumns: [...columnsOf(definition), AGE],
    schema: { openAPIV3Schema: schema },
  };
}

function columnsOf({ columns = ['Ready', 'Reason', 'Message'] }: Definition): Column[] {
  return columns.map((column) => (typeof column === 'string' ? READY_COLUMNS[column] : column));
}

function problemWithNames({ group, version, kind, plural, shortNames = [] }: Definition): string | undefined {
  if (!group.includes('.') || !isObjectName(`x.${group}`) || /(^|\.)(k8s|kubernetes)\.io$/.test(group)) {
    return `group: "${group}" is not a domain of your own. Use one such as example.com.`;
  }
  const labels = [
    ['version', version],
    ['kind', `${kind.toLowerCase()}list`],
    ['plural', plural],
    ...shortNames.map((name) => ['shortNames', name] as const),
  ] as const;
  const [option] = labels.find(([, name]) => !isNamespaceName(name) || !/^[a-z]/.test(name)) ?? [];
  const letters = option === 'kind' ? '59 letters' : '63 lowercase letters';
  return option && `${option}: Use at most ${letters} and digits, starting with a letter.`;
}

function problemWithPaths(definition: Definition): string | undefined {
  const column = columnsOf(definition).find(({ name, jsonPath }) => !name || !jsonPath.startsWith('.'));
  if (column) return `columns: "${column.name}" needs a name, and a jsonPath that starts with a dot.`;
  // The server accepts a path to nowhere, and then fails every `kubectl scale`.
  const fields = fieldsOf(definition.schema);
  for (const [option, path] of Object.entries(definition.scale ?? {})) {
    const type = option === 'labelSelectorPath' ? 'string' : 'integer';
    if (path && !fields.some((field) => `.${field.path}` === path && field.schema.type === type)) {
      return `scale.${option}: The schema has no ${type} at ${path}.`;
    }
  }
  return undefined;
}
