import { AwsError, validationError } from "../errors.ts";
import type { Context } from "../service.ts";
import { parse } from "../shape.ts";
import { entryAt, visibleValue } from "./lagging-map.ts";
import { listTagsRequest, tagRequest, untagRequest } from "./requests.ts";
import type { Target } from "./state.ts";
import { saveTarget, scalingRegion } from "./store.ts";

const MAX_TAGS = 50;

function checkKeys(keys: readonly string[]): void {
  const reserved = keys.find((key) => key.toLowerCase().startsWith("aws:"));
  if (reserved) throw validationError(`Tag keys starting with 'aws:' are reserved. Key: ${reserved}`);
}

/** S8. */
export function mergeTags(present: Target["tags"], added: Target["tags"]): Target["tags"] {
  checkKeys(Object.keys(added));
  const merged = { ...present, ...added };
  if (Object.keys(merged).length > MAX_TAGS) {
    throw new AwsError("TooManyTagsException", `A scalable target can have at most ${MAX_TAGS} tags`);
  }
  return merged;
}

/** S5: writes need the target to be visible too. */
function requireTagged(context: Context, arn: string, version: "latest" | "visible"): Target {
  const { arns, targets } = scalingRegion(context);
  const key = visibleValue(entryAt(arns, arn), context.now);
  const entry = key === undefined ? undefined : entryAt(targets, key);
  const target = version === "latest" ? entry?.value : visibleValue(entry, context.now);
  if (target?.wire.ScalableTargetARN === arn) return target;
  throw new AwsError("ResourceNotFoundException", `No scalable target found for ARN: ${arn}`);
}

export function tagResource(input: unknown, context: Context): object {
  const { ResourceARN, Tags } = parse(tagRequest, input);
  const target = requireTagged(context, ResourceARN, "latest");
  saveTarget(context, { ...target, tags: mergeTags(target.tags, Tags) });
  return {};
}

export function untagResource(input: unknown, context: Context): object {
  const { ResourceARN, TagKeys } = parse(untagRequest, input);
  checkKeys(TagKeys);
  const target = requireTagged(context, ResourceARN, "latest");
  const kept = Object.entries(target.tags).filter(([key]) => !TagKeys.includes(key));
  saveTarget(context, { ...target, tags: Object.fromEntries(kept) });
  return {};
}

export function listTagsForResource(input: unknown, context: Context): object {
  return { Tags: requireTagged(context, parse(listTagsRequest, input).ResourceARN, "visible").tags };
}
