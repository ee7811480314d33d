import { describe, expect, it, type TestContext } from "vitest";
import { MINUTE } from "../../src/model/clock.ts";
import { capacity, manifest, ON_DEMAND, policy, table, target } from "../support/manifests.ts";
import { REGION } from "../support/rig.ts";
import { composed, compositeOf } from "./composed.ts";
import { OperatorRig } from "./operator-rig.ts";

const SERVED = [
  "dynamodb.aws.upbound.io",
  "appautoscaling.aws.upbound.io",
  "dynamodb.aws.crossplane.io",
  "database.aws.crossplane.io",
];
const [SHOP, BLOG] = [compositeOf("shop-x7k2p"), compositeOf("blog-9qd4w")];
const SIBLING = { matchControllerRef: true };
const EXTERNAL_NAME = "crossplane.io/external-name";
const STREAMED = { ...ON_DEMAND, streamEnabled: true, streamViewType: "NEW_AND_OLD_IMAGES" };

function scaledTable(composite) {
  const resourceId = `table/${composite.name}-table`;
  const tracking = policy("Read");
  const { resourceIdRef, scalableDimensionRef, serviceNamespaceRef, ...fields } = tracking.spec.forProvider;
  const selectors = {
    resourceIdSelector: SIBLING,
    scalableDimensionSelector: SIBLING,
    serviceNamespaceSelector: SIBLING,
  };
  return [
    composed(composite, "table", table(capacity(1))),
    composed(composite, "reads", target("Read", undefined, { resourceId })),
    composed(composite, "track", { ...tracking, spec: { forProvider: { ...fields, ...selectors } } }),
  ];
}

function replicaOf(composite) {
  const forProvider = {
    region: "us-east-1",
    globalTableArnSelector: { ...SIBLING, policy: { resolution: "Required" } },
  };
  return composed(
    composite,
    "rplca",
    manifest("dynamodb.aws.upbound.io/v1beta1", "TableReplica", forProvider, { name: "replica" }),
  );
}

async function running(test: TestContext, ...objects) {
  const rig = new OperatorRig({ serve: SERVED });
  test.onTestFinished(() => rig.stop());
  rig.start();
  rig.apply(...objects);
  await rig.wait(20 * MINUTE);
  return rig;
}

const scaledIn = (rig: OperatorRig) =>
  Object.fromEntries(rig.sandbox.scalingPolicies().map(({ policy }) => [policy.PolicyName, policy.ResourceId]));
const readyOf = (found) => found.status.conditions.find(({ type }) => type === "Ready").status;

