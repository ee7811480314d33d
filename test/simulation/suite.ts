// What the simulation needs to know of a suite. Each folder here has one, as the default export of its `suite.ts`.
import type { BrokenPromise } from "./violation.ts";

/** One history, played once. */
export interface History {
  /** Throws a `Violation` at the first broken promise. */
  run(): Promise<void>;
  /** What a run of many seeds adds up: "slots", "converged", each excuse, and whatever shows what was exercised. */
  counts(): Iterable<readonly [name: string, amount: number]>;
  /** What happened, for people. Reads are left out unless they failed, or are asked for. */
  transcript(withReads: boolean): string[];
}

/** Reasons for which a judge lets something pass, and the most of them that a run may have, in percent of its slots. */
export interface ExcuseGroup {
  names: readonly string[];
  ceiling: number;
}

export interface Suite<Scenario = unknown, Played extends History = History> {
  /** A scenario is JSON, so that it can be shrunk, printed and kept as a regression test. */
  scenarioOf(seed: number): Scenario;
  historyOf(scenario: Scenario): Played;
  excuses: Record<string, ExcuseGroup>;
  /** For shrinking, by a member's name: its plainest value, which may be undefined. Arrays lose items anyway. */
  plainest: Record<string, unknown>;
}

export interface Plant {
  fault: string;
  breaks: BrokenPromise;
  /** The search starts here. It is the first seed that was seen to catch the fault, which keeps the test quick. */
  from: number;
  /** A file below `src`, a text that it has once, and what replaces that. */
  edits: [file: string, from: string, to: string][];
}
