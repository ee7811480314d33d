import { describe, expect, it } from "vitest";
import { MINUTE, SECOND } from "../../src/model/clock.ts";
import {
  addIndex,
  dropIndex,
  encryptWith,
  expectRefusal,
  Harness,
  IN_USE,
  INVALID,
  ON_DEMAND,
  PROVISIONED,
  resizeIndex,
  STREAM_OFF,
  STREAM_ON,
  THROTTLED,
  type Update,
  units,
  withIndexes,
} from "./harness.ts";

const INDEXED = { ...PROVISIONED, ...withIndexes(["a"], units(10)) };
const INFREQUENT = { TableClass: "STANDARD_INFREQUENT_ACCESS" } as const;
const CAPPED = { OnDemandThroughput: { MaxReadRequestUnits: 100 } };
const REPLICA = { ReplicaUpdates: [{ Create: { RegionName: "us-west-2" } }] };
const ALONE = "modification must be the only operation in the request";

describe("combined updates (D4, D5)", () => {
  it.each<[string, Update]>([
    [`Server-Side Encryption ${ALONE}`, { ...encryptWith("alias/a"), ...INFREQUENT }],
    [`TableClass ${ALONE}`, { ...INFREQUENT, DeletionProtectionEnabled: true }],
    [`DeletionProtection ${ALONE}`, { DeletionProtectionEnabled: false, ...units(20) }],
    [`Replica ${ALONE}`, { ...REPLICA, ...STREAM_ON }],
    ["WarmThroughput must be the only operation", { WarmThroughput: { ReadUnitsPerSecond: 50 }, ...units(20) }],
    ["You cannot modify stream status while updating table IOPS", { ...STREAM_ON, ...units(20) }],
    ["You cannot create or delete index while updating table IOPS", { ...addIndex("b", units(1)), ...units(20) }],
    ["You cannot create or delete index while changing stream status", { ...dropIndex("a"), ...STREAM_ON }],
    ["OnDemandThroughput can only be combined with BillingMode", { ...CAPPED, ...STREAM_ON }],
    ["At least one of ProvisionedThroughput", {}],
    ["will not change", { ...units(5), ...resizeIndex("a", 10) }],
  ])("refuses with '%s' and changes nothing", async (fragment, update) => {
    const harness = await Harness.withTable(INDEXED);
    const before = await harness.describe();
    await expectRefusal(harness.update(update), INVALID, fragment);
    expect(await harness.describeAfter(10 * MINUTE)).toEqual(before);
  });

  it("takes on-demand billing with a stream, or with caps", async () => {
    for (const otherChange of [STREAM_ON, CAPPED]) {
      const harness = await Harness.withTable(PROVISIONED);
      const table = await harness.change({ ...ON_DEMAND, ...otherChange });
      expect(table).toMatchObject({ BillingModeSummary: ON_DEMAND, ...otherChange });
    }
  });

  it("takes a new index with another's update", async () => {
    const harness = await Harness.withTable(INDEXED);
    const create = addIndex("b", units(1));
    const actions = [create, resizeIndex("a", 20)].flatMap((update) => update.GlobalSecondaryIndexUpdates ?? []);
    const table = await harness.change({ ...create, GlobalSecondaryIndexUpdates: actions });
    expect(table.GlobalSecondaryIndexes).toMatchObject([units(1), units(20)]);
  });

  it("takes a new index with a billing switch", async () => {
    const harness = await Harness.withTable();
    const table = await harness.change({ ...PROVISIONED, ...addIndex("a", units(3)) });
    expect(table).toMatchObject({ ...units(10), GlobalSecondaryIndexes: [{ IndexStatus: "ACTIVE", ...units(3) }] });
  });

  it("refuses what it does not model, rather than ignore it", async () => {
    const harness = await Harness.withTable();
    await expectRefusal(
      harness.update({ ...REPLICA, GlobalTableSettingsReplicationMode: "ENABLED" }),
      INVALID,
      "does not model GlobalTableSettingsReplicationMode",
    );
    await expectRefusal(harness.create({ ResourcePolicy: "{}" }), INVALID, "does not model ResourcePolicy");
  });
});

