// Plays one scenario with the real composer, stack layer and engine, and throws at the first broken promise.
import type { RunEvent } from "../../../src/engine/events.ts";
import { formatDiagnostic, InvalidInput } from "../../../src/manifests/diagnostic.ts";
import { DAY, MINUTE } from "../../../src/model/clock.ts";
import { describeProblems } from "../../../src/model/outcome.ts";
import { UserError } from "../../../src/model/user-error.ts";
import { isSettled } from "../../../src/stack/results.ts";
import { type StoryLine, transcriptOf } from "../transcript.ts";
import { Violation } from "../violation.ts";
import type { Excuse } from "./excuses.ts";
import { type Command, FrontDoor } from "./front-door.ts";
import { runFunction } from "./function.ts";
import { History } from "./history.ts";
import { judgeEnd, judgeSettled, judgeThings } from "./judge-state.ts";
import { judgeWrite } from "./judge-writes.ts";
import { claimAt, manifestsOf } from "./manifests.ts";
import { claimsIn, isBroken } from "./model.ts";
import { CLAIMS, edited, type Files, NO_FILES, type Round, type Scenario, swapped } from "./scenario.ts";
import { deleteFrom, thingsIn } from "./world.ts";

/** A history that makes more calls than this will never end. */
const MOST_CALLS = 20_000;
const RUNS_TO_SETTLE = 3;
const UNDISTURBED = { consent: true, prune: true };

export class Play {
  readonly #scenario: Scenario;
  readonly #rig = new FrontDoor();
  readonly #history = new History();
  readonly #story: StoryLine[] = [];
  readonly #endings: (Excuse | "converged")[] = [];
  #hasSettled = false;
  #stop = new AbortController();
  #violation: unknown;

