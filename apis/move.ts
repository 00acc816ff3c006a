import * as v from 'valibot';
import { MOVE_STATES } from '../game/verdicts.js';
import { celRule, defineKind } from '../toolkit/index.js';
import { GAME_API, OBJECT_NAME, integer, player, range, text } from './fields.js';

const turn = (description: string): v.GenericSchema<number> => range(1, 5, description);

export const MoveKind = defineKind({
  ...GAME_API,
  kind: 'Move',
  description: 'One move in a TicTacToe. Editing or deleting a played Move rewinds the game to it.',
  spec: v.pipe(
    v.object({
      ticTacToeName: v.pipe(
        text('The name of a TicTacToe in the same namespace. It cannot be changed.'),
        v.maxLength(253),
        celRule('self == oldSelf', 'cannot be changed; create a new Move for the other game'),
        celRule(
          `self.matches('${OBJECT_NAME}')`,
          'must be a valid name for a game. Use at most 253 lowercase letters, digits, "-" and ".", with a letter or digit at each end and around each dot.',
        ),
      ),
      player: v.optional(player('Who moves: 1 is O, 2 is X. Against the bot, only 1 may.'), 1),
      row: v.optional(
        integer('The row, from 0 at the top to 2. The referee refuses any other as `OutOfBounds`.'),
        0,
      ),
      column: v.optional(
        integer('The column, from 0 at the left to 2. The referee refuses any other as `OutOfBounds`.'),
        0,
      ),
      turn: v.optional(
        turn(
          "Which of the player's own moves this is: 1 for their first, 2 for their second. Numbered Moves may arrive in any order; unnumbered ones play in the order of their creation.",
        ),
      ),
    }),
    v.description('Who plays where, in which game.'),
  ),
  status: v.object({
    state: v.pipe(
      v.picklist([...new Set(Object.values(MOVE_STATES))]),
      v.description(
        'The verdict. `Processed`: on the board. `Processing`: waiting for its game or turn. `Duplicate`: the cell is taken. `NotAllowed`: refused for the reason that `Ready` gives.',
      ),
    ),
    turn: turn("Which of the player's own moves this is. Absent unless it is on the board."),
  }),
  conditionsDescription:
    '`Ready`: the Move is on the board. `Stalled`, present only while true: the Move is refused.',
  columns: [
    { name: 'Game', type: 'string', jsonPath: '.spec.ticTacToeName' },
    { name: 'Player', type: 'integer', jsonPath: '.spec.player' },
    { name: 'Row', type: 'integer', jsonPath: '.spec.row' },
    { name: 'Column', type: 'integer', jsonPath: '.spec.column' },
    { name: 'Turn', type: 'integer', jsonPath: '.status.turn' },
    { name: 'State', type: 'string', jsonPath: '.status.state' },
    'Reason',
    'Message',
  ],
});
