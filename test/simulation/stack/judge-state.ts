// The rules for what stands in the sandbox after a run.
import { SECOND } from "../../../src/model/clock.ts";
import type { ResourceRecord } from "../../../src/model/record.ts";
import { Violation } from "../violation.ts";
import { AWAY, type Declared, HOME, SERVICE_SCALING, slotAt } from "./declared.ts";
import type { Excuse } from "./excuses.ts";
import { type Facts, indexScaledByDefault, slotOf, thingsOf } from "./facts.ts";
import type { History } from "./history.ts";
import { THEIR_INDEX, THEIR_REGION } from "./outsider.ts";
import { isTable, type Slot } from "./scenario.ts";

const SCALING_READ_LAG = 3 * SECOND;

function differencesOf({ slot, facts: wanted }: Declared, facts: Facts, history: History): string[] {
  const isExcused = (fact: string) => {
    // Capacity is its scalable target's to set.
    const unit = / (Read|Write)$/.exec(fact)?.[1];
    const target = fact === "service count" ? SERVICE_SCALING : `${slot} scaling ${HOME} table ${unit}`;
    if (fact === `${slot} ${unit}` || fact === "service count")
      return facts.has(target) || history.wanted().has(target);
    if (fact === "link target") {
      const follows = facts.has(`database ${facts.get(fact)}`) && !facts.has(`database ${wanted[fact]}`);
      return (
        history.stack.database && follows && history.allow(slot, "a link follows a database that cannot be replaced")
      );
    }
    if (fact === "queue" && facts.has(fact) && history.hasUnreturned && history.released.has(slot))
      return history.allow(slot, "an adopted queue has a value that no read shows");
    if (wanted[fact] !== undefined) return false;
    if (history.released.has(slot)) return history.allow(slot, "it is left from a manifest that a policy released");
    const isReplicaStream = fact.endsWith(" stream") && history.replicated.has(slot);
    return isReplicaStream && history.allow(slot, "AWS gave the table a stream for its replicas");
  };
  return Object.entries(wanted)
    .filter(([fact, value]) => facts.get(fact) !== value && !isExcused(fact))
    .map(([fact, value]) => `${fact} is ${facts.get(fact)}, not ${value}`);
}

export function judgeForeign(facts: Facts, history: History) {
  history.prunePast(facts);
  for (const [fact, { value }] of history.foreign) {
    if (facts.get(fact) === value) continue;
    // Cloud Control's handler overwrites a target that is too new for its own read to show.
    const gap = (history.targetRequestedAt.get(fact) ?? Number.NaN) - (history.meddledAt.get(slotOf(fact)) ?? 0);
    if (!(Math.abs(gap) < SCALING_READ_LAG))
      throw new Violation("neighbourly", `someone else's ${fact} is now ${facts.get(fact)}`);
    history.allow(slotOf(fact), "a write raced with the outsider's");
    history.foreign.delete(fact);
  }
}

/** Slots that were meddled with since `readSince` are left out, since no read need have shown that. */
export function judgeStatus(records: ResourceRecord[], facts: Facts, history: History, readSince: number) {
  const isSynced = ({ address }: Declared) =>
    records
      .find((record) => record.address === address)
      ?.status.conditions.some(({ type, status }) => type === "Synced" && status === "True");
  // A reference gives the value that was last read, until its source can be read or made again.
  const hasLostSource = (difference: string) =>
    difference.startsWith("link target") &&
    history.deleted.has("database") &&
    !facts.has(`database ${facts.get("link target")}`) &&
    history.declared.some((one) => one.slot === "database" && !isSynced(one));
  for (const declared of history.declared) {
    const [difference] = isSynced(declared) ? differencesOf(declared, facts, history) : [];
    if (!difference) continue;
    if ((history.meddledAt.get(declared.slot) ?? 0) < readSince && !hasLostSource(difference))
      throw new Violation("honest", `${declared.address} is Synced, but ${difference}`);
    history.allow(declared.slot, "the outsider's change came after the last read");
  }
}

