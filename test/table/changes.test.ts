import { describe, expect, it } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/model/clock.ts";
import { capacity, foreignIndex, index, indexNames, ON_DEMAND, OWNER, table } from "../support/manifests.ts";
import { illegal, Rig } from "../support/rig.ts";

const CONSENT = { allowDestroy: "*" };
const stream = (streamViewType: string) => ({ streamEnabled: true, streamViewType });
const ttl = (attributeName: string) => ({ ttl: { enabled: true, attributeName } });

describe("one apply", () => {
  it("adds three indexes, switches billing and changes the stream type", async () => {
    const rig = new Rig();
    await rig.settle([table({ ...capacity(1), ...stream("KEYS_ONLY") })]);
    const globalSecondaryIndex = [index("a"), index("b"), index("c")];
    const run = await rig.settle([table({ ...ON_DEMAND, ...stream("NEW_IMAGE"), globalSecondaryIndex })], CONSENT);
    expect([run.writes.length, run.refused]).toEqual([6, []]);
    expect(rig.table().description).toMatchObject({
      BillingModeSummary: { BillingMode: "PAY_PER_REQUEST" },
      StreamSpecification: { StreamViewType: "NEW_IMAGE" },
      GlobalSecondaryIndexes: Array(3).fill({ IndexStatus: "ACTIVE" }),
    });
  });

  it("adds an index without sending the table's unchanged capacity", async () => {
    const rig = new Rig();
    await rig.settle([table(capacity(1))]);
    const run = await rig.settle([table({ ...capacity(1), globalSecondaryIndex: [index("a", capacity(1))] })]);
    expect(run.calls.filter((call) => call.write).map(({ input }) => Object.keys(input).sort())).toEqual([
      ["AttributeDefinitions", "GlobalSecondaryIndexUpdates", "TableName"],
    ]);
  });

  it("toggles deletion protection twice in a row, waiting as long as AWS says", async () => {
    const rig = new Rig();
    await rig.settle([table()]);
    await rig.settle([table({ ...ON_DEMAND, deletionProtectionEnabled: true })]);
    const run = await rig.settle([table({ ...ON_DEMAND, deletionProtectionEnabled: false })]);
    expect([run.refused.length, rig.table().description.DeletionProtectionEnabled]).toEqual([1, false]);
  });
});

describe("a field removed from the manifest", () => {
  it("is removed or reset, unless it is a protection or has no default", async () => {
    const rig = new Rig();
    const protections = {
      deletionProtectionEnabled: true,
      pointInTimeRecovery: { enabled: true },
      serverSideEncryption: { enabled: true },
    };
    const resettable = {
      tableClass: "STANDARD_INFREQUENT_ACCESS",
      tags: { a: "1" },
      ...ttl("t"),
      ...stream("KEYS_ONLY"),
    };
    await rig.settle([
      table({ ...capacity(3), ...protections, ...resettable, globalSecondaryIndex: [index("a", capacity(1))] }),
    ]);
    rig.clock.advance(DAY);
    await rig.settle([table({})], CONSENT);

    const { description, tags, timeToLive, pointInTimeRecovery } = rig.table();
    expect([Object.keys(tags), indexNames(rig), description.StreamSpecification]).toEqual([[OWNER], [], undefined]);
    expect([timeToLive.TimeToLiveStatus, description.TableClassSummary?.TableClass ?? "STANDARD"]).toEqual([
      "DISABLED",
      "STANDARD",
    ]);
    expect(description).toMatchObject({
      DeletionProtectionEnabled: true,
      SSEDescription: { Status: "ENABLED" },
      ProvisionedThroughput: { ReadCapacityUnits: 3 },
    });
    expect(pointInTimeRecovery.PointInTimeRecoveryStatus).toBe("ENABLED");
  });

  it("is someone else's from then on", async () => {
    const rig = new Rig();
    await rig.settle([table({ ...ON_DEMAND, tags: { a: "1" } })]);
    await rig.settle([table()]);
    await rig.outsider((aws) =>
      aws.tagResource({ ResourceArn: rig.table().description.TableArn, Tags: [{ Key: "a", Value: "theirs" }] }),
    );
    expect((await rig.settle([table()])).writes).toEqual([]);
  });

  it("is undone even if the run that set it was killed before reads showed it", async () => {
    const rig = new Rig();
    await rig.settle([table()]);
    await rig.apply([table({ ...ON_DEMAND, tags: { a: "1" } })], {
      killAfter: ({ action }) => action === "TagResource",
    });
    await rig.settle([table()]);
    expect(Object.keys(rig.table().tags)).toEqual([OWNER]);
  });
});

