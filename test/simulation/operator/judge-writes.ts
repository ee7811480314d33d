// Judges each write that AWS accepts, by the objects as they are and as the leader has been given them.
import type { Call } from "../../../src/sandbox/index.ts";
import { LIMIT_WINDOW } from "./leaders.ts";
import { intentIn, type Ledger, type Made, slotOf } from "./ledger.ts";
import { isLive, type Life, type Lives, REACTION, type Version } from "./lives.ts";
import { mayDelete, OBJECTS, type Slot, TENANT_ACCOUNT } from "./objects.ts";
import type { World } from "./world.ts";

const mayWrite = ({ paused, policy }: Version) => !paused && policy !== "observe";

export class WriteJudge {
  readonly #world: World;
  readonly #lives: Lives;
  readonly #ledger: Ledger;
  /** The digests that the operator has asked for, less those that it has used. */
  readonly #unspent = new Set<string>();
  readonly #spent = new Set<string>();
  /** The objects whose resources were deleted with no approval, and how often the count had been lost by then. */
  readonly #unapproved = new Map<Life, number>();
  #countsLost = 0;

  constructor(world: World, lives: Lives, ledger: Ledger) {
    [this.#world, this.#lives, this.#ledger] = [world, lives, ledger];
    world.listeners.add(({ object: { status, metadata }, type, isOperators }) => {
      if (status?.approvalDigest && !this.#spent.has(status.approvalDigest)) this.#unspent.add(status.approvalDigest);
      if (metadata.name.endsWith("-brake") && type === "DELETED" && !isOperators) this.#countsLost++;
    });
  }

  judge(call: Call) {
    if (call.error) return;
    const [world, slot, made] = [this.#world, slotOf(call), this.#ledger.targetOf(call)];
    if (call.action.startsWith("Create")) return this.#judgeCreate(call, slot);
    // A repeat, after a reply was lost.
    if (!made) return;
    if (call.action.startsWith("Delete")) return this.#judgeDeletion(made);
    if (!JSON.stringify(call.input).includes('"Delete"')) return void this.#asking(slot, call.action, mayWrite);
    const isAsking = (one: Version) => mayWrite(one) && !one.index && this.#unspent.has(one.approve);
    this.#spend(this.#asking(slot, "the deletion of an index", isAsking));
    world.count("approved deletions of an index");
  }

  /** The versions in the leader's view that ask for a write. It fails the history if there is none. */
  #asking(slot: Slot, what: string, isAsking: (version: Version) => boolean) {
    const asking = this.#lives.inView(slot).filter(isAsking);
    if (asking.length === 0) this.#world.fail("consent", `no object of ${slot} asks for ${what}, or allows it`);
    else if (!this.#lives.present(slot).some(isAsking))
      this.#world.excuse(slot, "the operator had not yet heard of an edit");
    return asking;
  }

  #spend(asking: Version[]) {
    const digest = asking.find(({ approve }) => this.#unspent.has(approve))?.approve;
    if (digest === undefined) return false;
    this.#spent.add(digest);
    return this.#unspent.delete(digest);
  }

  #judgeCreate({ input, account }: Call, slot: Slot) {
    const [world, ledger, intent] = [this.#world, this.#ledger, intentIn(input) ?? ""];
    // AWS answers a repeated token with the first request.
    if (slot === "disk" && ledger.made.some((one) => one.intent === intent)) return;
    const shape = slot === "disk" ? JSON.parse(String(input.DesiredState)).Zone : input.KeySchema?.[0].AttributeName;
    const isAsking = (one: Version) => mayWrite(one) && isLive(one) && !one.invalid && one.shape === shape;
    const asking = this.#asking(slot, "a create", isAsking);
    if (world.scenario.credentials !== "operator" && account !== TENANT_ACCOUNT) this.#judgeFallback(slot, asking);
    const old = ledger.existing(slot).findLast((one) => !one.left && one.account === account);
    if (old?.shape === shape) world.fail("accountable", `${slot} was created twice`);
    if (old) old.isReplaced = this.#spend(asking);
    if (!asking.some(({ life }) => life.versions.some((one) => one.hasFinalizer)))
      world.fail("accountable", `${slot} was created for an object that has no finalizer`);
    const made: Made = { slot, account, shape, intent, holders: [] };
    made.holders = [...new Set(asking.flatMap(({ life }) => (life.latest.isGone ? [] : life.who)))];
    // A person has taken its object away, and the leader has yet to hear of that.
    if (asking.some(({ life }) => life.latest.isGone)) {
      made.left = "its object went without its finalizer";
      world.excuse(slot, made.left);
    }
    ledger.made.push(made);
    world.count("creates");
  }

  /** The operator's own identity stands in for a ProviderConfig `default`, but only where there is none. */
  #judgeFallback(slot: Slot, asking: Version[]) {
    const world = this.#world;
    const hasLostConfig = ({ life }: Version) =>
      world.changes.some(
        ({ type, object, at }) =>
          type === "DELETED" &&
          object.kind === "ProviderConfig" &&
          object.metadata.namespace === life.namespace &&
          at >= life.createdAt,
      );
    if (world.scenario.credentials === "default" && asking.some(hasLostConfig))
      world.excuse(slot, "its ProviderConfig went before it was first reconciled");
    else world.fail("neighbourly", `${slot} was created with the operator's own identity`);
  }

  #judgeDeletion(made: Made) {
    const [world, { slot }] = [this.#world, made];
    const isDeposed = this.#ledger.existing(slot).findLast(({ account }) => account === made.account) !== made;
    const isReplacing = (one: Version) =>
      made.isReplaced || ((isDeposed || one.shape !== made.shape) && this.#unspent.has(one.approve));
    const asking = this.#asking(slot, "its deletion", (one) => mayDelete(one) && (!isLive(one) || isReplacing(one)));
    made.isDeleted = true;
    if (asking.some(isReplacing)) {
      if (!made.isReplaced) this.#spend(asking);
      return world.count("approved replacements");
    }
    if (asking.length === 0) return;
    world.count("deletions");
    if (!isDeposed) this.#checkUnused(made, asking);
    if (this.#spend(asking)) world.count("approved deletions beyond the limit");
    else this.#checkLimit(asking);
  }

  /** An object that came after the deletion was asked for may have come too late, unless the leader has had it for a while. */
  #checkUnused({ slot }: Made, asking: Version[]) {
    const [world, lives] = [this.#world, this.#lives];
    const askedIn = Math.max(...asking.map((one) => one.askedIn));
    const isNear = ({ life }: Version) => asking.every((one) => one.life.namespace === life.namespace);
    const isKnown = ({ life }: Version) => (life.seenAt ?? Number.POSITIVE_INFINITY) < world.clock.now() - REACTION;
    const others = lives.present().filter((one) => isLive(one) && isNear(one));
    const keeper = others.find(
      (one) => one.life.slot === slot && (one.life.versions[0].number < askedIn || isKnown(one)),
    );
    // Without its ProviderConfig, an object may name a table of the operator's own account.
    const isElsewhere = world.scenario.credentials === "default" && world.terminating.has(keeper?.life.namespace ?? "");
    if (keeper && !isElsewhere)
      return world.fail("consent", `${slot} was deleted, though the live object ${keeper.life.who} names it`);
    const hasAlwaysUsed = ({ life }: Version) =>
      life.versions.every(({ uses }) => asking.every((one) => uses === OBJECTS[one.life.who].name));
    const isBuilt = ({ life }: Version) =>
      this.#ledger.existing(life.slot).some(({ holders, wasLeft }) => holders.includes(life.who) && !wasLeft);
    const user = others.find((one) => hasAlwaysUsed(one) && isBuilt(one) && one.life.versions[0].number < askedIn);
    if (!user) return;
    const wasInvalid =
      !world.hasCredentials(user.life.namespace) || lives.inView(user.life.slot).some((one) => one.invalid);
    if (world.hasLostRecords && wasInvalid) world.excuse(slot, "its user was invalid, and had lost its record");
    else world.fail("consent", `${slot} was deleted, though the live object ${user.life.who} uses it`);
  }

  #checkLimit(asking: Version[]) {
    const [world, { life }] = [this.#world, asking[0]];
    // With several, it is not known whose deletion this is.
    if (!world.scenario.limit || asking.some((one) => one.life !== life) || this.#unapproved.has(life)) return;
    const isClose = ({ latest }: Life) =>
      Math.abs(Number(latest.deletedAt) - Number(life.latest.deletedAt)) < LIMIT_WINDOW;
    const close = [...this.#unapproved].filter(([other]) => isClose(other));
    this.#unapproved.set(life, this.#countsLost);
    if (close.length < world.scenario.limit) return;
    if (close.filter(([, lost]) => lost === this.#countsLost).length < world.scenario.limit)
      world.excuse(life.slot, "the count of deletions was lost");
    else world.fail("consent", `${life.slot} was deleted beyond the limit, with no approval`);
  }
}
