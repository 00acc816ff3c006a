// Tries a kind's conversions on many objects that are generated from its schemas.
import fc from 'fast-check';
import { breaksItsRules } from '../install/crd/defaults.js';
import type { OpenApi } from '../install/crd/open-api.js';
import { rootSchemaOf } from '../install/crd/root-schema.js';
import { problemWithObject, undeclaredIn, withDefaults } from '../kinds/declared.js';
import { type AnyKindOptions, declarationOf } from '../kinds/define-kind.js';
import { differencesOf, pathText } from '../kinds/differences.js';
import { isMap } from '../kinds/json.js';
import type { Kind } from '../kinds/kind.js';
import { olderVersionsOf, versionOf } from '../kinds/versions.js';
import { messageOf } from '../telemetry/loggable.js';
import { type Hop, type Versioned, called, contentOf, convert, hopsOf, stored } from '../versions/convert.js';
import { arbitraryOf } from './arbitrary.js';

/** What `checkConversions` takes. */
export interface ConversionOptions {
  /**
   * The fields that one version has and another cannot hold, such as `spec.passwordRevision` or `spec.users[].role`.
   * The toolkit keeps them in annotations. Any other field has to survive the functions by themselves.
   *
   * @default - none
   */
  readonly kept?: readonly string[];
  /** @default 1 */
  readonly seed?: number;
  /**
   * How many objects to try in each direction.
   *
   * @default 200
   */
  readonly objects?: number;
}

/**
 * Converts generated objects of each version to the other and back. Throws, with the smallest such object, if a
 * function throws, if its result does not fit the schema, or if a field comes back changed. It needs no cluster.
 */
export function checkConversions(
  kind: Kind,
  { kept = [], seed = 1, objects = 200 }: ConversionOptions = {},
): void {
  const older = olderVersionsOf(kind);
  if (older.length === 0)
    throw new Error(`${kind.kind} has no older version. Pass what withOlderVersion has returned.`);
  for (const hop of older.filter(({ up }) => up).flatMap((each) => Object.values(hopsOf(kind, each)))) {
    const schema = rootSchemaOf(declarationOf(hop.from) as AnyKindOptions);
    const property = fc.property(objectsOf(hop.from, schema), (object) => {
      fc.pre(!problemWithObject(hop.from, object) && !breaksAnyRule(schema, object));
      const problem = problemOnRoundTrip(kind, hop, object, kept);
      if (problem) throw new Error(problem);
    });
    const { failed, counterexample, errorInstance } = fc.check(property, { seed, numRuns: objects });
    if (!failed) continue;
    const what = `${kind.kind} of ${versionOf(hop.from)}`;
    if (!counterexample)
      throw new Error(
        `Too few generated objects are a valid ${what}. Test its conversion with objects of your own.`,
      );
    throw new Error(
      `${messageOf(errorInstance)}\nThe ${what}, with the seed ${seed}: ${JSON.stringify(contentOf(counterexample[0]))}`,
    );
  }
}

function objectsOf(kind: Kind, { properties = {}, ...root }: OpenApi): fc.Arbitrary<Versioned> {
  const without = (fields: Record<string, OpenApi> = {}, names: string[]): Record<string, OpenApi> =>
    Object.fromEntries(Object.entries(fields).filter(([name]) => !names.includes(name)));
  const status = {
    type: 'object',
    properties: without(properties.status?.properties, ['conditions', 'observedGeneration']),
  };
  const content = arbitraryOf({
    ...root,
    properties: { ...without(properties, ['apiVersion', 'kind', 'metadata']), status },
  });
  const standard = {
    apiVersion: kind.apiVersion,
    kind: kind.kind,
    metadata: { name: 'sample', namespace: kind.scope === 'Cluster' ? '' : 'default' },
  };
  return content.map(
    (fields) => withDefaults(kind, { ...standard, ...(fields as object) }) as unknown as Versioned,
  );
}

function breaksAnyRule(schema: OpenApi, value: unknown): boolean {
  if (breaksItsRules(schema, value)) return true;
  if (Array.isArray(value)) return value.some((item) => breaksAnyRule(schema.items ?? {}, item));
  return (
    isMap(value) &&
    Object.entries(value).some(([name, inner]) =>
      breaksAnyRule(schema.properties?.[name] ?? schema.additionalProperties ?? {}, inner),
    )
  );
}

function problemOnRoundTrip(
  kind: Kind,
  { from, to, forth, back }: Hop,
  object: Versioned,
  kept: readonly string[],
): string | undefined {
  const [here, there] = [versionOf(from), versionOf(to)];
  let result: Versioned;
  try {
    result = called(to, forth, object);
    if (JSON.stringify(result) !== JSON.stringify(called(to, forth, object)))
      return `The conversion to ${there} gives another result each time.`;
  } catch (error) {
    return `The conversion to ${there} throws: ${messageOf(error)}`;
  }
  // A status that is passed on as it is may have fields that the other version lacks.
  const unknown = undeclaredIn(to, result).find(([field]) => field !== 'status');
  const invalid = unknown ? `It has no field ${pathText(unknown)}.` : problemWithObject(to, result);
  if (invalid) return `The conversion to ${there} gives what that version refuses. ${invalid}`;

  const lostIn = (returned: Versioned): string[] =>
    [...differencesOf(contentOf(object), contentOf(returned))].map(({ path }) =>
      pathText(path.map((step) => (typeof step === 'string' ? step : 0))).replaceAll('[0]', '[]'),
    );
  const isKept = (path: string): boolean =>
    kept.some((each) => path === each || path.startsWith(`${each}.`) || path.startsWith(`${each}[`));
  const lost = lostIn(stored(from, back, stored(to, forth, object))).find((path) => !isKept(path));
  if (lost)
    return `${lost} changes on the way from ${here} to ${there} and back. Correct up or down. If ${there} cannot hold it, list it under "kept".`;
  const [gone] = lostIn(convert(kind, convert(kind, object, to.apiVersion), from.apiVersion));
  return (
    gone && `${gone} does not survive the way from ${here} to ${there} and back, even in the annotations.`
  );
}
