// Compares a released CRD with its successor.
import { isDeepStrictEqual } from 'node:util';
import type { OpenApi } from '../../../toolkit/install/crd/open-api.js';
import { type Break, breaksBetween } from './schemas.js';

interface Version {
  readonly name: string;
  readonly served?: boolean;
  readonly storage?: boolean;
  readonly deprecated?: boolean;
  readonly subresources?: Readonly<Record<string, unknown>>;
  readonly schema?: { readonly openAPIV3Schema?: OpenApi };
}

export interface Crd {
  readonly metadata: { readonly name: string };
  readonly spec: {
    readonly scope: string;
    readonly names: { readonly kind: string; readonly shortNames?: readonly string[] };
    readonly versions: readonly Version[];
    readonly conversion?: { readonly strategy?: string };
  };
}

/** `where` is what `--allow` takes, such as `Database`, `Database/v1` or `Database/v1/spec.server`. */
export type Finding = Omit<Break, 'field'> & { readonly where: string };

export function findingsOn({ metadata, spec: before }: Crd, current: Crd | undefined): Finding[] {
  const { kind } = before.names;
  const about = (where: string, problem: string, wayOut: string): Finding => ({ where, problem, wayOut });
  if (!current)
    return [
      about(
        kind,
        `has no CRD ${metadata.name} any more`,
        'Keep the kind, with its group and its plural, while objects of it exist.',
      ),
    ];
  const after = current.spec;
  const anotherKind = 'Undo that, since Kubernetes cannot change it, and declare another kind.';
  const lostNames = before.names.shortNames?.filter((name) => !after.names.shortNames?.includes(name)) ?? [];
  return [
    after.scope !== before.scope &&
      about(kind, `had the scope ${before.scope}, and now has ${after.scope}`, anotherKind),
    after.names.kind !== kind && about(kind, `is now named ${after.names.kind}`, anotherKind),
    lostNames.length > 0 &&
      about(kind, `has lost the short name ${lostNames.join(', ')}`, 'Keep it for the scripts that use it.'),
    ...before.versions.flatMap((version) =>
      breaksOf(version, after).map(({ field, ...rest }) => ({
        where: [kind, version.name, field].filter(Boolean).join('/'),
        ...rest,
      })),
    ),
  ].filter((finding) => finding !== false);
}

function breaksOf(before: Version, { versions, conversion }: Crd['spec']): Break[] {
  const whole = (problem: string, wayOut: string): Break => ({ field: '', problem, wayOut });
  const after = versions.find(({ name }) => name === before.name);
  if (!after) {
    const wayOut = 'List it with withOlderVersion. It can go after a release that has it with served: false.';
    return before.served || before.storage
      ? [whole('is gone, though objects may be stored in it or clients use it', wayOut)]
      : [];
  }
  const [from = {}, to = {}] = [before, after].map(({ schema }) => schema?.openAPIV3Schema);
  const storage = versions.find((each) => each.storage);
  const lost = Object.entries(before.subresources ?? {}).filter(
    ([name, value]) => value && !isDeepStrictEqual(value, after.subresources?.[name]),
  );
  // With no webhook, an object is just relabelled with the version that it is stored in.
  const isRelabelled = conversion?.strategy !== 'Webhook' && storage !== after;
  return [
    ...(before.served && !after.served && !before.deprecated
      ? [
          whole(
            'is no longer served, and its clients have had no warning',
            'Release it with deprecated: true first.',
          ),
        ]
      : []),
    ...lost.map(([name]) =>
      whole(`has another ${name} subresource, or none`, 'Keep it for the tools that use it.'),
    ),
    ...breaksBetween(from, isRelabelled ? (storage?.schema?.openAPIV3Schema ?? to) : to),
  ];
}
