import type { RunEvent } from "../../engine/events.ts";
import { Scheduler } from "../../engine/pacing/scheduler.ts";
import type { Address } from "../../model/address.ts";
import { formatTime } from "../../model/duration.ts";
import { digestOf } from "../../model/json.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { describeCall } from "../../model/step.ts";
import { messageOf } from "../../model/user-error.ts";
import { hasStatus, type Kube } from "../kube/client.ts";
import { EVENTS, MERGE_PATCH, pathOf } from "../kube/objects.ts";
import { type ManagedObject, referenceTo } from "../objects/managed-object.ts";
import type { Log } from "../settings.ts";

const WRITES_AT_ONCE = 4;
/** Events are a convenience. In a flood, the newest are dropped. */
const MOST_WAITING = 2000;
const LONGEST_MESSAGE = 1024;
/** An Event with this reason is kept in a flood, and outlives the object's namespace. */
const ORPHANED = "OrphanedExternalResource";
const VERBS = { create: "Create", update: "Update", delete: "Delete" } as const;

interface Occurrence {
  readonly involvedObject: ReturnType<typeof referenceTo> & { readonly namespace?: string };
  readonly type: "Normal" | "Warning";
  readonly reason: string;
  readonly message: string;
  readonly count: number;
}

/** What to announce about an external resource that stays when its object goes. */
export function leftBehindMessage({ external }: ResourceRecord, why: string): string {
  return `${external?.identity ?? external?.externalName ?? "its resource"}: ${why}`;
}

/** Kubernetes Events. A repeat raises the count of the first, since its name is a digest of what it says. */
export class EventRecorder {
  readonly queue: Scheduler;
  readonly #kube: Kube;
  readonly #log: Log;
  readonly #waiting = new Map<string, Occurrence>();
  /** What to announce about each removal that keeps its resource, once it has ended. */
  readonly #plannedLeftBehind = new Map<Address, string>();

  constructor(kube: Kube, log: Log) {
    this.#kube = kube;
    this.#log = log;
    this.queue = new Scheduler(kube.clock, WRITES_AT_ONCE, (name) => this.#send(name));
  }

  record(object: ManagedObject, type: Occurrence["type"], reason: string, text: string): void {
    const message = text.slice(0, LONGEST_MESSAGE);
    const name = `${object.name.slice(0, 200).replace(/[.-]+$/, "")}.${digestOf([object.uid, reason, message])}`;
    const earlier = this.#waiting.get(name);
    if (!earlier && reason !== ORPHANED && this.#waiting.size >= MOST_WAITING) return;
    const involvedObject = { ...referenceTo(object), namespace: object.namespace };
    this.#waiting.set(name, { involvedObject, type, reason, message, count: (earlier?.count ?? 0) + 1 });
    this.queue.schedule(name, this.#kube.clock.now());
  }

  /** Says, in an Event and in the log, that an object has gone and its external resource has not. */
  announceLeftBehind(object: ManagedObject, message: string, address = object.address): void {
    this.#plannedLeftBehind.delete(address);
    this.#log("warn", "left-behind", { address, message });
    this.record(object, "Warning", ORPHANED, message);
  }

  /** `record` is the one at the event's address now, so there is none once a removal has ended. */
  noteRunEvent(object: ManagedObject, event: RunEvent, record: ResourceRecord | undefined): void {
    const { address } = event;
    if (event.type === "wrote") this.#recordWrite(object, event);
    else if (event.type === "planned") {
      const { action, waitingFor } = event.plan;
      const isKeptUnseen = object.deletedAt !== undefined && action === "none" && waitingFor !== undefined;
      const note = event.leftBehind ?? (isKeptUnseen ? "it stays in AWS, if it was made" : undefined);
      if (note !== undefined && record) this.#plannedLeftBehind.set(address, leftBehindMessage(record, note));
      else this.#plannedLeftBehind.delete(address);
    } else if (event.type === "outcome" && event.outcome.type === "settled" && !record) {
      const [message, { note }] = [this.#plannedLeftBehind.get(address), event.outcome];
      if (message !== undefined) this.announceLeftBehind(object, note ? `${message}, and ${note}` : message, address);
    }
  }

  /** Under Crossplane's reasons. A refusal is left to the status, which tells a real fault from a routine one. */
  #recordWrite(object: ManagedObject, { write, effect }: Extract<RunEvent, { type: "wrote" }>): void {
    if (write.error !== undefined) return;
    const changes =
      effect === "update"
        ? write.changes.map(({ path, from, to }) => `${path}: ${JSON.stringify(from)} -> ${JSON.stringify(to)}`)
        : [];
    const detail = changes.length > 0 ? ` (${changes.join(", ")})` : "";
    this.record(object, "Normal", `${VERBS[effect]}dExternalResource`, `${describeCall(write)}${detail}`);
  }

  /** Makes it an Event about the Namespace itself. Kubernetes keeps those in `default`. */
  #moveToNamespace(name: string, occurrence: Occurrence): void {
    const { kind, name: objectName, namespace = "" } = occurrence.involvedObject;
    const involvedObject = { apiVersion: "v1", kind: "Namespace", name: namespace, uid: "" };
    const message = `${kind} ${objectName}: ${occurrence.message}`.slice(0, LONGEST_MESSAGE);
    this.#waiting.set(name, { ...occurrence, involvedObject, message });
    this.queue.schedule(name, this.#kube.clock.now());
  }

  async #send(name: string): Promise<void> {
    const occurrence = this.#waiting.get(name);
    if (!occurrence) return;
    this.#waiting.delete(name);
    const [namespace = "default", now] = [occurrence.involvedObject.namespace, formatTime(this.#kube.clock.now())];
    const body = {
      ...occurrence,
      metadata: { name },
      source: { component: "evenkeel" },
      firstTimestamp: now,
      lastTimestamp: now,
    };
    try {
      await this.#kube.send("POST", pathOf(EVENTS, namespace), { body }).catch(async (error: unknown) => {
        if (!hasStatus(error, 409)) throw error;
        const patch = <T>(change: object): Promise<T> =>
          this.#kube.send("PATCH", pathOf(EVENTS, namespace, name), { body: change, contentType: MERGE_PATCH });
        const { count = 1 } = await patch<{ count?: number }>({ lastTimestamp: now });
        await patch({ count: count + occurrence.count });
      });
    } catch (error) {
      // A namespace that is being deleted takes no more Events.
      if (!/being terminated|namespaces .* not found/.test(messageOf(error)))
        this.#log("warn", "event-lost", { message: messageOf(error) });
      else if (occurrence.reason === ORPHANED && occurrence.involvedObject.namespace !== undefined)
        this.#moveToNamespace(name, occurrence);
    }
  }
}
