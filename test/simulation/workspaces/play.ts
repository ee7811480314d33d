// Plays one scenario, and throws at the first broken promise.
import { rmSync } from "node:fs";
import { DAY } from "../../../src/model/clock.ts";
import { describeProblems } from "../../../src/model/outcome.ts";
import { loadAll } from "../../../src/testing/rig.ts";
import { edited } from "../arbitraries.ts";
import { Bed, EvenkeelProcess } from "../evenkeel-process.ts";
import { Violation } from "../violation.ts";
import type { Child } from "./child.ts";
import { addressOf, manifestsIn, SECRET, varFileOf } from "./declared.ts";
import { EXCUSES } from "./excuses.ts";
import { Faults } from "./faults.ts";
import { Judge, judgeRecord, judgeSecrecy, type Permission } from "./judge.ts";
import { ScriptedMachine } from "./machine.ts";
import { runEvenkeel } from "./run.ts";
import { type Act, type Round, type Scenario, SLOTS, type Stack } from "./scenario.ts";
import { temporaryFolder } from "./temporary.ts";
import { Tofu } from "./tofu.ts";
import { User } from "./user.ts";
import { World } from "./world.ts";

const MOST_APPLIES = 5;
const FREELY = { pause: DAY, consent: true, prune: true };

export class Play {
  readonly #scenario: Scenario;
  readonly #bed = new Bed();
  readonly #world = new World();
  readonly #judge = new Judge(this.#bed, this.#world);
  readonly #user = new User(this.#bed, this.#world, this.#judge);
  /** The last password that each slot has had, which a destroy is given again. */
  readonly #passwords = new Map<string, number>();
  readonly #ran = new Set<string>();
  #machines: ScriptedMachine[] = [];
  #folder = "";
  #stack: Stack = {};
  #formerStack: Stack | undefined;
  #wasWhole = true;

  constructor(scenario: Scenario) {
    this.#scenario = scenario;
  }

