import { describe, expect, it } from "vitest";
import { DAY, HOUR } from "../../src/model/clock.ts";
import {
  cloudIndex,
  cloudTable,
  DATABASE,
  propertiesOf,
  ref,
  resource,
  rigWithTypes,
} from "../support/cloud-control.ts";
import { notesOf } from "../support/cloud-records.ts";
import { type Extras, exclusive, foreignIndex, indexNames, OWNER } from "../support/manifests.ts";
import { Rig } from "../support/rig.ts";

const string = { type: "string" };
const map = { type: "object", additionalProperties: string };
const listOf = (properties: object, insertionOrder = false) => ({
  type: "array",
  insertionOrder,
  items: { type: "object", properties },
});
const APP = {
  ...DATABASE,
  properties: {
    ...DATABASE.properties,
    Environment: { type: "object", properties: { Variables: map, Mode: string } },
    Containers: listOf({ Name: string, Settings: listOf({ Name: string, Value: string }) }, true),
    Replicas: listOf({ Region: string }),
    Layers: { type: "array", items: string },
    Volumes: { type: "array", items: string },
    Zones: { type: "array", items: string },
    Policy: { type: "object" },
  },
  createOnlyProperties: [...DATABASE.createOnlyProperties, "/properties/Zones"],
};

const app = (state: object, extras?: Extras) =>
  resource("db", APP.typeName, { Name: "shop", Engine: "pg", ...state }, extras);
const tags = (...keys: string[]) => keys.map((Key) => ({ Key, Value: "1" }));
const live = (rig: Rig) => propertiesOf(rig)[0] ?? {};
const tagKeys = (rig: Rig) => (live(rig).Tags as { Key: string }[]).map(({ Key }) => Key).sort();
const edit = (rig: Rig, change: (properties) => unknown) => rig.sandbox.editCloudResource(APP.typeName, "shop", change);

async function applied(manifests: object[]) {
  const rig = rigWithTypes();
  rig.sandbox.addSchema(APP);
  await rig.settle(manifests);
  return rig;
}

