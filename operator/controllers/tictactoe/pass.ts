// One pass over one game: judge what the caches hold, then write the difference. The order of the writes is
// the crash safety. What cannot be derived goes first, and a verdict goes last, after the board that it is about.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Duration } from 'cdk8s';
import {
  RECORD_ANNOTATION,
  SEED_ANNOTATION,
  encodeRecord,
  isBotMove,
  seedOf,
} from '../../../apis/annotations.js';
import {
  GAMES,
  type GameObject,
  MOVES,
  type MoveObject,
  readyOf,
  rulesOf,
} from '../../../apis/game-objects.js';
import { type Judgement, type Ruling, judge, judgeWithoutGame } from '../../../game/referee.js';
import { type Reason, isRefusal } from '../../../game/verdicts.js';
import type { Group, GroupContext, Outcome } from '../../../toolkit/index.js';
import { type Arrival, oldestFirst } from './arrivals.js';
import { type BotTurn, botMoveManifest, isBots, markerFor, planBotTurns } from './bot-moves.js';
import { belongsToPastGame, correctedOwners } from './ownership.js';
import { gameReport, moveReport, outcome } from './status.js';
import { WriteBatch } from './write-batch.js';

type GameContext = GroupContext<typeof GAMES, typeof MOVES, unknown>;

type MetadataChange = Parameters<GameContext['patchMetadata']>[2];

interface Verdict {
  readonly move: MoveObject;
  readonly reason: Reason;
  readonly turn?: number | undefined;
  readonly byBot?: boolean;
}

/** A ruling, and the write that stores it if the Move does not have it yet. */
interface Entry extends Ruling<Arrival> {
  readonly change: MetadataChange | undefined;
}

const SETTLED_AT_ONCE = 100;

export class GamePass {
  private readonly game: GameObject | undefined;
  private readonly submissions: Arrival[];
  private readonly botMoves: MoveObject[];
  private readonly batch: WriteBatch;

  constructor(
    { head: game, members }: Group<typeof GAMES, typeof MOVES>,
    private readonly ctx: GameContext,
  ) {
    const moves = members.filter(
      (move) => !move.metadata.deletionTimestamp && !belongsToPastGame(move, game),
    );
    this.game = game;
    this.submissions = oldestFirst(
      moves.filter((move) => !isBots(move, game)),
      (move) => ctx.firstVersionOf(move),
    );
    this.botMoves = moves.filter((move) => isBots(move, game));
    this.batch = new WriteBatch(moves.length);
  }

  async run(): Promise<Pick<Outcome, 'requeueAfter'>> {
    if (!this.game) await this.waitForGame();
    else if (!this.game.metadata.deletionTimestamp) await this.play(this.game);
    if (this.batch.rejection) throw this.batch.rejection;
    return this.batch.isFull ? { requeueAfter: Duration.millis(0) } : {};
  }

  private async waitForGame(): Promise<void> {
    const entries = judgeWithoutGame(this.submissions).map((ruling) => this.entryFor(ruling));
    await this.confirmGame(entries, []);
    await this.settle(entries);
    await this.announce(this.botMoves.map((move) => ({ move, reason: 'GameNotFound' })));
  }

  private async play(cached: GameObject): Promise<void> {
    const seed = seedOf(cached);
    const judgement = judge(rulesOf(cached, seed), this.submissions, Date.now());
    const entries = judgement.rulings.map((ruling) => this.entryFor(ruling));
    const botTurns = planBotTurns(cached, judgement.plays, this.botMoves, (name) => this.ctx.lookUp(name));
    await this.confirmGame(entries, botTurns);
    const game = await this.keepSeed(cached, seed);

    // The board depends on the rulings up to the last played Move. The others can follow it.
    const decisive = entries.findLastIndex(({ reason }) => reason === 'Played') + 1;
    const verdicts: Verdict[] = [];
    for (const entry of entries.slice(0, decisive)) {
      if (this.batch.isFull) return;
      const verdict = await this.remember(entry);
      if (verdict) verdicts.push(verdict);
      // The board stays as it was, since showing a play that is not stored would risk having to take it back.
      else if (entry.reason === 'Played') return;
    }
    const botVerdicts = await this.recordBotTurns(game, botTurns);
    await this.showBoard(game, seed, judgement);
    await this.announce([...botVerdicts, ...verdicts]);
    await this.settle(entries.slice(decisive));
  }

  private entryFor(ruling: Ruling<Arrival>): Entry {
    const { move, order } = ruling.submission;
    const record = encodeRecord(move, { order, ...ruling.memory });
    const ownerReferences = this.game && correctedOwners(move, this.game);
    const isStored = !ownerReferences && record === move.metadata.annotations?.[RECORD_ANNOTATION];
    return {
      ...ruling,
      change: isStored ? undefined : { annotations: { [RECORD_ANNOTATION]: record }, ownerReferences },
    };
  }

