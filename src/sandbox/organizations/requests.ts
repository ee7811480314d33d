import { AwsError } from "../errors.ts";
import { integer, list, oneOf, parse, type Shape, struct, text } from "../shape.ts";
import { invalidInput } from "./errors.ts";
import { RESOURCE_CONTROL, SERVICE_CONTROL } from "./state.ts";

export const PAGE_SIZE = 20;

const ROOT = "r-[0-9a-z]{4,32}";
const UNIT = "ou-[0-9a-z]{4,32}-[a-z0-9]{8,32}";
const ACCOUNT = "\\d{12}";
const POLICY = "p-[0-9a-zA-Z_]{8,128}";

const idOf = (...patterns: string[]): Shape<string> => text({ pattern: patterns.join("|") });

export const rootId = idOf(ROOT);
export const unitId = idOf(UNIT);
export const accountId = idOf(ACCOUNT);
export const policyId = idOf(POLICY);
export const parentId = idOf(ROOT, UNIT);
export const childId = idOf(ACCOUNT, UNIT);
export const targetId = idOf(ROOT, ACCOUNT, UNIT);
export const resourceId = idOf(ROOT, ACCOUNT, UNIT, POLICY);

export const displayName = text({ min: 1, max: 128 });
export const tagKey = text({ min: 1, max: 128 });
export const tagList = list(struct({ Key: tagKey, Value: text({ max: 256 }) }));
export const paging = { NextToken: text(), MaxResults: integer({ min: 1, max: PAGE_SIZE }) };
export const noInput = struct({});
export const pageInput = struct({}, paging);

export const policyType = oneOf(
  SERVICE_CONTROL,
  RESOURCE_CONTROL,
  "AISERVICES_OPT_OUT_POLICY",
  "BACKUP_POLICY",
  "BEDROCK_POLICY",
  "CHATBOT_POLICY",
  "DECLARATIVE_POLICY_EC2",
  "GUARDDUTY_POLICY",
  "INSPECTOR_POLICY",
  "NETWORK_SECURITY_DIRECTOR_POLICY",
  "S3_POLICY",
  "SECURITYHUB_CSPM_POLICY",
  "SECURITYHUB_POLICY",
  "TAG_POLICY",
  "UPGRADE_ROLLOUT_POLICY",
);

const REASON_BY_CONSTRAINT: readonly (readonly [constraint: string, reason: string])[] = [
  ["not be null", "INPUT_REQUIRED"],
  ["satisfy enum", "INVALID_ENUM"],
  ["have length less", "MAX_LENGTH_EXCEEDED"],
  ["have length greater", "MIN_LENGTH_EXCEEDED"],
  ["have value less", "MAX_VALUE_EXCEEDED"],
  ["have value greater", "MIN_VALUE_EXCEEDED"],
];

/** Organizations has no ValidationException: it names the broken constraint in `Reason`. */
export function parseInput<T>(shape: Shape<T>, input: unknown): T {
  try {
    return parse(shape, input);
  } catch (error) {
    if (!(error instanceof AwsError) || error.code !== "ValidationException") throw error;
    const { message } = error;
    const broken = REASON_BY_CONSTRAINT.find(([constraint]) => message.includes(`Member must ${constraint}`));
    throw invalidInput(broken?.[1] ?? "INVALID_PATTERN", message);
  }
}

/** A policy type that needs a service's access. This is the one that AWS's documentation names. */
export const SERVICE_OF_POLICY_TYPE: Readonly<Record<string, string>> = {
  SECURITYHUB_POLICY: "securityhub.amazonaws.com",
};
