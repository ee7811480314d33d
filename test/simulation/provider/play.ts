// Plays one scenario, and throws at the first broken promise.
import { forget } from "../../../src/engine/edit-records.ts";
import { DAY } from "../../../src/model/clock.ts";
import { describeProblems } from "../../../src/model/outcome.ts";
import { edited } from "../arbitraries.ts";
import { Bed, EvenkeelProcess } from "../evenkeel-process.ts";
import { transcriptOf } from "../transcript.ts";
import { Violation } from "../violation.ts";
import { addressOf, manifestsIn, type Stack, slotAt, withoutDangling } from "./declared.ts";
import { ASKED, UNREAD } from "./excuses.ts";
import { Judge, judgeSecrecy, OWNER_TAG } from "./judge.ts";
import { Network } from "./network.ts";
import { meddle } from "./outsider.ts";
import { resourcesIn, runEvenkeel } from "./run.ts";
import type { Act, Round, Scenario } from "./scenario.ts";
import { TYPES } from "./types.ts";
import { type Resource, STALENESS, World } from "./world.ts";

const MOST_APPLIES = 4;
const FREELY = { pause: DAY, consent: true, prune: true };

export class Play {
  readonly #scenario: Scenario;
  readonly #bed = new Bed();
  readonly #world = new World(this.#bed);
  readonly #judge = new Judge(this.#bed, this.#world);
  /** The slots for which the provider has begun a create. */
  readonly #created = new Set<string>();
  /** The resources that evenkeel has reported as settled, and the slots in which the outsider has deleted another. */
  readonly #seen = new Set<Resource>();
  readonly #deletedUnseen = new Set<string>();
  /** The excuse of each slot that has needed a person. */
  readonly #asked = new Map<string, string>();
  #stack: Stack = {};
  #formerStack: Stack | undefined;
  #orphans = false;

  constructor(scenario: Scenario) {
    this.#scenario = scenario;
  }

