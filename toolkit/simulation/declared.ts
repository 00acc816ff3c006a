// A kind's own declaration, in the place of a CRD that no API server has.
import * as v from 'valibot';
import { type AnyKindOptions, declarationOf } from '../kinds/define-kind.js';
import { pathText } from '../kinds/differences.js';
import type { Fields } from '../kinds/json.js';
import type { Kind } from '../kinds/kind.js';
import { filled, undeclaredFieldsIn } from '../kinds/shape.js';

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

/** Why the kind's schema refuses this object, if it does. It runs no CEL rule. */
export function problemWithObject(kind: Kind, object: object): string | undefined {
  const declared = declarationOf(kind);
  if (!declared) return undefined;
  const standard = { apiVersion: undefined, kind: undefined, metadata: undefined, status: undefined };
  const content = Object.entries({ ...withSpec(declared, object), ...standard });
  const given = Object.fromEntries(content.filter(([, value]) => value !== undefined));
  const [unknown] = undeclaredFieldsIn(given, schemaOf(declared));
  if (unknown) return `A ${kind.kind} has no field ${pathText(unknown)}.`;
  const [issue] = v.safeParse(schemaOf(declared), given).issues ?? [];
  return issue && `${v.getDotPath(issue)} of the ${kind.kind} is not valid. ${issue.message}.`;
}

const schemaOf = (declared: AnyKindOptions): v.GenericSchema =>
  'fields' in declared ? declared.fields : v.object({ spec: declared.spec });

const withSpec = (declared: AnyKindOptions, object: object): object =>
  'spec' in declared ? { ...object, spec: (object as Fields).spec ?? {} } : object;
