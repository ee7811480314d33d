// Plays one scenario, and throws at the first broken promise.
import type { ResourcePlan } from "../../../src/engine/reconcile/resource-plan.ts";
import { forPrompt } from "../../../src/engine/review/prompt.ts";
import type { ReviewedPlan } from "../../../src/engine/review/reviewed-plan.ts";
import { DAY, MINUTE } from "../../../src/model/clock.ts";
import type { RunOptions } from "../../support/rig.ts";
import type { Mishaps } from "../small/arbitraries.ts";
import { Chronicle } from "../small/chronicle.ts";
import { runWith } from "../small/runs.ts";
import { declaredBy, slotAt } from "../stack/declared.ts";
import { factsOf } from "../stack/facts.ts";
import { FaultyRig } from "../stack/faulty-rig.ts";
import { edited, type Stack } from "../stack/scenario.ts";
import { Violation } from "../violation.ts";
import { ConsentJudge, type Given } from "./judge.ts";
import { meddle } from "./outsider.ts";
import { type Act, CASTS, type Change, type Round, type Scenario, type Slot } from "./scenario.ts";
import { User, wantedBy } from "./user.ts";
import { WHOLE, World } from "./world.ts";

const TRIES = 4;

export const ADOPTED_UNLIKE = "an adopted resource has another create-only value";
export const NAME_TAKEN = "someone else has the name that it moves to";

/** What a plan leaves for its apply. */
interface Review {
  resources: readonly ResourcePlan[];
  reviewed?: ReviewedPlan;
  shown?: Given["reviewed"];
  /** Whether it showed nothing in the way, and the user has approved all its losses. */
  isClear: boolean;
}

type Command = Pick<Round, "command" | "adopts"> & { approves: readonly string[] };

export class Play {
  readonly #rig = new FaultyRig({ quirks: {}, unreturned: false });
  readonly #chronicle = new Chronicle(this.#rig.sandbox);
  readonly #world = new World(this.#rig.sandbox);
  readonly #judge = new ConsentJudge(this.#world, (name) => this.#chronicle.count(name));
  readonly #user = new User();
  readonly #scenario: Scenario;
  readonly #slots: Slot[];
  /** The instances that the state in use did not create. */
  readonly #foreign = new Set<string>();
  #store = this.#rig.store;