  async run() {
    const { first, rounds, orphans, removalFault } = this.#scenario;
    this.#stack = withoutDangling(edited({}, first));
    for (const round of rounds) await this.#play(round);
    // A name that is taken blocks its slot. Once the outsider has given it up, everything must converge.
    await this.#play(FREELY);
    for (const one of this.#world.resources) if (one.maker === "outsider") this.#world.remove(one);
    await this.#converge();
    this.#orphans = orphans;
    await this.#stayQuiet();

    const before = this.#world.resources.map(({ id, values }) => [id, { ...values, [OWNER_TAG]: undefined }]);
    this.#stack = {};
    if (removalFault) await this.#play({ ...FREELY, faults: [removalFault] });
    await this.#settle();
    const left = JSON.stringify(this.#world.resources.map(({ id, values }) => [id, values]));
    if (left !== JSON.stringify(orphans ? before : []))
      throw new Violation(orphans ? "consent" : "accountable", `the destroy has left ${left}`);
  }

  *counts(): Iterable<readonly [string, number]> {
    const slots = this.#scenario.first.length;
    yield* this.#bed.counts;
    for (const excuse of [...this.#judge.allowed.values(), ...this.#asked.values()]) yield [excuse, 1];
    yield* [
      ["slots", slots],
      ["converged", slots - this.#asked.size],
      ["calls", this.#bed.calls.length],
    ] as const;
  }

  transcript(withReads: boolean) {
    return transcriptOf(this.#bed.story, this.#bed.calls, withReads);
  }

  #meddle(act: Act) {
    // Without an owner tag, evenkeel cannot tell its own resource from a later one of that name.
    const isTagged = this.#scenario.ownerTag && TYPES[act.slot].hasTags;
    if (act.act === "take" && !isTagged && this.#created.has(act.slot)) return;
    const unseen = this.#world.resources.filter((one) => !this.#seen.has(one));
    if (!meddle(this.#world, this.#stack, act)) return;
    for (const one of unseen) if (!this.#world.resources.includes(one)) this.#deletedUnseen.add(one.slot);
    this.#bed.tell(`the outsider: ${act.act} ${act.slot}`);
    this.#bed.count(`outsider: ${act.act}`);
    this.#judge.noteMeddling(act.slot);
  }

  /** Returns the outcomes that are not settled, by address. */
  async #play(round: Partial<Round>) {
    const [bed, judge] = [this.#bed, this.#judge];
    const { onlyPlans = false, consent = false, prune, meanwhile } = round;
    bed.clock.advance(round.pause);
    for (const act of round.meddling ?? []) this.#meddle(act);
    bed.clock.advance(STALENESS);
    const next = (round.rollsBack && this.#formerStack) || withoutDangling(edited(this.#stack, round.edits ?? []));
    [this.#formerStack, this.#stack] = [this.#stack, next];
    const flags = `${consent ? ", with consent" : ""}${prune ? ", pruning" : ""}`;
    bed.tell(`${onlyPlans ? "plan" : "apply"}${flags}: ${JSON.stringify(this.#stack)}`);

    const process = new EvenkeelProcess(bed, round.storeFault);
    const network = new Network(bed, this.#world, process, round.faults ?? []);
    const firstCall = bed.calls.length;
    judge.beginRun(this.#stack, { onlyPlans, consent, struck: network.struck });
    process.onStore = (record) => {
      if (onlyPlans) throw new Violation("quiet", "a plan wrote to the state");
      judgeSecrecy("the state", record);
    };
    network.onFailedWrite = (call, fault) => judge.noteFailure(call, fault);
    network.onCall = (call) => {
      if (bed.calls.length - firstCall === meanwhile?.call) this.#meddle(meanwhile.act);
      bed.judging(() => judge.judgeCall(call));
    };
    const onRequest = (method: string, slot: string) => {
      judge.noteRequest(method, slot);
      if (method === "create") this.#created.add(slot);
    };

    const request = this.#requestOf(consent, prune);
    const result = await runEvenkeel(process, network, request, { ...this.#scenario, onlyPlans, onRequest });
    if (bed.violation) throw bed.violation;
    if (process.isEndless) throw new Violation("converges", "the run never ends");
    if (!result) bed.tell("it was cut short");
    judge.endRun(result !== undefined);
    judgeSecrecy("the plan", result?.resources);
    const outcomes = [...(result?.outcomes ?? [])];
    for (const [address] of outcomes) if (this.#isSynced(address)) judge.judgeSynced(slotAt(address));
    return outcomes.filter(([, outcome]) => outcome?.type !== "settled");
  }

  #isSynced(address: string) {
    const conditions = this.#bed.store.record(address)?.status.conditions ?? [];
    const isDeclared = slotAt(address) in this.#stack && address === addressOf(slotAt(address));
    return isDeclared && conditions.some(({ type, status }) => type === "Synced" && status === "True");
  }

  #requestOf(consent: boolean, prune = false) {
    const resources = resourcesIn(manifestsIn(this.#stack, this.#orphans));
    const declared = resources.map(({ address }) => address);
    const stored = this.#bed.store.records().map(({ address }) => address);
    const onEvent = (event) => {
      this.#bed.judging(() => judgeSecrecy("an event", event));
      const { address, outcome: { type, problems = [], reason = "" } = {} } = event;
      if (type === "settled" && !address.includes("~")) this.#seen.add(this.#world.of(slotAt(address)).at(-1));
      if (type) this.#bed.tell(`${address}: ${type} ${describeProblems(problems)}${reason}`);
    };
    const remove = new Set(prune ? stored.filter((address) => !declared.includes(address)) : []);
    return { resources, remove, allowDestroy: new Set(consent ? [...declared, ...stored] : []), onEvent };
  }

  /** Where nothing could show what a create did, the user looks, deletes what it made, and drops the record. */
  async #answer(address: string) {
    const slot = slotAt(address);
    const stored = JSON.stringify(this.#bed.store.records());
    const lost = this.#world.of(slot).filter(({ id }) => !stored.includes(id));
    const hasTag = this.#scenario.ownerTag && TYPES[slot].hasTags;
    const leavesProof = TYPES[slot].name || (hasTag && (TYPES[slot].service === "ec2" || lost.length > 0));
    const isUnanswered = !leavesProof && this.#judge.unanswered.has(slot);
    if (!isUnanswered && (TYPES[slot].name || !this.#deletedUnseen.has(slot) || lost.length > 0)) return;
    this.#bed.tell(`the user deletes [${lost.map(({ id }) => id)}], and forgets ${address}`);
    for (const one of lost) this.#world.remove(one);
    this.#asked.set(slot, isUnanswered ? ASKED : UNREAD);
    await forget(this.#bed.store, [address]);
  }

  async #settle() {
    for (let applies = 1; ; applies++) {
      const unsettled = await this.#play(FREELY);
      if (unsettled.length === 0) return;
      if (applies === MOST_APPLIES) throw new Violation("converges", `${unsettled[0][0]} does not settle`);
      for (const [address, outcome] of unsettled) if (outcome?.type === "blocked") await this.#answer(address);
    }
  }

  async #converge() {
    await this.#settle();
    for (const slot of Object.keys(TYPES)) {
      const [isDeclared, all] = [slot in this.#stack, this.#world.of(slot)];
      const differences = isDeclared ? this.#judge.differencesOf(slot) : [];
      if (differences.length > 0) throw new Violation("converges", `${slot} differs: ${differences}`);
      if (all.length > Number(isDeclared)) throw new Violation("accountable", `${all[0].id} has no manifest`);
    }
  }

  async #stayQuiet() {
    const firstCall = this.#bed.calls.length;
    await this.#play(FREELY);
    const write = this.#bed.calls.slice(firstCall).find((call) => call.write);
    if (write) throw new Violation("quiet", `${write.action} was sent after all had settled`);
  }
}
