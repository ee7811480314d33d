import { members } from "./outsider.ts";
import { object, type ProviderRig } from "./rig.ts";

type Rest = Parameters<typeof object>[3];

export const policyOf = (statement: object) =>
  JSON.stringify({ Version: "2012-10-17", Statement: [{ Effect: "Allow", ...statement }] }, null, 2);
export const TRUST = policyOf({ Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } });

export const role = (name: string, fields: object = {}, rest?: Rest) =>
  object("iam.Role", name, { assumeRolePolicy: TRUST, ...fields }, rest);

export const CIDR = "10.7.0.0/16";
export const vpc = ({ region }: ProviderRig, fields: object = {}, rest?: Rest) =>
  object("ec2.VPC", "main", { region, cidrBlock: CIDR, ...fields }, rest);

export const secret = (name: string, stringData: object) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name, namespace: "default" },
  stringData,
});

export async function vpcsOf({ outsider }: ProviderRig) {
  return members((await outsider.query("ec2", "DescribeVpcs")).vpcSet).filter(({ isDefault }) => isDefault !== "true");
}

/** One that Crossplane made for the object `main`. */
export async function crossplaneVpc({ outsider }: ProviderRig): Promise<string> {
  const { vpcId } = (await outsider.query("ec2", "CreateVpc", { CidrBlock: CIDR })).vpc;
  const tags = {
    "Tag.1.Key": "crossplane-kind",
    "Tag.1.Value": "vpc.ec2.aws.upbound.io",
    "Tag.2.Key": "crossplane-name",
    "Tag.2.Value": "main",
  };
  await outsider.query("ec2", "CreateTags", { "ResourceId.1": vpcId, ...tags });
  return vpcId;
}
