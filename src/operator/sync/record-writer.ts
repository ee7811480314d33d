import pLimit from "p-limit";
import { endsWithin } from "../../engine/background.ts";
import type { Engine } from "../../engine/engine.ts";
import { heldClaimOf } from "../../engine/graph/claims.ts";
import type { Runtime } from "../../engine/runtime.ts";
import { describeProblems } from "../../model/outcome.ts";
import type { Resource } from "../../model/resource.ts";
import { restoredRecord } from "../objects/identity.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import type { Settings } from "../settings.ts";
import { externalNameOf, type LeftBehind } from "../status/left-behind.ts";
import type { ShardRecords } from "../store/shard-records.ts";
import type { Restoration } from "./decide.ts";
import { isTerminating } from "./deletion.ts";
import { failing } from "./disposition.ts";
import { LONGEST_WAIT } from "./work-queue.ts";

const WRITES_AT_ONCE = 16;

interface Parts {
  readonly settings: Settings;
  readonly runtime: Runtime;
  readonly engine: Engine;
  readonly shard: ShardRecords;
  readonly leftBehind: LeftBehind;
}

/** The two writes to records that the operator makes itself. The engine must not be working on the object meanwhile. */
export class RecordWriter {
  readonly #parts: Parts;
  readonly #limit = pLimit(WRITES_AT_ONCE);
  /** The claims and intents of the records that are being restored, which the engine cannot see yet. */
  readonly #reserved = new Set<string>();
  readonly #staying = new Set<Promise<unknown>>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Makes a record again from the object's identity annotation, unless another record has that resource. */
  async restore(object: ManagedObject, resource: Resource): Promise<Restoration> {
    if (isTerminating(object)) {
      // Objects that stay go first, since this one's resource may have been moved to one of them.
      await endsWithin(this.#parts.runtime.clock, LONGEST_WAIT / 2, Promise.allSettled(this.#staying));
      return this.#restore(object, resource);
    }
    const restoring = this.#restore(object, resource);
    this.#staying.add(restoring);
    return restoring.finally(() => this.#staying.delete(restoring));
  }

  /** Removes the records of an object whose resources stay in AWS and cannot be reached. */
  async abandon(object: ManagedObject): Promise<void> {
    const { shard, runtime, settings, leftBehind } = this.#parts;
    for (const record of shard.of(object.address)) {
      const { address, kind, external } = record;
      const note = external && (await runtime.kinds.require(kind).exportState?.(address, external.privateState));
      await this.#limit(() => shard.state.remove(address));
      const message = note ?? "it stays in AWS, and its owner tag could not be taken off";
      settings.log("warn", "abandoned", { address, message });
      if (external) leftBehind.announce(object, `${externalNameOf(record)}: ${message}`, address);
    }
  }

  async #restore({ address, identity }: ManagedObject, resource: Resource): Promise<Restoration> {
    const { runtime, engine, shard, settings } = this.#parts;
    const location = await engine.locator.locate(resource, 1);
    if ("failure" in location) {
      const { message: cause, remedy, class: kind } = location.failure;
      return { failure: { ...failing(describeProblems([{ cause, remedy }])), isTransient: kind !== "permanent" } };
    }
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