  constructor(scenario: Scenario) {
    const { sandbox } = this.#rig;
    this.#scenario = scenario;
    // The sandbox asks this of each call, before the call has any effect.
    const judge = (call) => {
      try {
        if (sandbox.calls.length > MOST_CALLS) throw new Violation("polite", "the calls never end");
        if (call.write && call.accessKeyId !== "outsider") judgeWrite(call, this.#things(), this.#history);
      } catch (error) {
        this.#violation ??= error;
        this.#stop.abort();
      }
      return false;
    };
    sandbox.addFault({ match: { when: judge }, effect: "drop" });
  }

  async run() {
    const [{ first, rounds, destroys }, history] = [this.#scenario, this.#history];
    for (const [number, round] of rounds.entries()) {
      const files = await this.#prepare(round);
      await this.#apply(edited(files, number === 0 ? [...first, ...round.edits] : round.edits), round);
    }
    const mend = (claim) => ({ ...claim, paused: false, note: claim.note === "unmapped" ? "y" : claim.note });
    const claims = Object.fromEntries(claimsIn(history.files).map(([name, claim]) => [name, mend(claim)]));
    const excused = await this.#converge({ ...history.files, claims });
    await this.#apply(history.files, UNDISTURBED);
    if (this.#rig.writes > 0) throw new Violation("quiet", "a write was sent after all had settled");
    const left = await this.#converge(destroys ? undefined : NO_FILES);
    for (const slot of history.slots.keys()) this.#endings.push(excused.get(slot) ?? left.get(slot) ?? "converged");
  }

  *counts(): Iterable<readonly [string, number]> {
    yield* this.#rig.struck;
    for (const name of [...this.#endings, ...this.#history.allowed.values()]) yield [name, 1];
    yield ["slots", this.#endings.length];
    yield ["calls", this.#rig.sandbox.calls.length];
  }

  transcript(withReads: boolean) {
    return transcriptOf(this.#story, this.#rig.sandbox.calls, withReads);
  }

  #tell(text: string) {
    this.#story.push({ call: this.#rig.sandbox.calls.length, text });
  }

  #note(what: string, detail = "") {
    this.#rig.note(what);
    this.#tell(`${what} ${detail}`);
  }

  #things() {
    const things = thingsIn(this.#rig.sandbox);
    judgeThings(things, this.#history);
    return things;
  }

  /** What happens between two runs. It gives the files, which a move or a swap changes. */
  async #prepare({ losesState, deletion, move, swaps }: Round): Promise<Files> {
    const [rig, { files }] = [this.#rig, this.#history];
    rig.clock.advance(MINUTE);
    const things = this.#things();
    const doomed = things[deletion ?? -1];
    // A new Cloud Control resource that is deleted before any read looks like a type that cannot be read.
    if (doomed && (doomed.kind === "table" || this.#hasSettled)) {
      this.#note("outsider's deletion", doomed.slot);
      deleteFrom(rig.sandbox, doomed);
    }
    if (losesState && things.length > 0) {
      this.#note("lost state");
      this.#history.loseState(things);
      await rig.loseState();
    }
    if (swaps) return swapped(files);
    if (!move || files.moved.includes(move) || rig.store.records().length === 0) return files;
    this.#note("move", move);
    const moved = [...files.moved, move];
    const claim = CLAIMS.find((name) => name === move);
    if (claim) {
      const { namespace, name } = claimAt(claim, files.moved);
      await rig.moveClaim(`example.Store/${namespace}/${name}`, claimAt(claim, moved).name);
    } else await rig.moveResources((address) => address.replace(new RegExp(`\\.${move}2?$`), "$&-moved"));
    return { ...files, moved };
  }

  /** Without files, it destroys the stack. */
  async #converge(files: Files | undefined) {
    for (let run = 0; run < RUNS_TO_SETTLE; run++) {
      await this.#apply(files, UNDISTURBED);
      if (this.#hasSettled || this.#rig.writes === 0) break;
    }
    return judgeEnd(this.#things(), this.#hasSettled, this.#history);
  }

  async #apply(files: Files | undefined, round: Partial<Round>) {
    const [rig, history] = [this.#rig, this.#history];
    const { pause = DAY, consent = false, prune = false, functionFault } = round;
    rig.clock.advance(pause);
    rig.beginRun(round);
    history.beginRun(files ?? NO_FILES, consent, prune, functionFault?.from === 0);
    this.#tell(files ? `apply ${JSON.stringify({ consent, prune, ...files })}` : "destroy");
    const command = this.#commandOf(round);
    const report = await (files ? rig.applyClaims(manifestsOf(files), command) : rig.destroyAll(command)).catch(
      (error) => this.#explain(error),
    );
    if (this.#violation) throw this.#violation;
    if (this.#stop.signal.aborted) this.#note("crash");
    for (const { address, problems, waitingFor, notes } of report?.composites ?? [])
      this.#tell(`${address}: ${[describeProblems(problems), ...waitingFor, ...notes].join(" | ")}`);
    if (report?.unfinished) this.#tell(`unfinished: ${report.unfinished}`);
    this.#hasSettled = report !== undefined && !this.#stop.signal.aborted && isSettled(report);
    const things = this.#things();
    if (this.#hasSettled) judgeSettled(things, history);
  }

  /** A run may end in an error only if something has gone wrong for it. */
  #explain(error: Error) {
    const { files } = this.#history;
    const isBad = claimsIn(files).some(([, claim]) => isBroken(files, claim));
    const diagnostics = error instanceof InvalidInput ? error.diagnostics.map(formatDiagnostic) : [];
    this.#tell(`it ended in an error: ${[error.message, ...diagnostics].join(" ")}`);
    if (this.#stop.signal.aborted) return undefined;
    if (!(error instanceof UserError)) throw error;
    if (!isBad && !this.#rig.hasHadFault) throw new Violation("converges", `valid files are refused: ${error.message}`);
    if (isBad) this.#rig.note("failed patch");
    return undefined;
  }

  #commandOf({ consent = false, prune, crash, functionFault }: Partial<Round>): Command {
    let calls = 0;
    this.#stop = new AbortController();
    return {
      consent,
      prune,
      stop: this.#stop,
      killAt: crash?.point,
      killAfter: ({ write }) => write && this.#rig.writes - 1 === crash?.afterWrite,
      onEvent: (event) => this.#hear(event),
      runFunction: (request) => {
        const fault = functionFault && calls++ >= functionFault.from ? functionFault : undefined;
        this.#rig.note(fault ? `function: ${fault.type}` : "function: answer");
        return runFunction(request, fault);
      },
    };
  }

  #hear(event: RunEvent) {
    if (event.type !== "outcome") return;
    const { address, outcome } = event;
    const why = "problems" in outcome ? describeProblems(outcome.problems) : "reason" in outcome ? outcome.reason : "";
    if (outcome.type !== "waiting" || outcome.until === undefined) this.#tell(`${address}: ${outcome.type} ${why}`);
  }
}
