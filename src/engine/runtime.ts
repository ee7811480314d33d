import type { Clock } from "../model/clock.ts";
import type { KindRegistry } from "../model/kind-registry.ts";
import type { Random } from "../model/random.ts";
import type { RateLimiters } from "./pacing/rate-limiters.ts";

/** Everything from outside that the engine uses, but for the store. */
export interface Runtime {
  readonly kinds: KindRegistry;
  readonly clock: Clock;
  readonly random: Random;
  readonly rateLimiters: RateLimiters;
  /** How many resources may be read or written at once. */
  readonly parallel: number;
  /** Whether more than `parallel` may be read at once, while AWS keeps up. */
  readonly adaptsReads?: boolean;
  /** False in accounts that forbid extra tags. */
  readonly useOwnerTag: boolean;
  /** Whether the user named the stack, so that its owner tags may be older than its state. */
  readonly stackIsNamed: boolean;
  /** Asks the run to stop. Writes that have left are seen to their end and recorded. */
  readonly signal: AbortSignal;
}
