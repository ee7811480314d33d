// The provider's settings. The SDKs and `pulumi config` send everything but text as JSON text.

import * as z from "zod";
import { isObject } from "../../model/json.ts";

function parsed(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

export function isHttpUrl(text: string): boolean {
  return /^https?:\/\/[^\s/]\S*$/.test(text) && URL.canParse(text);
}

export const URL_REMEDY = "must be a whole URL, such as http://127.0.0.1:4566";

const text = z.string("must be text");
const filled = text.min(1, "must not be empty");
const flag = z.preprocess(parsed, z.boolean("must be true or false"));
const integer = z.preprocess(parsed, z.int("must be a whole number"));
const count = z.preprocess(parsed, z.int("must be a whole number").min(0, "must not be negative"));
const texts = z.array(filled, "must be a list");
const arn = text.regex(/^arn:[\w-]+:iam::\d{12}:role\/./, "must be the ARN of a role");
// `pulumi config set --path` stores what looks like a number or a flag as one.
const scalar = z.union([z.string(), z.number().transform(String), z.boolean().transform(String)], "must be text");
const tags = z.record(z.string(), scalar, "must be a map");
const accountIds = z.preprocess(
  parsed,
  z.array(scalar.pipe(text.regex(/^\d{12}$/, "must be an account's 12 digits, in quotes")), "must be a list"),
);
const endpoint = z.string(URL_REMEDY).refine(isHttpUrl, URL_REMEDY).optional();

/** The SDKs declare a list of maps, and Pulumi's provider reads one map. */
function oneMap(value: unknown): unknown {
  if (!Array.isArray(value) || !value.every(isObject)) return value;
  const entries = value.flatMap((map) => Object.entries(map));
  const map = Object.fromEntries(entries);
  return entries.length === Object.keys(map).length ? map : value;
}

/** The first versions took the tags themselves, with no `tags` around them. */
function wrapped(value: unknown): unknown {
  return isObject(value) && !isObject(value.tags) ? { tags: value } : value;
}

export const FIELDS = z
  .object({
    region: filled,
    profile: text,
    sharedCredentialsFile: text,
    accessKey: text,
    secretKey: text,
    token: text,
    roleArn: arn,
    assumeRole: z.preprocess(
      parsed,
      z.strictObject(
        {
          roleArn: arn,
          sessionName: filled.optional(),
          externalId: scalar.optional(),
          durationSeconds: count.optional(),
          policy: filled.optional(),
          policyArns: texts.optional(),
          tags: tags.optional(),
          transitiveTagKeys: texts.optional(),
        },
        "must be a map",
      ),
    ),
    defaultTags: z.preprocess((value) => wrapped(parsed(value)), z.strictObject({ tags }, "must be a map")),
    autoNaming: z.preprocess(
      parsed,
      z.strictObject({ autoTrim: flag.optional(), randomSuffixMinLength: count.optional() }, "must be a map"),
    ),
    // Pulumi's provider calls S3 and Lambda for CustomResourceEmulator, so stacks for an emulator name those too.
    endpoints: z.preprocess(
      (value) => oneMap(parsed(value)),
      z.strictObject(
        {
          cloudcontrol: endpoint,
          cloudformation: endpoint,
          sts: endpoint,
          ec2: endpoint,
          ssm: endpoint,
          s3: endpoint,
          lambda: endpoint,
        },
        "must be a map that gives each service one URL",
      ),
    ),
    allowedAccountIds: accountIds,
    forbiddenAccountIds: accountIds,
    skipCredentialsValidation: flag,
    skipRegionValidation: flag,
    // The SDKs send true by default, even where an instance's role gives the credentials. There is no check to skip.
    skipMetadataApiCheck: flag,
    // No request goes to S3, so either style holds.
    s3UsePathStyle: flag,
    skipGetEc2Platforms: flag.refine((skips) => skips, "is served only as true. Remove it"),
    skipRequestingAccountId: flag.refine((skips) => !skips, "is not served: evenkeel needs the account. Remove it"),
    insecure: flag.refine((isSet) => !isSet, "is not served. Name the certificate in AWS_CA_BUNDLE instead"),
    // Pulumi's provider refuses it too.
    ignoreTags: z.never("is not served: evenkeel leaves other people's tags alone without it. Remove it"),
    maxRetries: count,
    maxRetryRateTokens: integer,
  })
  .partial();

export type Fields = z.output<typeof FIELDS>;
