import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { describe, expect, it } from "vitest";
import { HOUR, MINUTE } from "../../src/model/clock.ts";
import type { Call } from "../../src/sandbox/index.ts";
import { LeastPrivilegeRig, PolicyPrinter } from "../support/least-privilege.ts";
import { capacity, foreignTable, index, manifest, ON_DEMAND, OWNER, table } from "../support/manifests.ts";
import { copy, FROM_LATEST, FROM_S3, NOT_CARRIED_OVER, RECOVERABLE, running } from "../support/restores.ts";
import { dropAndDie, illegal, load, REGION, Rig } from "../support/rig.ts";

const SOURCE = table(RECOVERABLE);
const ARN = `arn:aws:dynamodb:${REGION}:123456789012:table/orders`;
const RESTORE = "RestoreTableToPointInTime";
const isRestore = ({ action }: Call) => action === RESTORE;
const minutesAgo = (rig: Rig, minutes: number) => new Date(rig.clock.now() - minutes * MINUTE).toISOString();

async function backupOf(rig: Rig, BackupType: "USER" | "SYSTEM" = "USER", TableName = "orders") {
  let restoreBackupArn: string | undefined;
  await rig.outsider(async (dynamodb) => {
    if (BackupType === "USER") await dynamodb.createBackup({ TableName, BackupName: "nightly" });
    restoreBackupArn = (await dynamodb.listBackups({ TableName, BackupType })).BackupSummaries?.[0]?.BackupArn;
  });
  return { restoreBackupArn };
}

