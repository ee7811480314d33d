import { describe, expect, it } from "vitest";
import { openDynamoStore } from "../../src/stores/dynamodb/open.ts";
import { DYNAMODB_STATE_ACTIONS } from "../../src/stores/permissions.ts";
import { withStateTable } from "./dynalite.ts";
import { ADDRESS, largeRecord, record } from "./records.ts";

const HEAD = `record#${ADDRESS}`;

async function withLargeState(test) {
  const bed = await withStateTable(test);
  const store = await bed.open();
  const revision = await store.put(largeRecord(1), undefined);
  await store.close();
  const list = async () => {
    const reader = await bed.read();
    return reader.list().finally(() => reader.close());
  };
  return { ...bed, revision, list };
}

describe("the table", () => {
  it("is not made by a reader", async (test) => {
    const { read, writes } = await withStateTable(test);
    const reader = await read();
    expect([reader.exists, reader.stackId, await reader.list(), writes()]).toEqual([false, "shop", [], []]);
  });

  it("holds many stacks, each with its own lease and records", async (test) => {
    const { open, location } = await withStateTable(test);
    const shop = await open();
    const other = await openDynamoStore({ ...location, stack: "shop-2" }, { newStackId: "shop-2" });
    await shop.put(record(1), undefined);
    expect(await other.list()).toEqual([]);
    await Promise.all([shop.close(), other.close()]);
  });

  it("is refused, and left alone, if it has other keys", async (test) => {
    const { client, open, read, writes } = await withStateTable(test);
    await client.createTable({
      TableName: "states",
      KeySchema: [{ AttributeName: "LockID", KeyType: "HASH" }],
      AttributeDefinitions: [{ AttributeName: "LockID", AttributeType: "S" }],
      BillingMode: "PAY_PER_REQUEST",
    });
    for (const use of [open, read]) await expect(use()).rejects.toThrow(/states cannot hold a state.*"stack".*"key"/);
    expect(writes()).toEqual([]);
  });

  it("is used with exactly the actions that are listed for it", async (test) => {
    const { open, list, calls, set, revision } = await withLargeState(test);
    const used = () => [...new Set(calls.splice(0).map(({ action }) => `dynamodb:${action}`))].sort();
    await set("lease", "token", { S: "of a killed run" });
    const store = await open();
    await store.put(largeRecord(2), revision);
    await store.close();
    expect(used()).toEqual(Object.values(DYNAMODB_STATE_ACTIONS).flat().sort());
    await list();
    expect(used()).toEqual(DYNAMODB_STATE_ACTIONS.read);
  });
});

describe("a large record", () => {
  it("leaves no chunk behind when it is replaced or removed", async (test) => {
    const { open, keys, revision } = await withLargeState(test);
    const { length } = await keys();
    const store = await open();
    const next = await store.put(largeRecord(2), revision);
    expect(await keys()).toHaveLength(length);
    await store.remove(ADDRESS, next);
    await store.close();
    expect(await keys()).toEqual(["lease", "meta", `removed#${ADDRESS}`]);
  });

  it.for(["replaced", "removed"])("is read as it now is when it is %s in mid-read", async (change, test) => {
    const { open, list, holdNext, revision } = await withLargeState(test);
    const held = holdNext(({ key }) => key.startsWith("chunk#"));
    const listing = list();
    const resume = await held;
    const store = await open();
    await (change === "replaced" ? store.put(largeRecord(2), revision) : store.remove(ADDRESS, revision));
    await store.close();
    resume();
    expect((await listing).map((stored) => stored.record.generation)).toEqual(change === "replaced" ? [2] : []);
  });
});

describe("a write whose reply is lost", () => {
  it("is no conflict when it is sent again", async (test) => {
    const { open, network, keys, writes } = await withStateTable(test);
    const lost = new Set<string>();
    network.dispositionOf = ({ action, key }) => {
      if (!/^(Put|Delete)Item|^Create/.test(action) || lost.delete(action + key)) return undefined;
      lost.add(action + key);
      return "lose the reply";
    };
    const store = await open();
    const revision = await store.put(record(2), await store.put(largeRecord(1), undefined));
    expect(await store.list()).toEqual([{ record: record(2), revision }]);
    await store.remove(ADDRESS, revision);
    await store.close();
    expect(writes().filter(({ key }) => key === HEAD)).toHaveLength(6);
    expect(await keys()).toEqual(["lease", "meta", `removed#${ADDRESS}`]);
  });

  it("ends the lease if no reply ever comes", async (test) => {
    const { open, network } = await withStateTable(test);
    const store = await open();
    network.dispositionOf = ({ key }) => (key === HEAD ? "lose the reply" : undefined);
    await expect(store.put(record(1), undefined)).rejects.toThrow(`the write of ${ADDRESS} got no answer`);
    expect(store.lost.aborted).toBe(true);
    await store.close();
  });
});

describe("a damaged state", () => {
  const malformed = `${ADDRESS} is malformed`;
  it.for([
    ["a missing chunk", async ({ drop, keys }) => drop((await keys())[0]), malformed],
    ["other bytes in a record", ({ set }) => set(HEAD, "data", { B: Buffer.from("other") }), malformed],
    ["a record with no revision", ({ set }) => set(HEAD, "revision", { N: "1" }), malformed],
    ["no meta item", ({ drop }) => drop("meta"), '"meta" item is missing'],
    ["a newer format", ({ set }) => set("meta", "format", { N: "3" }), /format 3.*Upgrade/],
  ])("is a clear error: %s", async ([, damage, message], test) => {
    const bed = await withLargeState(test);
    await damage(bed);
    await expect(bed.list()).rejects.toThrow(message);
  });
});
