// The API behind the plugins. It keeps every version of its things, so that a read can be stale.
import { SECOND } from "../../../src/model/clock.ts";
import { kindOf, type Scenario, type Slot } from "./scenario.ts";

const BUSY_FOR = 20 * SECOND;
export const DEFAULT_SIZE = 1;

export interface Fields {
  /** It tells the judges whose a thing is. */
  slot?: Slot;
  size?: number;
  zone?: string;
  rules?: string[];
  password?: string;
  target?: string;
  /** Only the outsider sets it. */
  note?: string;
}

export interface Thing {
  id: string;
  slot: Slot;
  fields: Fields;
  owner: string | null;
  token?: string;
  isForeign: boolean;
  busyUntil: number;
}

export class Refusal extends Error {
  readonly status: number;

  constructor(status: number) {
    super(`HTTP ${status}`);
    this.status = status;
  }
}

export class Service {
  readonly #apis: Scenario["apis"];
  readonly #now: () => number;
  readonly #versions: { at: number; things: readonly Thing[] }[] = [{ at: 0, things: [] }];
  #lastId = 0;

  constructor(apis: Scenario["apis"], now: () => number) {
    [this.#apis, this.#now] = [apis, now];
  }

  /** As they were that long ago. */
  things(age = 0): readonly Thing[] {
    return this.#versions.findLast(({ at }) => at <= this.#now() - age)?.things ?? [];
  }

  in(slot: Slot) {
    return this.things().filter((thing) => thing.slot === slot);
  }

  find(id: string) {
    return this.things().find((thing) => thing.id === id);
  }

  /** The thing may have gone. */
  slotOf(id: string | undefined) {
    return this.#versions.flatMap(({ things }) => things).find((thing) => thing.id === id)?.slot ?? (id as Slot);
  }

  create(slot: Slot, fields: Fields, { owner, token, isForeign = false }: Partial<Thing>): Thing {
    const { choosesIds, isRepeatable } = this.#apis[kindOf(slot)];
    const earlier = choosesIds ? this.things().find((thing) => token && thing.token === token) : this.find(slot);
    if (earlier && isRepeatable && !isForeign && !earlier.isForeign) return earlier;
    if (earlier && !choosesIds) throw new Refusal(409);
    const id = choosesIds ? String(++this.#lastId) : slot;
    const all = { size: DEFAULT_SIZE, rules: [], ...structuredClone(fields) };
    const thing = { id, slot, fields: all, owner: owner ?? null, token, isForeign, busyUntil: this.#busyUntil(slot) };
    this.#store([...this.things(), thing]);
    return thing;
  }

  update(id: string, changes: Fields, owner?: string | null) {
    const old = this.#idle(id);
    const fields = { ...old.fields, ...structuredClone(changes) };
    if (fields.zone !== old.fields.zone) throw new Refusal(400);
    const next = { ...old, fields, owner: owner === undefined ? old.owner : owner };
    this.#store(this.things().map((one) => (one === old ? { ...next, busyUntil: this.#busyUntil(old.slot) } : one)));
  }

  delete(id: string) {
    const old = this.#idle(id);
    this.#store(this.things().filter((thing) => thing !== old));
  }

  #idle(id: string) {
    const thing = this.find(id);
    if (!thing) throw new Refusal(404);
    if (thing.busyUntil > this.#now()) throw new Refusal(409);
    return thing;
  }

  #busyUntil(slot: Slot) {
    return this.#apis[kindOf(slot)].isSlow ? this.#now() + BUSY_FOR : 0;
  }

  #store(things: readonly Thing[]) {
    this.#versions.push({ at: this.#now(), things });
  }
}
