// Plays one scenario, and throws at the first broken promise.
import { HOUR, SECOND, VirtualClock } from "../../../src/model/clock.ts";
import { StoreBusy, StoreError } from "../../../src/model/store.ts";
import { UserError } from "../../../src/model/user-error.ts";
import { Sandbox } from "../../../src/sandbox/index.ts";
import { Chronicle } from "../small/chronicle.ts";
import { declaredBy } from "../stack/declared.ts";
import { edited, type Stack } from "../stack/scenario.ts";
import { TYPES } from "../stack/types.ts";
import { Violation } from "../violation.ts";
import { judgeEnd } from "./end-judges.ts";
import { LeaseJudge } from "./lease-judge.ts";
import { Machine } from "./machine.ts";
import { NeighbourJudge } from "./neighbour-judge.ts";
import { Process, type Surroundings } from "./process.ts";
import { sortOfAddress, thingsIn } from "./resources.ts";
import { type Run, type Scenario, SIDES, type Side, type Trouble } from "./scenario.ts";
import { StateTable } from "./state-table.ts";

/** A user who finds the state busy runs the command again after this long. */
const PATIENCE = 7 * SECOND;
const MOST_STARTS = 40;
const TRIES = 4;
const UNDISTURBED = { command: "apply", troubles: [] } as const;

export class Play {
  readonly #clock = new VirtualClock(Date.UTC(2026, 2, 2, 9));
  readonly #sandbox = new Sandbox({ clock: this.#clock });
  readonly #table = new StateTable();
  readonly #chronicle = new Chronicle(this.#sandbox);
  /** The excuses that were given, by slot. */
  readonly #allowed = new Map<string, Set<string>>();
  readonly #allow = (slot: string, excuse: string) =>
    void this.#allowed.set(slot, (this.#allowed.get(slot) ?? new Set()).add(excuse));
  readonly #lease = new LeaseJudge(this.#table, this.#allow);
  readonly #neighbours = new NeighbourJudge((stack) => this.#scenario.sides[stack]?.adopts, this.#allow);
  readonly #scenario: Scenario;
  readonly #isShared: boolean;
  readonly #files: Record<Side, Stack>;
  #processes = 0;
  #writes = 0;

  constructor(scenario: Scenario) {
    this.#scenario = scenario;
    this.#isShared = scenario.states === "one state";
    this.#files = { alice: edited({}, scenario.first), bob: edited({}, scenario.first) };
    for (const schema of TYPES) this.#sandbox.addSchema(schema);
  }

