import * as z from "zod";
import type { Declaration, Translation } from "../../../manifests/dialect.ts";
import { fields, objectRef, objectSelector, text } from "../../../manifests/field-schemas.ts";
import { isKnown } from "../../../model/values.ts";
import { ATTACHMENT, checkId, ID_PATHS, organizationsDialects, POLICY } from "../dialects.ts";
import type { Regional } from "../service.ts";
import { anyAttachmentKey, attachmentKey, ORGANIZATION_KEY } from "../tree.ts";

export interface AttachmentSpec extends Regional {
  readonly policyId: string;
  readonly targetId: string;
}

/** An Organization stands for its root. */
const targetKind = { kind: z.enum(["Account", "OrganizationalUnit", "Organization"]).optional() };

const attachmentFields = fields({
  policyId: text,
  policyIdRef: objectRef,
  policyIdSelector: objectSelector,
  targetId: text,
  targetIdRef: objectRef.extend(targetKind),
  targetIdSelector: objectSelector.extend(targetKind),
  skipDestroy: z.boolean(),
});

type Parameters = z.infer<typeof attachmentFields> & Regional;

function translate(declaration: Declaration<Parameters>): Translation<AttachmentSpec> | undefined {
  const { merged, externalName, idOf, report } = declaration;
  const [namedTarget, namedPolicy] = externalName?.split(":") ?? [];
  const { targetIdRef: ref, targetIdSelector: selector } = merged;
  const kind = (ref ?? selector)?.kind;
  const targets = Object.entries(ID_PATHS).filter(([name]) => kind === undefined || name.endsWith(`.${kind}`));
  const targetId =
    idOf("targetId", Object.fromEntries(targets), { value: merged.targetId, ref, selector }) ?? namedTarget;
  const policy = { value: merged.policyId, ref: merged.policyIdRef, selector: merged.policyIdSelector };
  const policyId = idOf("policyId", { [POLICY]: "id" }, policy) ?? namedPolicy;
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

export const attachmentDialects = organizationsDialects<AttachmentSpec, Parameters>({
  target: ATTACHMENT,
  fields: attachmentFields,
  additions: ["targetIdRef", "targetIdSelector"],
  translate,
});
