import { ApplicationAutoScaling } from "@aws-sdk/client-application-auto-scaling";
import type { DynamoDB } from "@aws-sdk/client-dynamodb";
import { describe, expect, it } from "vitest";
import { MINUTE } from "../../src/model/clock.ts";
import { load } from "../manifests/load.ts";
import { resource } from "../support/cloud-control.ts";
import { LeastPrivilegeRig } from "../support/least-privilege.ts";
import {
  capacity,
  exclusive,
  foreignIndex,
  foreignTable,
  index,
  indexNames,
  ON_DEMAND,
  OWNER,
  replica,
  policy as scalingPolicy,
  table,
  target,
} from "../support/manifests.ts";
import { account, byOutsider, organization, policy, unit } from "../support/organizations.ts";
import { REGION, Rig } from "../support/rig.ts";

const EAST = "us-east-1";
const CONSENT = { allowDestroy: "*" };
const THEIRS = [{ Key: "theirs", Value: "1" }];

const tagKeys = (rig: Rig, region = REGION) => Object.keys(rig.table("orders", region).tags).sort();
const addTag = (rig: Rig, region = REGION) =>
  rig.outsider(
    (dynamodb) => dynamodb.tagResource({ ResourceArn: rig.table("orders", region).description.TableArn, Tags: THEIRS }),
    region,
  );
const addReplica = (RegionName: string) => (dynamodb: DynamoDB) =>
  dynamodb.updateTable({ TableName: "orders", ReplicaUpdates: [{ Create: { RegionName } }] });
const regions = (rig: Rig) =>
  (rig.table().description.Replicas ?? []).map(({ RegionName }) => RegionName).filter((one) => one !== REGION);

describe("a table's exclusive", () => {
  it.for([true, false])("tags lose what others add, with owner tag %s", async (ownerTag) => {
    const [rig, manifests] = [new Rig(), [table(ON_DEMAND, exclusive("tags"))]];
    await rig.settle(manifests, { ownerTag });
    await addTag(rig);
    expect((await rig.settle(manifests, { ownerTag })).writes).toEqual(["UntagResource"]);
    expect([tagKeys(rig), (await rig.settle(manifests, { ownerTag })).writes]).toEqual([ownerTag ? [OWNER] : [], []]);
  });

  it("tags are enforced as soon as a watch sees the annotation", async () => {
    const rig = new Rig();
    await rig.settle([table()]);
    await addTag(rig);
    await rig.watch([table()], async (update) => {
      await rig.clock.sleep(MINUTE / 2);
      expect(tagKeys(rig)).toContain("theirs");
      await update([table(ON_DEMAND, exclusive("tags"))]);
      await rig.clock.sleep(MINUTE / 4);
    });
    expect(tagKeys(rig)).toEqual([OWNER]);
  });

  it("indexes and replicas go only with consent, under the printed IAM policy, and stay once the annotation is gone", async () => {
    const rig = LeastPrivilegeRig.create();
    const fields = { ...ON_DEMAND, globalSecondaryIndex: [index("a")] };
    const manifests = [table(fields, exclusive("globalSecondaryIndex, replica"))];
    await rig.settle(manifests);
    await rig.outsider((dynamodb) => dynamodb.updateTable(foreignIndex("b")));
    await rig.outsider(addReplica(EAST));
    const asked = await rig.apply(manifests);
    expect([asked.writes, asked.problems]).toEqual([
      [],
      expect.stringMatching(/consent .*replica in us-east-1.*index by-b/),
    ]);
    expect((await rig.fork().settle([table(fields)], CONSENT)).writes).toEqual([]);
    const run = await rig.settle(manifests, CONSENT);
    expect([indexNames(rig), regions(rig), run.refused]).toEqual([["by-a"], [], []]);
    expect([(await rig.settle(manifests)).writes, rig.record()?.external?.owned]).toEqual([
      [],
      expect.not.arrayContaining([`replica[${EAST}]`]),
    ]);
  });

  it("replicas take their scaling with them", async () => {
    const rig = new Rig();
    const manifests = [table(capacity(5), exclusive("replica")), target("Write"), scalingPolicy("Write")];
    await rig.settle(manifests);
    await rig.outsider(addReplica(EAST));
    const scaled = async () =>
      (
        await new ApplicationAutoScaling(rig.outsiderConfig(EAST)).describeScalableTargets({
          ServiceNamespace: "dynamodb",
        })
      ).ScalableTargets;
    expect(await scaled()).not.toEqual([]);
    await rig.settle(manifests, CONSENT);
    expect([regions(rig), await scaled()]).toEqual([[], []]);
  });

  it("replicas leave out one that a TableReplica has, or that another Table names", async () => {
    const rig = new Rig();
    const ours = [table(ON_DEMAND, exclusive("replica")), replica(EAST)];
    await rig.settle(ours);
    await rig.outsider(addReplica("us-west-2"));
    const annotations = { "crossplane.io/external-name": "orders" };
    const west = table(
      { region: "us-west-2" },
      { name: "west", annotations, spec: { managementPolicies: ["Observe"] } },
    );
    expect((await rig.settle([...ours, west], CONSENT)).writes).toEqual([]);
    expect(rig.record()?.status.notes).toContain("the replica in us-west-2 is left alone, for dynamodb.Table/west");
  });

  it("local indexes can be removed only by a replacement, which waits for consent", async () => {
    const rig = new Rig();
    const key = (name: string) => [
      { AttributeName: "id", KeyType: "HASH" },
      { AttributeName: name, KeyType: "RANGE" },
    ];
    const local = { IndexName: "by-b", KeySchema: key("b"), Projection: { ProjectionType: "ALL" } };
    const AttributeDefinitions = ["id", "a", "b"].map((AttributeName) => ({ AttributeName, AttributeType: "S" }));
    const theirs = foreignTable({ AttributeDefinitions, KeySchema: key("a"), LocalSecondaryIndexes: [local] });
    await rig.outsider((dynamodb) => dynamodb.createTable(theirs));
    const run = await rig.apply([table({ ...ON_DEMAND, rangeKey: "a" }, exclusive("localSecondaryIndex"))], {
      adopt: "*",
    });
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("consent is needed to delete table")]);
  });
});

