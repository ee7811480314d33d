// The way from a plugin to its service, with a round's faults on it.
import { once } from "node:events";
import { type Clock, HOUR, SECOND } from "../../../src/model/clock.ts";
import { ApiError } from "../../../src/program/api-error.ts";
import { showsWithin } from "./plugin.ts";
import type { Fault, Slot, Traits } from "./scenario.ts";
import type { Fields, Service, Thing } from "./service.ts";

export interface Write {
  action: "create" | "update" | "delete";
  /** A create has a slot, and any other an id. */
  slot?: Slot;
  id?: string;
  fields: Fields;
  owner?: string | null;
  token?: string;
}

/** The least time from each fault to the next try in the same run. */
export const DELAYS = { throttle: 20 * SECOND, quota: HOUR, deny: HOUR, fail: SECOND, throw: SECOND, hang: SECOND };

const withCause = (cause: unknown) => new TypeError("fetch failed", { cause });
const ODD_VALUES: (() => unknown)[] = [
  () => undefined,
  () => null,
  () => "socket hang up",
  () => 503,
  () => Symbol("closed"),
  () => ({ status: 502 }),
  () => Object.create(null),
  () => withCause(Object.create(null)),
  () => Object.assign(new Error(), { message: Object.create(null) }),
];

interface Hooks {
  onWrite(write: Write, fault: Fault | undefined): void;
  tell(text: string, isRoutine: boolean): void;
  note(name: string): void;
}

export class FaultyApi {
  readonly service: Service;
  calls = 0;
  /** These are of the present run. */
  writes = 0;
  hasHadFault = false;
  /** The slots of which a read has given an old state. */
  readonly misread = new Set<Slot>();
  readonly #clock: Clock;
  readonly #hooks: Hooks;
  #faults: Fault[] = [];
  #reads = 0;

  constructor(service: Service, clock: Clock, hooks: Hooks) {
    [this.service, this.#clock, this.#hooks] = [service, clock, hooks];
  }

  now() {
    return this.#clock.now();
  }

  beginRun(faults: Fault[] = []) {
    this.#faults = faults.map((fault) => ({ ...fault }));
    [this.writes, this.#reads, this.hasHadFault] = [0, 0, false];
    this.misread.clear();
  }

  async read(traits: Traits, isWanted: (thing: Thing) => boolean, signal: AbortSignal) {
    this.calls++;
    const fault = this.#faultFor("read", this.#reads++);
    const current = this.service.things().find(isWanted);
    const old = this.service.things((showsWithin(traits) - 1) * SECOND).find(isWanted);
    const stale = this.#faults.find((one) => one.type === "stale" && this.#hasBegun(one));
    const isStale = !fault && stale && old !== current && this.#strike(stale);
    if (isStale) this.misread.add((current ?? old)?.slot as Slot);
    const thing = isStale ? old : current;
    this.#hooks.tell(`read ${JSON.stringify(thing)} ${isStale ? "stale" : (fault?.type ?? "")}`, !fault && !isStale);
    return this.#answer(fault, signal, () => thing);
  }

  async write<Result>(write: Write, signal: AbortSignal, work: () => Result) {
    this.calls++;
    const fault = this.#faultFor("write", this.writes++);
    this.#hooks.tell(`${JSON.stringify(write)} ${fault ? `${fault.type}, lands: ${fault.lands}` : ""}`, false);
    this.#hooks.onWrite(write, fault);
    return this.#answer(fault, signal, work);
  }

  async #answer<Result>(fault: Fault | undefined, signal: AbortSignal, work: () => Result): Promise<Result> {
    if (!fault) return work();
    const { type, lands, value } = fault;
    if (type === "throttle") throw new ApiError("slow down", { class: "throttled", retryAfter: DELAYS.throttle });
    if (type === "quota") throw new ApiError("quota reached", { class: "quota", retryAfter: "1h" });
    if (type === "deny") throw new ApiError("forbidden", { class: "permanent" });
    if (lands) work();
    // It never answers. The virtual clock may move until the call is given up.
    if (type === "hang") return this.#clock.release(once(signal, "abort")).then(() => new Promise(() => undefined));
    throw type === "fail" ? new ApiError("bad gateway", { class: "transient" }) : ODD_VALUES[value]();
  }

  #faultFor(sort: "read" | "write", number: number) {
    const fault = this.#faults.find(({ type, times, from }) => type !== "stale" && times > 0 && from[sort] <= number);
    return fault && this.#strike(fault);
  }

  #hasBegun({ from, times }: Fault) {
    return times > 0 && (from.write < this.writes || from.read < this.#reads);
  }

  #strike(fault: Fault) {
    fault.times--;
    this.hasHadFault = true;
    this.#hooks.note(fault.type);
    return fault;
  }
}
