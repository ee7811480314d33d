import { MINUTE, SECOND } from "../../model/clock.ts";
import { exponentialBackoff } from "../../model/exponential-backoff.ts";
import type { FailureDetails } from "../../model/failure.ts";

export interface Priority {
  /** New and changed resources go ahead of polls and retries. */
  readonly urgent: boolean;
  /** Whether the resource has no failure of its own. */
  readonly healthy: boolean;
}

/** A service counts as down after this many transient failures in a row. */
const FAILURES_TO_OPEN = 10;
const PROBE_DELAYS = { first: 2 * SECOND, longest: MINUTE };

/** Stops polls and retries to a service that is down, except for occasional probes. */
export class CircuitBreaker {
  #failures = 0;
  #probes = 0;
  #nextProbeAt = 0;
  /** Whether a healthy resource has been held back since the last probe. */
  #healthyWaits = false;
  /** Whether a healthy resource has probed. Until then, the fault may lie with the failing resources, not the service. */
  #healthyHasProbed = false;
  #last: FailureDetails | undefined;

  /**
   * The failure to report if the call must not be made. The service may be failing only for some resources, so new
   * work always gets its first try, and healthy resources probe first.
   */
  refusal(service: string, now: number, { urgent, healthy }: Priority): FailureDetails | undefined {
    if (this.#failures < FAILURES_TO_OPEN || urgent) return undefined;
    if (healthy && !this.#healthyHasProbed) {
      this.#healthyHasProbed = true;
      return undefined;
    }
    const yields = !healthy && this.#healthyWaits && now < this.#nextProbeAt + MINUTE;
    if (now < this.#nextProbeAt || yields) {
      this.#healthyWaits ||= healthy;
      const message = `${service} seems to be down, so calls are held back. Its last error was ${this.#last?.message}`;
      return { class: "transient", message, remedy: this.#last?.remedy, heldBack: true };
    }
    this.#healthyWaits = false;
    this.#nextProbeAt = now + exponentialBackoff(PROBE_DELAYS, this.#probes++);
    return undefined;
  }

  record(failure: FailureDetails | undefined, now: number): void {
    // A failure with `transientFor` is about one resource, and shows that the service is up.
    if (failure?.class !== "transient" || failure.transientFor !== undefined) {
      this.#failures = 0;
      return;
    }
    this.#last = failure;
    if (this.#failures++ > 0) return;
    this.#nextProbeAt = now + SECOND;
    this.#probes = 0;
    this.#healthyHasProbed = false;
  }
}