describe("what others have set", () => {
  it("stays, and a capacity that we do not declare is sent at its live value", async () => {
    const rig = new Rig();
    await rig.settle([table(capacity(1))]);
    await rig.outsider((aws) =>
      aws.updateTable({ TableName: "orders", ProvisionedThroughput: { ReadCapacityUnits: 1, WriteCapacityUnits: 9 } }),
    );
    await rig.outsider((aws) =>
      aws.updateTable(
        foreignIndex("theirs", { ProvisionedThroughput: { ReadCapacityUnits: 1, WriteCapacityUnits: 1 } }),
      ),
    );
    await rig.outsider((aws) =>
      aws.tagResource({ ResourceArn: rig.table().description.TableArn, Tags: [{ Key: "cost", Value: "x" }] }),
    );
    expect((await rig.settle([table({ readCapacity: 4 })], CONSENT)).writes).toEqual(["UpdateTable"]);
    expect(rig.table().description.ProvisionedThroughput).toMatchObject({
      ReadCapacityUnits: 4,
      WriteCapacityUnits: 9,
    });
    expect([indexNames(rig), rig.table().tags.cost]).toEqual([["by-theirs"], "x"]);
  });

  it("blocks a switch to provisioned billing rather than have a capacity made up for it", async () => {
    const rig = new Rig();
    await rig.settle([table()]);
    await rig.outsider((aws) => aws.updateTable(foreignIndex("theirs")));
    const run = await rig.apply([table(capacity(1))]);
    expect([run.problems, run.calls.filter((call) => call.write)]).toEqual([
      expect.stringContaining("index by-theirs"),
      [],
    ]);
  });

  it("includes reserved tags, which are never sent", async () => {
    const rig = new Rig();
    const run = await rig.settle([table({ ...ON_DEMAND, tags: { "aws:cloudformation:stack-name": "old" } })]);
    expect([run.refused, Object.keys(rig.table().tags)]).toEqual([[], [OWNER]]);
  });
});

describe("a step that fails", () => {
  it("holds up no other step when it is a tag that policy forbids removing", async () => {
    const rig = new Rig();
    await rig.settle([table({ ...capacity(1), tags: { a: "1" } })]);
    const effect = { error: { code: "AccessDeniedException", message: "explicit deny" } };
    rig.sandbox.addFault({ match: { action: "UntagResource" }, times: Infinity, effect });
    const run = await rig.apply([table({ ...capacity(2), tags: { b: "1" } })]);
    expect([run.writes, run.refused.length]).toEqual([["TagResource", "UpdateTable"], 1]);
    expect(run.problems).toContain("Allow dynamodb:UntagResource");
  });
});

