import {
  copyFileSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import Database from "libsql";
import { beforeEach, describe, expect, it, onTestFinished } from "vitest";
import { openSqliteStore, readSqliteStore } from "../../src/stores/sqlite.ts";
import { eventually, table, withStalledSandbox } from "../support/cli.ts";
import { ADDRESS, record } from "./records.ts";

let folder: string;
let path: string;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "evenkeel-store-"));
  path = join(folder, "state.db");
  return () => rmSync(folder, { recursive: true, force: true });
});

const open = (at = path, stack?: string) => openSqliteStore(at, { newStackId: "first", stack });

async function stored(at = path) {
  const reader = readSqliteStore(at);
  return (await reader.list().finally(() => reader.close())).map((entry) => entry.record);
}

async function makeState() {
  const store = open();
  await store.put(record(1), undefined);
  await store.close();
}

function execute(sql: string) {
  const database = new Database(path);
  database.exec(sql);
  database.close();
}

describe("writes", () => {
  it("are all in the one file once it is closed, with the stack's id", async () => {
    await makeState();
    const copy = join(folder, "copy.db");
    copyFileSync(path, copy);
    const store = openSqliteStore(copy, { newStackId: "second" });
    expect([store.stackId, await stored(copy)]).toEqual(["first", [record(1)]]);
    await store.close();
  });
});

describe("the files", () => {
  it("are private to their user, whatever the umask", async () => {
    const state = join(folder, "new", "state.db");
    const umask = process.umask(0);
    onTestFinished(() => void process.umask(umask));
    const store = open(state);
    await store.put(record(1), undefined);
    const names = [".", ...readdirSync(dirname(state))];
    const shared = names.filter((name) => statSync(join(dirname(state), name)).mode & 0o077);
    await store.close();
    expect(names).toEqual(expect.arrayContaining(["state.db", "state.db-wal"]));
    expect(shared).toEqual([]);
  });

  it("are not made by a reader", async () => {
    expect([await stored(), existsSync(path)]).toEqual([[], false]);
  });
});

describe("a file that is not ours to use", () => {
  const cases: [string, () => unknown, RegExp][] = [
    [
      "a newer format",
      () => makeState().then(() => execute("PRAGMA user_version = 999; PRAGMA wal_checkpoint(TRUNCATE)")),
      /format 999.*Upgrade/,
    ],
    ["another program's database", () => execute("CREATE TABLE notes (text TEXT)"), /not an evenkeel state/],
    [
      "a text file",
      () => writeFileSync(path, '{ "version": 4, "resources": [] }\n'.repeat(50)),
      /not a database.*--state/,
    ],
    ["a truncated state", () => makeState().then(() => truncateSync(path, 5000)), /Restore it from a backup/],
  ];

  it.each(cases)("is refused and left as it was: %s", async (_name, make, message) => {
    await make();
    // A copy, because this process may still have pages of the original in memory.
    const copy = join(folder, "copy.db");
    copyFileSync(path, copy);
    await expect(stored(copy)).rejects.toThrow(message);
    expect(() => open(copy)).toThrow(message);
    // The same again, and not "another evenkeel": the refusal gave the lock back.
    expect(() => open(copy)).toThrow(message);
    expect(readFileSync(copy).equals(readFileSync(path))).toBe(true);
  });

  it.each(["{", "[]", '{"address":"other"}'])("includes one whose record is %s", async (text) => {
    await makeState();
    execute(`UPDATE resources SET record = '${text}'`);
    await expect(stored()).rejects.toThrow(/state\.db.*Restore it from a backup/);
  });

  it("includes another stack's state", async () => {
    await makeState();
    expect(() => open(path, "other")).toThrow(/stack "first", not "other"/);
  });
});

describe("the lock", () => {
  it("keeps out a second writer, by any path, until the first closes", async () => {
    const store = open();
    const link = join(folder, "link.db");
    symlinkSync(path, link);
    expect(() => open()).toThrow(/Another evenkeel/);
    expect(() => open(link)).toThrow(/Another evenkeel/);
    await store.close();
    await open(link).close();
  });

  it("lets a reader see each write as it is made", async () => {
    const store = open();
    const reader = readSqliteStore(path);
    const revision = await store.put(record(1), undefined);
    expect(await reader.list()).toEqual([{ record: record(1), revision }]);
    await store.put(record(2), revision);
    expect(await reader.list()).toMatchObject([{ record: record(2) }]);
    await Promise.all([reader.close(), store.close()]);
  });

  it("dies with a killed process, whose writes last", async (test) => {
    const { cli } = await withStalledSandbox(test);
    cli.declare(table("orders"));
    const running = cli.start(["apply", "-f", "tables.yaml", "--yes", "--state", path]);
    await eventually(() => expect(running.output.stderr).toContain("waiting for"));
    expect(() => open()).toThrow(`process ${running.child.pid}`);

    running.child.kill("SIGKILL");
    await running.ended;
    const store = open();
    expect(await store.list()).toMatchObject([{ record: { address: ADDRESS, history: [{ call: "CreateTable" }] } }]);
    await store.close();
  });
});

describe("a record that is rewritten", () => {
  it("leaves none of its old values in the file, since one may have moved into a Secret", async () => {
    const store = open();
    const revision = await store.put({ ...record(1), specDigest: "hunter2-".repeat(2000) }, undefined);
    await store.put(record(2), revision);
    await store.close();
    expect(readFileSync(path).includes("hunter2")).toBe(false);
  });
});
