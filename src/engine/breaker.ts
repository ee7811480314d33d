import { MINUTE, SECOND } from "../model/clock.ts";
import type { FailureDetails } from "../model/failure.ts";

/** Passing failures in a row, with no answer of any kind between them, after which a service counts as down. */
const FAILURES_TO_OPEN = 10;
const EXTRA_PROBES = 3;

/** Keeps calls away from a service that is down altogether, but for a few probes. */
export class Breaker {
  #failures = 0;
  #failingSince = 0;
  #probes = 0;
  #extraProbes = 0;
  #nextProbeAt = 0;
  #last: FailureDetails | undefined;

  /**
   * The failure to report in place of making a call, if the call is not to be made. `healthySince` is when a resource
   * with no failure of its own became due. It may be that only the others are broken, so a few such calls go through.
   */
  refusal(service: string, now: number, healthySince: number | undefined): FailureDetails | undefined {
    if (this.#failures < FAILURES_TO_OPEN) return undefined;
    if (healthySince !== undefined && healthySince > this.#failingSince && this.#extraProbes++ < EXTRA_PROBES)
      return undefined;
    if (now < this.#nextProbeAt) {
      const message = `${service} seems to be down, so calls are held back. Its last error was ${this.#last?.message}`;
      return { class: "passing", message, remedy: this.#last?.remedy };
    }
    this.#nextProbeAt = now + Math.min(MINUTE, 2 * SECOND * 2 ** this.#probes++);
    return undefined;
  }

  note(failure: FailureDetails | undefined, now: number): void {
    if (failure?.class !== "passing") {
      this.#failures = 0;
      return;
    }
    this.#last = failure;
    if (this.#failures++ > 0) return;
    this.#failingSince = now;
    this.#nextProbeAt = now + SECOND;
    this.#probes = 0;
    this.#extraProbes = 0;
  }
}