/** Why AWS or a policy forbids deleting what stands in a slot. */
function whyItStays(slot: Slot, facts: Facts, history: History): Excuse | undefined {
  if (history.foreign.has(`${slot} id`)) return "someone else has the name";
  if (history.mayBeKept(slot)) return "a policy keeps it";
  if (history.renamedWhileKept.has(slot)) return "it was renamed under a policy that keeps it";
  if (facts.has(`${slot} locked`)) return "it has deletion protection";
  if (history.has(`${slot} copy`)) return "someone else has a replica of it";
  if (history.has(`${slot} child`)) return "someone else has a unit in it";
  const isPinned = (account: "shop" | "audit") =>
    history.stack[account]?.policy === "no-update" && facts.get(`${account} parent`) === slot;
  if (isPinned("shop") || isPinned("audit")) return "a policy forbids moving its account";
  const inside = (["shop", "audit", "apps"] as const).filter(
    (one) => facts.get(`${one} parent`) === slot || [one, `${one} twin`].some((unit) => facts.get(unit) === `/${slot}`),
  );
  if (inside.some((one) => one !== slot && whyItStays(one, facts, history))) return "something in it stays";
  const isHeldBy = ([account, parent]: [Slot, string | undefined]) =>
    (parent === slot || (parent === "apps" && facts.get("apps") === `/${slot}`)) &&
    // A protected record is not read, so one whose create has failed unseen holds its unit too.
    (facts.has(account) || history.unsettledSinceCreate.has(account)) &&
    history.policies.get(account)?.has("protect");
  return [...history.declaredParents].some(isHeldBy) ? "a protected account still depends on it" : undefined;
}

/** Why a slot cannot become what the files say, if there is a reason that is no fault of evenkeel's. */
function excuseOf(slot: Slot, facts: Facts, history: History): Excuse | undefined {
  const [settings, wanted] = [history.stack[slot], history.wanted()];
  const standsAlone = facts.has(`${slot} copy ${AWAY}`) && !facts.has(`${slot} replica ${AWAY}`);
  if (standsAlone && history.deleted.has(slot)) return "someone deleted the source of its replica";
  if (!settings) return whyItStays(slot, facts, history);
  const { policy = "manage", parent, target } = settings as Record<string, string | undefined>;
  const existing = thingsOf(slot).flatMap((thing) => [thing, `${thing} twin`].filter((one) => facts.has(one)));
  // The old one of a replacement stays while its successor differs.
  const differs = existing.some((thing) => wanted.has(thing) && facts.get(thing) !== wanted.get(thing));
  if (policy === "no-update" && (existing.length === 1 || differs)) return "a policy forbids updates";
  if (history.foreign.has(`${slot} id`)) return "someone else has the name";
  if (facts.has(`${slot} closed`)) return "its email is spent";
  const above = slot === "link" ? "database" : (parent ?? target);
  if (above && history.stack[above] && excuseOf(above as Slot, facts, history))
    return "what it builds on cannot settle";
  const isTheirTarget = (fact: string) => slotOf(fact) === slot && / scaling/.test(fact) && history.foreign.has(fact);
  if ([...wanted.keys()].some(isTheirTarget)) return "someone else has its target";
  if (isTable(slot)) {
    const [stream, wantedStream] = [facts, wanted].map((all) => all.get(`${slot} stream`));
    if (wantedStream && stream !== wantedStream && history.has(`${slot} copy`))
      return "someone else's replica needs its stream";
    const goesProvisioned =
      wanted.get(`${slot} billing`) === "PROVISIONED" && facts.get(`${slot} billing`) === "PAY_PER_REQUEST";
    const wasLetGo = (fact: string) => history.released.has(slot) && facts.has(fact) && wanted.get(fact) === undefined;
    const hasTheirIndex = history.has(`${slot} index`) || [`${slot} index x`, `${slot} index y`].some(wasLetGo);
    if (goesProvisioned && (hasTheirIndex || history.has(`${slot} copy`))) return "someone else's part has no capacity";
    const isUnscaled = (index: string) =>
      (history.foreign.has(`${slot} index ${index}`) || wasLetGo(`${slot} index ${index}`)) &&
      !facts.has(`${slot} scaling ${HOME} ${index} Write policy`);
    const hasUnscaled = ["x", "y", THEIR_INDEX].some(isUnscaled);
    if (wanted.has(`${slot} replica ${AWAY}`) && hasUnscaled && facts.get(`${slot} billing`) === "PROVISIONED")
      return "someone else's index does not scale";
    const indexes = ["x", "y", THEIR_INDEX].map((index) => [`${slot} index ${index}`, index]);
    const isToBeBuilt = ([fact]: string[]) => wanted.get(fact) !== undefined && facts.get(fact) !== wanted.get(fact);
    const staysUnscaled = ([fact, index]: string[]) =>
      facts.has(fact) && !isToBeBuilt([fact]) && !facts.has(`${slot} scaling ${HOME} ${index} Write policy`);
    const hasUndeclaredReplica = history.has(`${slot} copy`) || wasLetGo(`${slot} replica ${AWAY}`);
    const isProvisioned = facts.get(`${slot} billing`) === "PROVISIONED";
    const isLost = ([fact]: string[]) => history.droppedUnderReplica.has(fact) && !facts.has(fact) && wanted.get(fact);
    const isRefused = isProvisioned && indexes.some(isToBeBuilt) && indexes.some(staysUnscaled);
    if (hasUndeclaredReplica && isRefused && !indexes.some(isLost))
      return "someone else's replica needs scaled indexes";
  }
  if (!history.isOutdated(slot, facts) || slot === "guard") return undefined;
  if (settings.replica === "separate" && facts.has(`${slot} replica ${AWAY}`)) return "a TableReplica keeps it";
  const unlocked = new Map([...facts].filter(([fact]) => fact !== `${slot} locked` || wanted.get(fact)));
  return whyItStays(slot, unlocked, history);
}

