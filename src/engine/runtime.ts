import type { Clock } from "../model/clock.ts";
import type { Kind } from "../model/kind.ts";
import type { Random } from "../model/random.ts";
import type { Budgets } from "./budgets.ts";

/** Everything from outside that the engine uses, but for the store. */
export interface Runtime {
  readonly kinds: readonly Kind[];
  readonly clock: Clock;
  readonly random: Random;
  readonly budgets: Budgets;
  /** How many resources may be read or written at once. */
  readonly parallel: number;
  /** False in accounts that forbid extra tags. */
  readonly ownerTag: boolean;
  /** Whether the user named the stack, so that its owner tags may be older than its state. */
  readonly stackIsNamed: boolean;
  /** Asks the run to stop. Writes that have left are seen to their end and recorded. */
  readonly signal: AbortSignal;
}