  async run() {
    const { sharedState } = this.#scenario;
    this.#folder = temporaryFolder();
    try {
      const names = sharedState ? ["here", "there"] : ["here"];
      this.#machines = names.map((name) => new ScriptedMachine(name, this.#folder, this.#bed.clock, sharedState));
      await this.#playAll();
    } finally {
      for (const { children } of this.#machines) for (const child of children) child.end(null);
      rmSync(this.#folder, { recursive: true });
    }
  }

  *counts(): Iterable<readonly [string, number]> {
    const excused = [...this.#judge.excused.values()];
    const stopped = excused.filter(({ excuse }) => EXCUSES["stopped for a person"].names.includes(excuse));
    yield* this.#bed.counts;
    for (const { excuse } of excused) yield [excuse, 1];
    const slots = this.#scenario.first.length;
    yield ["slots", slots];
    yield ["converged", slots - new Set(stopped.map(({ slot }) => slot)).size];
  }

  transcript(withReads: boolean) {
    // The folder's name and the salt of a digest are random, and decide nothing.
    const lines = this.#bed.story.map(({ text }) => text.replaceAll(this.#folder, "").replace(/\b[\da-f]{16}\b/g, "…"));
    return lines.filter((line) => withReads || !/^ .* tofu (init|plan|show|state pull)/.test(line));
  }

  async #playAll() {
    const { first, rounds, removalFault } = this.#scenario;
    this.#stack = edited({}, first);
    for (const round of rounds) await this.#play(round);
    // The user corrects the module, and puts back a backend that has a state.
    for (const [slot, settings] of Object.entries(this.#stack))
      this.#stack[slot] = { ...settings, broken: false, backend: this.#user.hasHadBackend(slot) };
    await this.#converge();
    const acts = this.#bed.counts.get("tofu apply");
    await this.#play(FREELY);
    if (this.#bed.counts.get("tofu apply") !== acts) throw new Violation("quiet", "tofu applied after all had settled");
    this.#stack = {};
    if (removalFault) await this.#play({ ...FREELY, faults: [removalFault] });
    await this.#converge();
  }

  async #converge() {
    this.#ran.clear();
    for (let applies = 1; ; applies++) {
      const { outcomes } = await this.#play({ ...FREELY, retryNow: applies > 1 });
      const [unsettled] = [...outcomes].find(([, outcome]) => outcome?.type !== "settled") ?? [];
      if (!unsettled) break;
      if (applies === MOST_APPLIES) throw new Violation("converges", `${unsettled} does not settle`);
      if (applies > 1) this.#user.releaseLocks();
    }
    for (const slot of SLOTS) {
      const difference = this.#judge.differenceOf(slot);
      if (difference) throw new Violation("accountable", `${slot} has settled, and differs: ${difference}`);
    }
    // A state that no record has is kept beside the Workspace's folder. A kill leaves files until that next runs.
    const hasRun = (name: string) => name.includes("/") && this.#ran.has(name.split("-")[0]);
    const [file] = this.#machines[0].filesWith(SECRET).filter(hasRun);
    if (file) throw new Violation("secrecy", `${file} has a secret, although nothing runs`);
  }

  #meddle(act: Act, { who }: ScriptedMachine) {
    if (!this.#world.meddle(act, who, this.#bed.clock.now())) return;
    this.#bed.tell(`the outsider: ${act.act} ${act.thing} of ${act.slot}`);
    this.#bed.count(`outsider: ${act.act}`);
    this.#judge.meddled.add(act.slot);
  }

  async #play(round: Partial<Round>) {
    const [bed, judge] = [this.#bed, this.#judge];
    const { command = "apply", prune, retryNow = false, meanwhile } = round;
    const consent = command !== "watch" && round.consent;
    const machine = this.#machines.at(round.elsewhere ? -1 : 0);
    await bed.clock.sleep(round.pause);
    if (round.losesFolder || retryNow) await Promise.all(this.#machines.map((one) => one.idle()));
    if (round.losesFolder) machine.loseFolder();
    if (round.losesFolder || machine !== this.#machines[0]) this.#user.noteLostEvidence();
    for (const [slot, { holder }] of this.#world.locks) if (!holder) this.#world.locks.delete(slot);
    for (const act of round.meddling ?? []) this.#meddle(act, machine);
    judge.meddled.clear();
    if (retryNow) this.#user.deleteUntracked();
    const next = (round.rollsBack && this.#formerStack) || edited(this.#stack, round.edits ?? []);
    [this.#formerStack, this.#stack] = [this.#stack, next];
    for (const [slot, { password }] of Object.entries(this.#stack)) if (password) this.#passwords.set(slot, password);
    this.#user.noteDeclared(this.#stack);
    const flags = Object.entries({ consent, prune, retryNow, "losing its folder": round.losesFolder });
    const given = flags.flatMap(([name, isSet]) => (isSet ? name : []));
    bed.tell(`${command} ${machine.name} [${given}]: ${JSON.stringify(this.#stack)}`);

    const faults = new Faults(bed, machine, round.faults ?? []);
    let processes = 0;
    const run = (name: string, request: object, permission: Permission) =>
      this.#run(name, round, machine, request, (child) => {
        if (processes++ === meanwhile?.process) this.#meddle(meanwhile.act, machine);
        this.#start(child, machine, faults, permission);
      });
    const request = this.#requestOf(prune, retryNow);
    if (command !== "review") {
      const allowDestroy = new Set(consent ? SLOTS.map(addressOf) : []);
      return run(command, { ...request, allowDestroy }, { consent });
    }
    const { resources, reviewed } = (await run("plan", request, { onlyPlans: true })) ?? {};
    if (!reviewed) return undefined;
    judgeSecrecy("the plan", [resources, reviewed]);
    const digests = resources.flatMap(({ address, approvalDigest: digest }) => (digest ? [[address, digest]] : []));
    const shown = new Map(resources.map(({ address, changes }) => [address, changes]));
    return run("apply", { ...request, reviewed, approvals: new Map(consent ? digests : []) }, { consent, shown });
  }

  #requestOf(prune: boolean | undefined, retryNow: boolean) {
    const resources = Object.keys(this.#stack).length > 0 ? loadAll(manifestsIn(this.#stack)).resources : [];
    const stored = prune ? this.#bed.store.records().map(({ address }) => address) : [];
    const remove = new Set(stored.filter((address) => !resources.some((one) => one.address === address)));
    return { resources, remove, retryNow };
  }

  async #run(command: string, round: Partial<Round>, machine: ScriptedMachine, request, start: (child: Child) => void) {
    const [bed, judge, isPlan] = [this.#bed, this.#judge, command === "plan"];
    const evenkeel = new EvenkeelProcess(bed, isPlan ? undefined : round.storeFault);
    const settled = new Set<string>();
    evenkeel.onStore = judgeRecord;
    const onEvent = (event) => {
      if (evenkeel.isOver) return;
      bed.judging(() => judgeSecrecy("an event", event));
      const { address, outcome: { type, problems = [], reason = "" } = {} } = event;
      if (!type) return;
      bed.tell(`${address}: ${type} ${describeProblems(problems)}${reason}`);
      this.#user.read(address, problems);
      settled[type === "settled" ? "add" : "delete"](address);
    };
    if (!isPlan) judge.beginRun(this.#stack, this.#wasWhole && !round.retryNow);
    const secret = ({ name }) => varFileOf(this.#passwords.get(name));
    const host = { ...machine.hostFor(evenkeel, !isPlan, start), secret };
    const result = await runEvenkeel(evenkeel, command, host, { ...request, onEvent });
    if (bed.violation) throw bed.violation;
    if (evenkeel.isEndless) throw new Violation("converges", "the run never ends");
    if (!result) bed.tell("it was cut short");
    if (isPlan) return result;
    this.#wasWhole = result !== undefined;
    for (const { address, status } of bed.store.records()) this.#user.read(address, status.conditions);
    for (const slot of result ? Object.keys(this.#stack) : [])
      if (settled.has(addressOf(slot))) judge.judgeSynced(slot);
    return result;
  }

  #start(child: Child, machine: ScriptedMachine, faults: Faults, permission: Permission) {
    const [bed, judge, { workspace: slot, args }] = [this.#bed, this.#judge, child];
    const command = `tofu ${args.slice(0, args[0] === "state" ? 2 : 1).join(" ")}`;
    bed.count(command);
    this.#ran.add(slot);
    bed.tell(`    ${new Date(bed.clock.now()).toISOString().slice(8, 21)} ${slot}: ${command}`);
    bed.judging(() => judge.judgeStart(child, machine.children, permission));
    if (args[0] === "apply") this.#user.noteApply(slot);
    const tofu = new Tofu(child, {
      ...{ world: this.#world, clock: bed.clock, who: machine.who },
      point: (name) => faults.point(child, name),
      onAct: (act, address, thing) => {
        bed.tell(`      ${act} ${address ?? ""}`);
        bed.judging(() => judge.judgeAct(slot, permission, act, address, thing));
      },
    });
    child.once("end", () => {
      const hasFailed = (child.exitCode ?? 1) === 1 && !tofu.wasLockedOut;
      if (hasFailed && !child.parent.isOver && !permission.onlyPlans) judge.noteFailure(child);
    });
    tofu.run().then(
      (code) => child.end(code),
      (error) => {
        bed.violation ??= error;
        child.end(1);
      },
    );
  }
}
