import { describe, expect, it } from "vitest";
import { DAY } from "../../src/model/clock.ts";
import { cloudIndex, cloudTable, units } from "../support/cloud-control.ts";
import { foreignIndex, index, ON_DEMAND, replica, table } from "../support/manifests.ts";
import { Rig } from "../support/rig.ts";
import { asCloudControl, asNative, type Description } from "./both-kinds.ts";

const CONSENT = { allowDestroy: "*", prune: true };
const STREAM = "the stream, on whose ARN its consumers depend";
const REBUILD = "index by-a until it is rebuilt";

/** The table in the sandbox, in the terms of a `Description`. */
function describeTable(rig: Rig): Description {
  const { description: live, timeToLive, pointInTimeRecovery, tags } = rig.table();
  const indexes = (live.GlobalSecondaryIndexes ?? []).map((one) => [
    one.IndexName?.replace("by-", ""),
    {
      key: one.KeySchema?.[0]?.AttributeName,
      projection: one.Projection?.ProjectionType,
      capacity: one.ProvisionedThroughput?.ReadCapacityUnits || undefined,
    },
  ]);
  const maxRead = live.OnDemandThroughput?.MaxReadRequestUnits;
  return {
    capacity: live.ProvisionedThroughput?.ReadCapacityUnits || undefined,
    rangeKey: live.KeySchema?.[1]?.AttributeName,
    indexes: Object.fromEntries(indexes),
    numbers: live.AttributeDefinitions?.flatMap((one) => (one.AttributeType === "N" && one.AttributeName) || []),
    stream: live.StreamSpecification?.StreamViewType,
    ttl: timeToLive.TimeToLiveStatus === "ENABLED" ? timeToLive.AttributeName : undefined,
    recovery: pointInTimeRecovery.RecoveryPeriodInDays ?? false,
    maxRead: maxRead === -1 ? undefined : maxRead,
    warmRead: live.WarmThroughput?.ReadUnitsPerSecond,
    tableClass: live.TableClassSummary?.TableClass ?? "STANDARD",
    protection: live.DeletionProtectionEnabled ?? false,
    team: tags.team,
  };
}

/** What `describeTable` gives for a table that is as described. AWS chooses the warm throughput unless it is given. */
function expected({ indexes = {}, ...rest }: Description) {
  const whole = Object.entries(indexes).map(([name, one]) => [name, { key: name, projection: "ALL", ...one }]);
  const defaults = { numbers: [], recovery: false, tableClass: "STANDARD", protection: false };
  return { ...defaults, warmRead: expect.any(Number), indexes: Object.fromEntries(whole), ...rest };
}

async function lossesOf(rig: Rig, manifests: object[]) {
  const steps = (await rig.plan(manifests, { prune: true })).flatMap((plan) => plan.steps);
  return [...new Set(steps.flatMap(({ loses }) => loses ?? []))];
}

const failuresIn = (rig: Rig) => [
  ...rig.sandbox.calls.flatMap(({ write, error }) => (write && error ? error.message : [])),
  ...rig.sandbox.cloudRequests().flatMap(({ status, message }) => (status === "FAILED" ? message : [])),
];

interface Case {
  from: Description;
  to: Description;
  loses?: string[];
  /** The table after a run with no consent. By default a change that loses data has left it as it was. */
  unconsented?: Description;
  /** The table in the end, if that is not `to`. */
  ends?: Description;
}

