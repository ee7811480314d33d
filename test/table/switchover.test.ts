import { describe, expect, it } from "vitest";
import { HOUR } from "../../src/model/clock.ts";
import { everythingIn } from "../../src/testing/inventory.ts";
import { OWNER, policy, table, target } from "../support/manifests.ts";
import { copy, FROM_LATEST, pointedAt, RECOVERABLE, running, service } from "../support/restores.ts";
import { illegal, Rig } from "../support/rig.ts";

const ANY_LOSS = { allowDestroy: "*", prune: true };
const SWITCHED = service(FROM_LATEST, pointedAt("copy"));
const mappingsIn = (rig: Rig) =>
  rig.sandbox.cloudResources("AWS::Lambda::EventSourceMapping").map(({ properties }) => properties.EventSourceArn);
const restoreByHand = (rig: Rig) =>
  rig.outsider((dynamodb) =>
    dynamodb.restoreTableToPointInTime({
      SourceTableName: "orders",
      TargetTableName: "copy",
      UseLatestRestorableTime: true,
    }),
  );

/** The table, its replica, and the scaling of both, under each of the two names. */
function expectBoth(rig: Rig, before: readonly string[]) {
  const ofTables = (things: readonly string[]) => things.filter((thing) => !thing.startsWith("AWS::"));
  const copies = ofTables(before).map((thing) => thing.replace("table/orders", "table/copy"));
  expect(ofTables(everythingIn(rig.sandbox))).toEqual([...ofTables(before), ...copies].sort());
}

describe("a Table that is given a new name and a source", () => {
  it("keeps the old table whole, takes its dependents along, and can be pointed back", async () => {
    const rig = await running(service(), new Rig({ quirks: { restoreDuration: HOUR } }));
    const [before, old] = [everythingIn(rig.sandbox), rig.table()];
    const plans = await rig.plan(SWITCHED);
    expect(plans.map(({ action, destructive, problems }) => [action, destructive, problems])).toEqual(
      ["create", "create", "create", "create", "replace"].map((action) => [action, false, []]),
    );
    expect(plans[0]?.notes).toContain(
      "it switches to table copy. Nothing is deleted: table orders is kept as it is, and is no longer managed",
    );

    const run = await rig.settle(SWITCHED);
    expect(illegal(run.refused)).toEqual([]);
    expect(rig.table()).toEqual(old);
    expectBoth(rig, before);
    expect(mappingsIn(rig)).toEqual([rig.table("copy").description.LatestStreamArn]);
    expect((await rig.settle(SWITCHED, ANY_LOSS)).writes).toEqual([]);

    const back = await rig.settle(service());
    expect(back.writes).toEqual(["CreateResource", "DeleteResource"]);
    expect(mappingsIn(rig)).toEqual([old.description.LatestStreamArn]);
    expectBoth(rig, before);
  });

  it("deletes nothing of the old table with every consent, though it is pointed elsewhere in mid-restore", async () => {
    const rig = await running(service());
    const before = everythingIn(rig.sandbox);
    const mistaken = service(FROM_LATEST, pointedAt("mistake"));
    await rig.apply(mistaken, { ...ANY_LOSS, killAfter: ({ action }) => action.startsWith("Restore") });
    await rig.settle(SWITCHED, ANY_LOSS);
    await rig.destroy();
    rig.clock.advance(HOUR);
    const left = everythingIn(rig.sandbox).filter((thing) => !thing.includes("mistake"));
    expect(left).toEqual(before.filter((thing) => !thing.startsWith("AWS::")));
  });

  it("makes one copy and leaves the old table as it was, though it is killed after any write", async () => {
    const start = await running(service(), new Rig({ quirks: { restoreDuration: 0 } }));
    const [before, old] = [everythingIn(start.sandbox), start.table()];
    for (let fatal = 1, killed = true; killed; fatal++) {
      const rig = start.fork();
      const writes = new Set<unknown>();
      ({ killed } = await rig.apply(SWITCHED, { killAfter: (call) => call.write && writes.add(call).size === fatal }));
      await rig.settle(SWITCHED);
      expect(rig.table(), `killed after write ${fatal}`).toEqual(old);
      expectBoth(rig, before);
      expect(mappingsIn(rig)).toEqual([rig.table("copy").description.LatestStreamArn]);
    }
  });

  it("stays with the old table if AWS refuses the restore", async () => {
    const rig = await running();
    const error = { code: "AccessDeniedException", message: "not allowed", status: 400 };
    rig.sandbox.addFault({ match: { action: "RestoreTableToPointInTime" }, effect: { error } });
    const refused = await rig.apply([table({ ...RECOVERABLE, ...FROM_LATEST }, pointedAt("copy"))], ANY_LOSS);
    expect([refused.writes, refused.problems]).toEqual([[], expect.stringContaining("not allowed")]);
    expect((await rig.destroy()).writes).toEqual(["DeleteTable"]);
  });

  it("names the scaling that spells out the old name, and leaves it on the old table", async () => {
    const provisioned = { ...RECOVERABLE, billingMode: "PROVISIONED", readCapacity: 1, writeCapacity: 1 };
    const scaling = [target("Read"), policy("Read")];
    const rig = await running([table(provisioned), ...scaling]);
    await rig.settle([table({ ...provisioned, ...FROM_LATEST }, pointedAt("copy")), ...scaling], ANY_LOSS);
    expect(rig.record()?.status.notes?.[0]).toContain("appautoscaling.Target/orders-read still names table orders");
    expect(rig.sandbox.scalableTargets().map(({ target }) => target.ResourceId)).toEqual(["table/orders"]);
  });
});

describe("a Table that is pointed at a copy that exists", () => {
  const pointed = table(RECOVERABLE, pointedAt("copy"));

  it("needs adoption for one that was restored by hand", async () => {
    const rig = await running(service());
    const before = everythingIn(rig.sandbox);
    await restoreByHand(rig);
    const stack = service({}, pointedAt("copy"));
    const refused = await rig.apply(stack, ANY_LOSS);
    expect([refused.writes, refused.problems]).toEqual([[], expect.stringContaining("--adopt dynamodb.Table/orders")]);
    await rig.settle(stack, { ...ANY_LOSS, adopt: "dynamodb.Table/orders" });
    expectBoth(rig, before);
    expect(rig.table("copy").tags).toHaveProperty([OWNER]);
    expect(mappingsIn(rig)).toEqual([rig.table("copy").description.LatestStreamArn]);
  });

  it("takes it from a second object that is pruned in the same run", async () => {
    const rig = await running([table(RECOVERABLE), copy()]);
    expect((await rig.plan([pointed], ANY_LOSS))[0]?.notes.join()).toContain("table orders is kept");
    expect((await rig.settle([pointed], ANY_LOSS)).writes).toEqual(["UpdateContinuousBackups"]);
    expect(rig.store.records()).toHaveLength(1);
    expect((await rig.settle([table(RECOVERABLE)], ANY_LOSS)).writes).toEqual([]);
    expect(rig.sandbox.tables()).toHaveLength(2);
  });

  it("does not take a table that another manifest declares and that is no copy of its own", async () => {
    const other = copy({}, {}, {});
    const rig = await running([table(RECOVERABLE), other]);
    const run = await rig.apply([pointed, other], { ...ANY_LOSS, adopt: "*" });
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("both declare table copy")]);
  });
});
