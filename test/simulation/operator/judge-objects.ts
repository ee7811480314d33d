// Judges each status that the operator writes and each finalizer that it removes, and keeps track of who holds what.
import { gunzipSync } from "node:zlib";
import type { Call } from "../../../src/sandbox/index.ts";
import type { Stored } from "../../operator/fake-kube.ts";
import type { LeftBecause } from "./excuses.ts";
import { type Ledger, type Made, slotOf } from "./ledger.ts";
import { conditionOf, isLive, type Life, type Lives, REACTION, type Version } from "./lives.ts";
import { IDENTITY } from "./objects.ts";
import type { Logged, World } from "./world.ts";

const CHECKS = ["DescribeTable", "GetResource"];
const OWNS_INDEX = /"owned":\[("[^"]*",)*"[^"]*by-x/;

const identityOf = ({ object }: Version): string => object.metadata.annotations?.[IDENTITY] ?? "";
const textOf = ({ data }: Stored) =>
  data["record.json.gz"] ? gunzipSync(Buffer.from(data["record.json.gz"], "base64")).toString() : "";

/** Whether a resource is as a version declares it. What an earlier object had declared is not this one's to remove. */
export function isAsDeclared(ledger: Ledger, made: Made, wanted: Version) {
  const facts = ledger.factsOf(made);
  const isSame = (key: "version" | "shape" | "locked") => facts?.[key] === wanted[key];
  const mayBeUnowned = made.wasLeft || made.hasUnownedIndex || wanted.life.versions.some(({ adopt }) => adopt);
  const hasPart = (has: boolean, wants: boolean) => has === wants || (has && mayBeUnowned);
  return (
    (["version", "shape", "locked"] as const).every(isSame) &&
    hasPart(facts?.index === true, wanted.index) &&
    (made.slot !== "disk" || hasPart(facts?.table !== undefined, wanted.uses !== "") || facts?.table !== undefined)
  );
}

export class ObjectJudge {
  readonly #world: World;
  readonly #lives: Lives;
  readonly #ledger: Ledger;
  /** The generations of each object that AWS has matched, at some time since they were written. */
  readonly #matched = new Map<Life, Set<number>>();

  constructor(world: World, lives: Lives, ledger: Ledger) {
    [this.#world, this.#lives, this.#ledger] = [world, lives, ledger];
    lives.onVersion = (version, before, change) => this.#judge(version, before, change);
  }

  /** To be called before each write to AWS, which may end a match. */
  noteMatches(lives = this.#lives.present().map(({ life }) => life)) {
    for (const life of lives) {
      const matched = this.#matched.get(life) ?? new Set();
      this.#matched.set(life, matched);
      for (const version of life.versions) {
        const { generation } = version.object.metadata;
        if (version.askedIn !== version.number || matched.has(generation)) continue;
        if (this.#ledger.existing(life.slot).some((made) => isAsDeclared(this.#ledger, made, version)))
          matched.add(generation);
      }
    }
  }

  /** After a loss, a resource that no stored byte names cannot be found again once the leader's memory has gone. */
  noteUntraceable() {
    if (!this.#world.hasLostRecords) return;
    const stored = [...this.#world.records().map(textOf), ...this.#lives.present().map(identityOf)].join();
    for (const made of this.#ledger.existing())
      if (!made.left && !stored.includes(this.#ledger.intentOf(made)))
        this.#leave(made, "its record was lost, and no annotation named it");
      else if (this.#ledger.factsOf(made)?.index) this.#noteUnownedIndex(made);
  }

  /** The annotation speaks for an object only if it has no record. */
  #noteUnownedIndex(made: Made) {
    const isOwner = (version: Version) => {
      const records = this.#world.recordsOf(version.life.who).map(textOf);
      return OWNS_INDEX.test(records.join() || identityOf(version));
    };
    if (made.left || this.#lives.present(made.slot).some(isOwner)) return;
    made.hasUnownedIndex = true;
    this.#world.excuse(made.slot, "its record was lost, and with it the ownership of an index");
  }

  #judge(version: Version, before: Version | undefined, { isOperators }: Logged) {
    const [{ who }, { status }] = [version.life, version.object];
    const isNewStatus = isOperators && JSON.stringify(status) !== JSON.stringify(before?.object.status);
    if (version.isGone) return this.#judgeGone(version, isOperators);
    if (isOperators && identityOf(version) !== identityOf(before ?? version))
      this.#world.tell(`  ${who} is annotated: ${identityOf(version)}`);
    if (isNewStatus) {
      const shown = status.conditions.map((one) => `${one.type}=${one.status}`).join(" ");
      const { reason, message = "" } = conditionOf(version, "Synced") ?? {};
      this.#world.tell(`  ${who} shows, for generation ${status.observedGeneration}: ${shown} ${reason} ${message}`);
      this.#judgeStatus(version);
    }
    if (isOperators && conditionOf(version, "Synced")?.status === "True" && version.policy !== "observe")
      for (const made of this.#ledger.existing(version.life.slot))
        if (made.id && identityOf(version).includes(made.id) && isLive(version))
          Object.assign(made, { holders: [who], left: undefined });
  }

  #judgeStatus(version: Version) {
    const [{ life }, { observedGeneration: generation }] = [version, version.object.status];
    const shown = life.versions.find(({ object }) => object.metadata.generation === generation);
    if (!shown) return this.#world.fail("honest", `${life.who} shows a generation that it has never had`);
    if (conditionOf(version, "Synced")?.status !== "True" || shown.policy === "observe" || !isLive(shown)) return;
    this.noteMatches([life]);
    this.#world.count("statuses that say Synced");
    if (this.#matched.get(life)?.has(generation)) return;
    const { rolledBackAt, sandbox } = this.#world;
    const isCheck = (call: Call) =>
      call.at > rolledBackAt && CHECKS.includes(call.action) && slotOf(call) === life.slot;
    if (rolledBackAt > 0 && !sandbox.calls.slice(this.#world.firstCall).some(isCheck))
      this.#world.excuse(life.slot, "an older copy of its record spoke for it until the next check");
    else this.#world.fail("honest", `${life.who} is Synced in generation ${generation}, which AWS has never matched`);
  }

  #judgeGone(version: Version, isOperators: boolean) {
    const { who, slot } = version.life;
    this.#world.tell(`  ${who} has gone`);
    const why = isOperators ? this.#whyItMayStay(version) : "its object went without its finalizer";
    for (const made of this.#ledger.existing(slot).filter(({ holders }) => holders.includes(who))) {
      made.holders = made.holders.filter((holder) => holder !== who);
      if (why) this.#leave(made, why);
      else if (made.wasLeft && this.#world.rolledBack.has(who))
        this.#leave(made, "an older copy of its record predates its takeover");
      else if (made.holders.length === 0 && !made.left)
        this.#world.fail("accountable", `the finalizer of ${who} was removed, and its resource is still there`);
    }
  }

  #whyItMayStay({ life, deletedAt = 0 }: Version): LeftBecause | undefined {
    // A person may change the policy back too late.
    if (life.versions.some((one) => !isLive(one) && one.policy !== "manage")) return "its policy kept it";
    const wasLive = (other: Life) =>
      isLive(other.latest) || other.liveUntil + REACTION >= deletedAt || this.#isLiveInView(other);
    const isNamed = this.#lives.all(life.slot).some((other) => other !== life && wasLive(other));
    return isNamed ? "another object named it" : undefined;
  }

  #isLiveInView(life: Life) {
    return this.#lives.inView(life.slot).some((one) => one.life === life && isLive(one));
  }

  #leave(made: Made, why: LeftBecause) {
    Object.assign(made, { holders: [], left: why, wasLeft: true });
    this.#world.excuse(made.slot, why);
  }
}
