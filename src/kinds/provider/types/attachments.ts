// The kinds that add a member to another resource's list. An exclusive list leaves such a member to its own resource.

import type { Address } from "../../../model/address.ts";
import type { JsonObject } from "../../../model/json.ts";
import type { Neighbours } from "../../../model/links.ts";
import { isKnown } from "../../../model/values.ts";
import type { ProviderSpec } from "../spec.ts";
import { textIn } from "./templates.ts";

export interface Attachment {
  readonly kind: string;
  /** Its argument that has the `id` of the resource that it is attached to. */
  readonly holder: string;
  readonly holderKind: string;
  /** The holder's list, as plans show it. */
  readonly list: string;
  /** Its argument that is the member, or the member's name. */
  readonly member: string;
}

export const ATTACHMENTS: readonly Attachment[] = (
  [
    ["iam.RolePolicyAttachment", "role", "iam.Role", "managedPolicyArns", "policy_arn"],
    ["iam.RolePolicy", "role", "iam.Role", "inlinePolicy", "name"],
    [
      "ec2.NetworkInterfaceSgAttachment",
      "network_interface_id",
      "ec2.NetworkInterface",
      "securityGroups",
      "security_group_id",
    ],
    ["elb.Attachment", "elb", "elb.ELB", "instances", "instance"],
    ["rds.ClusterRoleAssociation", "db_cluster_identifier", "rds.Cluster", "iamRoles", "role_arn"],
    ["route53.ZoneAssociation", "zone_id", "route53.Zone", "vpc", "vpc_id"],
  ] as const
).map(([kind, holder, holderKind, list, member]) => ({ kind, holder, holderKind, list, member }));

/** It is stored, so it never changes. IAM and RDS ignore the case of a name. */
const keyOf = ({ holderKind, list }: Attachment, id: string): string =>
  `members/${holderKind}/${list}/${id.toLowerCase()}`;

/** The link keys of the lists that a resource adds a member to. */
export function listsAddedTo(kind: string, declared: JsonObject): string[] {
  return ATTACHMENTS.filter((attachment) => attachment.kind === kind).flatMap((attachment) => {
    const id = textIn(declared, attachment.holder);
    return id !== undefined && isKnown(id) ? keyOf(attachment, id) : [];
  });
}

/** By path, the members of these lists that the stack's other resources manage, each with that resource. */
export function attachedMembers(
  kind: string,
  lists: readonly string[],
  state: JsonObject,
  neighbours: Neighbours,
): Map<string, Address> {
  const attached = new Map<string, Address>();
  for (const attachment of ATTACHMENTS) {
    if (attachment.holderKind !== kind || !lists.includes(attachment.list)) continue;
    for (const { address, spec } of neighbours(keyOf(attachment, String(state.id)))) {
      const member = textIn((spec as ProviderSpec).arguments, attachment.member);
      if (member !== undefined) attached.set(`${attachment.list}[${member}]`, address);
    }
  }
  return attached;
}
