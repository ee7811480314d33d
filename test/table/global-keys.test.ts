import { describe, expect, it } from "vitest";
import type { Call } from "../../src/sandbox/index.ts";
import { link, ref, rigWithTypes } from "../support/cloud-control.ts";
import { manifest, ON_DEMAND, replica, table } from "../support/manifests.ts";
import { REGION, Rig } from "../support/rig.ts";

const [EAST, WEST] = ["us-east-1", "us-west-2"];
const keyIn = (region: string, id = "one") => `arn:aws:kms:${region}:123456789012:key/${id}`;
const encrypted = (kmsKeyArn?: string) => ({ serverSideEncryption: { enabled: true, kmsKeyArn } });
const keysOf = (rig: Rig, regions = [REGION, EAST]) =>
  regions.map((region) => rig.table("orders", region).description.SSEDescription?.KMSMasterKeyArn);
const writesIn = (calls: readonly Call[]) => calls.filter(({ write }) => write);
const causes = async (rig: Rig, manifests: object[]) =>
  (await rig.plan(manifests)).flatMap(({ problems }) => problems.map(({ cause, remedy }) => `${cause}. ${remedy}`));

type Declare = (fields: object, keys: Record<string, string | undefined>) => object[];
const inline: Declare = (fields, keys) => [
  table({
    ...ON_DEMAND,
    ...fields,
    replica: Object.entries(keys).map(([regionName, kmsKeyArn]) => ({ regionName, kmsKeyArn })),
  }),
];
const separate: Declare = (fields, keys) => [
  table({ ...ON_DEMAND, ...fields }),
  ...Object.entries(keys).map(([region, kmsKeyArn]) => replica(region, { kmsKeyArn })),
];

describe.each([
  ["inline replicas", inline],
  ["TableReplicas", separate],
])("the keys of a table with %s", (_name, declare) => {
  const withKeys = (own = "one", east = "one") => declare(encrypted(keyIn(REGION, own)), { [EAST]: keyIn(EAST, east) });

  it.each([
    ["owned", {}],
    ["managed", encrypted()],
  ])("move from the AWS %s key to customer keys in one call", async (_type, before) => {
    const rig = new Rig();
    await rig.settle(declare(before, { [EAST]: undefined }));
    expect(await causes(rig, withKeys())).toEqual([]);
    const run = await rig.settle(withKeys());
    expect([writesIn(run.calls).length, keysOf(rig)]).toEqual([1, [keyIn(REGION), keyIn(EAST)]]);
    expect((await rig.settle(withKeys())).writes).toEqual([]);
  });

  it("change in one region or in both, and no call is refused", async () => {
    const rig = new Rig();
    await rig.settle(withKeys());
    for (const [own, east] of [
      ["one", "two"],
      ["two", "two"],
      ["three", "three"],
    ]) {
      const run = await rig.settle(withKeys(own, east));
      expect([run.refused, keysOf(rig)]).toEqual([[], [keyIn(REGION, own), keyIn(EAST, east)]]);
    }
  });

  it.each([
    ["a replica", encrypted(keyIn(REGION)), { [EAST]: keyIn(EAST), [WEST]: undefined }, WEST],
    ["the table", {}, { [EAST]: keyIn(EAST) }, REGION],
  ])("stay, and the plan names the region, while %s declares none", async (_which, fields, keys, lacking) => {
    const rig = new Rig();
    await rig.settle(declare({}, Object.fromEntries(Object.keys(keys).map((region) => [region, undefined]))));
    expect(await causes(rig, declare(fields, keys))).toEqual([
      expect.stringMatching(new RegExp(`no key is declared for ${lacking}\\. .*kmsKeyArn`)),
    ]);
    const run = await rig.apply(declare(fields, keys));
    expect([run.settled, writesIn(run.calls)]).toEqual([false, []]);
  });

  it("change once a replica that has no key has been removed", async () => {
    const rig = new Rig();
    await rig.settle(declare({}, { [EAST]: undefined, [WEST]: undefined }));
    const run = await rig.settle(withKeys(), { prune: true, allowDestroy: "*" });
    expect([run.refused, keysOf(rig)]).toEqual([[], [keyIn(REGION), keyIn(EAST)]]);
  });

  it("change before a replica with a key is added", async () => {
    const rig = new Rig();
    await rig.settle([table()]);
    const run = await rig.settle(withKeys());
    expect([run.refused, keysOf(rig)]).toEqual([[], [keyIn(REGION), keyIn(EAST)]]);
  });

  it("return to the AWS managed key when its alias is declared", async () => {
    const rig = new Rig();
    await rig.settle(withKeys());
    const run = await rig.settle(declare(encrypted("alias/aws/dynamodb"), { [EAST]: undefined }));
    expect([run.refused, run.writes.length]).toEqual([[], 1]);
    expect(keysOf(rig)).not.toContain(keyIn(EAST));
  });

  it("are checked before a replica is added, since AWS reports a disabled one as an update in progress", async () => {
    const rig = new Rig();
    await rig.settle([table({ ...ON_DEMAND, ...encrypted(keyIn(REGION)) })]);
    rig.sandbox.setKeyState(EAST, keyIn(EAST), "Disabled");
    const run = await rig.apply(withKeys());
    expect([writesIn(run.calls), run.problems]).toEqual([[], expect.stringContaining(`${keyIn(EAST)} is Disabled`)]);
    rig.sandbox.setKeyState(EAST, keyIn(EAST), "Enabled");
    expect((await rig.settle(withKeys())).refused).toEqual([]);
  });

  it("need not be declared for a new replica when the table names the AWS managed key by its ARN", async () => {
    const rig = new Rig();
    await rig.settle(declare(encrypted(), {}));
    const run = await rig.settle(declare(encrypted(keysOf(rig, [REGION])[0]), { [EAST]: undefined }));
    expect([run.refused, keysOf(rig, [EAST])]).toEqual([[], [expect.stringContaining(EAST)]]);
  });

  it("cannot be given to a new replica alone", async () => {
    const rig = new Rig();
    await rig.settle([table()]);
    const run = await rig.apply(declare({}, { [EAST]: keyIn(EAST) }));
    expect([writesIn(run.calls), run.problems]).toEqual([[], expect.stringContaining("uses the AWS owned key")]);
  });
});

