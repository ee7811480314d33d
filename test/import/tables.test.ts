import { ApplicationAutoScaling } from "@aws-sdk/client-application-auto-scaling";
import { load as parseYaml, YAML11_SCHEMA } from "js-yaml";
import { beforeAll, describe, expect, it } from "vitest";
import { tablesSource } from "../../src/kinds/dynamodb/import/tables.ts";
import { HOUR } from "../../src/model/clock.ts";
import { MemoryStore } from "../../src/testing/memory-store.ts";
import { manifest, table } from "../support/manifests.ts";
import { REGION, Rig } from "../support/rig.ts";
import { DENIED, DIALECTS, existing, expectCleanAdoption, importFrom } from "./support.ts";

const EAST = "us-east-1";
const KEY = `arn:aws:kms:${REGION}:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab`;
const ON_DEMAND = { billingMode: "PAY_PER_REQUEST" };
const units = (readCapacity: number, writeCapacity: number) => ({ readCapacity, writeCapacity });
const named = (name: string, fields: object = {}) => table({ ...ON_DEMAND, ...fields }, { name });

function scaling(name: string, resourceId: string, unit: "Read" | "Write") {
  const scalableDimension = `dynamodb:${resourceId.includes("/index/") ? "index" : "table"}:${unit}CapacityUnits`;
  const scaled = { region: REGION, serviceNamespace: "dynamodb", resourceId, scalableDimension };
  const metric = `DynamoDB${unit}CapacityUtilization`;
  const configuration = {
    targetValue: 70,
    scaleInCooldown: 60,
    predefinedMetricSpecification: { predefinedMetricType: metric },
  };
  const policy = {
    ...scaled,
    policyType: "TargetTrackingScaling",
    targetTrackingScalingPolicyConfiguration: configuration,
  };
  const annotations = { "crossplane.io/external-name": `${metric}:${resourceId}` };
  return [
    manifest("appautoscaling.evenkeel.dev/v1beta1", "Target", { ...scaled, minCapacity: 2, maxCapacity: 50 }, { name }),
    manifest("appautoscaling.evenkeel.dev/v1beta1", "Policy", policy, { name, annotations }),
  ];
}

const AUDIT = {
  ...ON_DEMAND,
  attribute: [
    { name: "at", type: "N" },
    { name: "id", type: "S" },
    { name: "seq", type: "N" },
    { name: "who", type: "S" },
  ],
  hashKey: "id",
  rangeKey: "at",
  onDemandThroughput: { maxReadRequestUnits: 900 },
  warmThroughput: { readUnitsPerSecond: 13000 },
  localSecondaryIndex: [{ name: "by-seq", rangeKey: "seq", projectionType: "KEYS_ONLY" }],
  globalSecondaryIndex: [
    {
      name: "by-who",
      keySchema: [
        { attributeName: "who", keyType: "HASH" },
        { attributeName: "id", keyType: "HASH" },
      ],
      projectionType: "INCLUDE",
      nonKeyAttributes: ["note", "what"],
    },
  ],
  streamEnabled: true,
  streamViewType: "KEYS_ONLY",
  ttl: { enabled: true, attributeName: "expires" },
  pointInTimeRecovery: { enabled: true, recoveryPeriodInDays: 7 },
  serverSideEncryption: { enabled: true, kmsKeyArn: KEY },
  tableClass: "STANDARD_INFREQUENT_ACCESS",
  deletionProtectionEnabled: true,
  tags: { team: "security", account: "012345678901", on: "yes" },
};

const byCustomer = { name: "by-customer", hashKey: "customer", projectionType: "ALL" };
const ESTATE = [
  named("plain", { serverSideEncryption: { enabled: true }, tags: { team: "shop" } }),
  table(AUDIT as never, { name: "Audit_Log" }),
  table({
    ...units(5, 6),
    globalSecondaryIndex: [{ ...byCustomer, ...units(3, 4) }],
    tags: { team: "shop", tier: "1" },
  }),
  ...scaling("reads", "table/orders", "Read"),
  ...scaling("writes", "table/orders", "Write"),
  ...scaling("index-writes", "table/orders/index/by-customer", "Write"),
  manifest(
    "dynamodb.evenkeel.dev/v1beta1",
    "TableReplica",
    { region: EAST, globalTableArnRef: { name: "orders" }, pointInTimeRecovery: true, tags: { site: "east" } },
    { name: "east" },
  ),
];

