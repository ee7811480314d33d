import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { describe, expect, it } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../src/model/clock.ts";
import {
  clientConfig,
  encryptWith,
  expectRefusal,
  Harness,
  IN_USE,
  INVALID,
  NOT_FOUND,
  ON_DEMAND,
  PROVISIONED,
  REGION,
  ResourceArn,
  TableName,
} from "./harness.ts";

const WEST = "us-west-2";
const INACCESSIBLE = "INACCESSIBLE_ENCRYPTION_CREDENTIALS";
const TTL = { TableName, TimeToLiveSpecification: { Enabled: true, AttributeName: "expires" } };
const add = (RegionName: string, KMSMasterKeyId?: string) => ({
  ReplicaUpdates: [{ Create: { RegionName, KMSMasterKeyId } }],
});
const west = (harness: Harness) => new DynamoDB(clientConfig(harness.sandbox, WEST));

it("describes a table that is being deleted without its keys or its age (D1)", async () => {
  const harness = await Harness.withTable();
  for (const table of [(await harness.delete()).TableDescription, await harness.describe()]) {
    expect(table).toMatchObject({ TableStatus: "DELETING", TableId: expect.any(String) });
    expect(table?.KeySchema ?? table?.AttributeDefinitions ?? table?.CreationDateTime).toBeUndefined();
  }
});

describe("a key that cannot be used (D32)", () => {
  it.each([
    ["Disabled", INVALID, "KMS key disabled error", 400],
    ["PendingDeletion", INVALID, "is pending deletion", 400],
    ["Missing", INVALID, "alias/a is not found", 400],
    ["GrantDenied", "AccessDeniedException", "kms:CreateGrant", 400],
    ["Asymmetric", "InternalServerError", "symmetric encryption KMS key", 500],
  ] as const)("is refused when it is %s", async (state, code, fragment, status) => {
    const harness = await Harness.withTable();
    harness.sandbox.setKeyState(REGION, "alias/a", state);
    await expectRefusal(harness.create({ TableName: "other", ...encryptWith("alias/a") }), code, fragment, status);
    await expectRefusal(harness.update(encryptWith("alias/a")), code, fragment, status);
    expect(harness.sandbox.tables().map(({ description }) => description.SSEDescription)).toEqual([undefined]);
  });

  it("shows late in the table's status, stops only what needs the key, and recovers late", async () => {
    const harness = await Harness.withTable(encryptWith("alias/a"));
    harness.sandbox.setKeyState(REGION, "alias/a", "Disabled");
    expect((await harness.describeAfter(44 * MINUTE)).TableStatus).toBe("ACTIVE");
    expect((await harness.describeAfter(MINUTE)).TableStatus).toBe(INACCESSIBLE);
    await expectRefusal(harness.db.updateTimeToLive(TTL), INVALID, "KMS key disabled error");
    await expectRefusal(harness.update(encryptWith("alias/b")), INVALID, "KMS key disabled error");
    expect((await harness.update(PROVISIONED)).TableStatus).toBe("UPDATING");
    harness.sandbox.setKeyState(REGION, "alias/a", "Enabled");
    expect((await harness.describeAfter(44 * MINUTE)).TableStatus).toBe(INACCESSIBLE);
    expect((await harness.describeAfter(MINUTE)).TableStatus).toBe("ACTIVE");
  });

  it("has the table archived for good after a week, when tags and backups no longer find it", async () => {
    const harness = await Harness.withTable(encryptWith("alias/a"));
    harness.sandbox.setKeyState(REGION, "alias/a", "Disabled");
    harness.clock.advance(8 * DAY);
    harness.sandbox.setKeyState(REGION, "alias/a", "Enabled");
    expect((await harness.describeAfter(DAY)).TableStatus).toBe("ARCHIVED");
    await expectRefusal(harness.db.listTagsOfResource({ ResourceArn }), NOT_FOUND, "not found");
    await expectRefusal(harness.db.describeContinuousBackups({ TableName }), "TableNotFoundException", "not found");
  });

  it("leaves a new table CREATING for an hour, and then drops it", async () => {
    const harness = new Harness();
    await harness.create(encryptWith("alias/a"));
    harness.sandbox.setKeyState(REGION, "alias/a", "Disabled");
    expect((await harness.describeAfter(58 * MINUTE)).TableStatus).toBe("CREATING");
    await expectRefusal(harness.describeAfter(MINUTE), NOT_FOUND, "not found");
  });

  it("drops a replica that is being added, and refuses the next as if an update were in progress", async () => {
    const harness = await Harness.withTable(encryptWith("alias/a"));
    await harness.update(add(WEST, "alias/b"));
    harness.sandbox.setKeyState(WEST, "alias/b", "Disabled");
    expect((await harness.describeAfter(HOUR)).Replicas).toBeUndefined();
    await expectRefusal(harness.update(add(WEST, "alias/b")), INVALID, "encryption status is in UPDATING state");
  });
});