describe("the exclusive tags of", () => {
  it.for([
    [
      "an inline replica",
      [table({ ...ON_DEMAND, replica: [{ regionName: EAST }] }, exclusive(`replica[${EAST}].tags`))],
    ],
    ["a TableReplica", [table(), replica(EAST, {}, exclusive("tags"))]],
  ] as const)("%s lose what others add there, and the table's own stay", async ([, manifests]) => {
    const rig = new Rig();
    await rig.settle(manifests);
    for (const region of [REGION, EAST]) await addTag(rig, region);
    await rig.settle(manifests);
    expect([tagKeys(rig), tagKeys(rig, EAST)]).toEqual([[OWNER, "theirs"], []]);
  });

  it("a Target lose what others add", async () => {
    const [rig, manifests] = [new Rig(), [table(capacity(5)), target("Read", undefined, {}, exclusive("tags"))]];
    await rig.settle(manifests, { ownerTag: false });
    const scaling = new ApplicationAutoScaling(rig.outsiderConfig());
    const ResourceARN = String(rig.record("orders-read")?.status.atProvider?.arn);
    await scaling.tagResource({ ResourceARN, Tags: { theirs: "1" } });
    await rig.settle(manifests, { ownerTag: false });
    expect((await scaling.listTagsForResource({ ResourceARN })).Tags).toEqual({});
  });

  it.for([unit, account, policy])("an organization's member lose what others add (%#)", async (declare) => {
    const [rig, manifests] = [new Rig(), [declare("one", { tags: { env: "a" } }, exclusive("tags"))]];
    await rig.settle(manifests);
    const ResourceId = rig.record("one")?.external?.externalName;
    await byOutsider(rig, (client) => client.tagResource({ ResourceId, Tags: THEIRS }));
    await rig.settle(manifests);
    const { Tags = [] } = await byOutsider(rig, (client) => client.listTagsForResource({ ResourceId }));
    expect(Tags.map(({ Key }) => Key).sort()).toEqual(["env", OWNER]);
  });
});

it("an organization's exclusive lists lose others' services at once, and their policy types with consent", async () => {
  const rig = new Rig();
  const manifests = [organization({}, exclusive("awsServiceAccessPrincipals, enabledPolicyTypes"))];
  await byOutsider(rig, (client) => client.enableAWSServiceAccess({ ServicePrincipal: "config.amazonaws.com" }));
  const asked = await rig.apply([organization({}, exclusive("awsServiceAccessPrincipals"))], { adopt: "main" });
  expect([asked.writes, (await rig.apply(manifests)).writes]).toEqual([["DisableAWSServiceAccess"], []]);
  expect((await rig.settle(manifests, CONSENT)).writes).toEqual(["DisablePolicyType"]);
});

describe("the annotation", () => {
  const queue = (paths: string) => resource("jobs", "AWS::SQS::Queue", {}, exclusive(paths));

  it.for([
    [table(ON_DEMAND, exclusive("Tags")), 'Did you mean "tags"?'],
    [table(ON_DEMAND, exclusive("spec.forProvider.replica")), 'Did you mean "replica"?'],
    [
      table(ON_DEMAND, exclusive("billingMode")),
      "Choose among tags, globalSecondaryIndex, localSecondaryIndex, replica.",
    ],
    [table(ON_DEMAND, exclusive("replica[us-east-1].tags")), "is not a list or map that a Table can make exclusive"],
    [scalingPolicy("Read", undefined, {}, exclusive("tags")), "a Policy has no list or map that can be exclusive"],
    [queue("desiredState.Tags"), 'Did you mean "Tags"?'],
    [queue("Tags Policies"), "is not a path"],
    [queue('"\\'.repeat(100_000)), "may have at most 8192 characters"],
  ] as const)("is refused offline, with its line and a remedy (%#)", ([manifest, message]) => {
    const found = load([manifest, target("Read")]).messages.filter((text) => text.includes("evenkeel.dev/exclusive"));
    expect(found).toEqual([expect.stringContaining(message)]);
    expect(found[0]).toMatch(/a\.yaml:\d+/);
  });

  it("takes commas or line breaks between paths, and a comma inside a quoted key", () => {
    const { resources, messages } = load(queue('Tags,\r\n Stages["a,b"].Variables\nTags,'));
    expect([resources[0]?.exclusivePaths, messages]).toEqual([['Stages["a,b"].Variables', "Tags"], []]);
  });
});
