import type { Parent, Root } from "@aws-sdk/client-organizations";
import type { Need } from "../../model/links.ts";
import type { Tags } from "../shared/tags.ts";
import type { Reader } from "./service.ts";

// What all the kinds need to know of the organization around them. The keys are stored, so they never change.

export const ORGANIZATION_KEY = "organization";
export const accountKey = (email: string): string => `account/${email.toLowerCase()}`;
/** Every root is written alike, since a manifest may leave it out. */
export const unitKey = (parentId: string | undefined, name: string): string =>
  `unit/${isRoot(parentId) ? "root" : parentId}/${name}`;
export const attachmentKey = (policyId: string, targetId: string): string => `attachment/${policyId}/${targetId}`;

export const anyAttachmentKey = (targetId: string): string => `any-attachment/${targetId}`;

export const NEEDS_ORGANIZATION: Need = {
  keys: [ORGANIZATION_KEY],
  cause: "this account has no organization",
  remedy: "Declare an Organization, or use the management account's credentials.",
};

export function isRoot(parentId: string | undefined): boolean {
  return parentId === undefined || parentId.startsWith("r-");
}

/** Undefined when there is no organization. */
export async function readRoot(reader: Reader): Promise<Root | undefined> {
  const roots = await reader.list(
    "ListRoots",
    (client, NextToken) => client.listRoots({ NextToken }),
    (page) => page.Roots,
  );
  return roots[0];
}

export async function readParent(reader: Reader, ChildId: string): Promise<Parent["Id"]> {
  const parents = await reader.listOfKnown(
    "ListParents",
    (client, NextToken) => client.listParents({ ChildId, NextToken }),
    (page) => page.Parents,
  );
  return parents[0]?.Id;
}

export async function readOrganizationTags(reader: Reader, ResourceId: string): Promise<Tags> {
  const tags = await reader.listOfKnown(
    "ListTagsForResource",
    (client, NextToken) => client.listTagsForResource({ ResourceId, NextToken }),
    (page) => page.Tags,
  );
  return Object.fromEntries(tags.map(({ Key = "", Value = "" }) => [Key, Value]));
}
