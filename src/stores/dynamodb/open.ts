import type { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { systemRandom } from "../../model/random.ts";
import { newPlanKey, type StateReader, type StateWriter, type WriterOptions } from "../opening.ts";
import type { SharedLocation } from "../state-url.ts";
import { type ClientOptions, clientFor, explained } from "./client.ts";
import { Lease, type LeaseClock, systemLeaseClock } from "./lease.ts";
import { hasRecords, type Meta, readMeta, writeMeta } from "./meta.ts";
import { Partition } from "./partition.ts";
import { listRecords } from "./records.ts";
import { DynamoStore } from "./store.ts";
import { createTable, tableStatus, untilReady } from "./table.ts";
import { fence, sweep } from "./takeover.ts";
import { readMetadata } from "./tombstones.ts";

/** Opens a state for reading, beside any writer. Where there is none, it is empty, and none is made. */
export async function readDynamoStore(location: SharedLocation, options: ClientOptions = {}): Promise<StateReader> {
  const client = await clientFor(location, options);
  const items = new Partition(client, location);
  try {
    const meta = (await tableStatus(client, location.table)) === "ready" ? await readMeta(items) : undefined;
    return {
      exists: meta !== undefined,
      stackId: meta?.stackId ?? location.stack,
      seal: meta?.seal,
      list: async () => (meta ? listRecords(items) : []),
      metadata: () => readMetadata(items, meta),
      close: async () => items.close(),
    };
  } catch (error) {
    items.close();
    throw explained(items.name, "read", error);
  }
}

async function prepare(items: Partition, lease: Lease, { newStackId, renameIfEmpty }: WriterOptions): Promise<Meta> {
  const found = await readMeta(items);
  if (lease.takenOver) {
    await fence(items, lease.epoch);
    await sweep(items, lease.epoch);
  }
  const stays = found && (!renameIfEmpty || found.seal || found.stackId === newStackId || (await hasRecords(items)));
  if (stays && found.planKey) return found;
  const meta = { ...(stays ? found : { stackId: newStackId, instanceId: systemRandom.id() }), planKey: newPlanKey() };
  lease.check();
  await writeMeta(items, meta, found);
  return meta;
}

interface OpeningOptions extends ClientOptions, WriterOptions {
  readonly clock?: LeaseClock;
  /** In place of one that is made from the location. The store destroys it when it is closed. */
  readonly stateClient?: DynamoDBClient;
}

/** Opens a state for writing, making it and its table if need be. It holds the lease until it is closed. */
export async function openDynamoStore(location: SharedLocation, options: OpeningOptions): Promise<StateWriter> {
  const client = options.stateClient ?? (await clientFor(location, options));
  const items = new Partition(client, location);
  let lease: Lease | undefined;
  try {
    const status = await tableStatus(client, location.table);
    if (status === "missing") {
      await createTable(client, location.table).catch((error: unknown) => {
        throw explained(items.name, "make the table of", error);
      });
    }
    if (status !== "ready") await untilReady(client, location.table);
    // A newer format may have another kind of lease, so it is refused before that is touched.
    await readMeta(items);
    lease = await Lease.acquire(items, options.clock ?? systemLeaseClock);
    const meta = await prepare(items, lease, options);
    lease.check();
    return new DynamoStore(items, lease, meta);
  } catch (error) {
    await lease?.release(false);
    items.close();
    throw explained(items.name, "write to", error);
  }
}
