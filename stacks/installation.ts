import * as pulumi from '@pulumi/pulumi';
import { ApiObject, App, Chart } from 'cdk8s';
import { Crds } from '../constructs/crds.js';
import { Game } from '../constructs/game.js';
import { type Manifest, manifestsOf } from '../toolkit/install/manifest.js';
import { Operator, type OperatorProps, gamesNamespace } from '../constructs/operator.js';
import { Move, TicTacToe } from '../imports/earayu.github.io.earayu.github.io.js';
import { operator as definition } from '../operator/operator.js';
import { settingsOf } from '../toolkit/define/operator.js';
import { failFast } from '../toolkit/pulumi/fail-fast.js';
import type { EachInput, InputOptions } from '../toolkit/pulumi/input-types.js';
import { registerInstall } from '../toolkit/pulumi/install.js';
import { draftOf, lateValuesOf } from '../toolkit/pulumi/late-values.js';
import type { OperatorInstallationArgs } from '../toolkit/pulumi/operator-installation.js';
import { FORCE, register } from '../toolkit/pulumi/register.js';
import { isPending } from '../toolkit/pulumi/slots.js';
import { registerUntilReady } from '../toolkit/pulumi/until-ready.js';

/** The arguments of `Installation` as plain values. */
export interface InstallationArgs extends Pick<OperatorInstallationArgs, 'retainedProvider'> {
  /**
   * The props of the `Operator` construct. `labels` and `customize` reach the CRDs too.
   *
   * @default - that construct's defaults
   */
  readonly operator?: OperatorProps;

  /**
   * Whether to install the CRDs. Of the stacks that share a cluster, only one should.
   *
   * @default true
   */
  readonly ownCrds?: boolean;

  /**
   * Adds `Game`s, or any other constructs, to a chart in a namespace that the operator serves.
   *
   * @default - no games
   */
  readonly games?: (chart: Chart) => void;
}

/** The props of the `Operator` construct, of which some may be outputs or secrets. */
export interface OperatorInputs
  extends Omit<OperatorProps, keyof InputOptions | 'companionImages'>, InputOptions {
  /** Replaces the image that a companion runs. */
  readonly companionImages?: EachInput<NonNullable<OperatorProps['companionImages']>>;
}

/** What `Installation` takes: those arguments, of which some may be outputs or secrets. */
export interface InstallationInputs extends Omit<InstallationArgs, 'operator'> {
  /**
   * `labels` and `customize` reach the CRDs too.
   *
   * @default - the defaults of the `Operator` construct
   */
  readonly operator?: OperatorInputs;
}

const SCHEMAS = settingsOf(definition.controllers);

/** The CRDs, then the operator, then the games, each made from the constructs that also make dist/. */
export class Installation extends pulumi.ComponentResource {
  /** Where the operator runs. */
  readonly namespace: string;

  /**
   * The three rows of each `Game`, by name, or by `namespace/name` where games in several namespaces share a
   * name. They resolve once the operator has played all of the Moves.
   */
  readonly boards: pulumi.Output<Record<string, string[]>>;

  constructor(
    private readonly prefix: string,
    args: InstallationInputs = {},
    options?: pulumi.ComponentResourceOptions,
  ) {
    // Synthesis comes first, so that a mistake in it fails before any resource is registered.
    const props = withImagesAsSettings(args.operator ?? {});
    const charts = failFast(() => synthesize({ ...args, operator: draftOf(props, SCHEMAS) }));
    super('cdk8s-tictactoe:index:Installation', prefix, {}, options);
    this.namespace = charts.namespace;

    const operator = registerInstall({
      parent: this,
      prefix,
      manifests: charts.install,
      late: lateValuesOf(props, SCHEMAS, (plain) => synthesize({ operator: plain, ownCrds: false }).install),
      objectOptions: props,
      retainedProvider: args.retainedProvider,
    });
    this.boards = pulumi.all(this.addGames(charts.games, operator)).apply(() => charts.boards);
    this.registerOutputs({ namespace: this.namespace, boards: this.boards });
  }

  /** Each Move follows the one before it: otherwise, with little parallelism, a later one could wait for ever. */
  private addGames(manifests: readonly Manifest[], operator: pulumi.Resource[]): pulumi.Output<unknown>[] {
    const latest = new Map<string, pulumi.Output<pulumi.Resource>>();
    return manifests.map((manifest) => {
      const game = gameOf(manifest);
      if (!game) return register(this.prefix, manifest, FORCE, { parent: this, dependsOn: operator }).id;
      const dependsOn = latest.get(game) ?? operator;
      const played = registerUntilReady(this.prefix, manifest, { parent: this, dependsOn });
      latest.set(game, played);
      return played;
    });
  }
}

/** A companion's image is a setting of its controller, and a setting can wait for its value. */
function withImagesAsSettings(props: OperatorInputs): OperatorInputs {
  const images = Object.entries(props.companionImages ?? {});
  const pending = images.filter(([, image]) => isPending(image));
  return {
    ...props,
    companionImages: Object.fromEntries(images.filter(([, image]) => !isPending(image))),
    settings: {
      ...Object.fromEntries(pending.map(([name, image]) => [`${name}Image`, image])),
      ...props.settings,
    },
  };
}

/** The objects of an install with its CRDs, and with a stand-in for each input. */
export function draftInstall(props: OperatorInputs): Manifest[] {
  return synthesize({ operator: draftOf(withImagesAsSettings(props), SCHEMAS) }).install;
}

interface Synthesis {
  readonly namespace: string;
  readonly install: Manifest[];
  readonly games: Manifest[];
  readonly boards: Record<string, string[]>;
}

function synthesize({ operator: props = {}, ownCrds = true, games: addGames }: InstallationArgs): Synthesis {
  const app = new App();
  const crds = new Chart(app, 'crds');
  if (ownCrds) new Crds(crds, 'crds', { labels: props.labels, customize: props.customize });
  const operator = new Chart(app, 'operator');
  const { namespace } = new Operator(operator, 'operator', props);
  const games = new Chart(app, 'games', { namespace: gamesNamespace(props) });
  addGames?.(games);
  return {
    namespace,
    install: [...manifestsOf(crds), ...manifestsOf(operator)],
    games: manifestsOf(games),
    boards: boardsOf(games),
  };
}

/** Not read from the cluster: Pulumi deletes last, so a read would still show a move that this update removes. */
function boardsOf(chart: Chart): Record<string, string[]> {
  const games = chart.node.findAll().filter((construct) => construct instanceof Game);
  const keyOf = (game: Game): string =>
    games.some((other) => other !== game && other.name === game.name)
      ? `${ApiObject.of(game).metadata.namespace}/${game.name}`
      : game.name;
  return Object.fromEntries(games.map((game) => [keyOf(game), [...game.board]]));
}

function gameOf({
  apiVersion,
  kind,
  metadata,
  spec,
}: Manifest & { spec?: { ticTacToeName?: string } }): string | undefined {
  if (apiVersion !== TicTacToe.GVK.apiVersion) return undefined;
  return `${metadata.namespace}/${kind === Move.GVK.kind ? spec?.ticTacToeName : metadata.name}`;
}
