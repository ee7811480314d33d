import { describe, expect, it } from "vitest";
import { SECOND } from "../../src/model/clock.ts";
import { MemoryStore } from "../../src/testing/memory-store.ts";
import { foreignTable, ON_DEMAND, OWNER, table } from "../support/manifests.ts";
import { Rig } from "../support/rig.ts";

const naming = (name: string, externalName: string, fields: object = {}) =>
  table({ ...ON_DEMAND, ...fields }, { name, annotations: { "crossplane.io/external-name": externalName } });
const afterCreate = { killAfter: ({ action }: { action: string }) => action === "CreateTable" };

describe("a table that is someone else's", () => {
  async function withForeignTable() {
    const rig = new Rig();
    await rig.outsider((aws) => aws.createTable(foreignTable()));
    return rig;
  }

  it("is planned as adopt, with its differences, and a matching external name does not take it", async () => {
    const rig = await withForeignTable();
    const manifests = [naming("mine", "orders", { deletionProtectionEnabled: true })];
    const [plan] = await rig.plan(manifests);
    expect(plan?.action).toBe("adopt");
    expect(plan?.changes).toContainEqual({ path: "deletionProtectionEnabled", from: false, to: true });
    const run = await rig.apply(manifests, { allowDestroy: "*" });
    expect([run.calls.filter((call) => call.write), run.problems]).toEqual([
      [],
      expect.stringContaining("--adopt dynamodb.Table/mine"),
    ]);
    await rig.destroy();
    expect(rig.table().description.TableStatus).toBe("ACTIVE");
  });

  it.each([
    ["the flag", {}, { adopt: "table/*" }],
    ["the annotation", { annotations: { "evenkeel.dev/adopt": "true" } }, {}],
  ])("is adopted by %s, which writes only the owner tag", async (_how, extras, options) => {
    const rig = await withForeignTable();
    expect((await rig.settle([table(ON_DEMAND, extras)], options)).writes).toEqual(["TagResource"]);
    expect(rig.table().tags).toEqual({ [OWNER]: expect.stringMatching(/^stack-a\/\w+$/) });
    expect((await rig.settle([table()])).writes).toEqual([]);
  });

  it("is not taken when it appears between our read and our create", async () => {
    const rig = new Rig();
    rig.sandbox.addFault({ match: { action: "CreateTable" }, effect: "drop" });
    await rig.apply([table()], { killAfter: () => rig.sandbox.calls.some(({ action }) => action === "CreateTable") });
    await rig.outsider((aws) => aws.createTable(foreignTable()));
    expect((await rig.apply([table()])).problems).toContain("was not made by this stack");
    await rig.destroy();
    expect(rig.table().tags).toEqual({});
  });

  it("is neither changed nor destroyed when it has replaced ours, even with our tags restored", async () => {
    const rig = new Rig();
    await rig.settle([table()]);
    const Tags = Object.entries(rig.table().tags).map(([Key, Value]) => ({ Key, Value }));
    await rig.outsider((aws) => aws.deleteTable({ TableName: "orders" }));
    await rig.outsider((aws) => aws.createTable(foreignTable({ Tags })));
    const run = await rig.apply([table({ ...ON_DEMAND, tags: { a: "1" } })]);
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("made again")]);
    expect([(await rig.destroy()).writes, rig.store.records()]).toEqual([[], []]);
  });
});

describe("two stacks that declare one name", () => {
  it("conflict, and the second names the first", async () => {
    const rig = new Rig();
    await rig.settle([table()]);
    const run = await rig.apply([table({ ...ON_DEMAND, tags: { a: "1" } })], { store: new MemoryStore("stack-b") });
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("belongs to stack stack-a")]);
  });

  it("end with one owner when they create at the same moment", async () => {
    const rig = new Rig();
    const runs = await Promise.all([rig.apply([table()]), rig.apply([table()], { store: new MemoryStore("stack-b") })]);
    expect(runs.map(({ outcome }) => outcome?.type).sort()).toEqual(["blocked", "settled"]);
    expect(rig.sandbox.calls.filter((call) => call.write && !call.error)).toHaveLength(1);
  });

  it("do not take it back and forth, though both say to adopt", async () => {
    const rig = new Rig();
    const manifests = [table(ON_DEMAND, { annotations: { "evenkeel.dev/adopt": "true" } })];
    await rig.settle(manifests);
    await rig.settle(manifests, { store: new MemoryStore("stack-b") });
    const run = await rig.apply(manifests);
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("stack stack-b has adopted")]);
    expect((await rig.destroy()).writes).toEqual([]);
  });
});