describe("updates that change nothing (D6)", () => {
  it.each<[string, Update]>([
    ["The provisioned throughput for the table will not change", units(10)],
    ["The provisioned throughput for the table will not change", PROVISIONED],
    ["The provisioned throughput for the index by-a will not change", resizeIndex("a", 10)],
    ["Table has no stream to disable", STREAM_OFF],
    ["Table is already encrypted by default", { SSESpecification: { Enabled: false } }],
  ])("refuses with '%s'", async (fragment, update) => {
    await expectRefusal((await Harness.withTable(INDEXED)).update(update), INVALID, fragment);
  });

  it("refuses the stream and the key ARN that the table has", async () => {
    const harness = await Harness.withTable({ ...STREAM_ON, ...encryptWith("alias/a") });
    const keyArn = (await harness.describe()).SSEDescription?.KMSMasterKeyArn ?? "";
    await expectRefusal(harness.update(STREAM_ON), INVALID, "Table already has an enabled stream");
    await expectRefusal(harness.update(encryptWith(keyArn)), INVALID, "already encrypted with given KMSMasterKeyId");
  });

  it.each<Update>([ON_DEMAND, { DeletionProtectionEnabled: false }, { TableClass: "STANDARD" }])(
    "accepts %j",
    async (update) => {
      const harness = await Harness.withTable();
      const before = await harness.describe();
      await harness.update(update);
      expect(await harness.describe()).toEqual(before);
    },
  );
});

describe("UpdateTable's reply (D7)", () => {
  it("shows the old throughput, class and key", async () => {
    const harness = await Harness.withTable({ ...PROVISIONED, ...encryptWith("alias/old") });
    const oldKey = (await harness.describe()).SSEDescription?.KMSMasterKeyArn;
    expect(await harness.update(units(20))).toMatchObject({ TableStatus: "UPDATING", ...units(10) });
    expect(await harness.describeAfter(2 * SECOND)).toMatchObject({ TableStatus: "ACTIVE", ...units(20) });
    expect((await harness.update(INFREQUENT)).TableClassSummary).toBeUndefined();
    expect((await harness.describeAfter(5 * SECOND)).TableClassSummary).toMatchObject(INFREQUENT);
    expect((await harness.update(encryptWith("alias/new"))).SSEDescription?.KMSMasterKeyArn).toBe(oldKey);
    expect((await harness.describeAfter(MINUTE)).SSEDescription?.KMSMasterKeyArn).not.toBe(oldKey);
  });

  it("claims UPDATING when nothing happens", async () => {
    const harness = await Harness.withTable();
    expect((await harness.update(ON_DEMAND)).TableStatus).toBe("UPDATING");
    expect((await harness.describe()).TableStatus).toBe("ACTIVE");
  });
});

describe("billing switches (D11)", () => {
  it("needs the throughput of the table and every index to go provisioned", async () => {
    const harness = await Harness.withTable(withIndexes(["a"]));
    await expectRefusal(
      harness.update({ BillingMode: "PROVISIONED" }),
      INVALID,
      "ProvisionedThroughput must be specified",
    );
    await expectRefusal(
      harness.update(PROVISIONED),
      INVALID,
      "ProvisionedThroughput must be specified for index: by-a",
    );
    expect(await harness.change({ ...PROVISIONED, ...resizeIndex("a", 4) })).toMatchObject({
      BillingModeSummary: { BillingMode: "PROVISIONED" },
      ...units(10),
      GlobalSecondaryIndexes: [units(4)],
    });
  });

  it("forbids throughput on demand, and takes three minutes to get there", async () => {
    const harness = await Harness.withTable(INDEXED);
    const forbidden = "Neither ReadCapacityUnits nor WriteCapacityUnits can be specified";
    await expectRefusal(harness.update({ ...ON_DEMAND, ...units(1) }), INVALID, forbidden);
    await expectRefusal(
      harness.update({ ...ON_DEMAND, ...resizeIndex("a", 1) }),
      INVALID,
      "The only Updates for index",
    );
    await harness.update(ON_DEMAND);
    expect((await harness.describeAfter(3 * MINUTE - 1)).TableStatus).toBe("UPDATING");
    await expectRefusal(harness.update(PROVISIONED), IN_USE, "Table IOPS are currently being updated");
    expect(await harness.describeAfter(1)).toMatchObject({ ...units(0), GlobalSecondaryIndexes: [units(0)] });
    await expectRefusal(harness.update(units(1)), INVALID, forbidden);
  });

  it("accepts and loses the reversal of a switch to provisioned", async () => {
    const harness = await Harness.withTable();
    await harness.update(PROVISIONED);
    expect((await harness.change(ON_DEMAND)).BillingModeSummary?.BillingMode).toBe("PROVISIONED");
  });
});

describe("defaults (D15)", () => {
  it("leaves out whatever is at its default", async () => {
    const table = await (await Harness.withTable({ ...PROVISIONED })).describe();
    const optional = ["BillingModeSummary", "TableClassSummary", "SSEDescription", "StreamSpecification"];
    for (const member of [...optional, "OnDemandThroughput", "Replicas", "GlobalSecondaryIndexes"]) {
      expect(table).not.toHaveProperty(member);
    }
  });

  it("drops the encryption block on a return to the key that AWS owns", async () => {
    const harness = await Harness.withTable({ SSESpecification: { Enabled: true } });
    expect(await harness.change({ SSESpecification: { Enabled: false } })).not.toHaveProperty("SSEDescription");
  });
});

