// The calls that evenkeel makes by itself, in AWS's own protocols.
import { REGION } from "./declared.ts";
import { TYPES } from "./types.ts";
import type { Resource } from "./world.ts";

const ACCOUNT = "111111111111";

export const CALLER_IDENTITY = `<GetCallerIdentityResponse><GetCallerIdentityResult><Account>${ACCOUNT}</Account><Arn>arn:aws:iam::${ACCOUNT}:user/evenkeel</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>`;

const tagsOf = ({ values }: Resource) =>
  Object.entries(values).flatMap(([path, Value]) => (path.startsWith("tags.") ? { Key: path.slice(5), Value } : []));

export function describeTags(query: Record<string, string>, resources: readonly Resource[]) {
  const keys = Object.entries(query).flatMap(([name, key]) => (name.startsWith("Filter.1.Value") ? key : []));
  const items = resources
    .filter(({ slot }) => TYPES[slot].service === "ec2")
    .flatMap((resource) => tagsOf(resource).map((tag) => ({ ...tag, id: resource.id })))
    .filter(({ Key, Value }) => keys.includes(Key) && (query["Filter.2.Value.1"] ?? Value) === Value)
    .map(({ id, Key, Value }) => `<item><resourceId>${id}</resourceId><key>${Key}</key><value>${Value}</value></item>`);
  return `<DescribeTagsResponse><tagSet>${items.join("")}</tagSet></DescribeTagsResponse>`;
}

export function getResources({ TagFilters: [filter] }, resources: readonly Resource[]) {
  const list = resources
    .filter((resource) =>
      tagsOf(resource).some(({ Key, Value }) => Key === filter.Key && filter.Values.includes(Value)),
    )
    .map((resource) => ({
      ResourceARN: `arn:aws:${TYPES[resource.slot].service}:${REGION}:${ACCOUNT}:${resource.slot}/${resource.id}`,
      Tags: tagsOf(resource),
    }));
  return { ResourceTagMappingList: list };
}
