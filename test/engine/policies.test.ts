import { describe, expect, it } from "vitest";
import { DAY } from "../../src/model/clock.ts";
import { capacity, foreignTable, index, indexNames, ON_DEMAND, table } from "../support/manifests.ts";
import { Rig } from "../support/rig.ts";

const managing = (...managementPolicies: string[]) => ({ spec: { managementPolicies } });
const initially = (initProvider: object) => ({ spec: { initProvider } });
const afterCreate = { killAfter: ({ action }: { action: string }) => action === "CreateTable" };
const resize = (rig: Rig, units: number) =>
  rig.outsider((aws) =>
    aws.updateTable({
      TableName: "orders",
      ProvisionedThroughput: { ReadCapacityUnits: units, WriteCapacityUnits: units },
    }),
  );

describe("on removal", () => {
  it.each([
    ["the defaults delete", {}, ["DeleteTable"]],
    ["Orphan takes only the owner tag off", { deletionPolicy: "Orphan" }, ["UntagResource"]],
    [
      "so does Orphan beside an explicit Delete",
      { deletionPolicy: "Orphan", managementPolicies: ["Observe", "Create", "Update", "Delete"] },
      ["UntagResource"],
    ],
    ["so do policies without Delete", { managementPolicies: ["Observe", "Create", "Update"] }, ["UntagResource"]],
    ["policies without Update leave even the tag", { managementPolicies: ["Observe", "Create"] }, []],
  ])("%s", async (_name, spec, writes) => {
    const rig = new Rig();
    await rig.settle([table(ON_DEMAND, { spec })]);
    expect([(await rig.destroy()).writes, rig.store.records()]).toEqual([writes, []]);
  });
});

describe.each([
  ["the annotation", { annotations: { "crossplane.io/paused": "true" } }],
  ["empty policies", managing()],
])("pausing by %s", (_name, extras) => {
  it("stops every read, write and deletion", async () => {
    const rig = new Rig();
    await rig.settle([table(capacity(1))]);
    const runs = [await rig.settle([table(capacity(2), extras)]), await rig.destroy()];
    expect(runs.flatMap(({ calls }) => calls.filter(({ service }) => service !== "sts"))).toEqual([]);
    expect(rig.record()?.external).toBeDefined();
  });
});

describe("without Update", () => {
  const settings = { ...capacity(1), pointInTimeRecovery: { enabled: true } };

  it("creation is completed, and later drift is shown and left", async () => {
    const rig = new Rig();
    const manifests = [table(settings, managing("Observe", "Create"))];
    expect((await rig.settle(manifests)).writes).toEqual(["CreateTable", "UpdateContinuousBackups"]);
    await resize(rig, 5);
    expect((await rig.settle(manifests)).writes).toEqual([]);
    expect(rig.record()?.status.drift).toContainEqual({ path: "readCapacity", from: 5, to: 1 });
    expect(rig.condition("Synced")?.status).toBe("False");
  });

  it("an unfinished creation is no licence to fix drift", async () => {
    const rig = new Rig();
    const manifests = [table(settings, managing("Observe", "Create"))];
    await rig.apply(manifests, afterCreate);
    await resize(rig, 500);
    expect((await rig.settle(manifests)).writes).toEqual(["UpdateContinuousBackups"]);
  });

  it("a difference that no step could fix is still not called synced", async () => {
    const rig = new Rig();
    await rig.outsider((aws) => aws.createTable(foreignTable()));
    const manifests = [table({ billingMode: "PROVISIONED" }, managing("Observe"))];
    await rig.settle(manifests);
    expect(rig.condition("Synced")?.status).toBe("False");
    expect((await rig.plan(manifests))[0]?.changes).toEqual([
      { path: "billingMode", from: "PAY_PER_REQUEST", to: "PROVISIONED" },
    ]);
  });
});

describe("initProvider", () => {
  it("applies at creation, also to an index that is added later, and is then let go", async () => {
    const rig = new Rig();
    const init = initially({
      ...capacity(2),
      globalSecondaryIndex: [{ name: "by-a", ...capacity(3) }].map((entry) => ({ ...index("a"), ...entry })),
    });
    await rig.settle([table({}, initially(capacity(2)))]);
    await resize(rig, 7);
    await rig.settle([table({ globalSecondaryIndex: [index("a")] }, init)]);
    expect(rig.table().description).toMatchObject({
      ProvisionedThroughput: { ReadCapacityUnits: 7 },
      GlobalSecondaryIndexes: [{ ProvisionedThroughput: { ReadCapacityUnits: 3 } }],
    });
  });

  it("lets go of a field that is moved there, and does not remove it", async () => {
    const rig = new Rig();
    const moved = { tags: { a: "1" }, globalSecondaryIndex: [index("a")] };
    await rig.settle([table({ ...ON_DEMAND, ...moved })]);
    const { attribute } = table(moved).spec.forProvider as { attribute: object[] };
    await rig.settle([table({ ...ON_DEMAND, attribute }, initially(moved))], { allowDestroy: "*" });
    await rig.settle([table()], { allowDestroy: "*" });
    expect([rig.table().tags.a, indexNames(rig)]).toEqual(["1", ["by-a"]]);
  });

  it("sets what needs a call of its own, across a kill and an edit, and never owns it", async () => {
    const rig = new Rig();
    const init = initially({
      pointInTimeRecovery: { enabled: true },
      ttl: { enabled: true, attributeName: "t" },
      replica: [{ regionName: "us-east-1" }],
    });
    await rig.apply([table(ON_DEMAND, init)], afterCreate);
    await rig.settle([table({ ...ON_DEMAND, tags: { a: "1" } }, init)]);
    rig.clock.advance(DAY);
    await rig.settle([table()], { allowDestroy: "*" });
    const { pointInTimeRecovery, timeToLive, description } = rig.table();
    expect([
      pointInTimeRecovery.PointInTimeRecoveryStatus,
      timeToLive.TimeToLiveStatus,
      description.Replicas?.length,
    ]).toEqual(["ENABLED", "ENABLED", 1]);
  });

  it("does not enforce a stream's view type", async () => {
    const rig = new Rig();
    const manifests = [table({ ...ON_DEMAND, streamEnabled: true }, initially({ streamViewType: "KEYS_ONLY" }))];
    await rig.settle(manifests);
    for (const StreamSpecification of [
      { StreamEnabled: false },
      { StreamEnabled: true, StreamViewType: "NEW_IMAGE" as const },
    ]) {
      await rig.outsider((aws) => aws.updateTable({ TableName: "orders", StreamSpecification }));
    }
    expect((await rig.settle(manifests, { allowDestroy: "*" })).writes).toEqual([]);
  });
});