describe("streams (D17)", () => {
  it("changes the view type only by way of a new stream", async () => {
    const harness = await Harness.withTable(STREAM_ON);
    const { LatestStreamArn } = await harness.describe();
    const retyped = { StreamSpecification: { StreamEnabled: true, StreamViewType: "NEW_IMAGE" } } as const;
    await expectRefusal(harness.update(retyped), INVALID, "Table already has an enabled stream");
    const offWithType = { StreamSpecification: { ...retyped.StreamSpecification, StreamEnabled: false } };
    await expectRefusal(harness.update(offWithType), INVALID, "UpdateViewType must not be specified");
    await harness.update(STREAM_OFF);
    await expectRefusal(harness.update(retyped), IN_USE, "being updated");
    const off = await harness.describeAfter(5 * SECOND);
    expect(off.StreamSpecification).toBeUndefined();
    expect(off.LatestStreamArn).toBe(LatestStreamArn);
    const on = await harness.change(retyped);
    expect(on).toMatchObject(retyped);
    expect(on.LatestStreamArn).not.toBe(LatestStreamArn);
  });
});

describe("deletion protection (D20)", () => {
  it("refuses a delete, and a second toggle until the time it names", async () => {
    const harness = await Harness.withTable();
    await harness.update({ DeletionProtectionEnabled: true });
    await expectRefusal(harness.delete(), INVALID, "Disable deletion protection first");
    const retryAt = new Date(harness.clock.now() + 15 * SECOND).toISOString();
    harness.clock.advance(15 * SECOND - 1);
    const refusal = `modified within the previous 15000 milliseconds. Please try again after ${retryAt}`;
    await expectRefusal(harness.update({ DeletionProtectionEnabled: false }), THROTTLED, refusal);
    harness.clock.advance(1);
    await harness.update({ DeletionProtectionEnabled: false });
    expect((await harness.delete()).TableDescription?.TableStatus).toBe("DELETING");
  });

  it("names a time that reflects the speed", async () => {
    const harness = await Harness.withTable({}, { speed: 10 });
    await harness.update({ DeletionProtectionEnabled: true });
    const retryAt = new Date(harness.clock.now() + 1500).toISOString();
    await expectRefusal(harness.update({ DeletionProtectionEnabled: false }), THROTTLED, retryAt);
  });
});

describe("warm throughput and on-demand caps (D23)", () => {
  const warm = (read: number, write: number) => ({
    WarmThroughput: { ReadUnitsPerSecond: read, WriteUnitsPerSecond: write },
  });

  it("reports the highest capacity ever had, and never lowers it", async () => {
    const harness = await Harness.withTable(PROVISIONED);
    await harness.change(units(50, 5));
    expect(await harness.change(units(1))).toMatchObject(warm(50, 10));
    await expectRefusal(harness.update(warm(49, 10)), INVALID, "decreasing WarmThroughput is not supported");
    expect(await harness.change(ON_DEMAND)).toMatchObject(warm(12_000, 4_000));
  });

  it("merges caps member by member, and clears one with -1", async () => {
    const harness = await Harness.withTable(CAPPED);
    const caps = async (OnDemandThroughput: Update["OnDemandThroughput"]) =>
      (await harness.change({ OnDemandThroughput })).OnDemandThroughput;
    expect(await caps({ MaxWriteRequestUnits: 7 })).toEqual({ MaxReadRequestUnits: 100, MaxWriteRequestUnits: 7 });
    expect(await caps({ MaxReadRequestUnits: -1 })).toEqual({ MaxWriteRequestUnits: 7 });
    expect(await caps({ MaxWriteRequestUnits: -1 })).toBeUndefined();
    await expectRefusal(caps({ MaxWriteRequestUnits: 0 }), INVALID, "outside of valid range");
  });

  it("drops caps on going provisioned, and refuses new ones", async () => {
    const harness = await Harness.withTable(CAPPED);
    expect((await harness.change(PROVISIONED)).OnDemandThroughput).toBeUndefined();
    await expectRefusal(harness.update(CAPPED), INVALID, "BillingMode is PROVISIONED");
  });

  it.each<Update>([{ WarmThroughput: {} }, { OnDemandThroughput: {} }])("answers %j with HTTP 500", async (update) => {
    await expectRefusal((await Harness.withTable()).update(update), "InternalFailure", "UnknownError", 500);
  });
});
