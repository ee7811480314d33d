import { list, struct, text } from "../shape.ts";
import { constraintViolation, invalidInput } from "./errors.ts";
import { reading, writing } from "./operation.ts";
import { page } from "./paging.ts";
import { resourceId, tagKey, tagList } from "./requests.ts";
import type { Organization, Tags } from "./state.ts";
import { requireIn, targetsOf } from "./tree.ts";

const MAX_TAGS = 50;
const TAG_TEXT = /^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$/u;

function checkTag(key: string, value = ""): void {
  if (!TAG_TEXT.test(key + value)) {
    throw invalidInput("INVALID_PATTERN", "You provided a value that does not match the required pattern.");
  }
  if (key.toLowerCase().startsWith("aws:")) {
    throw invalidInput("INVALID_SYSTEM_TAGS_PARAMETER", "You can't add, edit or delete a system tag.");
  }
}

export function withTags(present: Tags, added: { Key: string; Value: string }[] = []): Tags {
  for (const { Key, Value } of added) checkTag(Key, Value);
  if (new Set(added.map(({ Key }) => Key)).size < added.length) {
    throw invalidInput("DUPLICATE_TAG_KEY", "Tag keys must be unique among the tags attached to the same entity.");
  }
  const tags = { ...present, ...Object.fromEntries(added.map(({ Key, Value }) => [Key, Value])) };
  if (Object.keys(tags).length > MAX_TAGS) {
    throw constraintViolation(
      "MAX_TAG_LIMIT_EXCEEDED",
      "You have exceeded the number of tags allowed on this resource.",
    );
  }
  return tags;
}

function requireResource(organization: Organization, id: string): { tags: Tags } {
  return requireIn([...targetsOf(organization), ...organization.policies], id, "Target");
}

function requireOwnResource(organization: Organization, id: string): { tags: Tags } {
  if (organization.policies.some((policy) => policy.id === id && policy.awsManaged)) {
    throw invalidInput("IMMUTABLE_POLICY", "You can't tag a policy that is managed by AWS.");
  }
  return requireResource(organization, id);
}

export const tagResource = writing(struct({ ResourceId: resourceId, Tags: tagList }), (input, organization) => {
  const resource = requireOwnResource(organization, input.ResourceId);
  resource.tags = withTags(resource.tags, input.Tags);
  return {};
});

export const untagResource = writing(
  struct({ ResourceId: resourceId, TagKeys: list(tagKey) }),
  ({ ResourceId, TagKeys }, organization) => {
    for (const key of TagKeys) checkTag(key);
    const resource = requireOwnResource(organization, ResourceId);
    resource.tags = Object.fromEntries(Object.entries(resource.tags).filter(([key]) => !TagKeys.includes(key)));
    return {};
  },
);

export const listTagsForResource = reading(
  struct({ ResourceId: resourceId }, { NextToken: text() }),
  (input, organization, context) => {
    const { tags } = requireResource(organization, input.ResourceId);
    const listed = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
    return page("Tags", listed, input, context);
  },
);
