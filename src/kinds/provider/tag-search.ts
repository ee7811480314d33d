// Finds resources by their tags, which the provider cannot do for most types.

import type { Aws } from "../../aws/aws.ts";
import { SECOND } from "../../model/clock.ts";
import { cached } from "../../model/collections.ts";
import { mappingIn } from "../../model/json.ts";
import type { Tags } from "../shared/tags.ts";
import type { ResourceClient } from "./resource-client.ts";
import { EC2_API, incomplete, pageOf, type Search, type Searcher, searchOf } from "./search.ts";

export interface Tagged {
  /** For EC2, its id. */
  readonly arn: string;
  readonly tags: Tags;
}

const CROSSPLANE_KIND = "crossplane-kind";
export const CROSSPLANE_NAME = "crossplane-name";

/** One listing serves all the objects of a run. */
const LISTING_LIFETIME = 30 * SECOND;
const listings = new WeakMap<
  Aws,
  Map<string, { readonly at: number; readonly byName: Promise<Map<string, Tagged[]>> }>
>();

/** EC2's own search covers all its types, and lags far less than the tagging API. */
export const isEc2 = ({ facts }: Pick<ResourceClient, "facts">): boolean => facts.name.startsWith("ec2.");

const TAGGING = {
  service: "tagging",
  serviceId: "Resource Groups Tagging API",
  target: "ResourceGroupsTaggingAPI_20170126",
};

async function describeTags(search: Search, keys: readonly string[], value?: string): Promise<Tagged[]> {
  const byId = new Map<string, Record<string, string>>();
  const input = {
    MaxResults: "1000",
    "Filter.1.Name": "key",
    ...Object.fromEntries(keys.map((key, at) => [`Filter.1.Value.${at + 1}`, key])),
    ...(value !== undefined && { "Filter.2.Name": "value", "Filter.2.Value.1": value }),
  };
  let NextToken = "";
  do {
    const page = await pageOf(
      search,
      { api: EC2_API, action: "DescribeTags" },
      { ...input, ...(NextToken && { NextToken }) },
    );
    const items = [mappingIn(page, "tagSet").item ?? []].flat() as { resourceId: string; key: string; value: string }[];
    for (const item of items) byId.set(item.resourceId, { ...byId.get(item.resourceId), [item.key]: item.value });
    NextToken = String(page.nextToken ?? "").trim();
  } while (NextToken);
  return [...byId].map(([arn, tags]) => ({ arn, tags }));
}

async function getResources(search: Search, Key: string, Values: readonly string[]): Promise<Tagged[]> {
  const found: Tagged[] = [];
  const action = "GetResources";
  let PaginationToken: string | undefined;
  do {
    const input = { TagFilters: [{ Key, Values }], ResourcesPerPage: 100, PaginationToken };
    const page = (await pageOf(search, { api: TAGGING, action }, input)) as {
      PaginationToken?: string;
      ResourceTagMappingList?: { ResourceARN: string; Tags?: { Key: string; Value: string }[] }[];
    };
    if (!page.ResourceTagMappingList) throw incomplete(action);
    for (const { ResourceARN: arn, Tags = [] } of page.ResourceTagMappingList)
      found.push({ arn, tags: Object.fromEntries(Tags.map((tag) => [tag.Key, tag.Value])) });
    PaginationToken = page.PaginationToken || undefined;
  } while (PaginationToken);
  return found;
}

/** The IAM action that a search needs. */
export const searchActionOf = (client: Pick<ResourceClient, "facts">): string =>
  isEc2(client) ? "ec2:DescribeTags" : "tag:GetResources";

export function findByTag(
  client: ResourceClient,
  region: string | undefined,
  key: string,
  value: string,
): Promise<Tagged[]> {
  const search = searchOf(client, region);
  return isEc2(client) ? describeTags(search, [key], value) : getResources(search, key, [value]);
}

/** The values of `crossplane-kind` for a kind's cluster-scoped and namespaced objects. */
function crossplaneKindsOf({ facts }: Searcher): string[] {
  const [service, kind] = facts.name.toLowerCase().split(".");
  return ["aws", "aws.m"].map((scope) => `${kind}.${service}.${scope}.upbound.io`);
}

/** By the value of `crossplane-name`. EC2's listing has the resources of all its kinds. */
function crossplaneListingOf(client: Searcher, region: string | undefined): Promise<Map<string, Tagged[]>> {
  const { aws } = client;
  const [search, kinds] = [searchOf(client, region), crossplaneKindsOf(client)];
  const list = async (): Promise<Map<string, Tagged[]>> => {
    const all = await (isEc2(client)
      ? describeTags(search, [CROSSPLANE_KIND, CROSSPLANE_NAME])
      : getResources(search, CROSSPLANE_KIND, kinds));
    const byName = new Map<string, Tagged[]>();
    for (const one of all) cached(byName, one.tags[CROSSPLANE_NAME] ?? "", () => []).push(one);
    return byName;
  };
  const known = listings.get(aws) ?? new Map();
  listings.set(aws, known);
  const key = `${search.region} ${isEc2(client) ? "ec2" : client.facts.name}`;
  if (aws.clock.now() >= (known.get(key)?.at ?? 0) + LISTING_LIFETIME) {
    const byName = list();
    known.set(key, { at: aws.clock.now(), byName });
    byName.catch(() => known.delete(key));
  }
  return known.get(key).byName;
}

function ofKind(client: Searcher, resources: readonly Tagged[] = []): Tagged[] {
  const kinds = crossplaneKindsOf(client);
  return resources.filter(({ tags }) => kinds.includes(tags[CROSSPLANE_KIND] ?? ""));
}

/** The resources that Crossplane has tagged as made for an object of this kind and name. */
export async function findByCrossplaneTags(
  client: Searcher,
  region: string | undefined,
  objectName: string,
): Promise<Tagged[]> {
  return ofKind(client, (await crossplaneListingOf(client, region)).get(objectName));
}

/** The names of all the objects of this kind for which Crossplane has tagged a resource. */
export async function namesInCrossplaneTags(client: Searcher, region: string | undefined): Promise<string[]> {
  const listing = await crossplaneListingOf(client, region);
  return [...listing.keys()].filter((name) => name !== "" && ofKind(client, listing.get(name)).length > 0);
}