describe("a global table (D26, D27, D33)", () => {
  it("takes neither TTL, protection nor another replica while one is being added", async () => {
    const harness = await Harness.withTable();
    await harness.update(add(WEST));
    harness.clock.advance(10 * SECOND);
    await expectRefusal(harness.db.updateTimeToLive(TTL), INVALID, "while the replica is being added");
    await expectRefusal(west(harness).updateTable({ TableName, ...add("eu-west-1") }), INVALID, "is being added");
    await expectRefusal(harness.update({ DeletionProtectionEnabled: true }), IN_USE, "in use");
  });

  it("is UPDATING after a replica's protection changes", async () => {
    const harness = await Harness.withTable();
    await harness.change(add(WEST));
    await west(harness).updateTable({ TableName, DeletionProtectionEnabled: true });
    expect((await harness.describeAfter(35 * SECOND)).TableStatus).toBe("UPDATING");
  });

  it("lists a failed replica, whose region has no table, until it is removed", async () => {
    const harness = await Harness.withTable();
    harness.sandbox.failNextReplica(WEST, TableName);
    expect((await harness.change(add(WEST))).Replicas).toMatchObject([{ ReplicaStatus: "CREATION_FAILED" }]);
    await expectRefusal(west(harness).describeTable({ TableName }), NOT_FOUND, "not found");
    expect((await harness.change({ ReplicaUpdates: [{ Delete: { RegionName: WEST } }] })).Replicas).toBeUndefined();
  });

  it("refuses one region's new key without the others'", async () => {
    const harness = await Harness.withTable(encryptWith("alias/a"));
    await harness.change(add(WEST, "alias/b"));
    const ReplicaUpdates = [{ Update: { RegionName: WEST, KMSMasterKeyId: "alias/c" } }];
    await expectRefusal(harness.update({ ReplicaUpdates }), INVALID, "must be specified for each replica");
  });
});

describe("a table", () => {
  it("shows the new billing mode while the switch is under way (D11)", async () => {
    const harness = await Harness.withTable(PROVISIONED);
    await harness.update(ON_DEMAND);
    expect(await harness.describeAfter(MINUTE)).toMatchObject({
      TableStatus: "UPDATING",
      BillingModeSummary: ON_DEMAND,
      ProvisionedThroughput: { ReadCapacityUnits: 0 },
    });
  });

  it("is unknown to the tag API before its deletion ends (D3)", async () => {
    const harness = await Harness.withTable();
    await harness.delete();
    expect((await harness.describeAfter(2 * SECOND)).TableStatus).toBe("DELETING");
    await expectRefusal(harness.db.listTagsOfResource({ ResourceArn }), NOT_FOUND, "not found");
  });

  it("is not locked by a tag write that changes nothing (D21)", async () => {
    const harness = await Harness.withTable();
    await harness.db.untagResource({ ResourceArn, TagKeys: ["absent"] });
    expect((await harness.delete()).TableDescription?.TableStatus).toBe("DELETING");
  });

  it("takes no cap of -1 at creation, and no empty list of index updates beside a change", async () => {
    const harness = await Harness.withTable();
    const creation = harness.create({ TableName: "other", OnDemandThroughput: { MaxReadRequestUnits: -1 } });
    await expectRefusal(creation, INVALID, "outside of valid range");
    await expectRefusal(harness.update({ ...ON_DEMAND, GlobalSecondaryIndexUpdates: [] }), INVALID, "is empty");
  });
});
