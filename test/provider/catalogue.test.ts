import { describe, expect, it } from "vitest";
import { loadProviderDefinitions } from "../../src/kinds/provider/catalogue/kinds.ts";
import { KILL_TESTED, LIFE_CYCLE_TESTED } from "../../src/kinds/provider/catalogue/tested.ts";
import { unresolvedProblem } from "../../src/kinds/shared/dialects.ts";
import { graphOf } from "../../src/manifests/load.ts";
import type { Resource } from "../../src/model/resource.ts";
import { table } from "../support/cli.ts";
import { object, readObjects } from "./support/catalogue.ts";

const role = (name: string, rest = {}, kind = "iam.Role") => object(kind, name, { assumeRolePolicy: "{}" }, rest);
const subnet = (name: string, rest = {}) =>
  object(
    "ec2.Subnet",
    name,
    { vpcId: "vpc-1" },
    { ...rest, metadata: { labels: { tier: "db" }, ...Reflect.get(rest, "metadata") } },
  );
const named = (externalName: string) => ({
  metadata: { annotations: { "crossplane.io/external-name": externalName } },
});
const database = (fields: object, kind = "rds.Instance/v1beta3") =>
  object(kind, "db", { instanceClass: "db.t3.micro", ...fields });
const secret = (namespace: string, stringData: object) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name: "db", namespace },
  stringData,
});

async function argumentsOf(manifest: ReturnType<typeof object>) {
  const { resource, messages } = await readObjects([manifest]);
  expect(messages).toEqual([]);
  return resource(manifest.metadata.name).spec.arguments;
}

/** Gives each input the text `NAME#PATH`. */
const bound = <Spec>(resource: Resource<Spec>) =>
  resource.bind?.((from, path) => `${from.replace(/.*\//, "")}#${path}`);

