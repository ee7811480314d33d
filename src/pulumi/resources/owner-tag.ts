// A create carries the owner tag `pulumi/INTENT`, and nothing else ever sets it. The engine's own stack id is in no tag,
// so it takes a tagged resource for ours only if the record lists that very tag.

import { ownerTagOf } from "../../engine/lifecycle/ownership.ts";
import type { Kind } from "../../model/kind.ts";
import type { ResourceRecord } from "../../model/record.ts";

export const ENGINE_STACK_ID = "(pulumi)";

export const pulumiOwnerTag = (intentId: string): string => ownerTagOf("pulumi", intentId);

export function withPulumiOwnerTag<Spec, Live, Request>(kind: Kind<Spec, Live, Request>): Kind<Spec, Live, Request> {
  return {
    ...kind,
    plan: (request) => {
      const { live, ownerTag, intentId } = request;
      const isTagged = live === undefined && ownerTag !== undefined && intentId !== undefined;
      return kind.plan({ ...request, ownerTag: isTagged ? pulumiOwnerTag(intentId) : undefined });
    },
  };
}

/** This also lets `evenkeel destroy` recognize the resource, whatever the stack id of its state. */
export function listingOwnTag(record: ResourceRecord): ResourceRecord {
  const { external } = record;
  return external
    ? { ...record, external: { ...external, formerOwnerTags: [pulumiOwnerTag(external.intentId)] } }
    : record;
}
