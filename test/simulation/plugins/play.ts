// Plays one scenario with the real engine and the plugin API, and throws at the first broken promise.
import type { RunEvent } from "../../../src/engine/events.ts";
import { DAY, MINUTE, systemClock } from "../../../src/model/clock.ts";
import { describeProblems } from "../../../src/model/outcome.ts";
import { UserError } from "../../../src/model/user-error.ts";
import type { CustomKind } from "../../../src/program/custom-kind.ts";
import { FaultyRig } from "../stack/faulty-rig.ts";
import { Violation } from "../violation.ts";
import { entriesOf, manifestsOf, slotAt } from "./declared.ts";
import type { Excuse } from "./excuses.ts";
import { FaultyApi, type Write } from "./faulty-api.ts";
import { History } from "./history.ts";
import { judgeEnd, judgeSettled } from "./judge-state.ts";
import { WriteJudge } from "./judge-writes.ts";
import { pluginOf } from "./plugin.ts";
import { edited, type Fault, kindOf, type Round, type Scenario, type Slot, type Stack } from "./scenario.ts";
import { Service } from "./service.ts";

/** A history that makes more calls than this will never end. */
const MOST_CALLS = 5000;
const RUNS_TO_SETTLE = 3;

export class Play {
  readonly #scenario: Scenario;
  readonly #rig = new FaultyRig({});
  readonly #api: FaultyApi;
  readonly #history: History;
  readonly #judge: WriteJudge;
  readonly #kinds: CustomKind[];
  readonly #story: { text: string; isRoutine: boolean }[] = [];
  readonly #endings: (Excuse | "converged")[] = [];
  /** These are of the present run. The first has the problems of what has not settled, by address. */
  readonly #unsettled = new Map<string, string>();
  readonly #written = new Set<Slot>();
  #stop = new AbortController();
  #violation: unknown;

