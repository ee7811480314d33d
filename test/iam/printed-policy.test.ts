import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ScalableDimension } from "@aws-sdk/client-application-auto-scaling";
import { describe, expect, it } from "vitest";
import { resourcePermissions } from "../../src/kinds/cloudcontrol/permissions.ts";
import { compileSchema } from "../../src/kinds/cloudcontrol/schema/type-schema.ts";
import { KindRegistry } from "../../src/model/kind-registry.ts";
import { Policies } from "../../src/sandbox/iam/policy.ts";
import { policyFor, sizeOf, splitPolicy } from "../../src/stack/iam-policy.ts";
import { cloudAccount, cloudTable, DATABASE, ref, resource, units } from "../support/cloud-control.ts";
import { LeastPrivilegeRig, PolicyPrinter, withPermissions } from "../support/least-privilege.ts";
import { capacity, index, ON_DEMAND, policy, replica, table, target } from "../support/manifests.ts";
import { load, type Manifests, REGION } from "../support/rig.ts";
import { findThirdPartyData } from "../support/third-party-data.ts";

const ROLE = "arn:aws:iam::123456789012:role/deployer";
const KEPT = { spec: { deletionPolicy: "Orphan" } };
const schemas = findThirdPartyData("cloudformation-schemas");

async function printed(manifests: Manifests, options: Parameters<PolicyPrinter["policyOf"]>[1] = {}, type?: object) {
  const printer = new PolicyPrinter();
  if (type) printer.sandbox.addSchema(type);
  const { document, leftOut, risks } = await printer.policyOf(load(manifests), options);
  const policies = new Policies(splitPolicy(document));
  return { leftOut, risks, allows: (action: string, arn = "*") => policies.evaluate(action, arn) === "allowed" };
}

function withRole(roleArn: string) {
  const { spec, ...rest } = resource("db", DATABASE.typeName, { Name: "shop", Engine: "pg" });
  return { ...rest, spec: { forProvider: { ...spec.forProvider, roleArn } } };
}