/** What exists in a slot, and is neither declared nor the outsider's, nor a mere property of something that is. */
function straysOf(slot: Slot, facts: Facts, history: History): string[] {
  const wanted = history.wanted();
  const isThing = (fact: string) => /^\w+$|^database \w+$| (twin|copy|scaling|on|access)\b/.test(fact);
  // DynamoDB scales a global table's new index. For an index of evenkeel's, that must go when the table does.
  const isDefault = (fact: string, index = indexScaledByDefault(fact, facts)) =>
    index !== undefined && fact.includes(HOME) && (index === THEIR_INDEX || facts.has(slot));
  const isAccountedFor = (fact: string) =>
    isDefault(fact) ||
    wanted.get(fact) !== undefined ||
    history.foreign.has(fact) ||
    // AWS copies a table, and its scaling, into each replica's region.
    (fact.includes(AWAY) && wanted.has(`${slot} replica ${AWAY}`)) ||
    (fact.includes(THEIR_REGION) && history.has(`${slot} copy`));
  return [...facts.keys()].filter((fact) => slotOf(fact) === slot && isThing(fact) && !isAccountedFor(fact));
}

/** Where the evidence has gone, the docs say that evenkeel stops and asks. It must then have said so. */
function excuseOfDoubt(slot: Slot, history: History, { unsynced }: Report): Excuse | undefined {
  // A link is created after its database, and a database is removed after its link.
  const other =
    slot === "link" && history.stack.database ? "database" : slot === "database" && !history.stack.link ? "link" : slot;
  for (const root of [slot, other].filter((one) => unsynced.has(one))) {
    if (history.unconfirmed.has(root) && history.asked.has(root)) return "an untagged create was never confirmed";
    if (root === "database" && history.deletedUnread.has(root)) return "it was deleted before it was ever read";
  }
  return undefined;
}

/** What evenkeel has said of the last run. Its words go into a failure's message, and never into an excuse. */
export interface Report {
  /** The problems of each address that did not settle. */
  unsettled: Map<string, string>;
  /** The slots that have a record which is not Synced. */
  unsynced: Set<Slot>;
}

/** Once nothing disturbs it any more. Returns the slots that could not converge, with the reasons. */
export function judgeEnd(facts: Facts, history: History, report: Report): Map<Slot, Excuse> {
  const excused = new Map<Slot, Excuse>();
  for (const slot of history.policies.keys()) {
    const declared = history.declared.filter((one) => one.slot === slot);
    const [difference] = declared.flatMap((one) => differencesOf(one, facts, history));
    const isReleased = () =>
      history.released.has(slot) && history.allow(slot, "it is left from a manifest that a policy released");
    const stray = straysOf(slot, facts, history).find(() => !isReleased());
    const problem = [...report.unsettled].find(([address]) => slotAt(address) === slot);
    if (!difference && !stray && !problem) continue;
    const excuse = excuseOf(slot, facts, history) ?? excuseOfDoubt(slot, history, report);
    if (excuse) excused.set(slot, excuse);
    else if (problem && /already exists|AlreadyExists/.test(problem[1]))
      throw new Violation("accountable", problem.join(": "));
    else if (problem || difference)
      throw new Violation("converges", [difference, ...(problem ?? [])].filter(Boolean).join(": "));
    else throw new Violation("accountable", `${stray} is left, and nothing declares it`);
  }
  return excused;
}
