// Every resource that the operator has created, and what the sandbox says of it. It shares no code with the kinds.
import type { Call } from "../../../src/sandbox/index.ts";
import type { LeftBecause } from "./excuses.ts";
import { REGION, type Settings, type Slot, type Who } from "./objects.ts";
import type { World } from "./world.ts";

export interface Made {
  slot: Slot;
  account: string;
  shape: string;
  /** The part of its owner tag that names its create. */
  intent: string;
  /** A disk has none until its create has got that far. */
  id?: string;
  isDeleted?: boolean;
  /** The objects that answer for it. There are several if it is not yet clear whose create made it. */
  holders: Who[];
  /** Why no object answers for it. */
  left?: LeftBecause;
  /** Whether it has ever been without an object, so that its fields may be no manifest's. */
  wasLeft?: boolean;
  hasUnownedIndex?: boolean;
  /** Whether its replacement was approved. */
  isReplaced?: boolean;
}

export type Facts = Pick<Settings, "version" | "shape" | "index" | "locked"> & { table?: string };

export const intentIn = (tagged: unknown) => /stack-a\/(\w+)/.exec(JSON.stringify(tagged))?.[1];

export function slotOf({ service, input }: Call): Slot {
  return service === "dynamodb"
    ? (String(input.TableName ?? input.ResourceArn)
        .split("/")
        .at(-1) as Slot)
    : "disk";
}

export class Ledger {
  readonly made: Made[] = [];
  readonly #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  /** Those whose deletion has not been accepted, oldest first. */
  existing(slot?: Slot) {
    const existing = this.made.filter((one) => (slot ?? one.slot) === one.slot && !one.isDeleted);
    for (const made of existing) made.id ??= this.#find(made)?.id;
    return existing;
  }

  /** What a write is about. */
  targetOf(call: Call) {
    const isMeant = ({ slot, id, account }: Made) =>
      account === call.account && (slot !== "disk" || id === call.input.Identifier);
    return this.existing(slotOf(call)).find(isMeant);
  }

  factsOf(made: Made): Facts | undefined {
    return this.#find(made)?.facts;
  }

  /** As its owner tag has it now. An adoption gives it another. */
  intentOf(made: Made) {
    return this.#find(made)?.intent ?? made.intent;
  }

  isIndexChanging() {
    const indexes = this.#world.sandbox.tables().flatMap(({ description }) => description.GlobalSecondaryIndexes ?? []);
    return indexes.some(({ IndexStatus }) => IndexStatus !== "ACTIVE");
  }

  /** How many resources the sandbox has, by its own account. */
  countInSandbox() {
    const { sandbox } = this.#world;
    return sandbox.tables().length + sandbox.cloudResources().length;
  }

  #find({ slot, account, id, intent }: Made) {
    const { sandbox } = this.#world;
    if (slot === "disk") {
      const disks = sandbox.cloudResources();
      const disk = disks.find(({ identifier, properties }) =>
        id ? id === identifier : intentIn(properties) === intent,
      );
      if (!disk) return undefined;
      const { Zone, Table, Tags } = disk.properties as { Zone: string; Table?: string; Tags: Record<string, string>[] };
      const version = Tags.find(({ Key }) => Key === "version")?.Value ?? "";
      const facts = { version, shape: Zone, index: false, locked: false, table: Table };
      return { id: disk.identifier, intent: intentIn(Tags), facts };
    }
    const { description: table, tags = {} } = sandbox.table(REGION, slot, account) ?? {};
    if (!table) return undefined;
    const facts = {
      version: tags.version,
      shape: String(table.KeySchema?.[0].AttributeName),
      index: (table.GlobalSecondaryIndexes ?? []).some(({ IndexStatus }) => IndexStatus !== "DELETING"),
      locked: table.DeletionProtectionEnabled === true,
    };
    return { id: table.TableId, intent: intentIn(tags), facts };
  }
}