describe("fields", () => {
  it("have the provider's names and shapes, whichever version writes them", async () => {
    const block = { status: "Enabled" };
    const versions = { v1beta1: [block], v1beta2: block, m: block };
    for (const [version, versioningConfiguration] of Object.entries(versions))
      expect(
        await argumentsOf(object(`s3.BucketVersioning/${version}`, "a", { bucket: "logs", versioningConfiguration })),
      ).toEqual({ bucket: "logs", versioning_configuration: [block] });
  });

  it("have the region apart, and none where the type has none", async () => {
    const { resource } = await readObjects([role("app", named("App")), object("ec2.VPC", "main")]);
    expect(resource("app").spec).toEqual({
      apiVersion: "iam.aws.upbound.io/v1beta1",
      arguments: { assume_role_policy: "{}", name: "App" },
      externalName: "App",
      objectName: "app",
    });
    expect(resource("main").spec).toMatchObject({ region: "eu-west-1", arguments: {} });
  });

  it("of initProvider count only at creation", async () => {
    const initProvider = { assumeRolePolicy: "{}", tags: { first: "1" } };
    const { resource } = await readObjects([
      object("iam.Role", "app", { tags: { a: "b" } }, { spec: { initProvider } }),
    ]);
    expect(resource("app").spec.arguments).toEqual({ name: "app", tags: { a: "b" } });
    expect(resource("app").initial.arguments).toEqual({
      name: "app",
      assume_role_policy: "{}",
      tags: { a: "b", first: "1" },
    });
  });

  it("that are null, or are empty text and not required, are not set", async () => {
    const fields = { assumeRolePolicy: "{}", path: "", description: null, tags: { empty: "" } };
    expect(await argumentsOf(object("iam.Role", "app", fields))).toEqual({
      name: "app",
      assume_role_policy: "{}",
      tags: { empty: "" },
    });
    expect(await argumentsOf(object("ec2.Tag", "a", { resourceId: "vpc-1", key: "k", value: "" }))).toMatchObject({
      value: "",
    });
  });

  it("are required only where the policies allow Create", async () => {
    const versioning = (spec: object) =>
      object("s3.BucketVersioning/v1beta2", "a", { versioningConfiguration: {} }, { spec });
    expect((await readObjects([versioning({})])).messages).toEqual([
      "error: spec.forProvider.bucket: is required, or bucketRef or bucketSelector",
      "error: spec.forProvider.versioningConfiguration.status: is required",
    ]);
    expect((await readObjects([versioning({ managementPolicies: ["Observe"] })])).messages).toEqual([]);
  });

  it.each([
    [{ pth: "/" }, 'spec.forProvider.pth: unknown field. Did you mean "path"?'],
    [{ maxSessionDuration: "60" }, "Remove the quotes"],
    [{ tags: { a: "x".repeat(257) } }, "spec.forProvider.tags.a: a tag value may have at most 256 characters"],
  ])("that are wrong are named: %j", async (fields, message) => {
    const { messages } = await readObjects([object("iam.Role", "app", { assumeRolePolicy: "{}", ...fields })]);
    expect(messages).toEqual([expect.stringContaining(message)]);
  });

  it("that the pinned provider lacks are errors that say so, unless they are empty", async () => {
    const { messages } = await readObjects([object("transfer.Server", "a", { ipAddressType: "DUALSTACK" })]);
    expect(messages).toEqual([
      expect.stringMatching(/ipAddressType: is not supported: terraform-provider-aws 6.* lacks it/),
    ]);
    expect(await argumentsOf(object("transfer.Server", "a", { ipAddressType: "" }))).not.toHaveProperty(
      "ip_address_type",
    );
  });

  it.each([
    ["rds.Instance", { instanceClass: "a", name: "shop" }, { db_name: "shop" }],
    [
      "elasticache.ReplicationGroup",
      { replicationGroupDescription: "d", clusterMode: [{ numNodeGroups: 2 }], clusterOperationMode: "enabled" },
      { description: "d", num_node_groups: 2, cluster_mode: "enabled" },
    ],
    [
      "autoscaling.AutoscalingGroup",
      { minSize: 0, maxSize: 1, tags: [{ key: "a", value: "b", propagate_at_launch: "true" }] },
      { tag: [{ key: "a", value: "b", propagate_at_launch: true }] },
    ],
    [
      "kafka.Cluster",
      {
        ...{ clusterName: "a", kafkaVersion: "3", numberOfBrokerNodes: 3 },
        brokerNodeGroupInfo: [{ instanceType: "t", clientSubnets: ["s"], securityGroups: ["g"], ebsVolumeSize: 9 }],
      },
      { broker_node_group_info: [{ storage_info: [{ ebs_storage_info: [{ volume_size: 9 }] }] }] },
    ],
  ])("of an old version of %s are converted", async (kind, fields, expected) => {
    expect(await argumentsOf(object(kind, "a", fields))).toMatchObject(expected);
  });

  it("under an old name give way to the new one, with a warning", async () => {
    const { resource, messages } = await readObjects([database({ name: "old", dbName: "new" }, "rds.Instance")]);
    expect(resource("db").spec.arguments.db_name).toBe("new");
    expect(messages).toEqual([
      expect.stringMatching(/^warning: spec.forProvider.name: has no effect: dbName replaces it/),
    ]);
  });

  it("that only key a list for server-side apply give no argument", async () => {
    const listener = object("elbv2.LBListener", "a", {
      loadBalancerArn: "a",
      defaultAction: [{ index: "0", type: "forward" }],
    });
    expect((await argumentsOf(listener)).default_action).toEqual([{ type: "forward" }]);
  });

  it("can be exclusive if they are maps, sets or lists of blocks", async () => {
    const exclusive = (paths: string) =>
      role("app", { metadata: { annotations: { "evenkeel.dev/exclusive": paths } } });
    const { resource } = await readObjects([exclusive("tags, managedPolicyArns, inlinePolicy")]);
    expect(resource("app").exclusivePaths).toHaveLength(3);
    expect((await readObjects([exclusive("path")])).messages).toEqual([
      expect.stringContaining("is not a list or map"),
    ]);
  });
});

