import { describe, expect, it } from "vitest";
import { allowingAllBut } from "../support/least-privilege.ts";
import { ON_DEMAND, table } from "../support/manifests.ts";
import { listingOf } from "../support/object-names.ts";
import { load, REGION, Rig } from "../support/rig.ts";

class ListingRig extends Rig {
  readonly kinds = this.process({}).runtime.kinds;
}

describe("listing the object names of tables", () => {
  it("gives every page of one region, with only the action that it declares", async () => {
    const rig = new ListingRig();
    const names = Array.from({ length: 101 }, (_, at) => `orders-${100 + at}`);
    const elsewhere = table({ ...ON_DEMAND, region: "us-west-2" }, { name: "elsewhere" });
    await rig.settle([...names.map((name) => table(ON_DEMAND, { name })), elsewhere]);
    const { actions, list } = await listingOf(rig.kinds, "dynamodb.Table", REGION);
    rig.sandbox.setPolicies([
      { Version: "2012-10-17", Statement: [{ Effect: "Allow", Action: actions, Resource: "*" }] },
    ]);

    expect(await list()).toEqual(names);
    expect(rig.sandbox.calls.filter(({ action }) => action === "ListTables")).toHaveLength(2);
  });

  it("fails when it is denied, and no other run needs that permission", async () => {
    const rig = new ListingRig({ policies: allowingAllBut("dynamodb:ListTables") });
    await rig.settle([table()]);
    const { list } = await listingOf(rig.kinds, "dynamodb.Table", REGION);

    await expect(list()).rejects.toThrow("dynamodb:ListTables");
    expect(rig.kinds.require("dynamodb.Table").permissionsOf?.(load([table()])[0]?.spec).read).not.toContain(
      "dynamodb:ListTables",
    );
  });
});
