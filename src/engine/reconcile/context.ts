import type { Address } from "../../model/address.ts";
import type { Observation } from "../../model/kind.ts";
import type { Consent } from "../diff/consent.ts";
import type { Diff } from "../diff/diff.ts";
import type { RunEvent } from "../events.ts";
import type { DependencyTracker } from "../graph/dependency-tracker.ts";
import type { Job } from "../graph/job.ts";
import type { Values } from "../graph/values.ts";
import type { RateLimitedCaller } from "../pacing/caller.ts";
import type { Runtime } from "../runtime.ts";
import type { StateCache } from "../state-cache.ts";

/** What the user has allowed one resource. */
export interface Authorization {
  readonly adopt?: boolean;
  readonly mustAdopt?: boolean;
  readonly consent: Consent;
  /** An observation made a moment ago, to use in place of the first read. */
  readonly observed?: Observation;
}

/** What one run remembers about one resource between passes. Losing it costs only a read. */
export interface PassMemory {
  /** The tracker's tick when this pass began. */
  startTick: number;
  /** The live state that the last pass saw. */
  live?: unknown;
  hasRead?: boolean;
  /** Whether it has been found to need a write. */
  hasWork?: boolean;
  /** Whether it has just been read again, after a long wait for its rate limit. */
  reread?: boolean;
  /** Whether a second read has been asked for, to confirm that a recent create made nothing. */
  isConfirming?: boolean;
  waiting?: { readonly reason: string; readonly since: number };
  /** How many writes of each step have been accepted. */
  accepted?: Map<string, number>;
}

export interface Pass {
  readonly runtime: Runtime;
  readonly state: StateCache;
  readonly tracker: DependencyTracker;
  readonly values: Values;
  readonly job: Job;
  readonly caller: RateLimitedCaller;
  readonly authorization: Authorization;
  readonly memory: PassMemory;
  emit(event: RunEvent): void;
  // The engine is told of these at once, because other resources may be waiting for them.
  onPrepared(spec: unknown): void;
  onObserved(diff: Diff, ready: boolean): void;
  onDeposed(address: Address): void;
}
