// The command line: what each command takes, and which steps it is made of.
import { Command, Option } from 'commander';
import { GAMES } from '../../apis/game-objects.js';
import type { Player } from '../../game/board.js';
import { VERSION } from '../../operator/identity.js';
import {
  coordinate,
  gameName,
  gameOptions,
  labels,
  moment,
  namespaceName,
  outputFormat,
  player,
  timeoutMs,
  repeated,
} from './arguments.js';
import { backup } from './backup.js';
import { exportGame } from './export.js';
import { Failure } from './failure.js';
import { type GameOptions, createGame, deleteGame, findGame, judgedGame, randomSuffix } from './games.js';
import { makeMove, undoMove } from './moves.js';
import { type Format, formatGame, formatList, serialize } from './output.js';
import { PlayScreen } from './play.js';
import { type ConnectionOptions, Session } from './session.js';
import { counted, plain, warn } from './terminal.js';
import { type VerifyOptions, printReport, verify } from './verify/verify.js';
import { watchGame } from './watch.js';

const examples = (...lines: string[]): string =>
  `\nExamples:\n${lines.map((line) => `  kubectl tictactoe ${line}`).join('\n')}`;

const allNamespacesOption = (): Option => new Option('-A, --all-namespaces', 'in every namespace');

const noGames = ({ namespace }: Session, allNamespaces: boolean): string =>
  `No games in ${allNamespaces ? 'any namespace' : `the namespace ${namespace}`}.`;

/**
 * The plugin's commands, ready to be added to and given to `runProgram`.
 *
 * @param name what the user types to start the program
 */