const CASES: Record<string, Case> = {
  "adds indexes": { from: {}, to: { indexes: { a: {}, b: {} } } },
  "drops one index and adds another": {
    from: { indexes: { a: {} } },
    to: { indexes: { b: {} } },
    loses: ["index by-a"],
    unconsented: { indexes: { a: {}, b: {} } },
  },
  "changes an index's projection": {
    from: { indexes: { a: {} } },
    to: { indexes: { a: { projection: "KEYS_ONLY" } } },
    loses: [REBUILD],
  },
  "retypes an index's key": {
    from: { indexes: { a: {} } },
    to: { indexes: { a: {} }, numbers: ["a"] },
    loses: [REBUILD],
  },
  "gives a dropped index's key to a new index, with another type": {
    from: { indexes: { a: {} } },
    to: { indexes: { b: { key: "a" } }, numbers: ["a"] },
    loses: ["index by-a"],
  },
  "goes on-demand and rebuilds an index": {
    from: { capacity: 2, indexes: { a: { capacity: 2 } } },
    to: { indexes: { a: { projection: "KEYS_ONLY" } }, maxRead: 100 },
    loses: [REBUILD],
    unconsented: { indexes: { a: {} }, maxRead: 100 },
  },
  "goes provisioned, drops an index and is protected": {
    from: { indexes: { a: {}, b: {} } },
    to: { capacity: 2, indexes: { b: { capacity: 3 } }, protection: true },
    loses: ["index by-a"],
    unconsented: { indexes: { a: {}, b: {} }, protection: true },
  },
  "goes provisioned and drops its caps and an index": {
    from: { indexes: { a: {} }, maxRead: 100 },
    to: { capacity: 2 },
    loses: ["index by-a"],
  },
  "builds an index whose capacity does not apply": {
    from: {},
    to: { indexes: { a: { capacity: 2 } } },
    ends: { indexes: { a: {} } },
  },
  "changes capacity, class and tags": {
    from: { capacity: 2, indexes: { a: { capacity: 2 } }, team: "a" },
    to: { capacity: 4, indexes: { a: { capacity: 1 } }, tableClass: "STANDARD_INFREQUENT_ACCESS", team: "b" },
  },
  "drops its caps and class": { from: { maxRead: 100, tableClass: "STANDARD_INFREQUENT_ACCESS" }, to: {} },
  "lowers warm throughput, which AWS never does": {
    from: { warmRead: 14_000 },
    to: { warmRead: 13_000, team: "a" },
    ends: { warmRead: 14_000, team: "a" },
  },
  "starts a stream": { from: {}, to: { stream: "KEYS_ONLY" } },
  "changes the stream's view type": { from: { stream: "KEYS_ONLY" }, to: { stream: "NEW_IMAGE" }, loses: [STREAM] },
  "ends the stream": { from: { stream: "KEYS_ONLY" }, to: {}, loses: [STREAM] },
  "enables TTL": { from: {}, to: { ttl: "expires" }, loses: ["items whose expires is in the past"] },
  "disables TTL": { from: { ttl: "expires" }, to: {} },
  "lengthens recovery": { from: { recovery: 7 }, to: { recovery: 20 } },
  "shortens recovery": { from: { recovery: 20 }, to: { recovery: 7 }, loses: ["the restore points older than 7 days"] },
  "disables recovery": { from: { recovery: 7 }, to: { recovery: false }, loses: ["every restore point"] },
  "stops declaring its protections": {
    from: { recovery: 7, protection: true },
    to: {},
    ends: { recovery: 7, protection: true },
  },
  "gains a range key": { from: {}, to: { rangeKey: "at", team: "a" }, loses: ["the table and every item in it"] },
};