describe("the printed policy suffices", () => {
  const dimensions = Object.values(ScalableDimension).filter((dimension) => !dimension.startsWith("dynamodb:"));

  it.each(dimensions)("to register %s", async (scalableDimension) => {
    const rig = LeastPrivilegeRig.create();
    // EMR has no service-linked role.
    const roleArn = scalableDimension.startsWith("elasticmapreduce:") ? ROLE : undefined;
    const fields = { scalableDimension, serviceNamespace: scalableDimension.split(":")[0], resourceId: "some/thing" };
    await rig.settle([target("Read", undefined, { ...fields, roleArn })]);
    expect(rig.sandbox.scalableTargets()).toHaveLength(1);
  });

  it("to register a target with a role, and passes no other role", async () => {
    const fields = { serviceNamespace: "ecs", scalableDimension: "ecs:service:DesiredCount", roleArn: ROLE };
    const manifests = [target("Read", undefined, { ...fields, resourceId: "service/shop/web" })];
    const { writes } = await LeastPrivilegeRig.create().settle(manifests);
    expect(writes).toEqual(["RegisterScalableTarget"]);
    expect((await printed(manifests)).allows("iam:PassRole", `${ROLE}-2`)).toBe(false);
    expect((await printed(manifests, { readOnly: true })).allows("iam:PassRole", ROLE)).toBe(false);
  });

  it("to remove a replica from a table that is itself kept", async () => {
    const rig = LeastPrivilegeRig.create();
    const replicated = (...regions: string[]) => [
      table({ ...ON_DEMAND, replica: regions.map((regionName) => ({ regionName })) }, KEPT),
    ];
    await rig.settle(replicated("us-east-1", "us-west-2"));
    await rig.settle(replicated("us-east-1"), { allowDestroy: "*" });
    expect(rig.sandbox.tables()).toHaveLength(2);
  });

  it("to put a policy that is kept in place of the one that DynamoDB made for a new index", async () => {
    const rig = LeastPrivilegeRig.create();
    const keptPolicy = (index?: string) => {
      const { spec, ...rest } = policy("Write", index);
      return { ...rest, spec: { ...spec, ...KEPT.spec } };
    };
    const others = [target("Write"), keptPolicy(), replica("us-east-1")];
    await rig.settle([table(capacity(5)), ...others]);
    const indexed = table({ ...capacity(5), globalSecondaryIndex: [index("a", capacity(5))] });
    const { writes } = await rig.settle([indexed, ...others, target("Write", "by-a"), keptPolicy("by-a")]);
    expect(writes).toContain("DeleteScalingPolicy");
  });

  it("for a Cloud Control resource with a role, whose plan may pass that role alone", async () => {
    const type = withPermissions(DATABASE);
    const rig = LeastPrivilegeRig.create([type]);
    await rig.settle([withRole(ROLE)]);
    expect(await rig.plan([withRole(ROLE)])).toMatchObject([{ action: "none", problems: [] }]);
    const { allows } = await printed([withRole(ROLE)], { readOnly: true }, type);
    expect([allows("iam:PassRole", `${ROLE}-2`), allows("data:DescribeDatabase")]).toEqual([false, false]);
  });

  const scaled = { ServiceNamespace: "ecs", ScalableDimension: "ecs:service:DesiredCount", ResourceId: "service/a/b" };
  const throughCloudControl = (size: number) => [
    cloudTable({
      ...units(size),
      SSESpecification: { SSEEnabled: true, SSEType: "KMS", KMSMasterKeyId: "alias/orders" },
      Tags: [{ Key: `tag-${size}`, Value: "a" }],
    }),
    resource("web", "AWS::ApplicationAutoScaling::ScalableTarget", { ...scaled, MinCapacity: 1, MaxCapacity: size }),
    cloudAccount("shop", { Tags: [{ Key: `tag-${size}`, Value: "a" }] }),
  ];

  it.for([
    ["the sandbox's", {}],
    ["AWS's", { schemas }],
  ] as const)("for the types that act on other services, with %s schemas", async ([, options], { skip }) => {
    if ("schemas" in options && !schemas) skip();
    // One at a time, so that none borrows another's actions.
    for (const at of [0, 1, 2]) {
      const rig = LeastPrivilegeRig.create([], options);
      for (const size of [2, 3]) await rig.settle([throughCloudControl(size)[at]]);
      expect(await rig.plan([throughCloudControl(3)[at]])).toMatchObject([{ action: "none", problems: [] }]);
      expect((await rig.destroy()).settled).toBe(true);
    }
  });

  it("for a DynamoDB state, on its table alone", async () => {
    const arn = (name: string) => `arn:aws:dynamodb:${REGION}:123456789012:table/${name}`;
    const [full, readOnly] = [
      await printed([], { stateTable: "states" }),
      await printed([], { stateTable: "states", readOnly: true }),
    ];
    const actions = ["DescribeTable", "GetItem", "Query", "PutItem", "UpdateItem", "DeleteItem", "CreateTable"];
    const allowed = ({ allows }: typeof full, name: string) =>
      actions.filter((action) => allows(`dynamodb:${action}`, arn(name)));
    expect([allowed(full, "states"), allowed(readOnly, "states")]).toEqual([actions, actions.slice(0, 3)]);
    expect(allowed(full, "states-2")).toEqual([]);
  });
});

describe("the printed policy leaves out", () => {
  it("the deletion of a replica that is kept", async () => {
    const { allows } = await printed([table(ON_DEMAND, KEPT), replica("us-east-1", {}, KEPT)]);
    expect([allows("dynamodb:CreateTableReplica"), allows("dynamodb:DeleteTable")]).toEqual([true, false]);
  });

  it("the writes that a read handler lists, from a plan and from what is only observed, and names them", async () => {
    const type = withPermissions(DATABASE);
    type.handlers.read.permissions.push("iam:PassRole", "kms:Decrypt");
    const db = (spec = {}) => [resource("db", type.typeName, { Name: "shop", Engine: "pg" }, { spec })];
    const policies = [
      await printed(db(), { readOnly: true }, type),
      await printed(db({ managementPolicies: ["Observe"] }), {}, type),
      await printed(db(), {}, type),
    ];
    expect(policies.map(({ allows, leftOut }) => [allows("kms:Decrypt"), allows("iam:PassRole"), leftOut])).toEqual([
      [false, false, ["iam:PassRole", "kms:Decrypt"]],
      [false, false, ["iam:PassRole", "kms:Decrypt"]],
      [true, true, []],
    ]);
  });

  it("a role that comes from another resource, from a plan", async () => {
    const manifests = [table(), withRole(ref("orders#arn"))];
    expect((await printed(manifests, { readOnly: true }, DATABASE)).leftOut).toEqual(["iam:PassRole"]);
    expect((await printed(manifests, {}, DATABASE)).allows("iam:PassRole", ROLE)).toBe(true);
  });
});

