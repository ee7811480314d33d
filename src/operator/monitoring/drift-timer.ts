import type { RunEvent } from "../../engine/events.ts";
import type { Address } from "../../model/address.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Operator } from "../context.ts";
import type { ManagedObject } from "../objects/managed-object.ts";

/** Measures drift: the time from when a resource was last found in sync to a write that no edit has caused. */
export class DriftTimer {
  readonly #operator: Operator;
  readonly #lastInSync = new Map<Address, number>();

  constructor(operator: Operator) {
    this.#operator = operator;
  }

  noteRunEvent(object: ManagedObject, event: RunEvent, record: ResourceRecord | undefined): void {
    const [{ kube, metrics }, { address }] = [this.#operator, event];
    if (event.type === "outcome" && event.outcome.type === "settled" && record)
      this.#lastInSync.set(address, kube.clock.now());
    if (event.type !== "wrote") return;
    const lastInSync = this.#lastInSync.get(address);
    this.forget(address);
    if (lastInSync !== undefined) metrics.noteDrift(object, lastInSync);
  }

  forget(address: Address): void {
    this.#lastInSync.delete(address);
  }
}
