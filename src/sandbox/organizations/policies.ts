import { AwsError } from "../errors.ts";
import { isRecord, struct, text } from "../shape.ts";
import { constraintViolation, invalidInput } from "./errors.ts";
import { arnOf, issueHex } from "./ids.ts";
import { reading, writing } from "./operation.ts";
import { page } from "./paging.ts";
import { requireNoSwitch, requirePoliciesAvailable } from "./policy-types.ts";
import { displayName, paging, policyId, policyType, tagList } from "./requests.ts";
import { type Organization, type Policy, RESOURCE_CONTROL, SERVICE_CONTROL } from "./state.ts";
import { withTags } from "./tags.ts";
import { requireIn } from "./tree.ts";

const CONTENT_LIMITS: Readonly<Record<string, number>> = { [SERVICE_CONTROL]: 10_240, [RESOURCE_CONTROL]: 5_120 };
const OTHER_CONTENT_LIMIT = 10_000;

const content = text({ min: 1 });
const description = text({ max: 512 });

export function policySummary(organization: Organization, policy: Policy): object {
  const path = `${policy.type.toLowerCase()}/${policy.id}`;
  return {
    Id: policy.id,
    Arn: policy.awsManaged
      ? `arn:${organization.partition}:organizations::aws:policy/${path}`
      : arnOf(organization, "policy", path),
    Name: policy.name,
    Description: policy.description,
    Type: policy.type,
    AwsManaged: policy.awsManaged,
  };
}

function policyReply(organization: Organization, policy: Policy): object {
  return { Policy: { PolicySummary: policySummary(organization, policy), Content: policy.content } };
}

export function requirePolicy({ policies }: Organization, id: string): Policy {
  return requireIn(policies, id, "Policy");
}

function requireOwnPolicy(organization: Organization, id: string): Policy {
  const policy = requirePolicy(organization, id);
  if (policy.awsManaged) throw invalidInput("IMMUTABLE_POLICY", "You can't modify a policy that is managed by AWS.");
  return policy;
}

function isStatement(statement: unknown): boolean {
  if (!isRecord(statement)) return false;
  return (
    ["Allow", "Deny"].some((effect) => effect === statement.Effect) &&
    ("Action" in statement || "NotAction" in statement)
  );
}

function isWellFormed(policy: Policy): boolean {
  let document: unknown;
  try {
    document = JSON.parse(policy.content);
  } catch {
    return false;
  }
  if (!isRecord(document)) return false;
  if (policy.type !== SERVICE_CONTROL && policy.type !== RESOURCE_CONTROL) return true;
  const statements = [document.Statement].flat();
  return statements.length > 0 && statements.every(isStatement);
}

/** O11 */
function checkPolicy({ policies }: Organization, policy: Policy): void {
  if (policy.content.length > (CONTENT_LIMITS[policy.type] ?? OTHER_CONTENT_LIMIT)) {
    throw constraintViolation("POLICY_CONTENT_LIMIT_EXCEEDED", "You have exceeded the maximum policy size.");
  }
  if (!isWellFormed(policy)) {
    throw new AwsError(
      "MalformedPolicyDocumentException",
      "The provided policy document does not meet the requirements of the specified policy type.",
    );
  }
  if (policies.some(({ id, name, type }) => id !== policy.id && name === policy.name && type === policy.type)) {
    throw new AwsError("DuplicatePolicyException", "A policy with the specified name and type already exists.");
  }
}

export const createPolicy = writing(
  struct({ Name: displayName, Description: description, Content: content, Type: policyType }, { Tags: tagList }),
  (input, organization) => {
    requirePoliciesAvailable(organization);
    const policy: Policy = {
      id: `p-${issueHex(organization, 8)}`,
      name: input.Name,
      type: input.Type,
      description: input.Description,
      content: input.Content,
      awsManaged: false,
      tags: withTags({}, input.Tags),
      targets: [],
    };
    checkPolicy(organization, policy);
    organization.policies.push(policy);
    return policyReply(organization, policy);
  },
);

export const updatePolicy = writing(
  struct({ PolicyId: policyId }, { Name: displayName, Description: description, Content: content }),
  (input, organization) => {
    const policy = requireOwnPolicy(organization, input.PolicyId);
    requireNoSwitch(organization, policy.type);
    policy.name = input.Name ?? policy.name;
    policy.description = input.Description ?? policy.description;
    policy.content = input.Content ?? policy.content;
    checkPolicy(organization, policy);
    return policyReply(organization, policy);
  },
);

export const deletePolicy = writing(struct({ PolicyId: policyId }), ({ PolicyId }, organization) => {
  if (requireOwnPolicy(organization, PolicyId).targets.length > 0) {
    throw new AwsError("PolicyInUseException", "The policy is attached to one or more entities.");
  }
  organization.policies = organization.policies.filter(({ id }) => id !== PolicyId);
  return {};
});

export const describePolicy = reading(struct({ PolicyId: policyId }), ({ PolicyId }, organization) =>
  policyReply(organization, requirePolicy(organization, PolicyId)),
);

export const listPolicies = reading(struct({ Filter: policyType }, paging), (input, organization, context) => {
  const summaries = organization.policies
    .filter(({ type }) => type === input.Filter)
    .map((policy) => policySummary(organization, policy));
  return page("Policies", summaries, input, context);
});
