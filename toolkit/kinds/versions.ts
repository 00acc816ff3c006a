// The older versions of a kind, as the rest of the toolkit sees them.
import type { Fields } from './json.js';
import type { Kind } from './kind.js';

export interface OlderVersion {
  readonly kind: Kind;
  readonly served: boolean;
  /** True, or the warning for its clients. */
  readonly deprecated: boolean | string;
  /** Both are absent for a version that differs only in name. */
  readonly up?: (object: Fields) => unknown;
  readonly down?: (object: Fields) => unknown;
}

export function olderVersionsOf(kind: Kind): readonly OlderVersion[] {
  return (kind as Kind & { olderVersions?: readonly OlderVersion[] }).olderVersions ?? [];
}

/** The kind in each of its versions, the current one first. */
export const inAllVersions = (kind: Kind): Kind[] => [
  kind,
  ...olderVersionsOf(kind).map((older) => older.kind),
];

export const needsConversion = (kind: Kind): boolean => olderVersionsOf(kind).some(({ up }) => up);

export const versionOf = ({ apiVersion }: { apiVersion: string }): string => apiVersion.replace(/.*\//, '');
