import { PolicyType } from "@aws-sdk/client-organizations";
import * as z from "zod";
import type { Declaration, Report, Translation } from "../../../manifests/dialect.ts";
import { choice, fields, text } from "../../../manifests/field-schemas.ts";
import { isObject, type Json } from "../../../model/json.ts";
import { messageOf } from "../../../model/user-error.ts";
import { skipDestroyField, tagsField } from "../../shared/fields.ts";
import type { MayIgnoreFields } from "../../shared/ignored-fields.ts";
import { declaredTags, readTags, type Tags } from "../../shared/tags.ts";
import { checkName, chosenIdOf, requireFields } from "../dialects.ts";
import type { Regional } from "../service.ts";
import { ORGANIZATION_KEY } from "../tree.ts";

export interface PolicySettings {
  readonly name?: string;
  readonly type?: PolicyType;
  readonly description?: string;
  /** Parsed, so that layout is no difference (O11). */
  readonly content?: Json;
  readonly tags?: Tags;
}

export interface OrganizationPolicySpec extends Regional, PolicySettings, MayIgnoreFields {
  readonly id?: string;
  /** What to look for while it has no id. */
  readonly sought: { readonly name?: string; readonly type: PolicyType };
  readonly tags: Tags;
}

export const policyFields = fields({
  name: text.describe("Its name, which no policy of its type may share."),
  content: text.describe("The policy, as JSON text."),
  description: z.string().max(512, "may have at most 512 characters").describe("What it is for."),
  type: choice(Object.values(PolicyType)).describe("Its type, by default SERVICE_CONTROL_POLICY."),
  skipDestroy: skipDestroyField,
  tags: tagsField,
});

export type PolicyParameters = z.infer<typeof policyFields> & Regional;

function parseContent(content: string | undefined, report: Report): Json | undefined {
  if (content === undefined) return undefined;
  try {
    const parsed: Json = JSON.parse(content);
    if (!isObject(parsed)) report.error(["content"], "must be a JSON object");
    return parsed;
  } catch (error) {
    report.error(["content"], `is not JSON: ${messageOf(error)}`);
    return content;
  }
}

export function translatePolicy(declaration: Declaration<PolicyParameters>): Translation<OrganizationPolicySpec> {
  const { forProvider, merged, mayCreate, report } = declaration;
  requireFields(declaration, mayCreate ? ["name", "content"] : ["name"]);
  const { region, name, description, type = "SERVICE_CONTROL_POLICY" } = merged;
  checkName(name, report);
  const content = parseContent(merged.content, report);
  const tags = readTags(merged.tags, report);
  const identity = { region, id: chosenIdOf(declaration, "policy"), sought: { name, type } };
  return {
    spec: {
      ...identity,
      name: forProvider.name,
      type: forProvider.type,
      description: forProvider.description,
      content: forProvider.content && content,
      tags: declaredTags(tags, forProvider.tags),
    },
    initial: { ...identity, name, type, description, content, tags },
    unresolved: [],
    links: { provides: [], after: [ORGANIZATION_KEY] },
    keptBecause: merged.skipDestroy ? "skipDestroy is set" : undefined,
  };
}
