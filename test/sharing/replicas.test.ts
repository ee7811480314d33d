import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { describe, expect, it } from "vitest";
import { DAY, MINUTE, SECOND } from "../../src/model/clock.ts";
import type { Call } from "../../src/sandbox/index.ts";
import { MemoryStore } from "../../src/testing/memory-store.ts";
import { cloudTable } from "../support/cloud-control.ts";
import {
  autoscaling,
  capacity,
  example,
  foreignTable,
  index,
  ON_DEMAND,
  replica,
  table,
} from "../support/manifests.ts";
import { illegal, Rig } from "../support/rig.ts";

const EAST = "us-east-1";
const CONSENT = { allowDestroy: "*", prune: true };
const inline = (fields: object = {}, regionName = EAST) => ({ ...ON_DEMAND, replica: [{ regionName, ...fields }] });
const regions = (rig: Rig) =>
  rig.sandbox
    .tables()
    .map(({ region }) => region)
    .sort();
const replicaUpdates = (calls: readonly Call[]) =>
  calls.flatMap(
    ({ input }) => (input.ReplicaUpdates as object[] | undefined)?.flatMap((update) => Object.keys(update)) ?? [],
  );
const addForeignReplica = (rig: Rig, RegionName: string) =>
  rig.outsider((aws) => aws.updateTable({ TableName: "orders", ReplicaUpdates: [{ Create: { RegionName } }] }));

describe("a TableReplica", () => {
  it.each([
    ["Table", (streamViewType: string) => table({ ...ON_DEMAND, streamEnabled: true, streamViewType })],
    [
      "Cloud Control table",
      (StreamViewType: string) =>
        cloudTable({ BillingMode: "PAY_PER_REQUEST", StreamSpecification: { StreamViewType } }),
    ],
  ])(
    "is not made while the stream of its %s has yet to change, since it would fix the old type",
    async (_, streaming) => {
      const rig = new Rig();
      await rig.settle([streaming("KEYS_ONLY")]);
      const byArn = { globalTableArnRef: undefined, globalTableArn: rig.table().description.TableArn };
      const manifests = [streaming("NEW_IMAGE"), replica(EAST, byArn)];
      expect((await rig.apply(manifests)).writes).toEqual([]);
      await rig.settle(manifests, CONSENT);
      expect([rig.table().description.StreamSpecification?.StreamViewType, regions(rig)]).toEqual([
        "NEW_IMAGE",
        ["eu-west-1", EAST],
      ]);
    },
  );
});

describe("a Table that says nothing of replicas, beside a TableReplica", () => {
  const plain = example("table-with-replica.yaml");
  const workaround = plain.replace("  forProvider:\n", "  initProvider:\n    replica: [{}]\n  forProvider:\n");

  it.each([
    ["as it is", plain],
    ["with Crossplane's workaround", workaround],
  ])("%s, sends one replica create and no delete in a week of polls", async (_name, manifests) => {
    expect(workaround).not.toBe(plain);
    const rig = new Rig();
    await rig.settle(manifests);
    const settledAfter = rig.sandbox.calls.length;
    for (let day = 0; day < 7; day++) {
      await rig.watch(manifests, () => rig.clock.sleep(DAY));
      // A watch has no consent, so only this would send a wrong delete.
      await rig.settle(manifests, { allowDestroy: "*" });
    }
    const polls = rig.sandbox.calls.filter(({ action }) => action === "DescribeContinuousBackups");
    expect(polls.length).toBeGreaterThan((7 * DAY) / (11 * MINUTE));
    expect(replicaUpdates(rig.sandbox.calls)).toEqual(["Create"]);
    expect(rig.sandbox.calls.slice(settledAfter).filter((call) => call.write)).toEqual([]);
    expect(rig.table("global-profiles", EAST).pointInTimeRecovery.PointInTimeRecoveryStatus).toBe("ENABLED");
  });

  it("is planned before anything exists, with the table's ARN known later", async () => {
    const [, planned] = await new Rig().plan(plain);
    expect(planned).toMatchObject({
      action: "create",
      calls: ["UpdateTable", "UpdateContinuousBackups"],
      after: ["dynamodb.Table/profiles"],
    });
    expect(planned?.changes).toContainEqual({ path: "globalTableArn", from: null, to: "(known later)" });
  });

  it("says for whom it leaves the replica alone, and does not take the replica's stream for drift", async () => {
    const rig = new Rig();
    const manifests = [table({ ...ON_DEMAND, streamEnabled: false }), replica(EAST)];
    await rig.settle(manifests);
    const [planned] = await rig.plan(manifests);
    expect(rig.record()?.status.notes).toEqual(planned?.notes);
    expect(planned).toMatchObject({ action: "none", changes: [] });
    expect(planned?.notes).toContain(
      "the replica in us-east-1 is left alone, for dynamodb.TableReplica/orders-us-east-1",
    );
    expect((await rig.settle(manifests, CONSENT)).calls.filter((call) => call.write)).toEqual([]);
  });
});

