// Steps that the explorer adds to a scenario on request. Each variation is judged as an undisturbed run is.
import { hasCode } from '../../client/errors.js';
import { type Kind, groupOf, idOf } from '../../kinds/kind.js';
import type { Admin, Stored } from '../admin.js';
import type { TestNamespace } from '../test-namespace.js';
import { type Schema, boundariesOf } from './boundaries.js';
import { type Reference, checkpointOf } from './reference.js';
import type { Root } from './run.js';
import type { Scenario } from './scenario.js';

export interface Variation {
  readonly name: string;
  readonly steps: Scenario['steps'];
  /** The steps that hold invented values, and may therefore end in an error. */
  readonly unjudged?: readonly string[];
  /** Whether its last step undoes the others, so that all has to be as it was. */
  readonly isUndone?: boolean;
}

interface Crd {
  readonly spec: {
    readonly versions: readonly {
      readonly name: string;
      readonly schema: { readonly openAPIV3Schema: Schema };
    }[];
  };
}

/** What the API server allows in any name, and in one that also names a Namespace or fits in a label. */
const NAME_LENGTHS = [253, 63];

export async function variationsOf(
  admin: Admin,
  reference: Reference,
  scenario: Scenario,
): Promise<Variation[]> {
  const { boundaries, secondOwner, steps } = scenario;
  const objects = checkpointOf(reference, Object.keys(steps).at(-1) ?? '')?.reconciled ?? [];
  const variations: Variation[] = [];
  const seen = new Set<string>();
  for (const root of reference.roots) {
    const object = objects.find(
      (each) => idOf(each) === idOf(root.kind) && each.metadata.name === root.metadata.name,
    );
    if (!object || seen.has(idOf(object))) continue;
    seen.add(idOf(object));
    const subject = new Subject(root, reference.namespace);
    if (secondOwner) variations.push(subject.secondOwner());
    if (boundaries)
      variations.push(subject.longestName(), ...subject.edits(await specSchemaOf(admin, root.kind), object));
  }
  return variations;
}

/** A built-in kind has no CRD, and so no boundaries but its name. */
async function specSchemaOf(admin: Admin, kind: Kind): Promise<Schema> {
  const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${kind.plural}.${groupOf(kind)}`;
  const { spec } = (await admin.attempt<Crd>('GET', path)) ?? {};
  const version = spec?.versions.find(({ name }) => kind.apiVersion.endsWith(`/${name}`));
  return version?.schema.openAPIV3Schema.properties?.spec ?? {};
}

/** One of the scenario's objects, as it can be found in any run. */
class Subject {
  constructor(
    private readonly root: Root,
    private readonly referenceNamespace: string,
  ) {}

  secondOwner(): Variation {
    const { kind } = this.root;
    const name = `a second ${kind.kind}`;
    const second = (run: TestNamespace): { name: string; namespace?: string } => {
      const first = this.nameIn(run);
      return { ...first, name: `${first.name}-2` };
    };
    return {
      name,
      steps: {
        [name]: (run) => this.copy(run, second(run).name),
        [`${name} deleted`]: (run) => run.delete(kind, second(run)),
      },
      isUndone: true,
    };
  }

  longestName(): Variation {
    const name = `the longest ${this.root.kind.kind} name`;
    const create = async (run: TestNamespace): Promise<void> => {
      const padded = (length: number): string => `${this.nameIn(run).name}-`.padEnd(length, 'x');
      for (const length of NAME_LENGTHS) if (await isAccepted(this.copy(run, padded(length)))) return;
    };
    return { name, steps: { [name]: create } };
  }

  edits(schema: Schema, object: Stored): Variation[] {
    const { kind } = this.root;
    return boundariesOf(schema, { ...(object.spec as object) }, ['spec']).map(({ name: edit, patches }) => {
      const name = `${kind.kind} ${edit}`;
      const steps = patches.map((patch, index) => {
        const step = index < patches.length - 1 ? `${name}, part ${index + 1}` : name;
        return [step, (run: TestNamespace) => isAccepted(run.patch(kind, this.nameIn(run), patch))] as const;
      });
      return { name, steps: Object.fromEntries(steps), unjudged: steps.slice(0, -1).map(([step]) => step) };
    });
  }

  private nameIn(run: TestNamespace): { name: string; namespace?: string } {
    const { name, namespace } = this.root.metadata;
    const moved = (text: string): string => text.replaceAll(this.referenceNamespace, run.namespace);
    return { name: moved(name), namespace: namespace && moved(namespace) };
  }

  private async copy(run: TestNamespace, name: string): Promise<void> {
    const { kind, metadata } = this.root;
    const first = await run.get(kind, this.nameIn(run));
    const copy = { ...first, metadata: { ...metadata, ...this.nameIn(run), name }, status: undefined };
    await run.create(kind, copy as Pick<Root, 'metadata'>);
  }
}

/** What the API server refuses as invalid can never reach the controller, which is as good as handling it. */
function isAccepted(write: Promise<unknown>): Promise<boolean> {
  return write.then(
    () => true,
    (error: unknown) => {
      if (hasCode(error, 422)) return false;
      throw error;
    },
  );
}
