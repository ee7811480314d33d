import * as z from "zod";
import type { References, ReferenceTarget } from "../../manifests/dialect.ts";
import { referenceFields, stringMap, text } from "../../manifests/field-schemas.ts";

// The fields that kinds of several services have.

export const tagsField = stringMap.describe(
  "Tags to set. Those that others set are left alone, unless evenkeel.dev/exclusive names this field.",
);
export const skipDestroyField = z.boolean().describe("Leaves it in place when its object is deleted.");

export const kmsKeyFields = {
  kmsKeyArn: text.describe("The KMS key, by ARN, id or alias."),
  ...referenceFields("kmsKeyArn"),
};
export const KMS_KEY: ReferenceTarget = { kind: "kms.Key", output: "arn", skipped: true };

export const roleFields = {
  roleArn: text.describe("The IAM role that the service acts as."),
  ...referenceFields("roleArn"),
};
export const IAM_ROLE: ReferenceTarget = { kind: "iam.Role", output: "arn", skipped: true };

/** By the names that Crossplane gives these fields. */
export const KEY_AND_ROLE: References = { kmsKeyArn: [KMS_KEY], roleArn: [IAM_ROLE] };
