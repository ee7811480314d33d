// One history: the steps, then calm, then a person's remedies, and then the deletion of everything.
import { MINUTE, SECOND } from "../../../src/model/clock.ts";
import type { History } from "../suite.ts";
import { transcriptOf } from "../transcript.ts";
import { ObjectJudge } from "./judge-objects.ts";
import { SettledJudge } from "./judge-settled.ts";
import { WriteJudge } from "./judge-writes.ts";
import { Leaders, POLL } from "./leaders.ts";
import { Ledger } from "./ledger.ts";
import { Lives } from "./lives.ts";
import { Losses } from "./losses.ts";
import { OBJECTS, pathTo } from "./objects.ts";
import { type Scenario, type Step, watchOfObject } from "./scenario.ts";
import { User } from "./user.ts";
import { World } from "./world.ts";

/** Longer than the operator waits before it tries a request again. */
const STILL_FOR = 100 * SECOND;
/** Long enough for the operator to see that it has ended, too. */
const INDEX_BUILD = 2 * MINUTE;
const LONGEST_SETTLING = 30 * MINUTE;
/** One approval may uncover the next loss. */
const ROUNDS_OF_REMEDIES = 5;
const UNHINDERED = { paused: false, protect: false, invalid: false, locked: false, uses: "" };

/** The operator takes its jitter from Math.random. This is a Lehmer generator to stand in for it. */
function seeded(seed: number) {
  let state = seed * 7919 + 1;
  return () => {
    state = (state * 48271) % 0x7fffffff;
    return state / 0x7fffffff;
  };
}

export class Play implements History {
  readonly #world: World;
  readonly #lives: Lives;
  readonly #ledger: Ledger;
  readonly #leaders: Leaders;
  readonly #user: User;
  readonly #losses: Losses;
  readonly #objectJudge: ObjectJudge;
  readonly #settledJudge: SettledJudge;
  #polledAt = 0;

  constructor(scenario: Scenario) {
    const world = new World(scenario);
    const [lives, ledger] = [new Lives(world), new Ledger(world)];
    [this.#world, this.#lives, this.#ledger] = [world, lives, ledger];
    this.#leaders = new Leaders(world, lives);
    this.#user = new User(world);
    this.#losses = new Losses(world, this.#user);
    this.#objectJudge = new ObjectJudge(world, lives, ledger);
    this.#settledJudge = new SettledJudge(world, lives, ledger);
    const writeJudge = new WriteJudge(world, lives, ledger);
    this.#leaders.beforeWrite = () => this.#objectJudge.noteMatches();
    this.#leaders.afterWrite = (call) => {
      writeJudge.judge(call);
      if (/^(Create|UpdateTable)/.test(call.action)) this.#objectJudge.noteUntraceable();
    };
  }

  async run() {
    const [world, { random }] = [this.#world, Math];
    Math.random = seeded(world.scenario.jitter);
    await this.#play().then(
      () => world.end(),
      (error) => world.end(error),
    );
    await world.idle();
    try {
      await this.#leaders.stop();
    } finally {
      Math.random = random;
    }
    if (world.failure) throw world.failure;
  }

