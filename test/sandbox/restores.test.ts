import { DynamoDB, type ImportTableInput, type RestoreTableToPointInTimeInput } from "@aws-sdk/client-dynamodb";
import { describe, expect, it } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../src/model/clock.ts";
import { Sandbox } from "../../src/sandbox/index.ts";
import { allowingAllBut } from "../support/least-privilege.ts";
import {
  clientConfig,
  encryptWith,
  expectRefusal,
  Harness,
  hash,
  IN_USE,
  INVALID,
  index,
  NOT_FOUND,
  ON_DEMAND,
  PROVISIONED,
  REGION,
  ResourceArn,
  STREAM_ON,
  strings,
  TableName,
  units,
  withIndexes,
} from "./harness.ts";

const LATEST = { SourceTableName: TableName, TargetTableName: "copy", UseLatestRestorableTime: true };

async function recoverable(...given: Parameters<typeof Harness.withTable>) {
  const harness = await Harness.withTable(...given);
  const PointInTimeRecoverySpecification = { PointInTimeRecoveryEnabled: true };
  await harness.db.updateContinuousBackups({ TableName, PointInTimeRecoverySpecification });
  harness.clock.advance(HOUR);
  return harness;
}

const restore = ({ db }: Harness, input: Partial<RestoreTableToPointInTimeInput> = {}) =>
  db.restoreTableToPointInTime({ ...LATEST, ...input });

describe("a restore (D35, D36)", () => {
  it("copies keys, indexes, capacity and encryption, and nothing else", async () => {
    const harness = await recoverable({
      ...PROVISIONED,
      ...withIndexes(["email"], units(3)),
      ...STREAM_ON,
      ...encryptWith("alias/orders"),
      TableClass: "STANDARD_INFREQUENT_ACCESS",
      DeletionProtectionEnabled: true,
      Tags: [{ Key: "team", Value: "shop" }],
    });
    await restore(harness);
    harness.clock.advance(4 * MINUTE);
    const copy = harness.sandbox.table(REGION, "copy");
    expect(copy).toMatchObject({
      pointInTimeRecovery: { PointInTimeRecoveryStatus: "DISABLED" },
      description: {
        TableStatus: "ACTIVE",
        ...units(10),
        GlobalSecondaryIndexes: [{ IndexName: "by-email", ...units(3) }],
        SSEDescription: (await harness.describe()).SSEDescription,
        DeletionProtectionEnabled: false,
      },
    });
    expect(copy?.tags).toEqual({});
    for (const member of ["StreamSpecification", "TableClassSummary", "RestoreSummary"])
      expect(copy?.description).not.toHaveProperty(member);
  });

  it("shows its source while it runs, and hides the table from other calls", async () => {
    const harness = await recoverable();
    const { db } = harness;
    await restore(harness);
    const { Table } = await db.describeTable({ TableName: "copy" });
    expect(Table?.RestoreSummary).toEqual({
      SourceTableArn: ResourceArn,
      RestoreDateTime: new Date(harness.clock.now() - 5 * MINUTE),
      RestoreInProgress: true,
    });
    await expectRefusal(db.updateTable({ TableName: "copy", ...STREAM_ON }), NOT_FOUND, "not found");
    await expectRefusal(db.describeTimeToLive({ TableName: "copy" }), NOT_FOUND, "not found");
    await expectRefusal(db.deleteTable({ TableName: "copy" }), IN_USE, "being created");
    await expectRefusal(restore(harness), "TableInUseException", "already being restored");
    harness.clock.advance(HOUR);
    await expectRefusal(restore(harness), "TableAlreadyExistsException", "already exists");
  });

  it.each<[Partial<RestoreTableToPointInTimeInput>, string, string]>([
    [{ RestoreDateTime: new Date(0) }, INVALID, "Both RestoreDateTime"],
    [{ UseLatestRestorableTime: false }, INVALID, "Either one of"],
    [{ SourceTableArn: ResourceArn }, INVALID, "exactly one of"],
    [{ SourceTableName: "missing" }, "TableNotFoundException", "missing"],
    [{ UseLatestRestorableTime: undefined, RestoreDateTime: new Date(0) }, "InvalidRestoreTimeException", "within"],
    [{ ProvisionedThroughputOverride: units(1).ProvisionedThroughput }, INVALID, "unless BillingMode is PROVISIONED"],
    [{ BillingModeOverride: "PROVISIONED" }, INVALID, "Must override ProvisionedThroughput"],
    [
      { BillingModeOverride: "PROVISIONED", ProvisionedThroughputOverride: units(1).ProvisionedThroughput },
      INVALID,
      "Must specify provisioned throughput for index by-email",
    ],
    [{ GlobalSecondaryIndexOverride: [index("other")] }, INVALID, "cannot be created during the restore"],
  ])("refuses %j, and makes no table", async (input, code, fragment) => {
    const harness = await recoverable(withIndexes(["email"]));
    await expectRefusal(restore(harness, input), code, fragment);
    expect(harness.sandbox.tables()).toHaveLength(1);
  });

  it("needs recovery to be on", async () => {
    await expectRefusal(restore(await Harness.withTable()), "PointInTimeRecoveryUnavailableException", "not enabled");
  });

  it("leaves out the indexes that an override omits", async () => {
    const harness = await recoverable(withIndexes(["email", "phone"]));
    const { TableDescription } = await restore(harness, { GlobalSecondaryIndexOverride: [index("phone")] });
    expect(TableDescription?.GlobalSecondaryIndexes?.map(({ IndexName }) => IndexName)).toEqual(["by-phone"]);
    expect(TableDescription?.AttributeDefinitions).toEqual(strings("id", "phone"));
  });

  it("needs an encryption override in another region", async () => {
    const { sandbox } = await recoverable();
    const db = new DynamoDB(clientConfig(sandbox, "eu-west-1"));
    const input = { ...LATEST, SourceTableName: undefined, SourceTableArn: ResourceArn };
    await expectRefusal(db.restoreTableToPointInTime(input), INVALID, "must be provided for cross-region");
    await db.restoreTableToPointInTime({ ...input, SSESpecificationOverride: { Enabled: false } });
    expect(sandbox.table("eu-west-1", "copy")?.restoredFrom?.sourceArn).toBe(ResourceArn);
  });

  it("needs the right to write the new table's items (I3)", async () => {
    const harness = await recoverable();
    harness.sandbox.setPolicies(allowingAllBut("dynamodb:PutItem", "arn:aws:dynamodb:*:*:table/copy"));
    await expectRefusal(restore(harness), "AccessDeniedException", "dynamodb:PutItem");
  });
});

