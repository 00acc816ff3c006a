// Slows down writes that lead only to more writes, since answering at full speed would just load the API server.
// There are two kinds of loop. In a fight, somebody keeps undoing one write. In a chain, each pass starts the next.
import { hash } from 'node:crypto';
import { scaled } from '../define/time-scale.js';
import { type Key, keyOf } from '../kinds/resource.js';
import type { Depths } from './depths.js';
import { type Attempt, type Cause, type PassRecord, stateAfter } from './record.js';
import { Streak } from './streak.js';

/** A streak is a loop once it has `quick` writes, or `lasting` writes over ten seconds. */
const FIGHT = { quick: 10, lasting: 4 };
const CHAIN = { quick: 100, lasting: 10 };

/**
 * A chain can lead through another controller, and then looks like a busy source. So a torrent of passes that
 * write is stopped for a moment. If the changes stop too, they were echoes of our writes.
 */
const TORRENT = { ms: scaled(10_000), perSecond: 5, probeMs: 1000 };

/** A busy source may have ended just as it was probed, so it takes a few more echoes to be sure. */
const ECHOES_AFTER_PROBE = 3;

/** Times of day, and counts of seconds or less since 1970. */
const TIMESTAMPS = /\d\d:\d\d:\d\d(\.\d+)?|\d{10,}/g;

interface Fight {
  readonly streak: Streak;
  content: Content;
}

interface Content {
  readonly exact: string;
  readonly timeless: string;
}

/** The recent passes of one key that wrote something. */
interface Track {
  readonly fights: Map<string, Fight>;
  readonly chain: Streak;
  depth: number;
  wroteAt: number;
  torrent: { readonly since: number; count: number };
  probeUntil?: number;
  isEchoed?: boolean;
  /** Set while the brake holds the key back. */
  explanation?: string;
}

export interface Verdict {
  readonly loop: 'fight' | 'chain';
  /** How long the write has to wait, which may be 0. */
  readonly pauseMs: number;
}

export class Brake {
  private readonly tracks = new Map<Key, Track>();
  /** It runs only while there are tracks, so that a controller which is dropped can be collected. */
  private sweeper: NodeJS.Timeout | undefined;

  /** @param onRelease the key's loop has been quiet for long enough */
  constructor(
    private readonly depths: Depths,
    private readonly onRelease: (key: Key) => void,
  ) {}

  get engagedCount(): number {
    return [...this.tracks.values()].filter(({ explanation }) => explanation).length;
  }

  /** How long the key's next pass has to wait for a probe to end. */
  delayMs(key: Key, { changes }: Cause): number {
    const track = this.tracks.get(key);
    if (!track?.probeUntil) return 0;
    const remainingMs = track.probeUntil - performance.now();
    if (remainingMs > 0) return remainingMs;
    track.isEchoed = (changes.at(-1)?.at ?? 0) < track.probeUntil - TORRENT.probeMs / 2;
    track.probeUntil = undefined;
    if (track.isEchoed) track.chain.suspect(ECHOES_AFTER_PROBE);
    return 0;
  }

  /** Undefined unless this write is part of a loop. */
  verdictOn(key: Key, cause: Cause, attempt: Attempt): Verdict | undefined {
    const track = this.tracks.get(key);
    if (!track) return undefined;
    const fight = track.fights.get(targetOf(attempt));
    if (fight?.streak.isLoop && this.repeats(track, cause, attempt, fight.content, contentOf(attempt)))
      return { loop: 'fight', pauseMs: fight.streak.pauseMs };
    if (!track.chain.isLoop || attempt.purpose.isFailureReport || !this.follows(track, cause))
      return undefined;
    return { loop: 'chain', pauseMs: track.chain.pauseMs };
  }

