import { expect, it } from "vitest";
import { tableStatus } from "../../src/stores/dynamodb/table.ts";
import { Harness, TableName } from "../sandbox/harness.ts";

it("a state's table that is being deleted is not said to have the wrong keys", async () => {
  const { db } = await Harness.withTable();
  await db.deleteTable({ TableName });
  await expect(tableStatus(db, TableName)).rejects.toThrow("is being deleted, with every state in it");
});
