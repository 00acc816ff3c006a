// Declares that a kind has had another version, and how objects get from each to the other.
import { declarationOf, defineKind } from '../kinds/define-kind.js';
import type { Part } from '../kinds/json.js';
import { type Kind, type ObjectOf, groupOf } from '../kinds/kind.js';
import { type OlderVersion, inAllVersions, olderVersionsOf, versionOf } from '../kinds/versions.js';
import type { StatusOf } from './context.js';
import type { Extensions } from './extensions.js';

/** What a conversion returns: the `spec`, or a kind's `fields`, and the status if its fields differ too. */
export type Converted<K extends Kind> = NonNullable<K['content']> & { readonly status?: Part<StatusOf<K>> };

interface Serving {
  /**
   * Whether its clients get a warning. Text replaces Kubernetes' own.
   *
   * @default false
   */
  readonly deprecated?: boolean | string;
  /**
   * Whether clients can still use it. Objects that are stored in it are read either way.
   *
   * @default true
   */
  readonly served?: boolean;
}

/** An older version with another schema. */
export interface ConvertedVersion<
  K extends Kind,
  Old extends Kind,
  Up = Converted<K>,
  Down = Converted<Old>,
> extends Serving {
  /** Its declaration, with the same group, kind and scope. */
  readonly kind: Old;
  /** To the current version. It must not throw for any valid object, and must give the same result each time. */
  up(older: ObjectOf<Old>): Up;
  /** The other way. What the older version cannot hold is kept in an annotation, so just leave that out. */
  down(current: ObjectOf<K>): Down;
}

/** An older version with the current schema. It needs no webhook. */
export interface RenamedVersion extends Serving {
  readonly version: string;
}

/**
 * The kind, with one more version that its CRD lists. Controllers see only the current one, and the operator moves
 * stored objects to that. Call it again on the result for each further version.
 */
export function withOlderVersion<
  K extends Kind,
  Old extends Kind,
  const Up extends Converted<K>,
  const Down extends Converted<Old>,
>(kind: K, older: ConvertedVersion<K, Old, Up, Down> | RenamedVersion): K {
  const options = declarationOf(kind);
  if (!options)
    throw new Error(`${kind.kind} is not from defineKind, so its versions are not yours to declare.`);
  const { deprecated = false, served = true } = older;
  const added = {
    ...older,
    kind: 'version' in older ? defineKind({ ...options, version: older.version } as never) : older.kind,
    deprecated,
    served,
  } as OlderVersion;
  const problem = problemWith(kind, added, 'version' in older);
  if (problem) throw new Error(`The version ${versionOf(added.kind)} of ${kind.kind} ${problem}`);
  const extensions: Extensions = {
    webhooks: () => import('../webhooks/extension.js'),
    migration: () => import('../versions/migration.js'),
  };
  return { ...kind, olderVersions: [...olderVersionsOf(kind), added], extensions };
}

function problemWith(
  current: Kind,
  { kind, up, down, deprecated }: OlderVersion,
  isRenamed: boolean,
): string | undefined {
  const identityOf = (each: Kind): string => [groupOf(each), each.kind, each.plural, each.scope].join();
  if (!declarationOf(kind) || identityOf(kind) !== identityOf(current))
    return 'is another kind. Declare it with defineKind, with the same group, kind, plural and scope.';
  if (inAllVersions(current).some(({ apiVersion }) => apiVersion === kind.apiVersion))
    return 'is declared twice. Give each version its own name.';
  if (olderVersionsOf(kind).length > 0)
    return 'has older versions of its own. Add each to the current version, with a conversion to that.';
  if (isRenamed ? (up ?? down) : !(up && down))
    return 'needs either a kind with both up and down, or a version with neither.';
  return typeof deprecated === 'string' && !/^\P{C}{1,256}$/u.test(deprecated)
    ? 'has a warning that Kubernetes would refuse. Use one line of at most 256 characters.'
    : undefined;
}
