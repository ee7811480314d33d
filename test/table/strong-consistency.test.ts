import { describe, expect, it } from "vitest";
import { tablesSource } from "../../src/kinds/dynamodb/import/tables.ts";
import { existing, expectCleanAdoption, importFrom } from "../import/support.ts";
import { autoscaling, capacity, ON_DEMAND, replica, table } from "../support/manifests.ts";
import { FROM_LATEST, running } from "../support/restores.ts";
import { illegal, load, Rig } from "../support/rig.ts";

const [LONDON, PARIS, FRANKFURT] = ["eu-west-2", "eu-west-3", "eu-central-1"];
const strong = (regionName: string, fields: object = {}) => ({ regionName, consistencyMode: "STRONG", ...fields });
const PAIR = { ...ON_DEMAND, replica: [strong(LONDON, { pointInTimeRecovery: true }), strong(PARIS)] };
const WITNESSED = { ...ON_DEMAND, replica: [strong(LONDON)], globalTableWitness: { regionName: PARIS } };

describe("a strongly consistent table", () => {
  it("gets both replicas in one call, and loses both in one call with consent", async () => {
    const rig = new Rig();
    const made = await rig.settle([table(PAIR)]);
    expect([made.writes, illegal(made.refused)]).toEqual([
      ["CreateTable", "UpdateTable", "UpdateContinuousBackups"],
      [],
    ]);
    expect(rig.table("orders", PARIS).description.MultiRegionConsistency).toBe("STRONG");
    expect(rig.record()?.status.notes).toBeUndefined();

    expect((await rig.apply([table()])).problems).toContain("loses the table in eu-west-2 and eu-west-3");
    const dissolved = await rig.settle([table()], { allowDestroy: "*" });
    expect([dissolved.writes, dissolved.refused, rig.sandbox.tables().length]).toEqual([["UpdateTable"], [], 1]);
  });

  it("waits for the scaling of a provisioned table's writes", async () => {
    const run = await new Rig().settle([table({ ...capacity(1), replica: PAIR.replica }), ...autoscaling("Write")]);
    expect(illegal(run.refused)).toEqual([]);
  });

  it.each<[string, object, object[], RegExp]>([
    ["another replica", PAIR, [table({ ...PAIR, replica: [strong(LONDON), strong(FRANKFURT)] })], /one at a time/],
    ["a witness for a replica", PAIR, [table(WITNESSED)], /one at a time/],
    [
      "another witness",
      WITNESSED,
      [table({ ...WITNESSED, globalTableWitness: { regionName: FRANKFURT } })],
      /one at a time/,
    ],
    ["a TableReplica", WITNESSED, [table(WITNESSED), replica(FRANKFURT)], /one at a time/],
    [
      "STRONG in place of EVENTUAL",
      { ...ON_DEMAND, replica: [{ regionName: LONDON }] },
      [table(PAIR)],
      /cannot become STRONG/,
    ],
  ])("sends no change of its members for %s", async (_name, before, after, message) => {
    const rig = await running([table({ ...before })]);
    const run = await rig.apply(after, { allowDestroy: "*" });
    expect(run.problems).toMatch(message);
    expect(run.calls.filter(({ action }) => action === "UpdateTable")).toEqual([]);
  });

  it.each<[object, RegExp]>([
    [{ replica: [strong(LONDON), { regionName: PARIS }] }, /replica\[1\].consistencyMode: must be STRONG/],
    [{ globalTableWitness: { regionName: FRANKFURT } }, /exactly three regions/],
    [{ ...WITNESSED, globalTableWitness: { regionName: LONDON } }, /needs a third region/],
    [{ ttl: { enabled: true, attributeName: "expires" } }, /ttl.enabled: cannot be true/],
    [FROM_LATEST, /needs an empty table/],
  ])("is refused with %j", (fields, message) => {
    expect(() => load([table({ ...PAIR, ...fields })])).toThrow(message);
  });

  it("is imported with its members", async () => {
    const rig = await existing(new Rig(), [table(WITNESSED)]);
    const imported = await importFrom(rig, tablesSource, { dialect: "crossplane" });
    expect(imported.objects).toMatchObject([{ spec: { forProvider: WITNESSED } }]);
    await expectCleanAdoption(rig, imported);
  });
});
