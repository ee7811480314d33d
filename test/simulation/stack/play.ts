// Plays one scenario with the real engine, kinds and SDK, and throws at the first broken promise.
import type { RunEvent } from "../../../src/engine/events.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../../src/model/clock.ts";
import { OWNER_TAG } from "../../../src/model/kind.ts";
import { describeProblems } from "../../../src/model/outcome.ts";
import { UserError } from "../../../src/model/user-error.ts";
import type { Call } from "../../../src/sandbox/index.ts";
import type { RunOptions } from "../../support/rig.ts";
import { type StoryLine, transcriptOf } from "../transcript.ts";
import { Violation } from "../violation.ts";
import { HOME, slotAt } from "./declared.ts";
import type { Excuse } from "./excuses.ts";
import { factsOf } from "./facts.ts";
import { FaultyRig, STALENESS } from "./faulty-rig.ts";
import { History } from "./history.ts";
import { judgeEnd, judgeForeign, judgeStatus } from "./judge-state.ts";
import { slotIn, WriteJudge } from "./judge-writes.ts";
import { edited, type Round, type Scenario, type Slot, type Stack } from "./scenario.ts";

const WATCHED_FOR = 15 * MINUTE;
/** The longest that any quota here can hold a step up is a day. */
const DAYS_TO_SETTLE = 4;
/** A run that makes more calls than this will never end. */
const MOST_CALLS = 20_000;

const LINK = "cloudcontrol.Resource/link";

const isCreate = ({ action }: Call) => /^(Create|Register|Put)/.test(action);

export class Play {
  readonly rig: FaultyRig;
  /** What happened, for people. */
  readonly story: StoryLine[] = [];
  /** How each slot ended: `converged`, or the reason why it could not. */
  readonly endings: (Excuse | "converged")[] = [];
  readonly #scenario: Scenario;
  readonly #history = new History();
  readonly #judge = new WriteJudge(this.#history);
  /** What has not settled in this run, with its problems. */
  readonly #unsettled = new Map<string, string>();
  /** The slots for which this run has sent a create with no owner tag. */
  readonly #untagged = new Set<Slot>();
  /** Whether the last round ended with everything settled, and nothing disturbed it. */
  #hasSettled = false;
  #violation: unknown;
  #stop = new AbortController();

  constructor(scenario: Scenario) {
    this.#scenario = scenario;
    this.#history.hasUnreturned = scenario.unreturned;
    this.rig = new FaultyRig(scenario);
    this.rig.onWrite = (sent) => {
      const slot = isCreate(sent.call) ? slotIn(sent.call, sent.facts) : undefined;
      if (slot) this.#history.unsettledSinceCreate.add(slot);
      if (slot && !JSON.stringify(sent.call.input).includes(OWNER_TAG)) this.#untagged.add(slot);
      this.#judging(() => this.#judge.judge(sent));
    };
    const isEndless = () => {
      if (this.rig.sandbox.calls.length > MOST_CALLS) this.#fail(new Violation("polite", "the calls never end"));
      return false;
    };
    this.rig.sandbox.addFault({ match: { when: isEndless }, effect: "drop" });
  }

  async run() {
    const { first, rounds, removalFault } = this.#scenario;
    for (const [number, round] of rounds.entries())
      await this.#playRound(number === 0 ? { ...round, edits: [...first, ...round.edits] } : round);
    const excused = await this.#converge("apply, with nothing going wrong");
    await this.#stayQuiet(new Set(excused.keys()));
    if (removalFault) {
      const edits = this.#history.slots().map((slot) => ({ slot, changes: "remove" as const }));
      await this.#playRound({ pause: DAY, meddling: [], edits, consent: true, prune: true, faults: [removalFault] });
    }
    this.#declare({});
    const left = await this.#converge("destroy");
    for (const slot of this.#history.policies.keys()) {
      const adopted = this.#history.asked.has(slot) ? "it converged once a person had adopted it" : undefined;
      this.endings.push(excused.get(slot) ?? left.get(slot) ?? adopted ?? "converged");
    }
  }