describe.for([
  ["a Table", asNative],
  ["a table through Cloud Control", asCloudControl],
] as const)("%s", ([, declare]) => {
  async function existing(description: Description) {
    const rig = new Rig();
    await rig.settle([declare(description)]);
    rig.clock.advance(DAY);
    return rig;
  }

  it.for(Object.entries(CASES))("needs the same consent and ends the same when it %s", async ([, change]) => {
    const { from, to, loses = [], ends = to, unconsented = loses.length > 0 ? from : ends } = change;
    const [rig, manifests] = [await existing(from), [declare(to)]];
    expect(await lossesOf(rig, manifests)).toEqual(loses);
    const run = await rig.apply(manifests);
    expect([run.settled, describeTable(rig)]).toEqual([loses.length === 0, expected(unconsented)]);
    await rig.settle(manifests, CONSENT);
    expect([describeTable(rig), failuresIn(rig)]).toEqual([expected(ends), []]);
  });

  it("needs consent for another TTL attribute, and has it after a later run", async () => {
    const [rig, manifests] = [await existing({ ttl: "old" }), [declare({ ttl: "new" })]];
    expect(await lossesOf(rig, manifests)).toEqual(["items whose new is in the past"]);
    expect((await rig.plan(manifests))[0]?.notes).toEqual([expect.stringContaining("needs a later run")]);
    expect((await rig.apply(manifests)).writes).toEqual([]);
    expect((await rig.apply(manifests, CONSENT)).outcome).toMatchObject({ type: "retry", class: "quota" });
    rig.clock.advance(DAY);
    await rig.settle(manifests, CONSENT);
    expect(describeTable(rig)).toEqual(expected({ ttl: "new" }));
  });

  it("keeps an index that it could not rebuild without capacity", async () => {
    const from = { capacity: 2, indexes: { a: { capacity: 2 } } };
    const rig = await existing(from);
    const run = await rig.apply([declare({ capacity: 2, indexes: { a: { projection: "KEYS_ONLY" } } })], CONSENT);
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("without capacity")]);
  });

  it("keeps an index whose new key type conflicts with someone else's index", async () => {
    const rig = await existing({ indexes: { ours: { key: "a" } } });
    await rig.outsider((dynamodb) => dynamodb.updateTable(foreignIndex("a")));
    const run = await rig.apply([declare({ indexes: { ours: { key: "a" } }, numbers: ["a"] })], CONSENT);
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("index by-a, which is not ours")]);
  });

  it("keeps an index that it is to rebuild on-demand until AWS has allowed the switch", async () => {
    const provisioned = { capacity: 2, indexes: { a: { capacity: 2 } } };
    const rig = await existing(provisioned);
    for (let switches = 0; switches < 4; switches++)
      for (const mode of [{ indexes: { a: {} } }, provisioned]) await rig.settle([declare(mode)]);
    const run = await rig.apply([declare({ indexes: { a: { projection: "KEYS_ONLY" } } })], CONSENT);
    expect(run.outcome).toMatchObject({ type: "retry", class: "quota" });
    expect(describeTable(rig)).toEqual(expected(provisioned));
  });

  it("stays on-demand while someone else's index has no capacity, and makes its other changes", async () => {
    const rig = await existing({});
    await rig.outsider((dynamodb) => dynamodb.updateTable(foreignIndex("a")));
    const run = await rig.apply([declare({ capacity: 2, team: "a" })]);
    expect(run.problems).toContain("cannot become PROVISIONED without capacity for index by-a");
    expect([describeTable(rig), failuresIn(rig)]).toEqual([expected({ indexes: { a: {} }, team: "a" }), []]);
  });

  it("ends its stream in the run that removes its last replica", async () => {
    const from = { stream: "NEW_AND_OLD_IMAGES" };
    const rig = await existing(from);
    const byArn = { globalTableArnRef: undefined, globalTableArn: rig.table().description.TableArn };
    await rig.settle([declare(from), replica("us-east-1", byArn)]);
    expect(await lossesOf(rig, [declare({})])).toContain(STREAM);
    await rig.settle([declare({})], CONSENT);
    expect([describeTable(rig), rig.sandbox.tables().length]).toEqual([expected({}), 1]);
  });
});

it("a Table keeps an index whose new key type conflicts with a local index that it does not declare", async () => {
  const rig = new Rig();
  const keyed = { ...ON_DEMAND, rangeKey: "at", globalSecondaryIndex: [index("a")] };
  const localSecondaryIndex = [{ name: "local", rangeKey: "a", projectionType: "ALL" }];
  await rig.settle([table({ ...keyed, localSecondaryIndex })]);
  await rig.forget("dynamodb.Table/orders");
  await rig.settle([table(keyed)], { adopt: "*" });
  const attribute = ["id", "at", "a"].map((name) => ({ name, type: name === "a" ? "N" : "S" }));
  const run = await rig.apply([table({ ...keyed, attribute })], CONSENT);
  expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("index local, which is not ours")]);
});