  counts() {
    const slots = new Set(this.#lives.all().map(({ slot }) => slot));
    const converged = [...slots].filter((slot) => this.#ledger.existing(slot).length === 0);
    const totals = { slots: slots.size, converged: converged.length, "calls to AWS": this.#world.sandbox.calls.length };
    return [...this.#world.counts, ...Object.entries(totals)];
  }

  transcript(withReads: boolean) {
    return transcriptOf(this.#world.story, this.#world.sandbox.calls, withReads);
  }

  async #play() {
    const [world, leaders] = [this.#world, this.#leaders];
    const { first, calm, steps, restarts } = world.scenario;
    leaders.start();
    for (const { who, changes } of first) this.#user.apply(who, ...changes);
    await world.wait(calm);
    for (const { after, ...step } of steps) {
      await world.wait(after);
      world.tell(JSON.stringify(step));
      this.#take({ after, ...step });
    }
    // The last faults still have the last steps' work to strike.
    await world.wait(Math.max(20 * SECOND, leaders.watches.calmAt - world.clock.now()));
    leaders.endFaults();
    await world.idle();
    world.tell("the faults have stopped");
    await this.#settle();
    await this.#checkQuiet(restarts);
    await this.#remedy();
    await this.#deleteEverything();
  }

  #take(step: Step) {
    const [world, user, leaders, losses] = [this.#world, this.#user, this.#leaders, this.#losses];
    if ("down" in step && step.down > 0) leaders.kill(step.down);
    if (step.do === "rename" && step.lag > 0)
      leaders.watches.disturb({ after: 0, do: "delay a watch", watch: watchOfObject(step.to), by: step.lag });
    if (step.do === "apply") user.apply(step.who, ...step.changes);
    else if (step.do === "delete") user.delete(pathTo(step.who));
    else if (step.do === "recreate") world.meanwhile(() => user.recreate(step));
    else if (step.do === "rename") world.meanwhile(() => user.rename(step));
    else if (step.do === "remove the finalizer") user.removeFinalizer(step);
    else if (step.do === "approve") user.approve();
    else if (step.do === "lose data") world.meanwhile(() => user.loseData(step));
    else if (step.do === "delete the namespace") world.meanwhile(() => user.deleteNamespace(step));
    else if (step.do === "delete credentials") world.meanwhile(() => user.deleteCredentials(step));
    else if (step.do === "back up") losses.backUp();
    else if (step.do === "restore") losses.restore(step);
    else if (step.do === "lose a record") losses.loseRecord(step);
    else if (step.do === "lose all records") losses.loseAllRecords();
    else if (step.do === "fail requests") leaders.requestFaults.push(step);
    else if (step.do === "fail calls") leaders.callFaults.push(step);
    else if (step.do === "restart") leaders.restart(step.lasts);
    else if (step.do === "kill") leaders.killAtPoint(step);
    else leaders.watches.disturb(step);
    if (!("down" in step)) return;
    world.hasLostRecords = true;
    this.#objectJudge.noteUntraceable();
  }

  /** Waits until the operator has stopped writing, and judges what it has come to. */
  async #settle() {
    await this.#waitUntilStill();
    if (this.#needsPoll()) await this.#world.wait(1.1 * POLL).then(() => this.#waitUntilStill());
    // Some changes are found only by the next poll.
    for (let polls = 0; polls < 2 && this.#settledJudge.unsettled().some(({ reason }) => !reason); polls++) {
      this.#world.count("waits for a poll");
      await this.#world.wait(POLL);
      await this.#waitUntilStill();
    }
    this.#settledJudge.judge();
  }

  /** Only a poll corrects a record that was rolled back, or tells an observer what another object has written. */
  #needsPoll() {
    const [world, present] = [this.#world, this.#lives.present()];
    const isRolledBack = Math.max(world.rolledBackAt, world.pollNeededAt) > this.#polledAt && present.length > 0;
    const isObserved = present.some(
      ({ policy, life }) => policy === "observe" && this.#lives.all(life.slot).length > 1,
    );
    this.#polledAt = world.clock.now();
    return isRolledBack || isObserved;
  }

  async #waitUntilStill() {
    const [world, since] = [this.#world, this.#world.clock.now()];
    for (let left = STILL_FOR; left > 0; left = this.#leaders.lastWrite.at + STILL_FOR - world.clock.now()) {
      await world.wait(left);
      while (this.#ledger.isIndexChanging()) await world.wait(INDEX_BUILD);
      if (world.clock.now() > since + LONGEST_SETTLING)
        world.fail("quiet", `the operator never stops writing: ${this.#leaders.lastWrite.what}`);
    }
  }

  async #checkQuiet(restarts: boolean) {
    const [world, leaders] = [this.#world, this.#leaders];
    if (world.objects().length === 0) return;
    world.tell("all is settled");
    if (restarts) leaders.restart(SECOND);
    // A new leader may know less about an object that is held, and says so.
    if (restarts && this.#settledJudge.unsettled().length > 0) await this.#settle();
    const [firstCall, isHeld] = [world.sandbox.calls.length, this.#settledJudge.unsettled().length > 0];
    // An object that is held has the status of its last read, which one poll may bring up to date.
    const isQuiet = (await this.#isPollQuiet()) || (isHeld && (await this.#isPollQuiet()));
    const sent = world.sandbox.calls.slice(firstCall).find(({ write }) => write)?.action;
    if (sent || !isQuiet) world.fail("quiet", `once settled, it sent ${sent ?? leaders.lastWrite.what}`);
  }

  async #isPollQuiet() {
    const before = this.#leaders.lastWrite;
    await this.#world.wait(1.1 * POLL);
    return this.#leaders.lastWrite === before;
  }

  /** A person does what each status asks for. Where a deletion cannot go on, that is to orphan the resource. */
  async #remedy() {
    const [world, user] = [this.#world, this.#user];
    for (let round = 0; round < ROUNDS_OF_REMEDIES; round++) {
      const before = world.changes.length;
      for (const { version, reason } of this.#settledJudge.unsettled()) {
        if (reason === "it waits for approval") user.approve();
        if (reason === "it waits to be told to adopt") user.apply(version.life.who, { adopt: true });
        if (reason === "its credentials are gone" || reason === "its lost record cannot be rebuilt from its spec")
          user.apply(version.life.who, { policy: "orphan" });
      }
      if (world.changes.length === before) return;
      world.tell("a person has done what was asked");
      await this.#settle();
    }
  }

  async #deleteEverything() {
    const [world, user, order] = [this.#world, this.#user, this.#world.scenario.lastOrder];
    world.tell("everything is to go");
    for (const { who } of world.objects()) {
      // An edit that needs a replacement would hold back the one that lifts a deletion protection.
      const locked = this.#ledger.existing(OBJECTS[who].slot).find((made) => this.#ledger.factsOf(made)?.locked);
      user.apply(who, UNHINDERED, locked ? { shape: locked.shape } : {});
    }
    if (order === undefined) for (const { who } of world.objects()) user.delete(pathTo(who));
    else for (const namespace of ["shop", "lab"] as const) await user.deleteNamespace({ namespace, order, gap: 400 });
    await this.#settle();
    await this.#remedy();
    const [stuck] = world.objects();
    if (stuck) world.fail("converges", `${stuck.who} cannot be deleted, nor can its namespace`);
  }
}
