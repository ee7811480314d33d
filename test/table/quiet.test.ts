import { describe, expect, it } from "vitest";
import { DAY, MINUTE } from "../../src/model/clock.ts";
import { capacity, example, foreignTable, index, ON_DEMAND, OWNER, table } from "../support/manifests.ts";
import { Rig } from "../support/rig.ts";

const actionsOf = (run: { calls: { action: string; service: string }[] }) =>
  run.calls.filter(({ service }) => service !== "sts").map(({ action }) => action);

describe("a table that matches its manifest", () => {
  it("gets one CreateTable, and no other write however often it is applied", async () => {
    const rig = new Rig();
    for (let run = 0; run < 20; run++) {
      await rig.settle(example("quiet-table.yaml"));
      rig.clock.advance(run * MINUTE);
    }
    expect(rig.sandbox.calls.filter((call) => call.write).map((call) => call.action)).toEqual(["CreateTable"]);
  });

  it("costs two calls to check when it declares only capacity and tags, and no write to the store", async () => {
    const rig = new Rig();
    await rig.settle(example("quiet-table.yaml"));
    const storeWrites = rig.store.writes;
    expect(actionsOf(await rig.settle(example("quiet-table.yaml")))).toEqual(["DescribeTable", "ListTagsOfResource"]);
    expect(rig.store.writes).toBe(storeWrites);
  });

  it("is not rewritten when someone raises the warm throughput of an index", async () => {
    const rig = new Rig();
    const manifests = [table({ ...ON_DEMAND, globalSecondaryIndex: [index("email")] })];
    await rig.settle(manifests);
    const Update = { IndexName: "by-email", WarmThroughput: { ReadUnitsPerSecond: 20_000, WriteUnitsPerSecond: 5000 } };
    await rig.outsider((aws) => aws.updateTable({ TableName: "orders", GlobalSecondaryIndexUpdates: [{ Update }] }));
    expect((await rig.settle(manifests)).calls.filter((call) => call.write)).toEqual([]);
  });

  it("ignores capacity, zero or not, while billing is on-demand", async () => {
    const rig = new Rig();
    const manifests = [
      table({ ...ON_DEMAND, ...capacity(0), globalSecondaryIndex: [index("a", capacity(5)), index("b")] }),
    ];
    expect((await rig.settle(manifests)).writes).toEqual(["CreateTable"]);
    expect((await rig.settle(manifests)).writes).toEqual([]);
  });

  it("compares projected attributes and indexes as sets", async () => {
    const rig = new Rig();
    const projecting = (nonKeyAttributes: string[]) => index("a", { projectionType: "INCLUDE", nonKeyAttributes });
    await rig.settle([table({ ...ON_DEMAND, globalSecondaryIndex: [projecting(["foo", "bar", "baz"]), index("b")] })]);
    const reordered = [table({ ...ON_DEMAND, globalSecondaryIndex: [index("b"), projecting(["baz", "foo", "bar"])] })];
    expect((await rig.settle(reordered)).writes).toEqual([]);
  });

  it("keeps its spec exactly as written", async () => {
    const rig = new Rig();
    const written = table({ ...ON_DEMAND, tags: { team: "a" } }, { spec: { managementPolicies: ["*"] } });
    await rig.settle([written]);
    expect(rig.record()?.manifest.spec).toEqual(written.spec);
    expect(Object.keys(rig.table().tags).sort()).toEqual([OWNER, "team"]);
  });

  it("is not written to when only its dialect changes", async () => {
    const rig = new Rig();
    await rig.settle(example("quiet-table.yaml"));
    const modern = table({ hashKey: "entryId", ...capacity(1), tags: { stage: "dev" } }, { name: "audit-log" });
    expect((await rig.settle([modern])).writes).toEqual([]);
  });

  it("treats a warm throughput below the live one as met, and says so", async () => {
    const rig = new Rig();
    const manifests = [table({ ...ON_DEMAND, warmThroughput: { readUnitsPerSecond: 100 } })];
    const run = await rig.settle(manifests);
    expect([run.writes, run.refused]).toEqual([["CreateTable"], []]);
    expect(rig.record()?.status.notes).toEqual([expect.stringContaining("never lowers")]);
  });
});