describe("the operator, with objects that Crossplane composes,", () => {
  it("keeps matchControllerRef within each composite", async (test) => {
    const objects = [...scaledTable(SHOP), ...scaledTable(BLOG)];
    const rig = await running(test, ...objects);

    expect(objects.map((one) => rig.stateOf(one))).toEqual(Array(6).fill("settled"));
    expect(scaledIn(rig)).toEqual({
      "shop-x7k2p-track": "table/shop-x7k2p-table",
      "blog-9qd4w-track": "table/blog-9qd4w-table",
    });
  });

  it("writes nothing when the resources mode patches each object again", async (test) => {
    const objects = scaledTable(SHOP);
    const rig = await running(test, ...objects);
    const [before, writes] = [objects.map((one) => rig.get(one)), rig.writes()];
    expect(before[0].metadata.annotations[EXTERNAL_NAME]).toBe("shop-x7k2p-table");

    for (const one of objects) rig.patch(one, one);
    await rig.wait(20 * MINUTE);
    expect([objects.map((one) => rig.get(one)), rig.writes()]).toEqual([before, writes]);
  });

  it("waits for a sibling that is rendered later, and does not take another composite's", async (test) => {
    const [early, late] = [composed(BLOG, "table", table(STREAMED)), composed(SHOP, "table", table(STREAMED))];
    const rig = await running(test, early, replicaOf(SHOP));
    expect([rig.writes(), readyOf(rig.get(replicaOf(SHOP)))]).toEqual([["CreateTable"], "Unknown"]);

    rig.apply(late);
    await rig.wait(30 * MINUTE);
    expect(rig.stateOf(replicaOf(SHOP))).toBe("settled");
    expect(rig.tableNames()).toEqual(["blog-9qd4w-table", "shop-x7k2p-table", "shop-x7k2p-table"]);
  });

  it("waits for a required field that a patch fills in later", async (test) => {
    const [own, reads] = scaledTable(SHOP);
    const { resourceId, ...forProvider } = reads.spec.forProvider;
    const rig = await running(test, own, { ...reads, spec: { forProvider } });
    expect([rig.writes(), rig.stateOf(reads)]).toEqual([["CreateTable"], expect.stringContaining("resourceId")]);
    expect(readyOf(rig.get(reads))).not.toBe("True");

    rig.patch(reads, { spec: { forProvider: { resourceId: `table/${rig.get(own).status.atProvider.id}` } } });
    await rig.wait();
    expect([rig.writes(), rig.stateOf(reads)]).toEqual([["CreateTable", "RegisterScalableTarget"], "settled"]);
  });

  it("deletes one composite's resources, in whatever order their objects are collected", async (test) => {
    const rig = await running(test, ...scaledTable(SHOP), ...scaledTable(BLOG));
    for (const one of scaledTable(SHOP)) {
      rig.remove(one);
      await rig.wait();
    }
    await rig.wait(20 * MINUTE);

    expect(scaledTable(SHOP).map((one) => rig.stateOf(one))).toEqual(Array(3).fill("gone"));
    expect([rig.tableNames(), scaledIn(rig)]).toEqual([
      ["blog-9qd4w-table"],
      { "blog-9qd4w-track": "table/blog-9qd4w-table" },
    ]);
  });

  it("keeps what a selector chose when composites are deleted with --cascade=orphan", async (test) => {
    const objects = [...scaledTable(SHOP), ...scaledTable(BLOG)];
    const rig = await running(test, ...objects);
    const writes = rig.writes();
    // The garbage collector takes the references off one object at a time.
    for (const one of objects.toReversed()) {
      rig.patch(one, { metadata: { ownerReferences: null } });
      await rig.wait();
    }
    expect([rig.writes(), objects.map((one) => rig.stateOf(one))]).toEqual([writes, Array(6).fill("settled")]);
  });

  it("publishes the community provider's names for outputs, on its tables alone", async (test) => {
    const keys = {
      region: REGION,
      attributeDefinitions: [{ attributeName: "id", attributeType: "S" }],
      keySchema: [{ attributeName: "id", keyType: "HASH" }],
      provisionedThroughput: { readCapacityUnits: 1, writeCapacityUnits: 1 },
    };
    const streamed = { ...keys, streamSpecification: { streamEnabled: true, streamViewType: "KEYS_ONLY" } };
    const objects = [
      composed(SHOP, "newer", manifest("dynamodb.aws.crossplane.io/v1alpha1", "Table", streamed, { name: "a" })),
      composed(SHOP, "older", manifest("database.aws.crossplane.io/v1alpha1", "DynamoTable", keys, { name: "b" })),
      composed(SHOP, "upjet", table()),
    ];
    const rig = await running(test, ...objects);
    const [newer, older, upjet] = objects.map((one) => rig.get(one).status.atProvider);
    const [live, oldLive] = objects.map(({ metadata }) => rig.sandbox.table(REGION, metadata.name)?.description);

    expect(newer).toMatchObject({
      arn: live.TableArn,
      tableARN: live.TableArn,
      tableName: live.TableName,
      tableStatus: "ACTIVE",
      latestStreamARN: live.LatestStreamArn,
      latestStreamLabel: live.LatestStreamLabel,
    });
    expect(older).toMatchObject({ tableArn: oldLive.TableArn, tableName: oldLive.TableName });
    expect(upjet).not.toHaveProperty("tableName");

    const before = rig.kube.requests.length;
    await rig.wait(30 * MINUTE);
    expect(rig.kube.requests.slice(before).filter((request) => request.endsWith("/status"))).toEqual([]);
  });
});
