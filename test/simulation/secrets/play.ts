// Plays one scenario, and throws at the first broken promise.
import type { RunEvent } from "../../../src/engine/events.ts";
import { DAY, MINUTE, SECOND } from "../../../src/model/clock.ts";
import type { Call } from "../../../src/sandbox/index.ts";
import type { RunOptions } from "../../support/rig.ts";
import type { Mishaps } from "../small/arbitraries.ts";
import { Chronicle } from "../small/chronicle.ts";
import { runWith } from "../small/runs.ts";
import { edited } from "../stack/scenario.ts";
import { Violation } from "../violation.ts";
import { manifestsOf, type Versions, wantedBy } from "./declared.ts";
import { EchoingRig } from "./echoing-rig.ts";
import { differenceOf, judgeLeaks, judgeRepeats, judgeWrite } from "./judges.ts";
import type { Echo, Round, Scenario, Slot, Stack } from "./scenario.ts";
import { drift, isSecret, liveOf } from "./world.ts";

const TRIES = 3;

export class Play {
  readonly #rig = new EchoingRig();
  readonly #chronicle = new Chronicle(this.#rig.sandbox);
  readonly #scenario: Scenario;
  readonly #slots: Slot[];
  #versions: Versions = {};
  /** Each URL that the app has had during this run. */
  readonly #appUrls = new Set<unknown>();
  #stack: Stack = {};
  /** What the manifests have said during this run. A watch is given two sets. */
  #given: EchoingRig["wanted"][] = [];
  /** Whether the last run settled everything, with nothing going wrong. */
  #hasSettled = true;

  constructor(scenario: Scenario) {
    this.#scenario = scenario;
    this.#slots = scenario.first.map(({ slot }) => slot);
    const rig = this.#rig;
    rig.onWrite = ({ call }) => {
      if (isSecret(JSON.stringify(call.input))) this.#chronicle.count("writes that held a secret");
      for (const { values } of liveOf(rig.sandbox, "app")) this.#appUrls.add(values.url);
      this.#chronicle.judging(() => judgeWrite(call, rig.sandbox, this.#given, this.#appUrls));
    };
  }