describe("two objects that name one table", () => {
  it("conflict: the holder goes on, and the other names both", async () => {
    const rig = new Rig();
    await rig.settle([naming("first", "orders")]);
    const run = await rig.apply([naming("second", "orders", { tags: { a: "1" } }), naming("first", "orders")], {
      adopt: "*",
    });
    expect([run.writes, run.outcomes.map((outcome) => outcome?.type)]).toEqual([[], ["blocked", "settled"]]);
    expect(run.problems).toMatch(/Table\/first .* and dynamodb.Table\/second .* both declare table orders/);
  });
});

describe("our own table", () => {
  it("is found by its tag when the reply to its create is lost", async () => {
    const rig = new Rig();
    rig.sandbox.addFault({ match: { action: "CreateTable" }, effect: "lose-reply" });
    expect((await rig.settle([table()])).calls.filter((call) => call.write)).toHaveLength(1);
  });

  it.each([
    ["waited for", {}],
    ["waited for after a kill", afterCreate],
  ])("is %s, not created again, while reads deny it", async (_name, options) => {
    const rig = new Rig({ quirks: { notFoundAfterCreate: 20 * SECOND } });
    await rig.apply([table()], options);
    await rig.settle([table()]);
    expect(rig.sandbox.calls.filter((call) => call.write)).toHaveLength(1);
  });

  it("is destroyed though reads deny it just after a killed create", async () => {
    const rig = new Rig({ quirks: { notFoundAfterCreate: 20 * SECOND } });
    await rig.apply([table()], afterCreate);
    await rig.destroy();
    expect(rig.sandbox.tables()).toEqual([]);
  });

  it("stays ours when every read after its create fails", async () => {
    const rig = new Rig();
    const when = () => rig.sandbox.tables().length > 0;
    const effect = { error: { code: "AccessDeniedException", message: "no" } };
    const heal = rig.sandbox.addFault({ match: { action: "DescribeTable", when }, times: Infinity, effect });
    expect((await rig.apply([table()])).settled).toBe(false);
    heal();
    expect((await rig.settle([table()])).writes).toEqual([]);
  });

  it("is made again when someone has deleted it", async () => {
    const rig = new Rig();
    await rig.settle([table()]);
    await rig.outsider((aws) => aws.deleteTable({ TableName: "orders" }));
    expect((await rig.plan([table()]))[0]).toMatchObject({
      action: "create",
      notes: [expect.stringContaining("deleted")],
    });
    expect((await rig.settle([table()])).writes).toEqual(["CreateTable"]);
  });

  it("is recovered by a named stack that has lost its state", async () => {
    const rig = new Rig();
    await rig.settle([table()]);
    expect((await rig.settle([table()], { store: new MemoryStore("stack-a"), stackIsNamed: true })).writes).toEqual([]);
  });

  it("is remembered under policies that lack LateInitialize", async () => {
    const rig = new Rig();
    await rig.apply([table(ON_DEMAND, { spec: { managementPolicies: ["Observe", "Create", "Delete"] } })], afterCreate);
    expect((await rig.destroy()).writes).toEqual(["DeleteTable"]);
  });

  it("carries no tag at all without the owner tag, and then costs one call to check", async () => {
    const rig = new Rig();
    await rig.settle([table()], { ownerTag: false });
    expect(rig.table().tags).toEqual({});
    expect((await rig.settle([table()], { ownerTag: false })).calls.map(({ action }) => action)).toEqual([
      "GetCallerIdentity",
      "DescribeTable",
    ]);
  });
});

describe("a location that is not the record's", () => {
  it("blocks apply and destroy in another account, and is never read as 'gone'", async () => {
    const rig = new Rig();
    await rig.settle([table()]);
    const wrongProfile = { account: "999999999999" };
    for (const run of [await rig.apply([table()], wrongProfile), await rig.destroy(wrongProfile)]) {
      expect([run.calls.map(({ service }) => service), run.problems]).toEqual([
        ["sts"],
        expect.stringContaining("999999999999"),
      ]);
    }
    expect((await rig.settle([table()])).writes).toEqual([]);
  });

  it("blocks a change of region, and destroy still finds the table where it is", async () => {
    const rig = new Rig();
    await rig.settle([table()]);
    const run = await rig.apply([table({ ...ON_DEMAND, region: "us-east-1" })], { allowDestroy: "*" });
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("Nothing moves between regions")]);
    await rig.destroy();
    expect(rig.sandbox.tables()).toEqual([]);
  });

  it("blocks a state that was used with real AWS from being used with a local endpoint", async () => {
    const rig = new Rig();
    await rig.settle([table()]);
    for (const { record, revision } of await rig.store.list()) {
      record.external.location.endpoint = "real";
      await rig.store.put(record, revision);
    }
    expect((await rig.destroy()).writes).toEqual([]);
  });
});