  /**
   * The two watches lag independently. A Move adopted by a game that was just deleted would be collected, and
   * one refused under old rules would stay refused, so the game is read afresh before either could happen. A
   * bot Move that is missing may likewise have been collected along with its game.
   */
  private async confirmGame(entries: readonly Entry[], botTurns: readonly BotTurn[]): Promise<void> {
    const isAtRisk = ({ existing }: BotTurn): boolean =>
      !existing || !!(this.game && correctedOwners(existing, this.game));
    if (entries.some(({ change }) => change) || botTurns.some(isAtRisk)) await this.ctx.confirmHead();
  }

  private async keepSeed(game: GameObject, seed: number): Promise<GameObject> {
    if (game.spec?.bot?.seed !== undefined || game.metadata.annotations?.[SEED_ANNOTATION] === `${seed}`)
      return game;
    const write = this.ctx.patchMetadata(GAMES, game, { annotations: { [SEED_ANNOTATION]: `${seed}` } });
    return (await this.batch.attempt('keep the seed', write)) ?? game;
  }

  /** Stores the referee's memory on the Move. Without that, there is no verdict to give. */
  private async remember({ submission, reason, memory, change }: Entry): Promise<Verdict | undefined> {
    const move = change ? await this.patchMetadata(submission.move, change) : submission.move;
    return move && { move, reason, turn: reason === 'Played' ? memory.hold?.turn : undefined };
  }

  /** Resolves to undefined if the change is rejected or, which comes to the same, not stored. */
  private async patchMetadata(move: MoveObject, change: MetadataChange): Promise<MoveObject | undefined> {
    const purpose = `update the Move ${move.metadata.name}`;
    const stored = await this.batch.attempt(purpose, this.ctx.patchMetadata(MOVES, move, change));
    const [dropped] =
      Object.entries(change.annotations ?? {}).find(
        ([key, value]) => stored?.metadata.annotations?.[key] !== value,
      ) ?? [];
    if (!stored || dropped === undefined) return stored;
    this.batch.reject(purpose, `an admission webhook removes or changes its annotation ${dropped}`);
    return undefined;
  }

  private async recordBotTurns(game: GameObject, turns: readonly BotTurn[]): Promise<Verdict[]> {
    for (const move of this.botMoves) {
      if (turns.some(({ existing }) => existing === move)) continue;
      await this.batch.attempt(`delete the bot's Move ${move.metadata.name}`, this.ctx.delete(move));
    }
    const verdicts: Verdict[] = [];
    for (const turn of turns) {
      const { existing, name, play } = turn;
      const found =
        existing ??
        (await this.batch.attempt(
          `create the bot's Move ${name}`,
          this.ctx.create(botMoveManifest(game, turn)),
        ));
      if (!found) continue;
      const ownerReferences = correctedOwners(found, game);
      const isWhole = isBotMove(found) && !ownerReferences;
      if (!isWhole) await this.patchMetadata(found, { annotations: markerFor(name), ownerReferences });
      const move = isWhole ? found : this.ctx.lookUp(name);
      if (move?.metadata.uid === found.metadata.uid)
        verdicts.push({ move, reason: 'Played', turn: play.turn, byBot: true });
    }
    return verdicts;
  }

  private async showBoard(game: GameObject, seed: number, judgement: Judgement<Arrival>): Promise<void> {
    await this.ctx.report(GAMES, game, gameReport(game, seed, judgement, this.batch.rejection?.readiness));
    const { holds: finished, reason, message } = outcome(judgement);
    if (finished && game.status?.state !== judgement.state)
      this.ctx.event(GAMES, game, { type: 'Normal', reason, message });
  }

  private async settle(entries: readonly Entry[]): Promise<void> {
    for (const [index, entry] of entries.entries()) {
      if (this.batch.isFull) return;
      // Settled Moves need no request, so thousands in a row would hold up other games and the garbage collector.
      if ((index + 1) % SETTLED_AT_ONCE === 0) await nextTurn();
      const verdict = await this.remember(entry);
      if (verdict) await this.announce([verdict]);
    }
  }

  private async announce(verdicts: readonly Verdict[]): Promise<void> {
    for (const { move, reason, turn, byBot = false } of verdicts) {
      if (this.batch.isFull) return;
      const report = moveReport(move, reason, turn, byBot);
      const written = await this.batch.attempt(
        `give the Move ${move.metadata.name} its verdict`,
        this.ctx.report(MOVES, move, report),
      );
      const before = readyOf(move);
      const isNews = before?.reason !== reason || before.observedGeneration !== move.metadata.generation;
      if (written && isNews && isRefusal(reason))
        this.ctx.event(MOVES, move, { type: 'Warning', reason, message: report.message });
    }
  }
}
