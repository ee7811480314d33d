import { join } from "node:path";
import Database from "libsql";
import { describe, expect, it } from "vitest";
import { Partition } from "../../src/stores/dynamodb/partition.ts";
import { pruneTombstones } from "../../src/stores/dynamodb/tombstones.ts";
import { MOST_TOMBSTONES } from "../../src/stores/opening.ts";
import { openSqliteStore } from "../../src/stores/sqlite.ts";
import { CliFolder } from "../support/cli.ts";
import { withStateTable } from "./dynalite.ts";
import { ADDRESS, record } from "./records.ts";

describe("the oldest tombstones are dropped", () => {
  it("from a local state", async (test) => {
    const path = join(new CliFolder(test).folder, "state.db");
    const store = openSqliteStore(path, { newStackId: "shop" });
    const database = new Database(path);
    database.exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${MOST_TOMBSTONES})
      INSERT INTO tombstones SELECT 'old-' || i, 'id' FROM n`);
    await store.remove(ADDRESS, await store.put(record(1), undefined));
    const kept = (await store.metadata?.())?.tombstones;
    database.close();
    await store.close();
    expect([kept?.size, kept?.has("old-1"), kept?.has(ADDRESS)]).toEqual([MOST_TOMBSTONES, false, true]);
  });

  it("from a shared state, which looks for them once in a short run", async (test) => {
    const { open, client, location, keys, set, calls } = await withStateTable(test);
    const store = await open();
    const before = calls.length;
    for (const address of ["a", "b"]) await store.remove(address, await store.put(record(1, address), undefined));
    expect(calls.slice(before).filter(({ action }) => action === "Query")).toHaveLength(1);
    await store.close();
    await set("removed#old", "removedAt", { N: "1" });
    await pruneTombstones(new Partition(client, location), 2);
    expect((await keys()).filter((key) => key.startsWith("removed#"))).toEqual(["removed#a", "removed#b"]);
  });
});
