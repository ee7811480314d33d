import { describe, expect, it } from "vitest";
import { forPrompt } from "../../src/engine/review/prompt.ts";
import { capacity, table } from "../support/manifests.ts";
import { Rig } from "../support/rig.ts";
import { save } from "./saved.ts";

const orders = (fields: object = {}) => [table({ ...capacity(5, 5), ...fields })];
const RECOVERABLE = orders({ pointInTimeRecovery: { enabled: true } });

async function killedWhileCreating() {
  const rig = new Rig();
  await rig.apply(RECOVERABLE, { killAfter: ({ action }) => action === "CreateTable" });
  return rig;
}

describe("a resource that was busy during the plan", () => {
  it("is finished after the prompt", async () => {
    const rig = await killedWhileCreating();
    const { reviewed, resources } = await rig.planForReview(RECOVERABLE);
    const run = await rig.apply(RECOVERABLE, { reviewed: forPrompt(reviewed, resources) });
    expect([run.problems, run.writes]).toEqual(["", ["UpdateContinuousBackups"]]);
  });

  it("gets no step that a saved plan did not show", async () => {
    const run = await (await save(await killedWhileCreating(), RECOVERABLE)).apply();
    expect([run.problems, run.writes]).toEqual([expect.stringContaining("did not show pointInTimeRecovery"), []]);
  });

  it("is created as a saved plan showed, once its deletion has ended", async () => {
    const [rig, replaced] = [new Rig(), orders({ hashKey: "key" })];
    await rig.settle(orders());
    await rig.apply(replaced, { allowDestroy: "*", killAfter: ({ action }) => action === "DeleteTable" });
    const run = await (await save(rig, replaced)).apply();
    expect([run.problems, run.writes]).toEqual(["", ["CreateTable"]]);
  });
});

it("stops after the prompt for a resource that was not busy, and needs another write", async () => {
  const rig = new Rig();
  await rig.settle(orders());
  const { reviewed, resources } = await rig.planForReview(RECOVERABLE);
  const ProvisionedThroughput = { ReadCapacityUnits: 50, WriteCapacityUnits: 5 };
  await rig.outsider((db) => db.updateTable({ TableName: "orders", ProvisionedThroughput }));
  const run = await rig.apply(RECOVERABLE, { reviewed: forPrompt(reviewed, resources) });
  expect([run.problems, run.writes]).toEqual([expect.stringContaining("did not show readCapacity"), []]);
});
