import type { Permissions } from "../../model/kind.ts";
import type { Replies } from "../definition.ts";
import { actionsOf } from "../shared/permissions.ts";

export function organizationsActions(read: string, write: string, deletion?: string): Permissions {
  return actionsOf("organizations", read, write, deletion);
}

// What several kinds need.

export const TAGGING = organizationsActions("ListTagsForResource", "TagResource UntagResource");
export const PARENT_READS = organizationsActions("ListRoots ListParents", "");
export const LINKED_ROLE = actionsOf("iam", "", "CreateServiceLinkedRole");

export const SHARED_REPLIES: Replies = {
  "AWSOrganizationsV20161128.ListTagsForResource": "Tags",
  ListParents: "Parents",
  ListRoots: "Roots",
  TagResource: null,
  UntagResource: null,
};