describe("a quota", () => {
  it("on decreases is read from the table, names its time, and does not hold up an increase", async () => {
    const rig = new Rig();
    for (const units of [9, 8, 7, 6, 5]) await rig.settle([table(capacity(units))]);
    const run = await rig.apply([table(capacity(4, 20))]);
    expect([run.writes, illegal(run.refused)]).toEqual([["UpdateTable"], []]);
    expect(rig.table().description.ProvisionedThroughput).toMatchObject({
      ReadCapacityUnits: 5,
      WriteCapacityUnits: 20,
    });
    expect(run.problems).toMatch(/before 2026-03-02T10:0/);
    expect(run.elapsed).toBeLessThan(MINUTE);
    rig.clock.advance(HOUR);
    expect((await rig.settle([table(capacity(4, 20))])).writes).toEqual(["UpdateTable"]);
  });

  it("on TTL ends the run with the time of the next try, and is not tried again before then", async () => {
    const rig = new Rig();
    await rig.settle([table({ ...ON_DEMAND, ...ttl("old") })]);
    rig.clock.advance(DAY);
    const renamed = [table({ ...ON_DEMAND, ...ttl("new") })];
    expect((await rig.apply(renamed, CONSENT)).outcome).toMatchObject({ type: "retry", class: "quota" });
    expect((await rig.apply(renamed, CONSENT)).calls.filter((call) => call.write)).toEqual([]);
    rig.clock.advance(Date.parse(rig.record()?.status.retry?.nextAttemptAt ?? "") - rig.clock.now());
    await rig.settle(renamed, CONSENT);
    expect(rig.table().timeToLive).toEqual({ TimeToLiveStatus: "ENABLED", AttributeName: "new" });
  });

  it("on billing switches ends at the time that AWS names", async () => {
    const rig = new Rig({ quirks: { onDemandSwitchesPerDay: 1 } });
    for (const fields of [capacity(1), ON_DEMAND, capacity(1)]) await rig.settle([table(fields)]);
    const { outcome } = await rig.apply([table()]);
    const wait = outcome?.type === "retry" ? outcome.at - rig.clock.now() : 0;
    expect(wait / HOUR).toBeCloseTo(24, 0);
    rig.clock.advance(wait);
    expect((await rig.settle([table()])).refused).toEqual([]);
  });
});

describe("a table whose key is inaccessible", () => {
  it("is not written to, and is neither Ready nor Synced", async () => {
    const rig = new Rig();
    await rig.settle([table(capacity(1))]);
    rig.sandbox.impairTable("eu-west-1", "orders", "INACCESSIBLE_ENCRYPTION_CREDENTIALS");
    const run = await rig.apply([table(capacity(2))]);
    expect([run.calls.filter((call) => call.write), run.problems]).toEqual([[], expect.stringContaining("KMS key")]);
    expect([rig.condition("Ready")?.status, rig.condition("Synced")?.status]).toEqual(["False", "False"]);
  });
});

describe("an index that must be rebuilt", () => {
  it("is kept while the billing switch that its new form needs is refused", async () => {
    const rig = new Rig({ quirks: { onDemandSwitchesPerDay: 1 } });
    for (const fields of [capacity(1), ON_DEMAND]) await rig.settle([table(fields)]);
    await rig.settle([table({ ...capacity(1), globalSecondaryIndex: [index("a", capacity(1))] })]);
    await rig.apply(
      [table({ ...ON_DEMAND, globalSecondaryIndex: [index("a", { projectionType: "KEYS_ONLY" })] })],
      CONSENT,
    );
    expect(indexNames(rig)).toEqual(["by-a"]);
  });
});

describe("a read that is refused", () => {
  it("holds up its own setting and what loses data, and nothing else", async () => {
    const rig = new Rig();
    await rig.settle([table({ ...capacity(1), ...stream("KEYS_ONLY"), tags: { a: "1" } })]);
    const effect = { error: { code: "AccessDeniedException", message: "no" } };
    const heal = rig.sandbox.addFault({ match: { action: "ListTagsOfResource" }, times: Infinity, effect });
    const run = await rig.apply([table(capacity(9))], CONSENT);
    expect([run.writes, run.problems]).toEqual([["UpdateTable"], expect.stringContaining("ListTagsOfResource")]);
    heal();
    expect((await rig.settle([table(capacity(9))], CONSENT)).writes).toEqual(["UntagResource", "UpdateTable"]);
  });
});
