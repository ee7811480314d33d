import { PolicyType } from "@aws-sdk/client-organizations";
import * as z from "zod";
import type { Declaration, Translation } from "../../../manifests/dialect.ts";
import { choice, fields } from "../../../manifests/field-schemas.ts";
import type { Ignore, MayIgnoreFields } from "../../shared/ignored-fields.ts";
import { chosenIdOf } from "../dialects.ts";
import type { Regional } from "../service.ts";
import { ORGANIZATION_KEY } from "../tree.ts";

export interface OrganizationSettings {
  readonly featureSet?: "ALL" | "CONSOLIDATED_BILLING";
  readonly awsServiceAccessPrincipals: readonly string[];
  readonly enabledPolicyTypes: readonly string[];
}

export interface OrganizationSpec extends Regional, OrganizationSettings, MayIgnoreFields {
  readonly id?: string;
}

export const organizationFields = fields({
  featureSet: choice(["ALL", "CONSOLIDATED_BILLING"]).describe(
    "ALL, the default, or CONSOLIDATED_BILLING. It is not changed after creation.",
  ),
  awsServiceAccessPrincipals: z
    .array(z.string().min(1))
    .describe(
      "Services to give trusted access. Those that others enable are left alone, unless evenkeel.dev/exclusive names this field.",
    ),
  enabledPolicyTypes: z
    .array(z.enum(Object.values(PolicyType)))
    .describe(
      "Policy types to enable on the root. Those that others enable are left alone, unless evenkeel.dev/exclusive names this field.",
    ),
  returnOrganizationOnly: z.boolean().describe("Has no effect: the status never lists accounts."),
});

export type OrganizationParameters = z.infer<typeof organizationFields> & Regional;

export function translateOrganization(
  declaration: Declaration<OrganizationParameters>,
  ignore: Ignore,
): Translation<OrganizationSpec> {
  const { forProvider, merged, report } = declaration;
  for (const field of ["awsServiceAccessPrincipals", "enabledPolicyTypes"] as const) {
    if (merged.featureSet === "CONSOLIDATED_BILLING" && merged[field]?.length)
      report.error([field], "needs featureSet: ALL");
  }
  if (merged.returnOrganizationOnly === false)
    ignore(["returnOrganizationOnly"], "has no effect: the status never lists accounts");
  const identity = { region: merged.region, id: chosenIdOf(declaration, "organization") };
  const specOf = ({
    featureSet,
    awsServiceAccessPrincipals,
    enabledPolicyTypes,
  }: OrganizationParameters): OrganizationSpec => ({
    ...identity,
    featureSet,
    awsServiceAccessPrincipals: [...new Set(awsServiceAccessPrincipals)].sort(),
    enabledPolicyTypes: [...new Set(enabledPolicyTypes)].sort(),
  });
  return {
    spec: specOf(forProvider),
    initial: specOf(merged),
    unresolved: [],
    links: { provides: [ORGANIZATION_KEY] },
  };
}