describe("importing tables", () => {
  let estate: Rig;
  beforeAll(async () => {
    estate = await existing(new Rig(), ESTATE);
  });

  it.for(DIALECTS)("adopts them in the %s dialect, and hands them back as they were", async (dialect) => {
    const rig = estate.fork();
    const world = () => [rig.sandbox.tables(), rig.sandbox.scalableTargets(), rig.sandbox.scalingPolicies()];
    const before = structuredClone(world());
    const adoption = await expectCleanAdoption(rig, await importFrom(rig, tablesSource, { dialect }));
    expect(adoption.writes).toHaveLength(6);
    expect((await rig.destroy()).writes).toEqual(Array(6).fill("UntagResource"));
    expect(world()).toEqual(before);
  });

  it("lists each table with its scaling and replicas, and leaves out the scaling that AWS copied", async () => {
    expect((await importFrom(estate.fork(), tablesSource)).names).toEqual([
      "Table/audit-log",
      "Table/orders",
      ...["reads", "writes", "by-customer-writes"].flatMap((name) => [
        `Target/orders-${name}`,
        `Policy/orders-${name}`,
      ]),
      "TableReplica/orders-us-east-1",
      "Table/plain",
    ]);
  });

  it("writes every setting that is not a default, and no other", async () => {
    const { object } = await importFrom(estate.fork(), tablesSource);
    expect(object("Table/audit-log")?.spec.forProvider).toEqual({ region: REGION, ...AUDIT });
    expect(object("Table/audit-log")?.metadata.annotations).toEqual({ "crossplane.io/external-name": "Audit_Log" });
    expect(object("Table/plain")).toEqual({
      apiVersion: "dynamodb.evenkeel.dev/v1beta1",
      kind: "Table",
      metadata: { name: "plain" },
      spec: { deletionPolicy: "Orphan", forProvider: ESTATE[0]?.spec.forProvider },
    });
    expect(object("TableReplica/orders-us-east-1")?.spec.forProvider).toMatchObject(
      ESTATE.at(-1)?.spec.forProvider ?? 0,
    );
  });

  it("writes manifests that make the same estate in an empty account", async () => {
    const { text } = await importFrom(estate.fork(), tablesSource);
    expect((await importFrom(await existing(new Rig(), text), tablesSource)).text).toBe(text);
  });

  it("puts scaled capacity in initProvider, so that the autoscaler's moves are no change", async () => {
    const rig = estate.fork();
    const imported = await importFrom(rig, tablesSource, { names: ["orders"] });
    const { forProvider, initProvider } = imported.object("Table/orders")?.spec ?? {};
    expect(initProvider).toEqual({ ...units(5, 6), globalSecondaryIndex: [{ name: "by-customer", writeCapacity: 4 }] });
    expect(forProvider?.globalSecondaryIndex).toEqual([{ ...byCustomer, readCapacity: 3 }]);
    expect(rig.sandbox.scale(REGION, "table/orders", "dynamodb:table:WriteCapacityUnits", 40)).toBe(true);
    rig.clock.advance(HOUR);
    await expectCleanAdoption(rig, imported);
  });

  it("imports read scaling that a replica has for itself", async () => {
    const rig = estate.fork();
    await new ApplicationAutoScaling(rig.outsiderConfig(EAST)).registerScalableTarget({
      ServiceNamespace: "dynamodb",
      ResourceId: "table/orders",
      ScalableDimension: "dynamodb:table:ReadCapacityUnits",
      MaxCapacity: 99,
    });
    rig.clock.advance(HOUR);
    const imported = await importFrom(rig, tablesSource);
    const target = imported.object("Target/orders-us-east-1-reads");
    expect(target?.spec.forProvider).toMatchObject({ region: EAST, maxCapacity: 99 });
    await expectCleanAdoption(rig, imported);
  });

  it("says that a replica's own read capacity cannot be declared", async () => {
    const rig = estate.fork();
    const Update = { RegionName: EAST, ProvisionedThroughputOverride: { ReadCapacityUnits: 9 } };
    await rig.outsider((dynamodb) => dynamodb.updateTable({ TableName: "orders", ReplicaUpdates: [{ Update }] }));
    expect((await importFrom(rig, tablesSource)).warnings).toContain(
      `orders in ${EAST}: its own read throughput is left out`,
    );
  });

  it("leaves out scaling that outlived an earlier table, and says so", async () => {
    const rig = await existing(new Rig(), [table(units(5, 5)), ...scaling("reads", "table/orders", "Read")]);
    await rig.outsider((dynamodb) => dynamodb.deleteTable({ TableName: "orders" }));
    const imported = await importFrom(await existing(rig, [table(units(1, 1))]), tablesSource);
    expect(imported.names).toEqual(["Table/orders"]);
    expect(imported.warnings).toContain("it belongs to an earlier table");
    await expectCleanAdoption(rig, imported);
  });

  it("reads the same in YAML 1.1", async () => {
    const { text, objects } = await importFrom(estate.fork(), tablesSource, { names: ["Audit*"] });
    expect(text).toContain('type: "N"');
    expect(parseYaml(text, { schema: YAML11_SCHEMA })).toEqual(objects[0]);
  });

  it.for([
    [{ names: ["p*n", "Audit_Log"] }, ["audit-log", "plain"]],
    [{ tags: [{ key: "team", value: "shop" }] }, ["orders", "plain"]],
    [{ tags: [{ key: "team", value: "shop" }, { key: "tier" }] }, ["orders"]],
    [{ names: ["plain"], tags: [{ key: "tier" }] }, []],
  ] as const)("takes only what matches %j", async ([filter, expected]) => {
    const { objects } = await importFrom(estate.fork(), tablesSource, filter);
    expect(objects.filter(({ kind }) => kind === "Table").map(({ metadata }) => metadata.name)).toEqual(expected);
  });

  it("writes observe-only manifests, whose apply writes nothing", async () => {
    const rig = estate.fork();
    const { text } = await importFrom(rig, tablesSource, { observeOnly: true, namespace: "shop" });
    expect((await rig.settle(text)).writes).toEqual([]);
    expect(rig.record()?.address).toBe("dynamodb.Table/shop/orders");
  });

  it("warns of Crossplane's tags at import and at adoption, and leaves them on the table", async () => {
    const tags = { "crossplane-kind": "table.dynamodb.aws.upbound.io", "crossplane-name": "orders" };
    const rig = await existing(new Rig(), [named("orders", { tags })]);
    const imported = await importFrom(rig, tablesSource);
    const warning = "Crossplane manages it as table.dynamodb.aws.upbound.io/orders";
    expect(imported.warnings).toContain(warning);
    expect(imported.text).not.toContain("crossplane-");
    expect((await rig.plan(imported.text, { adopt: "*" }))[0]?.notes.join()).toContain(warning);
    await expectCleanAdoption(rig, imported);
    expect(rig.table().tags).toMatchObject(tags);
  });

  it("warns of another stack's owner tag, and leaves it out", async () => {
    const rig = new Rig();
    await rig.settle([named("orders")], { store: new MemoryStore("payments") });
    const { warnings, text } = await importFrom(rig, tablesSource);
    expect(warnings).toContain("table orders: the stack payments manages it");
    expect(text).not.toContain("tags");
  });

  it("gives different names to tables that differ only by case or punctuation", async () => {
    const rig = await existing(new Rig(), [named("a-b"), named("A-B"), named("a_b")]);
    const imported = await importFrom(rig, tablesSource);
    const suffixed = expect.stringMatching(/^Table\/a-b-[0-9a-f]{8}$/);
    expect(imported.names).toEqual([suffixed, "Table/a-b", suffixed]);
    await expectCleanAdoption(rig, imported);
  });

  it("reads every page of a long list", async () => {
    const rig = await existing(
      new Rig(),
      Array.from({ length: 105 }, (_, at) => named(`table-${at}`)),
    );
    const { names, calls } = await importFrom(rig, tablesSource);
    expect(new Set(names).size).toBe(105);
    expect(calls.filter(({ action }) => action === "ListTables")).toHaveLength(2);
  });

  it("retries throttling and transient errors", async () => {
    const rig = estate.fork();
    const throttled = { error: { code: "ThrottlingException", message: "Rate exceeded" } };
    rig.sandbox.addFault({ match: { action: "DescribeTimeToLive" }, times: 12, effect: throttled });
    rig.sandbox.addFault({ match: { action: "ListTables" }, times: 2, effect: "drop" });
    const { text, failures } = await importFrom(rig, tablesSource);
    expect(failures).toEqual([]);
    expect(text).toBe((await importFrom(estate.fork(), tablesSource)).text);
  });

  it("gives up on a table whose reads keep failing, and writes the rest", async () => {
    const rig = estate.fork();
    const when = ({ input }: { input?: unknown }) => JSON.stringify(input).includes("plain");
    rig.sandbox.addFault({ match: { action: "DescribeTable", when }, times: Infinity, effect: "drop" });
    const { names, failures, calls } = await importFrom(rig, tablesSource);
    expect(failures).toEqual([expect.stringMatching(/^table plain: /)]);
    expect(calls.filter(when)).toHaveLength(4);
    expect(names).toHaveLength(9);
  });

  it("writes a table whose replica cannot be read", async () => {
    const rig = estate.fork();
    rig.sandbox.addFault({ match: { region: EAST }, times: Infinity, effect: DENIED });
    const { names, failures } = await importFrom(rig, tablesSource, { names: ["orders"] });
    expect(failures).toEqual([expect.stringMatching(/^replica of orders in us-east-1: .*not allowed/)]);
    expect(names).toHaveLength(7);
  });

  it("does not guess who holds a provisioned table's capacity when Auto Scaling cannot be asked", async () => {
    const rig = estate.fork();
    rig.sandbox.addFault({ match: { action: "DescribeScalableTargets" }, times: Infinity, effect: DENIED });
    const { names, failures } = await importFrom(rig, tablesSource);
    expect(failures).toEqual([expect.stringMatching(/^table orders: /)]);
    expect(names).toEqual(["Table/audit-log", "Table/plain"]);
  });
});