  *counts(): Iterable<readonly [string, number]> {
    yield* this.rig.struck;
    for (const name of [...this.endings, ...this.#history.allowed.values()]) yield [name, 1];
    yield ["slots", this.endings.length];
    yield ["calls", this.rig.sandbox.calls.length];
  }

  transcript(withReads: boolean) {
    return transcriptOf(this.story, this.rig.sandbox.calls, withReads);
  }

  #tell(text: string) {
    this.story.push({ call: this.rig.sandbox.calls.length, text });
  }

  /** What is thrown inside a call would be taken for the network's fault, so it is kept, and the run is stopped. */
  #judging(judge: () => void) {
    try {
      judge();
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(error: unknown) {
    this.#violation ??= error;
    this.#stop.abort();
  }

  #declare(stack: Stack) {
    const before = this.#history.stack;
    for (const slot of [...this.#history.slots(), ...(Object.keys(stack) as (keyof Stack)[])])
      if (JSON.stringify(before[slot]) !== JSON.stringify(stack[slot])) this.#judge.noteEdit(slot);
    this.#history.declare(stack);
    this.#tell(`the files say ${JSON.stringify(stack)}`);
    return this.#manifests();
  }

  #manifests() {
    return this.#history.declared.map(({ manifest }) => manifest);
  }

  #meddle(act: Round["meddling"][number]) {
    // Two outsiders who both take a name that evenkeel is about to use cannot be told apart without its tag.
    if (!this.#scenario.ownerTag && (act.act === "squat" || act.act === "register")) return;
    this.#tell(`the outsider tries: ${act.act} ${act.slot}`);
    this.rig.note(`outsider: ${act.act}`);
    this.#judge.recentlyChanged.add(act.slot);
    this.#judging(() => judgeForeign(factsOf(this.rig.sandbox), this.#history));
    this.#history.meddle(this.rig.sandbox, act, this.rig.trueTime());
  }

  #begin(name: string, round: Partial<Round>): RunOptions {
    const [{ rig }, history] = [this, this.#history];
    const { consent = false, prune = false, crash } = round;
    this.#tell(`${name}${consent ? ", with consent" : ""}${prune ? ", pruning" : ""}`);
    this.#stop = new AbortController();
    // The user knows that nobody else has made these, and does as the last run's remedy says.
    const vouchedFor = this.#askedAbout().map(slotAt);
    this.#untagged.clear();
    this.#unsettled.clear();
    rig.beginRun(round);
    history.beginRun(consent, prune);
    const released = history.declared.filter(
      ({ slot }) => history.released.has(slot) && !history.foreign.has(`${slot} id`),
    );
    const isOwn = ({ facts }) => !Object.keys(facts).some((fact) => history.foreign.has(fact));
    return {
      stop: this.#stop,
      prune,
      ownerTag: this.#scenario.ownerTag,
      allowDestroy: consent && history.declared.length + rig.store.records().length > 0 ? "*" : undefined,
      adopt: history.declared
        .filter((one) => (released.includes(one) && isOwn(one)) || (vouchedFor.includes(one.slot) && isOwn(one)))
        .map(({ address }) => address),
      killAt: crash?.point,
      killAfter: ({ write }) => write && rig.writes - 1 === crash?.afterWrite,
      onEvent: (event) => this.#hear(event),
    };
  }

  /** The addresses for which evenkeel is asking whether its create made what it has found. */
  #askedAbout() {
    return this.rig.store
      .records()
      .flatMap(({ address, external }) => (external?.lifecycle.phase === "createUnknown" ? address : []));
  }

  #judgeQuestions(isWhole: boolean) {
    const history = this.#history;
    if (!isWhole || this.rig.hasHadFault) for (const slot of this.#untagged) history.unconfirmed.add(slot);
    for (const address of this.#askedAbout()) {
      history.asked.add(slotAt(address));
      if (!history.unconfirmed.has(slotAt(address)))
        throw new Violation("accountable", `${address} waits for a person, though its create left proof`);
    }
  }

  #hear(event: RunEvent) {
    if (event.type !== "outcome") return;
    const { address, outcome } = event;
    const problems =
      "problems" in outcome ? describeProblems(outcome.problems) : "reason" in outcome ? outcome.reason : "";
    if (outcome.type === "settled") this.#unsettled.delete(address);
    else this.#unsettled.set(address, problems);
    const record = outcome.type === "settled" ? this.rig.store.record(address) : undefined;
    const synced = record?.status.conditions.find(({ type }) => type === "Synced")?.status;
    if (outcome.type === "settled" && synced !== "Unknown") this.#history.unsettledSinceCreate.delete(slotAt(address));
    if (
      outcome.type === "settled" &&
      synced === "True" &&
      /\/\w+(-renamed)?$/.test(address) &&
      !/Replica/.test(address)
    )
      this.#history.renamedWhileKept.delete(slotAt(address));
    const table = /\/(orders|carts|ledger)(-renamed)?$/.exec(address)?.[1];
    if (table && outcome.type === "settled" && !/Replica/.test(address) && !this.rig.hasStoreFailed)
      this.#history.inService.add(this.rig.sandbox.table(HOME, table)?.description.TableId);
    if (outcome.type !== "waiting" || outcome.until === undefined)
      this.#tell(`${address}: ${outcome.type} ${problems}`);
  }

