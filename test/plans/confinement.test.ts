import { describe, expect, it } from "vitest";
import { fits } from "../../src/engine/review/known-later.ts";
import { LINK, link, propertiesOf, ref, rigWithTypes } from "../support/cloud-control.ts";
import { capacity, foreignTable, index, indexNames, ON_DEMAND, table } from "../support/manifests.ts";
import { Rig } from "../support/rig.ts";
import { save } from "./saved.ts";

const TableName = "orders";
const PRUNE = { prune: true };
const orders = (reads: number, fields: object = {}, extras = {}) => table({ ...capacity(reads, 5), ...fields }, extras);
const carts = table(ON_DEMAND, { name: "carts" });
const readsOf = (rig: Rig) => rig.table().description.ProvisionedThroughput?.ReadCapacityUnits;
const names = (rig: Rig) => rig.sandbox.tables().map(({ description }) => description.TableName);
const setCapacity = (rig: Rig, ReadCapacityUnits: number, WriteCapacityUnits = 5) =>
  rig.outsider((db) => db.updateTable({ TableName, ProvisionedThroughput: { ReadCapacityUnits, WriteCapacityUnits } }));

async function applied(...manifests: object[]) {
  const rig = rigWithTypes();
  await rig.settle(manifests);
  return rig;
}

describe("a resource that differs from the plan stops, and an unrelated one goes on:", () => {
  const ORPHAN = { spec: { deletionPolicy: "Orphan" } };
  it.for<[string, object, (rig: Rig) => Promise<unknown>, string]>([
    ["another value", orders(30), async () => {}, "showed readCapacity: 5 -> 20, and that is now 5 -> 30"],
    ["another field", orders(20, { tags: { a: "b" } }), async () => {}, 'did not show tags.a: (none) -> "b"'],
    ["an edit that was undone", orders(5), async () => {}, "its manifest has been edited"],
    ["other policies", orders(20, {}, ORPHAN), async () => {}, "its policies"],
    ["a replacement", orders(20, { hashKey: "key" }), async () => {}, "which loses"],
    ["drift in the same field", orders(20), (rig) => setCapacity(rig, 50), "and that is now 50 -> 20"],
    ["drift in another field", orders(20), (rig) => setCapacity(rig, 5, 9), "did not show writeCapacity: 9 -> 5"],
    ["a deletion", orders(20), (rig) => rig.outsider((db) => db.deleteTable({ TableName })), "has been deleted"],
  ])("%s", async ([, now, meddle, cause]) => {
    const rig = await applied(orders(5));
    const saved = await save(rig, [orders(20), carts]);
    await meddle(rig);
    const before = rig.record();
    const run = await saved.apply([now, carts], { allowDestroy: "*" });
    expect(run.problems).toContain(cause);
    expect(run.accepted).toMatchObject([{ action: "CreateTable", input: { TableName: "carts" } }]);
    expect(rig.record()).toEqual(before);
  });
});

