// S3, S3 Control and S3 Vectors.

import type { JsonObject } from "../../../../model/json.ts";
import type { IrregularTypes } from "../facts.ts";
import { arnOf, either, textIn } from "../templates.ts";
import { blocksIn, isAt, lacks, published } from "./shared.ts";

const BUCKET_SETTING = "{bucket}[,{expected_bucket_owner}]";
const BLOCKS = ["block_public_acls", "block_public_policy", "ignore_public_acls", "restrict_public_buckets"];

function isPrivate(state: JsonObject): boolean {
  const owner = textIn(state, "access_control_policy.owner.id");
  return blocksIn(state, "access_control_policy.grant").every(
    (grant) => grant.permission === "FULL_CONTROL" && textIn(grant, "grantee.id") === owner,
  );
}

/** S3 itself blocks keys that customers provide on new buckets, so that setting is no sign of an owner. */
const hasS3Encryption = (state: JsonObject): boolean =>
  blocksIn(state, "rule").every(isAt("apply_server_side_encryption_by_default.sse_algorithm", "AES256"));

export const S3: IrregularTypes = {
  aws_s3_access_point: { id: either("{account_id}:{name}", "{@account}:{name}"), key: "{name}" },
  aws_s3_bucket: { connectionDetails: published("id", "arn", "region") },
  aws_s3_bucket_abac: { key: "{bucket}", externalName: "{bucket}", isDefault: isAt("abac_status.status", "Disabled") },
  aws_s3_bucket_accelerate_configuration: { isDefault: isAt("status", "Suspended") },
  aws_s3_bucket_acl: {
    id: `${BUCKET_SETTING}[,{acl}]`,
    key: "{bucket}",
    isDefault: isPrivate,
    wholeValues: ["access_control_policy.grant"],
  },
  aws_s3_bucket_lifecycle_configuration: { id: BUCKET_SETTING, externalName: "{bucket}" },
  aws_s3_bucket_notification: { isDefault: lacks("eventbridge", "lambda_function", "queue", "topic") },
  aws_s3_bucket_object: { fileArguments: ["source"] },
  aws_s3_bucket_ownership_controls: { isDefault: isAt("rule.object_ownership", "BucketOwnerEnforced") },
  aws_s3_bucket_public_access_block: { isDefault: (state) => BLOCKS.every((key) => state[key] === true) },
  aws_s3_bucket_request_payment_configuration: { isDefault: isAt("payer", "BucketOwner") },
  aws_s3_bucket_server_side_encryption_configuration: { isDefault: hasS3Encryption, wholeValues: ["rule"] },
  // A bucket that has had versioning can only go back to Suspended.
  aws_s3_bucket_versioning: { isDefault: isAt("versioning_configuration.status", "Disabled", "Suspended") },
  aws_s3_bucket_website_configuration: { id: BUCKET_SETTING },
  // A bucket that was created with Object Lock has this, with no rule.
  aws_s3_bucket_object_lock_configuration: { isDefault: lacks("rule") },
  aws_s3_object: { fileArguments: ["source"] },

  aws_s3control_access_point_policy: {
    id: (values) => textIn(values, "access_point_arn")?.replace(/^arn:[^:]+:s3:[^:]*:(\d+):accesspoint\//, "$1:"),
    key: "{access_point_arn}",
  },
  aws_s3control_multi_region_access_point: {
    id: either("{account_id}:{details.name}", "{@account}:{details.name}"),
    key: "{details.name}",
  },
  aws_s3control_multi_region_access_point_policy: {
    id: either("{account_id}:{details.name}", "{@account}:{details.name}"),
    key: "{details.name}",
    isDefault: lacks("established", "proposed"),
  },

  aws_s3vectors_index: { id: arnOf("s3vectors", "bucket/{vector_bucket_name}/index/{index_name}") },
  aws_s3vectors_vector_bucket: { id: arnOf("s3vectors", "bucket/{vector_bucket_name}") },
  aws_s3vectors_vector_bucket_policy: { attribute: "vector_bucket_arn", id: "{vector_bucket_arn}" },
};