export function createProgram(name = 'kubectl tictactoe'): Command {
  const program = new Command(name)
    .description('Play tic-tac-toe through TicTacToe and Move objects.')
    .version(VERSION)
    .option('-n, --namespace <name>', "the namespace (default: the context's)", namespaceName)
    .option('--context <name>', 'the kubeconfig context')
    .option('--kubeconfig <file>', 'the kubeconfig (default: $KUBECONFIG, else ~/.kube/config)')
    .option('-o, --output <json|yaml>', 'print objects instead of text', outputFormat)
    .option('--label <key=value>', 'a label for every object that is created; repeatable', labels)
    .addOption(
      new Option('--timeout <duration>', 'how long to wait for the cluster or the operator')
        .default(10_000, '10s')
        .argParser(timeoutMs),
    )
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text, write) => write(`${plain(text).trim()}\n`) })
    .addHelpText(
      'after',
      examples('play', 'new lunch --strategy perfect', 'move lunch 1 1', 'show lunch --watch'),
    );

  const connect = (): Session => Session.open(program.opts<ConnectionOptions>());

  const format = (): Format => program.opts<{ output: Format }>().output;

  function command(name: string, description: string, usages: string[], options: Option[] = []): Command {
    const created = program
      .command(name)
      .description(description)
      .addHelpText('after', examples(...usages));
    for (const option of options) created.addOption(option);
    return created;
  }

  command(
    'new',
    'create a game and show it',
    ['new lunch --strategy perfect --seed 7', 'new rivals --opponent human'],
    gameOptions(),
  )
    .argument('<new-name>', 'what to call the game', gameName)
    .action(async (name: string, options: GameOptions) => {
      console.log(formatGame(await createGame(connect(), name, options), format()));
    });

  command('move', 'play a cell, and show the board with the reply', [
    'move lunch 1 1',
    'move rivals 0 2 --player 2',
  ])
    .argument('<name>', 'the game', gameName)
    .argument('<row>', '0 to 2, from the top', coordinate)
    .argument('<column>', '0 to 2, from the left', coordinate)
    .option('--player <1|2>', 'who moves (default: whoever is next)', player)
    .action(async (name: string, row: number, column: number, options: { player?: Player }) => {
      const session = connect();
      session.catchInterrupt();
      await makeMove(session, await judgedGame(session, name), { row, column }, options.player);
      console.log(formatGame(await judgedGame(session, name), format()));
    });

  command(
    'play',
    'play a whole game with the arrow keys or digits',
    ['play --strategy perfect', 'play rivals --player 2'],
    gameOptions(),
  )
    .argument('[name]', 'the game to join (default: a new one)', gameName)
    .option('--player <1|2>', 'move for this player only (default: whoever is next)', player)
    .action(
      async (name: string | undefined, { player: seat, ...options }: GameOptions & { player?: Player }) => {
        if (!process.stdin.isTTY || !process.stdout.isTTY) {
          throw new Failure(
            '"play" needs a terminal. In a script, use: kubectl tictactoe move NAME ROW COLUMN',
          );
        }
        if (name && Object.keys(options).length > 0) {
          throw new Failure(
            `Those options are for a new game. Leave them out, or pass them to: kubectl tictactoe new ${name}`,
          );
        }
        const session = connect();
        const game = await (name
          ? judgedGame(session, name)
          : createGame(session, `game-${randomSuffix()}`, options));
        console.log(formatGame(await new PlayScreen(session, game, seat).run(), format()));
      },
    );

  command('show', 'show the board: [O] is the last move and *O* the winning line', [
    'show lunch',
    'show lunch --watch',
  ])
    .argument('<name>', 'the game', gameName)
    .option('-w, --watch', 'show it again whenever it changes')
    .action(async (name: string, { watch }: { watch?: boolean }) => {
      if (watch) return watchGame(connect(), name, format());
      // The object is worth seeing most when the operator has not dealt with it.
      const read = format() ? findGame : judgedGame;
      console.log(formatGame(await read(connect(), name), format()));
    });

  command(
    'list',
    'list the games in the namespace',
    ['list', 'list -A', 'list -n tictactoe-dev -o json'],
    [allNamespacesOption()],
  ).action(async ({ allNamespaces = false }: { allNamespaces?: boolean }) => {
    const session = connect();
    const games = await (allNamespaces ? session.listAll(GAMES) : session.list(GAMES));
    if (games.length > 0 || format()) console.log(formatList(games, format(), allNamespaces));
    else console.error(`${noGames(session, allNamespaces)} Start one with: kubectl tictactoe play`);
  });

  command('undo', "take back a person's last move, and any reply", ['undo lunch'])
    .argument('<name>', 'the game', gameName)
    .action(async (name: string) => {
      const session = connect();
      console.log(formatGame(await undoMove(session, await judgedGame(session, name), warn), format()));
    });

  command('export', 'print the game as a cdk8s app with a Game construct', ['export lunch > lunch.ts'])
    .argument('<name>', 'the game', gameName)
    .action(async (name: string) => {
      if (format())
        throw new Failure(
          `"export" prints TypeScript. For the object, run: kubectl tictactoe show ${name} -o ${format()}`,
        );
      console.log(exportGame(await judgedGame(connect(), name)));
    });

  command('delete', 'delete games and their Moves', ['delete lunch', 'delete lunch rivals'])
    .argument('<name...>', 'the games', (text: string, before: string[] = []) => [...before, gameName(text)])
    .action(async (names: string[]) => {
      const session = connect();
      // All are found first, so that a mistyped name deletes nothing.
      const games = await Promise.all(
        [...new Set(names)].map((name) => findGame(session, name, 'See: kubectl tictactoe list')),
      );
      for (const game of games) {
        const moves = await deleteGame(session, game);
        if (!format())
          console.log(`Deleted the game "${game.metadata.name}" and its ${counted(moves, 'Move')}.`);
      }
      if (format()) console.log(formatList(games, format(), false));
    });

  command('verify', 'check that the games in git have arrived, and that an operator plays', [
    'verify',
    'verify -f dist/dev/games --timeout 5m --since "$(git log -1 --format=%cI)"',
    'verify -f - -o json < rendered.yaml',
  ])
    .option(
      '-f, --filename <path>',
      'a file or folder of manifests, or - for standard input; repeatable (default: only probe)',
      repeated,
    )
    .option('--since <time>', "count the times from this one, such as the commit's (default: now)", moment)
    .addHelpText(
      'after',
      '\nExit codes: 0 passed, 2 not delivered, 3 drift, 4 no operator answers, 1 anything else.',
    )
    .action(async (options: VerifyOptions) => printReport(await verify(connect, options), format()));

  command(
    'backup',
    'print YAML that "kubectl apply -f" restores the games from',
    ['backup -A > games.yaml'],
    [allNamespacesOption()],
  ).action(async ({ allNamespaces = false }: { allNamespaces?: boolean }) => {
    const session = connect();
    const items = await backup(session, allNamespaces);
    if (items.length === 0) warn(`${noGames(session, allNamespaces)} The backup is empty.`);
    console.log(serialize({ apiVersion: 'v1', kind: 'List', items }, format() ?? 'yaml'));
  });

  return program;
}