  async run() {
    const { startsSettled, first, rounds, isAbrupt, removalEcho } = this.#scenario;
    this.#declare(first, []);
    if (startsSettled) await this.#play("apply", {}, (options) => this.#apply(options));
    for (const [number, round] of rounds.entries()) {
      const before = { stack: this.#stack, versions: { ...this.#versions } };
      await this.#playRound(round, number);
      if (!round.undoes) continue;
      [this.#stack, this.#versions] = [before.stack, before.versions];
      await this.#playRound({ pause: round.pause, edits: [], rotations: [], command: "apply", prune: true }, number);
    }
    if (!isAbrupt) {
      await this.#converge("apply", (options) => this.#apply(options));
      const { writes } = await this.#play("apply again", {}, (options) => this.#apply(options));
      if (writes[0]) throw new Violation("quiet", `${writes[0].action} was sent after all had settled`);
    }
    const removals = this.#slots.map((slot) => ({ slot, changes: "remove" as const }));
    this.#declare(removals, []);
    if (removalEcho) await this.#play("destroy", { echo: removalEcho }, (options) => this.#destroy(options));
    await this.#converge("destroy", (options) => this.#destroy(options));
    for (const name of ["slots", "converged"]) this.#chronicle.count(name, this.#slots.length);
  }

  counts() {
    return [...this.#rig.struck, ...this.#chronicle.counts()];
  }

  transcript(withReads: boolean) {
    return this.#chronicle.transcript(withReads);
  }

  #declare(edits: Round["edits"], rotations: Round["rotations"]) {
    this.#stack = edited(this.#stack, edits);
    const before = JSON.stringify(wantedBy(this.#stack, this.#versions));
    for (const { key, version } of rotations) this.#versions[key] = version;
    this.#rig.wanted = wantedBy(this.#stack, this.#versions);
    this.#given.push(this.#rig.wanted);
    if (JSON.stringify(this.#rig.wanted) !== before) this.#chronicle.count("rotations");
    this.#chronicle.tell(`the files say ${JSON.stringify([this.#stack, this.#versions])}`);
  }

  #manifests() {
    return manifestsOf(this.#stack, this.#versions);
  }

  async #playRound(round: Round, number: number) {
    const [rig, { command, prune }] = [this.#rig, round];
    rig.clock.advance(round.pause);
    if (round.drift && drift(rig.sandbox, round.drift, number)) {
      // Reads show a new tag late.
      rig.clock.advance(10 * SECOND);
      this.#chronicle.count("the outsider overwrote a secret");
      this.#chronicle.tell(`the outsider overwrites the secrets of ${round.drift}`);
    }
    if (command === "watch") return this.#play(command, round, (options) => this.#watch(round, { ...options, prune }));
    this.#declare(round.edits, round.rotations);
    const hadSettled = this.#hasSettled;
    const planned =
      command === "apply"
        ? undefined
        : await this.#play("plan", {}, (options) => rig.planForReview(this.#manifests(), { ...options, prune }));
    const reviewed = command === "saved plan" ? planned?.result?.reviewed : undefined;
    const run = await this.#play(command, round, (options) => this.#apply({ ...options, prune, reviewed }));
    this.#hasSettled = run.isCalm && run.result?.settled === true;
    if (run.result?.settled) this.#judgeValues("honest", prune);
    if (run.isCalm && hadSettled && !round.drift) judgeRepeats(run.writes);
  }

  async #apply(options: RunOptions) {
    const isEmpty = Object.keys(this.#stack).length + this.#rig.store.records().length === 0;
    return this.#rig.apply(this.#manifests(), { prune: true, allowDestroy: isEmpty ? undefined : "*", ...options });
  }

  #destroy(options: RunOptions) {
    return this.#rig.store.records().length > 0 ? this.#rig.destroy(options) : this.#apply(options);
  }

  /** It begins with the files as they were, and is given the round's changes while its first writes are under way. */
  #watch({ edits, rotations }: Round, options: RunOptions) {
    const pause = (milliseconds: number) => this.#rig.clock.sleep(milliseconds, options.stop?.signal);
    this.#hasSettled = false;
    const during = async (update: (manifests: object[]) => Promise<unknown>) => {
      await pause(1.5 * SECOND);
      if (options.stop?.signal.aborted) return;
      this.#declare(edits, rotations);
      await update(this.#manifests());
      await pause(MINUTE);
    };
    return this.#rig.watch(this.#manifests(), during, options);
  }

  /** Runs one command, and searches all that it has stored or shown. */
  async #play<Result>(name: string, round: Mishaps & { echo?: Echo }, run: (options: RunOptions) => Promise<Result>) {
    const rig = this.#rig;
    const firstCall = rig.sandbox.calls.length;
    this.#chronicle.tell(name);
    this.#appUrls.clear();
    [rig.echo, this.#given] = [round.echo, [rig.wanted]];
    const onEvent = (event: RunEvent) => {
      rig.show("an event", event);
      this.#chronicle.tellOutcome(event);
    };
    const mishaps = { ...round, fault: round.echo ? undefined : round.fault };
    const isLeftNow = ({ action }: Call) => round.echo?.isLeft && !rig.echo && action === "GetResourceRequestStatus";
    const ended = await runWith(rig, this.#chronicle, mishaps, (options) =>
      run({ ...options, onEvent, killAfter: (call) => Boolean(options.killAfter?.(call) || isLeftNow(call)) }),
    );
    // A result has the sandbox's own log too, and a plan the reads that it hands to its apply.
    const { outcomes, resources, reviewed } = (ended.result ?? {}) as Record<string, unknown>;
    rig.show(`the result of ${name}`, [outcomes, resources, reviewed, ended.error?.message]);
    judgeLeaks(rig.shown.splice(0));
    return { ...ended, writes: rig.sandbox.calls.slice(firstCall).filter(({ write }) => write) };
  }

  #judgeValues(promise: "honest" | "converges", hasPruned: boolean) {
    const { sandbox, wanted } = this.#rig;
    for (const slot of this.#slots) {
      if (!hasPruned && (!wanted[slot] || liveOf(sandbox, slot).length > 1)) continue;
      const difference = differenceOf(sandbox, slot, wanted[slot]);
      if (difference) throw new Violation(promise, difference);
    }
  }

  /** The app may hold one resource, and name that of its former address. The user then destroys the one that it holds. */
  async #freeApp() {
    const { sandbox, store, wanted } = this.#rig;
    const only = this.#stack.app?.renamed ? "app-renamed" : "app";
    const held = store.records().find(({ address }) => address.endsWith(`/${only}`))?.external?.externalName;
    if (!wanted.app || !held || held === wanted.app.name || liveOf(sandbox, "app").length < 2) return;
    this.#chronicle.count("apps that named another record's resource");
    await this.#play(`destroy ${only}`, {}, (options) => this.#rig.destroy({ ...options, only, retryNow: true }));
  }

  async #converge(name: string, run: (options: RunOptions) => Promise<{ settled: boolean }>) {
    for (let tries = 0; tries < TRIES; tries++) {
      this.#rig.clock.advance(DAY / 4);
      if (tries > 0) await this.#freeApp();
      const { result } = await this.#play(name, {}, (options) => run({ ...options, retryNow: true }));
      if (result?.settled) return this.#judgeValues("converges", true);
    }
    throw new Violation("converges", `${name} does not settle`);
  }
}
