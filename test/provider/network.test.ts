// Resources that use one another: the order of their replacement and deletion, and the lists that are one value.

import { beforeAll, describe, expect, it } from "vitest";
import { awsError } from "./support/gateway.ts";
import { hasPrograms } from "./support/moto.ts";
import { members } from "./support/outsider.ts";
import { type Bed, object, type ProviderRig, startBed } from "./support/rig.ts";
import { crossplaneVpc, vpc, vpcsOf } from "./support/samples.ts";

let bed: Bed;

beforeAll(async () => {
  if (!hasPrograms) return undefined;
  bed = await startBed();
  return bed.stop;
});

const subnet = ({ region }: ProviderRig, cidrBlock: string) =>
  object("ec2.Subnet", "a", { region, vpcIdRef: { name: "main" }, cidrBlock, availabilityZone: `${region}a` });

function network(rig: ProviderRig, prefix: string) {
  const { region } = rig;
  const inVpc = { region, vpcIdRef: { name: "main" } };
  const inTable = { region, routeTableIdRef: { name: "public" } };
  return [
    vpc(rig, { cidrBlock: `${prefix}.0.0/16` }),
    subnet(rig, `${prefix}.1.0/24`),
    object("ec2.InternetGateway", "out", inVpc),
    object("ec2.RouteTable", "public", inVpc),
    object("ec2.Route", "out", { ...inTable, destinationCidrBlock: "0.0.0.0/0", gatewayIdRef: { name: "out" } }),
    object("ec2.RouteTableAssociation", "a", { ...inTable, subnetIdRef: { name: "a" } }),
    object("ec2.SecurityGroup", "web", { ...inVpc, name: "web", description: "web" }),
    object("ec2.SecurityGroupIngressRule", "https", {
      region,
      securityGroupIdRef: { name: "web" },
      ipProtocol: "tcp",
      fromPort: 443,
      toPort: 443,
      cidrIpv4: "10.0.0.0/8",
    }),
  ];
}

/** The VPC of each part of a network, by the kind of part. */
async function partsOf({ outsider }: ProviderRig) {
  const listed = async (action: string, set: string) =>
    members((await outsider.query("ec2", action))[set])
      .filter((part) => JSON.stringify(part).includes("evenkeel.dev/owner"))
      .map((part) => /vpc-\w+/.exec(JSON.stringify(part))?.[0]);
  return {
    subnets: await listed("DescribeSubnets", "subnetSet"),
    tables: await listed("DescribeRouteTables", "routeTableSet"),
    groups: await listed("DescribeSecurityGroups", "securityGroupInfo"),
    gateways: await listed("DescribeInternetGateways", "internetGatewaySet"),
  };
}

const refusedIn = ({ calls }: Awaited<ReturnType<ProviderRig["apply"]>>) =>
  calls.filter(({ isWrite, status }) => isWrite && status !== 200).map(({ action }) => action);

describe.skipIf(!hasPrograms).concurrent("a network", () => {
  it("moves to a new VPC before the old one is deleted, and is destroyed from its leaves", async () => {
    const rig = bed.rig();
    await crossplaneVpc(rig);
    await rig.settle(network(rig, "10.7"), { adopt: "ec2.VPC/main" });

    const moved = network(rig, "10.8");
    const killed = await rig.apply(moved, {
      allowDestroy: true,
      killAt: ({ action }) => action === "CreateSubnet" && "after",
    });
    expect(killed.writes[0]).toBe("CreateVpc");
    const replaced = await rig.settle(moved, { allowDestroy: true });
    expect(replaced.writes.at(-1)).toBe("DeleteVpc");
    expect(refusedIn(replaced).filter((action) => action.startsWith("Delete"))).toEqual([]);
    const vpcs = await vpcsOf(rig);
    expect(vpcs.map(({ cidrBlock }) => cidrBlock)).toEqual(["10.8.0.0/16"]);
    const one = [vpcs[0]?.vpcId];
    expect(await partsOf(rig)).toEqual({ subnets: one, tables: one, groups: one, gateways: one });
    expect(rig.store.records()).toHaveLength(moved.length);

    const destroyed = await rig.destroy();
    expect(refusedIn(destroyed)).toEqual([]);
    for (const [first, then] of [
      ["DeleteRoute", "DetachInternetGateway"],
      ["DeleteRoute", "DeleteRouteTable"],
      ["DisassociateRouteTable", "DeleteSubnet"],
      ["RevokeSecurityGroupIngress", "DeleteSecurityGroup"],
    ])
      expect(destroyed.writes.filter((action) => action === first || action === then)).toEqual([first, then]);
    expect(destroyed.writes.at(-1)).toBe("DeleteVpc");
    expect(await vpcsOf(rig)).toEqual([]);
    expect(await partsOf(rig)).toEqual({ subnets: [], tables: [], groups: [], gateways: [] });
  });

  it.for([
    ["10.7.2.0/24", ["CreateSubnet", "DeleteSubnet"]],
    ["10.7.0.0/23", ["DeleteSubnet", "CreateSubnet"]],
  ] as const)("replaces the subnet 10.7.1.0/24 with %s by %j", async ([cidrBlock, writes]) => {
    const rig = bed.rig();
    await rig.settle([vpc(rig), subnet(rig, "10.7.1.0/24")]);
    expect((await rig.settle([vpc(rig), subnet(rig, cidrBlock)], { allowDestroy: true })).writes).toEqual(writes);
  });

  it("says why a subnet that is in use cannot be deleted, and keeps its record", async () => {
    const rig = bed.rig();
    await rig.settle([vpc(rig), subnet(rig, "10.7.1.0/24")]);
    rig.inject((call) => (call.action === "DeleteSubnet" ? awsError(call, "DependencyViolation") : undefined));
    const stop = new AbortController();
    await rig.destroy({ stop, onEvent: (event) => /DependencyViolation/.test(JSON.stringify(event)) && stop.abort() });
    expect(rig.stored()).toContain("DependencyViolation");
    expect(rig.store.records()).toHaveLength(2);
  });
});