describe("a backup (D34)", () => {
  it("outlives its table and a saved world, and feeds one restore at a time", async () => {
    const harness = await Harness.withTable();
    const { BackupArn } = (await harness.db.createBackup({ TableName, BackupName: "nightly" })).BackupDetails ?? {};
    await harness.delete();
    harness.clock.advance(MINUTE);
    const db = new DynamoDB(clientConfig(new Sandbox({ clock: harness.clock, world: harness.sandbox.snapshot() })));
    await db.restoreTableFromBackup({ BackupArn, TargetTableName: TableName });
    await expectRefusal(db.restoreTableFromBackup({ BackupArn, TargetTableName: "two" }), "BackupInUseException", "");
    await expectRefusal(db.deleteBackup({ BackupArn }), "BackupInUseException", "being used");
    harness.clock.advance(HOUR);
    await db.deleteBackup({ BackupArn });
    await expectRefusal(db.describeBackup({ BackupArn }), "BackupNotFoundException", "not found");
  });

  it("is taken of a deleted table that had recovery on, and is listed only on request", async () => {
    const harness = await recoverable();
    await harness.delete();
    harness.clock.advance(MINUTE);
    expect((await harness.db.listBackups({})).BackupSummaries).toEqual([]);
    const [backup] = (await harness.db.listBackups({ BackupType: "SYSTEM" })).BackupSummaries ?? [];
    expect(backup?.BackupName).toBe("orders$DeletedTableBackup");
    await expectRefusal(harness.db.deleteBackup({ BackupArn: backup?.BackupArn }), INVALID, "cannot be deleted");
  });
});

