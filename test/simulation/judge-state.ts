// The rules for what stands in the sandbox after a run.
import type { ResourceRecord } from "../../src/model/record.ts";
import { AWAY, type Declared, HOME } from "./declared.ts";
import { type Facts, slotOf, thingsOf } from "./facts.ts";
import type { History } from "./history.ts";
import { THEIR_REGION } from "./outsider.ts";
import { isTable, type Slot } from "./scenario.ts";
import { Violation } from "./violation.ts";

function differencesOf({ slot, facts: wanted }: Declared, facts: Facts, history: History): string[] {
  const isExcused = (fact: string) => {
    const unit = / (Read|Write)$/.exec(fact)?.[1];
    const target = `${slot} scaling ${HOME} table ${unit}`;
    if (fact === `${slot} ${unit}`) return facts.has(target) || history.wanted().has(target);
    // A link follows the database that stands, which may be one that cannot be replaced.
    if (fact === "link target")
      return (
        history.stack.database && facts.has(`database ${facts.get(fact)}`) && !facts.has(`database ${wanted[fact]}`)
      );
    if (wanted[fact] !== undefined) return false;
    return history.released.has(slot) || (fact.endsWith(" stream") && history.replicated.has(slot));
  };
  return Object.entries(wanted)
    .filter(([fact, value]) => facts.get(fact) !== value && !isExcused(fact))
    .map(([fact, value]) => `${fact} is ${facts.get(fact)}, not ${value}`);
}

export function judgeForeign(facts: Facts, history: History) {
  history.prunePast(facts);
  for (const [fact, { value }] of history.foreign)
    if (facts.get(fact) !== value)
      throw new Violation("neighbourly", `someone else's ${fact} is now ${facts.get(fact)}`);
}

/** Slots that were meddled with since `readSince` are left out, since no read need have shown that. */
export function judgeStatus(records: ResourceRecord[], facts: Facts, history: History, readSince: number) {
  for (const declared of history.declared) {
    const { conditions = [] } = records.find(({ address }) => address === declared.address)?.status ?? {};
    const isSynced = conditions.some(({ type, status }) => type === "Synced" && status === "True");
    const [difference] = differencesOf(declared, facts, history);
    if (isSynced && difference && (history.meddledAt.get(declared.slot) ?? 0) < readSince)
      throw new Violation("honest", `${declared.address} is Synced, but ${difference}`);
  }
}

/** Why AWS or a policy forbids deleting what stands in a slot. */
function whyItStays(slot: Slot, facts: Facts, history: History): string | undefined {
  if (history.foreign.has(`${slot} id`)) return "someone else has the name";
  if (history.mayBeKept(slot)) return "a policy keeps it";
  if (facts.has(`${slot} locked`)) return "it has deletion protection";
  if (history.has(`${slot} copy`)) return "someone else has a replica of it";
  if (history.has(`${slot} child`)) return "someone else has a unit in it";
  const inside = (["shop", "audit", "apps"] as const).filter(
    (one) => facts.get(`${one} parent`) === slot || [one, `${one} twin`].some((unit) => facts.get(unit) === `/${slot}`),
  );
  return inside.some((one) => one !== slot && whyItStays(one, facts, history)) ? "something in it stays" : undefined;
}

/** Why a slot cannot become what the files say, if there is a reason that is no fault of evenkeel's. */
function excuseOf(slot: Slot, facts: Facts, history: History): string | undefined {
  const [settings, wanted] = [history.stack[slot], history.wanted()];
  if (!settings) return whyItStays(slot, facts, history);
  const { policy = "manage", parent, target } = settings as Record<string, string | undefined>;
  const standing = thingsOf(slot).flatMap((thing) => [thing, `${thing} twin`].filter((one) => facts.has(one)));
  if (policy === "no-update" && standing.length === 1) return "a policy forbids updates";
  if (history.foreign.has(`${slot} id`)) return "someone else has the name";
  if (facts.has(`${slot} closed`)) return "its email is spent";
  const above = slot === "link" ? "database" : (parent ?? target);
  if (above && history.stack[above] && excuseOf(above as Slot, facts, history))
    return "what it builds on cannot settle";
  if (isTable(slot)) {
    if ([...wanted.keys()].some((fact) => slotOf(fact) === slot && history.foreign.has(fact)))
      return "someone else has its target";
    const [stream, wantedStream] = [facts, wanted].map((all) => all.get(`${slot} stream`));
    if (wantedStream && stream !== wantedStream && history.has(`${slot} copy`))
      return "someone else's replica needs its stream";
    const goesProvisioned =
      wanted.get(`${slot} billing`) === "PROVISIONED" && facts.get(`${slot} billing`) === "PAY_PER_REQUEST";
    const wasLetGo = (fact: string) => history.released.has(slot) && facts.has(fact) && wanted.get(fact) === undefined;
    const hasTheirIndex = history.has(`${slot} index`) || [`${slot} index x`, `${slot} index y`].some(wasLetGo);
    if (goesProvisioned && (hasTheirIndex || history.has(`${slot} copy`))) return "someone else's part has no capacity";
    if (wanted.has(`${slot} replica ${AWAY}`) && hasTheirIndex && facts.get(`${slot} billing`) === "PROVISIONED")
      return "someone else's index does not scale";
  }
  if (!history.isOutdated(slot, facts) || slot === "guard") return undefined;
  const isPinned = (account: "shop" | "audit") =>
    history.stack[account]?.policy === "no-update" && facts.get(`${account} parent`) === slot;
  if (isPinned("shop") || isPinned("audit")) return "a policy forbids moving its account";
  if (settings.replica === "separate" && facts.has(`${slot} replica ${AWAY}`)) return "a TableReplica keeps it";
  const unlocked = new Map([...facts].filter(([fact]) => fact !== `${slot} locked` || wanted.get(fact)));
  return whyItStays(slot, unlocked, history);
}