it.each([
  [false, undefined],
  [true, true],
])("reads a rule's self: %s as %s, since the provider refuses false beside another source", async (self, expected) => {
  const rule = { type: "ingress", protocol: "tcp", fromPort: 1, toPort: 1, securityGroupId: "sg-1", self };
  const { resource } = await readObjects([object("ec2.SecurityGroupRule", "a", rule)]);
  expect(resource("a").spec.arguments.self).toBe(expected);
});

it("refuses a kind that the provider does not implement, by name", async () => {
  const { messages } = await readObjects([object("mq.User/v1alpha1", "a")]);
  expect(messages).toEqual([expect.stringMatching(/cannot serve mq.User: .* has no aws_mq_user/)]);
});

it("lists only real kinds as tested", async () => {
  const listed = await loadProviderDefinitions(({ name }) => LIFE_CYCLE_TESTED.includes(name));
  expect(listed.map(({ name }) => name).sort()).toEqual(LIFE_CYCLE_TESTED.toSorted());
  expect(LIFE_CYCLE_TESTED).toEqual(expect.arrayContaining([...KILL_TESTED]));
});

describe("a reference", () => {
  const attachment = (fields: object, kind = "iam.RolePolicyAttachment") =>
    object(kind, "uses", { policyArn: "arn:a", ...fields });

  it.each([
    [attachment({ roleRef: { name: "app" } }), role("app"), { role: "app#externalName" }],
    [attachment({ role: "", roleRef: { name: "app" } }), role("app"), { role: "app#externalName" }],
    [
      attachment({ role: "old", roleRef: { name: "app", policy: { resolve: "Always" } } }),
      role("app"),
      { role: "app#externalName" },
    ],
    [
      object("lambda.Function/v1beta2", "uses", { role: "r", deadLetterConfig: { targetArnRef: { name: "app" } } }),
      object("sqs.Queue", "app"),
      { dead_letter_config: [{ target_arn: "app#arn" }] },
    ],
    [
      object("apigatewayv2.Route", "uses", { apiId: "a", routeKey: "k", targetRef: { name: "app" } }),
      object("apigatewayv2.Integration", "app", { apiId: "a", integrationType: "MOCK" }),
      { target: "integrations/app#externalName" },
    ],
    [
      object("dynamodb.ContributorInsights", "uses", { tableNameRef: { name: "app" } }),
      table("app"),
      { table_name: "app#id" },
    ],
  ])("takes the output that its extractor names, and waits for its target: %#", async (user, target, expected) => {
    const { resource, messages } = await readObjects([user, target]);
    expect(messages).toEqual([]);
    expect(resource("uses").dependsOn).toEqual([resource("app").address]);
    expect(bound(resource("uses"))?.spec.arguments).toMatchObject(expected);
  });

  it("gives way to the field's own value", async () => {
    const { resource } = await readObjects([attachment({ role: "own", roleRef: { name: "absent" } })]);
    expect(resource("uses")).toMatchObject({ spec: { arguments: { role: "own" } }, inputs: [], unresolved: [] });
  });

  it.each([
    [{ subnetIdRefs: [{ name: "b" }, { name: "c", policy: { resolution: "Optional" } }, { name: "a" }] }, ["b", "a"]],
    [{ subnetIds: [], subnetIdSelector: { matchLabels: { tier: "db" } } }, ["a", "b"]],
  ])("to a list takes every target: %j", async (fields, names) => {
    const { resource, messages } = await readObjects([
      subnet("b"),
      subnet("a"),
      object("rds.SubnetGroup", "uses", fields),
    ]);
    expect(messages).toEqual([]);
    expect(bound(resource("uses"))?.spec.arguments.subnet_ids).toEqual(names.map((name) => `${name}#externalName`));
  });

  it("to a served kind that is not in the files is an error", async () => {
    const { messages } = await readObjects([role("app"), attachment({ roleRef: { name: "ap" } })]);
    expect(messages).toEqual([
      expect.stringMatching(/roleRef: .* -> iam.Role\/ap, which is not in the files. Did you mean "app"/),
    ]);
  });

  it("of a namespaced object stays in its namespace", async () => {
    const user = attachment({ roleRef: { name: "app" } }, "iam.RolePolicyAttachment/m");
    expect((await readObjects([role("app"), user])).messages).toEqual([
      expect.stringContaining("iam.Role/team-a/app, which is not"),
    ]);
    const { resource } = await readObjects([role("app"), role("app", {}, "iam.Role/m"), user]);
    expect(resource("uses").dependsOn).toEqual(["iam.Role/team-a/app"]);
  });

  describe("to a kind that is not served", () => {
    const group = object("rds.SubnetGroup", "uses", { subnetIdSelector: { matchLabels: { tier: "db" } } });

    it("takes the external names and the status in the files", async () => {
      const key = object("kms.Key", "main", {}, { status: { atProvider: { arn: "arn:key" } } });
      const objects = [subnet("a", named("subnet-a")), subnet("b", named("subnet-b")), group, key];
      const { resource } = await readObjects([...objects, database({ kmsKeyIdRef: { name: "main" } })], {
        serve: ["rds.*"],
      });
      expect(resource("uses")).toMatchObject({
        spec: { arguments: { subnet_ids: ["subnet-a", "subnet-b"] } },
        dependsOn: [],
      });
      expect(resource("db").spec.arguments.kms_key_id).toBe("arn:key");
    });

    it("is unresolved if any target has no value, and its remedy names --serve", async () => {
      const { resource } = await readObjects([subnet("a", named("subnet-a")), subnet("b"), group], {
        serve: ["rds.*"],
      });
      expect(resource("uses").spec.arguments).not.toHaveProperty("subnet_ids");
      expect(resource("uses").unresolved.map(unresolvedProblem)).toEqual([
        {
          cause: expect.stringContaining("subnetIds is to come from"),
          remedy: expect.stringContaining("--serve ec2.Subnet"),
        },
      ]);
    });

    it("takes the served matches and the skipped ones together", async () => {
      const objects = [subnet("a"), subnet("b", named("subnet-b")), group];
      const { resource } = await readObjects(objects, { serve: ["rds.*"], stored: ["ec2.Subnet/a"] });
      expect(bound(resource("uses"))?.spec.arguments.subnet_ids).toEqual(["a#externalName", "subnet-b"]);
    });
  });

  it("of a native or Cloud Control kind becomes an input only once its target is served", async () => {
    const objects = [
      object("kms.Key", "main"),
      role("app"),
      table("orders", { serverSideEncryption: { enabled: true, kmsKeyArnRef: { name: "main" } } }),
      {
        apiVersion: "cloudcontrol.evenkeel.dev/v1beta1",
        kind: "Resource",
        metadata: { name: "queue", namespace: "team-a" },
        spec: {
          forProvider: {
            region: "eu-west-1",
            typeName: "AWS::SQS::Queue",
            desiredState: {},
            roleArnRef: { name: "app" },
          },
        },
      },
    ];
    const [served, skipped] = [await readObjects(objects), await readObjects(objects, { serve: [] })];
    expect(served.messages).toEqual([]);
    expect(served.resource("orders")).toMatchObject({ dependsOn: ["kms.Key/main"], unresolved: [] });
    expect(JSON.stringify(bound(served.resource("orders"))?.spec)).toContain("main#arn");
    expect(bound(served.resource("queue"))?.spec).toMatchObject({ roleArn: "app#arn" });
    expect(skipped.resource("orders")).toMatchObject({ dependsOn: [], unresolved: [{ target: "kms.Key/main" }] });
  });

  it.each([
    [attachment({ role: "App" }), role("app", named("App"))],
    [
      attachment({ role: "r", policyArn: "arn:aws:iam::123456789012:policy/team/app" }),
      object("iam.Policy", "app", { policy: "{}" }, named("app")),
    ],
    [object("s3.BucketPolicy", "uses", { bucket: "app", policy: "{}" }), object("s3.Bucket", "app")],
    [object("dynamodb.TableItem", "uses", { tableName: "app", hashKey: "id", item: "{}" }), table("app")],
    [
      object("dynamodb.Tag", "uses", {
        resourceArn: "arn:aws:dynamodb:eu-west-1:123456789012:table/app",
        key: "k",
        value: "v",
      }),
      table("app"),
    ],
  ])("is not needed for order, where a plain value names a manifest: %#", async (user, target) => {
    const { resources } = await readObjects([user, target, role("other")]);
    const { nodes, graph } = graphOf(resources);
    expect(nodes.map((node) => graph.dependenciesOf(node).map(({ address }) => address))).toEqual([
      [nodes[1]?.address],
      [],
      [],
    ]);
  });
});