describe("a change of the table's key", () => {
  it("leaves someone else's replica, and a paused TableReplica, on the keys that they have", async () => {
    const rig = new Rig();
    await rig.settle(separate(encrypted(keyIn(REGION)), { [EAST]: keyIn(EAST) }));
    const Create = { RegionName: WEST, KMSMasterKeyId: keyIn(WEST) };
    await rig.outsider((aws) => aws.updateTable({ TableName: "orders", ReplicaUpdates: [{ Create }] }));
    const run = await rig.apply([
      table({ ...ON_DEMAND, ...encrypted(keyIn(REGION, "two")) }),
      replica(EAST, { kmsKeyArn: keyIn(EAST, "two") }, { annotations: { "crossplane.io/paused": "true" } }),
    ]);
    expect([run.refused, keysOf(rig, [REGION, EAST, WEST])]).toEqual([
      [],
      [keyIn(REGION, "two"), keyIn(EAST), keyIn(WEST)],
    ]);
  });
});

describe("the move to customer keys, which the Table sends for its TableReplicas too,", () => {
  const ownKey = table({ ...ON_DEMAND, ...encrypted(keyIn(REGION)) });
  const start = async () => {
    const rig = rigWithTypes();
    await rig.settle(separate({}, { [EAST]: undefined }));
    return rig;
  };

  it.each([
    ["is paused", { annotations: { "crossplane.io/paused": "true" } }],
    ["may not be updated", { spec: { managementPolicies: ["Observe", "Create", "Delete"] } }],
    ["is only observed", { spec: { managementPolicies: ["Observe"] } }],
  ])("waits while one %s", async (_, extras) => {
    const rig = await start();
    const run = await rig.apply([ownKey, replica(EAST, { kmsKeyArn: keyIn(EAST) }, extras)]);
    expect([writesIn(run.calls), run.problems]).toEqual([
      [],
      expect.stringMatching(/TableReplica.* may not be updated/),
    ]);
  });

  it("waits while the key of one is disabled", async () => {
    const rig = await start();
    rig.sandbox.setKeyState(EAST, keyIn(EAST), "Disabled");
    const run = await rig.apply([ownKey, replica(EAST, { kmsKeyArn: keyIn(EAST) })]);
    expect([writesIn(run.calls), run.problems]).toEqual([[], expect.stringContaining(`${keyIn(EAST)} is Disabled`)]);
  });

  it("never sends the placeholder for a key that the same run makes", async () => {
    const rig = await start();
    const manifests = [
      ownKey,
      link({ Target: keyIn(EAST) }),
      {
        ...replica(EAST, { kmsKeyArn: ref("resource/link#properties.Target") }),
        apiVersion: "dynamodb.evenkeel.dev/v1beta1",
      },
    ];
    const first = await rig.apply(manifests);
    expect([first.refused, first.problems]).toEqual([[], expect.stringContaining("not known yet. Apply again")]);
    await rig.settle(manifests);
    expect(keysOf(rig)).toEqual([keyIn(REGION), keyIn(EAST)]);
  });
});

describe("the community provider's sseSpecification", () => {
  it("enables encryption by a type and a key alone, as AWS does", async () => {
    const rig = new Rig();
    const forProvider = {
      region: REGION,
      billingMode: "PAY_PER_REQUEST",
      attributeDefinitions: [{ attributeName: "id", attributeType: "S" }],
      keySchema: [{ attributeName: "id", keyType: "HASH" }],
      sseSpecification: { sseType: "KMS", kmsMasterKeyID: keyIn(REGION) },
    };
    await rig.settle([manifest("dynamodb.aws.crossplane.io/v1alpha1", "Table", forProvider, { name: "orders" })]);
    expect(keysOf(rig, [REGION])).toEqual([keyIn(REGION)]);
  });
});
