import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openSqliteStore, readSqliteStore } from "../../src/stores/sqlite.ts";
import { MemoryStore } from "../../src/testing/memory-store.ts";
import { storeContract } from "./contract.ts";
import { withStateTable } from "./dynalite.ts";

storeContract(
  "the tests' store in memory",
  () => {
    const store = new MemoryStore("first");
    return { open: () => store, read: () => store };
  },
  { exclusive: false, checked: false },
);

storeContract("the SQLite store", ({ onTestFinished }) => {
  const folder = mkdtempSync(join(tmpdir(), "evenkeel-store-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const path = join(folder, "state.db");
  return { open: (newStackId) => openSqliteStore(path, { newStackId }), read: () => readSqliteStore(path) };
});

storeContract("the DynamoDB store", async (test) => {
  const { open, read } = await withStateTable(test);
  return { open: (newStackId) => open({ newStackId }), read };
});
