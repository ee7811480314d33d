import pLimit from "p-limit";
import { heldClaimOf } from "../../engine/graph/claims.ts";
import { describeProblems } from "../../model/outcome.ts";
import type { Resource } from "../../model/resource.ts";
import type { Context } from "../context.ts";
import { restoredRecord } from "../objects/identity.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import { leftBehindMessage } from "../status/event-recorder.ts";
import type { Restoration } from "./decide.ts";
import { isTerminating } from "./deletion.ts";
import { failing } from "./disposition.ts";
import { LONGEST_WAIT } from "./work-queue.ts";

const WRITES_AT_ONCE = 16;

/** The two writes to records that the operator makes itself. The engine must not be working on the object meanwhile. */
export class RecordWriter {
  readonly #context: Context;
  readonly #limit = pLimit(WRITES_AT_ONCE);
  /** The claims and intents of the records that are being restored, which the engine cannot see yet. */
  readonly #reserved = new Set<string>();

  constructor(context: Context) {
    this.#context = context;
  }

  /** Removes the records of an object whose resources stay in AWS and cannot be reached. */
  async abandon(object: ManagedObject): Promise<void> {
    const { shard, runtime, settings, events } = this.#context;
    for (const record of shard.of(object.address)) {
      const { address, kind, external } = record;
      const note = external && (await runtime.kinds.require(kind).exportState?.(address, external.privateState));
      await this.#limit(() => shard.state.remove(address));
      const message = note ?? "it stays in AWS, and its owner tag could not be taken off";
      settings.log("warn", "abandoned", { address, message });
      if (external) events.announceLeftBehind(object, leftBehindMessage(record, message), address);
    }
  }

  /** Makes a record again from the object's identity annotation, unless another record has that resource. */
  async restore(object: ManagedObject, resource: Resource): Promise<Restoration> {
    const [{ runtime, engine, shard, sharding, settings }, { address, identity }] = [this.#context, object];
    // Objects that stay go first, since this one's resource may have been moved to one of them.
    if (isTerminating(object)) await runtime.clock.sleep(LONGEST_WAIT / 2);
    const location = await engine.locator.locate(resource, 1);
    if ("failure" in location) {
      const { message: cause, remedy, class: kind } = location.failure;
      return { failure: { ...failing(describeProblems([{ cause, remedy }])), isTransient: kind !== "permanent" } };
    }
    if (sharding?.isElsewhere(address, location)) return {};
    const record = restoredRecord(identity, resource, runtime.kinds.require(resource.kind), location);
    if (typeof record !== "object") return { refusal: record };
    const [claim, intentId] = [heldClaimOf(record), record.external?.intentId];
    const keys = [claim, intentId].filter((key) => key !== undefined);
    const isTaken = engine.graph.claims.holdersOf(claim, intentId).some((holder) => holder !== address);
    if (isTaken || keys.some((key) => this.#reserved.has(key))) return {};
    for (const key of keys) this.#reserved.add(key);
    try {
      await this.#limit(() => shard.state.save(record));
    } finally {
      for (const key of keys) this.#reserved.delete(key);
    }
    settings.log("warn", "record-restored", { address, message: "from the object's identity annotation" });
    return {};
  }
}
