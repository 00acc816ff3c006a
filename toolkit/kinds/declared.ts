// A kind's own declaration, where no API server applies its CRD to an object.
import * as v from 'valibot';
import { type AnyKindOptions, declarationOf } from './define-kind.js';
import { type Step, pathText } from './differences.js';
import type { Fields } from './json.js';
import type { Kind } from './kind.js';
import { emptied, filled, undeclaredFieldsIn } from './shape.js';

/** A plain copy, as JSON would carry it, with the defaults that the kind's CRD has. */
export function withDefaults<T extends object>(kind: Kind, object: T): T {
  const declared = declarationOf(kind);
  const { status } = object as { status?: object };
  const defaulted = declared && {
    ...(filled(withSpec(declared, object), schemaOf(declared), true) as object),
    status: { observedGeneration: -1, ...(filled(status ?? {}, declared.status, true) as object) },
  };
  return JSON.parse(JSON.stringify(defaulted ?? object)) as T;
}

/** A copy without the fields that have their default. */
export function withoutDefaults<T extends object>(kind: Kind, object: T): T {
  const declared = declarationOf(kind);
  return declared ? (emptied(object, schemaOf(declared)) as T) : object;
}

/** A copy without the fields that the API server would drop. */
export function withoutUndeclared<T extends object>(kind: Kind, object: T): T {
  const copy = JSON.parse(JSON.stringify(object)) as T;
  for (const path of [...undeclaredIn(kind, copy)]) {
    const parent = path
      .slice(0, -1)
      .reduce<unknown>((inner, step) => (inner as Fields)[step as string], copy);
    Reflect.deleteProperty(parent as object, path.at(-1) as string);
  }
  return copy;
}

/** The paths of the fields that the API server would drop. */
export function undeclaredIn(kind: Kind, object: object): Step[][] {
  const declared = declarationOf(kind);
  if (!declared) return [];
  const status = undeclaredFieldsIn((object as Fields).status, declared.status ?? v.object({}), ['status']);
  return [...undeclaredFieldsIn(object, schemaOf(declared)), ...status].filter(
    (path) => !STANDARD.test(pathText(path)),
  );
}

const STANDARD = /^(apiVersion|kind|metadata|status|status\.(conditions|observedGeneration))$/;

/**
 * Why the kind's schema refuses this object, if it does. It runs no CEL rule, and does not look at the status.
 *
 * @param options - with `typesOnly`, a limit, a missing field or an unknown one is no problem
 */
export function problemWithObject(
  kind: Kind,
  object: object,
  { typesOnly = false } = {},
): string | undefined {
  const declared = declarationOf(kind);
  if (!declared) return undefined;
  const standard = { apiVersion: undefined, kind: undefined, metadata: undefined, status: undefined };
  const content = Object.entries({ ...withSpec(declared, object), ...standard });
  const given = Object.fromEntries(content.filter(([, value]) => value !== undefined));
  const [unknown] = undeclaredFieldsIn(given, schemaOf(declared));
  if (unknown && !typesOnly) return `A ${kind.kind} has no field ${pathText(unknown)}.`;
  const { issues = [] } = v.safeParse(schemaOf(declared), given);
  const issue = issues.find(
    ({ kind: of, input, expected }) =>
      !typesOnly || (of === 'schema' && input !== undefined && expected !== 'never'),
  );
  return issue && `${v.getDotPath(issue)} of the ${kind.kind} is not valid. ${issue.message}.`;
}

export const schemaOf = (declared: AnyKindOptions): v.GenericSchema =>
  'fields' in declared ? declared.fields : v.object({ spec: declared.spec });

const withSpec = (declared: AnyKindOptions, object: object): object =>
  'spec' in declared ? { ...object, spec: (object as Fields).spec ?? {} } : object;