describe("an inline replica", () => {
  it("has its regional settings made in its own region, the table's tags among them", async () => {
    const rig = new Rig();
    const settings = { pointInTimeRecovery: true, deletionProtectionEnabled: true, propagateTags: true };
    await rig.settle([table({ ...inline(settings), tags: { a: "1", b: "1" } })]);
    await rig.settle([table({ ...inline(settings), tags: { a: "2" } })]);
    const { description, tags, pointInTimeRecovery } = rig.table("orders", EAST);
    expect([description.DeletionProtectionEnabled, tags, pointInTimeRecovery.PointInTimeRecoveryStatus]).toEqual([
      true,
      { a: "2" },
      "ENABLED",
    ]);
    expect(rig.table().description.DeletionProtectionEnabled).toBe(false);
  });

  it("goes when it is removed from the list, with consent, while someone else's stays", async () => {
    const rig = new Rig();
    await rig.settle([table(inline())]);
    await addForeignReplica(rig, "us-west-2");
    expect((await rig.apply([table()])).writes).toEqual([]);
    expect(replicaUpdates((await rig.settle([table()], CONSENT)).accepted)).toEqual(["Delete"]);
    expect(regions(rig)).toEqual(["eu-west-1", "us-west-2"]);
  });

  it("is never deleted while it is protected in its region", async () => {
    const rig = new Rig();
    await rig.settle([table(inline({ deletionProtectionEnabled: true }))]);
    const run = await rig.apply([table()], CONSENT);
    expect([run.calls.filter((call) => call.write), run.problems]).toEqual([
      [],
      expect.stringContaining("deletion protection"),
    ]);
  });

  it("moves to a TableReplica and back with no write, and is then still ours to remove", async () => {
    const rig = new Rig();
    await rig.settle([table(inline({ pointInTimeRecovery: true }))]);
    for (const manifests of [
      [table(), replica(EAST, { pointInTimeRecovery: true })],
      [table(inline({ pointInTimeRecovery: true }))],
    ]) {
      expect((await rig.plan(manifests, CONSENT)).flatMap(({ calls }) => calls)).toEqual([]);
      expect((await rig.settle(manifests, CONSENT)).calls.filter((call) => call.write)).toEqual([]);
    }
    await rig.destroy();
    expect(regions(rig)).toEqual([]);
  });

  it("is outranked by a TableReplica for the same region", async () => {
    const rig = new Rig();
    const manifests = [table(inline({ pointInTimeRecovery: false })), replica(EAST, { pointInTimeRecovery: true })];
    expect(replicaUpdates((await rig.settle(manifests, CONSENT)).calls)).toEqual(["Create"]);
    expect((await rig.settle(manifests, CONSENT)).writes).toEqual([]);
    expect(rig.table("orders", EAST).pointInTimeRecovery.PointInTimeRecoveryStatus).toBe("ENABLED");
  });

  it("moves to customers' keys with its table, in one call", async () => {
    const rig = new Rig();
    await rig.settle([table(inline())]);
    const manifests = [
      table({
        ...inline({ kmsKeyArn: "alias/east" }),
        serverSideEncryption: { enabled: true, kmsKeyArn: "alias/west" },
      }),
    ];
    const run = await rig.settle(manifests);
    expect([replicaUpdates(run.calls), run.refused]).toEqual([["Update", "Update"], []]);
    expect((await rig.settle(manifests)).writes).toEqual([]);
  });
});

