import { type Organization, type Policy, RESOURCE_CONTROL, SERVICE_CONTROL } from "./state.ts";

function fullAccess(name: string, type: string, statement: object): Policy {
  const content = JSON.stringify({ Version: "2012-10-17", Statement: [statement] }, undefined, 2);
  const description = "Allows access to every operation";
  return { id: `p-${name}`, name, type, description, content, awsManaged: true, tags: {}, targets: [] };
}

export function managedPolicies(): Policy[] {
  return [
    fullAccess("FullAWSAccess", SERVICE_CONTROL, { Effect: "Allow", Action: "*", Resource: "*" }),
    fullAccess("RCPFullAWSAccess", RESOURCE_CONTROL, { Effect: "Allow", Principal: "*", Action: "*", Resource: "*" }),
  ];
}

/** O11: a new unit or account starts with the full-access policy of each type that is on. */
export function attachManagedPolicies(organization: Organization, targetId: string): void {
  const on = organization.policyTypes.filter(({ status }) => status !== "PENDING_DISABLE").map(({ type }) => type);
  for (const policy of organization.policies) {
    if (policy.awsManaged && on.includes(policy.type)) policy.targets.push(targetId);
  }
}

export function detachAllPolicies(organization: Organization, targetId: string): void {
  for (const policy of organization.policies) policy.targets = policy.targets.filter((id) => id !== targetId);
}