describe("an exclusive Cloud Control property", () => {
  it.for([
    ["declared", { Tags: tags("env") }, ["aws:stack", "env", OWNER]],
    ["not declared", {}, ["aws:stack", OWNER]],
  ] as const)("that is %s loses others' tags, but not AWS's or the owner tag", async ([, state, kept]) => {
    const manifests = [app(state, exclusive("Tags"))];
    const rig = await applied(manifests);
    edit(rig, ({ Tags }) => Tags.push(...tags("team", "aws:stack")));
    expect((await rig.settle(manifests)).writes).toEqual(["UpdateResource"]);
    expect([tagKeys(rig), (await rig.settle(manifests)).writes]).toEqual([kept, []]);
  });

  it.for([
    [{ Environment: { Variables: { A: "1" } } }, { A: "1" }],
    [{}, {}],
  ])("inside %j loses others' entries without showing them, and its siblings stay", async ([state, Variables]) => {
    const manifests = [app(state, exclusive("Environment.Variables"))];
    const rig = await applied(manifests);
    edit(rig, (found) =>
      Object.assign(found, { Environment: { Mode: "x", Variables: { ...Variables, T: "hunter2" } } }),
    );
    const [plan] = await rig.plan(manifests);
    expect(plan?.changes).toEqual([{ path: "Environment.Variables.T", from: "(not shown)", to: null }]);
    await rig.settle(manifests);
    expect(live(rig).Environment).toEqual({ Mode: "x", Variables });
  });

  it("may be inside a declared member, or be an undeclared list that is one value", async () => {
    const Containers = [{ Name: "web" }, { Name: "job" }];
    const manifests = [app({ Containers }, exclusive("Containers[web].Settings, Layers"))];
    const rig = await applied(manifests);
    const Settings = [{ Name: "DEBUG", Value: "1" }];
    edit(rig, (found) =>
      Object.assign(found, { Layers: ["x"], Containers: Containers.map((one) => ({ ...one, Settings })) }),
    );
    await rig.settle(manifests);
    expect([live(rig).Layers, live(rig).Containers]).toEqual([undefined, [{ Name: "web" }, { Name: "job", Settings }]]);
  });

  it("keeps the members of initProvider", async () => {
    const spec = { initProvider: { desiredState: { Tags: tags("first") } } };
    const manifests = [app({}, { ...exclusive("Tags"), spec })];
    const rig = await applied(manifests);
    edit(rig, ({ Tags }) => Tags.push(...tags("team")));
    await rig.settle(manifests);
    expect(tagKeys(rig)).toEqual([OWNER, "first"]);
  });

  it("loses a member that may hold data only with consent, and not once the annotation is gone", async () => {
    const manifests = [app({}, exclusive("Replicas"))];
    const rig = await applied(manifests);
    edit(rig, (found) => Object.assign(found, { Replicas: [{ Region: "us-east-1" }] }));
    const asked = await rig.apply(manifests);
    expect([asked.writes, asked.problems]).toEqual([[], expect.stringContaining("any data in Replicas[us-east-1]")]);
    expect((await rig.fork().settle([app({})], { allowDestroy: "*" })).writes).toEqual([]);
    await rig.settle(manifests, { allowDestroy: "*" });
    expect(live(rig).Replicas).toBeUndefined();
  });

  it("of an observe-only resource reports what others added, and writes nothing", async () => {
    const rig = await applied([app({})]);
    edit(rig, ({ Tags }) => Tags.push(...tags("team")));
    const run = await rig.apply([app({}, { ...exclusive("Tags"), spec: { managementPolicies: ["Observe"] } })]);
    expect([run.writes, rig.record("db")?.status.drift?.map(({ path }) => path)]).toEqual([[], ["Tags[team]"]]);
  });

  it("drops a table's foreign index with its attribute, after consent", async () => {
    const rig = new Rig();
    const declared = cloudTable({ BillingMode: "PAY_PER_REQUEST", GlobalSecondaryIndexes: [cloudIndex("a")] });
    const manifests = [{ ...declared, metadata: { name: "orders", ...exclusive("GlobalSecondaryIndexes") } }];
    await rig.settle(manifests);
    for (const key of ["b", "c"]) await rig.outsider((dynamodb) => dynamodb.updateTable(foreignIndex(key)));
    expect((await rig.apply(manifests)).writes).toEqual([]);
    const run = await rig.settle(manifests, { allowDestroy: "*" });
    expect([indexNames(rig), run.writes.length, run.refused]).toEqual([["by-a"], 2, []]);
  });

  it.for([
    ["Tag", /Tag, in evenkeel.dev\/exclusive, is not a property .*Did you mean "Tags"/],
    ["Environment", /is not a list or a map.*Did you mean "Environment.Variables"/],
    ["Size", /is not a list or a map.*Choose among Tags, /],
    ["Policy", /is not a list or a map/],
    ["Zones", /cannot change after creation/],
    ["Containers[wbe].Settings", /does not declare.*Did you mean "Containers\[web\]"/],
  ] as const)("named %s blocks the create and any update", async ([path, message]) => {
    const Containers = [{ Name: "web" }];
    const rig = await applied([app({ Containers })]);
    const wrong = [
      app({ Containers, Size: 2 }, exclusive(path)),
      { ...app({ Containers, Name: "new" }), metadata: { name: "new", ...exclusive(path) } },
    ];
    const run = await rig.apply(wrong);
    expect([run.writes, run.outcomes.map((outcome) => outcome?.type)]).toEqual([[], ["blocked", "blocked"]]);
    expect(run.problems).toMatch(message);
    expect(run.problems).toContain("test.yaml:1");
  });
});

describe("a member that keeps coming back", () => {
  const manifests = [app({}, exclusive("Tags"))];
  async function afterRounds(rounds: number, pause: number) {
    const rig = await applied(manifests);
    for (let round = 0; round < rounds; round++) {
      edit(rig, ({ Tags }) => Tags.push(...tags("theirs")));
      await rig.settle(manifests);
      rig.clock.advance(pause);
    }
    edit(rig, ({ Tags }) => Tags.push(...tags("theirs", "other")));
    return rig;
  }

  const reported = expect.stringContaining("Tags[theirs] has come back 7 times");

  it("is removed every time, and reported until it has stayed away for a day", async () => {
    const rig = await afterRounds(7, HOUR);
    expect((await rig.plan(manifests))[0]?.notes).toEqual([reported]);
    await rig.settle(manifests);
    expect([tagKeys(rig), notesOf(rig, "db")]).toEqual([[OWNER], [reported]]);
    rig.clock.advance(DAY);
    expect([(await rig.settle(manifests)).writes, notesOf(rig, "db")]).toEqual([[], []]);
  });

  it("is not reported if it stays away for a day each time", async () => {
    const rig = await afterRounds(6, DAY);
    await rig.settle(manifests);
    expect([tagKeys(rig), notesOf(rig, "db")]).toEqual([[OWNER], []]);
  });

  it("is not one whose removal has only been refused", async () => {
    const rig = await afterRounds(0, HOUR);
    for (let round = 0; round < 6; round++) {
      rig.sandbox.failNextRequest({ errorCode: "InvalidRequest" });
      await rig.apply(manifests);
      rig.clock.advance(2 * HOUR);
    }
    await rig.settle(manifests);
    expect([tagKeys(rig), notesOf(rig, "db")]).toEqual([[OWNER], []]);
  });
});