  /** Whether the run got to its end. Only a dead process, or a failure of the whole run that it reports, ends it sooner. */
  async #ended(running: Promise<unknown>) {
    const isWhole = await running.then(
      () => !this.#stop.signal.aborted,
      (error) => {
        if (!(error instanceof UserError && this.rig.hasHadFault) && !this.#stop.signal.aborted) throw error;
        return false;
      },
    );
    if (this.#violation) throw this.#violation;
    if (this.#stop.signal.aborted) this.rig.note("crash");
    if (!isWhole) this.#tell("it was cut short");
    this.#judgeQuestions(isWhole);
    return isWhole;
  }

  async #playRound(round: Round) {
    const [{ rig }, history] = [this, this.#history];
    rig.clock.advance(round.pause);
    if (this.#hasSettled && round.pause >= HOUR)
      for (const slot of history.slots()) this.#judge.recentlyChanged.delete(slot);
    for (const act of round.meddling) this.#meddle(act);
    rig.clock.advance(10 * SECOND);
    const [stack, startedAt, over] = [edited(history.stack, round.edits), rig.trueTime(), new AbortController()];
    const [delay, act] = round.meanwhile ?? [];
    if (act) void rig.clock.sleep(delay, over.signal).then(() => over.signal.aborted || this.#meddle(act));

    const running = round.watch === undefined ? this.#apply(stack, round) : this.#watch(stack, round);
    const isWhole = await this.#ended(running.finally(() => over.abort()));
    const facts = factsOf(rig.sandbox);
    judgeForeign(facts, history);
    if (isWhole && !rig.hasStoreFailed) judgeStatus(rig.store.records(), facts, history, startedAt - STALENESS);
    history.endRun(facts);
    if (isWhole && !rig.hasHadFault) history.noteStored();
    this.#hasSettled = isWhole && !rig.hasHadFault && !act && this.#unsettled.size === 0;
    this.#judge.endRun(isWhole && !rig.hasStoreFailed);
  }

  #apply(stack: Stack, round: Round) {
    const manifests = this.#declare(stack);
    return this.rig.apply(manifests, this.#begin("apply", round));
  }

  #watch(stack: Stack, round: Round) {
    const options = this.#begin("watch", { ...round, consent: false });
    const pause = (milliseconds: number) => this.rig.clock.sleep(milliseconds, options.stop?.signal);
    const during = async (update: (manifests: object[]) => Promise<unknown>) => {
      await pause(round.watch ?? 0);
      if (options.stop?.signal.aborted) return;
      const manifests = this.#declare(stack);
      this.#history.beginRun(false, round.prune);
      await update(manifests);
      await pause(WATCHED_FOR);
    };
    return this.rig.watch(this.#manifests(), during, options);
  }

  async #converge(name: string) {
    const [{ rig }, history] = [this, this.#history];
    for (let day = 0; day < DAYS_TO_SETTLE; day++) {
      rig.clock.advance(DAY + MINUTE);
      const options = this.#begin(name, { consent: true, prune: true });
      const isEmpty = rig.store.records().length === 0;
      const running = name === "destroy" && !isEmpty ? rig.destroy(options) : rig.apply(this.#manifests(), options);
      await this.#ended(running);
      history.noteStored();
      this.#judge.endRun(true);
      const facts = factsOf(rig.sandbox);
      judgeForeign(facts, history);
      history.endRun(facts);
      judgeStatus(rig.store.records(), facts, history, Number.POSITIVE_INFINITY);
      const { outcomes } = await running;
      // A lost create that cannot be sent again, as while a dependency is blocked, is sought once its token has expired.
      const awaitsExpiry = day < 2 && this.#unsettled.has(LINK) && history.unconfirmed.has("link");
      const mayMove = rig.writes > 0 || awaitsExpiry || outcomes.some((outcome) => outcome?.type === "retry");
      if (this.#unsettled.size === 0 || !(mayMove || this.#askedAbout().length > 0)) break;
    }
    const unsynced = rig.store
      .records()
      .filter(({ status }) => status.conditions.some(({ type, status }) => type === "Synced" && status !== "True"))
      .map(({ address }) => slotAt(address));
    return judgeEnd(factsOf(rig.sandbox), history, { unsettled: this.#unsettled, unsynced: new Set(unsynced) });
  }

  async #stayQuiet(excused: Set<Slot | undefined>) {
    const { rig } = this;
    rig.clock.advance(DAY);
    const before = JSON.stringify([...factsOf(rig.sandbox)]);
    const running = rig.apply(this.#manifests(), this.#begin("apply again", { consent: true, prune: true }));
    await this.#ended(running);
    const { accepted, refused } = await running;
    // What cannot converge may be tried again, and refused. Cloud Control refuses only after it has accepted.
    const facts = factsOf(rig.sandbox);
    const isExcused = (call: Call) =>
      excused.has(slotIn(call, facts)) && (call.error || call.action.endsWith("Resource"));
    const write = [...accepted, ...refused].find((call) => !isExcused(call));
    if (write || JSON.stringify([...facts]) !== before)
      throw new Violation("quiet", `${(write ?? accepted[0])?.action} was sent after all had settled`);
    this.#judge.endRun(false);
  }
}
