import * as v from 'valibot';
import { STRATEGIES } from '../game/bots.js';
import { MAX_SEED, MIN_SEED } from '../game/seed.js';
import { GAME_STATES, OPPONENTS } from '../game/verdicts.js';
import { defineKind } from '../toolkit/index.js';
import { GAME_API, integer, player, range, text } from './fields.js';

const seed = (description: string): v.GenericSchema<number> =>
  v.pipe(range(MIN_SEED, MAX_SEED, description), v.metadata({ format: 'int32' }));

const boardRow = (row: number): v.GenericSchema<string> =>
  text(`Row ${row} of the board. Player 1 is O, player 2 is X, and an empty cell is a dash.`);

const Bot = v.pipe(
  v.object({
    strategy: v.optional(
      v.pipe(
        v.picklist(STRATEGIES),
        v.description(
          '`random` takes any free cell. `medium` takes a win, else blocks, else any free cell. `perfect` never loses, and wins as soon as it can.',
        ),
      ),
      'random',
    ),
    seed: v.optional(
      seed(
        'Picks among equally good cells: the same seed and moves give the same game. Without it, the operator chooses one and keeps it in an annotation.',
      ),
    ),
  }),
  v.description('How the bot plays. It has no effect between two people.'),
);

const PlayedMove = v.pipe(
  v.object({
    apiVersion: v.optional(text('The API version of the Move.')),
    kind: v.optional(text('Always `Move`.')),
    spec: v.pipe(
      v.object({
        ticTacToeName: v.optional(text('The name of this game.')),
        player: v.optional(player('Who moved.')),
        row: v.optional(integer('The row, from 0 at the top.')),
        column: v.optional(integer('The column, from 0 at the left.')),
      }),
      v.description('Who played where.'),
    ),
    status: v.optional(
      v.pipe(
        v.object({ state: v.optional(text('Always `Processing`.')) }),
        v.description('A placeholder that keeps the shape of a Move. Read the Move itself for its verdict.'),
      ),
    ),
  }),
  v.description('A played Move, as it was submitted.'),
);

const History = v.pipe(
  v.object({
    items: v.optional(
      v.pipe(v.array(PlayedMove), v.maxLength(9), v.description('The played moves, in order.')),
    ),
  }),
  v.description('The history of the game.'),
);

export const TicTacToeKind = defineKind({
  ...GAME_API,
  kind: 'TicTacToe',
  shortNames: ['ttt'],
  description: 'A game of tic-tac-toe. Play it by creating Moves that name it.',
  spec: v.pipe(
    v.object({
      opponent: v.optional(
        v.pipe(v.picklist(OPPONENTS), v.description('Who player 2 is: the bot, or a second person.')),
        'bot',
      ),
      firstPlayer: v.optional(player('Who moves first.'), 1),
      bot: v.optional(Bot, {}),
    }),
    v.description('The rules of this game. Editing them replays the game from the start.'),
  ),
  status: v.object({
    chessboard1: boardRow(0),
    chessboard2: boardRow(1),
    chessboard3: boardRow(2),
    state: v.pipe(
      v.picklist(GAME_STATES),
      v.description('How the game stands. Between two people, any win is `humanWins`.'),
    ),
    winner: player('Who won. Absent while nobody has.'),
    nextPlayer: player('Whose turn it is. Absent once the game is over.'),
    seed: seed('The seed in use.'),
    move: History,
    timestamp: v.pipe(text('When the board last changed.'), v.isoTimestamp()),
  }),
  conditionsDescription: '`Ready`: the board reflects the spec and the Moves. `Finished`: the game is over.',
  columns: [
    { name: 'State', type: 'string', jsonPath: '.status.state' },
    { name: 'Next', type: 'integer', jsonPath: '.status.nextPlayer' },
    { name: 'Top', type: 'string', jsonPath: '.status.chessboard1' },
    { name: 'Middle', type: 'string', jsonPath: '.status.chessboard2' },
    { name: 'Bottom', type: 'string', jsonPath: '.status.chessboard3' },
    'Ready',
    { name: 'Opponent', type: 'string', jsonPath: '.spec.opponent', priority: 1 },
    { name: 'Strategy', type: 'string', jsonPath: '.spec.bot.strategy', priority: 1 },
    { name: 'Seed', type: 'integer', jsonPath: '.status.seed', priority: 1 },
  ],
});
