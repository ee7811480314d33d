import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { DAY, MINUTE } from "../../src/model/clock.ts";
import { autoscaling, capacity, index, ON_DEMAND, replica, table, target } from "../support/manifests.ts";
import { illegal, Rig } from "../support/rig.ts";

const after = (address: string, name: string) =>
  table(ON_DEMAND, { name, annotations: { "evenkeel.dev/depends-on": address } });
const tablesWritten = (run: { accepted: { input: Record<string, unknown> }[] }) =>
  run.accepted.map(({ input }) => input.TableName);

describe("a provisioned table with two indexes, scaling on all three, and two replicas", () => {
  const shape = { ...capacity(1), globalSecondaryIndex: [index("a", capacity(1)), index("b", capacity(1))] };
  const scaling = [undefined, "by-a", "by-b"].flatMap((name) => [
    target("Read", name, { minCapacity: 2 }),
    ...autoscaling("Read", name).slice(1),
    ...autoscaling("Write", name),
  ]);

  it.each([
    ["separate", [table(shape), replica("us-east-1"), replica("us-west-2")]],
    ["inline", [table({ ...shape, replica: [{ regionName: "us-east-1" }, { regionName: "us-west-2" }] })]],
    ["one of each", [table({ ...shape, replica: [{ regionName: "us-east-1" }] }), replica("us-west-2")]],
  ])("(%s), in any order, comes up in one apply and goes in one destroy", async (_name, tables) => {
    const all = [...tables, ...scaling];
    const property = fc.asyncProperty(fc.shuffledSubarray(all, { minLength: all.length }), async (manifests) => {
      const rig = new Rig();
      const planned = (await rig.plan(manifests)).flatMap(({ calls }) => calls);
      const run = await rig.settle(manifests);
      expect([illegal(run.refused), run.writes.toSorted()]).toEqual([[], planned.sort()]);
      expect([rig.sandbox.tables().length, rig.sandbox.scalingPolicies().length]).toEqual([3, 18]);
      expect((await rig.settle(manifests)).writes).toEqual([]);

      const destroyed = await rig.destroy();
      expect([destroyed.settled, illegal(destroyed.refused), rig.store.records()]).toEqual([true, [], []]);
      rig.clock.advance(DAY);
      expect([rig.sandbox.tables(), rig.sandbox.scalableTargets(), rig.sandbox.scalingPolicies()]).toEqual([
        [],
        [],
        [],
      ]);
    });
    await fc.assert(property, { seed: 1, numRuns: 5 });
  });
});

describe("a dependant", () => {
  it("is made after its dependency, and deleted before it", async () => {
    const rig = new Rig();
    const created = await rig.settle([after("table/second", "third"), after("orders", "second"), table()]);
    expect(tablesWritten(created)).toEqual(["orders", "second", "third"]);
    expect(tablesWritten(await rig.destroy())).toEqual(["third", "second", "orders"]);
  });

  it("wakes as soon as its dependency is Ready, long before that is Synced", async () => {
    const rig = new Rig();
    await rig.settle([table()]);
    const startedAt = rig.clock.now();
    const run = await rig.settle([
      after("orders", "second"),
      table({ ...ON_DEMAND, globalSecondaryIndex: [index("a")] }),
    ]);
    expect([run.accepted.find(({ action }) => action === "CreateTable")?.at, run.elapsed > 8 * MINUTE]).toEqual([
      startedAt,
      true,
    ]);
  });

  it("stays waiting, sends nothing, and lets the run end when its dependency cannot be made", async () => {
    const rig = new Rig();
    const run = await rig.apply([after("orders", "second"), table({})]);
    expect([run.writes, run.elapsed, run.outcome?.type]).toEqual([[], 0, "waiting"]);
    expect(rig.condition("Synced", "second")?.message).toBe(
      "waiting for dynamodb.Table/orders (which did not settle) to be Ready",
    );
  });

  it("causes no write to the store once both have settled", async () => {
    const rig = new Rig();
    const manifests = [...autoscaling("Read"), table(capacity(1))];
    await rig.settle(manifests);
    const { writes } = rig.store;
    await rig.settle(manifests);
    expect(rig.store.writes).toBe(writes);
  });
});

describe("pruning", () => {
  const named = (name: string) => ({ name, annotations: { "crossplane.io/external-name": "orders" } });
  const namespaced = (object: ReturnType<typeof table>) => ({
    ...object,
    apiVersion: object.apiVersion.replace(/aws\.upbound\.io.*/, "aws.m.upbound.io/v1beta1"),
    metadata: { ...object.metadata, namespace: "team-a" },
  });

  it("deletes nothing when objects are renamed, or moved to a namespaced dialect", async () => {
    const rig = new Rig();
    const stack = (name: string) => [
      table(capacity(1), named(name)),
      replica("us-east-1", { globalTableArnRef: { name } }, { name: `${name}-east` }),
      ...autoscaling("Write"),
      target("Read", undefined, {}, { name: `${name}-reads` }),
    ];
    await rig.settle(stack("before"));
    for (const manifests of [stack("after"), stack("after").map(namespaced)]) {
      const run = await rig.settle(manifests, { prune: true, allowDestroy: "*" });
      expect([run.calls.filter((call) => call.write), rig.store.records().length]).toEqual([[], 5]);
    }
    await rig.destroy();
    expect([rig.sandbox.tables(), rig.sandbox.scalableTargets()]).toEqual([[], []]);
  });

  it("needs consent for a table, whose scaling stays until then", async () => {
    const rig = new Rig();
    await rig.settle([table(capacity(1)), ...autoscaling("Read")]);
    expect((await rig.apply([], { prune: true })).writes).toEqual([]);
    expect((await rig.settle([], { prune: true, allowDestroy: "table/orders" })).writes).toHaveLength(3);
  });

  it("obeys protect after the manifest is gone", async () => {
    const rig = new Rig();
    await rig.settle([table(ON_DEMAND, { annotations: { "evenkeel.dev/protect": "true" } })]);
    for (const run of [await rig.apply([], { prune: true, allowDestroy: "*" }), await rig.destroy()]) {
      expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("evenkeel.dev/protect")]);
    }
  });

  it("keeps a table that something still in the files is part of", async () => {
    const rig = new Rig();
    await rig.settle([table(capacity(1)), target("Read")]);
    const run = await rig.apply([target("Read")], { prune: true, allowDestroy: "*" });
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("still in the files")]);
  });

  it("keeps a table that an observe-only manifest names", async () => {
    const rig = new Rig();
    await rig.settle([table()]);
    const watcher = table(ON_DEMAND, { ...named("watcher"), spec: { managementPolicies: ["Observe"] } });
    expect((await rig.settle([watcher], { prune: true, allowDestroy: "*" })).writes).toEqual(["UntagResource"]);
  });
});
