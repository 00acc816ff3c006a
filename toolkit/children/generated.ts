// Generated values live in child Secrets. Once stored, one stays until its Secret goes or is given another on purpose.
import { invalidChild } from '../define/errors.js';
import type { KubeObject, ObjectName } from '../kinds/resource.js';
import { type Child, at } from './child.js';
import type { Marks } from './marks.js';

/** Keys with their values in base64. */
export type Data = Readonly<Record<string, string>>;

const STAND_IN_SUFFIX = '.held';

export const dataOf = (secret: unknown): Data => at<Data>(secret, ['data']) ?? {};

export const decoded = (base64: string): string => Buffer.from(base64, 'base64').toString();

/** A stand-in is a second Secret, which holds the values for as long as their own cannot. */
export function standInFor({ namespace, name }: ObjectName, owner: KubeObject): ObjectName {
  const stem = name.slice(0, 230).replace(/[-.]+$/, '');
  return { namespace, name: `${stem}-${owner.metadata.uid.slice(0, 8)}${STAND_IN_SUFFIX}` };
}

export const isStandIn = ({ metadata }: KubeObject): boolean => metadata.name.endsWith(STAND_IN_SUFFIX);

/** @param alsoKeys generated keys that the Secret may not list, as one from format 2 does not */
export function generatedIn(
  secret: KubeObject | undefined,
  marks: Marks,
  alsoKeys: Iterable<string> = [],
): Data {
  const keys = [
    ...(secret?.metadata.annotations?.[marks.generatedAnnotation]?.split(',') ?? []),
    ...alsoKeys,
  ];
  return Object.fromEntries(
    Object.entries(dataOf(secret)).filter(([key, value]) => value && keys.includes(key)),
  );
}

export function annotationFor(generated: Data, marks: Marks): Record<string, string> {
  return { [marks.generatedAnnotation]: Object.keys(generated).sort().join() };
}

/** The Secret with the stored values in it, whether or not its manifest has them. */
export function withGenerated(secret: Child, generated: Data, marks: Marks): Child {
  if (Object.keys(generated).length === 0) return secret;
  const data = { ...dataOf(secret.content) };
  for (const [key, stored] of Object.entries(generated)) {
    const [given, text] = [data[key], decoded(stored)];
    // Bytes that are not UTF-8 do not survive being text, so the same text means the stored bytes.
    if (!given || decoded(given) === text) data[key] = stored;
    else if (given === text || (decoded(given).includes(text) && text.length >= MIN_DERIVED_LENGTH)) {
      throw invalidChild(
        `The Secret ${secret.name.name} would get a changed form of its generated value under the key ${key}, and so another in every pass. Put the value under stringData as it is, and what you make of it under another key.`,
      );
    }
  }
  const annotations = { ...secret.annotations, ...annotationFor(generated, marks) };
  return { ...secret, annotations, content: { ...secret.content, data } };
}

/** Another value can contain a shorter one by chance. */
const MIN_DERIVED_LENGTH = 6;

/** `generated` creates a Secret before its type is known, and a type cannot change. No value may go with it. */
export function needsRetyping(secret: Child, live: KubeObject, marks: Marks): boolean {
  const typeOf = (object: unknown): string => at<string>(object, ['type']) || 'Opaque';
  return (
    typeOf(live) !== typeOf(secret.content) &&
    secret.annotations?.[marks.generatedAnnotation] !== undefined &&
    Object.keys(dataOf(live)).every((key) => Object.hasOwn(dataOf(secret.content), key))
  );
}
