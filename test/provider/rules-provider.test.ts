// The rules of each resource type, against the provider's schemas and against moto.

import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { Markers } from "../../scripts/provider/probe/markers.ts";
import { startProvider } from "../../src/kinds/provider/process/aws-provider.ts";
import { CREATES, NAMING, rulesOf } from "../../src/kinds/provider/types/registry.ts";
import { IRREGULAR } from "../../src/kinds/provider/types/services/all.ts";
import { argumentsOf } from "../../src/kinds/provider/types/templates.ts";
import { MINUTE } from "../../src/model/clock.ts";
import type { JsonObject } from "../../src/model/json.ts";
import { MemoryStore } from "../../src/testing/memory-store.ts";
import type { ObjectType, Type } from "../../src/tfplugin/schema.ts";
import { describeObjectNames } from "./object-names.ts";
import { CACHE_HOME, hasPrograms, providerBinary } from "./support/moto.ts";
import { type Bed, object, type ProviderRig, startBed } from "./support/rig.ts";
import { policyOf, role, secret, vpc } from "./support/samples.ts";

const PLACE = { partition: "aws", account: "123456789012", region: "eu-west-1" };
let bed: Bed;
let types: [string, ObjectType][];

beforeAll(async () => {
  if (!hasPrograms) return undefined;
  const starting = startBed();
  const { schemas, stop } = await startProvider({
    binary: providerBinary(),
    cacheFolder: join(CACHE_HOME, "evenkeel"),
  });
  await stop();
  types = Object.keys(CREATES).map((name) => [name, schemas(name)?.type as ObjectType]);
  bed = await starting;
  return bed.stop;
});

function has(type: Type | undefined, [key, ...rest]: string[]): boolean {
  if (!type || key === undefined) return type !== undefined;
  if ("element" in type) return has(type.element, [key, ...rest]);
  return type.kind === "object" && has(type.attributes[key]?.type, rest);
}

/** Notes each attribute that a rule reads and that the type lacks. */
function watched(type: ObjectType, values: JsonObject, missing: string[], prefix = ""): JsonObject {
  return new Proxy(values, {
    get(_, key: string) {
      const inner = type.attributes[key]?.type;
      if (!inner) missing.push(prefix + key);
      if (!inner || !("element" in inner) || inner.element.kind !== "object") return values[key];
      return [watched(inner.element, {}, missing, `${prefix}${key}.`)];
    },
  });
}

describe.skipIf(!hasPrograms)("the rules of every type", () => {
  it("name only attributes that it has", () => {
    const wrong = types.flatMap(([name, type]) => {
      const [rules, facts] = [rulesOf(name), { ...NAMING[name], ...IRREGULAR[name] }];
      const templates = [facts.id, facts.key, facts.externalName].filter((one) => typeof one === "string");
      const { nameArgument, fingerprint, idAttribute, wholeValues = [], fileArguments = [] } = rules;
      const paths = [nameArgument, fingerprint, idAttribute, facts.attribute, wholeValues, fileArguments].flat();
      const missing = [...paths, ...templates.flatMap(argumentsOf)].filter(
        (path) => path && !has(type, path.split(".")),
      );
      const state = watched(type, {}, missing as string[]);
      for (const read of [rules.isDefault, rules.finishCreate, ...Object.values(rules.connectionDetails ?? {})])
        read?.(state);
      return missing.map((path) => `${name}.${path}`);
    });
    expect(wrong).toEqual([]);
  });

  it("locate a resource by the external name that they give it", () => {
    const wrong = types.filter(([name, type]) => {
      const rules = rulesOf(name);
      if (rules.lookupOf) return false;
      const { config } = new Markers(type, true);
      const declared = rules.completeArguments(config, { objectName: "app" });
      const locator = rules.locate(declared, undefined, PLACE) ?? rules.locate(declared, "given,1", PLACE);
      const state = { ...declared, ...locator };
      const externalName = rules.externalNameOf(state);
      const again = rules.locate(
        rules.completeArguments(config, { objectName: "other", externalName }),
        externalName,
        PLACE,
      );
      return !locator || externalName === "" || JSON.stringify(again) !== JSON.stringify(locator);
    });
    expect(wrong.map(([name]) => name)).toEqual([]);
  });

  it("give a key that the attributes which a read fills in do not change", () => {
    const wrong = types.filter(([name, type]) => {
      const { completeArguments, keyOf } = rulesOf(name);
      const declared = completeArguments(new Markers(type, false).config, { objectName: "app" });
      const computed = Object.entries(type.attributes).filter(([, one]) => one.computed && one.type.kind === "string");
      const state = { ...Object.fromEntries(computed.map(([key]) => [key, "computed"])), ...declared };
      return keyOf(declared) !== undefined && keyOf(declared) !== keyOf(state);
    });
    // A read of these fills in only the value that the key assumes for an absent one.
    const assuming = ["aws_bedrockagentcore_token_vault_cmk", "aws_ecs_service", "aws_security_group_rule"];
    expect(wrong.map(([name]) => name)).toEqual(assuming);
  });
});