  constructor(scenario: Scenario) {
    const { clock } = this.#rig;
    const service = new Service(scenario.apis, () => clock.now());
    this.#scenario = scenario;
    this.#history = new History(scenario.apis, service);
    this.#api = new FaultyApi(service, clock, {
      onWrite: (write, fault) => this.#onWrite(write, fault),
      tell: (text, isRoutine) => {
        this.#tell(`    ${new Date(clock.now()).toISOString().slice(8, 21)} ${text}`, isRoutine);
        if (this.#api.calls > MOST_CALLS) this.#fail(new Violation("polite", "the calls never end"));
      },
      note: (name) => this.#rig.note(name),
    });
    this.#judge = new WriteJudge(this.#history, this.#api);
    this.#kinds = (["Topic", "Hook"] as const).map((kind) => pluginOf(kind, scenario.apis[kind], this.#api));
  }

  /** A plugin's deadline is in real time even under a virtual clock, so the system's timer is faked for a call that hangs. */
  async run() {
    const { setTimer } = systemClock;
    systemClock.setTimer = (delay, wake) => this.#rig.clock.setTimer(delay, wake);
    await this.#play().finally(() => Object.assign(systemClock, { setTimer }));
  }

  *counts(): Iterable<readonly [string, number]> {
    yield* this.#rig.struck;
    for (const name of [...this.#endings, ...this.#history.allowed.values()]) yield [name, 1];
    yield ["slots", this.#endings.length];
    yield ["calls", this.#api.calls];
  }

  transcript(withReads: boolean) {
    return this.#story.flatMap(({ text, isRoutine }) => (withReads || !isRoutine ? text : []));
  }

  async #play() {
    const [{ first, rounds, releases, removalFaults }, history] = [this.#scenario, this.#history];
    for (const [number, round] of rounds.entries())
      await this.#apply(edited(history.stack, number === 0 ? [...first, ...round.edits] : round.edits), round);
    const excused = await this.#converge(history.stack);
    await this.#apply(history.stack, { consent: true, prune: true });
    const noisy = [...this.#written].find((slot) => !excused.has(slot));
    if (noisy) throw new Violation("quiet", `${noisy} was written to after it had settled`);

    const unprotected = Object.fromEntries(
      entriesOf(history.stack).map(([slot, one]) => [slot, { ...one, protect: false }]),
    );
    history.isReleasing = releases && excused.size === 0;
    await this.#apply(unprotected, {});
    await this.#apply({}, { consent: true, prune: true, faults: removalFaults });
    const left = await this.#converge({});
    for (const slot of history.protections.keys())
      this.#endings.push(excused.get(slot) ?? left.get(slot) ?? "converged");
  }

  async #converge(stack: Stack) {
    for (let run = 0; run < RUNS_TO_SETTLE; run++) {
      await this.#apply(stack, { consent: true, prune: true });
      if (this.#unsettled.size === 0 || this.#written.size === 0) break;
    }
    return judgeEnd(new Map([...this.#unsettled].map(([address, why]) => [slotAt(address), why])), this.#history);
  }

  async #apply(stack: Stack, round: Partial<Round>) {
    const [rig, api, history] = [this.#rig, this.#api, this.#history];
    const { pause = DAY, meddling = [], consent = false, prune = false } = round;
    rig.clock.advance(pause);
    for (const act of meddling.filter((one) => history.meddle(one))) {
      this.#tell(`the outsider: ${act.act} ${act.slot}`);
      rig.note(`outsider: ${act.act}`);
      // Without an owner, a namesake that no read shows yet cannot be told from the result of a lost create.
      if (act.act === "squat" && !history.apis[kindOf(act.slot)].storesOwner) rig.clock.advance(2 * MINUTE);
    }
    history.declare(stack);
    Object.assign(history, { consent, prune });
    this.#tell(`apply ${JSON.stringify({ consent, prune, stack })}`);
    this.#stop = new AbortController();
    this.#unsettled.clear();
    this.#written.clear();
    this.#judge.beginRun();
    rig.beginRun({ storeFault: round.storeFault });
    api.beginRun(round.faults);

    const manifests = manifestsOf(stack, this.#scenario.apis, history.isReleasing ? "Orphan" : "Delete");
    const settled = new Set<Slot>();
    const isWhole = await rig
      .apply(manifests, {
        kinds: this.#kinds,
        stop: this.#stop,
        prune,
        allowDestroy: consent && manifests.length + rig.store.records().length > 0 ? "*" : undefined,
        killAt: round.crash,
        onEvent: (event) => this.#hear(event, settled),
      })
      .then(
        () => !this.#stop.signal.aborted,
        (error) => {
          if (!(error instanceof UserError && rig.hasStoreFailed) && !this.#stop.signal.aborted) throw error;
          return false;
        },
      );
    if (this.#violation) throw this.#violation;
    if (this.#stop.signal.aborted) rig.note("crash");
    if (!isWhole) this.#tell("it was cut short");
    if (!isWhole || rig.hasStoreFailed) for (const slot of this.#written) history.unacknowledged.add(slot);
    else {
      judgeSettled(settled, api.misread, history);
      for (const slot of settled) history.noteSettled(slot);
    }
  }

  #onWrite(write: Write, fault: Fault | undefined) {
    const [history, slot] = [this.#history, this.#judge.slotOf(write)];
    this.#rig.note(write.action);
    this.#written.add(slot);
    try {
      this.#judge.judge(write, fault);
    } catch (error) {
      this.#fail(error);
    }
    if (fault?.lands) history.unacknowledged.add(slot);
    else if (!fault && write.fields.password) history.unacknowledged.delete(slot);
    if (write.action === "create") {
      history.unsettled.add(slot);
      if (!fault || fault.lands) history.created.add(slot);
    }
  }

  #hear(event: RunEvent, settled: Set<Slot>) {
    if (event.type !== "outcome") return;
    const { address, outcome } = event;
    const why = "problems" in outcome ? describeProblems(outcome.problems) : "reason" in outcome ? outcome.reason : "";
    this.#tell(`${address}: ${outcome.type} ${why}`, outcome.type === "waiting" && outcome.until !== undefined);
    if (outcome.type === "settled") this.#unsettled.delete(address);
    else this.#unsettled.set(address, why);
    const isDeclared = this.#history.stack[slotAt(address)] && this.#rig.store.record(address);
    if (outcome.type === "settled" && isDeclared) settled.add(slotAt(address));
    else settled.delete(slotAt(address));
  }

  #tell(text: string, isRoutine = false) {
    this.#story.push({ text, isRoutine });
  }

  /** What is thrown inside a call would be taken for the plugin's error, so it is kept, and the run is stopped. */
  #fail(error: unknown) {
    this.#violation ??= error;
    this.#stop.abort();
  }
}
