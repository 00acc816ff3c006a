import { Chart } from 'cdk8s';
import type { Construct } from 'constructs';
import type { Companion } from './companions.js';
import { operator } from '../operator/operator.js';
import { checkAtLeast, checkChoice, checkImage } from '../toolkit/install/checks.js';
import { optionalNamesOf } from '../toolkit/define/operator.js';
import { OperatorInstall } from '../toolkit/install/operator-install.js';
import type { InstallOptions } from '../toolkit/install/props.js';

/** What `npm run image` builds. No registry has it until you push it. */
export const DEFAULT_IMAGE = `${operator.name}:${operator.version}`;

const DEFAULT_NAMESPACE = 'tictactoe';
export const MIN_MEMORY_LIMIT_MIB = 128;

/** What `Operator` takes: the settings of every install, and the companions. */
export interface OperatorProps extends InstallOptions {
  /**
   * The companion controllers to run. Each adds the right to create its workloads.
   *
   * @default - none
   */
  readonly companions?: readonly Companion[];

  /**
   * Replaces the image that a companion runs, for a mirror or a newer release.
   *
   * @default - the images pinned in the operator
   */
  readonly companionImages?: Readonly<Partial<Record<Companion, string>>>;

  /** The settings of a controller that you have added to this operator. */
  readonly settings?: Readonly<Record<string, unknown>>;

  /**
   * The container's memory limit, which bounds how many games one operator can hold. `resources.limits.memory`
   * takes precedence.
   *
   * @default 256
   */
  readonly memoryLimitMiB?: number;
}

/** Everything that runs the game's operator, except the CRDs. */
export class Operator extends OperatorInstall {
  constructor(scope: Construct, id: string, props: OperatorProps = {}) {
    const { memoryLimitMiB, resources } = props;
    const images = Object.entries(props.companionImages ?? {}).filter(([, image]) => image !== undefined);
    // The install would refuse these too, but not in the words of these props.
    const place = { node: { path: `${scope.node.path}/${id}` } };
    for (const [companion, image] of images) {
      checkChoice(place, 'A companion', companion, optionalNamesOf(operator));
      checkImage(place, image);
    }
    if (memoryLimitMiB !== undefined)
      checkAtLeast(place, 'memoryLimitMiB', memoryLimitMiB, MIN_MEMORY_LIMIT_MIB);

    const limits = { ...(memoryLimitMiB && { memory: `${memoryLimitMiB}Mi` }), ...resources?.limits };
    super(scope, id, {
      ...props,
      operator,
      crds: false,
      namespace: props.namespace ?? Chart.of(scope).namespace ?? DEFAULT_NAMESPACE,
      enable: props.companions,
      settings: {
        ...Object.fromEntries(images.map(([name, image]) => [`${name}Image`, image])),
        ...props.settings,
      },
      resources: { ...resources, limits },
    });
  }

  /** Keeps the names that released installs have. */
  protected override roleName(purpose: string): string {
    return releasedRoleName(this.namespace, purpose);
  }
}

export function releasedRoleName(namespace: string, purpose: string): string {
  return `${namespace}-${purpose === 'editor' ? 'player' : purpose}`;
}

/** Somewhere that this operator will see a game: its first watched namespace, else its own. */
export function gamesNamespace({ watchNamespaces, namespace = DEFAULT_NAMESPACE }: OperatorProps): string {
  return watchNamespaces?.[0] ?? namespace;
}
