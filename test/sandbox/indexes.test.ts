import { describe, expect, it } from "vitest";
import { MINUTE, SECOND } from "../../src/model/clock.ts";
import {
  addIndex,
  Bench,
  dropIndex,
  expectRefusal,
  hash,
  IN_USE,
  INVALID,
  index,
  LIMIT,
  NOT_FOUND,
  PROVISIONED,
  range,
  resizeIndex,
  STREAM_ON,
  strings,
  units,
  withIndexes,
} from "./harness.ts";

const ONE_AT_A_TIME = "Only 1 online index can be created or deleted simultaneously per table";

describe("building an index (D8)", () => {
  it("allocates under an UPDATING table, then backfills under an ACTIVE one", async () => {
    const bench = await Bench.withTable();
    await bench.update(addIndex("a"));
    expect(await bench.describeAfter(39 * SECOND)).toMatchObject({
      TableStatus: "UPDATING",
      GlobalSecondaryIndexes: [{ IndexStatus: "CREATING", Backfilling: false }],
    });
    await expectRefusal(bench.update(dropIndex("a")), IN_USE, "resource allocation phase");
    await expectRefusal(bench.update(STREAM_ON), IN_USE, "Index is being created");
    expect(await bench.describeAfter(8 * MINUTE)).toMatchObject({
      TableStatus: "ACTIVE",
      GlobalSecondaryIndexes: [{ IndexStatus: "CREATING", Backfilling: true }],
    });
    await expectRefusal(bench.delete(), IN_USE, "Cannot delete table while indexes are being");
    const [built] = (await bench.describeAfter(SECOND)).GlobalSecondaryIndexes ?? [];
    expect(built?.IndexStatus).toBe("ACTIVE");
    expect(built).not.toHaveProperty("Backfilling");
  });

  it("creates or deletes one at a time, within a call and across calls", async () => {
    const bench = await Bench.withTable(withIndexes(["a"]));
    const both = [{ Create: index("b") }, { Delete: { IndexName: "by-a" } }];
    await expectRefusal(bench.update({ ...addIndex("b"), GlobalSecondaryIndexUpdates: both }), LIMIT, ONE_AT_A_TIME);
    await bench.update(addIndex("b"));
    bench.clock.advance(MINUTE);
    await expectRefusal(bench.update(addIndex("c")), LIMIT, ONE_AT_A_TIME);
    await expectRefusal(bench.update(dropIndex("a")), LIMIT, ONE_AT_A_TIME);
  });

  it("lets a backfill be cancelled", async () => {
    const bench = await Bench.withTable();
    await bench.update(addIndex("a"));
    bench.clock.advance(MINUTE);
    expect((await bench.update(dropIndex("a"))).GlobalSecondaryIndexes).toMatchObject([{ IndexStatus: "DELETING" }]);
    expect((await bench.describeAfter(5 * SECOND)).GlobalSecondaryIndexes).toBeUndefined();
  });

  it("resizes an index under an ACTIVE table", async () => {
    const bench = await Bench.withTable({ ...PROVISIONED, ...withIndexes(["a"], units(10)) });
    expect(await bench.update(resizeIndex("a", 20))).toMatchObject({
      TableStatus: "ACTIVE",
      GlobalSecondaryIndexes: [{ IndexStatus: "UPDATING", ...units(10) }],
    });
    await expectRefusal(bench.update(resizeIndex("a", 30)), IN_USE, "Index is being updated");
    await expectRefusal(bench.update(resizeIndex("ghost", 30)), NOT_FOUND, "Index by-ghost for table orders");
    expect((await bench.describeAfter(3 * SECOND)).GlobalSecondaryIndexes).toMatchObject([units(20)]);
  });

  it("refuses a twenty-first", async () => {
    const bench = await Bench.withTable(withIndexes([..."abcdefghijklmnopqrst"]));
    await expectRefusal(bench.update(addIndex("u")), LIMIT, "per-table limit of 20");
  });
});

describe("attribute definitions (D9)", () => {
  it("needs a new index's keys defined in the same call, even known ones", async () => {
    const bench = await Bench.withTable();
    const update = addIndex("a", { KeySchema: [hash("a"), range("id")] });
    await expectRefusal(bench.update(update), INVALID, "not defined in AttributeDefinitions");
  });

  it("keeps only those that a key uses", async () => {
    const bench = await Bench.withTable();
    const added = await bench.change({ ...addIndex("a"), AttributeDefinitions: strings("a", "spare") });
    expect(added.AttributeDefinitions).toEqual(strings("a", "id"));
    expect((await bench.change(dropIndex("a"))).AttributeDefinitions).toEqual(strings("id"));
  });
});

describe("what cannot change (D10)", () => {
  it("ignores a new type for a key", async () => {
    const bench = await Bench.withTable();
    const table = await bench.change({
      ...addIndex("id"),
      AttributeDefinitions: [{ AttributeName: "id", AttributeType: "N" }],
    });
    expect(table.AttributeDefinitions).toEqual(strings("id"));
  });

  it("refuses to redefine a global index or to drop a local one", async () => {
    const bench = await Bench.withTable({
      KeySchema: [hash("id"), range("at")],
      AttributeDefinitions: strings("id", "at", "a", "b"),
      GlobalSecondaryIndexes: [index("a")],
      LocalSecondaryIndexes: [index("b", { KeySchema: [hash("id"), range("b")] })],
    });
    const redefined = addIndex("a", { Projection: { ProjectionType: "KEYS_ONLY" } });
    await expectRefusal(bench.update(redefined), INVALID, "index which already exists");
    await expectRefusal(bench.update(dropIndex("b")), INVALID, "not a GlobalSecondaryIndex");
  });

  it("drops an index from a protected table", async () => {
    const bench = await Bench.withTable({ ...withIndexes(["a"]), DeletionProtectionEnabled: true });
    expect((await bench.change(dropIndex("a"))).GlobalSecondaryIndexes).toBeUndefined();
  });
});

describe("the order of lists (D16)", () => {
  it("is AWS's own, except in a key schema", async () => {
    const KeySchema = [hash("z"), hash("m"), range("y"), range("b")];
    const Projection = { ProjectionType: "INCLUDE" as const, NonKeyAttributes: ["total", "placed"] };
    const bench = await Bench.withTable({
      AttributeDefinitions: strings("id", "z", "m", "y", "b"),
      GlobalSecondaryIndexes: [index("b"), index("z", { KeySchema, Projection })],
    });
    expect(await bench.describe()).toMatchObject({
      AttributeDefinitions: strings("b", "id", "m", "y", "z"),
      GlobalSecondaryIndexes: [
        { IndexName: "by-z", KeySchema, Projection: { NonKeyAttributes: ["placed", "total"] } },
        { IndexName: "by-b" },
      ],
    });
  });
});
