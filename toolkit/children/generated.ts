// Generated values live in child Secrets. Once stored, one stays until its Secret goes or is given another on purpose.
import { WriteRejected, invalidChild } from '../define/errors.js';
import type { KubeObject, ObjectName } from '../kinds/resource.js';
import { type Child, at } from './child.js';
import type { Marks } from './marks.js';

/** Keys with their values in base64. */
export type Data = Readonly<Record<string, string>>;

/** The generated values that a Secret holds. */
export interface Stored {
  readonly data: Data;
  /** By key, the revision that a value was made for, encoded as in a URL. */
  readonly revisions: Readonly<Record<string, string | undefined>>;
}

export const NOTHING: Stored = { data: {}, revisions: {} };

const STAND_IN_SUFFIX = '.held';
const PREVIOUS_SUFFIX = '.previous';

/** Where a replaced value is kept. In the same Secret, one write stores both it and the new one. */
export const previousKeyOf = (key: string): string => key + PREVIOUS_SUFFIX;

export const isPreviousKey = (key: string): boolean => key.endsWith(PREVIOUS_SUFFIX);

export const dataOf = (secret: unknown): Data => at<Data>(secret, ['data']) ?? {};

export const decoded = (base64: string): string => Buffer.from(base64, 'base64').toString();

/** A stand-in is a second Secret, which holds the values for as long as their own cannot. */
export function standInFor({ namespace, name }: ObjectName, owner: KubeObject): ObjectName {
  const stem = name.slice(0, 230).replace(/[-.]+$/, '');
  return { namespace, name: `${stem}-${owner.metadata.uid.slice(0, 8)}${STAND_IN_SUFFIX}` };
}

export const isStandIn = ({ metadata }: KubeObject): boolean => metadata.name.endsWith(STAND_IN_SUFFIX);

/** The keys that the Secret lists as generated, with their revisions. */
export function revisionsIn(secret: KubeObject | undefined, marks: Marks): Stored['revisions'] {
  const entries = secret?.metadata.annotations?.[marks.generatedAnnotation]?.split(',') ?? [];
  return Object.fromEntries(entries.map((entry) => entry.split('=') as [string, string | undefined]));
}

/** @param alsoKeys generated keys that the Secret may not list, as one from format 2 does not */
export function generatedIn(
  secret: KubeObject | undefined,
  marks: Marks,
  alsoKeys: readonly string[] = [],
): Stored {
  const revisions = revisionsIn(secret, marks);
  const isGenerated = (key: string): boolean => Object.hasOwn(revisions, key) || alsoKeys.includes(key);
  const entries = Object.entries(dataOf(secret)).filter(([key, value]) => value && isGenerated(key));
  return { data: Object.fromEntries(entries), revisions };
}

export const merged = (a: Stored, b: Stored): Stored => ({
  data: { ...a.data, ...b.data },
  revisions: { ...a.revisions, ...b.revisions },
});

/** An empty value counts as removed. */
export function annotationFor({ data, revisions }: Stored, marks: Marks): Record<string, string> {
  const keys = Object.keys(data).filter((key) => data[key]);
  const entries = keys.sort().map((key) => (revisions[key] === undefined ? key : `${key}=${revisions[key]}`));
  return { [marks.generatedAnnotation]: entries.join() };
}

/** The Secret with the stored values in it, whether or not its manifest has them. */
export function withGenerated(secret: Child, generated: Stored, marks: Marks): Child {
  if (Object.keys(generated.data).length === 0) return secret;
  const data = { ...dataOf(secret.content) };
  for (const [key, stored] of Object.entries(generated.data)) {
    const [given, text] = [data[key], decoded(stored)];
    // Bytes that are not UTF-8 do not survive being text, so the same text means the stored bytes.
    if (!given || decoded(given) === text) data[key] = stored;
    else if (given === text || (decoded(given).includes(text) && text.length >= MIN_DERIVED_LENGTH)) {
      throw invalidChild(
        `The Secret ${secret.name.name} would get a changed form of its generated value under the key ${key}, and so another in every pass. Put the value under stringData as it is, and what you make of it under another key.`,
      );
    } else if (given === generated.data[previousKeyOf(key)]) {
      throw invalidChild(
        `The Secret ${secret.name.name} would lose its new value under the key ${key} to the previous one. Put the value that is in use under another key.`,
      );
    }
  }
  const annotations = { ...secret.annotations, ...annotationFor(generated, marks) };
  return { ...secret, annotations, content: { ...secret.content, data } };
}

/** Another value can contain a shorter one by chance. */
const MIN_DERIVED_LENGTH = 6;

/** `generated` creates a Secret before its type is known, and a type cannot change. */
export function needsRetyping(secret: Child, live: KubeObject, marks: Marks): boolean {
  const typeOf = (object: unknown): string => at<string>(object, ['type']) || 'Opaque';
  return (
    typeOf(live) !== typeOf(secret.content) && secret.annotations?.[marks.generatedAnnotation] !== undefined
  );
}

/** Throws if a value would go with the Secret when it is made again for its new type. */
export function checkRetyping(secret: Child, live: KubeObject, marks: Marks): void {
  if (secret.options.replace || !needsRetyping(secret, live, marks)) return;
  const unlisted = Object.keys(dataOf(live)).filter((key) => !Object.hasOwn(dataOf(secret.content), key));
  if (unlisted.length === 0) return;
  throw new WriteRejected(
    `The Secret ${secret.name.name} has to be made again for its new type, which would lose its key ${unlisted.join(', ')}`,
  );
}
