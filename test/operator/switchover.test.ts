import { describe, expect, it, onTestFinished } from "vitest";
import { DAY, MINUTE } from "../../src/model/clock.ts";
import { copy, FROM_LATEST, pointedAt, service } from "../support/restores.ts";
import { REGION } from "../support/rig.ts";
import { type Manifest, OperatorRig } from "./operator-rig.ts";
import { TransferRig } from "./transfer-rig.ts";

const CONNECTION = { apiVersion: "v1", kind: "Secret", metadata: { name: "orders-conn" } };
/** A poll would hide a dependent that was not woken. */
const NO_POLLS = { poll: DAY };
const WRITES_SECRET = { spec: { writeConnectionSecretToRef: { name: "orders-conn" } } };
const objectsOf = (fields: object = {}, extras: object = {}) =>
  service(fields, { ...WRITES_SECRET, ...extras }) as Manifest[];
const tableNameIn = (rig: OperatorRig) => Buffer.from(rig.get(CONNECTION).data.tableName, "base64").toString();

async function operating(...more: Manifest[]) {
  const rig = new OperatorRig({ sandbox: { quirks: { restoreDuration: 4 * MINUTE } } });
  onTestFinished(() => rig.stop());
  rig.start(NO_POLLS);
  rig.apply(...objectsOf(), ...more);
  await rig.wait(15 * MINUTE);
  return rig;
}

function expectSwitched(rig: OperatorRig) {
  expect(objectsOf().map((object) => rig.stateOf(object))).toEqual(Array(5).fill("settled"));
  expect(rig.tableNames()).toEqual(["copy", "copy", "orders", "orders"]);
  expect(rig.sandbox.scalingPolicies()).toHaveLength(4);
  expect(rig.sandbox.cloudResources().map(({ properties }) => properties.EventSourceArn)).toEqual([
    rig.sandbox.table(REGION, "copy")?.description.LatestStreamArn,
  ]);
  expect(tableNameIn(rig)).toBe("copy");
}

describe("pointing a Table at its restored copy", () => {
  it("takes one edit, and changes the connection Secret only once the copy can be used", async () => {
    const rig = await operating();
    rig.apply(...objectsOf(FROM_LATEST, pointedAt("copy")));
    await rig.wait();
    expect(rig.sandbox.table(REGION, "copy")?.description.TableStatus).toBe("CREATING");
    expect(tableNameIn(rig)).toBe("orders");
    await rig.stop();
    rig.start(NO_POLLS);
    await rig.wait(15 * MINUTE);
    expectSwitched(rig);
  });

  it("takes the dependents along at once when a first edit was incomplete", async () => {
    const rig = await operating();
    rig.apply(...objectsOf({}, pointedAt("copy")));
    await rig.wait();
    rig.apply(...objectsOf({ ...FROM_LATEST, restoreSourceName: "odrers" }, pointedAt("copy")));
    await rig.wait();
    rig.apply(...objectsOf(FROM_LATEST, pointedAt("copy")));
    await rig.wait();
    expect(objectsOf().map((object) => rig.stateOf(object))).not.toContainEqual(expect.stringContaining("consent"));
    await rig.wait(15 * MINUTE);
    expectSwitched(rig);
  });

  it("needs no deletion of the second object that restored it, which can then go without the copy", async () => {
    const second = { ...copy({ billingMode: undefined }), apiVersion: "dynamodb.evenkeel.dev/v1beta1" } as Manifest;
    const rig = await operating(second);
    expect(rig.stateOf(second)).toBe("settled");
    rig.apply(...objectsOf({}, pointedAt("copy")));
    await rig.wait(10 * MINUTE);
    expectSwitched(rig);
    expect(rig.stateOf(second)).toContain("both declare table copy");

    await rig.stop();
    rig.start();
    await rig.wait();
    rig.remove(second);
    await rig.wait();
    expect(rig.stateOf(second)).toBe("gone");
    expectSwitched(rig);
  });
});

describe("a Table that has switched over, and has then moved", () => {
  it("takes back the table that it left on the other side, with its replica and scaling", async (test) => {
    const rig = new TransferRig(test);
    const at = (name: string, fields = {}) => service(fields, pointedAt(name)) as Manifest[];
    const streams = () => rig.operator.sandbox.cloudResources().map(({ properties }) => properties.EventSourceArn);
    await rig.cli.settle(service());
    await rig.operator.wait(15 * MINUTE);
    await rig.cli.settle(at("copy", FROM_LATEST));
    rig.operator.start();
    await rig.import();
    await rig.apply(...at("copy"));
    rig.newWrites();

    await rig.apply(...at("orders"));
    await rig.operator.wait(15 * MINUTE);
    expect(at("orders").map((object) => rig.operator.stateOf(object))).toEqual(Array(5).fill("settled"));
    expect(streams()).toEqual([expect.stringContaining("table/orders/")]);
    expect(rig.newWrites()).toEqual(["CreateResource", "DeleteResource"]);

    await rig.moveBack();
    await rig.cli.settle(at("copy"));
    expect(streams()).toEqual([expect.stringContaining("table/copy/")]);
    expect(rig.newWrites()).toEqual(["CreateResource", "DeleteResource"]);
  });
});
