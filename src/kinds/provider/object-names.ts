// Lists the names of the objects for which Crossplane may have made a resource. It needs no provider process.

import { objectIn } from "./compare/fields.ts";
import { incomplete, pageOf, type Searcher, searchOf } from "./search.ts";
import type { ProviderKindFacts } from "./spec.ts";
import { namesInCrossplaneTags, searchActionOf } from "./tag-search.ts";

interface IamListing {
  readonly action: string;
  readonly input?: Readonly<Record<string, string>>;
  /** The members of the reply that hold the list, and each name in it. */
  readonly list: string;
  readonly name: string;
}

const IAM = { service: "iam", serviceId: "IAM", version: "2010-05-08" };

/** The tagging API does not list all of these. Crossplane gives each the name of its object. */
const IAM_LISTINGS: ReadonlyMap<string, IamListing> = new Map([
  ["aws_iam_role", { action: "ListRoles", list: "Roles", name: "RoleName" }],
  ["aws_iam_user", { action: "ListUsers", list: "Users", name: "UserName" }],
  ["aws_iam_group", { action: "ListGroups", list: "Groups", name: "GroupName" }],
  ["aws_iam_policy", { action: "ListPolicies", input: { Scope: "Local" }, list: "Policies", name: "PolicyName" }],
  [
    "aws_iam_instance_profile",
    { action: "ListInstanceProfiles", list: "InstanceProfiles", name: "InstanceProfileName" },
  ],
]);

async function listInIam(client: Searcher, { action, input, list, name }: IamListing): Promise<string[]> {
  // In China, IAM is not in the region of the other global services.
  const search = searchOf(client, client.aws.homeRegion.startsWith("cn-") ? "cn-north-1" : undefined);
  const names: string[] = [];
  let Marker = "";
  do {
    const page = await pageOf(search, { api: IAM, action }, { ...input, MaxItems: "1000", ...(Marker && { Marker }) });
    const isTruncated = page.IsTruncated === "true";
    Marker = isTruncated ? String(page.Marker ?? "").trim() : "";
    if (page[list] === undefined || (isTruncated && Marker === "")) throw incomplete(action);
    // XML gives one member without a list.
    for (const member of [objectIn(page[list]).member ?? []].flat()) names.push(String(objectIn(member)[name]));
  } while (Marker);
  return names;
}

/** Undefined if resources of the kind cannot be listed. */
export async function listObjectNames(client: Searcher, region: string | undefined): Promise<string[] | undefined> {
  const listing = IAM_LISTINGS.get(client.facts.typeName);
  if (listing) return listInIam(client, listing);
  return client.facts.isTaggable ? namesInCrossplaneTags(client, region) : undefined;
}

export function listingActionsOf(facts: ProviderKindFacts): string[] {
  const listing = IAM_LISTINGS.get(facts.typeName);
  if (listing) return [`iam:${listing.action}`];
  return facts.isTaggable ? [searchActionOf({ facts })] : [];
}
