import * as z from "zod";
import type { ConfigDialect } from "../../manifests/config-sources.ts";
import { choice, fields, keyRef, text } from "../../manifests/field-schemas.ts";
import { SECOND } from "../../model/clock.ts";
import { parseDuration } from "../../model/duration.ts";

const NO_EFFECT = "Accepted for compatibility with Crossplane, and has no effect.";

const secretRef = keyRef.describe("The key of a Secret that holds it.");
const file = z.strictObject({ path: z.string().describe("The file's path.") }).describe("The file that holds it.");
const tokenConfig = z
  .strictObject({
    source: z.enum(["Secret", "Filesystem"]).describe("Whether the token is in a Secret or a file."),
    secretRef: secretRef.optional(),
    fs: file.optional(),
  })
  .describe("Where the token comes from, by default AWS_WEB_IDENTITY_TOKEN_FILE.");
const roleARN = text.describe("The role's ARN.");
const externalID = text.describe("The external id that the role's trust policy asks for.");
const webIdentity = fields({
  roleARN,
  roleSessionName: text.describe("The name of the role session."),
  tokenConfig,
}).describe("A role to assume with a web identity token.");
const role = fields({
  roleARN,
  externalID,
  tags: z
    .array(z.strictObject({ key: z.string().describe("Its key."), value: z.string().describe("Its value.") }))
    .describe("Session tags."),
  transitiveTagKeys: z.array(z.string()).describe("The session tags that pass on to later roles."),
});
/** If a role that a template left blank were skipped, evenkeel would work in the account of the role before it. */
const chainedRole = role.refine(({ roleARN }) => roleARN !== undefined, { path: ["roleARN"], message: "is required" });
const duration = z
  .string()
  .refine((given) => parseDuration(given) !== undefined, "must be a duration, such as 30s or 5m")
  .transform((given) => Math.max(SECOND, parseDuration(given) ?? 0));

const NEEDS = {
  Secret: "secretRef",
  Environment: "env",
  Filesystem: "fs",
  WebIdentity: "webIdentity",
  Upbound: "upbound",
} as const;

const credentials = fields({
  secretRef,
  env: z.strictObject({ name: z.string().describe("Its name.") }).describe("The environment variable that holds them."),
  fs: file,
  webIdentity,
  upbound: fields({ webIdentity }).describe("The role to assume with the token that Upbound provides."),
})
  .extend({
    source: z
      .enum([
        "None",
        "IRSA",
        "PodIdentity",
        "InjectedIdentity",
        "Secret",
        "Environment",
        "Filesystem",
        "WebIdentity",
        "Upbound",
      ])
      .describe("The kind of place that they come from."),
  })
  .superRefine((given, context) => {
    const field = NEEDS[given.source as keyof typeof NEEDS];
    if (field && !given[field])
      context.addIssue({ code: "custom", path: [field], message: `is required with source: ${given.source}` });
  })
  .describe("Where the credentials come from.");

const url = fields({
  static: z
    .string()
    .refine(
      (given) => /^https?:/.test(given) && URL.canParse(given),
      "must be a whole URL, such as http://127.0.0.1:4566",
    )
    .describe("A whole URL, such as http://127.0.0.1:4566."),
  dynamic: z
    .strictObject({
      protocol: z.enum(["http", "https"]).describe("http or https."),
      host: z.string().describe("The domain below which each service and region has its name."),
    })
    .describe("The parts of PROTOCOL://SERVICE.REGION.HOST."),
})
  .extend({
    type: z
      .enum(["Static", "Dynamic", "Auto"])
      .describe("Static for one URL, Dynamic for one per service and region, Auto for AWS's own."),
  })
  .superRefine((given, context) => {
    const field = ({ Static: "static", Dynamic: "dynamic", Auto: undefined } as const)[given.type];
    if (field && !given[field])
      context.addIssue({ code: "custom", path: [field], message: `is required with type: ${given.type}` });
  })
  .describe("The endpoint's address.");

// The rest of an endpoint's fields tune the Go SDK, and the switches below only skip work that evenkeel never does.
const endpoint = fields({
  services: z.array(z.string()).describe(NO_EFFECT),
  hostnameImmutable: z.boolean().describe(NO_EFFECT),
  partitionId: text.describe(NO_EFFECT),
  signingName: text.describe(NO_EFFECT),
  signingRegion: text.describe(NO_EFFECT),
  signingMethod: text.describe(NO_EFFECT),
  source: choice(["ServiceMetadata", "Custom"]).describe(NO_EFFECT),
})
  .extend({ url })
  .describe("An endpoint for every service, in place of AWS's own.");
const SWITCHES = [
  "s3_use_path_style",
  "skip_credentials_validation",
  "skip_metadata_api_check",
  "skip_region_validation",
  "skip_requesting_account_id",
];

const current = fields({
  assumeRoleChain: z.array(chainedRole).describe("Roles to assume in turn."),
  endpoint,
  reconciliationPolicy: fields({
    exponentialFailureRateLimiter: fields({
      baseDelay: duration.describe("The first delay, such as 5s."),
      maxDelay: duration.describe("The longest delay, such as 10m."),
    }).describe("Delays that grow with each failure."),
  }).describe("The retry policy of resources that set none of their own."),
  ...Object.fromEntries(SWITCHES.map((name) => [name, z.boolean().describe(NO_EFFECT)])),
}).extend({ credentials });

const legacy = fields({
  assumeRole: role.describe("A role to assume."),
  assumeRoleARN: text.describe("The ARN of a role to assume."),
  externalID,
  assumeRoleWithWebIdentity: webIdentity,
  endpoint,
  region: text.describe("The AWS region, such as eu-west-1."),
})
  .extend({ credentials })
  .refine(({ assumeRole, assumeRoleARN }) => !assumeRole || (assumeRole.roleARN ?? assumeRoleARN) !== undefined, {
    path: ["assumeRole", "roleARN"],
    message: "is required",
  });

export type AwsConfig = Pick<
  z.infer<typeof current>,
  "credentials" | "endpoint" | "assumeRoleChain" | "reconciliationPolicy"
> &
  Omit<z.infer<typeof legacy>, "credentials" | "endpoint">;

function hostAccessOf({ credentials: { source, webIdentity: web } }: AwsConfig): string[] | undefined {
  if (source !== "WebIdentity") return source === "Secret" || source === "None" ? undefined : ["credentials", "source"];
  return web?.tokenConfig?.source === "Secret" ? undefined : ["credentials", "webIdentity", "tokenConfig"];
}

function dialect(
  group: string,
  kind: string,
  namespaced: boolean,
  spec: z.ZodType<AwsConfig>,
): ConfigDialect<AwsConfig> {
  return {
    provider: "aws",
    apiVersion: `${group}/v1beta1`,
    kind,
    namespaced,
    description: "The credentials and endpoint that resources use to reach AWS.",
    spec,
    hostAccessOf,
    retryPolicyOf: ({ reconciliationPolicy }) => reconciliationPolicy?.exponentialFailureRateLimiter ?? {},
  };
}

export const awsConfigDialects = [
  ...["aws.evenkeel.dev", "aws.m.upbound.io"].flatMap((group) => [
    dialect(group, "ProviderConfig", true, current),
    dialect(group, "ClusterProviderConfig", false, current),
  ]),
  dialect("aws.upbound.io", "ProviderConfig", false, current),
  dialect("aws.crossplane.io", "ProviderConfig", false, legacy),
];