const ALLOW = policyOf({ Action: "s3:GetObject", Resource: "*" });
const PUBLIC = policyOf({ Action: "s3:GetObject", Resource: "*", Principal: "*" });
const to = (name: string) => ({ name });

const STACKS: Record<string, (rig: ProviderRig) => { kind: string }[]> = {
  IAM: ({ name }) => [
    role(name),
    object("iam.User", name, {}),
    object("iam.Group", name, {}),
    object("iam.Policy", name, { path: "/team/", policy: ALLOW }),
    object("iam.RolePolicy", name, { roleRef: to(name), policy: ALLOW }),
    object("iam.RolePolicyAttachment", name, { roleRef: to(name), policyArnRef: to(name) }),
    object("iam.GroupPolicyAttachment", name, { groupRef: to(name), policyArnRef: to(name) }),
    object("iam.UserGroupMembership", name, { userRef: to(name), groupRefs: [to(name)] }),
  ],
  S3: ({ name, region }) => [
    object("s3.Bucket", name, { region }),
    ...Object.entries({
      Policy: { policy: PUBLIC },
      Versioning: { versioningConfiguration: [{ status: "Enabled" }] },
      ACL: { acl: "public-read" },
      Notification: { queue: [{ events: ["s3:ObjectCreated:*"], queueArn: `arn:aws:sqs:${region}:123456789012:q` }] },
    }).map(([kind, fields]) => object(`s3.Bucket${kind}`, name, { region, bucketRef: to(name), ...fields })),
  ],
  EC2: (rig) => {
    const [{ region }, vpcIdRef] = [rig, to("main")];
    const tags = (kind: string) => ({ "crossplane-kind": `${kind}.ec2.aws.upbound.io`, "crossplane-name": "main" });
    const ec2 = (kind: string, fields: object) => object(`ec2.${kind}`, "main", { region, ...fields });
    return [
      vpc(rig, { tags: tags("vpc") }),
      ec2("Subnet", { vpcIdRef, cidrBlock: "10.7.1.0/24", tags: tags("subnet") }),
      ec2("RouteTable", { vpcIdRef, tags: tags("routetable") }),
      ec2("InternetGateway", { vpcIdRef, tags: tags("internetgateway") }),
      ec2("SecurityGroup", { vpcIdRef, name: "web", description: "web", tags: tags("securitygroup") }),
      ec2("DefaultSecurityGroup", { vpcIdRef }),
      ec2("RouteTableAssociation", { subnetIdRef: to("main"), routeTableIdRef: to("main") }),
      ec2("Route", { routeTableIdRef: to("main"), gatewayIdRef: to("main"), destinationCidrBlock: "0.0.0.0/0" }),
      ec2("SecurityGroupRule", {
        securityGroupIdRef: to("main"),
        type: "ingress",
        protocol: "tcp",
        fromPort: 80,
        toPort: 80,
        cidrBlocks: ["10.0.0.0/8"],
      }),
    ];
  },
  "SNS, logs and Secrets Manager": ({ name, region }) => [
    object("sns.Topic", name, { region }),
    object("sns.TopicPolicy", name, { region, arnRef: to(name), policy: PUBLIC }),
    object("sns.TopicSubscription", name, {
      region,
      topicArnRef: to(name),
      protocol: "sqs",
      endpoint: `arn:aws:sqs:${region}:123456789012:q`,
    }),
    object("cloudwatchlogs.Group", name, { region }),
    object("cloudwatchlogs.Stream", name, { region, name: "s", logGroupNameRef: to(name) }),
    object("cloudwatchevents.Rule", name, { region, eventBusName: "default", scheduleExpression: "rate(1 day)" }),
    object("secretsmanager.Secret", name, { region, name }),
    object("secretsmanager.SecretVersion", name, {
      region,
      secretIdRef: to(name),
      secretStringSecretRef: { name: "value", namespace: "default", key: "a" },
    }),
    secret("value", { a: "b" }),
  ],
};