  constructor(scenario: Scenario) {
    this.#scenario = scenario;
    this.#slots = CASTS[scenario.cast];
    this.#rig.onWrite = ({ call, facts }) => {
      this.#judge.look(this.#slots, facts);
      this.#chronicle.judging(() => this.#judge.judge(call, facts));
    };
  }

  async run() {
    this.#declare(edited({}, this.#scenario.first));
    await this.#apply({ command: "apply" });
    for (const round of this.#scenario.rounds) await this.#playRound(round);
    const [excuse] = this.#slots.flatMap((slot) => this.#excuseFor(slot) ?? []);
    if (!excuse) await this.#converge();
    this.#declare({});
    await this.#converge();
    this.#chronicle.count("slots", this.#slots.length);
    this.#chronicle.count(excuse ?? "converged", this.#slots.length);
  }

  counts() {
    return [...this.#rig.struck, ...this.#chronicle.counts()];
  }

  transcript(withReads: boolean) {
    return this.#chronicle.transcript(withReads);
  }

  #declare(stack: Stack) {
    [this.#user.stack, this.#judge.wanted] = [stack, wantedBy(stack)];
    this.#chronicle.tell(`the files say ${JSON.stringify(stack)}`);
  }

  /** Why a Cloud Control resource that this state did not create keeps the manifest from converging, if it does. */
  #excuseFor(slot: Slot) {
    const { wanted } = this.#judge;
    const instances = this.#world.dataOf(slot).filter(({ part }) => part === WHOLE);
    const named = instances.find(({ instance, fact }) => this.#foreign.has(instance) && fact in wanted);
    if (!named || slot === "orders") return undefined;
    if (this.#world.factAt(named.fact) !== wanted[named.fact]) return ADOPTED_UNLIKE;
    return instances.length > 1 ? NAME_TAKEN : undefined;
  }

  #noteForeign(slots: readonly Slot[]) {
    for (const { instance } of slots.flatMap((slot) => this.#world.dataOf(slot))) this.#foreign.add(instance);
  }

  async #playRound(round: Round) {
    const before = this.#user.stack;
    this.#rig.clock.advance(round.pause);
    if (round.tidies) this.#user.tidy();
    this.#declare(edited(before, round.edits));
    const planned = this.#user.stack;
    const review = await this.#plan(round);
    await this.#change(round.between);
    let run = await this.#apply(round, review, round);
    const isRunAgain = !run.isCalm;
    if (isRunAgain) {
      await this.#change(round.afterwards);
      this.#rig.clock.advance(MINUTE);
      run = await this.#apply({ ...round, meanwhile: undefined }, review);
    }
    const isUnchanged = !round.between && !round.meanwhile && !(isRunAgain && round.afterwards);
    if (isUnchanged && review.isClear && run.isCalm && round.command !== "watch")
      this.#judgeWentThrough(review, run.result);
    if (round.repeats) await this.#repeat(round, before, planned, review);
    else if (round.losesState) this.#loseState();
  }

  #judgeWentThrough({ resources }: Review, result: { settled: boolean; problems: string }) {
    const difference = result.settled ? this.#difference() : result.problems;
    if (difference !== undefined)
      throw new Violation("converges", `an approved plan did not go through: ${difference}`);
    if (resources.some(({ destructive }) => destructive)) this.#chronicle.count("approved plans that went through");
  }

  /** Puts back what was lost, and asks for the same again with no new approval. */
  async #repeat(round: Round, before: Stack, planned: Stack, review: Review) {
    await this.#asColleague(before);
    if (round.losesState) this.#loseState();
    this.#declare(planned);
    this.#chronicle.count("losses asked for again", review.resources.filter(({ destructive }) => destructive).length);
    const command = round.command === "saved plan with --allow-destroy" ? round.command : "apply";
    await this.#apply({ command, adopts: true }, command === "apply" ? undefined : review);
  }

  /** A link would be lost with the state, and so would the older of two databases. */
  #loseState() {
    const isSafe = (slot: Slot) => this.#world.dataOf(slot).filter(({ part }) => part === WHOLE).length < 2;
    if (this.#slots.includes("link") || !this.#slots.every(isSafe)) return;
    this.#store = this.#store.emptied();
    this.#noteForeign(this.#slots);
    this.#chronicle.count("lost states");
    this.#chronicle.tell("the state is lost");
  }

  async #change(change: Change | undefined) {
    if (!change) return;
    if ("edit" in change) this.#declare(edited(this.#user.stack, change.edit ? [change.edit] : []));
    else if ("outsider" in change) this.#meddle(change.outsider, false);
    else await this.#asColleague(edited(this.#user.stack, change.colleague));
  }

  #meddle(act: Act, isDuringRun: boolean) {
    this.#chronicle.tell(`the outsider tries: ${act.act} ${act.slot}`);
    this.#judge.look(this.#slots);
    const isDone = meddle(this.#rig, act, isDuringRun);
    if (isDone) this.#chronicle.count(`outsider: ${act.act}`);
    if (isDone && !isDuringRun && /^re/.test(act.act)) this.#noteForeign([act.slot]);
    this.#judge.look(this.#slots);
  }

  async #asColleague(stack: Stack) {
    this.#chronicle.tell(`a colleague applies ${JSON.stringify(stack)}, with consent to anything`);
    this.#judge.given = { approvals: [], isBlanket: true };
    const manifests = declaredBy(stack).map(({ manifest }) => manifest);
    const options = { ...this.#options(stack, false), allowDestroy: this.#everything(stack), approvals: undefined };
    await runWith(this.#rig, this.#chronicle, {}, (more) => this.#rig.apply(manifests, { ...options, ...more }));
    this.#judge.look(this.#slots);
  }

  /** A pattern that matches nothing is an error. */
  #everything(stack: Stack) {
    return Object.keys(stack).length + this.#store.records().length > 0 ? "*" : undefined;
  }

  #options(stack: Stack, adopts = false): RunOptions {
    const adopt = declaredBy(stack).flatMap(({ slot, address }) => (adopts && slot !== "link" ? address : []));
    const stackIsNamed = this.#scenario.isNamed;
    return { store: this.#store, prune: true, retryNow: true, stackIsNamed, adopt, approvals: this.#user.flags() };
  }

  async #plan({ command, adopts, approves }: Command): Promise<Review> {
    const user = this.#user;
    this.#rig.beginRun();
    const { resources, reviewed } = await this.#rig.planForReview(user.manifests(), this.#options(user.stack, adopts));
    const shown = resources.flatMap((resource) => this.#judge.lossesIn(resource));
    let isClear = resources.every((one) => one.problems.length === 0 && !one.awaitsAdoption && !one.waitingFor);
    for (const resource of resources) {
      const { address, action, steps, approvalDigest: digest, destructive } = resource;
      const how = approves[this.#slots.indexOf(slotAt(address) as Slot)] ?? "flag";
      const summary = steps.map(({ summary, loses }) => (loses ? `${summary} (loses data)` : summary)).join(", ");
      this.#chronicle.tell(`plan: ${address} ${action} ${summary}${destructive ? `, approved by ${how}` : ""}`);
      if (!destructive || digest === undefined) continue;
      if (how === "not") isClear = false;
      else user.approve(resource, { address, digest, losses: this.#judge.lossesIn(resource) }, how);
    }
    if (command === "apply" || command === "watch") return { resources, isClear };
    const kept = command === "prompt" ? forPrompt(reviewed, resources) : JSON.parse(JSON.stringify(reviewed));
    return { resources, isClear, shown, reviewed: kept };
  }

  async #apply({ command, adopts, meanwhile }: Partial<Round>, review?: Review, mishaps: Mishaps = {}) {
    const [rig, user, over] = [this.#rig, this.#user, new AbortController()];
    const isBlanket = command === "saved plan with --allow-destroy";
    this.#chronicle.tell(`${command}${adopts ? ", adopting" : ""}`);
    this.#judge.given = { approvals: user.approvals(), isBlanket, reviewed: review?.shown };
    const allowDestroy = isBlanket ? this.#everything(user.stack) : undefined;
    const options = { ...this.#options(user.stack, adopts), allowDestroy, reviewed: review?.reviewed };
    const [delay, act] = meanwhile ?? [];
    if (act) void rig.clock.sleep(delay, over.signal).then(() => over.signal.aborted || this.#meddle(act, true));
    const run = await runWith(rig, this.#chronicle, mishaps, (more) =>
      command === "watch"
        ? rig.watch(user.manifests(), () => rig.clock.sleep(3 * MINUTE, more.stop.signal), { ...options, ...more })
        : rig.apply(user.manifests(), { ...options, ...more }),
    ).finally(() => over.abort());
    this.#judge.look(this.#slots);
    const isRefused = (outcome) => outcome?.problems?.some(({ approvalDigest }) => approvalDigest !== undefined);
    this.#chronicle.count("losses held back for want of consent", run.result?.outcomes.filter(isRefused).length ?? 0);
    return run;
  }

  /** The first declared thing that the sandbox lacks. What is no longer declared may have been left to others. */
  #difference() {
    const facts = factsOf(this.#rig.sandbox);
    const wanted = Object.entries(this.#judge.wanted);
    const [fact, value] = wanted.find(([fact, value]) => value !== undefined && facts.get(fact) !== value) ?? [];
    return fact && `${fact} is ${facts.get(fact)}, not ${value}`;
  }

  /** The user plans, approves each loss by its digest, and applies. */
  async #converge() {
    let difference: string | undefined;
    for (let tries = 0; tries < TRIES; tries++) {
      this.#rig.clock.advance(DAY / 8);
      const command = { command: "apply", adopts: true, approves: [] } as const;
      const review = await this.#plan(command);
      const isIdle = review.resources.every(
        ({ action, address }) => action === "none" && slotAt(address) in this.#user.stack,
      );
      const { result, isCalm } = isIdle ? { result: { settled: true }, isCalm: false } : await this.#apply(command);
      if (review.isClear && isCalm) this.#judgeWentThrough(review, result);
      difference = result.settled ? this.#difference() : result.problems;
      if (difference === undefined) return;
    }
    throw new Violation("converges", `with every loss approved: ${difference}`);
  }
}
