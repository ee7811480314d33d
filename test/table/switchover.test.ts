import { describe, expect, it } from "vitest";
import { HOUR, MINUTE } from "../../src/model/clock.ts";
import { everythingIn } from "../../src/testing/inventory.ts";
import { manifest, OWNER, policy, table, target } from "../support/manifests.ts";
import { copy, FROM_LATEST, FROM_S3, outputOf, pointedAt, RECOVERABLE, running, service } from "../support/restores.ts";
import { illegal, REGION, Rig } from "../support/rig.ts";

const ANY_LOSS = { allowDestroy: "*", prune: true };
/** Each wait then takes a poll or two. */
const QUICK = { speed: 100 };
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
    const rig = await running(service(), new Rig({ ...QUICK, quirks: { restoreDuration: QUICK.speed * 20 * MINUTE } }));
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
    const rig = await running(service(), new Rig(QUICK));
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
    const start = await running(service(), new Rig(QUICK));
    const [before, old] = [everythingIn(start.sandbox), start.table()];
    for (let fatal = 1, killed = true; killed; fatal++) {
      const rig = new Rig(QUICK, start);
      const writes = new Set<unknown>();
      ({ killed } = await rig.apply(SWITCHED, { killAfter: (call) => call.write && writes.add(call).size === fatal }));
      await rig.settle(SWITCHED);
      expect(rig.table(), `killed after write ${fatal}`).toEqual(old);
      expectBoth(rig, before);
      expect(mappingsIn(rig)).toEqual([rig.table("copy").description.LatestStreamArn]);
    }
  });

  it("does not say that it keeps a table which has been deleted", async () => {
    const rig = await running();
    await rig.outsider((dynamodb) => dynamodb.deleteTable({ TableName: "orders" }));
    const [plan] = await rig.plan([table({ ...RECOVERABLE, ...FROM_S3 }, pointedAt("copy"))]);
    expect([plan?.action, plan?.notes]).toEqual(["create", []]);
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

describe("a Table that is given a new name and no source", () => {
  it.each([{}, { deletionProtectionEnabled: true }])("says how to keep its items: %j", async (fields) => {
    const rig = await running([table({ ...RECOVERABLE, ...fields })]);
    const [plan] = await rig.plan([table({ ...RECOVERABLE, ...fields }, pointedAt("copy"))]);
    expect(JSON.stringify([plan?.notes, plan?.problems])).toMatch(/copy does not exist.*restoreSourceName: orders/);
  });
});

describe("an event source mapping", () => {
  const STREAMING = { ...RECOVERABLE, streamEnabled: true, streamViewType: "NEW_IMAGE" };
  const [before, after] = [table(STREAMING), table({ ...STREAMING, ...FROM_LATEST }, pointedAt("copy"))];
  const [STREAM, NAME] = [outputOf("streamArn"), outputOf("id")];
  const QUEUE = `arn:aws:sqs:${REGION}:123456789012:jobs`;
  const mapping = (EventSourceArn: string, more: object = {}) => {
    const desiredState = { FunctionName: "orders", EventSourceArn, Tags: [{ Key: "table", Value: NAME }], ...more };
    const fields = { region: REGION, typeName: "AWS::Lambda::EventSourceMapping", desiredState };
    return manifest("cloudcontrol.evenkeel.dev/v1beta1", "Resource", fields, { name: "consumer" });
  };

  it.each([
    ["from a queue to another", mapping(QUEUE), mapping(`${QUEUE}-2`)],
    ["from a queue to the copy's stream", mapping(QUEUE), mapping(STREAM)],
    ["from the old stream to a queue", mapping(STREAM), mapping(QUEUE)],
    ["to the copy's stream and another position", mapping(STREAM), mapping(STREAM, { StartingPosition: "LATEST" })],
  ])("needs consent to move %s in a switchover", async (_, old, changed) => {
    const rig = await running([before, old]);
    const sources = mappingsIn(rig);
    expect((await rig.apply([after, changed])).problems).toContain("consent is needed");
    expect(mappingsIn(rig)).toEqual(sources);
  });

  it("shows the loss of one whose replacement was agreed to", async () => {
    const rig = await running([before, mapping(QUEUE)]);
    const changed = [before, mapping(`${QUEUE}-2`)];
    await rig.apply(changed, { ...ANY_LOSS, killAfter: ({ action }) => action === "CreateResource" });
    expect((await rig.plan(changed)).filter(({ destructive }) => destructive)).toHaveLength(1);
  });

  it("stays on the old stream until its role may read the new one", async () => {
    const rig = await running([before, mapping(STREAM)]);
    const message = "Invalid request provided: Cannot access stream. Please ensure the role can perform the GetRecords";
    for (let refusals = 0; refusals < 3; refusals++)
      rig.sandbox.failNextRequest({ operation: "CREATE", errorCode: "InvalidRequest", message });
    const { writes } = await rig.settle([after, mapping(STREAM)]);
    expect(writes.filter((call) => /(Create|Delete)Resource/.test(call))).toEqual([
      ...Array(4).fill("CreateResource"),
      "DeleteResource",
    ]);
    expect(mappingsIn(rig)).toEqual([rig.table("copy").description.LatestStreamArn]);
  });
});

describe("a Table that is pointed at a copy that exists", () => {
  const pointed = table(RECOVERABLE, pointedAt("copy"));

  it("needs adoption for one that was restored by hand", async () => {
    const rig = await running(service(), new Rig(QUICK));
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

  it("does not replace one whose keys differ, whatever the consent", async () => {
    const rig = await running();
    await restoreByHand(rig);
    const rekeyed = table({ ...RECOVERABLE, hashKey: "k", attribute: [{ name: "k", type: "S" }] }, pointedAt("copy"));
    const run = await rig.apply([rekeyed], { ...ANY_LOSS, adopt: "*" });
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("hashKey")]);
    expect((await rig.settle([table(RECOVERABLE)], ANY_LOSS)).writes).toEqual([]);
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
