import type { RunEvent } from "../../engine/events.ts";
import type { Address } from "../../model/address.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import type { Log } from "../settings.ts";
import type { EventRecorder } from "./event-recorder.ts";

export function externalNameOf({ external }: ResourceRecord): string {
  return external?.identity ?? external?.externalName ?? "its resource";
}

/** Says, in an Event and in the log, that an object has gone and its resource has not. */
export class LeftBehind {
  readonly #events: EventRecorder;
  readonly #log: Log;
  /** What to say of each removal that keeps its resource, once it has ended. */
  readonly #planned = new Map<Address, string>();

  constructor(events: EventRecorder, log: Log) {
    this.#events = events;
    this.#log = log;
  }

  announce(object: ManagedObject, message: string, address = object.address): void {
    this.#log("warn", "left-behind", { address, message });
    this.#events.record(object, "Warning", "OrphanedExternalResource", message, { isVital: true });
  }

  /** `record` is the one at the event's address now, so there is none once a removal has ended. */
  noteEvent(event: RunEvent, object: ManagedObject, record: ResourceRecord | undefined): void {
    const { address } = event;
    if (event.type === "planned") {
      const { action, waitingFor } = event.plan;
      const isKeptUnseen = object.deletedAt !== undefined && action === "none" && waitingFor !== undefined;
      const note = event.leftBehind ?? (isKeptUnseen ? "it stays in AWS, if it was made" : undefined);
      if (note !== undefined && record) this.#planned.set(address, `${externalNameOf(record)}: ${note}`);
      else this.#planned.delete(address);
    }
    const message = this.#planned.get(address);
    if (event.type !== "outcome" || event.outcome.type !== "settled" || record || message === undefined) return;
    this.#planned.delete(address);
    this.announce(object, event.outcome.note ? `${message}, and ${event.outcome.note}` : message, address);
  }
}