describe("a renamed object", () => {
  it("takes over its old record, with what that owned, wherever it is killed", async () => {
    for (let killAt = 0, killed = true; killed; killAt++) {
      const rig = new Rig();
      await rig.settle([naming("old", "orders", { tags: { a: "1" } })]);
      ({ killed } = await rig.apply([naming("new", "orders")], { killAt }));
      await rig.settle([naming("new", "orders")]);
      expect(rig.store.records().map(({ address }) => address)).toEqual(["dynamodb.Table/new"]);
      expect(Object.keys(rig.table().tags)).toEqual([OWNER]);
    }
  });

  it("keeps the table that its old name has moved on from", async () => {
    const rig = new Rig();
    await rig.settle([naming("current", "orders")]);
    const run = await rig.settle([naming("current", "orders-2"), naming("legacy", "orders")], { allowDestroy: "*" });
    expect([run.writes, rig.sandbox.tables().length]).toEqual([["CreateTable"], 2]);
  });

  it("does not delete its table for a name that is already taken", async () => {
    const rig = new Rig();
    await rig.outsider((aws) => aws.createTable(foreignTable()));
    await rig.settle([naming("mine", "first")]);
    expect((await rig.apply([naming("mine", "orders")], { allowDestroy: "*" })).writes).toEqual([]);
    const first = rig.table("first");
    const adoption = await rig.settle([naming("mine", "orders")], { allowDestroy: "*", adopt: "*" });
    expect(adoption.writes).toEqual(["TagResource"]);
    await rig.destroy();
    expect(rig.table("first")).toEqual(first);
  });
});

describe("a resource missing from the files", () => {
  it("is reported and left alone", async () => {
    const rig = new Rig();
    await rig.settle([table(), table(ON_DEMAND, { name: "other" })]);
    const run = await rig.settle([table()], { allowDestroy: "*" });
    expect([run.writes, run.leftAlone]).toEqual([[], ["dynamodb.Table/other"]]);
  });
});

describe("our own owner tag, on a table that no record holds,", () => {
  it("proves nothing on a restored copy, even to a named stack", async () => {
    const rig = new Rig();
    await rig.settle([table()]);
    const Tags = Object.entries(rig.table().tags).map(([Key, Value]) => ({ Key, Value }));
    await rig.outsider((aws) => aws.createTable(foreignTable({ TableName: "copy", Tags })));
    const run = await rig.apply([table(), naming("copy", "copy", { tags: { a: "1" } })], { stackIsNamed: true });
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("--adopt")]);
  });

  it("proves nothing to a stack that has a random id", async () => {
    const rig = new Rig();
    await rig.settle([table()]);
    expect((await rig.plan([table()], { store: new MemoryStore("stack-a") }))[0]?.action).toBe("adopt");
  });
});

describe("what keeps a table from being destroyed", () => {
  it("is not lifted by a manifest that was refused for being in another account", async () => {
    const rig = new Rig();
    await rig.settle([table(ON_DEMAND, { annotations: { "evenkeel.dev/protect": "true" } })]);
    await rig.apply([table()], { account: "999999999999" });
    expect((await rig.destroy()).writes).toEqual([]);
  });

  it("includes another stack's tag, even under --no-owner-tag", async () => {
    const rig = new Rig();
    await rig.settle([table()], { ownerTag: false });
    await rig.settle([table()], { store: new MemoryStore("stack-b"), adopt: "*" });
    expect((await rig.destroy({ ownerTag: false })).writes).toEqual([]);
  });

  it("includes the record that took it over, when a kill left the old one too", async () => {
    const rig = new Rig();
    await rig.settle([naming("old", "orders")]);
    for (let killAt = 0; rig.store.records().length < 2; killAt++)
      await rig.apply([naming("new", "orders")], { killAt });
    expect((await rig.destroy({ only: "old" })).writes).toEqual([]);
  });
});

describe("a chain of renames", () => {
  it("leaves one record for each table", async () => {
    const rig = new Rig();
    await rig.settle([naming("a", "first"), naming("b", "second")]);
    const run = await rig.settle([naming("a", "second"), naming("n", "first")], { prune: true, allowDestroy: "*" });
    expect([run.writes, rig.record("a")?.external?.externalName, rig.record("b")]).toEqual([[], "second", undefined]);
  });
});