describe("a member that AWS keeps", () => {
  it("is not removed for ever, and the message says to declare it", async () => {
    const manifests = [app({}, exclusive("Tags"))];
    const rig = await applied(manifests);
    const putBack = () => tagKeys(rig).includes("default") || edit(rig, ({ Tags }) => Tags.push(...tags("default")));
    const receive = rig.sandbox.receive.bind(rig.sandbox);
    rig.sandbox.receive = (request) => {
      putBack();
      return receive(request);
    };
    const run = await rig.apply(manifests);
    expect([run.writes.length, run.problems]).toEqual([3, expect.stringMatching(/Tags\[default\].*declare it/)]);
    rig.clock.advance(7 * DAY);
    expect((await rig.apply(manifests)).writes).toEqual([]);
    expect((await rig.settle([app({ Tags: tags("default") }, exclusive("Tags"))])).writes).toEqual([]);
  });
});

describe("a member that holds data", () => {
  const KeySchema = [{ AttributeName: "id", KeyType: "HASH" }];
  const replicas = (...regions: string[]) => ({
    Replicas: regions.map((Region) => ({ Region, TableClass: "STANDARD", DeletionProtectionEnabled: false })),
  });
  const indexes = (...names: string[]) => ({
    GlobalSecondaryIndexes: names.map((IndexName) => ({ IndexName, KeySchema, Projection: { ProjectionType: "ALL" } })),
  });
  const globalTable = (state: object) =>
    resource("orders", "AWS::DynamoDB::GlobalTable", {
      TableName: "orders",
      KeySchema,
      AttributeDefinitions: [{ AttributeName: "id", AttributeType: "S" }],
      ...replicas("eu-west-1"),
      ...state,
    });

  it.for([
    ["a replica", replicas("eu-west-1", "us-east-1"), {}],
    ["a replica that gives way to another", replicas("eu-west-1", "us-east-1"), replicas("eu-west-1", "us-west-2")],
    ["an index", indexes("by-a", "by-b"), indexes("by-a")],
    ["a renamed index", indexes("by-a"), indexes("by-b")],
    ["the last index", indexes("by-a"), {}],
    ["the stream", { StreamSpecification: { StreamViewType: "KEYS_ONLY" } }, {}],
  ] as const)("needs consent without the annotation too: %s of a GlobalTable", async ([, before, after]) => {
    const rig = new Rig();
    await rig.settle([globalTable({})]);
    expect((await rig.settle([globalTable(before)])).writes).toEqual(["UpdateResource"]);
    const asked = await rig.apply([globalTable(after)]);
    expect([asked.writes, asked.problems]).toEqual([[], expect.stringContaining("any data in")]);
    expect((await rig.settle([globalTable(after)], { allowDestroy: "*" })).writes).toEqual(["UpdateResource"]);
  });

  it("needs consent in an exclusive list that is one value, beside a declared member", async () => {
    const manifests = [app({ Volumes: ["ours"] }, exclusive("Volumes"))];
    const rig = await applied(manifests);
    edit(rig, ({ Volumes }) => Volumes.push("theirs"));
    const asked = await rig.apply(manifests);
    expect([asked.writes, asked.problems]).toEqual([[], expect.stringContaining("any data in Volumes")]);
  });
});

