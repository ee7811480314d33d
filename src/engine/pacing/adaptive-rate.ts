import { MINUTE, SECOND } from "../../model/clock.ts";

const CUT = 0.7;
/** For a throttle that follows another with no answer between them. */
const DEEP_CUT = 0.5;
/** The lowest rate that a first cut starts from. Too low a guess would take long to recover from. */
const LEAST_GUESS = 20;
const SLOWEST = 0.2;
/** Timers cannot space calls more closely than this. */
const FASTEST = 1000;
/** After this long without throttling, the rate returns to its ceiling. */
const MEMORY = 5 * MINUTE;
/** Throttling counts as transient until it has lasted for this many cuts, or this long beside answered calls. */
const TRANSIENT = { cuts: 20, lasts: 3 * SECOND, growth: 1.13, slowest: 1 };
/** With no throttle for this many calls and this long, the limit may have risen, and the rate grows ever faster. */
const PROBE_AFTER = { calls: 50, quiet: 5 * SECOND };

/** From the first throttle until `MEMORY` after the last. */
interface Episode {
  cuts: number;
  throttledAt: number;
  firstAnsweredAt?: number;
  answeredSinceCut: number;
  /** The rate that the first cut of the last series left. Later cuts of a series are undone at once. */
  threshold: number;
}

/**
 * Estimates how many calls a second an API allows. After a few throttles the rate recovers quickly. If throttling
 * goes on, it is a real limit, and the rate nears it so slowly that only a few calls in a hundred are wasted.
 */
export class AdaptiveRate {
  readonly #ceiling: number;
  #rate: number;
  #episode: Episode | undefined;
  #recent = { since: 0, answered: 0, before: 0 };

  constructor(ceiling: number = Number.POSITIVE_INFINITY) {
    this.#ceiling = ceiling;
    this.#rate = ceiling;
  }

  at(now: number): number {
    return this.remembersThrottling(now) ? this.#rate : this.#ceiling;
  }

  remembersThrottling(now: number): boolean {
    return this.#episodeAt(now) !== undefined;
  }

  noteAnswer(now: number): void {
    this.#recentAt(now).answered++;
    const episode = this.#episodeAt(now);
    if (!episode) return;
    episode.firstAnsweredAt ??= now;
    episode.answeredSinceCut++;
    const grown = this.#grown(episode, now);
    this.#rate = grown > FASTEST ? this.#ceiling : Math.min(this.#ceiling, grown);
  }

  /** Returns the rate that it was cut to. */
  noteThrottle(now: number): number {
    const { answered, before } = this.#recentAt(now);
    // The rate also grows while there are too few calls to test it.
    const tried = Math.min(this.at(now), Math.max(LEAST_GUESS, 2 * answered, 2 * before));
    const last = this.#episodeAt(now);
    const isRepeat = last?.answeredSinceCut === 0;
    const threshold = isRepeat ? last.threshold : tried * CUT;
    this.#episode = { ...last, cuts: (last?.cuts ?? 0) + 1, throttledAt: now, answeredSinceCut: 0, threshold };
    const slowest = isTransient(this.#episode, now) ? TRANSIENT.slowest : SLOWEST;
    this.#rate = this.#atLeast(slowest, tried * (isRepeat ? DEEP_CUT : CUT));
    return this.#rate;
  }

  /** For an API that answers a call first and throttles it later. Its answers are no reason to grow quickly. */
  lowerTo(rate: number): void {
    this.#rate = this.#atLeast(SLOWEST, Math.min(this.#rate, rate));
    if (this.#episode) Object.assign(this.#episode, { cuts: Number.POSITIVE_INFINITY, threshold: this.#rate });
  }

  #grown(episode: Episode, now: number): number {
    const rate = this.#rate;
    if (rate < episode.threshold) return Math.min(episode.threshold, rate / CUT);
    if (isTransient(episode, now)) return rate * TRANSIENT.growth;
    const overdue = Math.min(
      episode.answeredSinceCut / PROBE_AFTER.calls,
      (now - episode.throttledAt) / PROBE_AFTER.quiet,
    );
    return rate * (1 + (0.015 / Math.sqrt(Math.max(1, rate))) * Math.max(1, overdue) ** 6);
  }

  #atLeast(slowest: number, rate: number): number {
    return Math.max(Math.min(slowest, this.#ceiling / 2), rate);
  }

  #episodeAt(now: number): Episode | undefined {
    return this.#episode && now - this.#episode.throttledAt <= MEMORY ? this.#episode : undefined;
  }

  /** How many calls were answered in this second, and in the one before. */
  #recentAt(now: number): { answered: number; readonly before: number } {
    const { since, answered } = this.#recent;
    if (now - since > SECOND)
      this.#recent = { since: now, answered: 0, before: now - since > 2 * SECOND ? 0 : answered };
    return this.#recent;
  }
}

function isTransient({ cuts, firstAnsweredAt }: Episode, now: number): boolean {
  return cuts <= TRANSIENT.cuts && now - (firstAnsweredAt ?? now) < TRANSIENT.lasts;
}
