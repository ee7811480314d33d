import { MINUTE } from "./clock.ts";
import { messageOf } from "./user-error.ts";

/**
 * - `throttled`: the API wants fewer calls. Not the resource's fault.
 * - `busy`: the resource is not in the state that was read. Read it again shortly.
 * - `transient`: may well work next time.
 * - `quota`: will not work before a known or estimated time.
 * - `permanent`: will not work until a person changes something.
 */
export type FailureClass = "throttled" | "busy" | "transient" | "quota" | "permanent";

/** How long a change, such as a new IAM role, may take to show in other services. */
export const PROPAGATION_TIME = 2 * MINUTE;

export interface FailureDetails {
  readonly class: FailureClass;
  /** The same for every repeat of one error: no request ids. */
  readonly message: string;
  readonly code?: string;
  /** Of a reply that was not AWS's, and so has no code. */
  readonly httpStatus?: number;
  readonly remedy?: string;
  /** The earliest time worth trying again, which no run brings forward. `NEVER` means do not retry. */
  readonly retryAt?: number;
  /** For a `transient` or `busy` failure that a person must fix if it lasts: after this many milliseconds it is `permanent`. */
  readonly transientFor?: number;
  /** True if a `permanent` failure is not worth an early try, even just after a dependency was made. */
  readonly isFinal?: boolean;
  /** True if no call was made, because the service seems to be down. */
  readonly heldBack?: boolean;
  /** True if the credentials themselves were refused. */
  readonly needsLogin?: boolean;
  /** True if nothing at all may be read or sent for the resource until its next try. */
  readonly holdsAll?: boolean;
  /** True if the request that failed is an earlier try, which was sent with other values than the latest. */
  readonly isOfEarlierTry?: boolean;
  readonly requestId?: string;
  /** True when a write may have taken effect all the same, as after a lost reply. */
  readonly outcomeUnknown?: boolean;
}

/** What a kind throws. The engine alone decides when to try again. */
export class Failure extends Error {
  readonly details: FailureDetails;

  constructor(details: FailureDetails) {
    super(details.message);
    this.details = details;
  }
}

/** Anything else that a kind throws is a bug in that kind, and must stop only its own resource. */
export function detailsOf(error: unknown): FailureDetails {
  if (error instanceof Failure) return error.details;
  return {
    class: "permanent",
    message: `unexpected error: ${messageOf(error)}`,
    remedy: "This is a fault in evenkeel. Please report it.",
    outcomeUnknown: true,
  };
}
