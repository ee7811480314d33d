import { describe, expect, it } from "vitest";
import { MINUTE, SECOND } from "../../src/model/clock.ts";
import {
  encryptWith,
  expectRefusal,
  Harness,
  IN_USE,
  INVALID,
  LIMIT,
  NOT_FOUND,
  PROVISIONED,
  REGION,
  ResourceArn,
  STREAM_ON,
  TableName,
  THROTTLED,
  units,
  withIndexes,
} from "./harness.ts";

describe("a table's life cycle (D1)", () => {
  it("goes from CREATING to ACTIVE, DELETING and gone", async () => {
    const harness = new Harness();
    expect((await harness.create()).TableDescription?.TableStatus).toBe("CREATING");
    expect((await harness.describeAfter(5 * SECOND - 1)).TableStatus).toBe("CREATING");
    expect((await harness.describeAfter(1)).TableStatus).toBe("ACTIVE");
    await harness.delete();
    expect((await harness.describeAfter(5 * SECOND - 1)).TableStatus).toBe("DELETING");
    expect(harness.sandbox.tables()).toHaveLength(1);
    harness.clock.advance(1);
    expect((await harness.db.listTables({})).TableNames).toEqual([]);
    expect(harness.sandbox.tables()).toEqual([]);
    await expectRefusal(harness.describe(), NOT_FOUND, "Table: orders not found");
  });

  it("takes longer to create with indexes, which become ACTIVE with the table", async () => {
    const harness = new Harness();
    await harness.create(withIndexes(["a"]));
    const inStatus = (status: string) => ({ TableStatus: status, GlobalSecondaryIndexes: [{ IndexStatus: status }] });
    expect(await harness.describeAfter(15 * SECOND)).toMatchObject(inStatus("CREATING"));
    expect(await harness.describeAfter(SECOND)).toMatchObject(inStatus("ACTIVE"));
  });

  it("refuses early writes and a duplicate", async () => {
    const harness = new Harness();
    await harness.create();
    await expectRefusal(harness.update(STREAM_ON), IN_USE, "Table is being created");
    await expectRefusal(harness.delete(), IN_USE, "Table is being created");
    await expectRefusal(harness.create(), IN_USE, "Table is being created");
    harness.clock.advance(MINUTE);
    await expectRefusal(harness.create(), IN_USE, "Table already exists");
  });

  it("refuses a repeated delete, unless told to behave as documented", async () => {
    const recorded = await Harness.withTable();
    await recorded.delete();
    await expectRefusal(recorded.delete(), IN_USE, "Table is being deleted");
    const documented = await Harness.withTable({}, { quirks: { repeatedDeleteSucceeds: true } });
    await documented.delete();
    expect((await documented.delete()).TableDescription?.TableStatus).toBe("DELETING");
  });

  it("gives a re-created table the same ARN and a new id", async () => {
    const harness = await Harness.withTable({}, { speed: Infinity });
    const first = await harness.describe();
    await harness.delete();
    await harness.create();
    const second = await harness.describe();
    expect(second.TableArn).toBe(first.TableArn);
    expect(second.TableId).not.toBe(first.TableId);
  });

  it("can be put in a status that no call leads to, and restored", async () => {
    const harness = await Harness.withTable(encryptWith("alias/mine"));
    harness.sandbox.impairTable(REGION, TableName, "INACCESSIBLE_ENCRYPTION_CREDENTIALS");
    expect(await harness.describe()).toMatchObject({
      TableStatus: "INACCESSIBLE_ENCRYPTION_CREDENTIALS",
      SSEDescription: { InaccessibleEncryptionDateTime: new Date(harness.clock.now()) },
    });
    await expectRefusal(harness.update(encryptWith("alias/other")), INVALID, "KMS key disabled error");
    harness.sandbox.impairTable(REGION, TableName, undefined);
    expect((await harness.describe()).TableStatus).toBe("ACTIVE");
  });
});

describe("work under way (D2)", () => {
  it("encrypts under an ACTIVE table, holding off a delete and another key", async () => {
    const harness = await Harness.withTable();
    await harness.update(encryptWith("alias/a"));
    expect(await harness.describeAfter(21 * SECOND)).toMatchObject({
      TableStatus: "ACTIVE",
      SSEDescription: { Status: "UPDATING" },
    });
    await expectRefusal(harness.delete(), IN_USE, "Server-Side Encryption");
    await expectRefusal(harness.update(encryptWith("alias/b")), IN_USE, "Server-Side Encryption");
    expect((await harness.describeAfter(SECOND)).SSEDescription?.Status).toBe("ENABLED");
  });

  it("warms up under an ACTIVE table, holding off a delete", async () => {
    const harness = await Harness.withTable();
    await harness.update({ WarmThroughput: { ReadUnitsPerSecond: 15_000 } });
    expect(await harness.describeAfter(5 * MINUTE)).toMatchObject({
      TableStatus: "ACTIVE",
      WarmThroughput: { Status: "UPDATING", ReadUnitsPerSecond: 12_000 },
    });
    await expectRefusal(harness.delete(), IN_USE, "being updated");
    expect((await harness.describeAfter(MINUTE)).WarmThroughput).toEqual({
      Status: "ACTIVE",
      ReadUnitsPerSecond: 15_000,
      WriteUnitsPerSecond: 4_000,
    });
  });

  it("refuses most changes while UPDATING, but takes deletion protection", async () => {
    const harness = await Harness.withTable(PROVISIONED);
    await harness.update(units(20));
    await expectRefusal(harness.update(units(30)), IN_USE, "Table IOPS are currently being updated");
    await expectRefusal(harness.update(STREAM_ON), IN_USE, "Table IOPS are currently being updated");
    await expectRefusal(harness.delete(), IN_USE, "Table IOPS are currently being updated");
    expect((await harness.update({ DeletionProtectionEnabled: true })).DeletionProtectionEnabled).toBe(true);
  });
});

