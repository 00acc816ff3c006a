// A namespace to play in: the testing kit's helpers, and the game's on top of them.
import { expect } from 'vitest';
import { GAMES, MOVES } from '../../apis/game-objects.js';
import { GrafanaKind as GRAFANAS } from '../../apis/grafana.js';
import { MyProxyKind as PROXIES } from '../../apis/myproxy.js';
import { type Kind, kinds } from '../../toolkit/index.js';
import type { TestNamespace } from '../../toolkit/testing/index.js';
import { checkConditions, condition } from './conditions.js';

export { GAMES, GRAFANAS, MOVES, PROXIES };

/** As long as `expect.poll` waits. */
export const WAIT_MS = 45_000;

export const rowsOf = ({ status }) => [status.chessboard1, status.chessboard2, status.chessboard3];

/** `'O-- -X- ---'` as the rows of a status. */
export const rows = (picture: string) => picture.split(' ').map((row) => ` ${[...row].join(' | ')} `);

/** Each object of our kinds that a test reads is held to the rules for conditions. */
function checked(kind: Kind, object) {
  if (object && [GAMES, MOVES, GRAFANAS, PROXIES].includes(kind)) checkConditions(object);
  return object;
}

export type Table = ReturnType<typeof tableOf>;

export function tableOf(here: TestNamespace) {
  const table = {
    ...here,
    get: async (kind: Kind, name: string) => checked(kind, await here.get(kind, name)),
    list: async (kind: Kind) => (await here.list(kind)).map((object) => checked(kind, object)),
    waitForReason: async (kind: Kind, name: string, reason: string) =>
      checked(kind, await here.waitForReason(kind, name, reason)),

    names: async (kind: Kind) => (await table.list(kind)).map(({ metadata }) => metadata.name),

    game: (name: string, spec: object = {}, metadata: object = {}) =>
      here.create(GAMES, { metadata: { name, ...metadata }, spec }),

    move: (
      game: string,
      name: string,
      [row, column]: readonly number[],
      spec: object = {},
      metadata: object = {},
    ) =>
      here.create(MOVES, {
        metadata: { name, ...metadata },
        spec: { ticTacToeName: game, row, column, ...spec },
      }),

    /** Creates a Move and waits for its verdict. */
    async play(game: string, name: string, cell: readonly number[], spec: object = {}, reason = 'Played') {
      await table.move(game, name, cell, spec);
      await table.waitForReason(MOVES, name, reason);
    },

    board: async (game: string) => rowsOf(await table.get(GAMES, game)),

    async expectBoard(game: string, expected: readonly string[]) {
      await expect.poll(() => table.board(game)).toEqual(expected);
    },

    /** Each Move's name with its reason. */
    async verdicts() {
      const moves = await table.list(MOVES);
      return Object.fromEntries(moves.map((move) => [move.metadata.name, condition(move)?.reason]));
    },

    /** Waits for the board, then for exactly one played Move per mark on it: none lost, none doubled. */
    async expectSettled(game: string, expected: readonly string[]) {
      await table.expectBoard(game, expected);
      const marks = expected.flatMap((line, row) =>
        line
          .split('|')
          .flatMap((mark, column) =>
            mark === ' - ' ? [] : [`${row},${column},${mark === ' O ' ? 1 : 2},Processed`],
          ),
      );
      const played = async () =>
        (await table.list(MOVES))
          .filter(({ spec }) => spec.ticTacToeName === game)
          .filter(
            ({ metadata, status }) => status.state === 'Processed' || metadata.name.includes('-bot-move-'),
          )
          .map(({ spec, status }) => `${spec.row},${spec.column},${spec.player},${status.state}`)
          .sort();
      await expect.poll(played).toEqual(marks);
    },

    /** Marks one pod once, where `markPodsReady` would mark them all from now on. */
    setPodReady: (name: string, isReady = true) =>
      here.patchStatus(kinds.Pod, name, {
        phase: 'Running',
        conditions: [{ type: 'Ready', status: isReady ? 'True' : 'False' }],
      }),
  };
  return table;
}
