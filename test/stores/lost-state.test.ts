import { copyFileSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, it, type TestContext } from "vitest";
import type { ResourceRecord } from "../../src/model/record.ts";
import { readDynamoStore } from "../../src/stores/dynamodb/open.ts";
import { openSqliteStore, readSqliteStore } from "../../src/stores/sqlite.ts";
import { eventually } from "../support/cli.ts";
import { type Disposition, withStateTable } from "./dynalite.ts";
import { record } from "./records.ts";

/** The record that is stored just before a create is sent. */
const INTENT = {
  ...record(1, "dynamodb.Table/users"),
  external: { lifecycle: { phase: "createPending" }, sent: { accepted: false } },
} as ResourceRecord;

describe("a SQLite state", () => {
  async function opened(test: TestContext) {
    const folder = mkdtempSync(join(tmpdir(), "evenkeel-store-"));
    test.onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
    const [path, other] = [join(folder, "state", "state.db"), join(folder, "other.db")];
    await openSqliteStore(other, { newStackId: "other" }).close();
    const store = openSqliteStore(path, { newStackId: "first" });
    await store.put(record(1), undefined);
    return { store, path, other };
  }

  it.for<[string, (path: string, other: string) => void]>([
    ["state.db was deleted or moved", (path) => rmSync(dirname(path), { recursive: true })],
    ["state.db was deleted or moved", (path) => renameSync(dirname(path), `${dirname(path)}.old`)],
    ["state.db was deleted or moved", (path) => rmSync(path)],
    ["state.db was replaced", (path, other) => renameSync(other, path)],
    ["state.db was overwritten", (path, other) => copyFileSync(other, path)],
    ["state.db-wal was deleted or moved", (path) => rmSync(`${path}-wal`)],
    ["state.db.lock was deleted or moved", (path) => rmSync(`${path}.lock`)],
  ])("takes no more writes once %s", async ([cause, act], test) => {
    const { store, path, other } = await opened(test);
    act(path, other);
    await expect(store.put(INTENT, undefined)).rejects.toThrow(`was lost while in use: ${cause}.`);
    expect(store.lost?.aborted).toBe(true);
    await store.close();
  });

  it("that was moved holds all its records once it is closed", async (test) => {
    const { store, path, other } = await opened(test);
    renameSync(path, other);
    await store.close();
    const reader = readSqliteStore(other);
    expect(await reader.list().finally(() => reader.close())).toHaveLength(1);
  });

  it("is not reported as overwritten by its own checkpoints, or by a reader", async (test) => {
    const { store, path } = await opened(test);
    for (let revision = 1; revision <= 4; revision++) {
      await store.put(record(revision, undefined, `${revision}`.repeat(2_000_000)), String(revision));
      await readSqliteStore(path).close();
    }
    expect(store.lost?.aborted).toBe(false);
    await store.close();
  });
});

describe("a DynamoDB state", () => {
  type Bed = Awaited<ReturnType<typeof withStateTable>>;

  it.for<[string, (bed: Bed) => Promise<unknown>]>([
    ['its "meta" item was deleted', ({ drop }) => drop("meta")],
    ['its "lease" item was deleted', ({ drop }) => drop("lease")],
    ["it was replaced by another", ({ set }) => set("meta", "instanceId", { S: "other" })],
    [
      "its table was deleted",
      async ({ client }) => {
        await client.deleteTable({ TableName: "states" });
        await eventually(async () => expect((await client.listTables({})).TableNames).toEqual([]));
      },
    ],
  ])("records no further write to AWS once %s", async ([cause, act], test) => {
    const bed = await withStateTable(test);
    const store = await bed.open();
    await act(bed);
    await expect(store.put(INTENT, undefined)).rejects.toThrow(`was lost while in use: ${cause}.`);
    expect(bed.calls.filter(({ key }) => key.startsWith("record#"))).toEqual([]);
    await store.close();
  });

  it("does not read an empty or stalled reply as a missing table, record or lease", async (test) => {
    const { open, network, location } = await withStateTable(test);
    const store = await open();
    test.onTestFinished(() => store.close());
    await store.put(record(1), undefined);
    const struck = new Set<string>();
    network.dispositionOf = ({ action, key }) =>
      struck.has(action + key) ? undefined : struck.add(action + key) && "empty";
    const reader = await readDynamoStore(location, { callTimeout: 1000 });
    expect(await reader.list()).toHaveLength(1);
    await expect(open()).rejects.toThrow("Another evenkeel");
    const dispositions: Disposition[] = ["stall"];
    network.dispositionOf = ({ action }) => (action === "Query" ? dispositions.pop() : undefined);
    expect(await reader.list().finally(() => reader.close())).toHaveLength(1);
    expect(dispositions).toEqual([]);
  });

  it("does not treat a proxy's empty 200 as a write that was stored", async (test) => {
    const { open, network } = await withStateTable(test);
    const store = await open();
    test.onTestFinished(() => store.close());
    const dispositions: Disposition[] = ["empty"];
    network.dispositionOf = () => dispositions.pop();
    await store.put(record(1), undefined);
    expect(await store.list()).toHaveLength(1);
  });

  it("names the status and the endpoint of a proxy's page", async (test) => {
    const { read, network, location } = await withStateTable(test);
    network.dispositionOf = () => "forbidden page";
    await expect(read()).rejects.toThrow(`${location.endpoint} answered HTTP 403 with an HTML page. Check any proxy`);
  });
});
