// The instances that the sandbox has, with the parts of them that hold data.
import type { Call, Sandbox } from "../../../src/sandbox/index.ts";
import { type Facts, factsOf } from "../stack/facts.ts";
import { lossesOf, slotIn } from "../stack/judge-writes.ts";
import type { Slot } from "./scenario.ts";

const PARTS = ["index x", "index y", "stream", "recovery"];
export const WHOLE = "itself";

/** Something that holds data. */
export interface Data {
  slot: Slot;
  /** The same for no two resources, whatever their names. */
  instance: string;
  part: string;
  /** The fact that stands for it. */
  fact: string;
}

export class World {
  readonly #sandbox: Sandbox;
  /** By identifier, the request that made the latest resource of it. Cloud Control forgets requests after a week. */
  readonly #createdBy = new Map<string | undefined, string>();

  constructor(sandbox: Sandbox) {
    this.#sandbox = sandbox;
  }

  /** All the data of a slot. A replacement may have two instances for a while. */
  dataOf(slot: Slot, facts: Facts = factsOf(this.#sandbox)): Data[] {
    if (slot !== "orders" && slot !== "ledger") return this.#modelled(slot).map(({ data }) => data);
    const instance = String(facts.get(`${slot} id`));
    const all = [WHOLE, ...PARTS].map((part) => ({
      slot,
      instance,
      part,
      fact: part === WHOLE ? slot : `${slot} ${part}`,
    }));
    return all.filter(({ fact }) => facts.has(fact));
  }

  factAt(fact: string) {
    return factsOf(this.#sandbox).get(fact);
  }

  /** What a write loses. `facts` is what was true just before it. A patch may name an index only by its position. */
  lostBy(call: Call, facts: Facts): Data[][] {
    const slot = slotIn(call, facts) as Slot;
    if (slot !== "orders" && slot !== "ledger") {
      const doomed = this.#modelled(slot).filter(({ identifier }) => identifier === call.input.Identifier);
      return call.action === "DeleteResource" ? doomed.map(({ data }) => [data]) : [];
    }
    const data = this.dataOf(slot, facts);
    return [...new Set(lossesOf(call, slot, facts))]
      .map((loss) => data.filter(({ fact }) => fact === loss || (loss.endsWith("index") && fact.startsWith(loss))))
      .filter(({ length }) => length > 0);
  }

  #modelled(slot: Slot) {
    for (const { operation, identifier, token, errorCode } of this.#sandbox.cloudRequests())
      if (operation === "CREATE" && errorCode !== "AlreadyExists" && errorCode !== "Throttling")
        this.#createdBy.set(identifier, token);
    return this.#sandbox
      .cloudResources()
      .filter(({ typeName }) => typeName.toLowerCase().endsWith(slot))
      .map(({ identifier }) => {
        const fact = slot === "database" ? `${slot} ${identifier}` : slot;
        return { identifier, data: { slot, instance: String(this.#createdBy.get(identifier)), part: WHOLE, fact } };
      });
  }
}
