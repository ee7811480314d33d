import type { RunEvent } from "../../../src/engine/events.ts";
import { describeProblems } from "../../../src/model/outcome.ts";
import type { Sandbox } from "../../../src/sandbox/index.ts";
import { type StoryLine, transcriptOf } from "../transcript.ts";
import { Violation } from "../violation.ts";

/** A history that makes more calls than this will never end. */
const MOST_CALLS = 5000;

/** What one history keeps for its report: the story, the counts and the first broken promise. */
export class Chronicle {
  readonly #sandbox: Sandbox;
  readonly #story: StoryLine[] = [];
  readonly #counts = new Map<string, number>();
  readonly #stops: AbortController[] = [];
  #violation: unknown;

  constructor(sandbox: Sandbox) {
    this.#sandbox = sandbox;
    const isEndless = () => {
      if (sandbox.calls.length > MOST_CALLS) this.#fail(new Violation("polite", "the calls never end"));
      return false;
    };
    sandbox.addFault({ match: { when: isEndless }, effect: "drop" });
  }

  tell(text: string) {
    this.#story.push({ call: this.#sandbox.calls.length, text });
  }

  tellOutcome(event: RunEvent, who = "") {
    if (event.type !== "outcome" || event.outcome.type === "waiting") return;
    const { address, outcome } = event;
    this.tell(`${who}${address}: ${outcome.type} ${"problems" in outcome ? describeProblems(outcome.problems) : ""}`);
  }

  count(name: string, amount = 1) {
    this.#counts.set(name, (this.#counts.get(name) ?? 0) + amount);
  }

  counts(): [string, number][] {
    return [...this.#counts, ["calls", this.#sandbox.calls.length]];
  }

  transcript(withReads: boolean) {
    return transcriptOf(this.#story, this.#sandbox.calls, withReads);
  }

  /** The stop of a new run. A broken promise aborts it. */
  newStop() {
    const stop = new AbortController();
    this.#stops.push(stop);
    return stop;
  }

  /** What is thrown inside a call would be taken for the network's fault, so it is kept until `check`. */
  judging(judge: () => void) {
    try {
      judge();
    } catch (error) {
      this.#fail(error);
    }
  }

  check() {
    if (this.#violation) throw this.#violation;
  }

  #fail(error: unknown) {
    this.#violation ??= error;
    for (const stop of this.#stops) stop.abort();
  }
}