function expectSettings(rig: Rig) {
  expect(rig.table("copy")).toMatchObject({
    tags: { team: "shop", [OWNER]: expect.stringMatching(/^stack-a\//) },
    timeToLive: { AttributeName: "expires" },
    pointInTimeRecovery: { PointInTimeRecoveryStatus: "ENABLED" },
    description: {
      StreamSpecification: { StreamViewType: "NEW_IMAGE" },
      TableClassSummary: { TableClass: "STANDARD_INFREQUENT_ACCESS" },
      DeletionProtectionEnabled: true,
    },
  });
}

describe("a restored table", () => {
  it("gets what AWS leaves out, under a Create-only policy and after hours of restoring", async () => {
    const rig = await running([SOURCE], new Rig({ quirks: { restoreDuration: 3 * HOUR } }));
    const restoreDateTime = minutesAgo(rig, 30);
    const spec = { managementPolicies: ["Observe", "Create"] };
    const stack = [SOURCE, copy(NOT_CARRIED_OVER, { spec }, { restoreSourceName: "orders", restoreDateTime })];
    const [, planned] = await rig.plan(stack);
    const run = await rig.settle(stack);
    expect(run.writes).toEqual(planned?.calls);
    expect(illegal(run.refused)).toEqual([]);
    expect(rig.table("copy").restoredFrom).toEqual({ sourceArn: ARN, at: Date.parse(restoreDateTime) });
    expectSettings(rig);
    expect((await rig.settle(stack)).writes).toEqual([]);
  });

  it("takes settings from initProvider once, and does not manage them", async () => {
    const rig = await running();
    await rig.settle([SOURCE, copy({}, { spec: { initProvider: { ...FROM_LATEST, ...NOT_CARRIED_OVER } } }, {})]);
    expectSettings(rig);
    expect((await rig.settle([SOURCE, copy({}, {}, {})])).writes).toEqual([]);
  });

  it("comes from a backup under the printed policy, with the keys and indexes that the manifest leaves out", async () => {
    const source = table({ ...capacity(3), globalSecondaryIndex: [index("email", capacity(2))] });
    const rig = await running([source], LeastPrivilegeRig.create());
    const forProvider = { region: REGION, ...(await backupOf(rig)) };
    const stack = [source, manifest("dynamodb.aws.upbound.io/v1beta1", "Table", forProvider, { name: "copy" })];
    expect((await rig.plan(stack))[1]?.notes.join()).toContain("by-email");
    expect((await rig.settle(stack)).writes).toEqual(["RestoreTableFromBackup", "TagResource"]);
    expect(rig.table("copy").description).toMatchObject({
      ProvisionedThroughput: { ReadCapacityUnits: 3 },
      GlobalSecondaryIndexes: [{ IndexName: "by-email" }],
    });
  });

  it("keeps an undeclared index when its billing mode differs, and builds one that the source lacks", async () => {
    const source = table({ ...RECOVERABLE, globalSecondaryIndex: [index("email")] });
    const rig = await running([source]);
    const fields = { billingMode: "PROVISIONED", ...capacity(4), globalSecondaryIndex: [index("phone", capacity(1))] };
    const run = await rig.settle([source, copy(fields)]);
    expect([run.writes, illegal(run.refused)]).toEqual([[RESTORE, "TagResource", "UpdateTable"], []]);
    expect(rig.table("copy").description.GlobalSecondaryIndexes).toMatchObject([
      { IndexName: "by-phone", ProvisionedThroughput: { ReadCapacityUnits: 1 } },
      { IndexName: "by-email", ProvisionedThroughput: { ReadCapacityUnits: 4 } },
    ]);
  });

  it("can be in another region, with a key of its own", async () => {
    const rig = await running();
    const fields = { region: "us-east-1", serverSideEncryption: { enabled: true, kmsKeyArn: "alias/east" } };
    const run = await rig.settle([SOURCE, copy(fields, {}, { restoreSourceTableArn: ARN, restoreToLatestTime: true })]);
    expect(run.writes).toEqual([RESTORE, "TagResource"]);
    expect(rig.table("copy", "us-east-1").description.SSEDescription?.KMSMasterKeyArn).toContain(":us-east-1:");
  });

  it("waits for a time that is too recent to restore", async () => {
    const rig = await running();
    const run = await rig.settle([
      SOURCE,
      copy({}, {}, { restoreSourceName: "orders", restoreDateTime: minutesAgo(rig, 1) }),
    ]);
    expect([run.writes, run.refused]).toEqual([[RESTORE, "TagResource"], []]);
  });

  it.each<[string, (rig: Rig) => object, RegExp]>([
    [
      "a missing source",
      () => ({ restoreSourceName: "other" }),
      /other in eu-west-1, which is to be restored, does not exist/,
    ],
    ["a source without recovery", () => ({ restoreSourceName: "plain" }), /has point-in-time recovery off/],
    [
      "a time before recovery",
      (rig) => ({ restoreToLatestTime: false, restoreDateTime: minutesAgo(rig, 600) }),
      /Choose a time from/,
    ],
    [
      "a time to come",
      (rig) => ({ restoreToLatestTime: false, restoreDateTime: minutesAgo(rig, -60) }),
      /Choose a time from/,
    ],
    ["other keys", () => ({ rangeKey: "at" }), /cannot change keys or local indexes.*rangeKey/],
    ["provisioned billing without capacity", () => ({ billingMode: "PROVISIONED" }), /needs read and write capacity/],
    [
      "another account's table",
      () => ({ restoreSourceName: "", restoreSourceTableArn: ARN.replace("1234", "9999") }),
      /own account/,
    ],
    [
      "a missing backup",
      () => ({ restoreSourceName: "", restoreToLatestTime: false, restoreBackupArn: `${ARN}/backup/1-a` }),
      /backup .* does not exist/,
    ],
  ])("is not attempted from %s", async (_name, fieldsOf, message) => {
    const stack = [SOURCE, table(ON_DEMAND, { name: "plain" })];
    const rig = await running(stack);
    const run = await rig.apply([...stack, copy(fieldsOf(rig))]);
    expect(run.problems).toMatch(message);
    expect(run.calls.filter(({ write }) => write)).toEqual([]);
  });
});

describe("the restore fields", () => {
  it("change nothing once the table exists, and are then named in a note", async () => {
    const rig = await running();
    await rig.settle([SOURCE, copy()]);
    expect(rig.record("copy")?.status.notes).toBeUndefined();
    const changed = [table({ ...RECOVERABLE, ...FROM_LATEST }), copy({}, {}, await backupOf(rig))];
    expect((await rig.settle(changed, { allowDestroy: "*" })).writes).toEqual([]);
    expect(rig.record()?.status.notes).toEqual([expect.stringContaining("restoreSourceName has no effect")]);
    expect(rig.record("copy")?.status.notes).toEqual([expect.stringContaining("restoreBackupArn has no effect")]);
    expect((await rig.settle([SOURCE, copy({}, {}, {})])).writes).toEqual([]);
  });

  it("do not bring old data back for a table that has been deleted, until they name another source", async () => {
    const rig = await running();
    await rig.settle([SOURCE, copy(RECOVERABLE)]);
    await rig.outsider((dynamodb) => dynamodb.deleteTable({ TableName: "copy" }));
    for (const _again of [1, 2]) {
      const run = await rig.apply([SOURCE, copy(RECOVERABLE)], { allowDestroy: "*" });
      expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("table copy has been deleted")]);
    }
    const lastBackup = await backupOf(rig, "SYSTEM", "copy");
    await rig.settle([SOURCE, copy(RECOVERABLE, {}, lastBackup)]);
    expect(rig.table("copy").restoredFrom?.backupArn).toBe(lastBackup.restoreBackupArn);
  });

  it("stop a replacement before anything is deleted", async () => {
    const rig = await running();
    await rig.settle([SOURCE, copy()]);
    const run = await rig.apply([SOURCE, copy({ rangeKey: "at" })], { allowDestroy: "*" });
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("would have to be replaced")]);
  });

  it.each<[object, RegExp]>([
    [{ restoreDateTime: "2026-03-02T09:30:00Z" }, /restoreToLatestTime: conflicts with restoreDateTime/],
    [{ restoreToLatestTime: false, restoreDateTime: "2026-03-02 09:30" }, /restoreDateTime: must be a time with/],
    [{ restoreSourceTableArn: ARN }, /restoreSourceTableArn: conflicts with restoreSourceName/],
    [{ restoreSourceName: ARN }, /For an ARN, use restoreSourceTableArn/],
    [FROM_S3, /importTable: conflicts with restoreSourceName/],
    [
      { restoreSourceName: "", restoreSourceTableArn: ARN, region: "us-east-1" },
      /serverSideEncryption.enabled: is required/,
    ],
  ])("are refused with %j", (fields, message) => {
    expect(() => load([copy(fields)])).toThrow(message);
  });

  it("add to the printed policy only where they are given", async () => {
    const policyOf = async (one: object) => JSON.stringify((await new PolicyPrinter().policyOf(load([one]))).document);
    expect(await policyOf(SOURCE)).not.toMatch(/Restore|Import|DescribeBackup|Witness|PutItem|kms:|s3:|logs:/);
    expect(await policyOf(copy())).toMatch(/BatchWriteItem.*RestoreTableToPointInTime/);
  });
});

