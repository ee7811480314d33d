// Judges the service's state after a run.
import { Violation } from "../violation.ts";
import { differencesOf, sourceOf, zoneOf } from "./declared.ts";
import type { Excuse } from "./excuses.ts";
import type { History } from "./history.ts";
import { kindOf, type Slot } from "./scenario.ts";

/** How the slot differs from the files. Empty if it does not. */
function differenceIn(slot: Slot, { service, stack, drifted, isReleasing }: History): string {
  const thing = service.in(slot).find(({ isForeign }) => !isForeign);
  if (stack[slot]) return thing ? differencesOf(thing, stack, service, drifted).join(", ") : "it is missing";
  if (isReleasing) return thing?.owner ? "it still has its owner" : "";
  return thing ? "it is still there" : "";
}

/** `settled` has the declared slots that the run has called settled, and `misread` those that had a stale read. */
export function judgeSettled(settled: ReadonlySet<Slot>, misread: ReadonlySet<Slot | undefined>, history: History) {
  for (const slot of settled) {
    const difference = differenceIn(slot, history);
    const source = sourceOf(history.stack, slot);
    // The id of a topic that has not settled is the one that was last seen.
    if (!difference || (difference === "target" && source && !settled.has(source))) continue;
    if (misread.has(slot) || misread.has(source)) history.allow(slot, "a stale read hid the truth");
    else throw new Violation("honest", `${slot} has settled, but differs: ${difference}`);
  }
}

function excuseFor(slot: Slot, history: History): Excuse | undefined {
  const { service, stack, protections, deletedUnread, apis } = history;
  const [thing] = service.in(slot);
  const settings = stack[slot];
  if (thing?.isForeign) return "someone else has the name";
  if (protections.get(slot)?.has(true) && (!settings || (thing && zoneOf(settings) !== thing.fields.zone)))
    return "it is protected";
  // A create that is sent again has the same token, so a stale `findCreated` can still give the deleted one.
  const isUnread = deletedUnread.has(slot) && (!thing || thing.token === deletedUnread.get(slot));
  if (isUnread && (apis[kindOf(slot)].choosesIds || !(settings || thing)))
    return "it was deleted before it was ever read";
  if (!settings && history.targets.has(slot) && excuseFor("hook", history)) return "a hook that stays depends on it";
  const source = sourceOf(stack, slot);
  return source && excuseFor(source, history) && "what it builds on cannot settle";
}

/** Once the faults have stopped. It gives the excuse of each slot that is not as the files say, or has not settled. */
export function judgeEnd(unsettled: ReadonlyMap<Slot, string>, history: History): Map<Slot, Excuse> {
  const excused = new Map<Slot, Excuse>();
  for (const slot of history.protections.keys()) {
    const difference = differenceIn(slot, history);
    if (!difference && !unsettled.has(slot)) continue;
    const excuse = excuseFor(slot, history);
    if (excuse) excused.set(slot, excuse);
    else if (unsettled.has(slot)) throw new Violation("converges", `${slot} has not settled: ${unsettled.get(slot)}`);
    else throw new Violation(history.stack[slot] ? "converges" : "accountable", `${slot}: ${difference}`);
  }
  return excused;
}