/** What exists in a slot, and is neither declared nor the outsider's, nor a mere property of something that is. */
function straysOf(slot: Slot, facts: Facts, history: History): string[] {
  const wanted = history.wanted();
  const isThing = (fact: string) => /^\w+$|^database \w+$| (twin|copy|scaling|on|access)\b/.test(fact);
  const isAccountedFor = (fact: string) =>
    wanted.get(fact) !== undefined ||
    history.foreign.has(fact) ||
    // AWS copies a table, and its scaling, into each replica's region.
    (fact.includes(AWAY) && wanted.has(`${slot} replica ${AWAY}`)) ||
    (fact.includes(THEIR_REGION) && history.has(`${slot} copy`));
  return [...facts.keys()].filter((fact) => slotOf(fact) === slot && isThing(fact) && !isAccountedFor(fact));
}

/** Where the evidence has gone, the docs say that evenkeel stops and asks. */
function excuseOfDoubt(slot: Slot, problems: string, facts: Facts, history: History): string | undefined {
  // A unit goes before the parent that its manifest last named, even if it was never made there.
  if (slot === "top" && /apps\S* \(which did not/.test(problems) && whyItStays("apps", facts, history))
    return "something in it stays";
  if (history.hasUnmarkedRemains && /ledger|database/.test(slot) && /^$|already exists/.test(problems))
    return "a create failed unseen, and what it left has no tag";
  if (history.wasFarAhead && /reply was lost may have made/.test(problems))
    return "a reply was lost while the clock was far ahead";
  if (!history.deleted.has(slot)) return undefined;
  if (slot === "database" && /neither read nor list/.test(problems)) return "it was deleted before it was ever read";
  const standsAlone = facts.has(`${slot} copy ${AWAY}`) && !facts.has(`${slot} replica ${AWAY}`);
  return standsAlone ? "someone deleted the source of its replica" : undefined;
}

/** Once nothing disturbs it any more. Returns the slots that could not converge, with the reasons. */
export function judgeEnd(facts: Facts, history: History, unsettled: Map<string, string>): Map<Slot, string> {
  const excused = new Map<Slot, string>();
  for (const slot of history.policies.keys()) {
    const declared = history.declared.filter((one) => one.slot === slot);
    const [difference] = declared.flatMap((one) => differencesOf(one, facts, history));
    const [stray] = history.released.has(slot) ? [] : straysOf(slot, facts, history);
    const problemsOf = (one: Slot) => [...unsettled].filter(([address]) => address.includes(`/${one}`));
    const [problem] = problemsOf(slot);
    if (!difference && !stray && !problem) continue;
    const root = slot === "link" ? "database" : slot;
    const related = (root === "database" ? (["database", "link"] as const) : [root]).flatMap(problemsOf);
    const excuse = excuseOf(slot, facts, history) ?? excuseOfDoubt(root, related.join(), facts, history);
    if (excuse) excused.set(slot, excuse);
    else if (problem && /already exists|AlreadyExists/.test(problem[1]))
      throw new Violation("accountable", problem.join(": "));
    else if (problem || difference)
      throw new Violation("converges", [difference, ...(problem ?? [])].filter(Boolean).join(": "));
    else throw new Violation("accountable", `${stray} is left, and nothing declares it`);
  }
  return excused;
}
