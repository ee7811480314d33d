import { describe, expect, it } from "vitest";
import { HOUR } from "../../src/model/clock.ts";
import { cloudIndex, cloudTable, units } from "../support/cloud-control.ts";
import { Rig } from "../support/rig.ts";

const ON_DEMAND = { BillingMode: "PAY_PER_REQUEST" };

describe("a property that leaves the manifest of a Cloud Control table", () => {
  it.each([
    ["on-demand billing", ON_DEMAND, {}],
    ["provisioned billing", { BillingMode: "PROVISIONED", ...units(5) }, units(5)],
    ["capacity", units(5), {}],
    [
      "an index's capacity",
      { ...units(5), GlobalSecondaryIndexes: [cloudIndex("email", units(5))] },
      { ...units(5), GlobalSecondaryIndexes: [cloudIndex("email")] },
    ],
  ])("is no longer managed, with no write: %s", async (_, before, after) => {
    const rig = new Rig();
    await rig.settle([cloudTable(before)]);
    const run = await rig.settle([cloudTable(after)]);
    expect([run.writes, run.refused]).toEqual([[], []]);
  });

  it("means provisioned billing, if it is BillingMode and capacity is declared", async () => {
    const rig = new Rig();
    await rig.settle([cloudTable(ON_DEMAND)]);
    await rig.settle([cloudTable(units(5))]);
    expect(rig.table().description.ProvisionedThroughput?.ReadCapacityUnits).toBe(5);
  });

  it("is undone by patches that AWS accepts, if it is any other setting", async () => {
    const rig = new Rig();
    const settings = {
      TimeToLiveSpecification: { Enabled: true, AttributeName: "expires" },
      StreamSpecification: { StreamViewType: "KEYS_ONLY" },
      OnDemandThroughput: { MaxReadRequestUnits: 100 },
      WarmThroughput: { ReadUnitsPerSecond: 13_000 },
      TableClass: "STANDARD_INFREQUENT_ACCESS",
    };
    await rig.settle([cloudTable({ ...ON_DEMAND, ...settings })]);
    rig.clock.advance(2 * HOUR);
    await rig.settle([cloudTable(ON_DEMAND)], { allowDestroy: "*" });
    expect(rig.sandbox.cloudRequests().filter(({ status }) => status !== "SUCCESS")).toEqual([]);
  });
});