describe.each([
  ["inline", [table(inline())]],
  ["separate", [table(), replica(EAST)]],
])("a replica, %s,", (_name, manifests) => {
  it("is created once though its entry shows 149 s late, even across a kill", async () => {
    const rig = new Rig({ quirks: { replicaEntryDelay: 149 * SECOND } });
    await rig.apply(manifests, { killAfter: ({ input }) => input.ReplicaUpdates !== undefined });
    await rig.settle(manifests);
    expect(replicaUpdates(rig.sandbox.calls)).toEqual(["Create"]);
  });

  it("is created again when it vanishes with no failure reported", async () => {
    const rig = new Rig();
    rig.sandbox.loseNextReplica(EAST, "orders");
    await rig.settle(manifests);
    expect([replicaUpdates(rig.sandbox.calls), regions(rig)]).toEqual([
      ["Create", "Create"],
      ["eu-west-1", EAST],
    ]);
  });

  it("is not sent into a region that has another table of that name, which destroy leaves too", async () => {
    const rig = new Rig();
    await rig.outsider((aws) => aws.createTable(foreignTable()), EAST);
    const run = await rig.apply(manifests, { adopt: "*" });
    expect([replicaUpdates(run.calls), run.problems]).toEqual([[], expect.stringContaining("is not a replica")]);
    await rig.destroy();
    expect(regions(rig)).toEqual([EAST]);
  });
});

describe("a provisioned table", () => {
  const withIndex = { ...capacity(1), globalSecondaryIndex: [index("a", capacity(1))] };

  it.each([
    ["inline", [table({ ...withIndex, replica: [{ regionName: EAST }] }), ...autoscaling("Write")]],
    ["separate", [table(withIndex), replica(EAST), ...autoscaling("Write")]],
  ])("whose index has no write scaling gets no %s replica, and the plan says why", async (_name, manifests) => {
    const rig = new Rig();
    const causes = (await rig.plan(manifests)).flatMap(({ problems }) => problems.map(({ cause }) => cause));
    expect(causes).toEqual([expect.stringContaining("table/orders/index/by-a")]);
    const run = await rig.apply(manifests);
    expect([replicaUpdates(run.calls), run.problems]).toEqual([[], expect.stringContaining("writes are autoscaled")]);
  });
});

describe("steps on one table", () => {
  it("never overlap, whichever resource or region sends them, even across a kill", async () => {
    const rig = new Rig({ quirks: { replicaEntryDelay: 100 * SECOND } });
    await rig.settle([table(), replica("us-west-2")]);
    const manifests = [
      replica(EAST),
      replica("ap-south-1"),
      replica("us-west-2", { deletionProtectionEnabled: true, tableClassOverride: "STANDARD_INFREQUENT_ACCESS" }),
      table({ ...ON_DEMAND, globalSecondaryIndex: [index("a")] }),
    ];
    const first = await rig.apply(manifests, {
      killAfter: ({ input }) => replicaUpdates([{ input } as Call]).includes("Create"),
    });
    const second = await rig.settle(manifests);
    expect([...first.refused, ...second.refused]).toEqual([]);
    expect(regions(rig)).toHaveLength(4);
  });
});

describe("destroying a table", () => {
  const stack = [table(capacity(1)), replica(EAST), ...autoscaling("Write"), ...autoscaling("Read")];

  it("by its own address first clears the scaling and replicas that we made, in every region", async () => {
    const rig = new Rig();
    await rig.settle([...stack, table(ON_DEMAND, { name: "other" })]);
    const run = await rig.destroy({ only: "table/orders" });
    expect([run.settled, illegal(run.refused), run.writes.at(-1)]).toEqual([true, [], "DeleteTable"]);
    expect([rig.sandbox.tables().length, rig.sandbox.scalableTargets(), rig.sandbox.scalingPolicies()]).toEqual([
      1,
      [],
      [],
    ]);
  });

  it("is blocked by a replica that we did not make, and then takes nothing off the table", async () => {
    const rig = new Rig();
    await rig.settle(stack);
    await addForeignReplica(rig, "us-west-2");
    const run = await rig.destroy();
    expect([run.calls.filter((call) => call.write), run.problems]).toEqual([
      [],
      expect.stringContaining("replica in us-west-2 that this stack does not manage"),
    ]);
  });

  it("is blocked by a replica of ours that its policy keeps", async () => {
    const rig = new Rig();
    await rig.settle([table(), replica(EAST, {}, { spec: { deletionPolicy: "Orphan" } })]);
    expect((await rig.destroy()).problems).toContain("orders-us-east-1 keeps");
    expect(regions(rig)).toHaveLength(2);
  });

  it("does not follow from destroying its scaling", async () => {
    const rig = new Rig();
    await rig.settle(stack);
    expect((await rig.destroy({ only: "target/orders-write" })).writes).toEqual([
      "DeleteScalingPolicy",
      "DeregisterScalableTarget",
    ]);
  });
});

