// What a controller can ask for one child, beyond its manifest.
import type { Construct } from 'constructs';
import type { Kind, ManifestOf } from '../kinds/kind.js';

/** The options of `ctx.child`. Each is off by default. */
export interface ChildOptions {
  /**
   * It is written only while these other children are ready. Until then it stays as it is, and nothing is pruned.
   * A falsy entry is skipped. A list in which any child has this option is applied with `parallel`.
   */
  readonly after?: readonly (ManifestOf<Kind> | Construct | false | undefined)[];
  /**
   * Its pods roll when the data that they use from a ConfigMap or a Secret changes. One that is not a child has
   * to be of a kind under `reads`.
   */
  readonly rollOnChange?: boolean;
  /**
   * It is deleted and made again when a field changes that the API server does not let change. A StatefulSet
   * keeps its claims. A claim, a volume, a Namespace and a CRD are never replaced.
   */
  readonly replace?: boolean;
  /** It gets no owner reference, so it outlives its owner and is never pruned. The next owner to list it gets it. */
  readonly retain?: boolean;
  /** An existing object of that name becomes this child, unless it has another owner. It then goes as any child does. */
  readonly adopt?: boolean;
}