describe.skipIf(!hasPrograms).concurrent("what a create has made is found from the manifests alone", () => {
  it.each(Object.entries(STACKS))("in %s", async (_, manifestsOf) => {
    const rig = bed.rig();
    const manifests = manifestsOf(rig);
    // The provider makes up the ids of these two, and never reads by them.
    const records = () =>
      rig.store.records().filter(({ address }) => !/GroupPolicyAttachment|Membership/.test(address));
    const namesOf = () =>
      Object.fromEntries(records().map(({ address, external }) => [address, external?.externalName]));
    await rig.settle(manifests);
    const made = namesOf();

    // Until the first run's listing of tags is too old to be used.
    await new Promise<void>((resolve) => bed.clock.setTimer(MINUTE, resolve));
    rig.store = new MemoryStore("stack-b");
    const { writes } = await rig.settle(manifests, { adopt: "*" });
    expect(writes.filter((action) => !/tag/i.test(action))).toEqual([]);
    expect(namesOf()).toEqual(made);
  });
});

it.skipIf(!hasPrograms)("does not write a secret's version over one that someone else has stored", async () => {
  const rig = bed.rig();
  const { name, region, outsider } = rig;
  const { ARN } = await outsider.json("secretsmanager", "secretsmanager.CreateSecret", {
    Name: name,
    SecretString: "theirs",
  });
  const secretStringSecretRef = { name: "value", namespace: "default", key: "a" };
  const version = object("secretsmanager.SecretVersion", name, { region, secretId: ARN, secretStringSecretRef });

  const { problems, writes } = await rig.apply([version, secret("value", { a: "ours" })]);
  expect(problems).toMatch(/adopt/);
  expect(writes).toEqual([]);
});

it.skipIf(!hasPrograms)("asks once whether a queue exists, and once whether it has a policy", async () => {
  const rig = bed.rig();
  const { name, region, outsider } = rig;
  const { QueueUrl: queueUrl } = await outsider.json("sqs", "AmazonSQS.CreateQueue", { QueueName: `${name}-theirs` });
  const { calls, resources } = await rig.plan([
    object("sqs.Queue", name, { region, name }),
    object("sqs.QueuePolicy", name, { region, queueUrl, policy: PUBLIC }),
  ]);
  const actions = calls.filter(({ service }) => service === "sqs").map(({ action }) => action);
  expect(actions.sort()).toEqual(["GetQueueAttributes", "GetQueueUrl"]);
  expect(resources.map(({ action }) => action)).toEqual(["create", "create"]);
});

it.skipIf(!hasPrograms)("finds a queue and its policy that someone else has made", async () => {
  const rig = bed.rig();
  const { name, region, outsider } = rig;
  const input = { QueueName: name, Attributes: { Policy: PUBLIC } };
  const { QueueUrl: queueUrl } = await outsider.json("sqs", "AmazonSQS.CreateQueue", input);
  const { resources } = await rig.plan(
    [
      object("sqs.Queue", name, { region, name }),
      object("sqs.QueuePolicy", name, { region, queueUrl, policy: PUBLIC }),
    ],
    { adopt: "*" },
  );
  expect(resources.map(({ action }) => action)).toEqual(["adopt", "adopt"]);
});

describeObjectNames(() => bed);