it("names what it allows on any resource that a reader may not expect", async () => {
  const replicated = { ...ON_DEMAND, replica: [{ regionName: "us-east-1" }] };
  const aurora = {
    serviceNamespace: "rds",
    scalableDimension: "rds:cluster:ReadReplicaCount",
    resourceId: "cluster:a",
  };
  const risky = [table(replicated, KEPT), target("Read", undefined, aurora), withRole(ref("table/orders#arn"))];
  const named = async (manifests: Manifests, readOnly = false) =>
    (await printed(manifests, { readOnly }, DATABASE)).risks.map((risk) => risk.split(" ")[0]);
  expect(await named(risky)).toEqual(["dynamodb:DeleteTable", "rds:DeleteDBInstance", "iam:PassRole"]);
  expect([await named(risky, true), await named([table(replicated), withRole(ROLE)])]).toEqual([[], []]);
});

it("a policy is split into managed policies that allow the same, whether it has many actions or many roles", () => {
  const many = (prefix: string) => Array.from({ length: 700 }, (_, at) => `${prefix}${at}`);
  const [actions, roles] = [many("data:Describe"), many(ROLE)];
  const documents = splitPolicy({
    Version: "2012-10-17",
    Statement: [
      { Sid: "Read", Effect: "Allow", Action: actions, Resource: "*" },
      { Sid: "PassRole", Effect: "Allow", Action: ["iam:PassRole"], Resource: roles },
    ],
  });
  const statements = documents.flatMap(({ Statement }) => Statement);
  const of = (Sid: string) => statements.filter((statement) => statement.Sid === Sid);
  expect(of("Read").flatMap(({ Action }) => Action)).toEqual(actions);
  expect(of("PassRole").flatMap(({ Resource }) => Resource)).toEqual(roles);
  expect(documents.map(sizeOf).filter((size, at) => size > 6144 || (size < 6000 && at < documents.length - 1))).toEqual(
    [],
  );
});

describe.skipIf(!schemas)("for each of AWS's schemas", () => {
  interface Listed {
    permissions?: string[];
  }
  const WRITES =
    /:(Add|Allocate|Associate|Attach|Cancel|Connect$|Create|Decrypt|Delete|Deregister|Disable|Disassociate|Enable|Encrypt|Generate|Modify|Pass|Put|ReEncrypt|Register|Remove|Retire|Revoke|Schedule|Set|Tag|Untag|Update|APIAccess|Gateway(Dis)?Associate|GetWebIdentityToken|\*)/i;

  it("no listed action is lost, and the read-only policy has every tag read and no write", async () => {
    const { runtime } = new PolicyPrinter();
    const [template] = load([resource("one", "A::B::C", {})]);
    if (!template) throw new Error("the manifest did not load");
    const faults: string[] = [];
    let checked = 0;
    for (const file of readdirSync(schemas ?? "").filter((name) => name.endsWith(".json"))) {
      const whole: { typeName: string; handlers?: Record<string, Listed>; tagging?: Listed } = JSON.parse(
        readFileSync(join(schemas ?? "", file), "utf8"),
      );
      const { typeName, handlers = {}, tagging } = whole;
      // DescribeType is left out for speed: the kind is given the schema that it would have returned.
      const needed = resourcePermissions({ region: REGION, typeName, state: {} }, compileSchema(whole));
      await runtime.kinds.load([template.kind]);
      const kind = runtime.kinds.require(template.kind);
      const given = {
        ...runtime,
        kinds: new KindRegistry(async () => ({ ...kind, prepare: undefined, permissionsOf: () => needed })),
      };
      const actionsOf = async (readOnly: boolean) =>
        (await policyFor(given, [template], { readOnly })).document.Statement.flatMap(({ Action }) => Action);
      const [full, readOnly] = [await actionsOf(false), await actionsOf(true)];
      const allowed = new Set(full.map((action) => action.toLowerCase()));
      const listed = [...Object.values(handlers), tagging].flatMap((section) => section?.permissions ?? []);
      const reads = new Set(readOnly.map((action) => action.toLowerCase()));
      const wrong = [
        ...listed.filter((action) => action !== "" && !allowed.has(action.toLowerCase())),
        ...(tagging?.permissions ?? []).filter((one) => /:(List|Get|Desc)/.test(one) && !reads.has(one.toLowerCase())),
        ...readOnly.filter((action) => WRITES.test(action)),
      ];
      if (wrong.length > 0) faults.push(`${typeName}: ${wrong}`);
      checked++;
    }
    expect(faults).toEqual([]);
    expect(checked).toBeGreaterThan(1400);
  });
});
