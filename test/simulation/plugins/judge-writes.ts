// Judges each write as it is sent, by the service's state and the history.
import { Violation } from "../violation.ts";
import { zoneOf } from "./declared.ts";
import { DELAYS, type FaultyApi, type Write } from "./faulty-api.ts";
import type { History } from "./history.ts";
import { type Fault, kindOf, type Slot } from "./scenario.ts";
import type { Thing } from "./service.ts";

export class WriteJudge {
  readonly #history: History;
  readonly #api: FaultyApi;
  /** When each write that has failed in this run may be sent again. */
  readonly #dueAt = new Map<string, number>();

  constructor(history: History, api: FaultyApi) {
    [this.#history, this.#api] = [history, api];
  }

  beginRun() {
    this.#dueAt.clear();
  }

  slotOf({ slot, id }: Write) {
    return slot ?? this.#history.service.slotOf(id);
  }

  judge(write: Write, fault: Fault | undefined) {
    const [{ action, id = "", fields }, slot, now] = [write, this.slotOf(write), this.#api.now()];
    const key = `${action} ${slot} ${id}`;
    if (now < (this.#dueAt.get(key) ?? 0)) throw new Violation("polite", `${key} was sent again before its time`);
    if (fault) this.#dueAt.set(key, now + DELAYS[fault.type]);
    if (fields.target !== undefined && !/^to (orders|carts|\d+)$/.test(fields.target))
      throw new Violation("honest", `${slot} was sent the target "${fields.target}", which is no topic's id`);
    if ("note" in fields) throw new Violation("neighbourly", `the outsider's note on ${slot} was changed`);
    if (action === "create") return this.#judgeCreate(slot, write);

    const thing = this.#history.service.find(id);
    if (thing?.isForeign) throw new Violation("neighbourly", `${action} was sent to the outsider's ${slot}`);
    if (!thing && this.#history.deletedUnread.has(slot)) return;
    if (!thing || thing.busyUntil > now) return this.#needless(slot, `${action} was sent to ${slot}, busy or gone`);
    return action === "update" ? this.#judgeUpdate(thing, write) : this.#judgeDelete(thing);
  }

  #needless(slot: Slot, what: string) {
    if (!this.#api.misread.has(slot)) throw new Violation("quiet", what);
    this.#history.allow(slot, "a stale read hid the truth");
  }

  #judgeCreate(slot: Slot, { fields, token }: Write) {
    const { service, apis, stack } = this.#history;
    const { choosesIds, isRepeatable } = apis[kindOf(slot)];
    if (!stack[slot] || fields.slot !== slot || fields.zone !== zoneOf(stack[slot]))
      throw new Violation("honest", `${slot} was created as ${JSON.stringify(fields)}, which the files do not say`);
    const [thing] = service.in(slot);
    if (!thing) return;
    if (choosesIds && !(isRepeatable && thing.token === token))
      throw new Violation("accountable", `${slot} was created twice`);
    this.#needless(slot, `a create was sent for ${slot}, which exists`);
  }

  #judgeUpdate({ slot, fields: live, owner: liveOwner }: Thing, { fields, owner }: Write) {
    const history = this.#history;
    const isChange = Object.entries(fields).some(([name, value]) => String(value) !== String(live[name]));
    if (isChange || (owner !== undefined && owner !== liveOwner)) return;
    if ("password" in fields && history.unacknowledged.has(slot))
      history.allow(slot, "a write-only value was sent again after a lost reply");
    else this.#needless(slot, `an update of ${slot} changes nothing`);
  }

  #judgeDelete({ slot, fields }: Thing) {
    const { stack, apis, consent, prune, protections, isReleasing } = this.#history;
    const settings = stack[slot];
    if (isReleasing || !protections.get(slot)?.has(false))
      throw new Violation("consent", `${slot} was deleted against its policy`);
    if (settings ? zoneOf(settings) === fields.zone : !prune)
      throw new Violation("consent", `${slot} was deleted, though nothing asked for that`);
    if (!consent && (settings || apis[kindOf(slot)].losesData))
      throw new Violation("consent", `${slot} was deleted without consent`);
  }
}
