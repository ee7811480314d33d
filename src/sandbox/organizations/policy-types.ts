import { SECOND } from "../../model/clock.ts";
import { AwsError } from "../errors.ts";
import { after } from "../service.ts";
import { struct } from "../shape.ts";
import { constraintViolation } from "./errors.ts";
import { arnOf } from "./ids.ts";
import { reading, writing } from "./operation.ts";
import { page } from "./paging.ts";
import { pageInput, policyType, rootId, SERVICE_OF_POLICY_TYPE } from "./requests.ts";
import type { Organization } from "./state.ts";
import { requireIn, targetsOf } from "./tree.ts";

const SWITCH_DURATION = 5 * SECOND;

function rootRecord(organization: Organization): object {
  const { root, policyTypes } = organization;
  return {
    Id: root.id,
    Arn: arnOf(organization, "root", root.id),
    Name: "Root",
    PolicyTypes: policyTypes.map(({ type, status }) => ({ Type: type, Status: status })),
  };
}

export function requirePoliciesAvailable({ featureSet }: Organization): void {
  if (featureSet === "ALL") return;
  throw new AwsError(
    "PolicyTypeNotAvailableForOrganizationException",
    "Policies need an organization with all features.",
  );
}

/** O11. Without a type, a switch of any type is in the way. */
export function requireNoSwitch({ policyTypes }: Organization, type?: string): void {
  if (!policyTypes.some((entry) => entry.status !== "ENABLED" && entry.type === (type ?? entry.type))) return;
  throw new AwsError(
    "PolicyChangesInProgressException",
    "Changes to the effective policy are in progress. Try again later.",
  );
}

export function requireEnabled({ policyTypes }: Organization, type: string): Organization["policyTypes"][number] {
  const entry = policyTypes.find((candidate) => candidate.type === type);
  if (entry) return entry;
  throw new AwsError("PolicyTypeNotEnabledException", "This operation can be performed only for enabled policy types.");
}

export const listRoots = reading(pageInput, (input, organization, context) =>
  page("Roots", [rootRecord(organization)], input, context),
);

const switchInput = struct({ RootId: rootId, PolicyType: policyType });

export const enablePolicyType = writing(switchInput, ({ RootId, PolicyType }, organization, context) => {
  requireIn([organization.root], RootId, "Root");
  requirePoliciesAvailable(organization);
  requireNoSwitch(organization);
  if (organization.policyTypes.some(({ type }) => type === PolicyType)) {
    throw new AwsError("PolicyTypeAlreadyEnabledException", "The specified policy type is already enabled.");
  }
  const service = SERVICE_OF_POLICY_TYPE[PolicyType];
  if (service && !organization.serviceAccess.some(({ principal }) => principal === service))
    throw constraintViolation("SERVICE_ACCESS_NOT_ENABLED", "Enable the service's access first.");
  const settlesAt = after(context, SWITCH_DURATION);
  organization.policyTypes.push({ type: PolicyType, status: "PENDING_ENABLE", settlesAt });
  const fullAccess = organization.policies.find(({ type, awsManaged }) => awsManaged && type === PolicyType);
  if (fullAccess) fullAccess.targets = targetsOf(organization).map(({ id }) => id);
  return { Root: rootRecord(organization) };
});

export const disablePolicyType = writing(switchInput, ({ RootId, PolicyType }, organization, context) => {
  requireIn([organization.root], RootId, "Root");
  requireNoSwitch(organization);
  const entry = requireEnabled(organization, PolicyType);
  entry.status = "PENDING_DISABLE";
  entry.settlesAt = after(context, SWITCH_DURATION);
  for (const policy of organization.policies) if (policy.type === PolicyType) policy.targets = [];
  return { Root: rootRecord(organization) };
});