  async run() {
    const { rounds, last, first } = this.#scenario;
    for (const round of rounds) {
      const ends = await Promise.allSettled(SIDES.map((side) => this.#playSide(side, round[side])));
      this.#chronicle.check();
      for (const end of ends) if (end.status === "rejected") throw end.reason;
    }
    const sides = this.#isShared ? [last] : [last, ...SIDES.filter((side) => side !== last)];
    await this.#converge(sides);
    this.#judgeEnd(sides);
    for (const side of sides) this.#files[side] = {};
    await this.#converge(sides);
    this.#judgeEnd(sides);
    const [left] = sides.flatMap((side) => this.#lease.recordsOf(this.#stackOf(side)));
    if (left) throw new Violation("converges", `the record of ${left.address} is left after all was destroyed`);
    for (const { slot } of first)
      for (const name of ["slots", ...(this.#allowed.get(slot) ?? ["converged"])]) this.#chronicle.count(name);
  }

  counts() {
    return this.#chronicle.counts();
  }

  transcript(withReads: boolean) {
    return this.#chronicle.transcript(withReads);
  }

  #judgeEnd(sides: readonly Side[]) {
    const stacks = sides.map((side) => ({ stack: this.#stackOf(side), declared: this.#declaredBy(side) }));
    const { unrecorded } = this.#lease;
    const records = stacks.flatMap(({ stack }) => this.#lease.recordsOf(stack));
    const unread = new Set(
      records.flatMap(({ address, holding }) => (holding?.memo?.sent ? sortOfAddress(address) : [])),
    );
    judgeEnd(this.#sandbox, stacks, { unrecorded, unread, adopted: this.#neighbours.adopted, allow: this.#allow });
  }

  #stackOf(side: Side) {
    return this.#isShared ? "shop" : side;
  }

  #declaredBy(side: Side) {
    const { adopts, omits } = this.#scenario.sides[side];
    const omitted = { table: "dynamodb", scaling: "appautoscaling" }[omits ?? ""];
    const declared = declaredBy(this.#files[side]).filter(({ address }) => !address.startsWith(`${omitted}.`));
    for (const { manifest } of adopts ? declared : []) manifest.metadata.annotations["evenkeel.dev/adopt"] = "true";
    return declared;
  }

  async #playSide(side: Side, run: Run) {
    await this.#clock.sleep(run.startsAfter);
    this.#files[side] = edited(this.#files[side], run.edits);
    this.#chronicle.tell(`the files of ${side} say ${JSON.stringify(this.#files[side])}`);
    for (let starts = 0; starts < MOST_STARTS; starts++) {
      if ((await this.#start(side, run)) !== "busy") return;
      this.#chronicle.count("starts that found the state busy");
      await this.#clock.sleep(PATIENCE);
    }
  }

  /** Runs one process to its end. */
  async #start(side: Side, { command, troubles }: { command: Run["command"]; troubles: readonly Trouble[] }) {
    const [chronicle, name] = [this.#chronicle, `${side}${++this.#processes}`];
    chronicle.check();
    const stop = chronicle.newStop();
    const machine = new Machine(this.#clock, stop, this.#scenario.sides[side].skew, troubles, ({ type, lasts }) => {
      chronicle.count(type);
      chronicle.tell(`${name}: ${type} for ${lasts / SECOND} s`);
    });
    const process = new Process(name, this.#stackOf(side), machine, stop, this.#surroundings());
    const manifests = this.#declaredBy(side).map(({ manifest }) => manifest);
    try {
      return (await process.run(command, manifests)) ? "settled" : "unsettled";
    } catch (error) {
      if (error instanceof StoreBusy) return "busy";
      if (!(error instanceof StoreError || (error instanceof UserError && stop.signal.aborted))) throw error;
      chronicle.tell(`${name} fails: ${error.message}`);
      return "unsettled";
    } finally {
      if (stop.signal.reason === "failed") chronicle.count("holders that lost the lease");
    }
  }

  #surroundings(): Surroundings {
    const [clock, sandbox, chronicle] = [this.#clock, this.#sandbox, this.#chronicle];
    return {
      ...{ clock, sandbox, table: this.#table },
      onEvent: ({ name }, event) => chronicle.tellOutcome(event, `${name} `),
      onItemChange: (process, change) =>
        chronicle.judging(() => {
          if (!this.#lease.judgeChange(process, change, process.machine.clock.now())) return;
          chronicle.count("takeovers");
          chronicle.tell(`${process.name} takes over`);
        }),
      onWrite: (process) => {
        const things = this.#isShared ? [] : thingsIn(sandbox);
        return (call) =>
          chronicle.judging(() => {
            this.#writes++;
            this.#lease.judgeWrite(process, call);
            if (!this.#isShared) this.#neighbours.judge(process, call, things, call.at - process.machine.heldUpFor);
          });
      },
    };
  }

  /** The sides take turns, with nothing going wrong, until a whole turn has sent nothing. */
  async #converge(sides: readonly Side[]) {
    for (let tries = 0; tries < TRIES; tries++) {
      await this.#clock.sleep(HOUR);
      const writes = this.#writes;
      for (const side of sides) {
        this.#chronicle.tell(`${side} applies ${JSON.stringify(this.#files[side])}, with nothing going wrong`);
        await this.#start(side, UNDISTURBED);
        await this.#clock.sleep(PATIENCE);
      }
      this.#chronicle.check();
      if (this.#writes === writes) return;
    }
    throw new Violation("quiet", "the writes never end");
  }
}
