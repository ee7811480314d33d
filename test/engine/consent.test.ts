import { describe, expect, it } from "vitest";
import { DAY } from "../../src/model/clock.ts";
import { capacity, index, indexNames, ON_DEMAND, table } from "../support/manifests.ts";
import { Rig } from "../support/rig.ts";

const withIndexes = (...keys: string[]) => ({ ...ON_DEMAND, globalSecondaryIndex: keys.map((key) => index(key)) });
const approving = (digest = "") => ({ annotations: { "evenkeel.dev/approve": digest } });
const projecting = (...nonKeyAttributes: string[]) => ({
  globalSecondaryIndex: [index("a", { projectionType: "INCLUDE", nonKeyAttributes })],
});

describe.each([
  ["dropping an index", withIndexes("a"), {}],
  ["projecting another attribute, which rebuilds the index", projecting("x"), projecting("x", "y")],
  ["enabling TTL", {}, { ttl: { enabled: true, attributeName: "t" } }],
  ["switching recovery off", { pointInTimeRecovery: { enabled: true } }, { pointInTimeRecovery: { enabled: false } }],
  ["switching a stream off", { streamEnabled: true, streamViewType: "KEYS_ONLY" }, { streamEnabled: false }],
  [
    "retyping a stream",
    { streamEnabled: true, streamViewType: "KEYS_ONLY" },
    { streamEnabled: true, streamViewType: "NEW_IMAGE" },
  ],
  [
    "shortening the recovery period",
    { pointInTimeRecovery: { enabled: true } },
    { pointInTimeRecovery: { enabled: true, recoveryPeriodInDays: 1 } },
  ],
  ["changing a key", {}, { hashKey: "other" }],
  ["retyping a key", {}, { attribute: [{ name: "id", type: "N" }] }],
  [
    "adding a local index",
    { rangeKey: "r" },
    { rangeKey: "r", localSecondaryIndex: [{ name: "local", rangeKey: "s", projectionType: "ALL" }] },
  ],
])("%s", (_name, before, after) => {
  it("is planned as destructive, is not sent without consent, and is never called synced", async () => {
    const rig = new Rig();
    await rig.settle([table({ ...ON_DEMAND, ...before })]);
    const manifests = [table({ ...ON_DEMAND, ...after })];
    expect((await rig.plan(manifests))[0]?.destructive).toBe(true);
    const run = await rig.apply(manifests);
    expect([run.calls.filter((call) => call.write), run.outcome?.type]).toEqual([[], "blocked"]);
    expect(rig.condition("Synced")).toMatchObject({
      status: "False",
      message: expect.stringContaining("--allow-destroy"),
    });
    expect((await rig.settle(manifests, { allowDestroy: "table/orders" })).writes).not.toEqual([]);
  });
});

describe("without consent", () => {
  it("other resources, and the other steps of the same one, go on", async () => {
    const rig = new Rig();
    await rig.settle([table({ ...capacity(1), globalSecondaryIndex: [index("a", capacity(1))] })]);
    await rig.apply([table(capacity(2)), table(ON_DEMAND, { name: "other" })], { allowDestroy: "other" });
    expect([indexNames(rig), rig.table().description.ProvisionedThroughput?.ReadCapacityUnits]).toEqual([["by-a"], 2]);
    expect(rig.table("other").description.TableStatus).toBe("ACTIVE");
  });

  it("a replacement does not even lift deletion protection", async () => {
    const rig = new Rig();
    await rig.settle([table({ ...ON_DEMAND, deletionProtectionEnabled: true })]);
    expect(
      (await rig.apply([table({ ...ON_DEMAND, hashKey: "other", deletionProtectionEnabled: false })])).writes,
    ).toEqual([]);
  });
});

