// What the samples that live in a VPC share. Each resource has its sample's name in a tag, by which a read finds it.

import { members } from "../support/outsider.ts";
import { object } from "../support/rig.ts";
import type { Context } from "./samples.ts";

export type Item = ReturnType<typeof members>[number];

export const tagsOf = ({ name }: Context) => ({ sample: name, stage: "first" });
export const retag = (context: Context) => ({ tags: { ...tagsOf(context), stage: "second" } });
export const tagged = (context: Context) => ({ region: context.region, tags: tagsOf(context) });

/** A list inside an item. */
export const listed = (item: Item | undefined, key: string): Item[] => members(item?.[key] as never);

/** From EC2's tags, or those of another query service. */
export function stageOf(item: Item): string | undefined {
  const tags = [...listed(item, "tagSet"), ...listed(item, "Tags")];
  const tag = tags.find(({ key, Key }) => (key ?? Key) === "stage");
  return tag?.value ?? tag?.Value;
}

/** The sample's resources in the list `set` of an EC2 action's reply. */
export async function described({ outsider, name }: Context, action: string, set: string): Promise<Item[]> {
  return listed(await outsider.query("ec2", action), set).filter(
    (item) => listed(item, "tagSet").some(({ value }) => value === name) && !/^deleted$/i.test(String(item.state)),
  );
}

/** Each of the sample's resources in an EC2 list, as `view` shows it. */
export const each =
  (action: string, set: string, view: (item: Item) => unknown = stageOf) =>
  async (context: Context) =>
    (await described(context, action, set)).map(view);

/** For a part of another resource. */
export const within = (action: string, set: string, view: (item: Item) => unknown[]) => async (context: Context) =>
  (await described(context, action, set)).flatMap(view);

export const ref = ({ name }: Context, suffix: string) => ({ name: `${name}-${suffix}` });

/** A prerequisite, which `ref` names by the same suffix. */
export const part = (context: Context, kind: string, suffix: string, fields: object = {}) =>
  object(kind, ref(context, suffix).name, { ...tagged(context), ...fields });

export const inVpc = (context: Context) => ({ ...tagged(context), vpcIdRef: ref(context, "vpc") });
export const vpc = (context: Context) => [part(context, "ec2.VPC", "vpc", { cidrBlock: "10.20.0.0/16" })];

/** A VPC with a subnet in each of these zones, which `ref` names by its letter. */
export const subnets = (context: Context, zones = ["a", "b"]) => [
  ...vpc(context),
  ...zones.map((zone, index) =>
    part(context, "ec2.Subnet", zone, {
      ...inVpc(context),
      cidrBlock: `10.20.${index}.0/24`,
      // Tokyo has no zone b.
      availabilityZone: (context.region + zone).replace("ap-northeast-1b", "ap-northeast-1c"),
    }),
  ),
];

export const oneSubnet = (context: Context) => subnets(context, ["a"]);
export const subnetRefs = (context: Context) => [ref(context, "a"), ref(context, "b")];