  /** Counts the writes that changed something. One that fails has its own backoff. */
  count({ key, cause, writes }: PassRecord): void {
    if (cause.changes.some(({ isNewSpec }) => isNewSpec)) return;
    // A loop is made of passes, so many like writes in one pass count once.
    const made = new Map(
      writes
        .filter(stateAfter)
        .reverse()
        .map((each) => [targetOf(each), each]),
    );
    if (made.size === 0) return;
    const track = this.tracks.get(key) ?? newTrack();
    this.tracks.set(key, track);
    this.sweeper ??= setInterval(() => this.sweep(), scaled(2000)).unref();
    const wasAskedFor = cause.trigger === 'timer' || cause.trigger === 'source';
    for (const [target, attempt] of made) {
      const content = contentOf(attempt);
      const fight = track.fights.get(target) ?? { streak: new Streak(FIGHT), content };
      // The controller has asked for this pass, so what it does there is no loop unless it was one already.
      if (!wasAskedFor || fight.streak.isLoop)
        fight.streak.add(this.repeats(track, cause, attempt, fight.content, content));
      track.fights.set(target, Object.assign(fight, { content }));
    }
    if ([...made.values()].every(({ purpose }) => purpose.isFailureReport)) return;
    track.chain.add(this.follows(track, cause));
    if (!wasAskedFor) countTorrent(track);
    track.depth = this.depths.of(cause);
    track.wroteAt = performance.now();
  }

  engage(key: Key, explanation: string): void {
    const track = this.tracks.get(key);
    if (track) track.explanation = explanation;
  }

  explanationFor(key: Key): string | undefined {
    return this.tracks.get(key)?.explanation;
  }

  /** For when the key has a new spec, which makes its next writes new too. */
  reset(key: Key): void {
    this.tracks.delete(key);
  }

  /** Whether the key's last write is what led to this pass. */
  private follows({ depth, isEchoed, wroteAt }: Track, cause: Cause): boolean {
    const changedAt = cause.changes.at(-1)?.at ?? Infinity;
    return this.depths.of(cause) > depth || (!!isEchoed && changedAt - wroteAt < TORRENT.probeMs);
  }

  /** A new time alone is no news where the last write brought this one about. In a status it often is. */
  private repeats(track: Track, cause: Cause, { write }: Attempt, last: Content, next: Content): boolean {
    if (last.timeless !== next.timeless) return false;
    const hasTargetChanged = cause.changes.some(
      ({ view, key }) => view === write.view && key === keyOf(write.name),
    );
    return (
      last.exact === next.exact || this.follows(track, cause) || (hasTargetChanged && write.verb !== 'status')
    );
  }

  private sweep(): void {
    for (const [key, track] of this.tracks) {
      for (const [target, { streak }] of track.fights) if (streak.hasEnded) track.fights.delete(target);
      const streaks = [track.chain, ...[...track.fights.values()].map(({ streak }) => streak)];
      if (streaks.every(({ hasEnded }) => hasEnded)) this.tracks.delete(key);
      if (!track.explanation || streaks.some(({ isLoop }) => isLoop)) continue;
      track.explanation = undefined;
      track.isEchoed = false;
      this.onRelease(key);
    }
    if (this.tracks.size === 0) this.sweeper = void clearInterval(this.sweeper);
  }
}

function newTrack(): Track {
  const torrent = { since: 0, count: 0 };
  return { fights: new Map(), chain: new Streak(CHAIN), depth: Infinity, wroteAt: -Infinity, torrent };
}

function countTorrent(track: Track): void {
  const now = performance.now();
  if (now - track.wroteAt > TORRENT.probeMs) track.torrent = { since: now, count: 0 };
  const ms = now - track.torrent.since;
  track.torrent.count++;
  if (ms < TORRENT.ms) return;
  if (track.torrent.count >= (TORRENT.perSecond * ms) / 1000) track.probeUntil = now + TORRENT.probeMs;
  track.torrent = { since: now, count: 0 };
}

function targetOf({ write: { view, name }, purpose: { target, action, field } }: Attempt): string {
  return target ?? `${action} ${view.kind.kind} ${keyOf(name)} ${field}`;
}

function contentOf({ purpose: { content = '' } }: Attempt): Content {
  return { exact: hash('sha256', JSON.stringify(content), 'base64'), timeless: fingerprint(content) };
}

/** Equal for two values that differ only in the times that they hold. */
export function fingerprint(content: unknown): string {
  return hash('sha256', JSON.stringify(content).replace(TIMESTAMPS, ''), 'base64');
}
