// The five promises, for the kinds that terraform-provider-aws implements.

import { beforeAll, describe, expect, it } from "vitest";
import { eventually } from "../support/cli.ts";
import { awsError } from "./support/gateway.ts";
import { hasPrograms } from "./support/moto.ts";
import { members } from "./support/outsider.ts";
import { type Bed, object, type ProviderRig, startBed } from "./support/rig.ts";
import { CIDR, crossplaneVpc, policyOf, role, secret, vpc, vpcsOf } from "./support/samples.ts";

let bed: Bed;

beforeAll(async () => {
  if (!hasPrograms) return undefined;
  bed = await startBed();
  return bed.stop;
});

const readRole = async ({ outsider, name }: ProviderRig) =>
  (await outsider.query("iam", "GetRole", { RoleName: name })).Role;
const group = (rig: ProviderRig) =>
  object("ec2.SecurityGroup", "web", {
    region: rig.region,
    name: "web",
    description: "web",
    vpcIdRef: { name: "main" },
  });
const groupsOf = async ({ outsider }: ProviderRig) =>
  members((await outsider.query("ec2", "DescribeSecurityGroups")).securityGroupInfo).filter(
    ({ groupName }) => groupName === "web",
  );

describe.skipIf(!hasPrograms).concurrent("a provider-backed resource", () => {
  describe("is quiet and neighbourly:", () => {
    it("shows changes in the manifest's names, and only reads in a plan and once settled", async () => {
      const rig = bed.rig();
      await rig.settle([role(rig.name, { maxSessionDuration: 3600 })]);
      expect((await rig.settle([role(rig.name, { maxSessionDuration: 3600 })])).writes).toEqual([]);

      const { first, writes } = await rig.plan([role(rig.name, { maxSessionDuration: 7200 })]);
      expect(first?.changes).toEqual([{ path: "maxSessionDuration", from: 3600, to: 7200 }]);
      expect(writes).toEqual([]);
    });

    it("leaves undeclared fields and tags alone, and resets those that are removed", async () => {
      const rig = bed.rig();
      await rig.settle([role(rig.name, { description: "ours", tags: { a: "1", b: "2" } })]);
      await rig.outsider.query("iam", "UpdateRole", {
        RoleName: rig.name,
        Description: "ours",
        MaxSessionDuration: "9000",
      });
      await rig.outsider.query("iam", "TagRole", {
        RoleName: rig.name,
        "Tags.member.1.Key": "theirs",
        "Tags.member.1.Value": "x",
      });

      const { writes } = await rig.settle([role(rig.name, { tags: { a: "1" } })]);
      expect(writes.sort()).toEqual(["UntagRole", "UpdateRoleDescription"]);
      const live = await readRole(rig);
      expect(live).toMatchObject({ MaxSessionDuration: "9000" });
      expect(live.Description ?? "").toBe("");
      expect(
        members(live.Tags)
          .map(({ Key }) => Key)
          .sort(),
      ).toEqual(["a", "evenkeel.dev/owner", "theirs"]);
    });

    it("does not fight an attachment over a role's policies", async () => {
      const rig = bed.rig();
      const [own, attached] = [`${rig.name}-own`, `${rig.name}-attached`];
      const others = [
        ...[own, attached].map((name) =>
          object("iam.Policy", name, { policy: policyOf({ Action: "s3:GetObject", Resource: "*" }) }),
        ),
        object("iam.RolePolicyAttachment", "extra", { roleRef: { name: rig.name }, policyArnRef: { name: attached } }),
      ];
      const all = [role(rig.name, { managedPolicyArnsRefs: [{ name: own }] }), ...others];
      await rig.settle(all);
      expect((await rig.settle(all)).writes).toEqual([]);

      expect((await rig.settle([role(rig.name), ...others])).writes).toEqual(["DetachRolePolicy"]);
      const { AttachedPolicies } = await rig.outsider.query("iam", "ListAttachedRolePolicies", { RoleName: rig.name });
      expect(members(AttachedPolicies).map(({ PolicyName }) => PolicyName)).toEqual([attached]);
    });

    it("does not overwrite a topic that someone else made, though its create would succeed", async () => {
      const rig = bed.rig();
      await rig.outsider.query("sns", "CreateTopic", { Name: "alerts" });
      const { problems, writes } = await rig.apply([
        object("sns.Topic", "alerts", { region: rig.region, displayName: "ours" }),
      ]);
      expect(problems).toMatch(/already exists.*--adopt/);
      expect(writes).toEqual([]);
    });

    it("sets a new bucket's settings, and does not overwrite a policy that a person has set", async () => {
      const rig = bed.rig();
      const { region, name } = rig;
      const settings = [
        object("s3.Bucket", name, { region }),
        object("s3.BucketPublicAccessBlock", name, { region, bucketRef: { name }, blockPublicAcls: true }),
      ];
      await rig.settle(settings);
      const theirs = policyOf({ Action: "s3:GetObject", Principal: "*", Resource: `arn:aws:s3:::${name}/theirs` });
      await rig.outsider.send("s3", "PUT", `/${name}?policy`, theirs);

      const policy = object("s3.BucketPolicy", name, {
        region,
        bucketRef: { name },
        policy: theirs.replace("theirs", "ours"),
      });
      const { problems, writes } = await rig.apply([...settings, policy]);
      expect(problems).toMatch(/already exists/);
      expect(writes).toEqual([]);
    });
  });

  describe("is accountable:", () => {
    it("makes one VPC when the reply to its create is dropped, and finishes it", async () => {
      const rig = bed.rig();
      rig.inject(async ({ action }, forward) =>
        action === "CreateVpc" ? forward().then(() => "drop" as const) : undefined,
      );
      const { writes } = await rig.settle([vpc(rig, { enableDnsHostnames: true })]);
      expect(writes).toEqual(["CreateVpc", "ModifyVpcAttribute"]);
      expect(await vpcsOf(rig)).toHaveLength(1);
    });

    it("creates the VPC after all, when its create never arrived", async () => {
      const rig = bed.rig();
      await rig.apply([vpc(rig)], { killAt: ({ action }) => action === "CreateVpc" && "before" });
      await rig.settle([vpc(rig)]);
      expect(await vpcsOf(rig)).toHaveLength(1);
    });

    it.for([
      ["CreateSecurityGroup", "after"],
      ["RevokeSecurityGroupEgress", "before"],
      ["RevokeSecurityGroupEgress", "after"],
    ] as const)("leaves no default egress rule when it is killed at %s, %s AWS acts", async ([fatal, when]) => {
      const rig = bed.rig();
      const manifests = [vpc(rig), group(rig)];
      expect((await rig.apply(manifests, { killAt: ({ action }) => action === fatal && when })).killed).toBe(true);
      expect((await rig.settle(manifests)).writes).not.toContain("CreateSecurityGroup");
      const groups = await groupsOf(rig);
      expect(groups.map(({ ipPermissionsEgress }) => members(ipPermissionsEgress as object))).toEqual([[]]);
    });

    it("is tainted while the rest of its create is refused, and can be destroyed", async () => {
      const rig = bed.rig();
      rig.inject((call) =>
        call.action === "ModifyVpcAttribute" ? awsError(call, "UnauthorizedOperation", 403) : undefined,
      );
      const { settled, problems } = await rig.apply([vpc(rig, { enableDnsHostnames: true })]);
      expect(settled).toBe(false);
      expect(problems).toMatch(/tainted.*Allow ec2:ModifyVpcAttribute/);
      const [made, ...others] = await vpcsOf(rig);
      expect(others).toEqual([]);
      expect(rig.store.record("ec2.VPC/main")?.external?.externalName).toBe(made?.vpcId);

      expect((await rig.destroy()).settled).toBe(true);
      expect(await vpcsOf(rig)).toEqual([]);
    });

    it("stops and asks when nothing can show whether its create worked", async () => {
      const rig = bed.rig();
      const manifests = [
        object("iam.User", rig.name, {}),
        object("iam.AccessKey", "key", { userRef: { name: rig.name } }),
      ];
      await rig.apply(manifests, { killAt: ({ action }) => action === "CreateAccessKey" && "after" });
      const { problems, writes } = await rig.apply(manifests);
      expect(problems).toMatch(/may exist.*forget/);
      expect(writes).toEqual([]);
    });

    it("stores no secret, whether declared or generated, and writes a rotated one", async () => {
      const rig = bed.rig();
      const manifests = (value: string) => [
        secret("token", { value }),
        object("ssm.Parameter", "token", {
          region: rig.region,
          type: "SecureString",
          valueSecretRef: { namespace: "default", name: "token", key: "value" },
        }),
        object("iam.User", rig.name, {}),
        object("iam.AccessKey", "key", { userRef: { name: rig.name } }),
      ];
      let [generated, seen] = ["", ""];
      rig.inject(async ({ action }, forward) => {
        if (action !== "CreateAccessKey") return undefined;
        const reply = await forward();
        generated = /<SecretAccessKey>(.+?)</.exec(String(reply.body))?.[1] ?? "";
        return reply;
      });
      const put = rig.store.put.bind(rig.store);
      rig.store.put = (record, expected) => {
        seen += JSON.stringify(record);
        return put(record, expected);
      };
      await rig.settle(manifests("first-Zq81"));
      expect((await rig.settle(manifests("first-Zq81"))).writes).toEqual([]);
      seen += JSON.stringify((await rig.plan(manifests("second-Zq82"))).resources);
      expect((await rig.settle(manifests("second-Zq82"))).writes).toEqual(["PutParameter"]);

      const { Parameter } = await rig.outsider.json("ssm", "AmazonSSM.GetParameter", {
        Name: "token",
        WithDecryption: true,
      });
      expect(Parameter.Value).toBe("second-Zq82");
      expect(seen).toContain("CreateAccessKey");
      expect(generated).not.toBe("");
      for (const value of ["Zq81", "Zq82", generated]) expect(seen).not.toContain(value);
    });

    it("does not take a firewall's empty reply for a deleted VPC", async () => {
      const rig = bed.rig();
      await rig.settle([vpc(rig)]);
      let left = 2;
      rig.inject(({ action }) => (action === "DescribeVpcs" && left-- > 0 ? { status: 200, body: "" } : undefined));
      expect((await rig.settle([vpc(rig)])).writes).toEqual([]);
      expect(left).toBeLessThan(0);
    });
  });

  describe("is polite:", () => {
    it("leaves a throttled create to the engine, and does not repeat a denied one", async () => {
      const rig = bed.rig();
      const codes = ["Throttling", "Throttling", "AccessDenied"];
      rig.inject((call) => (call.action === "CreateRole" ? awsError(call, codes.shift() ?? "Unexpected") : undefined));
      const errors: unknown[] = [];
      const { problems, writes } = await rig.apply([role(rig.name)], {
        onEvent: (event) => event.type === "wrote" && errors.push(event.write.error),
      });
      expect(problems).toContain("Allow iam:CreateRole");
      expect(writes).toEqual(["CreateRole", "CreateRole", "CreateRole"]);
      expect(errors).toHaveLength(3);
    });

    it("holds no worker during a long create, and finishes it after a restart", async () => {
      const rig = bed.rig();
      const slow = object("eks.Cluster", "slow", {
        region: rig.region,
        roleArn: "arn:aws:iam::123456789012:role/eks",
        vpcConfig: [{ subnetIds: ["subnet-1", "subnet-2"] }],
      });
      const finishCreating = rig.inject(async ({ service, isWrite }, forward) => {
        if (service !== "eks" || isWrite) return undefined;
        const reply = await forward();
        return { ...reply, body: String(reply.body).replace("ACTIVE", "CREATING") };
      });
      const stop = new AbortController();
      const running = rig.apply([slow, role(rig.name)], { parallel: 1, stop });
      await eventually(() => readRole(rig));
      stop.abort();
      const first = await running;
      expect(first.outcomes[0]?.type).not.toBe("settled");

      finishCreating();
      const second = await rig.settle([slow, role(rig.name)]);
      expect([...first.writes, ...second.writes].filter((action) => action.startsWith("POST"))).toEqual([
        "POST /clusters",
      ]);
    });
  });

  describe("needs consent:", () => {
    it("to be replaced, and to be pruned", async () => {
      const rig = bed.rig();
      await rig.settle([vpc(rig)]);
      const moved = [vpc(rig, { cidrBlock: "10.8.0.0/16" })];
      expect((await rig.plan(moved)).first).toMatchObject({
        action: "replace",
        changes: [{ path: "cidrBlock", from: CIDR, to: "10.8.0.0/16" }],
      });
      for (const run of [await rig.apply(moved), await rig.apply([], { prune: true })]) {
        expect(run.problems).toContain("consent is needed");
        expect(run.writes).toEqual([]);
      }
      expect((await rig.settle(moved, { allowDestroy: true })).writes).toEqual(["CreateVpc", "DeleteVpc"]);
      expect((await vpcsOf(rig)).map(({ cidrBlock }) => cidrBlock)).toEqual(["10.8.0.0/16"]);
    });
  });

  describe("is found from its manifest alone:", () => {
    it("by Crossplane's tags, and is then adopted", async () => {
      const rig = bed.rig();
      const id = await crossplaneVpc(rig);
      expect((await rig.plan([vpc(rig)])).first).toMatchObject({ action: "adopt", awaitsAdoption: true });
      expect((await rig.settle([vpc(rig)], { adopt: "ec2.VPC/main" })).writes).toEqual(["CreateTags"]);
      expect((await vpcsOf(rig)).map(({ vpcId }) => vpcId)).toEqual([id]);
    });

    it("and is not created if two have those tags", async () => {
      const rig = bed.rig();
      const ids = [await crossplaneVpc(rig), await crossplaneVpc(rig)];
      const { problems, writes } = await rig.apply([vpc(rig)]);
      for (const id of ids) expect(problems).toContain(id);
      expect(writes).toEqual([]);
    });

    it("and is not created if the search is denied", async () => {
      const rig = bed.rig();
      rig.inject((call) => (call.action === "DescribeTags" ? awsError(call, "UnauthorizedOperation", 403) : undefined));
      const { problems, writes } = await rig.apply([vpc(rig)]);
      expect(problems).toContain("Allow ec2:DescribeTags");
      expect(writes).toEqual([]);
    });

    it("by the tagging API, outside EC2", async () => {
      const rig = bed.rig();
      const Tags = Object.entries({ "crossplane-kind": "key.kms.aws.upbound.io", "crossplane-name": "main" }).map(
        ([TagKey, TagValue]) => ({ TagKey, TagValue }),
      );
      await rig.outsider.json("kms", "TrentService.CreateKey", { Tags });
      const { problems, writes } = await rig.apply([object("kms.Key", "main", { region: rig.region })]);
      expect(problems).toMatch(/already exists/);
      expect(writes).toEqual([]);
    });
  });

  it("names the file, the line and the field of a value that the provider refuses", async () => {
    const rig = bed.rig();
    const { problems, writes } = await rig.apply([role(rig.name, { maxSessionDuration: 5 })]);
    expect(problems).toMatch(
      /\.yaml:\d+: forProvider\.maxSessionDuration: expected maxSessionDuration to be in the range/,
    );
    expect(writes).toEqual([]);
  });
});
