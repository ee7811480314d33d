import { describe, expect, it } from "vitest";
import { MINUTE, SECOND } from "../../src/model/clock.ts";
import {
  addIndex,
  dropIndex,
  expectRefusal,
  Harness,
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
    const harness = await Harness.withTable();
    await harness.update(addIndex("a"));
    expect(await harness.describeAfter(39 * SECOND)).toMatchObject({
      TableStatus: "UPDATING",
      GlobalSecondaryIndexes: [{ IndexStatus: "CREATING", Backfilling: false }],
    });
    await expectRefusal(harness.update(dropIndex("a")), IN_USE, "resource allocation phase");
    await expectRefusal(harness.update(STREAM_ON), IN_USE, "Index is being created");
    expect(await harness.describeAfter(8 * MINUTE)).toMatchObject({
      TableStatus: "ACTIVE",
      GlobalSecondaryIndexes: [{ IndexStatus: "CREATING", Backfilling: true }],
    });
    await expectRefusal(harness.delete(), IN_USE, "Cannot delete table while indexes are being");
    const [built] = (await harness.describeAfter(SECOND)).GlobalSecondaryIndexes ?? [];
    expect(built?.IndexStatus).toBe("ACTIVE");
    expect(built).not.toHaveProperty("Backfilling");
  });

  it("creates or deletes one at a time, within a call and across calls", async () => {
    const harness = await Harness.withTable(withIndexes(["a"]));
    const both = [{ Create: index("b") }, { Delete: { IndexName: "by-a" } }];
    await expectRefusal(harness.update({ ...addIndex("b"), GlobalSecondaryIndexUpdates: both }), LIMIT, ONE_AT_A_TIME);
    await harness.update(addIndex("b"));
    harness.clock.advance(MINUTE);
    await expectRefusal(harness.update(addIndex("c")), LIMIT, ONE_AT_A_TIME);
    await expectRefusal(harness.update(dropIndex("a")), LIMIT, ONE_AT_A_TIME);
  });

  it("lets a backfill be cancelled", async () => {
    const harness = await Harness.withTable();
    await harness.update(addIndex("a"));
    harness.clock.advance(MINUTE);
    expect((await harness.update(dropIndex("a"))).GlobalSecondaryIndexes).toMatchObject([{ IndexStatus: "DELETING" }]);
    expect((await harness.describeAfter(5 * SECOND)).GlobalSecondaryIndexes).toBeUndefined();
  });

  it("resizes an index under an ACTIVE table", async () => {
    const harness = await Harness.withTable({ ...PROVISIONED, ...withIndexes(["a"], units(10)) });
    expect(await harness.update(resizeIndex("a", 20))).toMatchObject({
      TableStatus: "ACTIVE",
      GlobalSecondaryIndexes: [{ IndexStatus: "UPDATING", ...units(10) }],
    });
    await expectRefusal(harness.update(resizeIndex("a", 30)), IN_USE, "Index is being updated");
    await expectRefusal(harness.update(resizeIndex("ghost", 30)), NOT_FOUND, "Index by-ghost for table orders");
    expect((await harness.describeAfter(3 * SECOND)).GlobalSecondaryIndexes).toMatchObject([units(20)]);
  });

  it("refuses a twenty-first", async () => {
    const harness = await Harness.withTable(withIndexes([..."abcdefghijklmnopqrst"]));
    await expectRefusal(harness.update(addIndex("u")), LIMIT, "per-table limit of 20");
  });
});

describe("attribute definitions (D9)", () => {
  it("needs a new index's keys defined in the same call, even known ones", async () => {
    const harness = await Harness.withTable();
    const update = addIndex("a", { KeySchema: [hash("a"), range("id")] });
    await expectRefusal(harness.update(update), INVALID, "not defined in AttributeDefinitions");
  });

  it("keeps only those that a key uses", async () => {
    const harness = await Harness.withTable();
    const added = await harness.change({ ...addIndex("a"), AttributeDefinitions: strings("a", "spare") });
    expect(added.AttributeDefinitions).toEqual(strings("a", "id"));
    expect((await harness.change(dropIndex("a"))).AttributeDefinitions).toEqual(strings("id"));
  });
});

describe("what cannot change (D10)", () => {
  it("ignores a new type for a key", async () => {
    const harness = await Harness.withTable();
    const table = await harness.change({
      ...addIndex("id"),
      AttributeDefinitions: [{ AttributeName: "id", AttributeType: "N" }],
    });
    expect(table.AttributeDefinitions).toEqual(strings("id"));
  });

  it("refuses to redefine a global index or to drop a local one", async () => {
    const harness = await Harness.withTable({
      KeySchema: [hash("id"), range("at")],
      AttributeDefinitions: strings("id", "at", "a", "b"),
      GlobalSecondaryIndexes: [index("a")],
      LocalSecondaryIndexes: [index("b", { KeySchema: [hash("id"), range("b")] })],
    });
    const redefined = addIndex("a", { Projection: { ProjectionType: "KEYS_ONLY" } });
    await expectRefusal(harness.update(redefined), INVALID, "index which already exists");
    await expectRefusal(harness.update(dropIndex("b")), INVALID, "not a GlobalSecondaryIndex");
  });

  it("drops an index from a protected table", async () => {
    const harness = await Harness.withTable({ ...withIndexes(["a"]), DeletionProtectionEnabled: true });
    expect((await harness.change(dropIndex("a"))).GlobalSecondaryIndexes).toBeUndefined();
  });
});

describe("the order of lists (D16)", () => {
  it("is AWS's own, except in a key schema", async () => {
    const KeySchema = [hash("z"), hash("m"), range("y"), range("b")];
    const Projection = { ProjectionType: "INCLUDE" as const, NonKeyAttributes: ["total", "placed"] };
    const harness = await Harness.withTable({
      AttributeDefinitions: strings("id", "z", "m", "y", "b"),
      GlobalSecondaryIndexes: [index("b"), index("z", { KeySchema, Projection })],
    });
    expect(await harness.describe()).toMatchObject({
      AttributeDefinitions: strings("b", "id", "m", "y", "z"),
      GlobalSecondaryIndexes: [
        { IndexName: "by-z", KeySchema, Projection: { NonKeyAttributes: ["placed", "total"] } },
        { IndexName: "by-b" },
      ],
    });
  });
});