describe("a key alias", () => {
  const encrypted = (kmsKeyArn: string) => [
    table({ ...ON_DEMAND, serverSideEncryption: { enabled: true, kmsKeyArn } }),
  ];
  const denied = { error: { code: "AccessDeniedException", message: "not authorized" } };

  it("is never sent again for the key that it already names, in any spelling", async () => {
    const rig = new Rig();
    await rig.settle(encrypted("alias/orders"));
    const arn = rig.table().description.SSEDescription?.KMSMasterKeyArn ?? "";
    for (const spelling of [arn, arn.split("/")[1] ?? "", "alias/orders"]) {
      expect((await rig.settle(encrypted(spelling))).calls.filter((call) => call.write)).toEqual([]);
    }
  });

  it("is left unverified when KMS cannot be asked, yet an edit to it is still sent, once", async () => {
    const rig = new Rig();
    rig.sandbox.addFault({ match: { service: "kms" }, times: Infinity, effect: denied });
    expect((await rig.settle(encrypted("alias/one"))).writes).toEqual(["CreateTable"]);
    expect(rig.record()?.status.notes).toEqual([expect.stringContaining("unverified")]);
    expect((await rig.settle(encrypted("alias/two"))).writes).toEqual(["UpdateTable"]);
    expect((await rig.settle(encrypted("alias/two"))).writes).toEqual([]);
  });
});

describe("a change that AWS accepts but does not keep", () => {
  it("is sent three times, then stops and names the field, until a retry is asked for", async () => {
    const rig = new Rig();
    await rig.settle([table(capacity(1))]);
    const heal = rig.sandbox.addFault({ match: { action: "UpdateTable" }, times: Infinity, effect: "ignore" });
    const manifests = [table({ ...capacity(5, 1), tags: { other: "change" } })];
    const run = await rig.apply(manifests);
    expect(run.writes).toEqual(["TagResource", "UpdateTable", "UpdateTable", "UpdateTable"]);
    expect(run.outcome?.type).toBe("blocked");
    expect(rig.condition("Synced")).toMatchObject({
      status: "False",
      message: expect.stringContaining("readCapacity"),
    });
    expect(rig.condition("Ready")?.status).toBe("True");

    heal();
    rig.clock.advance(DAY);
    expect((await rig.apply(manifests)).writes).toEqual([]);
    expect((await rig.plan(manifests))[0]).toMatchObject({ action: "blocked", calls: [] });
    expect((await rig.settle(manifests, { retryNow: true })).writes).toEqual(["UpdateTable"]);
  });

  it("is tried again once the spec changes", async () => {
    const rig = new Rig();
    await rig.settle([table(capacity(1))]);
    rig.sandbox.addFault({ match: { action: "UpdateTable" }, times: 3, effect: "ignore" });
    expect((await rig.apply([table(capacity(5))])).settled).toBe(false);
    expect((await rig.settle([table(capacity(5, 6))])).writes).toEqual(["UpdateTable"]);
  });
});

describe("reads", () => {
  it("of TTL and recovery are not repeated while an index is built", async () => {
    const rig = new Rig();
    const settings = {
      ...ON_DEMAND,
      ttl: { enabled: true, attributeName: "t" },
      pointInTimeRecovery: { enabled: true },
    };
    await rig.settle([table(settings)]);
    const run = await rig.settle([table({ ...settings, globalSecondaryIndex: [index("a")] })]);
    expect(actionsOf(run).filter((action) => action === "DescribeTimeToLive")).toHaveLength(2);
  });

  it("of an observe-only table claim nothing, and show its differences without correcting them", async () => {
    const rig = new Rig();
    await rig.outsider((aws) => aws.createTable(foreignTable()));
    const manifests = [table({ deletionProtectionEnabled: true }, { spec: { managementPolicies: ["Observe"] } })];
    const change = { path: "deletionProtectionEnabled", from: false, to: true };
    expect((await rig.plan(manifests))[0]).toMatchObject({ action: "none", changes: [change], calls: [] });
    expect(actionsOf(await rig.settle(manifests))).toEqual(["DescribeTable"]);
    expect(rig.condition("Synced")).toMatchObject({ status: "False", reason: "Drifted" });
    expect((await rig.destroy()).calls).toEqual([]);
  });
});