describe("a restore whose reply was lost", () => {
  it("is recognized days later, when nothing shows that the table was restored", async () => {
    const rig = await running();
    await rig.apply([SOURCE, copy(NOT_CARRIED_OVER)], { killAfter: isRestore });
    rig.clock.advance(72 * HOUR);
    expect((await rig.settle([SOURCE, copy(NOT_CARRIED_OVER)])).writes).not.toContain(RESTORE);
    expectSettings(rig);
  });

  it.each<[string, Parameters<Rig["outsider"]>[0]]>([
    ["created", (dynamodb) => dynamodb.createTable(foreignTable({ TableName: "copy" }))],
    [
      "restored to another time",
      (dynamodb) =>
        dynamodb.restoreTableToPointInTime({
          SourceTableName: "orders",
          TargetTableName: "copy",
          UseLatestRestorableTime: true,
        }),
    ],
  ])("does not take a table that someone else %s at that moment", async (_name, act) => {
    const rig = await running();
    const stack = [SOURCE, copy({}, {}, { restoreSourceName: "orders", restoreDateTime: minutesAgo(rig, 30) })];
    await dropAndDie(rig, RESTORE, stack);
    await act(new DynamoDB(rig.outsiderConfig()));
    const run = await rig.apply(stack);
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("was not made by this stack")]);
    expect(rig.table("copy").tags).toEqual({});
  });
});

describe("an imported table", () => {
  const imported = (fields: object = {}) => [copy(fields, {}, FROM_S3)];

  it("is sent with the options of Crossplane's list form, and gets the rest after hours of importing", async () => {
    const rig = new Rig({ quirks: { importDuration: 2 * HOUR } });
    const importTable = [
      {
        inputFormat: "CSV",
        inputCompressionType: "GZIP",
        inputFormatOptions: [{ csv: [{ delimiter: ";", headerList: ["id", "note"] }] }],
        s3BucketSource: [{ bucket: "exports", bucketOwner: "111122223333", keyPrefix: "orders/" }],
      },
    ];
    const { ttl, pointInTimeRecovery } = NOT_CARRIED_OVER;
    const listed = copy(
      { ...NOT_CARRIED_OVER, ttl: [ttl], pointInTimeRecovery: [pointInTimeRecovery] },
      {},
      { importTable },
    );
    const run = await rig.settle([{ ...listed, apiVersion: "dynamodb.aws.upbound.io/v1beta1" }]);
    expect(illegal(run.refused)).toEqual([]);
    expect(run.accepted.filter(({ action }) => action === "ImportTable").map(({ input }) => input)).toMatchObject([
      {
        InputFormat: "CSV",
        InputCompressionType: "GZIP",
        InputFormatOptions: { Csv: { Delimiter: ";", HeaderList: ["id", "note"] } },
        S3BucketSource: { S3Bucket: "exports", S3BucketOwner: "111122223333", S3KeyPrefix: "orders/" },
      },
    ]);
    expectSettings(rig);
  });

  it("is imported again, under a new token, after a failure that left no table", async () => {
    const rig = new Rig();
    rig.sandbox.failNextImport("S3NoSuchBucket");
    expect((await rig.apply(imported())).problems).toContain("S3NoSuchBucket");
    expect(rig.sandbox.tables()).toEqual([]);
    expect((await rig.settle(imported())).writes).toEqual(["ImportTable", "TagResource"]);
  });

  it("is kept, and is not Ready, after a failure that left some items, until importTable is removed", async () => {
    const rig = new Rig();
    rig.sandbox.failNextImport("ItemValidationError");
    expect((await rig.apply(imported())).writes).toEqual(["ImportTable", "TagResource"]);
    const again = await rig.apply(imported(), { allowDestroy: "*" });
    expect([again.writes, again.problems]).toEqual([
      [],
      expect.stringContaining("may lack items: ItemValidationError"),
    ]);
    expect(rig.condition("Ready", "copy")?.status).toBe("False");
    expect((await rig.settle([copy({}, {}, {})])).writes).toEqual([]);
    expect(rig.condition("Ready", "copy")?.status).toBe("True");
  });

  it("is not confused with a table that someone else made while the call was lost", async () => {
    const rig = new Rig();
    await dropAndDie(rig, "ImportTable", imported());
    await new DynamoDB(rig.outsiderConfig()).createTable(foreignTable({ TableName: "copy" }));
    const run = await rig.apply(imported());
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("was not made by this stack")]);
  });
});