describe("an apply that is confined to a plan", () => {
  it("neither creates nor records a resource that is new in the files", async () => {
    const rig = new Rig();
    const run = await (await save(rig, [carts])).apply([orders(5), carts]);
    expect([run.problems, names(rig), rig.record()]).toEqual([
      expect.stringMatching(/not in the plan/),
      ["carts"],
      undefined,
    ]);
  });

  it("reports a planned resource whose manifest has gone, and does not prune it", async () => {
    const rig = await applied(orders(5));
    const saved = await save(rig, [orders(20), carts], PRUNE);
    const run = await saved.apply([], { allowDestroy: "*" });
    expect([run.writes, run.problems.match(/its manifest has gone/g)?.length]).toEqual([[], 2]);
  });

  it("removes only with prune and with consent, whatever the plan shows", async () => {
    const rig = await applied(orders(5), carts);
    const saved = await save(rig, [carts], PRUNE);
    expect((await saved.apply([carts], { prune: false })).problems).toContain("Pass --prune");
    expect((await saved.apply([carts], { approvals: undefined })).problems).toContain("consent is needed");
    expect((await saved.apply([orders(5), carts])).problems).toContain("its manifest is back");
    expect(names(rig)).toHaveLength(2);
    expect((await saved.apply()).writes).toEqual(["DeleteTable"]);
  });

  it("changes nothing in another account or region", async () => {
    const rig = new Rig();
    const saved = await save(rig, [orders(5)]);
    const runs = [
      await saved.apply([orders(5)], { account: "222222222222" }),
      await saved.apply([orders(5, { region: "us-east-1" })]),
    ];
    for (const { problems } of runs) expect(problems).toMatch(/was made for account \d+, eu-west-1.* is now in/);
    expect(names(rig)).toEqual([]);
  });

  it("adopts only what the plan showed it adopting", async () => {
    const rig = new Rig();
    const options = { adopt: "*", ownerTag: false };
    const asCreate = await save(rig, [table()], options);
    await rig.outsider((db) => db.createTable(foreignTable()));
    expect((await asCreate.apply()).problems).toContain("did not show its adoption");

    const asAdoption = await save(rig, [table()], options);
    await rig.outsider((db) => db.deleteTable({ TableName }));
    await rig.outsider((db) => db.createTable(foreignTable()));
    expect((await asAdoption.apply()).problems).toContain("another instance");
    expect(rig.record()).toBeUndefined();

    const fresh = await save(rig, [table()], options);
    expect((await fresh.apply([table()], { adopt: [] })).problems).toContain("--adopt");
    expect([(await fresh.apply()).settled, rig.record()?.external?.lifecycle.phase]).toEqual([true, "managed"]);
  });

  it("does not adopt a table that has taken the name, even where it could change nothing in it", async () => {
    const rig = new Rig();
    const kept = table({ ...ON_DEMAND, hashKey: "key" }, { spec: { deletionPolicy: "Orphan" } });
    const saved = await save(rig, [kept], { adopt: "*" });
    await rig.outsider((db) => db.createTable(foreignTable()));
    expect([(await saved.apply()).problems, rig.record()]).toEqual([expect.stringContaining("adoption"), undefined]);
  });

  it("moves a record only as the plan showed", async () => {
    const named = (name: string) =>
      table(ON_DEMAND, { name, annotations: { "crossplane.io/external-name": TableName } });
    const rig = await applied(named("a"));
    const addresses = () => rig.store.records().map(({ address }) => address);
    const saved = await save(rig, [named("b")], PRUNE);
    expect((await saved.apply([named("c")])).problems).toContain("did not show dynamodb.Table/c taking over");
    expect([(await saved.apply()).settled, addresses()]).toEqual([true, ["dynamodb.Table/b"]]);
    await rig.settle([named("a")]);
    expect([(await saved.apply()).settled, addresses()]).toEqual([false, ["dynamodb.Table/a"]]);
  });

  it("takes an approval that was added after the review, and leaves out a change that someone has made", async () => {
    const rig = await applied(orders(5, { globalSecondaryIndex: [index("a", capacity(1))] }));
    const saved = await save(rig, [orders(20)]);
    await setCapacity(rig, 20);
    const annotations = { "evenkeel.dev/approve": saved.plans[0]?.approvalDigest, "ci.example.com/commit": "abc" };
    const run = await saved.apply([orders(20, {}, { annotations })], { approvals: undefined });
    expect([run.settled, run.writes, indexNames(rig)]).toEqual([true, ["UpdateTable"], []]);
  });

  it("writes nothing to the state for a resource that stays as it is", async () => {
    const rig = await applied(orders(5));
    const { writes } = rig.store;
    expect([(await (await save(rig, [orders(5)])).apply()).settled, rig.store.writes]).toEqual([true, writes]);
  });

  it("still compares every old value after a write that AWS refused", async () => {
    const rig = await applied(orders(5));
    const saved = await save(rig, [table(capacity(20, 9))]);
    const error = { code: "AccessDeniedException", message: "no" };
    rig.sandbox.addFault({ match: { action: "UpdateTable" }, effect: { error } });
    expect((await saved.apply()).refused).toHaveLength(1);
    await setCapacity(rig, 9);
    expect([(await saved.apply()).problems, readsOf(rig)]).toEqual([expect.stringContaining("now 9 -> 20"), 9]);
  });

  it("finishes a replacement after a kill at any point", async () => {
    const start = await applied(link());
    const { confined } = await save(start, [link({ Zone: "b" })]);
    for (let killAt = 0, killed = true; killed; killAt++) {
      const rig = start.fork();
      rig.sandbox.addSchema(LINK);
      ({ killed } = await rig.apply([link({ Zone: "b" })], { ...confined, killAt }));
      await rig.settle([link({ Zone: "b" })], confined);
      expect(propertiesOf(rig, LINK)).toMatchObject([{ Zone: "b" }]);
    }
  });
});

