// Judges the cluster once the faults have stopped: each object is settled or gone, or is held for a documented reason.
import type { Held } from "./excuses.ts";
import { isAsDeclared } from "./judge-objects.ts";
import type { Ledger } from "./ledger.ts";
import { conditionOf, isLive, type Life, type Lives, type Version } from "./lives.ts";
import { IDENTITY, keyOf, mayDelete, OBJECTS } from "./objects.ts";
import type { World } from "./world.ts";

export class SettledJudge {
  readonly #world: World;
  readonly #lives: Lives;
  readonly #ledger: Ledger;

  constructor(world: World, lives: Lives, ledger: Ledger) {
    [this.#world, this.#lives, this.#ledger] = [world, lives, ledger];
  }

  /** The objects that are not settled, each with its reason if it has one. */
  unsettled() {
    const unsettled = this.#lives.present().filter((one) => !this.#isSettled(one));
    return unsettled.map((version) => ({ version, reason: this.#ownReason(version) ?? this.#rivalry(version) }));
  }

  judge() {
    const world = this.#world;
    for (const version of this.#lives.present()) this.#judgeStatus(version);
    for (const { version, reason } of this.unsettled()) {
      const { who, slot } = version.life;
      if (reason) world.excuse(slot, reason);
      else world.fail("converges", `${who} is ${isLive(version) ? "not settled" : "still there"}, for no reason`);
    }
    const existing = this.#ledger.existing();
    const lost = existing.find(({ holders, left }) => !left && holders.length === 0);
    if (lost) world.fail("accountable", `no object answers for ${lost.slot}`);
    if (this.#ledger.countInSandbox() !== existing.length)
      world.fail("accountable", "the sandbox has other resources than the creates and deletions account for");
  }

  #judgeStatus(version: Version) {
    const [{ who, slot }, { status, metadata }] = [version.life, version.object];
    const fail = (what: string) => this.#world.fail("honest", `${who} ${what}`);
    const [ready, synced] = [conditionOf(version, "Ready"), conditionOf(version, "Synced")];
    if (isLive(version) && !version.hasFinalizer) this.#world.fail("accountable", `${who} has no finalizer`);
    if (status?.observedGeneration !== metadata.generation || synced?.observedGeneration !== metadata.generation)
      return fail("has no status for its generation");
    const hasProgress = conditionOf(version, "Reconciling") || conditionOf(version, "Stalled");
    if (synced.status !== "True") {
      if (!version.paused && !(synced.message && hasProgress)) fail("does not say why it is not Synced");
      return;
    }
    if (!isLive(version)) return fail("is Synced, though its deletion is held up");
    if (ready.status === "True" && this.#ledger.existing(slot).length === 0) return fail("is Ready with no resource");
    if (version.policy === "observe") return;
    const made = this.#resourceOf(version);
    if (!made) fail("is Synced, and its identity annotation names no resource");
    else if (!isAsDeclared(this.#ledger, made, version)) fail("is Synced over a difference");
  }

  #resourceOf({ life, object }: Version) {
    return this.#ledger.existing(life.slot).find(({ id }) => object.metadata.annotations?.[IDENTITY]?.includes(id));
  }

  #isSettled(version: Version) {
    const isTrue = (type: string) => conditionOf(version, type)?.status === "True";
    const held = this.#ledger.existing(version.life.slot).filter(({ left }) => !left);
    return isLive(version) && isTrue("Ready") && isTrue("Synced") && held.length <= 1;
  }

  #ownReason(version: Version): Held | undefined {
    if (version.paused) return "it is paused";
    return isLive(version) ? this.#whyUnsettled(version) : this.#whyNotGone(version);
  }

  #whyUnsettled(version: Version): Held | undefined {
    const { life, object } = version;
    if (version.invalid) return "it is invalid";
    if (!this.#world.hasCredentials(life.namespace)) return "its credentials are gone";
    if (this.#lacksTarget(version)) return "what it refers to is missing or unsettled";
    if (version.policy === "observe") return "a policy or a protection forbids the change";
    const existing = this.#ledger.existing(life.slot);
    const made = this.#resourceOf(version) ?? existing.at(-1);
    const facts = made && this.#ledger.factsOf(made);
    if (life.slot === "disk" && this.#world.rolledBackAt > 0 && this.#namesDeleted(version))
      return "an older record has a create that no read confirms";
    if (!made || !facts) return undefined;
    const mustDelete = facts.shape !== version.shape || existing.filter(({ left }) => !left).length > 1;
    if (object.status?.approvalDigest && object.status.approvalDigest !== version.approve)
      if (mustDelete || (facts.index && !version.index) || existing.length > 1) return "it waits for approval";
    if (mustDelete && (!mayDelete(version) || facts.locked)) return "a policy or a protection forbids the change";
    if (mustDelete && this.#lives.present(life.slot).length > 1) return "another object names its resource";
    if (!conditionOf(version, "Stalled")) return undefined;
    if (made.left && life.slot !== "disk" && !version.adopt) return "it waits to be told to adopt";
    return mustDelete && made.left ? "it has never managed the resource that it would replace" : undefined;
  }

  #namesDeleted({ object }: Version) {
    return this.#ledger.made.some(
      ({ id, isDeleted }) => isDeleted && object.metadata.annotations?.[IDENTITY]?.includes(id),
    );
  }

  #lacksTarget({ uses, life }: Version) {
    if (!uses) return false;
    const isMeant = (one: Version) => OBJECTS[one.life.who].name === uses && one.life.namespace === life.namespace;
    return !this.#lives.present("orders").some((one) => isMeant(one) && this.#isSettled(one));
  }

  #whyNotGone(version: Version): Held | undefined {
    const [{ life, object }, world] = [version, this.#world];
    if (version.protect) return "a policy or a protection forbids the change";
    const isUser = (other: Version) =>
      other.life.namespace === life.namespace &&
      (isLive(other) && this.#isSettled(other)
        ? [other]
        : this.#lives.all(other.life.slot).flatMap((one) => one.versions)
      ).some(({ uses }) => uses === OBJECTS[life.who].name);
    if (this.#lives.present().some(isUser)) return "another object still uses it";
    if (version.policy !== "manage") return undefined;
    const hasCredentials = world.hasCredentials(life.namespace);
    if (!hasCredentials && !this.#hasCopyOfCredentials(life)) return "its credentials are gone";
    const digest = object.status?.approvalDigest;
    if (world.scenario.limit && digest && digest !== version.approve) return "it waits for approval";
    const isUnreadable = version.invalid || this.#lacksTarget(version) || !hasCredentials;
    const isLost = world.rolledBackAt > 0 || world.recordsOf(life.who).length === 0;
    if (isUnreadable && isLost) return "its lost record cannot be rebuilt from its spec";
    const isLocked = this.#ledger.existing(life.slot).some((made) => this.#ledger.factsOf(made)?.locked);
    return isLocked ? "a policy or a protection forbids the change" : undefined;
  }

  /** A leader that has used them since the object was created has. */
  #hasCopyOfCredentials({ namespace, createdAt }: Life) {
    const calls = this.#world.sandbox.calls.slice(this.#world.firstCall).filter(({ service }) => service !== "sts");
    return calls.some(({ accessKeyId, at }) => accessKeyId === keyOf(namespace) && at > createdAt);
  }

  /** Of the objects that name one resource, one at least must be settled, have a reason of its own, or have a stale record. */
  #rivalry(version: Version): Held | undefined {
    const rivals = this.#lives.present(version.life.slot).filter((other) => other !== version);
    const isStale = (one: Version) => this.#namesDeleted(one) || this.#world.rolledBack.has(one.life.who);
    const isInTheWay = (other: Version) =>
      isLive(version)
        ? this.#isSettled(other) || this.#ownReason(other) || isStale(other) || isStale(version)
        : isLive(other) && other.life.namespace === version.life.namespace && this.#ownReason(other);
    return rivals.some(isInTheWay) ? "another object names its resource" : undefined;
  }
}