describe("a table's parts", () => {
  const stack = [table(capacity(1)), replica(EAST), ...autoscaling("Write"), ...autoscaling("Read")];

  it("are not destroyed once another stack has adopted the table", async () => {
    const rig = new Rig();
    await rig.settle(stack);
    await rig.settle(stack, { store: new MemoryStore("stack-b"), adopt: "*" });
    expect([(await rig.destroy({ only: "table/orders" })).writes, rig.store.records()]).toEqual([[], []]);
  });

  it("all stay when one of them cannot go", async () => {
    const rig = new Rig();
    await rig.settle([...stack, replica("us-west-2", { deletionProtectionEnabled: true })]);
    expect((await rig.destroy()).writes).toEqual([]);
  });

  it("are not made on another account's table of that name, when ours is blocked there", async () => {
    const rig = new Rig();
    const elsewhere = { account: "999999999999" };
    await rig.settle([table(capacity(1))]);
    await rig.settle([table(capacity(1))], { ...elsewhere, store: new MemoryStore("stack-b") });
    expect((await rig.apply(stack, elsewhere)).writes).toEqual([]);
  });

  it("are not made on someone else's table that the manifest has been pointed at", async () => {
    const rig = new Rig();
    await rig.outsider((aws) => aws.createTable(foreignTable({ TableName: "theirs" })));
    await rig.settle([table()]);
    const pointed = table(ON_DEMAND, { annotations: { "crossplane.io/external-name": "theirs" } });
    expect((await rig.apply([pointed, replica(EAST)], CONSENT)).writes).toEqual([]);
  });

  it("leave no scaling behind for an index that was dropped earlier", async () => {
    const rig = new Rig();
    await rig.settle([
      table({ ...capacity(1), globalSecondaryIndex: [index("a", capacity(1))] }),
      ...stack.slice(1),
      ...autoscaling("Write", "by-a"),
    ]);
    await rig.settle(stack, CONSENT);
    await rig.destroy();
    expect(rig.sandbox.scalableTargets()).toEqual([]);
  });
});

describe("a separate replica", () => {
  async function aged(extras = {}) {
    const rig = new Rig();
    await rig.settle([table(), replica(EAST, {}, extras)]);
    rig.clock.advance(2 * DAY);
    return rig;
  }

  it("that is pruned goes before its table is replaced", async () => {
    const rig = await aged();
    await rig.settle([table({ ...ON_DEMAND, hashKey: "other" })], CONSENT);
    expect(regions(rig)).toEqual(["eu-west-1"]);
  });

  it("that stays keeps its table from being renamed", async () => {
    const rig = await aged();
    const renamed = table(ON_DEMAND, { annotations: { "crossplane.io/external-name": "orders-2" } });
    expect((await rig.apply([renamed, replica(EAST)], CONSENT)).writes).toEqual([]);
  });

  it("is not forgotten when someone has deleted its source", async () => {
    const rig = await aged();
    await rig.outsider((aws) => aws.deleteTable({ TableName: "orders" }));
    expect((await rig.destroy()).problems).toContain("only copy");
    expect(rig.record("orders-us-east-1")).toBeDefined();
  });

  it("is not Synced while someone is deleting its source", async () => {
    const rig = await aged();
    await new DynamoDB(rig.outsiderConfig()).deleteTable({ TableName: "orders" });
    await rig.apply([table(), replica(EAST)]);
    expect(rig.condition("Synced", "orders-us-east-1")?.message).toContain("is not a replica");
  });

  it("keeps its protection when it is moved inline", async () => {
    const rig = await aged({ annotations: { "evenkeel.dev/protect": "true" } });
    await rig.settle([table(inline())]);
    expect((await rig.destroy()).writes).toEqual([]);
  });
});