describe("an old plan", () => {
  it("does not undo a later apply, even one that has put the old value back", async () => {
    const rig = await applied(orders(5));
    const [used, unused] = [await save(rig, [orders(20)]), await save(rig, [orders(20)])];
    await used.apply();
    await rig.settle([orders(5)]);
    for (const saved of [used, unused]) expect((await saved.apply()).problems).toContain("another run has changed it");
    expect(readsOf(rig)).toBe(5);
  });

  it("does not create what a later apply has removed", async () => {
    const rig = new Rig();
    const saved = await save(rig, [orders(5)]);
    await saved.apply();
    await rig.destroy();
    expect([(await saved.apply()).problems, names(rig)]).toEqual([expect.stringContaining("another run"), []]);
  });

  it("does not remove what a later apply has made again", async () => {
    const rig = await applied(orders(5));
    const saved = await save(rig, [], PRUNE);
    await saved.apply();
    await rig.settle([orders(5)]);
    expect([(await saved.apply([], { allowDestroy: "*" })).settled, names(rig)]).toEqual([false, ["orders"]]);
  });

  it("does not lift a protection that a later apply has set", async () => {
    const rig = await applied(orders(5));
    const saved = await save(rig, [orders(5)]);
    await rig.settle([orders(5, {}, { annotations: { "evenkeel.dev/protect": "true" } })]);
    expect([(await saved.apply()).settled, rig.record()?.policies.protect]).toEqual([false, true]);
  });

  it("does not make its change a second time", async () => {
    const rig = await applied(orders(5));
    const saved = await save(rig, [orders(20)]);
    await saved.apply();
    await setCapacity(rig, 5);
    expect([(await saved.apply()).problems, readsOf(rig)]).toEqual([
      expect.stringContaining("already been applied"),
      5,
    ]);
  });

  it("still applies after another plan for other resources", async () => {
    const rig = await applied(orders(5));
    const [ours, theirs] = [await save(rig, [orders(20)], PRUNE), await save(rig, [orders(5), carts], PRUNE)];
    await theirs.apply();
    expect([(await ours.apply([orders(20), carts])).settled, readsOf(rig), names(rig).length]).toEqual([true, 20, 2]);
  });
});

describe("a value that was known later", () => {
  const sources = [link({}, "a"), link({}, "b")];
  const user = (source: string) => link({ Target: `to ${ref(`${source}#properties.Id`)}` }, "user");

  it("may be anything from the planned source, and nothing from another", async () => {
    const rig = rigWithTypes();
    const saved = await save(rig, [...sources, user("a")]);
    expect((await saved.apply([...sources, user("b")])).problems).toContain("its manifest has been edited");
    expect(propertiesOf(rig, LINK)).toHaveLength(2);
    expect((await saved.apply()).settled).toBe(true);
    expect(propertiesOf(rig, LINK)).toContainEqual(
      expect.objectContaining({ Target: `to ${rig.record("a")?.external?.externalName}` }),
    );
  });

  it.for<[unknown, unknown, boolean]>([
    ["(known later: a#id)", { any: ["thing"] }, true],
    ["arn:(known later: a#id)/*", "arn:x/*", true],
    ["arn:(known later: a#id)/*", "arn:x/y", false],
    [{ id: "(known later)", size: 1 }, { size: 1 }, true],
    [{ id: "(known later)", size: 1 }, { id: "x", size: 2 }, false],
    [{ id: "(known later)" }, { id: "x", admin: true }, false],
    [["(known later)", "b"], ["b", "x"], true],
    [["(known later)", "b"], ["x", "y"], false],
    [["(known later)"], ["x", "y"], false],
  ])("leaves the rest of the value fixed: %j and %j", ([planned, actual, expected]) => {
    expect(fits(planned, actual)).toBe(expected);
  });
});