describe.skipIf(!hasPrograms).concurrent("an update", () => {
  it("does not send the provider's defaults for attributes that AWS has not returned", async () => {
    const rig = bed.rig();
    const fields = { region: rig.region, name: "web", port: 80, protocol: "HTTP", vpcIdRef: { name: "main" } };
    const manifests = (stage: string) => [
      vpc(rig),
      object("elbv2.LBTargetGroup", "web", { ...fields, tags: { stage } }, { spec: { deletionPolicy: "Orphan" } }),
    ];
    await rig.settle(manifests("first"));
    expect((await rig.settle(manifests("second"))).writes).toEqual(["AddTags"]);
    expect((await rig.settle([vpc(rig)], { prune: true })).writes).toEqual(["RemoveTags"]);
  });
});

describe.skipIf(!hasPrograms).concurrent("an ECS service", () => {
  it("that is missing is planned as a create after few reads, whether or not it was ever made", async () => {
    const rig = bed.rig();
    const { region } = rig;
    const ecs = (action: string, input: object) =>
      rig.outsider.json("ecs", `AmazonEC2ContainerServiceV20141113.${action}`, input);
    await ecs("CreateCluster", { clusterName: "main" });
    await ecs("RegisterTaskDefinition", {
      family: "web",
      containerDefinitions: [{ name: "web", image: "web", memory: 128 }],
    });
    const [{ subnetId } = {}] = members((await rig.outsider.query("ec2", "DescribeSubnets")).subnetSet);
    const [{ groupId } = {}] = members((await rig.outsider.query("ec2", "DescribeSecurityGroups")).securityGroupInfo);
    const networkConfiguration = [{ subnets: [subnetId], securityGroups: [groupId] }];
    const manifests = [
      object("ecs.Service", "web", { region, cluster: "main", taskDefinition: "web:1", networkConfiguration }),
    ];
    expect((await rig.settle(manifests)).writes).toEqual(["CreateService"]);

    // ECS lists a deleted service as inactive for a while, and then as missing.
    const body = JSON.stringify({ services: [], failures: [{ reason: "MISSING" }] });
    rig.inject(({ action }) => (action === "DescribeServices" ? { status: 200, body } : undefined));
    const { resources, calls } = await rig.plan(manifests);
    expect(resources.find(({ address }) => address === "ecs.Service/web")?.action).toBe("create");
    expect(calls.filter(({ action }) => action === "DescribeServices")).toHaveLength(2);
  });
});

describe.skipIf(!hasPrograms).concurrent("a list of blocks that is one value", () => {
  it("is put right in a bucket's encryption, with no second rule", async () => {
    const rig = bed.rig();
    const { region, name, outsider } = rig;
    const rule = [{ applyServerSideEncryptionByDefault: [{ sseAlgorithm: "AES256" }], bucketKeyEnabled: true }];
    const manifests = [
      object("s3.Bucket", name, { region }),
      object("s3.BucketServerSideEncryptionConfiguration", name, { region, bucketRef: { name }, rule }),
    ];
    await rig.settle(manifests);
    const theirs = `<ServerSideEncryptionConfiguration><Rule><ApplyServerSideEncryptionByDefault>
      <SSEAlgorithm>aws:kms</SSEAlgorithm><KMSMasterKeyID>theirs</KMSMasterKeyID></ApplyServerSideEncryptionByDefault>
      <BucketKeyEnabled>false</BucketKeyEnabled></Rule></ServerSideEncryptionConfiguration>`;
    await outsider.send("s3", "PUT", `/${name}?encryption`, theirs);

    const { calls } = await rig.settle(manifests);
    const sent = calls.filter(({ isWrite }) => isWrite).map(({ text }) => text.match(/<Rule>|AES256|theirs/g));
    expect(sent).toEqual([["<Rule>", "AES256"]]);
    expect((await rig.settle(manifests)).writes).toEqual([]);
  });
});
