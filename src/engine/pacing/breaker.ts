import { MINUTE, SECOND } from "../../model/clock.ts";
import { exponentialBackoff } from "../../model/exponential-backoff.ts";
import type { FailureDetails } from "../../model/failure.ts";
import type { Standing } from "./caller.ts";

/** Passing failures in a row, with no answer of any kind between them, after which a service counts as down. */
const FAILURES_TO_OPEN = 10;
const PROBE_DELAYS = { first: 2 * SECOND, longest: MINUTE };

/** Keeps polls and retries away from a service that is down altogether, but for a few probes. */
export class Breaker {
  #failures = 0;
  #probes = 0;
  #nextProbeAt = 0;
  /** Whether a resource with no failure of its own has been held back since the last probe. */
  #healthyWaits = false;
  /** Whether a resource with no failure of its own has probed. Until then, it may be only the others that are broken. */
  #healthyHasProbed = false;
  #last: FailureDetails | undefined;

  /**
   * The failure to report in place of making a call, if the call is not to be made. It may be that only the others are
   * broken, so new work always gets its first try, and a healthy resource has the first claim on a probe.
   */
  refusal(service: string, now: number, { urgent, healthy }: Standing): FailureDetails | undefined {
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

  note(failure: FailureDetails | undefined, now: number): void {
    // One with `transientFor` is the service's answer about one resource.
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
