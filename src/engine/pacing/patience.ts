import { type Clock, MINUTE } from "../../model/clock.ts";
import type { Outcome } from "../../model/outcome.ts";
import type { RunEvent } from "../events.ts";
import { PATIENCE } from "./backoff.ts";

/** A quota that ends sooner than this is sat out. */
const SHORT_QUOTA = 2 * MINUTE;

/** Which failures are worth waiting out, in a run that someone is waiting for. */
export class Patience {
  readonly #clock: Clock;
  readonly #startedAt: number;
  readonly #forThrottling: number;
  #lastProgressAt: number;

  /** `forThrottling` can only lengthen the wait for a call that is throttled while nothing gets through. */
  constructor(clock: Clock, forThrottling = 0) {
    this.#forThrottling = forThrottling;
    this.#clock = clock;
    this.#startedAt = clock.now();
    this.#lastProgressAt = this.#startedAt;
  }

  note(event: RunEvent): void {
    const isAccepted = event.type === "wrote" && event.write.error === undefined;
    const hasSettled = event.type === "outcome" && event.outcome.type === "settled";
    if (isAccepted || hasSettled) this.#lastProgressAt = this.#clock.now();
  }

  /** Undefined gives the resource up. */
  retryAt({ at, class: kind, since, byUser }: Extract<Outcome, { type: "retry" }>): number | undefined {
    if (byUser || kind === "permanent") return undefined;
    if (kind === "quota") return at - this.#clock.now() <= SHORT_QUOTA ? at : undefined;
    // Throttling is worth waiting out for as long as others are getting through.
    const from = Math.max(since, kind === "transient" ? this.#startedAt : this.#lastProgressAt);
    if (kind === "throttled" && at - from <= this.#forThrottling) return at;
    return at - from <= (kind === "transient" ? PATIENCE : 2 * PATIENCE) ? at : undefined;
  }
}
