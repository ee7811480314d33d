import type { FailureDetails } from "../../model/failure.ts";
import { OWNER_TAG } from "../../model/kind.ts";
import type { PrivateState } from "./private-state.ts";
import type { TypeSchema } from "./schema/type-schema.ts";
import { valueAt } from "./schema/values.ts";
import { type ResourceSpec, wholeStateOf } from "./spec.ts";

// Decides when a resource must go without the owner tag.

export type TagRefusal = NonNullable<PrivateState["tagRefusal"]>;

const ABOUT_A_TAG =
  /\btags?[ ._]?(key|value)s?\b|[/'"]tags[/.']|(too ?many|number of) ?tags|\binvalid ?tag|\btags? (is|are) (invalid|not valid)/i;
/** These have remedies of their own, and say nothing against the tag. */
const OTHER_CAUSE = /AccessDenied|Unauthorized|not authorized|AlreadyExists|Throttl/i;

/** What the manifest and the schema show before anything is sent. */
export function expectedRefusal(spec: ResourceSpec, schema: TypeSchema): TagRefusal | undefined {
  if (!schema.tagging) return undefined;
  const state = wholeStateOf(spec);
  if (valueAt(state, ["MetadataOptions", "InstanceMetadataTags"]) === "enabled")
    return { reason: 'EC2 allows no "/" in a tag key while MetadataOptions.InstanceMetadataTags is enabled' };
  const tagged = schema.withTag(state, OWNER_TAG, "stack/0123456789abcdef");
  const isValid =
    schema.validate(tagged, { complete: false }).length <= schema.validate(state, { complete: false }).length;
  return isValid ? undefined : { reason: "the type's schema does not allow it" };
}

/** Whether a new resource can carry the owner tag, and show it. */
export function isTaggable(spec: ResourceSpec, schema: TypeSchema): boolean {
  return schema.tagging?.onCreate === true && schema.tagging.readable && !expectedRefusal(spec, schema);
}

export function refusedStateDigest(spec: ResourceSpec, schema: TypeSchema): string {
  return schema.digests.of(schema.redact(wholeStateOf(spec)));
}

/** A failure that does not name the owner tag counts against it only if the request was adding that tag. */
export function refusalIn(
  { message }: FailureDetails,
  addsTag: boolean,
  spec: ResourceSpec,
  schema: TypeSchema,
): TagRefusal | undefined {
  if (OTHER_CAUSE.test(message) || !(message.includes(OWNER_TAG) || (addsTag && ABOUT_A_TAG.test(message))))
    return undefined;
  return { reason: `AWS refused it (${message})`, state: refusedStateDigest(spec, schema) };
}

/** The next write differs, since it has no owner tag, so it need not wait as for a permanent failure. */
export function withPromptRetry({ message, code, requestId, outcomeUnknown }: FailureDetails): FailureDetails {
  return { class: "busy", message, code, requestId, outcomeUnknown };
}

export function untaggedNotes(refusal: TagRefusal | undefined): string[] {
  return refusal ? [`it has no ${OWNER_TAG} tag, because ${refusal.reason}`] : [];
}
