import type * as z from "zod";
import type { Declaration, Translation } from "../../../manifests/dialect.ts";
import { fields, referenceFields, text } from "../../../manifests/field-schemas.ts";
import { isKnown } from "../../../model/values.ts";
import { skipDestroyField } from "../../shared/fields.ts";
import { checkId } from "../dialects.ts";
import type { Regional } from "../service.ts";
import { anyAttachmentKey, attachmentKey, ORGANIZATION_KEY } from "../tree.ts";

export interface AttachmentSpec extends Regional {
  readonly policyId: string;
  readonly targetId: string;
}

export const attachmentFields = fields({
  policyId: text.describe("The id of the policy."),
  ...referenceFields("policyId"),
  targetId: text.describe("The id of the account, unit or root."),
  ...referenceFields("targetId", ["Account", "OrganizationalUnit", "Organization"]),
  skipDestroy: skipDestroyField,
});

export type AttachmentParameters = z.infer<typeof attachmentFields> & Regional;

export function translateAttachment(
  declaration: Declaration<AttachmentParameters>,
): Translation<AttachmentSpec> | undefined {
  const { merged, externalName, idOf, report } = declaration;
  const [namedTarget, namedPolicy] = externalName?.split(":") ?? [];
  const targetId = idOf("targetId") ?? namedTarget;
  const policyId = idOf("policyId") ?? namedPolicy;
  for (const [field, id, forms] of [
    ["policyId", policyId, ["policy"]],
    ["targetId", targetId, ["root", "unit", "account"]],
  ] as const) {
    if (id === undefined) report.error([field], "is required");
    else if (isKnown(id)) checkId(id, forms, (message) => report.error([field], message));
  }
  if (policyId === undefined || targetId === undefined) return undefined;
  if (externalName !== undefined && externalName !== `${targetId}:${policyId}` && isKnown([targetId, policyId]))
    declaration.reportName(`must be ${targetId}:${policyId}, or be left out`);
  const spec = { region: merged.region, policyId, targetId };
  return {
    spec,
    initial: spec,
    unresolved: [],
    links: { provides: [attachmentKey(policyId, targetId), anyAttachmentKey(targetId)], after: [ORGANIZATION_KEY] },
    keptBecause: merged.skipDestroy ? "skipDestroy is set" : undefined,
  };
}