describe("a SecretRef", () => {
  const passwordSecretRef = { name: "db", namespace: "ops", key: "password" };

  it("leaves a placeholder in the spec, and holds the value aside", async () => {
    const read = async (password: string) =>
      (await readObjects([database({ passwordSecretRef }), secret("ops", { password })])).resource("db");
    const [first, rotated] = [await read("first-password"), await read("second-password")];
    expect(JSON.stringify(first)).not.toContain("first-password");
    expect(first.sensitive?.reveal().spec.arguments.password).toBe("first-password");
    expect(first.sensitive?.inputs).toMatchObject([{ path: "passwordSecretRef", field: { changes: [["password"]] } }]);
    expect(rotated.spec).toEqual(first.spec);
    expect(rotated.sensitive?.version).not.toBe(first.sensitive?.version);
  });

  it("can be a list, inside a block, or a whole Secret", async () => {
    const keys = ["a", "b"].map((key) => ({ ...passwordSecretRef, key }));
    const { resource, messages } = await readObjects([
      secret("ops", { a: "value-a", b: "value-b" }),
      object("elasticache.User/v1beta2", "user", {
        ...{ accessString: "on", engine: "redis", userName: "u" },
        authenticationMode: { type: "password", passwordsSecretRef: keys },
      }),
      object("glue.Connection/v1beta2", "map", {
        catalogId: "1",
        connectionPropertiesSecretRef: { name: "db", namespace: "ops" },
      }),
    ]);
    const revealed = (name: string) => resource(name).sensitive?.reveal().spec.arguments;
    expect(messages).toEqual([]);
    expect(revealed("user")?.authentication_mode).toEqual([{ type: "password", passwords: ["value-a", "value-b"] }]);
    expect(resource("user").sensitive?.inputs[0]?.field.changes).toEqual([["authenticationMode", "passwords"]]);
    expect(revealed("map")?.connection_properties).toEqual({ a: "value-a", b: "value-b" });
    expect(JSON.stringify([resource("user"), resource("map")])).not.toContain("value-a");
  });

  it("of a namespaced object reads only its own namespace", async () => {
    const read = (ref: object, ...secrets: object[]) =>
      readObjects([database({ passwordSecretRef: ref }, "rds.Instance/m"), ...secrets]);
    const [theirs, local] = [secret("ops", { password: "theirs" }), { name: "db", key: "password" }];
    expect((await read(passwordSecretRef, theirs)).messages).toEqual([
      expect.stringContaining("reads only its own namespace"),
    ]);
    expect((await read(local, theirs)).messages).toEqual([
      expect.stringContaining("the Secret team-a/db is not in the files"),
    ]);
    const { resource } = await read(local, theirs, secret("team-a", { password: "ours" }));
    expect(resource("db").sensitive?.reveal().spec.arguments.password).toBe("ours");
  });

  it("is never generated, and may be missing only where that is allowed", async () => {
    const generated = database({ passwordSecretRef, autoGeneratePassword: true });
    expect((await readObjects([generated])).messages).toEqual([
      expect.stringMatching(/^error: spec.forProvider.passwordSecretRef: .* evenkeel does not generate one/),
    ]);
    expect((await readObjects([generated, secret("ops", { password: "given" })])).messages).toEqual([]);
    const { resource } = await readObjects([generated], { missingSecrets: "warn" });
    expect(resource("db").sensitive?.missing).toEqual(["the key password of the Secret ops/db"]);
    expect(resource("db").spec.arguments).not.toHaveProperty("auto_generate_password");
    expect((await readObjects([database({ autoGeneratePassword: true })])).messages).toEqual([
      expect.stringContaining("has no effect: evenkeel does not generate one"),
    ]);
  });
});