describe("just after a create (D3)", () => {
  it("hides the table from tags, backups and TTL", async () => {
    const harness = new Harness();
    const { db } = harness;
    await harness.create();
    await expectRefusal(db.listTagsOfResource({ ResourceArn }), NOT_FOUND, "not found");
    await expectRefusal(db.tagResource({ ResourceArn, Tags: [{ Key: "a", Value: "" }] }), NOT_FOUND, "not found");
    await expectRefusal(db.describeContinuousBackups({ TableName }), "TableNotFoundException", "Table not found");
    await expectRefusal(
      db.describeTimeToLive({ TableName }),
      INVALID,
      "Cannot describe time to live while table is in",
    );
  });

  it("can deny that the table exists, while refusing a second create", async () => {
    const harness = new Harness({ quirks: { notFoundAfterCreate: 2 * SECOND } });
    await harness.create();
    await expectRefusal(harness.describeAfter(2 * SECOND - 1), NOT_FOUND, "not found");
    await expectRefusal(harness.create(), IN_USE, "Table is being created");
    expect(harness.sandbox.table(REGION, TableName)?.description.TableStatus).toBe("CREATING");
    expect((await harness.describeAfter(1)).TableStatus).toBe("CREATING");
  });
});

describe("account-wide limits (D22)", () => {
  it("runs 500 operations at once, 250 of them creates with indexes", async () => {
    const harness = new Harness();
    for (let n = 0; n < 250; n++) await harness.create({ TableName: `indexed-${n}`, ...withIndexes(["a"]) });
    await expectRefusal(harness.create(withIndexes(["a"])), LIMIT, "simultaneously");
    for (let n = 0; n < 250; n++) await harness.create({ TableName: `plain-${n}` });
    await expectRefusal(harness.create(), LIMIT, "simultaneously");
    harness.clock.advance(5 * SECOND);
    await harness.create();
    expect(harness.sandbox.tables()).toHaveLength(501);
  });

  it("can allow one indexed create at a time, as documented", async () => {
    const harness = new Harness({ quirks: { oneIndexedCreateAtATime: true } });
    await harness.create({ TableName: "first", ...withIndexes(["a"]) });
    await expectRefusal(harness.create(withIndexes(["a"])), LIMIT, "simultaneously");
  });

  it("throttles mutations to one a second after a burst", async () => {
    const harness = new Harness({ rateLimits: true });
    for (let n = 0; n < 6; n++) await harness.create({ TableName: `burst-${n}` });
    for (let n = 0; n < 3; n++) {
      await expectRefusal(
        harness.create(),
        THROTTLED,
        "The rate of control plane requests made by this account is too high",
      );
      harness.clock.advance(SECOND);
      await harness.create({ TableName: `paced-${n}` });
    }
  });

  it.each([
    ["TTL", (harness: Harness) => harness.db.describeTimeToLive({ TableName })],
    ["backup", (harness: Harness) => harness.db.describeContinuousBackups({ TableName })],
    ["tag", (harness: Harness) => harness.db.listTagsOfResource({ ResourceArn })],
  ])("throttles %s reads to ten a second, where the documented limits are asked for", async (_, read) => {
    const harness = await Harness.withTable({}, { rateLimits: true, quirks: { connectionThrottles: false } });
    for (let n = 0; n < 10; n++) await read(harness);
    await expectRefusal(read(harness), THROTTLED, "Rate exceeded");
    harness.clock.advance(100);
    await read(harness);
  });
});

describe("ListTables", () => {
  it("pages through names in order", async () => {
    const harness = new Harness();
    for (const name of ["ccc", "__proto__", "bbb", "constructor"]) await harness.create({ TableName: name });
    const first = await harness.db.listTables({ Limit: 2 });
    expect(first).toMatchObject({ TableNames: ["__proto__", "bbb"], LastEvaluatedTableName: "bbb" });
    const second = await harness.db.listTables({ Limit: 2, ExclusiveStartTableName: "bbb" });
    expect(second.TableNames).toEqual(["ccc", "constructor"]);
    expect(second.LastEvaluatedTableName).toBeUndefined();
  });
});