// The sandbox does not attach these to their holders, so each test shows the holder as AWS would.
describe("a member that another resource of the stack adds", () => {
  const PolicyDocument = { Statement: [{ Effect: "Allow", Action: "s3:GetObject", Resource: "*" }] };
  const role = (RoleName: string) =>
    resource(
      RoleName,
      "AWS::IAM::Role",
      { RoleName, AssumeRolePolicyDocument: PolicyDocument },
      exclusive("Policies, ManagedPolicyArns"),
    );
  const inline = (PolicyName: string) => ({ PolicyName, PolicyDocument });

  it("stays on its own role, and only there", async () => {
    const rig = new Rig();
    const manifests = [
      role("app"),
      role("other"),
      resource("reads", "AWS::IAM::RolePolicy", { RoleName: ref("app#id"), ...inline("reads") }),
      resource("named", "AWS::IAM::ManagedPolicy", { ManagedPolicyName: "named", Roles: ["app"], PolicyDocument }),
      resource("unnamed", "AWS::IAM::ManagedPolicy", { Roles: ["app"], PolicyDocument }),
    ];
    await rig.settle(manifests);
    const ours = ["arn:aws:iam::123456789012:policy/named", rig.record("unnamed")?.external?.externalName];
    const others = ["arn:aws:iam::aws:policy/named", "arn:aws:iam::123456789012:policy/rogue"];
    for (const name of ["app", "other"])
      rig.sandbox.editCloudResource("AWS::IAM::Role", name, (found) =>
        Object.assign(found, { Policies: [inline("reads"), inline("rogue")], ManagedPolicyArns: [...ours, ...others] }),
      );
    await rig.settle(manifests);
    const roles = propertiesOf(rig, { typeName: "AWS::IAM::Role" });
    expect(Object.fromEntries(roles.map((one) => [one.RoleName, [one.Policies, one.ManagedPolicyArns]]))).toEqual({
      app: [[inline("reads")], ours],
      other: [undefined, undefined],
    });
    expect(notesOf(rig, "app")).toContain("Policies[reads] is left alone, for cloudcontrol.Resource/reads");
    expect((await rig.settle(manifests)).writes).toEqual([]);
  });

  it.for([[[]], [[{ Protocol: "email", Endpoint: "own@example.com" }]]])(
    "stays in a list that is one value, beside %j",
    async ([own = []]) => {
      const rig = new Rig();
      const subscriber = (name: string) => ({ Protocol: "email", Endpoint: `${name}@example.com` });
      const manifests = [
        resource(
          "news",
          "AWS::SNS::Topic",
          { TopicName: "news", Subscription: own.length > 0 ? own : undefined },
          exclusive("Subscription"),
        ),
        resource("ops", "AWS::SNS::Subscription", { TopicArn: ref("news#id"), ...subscriber("ops") }),
      ];
      await rig.settle(manifests);
      rig.sandbox.editCloudResource("AWS::SNS::Topic", rig.record("news")?.external?.externalName ?? "", (found) =>
        Object.assign(found, { Subscription: [subscriber("rogue"), subscriber("ops"), ...own] }),
      );
      expect((await rig.settle(manifests)).writes).toEqual(["UpdateResource"]);
      expect(propertiesOf(rig, { typeName: "AWS::SNS::Topic" })[0]?.Subscription).toEqual([...own, subscriber("ops")]);
    },
  );

  it("stays in a security group, even before the group's id is known to the rule", async () => {
    const rig = new Rig();
    const rule = (port: number) => ({ IpProtocol: "tcp", FromPort: port, ToPort: port, CidrIp: "10.0.0.0/8" });
    const group = (annotations = {}) =>
      resource(
        "web",
        "AWS::EC2::SecurityGroup",
        { GroupDescription: "web" },
        exclusive("SecurityGroupIngress", annotations),
      );
    const https = resource("https", "AWS::EC2::SecurityGroupIngress", { GroupId: ref("web#id"), ...rule(443) });
    await rig.settle([group()]);
    const id = rig.record("web")?.external?.externalName ?? "";
    rig.sandbox.editCloudResource("AWS::EC2::SecurityGroup", id, (found) =>
      Object.assign(found, { SecurityGroupIngress: [rule(22), rule(443)] }),
    );
    await rig.forget("cloudcontrol.Resource/web");
    await rig.settle([group({ "crossplane.io/external-name": id }), https]);
    expect(propertiesOf(rig, { typeName: "AWS::EC2::SecurityGroup" })[0]?.SecurityGroupIngress).toEqual([rule(443)]);
  });
});