describe("an approval digest", () => {
  it("covers every step of its plan, across a kill, and never works twice", async () => {
    const rig = new Rig();
    await rig.settle([table(withIndexes("a", "b"))]);
    const approval = approving((await rig.plan([table()]))[0]?.approvalDigest);
    await rig.apply([table(ON_DEMAND, approval)], { killAfter: ({ action }) => action === "UpdateTable" });
    await rig.settle([table(ON_DEMAND, approval)]);
    expect(indexNames(rig)).toEqual([]);

    await rig.settle([table(withIndexes("a", "b"), approval)]);
    expect((await rig.apply([table(ON_DEMAND, approval)])).writes).toEqual([]);
  });

  it("covers both halves of a TTL rename, though the second must wait for a later run", async () => {
    const rig = new Rig();
    const expiring = (attributeName: string) => ({ ...ON_DEMAND, ttl: { enabled: true, attributeName } });
    await rig.settle([table(expiring("a"))]);
    const renamed = [table(expiring("b"), approving((await rig.plan([table(expiring("b"))]))[0]?.approvalDigest))];
    for (let run = 0; run < 2; run++) {
      rig.clock.advance(DAY);
      await rig.apply(renamed);
    }
    expect(rig.table().timeToLive).toEqual({ TimeToLiveStatus: "ENABLED", AttributeName: "b" });
  });

  it("does not cover a different change", async () => {
    const rig = new Rig();
    await rig.settle([table(withIndexes("a", "b"))]);
    const approval = approving((await rig.plan([table(withIndexes("a"))]))[0]?.approvalDigest);
    expect((await rig.apply([table(ON_DEMAND, approval)])).writes).toEqual([]);
  });

  it("does not cover the same change to a later table of that name", async () => {
    const rig = new Rig();
    await rig.settle([table(withIndexes("a"))]);
    const approval = approving((await rig.plan([table()]))[0]?.approvalDigest);
    await rig.destroy();
    await rig.settle([table(withIndexes("a"))]);
    expect((await rig.apply([table(ON_DEMAND, approval)])).writes).toEqual([]);
  });
});

describe("a replacement", () => {
  it("deletes the old table once, and never the new one", async () => {
    const rig = new Rig();
    await rig.settle([table()]);
    const manifests = [table({ ...ON_DEMAND, hashKey: "other" })];
    expect((await rig.plan(manifests))[0]).toMatchObject({
      action: "replace",
      changes: [{ path: "hashKey", from: "id", to: "other" }],
      calls: ["DeleteTable", "CreateTable"],
    });
    const first = await rig.apply(manifests, {
      allowDestroy: "*",
      killAfter: ({ action }) => action === "CreateTable",
    });
    const second = await rig.settle(manifests, { allowDestroy: "*" });
    expect([...first.writes, ...second.writes]).toEqual(["DeleteTable", "CreateTable"]);
  });

  it.each([
    ["Orphan", { spec: { deletionPolicy: "Orphan" } }],
    ["protect", { annotations: { "evenkeel.dev/protect": "true" } }],
    ["policies without Delete", { spec: { managementPolicies: ["Observe", "Create", "Update"] } }],
  ])("obeys %s, even with consent", async (_name, extras) => {
    const rig = new Rig();
    await rig.settle([table(ON_DEMAND, extras)]);
    const run = await rig.apply([table({ ...ON_DEMAND, hashKey: "other" }, extras)], { allowDestroy: "*" });
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("hashKey cannot change in place")]);
  });

  it.each([
    [
      "initProvider",
      table({ ...ON_DEMAND, hashKey: "other" }, { spec: { initProvider: { deletionProtectionEnabled: false } } }),
    ],
    [
      "a manifest that has moved on to another table",
      table(
        { ...ON_DEMAND, deletionProtectionEnabled: false },
        { annotations: { "crossplane.io/external-name": "scratch" } },
      ),
    ],
  ])("does not lift deletion protection on the word of %s", async (_name, replacement) => {
    const rig = new Rig();
    await rig.settle([table({ ...ON_DEMAND, deletionProtectionEnabled: true })]);
    expect((await rig.apply([replacement], { allowDestroy: "*" })).writes).toEqual([]);
  });

  it("keeps the old table when the new one could not be made", async () => {
    const rig = new Rig();
    await rig.settle([table(capacity(1))]);
    const run = await rig.apply([table({ hashKey: "other" })], { allowDestroy: "*" });
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("needs read and write capacity")]);
  });
});

describe("TTL that a table was created with", () => {
  it("needs no consent, even when creation was killed before it was set", async () => {
    const rig = new Rig();
    const manifests = [table({ ...ON_DEMAND, ttl: { enabled: true, attributeName: "t" } })];
    await rig.apply(manifests, { killAfter: ({ action }) => action === "CreateTable" });
    expect((await rig.settle(manifests)).writes).toEqual(["UpdateTimeToLive"]);
  });

  it("does need it once the table has been in use", async () => {
    const rig = new Rig();
    const manifests = [table({ ...ON_DEMAND, ttl: { enabled: true, attributeName: "t" } })];
    await rig.apply(manifests, { killAfter: ({ action }) => action === "CreateTable" });
    rig.clock.advance(DAY);
    const run = await rig.apply(manifests);
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("consent")]);
  });
});

describe("destroy", () => {
  it("never lifts deletion protection", async () => {
    const rig = new Rig();
    await rig.settle([table({ ...ON_DEMAND, deletionProtectionEnabled: true })]);
    const run = await rig.destroy();
    expect([run.calls.filter((call) => call.write), run.problems]).toEqual([
      [],
      expect.stringContaining("deletionProtectionEnabled: false"),
    ]);
    expect(rig.record()).toBeDefined();
  });
});