describe("a table through Cloud Control", () => {
  const PER_REQUEST = { BillingMode: "PAY_PER_REQUEST" };

  it("needs consent for another TTL attribute when initProvider enabled TTL", async () => {
    const expiring = (AttributeName: string) => {
      const declared = cloudTable({ ...PER_REQUEST, TimeToLiveSpecification: { AttributeName } });
      const initProvider = { desiredState: { TimeToLiveSpecification: { Enabled: true } } };
      return [{ ...declared, spec: { ...declared.spec, initProvider } }];
    };
    const rig = new Rig();
    await rig.settle(expiring("old"));
    rig.clock.advance(DAY);
    const run = await rig.apply(expiring("new"));
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("loses items whose new is in the past")]);
  });

  it("keeps its caps while the switch to provisioned billing is refused", async () => {
    const rig = new Rig();
    await rig.settle([asCloudControl({ maxRead: 100 })]);
    await rig.outsider((dynamodb) => dynamodb.updateTable(foreignIndex("a")));
    const run = await rig.apply([asCloudControl({ capacity: 2 })]);
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("cannot become PROVISIONED")]);
  });

  it.for<[string, object]>([
    [
      "KeySchema",
      {
        KeySchema: [
          { AttributeName: "at", KeyType: "RANGE" },
          { AttributeName: "id", KeyType: "HASH" },
        ],
      },
    ],
    ["Projection", { GlobalSecondaryIndexes: [cloudIndex("a", { Projection: {} })] }],
  ])("sends no patch for a %s that is only written in another way", async ([property, edit]) => {
    const KeySchema = [
      { AttributeName: "id", KeyType: "HASH" },
      { AttributeName: "at", KeyType: "RANGE" },
    ];
    const AttributeDefinitions = ["id", "at", "a"].map((AttributeName) => ({ AttributeName, AttributeType: "S" }));
    const state = { ...PER_REQUEST, KeySchema, AttributeDefinitions, GlobalSecondaryIndexes: [cloudIndex("a")] };
    const rig = new Rig();
    await rig.settle([cloudTable(state)]);
    const run = await rig.apply([cloudTable({ ...state, ...edit })], CONSENT);
    expect([run.writes, run.problems]).toEqual([[], expect.stringMatching(`${property}.* cannot be changed in place`)]);
  });

  it("lists its losses in the order that approval digests have them", async () => {
    const rig = new Rig();
    await rig.settle([asCloudControl({ indexes: { a: {}, b: {}, c: {} }, stream: "KEYS_ONLY", recovery: 7 })]);
    const keysOnly = { projection: "KEYS_ONLY" };
    const edited = asCloudControl({ indexes: { a: keysOnly, b: keysOnly }, recovery: false, ttl: "expires" });
    expect(await lossesOf(rig, [edited])).toEqual([
      "index by-c",
      // Rebuilds follow the order of the read, which the sandbox makes differ from that of the manifest.
      "index by-b until it is rebuilt",
      REBUILD,
      STREAM,
      "every restore point",
      "items whose expires is in the past",
    ]);
  });

  it("says that its capacity needs a billing mode, once someone else has made it on-demand", async () => {
    const [rig, manifests] = [
      new Rig(),
      [cloudTable({ ...units(2), GlobalSecondaryIndexes: [cloudIndex("a", units(2))] })],
    ];
    await rig.settle(manifests);
    await rig.outsider((dynamodb) => dynamodb.updateTable({ TableName: "orders", BillingMode: "PAY_PER_REQUEST" }));
    const run = await rig.apply(manifests);
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("Set BillingMode to PROVISIONED")]);
  });

  it.for<object>([
    { GlobalSecondaryIndexes: [{}, null, { IndexName: 7, KeySchema: "id" }] },
    { LocalSecondaryIndexes: "none", AttributeDefinitions: [{}] },
    { StreamSpecification: "on", TimeToLiveSpecification: [], ProvisionedThroughput: 5 },
    { constructor: { prototype: 1 } },
  ])("reports an invalid edit, and sends nothing: %j", async (invalid) => {
    const rig = new Rig();
    const valid = asCloudControl({ indexes: { a: {} }, stream: "KEYS_ONLY" });
    await rig.settle([valid]);
    const { desiredState } = valid.spec.forProvider as { desiredState: object };
    const forProvider = { ...valid.spec.forProvider, desiredState: { ...desiredState, ...invalid } };
    const run = await rig.apply([{ ...valid, spec: { forProvider } }], CONSENT);
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("desiredState.")]);
  });
});
