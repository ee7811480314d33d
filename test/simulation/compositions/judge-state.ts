// Judges the sandbox's state against the model.
import { Violation } from "../violation.ts";
import type { Excuse } from "./excuses.ts";
import type { History } from "./history.ts";
import { callsFunction, claimsIn, partIn, type Wanted } from "./model.ts";
import type { ClaimName } from "./scenario.ts";
import type { Thing } from "./world.ts";

/** What must hold at every moment. It also notes each name and output. */
export function judgeThings(things: Thing[], history: History) {
  const seen = new Set<string>();
  for (const thing of things) {
    const { slot, claim, kind, name, output } = thing;
    const holder = history.holders.get(name) ?? slot;
    if (holder !== slot) throw new Violation("neighbourly", `${name} was made as ${holder}, and is now ${slot}`);
    history.holders.set(name, slot);
    history.outputs.set(output, claim);
    if (history.isLost(thing)) continue;
    if (seen.has(slot)) throw new Violation("accountable", `${slot} exists twice`);
    seen.add(slot);
    if (kind === "table" && history.wanted.has(slot)) history.tableNames.set(slot, name);
  }
}

const isRendered = (wanted: Wanted | undefined) => !wanted?.isWithheld && !wanted?.isUndecided;

/** How a rendered resource differs from the model. Empty if it does not. */
function differenceIn({ slot, shape, noted, from }: Wanted, things: Thing[], history: History): string {
  const thingIn = (wanted?: string) => things.find((one) => one.slot === wanted && !history.isLost(one));
  const thing = thingIn(slot);
  if (!thing) return "it is missing";
  if (thing.shape !== shape) return "it has not been replaced";
  const isDecided = from === undefined || isRendered(history.wanted.get(from));
  const fields = [[thing.noted, noted], ...(isDecided ? [[thing.from, thingIn(from)?.output]] : [])];
  for (const [found, wanted] of fields.filter(([found, wanted]) => found !== wanted)) {
    if (wanted !== undefined || !history.survivors.has(thing.name)) return `it has ${found}, and not ${wanted}`;
    history.allowed.set(slot, "a field that it no longer declares was not known to be ours");
  }
  return "";
}

/** After a run that has reported that everything settled. */
export function judgeSettled(things: Thing[], history: History) {
  for (const wanted of history.wanted.values()) {
    if (history.files.claims[wanted.claim]?.paused) continue;
    if (history.isHeld(wanted.claim)) throw new Violation("honest", `the run settled, though ${wanted.claim} failed`);
    if (!isRendered(wanted)) continue;
    const difference = differenceIn(wanted, things, history);
    if (difference) throw new Violation("honest", `the run settled, but ${wanted.slot} differs: ${difference}`);
    history.paused.delete(wanted.slot);
    for (const { slot, kind, name } of things)
      if (slot === wanted.slot && kind !== "key") history.forgotten.delete(name);
  }
}

/** Why a resource of the claim may be waiting for a person. */
function whyBlocked(claim: ClaimName, things: Thing[], history: History): Excuse | undefined {
  const own = [...history.wanted.values()].filter((one) => one.claim === claim);
  const isUnedited = ({ slot, kind, name, shape }: Thing) =>
    kind === "database" && history.survivors.has(name) && own.some((one) => one.slot === slot && one.shape !== shape);
  if (things.some(isUnedited)) return "the edit that would replace it was not seen";
  if (history.inDoubt.has(claim)) return "its namesake's table could be its own";
  if (history.files.claims[claim]?.hasUid) return undefined;
  const canBeSought = own.some((one) => one.kind === "table" && isRendered(one) && !one.required);
  return !canBeSought && own.some(({ kind }) => kind === "key")
    ? "nothing of its claim can be searched for"
    : undefined;
}

function whyLeft(thing: Thing, things: Thing[], history: History): Excuse | undefined {
  if (history.forgotten.has(thing.name)) return "it could not be found again";
  if (history.removedWhilePaused().includes(thing.claim)) return "it was removed while it was paused";
  // A resource that cannot be created may be this one's new name, whatever its claim, so the removal waits.
  const blocked = claimsIn(history.files).flatMap(([name]) => whyBlocked(name, things, history) ?? []);
  if (blocked.length > 0) return blocked[0];
  const claim = history.files.claims[thing.claim];
  if (!claim) return undefined;
  const withheld = [...history.wanted.values()].filter((one) => one.claim === thing.claim && !isRendered(one));
  if (withheld.some(({ part }) => part === partIn(thing.slot))) return "a required patch has no value";
  if (withheld.length > 0 && callsFunction(history.files, claim))
    return "its claim is not complete, so nothing is pruned";
  return undefined;
}

/** Once the faults have stopped. It gives the excuse of each slot that is not as the model says. */
export function judgeEnd(things: Thing[], isSettled: boolean, history: History): Map<string, Excuse> {
  const excused = new Map<string, Excuse>();
  for (const wanted of history.wanted.values()) {
    const difference = isRendered(wanted) ? differenceIn(wanted, things, history) : "it is withheld";
    if (!difference) continue;
    const excuse = isRendered(wanted) ? whyBlocked(wanted.claim, things, history) : "a required patch has no value";
    if (!excuse) throw new Violation("converges", `${wanted.slot}: ${difference}`);
    excused.set(wanted.slot, excuse);
  }
  const mayBeBlocked = [...history.wanted.values()].some(({ claim }) => whyBlocked(claim, things, history));
  if (!isSettled && excused.size === 0 && !mayBeBlocked && history.removedWhilePaused().length === 0)
    throw new Violation("converges", "all is as the files say, but the run has not settled");
  for (const thing of things.filter((one) => !history.wanted.has(one.slot) || history.isLost(one))) {
    const excuse = whyLeft(thing, things, history);
    if (!excuse) throw new Violation("accountable", `${thing.slot} is left, though no claim yields it`);
    excused.set(thing.slot, excuse);
  }
  return excused;
}