describe("an import (D37)", () => {
  const input: ImportTableInput = {
    ClientToken: "one",
    S3BucketSource: { S3Bucket: "exports" },
    InputFormat: "ION",
    TableCreationParameters: { TableName, KeySchema: [hash("id")], AttributeDefinitions: strings("id"), ...ON_DEMAND },
  };
  const start = async ({ db }: Harness, change: Partial<ImportTableInput> = {}) =>
    (await db.importTable({ ...input, ...change })).ImportTableDescription?.ImportArn;
  const jobOf = async ({ db }: Harness, ImportArn?: string) =>
    (await db.describeImport({ ImportArn })).ImportTableDescription;

  it("shows its table late, and ends after the table is ACTIVE", async () => {
    const harness = new Harness();
    const arn = await start(harness);
    await expectRefusal(harness.describe(), NOT_FOUND, "not found");
    expect((await harness.describeAfter(30 * SECOND)).TableStatus).toBe("CREATING");
    const { TableStatus, TableId } = await harness.describeAfter(80 * SECOND);
    expect([TableStatus, (await jobOf(harness, arn))?.ImportStatus]).toEqual(["ACTIVE", "IN_PROGRESS"]);
    harness.clock.advance(6 * SECOND);
    expect(await jobOf(harness, arn)).toMatchObject({ ImportStatus: "COMPLETED", TableId, ClientToken: "one" });
  });

  it("answers a repeated token with the first import, and fails a rival", async () => {
    const harness = new Harness();
    const arn = await start(harness);
    expect(await start(harness)).toBe(arn);
    const rival = await start(harness, { ClientToken: "two" });
    harness.clock.advance(HOUR);
    expect((await jobOf(harness, rival))?.FailureCode).toBe("TableAlreadyExists");
    await expectRefusal(start(harness), IN_USE, "already exists");
    await harness.delete();
    harness.clock.advance(MINUTE);
    expect([await start(harness), harness.sandbox.tables()]).toEqual([arn, []]);
  });

  it.each([
    ["S3NoSuchBucket", 0],
    ["ItemValidationError", 1],
  ] as const)("that fails with %s leaves %i tables", async (code, count) => {
    const harness = new Harness();
    harness.sandbox.failNextImport(code);
    const arn = await start(harness);
    harness.clock.advance(HOUR);
    expect(await jobOf(harness, arn)).toMatchObject({ ImportStatus: "FAILED", FailureCode: code });
    expect(harness.sandbox.tables()).toHaveLength(count);
  });
});

describe("strong consistency (D31)", () => {
  const create = (RegionName: string) => ({ Create: { RegionName } });
  const remove = (RegionName: string) => ({ Delete: { RegionName } });
  const STRONG = { MultiRegionConsistency: "STRONG" } as const;
  const WITNESSED = {
    ...STRONG,
    ReplicaUpdates: [create("us-east-2")],
    GlobalTableWitnessUpdates: [create("us-west-2")],
  };

  it("needs three regions in one call, on a table without replicas", async () => {
    const harness = await Harness.withTable();
    await expectRefusal(harness.update({ ...STRONG, ReplicaUpdates: [create("us-east-2")] }), INVALID, "replica count");
    await expectRefusal(harness.update({ ...WITNESSED, MultiRegionConsistency: undefined }), INVALID, "must be set");
    await harness.change({ ReplicaUpdates: [create("eu-west-1")] });
    await expectRefusal(harness.update(WITNESSED), INVALID, "unsupported on existing global table");
  });

  it("fixes the members, until one call removes them all", async () => {
    const harness = await Harness.withTable();
    expect(await harness.change(WITNESSED)).toMatchObject({
      ...STRONG,
      GlobalTableWitnesses: [{ RegionName: "us-west-2", WitnessStatus: "ACTIVE" }],
    });
    expect(harness.sandbox.tables().map(({ region }) => region)).toEqual(expect.not.arrayContaining(["us-west-2"]));
    const ReplicaUpdates = [remove("us-east-2")];
    await expectRefusal(harness.update({ ReplicaUpdates: [create("eu-west-1")] }), INVALID, "Cannot add replicas");
    await expectRefusal(harness.update({ ReplicaUpdates }), INVALID, "does not include all witnesses");
    await expectRefusal(harness.delete(), INVALID, "only one table replica");
    await harness.change({ ReplicaUpdates, GlobalTableWitnessUpdates: [remove("us-west-2")] });
    expect(await harness.change({ ReplicaUpdates: [create("eu-west-1")] })).not.toHaveProperty(
      "MultiRegionConsistency",
    );
  });
});
