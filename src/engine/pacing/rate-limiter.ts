import type { Limit } from "../../model/api.ts";
import { type Clock, SECOND } from "../../model/clock.ts";
import { AdaptiveRate } from "./adaptive-rate.ts";

/** Routine work gets one turn in this many while urgent work is waiting too. */
export const ROUTINE_SHARE = 4;

/** Permission to make one call. */
export interface Permit {
  /** Ends the call. `unused` returns its token. */
  release(result: "answered" | "throttled" | "unused"): void;
  /** For a call that was accepted, and whose asynchronous result says that it was throttled. */
  throttledLater(): void;
}

/** The calls that were sent between two cuts of the rate. */
interface Period {
  sent: number;
  lateThrottles: number;
  /** The rate that it was cut to. */
  cutTo?: number;
}

type Waiter = (permit: Permit) => void;

/** A token bucket whose rate adapts to throttling. */
export class RateLimiter {
  readonly #clock: Clock;
  readonly #limit: Limit;
  readonly #urgent = new Set<Waiter>();
  readonly #routine = new Set<Waiter>();
  readonly #rate: AdaptiveRate;
  #tokens: number;
  #refilledAt: number;
  #inProgress = 0;
  #urgentInARow = 0;
  #period: Period = { sent: 0, lateThrottles: 0 };
  #cancelTimer: (() => void) | undefined;

  constructor(clock: Clock, limit: Limit) {
    this.#clock = clock;
    this.#limit = limit;
    this.#rate = new AdaptiveRate(limit.perSecond);
    this.#tokens = limit.burst ?? 1;
    this.#refilledAt = clock.now();
  }

  /** A permit, if one is free and no other call is waiting. */
  take(): Permit | undefined {
    return this.#urgent.size + this.#routine.size === 0 && this.#delay() === 0 ? this.#grant() : undefined;
  }

  /** Queues for a permit. Undefined if the signal aborts first. */
  wait(urgent: boolean, signal: AbortSignal): Promise<Permit | undefined> {
    if (signal.aborted) return Promise.resolve(undefined);
    const queue = urgent ? this.#urgent : this.#routine;
    return new Promise((resolve) => {
      const waiter = (permit?: Permit): void => {
        queue.delete(waiter);
        signal.removeEventListener("abort", leave);
        resolve(permit);
      };
      const leave = (): void => {
        waiter();
        this.#serve();
      };
      signal.addEventListener("abort", leave);
      queue.add(waiter);
      this.#serve();
    });
  }

  /** How long until a call may start. Infinity means not until another has ended. */
  #delay(): number {
    const now = this.#clock.now();
    const rate = this.#rate.at(now);
    const burst = this.#rate.remembersThrottling(now) ? 1 : (this.#limit.burst ?? 1);
    const refill = Number.isFinite(rate) ? ((now - this.#refilledAt) / SECOND) * rate : 1;
    this.#tokens = Math.min(burst, this.#tokens + Math.max(0, refill));
    this.#refilledAt = now;
    if (this.#inProgress >= (this.#limit.concurrency ?? Number.POSITIVE_INFINITY)) return Number.POSITIVE_INFINITY;
    return this.#tokens > 1 - 1e-9 ? 0 : Math.ceil(((1 - this.#tokens) / rate) * SECOND);
  }

  #grant(): Permit {
    this.#tokens--;
    this.#inProgress++;
    const period = this.#period;
    period.sent++;
    let released = false;
    return {
      throttledLater: () => {
        if (period === this.#period) this.#cutBack();
        // They were all counted as answered, so the cut was made from too high a rate.
        const share = 1 - ++period.lateThrottles / (period.sent + 1);
        this.#rate.lowerTo((period.cutTo ?? this.#rate.at(this.#clock.now())) * share);
      },
      release: (result) => {
        if (released) return;
        released = true;
        this.#inProgress--;
        if (this.#limit.countsFromReply && result !== "unused") {
          this.#tokens = 0;
          this.#refilledAt = this.#clock.now();
        }
        if (result === "unused") this.#tokens++;
        else if (result === "answered") this.#rate.noteAnswer(this.#clock.now());
        // Calls that were sent before the last cut say nothing about the new rate.
        else if (period === this.#period) this.#cutBack();
        this.#serve();
      },
    };
  }

  #cutBack(): void {
    this.#refilledAt = this.#clock.now();
    this.#period.cutTo = this.#rate.noteThrottle(this.#refilledAt);
    this.#period = { sent: 0, lateThrottles: 0 };
    this.#tokens = 0;
  }

  #serve(): void {
    this.#cancelTimer?.();
    while (this.#urgent.size + this.#routine.size > 0) {
      const delay = this.#delay();
      if (delay > 0) {
        if (Number.isFinite(delay)) this.#cancelTimer = this.#clock.setTimer(delay, () => this.#serve());
        return;
      }
      const routinesTurn =
        this.#urgent.size === 0 || (this.#routine.size > 0 && this.#urgentInARow >= ROUTINE_SHARE - 1);
      this.#urgentInARow = routinesTurn || this.#routine.size === 0 ? 0 : this.#urgentInARow + 1;
      const [waiter] = routinesTurn ? this.#routine : this.#urgent;
      waiter?.(this.#grant());
    }
  }
}
